//! The way of some rows of one tile through a unit's steps.

use std::ops::Range;

use super::actions::Actor;
use super::runner::{Runner, is_open, next_tick};
use super::state::State;
use crate::play::entities::program::{
    Call, Code, Fade, Gated, Hook, Program, SKIPS_EXIT, Sample, Step, Unit,
};
use crate::play::entities::store::{ColumnId, Operand, chunks};
use crate::play::skeleton::blending::PoseChannel;
use crate::value::cell::Cell;

/// Plays what the server has started for one row on a machine, at a weight.
pub(super) type Serve<'a> = &'a mut dyn FnMut(&mut State, usize, (usize, Hook), f32);

pub(super) struct Frame<'a> {
    runner: Runner<'a>,
    code: &'a Code,
    serve: Option<Serve<'a>>,
    rows: Range<usize>,
    /// The nearest gate around the steps at hand.
    gate: Option<ColumnId>,
    /// Whether an entity could pass its budget at the gates, and so has to pay at each.
    is_metered: bool,
}

impl<'a> Frame<'a> {
    #[inline]
    pub fn new(
        program: &'a Program,
        unit: &'a mut Unit,
        state: &'a mut State,
        rows: Range<usize>,
    ) -> Self {
        Self {
            is_metered: state.meter.is_too_much(unit.code.work),
            runner: Runner {
                program,
                stages: &mut unit.stages,
                state,
            },
            code: &unit.code,
            serve: None,
            rows,
            gate: None,
        }
    }

    /// Plays a type's own code.
    #[inline]
    pub fn play(mut self, serve: Serve<'a>) {
        self.serve = Some(serve);
        self.steps(&self.code.steps);
        if self.code.draws {
            let ticks = self
                .runner
                .state
                .store
                .table
                .column_mut(self.runner.program.common.tick);
            ticks[self.rows]
                .iter_mut()
                .for_each(|tick| *tick = next_tick(*tick));
        }
    }

    /// Plays a server's clip for the one row in which its weight is above 0.
    pub fn play_routine(mut self, row: usize) {
        if self.code.draws {
            self.runner.advance_tick(row);
        }
        self.gate = Some(self.runner.program.common.parameter_columns.weight);
        self.steps(&self.code.steps);
    }

    fn steps(&mut self, steps: &'a [Step]) {
        for step in steps {
            match step {
                &Step::Run(stage) => self.runner.run(stage, self.rows.clone(), self.gate),
                Step::When(gated) => {
                    if self.is_any_open(gated.gate, self.rows.clone()) {
                        self.when(gated);
                    }
                }
                Step::Sample(sample) => self.sample(sample),
                rare => self.rare_step(rare),
            }
        }
    }

    #[inline(never)]
    fn rare_step(&mut self, step: &'a Step) {
        let (code, program) = (self.code, self.runner.program);
        match *step {
            Step::Run(_) | Step::When(_) | Step::Sample(_) => {
                self.steps(std::slice::from_ref(step))
            }
            Step::Call(ref call) => self.call(call),
            Step::Fade(ref fade) => self.fade(fade),
            Step::Gather {
                weight,
                ref channels,
            } => self.gather(weight, channels),
            Step::Reset {
                weight,
                ref joints,
                clears_columns,
            } => self.reset(weight, joints, clears_columns),
            Step::Enter { gate, machine } => {
                self.for_each(Operand::Column(gate), |mut actor, _| {
                    actor.enter(&code.machines[machine])
                });
            }
            Step::Leave { gate, machine } => {
                self.for_each(Operand::Column(gate), |mut actor, how| {
                    actor.leave(&code.machines[machine], how != SKIPS_EXIT);
                })
            }
            Step::Timeline(ref timeline) => {
                self.for_each(Operand::Column(timeline.gate), |mut actor, _| {
                    actor.pass(timeline)
                });
            }
            Step::Serve { weight, machine } => self.serve(weight, machine),
            Step::RepeatSetup => self.repeat_setup(),
            Step::BindRig => {
                let State { bodies, store, .. } = self.runner.state;
                bodies.bind_changed(program, store, self.rows.clone());
            }
        }
    }

    #[inline]
    fn is_any_open(&self, gate: ColumnId, rows: Range<usize>) -> bool {
        self.runner
            .state
            .store
            .is_any_other_than(Cell::ZERO, gate, rows)
    }

    /// Visits each row in which a gate is open, with the gate's value.
    #[inline]
    fn for_each(&mut self, gate: Operand, mut visit: impl FnMut(Actor<'_, 'a>, f32)) {
        for chunk in chunks(self.rows.clone()) {
            for lane in self.runner.state.store.open(gate, chunk.clone()) {
                let (row, code) = (chunk.start + lane, self.code);
                let value = self.runner.state.store.read(gate, row).float();
                visit(
                    Actor {
                        runner: &mut self.runner,
                        code,
                        row,
                    },
                    value,
                );
            }
        }
    }

    /// Closes a gate for each entity that cannot pay for what it guards.
    fn pay(&mut self, gated: &Gated) {
        if self.is_metered {
            self.for_each(
                Operand::Column(gated.gate),
                |Actor { runner, row, .. }, _| {
                    if !runner.state.meter.pay_gated(row, gated.work, &gated.place) {
                        runner.state.store.set(gated.gate, row, Cell::ZERO);
                    }
                },
            );
        }
    }

    #[inline(never)]
    fn when(&mut self, gated: &'a Gated) {
        self.pay(gated);
        self.where_open(gated);
    }

    /// Runs steps on each stretch of chunks that have an open row.
    fn where_open(&mut self, gated: &'a Gated) {
        let (all, outer) = (self.rows.clone(), self.gate.replace(gated.gate));
        let mut left = all.clone();
        while let Some(stretch) = self
            .runner
            .state
            .store
            .next_open_chunks(Operand::Column(gated.gate), &mut left)
        {
            self.rows = stretch;
            self.steps(&gated.steps);
        }
        (self.rows, self.gate) = (all, outer);
    }

    fn call(&mut self, call: &'a Call) {
        let store = &mut self.runner.state.store;
        for &(argument, parameter) in &call.arguments {
            store.copy(argument, parameter, self.rows.clone());
        }
        let outer = self.gate;
        self.gate = call.weight.column().or(outer);
        self.steps(&self.code.routines[call.routine]);
        self.gate = outer;
        for &(parameter, own) in &call.results {
            self.runner
                .state
                .store
                .copy(Operand::Column(parameter), own, self.rows.clone());
        }
    }

    #[inline]
    fn sample(&mut self, sample: &Sample) {
        let State {
            store,
            poses,
            meter,
            ..
        } = self.runner.state;
        let meter = Some(meter).filter(|_| self.is_metered);
        if sample
            .weight
            .column()
            .is_none_or(|it| store.is_any_other_than(Cell::ZERO, it, self.rows.clone()))
        {
            poses.sample(self.rows.clone(), sample, store, meter);
        }
    }

    fn gather(&mut self, weight: Operand, channels: &[(PoseChannel, u32)]) {
        if self.runner.state.poses.is_used() {
            self.for_each(weight, |Actor { runner, row, .. }, _| {
                let State { store, poses, .. } = runner.state;
                for &(channel, column) in channels {
                    let (column, own) = (ColumnId::Own(column), poses.take(row, channel));
                    store.set(
                        column,
                        row,
                        channel.combine(own, store.get(column, row).float()),
                    );
                }
            });
        }
    }

    fn reset(&mut self, weight: Operand, joints: &[u32], clears_columns: bool) {
        self.for_each(weight, |Actor { runner, row, .. }, _| {
            let State { store, poses, .. } = runner.state;
            for channel in joints.iter().flat_map(|&joint| PoseChannel::nine(joint)) {
                poses.take(row, channel);
                if let Some(column) = runner
                    .program
                    .layout
                    .column(channel)
                    .filter(|_| clears_columns)
                {
                    store.set(column, row, channel.neutral());
                }
            }
        });
    }

    fn fade(&mut self, fade: &'a Fade) {
        let is_fading = self.is_any_open(fade.states.gate, self.rows.clone());
        let apart = fade.shortest_path.as_ref().filter(|_| is_fading);
        let first_spare = self.runner.state.poses.next_spare();
        let for_apart = |this: &mut Self, visit: &dyn Fn(&mut State, usize, usize, &_)| {
            let mut spare = first_spare;
            if let Some(path) = apart {
                this.for_each(
                    Operand::Column(path.gate),
                    |Actor { runner, row, .. }, _| {
                        visit(runner.state, row, spare, path);
                        spare += 1;
                    },
                );
            }
        };
        if is_fading {
            self.pay(&fade.states);
            for_apart(self, &|state, row, _, path| {
                state.poses.keep(row, path, &mut state.store)
            });
            self.runner
                .state
                .store
                .cells_mut(fade.is_old, self.rows.clone())
                .fill(Cell::from(1.0));
            self.where_open(&fade.states);
            for_apart(self, &|state, row, spare, path| {
                state.poses.exchange(row, spare, path, &mut state.store)
            });
        }
        self.runner
            .state
            .store
            .cells_mut(fade.is_old, self.rows.clone())
            .fill(Cell::ZERO);
        self.steps(&fade.states.steps);
        for_apart(self, &|state, row, spare, path| {
            let progress = 1.0 - state.store.get(fade.states.gate, row).float();
            state
                .poses
                .mix(row, spare, path, &mut state.store, progress);
        });
        self.runner.state.poses.drop_spares(first_spare);
    }

    fn serve(&mut self, weight: Operand, index: usize) {
        let machine = &self.code.machines[index];
        let (Some(hook), Some(serve)) = (machine.hook, self.serve.take()) else {
            return;
        };
        if self
            .runner
            .state
            .store
            .is_any_other_than(Cell::from(1.0), hook.share, self.rows.clone())
        {
            self.for_each(weight, |mut actor, weight| {
                let row = actor.row;
                // The server has just taken it over.
                if !is_open(actor.runner.state.store.get(hook.share, row)) {
                    actor.leave(machine, true);
                    for column in machine.state.column().into_iter().chain(machine.left) {
                        actor.runner.state.store.set(column, row, Cell::ZERO);
                    }
                }
                serve(actor.runner.state, row, (index, hook), weight);
            });
        }
        self.serve = Some(serve);
    }

    fn repeat_setup(&mut self) {
        let State { store, setups, .. } = self.runner.state;
        for setup in setups.iter() {
            if store.is_any_other_than(Cell::UNSET, setup.pending, self.rows.clone()) {
                for row in self.rows.clone() {
                    let value =
                        std::mem::take(&mut store.cells_mut(setup.pending, row..row + 1)[0]);
                    if value != Cell::UNSET {
                        store.set(setup.variable, row, value);
                    }
                }
            }
        }
    }
}
