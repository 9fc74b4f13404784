//! Fields that run together: one group, run as one batch over a table's rows.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use molang_jit::{Batch, Context, Engine, Group, Rows, Slot};

use super::interpreted::Interpreted;
use super::json::printable;
use super::meter::Meter;
use super::sources::{Source, Sources};
use super::table::{Route, Table};
use super::{DELTA_TIME, Result};

pub struct Stage {
    sources: Vec<Source>,
    /// The sources that may read `this`.
    readers_of_this: Vec<usize>,
    /// The names that it reads or assigns, sorted.
    slots: Vec<Slot>,
    runner: Runner,
    seed: u64,
}

enum Runner {
    Batch(Box<Batch>),
    Interpreter(Box<Interpreted>),
}

impl Stage {
    /// Compiles the sources, and gives the table a column for each name and output that they need.
    pub fn compile(Sources(sources): Sources, table: &mut Table) -> Result<Self> {
        let texts = sources.iter().map(|source| &source.text);
        let group: Group = (table.engine.compile_group(texts, &table.options))
            .map_err(|error| format!("{}: {error}", sources[error.output().unwrap_or(0)].place))?;

        // What is the same for every row goes in the context, and the rest in columns.
        let delta_time: Slot = table.engine.slot("query.delta_time")?;
        let mut context: Context = table.engine.context();
        context.set(delta_time, DELTA_TIME);

        let writes: Vec<Slot> = group.info().writes();
        let mut slots: Vec<Slot> = [group.info().reads(), writes.clone()].concat();
        slots.retain(|&slot| slot != delta_time);
        slots.sort_unstable();
        slots.dedup();
        if let Some(name) = whole_struct(&slots, &table.engine) {
            let (place, name): (&str, String) = (&sources[0].place, printable(&name));
            let fault: String = format!("`{name}` is used as a whole struct, which fits no column");
            return Err(format!("{place}, or a field after it: {fault}").into());
        }
        for &slot in &slots {
            if !table.numbers.iter().any(|column| column.slot == Some(slot)) {
                table.variable(slot, writes.contains(&slot));
            }
        }
        let outputs: usize = table.outputs.0.len().max(sources.len());
        table.outputs.0.resize(outputs, vec![0.0; table.rows]);

        let runner: Runner = match table.route {
            Route::Batch => {
                let mut batch: Batch = group.batch();
                *batch.context_mut() = context;
                // Leave this out to spread large runs over rayon's threads.
                batch.set_parallel(false);
                Runner::Batch(Box::new(batch))
            }
            Route::Interpreter => {
                Runner::Interpreter(Box::new(Interpreted::new(group, context, table)))
            }
        };
        let reads_this = |source: &Source| source.text.to_ascii_lowercase().contains("this");
        let mut seed: DefaultHasher = DefaultHasher::new();
        sources
            .iter()
            .for_each(|source| source.place.hash(&mut seed));
        Ok(Self {
            readers_of_this: (0..sources.len())
                .filter(|&index| reads_this(&sources[index]))
                .collect(),
            sources,
            slots,
            runner,
            seed: seed.finish(),
        })
    }

    /// Runs the rows listed, or all of them. The results are then in the table's outputs.
    pub fn run(&mut self, table: &mut Table, only: Option<&[u32]>) -> Result<()> {
        let Some(first) = self.sources.first() else {
            return Ok(());
        };
        let meter: Meter = Meter::start();
        // A batch draws new random numbers on each run by itself. The seed is for the comparison.
        self.seed = self.seed.wrapping_add(1);
        let outcome = match &mut self.runner {
            Runner::Batch(batch) => {
                // An output goes in as its source's `this`.
                for &index in &self.readers_of_this {
                    let output: &mut [f32] = &mut table.outputs.0[index];
                    match self.sources[index].this {
                        Some(this) => output.copy_from_slice(&table.numbers[this.0].values),
                        None => output.fill(0.0),
                    }
                }
                batch.context_mut().seed(self.seed);
                let rows: Rows = bind(batch, table, &self.slots, &self.sources);
                let outcome = match only {
                    Some(list) => rows.only(list).run(),
                    None => rows.run(),
                };
                table.fallback = table.fallback.or(batch.fallback());
                outcome
            }
            Runner::Interpreter(interpreted) => {
                interpreted.run(table, only, &self.sources, self.seed)
            }
        };
        table.cost += meter.stop();
        Ok(outcome.map_err(|error| format!("{}, or a field after it: {error}", first.place))?)
    }
}

/// A name that is used along with one of its members.
fn whole_struct(slots: &[Slot], engine: &Engine) -> Option<String> {
    let names: BTreeSet<String> = slots.iter().filter_map(|&slot| engine.name(slot)).collect();
    let mut parents = names
        .iter()
        .flat_map(|name| name.match_indices('.').map(|(end, _)| &name[..end]));
    parents
        .find(|&parent| names.contains(parent))
        .map(str::to_owned)
}

/// Lends a batch the columns that it uses. It writes only to those that a source assigns.
fn bind<'a>(
    batch: &'a mut Batch,
    table: &'a mut Table,
    slots: &[Slot],
    sources: &[Source],
) -> Rows<'a> {
    let is_used = |slot: &Slot| slots.binary_search(slot).is_ok();
    let mut rows: Rows = batch.rows(table.rows);
    for column in &mut table.numbers {
        if let Some(slot) = column.slot.filter(is_used) {
            rows = rows.column_mut(slot, &mut column.values);
        }
    }
    for variable in &mut table.variables {
        if is_used(&variable.slot) {
            rows = rows.column_mut(variable.slot, &mut variable.cells);
        }
    }
    for (index, (source, output)) in sources.iter().zip(&mut table.outputs.0).enumerate() {
        if !source.is_script {
            rows = rows.output(index, output);
        }
    }
    rows
}
