//! Arrays and texts that a call makes for C to read. Their handle owns them until that call is repeated.

use std::any::Any;
use std::ffi::{CString, c_char};
use std::fmt::Display;
use std::ptr;

use super::text::c_string;

/// An array as C is given it. An empty one starts at NULL.
pub(super) struct List<T> {
    pub start: *const T,
    pub count: usize,
}

impl<T> List<T> {
    pub fn of(items: &[T]) -> Self {
        Self {
            start: items.first().map_or(ptr::null(), |_| items.as_ptr()),
            count: items.len(),
        }
    }
}

impl<T> Clone for List<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for List<T> {}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self::of(&[])
    }
}

/// Owns all that one result points to, none of which moves as more is added.
#[derive(Default)]
pub(super) struct Arena {
    texts: Vec<CString>,
    lists: Vec<Box<dyn Any>>,
}

impl Arena {
    /// Frees the last result.
    pub fn reset(&mut self) -> &mut Self {
        self.texts.clear();
        self.lists.clear();
        self
    }

    pub fn text(&mut self, text: impl Display) -> *const c_char {
        self.texts.push_mut(c_string(text)).as_ptr()
    }

    /// Keeps an array of what `convert` makes of each item.
    pub fn list<S, T: 'static>(
        &mut self,
        items: impl IntoIterator<Item = S>,
        mut convert: impl FnMut(&mut Self, S) -> T,
    ) -> List<T> {
        let items: Vec<T> = items.into_iter().map(|item| convert(self, item)).collect();
        let list = List::of(&items);
        if !items.is_empty() {
            self.lists.push(Box::new(items));
        }
        list
    }
}
