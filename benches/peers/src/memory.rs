//! Counting the memory that a piece of work takes.

use std::alloc::{GlobalAlloc, Layout, System};
use std::fs;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicIsize};

use crate::race::Outcome;

/// Off while anything is timed, when the counters would slow each allocation.
static IS_COUNTING: AtomicBool = AtomicBool::new(false);
static LIVE: AtomicIsize = AtomicIsize::new(0);
static PEAK: AtomicIsize = AtomicIsize::new(0);

#[global_allocator]
static ALLOCATOR: Counting = Counting;

struct Counting;

fn count(change: isize) {
    if IS_COUNTING.load(Relaxed) {
        PEAK.fetch_max(LIVE.fetch_add(change, Relaxed) + change, Relaxed);
    }
}

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size().cast_signed());
        // SAFETY: our caller's promises are those that it needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn realloc(&self, start: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size.cast_signed() - layout.size().cast_signed());
        // SAFETY: as above.
        unsafe { System.realloc(start, layout, size) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        count(-layout.size().cast_signed());
        // SAFETY: as above.
        unsafe { System.dealloc(start, layout) }
    }
}

/// Bytes asked of the allocator, and executable pages.
pub struct Memory {
    /// What the work's result holds, with `code`.
    pub kept: f64,
    pub code: f64,
    /// The most that was allocated at once, with `code`.
    pub peak: f64,
}

impl Memory {
    pub fn of<T>(work: impl FnOnce() -> T) -> Outcome<Self> {
        let code_before: f64 = executable_bytes()?;
        LIVE.store(0, Relaxed);
        PEAK.store(0, Relaxed);
        IS_COUNTING.store(true, Relaxed);
        let _result: T = work();
        IS_COUNTING.store(false, Relaxed);
        let code: f64 = executable_bytes()? - code_before;
        Ok(Self {
            kept: LIVE.load(Relaxed) as f64 + code,
            code,
            peak: PEAK.load(Relaxed) as f64 + code,
        })
    }
}

/// Executable pages do not come from the allocator, so only the system can tell.
fn executable_bytes() -> Outcome<f64> {
    let maps: String = fs::read_to_string("/proc/self/maps")
        .map_err(|error| format!("counting executable pages needs Linux: {error}"))?;
    let size = |line: &str| -> Option<u64> {
        let (range, _): (&str, &str) = line.split_once(" r-x")?;
        let (start, end): (&str, &str) = range.split_once('-')?;
        Some(u64::from_str_radix(end, 16).ok()? - u64::from_str_radix(start, 16).ok()?)
    };
    Ok(maps.lines().filter_map(size).sum::<u64>() as f64)
}
