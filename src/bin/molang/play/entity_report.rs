//! An entity's part of the JSON.

use std::collections::{BTreeMap, BTreeSet};

use molang_jit::Value;
use molang_jit::play::{Draw, Entity, Look, MeshInstance, Scene};
use serde::Serialize;

use super::entity_picture::blend;
use super::particle::Entry;
use crate::draw::Blend;

#[derive(Default, Serialize)]
pub struct Report {
    bones: BTreeMap<String, Bone>,
    states: BTreeMap<String, String>,
    variables: BTreeMap<String, Variable>,
    draws: Vec<Drawn>,
    held: Vec<String>,
    pub particles: Vec<Entry>,
}

#[derive(Serialize)]
struct Bone {
    position: [f32; 3],
    rotation: [f32; 3],
    scale: [f32; 3],
    origin: [f32; 3],
    visible: bool,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Variable {
    Number(f32),
    Text(String),
    Struct(BTreeMap<String, Variable>),
}

#[derive(Serialize)]
struct Drawn {
    geometry: String,
    textures: Vec<String>,
    materials: Vec<DrawnMaterial>,
}

#[derive(Serialize)]
struct DrawnMaterial {
    name: String,
    blending: &'static str,
    two_sided: bool,
    emissive: bool,
}

impl Report {
    pub fn of(scene: &Scene, entity: Entity) -> Self {
        let Some((herd, look)) = scene
            .herd(entity)
            .and_then(|it| Some((it, it.look(entity)?)))
        else {
            return Self::default();
        };
        let held = scene
            .attachables(entity)
            .filter_map(|(_, it)| scene.herd(it));
        let variables = herd.variables(entity).into_iter();
        Self {
            bones: bones(look).collect(),
            states: (look
                .states()
                .map(|(name, state)| (name.into(), state.into())))
            .collect(),
            variables: (variables.map(|(name, value)| (name, Variable::of(&value)))).collect(),
            draws: scene
                .meshes()
                .filter(|it| it.entity() == entity)
                .map(Drawn::of)
                .collect(),
            held: held.map(|it| it.id().to_owned()).collect(),
            particles: Vec::new(),
        }
    }
}

impl Drawn {
    fn of(mesh: MeshInstance) -> Self {
        let (draw, mut seen) = (mesh.draw(), BTreeSet::new());
        let material = |bone: usize| {
            let (name, flags) = (
                draw.material(bone).filter(|&it| seen.insert(it))?,
                mesh.material(bone),
            );
            Some(DrawnMaterial {
                name: name.to_owned(),
                blending: match blend(flags) {
                    Blend::Backdrop | Blend::Opaque => "opaque",
                    Blend::CutOut => "cut_out",
                    Blend::Alpha => "blended",
                    Blend::Add => "additive",
                },
                two_sided: flags.is_two_sided(),
                emissive: flags.is_emissive(),
            })
        };
        Self {
            geometry: draw.geometry().id().to_owned(),
            textures: draw.textures().map(str::to_owned).collect(),
            materials: (0..draw.geometry().bones().len())
                .filter_map(material)
                .collect(),
        }
    }
}

fn bones(look: Look) -> impl Iterator<Item = (String, Bone)> {
    let bones = look.geometry().into_iter().flat_map(|it| it.bones());
    (bones.zip(look.matrices()).enumerate()).filter_map(move |(index, (bone, matrix))| {
        let (pose, [x, y, z]) = (look.pose(index)?, bone.pivot());
        // A bone is hidden if every render controller that has it hides it.
        let shows = |draw: Draw| Some(draw.is_visible(draw.geometry().bone(bone.name())?));
        let entry = Bone {
            position: pose.position,
            rotation: pose.rotation,
            scale: pose.scale,
            origin: matrix.map(|row| row[0] * x + row[1] * y + row[2] * z + row[3]),
            visible: look.draws().filter_map(shows).max().unwrap_or(true),
        };
        Some((bone.name().to_owned(), entry))
    })
}

impl Variable {
    fn of(value: &Value) -> Self {
        match (value, value.text()) {
            (Value::Struct(members), _) => {
                let member = |(name, value): (&str, _)| (name.to_owned(), Self::of(value));
                Self::Struct(members.iter().map(member).collect())
            }
            (_, Some(text)) => Self::Text(text.to_owned()),
            _ => Self::Number(value.number()),
        }
    }
}
