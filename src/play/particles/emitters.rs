//! The emitters of one effect: their table, and which of them have something pending.

use std::mem;

use super::event::Emitter;
use super::lower::EmitterPasses;
use super::pass::{EffectPass, OwnedTable};
use super::placement::Placement;
use super::record::{Extras, Motion, OnEntity, Record, Request, State, Travel};
use super::rules::Rules;
use super::turn::{Location, Shared, Turn};
use crate::backend::simd::prefetch;
use crate::base::error::Error;
use crate::play::runtime::is_wasteful;
use crate::play::vector::Vec3;
use crate::value::cell::Cell;

/// For each slot, whether the particles' copies of it are out of date.
pub(super) struct Stale(Vec<bool>);

impl Stale {
    /// For these slots, in order.
    pub fn new(watched: &[u32]) -> Self {
        Self(vec![false; watched.last().map_or(0, |&it| it as usize + 1)])
    }

    #[inline]
    pub fn mark(&mut self, slots: &[u32]) {
        for &slot in slots {
            if let Some(is_stale) = self.0.get_mut(slot as usize) {
                *is_stale = true;
            }
        }
    }

    /// Gives whether they are, for the caller to bring them up to date.
    #[inline]
    pub fn take(&mut self, slot: u32) -> bool {
        mem::take(&mut self.0[slot as usize])
    }
}

pub(super) struct Emitters {
    /// The effect's index in its scene.
    pub effect: u32,
    pub table: OwnedTable,
    pub records: Vec<Record>,
    /// One for each, if the effect [tracks](Rules::tracks_travel) that.
    pub travels: Vec<Travel>,
    pub passes: EmitterPasses<EffectPass>,
    pub stale: Stale,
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
    /// The slot, the row and the value of each cell that is put aside while a script runs.
    pub hidden: Vec<(u32, usize, Cell)>,
    /// Those of ended emitters that were on entities, so that the next need not allocate.
    #[expect(clippy::vec_box, reason = "it is the boxes that are used again")]
    spare_extras: Vec<Box<Extras>>,
}

impl Emitters {
    #[inline]
    pub fn add(
        &mut self,
        placement: Placement,
        state: State,
        rules: &Rules,
        shared: &mut Shared,
    ) -> Emitter {
        let row = self.table.len();
        let handle = shared.handles.insert(Location {
            effect: self.effect,
            row: row as u32,
            followers: 0,
        });
        self.table.extend(handle.index(), 1);
        self.records.push(Record {
            placement,
            leader: None,
            particles: 0,
            state,
            is_stopped: false,
            is_dismissed: false,
            loops: true,
            script: None,
            extras: None,
        });
        self.travels
            .extend(rules.tracks_travel.then(|| Travel::new(placement)));
        self.reset(row, rules);
        let lists = &mut self.lists;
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

    /// Says that a new emitter is on an entity, which the caller is to tell it about.
    pub fn put_on_entity(&mut self, row: usize) -> &mut OnEntity {
        let record = &mut self.records[row];
        if record.extras.is_none() {
            record.extras = self.lists.spare_extras.pop();
            record.extras.iter_mut().for_each(|it| it.given.clear());
        }
        let entity = record.entity_mut();
        entity.script_inputs.clear();
        entity.queries.clear();
        entity
    }

    /// Gives a row what an emitter has before any pass has run.
    #[inline]
    pub fn reset(&mut self, row: usize, rules: &Rules) {
        self.table.reset(row);
        if self.records[row].state != State::Emitting {
            self.table.set(rules.slots.is_idle, row, 1.0);
        }
    }

    #[inline]
    pub fn velocity(&self, row: usize) -> Vec3 {
        self.travels
            .get(row)
            .map_or(Vec3::default(), |it| it.velocity)
    }

    /// Whether any is yet to begin, to give particles or to end.
    #[inline]
    pub fn is_waiting(&self) -> bool {
        let lists = &self.lists;
        lists.begun < self.table.len() || !lists.requests.is_empty() || !lists.endings.is_empty()
    }

    pub fn run_script(&mut self, script: usize, row: usize, turn: &mut Turn) -> Result<(), Error> {
        let pass = &mut self.passes.scripts[script];
        if self.records[row].particles > 0 {
            self.stale.mark(&pass.overwrites);
        }
        pass.run(&mut self.table, row..row + 1, turn)
    }

    #[inline]
    pub fn request(&mut self, row: usize, count: u32, source: Option<Motion>) {
        let owner = self.table.owners[row];
        self.lists.requests.push(Request {
            owner,
            count,
            source,
        });
    }

    /// Subtracts from each position.
    pub fn shift(&mut self, origin: Vec3) {
        let placed = self.records.iter_mut().map(|it| &mut it.placement.position);
        let own = placed.chain(self.travels.iter_mut().map(|it| &mut it.last_position));
        let sources = self.lists.requests.iter_mut().flat_map(|it| &mut it.source);
        for position in own.chain(sources.map(|it| &mut it.position)) {
            *position = Vec3::finite((*position - origin).0);
        }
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
        let (mut idle, mut kept) = (mem::take(&mut self.lists.idle), 0);
        for index in 0..idle.len() {
            self.fetch_ahead(|ahead| idle.get(index + ahead).copied(), shared);
            let owner = idle[index];
            // One that is listed twice may be gone already.
            let Some(&location) = shared.handles.get(shared.handles.handle(owner)) else {
                continue;
            };
            let record = &self.records[location.row as usize];
            if record.particles > 0 {
                continue;
            }
            if location.followers > 0 && record.state != State::Removed {
                (idle[kept], kept) = (owner, kept + 1);
                continue;
            }
            self.release(owner, location.row as usize, shared);
            self.swap_remove(location.row as usize, shared);
        }
        idle.truncate(kept);
        (self.lists.begun, self.lists.idle) = (self.table.len(), idle);
        if is_wasteful(self.records.len(), self.records.capacity()) {
            self.trim();
        }
    }

    /// Fetches the memory of emitters that a loop will come to. `owner` gives the one that is some way
    /// ahead. Among many, each would otherwise miss the cache twice in a row.
    #[inline(always)]
    pub fn fetch_ahead(&self, owner: impl Fn(usize) -> Option<u32>, shared: &Shared) {
        if let Some(owner) = owner(16) {
            prefetch(shared.handles.at(owner));
        }
        if let Some(row) = owner(8).map(|it| shared.row(it)) {
            let record = self.records.as_ptr().wrapping_add(row);
            for offset in [0, 64, size_of::<Record>() - 1] {
                prefetch(record.wrapping_byte_add(offset));
            }
            prefetch(self.table.owners.as_ptr().wrapping_add(row));
        }
    }

    #[inline]
    fn swap_remove(&mut self, row: usize, shared: &mut Shared) {
        if let Some(extras) = self.records.swap_remove(row).extras {
            self.lists
                .spare_extras
                .extend(extras.entity.is_some().then_some(extras));
        }
        if !self.travels.is_empty() {
            self.travels.swap_remove(row);
        }
        let moved = self.table.owners[self.records.len()];
        shared.handles.at_mut(moved).row = row as u32;
        self.table.swap_remove(row);
    }

    /// Gives back the memory that the living do not need.
    pub fn trim(&mut self) {
        self.table.trim();
        self.records.shrink_to_fit();
        self.travels.shrink_to_fit();
        self.lists.requests.shrink_to_fit();
        for list in [&mut self.lists.endings, &mut self.lists.idle] {
            list.shrink_to_fit();
        }
        (self.lists.rows, self.lists.spare_extras) = Default::default();
    }

    pub fn clear(&mut self, shared: &mut Shared) {
        (0..self.records.len()).for_each(|row| self.release(self.table.owners[row], row, shared));
        self.table.truncate(0);
        self.table.trim();
        (self.records, self.travels, self.lists) = Default::default();
    }

    #[inline]
    fn release(&mut self, owner: u32, row: usize, shared: &mut Shared) {
        shared.handles.remove(owner);
        if let Some(Emitter(leader)) = self.records[row].leader {
            self.lists.followers -= 1;
            if shared.handles.get(leader).is_some() {
                shared.handles.at_mut(leader.index()).followers -= 1;
            }
        }
    }
}
