//! Whole values in and out of an entity's columns.
//!
//! A struct is spread over the columns of its members. Where code takes a name whole, that name's own
//! column has a box with what is left: see [`Registry::hold`](crate::state::Registry::hold).

use std::sync::Arc;

use super::Herd;
use crate::base::error::Error;
use crate::play::build::members;
use crate::value::Value;
use crate::value::cell::Cell;

impl Herd {
    /// Replaces all that an entity has under a slot, or fails and changes nothing.
    pub(super) fn assign(&mut self, slot: u32, row: usize, value: &Value) -> Result<(), Error> {
        let (registry, bound) = (
            self.program.engine.registry.clone(),
            &self.program.layout.bound,
        );
        let names = registry.names();
        let (ancestors, below) = (
            Vec::from_iter(names.tree.ancestors(slot)),
            members(&names.tree, slot),
        );
        let whole = ancestors
            .iter()
            .position(|it| bound.contains(it))
            .filter(|_| !self.is_read_apart(slot, &below));
        if let Some(depth) = whole {
            let path = [slot].into_iter().chain(ancestors[..depth].iter().copied());
            let path = Vec::from_iter(path.rev().map(|it| Arc::from(names.tree.name(it))));
            drop(names);
            let whole = with_member(&self.gather(ancestors[depth], row), &path, value);
            return self.assign(ancestors[depth], row, &whole);
        }
        drop(names);
        let cells = self.with_room(|herd| {
            let mut cells = Vec::new();
            herd.spread(slot, value, &mut cells).map(|()| cells)
        })?;
        let store = &mut self.state.store;
        // A member makes its ancestors structs, whatever they were.
        let is_replaced = |&it: &u32| {
            *value != Value::Missing
                && !matches!(registry.value(store.table.get(it, row)), Value::Struct(_))
        };
        let replaced = Vec::from_iter(ancestors.into_iter().filter(is_replaced));
        for slot in replaced.into_iter().chain(below).chain([slot]) {
            store.table.set(slot, row, Cell::UNSET);
        }
        for (slot, cell) in cells {
            let column = store.add_variable(slot) as usize;
            store.table.at_mut(column)[row] = cell;
        }
        Ok(())
    }

    /// Whether code is bound to the column of a slot, or of one of those below it.
    fn is_read_apart(&self, slot: u32, below: &[u32]) -> bool {
        below
            .iter()
            .chain([&slot])
            .any(|it| self.program.layout.bound.contains(it))
    }

    fn spread(
        &mut self,
        slot: u32,
        value: &Value,
        cells: &mut Vec<(u32, Cell)>,
    ) -> Result<(), Error> {
        let Value::Struct(parts) = value else {
            return self.cell(value).map(|cell| cells.push((slot, cell)));
        };
        let (registry, mut rest) = (self.program.engine.registry.clone(), Vec::new());
        for (name, part) in parts.iter() {
            let is_apart = |&member: &u32| {
                self.is_read_apart(member, &members(&registry.names().tree, member))
            };
            let known = registry.names().tree.find(Some(slot), name);
            match known.filter(is_apart) {
                Some(member) => self.spread(member, part, cells)?,
                None if self.program.layout.bound.contains(&slot) => {
                    rest.push((name, part.clone()))
                }
                None => self.spread(registry.add_name(Some(slot), name)?, part, cells)?,
            }
        }
        if !rest.is_empty() {
            cells.push((slot, self.cell(&Value::structure(rest))?));
        }
        Ok(())
    }

    /// All that an entity has under a slot.
    pub(super) fn gather(&self, slot: u32, row: usize) -> Value {
        let registry = &self.program.engine.registry;
        let own = registry.value(self.state.store.table.get(slot, row));
        let apart = Vec::from_iter(
            registry
                .names()
                .tree
                .members(slot)
                .map(|(name, it)| (name.clone(), it)),
        );
        apart.into_iter().fold(own, |whole, (name, member)| {
            match self.gather(member, row) {
                Value::Missing => whole,
                value => with_member(&whole, &[name], &value),
            }
        })
    }

    /// A cell that is good until the next collection, unless it is put in a column. A string may be a
    /// texture's path, which a [`Draw`](super::Draw) must then be able to lend.
    pub(super) fn cell(&mut self, value: &Value) -> Result<Cell, Error> {
        let cell = self.program.engine.registry.hold(value);
        if !matches!(value, Value::Number(_) | Value::Missing) {
            self.state.note_new_values();
        }
        let cell = cell?;
        if let Value::String(text) = value {
            self.state
                .resources
                .entry(cell)
                .or_insert_with(|| text.clone());
        }
        Ok(cell)
    }

    /// Makes some cells, after a collection if one is due or they need it.
    pub(super) fn with_room<T>(
        &mut self,
        mut make: impl FnMut(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.state.collect_if_due();
        make(self).or_else(|_| {
            self.state.collect_if_due();
            make(self)
        })
    }
}

/// A struct with another value at a path. What is no struct on the way becomes one.
fn with_member(whole: &Value, path: &[Arc<str>], value: &Value) -> Value {
    let Some((name, deeper)) = path.split_first() else {
        return value.clone();
    };
    let mut parts = match whole {
        Value::Struct(parts) => parts.members().to_vec(),
        _ if *value == Value::Missing => return whole.clone(),
        _ => Vec::new(),
    };
    parts.retain(|(other, _)| other != name);
    let part = with_member(whole.member(name), deeper, value);
    parts.extend((part != Value::Missing).then(|| (name.clone(), part)));
    if parts.is_empty() {
        Value::Missing
    } else {
        Value::structure(parts)
    }
}
