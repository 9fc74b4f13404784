//! The state of many particles, emitters or entities: a column for each quantity.

use std::collections::HashMap;
use std::ops::{Index, IndexMut};

use molang_jit::{Backend, Cell, Engine, Fallback, Options, Slot};

use super::Result;
use super::meter::Cost;

/// How a table's Molang is run.
#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    Batch,
    Interpreter,
}

pub struct Table {
    pub engine: Engine,
    pub options: Options,
    pub route: Route,
    pub rows: usize,
    /// What the host computes.
    pub numbers: Vec<Numbers>,
    /// Every other name that the pack uses. Cells can be unset, so `??` works, or hold a string.
    pub variables: Vec<Variable>,
    pub outputs: Outputs,
    /// What its Molang has cost so far.
    pub cost: Cost,
    /// Why any of its batches went row by row.
    pub fallback: Option<Fallback>,
    variable_of: HashMap<Slot, usize>,
}

/// One of a table's columns of numbers.
#[derive(Clone, Copy)]
pub struct Column(pub usize);

impl Column {
    /// Every table's first column, which stays 0.
    pub const ZERO: Self = Self(0);
}

#[derive(Default)]
pub struct Numbers {
    /// The name that Molang knows it by, if any.
    pub slot: Option<Slot>,
    pub values: Vec<f32>,
}

pub struct Variable {
    pub slot: Slot,
    pub cells: Vec<Cell>,
    /// If nothing assigns it, it is an input that the game would supply.
    pub is_assigned: bool,
}

/// The results of the stage that ran last. All stages share these, so they stay in the cache.
#[derive(Default)]
pub struct Outputs(pub Vec<Vec<f32>>);

/// Where to find a field's value once its stage has run.
#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    Number(f32),
    Output(usize),
}

impl Outputs {
    #[inline]
    pub fn get(&self, field: Field, row: usize) -> f32 {
        match field {
            Field::Number(number) => number,
            Field::Output(output) => self.0[output][row],
        }
    }
}

impl Table {
    pub fn new(engine: &Engine, options: &Options, route: Route) -> Self {
        let backend: Backend = match route {
            Route::Batch => Backend::Jit,
            Route::Interpreter => Backend::Interpreter,
        };
        Self {
            engine: engine.clone(),
            options: options.clone().backend(backend),
            route,
            rows: 0,
            numbers: vec![Numbers::default()],
            variables: Vec::new(),
            outputs: Outputs::default(),
            cost: Cost::default(),
            fallback: None,
            variable_of: HashMap::new(),
        }
    }

    /// Adds a column that only the host sees.
    pub fn column(&mut self) -> Column {
        let values: Vec<f32> = vec![0.0; self.rows];
        self.numbers.push(Numbers { slot: None, values });
        Column(self.numbers.len() - 1)
    }

    /// Adds a column that Molang sees, in the stages compiled from now on.
    pub fn named(&mut self, name: &str) -> Result<Column> {
        let column: Column = self.column();
        self.numbers[column.0].slot = Some(self.engine.slot(name)?);
        Ok(column)
    }

    pub fn find_column(&self, slot: Slot) -> Option<Column> {
        let is_named = |column: &Numbers| column.slot == Some(slot);
        self.numbers.iter().position(is_named).map(Column)
    }

    pub fn find_variable(&self, slot: Slot) -> Option<usize> {
        self.variable_of.get(&slot).copied()
    }

    /// Finds or adds a variable.
    pub fn variable(&mut self, slot: Slot, is_assigned: bool) -> usize {
        let index: usize = *self.variable_of.entry(slot).or_insert_with(|| {
            let cells: Vec<Cell> = vec![Cell::UNSET; self.rows];
            self.variables.push(Variable {
                slot,
                cells,
                is_assigned,
            });
            self.variables.len() - 1
        });
        self.variables[index].is_assigned |= is_assigned;
        index
    }

    /// The names that the pack reads and nothing assigns.
    pub fn inputs(&self) -> impl Iterator<Item = String> {
        let inputs = self
            .variables
            .iter()
            .filter(|variable| !variable.is_assigned);
        inputs.filter_map(|variable| self.engine.name(variable.slot))
    }

    /// New rows have 0 for their numbers, and no variable set.
    pub fn resize(&mut self, rows: usize) {
        self.rows = rows;
        let numbers = self.numbers.iter_mut().map(|column| &mut column.values);
        for values in numbers.chain(&mut self.outputs.0) {
            values.resize(rows, 0.0);
        }
        for variable in &mut self.variables {
            variable.cells.resize(rows, Cell::UNSET);
        }
    }
}

impl Index<Column> for Table {
    type Output = [f32];

    fn index(&self, column: Column) -> &[f32] {
        &self.numbers[column.0].values
    }
}

impl IndexMut<Column> for Table {
    fn index_mut(&mut self, column: Column) -> &mut [f32] {
        &mut self.numbers[column.0].values
    }
}
