//! One compiled effect, with all its emitters and particles, and the order of its step.

use std::mem;

use super::compose::{self, Rules};
use super::contact::Questions;
use super::emitters::{Emitters, Record, State};
use super::handles::Emitter;
use super::layout::Layout;
use super::shared::Shared;
use super::stage::Stage;
use super::swarm::Swarm;
use super::{Instance, Placement, World};
use crate::api::engine::Engine;
use crate::base::error::Error;
use crate::base::limits::exceeded;
use crate::pack::{Definition, Molang};
use crate::play::Caller;
use crate::play::build::BuildContext;
use crate::play::build::members;
use crate::state::Tree;
use crate::value::Value;
use crate::value::cell::Cell;

/// What an event's child is in the scene.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub effect: usize,
    /// Its `pre_effect_expression`, among that effect's other stages.
    pub script: Option<usize>,
}

pub(super) struct Effect {
    pub rules: Rules,
    pub engine: Engine<Caller>,
    pub emitters: Emitters,
    pub swarm: Swarm,
    pub inputs: Vec<u32>,
    /// For each of its children, unless that is missing.
    pub targets: Vec<Option<Target>>,
    /// The emitter that gives the single particles that other effects' events ask for.
    pub common: Option<Emitter>,
    pub layer: usize,
    /// Why it has been stopped before, so that each cause is reported once.
    pub stops: Vec<String>,
    /// Whether it has been stopped in this step, and the work that it has done in it.
    pub is_halted: bool,
    pub spent: u64,
    pub has_moved: bool,
    pub has_removals: bool,
}

impl Effect {
    pub fn compile(cx: &BuildContext, definition: Definition, index: usize) -> Result<Self, Error> {
        let composed = compose::effect(cx, definition)?;
        let layout = Layout::of(&composed, &cx.engine.registry)?;
        let rules = composed.rules;
        let mut stages = 0;
        let mut stage = |function, table| {
            stages += 1;
            Stage::new(cx, function, table, &rules.slots, salt(&rules.id, stages))
        };
        let emitter = (composed.emitter).map(|function| stage(function, &layout.emitters));
        let particle = (composed.particle).map(|function| stage(function, &layout.particles));
        Ok(Self {
            engine: cx.engine.clone(),
            emitters: Emitters::new(
                index as u32,
                layout.emitters,
                emitter,
                &layout.watched,
                layout.is_clock_watched,
            ),
            swarm: Swarm::new(layout.particles, particle, &layout.filled, &rules),
            inputs: layout.inputs,
            targets: Vec::new(),
            common: None,
            layer: 0,
            stops: Vec::new(),
            is_halted: false,
            spent: 0,
            has_moved: false,
            has_removals: false,
            rules,
        })
    }

    /// Compiles another file's script for this effect's new emitters, in a context that has this
    /// effect's engine. Gives its index among their other stages.
    pub fn adopt(&mut self, cx: &BuildContext, script: &Molang) -> Option<usize> {
        let function = compose::script(cx, &cx.expression(script)?);
        let Emitters { table, stages, .. } = &mut self.emitters;
        let salt = salt(script.text(), 0);
        (stages.others).push(Stage::new(cx, function, table, &self.rules.slots, salt));
        Some(stages.others.len() - 1)
    }

    pub fn is_idle(&self) -> bool {
        self.emitters.records.is_empty()
    }

    /// The 32-bit values that it would hold with this many more emitters and particles.
    pub fn values(&self, emitters: usize, particles: usize) -> usize {
        let (of_emitters, of_particles) = (&self.emitters.table, &self.swarm.table);
        let emitter = of_emitters.columns().len() + size_of::<Record>() / 4;
        let particle = of_particles.columns().len() + size_of::<Instance>() / 4;
        ((of_emitters.len() + emitters).saturating_mul(emitter))
            .saturating_add((of_particles.len() + particles).saturating_mul(particle))
    }

    pub fn add(
        &mut self,
        placement: Placement,
        state: State,
        shared: &mut Shared,
    ) -> Result<Emitter, Error> {
        let limit = shared.limits.emitters.min(i32::MAX as usize);
        if self.emitters.records.len() >= limit {
            return Err(exceeded("the number of its emitters", "emitters", limit));
        }
        shared.check_values(self.values(1, 0))?;
        Ok(self.emitters.add(placement, state, &self.rules, shared))
    }

    /// Adds an emitter, which gives one particle and goes with it if the effect is manual.
    pub fn emit(&mut self, placement: Placement, shared: &mut Shared) -> Result<Emitter, Error> {
        if !self.rules.is_manual {
            return self.add(placement, State::Emitting, shared);
        }
        let emitter = self.add(placement, State::Passing, shared)?;
        self.emitters.ask(emitter, 1);
        Ok(emitter)
    }

    pub fn place(&mut self, row: usize, placement: Placement) {
        let old = mem::replace(&mut self.emitters.records[row].placement, placement);
        self.has_moved |= old != placement;
    }

    pub fn remove(&mut self, row: usize, shared: &mut Shared) {
        self.has_removals = true;
        // A removal fires nothing, and so cannot fail.
        _ = self.emitters.end(row, State::Removed, &self.rules, shared);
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
            (self.emitters.watched.iter_mut())
                .for_each(|watched| watched.is_stale |= watched.slot == slot);
        }
    }

    /// Applies to the particles what the host has done to their emitters.
    pub fn catch_up(&mut self, shared: &Shared) {
        if mem::take(&mut self.has_removals) {
            self.swarm.drop_removed(&mut self.emitters, shared);
        }
        if mem::take(&mut self.has_moved) && self.rules.local_space.position {
            self.swarm.carry(&self.emitters, &self.rules, shared);
        }
    }

    /// Begins new emitters, and gives birth to what has been asked for. Particles that come
    /// `after_update` are shown before they have had one.
    pub fn launch(&mut self, after_update: bool, shared: &mut Shared) -> Result<(), Error> {
        self.emitters.begin(&self.rules, shared)?;
        let count = self.grant_requests(shared)?;
        let limit = shared.limits.particles.min(i32::MAX as usize);
        if self.swarm.table.len().saturating_add(count) > limit {
            return Err(exceeded("the number of its particles", "particles", limit));
        }
        shared.check_values(self.values(0, count))?;
        let born = (self.swarm).bear(count, &mut self.emitters, &self.rules, shared)?;
        self.emitters.requests.clear();
        if after_update && self.rules.needs_settling {
            let seconds = mem::take(&mut shared.uniforms[0]);
            let settled = (self.swarm.stages.update).run(&mut self.swarm.table, born, shared);
            shared.uniforms[0] = seconds;
            settled?;
        }
        self.emitters.run_endings(&self.rules, shared)
    }

    /// Cuts each request to what its emitter may still give, and gives their sum.
    fn grant_requests(&mut self, shared: &mut Shared) -> Result<usize, Error> {
        let Emitters {
            table,
            records,
            requests,
            stages,
            ..
        } = &mut self.emitters;
        let mut sum = 0_usize;
        for request in requests.iter_mut() {
            let row = shared.handles.row(request.owner);
            if let Some(cap) = &mut stages.cap {
                cap.run(table, row..row + 1, shared)?;
            }
            let record = &mut records[row];
            let most = match self.rules.is_instant {
                _ if record.state == State::Removed => 0,
                true => u32::MAX,
                false => table.get(self.rules.slots.max_particles, row) as u32,
            };
            request.count = request.count.min(most.saturating_sub(record.particles));
            record.particles += request.count;
            sum = sum.saturating_add(request.count as usize);
        }
        requests.retain(|request| request.count > 0);
        Ok(sum)
    }

    pub fn update(
        &mut self,
        shared: &mut Shared,
        world: (&mut dyn World, &mut Questions),
    ) -> Result<(), Error> {
        self.emitters.run_script(shared)?;
        (self.swarm).update(&mut self.emitters, &self.rules, shared, world)?;
        self.emitters.advance(&self.rules, shared)
    }

    /// Drops all its emitters and particles.
    pub fn clear(&mut self, shared: &mut Shared) {
        self.emitters.clear(shared);
        self.swarm.clear();
    }
}

/// FNV-1a, which is the same in every process.
fn salt(text: &str, number: u64) -> u64 {
    let words = text.bytes().map(u64::from).chain([number]);
    words.fold(0xCBF2_9CE4_8422_2325, |hash, word| {
        (hash ^ word).wrapping_mul(0x100_0000_01B3)
    })
}
