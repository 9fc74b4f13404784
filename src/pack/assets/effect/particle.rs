//! The components of a particle's life and motion.

use std::sync::Arc;

use super::events::{EventNames, LifeEvents, Trigger};
use super::{Components, Terms};
use crate::pack::Molang;
use crate::pack::assets::{Name, Purpose, Term};
use crate::pack::field::Field;

/// The least speed at which a collision fires an event, in blocks a second.
const LEAST_EVENT_SPEED: f32 = 2.0;

#[derive(Debug)]
pub(crate) struct Particle {
    pub per_update_expression: Option<Arc<Molang>>,
    pub per_render_expression: Option<Arc<Molang>>,
    /// It is absent only if the whole component is.
    pub lifetime: Option<ParticleLifetime>,
    pub initial_speed: InitialSpeed,
    pub initial_rotation: Option<Term>,
    pub initial_rotation_rate: Option<Term>,
    pub dynamic: Option<Dynamic>,
    pub parametric: Option<Parametric>,
    pub collision: Option<Collision>,
    pub kill_plane: Option<Terms<4>>,
    /// Either of these two tests nothing if it is empty.
    pub expire_if_in_blocks: Vec<Name>,
    pub expire_if_not_in_blocks: Vec<Name>,
    pub events: LifeEvents,
}

#[derive(Debug)]
pub(crate) struct ParticleLifetime {
    pub max_lifetime: Option<Term>,
    pub expiration: Option<Term>,
}

#[derive(Debug)]
pub(crate) enum InitialSpeed {
    /// Along the shape's direction.
    Speed(Option<Term>),
    Velocity(Terms<3>),
}

#[derive(Debug)]
pub(crate) struct Dynamic {
    pub linear_acceleration: Terms<3>,
    pub linear_drag_coefficient: Option<Term>,
    pub rotation_acceleration: Option<Term>,
    pub rotation_drag_coefficient: Option<Term>,
}

/// What is absent is left as it is.
#[derive(Debug)]
pub(crate) struct Parametric {
    pub relative_position: Option<Terms<3>>,
    pub direction: Option<Terms<3>>,
    pub rotation: Option<Term>,
}

#[derive(Debug)]
pub(crate) struct Collision {
    pub enabled: Option<Term>,
    /// From 0 to 0.5.
    pub radius: f32,
    pub restitution: f32,
    pub drag: f32,
    pub expire_on_contact: bool,
    pub events: Vec<CollisionEvent>,
}

#[derive(Clone, Debug)]
pub(crate) struct CollisionEvent {
    /// At least 2.
    pub min_speed: f32,
    pub trigger: Trigger,
}

impl Particle {
    pub(super) fn read(components: &Components<'_>, names: &EventNames<'_>) -> Self {
        let scripts = components.object("particle_initialization");
        let spin = components.object("particle_initial_spin");
        let blocks = |name| {
            components
                .get(name)
                .each()
                .filter_map(Field::name)
                .collect()
        };
        let collision = components.get("particle_motion_collision");
        Self {
            per_update_expression: scripts.get("per_update_expression").script(Purpose::Script),
            per_render_expression: scripts.get("per_render_expression").script(Purpose::Script),
            lifetime: components
                .get("particle_lifetime_expression")
                .map(ParticleLifetime::read),
            initial_speed: match components.get("particle_initial_speed") {
                velocity if velocity.is_list() => InitialSpeed::Velocity(velocity.terms()),
                speed => InitialSpeed::Speed(speed.term()),
            },
            initial_rotation: spin.get("rotation").term(),
            initial_rotation_rate: spin.get("rotation_rate").term(),
            dynamic: components.get("particle_motion_dynamic").map(Dynamic::read),
            parametric: components
                .get("particle_motion_parametric")
                .map(Parametric::read),
            collision: collision.map(|field| Collision::read(field, names)),
            kill_plane: components.get("particle_kill_plane").map(Field::terms),
            expire_if_in_blocks: blocks("particle_expire_if_in_blocks"),
            expire_if_not_in_blocks: blocks("particle_expire_if_not_in_blocks"),
            events: LifeEvents::read(&components.object("particle_lifetime_events"), names),
        }
    }
}

impl ParticleLifetime {
    fn read(field: Field<'_>) -> Self {
        let lifetime = field.object();
        Self {
            max_lifetime: lifetime.get("max_lifetime").term(),
            expiration: lifetime.get("expiration_expression").term(),
        }
    }
}

impl Dynamic {
    fn read(field: Field<'_>) -> Self {
        let motion = field.object();
        Self {
            linear_acceleration: motion.get("linear_acceleration").terms(),
            linear_drag_coefficient: motion.get("linear_drag_coefficient").term(),
            rotation_acceleration: motion.get("rotation_acceleration").term(),
            rotation_drag_coefficient: motion.get("rotation_drag_coefficient").term(),
        }
    }
}

impl Parametric {
    fn read(field: Field<'_>) -> Self {
        let motion = field.object();
        Self {
            relative_position: motion.get("relative_position").map(Field::terms),
            direction: motion.get("direction").map(Field::terms),
            rotation: motion.get("rotation").term(),
        }
    }
}

impl Collision {
    fn read(field: Field<'_>, names: &EventNames<'_>) -> Self {
        let collision = field.object();
        let number = |key| collision.get(key).number().unwrap_or(0.0);
        let event = |field: Field| {
            let event = field.object();
            let speed = event.get("min_speed").number().unwrap_or(0.0);
            CollisionEvent {
                min_speed: speed.max(LEAST_EVENT_SPEED),
                trigger: names.trigger(event.get("event")),
            }
        };
        Self {
            enabled: collision.get("enabled").term(),
            radius: number("collision_radius").clamp(0.0, 0.5),
            restitution: number("coefficient_of_restitution"),
            drag: number("collision_drag"),
            expire_on_contact: collision.get("expire_on_contact").is_set(),
            events: collision.get("events").each().map(event).collect(),
        }
    }
}
