//! A composed function as a batch over some rows of a table.

use std::ops::Range;

use super::cast;
use super::placement::WORLD_AXES;
use super::shared::Shared;
use super::slots::Slots;
use super::table::{Column, Table};
use crate::base::error::Error;
use crate::batch::{Batch, Element, Role, Rows};
use crate::ir::Function;
use crate::play::Caller;
use crate::play::build::BuildContext;
use crate::play::build::SlotUse;
use crate::runtime::context::Context;
use crate::state::{Slot, reserved};
use crate::value::cell::Cell;

/// What a stage does with one column.
#[derive(Clone, Copy)]
struct Port {
    slot: Slot,
    column: u32,
    is_written: bool,
    is_numbers: bool,
}

pub(super) struct Stage {
    batch: Batch<Caller>,
    /// In the order of their columns.
    ports: Vec<Port>,
    /// Each with its place among the scene's uniforms.
    uniforms: Vec<(Slot, usize)>,
    pub usage: SlotUse,
    /// What sets its random numbers apart from those of other stages.
    salt: u64,
    seed: Option<u64>,
}

impl Stage {
    pub fn new(
        cx: &BuildContext,
        function: Function,
        table: &Table,
        slots: &Slots,
        salt: u64,
    ) -> Self {
        let registry = &cx.engine.registry;
        let usage = SlotUse::of(&function, &registry.names().tree);
        let mut batch = cx.compile(function).batch();
        // These stand in for the columns of the axes while they are asleep.
        for (&slot, part) in slots
            .axes
            .as_flattened()
            .iter()
            .zip(WORLD_AXES.as_flattened())
        {
            batch.context_mut().set(registry.slot(slot), *part);
        }
        let uniform = |&slot: &u32| Some((registry.slot(slot), slots.uniform(slot)?));
        let mut stage = Self {
            batch,
            ports: Vec::new(),
            uniforms: usage.inputs.iter().filter_map(uniform).collect(),
            usage,
            salt,
            seed: None,
        };
        stage.connect(table);
        stage
    }

    /// Finds the columns that it uses, among those that are awake.
    pub fn connect(&mut self, table: &Table) {
        let registry = self.batch.context_mut().registry.clone();
        let port = |(index, column): (u32, &Column)| {
            let is_written = self.usage.assigned.contains(&column.slot);
            let is_used = is_written || self.usage.inputs.contains(&column.slot);
            (is_used && !column.is_asleep).then(|| Port {
                slot: registry.slot(column.slot),
                column: index,
                is_written,
                is_numbers: column.is_numbers,
            })
        };
        self.ports = (0..).zip(table.columns()).filter_map(port).collect();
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
        shared.spend(table.columns().len())?;
        self.follow_seed(shared);
        self.batch.set_parallel(!shared.is_serial);
        let mut run = self.batch.rows(rows.len());
        for &(slot, index) in &self.uniforms {
            run = run.uniform(slot, shared.uniforms[index]);
        }
        run = run.records_mut(records, fields);
        let (mut columns, owners) = table.slices(rows);
        let mut next = 0;
        for port in &self.ports {
            let cells = columns
                .nth((port.column - next) as usize)
                .unwrap_or_default();
            let writes = assigns && port.is_written;
            next = port.column + 1;
            run = match port.is_numbers {
                true => bind(run, port.slot, cast::numbers(cells), writes),
                false => bind(run, port.slot, cells, writes),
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
