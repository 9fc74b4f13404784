//! Copies of the library's text that end with NUL.

use std::ffi::{CString, c_char};
use std::fmt::Display;

/// All text came from C or from the library's messages, and so has no NUL inside.
pub(super) fn c_string(text: impl Display) -> CString {
    CString::new(text.to_string()).unwrap_or_default()
}

/// Room for the texts that one call lends to C, which allocates nothing once it is large enough.
#[derive(Default)]
pub(super) struct TextBuffer(Vec<u8>);

impl TextBuffer {
    /// Ends the last loan and starts one of these texts, each of which `push` must then be given.
    pub(super) fn restart<'a>(&mut self, texts: impl Iterator<Item = &'a str>) {
        self.0.clear();
        self.0.reserve(texts.map(|text| text.len() + 1).sum());
    }

    /// `restart` made the room, so earlier texts stay in place.
    pub(super) fn push(&mut self, text: &str) -> *const c_char {
        let start: usize = self.0.len();
        self.0.extend(text.bytes().chain([0]));
        self.0.as_ptr().wrapping_add(start).cast()
    }

    /// Ends the last loan, and lends one text.
    pub(super) fn only(&mut self, text: &str) -> *const c_char {
        self.0.clear();
        self.push(text)
    }
}
