//! The emitters of one effect, from their start to their end.

use std::mem;

use super::compose::{EmitterStages, Rules};
use super::events::Cause;
use super::handles::Emitter;
use super::placement::{Placement, Vector};
use super::shared::Shared;
use super::stage::Stage;
use super::table::{Table, is_wasteful};
use crate::base::error::Error;

/// What an emitter has beside its columns.
pub(super) struct Record {
    pub placement: Placement,
    /// The emitter that it is bound to.
    pub leader: Option<Emitter>,
    pub particles: u32,
    pub state: State,
    /// Whether the host has stopped it, and so those that are bound to it.
    pub is_stopped: bool,
    /// Whether its creation stage has run.
    is_created: bool,
    pub last_position: Vector,
    pub velocity: Vector,
    pub travelled: f64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum State {
    Emitting,
    /// It gives only the particles that it is asked for, and goes with the last of them.
    Passing,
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
    /// An event's position and velocity, which stand in for the emitter's.
    pub from: Option<(Vector, Vector)>,
}

/// An emitter's variable that its particles have a copy of.
pub(super) struct Watched {
    pub slot: u32,
    pub is_stale: bool,
}

pub(super) struct Emitters {
    /// The effect's index in its scene.
    pub effect: u32,
    pub table: Table,
    pub records: Vec<Record>,
    pub stages: EmitterStages<Stage>,
    pub watched: Vec<Watched>,
    pub requests: Vec<Request>,
    /// The rows from this one on have not begun their first loop.
    begun: usize,
    /// The handles' indices of those that are to expire once they have begun.
    pub endings: Vec<u32>,
    /// Likewise of those that may have nothing left to do.
    pub idle: Vec<u32>,
    /// How many are bound to another.
    pub followers: usize,
    /// How many are in the state of that name.
    pub emitting: usize,
    /// Whether any Molang could tell that the `advance` stage had not run.
    pub is_clock_watched: bool,
    pub rows: Vec<u32>,
}

impl Emitters {
    pub fn new(
        effect: u32,
        table: Table,
        stages: EmitterStages<Stage>,
        watched: &[u32],
        is_clock_watched: bool,
    ) -> Self {
        let is_stale = false;
        Self {
            effect,
            table,
            records: Vec::new(),
            stages,
            watched: watched
                .iter()
                .map(|&slot| Watched { slot, is_stale })
                .collect(),
            requests: Vec::new(),
            begun: 0,
            endings: Vec::new(),
            idle: Vec::new(),
            followers: 0,
            emitting: 0,
            is_clock_watched,
            rows: Vec::new(),
        }
    }

    pub fn add(
        &mut self,
        placement: Placement,
        state: State,
        rules: &Rules,
        shared: &mut Shared,
    ) -> Emitter {
        let row = self.table.len();
        let emitter = shared.handles.add(self.effect, row as u32);
        self.table.extend(emitter.index(), 1);
        self.table.reset(row);
        let slots = &rules.slots;
        self.table.set(slots.entity_scale, row, 1.0);
        self.table.set(slots.next_time, row, rules.emitter.time(0));
        self.table
            .set(slots.is_idle, row, f32::from(state != State::Emitting));
        self.emitting += usize::from(state == State::Emitting);
        self.records.push(Record {
            placement,
            leader: None,
            particles: 0,
            state,
            is_stopped: false,
            is_created: false,
            last_position: placement.position,
            velocity: [0.0; 3],
            travelled: 0.0,
        });
        self.idle
            .extend((state == State::Passing).then_some(emitter.index()));
        // These lists grow with the table, and so never in a step that adds no row to it.
        for list in [&mut self.rows, &mut self.idle] {
            list.reserve(self.table.capacity().saturating_sub(list.len()));
        }
        emitter
    }

    pub fn is_waiting(&self) -> bool {
        self.begun < self.table.len() || !self.requests.is_empty() || !self.endings.is_empty()
    }

    /// Runs the creation stage for the newest emitter now, and then another file's script.
    pub fn prepare_last(&mut self, script: usize, shared: &mut Shared) -> Result<(), Error> {
        let row = self.table.len() - 1;
        self.records[row].is_created = true;
        (self.stages.create).run(&mut self.table, row..row + 1, shared)?;
        self.run_other(script, row, shared)
    }

    pub fn run_other(
        &mut self,
        stage: usize,
        row: usize,
        shared: &mut Shared,
    ) -> Result<(), Error> {
        let stage = &mut self.stages.others[stage];
        if row < self.begun {
            mark_stale(&mut self.watched, stage);
        }
        stage.run(&mut self.table, row..row + 1, shared)
    }

    /// Begins the first loop of those that are new.
    pub fn begin(&mut self, rules: &Rules, shared: &mut Shared) -> Result<(), Error> {
        let new = self.begun..self.table.len();
        self.rows.clear();
        let uncreated = new.clone().filter(|&row| !self.records[row].is_created);
        self.rows.extend(uncreated.map(|row| row as u32));
        (self.stages.create).run_each(&mut self.table, &self.rows, shared)?;
        (self.stages.begin).run(&mut self.table, new.clone(), shared)?;
        for row in new {
            let state = self.records[row].state;
            if state == State::Emitting && rules.is_instant {
                self.request_count(row, rules);
                let ending = self.table.owners[row];
                self.endings.extend(rules.ends_with_burst.then_some(ending));
            }
            if state != State::Removed {
                self.fire(&rules.emitter.creation, self.cause(row), rules, shared)?;
            }
        }
        self.begun = self.table.len();
        Ok(())
    }

    pub fn ask(&mut self, emitter: Emitter, count: u32) {
        let (owner, from) = (emitter.index(), None);
        self.requests.push(Request { owner, count, from });
    }

    pub fn stop(&mut self, row: usize) {
        if !mem::replace(&mut self.records[row].is_stopped, true) {
            self.endings.push(self.table.owners[row]);
        }
    }

    pub fn run_endings(&mut self, rules: &Rules, shared: &mut Shared) -> Result<(), Error> {
        for index in 0..self.endings.len() {
            let row = shared.handles.row(self.endings[index]);
            self.end(row, State::Expired, rules, shared)?;
        }
        self.endings.clear();
        Ok(())
    }

    /// Moves an emitter on to a state in which it emits no more.
    pub fn end(
        &mut self,
        row: usize,
        state: State,
        rules: &Rules,
        shared: &mut Shared,
    ) -> Result<(), Error> {
        let before = self.records[row].state;
        self.records[row].state = before.max(state);
        self.emitting -= usize::from(before == State::Emitting);
        self.table.set(rules.slots.is_idle, row, 1.0);
        self.table.set(rules.slots.next_time, row, f32::MAX);
        if before == State::Emitting || state == State::Removed {
            self.idle.push(self.table.owners[row]);
        }
        match before == State::Emitting && state != State::Removed {
            true => self.fire(&rules.emitter.expiration, self.cause(row), rules, shared),
            false => Ok(()),
        }
    }

    pub fn request_count(&mut self, row: usize, rules: &Rules) {
        self.requests.push(Request {
            owner: self.table.owners[row],
            count: self.table.get(rules.slots.count, row) as u32,
            from: None,
        });
    }

    pub fn cause(&self, row: usize) -> Cause {
        Cause {
            row,
            position: self.records[row].placement.position,
            velocity: self.records[row].velocity,
            is_particle: false,
        }
    }

    /// Drops those that have ended and have no particles. All must have begun.
    pub fn sweep(&mut self, shared: &mut Shared) {
        self.rows.clear();
        self.idle.retain(|&owner| {
            let entry = *shared.handles.entry_mut(owner);
            let record = &self.records[entry.row as usize];
            let is_done = record.particles == 0;
            let is_needed = entry.followers > 0 && record.state != State::Removed;
            self.rows
                .extend((is_done && !is_needed).then_some(entry.row));
            is_done && is_needed
        });
        self.rows.sort_unstable();
        self.rows.dedup();
        for index in (0..self.rows.len()).rev() {
            let row = self.rows[index] as usize;
            self.release(row, shared);
            self.records.swap_remove(row);
        }
        self.table.remove(&self.rows);
        if is_wasteful(self.records.len(), self.records.capacity()) {
            self.records.shrink_to_fit();
        }
        self.begun = self.table.len();
        for &row in &self.rows {
            if let Some(&owner) = self.table.owners.get(row as usize) {
                shared.handles.entry_mut(owner).row = row;
            }
        }
    }

    pub fn clear(&mut self, shared: &mut Shared) {
        (0..self.records.len()).for_each(|row| self.release(row, shared));
        self.table.clear();
        (self.records, self.requests, self.endings) = Default::default();
        (self.idle, self.rows, self.begun, self.emitting) = Default::default();
    }

    fn release(&mut self, row: usize, shared: &mut Shared) {
        shared.handles.remove(self.table.owners[row]);
        if let Some(leader) = self.records[row].leader {
            self.followers -= 1;
            if shared.handles.find(leader).is_some() {
                shared.handles.entry_mut(leader.index()).followers -= 1;
            }
        }
    }
}

/// Notes that particles' copies of what the stage assigns are out of date.
pub(super) fn mark_stale(watched: &mut [Watched], stage: &Stage) {
    for watched in watched {
        watched.is_stale = watched.is_stale || stage.usage.assigned.contains(&watched.slot);
    }
}
