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
    pub kind: Kind,
    pub id: &'a str,
    /// The string that holds the identifier.
    pub name: Json<'a>,
    /// The `geometry.b` of old geometry's `geometry.a:geometry.b`.
    pub parent: Option<&'a str>,
    /// An entity's or attachable's `description`, an effect's `particle_effect`, the object that
    /// holds a geometry's `bones`, or else the value under the identifier.
    pub json: Json<'a>,
}

/// Where a definition lies in its file.
#[derive(Clone, Copy)]
pub(super) struct Nodes {
    kind: Kind,
    name: usize,
    body: usize,
    naming: Naming,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Naming {
    Plain,
    /// Old geometry's `geometry.a:geometry.b`.
    WithParent,
    /// An effect with no identifier goes by its file's path.
    ByPath,
}

/// The greater of two wins, and the later of two that are equal.
pub(super) type Rank = (usize, bool, Option<EngineVersion>);

impl Nodes {
    pub fn in_file(self, file: &File) -> Definition<'_> {
        let at = |node| Json { file, node };
        let name = match self.naming {
            Naming::ByPath => file.path(),
            _ => at(self.name).as_str().unwrap_or_default(),
        };
        let inherited = name
            .split_once(':')
            .filter(|_| self.naming == Naming::WithParent);
        Definition {
            kind: self.kind,
            name: at(self.name),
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
    let mut define = |kind, name: Option<Json<'_>>, body: Json<'_>, naming| {
        if let Some(name) = name.filter(|name| name.as_str().is_some()) {
            let nodes = Nodes {
                kind,
                name: name.node,
                body: body.node,
                naming,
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
                define(Kind::Geometry, Some(value.key()), value, Naming::WithParent);
                continue;
            }
            _ => continue,
        };
        match kind {
            Kind::Entity | Kind::Attachable => {
                if let Some(body) = value.get("description") {
                    define(kind, body.get("identifier"), body, Naming::Plain);
                }
            }
            Kind::Particle if value.is_object() && value.at("description/identifier").is_none() => {
                define(kind, Some(value.key()), value, Naming::ByPath);
            }
            Kind::Geometry | Kind::Particle => {
                for body in value.one_or_many() {
                    define(kind, body.at("description/identifier"), body, Naming::Plain);
                }
            }
            _ => {
                for (_, body) in value.members() {
                    define(kind, Some(body.key()), body, Naming::Plain);
                }
            }
        }
    }
}
