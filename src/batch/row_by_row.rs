//! The batch's fallback: each row as a single evaluation, on a copy of the batch's context.
#![allow(unsafe_code)]

use super::boxes;
use super::columns::Borrowed;
use crate::base::error::{Error, ErrorKind};
use crate::base::work::Work;
use crate::compile::{Compiled, Outcome, Plan, Terms};
use crate::ir::{Outputs, Shape};
use crate::runtime::calls::{Calls, World};
use crate::runtime::context::Context;
use crate::state::reserved;
use crate::value::Value;
use crate::value::cell::Cell;
use crate::vector::Port;

/// Copying this many cells is one unit of work.
const CELLS_PER_UNIT: usize = 16;

pub(super) struct Scratch {
    context: Context,
    outputs: Vec<f32>,
}

pub(super) struct RowByRow<'a> {
    compiled: &'a Compiled,
    plan: &'a Plan,
    columns: Borrowed<'a>,
    base: &'a Context,
    scratch: &'a mut Scratch,
    outputs: Outputs,
}

impl<'a> RowByRow<'a> {
    /// # Safety
    ///
    /// No other thread uses the columns while this lives.
    pub unsafe fn new(
        compiled: &'a Compiled,
        plan: &'a Plan,
        columns: Borrowed<'a>,
        base: &'a Context,
        scratch: &'a mut Option<Box<Scratch>>,
    ) -> Self {
        let fresh = || {
            Box::new(Scratch {
                context: base.clone(),
                outputs: Vec::new(),
            })
        };
        let scratch = scratch.get_or_insert_with(fresh);
        scratch.outputs.resize(compiled.outputs(), 0.0);
        Self {
            compiled,
            plan,
            columns,
            base,
            scratch,
            outputs: compiled.outputs_for(&plan.bindings),
        }
    }

    /// Before the first row of a run.
    pub fn begin(&mut self) {
        self.scratch.context.copy_values_from(self.base);
    }

    pub fn run(&mut self, row: u32, world: &mut dyn World) -> Result<(), Error> {
        let outcome = self.evaluate(&mut self.terms(row), world);
        self.finish(row, outcome)
    }

    /// Runs a row from its start again, after one of its calls has given what fits no cell.
    /// That work is taken from `left`, and a row that needs more is stopped.
    pub fn resume(
        &mut self,
        row: u32,
        calls: &mut Calls,
        left: Option<&mut u64>,
    ) -> Result<(), Error> {
        let (mut terms, limit) = (self.terms(row), self.compiled.registry.limits.work);
        if let Some(left) = &left {
            terms.work = Work::new(limit.min(usize::try_from(**left).unwrap_or(usize::MAX)));
        }
        self.load(row);
        let Scratch { context, outputs } = self.scratch;
        let outcome = self
            .compiled
            .deoptimise(&mut terms, context, outputs, calls);
        if let Some(left) = left {
            let spent = if outcome.is_ok() {
                terms.work.spent()
            } else {
                limit
            };
            *left = left.saturating_sub(spent.saturating_add(self.work_to_restore()) as u64);
        }
        self.finish(row, outcome)
    }

    /// Like `run`, taking the row's work from `left`. If that is not enough, it gives `None` and
    /// leaves the row's columns as they were.
    pub fn run_within(
        &mut self,
        left: &mut u64,
        row: u32,
        world: &mut dyn World,
    ) -> Option<Result<(), Error>> {
        let (generic, limit) = (&self.compiled.generic, self.compiled.registry.limits.work);
        // Only the generic function can tell how much it has counted.
        let (price, least) = match generic.is_counted {
            true => (0, generic.entry_work.min(limit) as u64),
            false => (generic.worst_case, generic.worst_case),
        };
        if *left < least.max(1) {
            return None;
        }
        *left -= price;
        let allowed = limit.min(usize::try_from(*left).unwrap_or(usize::MAX));
        let mut terms = self.terms(row);
        terms.work = Work::new(allowed);
        terms.skips_body |= generic.is_counted;
        let outcome = self.evaluate(&mut terms, world);

        let has_run_out = matches!(&outcome, Err(error) if error.kind() == ErrorKind::Budget);
        let spent = if has_run_out {
            allowed
        } else {
            terms.work.spent()
        };
        *left = left.saturating_sub(spent.saturating_add(self.work_to_restore()) as u64);
        if has_run_out && allowed < limit {
            self.restore();
            return None;
        }
        Some(self.finish(row, outcome))
    }

    fn terms(&self, row: u32) -> Terms {
        Terms {
            work: Work::new(self.compiled.registry.limits.work),
            outputs: self.outputs,
            // The body makes each output a number.
            skips_body: self.outputs == Outputs::Cells,
            row,
        }
    }

    fn evaluate(&mut self, terms: &mut Terms, world: &mut dyn World) -> Outcome {
        self.load(terms.row);
        let Scratch { context, outputs } = self.scratch;
        self.compiled.evaluate_on(terms, context, outputs, world)
    }

    fn finish(&mut self, row: u32, outcome: Outcome) -> Result<(), Error> {
        let stopped = (Cell::ZERO, Value::Missing);
        let stored = self.store(row as usize, outcome.as_ref().unwrap_or(&stopped));
        self.restore();
        outcome.and(stored)
    }

    fn load(&mut self, row: u32) {
        let Scratch { context, outputs } = self.scratch;
        let first_row = self.base.cells[reserved::ROW as usize].bits();
        context.cells[reserved::ROW as usize] = Cell::from_bits(first_row.wrapping_add(row));
        outputs.fill(0.0);
        let has_heap = context.registry.texts.has_heap();
        if has_heap {
            boxes::load(self.plan, self.columns, row as usize, context);
        }
        for (column, binding) in self.columns.bindings().iter().enumerate() {
            // A program's output is never read, since C may not have initialised it.
            let cell = || match self.columns.get(column, row as usize) {
                cell if binding.column().numbers => Cell::from(cell.float()),
                cell => cell,
            };
            match binding.port() {
                Port::Slot(_) if has_heap => {}
                Port::Slot(slot) => match context.cells.get_mut(slot as usize) {
                    Some(old) if old.is_plain() && !self.plan.uses[column].is_member => {
                        *old = cell()
                    }
                    _ => context.write_cell(slot, cell()),
                },
                Port::Output(output) | Port::This(output) if self.plan.uses[column].is_this => {
                    outputs[output as usize] = cell().number()
                }
                _ => {}
            }
        }
    }

    /// Fails if the engine has no room for a string that a column of cells must receive.
    fn store(&self, row: usize, (result, boxed): &(Cell, Value)) -> Result<(), Error> {
        let (Scratch { context, outputs }, mut outcome) = (&*self.scratch, Ok(()));
        for (column, binding) in self.columns.bindings().iter().enumerate() {
            let port = binding.port();
            let mut cell = match (port, self.compiled.shape) {
                _ if !self.plan.uses[column].is_written => continue,
                (Port::Slot(slot), _) => context.cells[slot as usize],
                (Port::Output(output), Shape::Group) => Cell::from_float(outputs[output as usize]),
                _ => *result,
            };
            if binding.column().numbers {
                cell = Cell::from(cell.float());
            } else if let Port::Slot(slot) = port
                && !cell.is_plain()
                && context.registry.texts.has_heap()
            {
                match context
                    .registry
                    .hold(&boxes::without_columns(self.plan, context, slot))
                {
                    Ok(held) => cell = held,
                    Err(error) => {
                        outcome = Err(error);
                        continue;
                    }
                }
            } else if !cell.is_plain() {
                let value = match port {
                    Port::Slot(slot) => context.overflow.get(slot),
                    Port::Output(_) | Port::This(_) => Some(boxed),
                };
                let text = value.filter(|value| value.text().is_some());
                match text.map_or(Ok(None), |text| context.registry.intern(text)) {
                    Ok(Some(interned)) => cell = interned,
                    Ok(None) => self
                        .base
                        .report_no_cell(|| port.describe(&context.registry.names())),
                    Err(error) => outcome = Err(error),
                }
            }
            // SAFETY: as `new` was promised.
            unsafe { self.columns.set(column, row, cell.canonical()) };
        }
        outcome
    }

    fn must_copy_all(&self) -> bool {
        let context = &self.scratch.context;
        context.overflow.reshaped || context.cells.len() != self.base.cells.len()
    }

    /// The slots that a row assigns are paid for by its instructions, but not a copy of them all.
    fn work_to_restore(&self) -> usize {
        match self.must_copy_all() {
            true => self.base.cells.len() / CELLS_PER_UNIT + 8 * self.base.overflow.len(),
            false => 0,
        }
    }

    /// Undoes the row. Copying every cell would cost more than most evaluations do.
    fn restore(&mut self) {
        if self.must_copy_all() {
            return self.scratch.context.copy_values_from(self.base);
        }
        // A function that never starts assigns nothing, and the next row loads the same slots.
        if self.compiled.generic.entry_work <= self.compiled.registry.limits.work {
            for &slot in &self.plan.changed_slots {
                self.scratch.context.cells[slot as usize] = self.base.cells[slot as usize];
            }
        }
    }
}
