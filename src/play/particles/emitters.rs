//! The emitters of one effect: their table, and what each has beside its columns.

use std::mem;

use super::event::Emitter;
use super::lower::EmitterPasses;
use super::pass::{EffectPass, OwnedTable};
use super::placement::Placement;
use super::rules::{Rules, time_at};
use super::turn::{Location, Shared, Turn};
use crate::base::error::Error;
use crate::play::runtime::is_wasteful;
use crate::play::vector::Vec3;

pub(super) struct Record {
    pub placement: Placement,
    /// The emitter that it is bound to.
    pub leader: Option<Emitter>,
    pub particles: u32,
    pub state: State,
    /// Whether the host has stopped it, and so those that are bound to it.
    pub is_stopped: bool,
    /// Whether its creation pass has run.
    pub is_created: bool,
    pub last_position: Vec3,
    pub velocity: Vec3,
    pub travelled: f64,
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

/// An emitter's variable that its particles have a copy of.
pub(super) struct Watched {
    pub slot: u32,
    pub is_stale: bool,
}

/// Notes that particles' copies of what the pass assigns are out of date.
pub(super) fn mark_stale(watched: &mut [Watched], pass: &EffectPass) {
    for watched in watched {
        watched.is_stale = watched.is_stale || pass.slots.assigned.contains(&watched.slot);
    }
}

pub(super) struct Emitters {
    /// The effect's index in its scene.
    pub effect: u32,
    pub table: OwnedTable,
    pub records: Vec<Record>,
    pub passes: EmitterPasses<EffectPass>,
    pub watched: Vec<Watched>,
    /// Whether any Molang could tell that the `advance` pass had not run.
    pub is_clock_watched: bool,
    pub lists: Lists,
}

/// Which emitters have something pending.
#[derive(Default)]
pub(super) struct Lists {
    pub requests: Vec<Request>,
    /// The rows from this one on have not begun their first loop.
    pub begun: usize,
    /// The handles' indices of those that are to expire once they have begun.
    pub endings: Vec<u32>,
    /// Likewise of those that may have nothing left to do.
    pub idle: Vec<u32>,
    /// How many are bound to another.
    pub followers: usize,
    /// How many are [emitting](State::Emitting).
    pub emitting: usize,
    /// Scratch.
    pub rows: Vec<u32>,
}

impl Emitters {
    pub fn add(
        &mut self,
        placement: Placement,
        state: State,
        rules: &Rules,
        shared: &mut Shared,
    ) -> Emitter {
        let (row, slots, lists) = (self.table.len(), &rules.slots, &mut self.lists);
        let handle = shared.handles.insert(Location {
            effect: self.effect,
            row: row as u32,
            followers: 0,
        });
        self.table.extend(handle.index(), 1);
        self.table.reset(row);
        let first_time = time_at(&rules.asset.emitter.events.timeline, 0);
        self.table.set(slots.entity_scale, row, 1.0);
        self.table.set(slots.next_time, row, first_time);
        self.table
            .set(slots.is_idle, row, f32::from(state != State::Emitting));
        self.records.push(Record {
            placement,
            leader: None,
            particles: 0,
            state,
            is_stopped: false,
            is_created: false,
            last_position: placement.position,
            velocity: Vec3::default(),
            travelled: 0.0,
        });
        match state {
            State::Emitting => lists.emitting += 1,
            _ => lists.idle.push(handle.index()),
        }
        // These lists grow with the table, and so never in a step that adds no row to it.
        for list in [&mut lists.rows, &mut lists.idle] {
            list.reserve(self.table.capacity().saturating_sub(list.len()));
        }
        Emitter(handle)
    }

    /// Whether any is yet to begin, to give particles or to end.
    #[inline]
    pub fn is_waiting(&self) -> bool {
        let lists = &self.lists;
        lists.begun < self.table.len() || !lists.requests.is_empty() || !lists.endings.is_empty()
    }

    pub fn run_script(&mut self, script: usize, row: usize, turn: &mut Turn) -> Result<(), Error> {
        let pass = &mut self.passes.scripts[script];
        if row < self.lists.begun {
            mark_stale(&mut self.watched, pass);
        }
        pass.run(&mut self.table, row..row + 1, turn)
    }

    pub fn request(&mut self, row: usize, count: u32, source: Option<Motion>) {
        let owner = self.table.owners[row];
        self.lists.requests.push(Request {
            owner,
            count,
            source,
        });
    }

    pub fn stop(&mut self, row: usize) {
        if !mem::replace(&mut self.records[row].is_stopped, true) {
            self.lists.endings.push(self.table.owners[row]);
        }
    }

    /// Moves an emitter on to a state in which it emits no more, and gives whether it did until now.
    pub fn end(&mut self, row: usize, state: State, rules: &Rules) -> bool {
        let record = &mut self.records[row];
        let was_emitting = record.state == State::Emitting;
        record.state = record.state.max(state);
        self.lists.emitting -= usize::from(was_emitting);
        self.table.set(rules.slots.is_idle, row, 1.0);
        self.table.set(rules.slots.next_time, row, f32::MAX);
        if was_emitting || state == State::Removed {
            self.lists.idle.push(self.table.owners[row]);
        }
        was_emitting
    }

    /// Drops those that have ended and have no particles. All must have begun.
    pub fn drop_finished(&mut self, shared: &mut Shared) {
        let mut rows = mem::take(&mut self.lists.rows);
        rows.clear();
        self.lists.idle.retain(|&owner| {
            let location = shared.handles.at(owner);
            let record = &self.records[location.row as usize];
            let is_done = record.particles == 0;
            let is_needed = location.followers > 0 && record.state != State::Removed;
            rows.extend((is_done && !is_needed).then_some(location.row));
            is_done && is_needed
        });
        rows.sort_unstable();
        rows.dedup();
        for &row in rows.iter().rev() {
            self.release(row as usize, shared);
            self.records.swap_remove(row as usize);
        }
        self.table.remove(&rows);
        if is_wasteful(self.records.len(), self.records.capacity()) {
            self.records.shrink_to_fit();
        }
        for &row in &rows {
            if let Some(&owner) = self.table.owners.get(row as usize) {
                shared.handles.at_mut(owner).row = row;
            }
        }
        (self.lists.begun, self.lists.rows) = (self.table.len(), rows);
    }

    pub fn clear(&mut self, shared: &mut Shared) {
        (0..self.records.len()).for_each(|row| self.release(row, shared));
        self.table.clear();
        (self.records, self.lists) = Default::default();
    }

    fn release(&mut self, row: usize, shared: &mut Shared) {
        shared.handles.remove(self.table.owners[row]);
        if let Some(Emitter(leader)) = self.records[row].leader {
            self.lists.followers -= 1;
            if shared.handles.get(leader).is_some() {
                shared.handles.at_mut(leader.index()).followers -= 1;
            }
        }
    }
}
