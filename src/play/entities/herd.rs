//! All entities of one type.

use std::fmt;

use super::event::EntityEvent;
use super::frame::{Events, Frame};
use super::handle::{Entity, Handles};
use super::holding::Link;
use super::input::Inputs;
use super::look::Look;
use super::matrix::Matrix;
use super::program::{Action, Program};
use super::stages::Stages;
use super::store::{Store, TILE};
use crate::base::error::{Error, ErrorKind};
use crate::pack::Problem;
use crate::play::build::BuildContext;
use crate::play::runtime::Pass;
use crate::value::cell::Cell;

/// All entities of one type, which are stepped together. [`Library::herd`](crate::play::Library::herd)
/// makes one.
///
/// A herd runs on the thread that steps it, and herds share nothing that changes, so a host may
/// step several at once. An entity plays the same, bit for bit, alone or among others.
pub struct Herd {
    pub(super) program: Program,
    pub(super) store: Store,
    pub(super) stages: Stages,
    pub(super) handles: Handles,
    pub(super) inputs: Inputs,
    events: Events,
    /// Of a holder: each column that its attachables assign, after the one where the value waits.
    pub(super) orders: Vec<[u32; 2]>,
    /// Of an attachable: what it takes from each herd that has held it.
    pub(super) links: Vec<Link>,
}

impl Herd {
    pub(super) fn new(
        (program, store, passes): (Program, Store, Vec<Pass<2>>),
        cx: &BuildContext,
        problems: Vec<Problem>,
    ) -> Self {
        let limits = cx.library.limits();
        Self {
            store,
            stages: Stages::new(
                &program,
                passes,
                cx.workspace(),
                limits.entity_work,
                problems,
            ),
            handles: Handles::default(),
            inputs: Inputs::new(&program),
            events: Events::new(limits.entity_events),
            orders: Vec::new(),
            links: Vec::new(),
            program,
        }
    }

    /// The type's identifier.
    pub fn id(&self) -> &str {
        &self.program.id
    }

    /// What has gone wrong since the last call: at first, what is faulty or missing in the type's
    /// files, and later, what has passed a limit while playing. Each is given once, and the rest plays.
    pub fn take_problems(&mut self) -> Vec<Problem> {
        std::mem::take(&mut self.stages.problems)
    }

    /// Adds an entity. Its seed is the number of those that the herd has spawned before it.
    pub fn spawn(&mut self) -> Entity {
        let (seed, entity) = (self.handles.added, self.handles.add());
        self.add_row();
        self.seed(entity, seed);
        entity
    }

    pub(super) fn add_row(&mut self) {
        let row = self.store.push();
        self.stages.add_row(&self.program, row, &self.store);
    }

    /// Removes an entity, and gives whether it was there. The last of [`entities`](Self::entities)
    /// takes its place in that list.
    pub fn remove(&mut self, entity: Entity) -> bool {
        let Some(row) = self.handles.row(entity) else {
            return false;
        };
        self.handles.swap_remove(row);
        self.store.swap_remove(row);
        (self.stages).swap_remove(&self.program, row, self.handles.entities.len());
        true
    }

    /// Who is in the herd, in the order of a [column](Self::fill)'s rows.
    pub fn entities(&self) -> &[Entity] {
        &self.handles.entities
    }

    /// Starts an entity's random numbers afresh, and gives whether it is in the herd.
    pub fn seed(&mut self, entity: Entity, seed: u64) -> bool {
        let Some(row) = self.handles.row(entity) else {
            return false;
        };
        // An odd multiplier keeps neighbouring seeds apart. A column holds 24 bits exactly.
        let spread = seed.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let words = [spread >> 40, (spread >> 16) % (1 << 24), 0];
        for (slot, word) in self.program.clock.random.into_iter().zip(words) {
            self.store.set(slot, row, Cell::from(word as f32));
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
        if !(seconds >= 0.0 && seconds.is_finite()) {
            let message = format!("a step must be a finite time from 0 up, not {seconds}");
            return Err(Error::new(ErrorKind::Usage, message));
        }
        self.stages.begin_step(seconds, self.handles.entities.len());
        self.events.fired.clear();
        for tile in 0..self.handles.entities.len().div_ceil(TILE) {
            let mut frame = Frame {
                program: &self.program,
                store: &mut self.store,
                stages: &mut self.stages,
                entities: &self.handles.entities,
                events: &mut self.events,
                orders: &self.orders,
                tile,
            };
            frame.play();
        }
        Ok(())
    }

    /// The sounds, particles and commands of the last step. Those of one entity are in order.
    pub fn events(&self) -> impl Iterator<Item = EntityEvent<'_>> {
        let fired = self.events.fired.iter();
        fired.filter_map(
            |&fired| match &self.program.actions[fired.action as usize] {
                Action::Notify(notice) => Some(EntityEvent { fired, notice }),
                Action::Run(_) => None,
            },
        )
    }

    /// How an entity looks after the last step, if it is in the herd.
    #[inline]
    pub fn look(&self, entity: Entity) -> Option<Look<'_>> {
        let row = self.handles.row(entity)?;
        Some(Look { herd: self, row })
    }

    /// The [matrices](Look::matrices) of an entity, or none if it is not in the herd.
    #[inline]
    pub fn matrices(&self, entity: Entity) -> &[Matrix] {
        self.look(entity).map_or(&[], |look| look.matrices())
    }

    /// Whether all that has run so far was vectorised when it last ran. A loop, an array or a struct
    /// in the pack may make its part go row by row, which changes only the speed.
    pub fn is_vectorised(&self) -> bool {
        self.stages.are_vectorised()
    }

    /// What tells it from other herds, even after a reload.
    pub(in crate::play) fn stamp(&self) -> u64 {
        self.inputs.stamp
    }

    #[inline]
    pub(crate) fn row(&self, entity: Entity) -> Result<usize, Error> {
        self.handles.row(entity).ok_or_else(Self::absent)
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
