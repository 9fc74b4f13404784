//! The way into a generated loop.
#![allow(unsafe_code)]

use std::ops::Range;

use super::module::Entry;
use crate::backend::code::LoopCode;
use crate::ir::Table;

type Code = unsafe extern "C" fn(*const *mut f32, *mut f32, usize, usize) -> usize;

/// A stage of a batch as native code. See [`LoopCode`].
#[derive(Clone)]
pub(crate) struct Loop {
    whole: Option<Code>,
    masked: Option<Code>,
    /// A power of two.
    rows_at_once: usize,
    spill_bytes: usize,
    _entry: Entry,
    /// The code has their addresses in it.
    _tables: Vec<Table>,
}

impl Loop {
    /// # Safety
    ///
    /// `entry` is where `code` was put, and `tables` are those that it looks up.
    pub(super) unsafe fn new(entry: Entry, code: &LoopCode, tables: &[Table]) -> Self {
        let function = |offset: usize| {
            let address: *const u8 = std::ptr::with_exposed_provenance(entry.address + offset);
            // SAFETY: a function of this signature starts there.
            unsafe { std::mem::transmute::<*const u8, Code>(address) }
        };
        Self {
            whole: code.whole.map(function),
            masked: code.masked.map(function),
            rows_at_once: code.rows_at_once,
            spill_bytes: code.spill_bytes,
            _entry: entry,
            _tables: tables.to_vec(),
        }
    }

    pub fn spill_bytes(&self) -> usize {
        self.spill_bytes
    }

    pub fn takes_masks(&self) -> bool {
        self.masked.is_some()
    }

    /// How many of this many rows it can take without a mask.
    #[inline]
    pub fn whole_rows(&self, rows: usize) -> usize {
        self.whole
            .map_or(0, |_| rows & self.rows_at_once.wrapping_neg())
    }

    /// How many rows it runs without a mask in order to cover this many.
    #[cfg(feature = "play")]
    #[inline]
    pub fn padded_rows(&self, rows: usize) -> usize {
        self.whole_rows(rows + (self.rows_at_once - 1))
    }

    /// Runs rows, and gives the first that it has not run.
    ///
    /// # Safety
    ///
    /// `entries` and `memory` are as [`LoopCode`] says, for the schedule that this was made from.
    /// The entries that it uses have those rows, and nothing else is using the ones that it writes.
    /// Without a mask, the count of rows is one that `whole_rows` gave. With one, the mask has a
    /// lane for each row from row 0, and a vector of clear lanes after the last.
    #[inline]
    pub unsafe fn run(
        &self,
        entries: *const *mut f32,
        memory: *mut f32,
        rows: Range<usize>,
        mask: Option<*const f32>,
    ) -> usize {
        const BYTES: usize = size_of::<f32>();
        let code = if mask.is_some() {
            self.masked
        } else {
            self.whole
        };
        let Some(code) = code.filter(|_| !rows.is_empty()) else {
            return rows.start;
        };
        // SAFETY: as the caller promises. `_entry` keeps the code alive.
        unsafe {
            if let Some(mask) = mask {
                memory.cast::<*const f32>().write(mask);
            }
            rows.end
                .min(code(entries, memory, rows.start * BYTES, rows.end * BYTES) / BYTES)
        }
    }
}
