//! Running a unit's passes over rows, within each entity's budget.

use std::ops::Range;

use super::state::State;
use crate::base::error::Error;
use crate::pack::Place;
use crate::play::entities::program::{Parameters, Program, Stage};
use crate::play::entities::store::{ColumnId, Store, TILE};
use crate::play::runtime::{Caller, Pass, Run};
use crate::value::cell::Cell;

/// What running a script for one entity costs, besides its instructions.
const SCRIPT_WORK: usize = 32;

/// A row that runs by itself starts from a copy of the context, of which this many cells are one unit.
const CELLS_PER_UNIT: usize = 64;

/// Each of its cells is in a cache line of its own, and all but the first few of those cost this much.
const COLUMN_WORK: usize = 16;
const CACHED_COLUMNS: usize = 64;

/// It unpacks the row's boxes, and packs them again.
const BOX_BYTES_PER_UNIT: usize = 4;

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
    #[inline(always)]
    pub fn run(&mut self, stage: usize, rows: Range<usize>, gate: Option<ColumnId>) {
        let (stage, mut done) = (&mut self.stages[stage], 0);
        if !stage.is_metered && !self.state.has_boxes {
            let (blocks, in_tile) = self.state.store.blocks(rows.clone());
            done = stage.pass.run_quickly(blocks, in_tile);
        }
        if rows.start + done < rows.end {
            run_slowly(stage, self.state, rows.start + done..rows.end, gate);
        }
    }

    /// Runs an event's script for one entity, whose arguments have been set. Gives false if it cannot pay.
    pub fn run_script(&mut self, stage: usize, row: usize, place: &Place) -> bool {
        let Stage {
            work, is_metered, ..
        } = &self.stages[stage];
        let work = SCRIPT_WORK + if *is_metered { 0 } else { *work };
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

#[inline(never)]
fn run_slowly(stage: &mut Stage, state: &mut State, rows: Range<usize>, gate: Option<ColumnId>) {
    if stage.is_metered || state.has_boxes {
        run_metered(stage, state, rows, gate);
        state.note_new_values();
    } else {
        _ = run(&mut stage.pass, state, rows, None, None);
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
        caller: &|row| Caller(entities[first + row].id()),
    };
    pass.run(state.store.rows(rows), run)
}

/// Runs one row, and undoes that if it leaves the entity with more memory than it may have.
fn run_alone(
    pass: &mut Pass<2>,
    assigned: &[u32],
    state: &mut State,
    row: usize,
) -> Result<(), Error> {
    state.undo.clear();
    state.undo.extend(
        assigned
            .iter()
            .map(|&it| state.store.table.cell(it as usize, row)),
    );
    let outcome = run(pass, state, row..row + 1, Some(&[0]), Some(row));
    if !state.texts().has_boxes() || state.box_bytes(assigned, row) == 0 {
        return outcome;
    }
    let paid = state.meter.scripts(row).spend(state.store.assigned.len());
    paid.and_then(|()| {
        state
            .meter
            .check_memory(state.box_bytes(&state.store.assigned, row))
    })
    .inspect_err(|_| {
        for (&column, &cell) in assigned.iter().zip(&state.undo) {
            state.store.table.at_mut(column as usize)[row] = cell;
        }
    })?;
    outcome
}

/// Runs a stage that is metered, or whose rows may have boxes. A row that has one runs by itself, and pays.
fn run_metered(stage: &mut Stage, state: &mut State, rows: Range<usize>, gate: Option<ColumnId>) {
    let Stage { pass, place, .. } = stage;
    for &output in &stage.outputs {
        state.store.cells_mut(output, rows.clone()).fill(Cell::ZERO);
    }
    let price = match stage.is_metered {
        true => pass.price(&mut state.workspace),
        false => Some((0, false)),
    };
    let (mut list, mut count, mut must_list) =
        ([0; TILE], 0, price.is_some_and(|(_, calls)| calls));
    for row in rows.clone() {
        let box_bytes = match state.has_boxes {
            true => state.box_bytes(&stage.boxable, row),
            false => 0,
        };
        let has_box = box_bytes > 0;
        must_list |= has_box;
        let is_closed = |gate| !is_open(state.store.get(gate, row));
        if (stage.is_metered || has_box) && gate.is_some_and(is_closed) {
            continue;
        }
        let price = price.filter(|_| !has_box);
        let alone = state.workspace.context.cells.len() / CELLS_PER_UNIT
            + COLUMN_WORK * stage.columns.saturating_sub(CACHED_COLUMNS)
            + box_bytes / BOX_BYTES_PER_UNIT;
        let work = price.map_or(alone, |it| it.0 as usize);
        if !state.meter.pay_script(row, work, place) {
            must_list = true;
        } else if price.is_some() {
            list[count] = (row - rows.start) as u32;
            count += 1;
        } else if let Err(error) = run_alone(pass, &stage.assigned, state, row) {
            state
                .meter
                .report(place, error.diagnostic().code(), || error);
        }
    }
    // The closed rows can come along, unless the host would notice them or they would be unpaid.
    let only = (must_list && count < rows.len()).then_some(&list[..count]);
    if count > 0
        && let Err(error) = run(pass, state, rows, only, None)
    {
        state
            .meter
            .report(place, error.diagnostic().code(), || error);
    }
}
