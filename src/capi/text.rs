//! Copies of the library's text that end with NUL.

use std::ffi::{CStr, CString, c_char};
use std::fmt::Display;
use std::sync::{Arc, Mutex, Weak};

use foldhash::HashMap;

use super::lock;

/// Longer text is copied once and not at each call, as no work is charged for its length.
const LONGEST_COPIED: usize = 64;

/// The bytes of copies that may pile up before the dead ones are first looked for.
const UNSWEPT_BYTES: usize = 1 << 16;

/// A pack's text may have a NUL inside, which becomes U+FFFD so that the rest is not lost.
pub(super) fn c_string(text: impl Display) -> CString {
    CString::new(text.to_string().replace('\0', "\u{fffd}")).unwrap_or_default()
}

/// An engine's copies of long texts, each kept for about as long as its original lives.
#[derive(Default)]
pub(super) struct LongTexts(Mutex<Copies>);

#[derive(Default)]
struct Copies {
    /// The weak reference keeps the original's address from being used again.
    by_address: HashMap<usize, (Weak<str>, Arc<CStr>)>,
    bytes: usize,
    bytes_after_sweep: usize,
}

impl LongTexts {
    fn copy(&self, text: &Arc<str>) -> Arc<CStr> {
        let (mut copies, address) = (lock(&self.0), text.as_ptr().addr());
        if let Some((_, copy)) = copies.by_address.get(&address) {
            return copy.clone();
        }
        if copies.bytes > 2 * copies.bytes_after_sweep + UNSWEPT_BYTES {
            copies.sweep();
        }
        let copy: Arc<CStr> = c_string(text).into();
        copies.bytes += text.len();
        (copies.by_address).insert(address, (Arc::downgrade(text), copy.clone()));
        copy
    }
}

impl Copies {
    fn sweep(&mut self) {
        self.by_address
            .retain(|_, (original, _)| original.strong_count() > 0);
        let copies = self.by_address.values();
        self.bytes = copies.map(|(_, copy)| copy.count_bytes()).sum();
        self.bytes_after_sweep = self.bytes;
    }
}

/// Room for the texts that one call lends to C, which allocates nothing once it is large enough.
#[derive(Default)]
pub(super) struct TextBuffer {
    bytes: Vec<u8>,
    long: Vec<Arc<CStr>>,
}

impl TextBuffer {
    /// Frees the last result, and makes room to `lend` these texts and to `push` `more`.
    pub(super) fn restart<'a>(&mut self, texts: impl Iterator<Item = &'a str>, more: &str) {
        self.release();
        let lengths = texts.map(str::len).filter(|&len| len <= LONGEST_COPIED);
        let room = lengths.chain([more.len()]).map(|len| len + 1).sum();
        self.bytes.reserve(room);
    }

    /// Frees the last result.
    pub(super) fn release(&mut self) {
        self.bytes.clear();
        self.long.clear();
    }

    pub(super) fn lend(&mut self, text: &Arc<str>, long_texts: &LongTexts) -> *const c_char {
        match text.len() <= LONGEST_COPIED {
            true => self.push(text),
            false => self.long.push_mut(long_texts.copy(text)).as_ptr(),
        }
    }

    /// `restart` made the room, so earlier texts stay in place.
    pub(super) fn push(&mut self, text: &str) -> *const c_char {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(text.as_bytes());
        self.bytes.push(0);
        self.bytes.as_ptr().wrapping_add(start).cast()
    }

    /// Frees the last result, and lends one text.
    pub(super) fn only(&mut self, text: &str) -> *const c_char {
        self.release();
        self.push(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copies_of_texts_that_are_gone_do_not_pile_up() {
        let (texts, kept) = (LongTexts::default(), Arc::from("k".repeat(1000)));
        let copy = texts.copy(&kept);
        for _ in 0..1000 {
            texts.copy(&Arc::from("x".repeat(1000)));
        }
        assert!(lock(&texts.0).by_address.len() < 100);
        assert!(Arc::ptr_eq(&copy, &texts.copy(&kept)));
    }
}
