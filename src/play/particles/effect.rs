//! One compiled effect, with all its emitters and particles, and the order of its step.

use std::mem;
use std::sync::Arc;

use super::contact::Surroundings;
use super::emitters::{Emitters, Lists, Record, State, Watched};
use super::event::Emitter;
use super::layer::FIELDS;
use super::lifecycle;
use super::lower::{Functions, Layout};
use super::pass::{EffectPass, OwnedTable, RandomStream};
use super::placement::Placement;
use super::pool::Pool;
use super::rules::Rules;
use super::slots::{Slots, signal};
use super::turn::{Shared, Turn};
use crate::api::engine::Engine;
use crate::base::error::Error;
use crate::base::limits::exceeded;
use crate::ir::compose::Composer;
use crate::pack::Molang;
use crate::pack::assets::{self, Loaded};
use crate::play::Caller;
use crate::play::build::{BuildContext, SlotUse, members};
use crate::play::runtime::{Column, Workspace};
use crate::state::Tree;
use crate::value::Value;
use crate::value::cell::Cell;

/// A slot map holds 2^28 handles, and a scene's values bound the emitters of all effects together.
const MOST_ROWS: usize = 1 << 27;

pub(super) struct Effect {
    pub rules: Rules,
    pub engine: Engine<Caller>,
    workspace: Workspace,
    pub emitters: Emitters,
    pub pool: Pool,
    /// The pack's names that it reads and never assigns.
    pub inputs: Vec<u32>,
    /// Whether the host has moved or removed an emitter, and the particles are yet to follow.
    pub has_moved: bool,
    pub has_removals: bool,
}

impl Effect {
    /// `index` is its place in the scene. Its passes have no code yet.
    pub fn compile(
        cx: &BuildContext,
        asset: &Arc<Loaded<assets::Effect>>,
        index: usize,
    ) -> Result<Self, Error> {
        let rules = Rules::new(asset, Slots::new(cx)?);
        let functions = Functions::lower(cx, &rules)?;
        let layout = Layout::of(&functions, &rules, &cx.engine.registry)?;
        let mut count = 0;
        let mut pass = |function, table, runs_often| {
            count += 1;
            let random = RandomStream::new(rules.id(), count);
            EffectPass::new(cx, function, table, random, runs_often)
        };
        let of_emitters = functions
            .emitter
            .map(|it, often| pass(it.into(), &layout.emitters, often));
        let of_particles = functions
            .particle
            .map(|it| pass(it, &layout.particles, true));
        let is_stale = false;
        Ok(Self {
            engine: cx.engine.clone(),
            workspace: cx.workspace(),
            emitters: Emitters {
                effect: index as u32,
                table: OwnedTable::new(layout.emitters),
                records: Vec::new(),
                passes: of_emitters,
                watched: Vec::from_iter(
                    layout
                        .watched
                        .iter()
                        .map(|&slot| Watched { slot, is_stale }),
                ),
                is_clock_watched: layout.is_clock_watched,
                lists: Lists::default(),
            },
            pool: Pool::new(layout.particles, of_particles, &layout.filled, &rules),
            inputs: layout.inputs,
            has_moved: false,
            has_removals: false,
            rules,
        })
    }

    /// Compiles another file's script for this effect's new emitters, in a context that has this
    /// effect's engine. Gives its index among their scripts.
    pub fn adopt(&mut self, cx: &BuildContext, script: &Molang) -> Option<usize> {
        let composer = Composer::default();
        composer.evaluate(&cx.expression(script)?);
        let function = composer.finish(&cx.engine.registry.limits);
        let Emitters { table, passes, .. } = &mut self.emitters;
        // An entity hands the script its inputs in columns.
        let inputs = SlotUse::of(&function, &cx.engine.registry.names().tree).inputs;
        for slot in inputs
            .into_iter()
            .filter(|&slot| !self.rules.slots.holds(slot))
        {
            table.add(Column::cells(slot));
        }
        let random = RandomStream::new(script.text(), 0);
        passes
            .scripts
            .push(EffectPass::new(cx, function.into(), table, random, false));
        Some(passes.scripts.len() - 1)
    }

    /// Its emitters, its particles, and what they work with.
    #[inline]
    pub fn parts<'a>(
        &'a mut self,
        shared: &'a mut Shared,
    ) -> (&'a mut Emitters, &'a mut Pool, Turn<'a>) {
        let (rules, workspace, seconds) = (&self.rules, &mut self.workspace, shared.seconds);
        workspace.is_parallel = shared.is_parallel;
        let mut turn = Turn {
            rules,
            workspace,
            shared,
        };
        turn.set_uniform(rules.slots.step, seconds);
        (&mut self.emitters, &mut self.pool, turn)
    }

    /// The 32-bit values that it would hold with this many more emitters and particles.
    pub fn values(&self, emitters: usize, particles: usize) -> usize {
        let (of_emitters, of_particles) = (&self.emitters.table, &self.pool.table);
        let emitter = of_emitters.columns().len() + size_of::<Record>() / 4;
        let particle = of_particles.columns().len() + FIELDS;
        let emitters = (of_emitters.len() + emitters).saturating_mul(emitter);
        emitters.saturating_add((of_particles.len() + particles).saturating_mul(particle))
    }

    /// Checks that it may have this many more emitters and particles.
    pub fn check_counts(
        &self,
        emitters: usize,
        particles: usize,
        shared: &Shared,
    ) -> Result<(), Error> {
        let limit = shared.limits.emitters.min(MOST_ROWS);
        if self.emitters.records.len() + emitters > limit {
            return Err(exceeded("the number of its emitters", "emitters", limit));
        }
        let limit = shared.limits.particles.min(i32::MAX as usize);
        if self.pool.table.len().saturating_add(particles) > limit {
            return Err(exceeded("the number of its particles", "particles", limit));
        }
        Ok(())
    }

    pub fn add(&mut self, placement: Placement, state: State, shared: &mut Shared) -> Emitter {
        self.emitters.add(placement, state, &self.rules, shared)
    }

    /// Adds an emitter, which gives one particle and goes with it if the effect is manual.
    pub fn emit(&mut self, placement: Placement, shared: &mut Shared) -> Emitter {
        if !self.rules.is_manual {
            return self.add(placement, State::Emitting, shared);
        }
        let emitter = self.add(placement, State::OnRequest, shared);
        self.emitters
            .request(self.emitters.records.len() - 1, 1, None);
        emitter
    }

    pub fn place(&mut self, row: usize, placement: Placement) {
        let old = mem::replace(&mut self.emitters.records[row].placement, placement);
        self.has_moved |= old != placement && self.rules.asset.emitter.local_space.position;
    }

    pub fn remove(&mut self, row: usize) {
        self.has_removals = true;
        self.emitters.end(row, State::Removed, &self.rules);
    }

    /// Gives one emitter's variable or input a value, and its members those of a struct.
    pub fn set(&mut self, row: usize, slot: u32, value: &Value) {
        fn within<'v>(value: &'v Value, tree: &Tree, whole: u32, member: u32) -> &'v Value {
            match tree.parent(member).filter(|_| member != whole) {
                Some(parent) => within(value, tree, whole, parent).member(tree.name(member)),
                None => value,
            }
        }
        let registry = self.engine.registry.clone();
        let parts = members(&registry.names().tree, slot);
        for part in [slot].into_iter().chain(parts) {
            let value = within(value, &registry.names().tree, slot, part);
            self.set_cell(row, part, registry.cell(value).canonical());
        }
    }

    pub fn set_cell(&mut self, row: usize, slot: u32, cell: Cell) {
        self.emitters.table.set(slot, row, cell);
        if self.emitters.records[row].particles > 0 {
            for watched in &mut self.emitters.watched {
                watched.is_stale |= watched.slot == slot;
            }
        }
    }

    /// Applies to the particles what the host has done to their emitters.
    pub fn catch_up(&mut self, shared: &mut Shared) -> Result<(), Error> {
        if mem::take(&mut self.has_removals) {
            self.pool.drop_removed(&mut self.emitters, shared);
        }
        if mem::take(&mut self.has_moved) {
            let (emitters, pool, mut turn) = self.parts(shared);
            pool.carry(emitters, &mut turn)?;
        }
        Ok(())
    }

    /// Begins new emitters, cuts each request to what its emitter may still give, and gives their sum.
    pub fn grant_requests(&mut self, shared: &mut Shared) -> Result<usize, Error> {
        let (emitters, _, mut turn) = self.parts(shared);
        lifecycle::begin(emitters, &mut turn)?;
        let mut sum = 0_usize;
        for request in &mut emitters.lists.requests {
            let row = turn.shared.row(request.owner);
            if let Some(cap) = &mut emitters.passes.cap {
                cap.run(&mut emitters.table, row..row + 1, &mut turn)?;
            }
            let record = &mut emitters.records[row];
            let most = match turn.rules.is_instant {
                _ if record.state == State::Removed => 0,
                true => u32::MAX,
                false => emitters.table.number(turn.rules.slots.max_particles, row) as u32,
            };
            request.count = request.count.min(most.saturating_sub(record.particles));
            record.particles += request.count;
            sum = sum.saturating_add(request.count as usize);
        }
        emitters.lists.requests.retain(|request| request.count > 0);
        Ok(sum)
    }

    /// Spawns the `count` particles that were granted. Those that come `after_update` are drawn
    /// before they have had one.
    pub fn spawn(
        &mut self,
        count: usize,
        after_update: bool,
        shared: &mut Shared,
    ) -> Result<(), Error> {
        let (emitters, pool, mut turn) = self.parts(shared);
        let (rules, born) = (turn.rules, pool.spawn(count, emitters, &turn));
        emitters.lists.requests.clear();
        pool.passes
            .birth
            .run(&mut pool.table, born.clone(), &mut turn)?;
        let creation = &rules.asset.particle.events.creation;
        for row in born.clone().take_while(|_| !creation.is_empty()) {
            pool.cause(row, emitters, &turn).fire(creation, &mut turn)?;
        }
        if after_update && rules.needs_settling {
            turn.set_uniform(rules.slots.step, 0.0);
            pool.passes.update.run(&mut pool.table, born, &mut turn)?;
        }
        lifecycle::run_endings(emitters, &mut turn)
    }

    /// Plays a step, but for the births that follow from it.
    pub fn update(&mut self, world: &mut Surroundings, shared: &mut Shared) -> Result<(), Error> {
        let (emitters, pool, mut turn) = self.parts(shared);
        let (slots, all) = (&turn.rules.slots, 0..pool.table.len());
        lifecycle::update(emitters, &mut turn)?;
        pool.refresh(emitters, turn.shared);
        pool.passes.update.run(&mut pool.table, all, &mut turn)?;
        world.collide(pool, emitters, &mut turn)?;
        world.test_blocks(pool, turn.rules);

        pool.table.find(slots.signal, &mut pool.rows);
        let events = &turn.rules.asset.particle.events;
        if !events.expiration.is_empty() || !events.timeline.is_empty() {
            for index in 0..pool.rows.len() {
                obey_signal(pool, pool.rows[index] as usize, emitters, &mut turn)?;
            }
            let flags = |row: u32| pool.table.number(slots.signal, row as usize) as u32;
            pool.rows.retain(|&row| flags(row) & signal::EXPIRES != 0);
        }
        pool.compact(emitters, turn.shared);
        lifecycle::advance(emitters, &mut turn)
    }

    /// Drops all its emitters and particles.
    pub fn clear(&mut self, shared: &mut Shared) {
        self.emitters.clear(shared);
        self.pool.clear();
    }
}

/// Fires the events that a particle's update has signalled.
fn obey_signal(
    pool: &mut Pool,
    row: usize,
    emitters: &mut Emitters,
    turn: &mut Turn,
) -> Result<(), Error> {
    let (slots, events) = (&turn.rules.slots, &turn.rules.asset.particle.events);
    let [flags, age, next] =
        [slots.signal, slots.age, slots.next_time].map(|it| pool.table.number(it, row));
    let mut cause = pool.cause(row, emitters, turn);
    if flags as u32 & signal::DUE != 0 {
        let next = cause.fire_timeline(&events.timeline, next, |time| time < age, turn)?;
        pool.table.set(slots.next_time, row, next);
    }
    if flags as u32 & signal::EXPIRES != 0 {
        cause.fire(&events.expiration, turn)?;
    }
    Ok(())
}
