//! What a pack's files define, and which definition of an identifier wins.

use std::collections::BTreeMap;

use strsim::osa_distance;

use super::field::unknown_key;
use super::file::File;
use super::json::Json;
use super::names::Format;
use super::problem::Problem;
use super::version;
use crate::base::dialect::EngineVersion;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Kind {
    Entity,
    Attachable,
    /// A behaviour pack's `minecraft:entity`.
    ServerEntity,
    Geometry,
    Animation,
    AnimationController,
    RenderController,
    Particle,
    Material,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Definition<'a> {
    pub kind: Kind,
    /// Empty if it has none, in which case nothing can refer to it.
    pub id: &'a str,
    /// The string that holds the identifier, or else what stands for the definition in a message.
    pub name: Json<'a>,
    /// The `geometry.b` of old geometry's `geometry.a:geometry.b`, or a material's parent.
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

#[derive(Clone, Copy)]
enum Naming {
    Plain,
    /// Old geometry's `geometry.a:geometry.b`, or a material's `name:parent`.
    WithParent,
    /// An effect with no identifier goes by its file's path.
    ByPath,
    Nameless,
}

impl Definition<'_> {
    /// For one that has no identifier, the error for the value of the wrong type that is to blame.
    pub(super) fn why_nameless(self) -> Option<Problem> {
        let description = match self.kind {
            Kind::Geometry => self.json.get("description"),
            _ => Some(self.json),
        };
        let mut objects = [Some(self.json), description].into_iter().flatten();
        let (json, wanted) = match objects.find(|json| !json.is_object()) {
            Some(json) => (json, "an object"),
            None => (
                description?
                    .get("identifier")
                    .filter(|id| id.as_str().is_none())?,
                "a string",
            ),
        };
        Some(json.error("shape", format!("expected {wanted}")))
    }
}

impl Nodes {
    pub fn in_file(self, file: &File) -> Definition<'_> {
        let at = |node| Json { file, node };
        let name = at(self.name).as_str().unwrap_or_default();
        let (id, parent) = match (self.naming, name.split_once(':')) {
            (Naming::WithParent, Some((id, parent))) => (id, Some(parent)),
            (Naming::Plain | Naming::WithParent, _) => (name, None),
            (Naming::ByPath, _) => (file.path(), None),
            (Naming::Nameless, _) => ("", None),
        };
        Definition {
            kind: self.kind,
            id,
            name: at(self.name),
            parent,
            json: at(self.body),
        }
    }
}

/// The keys at the top of a file under which definitions stand.
const TOP_KEYS: [(&str, Kind); 8] = [
    ("minecraft:client_entity", Kind::Entity),
    ("minecraft:attachable", Kind::Attachable),
    ("minecraft:entity", Kind::ServerEntity),
    ("minecraft:geometry", Kind::Geometry),
    ("animations", Kind::Animation),
    ("animation_controllers", Kind::AnimationController),
    ("render_controllers", Kind::RenderController),
    ("particle_effect", Kind::Particle),
];

fn kind_under(key: &str) -> Option<Kind> {
    TOP_KEYS.iter().find(|it| it.0 == key).map(|it| it.1)
}

/// Why a file does not define what it seems meant to. One without a `format_version` may be any JSON.
pub(super) fn problems(file: &File) -> impl Iterator<Item = Problem> {
    let root = file
        .json()
        .filter(|root| root.get("format_version").is_some());
    root.into_iter()
        .flat_map(Json::members)
        .filter_map(|(key, value)| {
            let wanted = match kind_under(key) {
                None if key.starts_with("geometry.") && !value.is_object() => "an object",
                None => return misspelt(key, value),
                Some(Kind::Entity | Kind::Attachable) if value.get("description").is_none() => {
                    "an object with `description`"
                }
                Some(Kind::Animation | Kind::AnimationController | Kind::RenderController)
                    if !value.is_object() =>
                {
                    "an object"
                }
                Some(_) => return None,
            };
            Some(value.error("shape", format!("expected {wanted}")))
        })
}

/// The game has many other keys here that are much alike, so at most two letters may differ.
fn misspelt(key: &str, value: Json<'_>) -> Option<Problem> {
    let lower = key.to_ascii_lowercase();
    let is_near =
        |known: &&str| known.len().abs_diff(key.len()) <= 2 && osa_distance(known, &lower) <= 2;
    let meant = TOP_KEYS.iter().map(|it| it.0).find(is_near)?;
    Some(unknown_key(key, value, meant))
}

/// Each definition in a file, in the file's order.
pub(super) fn search(file: &File) -> Vec<Nodes> {
    // A screen may call its elements anything, such as `animations`.
    let root = file.json().filter(|root| root.get("namespace").is_none());
    let mut found = Vec::new();
    for (key, value) in root.into_iter().flat_map(Json::members) {
        if key == "materials" && file.format == Format::Material {
            let bodies = value.members().filter(|(name, _)| *name != "version");
            found.extend(
                bodies.map(|(_, it)| nodes(Kind::Material, it.key(), it, Naming::WithParent)),
            );
        } else if key.starts_with("geometry.") && value.is_object() {
            found.push(nodes(
                Kind::Geometry,
                value.key(),
                value,
                Naming::WithParent,
            ));
        }
        let Some(kind) = kind_under(key) else {
            continue;
        };
        let described = |outer: Json<'_>, body| {
            let id = outer.at("description/identifier");
            match id.filter(|id| id.as_str().is_some()) {
                Some(id) => nodes(kind, id, body, Naming::Plain),
                None if kind == Kind::Particle => nodes(kind, value.key(), body, Naming::ByPath),
                None => nodes(kind, value.key(), body, Naming::Nameless),
            }
        };
        match kind {
            Kind::Entity | Kind::Attachable | Kind::ServerEntity => {
                found.extend(value.get("description").map(|body| described(value, body)));
            }
            Kind::Geometry | Kind::Particle => {
                found.extend(value.one_or_many().map(|body| described(body, body)));
            }
            _ => {
                let bodies = value.members().map(|(_, body)| body);
                found.extend(bodies.map(|body| nodes(kind, body.key(), body, Naming::Plain)));
            }
        }
    }
    found
}

fn nodes(kind: Kind, name: Json<'_>, body: Json<'_>, naming: Naming) -> Nodes {
    Nodes {
        kind,
        name: name.node,
        body: body.node,
        naming,
    }
}

/// A `T` for each definition that may be the one in use, by kind and identifier.
#[derive(Clone)]
pub(super) struct Catalog<T>(BTreeMap<(Kind, String), Vec<Candidate<T>>>);

#[derive(Clone)]
struct Candidate<T> {
    /// The rank of its pack.
    pack: usize,
    min_engine_version: Option<EngineVersion>,
    value: T,
}

impl<T> Default for Catalog<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> Catalog<T> {
    pub fn add(&mut self, definition: Definition<'_>, value: T) {
        let has_versions = matches!(definition.kind, Kind::Entity | Kind::Attachable);
        let needed = has_versions.then(|| definition.json.get("min_engine_version"));
        let candidate = Candidate {
            pack: definition.json.file.pack.rank(),
            min_engine_version: needed.flatten().and_then(version::read),
            value,
        };
        let key = (definition.kind, definition.id.to_lowercase());
        let candidates = self.0.entry(key).or_insert_with(|| Vec::with_capacity(1));
        match candidates.last_mut() {
            Some(last) if !has_versions && last.pack > candidate.pack => {}
            Some(last) if !has_versions => *last = candidate,
            _ => candidates.push(candidate),
        }
    }

    /// The definition in use for an identifier in any case, under a top pack of this engine version.
    pub fn get(&self, kind: Kind, id: &str, engine: EngineVersion) -> Option<&T> {
        winner(self.0.get(&(kind, id.to_lowercase()))?, engine)
    }

    /// How many definitions [`get`](Self::get) chooses from.
    pub fn count(&self, kind: Kind, id: &str) -> usize {
        self.0.get(&(kind, id.to_lowercase())).map_or(0, Vec::len)
    }

    /// The identifiers of one kind, in lower case.
    pub fn ids(&self, kind: Kind) -> impl Iterator<Item = &str> {
        let keys = self.0.range((kind, String::new())..).map(|(key, _)| key);
        keys.take_while(move |key| key.0 == kind)
            .map(|key| key.1.as_str())
    }

    /// What [`get`](Self::get) gives for each identifier of one kind, in their order.
    pub fn all(&self, kind: Kind, engine: EngineVersion) -> impl Iterator<Item = &T> {
        let from_first = self.0.range((kind, String::new())..);
        let of_kind = from_first.take_while(move |(key, _)| key.0 == kind);
        of_kind.filter_map(move |(_, candidates)| winner(candidates, engine))
    }
}

/// The closest `min_engine_version` that is not newer than the engine's wins, and the later of two
/// alike. One that gives no version overrides those of earlier packs. If all are newer, the oldest wins.
fn winner<T>(candidates: &[Candidate<T>], engine: EngineVersion) -> Option<&T> {
    let allowed = candidates
        .iter()
        .filter(|it| it.min_engine_version <= Some(engine));
    let closest = allowed.reduce(|best, next| {
        let overrides = match (best.min_engine_version, next.min_engine_version) {
            (Some(_), None) => next.pack > best.pack,
            (None, Some(_)) => next.pack >= best.pack,
            (old, new) => (new, next.pack) >= (old, best.pack),
        };
        if overrides { next } else { best }
    });
    let oldest = || {
        candidates
            .iter()
            .rev()
            .min_by_key(|it| it.min_engine_version)
    };
    Some(&closest.or_else(oldest)?.value)
}
