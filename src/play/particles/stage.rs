//! A composed function as a batch over some rows of a table.

use std::ops::Range;

use super::layout::Usage;
use super::shared::Shared;
use super::slots::Slots;
use super::table::Table;
use crate::base::error::Error;
use crate::batch::{Batch, Rows};
use crate::ir::Function;
use crate::play::Caller;
use crate::play::workshop::Workshop;
use crate::runtime::context::Context;
use crate::state::{Slot, reserved};
use crate::value::cell::Cell;

/// The rows that one vector instruction is taken to cover, in counting work.
const ROWS_PER_WORK: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    None,
    Read(Slot),
    /// Read only once some emitter is turned. Until then the batch's context has the same numbers.
    Axis(Slot),
    Write(Slot),
}

pub(super) struct Stage {
    batch: Batch<Caller>,
    /// For each column of the table.
    access: Vec<Access>,
    /// Each with its place among the scene's uniforms.
    uniforms: Vec<(Slot, usize)>,
    pub usage: Usage,
    /// Whether any emitter has had other axes than the world's.
    pub is_turned: bool,
    instructions: usize,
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
        let instructions = function.insts.len();
        let mut batch = shop.compile(function).batch();
        let axes = slots.axes.as_flattened();
        for (index, &slot) in axes.iter().enumerate() {
            (batch.context_mut()).set(registry.slot(slot), f32::from(index % 4 == 0));
        }
        let access = |slot: u32| match registry.slot(slot) {
            name if usage.assigned.contains(&slot) => Access::Write(name),
            _ if !usage.inputs.contains(&slot) => Access::None,
            name if axes.contains(&slot) => Access::Axis(name),
            name => Access::Read(name),
        };
        let uniform = |&slot: &u32| Some((registry.slot(slot), slots.uniform(slot)?));
        Self {
            batch,
            access: (table.columns().iter().map(|column| access(column.slot))).collect(),
            uniforms: usage.inputs.iter().filter_map(uniform).collect(),
            usage,
            is_turned: false,
            instructions,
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
        self.run_into(table, rows, shared, true, |rows| rows)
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

    /// Runs with the outputs that `bind` gives. Unless `assigns`, the table stays as it is.
    pub fn run_into<'a>(
        &'a mut self,
        table: &'a mut Table,
        rows: Range<usize>,
        shared: &mut Shared,
        assigns: bool,
        bind: impl FnOnce(Rows<'a, Caller>) -> Rows<'a, Caller>,
    ) -> Result<(), Error> {
        if rows.is_empty() {
            return Ok(());
        }
        shared.spend(
            rows.len()
                .div_ceil(ROWS_PER_WORK)
                .saturating_mul(self.instructions),
        )?;
        self.follow_seed(shared);
        self.batch.set_parallel(!shared.is_serial);
        let mut run = self.batch.rows(rows.len());
        for &(slot, index) in &self.uniforms {
            run = run.uniform(slot, shared.uniforms[index]);
        }
        let (columns, owners) = table.slices(rows);
        for (cells, &access) in columns.zip(&self.access) {
            run = match access {
                Access::None => run,
                Access::Axis(_) if !self.is_turned => run,
                Access::Write(slot) if assigns => run.column_mut(slot, cells),
                Access::Read(slot) | Access::Axis(slot) | Access::Write(slot) => {
                    run.column(slot, cells)
                }
            };
        }
        bind(run).run_with(&mut Caller(0), |caller, row| {
            *caller = Caller(shared.handles.handle(owners[row as usize]).id());
        })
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
