//! A model's bones and locators, with what old geometry inherits.

use foldhash::HashMap;

use super::mesh::{self, Face};
use crate::base::diagnostic::quoted;
use crate::pack::{Definition, Json, Kind};
use crate::play::build::BuildContext;

/// How many ancestors old geometry may have. Mojang's has up to three.
const GENERATIONS: usize = 32;

/// One model of an entity type.
///
/// Its axes and units are the file's: sixteenths of a block, with y up, the front towards -z and
/// the entity's right towards -x. A right-handed renderer mirrors x.
#[derive(Debug)]
pub struct Geometry {
    id: String,
    bones: Vec<Bone>,
    faces: Vec<Face>,
    by_name: HashMap<String, usize>,
    /// The bones' indices, each after its parent's.
    pub(super) order: Vec<usize>,
    locators: HashMap<String, Locator>,
}

/// A bone as its geometry has it at rest.
#[derive(Clone, Debug, PartialEq)]
pub struct Bone {
    name: String,
    parent: Option<usize>,
    pivot: [f32; 3],
    rotation: [f32; 3],
}

#[derive(Debug)]
pub(super) struct Locator {
    pub bone: usize,
    pub offset: [f32; 3],
    pub rotation: [f32; 3],
}

/// What the limits leave for a type's next geometry.
#[derive(Clone, Copy)]
pub(super) struct Room {
    pub bones: usize,
    pub faces: usize,
}

/// All that the generations of a geometry say about one bone, the oldest first.
pub(super) struct Layers<'a>(Vec<Json<'a>>);

impl<'a> Layers<'a> {
    pub fn get(&self, key: &str) -> Option<Json<'a>> {
        self.0.iter().rev().find_map(|layer| layer.get(key))
    }

    pub fn flag(&self, key: &str) -> bool {
        self.get(key).and_then(Json::as_bool).unwrap_or(false)
    }

    /// The elements of a list to which each generation adds, unless it says `reset`.
    pub fn gathered(&self, key: &'static str) -> impl Iterator<Item = Json<'a>> {
        let resets = |layer: &Json| layer.get("reset").and_then(Json::as_bool) == Some(true);
        let first = self.0.iter().rposition(resets).unwrap_or(0);
        let lists = self.0[first..].iter().filter_map(move |it| it.get(key));
        lists.flat_map(Json::elements)
    }
}

/// The numbers of a list, with 0 for whatever is missing.
pub(super) fn numbers<const N: usize>(list: Option<Json>) -> [f32; N] {
    let mut elements = list.into_iter().flat_map(Json::elements);
    std::array::from_fn(|_| elements.next().and_then(Json::as_f32).unwrap_or(0.0))
}

impl Geometry {
    /// Its identifier, such as `geometry.cow`.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Its bones in the file's order, which is also that of their matrices.
    pub fn bones(&self) -> &[Bone] {
        &self.bones
    }

    /// The index of a bone, by its name in any case.
    pub fn bone(&self, name: &str) -> Option<usize> {
        let lowered = || self.by_name.get(&name.to_ascii_lowercase());
        self.by_name.get(name).or_else(lowered).copied()
    }

    /// The faces of its cubes, ready to be made into a mesh.
    pub fn faces(&self) -> &[Face] {
        &self.faces
    }

    /// Also gives each bone's `binding`. It takes no more bones and faces than there is room for.
    pub(super) fn read<'a>(
        definition: Definition<'a>,
        room: Room,
        cx: &BuildContext<'a>,
    ) -> (Self, Vec<Option<Json<'a>>>) {
        let generations = generations(definition, cx);
        let mut geometry = Self {
            id: definition.id.to_owned(),
            bones: Vec::new(),
            faces: Vec::new(),
            by_name: HashMap::default(),
            order: Vec::new(),
            locators: HashMap::default(),
        };
        let layers = geometry.gather_bones(&generations, room.bones, cx);
        let texture = [("texturewidth", "width"), ("textureheight", "height")].map(|(old, new)| {
            let new = format!("description/texture_{new}");
            let size = |json: &Json| json.at(&new).or_else(|| json.get(old))?.as_f32();
            let size = generations.iter().rev().find_map(size);
            size.filter(|&size| size > 0.0).unwrap_or(64.0)
        });
        for (index, bone) in layers.iter().enumerate() {
            geometry.finish_bone(index, bone, cx);
            if geometry.faces.len() <= room.faces {
                let pivot = geometry.bones[index].pivot;
                mesh::add_faces(bone, index, pivot, texture, &mut geometry.faces);
            }
        }
        if geometry.faces.len() > room.faces {
            let (place, limit) = (definition.json.key_place(), cx.library.limits().faces);
            cx.report_limit(&place, "the number of faces", "faces", limit);
            geometry.faces.truncate(room.faces);
            geometry.faces.shrink_to_fit();
        }
        geometry.sort(&layers, cx);
        let bindings = layers.iter().map(|bone| bone.get("binding")).collect();
        (geometry, bindings)
    }

    fn gather_bones<'a>(
        &mut self,
        generations: &[Json<'a>],
        room: usize,
        cx: &BuildContext,
    ) -> Vec<Layers<'a>> {
        let mut layers: Vec<Layers> = Vec::new();
        let lists = generations.iter().filter_map(|json| json.get("bones"));
        for json in lists.flat_map(Json::elements) {
            let Some(name) = json.get("name").and_then(Json::as_str) else {
                cx.report(json.error("shape", "this bone has no `name`"));
                continue;
            };
            if let Some(index) = self.bone(name) {
                layers[index].0.push(json);
            } else if layers.len() < room {
                self.by_name.insert(name.to_ascii_lowercase(), layers.len());
                layers.push(Layers(vec![json]));
                self.bones.push(Bone {
                    name: name.to_owned(),
                    parent: None,
                    pivot: [0.0; 3],
                    rotation: [0.0; 3],
                });
            } else {
                let limit = cx.library.limits().bones;
                cx.report_limit(&json.place(), "the number of bones", "bones", limit);
                break;
            }
        }
        layers
    }

    fn finish_bone(&mut self, bone: usize, layers: &Layers, cx: &BuildContext) {
        self.bones[bone].pivot = numbers(layers.get("pivot"));
        self.bones[bone].rotation = numbers(layers.get("rotation"));
        if let Some(json) = layers.get("parent")
            && let Some(name) = json.as_str().filter(|name| !name.is_empty())
        {
            self.bones[bone].parent = self.bone(name);
            if self.bones[bone].parent.is_none() {
                let message = format!("there is no bone {} to be the parent", quoted(name));
                cx.report(json.warning("missing", message));
            }
        }
        if let Some(json) = layers.get("poly_mesh") {
            cx.report(json.warning("unsupported", "a `poly_mesh` gives no faces"));
        }
        let locators = layers.0.iter().filter_map(|layer| layer.get("locators"));
        for (name, json) in locators.flat_map(Json::members) {
            let locator = Locator {
                bone,
                offset: numbers(json.get("offset").or(Some(json))),
                rotation: numbers(json.get("rotation")),
            };
            self.locators.insert(name.to_ascii_lowercase(), locator);
        }
    }

    /// Orders the bones, and cuts any that is its own ancestor loose.
    fn sort(&mut self, layers: &[Layers], cx: &BuildContext) {
        // For each bone, the one whose line of ancestors first reached it.
        let mut reached_from = vec![None; self.bones.len()];
        for start in 0..self.bones.len() {
            let (before, mut next) = (self.order.len(), Some(start));
            while let Some(bone) = next.filter(|&bone| reached_from[bone].is_none()) {
                reached_from[bone] = Some(start);
                self.order.push(bone);
                next = self.bones[bone].parent;
                if next.is_some_and(|parent| reached_from[parent] == Some(start))
                    && let Some(json) = layers[bone].get("parent")
                {
                    cx.report(json.error("cycle", "this makes the bone its own ancestor"));
                    self.bones[bone].parent = None;
                }
            }
            self.order[before..].reverse();
        }
    }

    /// The least or the greatest corner of the box around a bone's own faces, at rest.
    pub(super) fn corner(&self, bone: &str, pick: fn(f32, f32) -> f32) -> Option<[f32; 3]> {
        let bone = self.bone(bone)? as u32;
        let start = self.faces.partition_point(|face| face.bone < bone);
        let faces = self.faces[start..]
            .iter()
            .take_while(|face| face.bone == bone);
        let corners = faces.flat_map(|face| face.corners);
        corners.reduce(|a, b| std::array::from_fn(|axis| pick(a[axis], b[axis])))
    }

    pub(super) fn locator(&self, name: &str) -> Option<&Locator> {
        let lowered = || self.locators.get(&name.to_ascii_lowercase());
        self.locators.get(name).or_else(lowered)
    }
}

/// A geometry and its ancestors, the oldest first.
fn generations<'a>(mut definition: Definition<'a>, cx: &BuildContext<'a>) -> Vec<Json<'a>> {
    let mut generations = vec![definition.json];
    while let Some(parent) = definition.parent {
        let place = definition.json.key_place();
        let Some(found) = cx.library.stack().find(Kind::Geometry, parent) else {
            let message = format!("no pack holds the parent {}", quoted(parent));
            cx.report(place.error("missing", message));
            break;
        };
        if generations.len() > GENERATIONS {
            let message = format!("this is its own ancestor, or has more than {GENERATIONS}");
            cx.report(place.error("cycle", message));
            generations.truncate(1);
            break;
        }
        definition = found;
        generations.push(definition.json);
    }
    generations.reverse();
    generations
}

impl Bone {
    /// Its name, spelled as in the geometry.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The index of its parent.
    pub fn parent(&self) -> Option<usize> {
        self.parent
    }

    /// The point that it turns about.
    pub fn pivot(&self) -> [f32; 3] {
        self.pivot
    }

    /// Its rotation at rest, in degrees.
    pub fn rotation(&self) -> [f32; 3] {
        self.rotation
    }
}
