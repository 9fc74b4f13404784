//! Copies of a pack's texts that end with NUL.

use std::ffi::{CString, c_char};
use std::ptr;

use foldhash::HashMap;

use crate::capi::text::c_string;

/// Copies each text once. Texts are known by their addresses, so that a long one costs a frame no
/// more than a short one. The originals must therefore last as long as the copies do.
#[derive(Default)]
pub(super) struct Names(HashMap<(usize, usize), CString>);

impl Names {
    pub fn lend(&mut self, text: &str) -> *const c_char {
        let copy = self.0.entry((text.as_ptr().addr(), text.len()));
        copy.or_insert_with(|| c_string(text)).as_ptr()
    }

    pub fn lend_or_null(&mut self, text: Option<&str>) -> *const c_char {
        text.map_or(ptr::null(), |text| self.lend(text))
    }
}
