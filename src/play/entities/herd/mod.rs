//! All entities of one type.

mod building;
mod format;
mod holding;
mod hosting;
mod input;
mod look;
mod saving;
mod served_records;
mod serving;
mod setup;
mod values;
mod wearing;

use std::fmt;
use std::sync::{Arc, OnceLock, Weak};

use foldhash::HashSet;

pub use input::Input;
pub use look::{Draw, Look, Pose};
pub use serving::Animation;

use self::building::Compilation;
use self::holding::Link;
use self::input::Inputs;
use super::definition::Definition;
use super::event::{EntityEvent, Fired};
use super::handle::Entity;
use super::program::{Program, Unit};
use super::run::{self, Server, State};
use crate::base::error::{Error, ErrorKind};
use crate::pack::Problem;
use crate::play::build::Script;
use crate::play::skeleton::Matrix;
use crate::value::cell::Cell;

/// All entities of one type, which are stepped together. [`Library::herd`](crate::play::Library::herd)
/// makes one.
///
/// A herd runs on the thread that steps it, and herds share nothing that changes, so a host may
/// step several at once. An entity plays the same, bit for bit, alone or among others.
pub struct Herd {
    program: Program,
    unit: Unit,
    server: Server,
    state: State,
    inputs: Inputs,
    /// What a reload or a restore has started or stopped. These come first in the next step.
    pending: Vec<Fired>,
    definition: Definition,
    compilation: Compilation,
    /// Of an attachable: its `parent_setup`, and what it takes from each herd that has held it.
    setup: Option<Script>,
    links: Vec<Link>,
    /// Their names in full, once another entity has asked for one.
    public_variables: OnceLock<HashSet<String>>,
    liveness: Arc<()>,
}

impl Herd {
    /// The type's identifier, or a bare model's geometry's.
    pub fn id(&self) -> &str {
        self.definition.id()
    }

    /// What has gone wrong since the last call: at first, what is faulty or missing in the type's
    /// files, and later, what has passed a limit while playing. Each is given once, and the rest plays.
    pub fn take_problems(&mut self) -> Vec<Problem> {
        std::mem::take(&mut self.state.meter.problems)
    }

    /// Adds an entity. Its seed is the number of those that the herd has spawned before it.
    pub fn spawn(&mut self) -> Entity {
        let (seed, entity) = (self.state.handles.added, self.state.handles.add());
        self.add_row();
        self.seed(entity, seed);
        entity
    }

    fn add_row(&mut self) {
        let State {
            store,
            poses,
            bodies,
            meter,
            ..
        } = &mut self.state;
        let row = store.push();
        poses.push(self.program.rigs.joint_count, &self.unit.code);
        bodies.push(&self.program);
        meter.make_room(row + 1);
    }

    /// Removes an entity, and gives whether it was there. The last of [`entities`](Self::entities)
    /// takes its place in that list.
    pub fn remove(&mut self, entity: Entity) -> bool {
        let State {
            handles,
            store,
            poses,
            bodies,
            ..
        } = &mut self.state;
        let Some(row) = handles.row(entity) else {
            return false;
        };
        handles.swap_remove(row);
        store.swap_remove(row);
        poses.swap_remove(row);
        bodies.swap_remove(&self.program, row);
        self.server.swap_remove(row, handles.entities.len());
        self.pending.retain(|fired| fired.entity != entity);
        true
    }

    /// Who is in the herd, in the order of a [column](Self::fill)'s rows.
    #[inline]
    pub fn entities(&self) -> &[Entity] {
        &self.state.handles.entities
    }

    /// Starts an entity's random numbers afresh, and gives whether it is in the herd.
    pub fn seed(&mut self, entity: Entity, seed: u64) -> bool {
        let Some(row) = self.state.handles.row(entity) else {
            return false;
        };
        // An odd multiplier keeps neighbouring seeds apart. A column holds 24 bits exactly.
        let spread = seed.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let ([high, low], tick) = (self.program.common.seed, self.program.common.tick);
        for (slot, word) in [
            (high, spread >> 40),
            (low, (spread >> 16) % (1 << 24)),
            (tick, 0),
        ] {
            self.state
                .store
                .table
                .set(slot, row, Cell::from(word as f32));
        }
        true
    }

    /// Plays every entity on by some seconds, and makes their matrices.
    ///
    /// # Errors
    ///
    /// If `seconds` is negative or not finite. Nothing that a pack does is an error here: see
    /// [`take_problems`](Self::take_problems).
    pub fn step(&mut self, seconds: f32) -> Result<(), Error> {
        if !(0.0..=f32::MAX).contains(&seconds) {
            let message = format!("a step must be a finite time from 0 up, not {seconds}");
            return Err(Error::new(ErrorKind::Usage, message));
        }
        self.state.events.clear();
        if !self.pending.is_empty() {
            self.state.events.append(&mut self.pending);
        }
        run::step(
            &self.program,
            &mut self.unit,
            &mut self.server,
            &mut self.state,
            seconds,
        );
        Ok(())
    }

    /// The sounds, particles and commands of the last step. Those of one entity are in order.
    pub fn events(&self) -> impl Iterator<Item = EntityEvent<'_>> {
        self.state.events.iter().map(|&fired| EntityEvent {
            fired,
            definition: &self.program.layout.events[fired.definition as usize],
        })
    }

    /// How an entity looks after the last step, if it is in the herd.
    #[inline]
    pub fn look(&self, entity: Entity) -> Option<Look<'_>> {
        Some(self.look_at(self.state.handles.row(entity)?))
    }

    #[inline]
    pub(in crate::play) fn look_at(&self, row: usize) -> Look<'_> {
        Look { herd: self, row }
    }

    /// The [matrices](Look::matrices) of an entity, or none if it is not in the herd.
    #[inline]
    pub fn matrices(&self, entity: Entity) -> &[Matrix] {
        self.look(entity).map_or(&[], |look| look.matrices())
    }

    /// Whether all that has run so far was vectorised when it last ran. A loop, an array or a struct
    /// in the pack may make its part go row by row, which changes only the speed.
    pub fn is_vectorised(&self) -> bool {
        self.unit
            .stages
            .iter()
            .all(|stage| stage.pass.is_vectorised())
    }

    /// What tells it from other herds, even after a reload.
    pub(in crate::play) fn stamp(&self) -> u64 {
        self.inputs.stamp
    }

    /// It can be upgraded until the herd is dropped.
    pub(in crate::play) fn liveness(&self) -> Weak<()> {
        Arc::downgrade(&self.liveness)
    }

    #[inline]
    pub(crate) fn row(&self, entity: Entity) -> Result<usize, Error> {
        self.state.handles.row(entity).ok_or_else(Self::absent)
    }

    #[cold]
    pub(crate) fn absent() -> Error {
        Error::new(ErrorKind::Usage, "the entity is not in this herd")
    }
}

impl fmt::Debug for Herd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut herd = f.debug_struct("Herd");
        herd.field("id", &self.id());
        (herd.field("entities", &self.entities().len())).finish_non_exhaustive()
    }
}
