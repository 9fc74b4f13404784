//! The batch's fallback: each row as a single evaluation, on a copy of the batch's context.

use super::columns::Borrowed;
use crate::base::error::Error;
use crate::compile::{Compiled, Plan};
use crate::ir::Shape;
use crate::runtime::calls::World;
use crate::runtime::context::Context;
use crate::state::reserved;
use crate::value::cell::Cell;
use crate::vector::Port;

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
}

impl<'a> RowByRow<'a> {
    pub fn new(
        compiled: &'a Compiled,
        plan: &'a Plan,
        columns: Borrowed<'a>,
        base: &'a Context,
        scratch: &'a mut Option<Box<Scratch>>,
    ) -> Self {
        let fresh = || {
            Box::new(Scratch {
                context: base.clone(),
                outputs: vec![0.0; compiled.outputs()],
            })
        };
        let scratch: &mut Scratch = scratch.get_or_insert_with(fresh);
        scratch.context.copy_values_from(base);
        Self {
            compiled,
            plan,
            columns,
            base,
            scratch,
        }
    }

    pub fn run(&mut self, row: u32, world: &mut dyn World) -> Result<(), Error> {
        self.load(row);
        let Scratch { context, outputs } = self.scratch;
        let outcome: Result<Cell, Error> = self
            .compiled
            .evaluate(context, outputs, world)
            .map(|(cell, _)| cell);
        self.store(row as usize, *outcome.as_ref().unwrap_or(&Cell::ZERO));
        self.restore();
        outcome.map(drop)
    }

    fn load(&mut self, row: u32) {
        let Scratch { context, outputs } = self.scratch;
        let first_row: u32 = self.base.cells[reserved::ROW as usize].bits();
        context.cells[reserved::ROW as usize] = Cell::from_bits(first_row.wrapping_add(row));
        outputs.fill(0.0);
        for (column, binding) in self.columns.bindings().iter().enumerate() {
            let cell: Cell = self.columns.get(column, row as usize);
            let cell: Cell = if binding.column().numbers {
                Cell::from(cell.float())
            } else {
                cell
            };
            match binding.port() {
                Port::Slot(slot) => match context.cells.get_mut(slot as usize) {
                    Some(old) if old.is_plain() && !self.plan.uses[column].is_member => *old = cell,
                    _ => context.write_cell(slot, cell),
                },
                Port::Output(output) | Port::This(output) if self.plan.uses[column].is_this => {
                    outputs[output as usize] = cell.number()
                }
                _ => {}
            }
        }
    }

    fn store(&self, row: usize, result: Cell) {
        for (column, binding) in self.columns.bindings().iter().enumerate() {
            let cell: Cell = match (binding.port(), self.compiled.shape) {
                _ if !self.plan.uses[column].is_written => continue,
                (Port::Slot(slot), _) => self.scratch.context.cells[slot as usize],
                (Port::Output(output), Shape::Group) => {
                    Cell::from_float(self.scratch.outputs[output as usize])
                }
                _ => result,
            };
            let cell: Cell = if binding.column().numbers {
                Cell::from(cell.float())
            } else {
                cell.published()
            };
            self.columns.set(column, row, cell);
        }
    }

    /// Undoes the row. Copying every cell would cost more than most evaluations do.
    fn restore(&mut self) {
        let context: &mut Context = &mut self.scratch.context;
        if context.overflow.reshaped || context.cells.len() != self.base.cells.len() {
            return context.copy_values_from(self.base);
        }
        for &slot in &self.plan.changed_slots {
            context.cells[slot as usize] = self.base.cells[slot as usize];
        }
    }
}
