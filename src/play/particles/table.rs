//! The emitters or the particles of one effect, as columns of cells in one allocation.

use std::mem;
use std::ops::Range;

use crate::value::cell::Cell;

/// The cells of one cache line.
const LINE: usize = 16;

/// Whether so much room should be given back. A little is always kept, for the next burst.
pub(super) fn is_wasteful(rows: usize, room: usize) -> bool {
    room > 1 << 18 && rows < room / 16
}

#[derive(Clone, Copy)]
pub(super) struct Column {
    pub slot: u32,
    /// Whether a row's value matters after the run that it is filled for.
    pub lasts: bool,
    /// Whether it only ever holds numbers, which a batch reads and writes faster than other cells.
    pub is_numbers: bool,
    /// Whether every row has the same value, which is not stored here until the column is woken.
    pub is_asleep: bool,
}

pub(super) struct Table {
    /// In the order of their slots, so that a struct comes before its members.
    columns: Vec<Column>,
    /// For each slot, its column if it has one.
    indices: Vec<Option<u32>>,
    cells: Vec<Cell>,
    /// Where the first column starts, which is at a cache line.
    start: usize,
    /// The room in each column.
    stride: usize,
    /// For each row, the index of its emitter's handle.
    pub owners: Vec<u32>,
}

impl Table {
    pub fn new(columns: Vec<Column>) -> Self {
        let mut indices = vec![None; columns.last().map_or(0, |last| last.slot as usize + 1)];
        for (column, index) in columns.iter().zip(0..) {
            indices[column.slot as usize] = Some(index);
        }
        Self {
            columns,
            indices,
            cells: Vec::new(),
            start: 0,
            stride: 0,
            owners: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.owners.len()
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// Where a slot's column lies in `cells`.
    #[inline]
    fn span(&self, slot: u32) -> Option<Range<usize>> {
        let index = (*self.indices.get(slot as usize)?)? as usize;
        let start = self.start + index * self.stride;
        Some(start..start + self.len())
    }

    /// What a cell of an emitter becomes in this table's column for the same slot.
    #[inline]
    pub fn converter(&self, slot: u32) -> impl Fn(Cell) -> Cell + use<> {
        let index = self.indices.get(slot as usize).copied().flatten();
        let is_numbers = index.is_some_and(|index| self.columns[index as usize].is_numbers);
        move |cell| {
            if is_numbers {
                Cell::from(cell.float())
            } else {
                cell
            }
        }
    }

    /// Begins to store a column, if it is asleep.
    pub fn wake(&mut self, slot: u32, cell: Cell) {
        let column = self.columns.iter_mut().find(|column| column.slot == slot);
        if column.is_some_and(|column| mem::take(&mut column.is_asleep)) {
            self.column_mut(slot).fill(cell);
        }
    }

    /// Gives a row of each column no value.
    pub fn reset(&mut self, row: usize) {
        let columns = self.cells[self.start..].chunks_exact_mut(self.stride);
        for (cells, column) in columns.zip(&self.columns) {
            cells[row] = if column.is_numbers {
                Cell::ZERO
            } else {
                Cell::UNSET
            };
        }
    }

    /// A slot's cells, or none if it has no column.
    #[inline]
    pub fn column(&self, slot: u32) -> &[Cell] {
        &self.cells[self.span(slot).unwrap_or_default()]
    }

    #[inline]
    pub fn column_mut(&mut self, slot: u32) -> &mut [Cell] {
        self.with_owners(slot).0
    }

    #[inline]
    pub fn with_owners(&mut self, slot: u32) -> (&mut [Cell], &[u32]) {
        let span = self.span(slot).unwrap_or_default();
        (&mut self.cells[span], &self.owners)
    }

    /// These rows of every column, and their owners.
    #[inline]
    pub fn slices(&mut self, rows: Range<usize>) -> (impl Iterator<Item = &mut [Cell]>, &[u32]) {
        let owners = &self.owners[rows.clone()];
        let columns = self.cells[self.start..].chunks_exact_mut(self.stride.max(1));
        (columns.map(move |column| &mut column[rows.clone()]), owners)
    }

    /// A cell as a number, which is 0 without a column.
    #[inline]
    pub fn get(&self, slot: u32, row: usize) -> f32 {
        self.column(slot).get(row).map_or(0.0, |cell| cell.number())
    }

    /// Does nothing without a column.
    #[inline]
    pub fn set(&mut self, slot: u32, row: usize, cell: impl Into<Cell>) {
        if let Some(old) = self.column_mut(slot).get_mut(row) {
            *old = cell.into();
        }
    }

    #[inline]
    pub fn vector(&self, slots: [u32; 3], row: usize) -> [f32; 3] {
        slots.map(|slot| self.get(slot, row))
    }

    #[inline]
    pub fn set_vector(&mut self, slots: [u32; 3], row: usize, vector: [f32; 3]) {
        for (slot, part) in slots.into_iter().zip(vector) {
            self.set(slot, row, part);
        }
    }

    /// Lists the rows whose cell is not 0.
    pub fn find(&self, slot: u32, rows: &mut Vec<u32>) {
        rows.clear();
        let (lines, rest) = self.column(slot).as_chunks::<LINE>();
        let mut search = |cells: &[Cell], first: usize| {
            let found = (cells.iter().zip(first as u32..)).filter(|(cell, _)| cell.bits() != 0);
            rows.extend(found.map(|(_, row)| row));
        };
        for (index, line) in lines.iter().enumerate() {
            if line.iter().fold(0, |any, cell| any | cell.bits()) != 0 {
                search(line, index * LINE);
            }
        }
        search(rest, lines.len() * LINE);
    }

    /// Adds rows for one emitter. Their cells hold anything.
    pub fn extend(&mut self, owner: u32, count: usize) -> Range<usize> {
        let rows = self.len()..self.len() + count;
        self.reserve(rows.end);
        self.owners.resize(rows.end, owner);
        rows
    }

    /// Makes room for this many rows in all, with some to spare.
    pub fn reserve(&mut self, rows: usize) {
        if rows > self.stride {
            self.move_to(rows + rows / 2);
        }
    }

    /// Removes rows, given in increasing order, by moving the last ones into their places.
    pub fn remove(&mut self, rows: &[u32]) {
        fn fill_holes<T: Copy>(column: &mut [T], rows: &[u32]) {
            for (&row, last) in rows.iter().rev().zip((0..column.len()).rev()) {
                column[row as usize] = column[last];
            }
        }
        if rows.is_empty() {
            return;
        }
        let len = self.len();
        let columns = self.cells[self.start..].chunks_exact_mut(self.stride);
        for (cells, column) in columns.zip(&self.columns) {
            if column.lasts && !column.is_asleep {
                fill_holes(&mut cells[..len], rows);
            }
        }
        fill_holes(&mut self.owners, rows);
        self.owners.truncate(len - rows.len());
        if is_wasteful(self.len(), self.stride) {
            self.move_to(self.len() * 2);
        }
    }

    pub fn clear(&mut self) {
        self.owners.clear();
        self.move_to(0);
    }

    /// How many rows it has room for.
    pub fn capacity(&self) -> usize {
        self.stride
    }

    #[cold]
    fn move_to(&mut self, rows: usize) {
        // With an odd count of lines between them, columns do not crowd into the same cache sets.
        let stride = (rows.div_ceil(LINE).max(2) | 1) * LINE;
        let mut cells = vec![Cell::ZERO; stride * self.columns.len() + LINE];
        let start = cells.as_ptr().addr().wrapping_neg() / size_of::<Cell>() % LINE;
        for (new, column) in cells[start..].chunks_exact_mut(stride).zip(&self.columns) {
            if column.lasts && !column.is_asleep {
                new[..self.len()].copy_from_slice(self.column(column.slot));
            }
        }
        self.owners.shrink_to(stride);
        self.owners.reserve_exact(stride - self.len());
        (self.cells, self.start, self.stride) = (cells, start, stride);
    }
}
