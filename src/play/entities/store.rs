//! A herd's values: a table with a row for each entity, and one of scratch for a block of them.

use std::ops::Range;

use super::program::Outlet;
use crate::play::runtime::{Column, Rows, Table};
use crate::value::cell::Cell;

/// The rows that go through a whole frame together, while their columns are in the cache.
pub(super) const TILE: usize = 256;

#[derive(Default)]
pub(super) struct Store {
    pub table: Table,
    /// Shared by all tiles, since a frame writes its columns before it reads them.
    pub scratch: Table,
    /// The slots that later frames depend on, and so are saved.
    pub saved: Vec<u32>,
}

impl Store {
    /// Gives the index of a column that is saved, which is added if the slot has none.
    pub fn add_saved(&mut self, column: Column) -> usize {
        if self.table.index(column.slot).is_none() {
            self.saved.push(column.slot);
        }
        self.table.add(column)
    }

    /// The column of a name that the host sets, which is added if the type has none.
    pub fn ensure(&mut self, slot: u32) -> usize {
        self.add_saved(Column::cells(slot))
    }

    /// Adds a row with each column's initial value, and gives its index.
    pub fn push(&mut self) -> usize {
        let row = self.table.extend(1).start;
        self.table.reset(row);
        self.scratch.extend(usize::from(row < TILE));
        row
    }

    /// Moves the last row into the place of another.
    pub fn swap_remove(&mut self, row: usize) {
        self.table.remove(&[row as u32]);
        if self.table.len() < TILE {
            self.scratch.remove(&[self.table.len() as u32]);
        }
    }

    pub fn get(&self, slot: u32, row: usize) -> Cell {
        let lanes = self.lanes(slot, row / TILE);
        lanes.get(row % TILE).copied().unwrap_or(Cell::UNSET)
    }

    pub fn set(&mut self, slot: u32, row: usize, cell: Cell) {
        if let Some(lane) = self.lanes_mut(slot, row / TILE).get_mut(row % TILE) {
            *lane = cell;
        }
    }

    pub fn read(&self, outlet: Outlet, row: usize) -> Cell {
        match outlet {
            Outlet::Constant(cell) => cell,
            Outlet::Column(slot) => self.get(slot, row),
        }
    }

    pub fn range(&self, tile: usize) -> Range<usize> {
        tile * TILE..self.table.len().min(tile * TILE + TILE)
    }

    /// A slot's cells in one tile, or none if it has no column.
    pub fn lanes(&self, slot: u32, tile: usize) -> &[Cell] {
        let range = self.range(tile);
        match self.table.index(slot) {
            Some(index) => &self.table.at(index)[range],
            None => self
                .scratch
                .column(slot)
                .get(..range.len())
                .unwrap_or_default(),
        }
    }

    pub fn lanes_mut(&mut self, slot: u32, tile: usize) -> &mut [Cell] {
        let range = self.range(tile);
        match self.table.index(slot) {
            Some(index) => &mut self.table.at_mut(index)[range],
            None => self
                .scratch
                .column_mut(slot)
                .get_mut(..range.len())
                .unwrap_or_default(),
        }
    }

    pub fn rows(&mut self, tile: usize) -> [Rows<'_>; 2] {
        let range = self.range(tile);
        let scratch = Rows {
            table: &mut self.scratch,
            range: 0..range.len(),
        };
        let table = &mut self.table;
        [Rows { table, range }, scratch]
    }
}
