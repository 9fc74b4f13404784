//! A particle effect.
//!
//! A field that takes Molang is an `Option<Term>`, and the player supplies its default, which a source
//! that does not compile takes as well. A plain field has its default applied here.

mod appearance;
mod curve;
mod emitter;
mod events;
mod particle;
mod passes;

use super::{Asset, Name, Term};
use crate::base::diagnostic::quoted;
use crate::pack::definitions::{Definition, Kind};
use crate::pack::field::{Field, Object};

pub(crate) use appearance::{Billboard, Color, Facing, Flipbook, QuadDirection, Tint};
pub(crate) use curve::{ChainNode, Curve, CurveShape};
pub(crate) use emitter::{Direction, Emitter, Lifetime, Rate, ShapeKind};
pub(crate) use events::{Child, ChildKind, EventNode, Timeline, Trigger};
pub(crate) use particle::{Collision, InitialSpeed, Particle};

use events::EventNames;

/// A list of values, each of which may be absent.
pub(crate) type Terms<const N: usize> = [Option<Term>; N];

#[derive(Debug)]
pub(crate) struct Effect {
    pub material: Option<Name>,
    pub texture: Option<Name>,
    /// In the file's order.
    pub curves: Vec<Curve>,
    /// In the file's order. A [`Trigger`] holds indices into it.
    pub events: Vec<EventNode>,
    pub emitter: Emitter,
    pub particle: Particle,
    /// An effect without the component has one whose fields are all absent.
    pub billboard: Billboard,
    pub tint: Tint,
    pub is_lit: bool,
}

impl Asset for Effect {
    const KIND: Kind = Kind::Particle;

    fn read(field: Field<'_>, _: Definition<'_>) -> Self {
        let effect = field.object();
        let description = effect.get("description").object();
        description.get("identifier").name();
        let drawing = description.get("basic_render_parameters").object();
        let components = Components::new(effect.get("components"));
        let (names, events) = EventNames::read(effect.get("events"));
        Self {
            material: drawing.get("material").name(),
            texture: drawing.get("texture").name(),
            curves: effect
                .get("curves")
                .named()
                .filter_map(Curve::read)
                .collect(),
            events,
            emitter: Emitter::read(&components, &names),
            particle: Particle::read(&components, &names),
            billboard: Billboard::read(&components.object("particle_appearance_billboard")),
            tint: Tint::read(
                components
                    .object("particle_appearance_tinting")
                    .get("color"),
            ),
            is_lit: components
                .object("particle_appearance_lighting")
                .field
                .exists(),
        }
    }
}

const COMPONENTS: [&str; 29] = [
    "minecraft:emitter_initialization",
    "minecraft:emitter_lifetime_events",
    "minecraft:emitter_lifetime_expression",
    "minecraft:emitter_lifetime_looping",
    "minecraft:emitter_lifetime_once",
    "minecraft:emitter_local_space",
    "minecraft:emitter_rate_instant",
    "minecraft:emitter_rate_manual",
    "minecraft:emitter_rate_steady",
    "minecraft:emitter_shape_box",
    "minecraft:emitter_shape_custom",
    "minecraft:emitter_shape_disc",
    "minecraft:emitter_shape_entity_aabb",
    "minecraft:emitter_shape_point",
    "minecraft:emitter_shape_sphere",
    "minecraft:particle_appearance_billboard",
    "minecraft:particle_appearance_lighting",
    "minecraft:particle_appearance_tinting",
    "minecraft:particle_expire_if_in_blocks",
    "minecraft:particle_expire_if_not_in_blocks",
    "minecraft:particle_initial_speed",
    "minecraft:particle_initial_spin",
    "minecraft:particle_initialization",
    "minecraft:particle_kill_plane",
    "minecraft:particle_lifetime_events",
    "minecraft:particle_lifetime_expression",
    "minecraft:particle_motion_collision",
    "minecraft:particle_motion_dynamic",
    "minecraft:particle_motion_parametric",
];

const NAMESPACE: &str = "minecraft:";

struct Components<'a> {
    /// In the file's order, by their names without the namespace.
    list: Vec<(&'a str, Field<'a>)>,
    absent: Field<'a>,
}

impl<'a> Components<'a> {
    /// A component of another namespace is an add-on's own, and may hold anything.
    fn new(components: Field<'a>) -> Self {
        let mut list = Vec::new();
        for (key, field) in components.members() {
            let (Some(name), Some(place)) = (key.as_str(), key.place()) else {
                continue;
            };
            let bare = name.strip_prefix(NAMESPACE).unwrap_or(name);
            if COMPONENTS.contains(&name) {
                list.push((bare, field));
            } else if name.starts_with(NAMESPACE) || !name.contains(':') {
                let message = format!("{} is no component of a particle effect", quoted(name));
                let problem = place.warning("unknown-key", message);
                let full = format!("{NAMESPACE}{bare}");
                key.problems().report_unknown(problem, &full, COMPONENTS);
            }
        }
        let absent = components.absent();
        Self { list, absent }
    }

    fn get(&self, name: &str) -> Field<'a> {
        debug_assert!(COMPONENTS.contains(&&*format!("{NAMESPACE}{name}")));
        let found = self.list.iter().find(|(known, _)| *known == name);
        found.map_or(self.absent, |&(_, field)| field)
    }

    fn object(&self, name: &str) -> Object<'a> {
        self.get(name).object()
    }

    /// Reads each component of a family such as `emitter_rate_`, given the rest of its name. The last
    /// that gives something wins.
    fn last_of<T>(&self, family: &str, read: impl Fn(&str, Field<'a>) -> Option<T>) -> Option<T> {
        let member = |&(name, field): &(&str, Field<'a>)| read(name.strip_prefix(family)?, field);
        self.list
            .iter()
            .filter_map(member)
            .fold(None, |_, it| Some(it))
    }
}
