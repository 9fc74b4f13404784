//! What a resource pack's files define, and which definition of an identifier wins.

use super::file::File;
use super::json::Json;
use super::version;
use crate::base::dialect::EngineVersion;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Kind {
    Entity,
    Attachable,
    Geometry,
    Animation,
    AnimationController,
    RenderController,
    Particle,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Definition<'a> {
    pub id: &'a str,
    /// The `geometry.b` of old geometry's `geometry.a:geometry.b`.
    pub parent: Option<&'a str>,
    /// An entity's or attachable's `description`, an effect's `particle_effect`, the object that
    /// holds a geometry's `bones`, or else the value under the identifier.
    pub json: Json<'a>,
}

/// Where a definition lies in its file.
#[derive(Clone, Copy)]
pub(super) struct Nodes {
    name: usize,
    body: usize,
    is_old_geometry: bool,
}

/// The greater of two wins, and the later of two that are equal.
pub(super) type Rank = (usize, bool, Option<EngineVersion>);

impl Nodes {
    pub fn in_file(self, file: &File) -> Definition<'_> {
        let at = |node| Json { file, node };
        let name = at(self.name).as_str().unwrap_or_default();
        let inherited = name.split_once(':').filter(|_| self.is_old_geometry);
        Definition {
            id: inherited.map_or(name, |(id, _)| id),
            parent: inherited.map(|(_, parent)| parent),
            json: at(self.body),
        }
    }
}

/// Of a pack's versions of an entity, the newest that the pack's engine version allows ranks highest.
pub(super) fn rank(definition: Json<'_>) -> Rank {
    let pack = definition.file.pack;
    let needed = definition.get("min_engine_version").and_then(version::read);
    let is_allowed = needed.is_none_or(|needed| needed <= pack.version);
    (pack.order, is_allowed, needed.filter(|_| is_allowed))
}

/// Calls `found` with each definition in a file.
pub(super) fn search(file: &File, mut found: impl FnMut(Kind, Nodes)) {
    let mut define = |kind, name: Option<Json<'_>>, body: Json<'_>, is_old_geometry| {
        if let Some(name) = name.filter(|name| name.as_str().is_some()) {
            let nodes = Nodes {
                name: name.node,
                body: body.node,
                is_old_geometry,
            };
            found(kind, nodes);
        }
    };
    for (key, value) in file.json().into_iter().flat_map(Json::members) {
        let kind = match key {
            "minecraft:client_entity" => Kind::Entity,
            "minecraft:attachable" => Kind::Attachable,
            "minecraft:geometry" => Kind::Geometry,
            "animations" => Kind::Animation,
            "animation_controllers" => Kind::AnimationController,
            "render_controllers" => Kind::RenderController,
            "particle_effect" => Kind::Particle,
            _ if key.starts_with("geometry.") => {
                define(Kind::Geometry, Some(value.key()), value, true);
                continue;
            }
            _ => continue,
        };
        match kind {
            Kind::Entity | Kind::Attachable => {
                if let Some(body) = value.get("description") {
                    define(kind, body.get("identifier"), body, false);
                }
            }
            Kind::Geometry | Kind::Particle => {
                for body in value.one_or_many() {
                    define(kind, body.at("description/identifier"), body, false);
                }
            }
            _ => {
                for (_, body) in value.members() {
                    define(kind, Some(body.key()), body, false);
                }
            }
        }
    }
}
