//! A step of all a scene's effects: their turns within the limits, and the effects that they start.

use std::mem;

use super::catalog::{Catalog, Target};
use super::contact::Surroundings;
use super::effect::Effect;
use super::emitters::{Motion, Record, State};
use super::event::Emitter;
use super::lifecycle;
use super::placement::Placement;
use super::turn::{Shared, Spawn};
use crate::base::diagnostic::quoted;
use crate::base::error::Error;
use crate::base::limits::exceeded;
use crate::pack::assets::effect::ChildKind;
use crate::play::Library;
use crate::play::vector::Vec3;

/// How many generations of effects that start effects begin at once. Later ones wait.
const GENERATIONS: usize = 4;

/// However much the others have spent, an effect may spend this share of a step's work.
const LEAST_SHARE: u64 = 1024;

pub(super) struct Stepper {
    pub catalog: Catalog,
    pub shared: Shared,
    /// The 32-bit values that all effects hold.
    values: usize,
    /// The work that the step has left.
    work: u64,
}

impl Stepper {
    pub fn new(library: &Library) -> Self {
        Self {
            catalog: Catalog::new(library),
            shared: Shared::new(library.limits().clone()),
            values: 0,
            work: 0,
        }
    }

    #[inline]
    pub fn effect(&mut self, index: usize) -> &mut Effect {
        &mut self.catalog.entries[index].effect
    }

    /// The effect and the row of an emitter that is there and has not been removed.
    pub fn locate(&self, emitter: Emitter) -> Option<(usize, usize)> {
        let location = self.shared.handles.get(emitter.0)?;
        let (effect, row) = (location.effect as usize, location.row as usize);
        let record = &self.catalog.entries[effect].effect.emitters.records[row];
        (record.state != State::Removed).then_some((effect, row))
    }

    /// Does something to an emitter, given its effect and its row, if it is there.
    pub fn with(&mut self, emitter: Emitter, act: impl FnOnce(&mut Effect, usize)) {
        if let Some((effect, row)) = self.locate(emitter) {
            act(self.effect(effect), row);
        }
    }

    fn record(&self, emitter: Emitter) -> Option<&Record> {
        let (effect, row) = self.locate(emitter)?;
        Some(&self.catalog.entries[effect].effect.emitters.records[row])
    }

    pub fn step(&mut self, seconds: f32, world: &mut Surroundings) {
        self.shared.events.clear();
        self.shared.seconds = seconds;
        self.begin_frame();
        self.each(
            |effect| effect.rules.tracks_travel,
            |effect, shared| {
                let (emitters, _, mut turn) = effect.parts(shared);
                lifecycle::travel(emitters, &mut turn)
            },
        );
        self.launch(false);
        self.each(
            |effect| !effect.emitters.records.is_empty(),
            |effect, shared| effect.update(world, shared),
        );
        self.launch(true);
        self.each(
            |effect| !effect.emitters.lists.idle.is_empty(),
            |effect, shared| {
                effect.emitters.drop_finished(shared);
                Ok(())
            },
        );
    }

    pub fn renew_work(&mut self) {
        self.work = self.shared.limits.particle_work as u64;
        for entry in &mut self.catalog.entries {
            (entry.spent, entry.is_halted) = (0, false);
        }
    }

    /// Renews the budget, and applies what the host has done since the last step or drawing.
    pub fn begin_frame(&mut self) {
        self.renew_work();
        for index in 0..self.catalog.entries.len() {
            if self.effect(index).emitters.lists.followers > 0 {
                self.follow_leaders(index);
            }
            if self.effect(index).has_moved || self.effect(index).has_removals {
                self.turn(index, Effect::catch_up);
            }
        }
    }

    /// Gives a turn to each effect that wants one.
    #[inline]
    fn each(
        &mut self,
        wants: impl Fn(&Effect) -> bool,
        mut act: impl FnMut(&mut Effect, &mut Shared) -> Result<(), Error>,
    ) {
        for index in 0..self.catalog.entries.len() {
            if wants(self.effect(index)) {
                self.turn(index, &mut act);
            }
        }
    }

    /// Lets an effect do something within the limits, and stops it if it passes one. It may take half
    /// of the work that is left, so that a greedy one cannot starve those after it.
    pub fn turn<T>(
        &mut self,
        index: usize,
        act: impl FnOnce(&mut Effect, &mut Shared) -> Result<T, Error>,
    ) -> Option<T> {
        let least = self.shared.limits.particle_work as u64 / LEAST_SHARE;
        let least = least.saturating_sub(self.catalog.entries[index].spent);
        let allowance = (self.work / 2).max(least);
        self.shared.budget.left = allowance;
        let result = self.counting(index, act);
        let spent = allowance - self.shared.budget.left;
        self.catalog.entries[index].spent += spent;
        self.work = self.work.saturating_sub(spent);
        result.map_err(|error| self.halt(index, &error)).ok()
    }

    /// Keeps count of the values that an effect holds while it does something.
    #[inline]
    pub fn counting<T>(
        &mut self,
        index: usize,
        act: impl FnOnce(&mut Effect, &mut Shared) -> T,
    ) -> T {
        let effect = &mut self.catalog.entries[index].effect;
        let before = effect.values(0, 0);
        let result = act(effect, &mut self.shared);
        self.values = (self.values + effect.values(0, 0)).saturating_sub(before);
        result
    }

    /// Checks that an effect may have this many more emitters and particles.
    #[inline]
    pub fn make_room(
        &mut self,
        index: usize,
        emitters: usize,
        particles: usize,
    ) -> Result<(), Error> {
        let effect = &self.catalog.entries[index].effect;
        effect.check_counts(emitters, particles, &self.shared)?;
        let others = self.values.saturating_sub(effect.values(0, 0));
        let limit = self.shared.limits.particle_values;
        match others.saturating_add(effect.values(emitters, particles)) <= limit {
            true => Ok(()),
            false => Err(exceeded("the scene's memory", "particle_values", limit)),
        }
    }

    /// As `make_room`, but stops the effect if it may not. Gives whether it plays on.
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

    /// Begins new emitters and spawns what has been asked for, and so on for what that asks for.
    fn launch(&mut self, after_update: bool) {
        for _ in 0..GENERATIONS {
            let mut spawns = mem::take(&mut self.shared.spawns);
            spawns.drain(..).for_each(|spawn| self.start_child(spawn));
            self.shared.spawns = spawns;
            for index in 0..self.catalog.entries.len() {
                if self.effect(index).emitters.is_waiting()
                    && let Some(count) = self.turn(index, Effect::grant_requests)
                    && self.admit(index, 0, count)
                {
                    self.turn(index, |effect, shared| {
                        effect.spawn(count, after_update, shared)
                    });
                }
            }
            if self.shared.spawns.is_empty() {
                break;
            }
        }
    }

    /// Adds the emitter or the request that an event has asked for.
    fn start_child(&mut self, spawn: Spawn) {
        let entries = &self.catalog.entries;
        let parent = &entries[spawn.effect as usize];
        let kind = parent.effect.rules.children[spawn.child].kind;
        let plays = |target: &Target| !parent.is_halted && !entries[target.effect].is_halted;
        let Some(target) = parent.targets[spawn.child].filter(plays) else {
            return;
        };
        let leader = spawn.leader.filter(|_| kind == ChildKind::BoundEmitter);
        let leader = leader.and_then(|leader| Some((leader, self.record(leader)?.placement)));
        let placement = leader.map_or(Placement::from(spawn.position.0), |it| it.1);

        let entry = &entries[target.effect];
        let (rules, is_manual) = (&entry.effect.rules, entry.effect.rules.is_manual);
        let is_one = matches!(kind, ChildKind::Particle | ChildKind::ParticleWithVelocity);
        // Particles can share an emitter only if none needs anything of its own from it.
        let can_share = is_one
            && is_manual
            && target.script.is_none()
            && !rules.asset.emitter.local_space.position;
        let common = entry
            .common
            .filter(|it| can_share && self.shared.handles.get(it.0).is_some());
        if common.is_none() && !self.admit(target.effect, 1, 0) {
            return;
        }
        let state = if is_one || is_manual {
            State::OnRequest
        } else {
            State::Emitting
        };
        let started = self.turn(target.effect, |effect, shared| {
            let emitter = common.unwrap_or_else(|| effect.add(placement, state, shared));
            let row = shared.row(emitter.0.index());
            let (emitters, _, mut turn) = effect.parts(shared);
            if state == State::OnRequest {
                let velocity = match kind {
                    ChildKind::ParticleWithVelocity => spawn.velocity,
                    _ => Vec3::default(),
                };
                let position = placement.position;
                emitters.request(row, 1, Some(Motion { position, velocity }));
            }
            if let Some((leader, _)) = leader {
                emitters.records[row].leader = Some(leader);
                emitters.lists.followers += 1;
                turn.shared.handles.at_mut(leader.0.index()).followers += 1;
            }
            if let Some(script) = target.script {
                lifecycle::create_last(emitters, script, &mut turn)?;
            }
            Ok(emitter)
        });
        if can_share {
            self.catalog.entries[target.effect].common = started;
        }
    }

    /// Moves, stops and removes bound emitters as their leaders have been.
    fn follow_leaders(&mut self, index: usize) {
        for row in 0..self.effect(index).emitters.records.len() {
            let record = &self.effect(index).emitters.records[row];
            let Some(leader) = record.leader.filter(|_| record.state != State::Removed) else {
                continue;
            };
            let leader = self.record(leader).map(|it| (it.placement, it.is_stopped));
            let effect = self.effect(index);
            let Some((placement, is_stopped)) = leader else {
                effect.remove(row);
                continue;
            };
            effect.place(row, placement);
            if is_stopped {
                effect.emitters.stop(row);
            }
        }
    }
}
