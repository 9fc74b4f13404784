//! One group, run as one batch over a table's rows.

use molang_jit::{Batch, Context, Error, Group, Rows, Slot};

use super::table::{Column, Table};

pub struct Batched {
    batch: Batch,
    outputs: usize,
    /// The names that have columns, sorted.
    slots: Vec<Slot>,
    /// For each column of numbers, the outputs that have it as their `this`.
    this_of: Vec<Vec<usize>>,
}

impl Batched {
    /// `context` holds what is the same for every row, and `this` has a column for each output.
    pub fn new(
        group: &Group,
        context: Context,
        slots: Vec<Slot>,
        this: &[Column],
        table: &Table,
    ) -> Self {
        let mut batch: Batch = group.batch();
        *batch.context_mut() = context;
        // Leave this out to spread large runs over rayon's threads.
        batch.set_parallel(false);
        let mut this_of: Vec<Vec<usize>> = vec![Vec::new(); table.numbers.len()];
        for (output, column) in this.iter().enumerate() {
            this_of[column.0].push(output);
        }
        Self {
            batch,
            outputs: group.outputs(),
            slots,
            this_of,
        }
    }

    /// Lends the batch its columns, and runs it. It writes only to those that a source assigns.
    pub fn run(&mut self, table: &mut Table, only: Option<&[u32]>, seed: u64) -> Result<(), Error> {
        // A batch draws new random numbers on each run by itself. The seed is for the comparison.
        self.batch.context_mut().seed(seed);
        let is_used = |slot: &Slot| self.slots.binary_search(slot).is_ok();
        let mut rows: Rows = self.batch.rows(table.rows);
        for variable in &mut table.variables {
            if is_used(&variable.slot) {
                rows = rows.column_mut(variable.slot, &mut variable.cells);
            }
        }
        for (column, outputs) in table.numbers.iter_mut().zip(&self.this_of) {
            if let Some(slot) = column.slot.filter(is_used) {
                rows = rows.column_mut(slot, &mut column.values);
            } else {
                for &output in outputs {
                    rows = rows.this(output, &column.values);
                }
            }
        }
        for (output, values) in table.outputs.0[..self.outputs].iter_mut().enumerate() {
            rows = rows.output(output, values);
        }
        if let Some(list) = only {
            rows = rows.only(list);
        }
        rows.run()?;
        table.fallback = table.fallback.or(self.batch.fallback());
        Ok(())
    }
}
