//! One group as a host without batches would run it: row by row, on the interpreter. It is here to
//! be compared with, and an engine of your own can do without it.

use molang_jit::{Context, Error, Group, Slot};

use super::table::{Column, Table};

pub struct Interpreted {
    group: Group,
    context: Context,
    this: Vec<Column>,
    outputs: Vec<f32>,
    /// All that a row reads or assigns, so that nothing is left over from the row before.
    loads: Places,
    stores: Places,
}

/// Where some names are in the table.
struct Places {
    numbers: Vec<(Slot, Column)>,
    variables: Vec<(Slot, usize)>,
}

impl Places {
    fn of(slots: &[Slot], table: &Table) -> Self {
        let number = |&slot: &Slot| Some((slot, table.find_column(slot)?));
        let variable = |&slot: &Slot| Some((slot, table.find_variable(slot)?));
        Self {
            numbers: slots.iter().filter_map(number).collect(),
            variables: slots.iter().filter_map(variable).collect(),
        }
    }
}

impl Interpreted {
    pub fn new(
        group: Group,
        context: Context,
        slots: &[Slot],
        this: Vec<Column>,
        table: &Table,
    ) -> Self {
        Self {
            loads: Places::of(slots, table),
            stores: Places::of(&group.info().writes(), table),
            outputs: vec![0.0; group.outputs()],
            this,
            group,
            context,
        }
    }

    pub fn run(&mut self, table: &mut Table, only: Option<&[u32]>, seed: u64) -> Result<(), Error> {
        for index in 0..only.map_or(table.rows, <[u32]>::len) {
            let row: usize = only.map_or(index, |list| list[index] as usize);
            // These two make it draw the random numbers of the batch's row.
            self.context.seed(seed);
            self.context.set_row(row as u32);
            self.load(table, row);
            self.group.eval_into(&mut self.context, &mut self.outputs)?;
            self.store(table, row);
        }
        Ok(())
    }

    fn load(&mut self, table: &Table, row: usize) {
        for &(slot, column) in &self.loads.numbers {
            self.context.set(slot, table[column][row]);
        }
        for &(slot, index) in &self.loads.variables {
            self.context
                .set_cell(slot, table.variables[index].cells[row]);
        }
        for (output, &this) in self.outputs.iter_mut().zip(&self.this) {
            *output = table[this][row];
        }
    }

    fn store(&self, table: &mut Table, row: usize) {
        for &(slot, column) in &self.stores.numbers {
            table[column][row] = self.context.get(slot);
        }
        for &(slot, index) in &self.stores.variables {
            table.variables[index].cells[row] = self.context.cell(slot);
        }
        for (column, &output) in table.outputs.0.iter_mut().zip(&self.outputs) {
            column[row] = output;
        }
    }
}
