//! A composed function as a batch over some rows of a table.

use std::ops::Range;

use super::cast;
use super::layout::Usage;
use super::shared::Shared;
use super::slots::Slots;
use super::table::{Column, Table};
use crate::base::error::Error;
use crate::batch::{Batch, Element, Role, Rows};
use crate::ir::Function;
use crate::play::Caller;
use crate::play::workshop::Workshop;
use crate::runtime::context::Context;
use crate::state::{Slot, reserved};
use crate::value::cell::Cell;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    None,
    Read,
    /// Read only once some emitter is turned. Until then the batch's context has the same numbers.
    Axis,
    Write,
}

/// What a stage does with one column.
#[derive(Clone, Copy)]
struct Port {
    slot: Slot,
    access: Access,
    is_numbers: bool,
}

pub(super) struct Stage {
    batch: Batch<Caller>,
    /// For each column of the table.
    ports: Vec<Port>,
    /// Each with its place among the scene's uniforms.
    uniforms: Vec<(Slot, usize)>,
    pub usage: Usage,
    /// Whether any emitter has had other axes than the world's.
    pub is_turned: bool,
    /// What sets its random numbers apart from those of other stages.
    salt: u64,
    seed: Option<u64>,
}

impl Stage {
    pub fn new(
        shop: &Workshop,
        function: Function,
        table: &Table,
        slots: &Slots,
        salt: u64,
    ) -> Self {
        let registry = &shop.engine.registry;
        let usage = Usage::of(&function, &registry.names().tree);
        let mut batch = shop.compile(function).batch();
        let axes = slots.axes.as_flattened();
        for (index, &slot) in axes.iter().enumerate() {
            (batch.context_mut()).set(registry.slot(slot), f32::from(index % 4 == 0));
        }
        let port = |&Column {
                        slot, is_numbers, ..
                    }| Port {
            slot: registry.slot(slot),
            access: match usage.inputs.contains(&slot) {
                _ if usage.assigned.contains(&slot) => Access::Write,
                true if axes.contains(&slot) => Access::Axis,
                true => Access::Read,
                false => Access::None,
            },
            is_numbers,
        };
        let uniform = |&slot: &u32| Some((registry.slot(slot), slots.uniform(slot)?));
        Self {
            batch,
            ports: table.columns().iter().map(port).collect(),
            uniforms: usage.inputs.iter().filter_map(uniform).collect(),
            usage,
            is_turned: false,
            salt,
            seed: None,
        }
    }

    /// The values of the names that have no column.
    pub fn context_mut(&mut self) -> &mut Context {
        self.batch.context_mut()
    }

    #[inline]
    pub fn run(
        &mut self,
        table: &mut Table,
        rows: Range<usize>,
        shared: &mut Shared,
    ) -> Result<(), Error> {
        self.run_into(table, rows, shared, true, (&mut [], &[]))
    }

    /// Runs a list of increasing rows, a stretch of neighbours at a time.
    pub fn run_each(
        &mut self,
        table: &mut Table,
        rows: &[u32],
        shared: &mut Shared,
    ) -> Result<(), Error> {
        rows.chunk_by(|a, b| a + 1 == *b).try_for_each(|rows| {
            let first = rows[0] as usize;
            self.run(table, first..first + rows.len(), shared)
        })
    }

    /// Runs with a record of outputs for each row. Unless `assigns`, the table stays as it is.
    pub fn run_into(
        &mut self,
        table: &mut Table,
        rows: Range<usize>,
        shared: &mut Shared,
        assigns: bool,
        (records, fields): (&mut [f32], &[Role]),
    ) -> Result<(), Error> {
        if rows.is_empty() {
            return Ok(());
        }
        self.follow_seed(shared);
        self.batch.set_parallel(!shared.is_serial);
        let mut run = self.batch.rows(rows.len());
        for &(slot, index) in &self.uniforms {
            run = run.uniform(slot, shared.uniforms[index]);
        }
        run = run.records_mut(records, fields);
        let (columns, owners) = table.slices(rows);
        for (cells, port) in columns.zip(&self.ports) {
            let writes = assigns && port.access == Access::Write;
            run = match port.access {
                Access::None => run,
                Access::Axis if !self.is_turned => run,
                _ if port.is_numbers => bind(run, port.slot, cast::numbers(cells), writes),
                _ => bind(run, port.slot, cells, writes),
            };
        }
        let outcome = run
            .budget(&mut shared.allowance)
            .run_with(&mut Caller(0), |caller, row| {
                *caller = Caller(shared.handles.handle(owners[row as usize]).id());
            });
        outcome.map_err(|error| match self.batch.first_row_not_run() {
            Some(_) => shared.overworked(),
            None => error,
        })
    }

    /// Whether its last run was vectorised, or it has had none.
    pub fn is_vectorised(&self) -> bool {
        self.batch.fallback().is_none()
    }

    /// How far its random numbers have got.
    pub fn position(&mut self, shared: &Shared) -> Cell {
        self.follow_seed(shared);
        self.context_mut().cells[reserved::RUN as usize]
    }

    pub fn rewind(&mut self, position: Cell) {
        self.context_mut().cells[reserved::RUN as usize] = position;
    }

    #[inline]
    fn follow_seed(&mut self, shared: &Shared) {
        if self.seed.replace(shared.seed) != Some(shared.seed) {
            self.batch.context_mut().seed(shared.seed ^ self.salt);
        }
    }
}

#[inline]
fn bind<'a, T: Element>(
    run: Rows<'a, Caller>,
    slot: Slot,
    column: &'a mut [T],
    writes: bool,
) -> Rows<'a, Caller> {
    match writes {
        true => run.column_mut(slot, column),
        false => run.column(slot, column),
    }
}
