//! Cells for the entries of a [`Heap`], and collecting those that no cell refers to.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use super::heap::Heap;
use crate::value::Value;
use crate::value::cell::Cell;

/// A table's own texts have the positions below this, and its heap's entries the others: an even one
/// for a string, and an odd one for a box.
pub(super) const FIRST_POSITION: usize = Cell::TEXT_IDS / 4 * 2;

/// As many as cells can tell apart.
pub(super) const MOST_ENTRIES: usize = (Cell::TEXT_IDS - FIRST_POSITION) / 2;

/// No collection is worth making for fewer new bytes.
#[cfg(feature = "play")]
const LEAST_GARBAGE: usize = 16 << 10;

#[derive(Debug, Default)]
pub(super) struct Collected {
    heap: RwLock<Heap>,
    /// These two can be read without the lock.
    has_boxes: AtomicBool,
    new_bytes: AtomicUsize,
    extra_room: AtomicUsize,
}

impl Collected {
    fn read(&self) -> RwLockReadGuard<'_, Heap> {
        self.heap.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Heap> {
        self.heap.write().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_box(position: usize) -> bool {
        position >= FIRST_POSITION && position % 2 == 1
    }

    #[inline]
    #[cfg(feature = "play")]
    pub fn has_boxes(&self) -> bool {
        self.has_boxes.load(Ordering::Relaxed)
    }

    pub fn get(&self, position: usize) -> Option<Value> {
        self.read()
            .get(position.checked_sub(FIRST_POSITION)? / 2)
            .cloned()
    }

    #[cfg(feature = "play")]
    pub fn bytes_of(&self, position: usize) -> Option<usize> {
        self.read()
            .bytes_of(position.checked_sub(FIRST_POSITION)? / 2)
    }

    #[cfg(feature = "play")]
    pub fn set_extra_room(&self, bytes: usize) {
        self.extra_room.store(bytes, Ordering::Relaxed);
    }

    pub fn is_out_of_ids(&self) -> bool {
        self.read().count() == MOST_ENTRIES
    }

    pub fn find(&self, text: &str) -> Option<usize> {
        Some(FIRST_POSITION + 2 * self.read().find(text)?)
    }

    /// The position of a text that is there, which is then never freed.
    pub fn pin(&self, text: &str) -> Option<usize> {
        let mut heap = self.write();
        let index = heap.find(text)?;
        heap.pin(index);
        Some(FIRST_POSITION + 2 * index)
    }

    /// The position of a text, which is added if it is new and there is room.
    pub fn add_text(&self, text: &Arc<str>, room: usize) -> Option<usize> {
        self.find(text)
            .or_else(|| self.add(Value::String(text.clone()), room))
    }

    pub fn add(&self, value: Value, room: usize) -> Option<usize> {
        let (mut heap, is_box) = (self.write(), value.text().is_none());
        let room = room.saturating_add(self.extra_room.load(Ordering::Relaxed));
        let index = heap.add(value, MOST_ENTRIES, room);
        // The next collection is then due at any cost.
        let is_tight = index.is_none() || heap.is_tight(MOST_ENTRIES, room);
        self.publish(&heap, if is_tight { usize::MAX } else { 0 });
        Some(FIRST_POSITION + 2 * index? + usize::from(is_box))
    }

    /// Whether so much is new that it pays to look through this many cells.
    #[inline]
    #[cfg(feature = "play")]
    pub fn is_due(&self, cells: impl FnOnce() -> usize) -> bool {
        let new = self.new_bytes.load(Ordering::Relaxed);
        new >= LEAST_GARBAGE && new >= self.read().kept_bytes.max(cells() / 4)
    }

    /// Frees all but the entries at some positions.
    #[cfg(feature = "play")]
    pub fn collect(&self, positions: impl Iterator<Item = usize>) {
        let mut heap = self.write();
        let mut marks = vec![false; heap.len()];
        for position in positions.filter_map(|position| position.checked_sub(FIRST_POSITION)) {
            marks
                .get_mut(position / 2)
                .into_iter()
                .for_each(|mark| *mark = true);
        }
        heap.sweep(&marks);

        self.publish(&heap, 0);
    }

    fn publish(&self, heap: &Heap, least_new: usize) {
        self.has_boxes.store(heap.boxes > 0, Ordering::Relaxed);
        self.new_bytes.store(
            least_new.max(heap.bytes - heap.kept_bytes),
            Ordering::Relaxed,
        );
    }
}
