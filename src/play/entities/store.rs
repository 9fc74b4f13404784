//! A herd's values, as columns that are cut into tiles.

use super::program::Outlet;
use crate::value::cell::Cell;

/// The rows that go through a whole frame together, while their columns are in the cache. It is
/// an odd number of cache lines, so that one row's cells do not all compete for the same few.
pub(super) const TILE: usize = 17 * LINE;

/// Cells in a cache line.
pub(super) const LINE: usize = 16;

/// Which column each slot has.
#[derive(Clone, Default)]
pub(super) struct Layout {
    homes: Vec<Option<Home>>,
    /// Those that each entity has for itself.
    pub columns: Vec<Column>,
    /// How many are shared by all tiles, since a frame writes them before it reads them.
    scratch: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Home {
    Own(usize),
    Scratch(usize),
}

#[derive(Clone, Copy)]
pub(super) struct Column {
    pub slot: u32,
    pub initial: Cell,
    /// Whether later frames depend on it, and so it is saved.
    pub is_state: bool,
}

impl Layout {
    #[inline]
    pub fn home(&self, slot: u32) -> Option<Home> {
        *self.homes.get(slot as usize)?
    }

    /// The index of the entities' own column for a slot.
    #[inline]
    pub fn own(&self, slot: u32) -> Option<usize> {
        match self.home(slot)? {
            Home::Own(column) => Some(column),
            Home::Scratch(_) => None,
        }
    }

    /// Does nothing if the slot has a column already.
    pub fn add(&mut self, column: Column) {
        if self.settle(column.slot, Home::Own(self.columns.len())) {
            self.columns.push(column);
        }
    }

    pub fn add_scratch(&mut self, slot: u32) {
        self.scratch += usize::from(self.settle(slot, Home::Scratch(self.scratch)));
    }

    fn settle(&mut self, slot: u32, home: Home) -> bool {
        let is_new = self.home(slot).is_none();
        if is_new {
            (self.homes).resize(self.homes.len().max(slot as usize + 1), None);
            self.homes[slot as usize] = Some(home);
        }
        is_new
    }
}

/// Cells that start on a cache line.
#[derive(Default)]
struct Tile {
    cells: Vec<Cell>,
    start: usize,
}

impl Tile {
    fn new(len: usize) -> Self {
        let cells = vec![Cell::ZERO; len + LINE];
        let start = cells.as_ptr().align_offset(LINE * size_of::<Cell>()) % LINE;
        Self { cells, start }
    }
}

pub(super) struct Store {
    pub layout: Layout,
    tiles: Vec<Tile>,
    scratch: Tile,
    /// The room in a column, which is `TILE` in all but a small herd.
    stride: usize,
    /// The room for columns in a tile.
    width: usize,
    rows: usize,
}

impl Store {
    pub fn new(layout: Layout) -> Self {
        Self {
            width: layout.columns.len(),
            layout,
            tiles: Vec::new(),
            scratch: Tile::default(),
            stride: 0,
            rows: 0,
        }
    }

    pub fn stride(&self) -> usize {
        self.stride
    }

    /// Adds a row with each column's initial value, and gives its index.
    pub fn push(&mut self) -> usize {
        if self.rows == self.stride && self.stride < TILE {
            self.reshape((2 * self.stride + LINE).min(TILE), self.width);
        }
        if self.rows == self.tiles.len() * self.stride {
            self.tiles.push(Tile::new(self.width * self.stride));
        }
        self.rows += 1;
        self.reset(self.rows - 1);
        self.rows - 1
    }

    pub fn reset(&mut self, row: usize) {
        for column in 0..self.layout.columns.len() {
            *self.own_mut(column, row) = self.layout.columns[column].initial;
        }
    }

    /// Moves the last row into the place of another.
    pub fn swap_remove(&mut self, row: usize) {
        self.rows -= 1;
        for column in 0..self.layout.columns.len() {
            *self.own_mut(column, row) = self.own(column, self.rows);
        }
        // One spare tile stays, so that a count that hovers does not allocate.
        self.tiles.truncate(self.rows / TILE + 2);
    }

    /// The column of a name that the host sets, which is added if the type has none.
    pub fn ensure(&mut self, slot: u32) -> usize {
        if let Some(column) = self.layout.own(slot) {
            return column;
        }
        let column = self.layout.columns.len();
        if column == self.width {
            self.reshape(self.stride, self.width + self.width / 8 + 4);
        }
        self.layout.add(Column {
            slot,
            initial: Cell::UNSET,
            is_state: true,
        });
        (0..self.rows).for_each(|row| *self.own_mut(column, row) = Cell::UNSET);
        column
    }

    fn reshape(&mut self, stride: usize, width: usize) {
        for tile in &mut self.tiles {
            let old = std::mem::replace(tile, Tile::new(width * stride));
            let from = old.cells[old.start..].chunks_exact(self.stride);
            let to = tile.cells[tile.start..].chunks_exact_mut(stride);
            for (from, to) in from.zip(to).take(self.width) {
                to[..from.len()].copy_from_slice(from);
            }
        }
        self.scratch = Tile::new(self.layout.scratch * stride);
        (self.stride, self.width) = (stride, width);
    }

    #[inline]
    pub fn own(&self, column: usize, row: usize) -> Cell {
        let tile = &self.tiles[row / TILE];
        tile.cells[tile.start + column * self.stride + row % TILE]
    }

    #[inline]
    pub fn own_mut(&mut self, column: usize, row: usize) -> &mut Cell {
        let tile = &mut self.tiles[row / TILE];
        &mut tile.cells[tile.start + column * self.stride + row % TILE]
    }

    /// A slot that has no column is unset.
    #[inline]
    pub fn get(&self, slot: u32, row: usize) -> Cell {
        let lanes = self.lanes(slot, row / TILE);
        lanes.get(row % TILE).copied().unwrap_or(Cell::UNSET)
    }

    #[inline]
    pub fn set(&mut self, slot: u32, row: usize, cell: Cell) {
        if let Some(lane) = self.lanes_mut(slot, row / TILE).get_mut(row % TILE) {
            *lane = cell;
        }
    }

    #[inline]
    pub fn read(&self, outlet: Outlet, row: usize) -> Cell {
        match outlet {
            Outlet::Constant(cell) => cell,
            Outlet::Column(slot) => self.get(slot, row),
        }
    }

    /// The number of rows in a tile.
    #[inline]
    pub fn height(&self, tile: usize) -> usize {
        (self.rows - tile * TILE).min(TILE)
    }

    /// A slot's cells in one tile, or none if it has no column.
    #[inline]
    pub fn lanes(&self, slot: u32, tile: usize) -> &[Cell] {
        let (part, column) = match self.layout.home(slot) {
            Some(Home::Own(column)) => (&self.tiles[tile], column),
            Some(Home::Scratch(column)) => (&self.scratch, column),
            None => return &[],
        };
        &part.cells[part.start + column * self.stride..][..self.height(tile)]
    }

    #[inline]
    pub fn lanes_mut(&mut self, slot: u32, tile: usize) -> &mut [Cell] {
        let height = self.height(tile);
        let (part, column) = match self.layout.home(slot) {
            Some(Home::Own(column)) => (&mut self.tiles[tile], column),
            Some(Home::Scratch(column)) => (&mut self.scratch, column),
            None => return &mut [],
        };
        &mut part.cells[part.start + column * self.stride..][..height]
    }

    /// All of a tile's own columns, and all of the scratch.
    #[inline]
    pub fn both(&mut self, tile: usize) -> [&mut [Cell]; 2] {
        [&mut self.tiles[tile], &mut self.scratch].map(|part| &mut part.cells[part.start..])
    }
}
