//! What one entity, animation, controller, effect or block declares, and what it needs declared.

use std::collections::{BTreeMap, BTreeSet};

use super::declaration::folded;
use super::suggester::Suggester;
use crate::base::diagnostic::quoted;
use crate::lint::Lint;
use crate::pack::file::Pack;
use crate::pack::{Json, Place, Problem};

/// The greater of two wins, and the later of two that are equal.
pub(super) type Rank = (usize, bool, Option<crate::base::dialect::EngineVersion>);

fn rank(definition: Json<'_>) -> Rank {
    let pack = definition.file.pack;
    let needed = definition
        .get("min_engine_version")
        .and_then(crate::pack::version::read);
    let is_allowed = needed.is_none_or(|needed| needed <= pack.version);
    (pack.order, is_allowed, needed.filter(|_| is_allowed))
}

/// About what an entry of a map takes, apart from its text.
const ENTRY_BYTES: usize = 160;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    ClientEntity,
    Attachable,
    ServerEntity,
    /// An animation or an animation controller, which an entity names alike.
    Animation,
    RenderController,
    Effect,
    Block,
    WorldGeneration,
    /// Anything else of a pack's.
    Other,
    /// A source that may be meant for any field.
    Unknown,
}

impl Role {
    pub fn of(top_level_key: &str) -> Self {
        match top_level_key {
            "minecraft:client_entity" => Self::ClientEntity,
            "minecraft:attachable" => Self::Attachable,
            "minecraft:entity" => Self::ServerEntity,
            "animations" | "animation_controllers" => Self::Animation,
            "render_controllers" => Self::RenderController,
            "particle_effect" => Self::Effect,
            "minecraft:block" => Self::Block,
            "minecraft:biome" | "minecraft:feature_rules" | "minecraft:conditional_list" => {
                Self::WorldGeneration
            }
            key if key.ends_with("_feature") => Self::WorldGeneration,
            _ => Self::Other,
        }
    }

    /// Whether its names can be judged only with those of other files.
    pub fn is_costly(self) -> bool {
        self <= Self::Effect
    }
}

/// The kinds of names, which never clash with each other.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Space {
    Variable,
    Temp,
    Resource,
    Array,
    Animation,
    ControllerState,
    BlockState,
    Property,
}

/// An animation or controller that an entity lists.
pub(super) struct Part {
    pub role: Role,
    pub id: String,
    pub place: Place,
}

pub(super) struct Piece {
    pub role: Role,
    /// In lower case, as every name here is. It is empty if the file gives none.
    pub id: String,
    pub pack: Pack,
    pub rank: Rank,
    /// Whether it is only there to be referred to.
    pub is_base: bool,
    /// Whether the rest of its pack was read too.
    pub is_in_whole_pack: bool,
    /// Whether a source of it could not be read, which may have assigned anything.
    pub is_faulty: bool,
    pub declared: BTreeSet<(Space, String)>,
    /// Where each name is first used.
    pub needs: BTreeMap<(Space, String), Place>,
    /// An entity's animations and controllers, by short name.
    pub named_parts: BTreeMap<String, Part>,
    /// Those that play without being named.
    pub other_parts: Vec<Part>,
}

/// The memory that is left for names. Once it has run out, no more are kept or judged.
pub(super) struct Room(pub Option<u64>);

impl Room {
    pub fn take(&mut self, bytes: usize) -> bool {
        let left = |left: u64| left.checked_sub((bytes + ENTRY_BYTES) as u64);
        self.0 = self.0.and_then(left);
        self.0.is_some()
    }
}

impl Piece {
    pub fn declare(&mut self, space: Space, name: &str, room: &mut Room) {
        let key = (space, name.to_lowercase());
        if !self.declared.contains(&key) && room.take(name.len()) {
            self.declared.insert(key);
        }
    }

    pub fn need(&mut self, space: Space, name: &str, place: Place, room: &mut Room) {
        let key = (space, name.to_lowercase());
        if !self.needs.contains_key(&key) && room.take(name.len()) {
            self.needs.insert(key, place);
        }
    }

    pub fn names_in(&self, space: Space) -> impl Iterator<Item = &str> {
        let from_first = self.declared.range((space, String::new())..);
        from_first
            .take_while(move |key| key.0 == space)
            .map(|key| key.1.as_str())
    }

    /// Takes the declarations and uses that stand in JSON, outside any Molang.
    pub fn read(&mut self, json: Json<'_>, room: &mut Room) {
        match self.role {
            Role::ClientEntity | Role::Attachable | Role::ServerEntity => {
                self.read_entity(json, room)
            }
            Role::Animation => self.read_controller(json, room),
            Role::RenderController => {
                for (name, _) in arrays(json) {
                    self.declare(Space::Array, name.trim(), room);
                }
            }
            Role::Effect => {
                for (name, _) in members(json, "curves") {
                    self.declare(Space::Variable, &folded(name), room);
                }
            }
            Role::Block => {
                let states = members(json, "description/states");
                for (name, _) in states.chain(members(json, "description/properties")) {
                    self.declare(Space::BlockState, name, room);
                }
                let setters = ["set_block_state", "set_block_property"];
                self.read_events(json.get("events"), &setters, Space::BlockState, room);
            }
            _ => {}
        }
    }

    fn read_entity(&mut self, json: Json<'_>, room: &mut Room) {
        self.read_events(json.get("events"), &["set_property"], Space::Property, room);
        let Some(description) = json.get("description") else {
            return;
        };
        self.rank = rank(description);
        for (name, _) in members(description, "properties") {
            self.declare(Space::Property, name, room);
        }
        for (key, namespace) in [
            ("textures", "texture"),
            ("geometry", "geometry"),
            ("materials", "material"),
        ] {
            for (name, _) in members(description, key) {
                self.declare(Space::Resource, &format!("{namespace}.{name}"), room);
            }
        }
        for (name, id) in members(description, "animations") {
            self.declare(Space::Animation, name, room);
            if let Some(part) = Part::new(Role::Animation, id, room) {
                self.named_parts.insert(name.to_lowercase(), part);
            }
        }
        self.read_uses(description.at("scripts/animate"), Space::Animation, room);
        for id in listed(description.get("render_controllers")) {
            self.other_parts
                .extend(Part::new(Role::RenderController, id, room));
        }
        let old_list = description.get("animation_controllers").into_iter();
        for (_, id) in old_list.flat_map(Json::elements).flat_map(Json::members) {
            self.other_parts
                .extend(Part::new(Role::Animation, id, room));
        }
    }

    fn read_controller(&mut self, json: Json<'_>, room: &mut Room) {
        self.read_uses(json.get("initial_state"), Space::ControllerState, room);
        for (name, state) in members(json, "states") {
            self.declare(Space::ControllerState, name, room);
            self.read_uses(state.get("transitions"), Space::ControllerState, room);
            self.read_uses(state.get("animations"), Space::Animation, room);
            for (name, _) in members(state, "variables") {
                let name = folded(name);
                let bare = name.strip_prefix("variable.").unwrap_or(&name);
                self.declare(Space::Variable, &format!("variable.{bare}"), room);
            }
        }
    }

    fn read_uses(&mut self, list: Option<Json<'_>>, space: Space, room: &mut Room) {
        for name in listed(list) {
            self.need(space, name.as_str().unwrap_or_default(), name.place(), room);
        }
    }

    /// Needs each key of the objects under `setters`, at any depth.
    fn read_events(
        &mut self,
        events: Option<Json<'_>>,
        setters: &[&str],
        space: Space,
        room: &mut Room,
    ) {
        let Some(events) = events else {
            return;
        };
        for element in events.elements() {
            self.read_events(Some(element), setters, space, room);
        }
        for (key, value) in events.members() {
            match setters.contains(&key) {
                true => self.read_uses(Some(value), space, room),
                false => self.read_events(Some(value), setters, space, room),
            }
        }
    }

    /// The warnings for those of its needs that only it can declare.
    pub fn undeclared(&self, suggester: &Suggester) -> impl Iterator<Item = Problem> {
        let missing = self
            .needs
            .iter()
            .filter(|(key, _)| !self.declared.contains(key));
        missing.filter_map(|((space, name), place)| {
            let owner = match (space, self.role) {
                (Space::Array, Role::RenderController) => {
                    "this render controller declares no array"
                }
                (Space::ControllerState, _) => "this controller has no state",
                // Traits bring the game's own states.
                (Space::BlockState, Role::Block) if !name.starts_with("minecraft:") => {
                    "this block declares no state"
                }
                _ => return None,
            };
            let help = suggester.suggest(name, self.names_in(*space));
            Some(warning(
                Lint::UndeclaredName,
                place,
                &format!("{owner} {}", quoted(name)),
                help,
            ))
        })
    }
}

pub(super) fn warning(lint: Lint, place: &Place, message: &str, help: Option<String>) -> Problem {
    let warning = place.warning(lint.name(), message);
    match help {
        Some(help) => warning.with_help(&help),
        None => warning,
    }
}

impl Part {
    fn new(role: Role, id: Json<'_>, room: &mut Room) -> Option<Self> {
        let text = id.as_str().filter(|text| room.take(text.len()))?;
        Some(Self {
            role,
            id: text.to_lowercase(),
            place: id.place(),
        })
    }
}

/// Each of a render controller's arrays.
pub(super) fn arrays(controller: Json<'_>) -> impl Iterator<Item = (&str, Json<'_>)> {
    members(controller, "arrays").flat_map(|(_, of_one_type)| of_one_type.members())
}

fn members<'a>(json: Json<'a>, path: &str) -> impl Iterator<Item = (&'a str, Json<'a>)> + use<'a> {
    json.at(path).into_iter().flat_map(Json::members)
}

/// The names in a list like `["walk", {"run": "q.is_sprinting"}]`, as strings.
fn listed(list: Option<Json<'_>>) -> impl Iterator<Item = Json<'_>> {
    list.into_iter()
        .flat_map(Json::one_or_many)
        .flat_map(|entry| {
            let keys = entry.members().map(|(_, value)| value.key());
            keys.chain(entry.as_str().map(|_| entry))
        })
}
