//! One stage on one block: its loop for as many rows as that takes, and its kernels for the rest.
#![allow(unsafe_code)]

use std::ops::Range;

use super::executor::Executor;
use crate::backend::kernels::LANES;
use crate::backend::native::Loop;
use crate::batch::columns::Pointer;
use crate::compile::Vectorised;
use crate::math::Lanes;
use crate::value::cell::Cell;

const BLOCK: usize = Vectorised::LARGEST_BLOCK;

/// A block of set lanes, then a chunk of clear ones. Some part of it is the mask of any last rows.
static LAST_ROWS: [Cell; BLOCK + LANES] = {
    let mut mask = [Cell::FALSE; BLOCK + LANES];
    let mut lane = 0;
    while lane < BLOCK {
        mask[lane] = Cell::TRUE;
        lane += 1;
    }
    mask
};

impl Executor<'_> {
    /// Runs the rows that a loop can take in place, and gives the first that it has not run.
    ///
    /// # Safety
    ///
    /// The `entries` that the loop uses have those rows, and they are this thread's.
    #[inline(always)]
    pub unsafe fn run_loop(
        &mut self,
        code: &Loop,
        entries: *const Pointer,
        rows: Range<usize>,
    ) -> usize {
        let (entries, memory) = (entries.cast(), self.worker.header.0);
        // SAFETY: as the caller promises. The worker was made for the loop's plan, and each mask has
        // lanes for the rows that it is used on, and a clear chunk after them.
        let reached = unsafe {
            if self.is_masked {
                code.run(
                    entries,
                    memory,
                    rows.clone(),
                    Some(self.worker.mask().as_ptr().cast()),
                )
            } else {
                let whole = rows.start + code.whole_rows(rows.len());
                let reached = code.run(entries, memory, rows.start..whole, None);
                let last_rows = LAST_ROWS
                    .as_ptr()
                    .wrapping_add(BLOCK)
                    .wrapping_sub(rows.end);
                match reached == whole && rows.end - whole <= BLOCK {
                    true => code.run(entries, memory, whole..rows.end, Some(last_rows.cast())),
                    false => reached,
                }
            }
        };
        self.has_looped |= reached > rows.start;
        reached
    }

    /// # Safety
    ///
    /// The worker's entries for the columns have `count` rows, which fit a block and are this thread's.
    pub unsafe fn run_stage(&mut self, stage: usize, count: usize) {
        let (code, entries) = (&self.job.plan.stages[stage], self.worker.entries.as_ptr());
        // SAFETY: as the caller promises. The other entries are the worker's own.
        unsafe {
            let mut done = code
                .generated
                .as_ref()
                .map_or(0, |code| self.run_loop(code, entries, 0..count));
            if done == count {
                return;
            }
            // Scratch has room for whole chunks, and no rows to keep.
            let steps = &self.job.plan.schedule.stages[stage];
            if steps.reads.is_empty() && steps.writes.is_empty() && code.generated.is_none() {
                let padded = 0..count.next_multiple_of(LANES);
                return code
                    .kernels
                    .iter()
                    .for_each(|kernel| kernel.run(entries.cast(), padded.clone()));
            }
            if !self.is_masked && count - done >= LANES {
                let whole = count - (count - done) % LANES;
                code.kernels
                    .iter()
                    .for_each(|kernel| kernel.run(entries.cast(), done..whole));
                done = whole;
            }
            if done < count {
                self.run_staged(stage, done..count);
            }
        }
    }

    /// Runs rows on copies, where there is room to compute whole chunks, and keeps those that count.
    ///
    /// # Safety
    ///
    /// As for `run_stage`.
    unsafe fn run_staged(&mut self, stage: usize, rows: Range<usize>) {
        let (code, stage) = (
            &self.job.plan.stages[stage],
            &self.job.plan.schedule.stages[stage],
        );
        let mask: *const f32 = self.worker.mask().as_ptr().cast();
        let worker = &*self.worker;
        let copies = |columns: &'_ [u32], copy: &dyn Fn(*mut f32, *mut f32)| {
            let pairs = columns.iter().map(|&column| {
                [&worker.entries, &worker.staged].map(|list| list[column as usize].0)
            });
            pairs
                .filter(|[own, staged]| own != staged)
                .for_each(|[own, staged]| copy(own, staged));
        };
        let padded =
            |start: usize| start..start + rows.end.saturating_sub(start).next_multiple_of(LANES);
        let entries = worker.staged.as_ptr().cast();
        // SAFETY: the columns have the rows, and every staged entry has a chunk more than a block.
        unsafe {
            copies(&stage.reads, &|own, staged| {
                staged
                    .add(rows.start)
                    .copy_from_nonoverlapping(own.add(rows.start), rows.len())
            });
            let mut done = rows.start;
            if let Some(code) = code.generated.as_ref().filter(|code| !code.takes_masks()) {
                done = code.run(entries, worker.header.0, padded(done), None);
                self.has_looped |= done > rows.start;
            }
            if done < rows.end {
                code.kernels
                    .iter()
                    .for_each(|kernel| kernel.run(entries, padded(done)));
            }
            copies(&stage.writes, &|own, staged| match self.is_masked {
                true => rows.clone().for_each(|row| {
                    *own.add(row) = (*mask.add(row)).select(*staged.add(row), *own.add(row))
                }),
                false => own
                    .add(rows.start)
                    .copy_from_nonoverlapping(staged.add(rows.start), rows.len()),
            });
        }
    }
}
