//! The host's columns, held by pointer for the length of one run.
#![allow(unsafe_code)]

use std::ops::Range;

use crate::base::error::Error;
use crate::ir::{Column, Trust};
use crate::value::cell::Cell;
use crate::vector::{Binding, Port};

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

/// A column of `T`s for a port.
#[inline]
pub(super) fn binding<T: Element>(port: Port, writable: bool) -> Binding {
    let (numbers, trust) = (T::IS_NUMBER, Trust::None);
    Binding::new(
        port,
        Column {
            numbers,
            writable,
            trust,
        },
    )
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Pointer(pub *mut f32);

// SAFETY: a pointer is only followed during a run, while its column is borrowed, and threads then
// work on separate rows.
unsafe impl Send for Pointer {}
// SAFETY: as above.
unsafe impl Sync for Pointer {}

/// The columns of the run that is being set up. They overwrite those of the last run, which mostly
/// have the same bindings, so that only the pointers change.
#[derive(Default)]
pub(super) struct Columns {
    pub bindings: Vec<Binding>,
    pub pointers: Vec<Pointer>,
    pub strided: Vec<Strided>,
    /// Whether the batch's first plan is known to be for these bindings.
    pub are_planned: bool,
    /// The first mistake in giving them.
    pub error: Option<Error>,
}

/// Neighbouring columns whose rows are this many elements apart, and not one.
pub(super) struct Strided {
    pub columns: Range<usize>,
    pub stride: usize,
}

impl Columns {
    /// Sets the column after those that the run has so far.
    #[inline(always)]
    pub fn set(&mut self, column: usize, binding: Binding, start: *mut f32, stride: usize) {
        match self.pointers.get_mut(column) {
            Some(pointer) if self.bindings.get(column) == Some(&binding) => pointer.0 = start,
            _ => self.replace_from(column, binding, start),
        }
        if stride != 1 {
            match self.strided.last_mut() {
                Some(last) if last.stride == stride && last.columns.end == column => {
                    last.columns.end += 1
                }
                _ => self.strided.push(Strided {
                    columns: column..column + 1,
                    stride,
                }),
            }
        }
    }

    #[cold]
    fn replace_from(&mut self, column: usize, binding: Binding, start: *mut f32) {
        self.truncate(column);
        self.bindings.push(binding);
        self.pointers.push(Pointer(start));
    }

    /// Drops the stale columns after the `given` ones of this run, and reports any mistake.
    #[inline]
    pub fn finish(&mut self, given: usize) -> Result<(), Error> {
        if given != self.bindings.len() {
            self.truncate(given);
        }
        self.error.take().map_or(Ok(()), Err)
    }

    #[cold]
    fn truncate(&mut self, count: usize) {
        self.bindings.truncate(count);
        self.pointers.truncate(count);
        self.are_planned = false;
    }

    #[cold]
    pub fn refuse(&mut self, error: Error) {
        self.error.get_or_insert(error);
    }
}

#[cfg(feature = "capi")]
impl<H: crate::runtime::host::Host> super::Rows<'_, H> {
    /// Gives the run a column whose rows are `stride` elements apart.
    ///
    /// # Safety
    ///
    /// Until the run ends, it has an element for each row, which nothing else changes. If it is
    /// writable, nothing else reads one either. A slot is one of the engine's.
    pub(crate) unsafe fn raw_column(&mut self, binding: Binding, start: *mut f32, stride: usize) {
        // SAFETY: the contract is the same.
        unsafe { self.push(binding, start, stride) };
    }
}

/// Proof that there is a column of `rows` elements behind each pointer, at its stride, and that the writable ones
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

    #[inline]
    pub fn rows(self) -> usize {
        self.rows
    }

    /// The same columns, cut short.
    #[inline]
    pub fn first(self, rows: usize) -> Self {
        let rows = rows.min(self.rows);
        Self { rows, ..self }
    }

    #[inline]
    pub fn bindings(self) -> &'a [Binding] {
        &self.columns.bindings
    }

    #[inline]
    pub fn pointers(self) -> &'a [Pointer] {
        &self.columns.pointers
    }

    #[inline]
    pub fn strided(self) -> &'a [Strided] {
        &self.columns.strided
    }

    fn element(self, column: usize, row: usize) -> *mut f32 {
        let strided = self
            .strided()
            .iter()
            .find(|strided| strided.columns.contains(&column));
        self.pointers()[column]
            .0
            .wrapping_add(row * strided.map_or(1, |strided| strided.stride))
    }

    pub fn get(self, column: usize, row: usize) -> Cell {
        assert!(row < self.rows);
        // SAFETY: the row is within the column.
        Cell::from_float(unsafe { self.element(column, row).read() })
    }

    /// # Safety
    ///
    /// No other thread is using that row.
    pub unsafe fn set(self, column: usize, row: usize, cell: Cell) {
        assert!(row < self.rows && self.bindings()[column].column().writable);
        // SAFETY: the row is within the column, which is borrowed exclusively, and is this thread's.
        unsafe { self.element(column, row).write(cell.float()) };
    }
}
