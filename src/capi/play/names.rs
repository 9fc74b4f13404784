//! Copies of a pack's texts that end with NUL.

use std::ffi::{CString, c_char};
use std::ptr;
use std::sync::Arc;

use foldhash::HashMap;

use crate::capi::text::c_string;

/// Copies each text once. Texts are known by their addresses, so that a long one costs a frame no
/// more than a short one. The originals must therefore last as long as the copies do.
#[derive(Default)]
pub(super) struct Names {
    lasting: HashMap<(usize, usize), CString>,
    /// Each with its original, so that no other text can take its address.
    shared: HashMap<usize, (Arc<str>, CString)>,
}

impl Names {
    pub fn lend(&mut self, text: &str) -> *const c_char {
        let copy = self.lasting.entry((text.as_ptr().addr(), text.len()));
        copy.or_insert_with(|| c_string(text)).as_ptr()
    }

    /// For a text that may be dropped. Its copy lasts for as long as anything else has it.
    pub fn lend_shared(&mut self, text: &Arc<str>) -> *const c_char {
        let address = text.as_ptr().addr();
        if self.shared.len() == self.shared.capacity() && !self.shared.contains_key(&address) {
            self.shared
                .retain(|_, (original, _)| Arc::strong_count(original) > 1);
            self.shared.reserve(self.shared.len());
        }
        self.shared
            .entry(address)
            .or_insert_with(|| (text.clone(), c_string(text)))
            .1
            .as_ptr()
    }

    pub fn lend_or_null(&mut self, text: Option<&str>) -> *const c_char {
        text.map_or(ptr::null(), |text| self.lend(text))
    }
}
