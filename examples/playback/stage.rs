//! Fields that run together: gathered from a pack's JSON, and compiled as one group.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use molang_jit::{Context, Engine, Group, Slot};
use serde_json::Value;

use super::batched::Batched;
use super::interpreted::Interpreted;
use super::json::{Node, printable};
use super::meter::Meter;
use super::table::{Column, Field, Route, Table};
use super::{DELTA_TIME, Result};

/// The Molang of the next stage, in the order in which it runs.
#[derive(Default)]
pub struct Sources(pub Vec<Source>);

pub struct Source {
    pub text: String,
    /// What `this` stands for: a column that has no name.
    pub this: Column,
    place: String,
}

impl Sources {
    /// Adds a field. Most are plain numbers, which need no evaluating.
    pub fn field(&mut self, node: &Node, default: f32) -> Result<Field> {
        let text: Option<&str> = node.value.get("expression").unwrap_or(node.value).as_str();
        match (text, node.value) {
            (Some(text), _) => {
                self.0.push(Source {
                    text: text.to_owned(),
                    this: Column::ZERO,
                    place: node.place.clone(),
                });
                Ok(Field::Output(self.0.len() - 1))
            }
            (_, Value::Array(_) | Value::Object(_)) => {
                Err(node.error("expected a number or Molang"))
            }
            _ => node.number(default).map(Field::Number),
        }
    }

    /// Adds a field that has no default.
    pub fn optional(&mut self, node: &Node) -> Result<Option<Field>> {
        node.exists().then(|| self.field(node, 0.0)).transpose()
    }

    /// Adds an array of `N` fields. A single field is added for each of them.
    pub fn vector<const N: usize>(&mut self, node: &Node, default: f32) -> Result<[Field; N]> {
        let parts: Vec<Node> = node.elements().unwrap_or_else(|_| vec![node.clone()]);
        if parts.len() != N && parts.len() != 1 {
            return Err(node.error(format_args!("expected {N} values, not {}", parts.len())));
        }
        let mut fields: [Field; N] = [Field::Number(default); N];
        for (field, part) in fields.iter_mut().zip(parts.iter().cycle()) {
            *field = self.field(part, default)?;
        }
        Ok(fields)
    }

    /// Makes a stage of the fields added since the last one.
    pub fn compile(&mut self, table: &mut Table) -> Result<Stage> {
        let sources: Vec<Source> = std::mem::take(&mut self.0);
        let Some(first) = sources.first() else {
            return Ok(Stage::default());
        };
        let place: String = format!("{}, or a field after it", first.place);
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
            let fault: &str = "is used as a whole struct, which fits no column";
            return Err(format!("{place}: `{name}` {fault}").into());
        }
        for &slot in &slots {
            if table.find_column(slot).is_none() {
                table.variable(slot, writes.contains(&slot));
            }
        }
        let outputs: usize = table.outputs.0.len().max(sources.len());
        table.outputs.0.resize(outputs, vec![0.0; table.rows]);

        let this: Vec<Column> = sources.iter().map(|source| source.this).collect();
        let runner: Runner = match table.route {
            Route::Batch => {
                Runner::Batch(Batched::new(&group, context, slots, &this, table).into())
            }
            Route::Interpreter => {
                Runner::Interpreter(Interpreted::new(group, context, &slots, this, table).into())
            }
        };
        Ok(Stage {
            runner: Some(runner),
            seed: BuildHasherDefault::<DefaultHasher>::new().hash_one(&place),
            place,
        })
    }
}

#[derive(Default)]
pub struct Stage {
    /// None if every field is a plain number.
    runner: Option<Runner>,
    /// Each stage and each run draws its own random numbers, the same on both routes.
    seed: u64,
    place: String,
}

enum Runner {
    Batch(Box<Batched>),
    Interpreter(Box<Interpreted>),
}

impl Stage {
    /// Runs the rows listed, or all of them. The results are then in the table's outputs.
    pub fn run(&mut self, table: &mut Table, only: Option<&[u32]>) -> Result<()> {
        let Some(runner) = &mut self.runner else {
            return Ok(());
        };
        self.seed = self.seed.wrapping_add(1);
        let meter: Meter = Meter::start();
        match runner {
            Runner::Batch(batched) => batched.run(table, only, self.seed),
            Runner::Interpreter(interpreted) => interpreted.run(table, only, self.seed),
        }
        .map_err(|error| format!("{}: {error}", self.place))?;
        table.cost += meter.stop();
        Ok(())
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
        .map(printable)
}
