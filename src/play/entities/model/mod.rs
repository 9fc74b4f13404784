//! An entity type as its files describe it, with every name and expression resolved.
//!
//! What is faulty is reported and left out here, so that lowering meets nothing that can fail.

pub(super) mod clip;
pub(super) mod controller;
pub(super) mod cue;
pub(super) mod keys;
pub(super) mod render;
pub(super) mod source;

use std::rc::Rc;

use foldhash::HashMap;

use super::geometry::{Geometry, Room};
use crate::base::diagnostic::quoted;
use crate::pack::{Definition, Json, Kind, Molang, Place};
use crate::play::Limits;
use crate::play::build::BuildContext;
use clip::Clip;
use controller::Controller;
use render::Layer;
use source::{Source, Traits};

/// What a geometry counts as at least, since much is worked out for each.
const FEWEST_BONES: usize = 16;

/// The bytes of an identifier or a path. Each is copied wherever it is used.
const LONGEST_NAME: usize = 512;

pub(super) struct Model {
    pub place: Place,
    pub shapes: Vec<Shape>,
    /// The index of the shape under each short name, as a resource: `geometry.default`.
    pub shape_names: Vec<(String, usize)>,
    /// A number for each bone of any shape, by its name in lower case. The pose is kept by these.
    pub joints: HashMap<String, usize>,
    /// Every clip that the tree reaches.
    pub clips: Vec<Rc<Clip>>,
    pub initialize: Option<Source>,
    pub pre_animation: Option<Source>,
    /// The scale of all axes, and then that of each.
    pub scales: [Option<Source>; 4],
    pub animate: Vec<Entry>,
    pub layers: Vec<Layer>,
    pub is_attachable: bool,
    pub takes_attachables: bool,
    pub parent_setup: Option<Molang>,
    /// The variables that `->` may read.
    pub public: Vec<String>,
    /// Each texture's path and each material's name, with its short name as a resource.
    pub resources: Vec<(String, String)>,
}

/// A geometry, with how its bones join the pose.
pub(super) struct Shape {
    pub geometry: Geometry,
    pub joints: Vec<usize>,
    /// The index of the bone for each of those joints.
    pub bones: HashMap<usize, usize>,
    pub bindings: Vec<Option<Source>>,
}

/// One line of an `animate` list, or of a state's `animations`.
pub(super) struct Entry {
    pub name: String,
    pub place: Place,
    pub weight: Option<Source>,
    pub node: Node,
}

#[derive(Clone)]
pub(super) enum Node {
    Clip(Rc<Clip>),
    Controller(Rc<Controller>),
}

impl Entry {
    /// Of all that it plays.
    pub fn traits(&self) -> Traits {
        Traits::of(&self.weight)
            + match &self.node {
                Node::Clip(clip) => clip.timing + clip.posing,
                Node::Controller(controller) => controller.whole,
            }
    }
}

struct Reader<'a> {
    cx: &'a BuildContext<'a>,
    description: Json<'a>,
    /// The description's lists of short names, in lower case.
    animations: HashMap<String, Json<'a>>,
    sounds: HashMap<String, Json<'a>>,
    particles: HashMap<String, Json<'a>>,
    joints: HashMap<String, usize>,
    /// What has been read, by its identifier in lower case. `None` is a controller still being read.
    nodes: HashMap<String, Option<Node>>,
    clips: Vec<Rc<Clip>>,
    depth: usize,
}

/// The members of an object that may be absent.
fn members<'a>(json: Option<Json<'a>>) -> impl Iterator<Item = (&'a str, Json<'a>)> {
    json.into_iter().flat_map(Json::members)
}

/// The elements of a list that may be absent, or be a single one without its brackets.
fn items<'a>(json: Option<Json<'a>>) -> impl Iterator<Item = Json<'a>> {
    json.into_iter().flat_map(Json::one_or_many)
}

/// A list of names, each alone or as the key of an expression.
fn named_items<'a>(
    json: Option<Json<'a>>,
) -> impl Iterator<Item = (&'a str, Place, Option<Json<'a>>)> {
    items(json).flat_map(|item| {
        let alone = item.as_str().map(|name| (name, item.place(), None));
        let keyed = (item.members()).map(|(name, value)| (name, value.key_place(), Some(value)));
        alone.into_iter().chain(keyed)
    })
}

impl Model {
    pub fn read<'a>(definition: Definition<'a>, kind: Kind, cx: &'a BuildContext<'a>) -> Self {
        let description = definition.json;
        let short_names = |key: &str| {
            let lowered = |(name, json): (&str, _)| (name.to_ascii_lowercase(), json);
            members(description.get(key)).map(lowered).collect()
        };
        let mut reader = Reader {
            cx,
            description,
            animations: short_names("animations"),
            sounds: short_names("sound_effects"),
            particles: short_names("particle_effects"),
            joints: HashMap::default(),
            nodes: HashMap::default(),
            clips: Vec::new(),
            depth: 0,
        };
        let (shapes, shape_names) = reader.shapes();
        let script = |key: &str| {
            let mut scripts = members(description.get("scripts"));
            scripts.find_map(|(name, json)| name.eq_ignore_ascii_case(key).then_some(json))
        };
        let source = |key: &str| reader.resolve(&script(key)?.script()?);
        let [initialize, pre_animation] = ["initialize", "pre_animation"].map(source);
        let scales = ["scale", "scaleX", "scaleY", "scaleZ"].map(source);
        let is_public = |(_, json): &(&str, Json)| json.as_str() == Some("public");
        Self {
            place: description.key_place(),
            shapes,
            shape_names,
            initialize,
            pre_animation,
            scales,
            animate: match script("animate") {
                None => reader.old_controllers(),
                list => reader.entries(list),
            },
            layers: reader.layers(),
            is_attachable: kind == Kind::Attachable,
            takes_attachables: (description.get("enable_attachables"))
                .is_some_and(|json| json.as_bool() == Some(true)),
            parent_setup: script("parent_setup").and_then(Json::script),
            public: (members(script("variables")).filter(is_public))
                .map(|(name, _)| name.to_owned())
                .collect(),
            resources: reader.resources(),
            joints: reader.joints,
            clips: reader.clips,
        }
    }

    /// The shape of an entity that no render controller draws.
    pub fn default_shape(&self) -> usize {
        let mut names = self.shape_names.iter();
        let default = names.find(|(name, _)| name == "geometry.default");
        default.map_or(0, |&(_, shape)| shape)
    }
}

impl<'a> Reader<'a> {
    fn find(&self, kind: Kind, what: &str, id: &str, place: &Place) -> Option<Definition<'a>> {
        let found = self.cx.library.stack().find(kind, id);
        if found.is_none() {
            let message = format!("no pack holds the {what} {}", quoted(id));
            self.cx.report(place.error("missing", message));
        }
        found
    }

    fn text(&self, json: Json<'a>) -> Option<&'a str> {
        let text = json.as_str().filter(|text| text.len() <= LONGEST_NAME);
        if text.is_none() {
            let message = format!("expected a string of at most {LONGEST_NAME} bytes");
            self.cx.report(json.error("shape", message));
        }
        text
    }

    fn shapes(&mut self) -> (Vec<Shape>, Vec<(String, usize)>) {
        let (mut shapes, mut names) = (Vec::new(), Vec::new());
        let mut by_id: HashMap<&str, usize> = HashMap::default();
        let Limits { bones, faces, .. } = *self.cx.library.limits();
        let mut room = Room { bones, faces };
        for (name, json) in members(self.description.get("geometry")) {
            let find = |id| self.find(Kind::Geometry, "geometry", id, &json.place());
            let Some(definition) = self.text(json).and_then(find) else {
                continue;
            };
            if room.bones == 0 && !by_id.contains_key(definition.id) {
                (self.cx).report_limit(&json.place(), "the number of bones", "bones", bones);
                break;
            }
            let index = *by_id.entry(definition.id).or_insert_with(|| {
                let shape = self.shape(definition, room);
                room.bones = room
                    .bones
                    .saturating_sub(shape.joints.len().max(FEWEST_BONES));
                room.faces -= shape.geometry.faces().len();
                shapes.push(shape);
                shapes.len() - 1
            });
            names.push((format!("geometry.{}", name.to_ascii_lowercase()), index));
        }
        (shapes, names)
    }

    fn shape(&mut self, definition: Definition<'a>, room: Room) -> Shape {
        let (geometry, bindings) = Geometry::read(definition, room, self.cx);
        let joints = geometry.bones().iter().map(|bone| {
            let next = self.joints.len();
            let name = bone.name().to_ascii_lowercase();
            *self.joints.entry(name).or_insert(next)
        });
        let joints: Vec<usize> = joints.collect();
        Shape {
            bones: joints.iter().copied().zip(0..).collect(),
            joints,
            bindings: bindings.into_iter().map(|it| self.source(it)).collect(),
            geometry,
        }
    }

    fn resources(&self) -> Vec<(String, String)> {
        let mut resources = Vec::new();
        for (key, namespace) in [("textures", "texture"), ("materials", "material")] {
            for (name, json) in members(self.description.get(key)) {
                let name = format!("{namespace}.{name}");
                resources.extend(self.text(json).map(|text| (name, text.to_owned())));
            }
        }
        resources
    }

    fn old_controllers(&mut self) -> Vec<Entry> {
        let list = named_items(self.description.get("animation_controllers"));
        let entry = |(name, place, id): (&str, Place, Option<Json<'a>>)| {
            Some(Entry {
                name: name.to_owned(),
                node: self.node(id?, &place)?,
                place,
                weight: None,
            })
        };
        list.filter_map(entry).collect()
    }

    fn entries(&mut self, list: Option<Json<'a>>) -> Vec<Entry> {
        let entry = |(name, place, weight): (&str, Place, Option<Json>)| {
            let Some(&id) = self.animations.get(&name.to_ascii_lowercase()) else {
                let message = format!("the entity's `animations` has no {}", quoted(name));
                self.cx.report(place.error("missing", message));
                return None;
            };
            Some(Entry {
                name: name.to_owned(),
                node: self.node(id, &place)?,
                place,
                weight: match weight {
                    Some(_) => Some(self.source(weight)?),
                    None => None,
                },
            })
        };
        named_items(list).filter_map(entry).collect()
    }

    /// The clip or controller that `id` names, which is played at `place`.
    fn node(&mut self, id: Json<'a>, place: &Place) -> Option<Node> {
        let name = self.text(id)?;
        let key = name.to_ascii_lowercase();
        if let Some(known) = self.nodes.get(&key) {
            if known.is_none() {
                let message = format!("this makes {} play itself", quoted(name));
                self.cx.report(place.error("cycle", message));
            }
            return known.clone();
        }
        let node = match (self.cx.library.stack()).find(Kind::AnimationController, name) {
            Some(_) if self.depth >= self.cx.library.limits().controller_depth => {
                let (what, limit) = ("the nesting of controllers", self.depth);
                (self.cx).report_limit(place, what, "controller_depth", limit);
                return None;
            }
            Some(definition) => {
                self.nodes.insert(key.clone(), None);
                self.depth += 1;
                let controller = self.controller(definition.json);
                self.depth -= 1;
                Node::Controller(Rc::new(controller))
            }
            None => {
                let what = "animation or controller";
                let definition = self.find(Kind::Animation, what, name, &id.place())?;
                let clip = Rc::new(self.clip(definition.json));
                self.clips.push(clip.clone());
                Node::Clip(clip)
            }
        };
        self.nodes.insert(key, Some(node.clone()));
        Some(node)
    }
}
