//! The strings and the boxes that a herd's entities hold.
//!
//! They are all in one heap, which has no limit of its own. Each entity has one on the boxes that
//! Molang has made for it, so what one keeps never changes what another may.

use super::held::Held;
use super::state::State;
use crate::state::Texts;

impl State {
    #[inline]
    pub fn texts(&self) -> &Texts {
        &self.workspace.context.registry.texts
    }

    /// Frees what no entity has any longer, if enough is new to pay for that. Every cell that is still
    /// needed must be in a column, or in a stop expression.
    #[inline]
    pub fn collect_if_due(&mut self) {
        if self.may_have_garbage {
            self.look_for_garbage();
        }
    }

    #[inline(never)]
    fn look_for_garbage(&mut self) {
        let (texts, table) = (&self.workspace.context.registry.texts, &self.store.table);
        if texts.is_collection_due(|| table.len() * table.columns().len()) {
            texts.collect(
                table
                    .values()
                    .chain(self.stop_constants.values().flatten().copied()),
            );
            self.resources.retain(|&cell, _| texts.knows(cell));
            self.bodies.all_held().for_each(Held::forget);
        }
        (self.has_boxes, self.may_have_garbage) = (texts.has_boxes(), false);
    }

    /// Must be called whenever something may have been added to the heap.
    #[inline]
    pub fn note_new_values(&mut self) {
        (self.has_boxes, self.may_have_garbage) = (self.texts().has_boxes(), true);
    }

    /// The memory of the boxes in a row of some columns.
    pub fn box_bytes<'a>(&self, columns: impl IntoIterator<Item = &'a u32>, row: usize) -> usize {
        let cells = columns
            .into_iter()
            .map(|&it| self.store.table.cell(it as usize, row));
        cells.map(|cell| self.texts().box_bytes(cell)).sum()
    }
}
