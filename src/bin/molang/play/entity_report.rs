//! An entity's part of the JSON.

use std::collections::BTreeMap;

use molang_jit::Value;
use molang_jit::play::{Draw, Entity, Herd, Look};
use serde::Serialize;

use super::particle::Entry;

#[derive(Default, Serialize)]
pub struct Report {
    bones: BTreeMap<String, Bone>,
    states: BTreeMap<String, String>,
    variables: BTreeMap<String, Variable>,
    draws: Vec<Drawn>,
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
}

impl Report {
    pub fn of(herd: &Herd, entity: Entity) -> Self {
        let Some(look) = herd.look(entity) else {
            return Self::default();
        };
        let drawn = |draw: Draw| Drawn {
            geometry: draw.geometry().id().to_owned(),
            textures: draw.textures().map(str::to_owned).collect(),
        };
        let variables = herd.variables(entity).into_iter();
        Self {
            bones: bones(look).collect(),
            states: (look
                .states()
                .map(|(name, state)| (name.into(), state.into())))
            .collect(),
            variables: (variables.map(|(name, value)| (name, Variable::of(&value)))).collect(),
            draws: look.draws().map(drawn).collect(),
            particles: Vec::new(),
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
