//! An effect's emitter components.

use std::sync::Arc;

use super::events::{EventNames, LifeEvents, Timeline};
use super::{Components, Terms};
use crate::pack::assets::{Keyed, Purpose, Term};
use crate::pack::field::{Field, Object};
use crate::pack::{Molang, Place};

#[derive(Debug)]
pub(crate) struct Emitter {
    pub creation_expression: Option<Arc<Molang>>,
    pub per_update_expression: Option<Arc<Molang>>,
    /// Without a component, it is by expression.
    pub lifetime: Lifetime,
    /// Without a component, it is manual.
    pub rate: Rate,
    /// Of that component.
    pub rate_place: Option<Place>,
    /// Without a component, it is a point.
    pub shape: Shape,
    pub local_space: LocalSpace,
    pub events: LifeEvents,
    pub travel_distance_events: Timeline,
    /// Keyed by the distance between two firings. Unlike other such lists, it is in the file's order.
    pub looping_travel_distance_events: Timeline,
}

#[derive(Debug)]
pub(crate) enum Lifetime {
    Once {
        active_time: Option<Term>,
    },
    Looping {
        active_time: Option<Term>,
        sleep_time: Option<Term>,
    },
    Expression {
        activation: Option<Term>,
        expiration: Option<Term>,
    },
}

#[derive(Debug)]
pub(crate) enum Rate {
    Instant {
        num_particles: Option<Term>,
    },
    Steady {
        spawn_rate: Option<Term>,
        max_particles: Option<Term>,
    },
    Manual {
        max_particles: Option<Term>,
    },
}

#[derive(Debug)]
pub(crate) struct Shape {
    pub kind: ShapeKind,
    pub offset: Terms<3>,
    pub surface_only: bool,
    pub direction: Direction,
}

#[derive(Debug)]
pub(crate) enum ShapeKind {
    /// Also `custom`, which differs only in that its direction is 0 by default.
    Point,
    Sphere {
        radius: Option<Term>,
    },
    Box {
        half_dimensions: Terms<3>,
    },
    Disc {
        radius: Option<Term>,
        /// `x`, `y` and `z` are given as constants. One of length 0 stands for y.
        plane_normal: Terms<3>,
    },
    EntityAabb,
}

#[derive(Debug)]
pub(crate) enum Direction {
    Outwards,
    Inwards,
    Vector(Terms<3>),
}

/// What particles take from their emitter's movement.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LocalSpace {
    pub position: bool,
    /// Never without `position`.
    pub rotation: bool,
    pub velocity: bool,
}

impl Emitter {
    pub(super) fn read(components: &Components<'_>, names: &EventNames<'_>) -> Self {
        let scripts = components.object("emitter_initialization");
        let events = components.object("emitter_lifetime_events");
        let looping = |field: Field| {
            let entry = field.object();
            let value = names.trigger(entry.get("effects"));
            let key = entry.require("distance").number()?;
            Some(Keyed { key, value })
        };
        let loopings = events.get("looping_travel_distance_events").each();
        let lifetime = components.last_of("emitter_lifetime_", Lifetime::read);
        let rate = components.last_of("emitter_rate_", |kind, it| Some(Rate::read(kind, it)));
        let shape = components.last_of("emitter_shape_", |kind, it| Some(Shape::read(kind, it)));
        Self {
            creation_expression: scripts.get("creation_expression").script(Purpose::Script),
            per_update_expression: scripts.get("per_update_expression").script(Purpose::Script),
            lifetime: lifetime.unwrap_or(Lifetime::Expression {
                activation: None,
                expiration: None,
            }),
            rate: rate.unwrap_or_else(|| Rate::read("manual", components.absent)),
            rate_place: components.last_of("emitter_rate_", |_, it| Some(it.json?.key_place())),
            shape: shape.unwrap_or_else(|| Shape::read("point", components.absent)),
            local_space: LocalSpace::read(&components.object("emitter_local_space")),
            events: LifeEvents::read(&events, names),
            travel_distance_events: names.timeline(events.get("travel_distance_events")),
            looping_travel_distance_events: loopings.filter_map(looping).collect(),
        }
    }
}

impl Lifetime {
    fn read(kind: &str, field: Field<'_>) -> Option<Self> {
        let lifetime = (kind != "events").then(|| field.object())?;
        let term = |key| lifetime.get(key).term();
        Some(match kind {
            "once" => Self::Once {
                active_time: term("active_time"),
            },
            "looping" => Self::Looping {
                active_time: term("active_time"),
                sleep_time: term("sleep_time"),
            },
            _ => Self::Expression {
                activation: term("activation_expression"),
                expiration: term("expiration_expression"),
            },
        })
    }
}

impl Rate {
    fn read(kind: &str, field: Field<'_>) -> Self {
        let rate = field.object();
        let term = |key| rate.get(key).term();
        match kind {
            "instant" => Self::Instant {
                num_particles: term("num_particles"),
            },
            "steady" => Self::Steady {
                spawn_rate: term("spawn_rate"),
                max_particles: term("max_particles"),
            },
            _ => Self::Manual {
                max_particles: term("max_particles"),
            },
        }
    }
}

impl Shape {
    fn read(kind: &str, field: Field<'_>) -> Self {
        let shape = field.object();
        let direction = shape.get("direction");
        let is_vector = direction.as_str().is_none() && (direction.exists() || kind == "custom");
        Self {
            kind: match kind {
                "sphere" => ShapeKind::Sphere {
                    radius: shape.get("radius").term(),
                },
                "box" => ShapeKind::Box {
                    half_dimensions: shape.get("half_dimensions").terms(),
                },
                "disc" => ShapeKind::Disc {
                    radius: shape.get("radius").term(),
                    plane_normal: plane_normal(shape.get("plane_normal")),
                },
                "entity_aabb" => ShapeKind::EntityAabb,
                _ => ShapeKind::Point,
            },
            offset: shape.get("offset").terms(),
            surface_only: shape.get("surface_only").is_set(),
            direction: match is_vector {
                true => Direction::Vector(direction.terms()),
                false => match direction.word(&[("outwards", false), ("inwards", true)]) {
                    Some(true) => Direction::Inwards,
                    _ => Direction::Outwards,
                },
            },
        }
    }
}

fn plane_normal(field: Field<'_>) -> Terms<3> {
    if field.as_str().is_none() {
        return field.terms();
    }
    let named = field.word(&[("x", 0), ("y", 1), ("z", 2)]).unwrap_or(1);
    [0, 1, 2].map(|axis| Some(Term::Constant(f32::from(axis == named))))
}

impl LocalSpace {
    fn read(space: &Object<'_>) -> Self {
        let position = space.get("position").is_set();
        Self {
            position,
            rotation: space.get("rotation").is_set() && position,
            velocity: space.get("velocity").is_set(),
        }
    }
}
