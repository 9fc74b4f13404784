//! A herd's values: a table with a row for each entity, and one of scratch for a tile of them.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::backend::simd::differing_lanes;
use crate::batch::Block;
use crate::play::runtime::{Column, LANES, Rows, Table};
use crate::value::cell::Cell;

/// How many rows go through a whole frame together, while their columns are in the cache.
pub(super) const TILE: usize = 16 * LANES;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum ColumnId {
    Own(u32),
    Scratch(u32),
}

/// A value that is the same for all entities, or else has a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operand {
    Constant(Cell),
    Column(ColumnId),
}

impl Operand {
    pub fn number(number: f32) -> Self {
        Self::Constant(Cell::from(number))
    }

    pub fn column(self) -> Option<ColumnId> {
        match self {
            Self::Constant(_) => None,
            Self::Column(column) => Some(column),
        }
    }
}

/// Some of a chunk's rows, with a bit for each. It iterates over their places in the chunk.
#[derive(Clone, Copy)]
pub(super) struct Lanes(pub u32);

impl Lanes {
    #[inline(always)]
    fn first(count: usize) -> Self {
        Self((1 << count) - 1)
    }
}

impl Iterator for Lanes {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let lane = (self.0 != 0).then(|| self.0.trailing_zeros() as usize);
        self.0 &= self.0.wrapping_sub(1);
        lane
    }
}

/// A range of rows that is given to it must lie within one tile.
#[derive(Default)]
pub(super) struct Store {
    pub table: Table,
    /// Shared by all tiles, since a frame writes these columns before it reads them.
    pub scratch: Table,
    /// For each of the table's columns, whether later frames depend on it, and so it is saved.
    is_saved: Vec<bool>,
    /// The table's columns in which Molang may put a box.
    pub assigned: BTreeSet<u32>,
}

impl Store {
    /// Gives the index of a slot's column in the table, which is added if there is none.
    pub fn add(&mut self, column: Column, is_saved: bool) -> u32 {
        let index = self.table.add(column);
        if index == self.is_saved.len() {
            self.is_saved.push(is_saved);
        }
        index as u32
    }

    /// The same for a name that the host or the pack sets.
    pub fn add_variable(&mut self, slot: u32) -> u32 {
        self.add(Column::cells(slot), true)
    }

    pub fn is_saved(&self, index: usize) -> bool {
        self.is_saved[index]
    }

    /// A slot's column, which is added to the scratch if it has none.
    pub fn column_of(&mut self, slot: u32) -> ColumnId {
        match self.table.index(slot) {
            Some(index) => ColumnId::Own(index as u32),
            None => ColumnId::Scratch(self.scratch.add(Column::numbers(slot, 0.0)) as u32),
        }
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

    #[inline]
    pub fn cells(&self, column: ColumnId, rows: Range<usize>) -> &[Cell] {
        match column {
            ColumnId::Own(index) => &self.table.at(index as usize)[rows],
            ColumnId::Scratch(index) => &self.scratch.at(index as usize)[in_tile(rows)],
        }
    }

    #[inline]
    pub fn cells_mut(&mut self, column: ColumnId, rows: Range<usize>) -> &mut [Cell] {
        match column {
            ColumnId::Own(index) => &mut self.table.at_mut(index as usize)[rows],
            ColumnId::Scratch(index) => &mut self.scratch.at_mut(index as usize)[in_tile(rows)],
        }
    }

    #[inline(always)]
    pub fn get(&self, column: ColumnId, row: usize) -> Cell {
        match column {
            ColumnId::Own(index) => self.table.cell(index as usize, row),
            ColumnId::Scratch(index) => self.scratch.cell(index as usize, row % TILE),
        }
    }

    #[inline]
    pub fn set(&mut self, column: ColumnId, row: usize, cell: impl Into<Cell>) {
        self.cells_mut(column, row..row + 1)[0] = cell.into();
    }

    #[inline(always)]
    pub fn read(&self, operand: Operand, row: usize) -> Cell {
        match operand {
            Operand::Constant(cell) => cell,
            Operand::Column(column) => self.get(column, row),
        }
    }

    /// A chunk of a column from a row on, which may reach past the last row.
    #[inline(always)]
    pub fn chunk(&self, column: ColumnId, row: usize) -> &[Cell; LANES] {
        match column {
            ColumnId::Own(index) => self.table.padded(index as usize, row),
            ColumnId::Scratch(index) => self.scratch.padded(index as usize, row % TILE),
        }
    }

    /// Those of no more than a chunk of rows that have another cell than the usual one.
    #[inline(always)]
    pub fn other_than(&self, usual: Cell, column: ColumnId, rows: Range<usize>) -> Lanes {
        Lanes(differing_lanes(self.chunk(column, rows.start), usual) & Lanes::first(rows.len()).0)
    }

    /// Those of no more than a chunk of rows in which a gate is open.
    #[inline(always)]
    pub fn open(&self, gate: Operand, rows: Range<usize>) -> Lanes {
        match gate {
            Operand::Constant(Cell::ZERO) => Lanes(0),
            Operand::Constant(_) => Lanes::first(rows.len()),
            Operand::Column(column) => self.other_than(Cell::ZERO, column, rows),
        }
    }

    #[inline(always)]
    pub fn is_any_other_than(&self, usual: Cell, column: ColumnId, rows: Range<usize>) -> bool {
        chunks(rows).any(|chunk| self.other_than(usual, column, chunk).0 != 0)
    }

    /// The first stretch of chunks in each of which a gate is open for some row. It leaves in `rows` what
    /// comes after that.
    #[inline(always)]
    pub fn next_open_chunks(&self, gate: Operand, rows: &mut Range<usize>) -> Option<Range<usize>> {
        let mut start = None;
        while rows.start < rows.end {
            let chunk = rows.start..rows.end.min(rows.start + LANES);
            rows.start = chunk.end;
            match (self.open(gate, chunk.clone()).0 != 0, start) {
                (true, None) => start = Some(chunk.start),
                (false, Some(start)) => return Some(start..chunk.start),
                _ => {}
            }
        }
        Some(start?..rows.end)
    }

    /// Fills a column of the scratch for this many rows, and up to a whole chunk.
    #[inline]
    pub fn fill_chunks(&mut self, column: ColumnId, rows: usize, cell: Cell) {
        if let ColumnId::Scratch(index) = column {
            for chunk in 0..rows.div_ceil(LANES) {
                *self.scratch.padded_mut(index as usize, chunk * LANES) = [cell; LANES];
            }
        }
    }

    /// Fills some rows of a column from an operand.
    pub fn copy(&mut self, from: Operand, to: ColumnId, rows: Range<usize>) {
        let mut cells = [Cell::ZERO; LANES];
        for chunk in chunks(rows) {
            let cells = &mut cells[..chunk.len()];
            match from {
                Operand::Constant(cell) => cells.fill(cell),
                Operand::Column(from) => cells.copy_from_slice(self.cells(from, chunk.clone())),
            }
            self.cells_mut(to, chunk).copy_from_slice(cells);
        }
    }

    /// What a pass runs over.
    #[inline]
    pub fn rows(&mut self, range: Range<usize>) -> [Rows<'_>; 2] {
        let scratch = Rows {
            table: &mut self.scratch,
            range: in_tile(range.clone()),
        };
        let table = &mut self.table;
        [Rows { table, range }, scratch]
    }

    /// The same as whole blocks, and the rows' place in their tile.
    #[inline(always)]
    pub fn blocks(&mut self, rows: Range<usize>) -> ([Block<'_>; 2], Range<usize>) {
        (
            [
                self.table.block(rows.start - rows.start % TILE),
                self.scratch.block(0),
            ],
            in_tile(rows),
        )
    }

    /// The chunk of [`LANES`] rows that a row is in.
    pub fn chunk_of(&self, row: usize) -> Range<usize> {
        let start = row - row % LANES;
        start..self.table.len().min(start + LANES)
    }
}

#[inline]
fn in_tile(rows: Range<usize>) -> Range<usize> {
    rows.start % TILE..rows.start % TILE + (rows.end - rows.start)
}

/// Cuts rows into pieces of [`LANES`], and what is left.
#[inline(always)]
pub(super) fn chunks(mut rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let chunk = rows.start..rows.end.min(rows.start + LANES);
        rows.start = chunk.end;
        (!chunk.is_empty()).then_some(chunk)
    })
}
