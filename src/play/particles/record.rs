//! What an emitter has beside its columns.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::event::Emitter;
use super::placement::Placement;
use super::rules::Rules;
use crate::play::vector::Vec3;
use crate::value::Value;
use crate::value::cell::Cell;

pub(super) struct Record {
    pub placement: Placement,
    /// The emitter that it is bound to.
    pub leader: Option<Emitter>,
    pub particles: u32,
    pub state: State,
    /// Whether the host has stopped it, and so those that are bound to it.
    pub is_stopped: bool,
    /// Whether its entity has left the state that started it, or has gone.
    pub is_dismissed: bool,
    /// Whether another loop follows each, if the effect has loops.
    pub loops: bool,
    /// Its pre-effect script, among the effect's scripts.
    pub script: Option<u32>,
    pub extras: Option<Box<Extras>>,
}

/// How an emitter has moved.
pub(super) struct Travel {
    pub last_position: Vec3,
    pub velocity: Vec3,
    pub distance: f64,
}

impl Travel {
    pub fn new(placement: Placement) -> Self {
        Self {
            last_position: placement.position,
            velocity: Vec3::default(),
            distance: 0.0,
        }
    }
}

/// What few emitters have.
#[derive(Default)]
pub(super) struct Extras {
    /// What the host has set in an emitter that loops, by slot.
    pub given: BTreeMap<u32, Cell>,
    pub entity: Option<OnEntity>,
}

/// What an emitter knows of its entity.
#[derive(Default)]
pub(super) struct OnEntity {
    /// The values that its pre-effect script sees, with their slots.
    pub script_inputs: Vec<(u32, Cell)>,
    pub scale: f32,
    /// The queries that it and the effects bound to it read, in the order of their names.
    pub queries: Vec<(Arc<str>, Value)>,
}

impl Record {
    pub fn entity(&self) -> Option<&OnEntity> {
        self.extras.as_ref()?.entity.as_ref()
    }

    pub fn entity_mut(&mut self) -> &mut OnEntity {
        self.extras
            .get_or_insert_default()
            .entity
            .get_or_insert_default()
    }

    /// Whether its particles are to vanish.
    #[inline]
    pub fn loses_particles(&self, rules: &Rules) -> bool {
        self.state == State::Removed
            || self.is_dismissed && rules.asset.emitter.local_space.position
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum State {
    Emitting,
    /// It gives only the particles that it is asked for, and goes with the last of them.
    OnRequest,
    Expired,
    /// Its particles go too, and no event fires.
    Removed,
}

/// Particles that are about to be born.
#[derive(Clone, Copy)]
pub(super) struct Request {
    /// The index of their emitter's handle.
    pub owner: u32,
    pub count: u32,
    /// What stands in for the emitter's, if an event asks.
    pub source: Option<Motion>,
}

#[derive(Clone, Copy)]
pub(super) struct Motion {
    pub position: Vec3,
    pub velocity: Vec3,
}
