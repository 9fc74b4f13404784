//! The effects of a scene that are at play, and their turns within the scene's limits.

use super::catalog::Catalog;
use super::effect::Effect;
use super::event::Emitter;
use super::record::{Record, State};
use super::turn::Shared;
use crate::base::diagnostic::quoted;
use crate::base::error::Error;
use crate::base::limits::exceeded;
use crate::play::Library;

/// A slot map holds 2^28 handles, and a table's rows are counted in 32 bits.
const MOST_ROWS: usize = 1 << 27;

pub(super) struct Stepper {
    pub catalog: Catalog,
    pub shared: Shared,
    /// The effects that have emitters, or have had a turn in this frame.
    pub active: Vec<usize>,
    /// The 32-bit values that all effects hold.
    values: usize,
    /// The work that all have done in this frame.
    spent: u64,
}

impl Stepper {
    pub fn new(library: &Library) -> Self {
        Self::with_shared(library, Shared::new(library))
    }

    pub fn with_shared(library: &Library, shared: Shared) -> Self {
        Self {
            catalog: Catalog::new(library),
            shared,
            active: Vec::new(),
            values: 0,
            spent: 0,
        }
    }

    #[inline]
    pub fn effect(&mut self, index: usize) -> &mut Effect {
        &mut self.catalog.entries[index].effect
    }

    /// The effect and the row of an emitter that is there and has not been removed.
    #[inline]
    pub fn locate(&self, emitter: Emitter) -> Option<(usize, usize)> {
        let location = self.shared.handles.get(emitter.0)?;
        let (effect, row) = (location.effect as usize, location.row as usize);
        let record = &self.catalog.entries[effect].effect.emitters.records[row];
        (record.state != State::Removed).then_some((effect, row))
    }

    /// Does something to an emitter, given its effect and its row, if it is there.
    #[inline]
    pub fn with(&mut self, emitter: Emitter, act: impl FnOnce(&mut Effect, usize)) {
        if let Some((effect, row)) = self.locate(emitter) {
            act(self.effect(effect), row);
        }
    }

    pub fn record(&self, emitter: Emitter) -> Option<&Record> {
        let (effect, row) = self.locate(emitter)?;
        Some(&self.catalog.entries[effect].effect.emitters.records[row])
    }

    /// Renews the budget, and lets effects that were stopped start again.
    pub fn renew(&mut self) {
        self.spent = 0;
        self.active.retain(|&index| {
            let entry = &mut self.catalog.entries[index];
            (entry.spent, entry.is_halted) = (0, false);
            entry.is_active = !entry.effect.emitters.records.is_empty();
            entry.is_active
        });
        self.active.sort_unstable();
    }

    /// Renews the budget, and applies what the host has done since the last step or drawing.
    pub fn begin_frame(&mut self) {
        self.renew();
        for at in 0..self.active.len() {
            let index = self.active[at];
            if self.effect(index).emitters.lists.followers > 0 {
                self.follow_leaders(index);
            }
            if self.effect(index).has_moved || self.effect(index).has_removals {
                self.turn(index, Effect::catch_up);
            }
        }
    }

    /// If the frame has done too much work, stops those that did the most, until the rest fit.
    pub fn end_frame(&mut self) {
        let limit = self.shared.limits.particle_work as u64;
        if self.spent <= limit {
            return;
        }
        let entries = &self.catalog.entries;
        let playing = self.active.iter().filter(|&&it| !entries[it].is_halted);
        let mut by_work = Vec::from_iter(playing.map(|&it| (entries[it].spent, it)));
        by_work.sort_unstable();
        let mut sum = 0;
        for (spent, index) in by_work {
            sum += spent;
            if sum > limit {
                self.halt(index, &self.shared.budget.exhausted());
            }
        }
    }

    /// Gives a turn to each effect that wants one.
    #[inline]
    pub fn each(
        &mut self,
        wants: impl Fn(&Effect) -> bool,
        mut act: impl FnMut(&mut Effect, &mut Shared) -> Result<(), Error>,
    ) {
        for at in 0..self.active.len() {
            if wants(self.effect(self.active[at])) {
                self.turn(self.active[at], &mut act);
            }
        }
    }

    /// Lets an effect do something within the limits, and stops it if it passes one.
    ///
    /// It may do half of a frame's work. The frame may overrun by as much again, so that `end_frame`
    /// can find the culprit. Past that, each effect still has an equal share of another half.
    #[inline]
    pub fn turn<T>(
        &mut self,
        index: usize,
        act: impl FnOnce(&mut Effect, &mut Shared) -> Result<T, Error>,
    ) -> Option<T> {
        let (half, own) = (
            self.shared.limits.particle_work as u64 / 2,
            self.catalog.entries[index].spent,
        );
        let mut allowance = half.saturating_sub(own);
        if self.spent / 2 > half {
            let share = half / self.active.len().max(1) as u64;
            let left = half.saturating_mul(3).saturating_sub(self.spent);
            allowance = allowance.min(left.max(share.saturating_sub(own)));
        }
        self.shared.budget.left = allowance;
        let result = self.counting(index, act);
        let spent = allowance - self.shared.budget.left;
        self.catalog.entries[index].spent += spent;
        self.spent += spent;
        result.map_err(|error| self.halt(index, &error)).ok()
    }

    /// Keeps count of the values that an effect holds while it does something.
    #[inline]
    pub fn counting<T>(
        &mut self,
        index: usize,
        act: impl FnOnce(&mut Effect, &mut Shared) -> T,
    ) -> T {
        let entry = &mut self.catalog.entries[index];
        if !std::mem::replace(&mut entry.is_active, true) {
            self.active.push(index);
        }
        let effect = &mut entry.effect;
        let result = act(effect, &mut self.shared);
        let values = effect.values(effect.emitters.records.len(), effect.pool.table.len());
        self.values = self.values - std::mem::replace(&mut entry.values, values) + values;
        result
    }

    /// Checks that an effect may have this many more emitters and particles. If the scene is full, it
    /// stops those that hold more than this one would.
    #[inline]
    pub fn make_room(
        &mut self,
        index: usize,
        emitters: usize,
        particles: usize,
    ) -> Result<(), Error> {
        let (effect, limits) = (&self.catalog.entries[index].effect, &self.shared.limits);
        let (more, table) = (effect.values(emitters, particles), &effect.pool.table);
        let (emitters, particles) = (
            effect.emitters.records.len() + emitters,
            table.len().saturating_add(particles),
        );
        let limit = limits.emitters.min(MOST_ROWS);
        if emitters > limit {
            return Err(exceeded("the number of its emitters", "emitters", limit));
        }
        let limit = limits.particles.min(i32::MAX as usize);
        if particles > limit {
            return Err(exceeded("the number of its particles", "particles", limit));
        }
        let grows = particles > table.capacity() || emitters > effect.emitters.table.capacity();
        match grows || self.values.saturating_add(more) > limits.particle_values {
            true => self.free_memory(index, more),
            false => Ok(()),
        }
    }

    #[cold]
    fn free_memory(&mut self, index: usize, more: usize) -> Result<(), Error> {
        let limit = self.shared.limits.particle_values;
        while self.values.saturating_add(more) > limit {
            let (entries, error) = (
                &self.catalog.entries,
                exceeded("the scene's memory", "particle_values", limit),
            );
            let wanted = entries[index].values.saturating_add(more);
            let largest = self
                .active
                .iter()
                .copied()
                .max_by_key(|&it| entries[it].values);
            match largest.filter(|&it| entries[it].values > wanted) {
                Some(largest) => self.halt(largest, &error),
                None => return Err(error),
            }
        }
        // Tables keep room for the next burst, but not more than the limit in all.
        let reserved =
            |it: &Effect| it.values(it.emitters.table.capacity(), it.pool.table.capacity());
        let all: usize = self
            .catalog
            .entries
            .iter()
            .map(|it| reserved(&it.effect))
            .sum();
        for entry in self.catalog.entries.iter_mut().filter(|_| all > limit) {
            if reserved(&entry.effect) / 2 > entry.values {
                entry.effect.emitters.trim();
                entry.effect.pool.trim();
            }
        }
        Ok(())
    }

    /// As `make_room`, but stops the effect if it may not. Gives whether it plays on.
    #[inline]
    pub fn admit(&mut self, index: usize, emitters: usize, particles: usize) -> bool {
        let admitted = self.make_room(index, emitters, particles);
        admitted.map_err(|error| self.halt(index, &error)).is_ok()
    }

    #[cold]
    fn halt(&mut self, index: usize, error: &Error) {
        self.counting(index, Effect::clear);
        self.shared.spawns.retain(|it| it.effect as usize != index);
        let (entry, cause) = (&mut self.catalog.entries[index], error.diagnostic());
        entry.is_halted = true;
        if !entry.stops.iter().any(|stop| stop == cause.message()) {
            entry.stops.push(cause.message().to_owned());
            let id = &entry.effect.rules.asset.id;
            let message = format!(
                "the effect {} is stopped: {}",
                quoted(&id.written),
                cause.message()
            );
            self.catalog
                .problems
                .push(id.place.error(cause.code(), message));
        }
    }

    /// Moves, stops and removes bound emitters as their leaders have been.
    fn follow_leaders(&mut self, index: usize) {
        for row in 0..self.effect(index).emitters.records.len() {
            let record = &self.effect(index).emitters.records[row];
            if let Some(leader) = record.leader.filter(|_| record.state != State::Removed) {
                self.follow_leader(index, row, leader);
            }
        }
    }

    pub fn follow_leader(&mut self, index: usize, row: usize, leader: Emitter) {
        let Some((leading, leading_row)) = self.locate(leader) else {
            return self.effect(index).remove(row);
        };
        let record = &mut self.effect(leading).emitters.records[leading_row];
        let (placement, is_stopped, is_dismissed) =
            (record.placement, record.is_stopped, record.is_dismissed);
        let (extras, effect) = (record.extras.take(), self.effect(index));
        effect.place(row, placement);
        if is_dismissed {
            effect.dismiss(row);
        } else if is_stopped {
            effect.emitters.stop(row);
        }
        if let Some(entity) = extras.as_ref().and_then(|it| it.entity.as_ref()) {
            effect.emitters.put_on_entity(row);
            effect.read_entity(row, entity);
        }
        self.effect(leading).emitters.records[leading_row].extras = extras;
    }
}
