//! Running a unit's passes over rows, within each entity's budget.

use std::ops::Range;

use super::state::State;
use crate::base::error::Error;
use crate::pack::Place;
use crate::play::entities::program::{Metered, Parameters, Program, Stage};
use crate::play::entities::store::{ColumnId, Store, TILE};
use crate::play::runtime::{Caller, Pass, Run};
use crate::value::cell::Cell;

/// What running a script for one entity costs, besides its instructions.
const SCRIPT_WORK: usize = 32;

/// A row that runs by itself starts from a copy of the context, of which this many cells are one unit.
const CELLS_PER_UNIT: usize = 64;

pub(super) struct Runner<'a> {
    pub program: &'a Program,
    pub stages: &'a mut [Stage],
    pub state: &'a mut State,
}

/// A gate holds numbers that are never negative, and those that are above 0 have a bit set.
#[inline]
pub(super) fn is_open(cell: Cell) -> bool {
    cell.bits() != 0
}

/// The next of a cycle of whole numbers that an `f32` can tell apart.
#[inline]
pub(super) fn next_tick(tick: Cell) -> Cell {
    let tick = tick.float() + 1.0;
    Cell::from_float(if tick < 16_777_216.0 { tick } else { 0.0 })
}

/// Opens a gate for one row of its chunk, and gives the chunk.
pub(super) fn open_only(store: &mut Store, gate: ColumnId, row: usize, value: f32) -> Range<usize> {
    let chunk = store.chunk_of(row);
    store.cells_mut(gate, chunk.clone()).fill(Cell::ZERO);
    store.set(gate, row, value);
    chunk
}

impl Runner<'_> {
    /// Runs a stage over some rows of one tile. It changes nothing outside the gate around it.
    #[inline]
    pub fn run(&mut self, stage: usize, rows: Range<usize>, gate: Option<ColumnId>) {
        match &mut self.stages[stage] {
            Stage {
                pass,
                metered: None,
                ..
            } => _ = run(pass, self.state, rows, None, None),
            Stage {
                pass,
                metered: Some(metered),
                ..
            } => run_metered(pass, metered, self.state, rows, gate),
        }
    }

    /// Runs an event's script for one entity, whose arguments have been set. Gives false if it cannot pay.
    pub fn run_script(&mut self, stage: usize, row: usize, place: &Place) -> bool {
        let Stage { work, metered, .. } = &self.stages[stage];
        let work = SCRIPT_WORK + if metered.is_some() { 0 } else { *work };
        if !self.state.meter.pay_script(row, work, place) {
            return false;
        }
        self.advance_tick(row);
        let Parameters { script_gate, .. } = self.program.common.parameter_columns;
        let chunk = open_only(&mut self.state.store, script_gate, row, 1.0);
        self.run(stage, chunk, Some(script_gate));
        true
    }

    /// Code that runs twice in one step must not draw the same numbers.
    pub fn advance_tick(&mut self, row: usize) {
        let (table, tick) = (&mut self.state.store.table, self.program.common.tick);
        table.set(tick, row, next_tick(table.get(tick, row)));
    }
}

/// With `payer`, it is that row's budget that pays.
#[inline]
fn run(
    pass: &mut Pass<2>,
    state: &mut State,
    rows: Range<usize>,
    only: Option<&[u32]>,
    payer: Option<usize>,
) -> Result<(), Error> {
    let (entities, first) = (&state.handles.entities, rows.start);
    let run = Run {
        workspace: &mut state.workspace,
        only,
        budget: payer.map(|row| state.meter.scripts(row)),
        records: &mut [],
        caller: &|row| Caller(entities[first + row].id()),
    };
    pass.run(state.store.rows(rows), run)
}

#[inline(never)]
fn run_metered(
    pass: &mut Pass<2>,
    metered: &Metered,
    state: &mut State,
    rows: Range<usize>,
    gate: Option<ColumnId>,
) {
    for &output in &metered.outputs {
        state.store.cells_mut(output, rows.clone()).fill(Cell::ZERO);
    }
    let price = pass.price(&mut state.workspace);
    let (mut list, mut count, mut has_refused) = ([0; TILE], 0, false);
    for row in rows.clone() {
        if gate.is_some_and(|gate| !is_open(state.store.get(gate, row))) {
            continue;
        }
        let work = price.map_or(state.workspace.context.cells.len() / CELLS_PER_UNIT, |it| {
            it.0 as usize
        });
        if !state.meter.pay_script(row, work, &metered.place) {
            has_refused = true;
        } else if price.is_some() {
            list[count] = (row - rows.start) as u32;
            count += 1;
        } else if let Err(error) = run(pass, state, row..row + 1, Some(&[0]), Some(row)) {
            state
                .meter
                .report(&metered.place, error.diagnostic().code(), || error);
        }
    }
    // The closed rows can come along, unless the host would notice them or they would be unpaid.
    let is_listed = count < rows.len() && (has_refused || price.is_some_and(|(_, calls)| calls));
    if count > 0
        && let Err(error) = run(pass, state, rows, is_listed.then_some(&list[..count]), None)
    {
        state
            .meter
            .report(&metered.place, error.diagnostic().code(), || error);
    }
}
