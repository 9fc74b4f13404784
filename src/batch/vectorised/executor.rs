//! Runs one thread's rows: cuts them into blocks, and points each column's entry at the host's
//! memory or at a copy.
#![allow(unsafe_code)]

use std::any::Any;
use std::ops::Range;

use super::caller::Calling;
use super::job::Job;
use super::transpose::Fields;
use super::worker::Worker;
use crate::backend::kernels::LANES;
use crate::backend::native::Loop;
use crate::batch::columns::Pointer;
use crate::state::reserved;
use crate::value::cell::Cell;
use crate::vector::Place;

/// Fewer rows than this gain too little from being aligned.
const WORTH_ALIGNING: usize = 1024;

pub(super) struct Executor<'a> {
    pub job: Job<'a>,
    pub worker: &'a mut Worker,
    /// Whether the current block runs only the rows in the worker's mask.
    pub is_masked: bool,
    pub has_looped: bool,
    /// If the plan calls closures.
    pub caller: Option<&'a mut dyn Calling>,
    /// A closure's panic, which waits for the end of the block.
    pub panic: Option<Box<dyn Any + Send>>,
}

impl<'a> Executor<'a> {
    // Passing the job through memory would take a short run longer than its rows do.
    #[inline(always)]
    pub fn begin(job: Job<'a>, worker: &'a mut Worker) -> Self {
        worker.memory.set_uniforms(job.plan, job.cells);
        Self {
            job,
            worker,
            is_masked: false,
            has_looped: false,
            caller: None,
            panic: None,
        }
    }

    /// Runs a range of the rows, or of the list's entries.
    ///
    /// # Safety
    ///
    /// The job and the worker are as [`Job::run`] requires. The range is within the job, and no
    /// other thread has any of it.
    #[inline(always)]
    pub unsafe fn rows(&mut self, range: Range<usize>) {
        // SAFETY: as the caller promises. A list is increasing, so threads' parts do not interleave.
        unsafe {
            if let Some(list) = self.job.list {
                return self.listed(&list[range]);
            }
            let mut start = range.start;
            if range.len() > WORTH_ALIGNING {
                start += self.rows_until_aligned(start);
                self.contiguous(range.start..start);
            }
            self.contiguous(start..range.end);
        }
    }

    /// A vector that straddles two cache lines takes twice as long. Allocators mostly start large
    /// columns at one offset, so aligning one aligns them all.
    fn rows_until_aligned(&self, start: usize) -> usize {
        let address = |pointer: &Pointer| pointer.0.addr() / size_of::<f32>();
        let first = self.job.columns.pointers().last().map_or(0, address);
        first.wrapping_add(start).wrapping_neg() % LANES
    }

    /// The loop that is the whole plan, if it can run on the host's own pointers without blocks.
    #[inline]
    fn only_loop(&self) -> Option<&'a Loop> {
        let plan = self.job.plan;
        let code = plan.stages.first()?.generated.as_ref();
        code.filter(|_| plan.needs_only_columns && self.job.columns.strided().is_empty())
    }

    /// # Safety
    ///
    /// The rows are within the columns, and are this thread's.
    #[inline(always)]
    unsafe fn contiguous(&mut self, mut rows: Range<usize>) {
        while !rows.is_empty() {
            if let Some(code) = self.only_loop() {
                // SAFETY: the loop uses only the entries of the columns, which have these rows.
                rows.start = unsafe {
                    self.run_loop(code, self.job.columns.pointers().as_ptr(), rows.clone())
                };
                if rows.is_empty() {
                    return;
                }
            }
            let count = rows.len().min(self.job.plan.block_rows);
            // SAFETY: as the caller promises.
            unsafe { self.in_place(rows.start, count) };
            rows.start += count;
        }
    }

    /// # Safety
    ///
    /// As for `contiguous`, for the listed rows and those between them.
    unsafe fn listed(&mut self, mut list: &[u32]) {
        let block_rows = self.job.plan.block_rows;
        while let Some(&first) = list.first() {
            let candidates = &list[..list.len().min(block_rows)];
            let near = &candidates
                [..candidates.partition_point(|&row| ((row - first) as usize) < block_rows)];
            let span = (near[near.len() - 1] - first) as usize + 1;
            // Computing a few unlisted rows costs less than gathering and scattering the rest.
            let room = if near.len() == list.len() {
                span
            } else {
                block_rows
            };
            let is_dense = near.len() * 4 >= room || span <= LANES && near.len() == list.len();
            // SAFETY: as the caller promises. Both `span` and the candidates fit a block.
            let taken = unsafe {
                if is_dense && near.len() == span {
                    self.contiguous(first as usize..first as usize + span);
                    near
                } else if is_dense && self.job.columns.strided().is_empty() {
                    self.masked(near, span);
                    near
                } else {
                    self.gathered(candidates);
                    candidates
                }
            };
            list = &list[taken.len()..];
        }
    }

    /// Runs `span` rows from the first of `rows`, and keeps the results of those alone.
    ///
    /// # Safety
    ///
    /// As for `in_place`.
    unsafe fn masked(&mut self, rows: &[u32], span: usize) {
        let mask = self.worker.mask();
        mask[..span + LANES].fill(Cell::FALSE);
        rows.iter()
            .for_each(|&row| mask[(row - rows[0]) as usize] = Cell::TRUE);
        self.is_masked = true;
        // SAFETY: as the caller promises.
        unsafe { self.in_place(rows[0] as usize, span) };
    }

    /// Runs rows on the columns themselves. Only strided columns are copied.
    ///
    /// # Safety
    ///
    /// As for `contiguous`, and the rows fit a block.
    #[inline(never)]
    unsafe fn in_place(&mut self, start: usize, count: usize) {
        let columns = self.job.columns;
        for (entry, pointer) in self.worker.entries.iter_mut().zip(columns.pointers()) {
            *entry = Pointer(pointer.0.wrapping_add(start));
        }
        let strided = columns
            .strided()
            .iter()
            .map(|strided| (strided.columns.clone(), strided.stride));
        // SAFETY: as the caller promises, and the entries have just been set.
        unsafe { self.block(strided, count, |index| start + index) };
    }

    /// Runs rows on copies of their values.
    ///
    /// # Safety
    ///
    /// As for `in_place`.
    unsafe fn gathered(&mut self, rows: &[u32]) {
        let columns = self.job.columns;
        let mut next = 0;
        let ends = columns
            .strided()
            .iter()
            .map(|strided| (strided.columns.clone(), strided.stride));
        let all = ends
            .chain([(columns.pointers().len()..columns.pointers().len(), 1)])
            .flat_map(move |strided| {
                let before = std::mem::replace(&mut next, strided.0.end)..strided.0.start;
                [(before, 1), strided]
            });
        // SAFETY: as the caller promises, and every column is staged.
        unsafe { self.block(all, rows.len(), |index| rows[index] as usize) };
    }

    /// Runs a block. The `staged` columns, each with its stride, are copied in and out.
    ///
    /// # Safety
    ///
    /// As for `in_place`, and the entries of the other columns point at the block's first row.
    #[inline]
    unsafe fn block(
        &mut self,
        staged: impl Iterator<Item = (Range<usize>, usize)> + Clone,
        count: usize,
        row: impl Fn(usize) -> usize,
    ) {
        let (plan, pointers) = (self.job.plan, self.job.columns.pointers());
        for (columns, stride) in staged.clone() {
            self.worker.entries[columns.clone()]
                .copy_from_slice(&self.worker.staged[columns.clone()]);
            let fields = Fields {
                columns: &pointers[columns.clone()],
                blocks: &self.worker.staged[columns.clone()],
                stride,
            };
            // SAFETY: the rows are within the columns and no other thread has them, and they fit a block.
            unsafe { fields.gather(&plan.is_read[columns], count, &row) };
        }
        if plan.schedule.uses_row_numbers {
            let first = self.job.cells[reserved::ROW as usize].bits();
            let numbers = &mut self.worker.block(plan.schedule.entry(Place::RowNumbers))[..count];
            for (index, number) in numbers.iter_mut().enumerate() {
                *number = f32::from_bits(first.wrapping_add(row(index) as u32));
            }
        }
        // SAFETY: each column's entry has just been pointed at `count` rows that are this thread's.
        unsafe {
            match self.caller.is_some() {
                true => self.run_stages_with_calls(count, &row),
                false => (0..plan.stages.len()).for_each(|stage| self.run_stage(stage, count)),
            }
        }
        for (columns, stride) in staged {
            let fields = Fields {
                columns: &pointers[columns.clone()],
                blocks: &self.worker.staged[columns.clone()],
                stride,
            };
            // SAFETY: as for gathering. A plan writes only to columns that are writable.
            unsafe { fields.scatter(&plan.is_written[columns], count, &row, plan.width) };
        }
        self.is_masked = false;
        if let Some(panic) = self.panic.take() {
            std::panic::resume_unwind(panic);
        }
    }
}
