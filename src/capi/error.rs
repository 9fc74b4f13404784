//! Statuses and error objects.

use std::any::Any;
use std::ffi::{CString, c_char};
use std::ops::Range;

use super::pointer::{Handle, free, handle, offer};
use super::text::c_string;
use crate::{Error, ErrorKind};

/// How a call ended. Later versions may add more kinds of failure.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum molang_status {
    MOLANG_OK = 0,
    /// The Molang is faulty.
    MOLANG_ERROR_SYNTAX,
    /// A `molang_limit` was passed. The message names it.
    MOLANG_ERROR_LIMIT,
    /// An evaluation used up `MOLANG_LIMIT_WORK`, or a run its budget.
    MOLANG_ERROR_BUDGET,
    /// The call was wrong, and did nothing.
    MOLANG_ERROR_USAGE,
    /// The library has a bug. Handles can still be freed.
    MOLANG_ERROR_INTERNAL,
}

impl molang_status {
    pub(super) fn of(error: &Error) -> Self {
        match error.kind() {
            ErrorKind::Syntax => Self::MOLANG_ERROR_SYNTAX,
            ErrorKind::Limit => Self::MOLANG_ERROR_LIMIT,
            ErrorKind::Budget => Self::MOLANG_ERROR_BUDGET,
            ErrorKind::Usage => Self::MOLANG_ERROR_USAGE,
        }
    }
}

/// Why a call failed.
///
/// Threads: any number at once.
pub struct molang_error {
    status: molang_status,
    message: CString,
    span: Option<Range<usize>>,
    index: Option<usize>,
}

impl Handle for molang_error {
    const NAME: &str = "molang_error";
    const TAG: [u8; 8] = *b"mo:error";
}

impl molang_error {
    pub(super) fn of(error: &Error) -> Self {
        Self {
            status: molang_status::of(error),
            message: c_string(error),
            span: error.diagnostic().span(),
            index: error.output(),
        }
    }

    pub(super) fn of_panic(panic: &(dyn Any + Send)) -> Self {
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let cause = formatted.or_else(|| panic.downcast_ref().copied());
        Self {
            status: molang_status::MOLANG_ERROR_INTERNAL,
            message: c_string(format!(
                "a bug in molang-jit: {}",
                cause.unwrap_or("a panic")
            )),
            span: None,
            index: None,
        }
    }
}

#[cold]
pub(super) fn misuse(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Usage, message)
}

/// A misuse in one item of an array, such as "column 2".
pub(super) fn misuse_in(item: &str, index: usize, error: &Error) -> Error {
    misuse(format!("{item} {index}: {}", error.diagnostic().message()))
}

/// The message, with the faulty line of Molang if there is one, and no final newline. It is safe
/// to print, and lasts as long as the error. For anything but an error it is empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_error_message(error: *const molang_error) -> *const c_char {
    // SAFETY: the rules for pointers.
    unsafe { handle(error) }.map_or(c"".as_ptr(), |error| error.message.as_ptr())
}

/// The kind of failure. For anything but an error it is `MOLANG_ERROR_USAGE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_error_status(error: *const molang_error) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe { handle(error) }.map_or(molang_status::MOLANG_ERROR_USAGE, |error| error.status)
}

/// Whether the error has a place in its source. If so, that is the bytes from `*start` up to
/// `*end`. Either pointer may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_error_span(
    error: *const molang_error,
    start: *mut usize,
    end: *mut usize,
) -> bool {
    // SAFETY: the rules for pointers.
    unsafe {
        let span = handle(error).ok().and_then(|error| error.span.as_ref());
        span.inspect(|span| offer(start, || span.start))
            .inspect(|span| offer(end, || span.end))
            .is_some()
    }
}

/// Whether the error is about one of an array of sources. If so, that is number `*index`,
/// counting from 0. The pointer may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_error_index(error: *const molang_error, index: *mut usize) -> bool {
    // SAFETY: the rules for pointers.
    unsafe {
        let source = handle(error).ok().and_then(|error| error.index);
        source.inspect(|&source| offer(index, || source)).is_some()
    }
}

/// Frees an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_error_free(error: *mut molang_error) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe { free(error) }
}
