//! Measuring time and counting allocations.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ops::AddAssign;
use std::time::{Duration, Instant};

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub time: Duration,
    pub allocations: usize,
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        self.time += other.time;
        self.allocations += other.allocations;
    }
}

pub struct Meter(Instant, usize);

impl Meter {
    pub fn start() -> Self {
        Self(Instant::now(), ALLOCATIONS.get())
    }

    pub fn stop(self) -> Cost {
        Cost {
            time: self.0.elapsed(),
            allocations: ALLOCATIONS.get() - self.1,
        }
    }
}

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: the system's allocator does all the work, and counting does not allocate.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[test]
fn allocating_and_growing_are_both_counted() {
    let meter = Meter::start();
    let mut bytes = std::hint::black_box(vec![0u8; 1]);
    bytes.reserve(100);
    std::hint::black_box(bytes);
    assert_eq!(meter.stop().allocations, 2);
}
