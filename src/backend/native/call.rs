//! The ways into the native code for single calls.
#![allow(unsafe_code)]

use std::ptr;
use std::sync::Arc;

use super::module::Entry;
use crate::ir::{CallSite, Function, Table};
use crate::runtime::calls::Calls;
use crate::state::reserved;
use crate::value::cell::Cell;

/// Takes the slots and the outputs, then what calls to the host need. It gives a cell, in the register for a float.
type Code = unsafe extern "C" fn(*mut Cell, *mut f32, *const CallSite, *mut Calls) -> f32;

/// The same, for code that makes no such calls. Only a call on a record reads its third parameter.
type ShortCode = unsafe extern "C" fn(*mut Cell, *mut f32, *const f32) -> f32;

/// A specialised function as native code, with all that it needs of its arguments.
pub(crate) struct Native {
    entry: Entry,
    slots: usize,
    outputs: usize,
    sites: Option<Arc<[CallSite]>>,
}

impl Entry {
    fn code(&self) -> Code {
        // SAFETY: the address is that of a function, and so not null. Whoever calls it vouches
        // for its signature.
        unsafe {
            std::mem::transmute::<*const u8, Code>(ptr::with_exposed_provenance(self.address))
        }
    }
}

impl Native {
    /// # Safety
    ///
    /// `entry` is `function`'s code.
    pub(super) unsafe fn new(entry: Entry, function: &Function) -> Self {
        Self {
            entry,
            slots: function.slots(),
            outputs: function.outputs(),
            sites: (!function.sites.is_empty()).then(|| function.sites[..].into()),
        }
    }

    /// Gives the result, or [`Cell::RETRY`], having changed nothing, if the generic function must run.
    #[inline]
    pub fn run(&self, slots: &mut [Cell], outputs: &mut [f32], calls: Option<&mut Calls>) -> Cell {
        let (sites, calls): (*const CallSite, *mut Calls) = match (&self.sites, calls) {
            _ if slots.len() < self.slots || outputs.len() < self.outputs => return Cell::RETRY,
            (None, _) => (ptr::null(), ptr::null_mut()),
            (Some(sites), Some(calls)) => (sites.as_ptr(), calls),
            (Some(_), None) => return Cell::RETRY,
        };
        // SAFETY: the code is alive while `entry` is. It touches only the slots and outputs that
        // its function names, which are in bounds, and uses the other pointers only if it has sites.
        Cell::from_float(unsafe {
            self.entry.code()(slots.as_mut_ptr(), outputs.as_mut_ptr(), sites, calls)
        })
    }

    /// The way in for contexts with this stamp, if the function needs nothing but its slots and
    /// this many outputs.
    pub fn shortcut(&self, stamp: u64, outputs: usize) -> Shortcut {
        if self.sites.is_some() || self.outputs > outputs {
            return Shortcut::none();
        }
        Shortcut {
            code: self.entry.short_code(),
            last_slot: stamp | self.slots.saturating_sub(1) as u64,
            outputs,
            _entry: Some(self.entry.clone()),
        }
    }
}

impl Entry {
    fn short_code(&self) -> ShortCode {
        // SAFETY: the caller vouches that the code reads no fourth parameter.
        unsafe { std::mem::transmute::<Code, ShortCode>(self.code()) }
    }
}

extern "C" fn retry(_: *mut Cell, _: *mut f32, _: *const f32) -> f32 {
    Cell::RETRY.float()
}

/// The shortest way into a program or a group: a comparison or two, and a call.
pub(crate) struct Shortcut {
    code: ShortCode,
    /// The highest slot that the code may touch, stamped as a `Slot` is.
    last_slot: u64,
    outputs: usize,
    _entry: Option<Entry>,
}

impl Shortcut {
    /// A shortcut that always declines.
    pub fn none() -> Self {
        Self {
            code: retry,
            last_slot: u64::MAX,
            outputs: 0,
            _entry: None,
        }
    }

    /// Runs the code, unless the cells are another engine's or too few, or the count of outputs is wrong.
    #[inline]
    pub fn run(&self, stamp: u64, slots: &mut [Cell], outputs: &mut [f32]) -> Option<Cell> {
        if self.last_slot ^ stamp >= slots.len() as u64 || outputs.len() != self.outputs {
            return None;
        }
        // SAFETY: stamps have no bit in common with indices, so the exclusive-or is at least the
        // highest index, and all are in bounds, as are the outputs. `_entry` keeps the code alive.
        let result = unsafe { (self.code)(slots.as_mut_ptr(), outputs.as_mut_ptr(), ptr::null()) };
        Some(Cell::from_float(result))
    }
}

/// No slice is this long.
const NO_LENGTH: usize = usize::MAX;

/// A branch-free function as native code that reads a host's record in place. It runs only while it
/// holds a context's cells, so that a call has nothing to check but the lengths that it is given.
pub(crate) struct RecordCall {
    code: ShortCode,
    cells: Vec<Cell>,
    /// The length of record that `result` takes now.
    fields_for_result: usize,
    /// The length of record that `outputs` takes now.
    fields_for_outputs: usize,
    fields: usize,
    outputs: usize,
    slots: usize,
    owned: Option<(Entry, Vec<Table>)>,
}

impl RecordCall {
    /// # Safety
    ///
    /// `entry` is the code of `flat`, on a record of this many fields.
    pub(super) unsafe fn new(entry: Entry, flat: &Function, fields: usize) -> Self {
        Self {
            code: entry.short_code(),
            fields,
            outputs: flat.outputs(),
            slots: flat.slots().max(reserved::THIS as usize),
            owned: Some((entry, flat.tables.clone())),
            ..Self::none()
        }
    }

    /// One that never runs.
    pub fn none() -> Self {
        Self {
            code: retry,
            cells: Vec::new(),
            fields_for_result: NO_LENGTH,
            fields_for_outputs: NO_LENGTH,
            fields: 0,
            outputs: 0,
            slots: NO_LENGTH,
            owned: None,
        }
    }

    pub fn exists(&self) -> bool {
        self.owned.is_some()
    }

    pub fn has_cells(&self) -> bool {
        !self.cells.is_empty()
    }

    /// Takes the cells, if it has none and they are enough.
    pub fn take_cells(&mut self, cells: &mut Vec<Cell>) {
        if !self.has_cells() && cells.len() >= self.slots {
            self.cells = std::mem::take(cells);
            match self.outputs {
                0 => self.fields_for_result = self.fields,
                _ => self.fields_for_outputs = self.fields,
            }
        }
    }

    pub fn return_cells(&mut self, cells: &mut Vec<Cell>) {
        if self.has_cells() {
            *cells = std::mem::take(&mut self.cells);
            (self.fields_for_result, self.fields_for_outputs) = (NO_LENGTH, NO_LENGTH);
        }
    }

    /// A program's result. If it cannot run or bails out, NaN, and nothing that it reads has changed.
    #[inline]
    pub fn result(&mut self, record: &[f32]) -> f32 {
        if record.len() != self.fields_for_result {
            return f32::NAN;
        }
        // SAFETY: the length shows that it has its cells and no outputs. The code touches only
        // those cells and the record's fields, and `owned` keeps it and its tables alive.
        unsafe { (self.code)(self.cells.as_mut_ptr(), ptr::null_mut(), record.as_ptr()) }
    }

    /// The same for a group, and gives whether it has run.
    #[inline]
    pub fn outputs(&mut self, record: &[f32], outputs: &mut [f32]) -> bool {
        record.len() == self.fields_for_outputs
            && outputs.len() == self.outputs
            // SAFETY: as above, and there are as many outputs as it touches.
            && !unsafe { (self.code)(self.cells.as_mut_ptr(), outputs.as_mut_ptr(), record.as_ptr()) }.is_nan()
    }
}
