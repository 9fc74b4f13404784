//! Every use of a pointer that C gives.
//!
//! What can be checked is checked here: NULL, alignment, a handle's type, UTF-8 and an enum's
//! range. The rest is the header's "rules for pointers", which each `unsafe fn` takes on trust.

use std::any::Any;
use std::cell::{RefCell, RefMut};
use std::ffi::{CStr, c_char};
use std::mem::{self, MaybeUninit};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::slice;

use super::arena::List;
use super::error::{misuse, molang_error, molang_status};
use crate::Error;

/// A type that C knows only by pointer.
pub(super) trait Handle: Sized {
    const NAME: &str;
    /// Unique to the type.
    const TAG: [u8; 8];

    /// Whether a call further up the stack is using it.
    fn is_running(&self) -> bool {
        false
    }
}

/// What a handle really points to.
#[repr(C)]
pub(super) struct Tagged<T> {
    tag: [u8; 8],
    value: T,
}

impl<T: Handle> Tagged<T> {
    pub(super) fn new(value: T) -> Self {
        Self { tag: T::TAG, value }
    }

    /// A handle that lasts while `self` stays in place.
    pub(super) fn lend(&mut self) -> *mut T {
        (&raw mut *self).cast()
    }

    pub(super) fn into_value(self) -> T {
        self.value
    }
}

/// A handle for C to own.
pub(super) fn new_handle<T: Handle>(value: T) -> *mut T {
    Box::into_raw(Box::new(Tagged::new(value))).cast()
}

#[inline]
pub(super) unsafe fn handle<'a, T: Handle>(pointer: *const T) -> Result<&'a T, Error> {
    // SAFETY: every live handle starts with a tag, whatever its type.
    if pointer.is_null() || unsafe { pointer.cast::<[u8; 8]>().read() } != T::TAG {
        return Err(wrong_handle(T::NAME, pointer.is_null()));
    }
    // SAFETY: only a `Tagged<T>` starts with this tag, and it is only ever shared.
    Ok(unsafe { &(*pointer.cast::<Tagged<T>>()).value })
}

#[cold]
fn wrong_handle(name: &str, is_null: bool) -> Error {
    let found: &str = if is_null { "NULL" } else { "another type" };
    misuse(format!("expected a `{name}`, but got {found}"))
}

/// A handle for which NULL stands for the defaults.
pub(super) unsafe fn optional<'a, T: Handle>(pointer: *const T) -> Result<Option<&'a T>, Error> {
    // SAFETY: passed on from the caller.
    let checked = || unsafe { handle(pointer) };
    (!pointer.is_null()).then(checked).transpose()
}

/// The contents of a handle that one call at a time may use.
#[inline]
pub(super) fn enter<T: Handle, C>(contents: &RefCell<C>) -> Result<RefMut<'_, C>, Error> {
    contents.try_borrow_mut().map_err(|_| running(T::NAME))
}

#[cold]
fn running(name: &str) -> Error {
    misuse(format!(
        "a callback cannot use the `{name}` that is running"
    ))
}

pub(super) unsafe fn free<T: Handle>(pointer: *mut T) -> molang_status {
    // SAFETY: `new_handle` boxed it, its type is checked, and nothing uses it now or later.
    unsafe {
        answer(std::ptr::null_mut(), || {
            match optional(pointer)?.map(T::is_running) {
                Some(true) => return Err(running(T::NAME)),
                Some(false) => drop(Box::from_raw(pointer.cast::<Tagged<T>>())),
                None => {}
            }
            Ok(())
        })
    }
}

pub(super) unsafe fn text<'a>(pointer: *const c_char, what: &str) -> Result<&'a str, Error> {
    check(pointer, 1, what)?;
    // SAFETY: a string ends with NUL, and lasts for the call.
    let text = unsafe { CStr::from_ptr(pointer) };
    text.to_str().map_err(|fault| {
        let at = fault.valid_up_to();
        misuse(format!("{what} is not UTF-8, from byte {at}")).at(at..at + 1)
    })
}

/// The outer result is about the array, and each inner one about its string.
pub(super) unsafe fn texts<'a>(
    pointers: *const *const c_char,
    count: usize,
    what: &str,
) -> Result<impl Iterator<Item = Result<&'a str, Error>>, Error> {
    // SAFETY: passed on from the caller.
    let pointers: &[*const c_char] = unsafe { array(pointers, count, &format!("`{what}s`")) }?;
    Ok(pointers.iter().enumerate().map(move |(index, &pointer)| {
        // SAFETY: as above.
        unsafe { text(pointer, &format!("{what} {index}")) }.map_err(|error| error.in_output(index))
    }))
}

#[inline]
pub(super) unsafe fn array<'a, T>(
    start: *const T,
    count: usize,
    what: &str,
) -> Result<&'a [T], Error> {
    if count == 0 {
        return Ok(&[]);
    }
    check(start, count, what)?;
    // SAFETY: it has `count` elements, which nothing changes during the call.
    Ok(unsafe { slice::from_raw_parts(start, count) })
}

/// A struct that C passes by pointer.
#[inline]
pub(super) unsafe fn one<'a, T>(pointer: *const T, what: &str) -> Result<&'a T, Error> {
    // SAFETY: passed on from the caller.
    unsafe { array(pointer, 1, what) }.map(|all| &all[0])
}

#[inline]
pub(super) unsafe fn array_mut<'a, T>(
    start: *mut T,
    count: usize,
    what: &str,
) -> Result<&'a mut [T], Error> {
    if count == 0 {
        return Ok(&mut []);
    }
    check(start, count, what)?;
    // SAFETY: it has `count` elements, which nothing else uses during the call.
    Ok(unsafe { slice::from_raw_parts_mut(start, count) })
}

#[inline]
pub(super) fn check<T>(start: *const T, count: usize, what: &str) -> Result<(), Error> {
    let fault: &str = match count {
        0 => return Ok(()),
        _ if start.is_null() => "is NULL",
        _ if !start.is_aligned() => "is not aligned for its type",
        _ if count > isize::MAX as usize / size_of::<T>() => "is longer than any array can be",
        _ => return Ok(()),
    };
    Err(misuse(format!("{what} {fault}")))
}

/// Checks a value from C of a `repr(u32)` enum, whose variants must count from 0 to `last`.
#[inline]
pub(super) unsafe fn variant<E>(raw: MaybeUninit<E>, last: E, name: &str) -> Result<E, Error> {
    const { assert!(size_of::<E>() == size_of::<u32>()) };
    // SAFETY: both are initialised 32-bit numbers.
    let (number, last): (u32, u32) =
        unsafe { (mem::transmute_copy(&raw), mem::transmute_copy(&last)) };
    match number <= last {
        // SAFETY: every number up to the last is a variant.
        true => Ok(unsafe { raw.assume_init() }),
        false => Err(misuse(format!("{number} is no `{name}`"))),
    }
}

/// Writes a result, unless C has no use for it.
#[inline]
pub(super) unsafe fn offer<T>(out: *mut T, make: impl FnOnce() -> T) {
    if !out.is_null() {
        // SAFETY: it points to room for a `T`.
        unsafe { out.write_unaligned(make()) };
    }
}

/// Runs the body of a C function: an error or a panic becomes a status, and an error object if C
/// asks for one.
#[inline]
pub(super) unsafe fn answer(
    error: *mut *mut molang_error,
    body: impl FnOnce() -> Result<(), Error>,
) -> molang_status {
    let attempt = || match body() {
        Ok(()) => molang_status::MOLANG_OK,
        // SAFETY: passed on from the caller.
        Err(failure) => unsafe { fail(error, failure) },
    };
    catch_unwind(AssertUnwindSafe(attempt)).unwrap_or_else(|panic: Box<dyn Any + Send>| {
        // SAFETY: as above.
        unsafe { offer(error, || new_handle(molang_error::of_panic(&*panic))) };
        molang_status::MOLANG_ERROR_INTERNAL
    })
}

#[cold]
unsafe fn fail(error: *mut *mut molang_error, failure: Error) -> molang_status {
    // SAFETY: passed on from the caller.
    unsafe { offer(error, || new_handle(molang_error::of(&failure))) };
    molang_status::of(&failure)
}

/// Like [`answer`], for a function with a result, which is zero or NULL if it fails.
#[inline]
pub(super) unsafe fn give<T: Default>(
    out: *mut T,
    error: *mut *mut molang_error,
    body: impl FnOnce() -> Result<T, Error>,
) -> molang_status {
    let mut result: T = T::default();
    // SAFETY: passed on from the caller.
    unsafe {
        let status = answer(error, || {
            check(out, 1, "the pointer for the result")?;
            result = body()?;
            Ok(())
        });
        offer(out, || result);
        status
    }
}

/// Like [`give`], for an array and its count.
#[inline]
pub(super) unsafe fn give_list<T>(
    start: *mut *const T,
    count: *mut usize,
    error: *mut *mut molang_error,
    body: impl FnOnce() -> Result<List<T>, Error>,
) -> molang_status {
    let mut list = List::default();
    // SAFETY: passed on from the caller.
    unsafe {
        let status = give(start, error, || {
            check(count, 1, "the pointer for the count")?;
            list = body()?;
            Ok(list.start)
        });
        offer(count, || list.count);
        status
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::capi::error::molang_error_message;

    #[test]
    fn a_panic_becomes_a_status_an_error_and_a_zero_result() {
        let (mut number, mut error) = (1.0_f32, std::ptr::null_mut());
        // SAFETY: both pointers are to locals, and the error is freed last.
        unsafe {
            let status = give(&raw mut number, &raw mut error, || panic!("row {}", 7));
            assert_eq!(status, molang_status::MOLANG_ERROR_INTERNAL);
            let message = text(molang_error_message(error), "").unwrap();
            assert_eq!((number, message), (0.0, "a bug in molang-jit: row 7"));
            assert_eq!(free(error), molang_status::MOLANG_OK);
        }
    }
}
