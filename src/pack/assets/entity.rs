//! The description of a client entity or an attachable.

use std::sync::Arc;

use foldhash::HashMap;

use super::geometry::Locator;
use super::{Asset, Entry, Loaded, Name, Purpose, Term};
use crate::base::dialect::EngineVersion;
use crate::pack::definitions::{Definition, Kind};
use crate::pack::field::{Field, Object};
use crate::pack::{Molang, Problem, version};

#[derive(Debug)]
pub(crate) struct Entity {
    pub is_attachable: bool,
    pub min_engine_version: Option<EngineVersion>,
    pub geometry: ShortNames,
    pub textures: ShortNames,
    pub materials: ShortNames,
    /// Both animations and controllers.
    pub animations: ShortNames,
    pub particle_effects: ShortNames,
    pub sound_effects: ShortNames,
    /// The old list, which plays if there is no `animate`. Its short names refer to nothing else.
    pub animation_controllers: Vec<ShortName>,
    /// Identifiers, each with its condition.
    pub render_controllers: Vec<Entry>,
    pub scripts: Scripts,
    /// Locators besides those of its geometries.
    pub locators: Vec<BoneLocator>,
    /// The geometry that answers queries about bones: the identifier or the short name of one of its own.
    pub queryable_geometry: Option<Name>,
    /// The items that an attachable is for, each with its condition.
    pub item: Vec<Entry>,
    pub enable_attachables: bool,
    pub hide_armor: bool,
    pub held_item_ignores_lighting: bool,
    pub held_item_scale: Option<Term>,
}

#[derive(Debug)]
pub(crate) struct Scripts {
    pub initialize: Option<Arc<Molang>>,
    pub pre_animation: Option<Arc<Molang>>,
    pub parent_setup: Option<Arc<Molang>>,
    pub scale: Option<Term>,
    /// `scaleX`, `scaleY` and `scaleZ`.
    pub axis_scales: [Option<Term>; 3],
    /// Short names among `animations`.
    pub animate: Option<Vec<Entry>>,
    /// The variables that `->` may read, as they are written.
    pub public_variables: Vec<Name>,
    pub hide_held_items: Option<Term>,
    pub should_update_bones_and_effects_offscreen: Option<Term>,
    pub should_update_effects_offscreen: Option<Term>,
}

/// What an entity calls something that is defined elsewhere.
#[derive(Clone, Debug)]
pub(crate) struct ShortName {
    pub name: Name,
    /// An identifier, a texture's path or a material's name.
    pub target: Name,
}

/// One of a description's tables.
#[derive(Debug)]
pub(crate) struct ShortNames {
    /// In the file's order.
    pub list: Vec<ShortName>,
    indices: HashMap<Arc<str>, usize>,
}

#[derive(Debug)]
pub(crate) struct BoneLocator {
    pub bone: Name,
    pub locator: Locator,
}

impl Asset for Entity {
    const KIND: Kind = Kind::Entity;

    fn read(field: Field<'_>, definition: Definition<'_>) -> Self {
        let description = field.object();
        description.allow(&["particle_emitters"]);
        description.get("identifier").name();
        check_spawn_egg(&description.get("spawn_egg").object());
        let table = |key| ShortNames::read(description.get(key), Field::name);
        let effects = |key| ShortNames::read(description.get(key), effect_name);
        let controllers = description.get("animation_controllers").each();
        let controllers = controllers.flat_map(|line| ShortName::list(line, Field::name));
        let needed = description.get("min_engine_version");
        let (geometry, queryable) = (table("geometry"), description.get("queryable_geometry"));
        let queryable_geometry = queryable.name().filter(|name| {
            let short = name.lower.strip_prefix("geometry.").unwrap_or(&name.lower);
            let is_own = geometry.get(short).is_some()
                || geometry.list.iter().any(|it| it.target.lower == name.lower);
            if !is_own {
                queryable.report(|place| {
                    place.warning("missing", "this is none of the entity's geometries")
                });
            }
            is_own
        });
        Self {
            is_attachable: definition.kind == Kind::Attachable,
            min_engine_version: needed.read("a version such as `\"1.20.50\"`", version::read),
            geometry,
            textures: table("textures"),
            materials: table("materials"),
            animations: table("animations"),
            particle_effects: effects("particle_effects"),
            sound_effects: effects("sound_effects"),
            animation_controllers: controllers.collect(),
            render_controllers: Entry::list(description.get("render_controllers")),
            scripts: Scripts::read(&description.get("scripts").object().in_any_case()),
            locators: BoneLocator::list(description.get("locators")),
            queryable_geometry,
            item: Entry::list(description.get("item")),
            enable_attachables: description.get("enable_attachables").is_set(),
            hide_armor: description.get("hide_armor").is_set(),
            held_item_ignores_lighting: description.get("held_item_ignores_lighting").is_set(),
            held_item_scale: description.get("held_item_scale").term(),
        }
    }
}

impl Loaded<Entity> {
    /// The warning for the version that is in use, if the game would not read even that one.
    pub fn version_warning(&self, engine: EngineVersion) -> Option<Problem> {
        let needed = self.min_engine_version.filter(|&needed| needed > engine)?;
        let message = format!(
            "the game ignores this, since it asks for engine version {needed} and the top pack for {engine}"
        );
        Some(self.id.place.warning("unsupported", message))
    }
}

/// The egg is an item of the inventory, so nothing of it is kept.
fn check_spawn_egg(egg: &Object<'_>) {
    egg.get("texture_index").number();
    for key in ["texture", "base_color", "overlay_color"] {
        egg.get(key).text();
    }
}

/// An identifier, alone or as `{"effect": …}`.
fn effect_name(field: Field<'_>) -> Option<Name> {
    match field.is_object() {
        true => field.object().require("effect").name(),
        false => field.name(),
    }
}

impl Scripts {
    fn read(scripts: &Object<'_>) -> Self {
        let scale = |key| match scripts.get(key) {
            lines if lines.is_list() => lines.script(Purpose::Value).map(Term::Molang),
            value => value.term(),
        };
        let public = |(name, access): (Name, Field)| {
            let is_public = access.word(&[("public", true), ("private", false)])?;
            is_public.then_some(name)
        };
        let offscreen = "should_update_bones_and_effects_offscreen";
        Self {
            initialize: scripts.get("initialize").script(Purpose::Script),
            pre_animation: scripts.get("pre_animation").script(Purpose::Script),
            parent_setup: scripts.get("parent_setup").script(Purpose::OwnerScript),
            scale: scale("scale"),
            axis_scales: ["scaleX", "scaleY", "scaleZ"].map(scale),
            animate: scripts.get("animate").map(Entry::list),
            public_variables: scripts
                .get("variables")
                .named()
                .filter_map(public)
                .collect(),
            hide_held_items: scripts.get("hide_held_items").term(),
            should_update_bones_and_effects_offscreen: scripts.get(offscreen).term(),
            should_update_effects_offscreen: scripts.get("should_update_effects_offscreen").term(),
        }
    }
}

impl ShortName {
    fn list<'a>(table: Field<'a>, read: fn(Field<'a>) -> Option<Name>) -> Vec<Self> {
        let entry = |(name, field)| read(field).map(|target| Self { name, target });
        table.named().filter_map(entry).collect()
    }
}

impl ShortNames {
    /// What a short name in lower case stands for. Of two that differ only in case, the later wins.
    pub fn get(&self, name: &str) -> Option<&Name> {
        Some(&self.list[*self.indices.get(name)?].target)
    }

    /// The short names, in lower case.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.list.iter().map(|entry| &*entry.name.lower)
    }

    pub(super) fn read<'a>(table: Field<'a>, read: fn(Field<'a>) -> Option<Name>) -> Self {
        let list = ShortName::list(table, read);
        let names = list.iter().map(|entry| entry.name.lower.clone());
        let indices = names.zip(0..).collect();
        Self { list, indices }
    }
}

impl BoneLocator {
    /// They are written as `{"lead": {"head": [0, 14, -6]}}`.
    fn list(table: Field<'_>) -> Vec<Self> {
        let mut locators = Vec::new();
        for (name, bones) in table.named() {
            locators.extend(bones.named().map(|(bone, field)| Self {
                bone,
                locator: Locator::read((name.clone(), field)),
            }));
        }
        locators
    }
}
