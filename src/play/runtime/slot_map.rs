//! Handles that stay valid while rows move, and that no other map accepts.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::backend::simd::prefetch;

const INDEX_BITS: u32 = 28;

/// Serial numbers start again from 1 after this many, which is 68 billion.
const SERIALS: u64 = (1 << (u64::BITS - INDEX_BITS)) - 1;

/// A map takes serial numbers in blocks that double up to this size.
const LARGEST_BLOCK: u64 = 1 << 22;

/// An index, which is used again, under a serial number that no other handle in the process has.
/// It is never 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub(in crate::play) struct Handle(pub u64);

impl Handle {
    const NONE: Self = Self(0);

    #[inline]
    pub fn index(self) -> u32 {
        (self.0 % (1 << INDEX_BITS)) as u32
    }
}

#[derive(Clone)]
pub(in crate::play) struct SlotMap<T> {
    /// By index. A free entry has no handle.
    entries: Vec<(Handle, T)>,
    free: Vec<u32>,
    /// The serial numbers that it has given out. The last block may have more to give.
    given: Vec<Range<u64>>,
    block_end: u64,
}

impl<T> Default for SlotMap<T> {
    fn default() -> Self {
        Self {
            entries: Vec::new(),
            free: Vec::new(),
            given: Vec::new(),
            block_end: 0,
        }
    }
}

impl<T> SlotMap<T> {
    /// # Panics
    ///
    /// If it holds 2^28 values already.
    pub fn insert(&mut self, value: T) -> Handle {
        let index = self.free.pop().unwrap_or(self.entries.len() as u32);
        // Free entries lie anywhere, and writing to one that is not in the cache holds up what follows.
        if let Some(&later) = self.free.get(self.free.len().wrapping_sub(4)) {
            prefetch(self.entries.as_ptr().wrapping_add(later as usize));
        }
        assert!(index < 1 << INDEX_BITS, "there are more than 2^28 handles");
        let handle = Handle(self.next_serial() << INDEX_BITS | u64::from(index));
        match self.entries.get_mut(index as usize) {
            Some(entry) => *entry = (handle, value),
            None => {
                self.entries.push((handle, value));
                // So that removing allocates nothing.
                self.free.reserve(self.entries.len());
            }
        }
        handle
    }

    /// Frees an index that is in use.
    pub fn remove(&mut self, index: u32) {
        self.entries[index as usize].0 = Handle::NONE;
        self.free.push(index);
    }

    #[inline]
    pub fn get(&self, handle: Handle) -> Option<&T> {
        let (own, value) = self.entries.get(handle.index() as usize)?;
        (*own == handle && handle != Handle::NONE).then_some(value)
    }

    /// The value at an index that is in use.
    #[inline]
    pub fn at(&self, index: u32) -> &T {
        &self.entries[index as usize].1
    }

    #[inline]
    pub fn at_mut(&mut self, index: u32) -> &mut T {
        &mut self.entries[index as usize].1
    }

    /// The handle for an index that is in use.
    #[inline]
    pub fn handle(&self, index: u32) -> Handle {
        self.entries[index as usize].0
    }

    /// One more than the highest index.
    pub fn indices(&self) -> usize {
        self.entries.len()
    }

    /// Whether it gave out this handle, even if that has been removed since.
    #[cfg(any(test, feature = "capi"))]
    pub fn has_given(&self, handle: Handle) -> bool {
        (handle.index() as usize) < self.entries.len()
            && (self.given.iter().rev()).any(|block| block.contains(&(handle.0 >> INDEX_BITS)))
    }

    fn next_serial(&mut self) -> u64 {
        static TAKEN: AtomicU64 = AtomicU64::new(0);
        if let Some(block) = self.given.last_mut().filter(|it| it.end < self.block_end) {
            block.end += 1;
            return block.end - 1;
        }
        let size = (16 << self.given.len().min(32)).min(LARGEST_BLOCK);
        let first = TAKEN.fetch_add(size, Ordering::Relaxed) % SERIALS + 1;
        self.block_end = (first + size).min(SERIALS + 1);
        // Room for all the sizes of block, so that a warm map allocates nothing for long.
        self.given
            .reserve(if self.given.is_empty() { 32 } else { 1 });
        self.given.push(first..first + 1);
        first
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_handle_works_only_in_its_own_map_and_only_until_it_is_removed() {
        let (mut one, mut other) = (SlotMap::default(), SlotMap::default());
        let (ours, theirs) = (one.insert('a'), other.insert('b'));
        assert_eq!((one.get(ours), one.get(theirs)), (Some(&'a'), None));
        one.remove(ours.index());
        assert_eq!((one.get(ours), one.get(Handle::NONE)), (None, None));
        let next = one.insert('c');
        assert_eq!((next.index(), one.get(ours)), (ours.index(), None));
        assert!(one.has_given(ours) && !one.has_given(theirs));
    }

    #[test]
    fn maps_that_take_turns_never_give_the_same_handle() {
        let (mut maps, mut all) = ([SlotMap::default(), SlotMap::default()], Vec::new());
        for turn in 0..1000 {
            let handle = maps[turn % 2].insert(());
            maps[turn % 2].remove(handle.index());
            all.push(handle);
        }
        for (turn, &handle) in all.iter().enumerate() {
            assert!(maps[turn % 2].has_given(handle) && !maps[1 - turn % 2].has_given(handle));
        }
    }
}
