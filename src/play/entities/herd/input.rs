//! What the host tells entities, and their variables.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::Herd;
use crate::base::error::{Error, ErrorKind};
use crate::base::limits::exceeded;
use crate::play::entities::handle::Entity;
use crate::play::entities::program::Program;
use crate::play::input_name::InputName;
use crate::play::limits::Limits;
use crate::state::{Slot, Tree, measure};
use crate::value::Value;
use crate::value::cell::Cell;

/// A name that a herd has resolved: the fast way to set it. It is valid for that herd alone, and
/// stays so across a [reload](Herd::reload).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Input(pub(crate) Slot);

pub(super) struct Inputs {
    pub names: Vec<InputName>,
    /// Of an attachable: what is read of it only from outside its code, as by its `parent_setup`.
    pub borrowed: BTreeMap<String, InputName>,
    /// How many columns are there only for Molang from elsewhere, such as an attachable's.
    pub guests: usize,
    /// That of the herd's first engine, which no other herd has.
    pub stamp: u64,
    /// For each handle that has been given out, its slot and its column.
    pub handles: Vec<(u32, usize)>,
    by_slot: HashMap<u32, usize>,
}

impl Inputs {
    pub fn new(program: &Program) -> Self {
        let mut inputs = Self {
            names: Vec::new(),
            borrowed: BTreeMap::new(),
            guests: 0,
            stamp: program.engine.registry.stamp,
            handles: Vec::new(),
            by_slot: HashMap::default(),
        };
        inputs.list(program);
        inputs
    }

    /// Brings the names up to date with all the code that has been compiled.
    pub fn list(&mut self, program: &Program) {
        let (layout, tree) = (&program.layout, &program.engine.registry.names().tree);
        let slots = layout
            .used
            .difference(&layout.assigned)
            .filter(|&&slot| slot != program.common.life_time.time);
        let mut names: Vec<String> = slots.map(|&slot| tree.full_name(slot)).collect();
        names.retain(|name| !name.starts_with("temp."));
        names.sort_unstable();
        self.names = names.iter().map(|name| InputName::of(name)).collect();
    }

    /// Those, and the borrowed ones.
    pub fn all(&self) -> impl Iterator<Item = &InputName> {
        self.names.iter().chain(self.borrowed.values())
    }

    /// Makes the handles that `old` has given out valid here, once they are given again in order.
    pub fn succeed(&mut self, old: &Self) {
        self.stamp = old.stamp;
    }

    #[inline]
    pub fn column(&self, Input(slot): Input) -> Option<usize> {
        Some(self.handles.get(slot.index_under(self.stamp))?.1)
    }
}

pub(super) fn too_many_guests(limits: &Limits) -> Error {
    let what = "the number of names that attachables, effects and stop expressions use on one type";
    exceeded(what, "entity_values", limits.entity_values)
}

impl Herd {
    /// The queries and variables that the type reads and that only the host can set, in the order of
    /// their names. Until it does they are missing, and read as 0. Those of the animations that have
    /// been [prepared](Self::prepare) or played are among them.
    pub fn inputs(&self) -> &[InputName] {
        &self.inputs.names
    }

    /// The handle for a name as Molang writes it: `q.is_baby`, `v.attack_time`, `q.position(1)`. The
    /// type need not read it, as its attachables may.
    ///
    /// # Errors
    ///
    /// If it is not a name that the host can set, or the type is at its limit of names.
    pub fn input(&mut self, name: &str) -> Result<Input, Error> {
        let slot = self.program.engine.registry.input_slot(name)?;
        let (column, inputs) = (
            self.state.store.add_variable(slot) as usize,
            &mut self.inputs,
        );
        let index = *inputs.by_slot.entry(slot).or_insert_with(|| {
            inputs.handles.push((slot, column));
            inputs.handles.len() - 1
        });
        Ok(Input(Slot(inputs.stamp | index as u64)))
    }

    /// Makes sure that a name which a pack uses from outside the type's code has a column.
    pub(in crate::play) fn add_guest(&mut self, name: &str) -> Result<(), Error> {
        let known = self.known_slot(name)?;
        if known.is_none_or(|slot| self.state.store.table.index(slot).is_none()) {
            self.count_guest()?;
            self.state
                .store
                .add_variable(self.program.engine.registry.input_slot(name)?);
        }
        Ok(())
    }

    pub(super) fn count_guest(&mut self) -> Result<(), Error> {
        if self.room_for_guests() == 0 {
            return Err(too_many_guests(self.definition.library.limits()));
        }
        self.inputs.guests += 1;
        Ok(())
    }

    pub(super) fn room_for_guests(&self) -> usize {
        let limit = self.definition.library.limits().entity_values;
        limit.saturating_sub(self.inputs.guests)
    }

    /// Sets a number, which stays until it is set again. Gives whether both handles are this herd's.
    #[inline]
    pub fn set(&mut self, entity: Entity, input: Input, number: f32) -> bool {
        let (Some(row), Some(column)) = (self.state.handles.row(entity), self.inputs.column(input))
        else {
            return false;
        };
        self.state.store.table.at_mut(column)[row] = Cell::from(number);
        true
    }

    /// Sets a number for each of [`entities`](Self::entities), in that order.
    ///
    /// # Errors
    ///
    /// If the count is not theirs, or the input is another herd's. Nothing changes then.
    pub fn fill(&mut self, input: Input, numbers: &[f32]) -> Result<(), Error> {
        let usage = |message: String| Error::new(ErrorKind::Usage, message);
        let column = self.inputs.column(input);
        let column = column.ok_or_else(|| usage("the input belongs to another herd".into()))?;
        let (given, count) = (numbers.len(), self.entities().len());
        if given != count {
            let message = format!("the column has {given} rows, but the herd has {count} entities");
            return Err(usage(message));
        }
        for (cell, &number) in self
            .state
            .store
            .table
            .at_mut(column)
            .iter_mut()
            .zip(numbers)
        {
            *cell = Cell::from(number);
        }
        Ok(())
    }

    /// Sets an input or a variable by its name, to a value of any kind. [`Value::Missing`] unsets it.
    ///
    /// # Errors
    ///
    /// If the entity is not in the herd, the name cannot be set, or the value is past a limit. Nothing
    /// changes then.
    pub fn set_value(
        &mut self,
        entity: Entity,
        name: &str,
        value: impl Into<Value>,
    ) -> Result<(), Error> {
        let (row, value) = (self.row(entity)?, value.into());
        let registry = &self.program.engine.registry;
        measure(&value, &registry.limits)?;
        self.assign(registry.input_slot(name)?, row, &value)
    }

    /// Reads an input or a variable. What is not set is [`Value::Missing`].
    ///
    /// # Errors
    ///
    /// If the entity is not in the herd, or `name` is no name.
    pub fn value(&self, entity: Entity, name: &str) -> Result<Value, Error> {
        let (row, slot) = (self.row(entity)?, self.known_slot(name)?);
        Ok(slot.map_or(Value::Missing, |slot| self.gather(slot, row)))
    }

    /// Each `variable.` that is set, with its full name, in the order of those names.
    pub fn variables(&self, entity: Entity) -> Vec<(String, Value)> {
        let Some(row) = self.state.handles.row(entity) else {
            return Vec::new();
        };
        let root = |slot: u32| {
            let tree: &Tree = &self.program.engine.registry.names().tree;
            let root = tree.ancestors(slot).last().unwrap_or(slot);
            let name = tree.name(root);
            name.starts_with("variable.")
                .then(|| (name.to_owned(), root))
        };
        let columns = self.state.store.table.columns().iter();
        let roots: BTreeMap<String, u32> = columns.filter_map(|it| root(it.slot)).collect();
        let values = (roots.into_iter()).map(|(name, slot)| (name, self.gather(slot, row)));
        values.filter(|it| it.1 != Value::Missing).collect()
    }

    /// The slot of a name that is no member, given in full.
    pub(in crate::play) fn slot_of(&self, name: &str) -> Option<u32> {
        self.program.engine.registry.names().tree.find(None, name)
    }

    pub(in crate::play) fn value_at(&self, entity: Entity, slot: u32) -> Value {
        self.state
            .handles
            .row(entity)
            .map_or(Value::Missing, |row| self.gather(slot, row))
    }

    pub(super) fn full_name(&self, slot: u32) -> String {
        self.program.engine.registry.names().tree.full_name(slot)
    }

    /// The slot of a name, without adding it to the engine.
    pub(super) fn known_slot(&self, name: &str) -> Result<Option<u32>, Error> {
        let registry = &self.program.engine.registry;
        let (path, names) = (registry.parse_input(name)?, registry.names());
        let step = |parent, segment: &String| names.tree.find(parent, segment).map(Some);
        Ok(path.0.iter().try_fold(None, step).flatten())
    }
}
