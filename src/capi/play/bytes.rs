//! Bytes that C owns.

use std::ptr;

use crate::capi::error::molang_status;
use crate::capi::pointer::{Handle, free, handle};

/// A file of a pack, or a saved entity.
///
/// Threads: any number at once.
pub struct molang_bytes(pub(super) Vec<u8>);

impl Handle for molang_bytes {
    const NAME: &str = "molang_bytes";
    const TAG: [u8; 8] = *b"mo:bytes";
}

/// The first byte, which lasts until they are freed. For anything but bytes it is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_bytes_data(bytes: *const molang_bytes) -> *const u8 {
    // SAFETY: the rules for pointers.
    unsafe { handle(bytes) }.map_or(ptr::null(), |bytes| bytes.0.as_ptr())
}

/// How many there are. For anything but bytes it is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_bytes_size(bytes: *const molang_bytes) -> usize {
    // SAFETY: the rules for pointers.
    unsafe { handle(bytes) }.map_or(0, |bytes| bytes.0.len())
}

/// Frees bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_bytes_free(bytes: *mut molang_bytes) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe { free(bytes) }
}
