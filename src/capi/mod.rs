//! The C API. cbindgen makes `include/molang.h` from the `pub` items here and their comments.
//!
//! Every `unsafe fn` has one contract: the "rules for pointers" at the top of that header, whose
//! source is `cbindgen.toml`. Only [`pointer`](mod@pointer) follows a pointer.
#![allow(unsafe_code)]
#![allow(non_camel_case_types, reason = "items have the names that C sees")]

mod arena;
mod bits;
mod info;
mod pointer;
mod run;
mod text;

// The header lists functions in the order of these modules, so each is a group of its own.

mod error;

mod value;

mod tree;

mod builder;

mod callback;

mod block;

mod arguments;

mod engine;

mod options;

mod context;

mod program;

mod group;

mod many;

mod columns;

mod batch;

mod preparation;

mod direct;

#[cfg(feature = "play")]
mod play;

use std::ffi::c_char;
use std::mem;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::Error;

/// The library's version, such as "0.1.0". It lasts for ever.
#[unsafe(no_mangle)]
pub extern "C" fn molang_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// No lock is held while a callback runs.
fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Applies one of the library's builder methods, which take their value and give it back.
fn update<T: Default>(
    shared: &Mutex<T>,
    change: impl FnOnce(T) -> Result<T, Error>,
) -> Result<(), Error> {
    let mut value = lock(shared);
    *value = change(mem::take(&mut value))?;
    Ok(())
}
