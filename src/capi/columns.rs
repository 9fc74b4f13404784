//! A run's columns, and the checks that Rust's types make for a Rust host.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ops::Range;

use super::bits::{forged_cell, slot_in};
use super::callback::Caller;
use super::error::{misuse, misuse_in};
use super::pointer::{array, array_mut, check, variant};
use crate::state::Registry;
use crate::{Cell, Context, Element, Error, Rows, Slot};
use molang_element::*;
use molang_role::*;

/// What a column is for.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq, Eq)]
#[expect(dead_code, reason = "C makes the variants")]
pub enum molang_role {
    /// Gives a slot a value for each row. The column is never written.
    MOLANG_ROLE_INPUT = 0,
    /// Gives a variable a value for each row, and receives what each row leaves in it.
    MOLANG_ROLE_VARIABLE,
    /// Receives an output. A group's also goes in, as its source's `this`.
    MOLANG_ROLE_OUTPUT,
    /// Gives one of a group's sources its `this`, in place of what its output holds. That keeps the
    /// old value, to blend with the new. The column is never written.
    MOLANG_ROLE_THIS,
}

/// What a column holds.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq, Eq)]
#[expect(dead_code, reason = "C makes the variants")]
pub enum molang_element {
    /// `float`. NaN and infinity read as 0, and it receives 0 for anything that is no number.
    MOLANG_ELEMENT_FLOAT = 0,
    /// `molang_cell`.
    MOLANG_ELEMENT_CELL,
}

/// One of the host's arrays, with an element for each row. One that may be written must overlap
/// no other.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct molang_column {
    pub role: MaybeUninit<molang_role>,
    pub element: MaybeUninit<molang_element>,
    /// A `molang_slot`, or an output's number. A program's output is number 0.
    pub key: u64,
    pub data: *mut c_void,
}

#[derive(Clone, Copy)]
struct Column {
    index: usize,
    role: molang_role,
    element: molang_element,
    key: u64,
    data: *mut c_void,
}

/// The rows of one run.
#[derive(Clone, Copy)]
pub(super) struct Extent<'a> {
    pub count: usize,
    pub list: Option<&'a [u32]>,
}

/// The checked columns of one run, kept to reuse their room.
#[derive(Default)]
pub(super) struct Columns(Vec<Column>);

impl Columns {
    /// Takes and checks the columns for a run on `context`.
    pub(super) unsafe fn load(
        &mut self,
        columns: &[molang_column],
        rows: Extent,
        context: &mut Context,
        reads_outputs: bool,
    ) -> Result<(), Error> {
        self.0.clear();
        for (index, column) in columns.iter().enumerate() {
            // SAFETY: the rules for pointers, which the caller passes on.
            let column: Result<Column, Error> =
                unsafe { Column::new(index, column, rows, context, reads_outputs) };
            self.0
                .push(column.map_err(|error| misuse_in("column", index, &error))?);
        }
        self.0.sort_unstable_by_key(|column| column.data);
        self.check_overlaps(rows)?;
        // The host's order, unlike that of addresses, is the same each frame, and so is the plan.
        self.0.sort_unstable_by_key(|column| column.index);
        Ok(())
    }

    /// Columns are equally long, so one that overlaps any overlaps its neighbour by address.
    fn check_overlaps(&self, rows: Extent) -> Result<(), Error> {
        let overlap = |a: Range<usize>, b: Range<usize>| a.start.max(b.start) < a.end.min(b.end);
        let bytes = |column: &Column| addresses(column.data.cast(), rows.count);
        for [a, b] in self.0.array_windows() {
            if (a.is_writable() || b.is_writable()) && overlap(bytes(a), bytes(b)) {
                let (a, b): (usize, usize) = (a.index.min(b.index), a.index.max(b.index));
                return Err(misuse(format!(
                    "columns {a} and {b} overlap, and one is writable"
                )));
            }
        }
        let list: Range<usize> = rows
            .list
            .map_or(0..0, |list| addresses(list.as_ptr(), list.len()));
        let clashes =
            |column: &&Column| column.is_writable() && overlap(bytes(column), list.clone());
        self.0
            .iter()
            .find(clashes)
            .map_or(Ok(()), |Column { index, .. }| {
                Err(misuse(format!(
                    "column {index} is writable, and overlaps the list of rows"
                )))
            })
    }

    /// `load` must have passed these columns for `count` rows, during the same call from C.
    pub(super) unsafe fn bind<'a>(
        &self,
        rows: Rows<'a, Caller>,
        count: usize,
    ) -> Result<Rows<'a, Caller>, Error> {
        // SAFETY: they last for the call, and no writable one overlaps anything.
        self.0.iter().try_fold(rows, |rows, column| unsafe {
            match column.element {
                MOLANG_ELEMENT_FLOAT => column.bind::<f32>(rows, count),
                MOLANG_ELEMENT_CELL => column.bind::<Cell>(rows, count),
            }
        })
    }
}

fn addresses(start: *const u32, count: usize) -> Range<usize> {
    start.addr()..start.addr().saturating_add(count * size_of::<u32>())
}

const DATA: &str = "its data";

impl Column {
    unsafe fn new(
        index: usize,
        column: &molang_column,
        rows: Extent,
        context: &mut Context,
        reads_outputs: bool,
    ) -> Result<Self, Error> {
        // SAFETY: C has filled in the fields.
        let (role, element): (molang_role, molang_element) = unsafe {
            (
                variant(column.role, MOLANG_ROLE_THIS, "molang_role")?,
                variant(column.element, MOLANG_ELEMENT_CELL, "molang_element")?,
            )
        };
        check(column.data.cast::<f32>(), rows.count, DATA)?;
        if matches!(role, MOLANG_ROLE_INPUT | MOLANG_ROLE_VARIABLE) {
            slot_in(context, column.key)?;
        }
        if element == MOLANG_ELEMENT_CELL && (role != MOLANG_ROLE_OUTPUT || reads_outputs) {
            // SAFETY: the column has an element for each row, and nothing writes to it yet.
            let cells: &[Cell] = unsafe { array(column.data.cast(), rows.count, DATA) }?;
            match rows.list {
                None => check_cells(&context.registry, cells.iter().copied().enumerate())?,
                Some(list) => {
                    // The library refuses a row that is out of range.
                    let cell = |&row: &u32| Some((row as usize, *cells.get(row as usize)?));
                    check_cells(&context.registry, list.iter().filter_map(cell))?;
                }
            }
        }
        Ok(Self {
            index,
            role,
            element,
            key: column.key,
            data: column.data,
        })
    }

    fn is_writable(&self) -> bool {
        matches!(self.role, MOLANG_ROLE_VARIABLE | MOLANG_ROLE_OUTPUT)
    }

    unsafe fn bind<'a, T: Element + 'a>(
        &self,
        rows: Rows<'a, Caller>,
        count: usize,
    ) -> Result<Rows<'a, Caller>, Error> {
        let (slot, data): (Slot, *mut T) = (Slot(self.key), self.data.cast());
        let output: usize = self.key.try_into().unwrap_or(usize::MAX);
        // SAFETY: passed on from the caller.
        Ok(unsafe {
            match self.role {
                MOLANG_ROLE_INPUT => rows.column(slot, array(data, count, DATA)?),
                MOLANG_ROLE_VARIABLE => rows.column_mut(slot, array_mut(data, count, DATA)?),
                MOLANG_ROLE_OUTPUT => rows.output(output, array_mut(data, count, DATA)?),
                MOLANG_ROLE_THIS => rows.this(output, array(data, count, DATA)?),
            }
        })
    }
}

fn check_cells(
    registry: &Registry,
    mut rows: impl Iterator<Item = (usize, Cell)>,
) -> Result<(), Error> {
    rows.find(|&(_, cell)| !registry.texts.knows(cell))
        .map_or(Ok(()), |(row, cell)| {
            Err(forged_cell(cell, &format!(" in row {row}")))
        })
}
