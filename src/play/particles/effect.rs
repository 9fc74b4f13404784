//! One compiled effect, with all its emitters and particles, and the order of its step.

use std::collections::BTreeSet;
use std::mem;

use foldhash::HashMap;

use super::contact::Surroundings;
use super::emitters::Emitters;
use super::event::Emitter;
use super::layer::FIELDS;
use super::phase::Population;
use super::placement::Placement;
use super::pool::Pool;
use super::record::{Record, State};
use super::rules::{Cap, Rules};
use super::turn::{Shared, Turn};
use super::{lifecycle, update};
use crate::api::engine::Engine;
use crate::base::dialect::EngineVersion;
use crate::base::error::Error;
use crate::pack::Molang;
use crate::play::Caller;
use crate::play::library::CodePermit;
use crate::play::runtime::Workspace;

pub(super) struct Effect {
    pub emitters: Emitters,
    pub pool: Pool,
    /// Whether the host has moved or removed an emitter, and the particles are yet to follow.
    pub has_moved: bool,
    pub has_removals: bool,
    pub rules: Rules,
    pub workspace: Workspace,
    pub _permit: Option<CodePermit>,
    pub engine: Engine<Caller>,
    /// The temporaries that outlast their expression here.
    pub temporaries: BTreeSet<String>,
    /// Other files' scripts for its new emitters, with their indices among its own.
    pub adopted: HashMap<(String, EngineVersion), (Molang, Option<u32>)>,
}

impl Effect {
    /// Its emitters, its particles, and what they work with.
    #[inline]
    pub fn population<'a>(&'a mut self, shared: &'a mut Shared) -> Population<'a> {
        let (rules, workspace, seconds) = (&self.rules, &mut self.workspace, shared.seconds);
        workspace.is_parallel = shared.is_parallel;
        let mut turn = Turn {
            rules,
            workspace,
            shared,
        };
        turn.set_uniform(rules.slots.step, seconds);
        Population {
            emitters: &mut self.emitters,
            pool: &mut self.pool,
            turn,
        }
    }

    /// The 32-bit values of this many of its emitters and particles.
    #[inline]
    pub fn values(&self, emitters: usize, particles: usize) -> usize {
        let emitter = self.emitters.table.columns().len() + size_of::<Record>() / 4;
        let particle = self.pool.table.columns().len() + FIELDS;
        emitters
            .saturating_mul(emitter)
            .saturating_add(particles.saturating_mul(particle))
    }

    /// Adds an emitter, and gives it with its row.
    #[inline]
    pub fn add(
        &mut self,
        placement: Placement,
        state: State,
        shared: &mut Shared,
    ) -> (Emitter, usize) {
        let row = self.emitters.records.len();
        (
            self.emitters.add(placement, state, &self.rules, shared),
            row,
        )
    }

    /// Adds an emitter, which gives one particle and goes with it if the effect is manual.
    #[inline]
    pub fn emit(&mut self, placement: Placement, shared: &mut Shared) -> (Emitter, usize) {
        if !self.rules.is_manual {
            return self.add(placement, State::Emitting, shared);
        }
        let (emitter, row) = self.add(placement, State::OnRequest, shared);
        self.emitters.request(row, 1, None);
        (emitter, row)
    }

    pub fn place(&mut self, row: usize, placement: Placement) {
        let old = mem::replace(&mut self.emitters.records[row].placement, placement);
        self.has_moved |= self.rules.asset.emitter.local_space.position && old != placement;
    }

    pub fn remove(&mut self, row: usize) {
        self.has_removals = true;
        self.emitters.end(row, State::Removed, &self.rules);
    }

    /// Stops an emitter whose entity has no more use for it. Its particles in local space vanish.
    pub fn dismiss(&mut self, row: usize) {
        self.emitters.stop(row);
        let was_dismissed = mem::replace(&mut self.emitters.records[row].is_dismissed, true);
        self.has_removals |= !was_dismissed && self.rules.asset.emitter.local_space.position;
    }

    /// Applies to the particles what the host has done to their emitters.
    pub fn catch_up(&mut self, shared: &mut Shared) -> Result<(), Error> {
        let (has_removals, has_moved) = (
            mem::take(&mut self.has_removals),
            mem::take(&mut self.has_moved),
        );
        let Population {
            emitters,
            pool,
            mut turn,
        } = self.population(shared);
        if has_removals {
            pool.drop_removed(emitters, &turn);
        }
        if has_moved {
            pool.carry(emitters, &mut turn)?;
        }
        Ok(())
    }

    /// Begins new emitters, cuts each request to what its emitter may still give, and gives their sum.
    pub fn grant_requests(&mut self, shared: &mut Shared) -> Result<usize, Error> {
        let Population {
            emitters, mut turn, ..
        } = self.population(shared);
        if emitters.lists.begun < emitters.records.len() {
            lifecycle::begin(emitters, &mut turn)?;
        }
        let mut sum = 0_usize;
        for request in &mut emitters.lists.requests {
            let row = turn.shared.row(request.owner);
            if let Some(cap) = &mut emitters.passes.cap {
                cap.run(&mut emitters.table, row..row + 1, &mut turn)?;
            }
            let record = &mut emitters.records[row];
            let most = match Cap::of(&turn.rules.asset.emitter.rate) {
                _ if record.loses_particles(turn.rules) => 0,
                Cap::Fixed(most) => most,
                Cap::Computed(_) => {
                    emitters.table.number(turn.rules.slots.max_particles, row) as u32
                }
            };
            request.count = request.count.min(most.saturating_sub(record.particles));
            record.particles += request.count;
            sum = sum.saturating_add(request.count as usize);
        }
        emitters.lists.requests.retain(|request| request.count > 0);
        Ok(sum)
    }

    /// Spawns the `count` particles that were granted. Those that come `after_update` are drawn at
    /// age 0.
    pub fn spawn(
        &mut self,
        count: usize,
        after_update: bool,
        shared: &mut Shared,
    ) -> Result<(), Error> {
        let all = &mut self.population(shared);
        if count > 0 {
            let born = update::spawn(all, count)?;
            if after_update {
                update::settle(all, born)?;
                all.pool.first_new = all.pool.table.len();
            }
        }
        lifecycle::run_endings(all.emitters, &mut all.turn)
    }

    /// Plays a step, but for the births that follow from it.
    pub fn update(&mut self, world: &mut Surroundings, shared: &mut Shared) -> Result<(), Error> {
        self.collect_if_due(shared);
        let all = &mut self.population(shared);
        lifecycle::update(all.emitters, &mut all.turn)?;
        update::update(all, 0..all.pool.table.len(), Some(world))?;
        lifecycle::advance(all.emitters, &mut all.turn)
    }

    /// Drops all its emitters and particles.
    pub fn clear(&mut self, shared: &mut Shared) {
        self.emitters.clear(shared);
        self.pool.clear();
    }
}
