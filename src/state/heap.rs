//! The values that a player's columns refer to while it plays, which are freed once none does.
//!
//! A column has one cell for each row. A string that comes up in play gets an id here, and so does a
//! *box*: an array, an entity, or the members of a struct that have no column of their own.

use std::sync::Arc;

use foldhash::HashMap;

use super::overflow::Overflow;
use crate::value::Value;

/// What an entry costs besides its value, with the tables' own share.
const ENTRY_BYTES: usize = 64;

#[derive(Debug, Default)]
pub(super) struct Heap {
    entries: Vec<Option<Entry>>,
    free: Vec<u32>,
    by_text: HashMap<Arc<str>, u32>,
    pub bytes: usize,
    /// Of the entries that the last collection kept.
    pub kept_bytes: usize,
    kept_entries: usize,
    pub boxes: usize,
}

#[derive(Debug)]
struct Entry {
    /// A text is a string here, whatever its cells make of it.
    value: Value,
    #[cfg_attr(not(feature = "play"), expect(dead_code))]
    bytes: usize,
    /// Whether compiled code has its id, so that it must stay.
    is_pinned: bool,
}

impl Heap {
    pub fn get(&self, index: usize) -> Option<&Value> {
        Some(&self.entries.get(index)?.as_ref()?.value)
    }

    #[cfg(feature = "play")]
    pub fn bytes_of(&self, index: usize) -> Option<usize> {
        Some(self.entries.get(index)?.as_ref()?.bytes)
    }

    pub fn find(&self, text: &str) -> Option<usize> {
        self.by_text.get(text).map(|&index| index as usize)
    }

    pub fn pin(&mut self, index: usize) {
        self.entries[index]
            .iter_mut()
            .for_each(|entry| entry.is_pinned = true);
    }

    /// Gives the index of a new string or box, unless that would pass either limit.
    pub fn add(&mut self, value: Value, most_entries: usize, most_bytes: usize) -> Option<usize> {
        let bytes = cost(&value);
        if self.bytes + bytes > most_bytes || self.count() >= most_entries {
            return None;
        }
        let index = self.free.pop().unwrap_or(self.entries.len() as u32);
        match &value {
            Value::String(text) => _ = self.by_text.insert(text.clone(), index),
            _ => self.boxes += 1,
        }
        self.bytes += bytes;
        self.entries
            .resize_with(self.entries.len().max(index as usize + 1), || None);
        self.entries[index as usize] = Some(Entry {
            value,
            bytes,
            is_pinned: false,
        });
        Some(index as usize)
    }

    pub fn count(&self) -> usize {
        self.entries.len() - self.free.len()
    }

    /// Whether half of the room that the last collection left is gone, by either limit.
    pub fn is_tight(&self, most_entries: usize, most_bytes: usize) -> bool {
        self.bytes - self.kept_bytes > most_bytes.saturating_sub(self.bytes)
            || self.count() - self.kept_entries > most_entries - self.count()
    }

    /// How many indices have been given out.
    #[cfg(feature = "play")]
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Frees each entry that is neither marked, by its index, nor pinned.
    #[cfg(feature = "play")]
    pub fn sweep(&mut self, marks: &[bool]) {
        for ((slot, &is_marked), index) in self.entries.iter_mut().zip(marks).zip(0..) {
            if let Some(Entry { value, bytes, .. }) = slot.take_if(|it| !is_marked && !it.is_pinned)
            {
                self.bytes -= bytes;
                match value {
                    Value::String(text) => _ = self.by_text.remove(&text),
                    _ => self.boxes -= 1,
                }
                self.free.push(index);
            }
        }
        (self.kept_bytes, self.kept_entries) = (self.bytes, self.count());
    }
}

fn cost(value: &Value) -> usize {
    ENTRY_BYTES
        + value
            .text()
            .map_or_else(|| Overflow::size_for(value).bytes, str::len)
}
