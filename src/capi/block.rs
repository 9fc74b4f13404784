//! Calling C for many rows at once.

use std::cell::RefCell;
use std::ffi::c_void;

use super::callback::{Bound, Caller};
use super::error::{molang_error, molang_status};
use super::pointer::{Handle, Tagged, give, handle};
use super::text::{LongTexts, TextBuffer};
use super::value::molang_value;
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
    /// For `molang_arguments_value`.
    pub arguments: *mut molang_arguments<'a>,
}

/// A block's arguments as values of any kind. They last until the callback returns.
///
/// Threads: the callback's.
pub struct molang_arguments<'a> {
    arguments: &'a Arguments<'a>,
    long_texts: &'a LongTexts,
    lent: RefCell<TextBuffer>,
}

impl Handle for molang_arguments<'_> {
    const NAME: &'static str = "molang_arguments";
    const TAG: [u8; 8] = *b"mo:argum";
}

/// A function of the host that answers for many rows: `results` has a number for each of the block's
/// rows, and starts as zeroes. The rules of `molang_callback` hold for it.
pub type molang_column_callback =
    Option<unsafe extern "C" fn(block: *const molang_block, results: *mut f32)>;

pub(super) type ColumnFunction = unsafe extern "C" fn(*const molang_block, *mut f32);

impl Bound<ColumnFunction> {
    pub(super) fn call_block(&self, caller: Caller, arguments: &Arguments, results: &mut [f32]) {
        let mut values = Tagged::new(molang_arguments {
            arguments,
            long_texts: &self.long_texts,
            lent: RefCell::default(),
        });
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

/// Gives one argument for `rows[position]`, such as a string. Past the last of either, it is missing.
/// Its text lasts until the next value is given, or the callback returns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_arguments_value(
    arguments: *mut molang_arguments,
    argument: usize,
    position: usize,
    value: *mut molang_value,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(value, error, || {
            let given = handle(arguments)?;
            let mut lent = given.lent.borrow_mut();
            lent.release();
            let value = given.arguments.value(argument, position);
            Ok(molang_value::of(&value, |text| {
                lent.lend(text, given.long_texts)
            }))
        })
    }
}
