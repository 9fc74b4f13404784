//! Entities, emitters or particles, as columns of cells in one allocation.

use std::ops::Range;

pub(in crate::play) use crate::backend::kernels::LANES;
use crate::backend::simd::differing_lanes;
use crate::batch::Block;
use crate::ir::Trust;
use crate::value::cell::Cell;

const NO_COLUMN: u32 = u32::MAX;

/// Whether so much room should be given back. A little is always kept, for the next burst.
pub(in crate::play) fn is_wasteful(rows: usize, room: usize) -> bool {
    room > 1 << 18 && rows < room / 16
}

/// Moves the last elements into the places of some rows, which are given in increasing order.
pub(in crate::play) fn fill_holes<T: Clone>(column: &mut [T], rows: &[u32]) {
    for (&row, last) in rows.iter().rev().zip((0..column.len()).rev()) {
        column[row as usize] = column[last].clone();
    }
}

/// Moves elements forward over some rows, which are given in increasing order.
pub(in crate::play) fn close_gaps<T: Copy>(column: &mut [T], rows: &[u32]) {
    for (gaps, &row) in rows.iter().enumerate() {
        let end = rows.get(gaps + 1).map_or(column.len(), |&it| it as usize);
        if row as usize + 1 < end {
            column.copy_within(row as usize + 1..end, row as usize - gaps);
        }
    }
}

#[derive(Clone, Copy)]
pub(in crate::play) struct Column {
    pub slot: u32,
    /// What a row has when it is reset.
    pub initial: Cell,
    /// Whether it only ever holds numbers, which a pass reads and writes faster than other cells.
    pub is_numbers: bool,
    /// Whether a row's value outlasts the pass that it is written for, and so moves with the row.
    pub lasts: bool,
    /// What a pass may assume of its cells.
    pub trust: Trust,
}

impl Column {
    pub fn numbers(slot: u32, initial: f32) -> Self {
        Self {
            slot,
            initial: Cell::from(initial),
            is_numbers: true,
            lasts: true,
            trust: Trust::None,
        }
    }

    /// A column for any value that fits a cell, which starts unset.
    pub fn cells(slot: u32) -> Self {
        Self {
            slot,
            initial: Cell::UNSET,
            is_numbers: false,
            lasts: true,
            trust: Trust::None,
        }
    }

    /// A cell as this column holds it.
    #[inline]
    pub fn admit(self, cell: Cell) -> Cell {
        match self.is_numbers {
            true => Cell::from(cell.float()),
            false => cell,
        }
    }
}

/// Each column starts on a cache line, and has at least [`LANES`] rows of padding after its last,
/// so a pass never needs a mask for the table's last rows.
#[derive(Default)]
pub(in crate::play) struct Table {
    columns: Vec<Column>,
    /// The index of each slot's column.
    indices: Vec<u32>,
    cells: Vec<Cell>,
    /// Where the first column starts in `cells`.
    start: usize,
    /// The room in each column, with its padding.
    stride: usize,
    len: usize,
}

impl Table {
    pub fn new(columns: impl IntoIterator<Item = Column>) -> Self {
        let mut table = Self::default();
        columns.into_iter().for_each(|column| _ = table.add(column));
        table
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// How many rows it has room for.
    pub fn capacity(&self) -> usize {
        self.stride.saturating_sub(LANES)
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The index of a slot's column.
    #[inline]
    pub fn index(&self, slot: u32) -> Option<usize> {
        let index = *self.indices.get(slot as usize)?;
        (index != NO_COLUMN).then_some(index as usize)
    }

    /// Gives the index of the slot's column, which is added if there is none. Passes stay bound.
    pub fn add(&mut self, column: Column) -> usize {
        if let Some(index) = self.index(column.slot) {
            return index;
        }
        let (slot, index) = (column.slot as usize, self.columns.len());
        if self.start + (index + 1) * self.stride > self.cells.len() {
            self.reallocate(self.stride, index + index / 8 + 4);
        }
        self.indices
            .resize(self.indices.len().max(slot + 1), NO_COLUMN);
        self.indices[slot] = index as u32;
        self.columns.push(column);
        self.at_mut(index).fill(column.initial);
        index
    }

    /// Makes a slot's column one that [lasts](Column::lasts), with this cell in each row.
    pub fn keep(&mut self, slot: u32, cell: Cell) {
        if let Some(index) = self.index(slot) {
            self.columns[index].lasts = true;
            self.at_mut(index).fill(cell);
        }
    }

    /// The column with an index.
    #[inline]
    pub fn at(&self, index: usize) -> &[Cell] {
        &self.cells[self.start + index * self.stride..][..self.len]
    }

    #[inline]
    pub fn at_mut(&mut self, index: usize) -> &mut [Cell] {
        &mut self.cells[self.start + index * self.stride..][..self.len]
    }

    /// One cell of the column with an index, which may be in the padding.
    #[inline(always)]
    pub fn cell(&self, index: usize, row: usize) -> Cell {
        self.cells[self.start + index * self.stride + row]
    }

    /// A chunk of a column from a row on, which may reach into the padding.
    #[inline]
    pub fn padded(&self, index: usize, row: usize) -> &[Cell; LANES] {
        let start = self.start + index * self.stride + row;
        let chunk = self.cells[start..].first_chunk();
        chunk.expect("each column has its padding")
    }

    #[inline]
    pub fn padded_mut(&mut self, index: usize, row: usize) -> &mut [Cell; LANES] {
        let start = self.start + index * self.stride + row;
        let chunk = self.cells[start..].first_chunk_mut();
        chunk.expect("each column has its padding")
    }

    /// Changes a column's initial value, and each cell that still has it.
    pub fn set_initial(&mut self, index: usize, initial: Cell) {
        let old = std::mem::replace(&mut self.columns[index].initial, initial);
        let cells = self.at_mut(index).iter_mut();
        cells
            .filter(|cell| **cell == old)
            .for_each(|cell| *cell = initial);
    }

    /// A slot's cells, or none if it has no column.
    #[inline]
    pub fn column(&self, slot: u32) -> &[Cell] {
        self.index(slot).map_or(&[], |index| self.at(index))
    }

    #[inline]
    pub fn column_mut(&mut self, slot: u32) -> &mut [Cell] {
        self.index(slot).map_or(&mut [], |index| self.at_mut(index))
    }

    /// A slot's cells with the padding after them. It must have a column.
    #[inline]
    pub fn padded_column(&self, slot: u32) -> &[Cell] {
        let index = self.indices[slot as usize] as usize;
        &self.cells[self.start + index * self.stride..][..self.stride]
    }

    /// All its cells from the first column on, and how far apart the columns start.
    #[inline]
    pub fn cells(&self) -> (&[Cell], usize) {
        (&self.cells[self.start..], self.stride)
    }

    /// One row of the columns from an index on.
    #[inline]
    pub fn row_mut(&mut self, row: usize, first: usize) -> impl Iterator<Item = &mut Cell> {
        let cells = &mut self.cells[self.start + first * self.stride + row..];
        cells.iter_mut().step_by(self.stride)
    }

    /// A slot that has no column is unset.
    #[inline]
    pub fn get(&self, slot: u32, row: usize) -> Cell {
        self.column(slot).get(row).copied().unwrap_or(Cell::UNSET)
    }

    /// Does nothing without a column.
    #[inline]
    pub fn set(&mut self, slot: u32, row: usize, cell: impl Into<Cell>) {
        if let Some(old) = self.column_mut(slot).get_mut(row) {
            *old = cell.into();
        }
    }

    /// All the cells that may be more than numbers.
    pub fn values(&self) -> impl Iterator<Item = Cell> {
        let columns = self
            .columns
            .iter()
            .enumerate()
            .filter(|(_, column)| !column.is_numbers);
        columns.flat_map(|(index, _)| self.at(index)).copied()
    }

    /// Lists the rows whose cell is not 0.
    pub fn find(&self, slot: u32, rows: &mut Vec<u32>) {
        rows.clear();
        self.find_in(slot, 0..self.len, rows);
    }

    /// Adds those of a range of rows whose cell is not 0.
    pub fn find_in(&self, slot: u32, range: Range<usize>, rows: &mut Vec<u32>) {
        let Some(index) = self.index(slot) else {
            return;
        };
        let cells = &self.cells[self.start + index * self.stride + range.start..];
        let chunks = &cells.as_chunks::<LANES>().0[..range.len().div_ceil(LANES)];
        for (four, first) in chunks.chunks(4).zip((range.start..).step_by(4 * LANES)) {
            let add =
                |mask: u64, chunk| mask << LANES | u64::from(differing_lanes(chunk, Cell::ZERO));
            let mut mask = four.iter().rfold(0, add)
                & u64::MAX >> (first + 4 * LANES).saturating_sub(range.end);
            while mask != 0 {
                rows.push(first as u32 + mask.trailing_zeros());
                mask &= mask - 1;
            }
        }
    }

    /// Adds rows, whose cells hold anything.
    pub fn extend(&mut self, count: usize) -> Range<usize> {
        let rows = self.len..self.len + count;
        self.reserve(rows.end);
        self.len = rows.end;
        rows
    }

    /// Gives a row each column's initial value.
    pub fn reset(&mut self, row: usize) {
        assert!(row < self.len);
        let columns = self.cells[self.start..].chunks_exact_mut(self.stride);
        for (cells, column) in columns.zip(&self.columns) {
            cells[row] = column.initial;
        }
    }

    /// Makes room for this many rows in all, with some to spare.
    pub fn reserve(&mut self, rows: usize) {
        if rows > self.capacity() {
            self.resize(rows + rows / 2);
        }
    }

    /// Removes rows, given in increasing order, by moving the last ones into their places.
    pub fn remove(&mut self, rows: &[u32]) {
        self.remove_by(rows, fill_holes);
    }

    /// Removes one row, by moving the last into its place.
    #[inline]
    pub fn swap_remove(&mut self, row: usize) {
        self.len -= 1;
        for index in 0..self.columns.len() {
            let first = self.start + index * self.stride;
            self.cells[first + row] = self.cells[first + self.len];
        }
    }

    /// Like `remove`, but the other rows keep their order.
    pub fn remove_in_order(&mut self, rows: &[u32]) {
        self.remove_by(rows, close_gaps);
    }

    /// Drops the rows from one on, and keeps their memory.
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    #[inline]
    fn remove_by(&mut self, rows: &[u32], close: impl Fn(&mut [Cell], &[u32])) {
        if rows.is_empty() {
            return;
        }
        let columns = self.cells[self.start..].chunks_exact_mut(self.stride);
        for (cells, _) in columns
            .zip(&self.columns)
            .filter(|(_, column)| column.lasts)
        {
            close(&mut cells[..self.len], rows);
        }
        self.len -= rows.len();
        if is_wasteful(self.len, self.stride) {
            self.resize(self.len * 2);
        }
    }

    /// Gives back the memory that its rows do not need.
    pub fn trim(&mut self) {
        match self.len {
            0 => (self.cells, self.start, self.stride) = (Vec::new(), 0, 0),
            len => self.resize(len),
        }
    }

    /// Its columns with their padding, for a pass that starts at a row.
    #[inline]
    pub fn block(&mut self, first_row: usize) -> Block<'_> {
        Block {
            cells: &mut self.cells[self.start..],
            stride: self.stride,
            first_row,
        }
    }

    fn resize(&mut self, rows: usize) {
        // With an odd count of cache lines between them, columns do not crowd into the same sets.
        let lines = (rows.div_ceil(LANES) + 1) | 1;
        self.reallocate(lines * LANES, self.columns.len());
    }

    #[cold]
    fn reallocate(&mut self, stride: usize, width: usize) {
        let mut cells = vec![Cell::ZERO; stride * width + LANES];
        let start = cells.as_ptr().addr().wrapping_neg() / size_of::<Cell>() % LANES;
        for index in 0..self.columns.len() {
            cells[start + index * stride..][..self.len].copy_from_slice(self.at(index));
        }
        (self.cells, self.start, self.stride) = (cells, start, stride);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbers(table: &Table, slot: u32) -> Vec<f32> {
        table
            .column(slot)
            .iter()
            .map(|cell| cell.number())
            .collect()
    }

    #[test]
    fn values_outlast_growth_new_columns_and_removals() {
        let mut table = Table::new([Column::numbers(7, 0.0)]);
        for row in 0..100 {
            table.extend(1);
            table.set(7, row, row as f32);
            table.add(Column::numbers(100 + row as u32, 5.0));
            assert!(table.stride >= table.len() + LANES);
            assert_eq!(table.at(0).as_ptr().addr() % 64, 0);
        }
        table.remove(&Vec::from_iter((1..98).filter(|&row| row != 50)));
        let mut left = numbers(&table, 7);
        left.sort_by(f32::total_cmp);
        assert_eq!(left, [0.0, 50.0, 98.0, 99.0]);
        assert_eq!(numbers(&table, 199), [5.0; 4]);
        assert_eq!(table.get(8, 0), Cell::UNSET);
    }
}
