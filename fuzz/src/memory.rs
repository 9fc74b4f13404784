//! Memory and work as findings. Work is counted in allocations, and libFuzzer's `-timeout` finds the rest.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// What one play of an input may take, under the small limits that the targets set.
const MOST_BYTES: usize = 96 << 20;
const MOST_ALLOCATIONS: usize = 8_000_000;

static BYTES: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);
static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: it only counts what the system's allocator does.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Relaxed);
        PEAK.fetch_max(
            BYTES.fetch_add(layout.size(), Relaxed) + layout.size(),
            Relaxed,
        );
        // SAFETY: the contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        BYTES.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the contract is the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

pub fn within_bounds<T>(play: impl FnOnce() -> T) -> T {
    let before = BYTES.load(Relaxed);
    PEAK.store(before, Relaxed);
    ALLOCATIONS.store(0, Relaxed);
    let result = play();
    let (bytes, allocations) = (PEAK.load(Relaxed) - before, ALLOCATIONS.load(Relaxed));
    assert!(bytes <= MOST_BYTES, "it took {bytes} bytes");
    assert!(
        allocations <= MOST_ALLOCATIONS,
        "it made {allocations} allocations"
    );
    result
}
