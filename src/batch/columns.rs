//! The host's columns, held by pointer for the length of one run.
#![allow(unsafe_code)]

use crate::ir::Column;
use crate::value::cell::Cell;

/// What a batch's column holds: `f32` or [`Cell`].
///
/// A column of `f32` is always set. NaN and infinity in it read as 0, and it receives 0 for
/// anything that is no number. Strings, resources and unset values need a column of cells.
pub trait Element: sealed::Element {}

impl Element for f32 {}
impl Element for Cell {}

mod sealed {
    /// Both types are an `f32` in memory.
    pub trait Element {
        const IS_NUMBER: bool;
    }

    impl Element for f32 {
        const IS_NUMBER: bool = true;
    }

    impl Element for super::Cell {
        const IS_NUMBER: bool = false;
    }
}

/// What a column stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Port {
    Slot(u32),
    Output(u32),
    /// The `this` of a group's source, apart from its output.
    This(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Binding {
    pub port: Port,
    pub column: Column,
}

impl Binding {
    #[inline]
    pub fn of<T: Element>(port: Port, writable: bool) -> Self {
        Self {
            port,
            column: Column {
                numbers: T::IS_NUMBER,
                writable,
            },
        }
    }
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Pointer(pub *mut f32);

// SAFETY: a pointer is only followed during a run, while its column is borrowed, and threads then
// work on separate rows.
unsafe impl Send for Pointer {}
// SAFETY: as above.
unsafe impl Sync for Pointer {}

/// The columns of the run being set up, or stale ones between runs.
#[derive(Default)]
pub(super) struct Columns {
    pub bindings: Vec<Binding>,
    pub pointers: Vec<Pointer>,
}

/// Proof that there is a column of `rows` elements behind each pointer, and that the writable ones
/// are borrowed exclusively.
#[derive(Clone, Copy)]
pub(super) struct Borrowed<'a> {
    columns: &'a Columns,
    rows: usize,
}

impl<'a> Borrowed<'a> {
    /// # Safety
    ///
    /// What the type stands for must hold for as long as the value is in use.
    #[inline]
    pub unsafe fn new(columns: &'a Columns, rows: usize) -> Self {
        Self { columns, rows }
    }

    pub fn rows(self) -> usize {
        self.rows
    }

    pub fn bindings(self) -> &'a [Binding] {
        &self.columns.bindings
    }

    pub fn pointers(self) -> &'a [Pointer] {
        &self.columns.pointers
    }

    pub fn get(self, column: usize, row: usize) -> Cell {
        assert!(row < self.rows);
        // SAFETY: the row is within the column.
        Cell::from_float(unsafe { self.pointers()[column].0.add(row).read() })
    }

    /// For one thread only.
    pub fn set(self, column: usize, row: usize, cell: Cell) {
        assert!(row < self.rows && self.bindings()[column].column.writable);
        // SAFETY: the row is within the column, which is borrowed exclusively.
        unsafe { self.pointers()[column].0.add(row).write(cell.float()) };
    }
}
