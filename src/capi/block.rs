//! Calling C for many rows at once.

use std::ffi::c_void;

use super::arguments::{Given, molang_arguments};
use super::callback::{Bound, Caller};
use crate::Arguments;

/// What a callback over columns is asked. It and all that it points to last until the callback
/// returns. Later versions may add fields at the end.
#[repr(C)]
pub struct molang_block<'a> {
    /// As given when the callback was bound.
    pub user_data: *mut c_void,
    /// As given to the evaluation.
    pub state: *mut c_void,
    /// The rows that make the call, in increasing order. There is at least one. A single evaluation
    /// has the row that its context was seeded with.
    pub rows: *const u32,
    pub row_count: usize,
    /// Argument `a` for `rows[i]` is `numbers[a * row_count + i]`, which is 0 if it is no number.
    pub numbers: *const f32,
    /// However many the source gives.
    pub argument_count: usize,
    /// For `molang_arguments_value` and `molang_arguments_tree`.
    pub arguments: *mut molang_arguments<'a>,
}

/// A function of the host that answers for many rows: `results` has a number for each of the block's
/// rows, and starts as zeroes. The rules of `molang_callback` hold for it.
pub type molang_column_callback =
    Option<unsafe extern "C" fn(block: *const molang_block, results: *mut f32)>;

pub(super) type ColumnFunction = unsafe extern "C" fn(*const molang_block, *mut f32);

impl Bound<ColumnFunction> {
    pub(super) fn call_block(&self, caller: Caller, arguments: &Arguments, results: &mut [f32]) {
        let mut values = molang_arguments::new(Given::Block(arguments), &self.long_texts);
        let block = molang_block {
            user_data: self.callback.user_data,
            state: caller.state,
            rows: arguments.rows().as_ptr(),
            row_count: results.len(),
            numbers: arguments.all_numbers().as_ptr(),
            argument_count: arguments.len(),
            arguments: values.lend(),
        };
        // SAFETY: `Callback::new` was promised as much, and all that is lent outlives the call.
        unsafe { (self.callback.function)(&raw const block, results.as_mut_ptr()) };
    }
}
