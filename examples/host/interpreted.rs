//! A stage as a host without batches would run it: row by row, on the interpreter. It is here to
//! be compared with, and an engine of your own can do without it.

use molang_jit::{Cell, Context, Error, Group, Slot};

use super::sources::Source;
use super::table::Table;

pub struct Interpreted {
    group: Group,
    context: Context,
    outputs: Vec<f32>,
    /// All that a row reads or assigns, so that nothing is left over from the row before.
    loads: Vec<(Slot, Place)>,
    stores: Vec<(Slot, Place)>,
}

#[derive(Clone, Copy)]
enum Place {
    Number(usize),
    Variable(usize),
}

impl Interpreted {
    pub fn new(group: Group, context: Context, table: &Table) -> Self {
        let find = |slot: &Slot| -> Option<(Slot, Place)> {
            let number = table
                .numbers
                .iter()
                .position(|column| column.slot == Some(*slot));
            let variable: Option<Place> = table.find_variable(*slot).map(Place::Variable);
            Some((*slot, number.map(Place::Number).or(variable)?))
        };
        let writes: Vec<Slot> = group.info().writes();
        let mut slots: Vec<Slot> = [group.info().reads(), writes.clone()].concat();
        slots.sort_unstable();
        slots.dedup();
        Self {
            loads: slots.iter().filter_map(find).collect(),
            stores: writes.iter().filter_map(find).collect(),
            outputs: vec![0.0; group.outputs()],
            group,
            context,
        }
    }

    pub fn run(
        &mut self,
        table: &mut Table,
        only: Option<&[u32]>,
        sources: &[Source],
        seed: u64,
    ) -> Result<(), Error> {
        for index in 0..only.map_or(table.rows, <[u32]>::len) {
            let row: usize = only.map_or(index, |list| list[index] as usize);
            // These two make it draw the random numbers of the batch's row.
            self.context.seed(seed);
            self.context.set_row(row as u32);
            self.load(table, row, sources)?;
            self.group.eval_into(&mut self.context, &mut self.outputs)?;
            self.store(table, row)?;
        }
        Ok(())
    }

    fn load(&mut self, table: &Table, row: usize, sources: &[Source]) -> Result<(), Error> {
        for &(slot, place) in &self.loads {
            match place {
                Place::Number(index) => self.context.set(slot, table.numbers[index].values[row]),
                Place::Variable(index) => match table.variables[index].cells[row] {
                    cell if cell == Cell::from(cell.number()) => {
                        self.context.set(slot, cell.number())
                    }
                    cell => self.context.set_value(slot, table.engine.value(cell))?,
                },
            }
        }
        for (output, source) in self.outputs.iter_mut().zip(sources) {
            *output = source.this.map_or(0.0, |this| table[this][row]);
        }
        Ok(())
    }

    fn store(&self, table: &mut Table, row: usize) -> Result<(), Error> {
        for &(slot, place) in &self.stores {
            let number: f32 = self.context.get(slot);
            match place {
                Place::Number(index) => table.numbers[index].values[row] = number,
                Place::Variable(index) if number != 0.0 => {
                    table.variables[index].cells[row] = Cell::from(number)
                }
                // 0 may stand for a string or for nothing. As in a batch, a struct stays 0.
                Place::Variable(index) => {
                    let cell = table.engine.cell(self.context.value(slot)?);
                    table.variables[index].cells[row] = cell.unwrap_or(Cell::from(0.0));
                }
            }
        }
        for (column, &output) in table.outputs.0.iter_mut().zip(&self.outputs) {
            column[row] = output;
        }
        Ok(())
    }
}
