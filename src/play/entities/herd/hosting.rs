//! What a scene needs of a herd beyond what a host does. It goes by rows, where a host has handles.

use std::sync::Arc;

use super::input::Input;
use super::{Herd, Look};
use crate::base::error::Error;
use crate::pack::assets::{Entity, Loaded};
use crate::play::entities::event::{EntityEventKind, EventDefinition};
use crate::play::entities::handle;
use crate::value::Value;
use crate::value::cell::Cell;

impl Herd {
    /// What its file says.
    pub(in crate::play) fn description(&self) -> &Arc<Loaded<Entity>> {
        &self.definition.entity
    }

    /// A count that grows whenever new code brings new inputs or events.
    pub(in crate::play) fn revision(&self) -> usize {
        self.program.layout.used.len() + self.program.layout.events.len()
    }

    /// Whether any of its code starts a particle effect.
    pub(in crate::play) fn starts_effects(&self) -> bool {
        self.effects().next().is_some()
    }

    /// The identifiers of those effects.
    pub(in crate::play) fn effect_ids(&self) -> impl Iterator<Item = &str> {
        self.effects().map(|it| &*it.name)
    }

    /// Whether any of those is on a locator, and so needs the bones.
    pub(in crate::play) fn has_effects_on_locators(&self) -> bool {
        self.effects().any(|it| it.locator.is_some())
    }

    fn effects(&self) -> impl Iterator<Item = &EventDefinition> {
        let events = self.program.layout.events.iter();
        events.filter(|it| it.kind == EntityEventKind::Particle)
    }

    /// Steps leave a hidden entity's matrices as they are. All else goes on.
    #[inline]
    pub(in crate::play) fn hide(&mut self, row: usize, is_hidden: bool) {
        self.state.bodies.hide(row, is_hidden);
    }

    /// An input's cells, to be given numbers.
    #[inline]
    pub(in crate::play) fn cells_mut(&mut self, input: Input) -> &mut [Cell] {
        match self.inputs.column(input) {
            Some(column) => self.state.store.table.at_mut(column),
            None => &mut [],
        }
    }

    /// Sets an input to a number or a string, or unsets it.
    pub(in crate::play) fn answer(
        &mut self,
        row: usize,
        input: Input,
        value: &Value,
    ) -> Result<(), Error> {
        let cell = self.cell(value)?;
        if let Some(old) = self.cells_mut(input).get_mut(row) {
            *old = cell;
        }
        Ok(())
    }

    /// An input's number, string or resource.
    #[inline]
    pub(in crate::play) fn read(&self, row: usize, input: Input) -> Value {
        let cell = self
            .inputs
            .column(input)
            .map(|it| self.state.store.table.at(it)[row]);
        self.program.engine.value(cell.unwrap_or_default())
    }

    /// Whether its own code assigns a name, other than to give it a default.
    pub(in crate::play) fn assigns(&self, input: Input) -> bool {
        self.input_slot(input)
            .is_some_and(|slot| self.program.layout.assigned.contains(&slot))
    }

    /// Whether its `initialize` gives a variable a default.
    pub(in crate::play) fn has_default(&self, input: Input) -> bool {
        self.input_slot(input)
            .is_some_and(|slot| self.program.layout.defaulted.contains(&slot))
    }

    /// An input's name, in full.
    pub(in crate::play) fn name_of(&self, input: Input) -> String {
        self.input_slot(input)
            .map_or_else(String::new, |slot| self.full_name(slot))
    }

    #[inline]
    pub(super) fn input_slot(&self, input: Input) -> Option<u32> {
        Some(self.state.store.table.columns()[self.inputs.column(input)?].slot)
    }
}

impl Look<'_> {
    #[inline]
    pub(in crate::play) fn entity(self) -> handle::Entity {
        self.herd.entities()[self.row]
    }
}
