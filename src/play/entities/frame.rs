//! One tile's way through a program's steps.

use std::ops::Range;

use super::Entity;
use super::event::{EntityEventKind, Fired};
use super::program::{Action, Fade, Machine, Program, StateCues, Step, Timeline};
use super::stages::{Part, Stages};
use super::store::{Store, TILE};
use crate::base::limits::exceeded;
use crate::play::runtime::LANES;
use crate::value::cell::Cell;

/// A gate with at most one row in this many has its rows picked out. A fuller one runs the whole tile.
const SPARSE: usize = 16;

/// The same for matrices, which cost more to store than to pick out.
const SPARSE_MATRICES: usize = 2;

pub(super) struct Frame<'a> {
    pub program: &'a Program,
    pub store: &'a mut Store,
    pub stages: &'a mut Stages,
    pub entities: &'a [Entity],
    pub events: &'a mut Events,
    /// Each column that attachables assign, after the column in which they leave the value.
    pub orders: &'a [[u32; 2]],
    pub tile: usize,
}

pub(super) struct Events {
    pub fired: Vec<Fired>,
    limit: usize,
    /// For each row of the tile, the timelines' actions so far.
    counts: Box<[usize; TILE]>,
    is_reported: bool,
}

impl Events {
    pub fn new(limit: usize) -> Self {
        Self {
            fired: Vec::new(),
            limit,
            counts: Box::new([0; TILE]),
            is_reported: false,
        }
    }
}

/// A gate holds numbers that are never negative, and those that are above 0 have a bit set.
#[inline]
fn is_open(cell: &Cell) -> bool {
    cell.bits() != 0
}

/// The next of a cycle of whole numbers that an `f32` can tell apart.
#[inline]
fn advanced(tick: Cell) -> Cell {
    let tick = tick.float() + 1.0;
    Cell::from_float(if tick < 16_777_216.0 { tick } else { 0.0 })
}

impl Machine {
    /// The index of the state that it is in, and that state.
    pub fn current(&self, store: &Store, row: usize) -> Option<(usize, &StateCues)> {
        let index = (store.read(self.state, row).number() as usize).checked_sub(1)?;
        let has_run = |[seen, visit]: [u32; 2]| store.get(seen, row) == store.get(visit, row);
        Some((index, self.states.get(index)?)).filter(|_| self.visit.is_none_or(has_run))
    }
}

impl Frame<'_> {
    pub fn play(&mut self) {
        if !self.program.timelines.is_empty() {
            self.events.counts[..self.store.range(self.tile).len()].fill(0);
        }
        self.steps(&self.program.steps);
        if self.program.draws {
            let ticks = self
                .store
                .lanes_mut(self.program.clock.random[2], self.tile);
            ticks.iter_mut().for_each(|tick| *tick = advanced(*tick));
        }
    }

    fn steps(&mut self, steps: &[Step]) {
        let program = self.program;
        for step in steps {
            match *step {
                Step::Run(stage) => self.run(stage, None),
                Step::When { gate, ref steps } => self.when(gate, steps),
                Step::Fade(ref fade) => self.fade(fade),
                Step::Enter { gate, machine } => self.for_each(gate, |this, row| {
                    if let Some((_, state)) = this.state(machine, row) {
                        this.act(state.on_entry.clone(), row);
                    }
                }),
                Step::Leave { gate, machine } => self.for_each(gate, |this, row| {
                    if let Some((_, state)) = this.state(machine, row) {
                        this.act(state.on_exit.clone(), row);
                        this.stop_particles(state, row);
                    }
                }),
                Step::Pass { gate, timeline } => self.for_each(gate, |this, row| {
                    this.pass(&program.timelines[timeline], row);
                }),
                Step::Dress => self.dress(),
            }
        }
    }

    fn run(&mut self, stage: usize, only: Option<&[u32]>) {
        let part = Part {
            tile: self.tile,
            only,
            entities: self.entities,
        };
        self.stages.run(self.program, stage, self.store, part);
    }

    /// How many rows a gate stands for.
    fn count(&self, gate: u32) -> usize {
        let lanes = self.store.lanes(gate, self.tile).iter();
        lanes.map(|cell| u32::from(is_open(cell))).sum::<u32>() as usize
    }

    fn is_sparse(&self, count: usize, stage: usize) -> bool {
        let height = self.store.range(self.tile).len();
        let has_matrices = || self.program.stages[stage].matrices.is_some();
        height > LANES
            && (count * SPARSE <= height || count * SPARSE_MATRICES <= height && has_matrices())
    }

    fn when(&mut self, gate: u32, steps: &[Step]) {
        match (self.count(gate), steps) {
            (0, _) => {}
            // Among several steps, later gates would be left stale in the other rows.
            (count, &[Step::Run(stage)]) if self.is_sparse(count, stage) => {
                let (mut list, mut len) = ([0; TILE / SPARSE_MATRICES + 1], 0);
                for (row, cell) in (0..).zip(self.store.lanes(gate, self.tile)) {
                    list[len] = row;
                    len += usize::from(is_open(cell));
                }
                self.run(stage, Some(&list[..len]));
            }
            _ => self.steps(steps),
        }
    }

    fn fade(&mut self, fade: &Fade) {
        let is_fading = self.count(fade.gate) > 0;
        let apart = fade.apart.filter(|_| is_fading);
        let run = |this: &mut Self, at: usize| apart.map(|stages| this.run(stages[at], None));
        if is_fading {
            run(self, 0);
            (self.store.lanes_mut(fade.is_old, self.tile)).fill(Cell::from(1.0));
            self.steps(&fade.states);
            run(self, 1);
        }
        (self.store.lanes_mut(fade.is_old, self.tile)).fill(Cell::ZERO);
        self.steps(&fade.states);
        run(self, 2);
    }

    fn dress(&mut self) {
        for &[order, variable] in self.orders {
            self.for_each_where(order, Cell::UNSET, |this, row| {
                this.store.set(variable, row, this.store.get(order, row));
                this.store.set(order, row, Cell::UNSET);
            });
        }
    }

    /// Visits a gate's rows, as the herd counts them.
    fn for_each(&mut self, gate: u32, visit: impl FnMut(&mut Self, usize)) {
        self.for_each_where(gate, Cell::ZERO, visit);
    }

    fn for_each_where(&mut self, slot: u32, idle: Cell, mut visit: impl FnMut(&mut Self, usize)) {
        // Without an early exit, this vectorises.
        let lanes = self.store.lanes(slot, self.tile);
        if !lanes.iter().fold(false, |any, &cell| any | (cell != idle)) {
            return;
        }
        let mut next = 0;
        while let Some(skipped) =
            (self.store.lanes(slot, self.tile)[next..].iter()).position(|&cell| cell != idle)
        {
            visit(self, self.tile * TILE + next + skipped);
            next += skipped + 1;
        }
    }
}

impl<'a> Frame<'a> {
    /// Whether or not the state that it is nested in is still the current one.
    fn state(&self, machine: usize, row: usize) -> Option<(usize, &'a StateCues)> {
        let machine = &self.program.machines[machine];
        let index = (self.store.read(machine.state, row).number() as usize).checked_sub(1)?;
        Some((index, machine.states.get(index)?))
    }

    fn act(&mut self, actions: Range<usize>, row: usize) {
        for action in actions {
            match &self.program.actions[action] {
                Action::Notify(notice) => self.fire(notice.kind, action, row),
                &Action::Run(stage) => {
                    // A script that runs twice in one step must not draw the same numbers.
                    let tick = self.program.clock.random[2];
                    (self.store).set(tick, row, advanced(self.store.get(tick, row)));
                    self.run(stage, Some(&[(row % TILE) as u32]));
                }
            }
        }
    }

    fn fire(&mut self, kind: EntityEventKind, action: usize, row: usize) {
        self.events.fired.push(Fired {
            entity: self.entities[row],
            kind,
            action: action as u32,
        });
    }

    fn stop_particles(&mut self, state: &StateCues, row: usize) {
        let program = self.program;
        for action in state.on_entry.clone() {
            if matches!(&program.actions[action], Action::Notify(it) if it.kind == EntityEventKind::Particle)
            {
                self.fire(EntityEventKind::StopParticle, action, row);
            }
        }
        for &nested in &state.nested {
            if let Some((_, state)) = program.machines[nested].current(self.store, row) {
                self.stop_particles(state, row);
            }
        }
    }

    fn pass(&mut self, timeline: &Timeline, row: usize) {
        let [from, wraps, to] = timeline.journey.map(|it| self.store.get(it, row).number());
        let index = |time: f32| timeline.times.partition_point(|&cue| cue <= time);
        let (count, wraps) = (timeline.times.len(), wraps as usize);
        // The laps laid end to end.
        let end = wraps.saturating_mul(count).saturating_add(index(to));
        for position in index(from)..end {
            let so_far = &mut self.events.counts[row % TILE];
            if *so_far >= self.events.limit {
                return self.report_flood(timeline);
            }
            *so_far += 1;
            let action = timeline.first + position % count;
            self.act(action..action + 1, row);
        }
    }

    #[cold]
    fn report_flood(&mut self, timeline: &Timeline) {
        if !std::mem::replace(&mut self.events.is_reported, true) {
            let what = "the number of events in one step";
            let error = exceeded(what, "entity_events", self.events.limit);
            (self.stages.problems).push(timeline.place.problem(error.diagnostic().clone()));
        }
    }
}
