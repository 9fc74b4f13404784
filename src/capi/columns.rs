//! A run's columns, and the checks that Rust's types make for a Rust host.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use super::bits::{forged_cell, molang_slot, slot_in};
use super::callback::Caller;
use super::error::{misuse, misuse_in};
use super::pointer::{check, variant};
use crate::ir;
use crate::state::Registry;
use crate::vector::{Binding, Port};
use crate::{Cell, Context, Error, Rows};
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

/// A column whose rows may lie apart, such as one field of an array of structs. One that may be
/// written must share no element with another, nor lie among one of another stride.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct molang_strided_column {
    pub role: MaybeUninit<molang_role>,
    pub element: MaybeUninit<molang_element>,
    /// A `molang_slot`, or an output's number. A program's output is number 0.
    pub key: u64,
    /// The element of row 0.
    pub data: *mut c_void,
    /// The bytes from one row's element to the next's, a multiple of 4. With 0 they are neighbours.
    pub stride: usize,
}

impl molang_column {
    pub(super) fn packed(&self) -> molang_strided_column {
        molang_strided_column {
            role: self.role,
            element: self.element,
            key: self.key,
            data: self.data,
            stride: 0,
        }
    }
}

/// A column of `MOLANG_ROLE_INPUT`, whose data may be `const`.
#[unsafe(no_mangle)]
pub extern "C" fn molang_input_column(
    element: MaybeUninit<molang_element>,
    slot: molang_slot,
    data: *const c_void,
) -> molang_column {
    molang_column {
        role: MaybeUninit::new(MOLANG_ROLE_INPUT),
        element,
        key: slot,
        data: data.cast_mut(),
    }
}

/// A column of `MOLANG_ROLE_THIS`, whose data may be `const`.
#[unsafe(no_mangle)]
pub extern "C" fn molang_this_column(
    element: MaybeUninit<molang_element>,
    output: u64,
    data: *const c_void,
) -> molang_column {
    molang_column {
        role: MaybeUninit::new(MOLANG_ROLE_THIS),
        ..molang_input_column(element, output, data)
    }
}

/// The same column, with `stride` bytes from one row's element to the next's.
#[unsafe(no_mangle)]
pub extern "C" fn molang_strided(column: molang_column, stride: usize) -> molang_strided_column {
    molang_strided_column {
        stride,
        ..column.packed()
    }
}

const ELEMENT_BYTES: usize = size_of::<Cell>();

#[derive(Clone, Copy)]
struct Column {
    index: usize,
    binding: Binding,
    data: *mut f32,
    /// In elements.
    stride: usize,
    /// The address just past its last element.
    end: usize,
}

/// The rows of one run.
#[derive(Clone, Copy, Default)]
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
        columns: impl Iterator<Item = molang_strided_column>,
        rows: Extent,
        context: &mut Context,
        reads_outputs: bool,
    ) -> Result<(), Error> {
        self.0.clear();
        for (index, column) in columns.enumerate() {
            // SAFETY: the rules for pointers, which the caller passes on.
            let column = unsafe { Column::new(index, column, rows, context, reads_outputs) };
            self.0
                .push(column.map_err(|error| misuse_in("column", index, &error))?);
        }
        self.0.sort_unstable_by_key(|column| column.data);
        self.check_overlaps(rows.list.unwrap_or_default())?;
        // The host's order, unlike that of addresses, is the same each frame, and so is the plan.
        self.0.sort_unstable_by_key(|column| column.index);
        Ok(())
    }

    /// The columns are in the order of their addresses.
    fn check_overlaps(&self, list: &[u32]) -> Result<(), Error> {
        let list = list.as_ptr_range();
        for (position, a) in self.0.iter().enumerate() {
            let mut among = (self.0[position + 1..].iter()).take_while(|b| b.data.addr() < a.end);
            if let Some(b) = among.find(|b| a.clashes_with(b)) {
                let (a, b) = (a.index.min(b.index), a.index.max(b.index));
                return Err(misuse(format!(
                    "columns {a} and {b} overlap, and one is writable"
                )));
            }
            if a.is_writable() && a.data.addr().max(list.start.addr()) < a.end.min(list.end.addr())
            {
                let index = a.index;
                return Err(misuse(format!(
                    "column {index} is writable, and overlaps the list of rows"
                )));
            }
        }
        Ok(())
    }

    /// `load` must have passed these columns for these rows, during the same call from C.
    pub(super) unsafe fn bind<'a>(&self, mut rows: Rows<'a, Caller>) -> Rows<'a, Caller> {
        for column in &self.0 {
            // SAFETY: it lasts for the call, and if it is writable it overlaps nothing.
            unsafe { rows.raw_column(column.binding, column.data, column.stride) };
        }
        rows
    }
}

impl Column {
    unsafe fn new(
        index: usize,
        column: molang_strided_column,
        rows: Extent,
        context: &mut Context,
        reads_outputs: bool,
    ) -> Result<Self, Error> {
        // SAFETY: C has filled in the fields.
        let (role, element) = unsafe {
            (
                variant(column.role, MOLANG_ROLE_THIS, "molang_role")?,
                variant(column.element, MOLANG_ELEMENT_CELL, "molang_element")?,
            )
        };
        if !column.stride.is_multiple_of(ELEMENT_BYTES) {
            return Err(misuse(format!(
                "its stride of {} is no multiple of 4",
                column.stride
            )));
        }
        let (data, stride) = (
            column.data.cast::<f32>(),
            (column.stride / ELEMENT_BYTES).max(1),
        );
        let last = rows
            .count
            .checked_sub(1)
            .map(|last| last.saturating_mul(stride));
        let span = last.map_or(0, |last| last.saturating_add(1));
        check(data, span, "its data")?;

        let output = u32::try_from(column.key).unwrap_or(u32::MAX);
        let port = match role {
            MOLANG_ROLE_INPUT | MOLANG_ROLE_VARIABLE => {
                let slot = slot_in(context, column.key)?;
                Port::Slot(context.registry.index(slot)?)
            }
            MOLANG_ROLE_OUTPUT => Port::Output(output),
            MOLANG_ROLE_THIS => Port::This(output),
        };
        let kind = ir::Column {
            trust: ir::Trust::None,
            numbers: element == MOLANG_ELEMENT_FLOAT,
            writable: matches!(role, MOLANG_ROLE_VARIABLE | MOLANG_ROLE_OUTPUT),
        };
        let column = Self {
            index,
            binding: Binding::new(port, kind),
            data,
            stride,
            end: data.addr().saturating_add(span * ELEMENT_BYTES),
        };
        if !kind.numbers && (role != MOLANG_ROLE_OUTPUT || reads_outputs) {
            // SAFETY: passed on from the caller.
            unsafe { column.check_cells(rows, &context.registry) }?;
        }
        Ok(column)
    }

    /// The column has an element for each row.
    unsafe fn check_cells(&self, rows: Extent, registry: &Registry) -> Result<(), Error> {
        let check = |row: usize| {
            // SAFETY: the row is within the column.
            let cell = unsafe { self.data.add(row * self.stride).cast::<Cell>().read() };
            match registry.texts.knows(cell) {
                true => Ok(()),
                false => Err(forged_cell(cell, &format!(" in row {row}"))),
            }
        };
        match rows.list {
            None => (0..rows.count).try_for_each(check),
            // The library refuses a row that is out of range.
            Some(list) => (list.iter().map(|&row| row as usize))
                .filter(|&row| row < rows.count)
                .try_for_each(check),
        }
    }

    fn is_writable(&self) -> bool {
        self.binding.column().writable
    }

    /// For a column that starts within this one.
    fn clashes_with(&self, later: &Self) -> bool {
        let offset = (later.data.addr() - self.data.addr()) / ELEMENT_BYTES;
        let are_separate_fields = || {
            self.stride == later.stride
                && ((1..self.stride).contains(&offset) || !offset.is_multiple_of(self.stride))
        };
        (self.is_writable() || later.is_writable()) && !are_separate_fields()
    }
}
