//! Running a plan's steps over blocks of rows, in one thread's memory.
#![allow(unsafe_code)]

use std::ops::Range;

use super::columns::Pointer;
use super::graph::Uniform;
use super::job::Job;
use super::kernels::{Chunk, LANES};
use super::schedule::{Step, Table};
use super::vectorised::{BLOCK, Vectorised};
use crate::state::reserved;
use crate::value::cell::Cell;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Aligned(Chunk);

/// One thread's memory for one plan.
pub(super) struct Worker {
    /// The table. After the registers come the mask and each column's staging block.
    pointers: Vec<Pointer>,
    /// Reached only through `pointers`.
    _memory: Vec<Aligned>,
}

impl Worker {
    pub fn new(plan: &Vectorised) -> Self {
        let Table { columns, uniforms } = plan.table;
        let blocks: usize = 1 + plan.registers + 1 + columns;
        let mut memory: Vec<Aligned> =
            vec![Aligned([0.0; LANES]); uniforms + blocks * BLOCK / LANES];
        for (chunk, uniform) in memory.iter_mut().zip(&plan.graph.uniforms) {
            if let Uniform::Constant(cell) = uniform {
                chunk.0.fill(cell.float());
            }
        }
        let start: *mut Aligned = memory.as_mut_ptr();
        let chunks = (0..uniforms).chain((0..blocks).map(|block| uniforms + block * BLOCK / LANES));
        let own = chunks.map(|chunk| Pointer(start.wrapping_add(chunk).cast()));
        let pointers: Vec<Pointer> =
            std::iter::repeat_n(Pointer(std::ptr::null_mut()), 2 * columns)
                .chain(own)
                .collect();
        Self {
            pointers,
            _memory: memory,
        }
    }
}

/// A worker at work on a job.
pub(super) struct Shift<'a> {
    job: Job<'a>,
    pointers: &'a mut [Pointer],
}

impl<'a> Shift<'a> {
    /// Computes the uniforms in a worker's memory.
    #[inline]
    pub fn begin(job: Job<'a>, worker: &'a mut Worker) -> Self {
        let mut shift: Shift = Shift {
            job,
            pointers: &mut worker.pointers,
        };
        let table: Table = job.plan.table;
        for (index, uniform) in job.plan.graph.uniforms.iter().enumerate() {
            let value: f32 = match *uniform {
                Uniform::Constant(_) => continue,
                Uniform::Slot(slot) => job.cells[slot as usize].float(),
                Uniform::Apply(op, operands) => {
                    op.apply(operands.map(|operand| shift.own(table.uniform(operand), 1)[0]))
                }
            };
            shift.own(table.uniform(index), LANES).fill(value);
        }
        shift
    }

    /// Runs a range of the rows, or of the list's entries. No other thread has any of that range.
    #[inline]
    pub fn work(&mut self, range: Range<usize>) {
        match self.job.list {
            Some(list) => {
                let end: usize = list
                    .get(range.end)
                    .map_or(self.job.columns.rows(), |&next| next as usize);
                self.listed(&list[range], end);
            }
            None => {
                let mut start: usize = range.start;
                if range.len() > 4 * BLOCK {
                    start += self.rows_until_aligned(start);
                    self.few(range.start..start);
                }
                while range.end - start >= LANES {
                    let rows: usize = BLOCK.min((range.end - start) / LANES * LANES);
                    self.in_place(start, rows);
                    start += rows;
                }
                self.few(start..range.end);
            }
        }
    }

    /// A vector that straddles two cache lines takes twice as long. Allocators mostly start large
    /// columns at one offset, so aligning one aligns them all.
    fn rows_until_aligned(&self, start: usize) -> usize {
        let address = |pointer: &Pointer| pointer.0.addr() / size_of::<f32>();
        let first: usize = self.job.columns.pointers().last().map_or(0, address);
        first.wrapping_add(start).wrapping_neg() % LANES
    }

    /// Runs fewer rows than a chunk.
    #[inline]
    fn few(&mut self, rows: Range<usize>) {
        if !rows.is_empty() {
            let list: [u32; LANES] = std::array::from_fn(|lane| (rows.start + lane) as u32);
            self.gathered(&list[..rows.len()]);
        }
    }

    /// Runs listed rows. Those between them, and after them up to `end`, are this thread's too.
    fn listed(&mut self, mut list: &[u32], end: usize) {
        while let Some(&first) = list.first() {
            let (start, candidates): (usize, &[u32]) =
                (first as usize, &list[..list.len().min(BLOCK)]);
            let room: usize = BLOCK.min(end - start) / LANES * LANES;
            let near: &[u32] =
                &candidates[..candidates.partition_point(|&row| (row as usize) < start + room)];
            let span: usize = near.last().map_or(0, |&last| {
                (last as usize + 1 - start).next_multiple_of(LANES)
            });
            // Computing a few rows for nothing costs less than gathering and scattering the rest.
            let is_dense: bool = span > 0
                && near.len() * 4 >= span
                && (near.len() * 4 >= room || near.len() == list.len());
            match is_dense {
                true if near.len() == span => self.in_place(start, span),
                true => self.masked(near, span),
                false => self.gathered(candidates),
            }
            list = &list[if is_dense {
                near.len()
            } else {
                candidates.len()
            }..];
        }
    }

    /// Runs whole chunks straight on the columns.
    #[inline]
    fn in_place(&mut self, start: usize, rows: usize) {
        let table: Table = self.job.plan.table;
        for (column, pointer) in self.job.columns.pointers().iter().enumerate() {
            let pointer: Pointer = Pointer(pointer.0.wrapping_add(start));
            self.pointers[table.column_in(column)] = pointer;
            self.pointers[table.column_out(column)] = pointer;
        }
        self.number_rows((start..start + rows).map(|row| row as u32));
        self.run_steps(rows);
    }

    /// Runs `span` rows from the first of `rows`, and keeps the results of those alone.
    fn masked(&mut self, rows: &[u32], span: usize) {
        let (plan, start): (&Vectorised, usize) = (self.job.plan, rows[0] as usize);
        for (column, pointer) in self.job.columns.pointers().iter().enumerate() {
            self.pointers[plan.table.column_in(column)] = Pointer(pointer.0.wrapping_add(start));
            self.pointers[plan.table.column_out(column)] = self.pointers[self.staging(column)];
        }
        self.number_rows((start..start + span).map(|row| row as u32));
        self.run_steps(span);

        let mask: &mut [f32] = self.own(plan.table.register(plan.registers), span);
        mask.fill(Cell::FALSE.float());
        rows.iter()
            .for_each(|&row| mask[row as usize - start] = Cell::TRUE.float());
        for blend in &plan.blends {
            // SAFETY: as in `run_steps`. The column is writable, since the plan writes it.
            unsafe { blend.run(self.pointers.as_ptr().cast(), span) };
        }
    }

    /// Runs up to a block of rows on copies of their values.
    fn gathered(&mut self, rows: &[u32]) {
        let (plan, columns): (&Vectorised, &[Pointer]) =
            (self.job.plan, self.job.columns.pointers());
        for (column, pointer) in columns.iter().enumerate() {
            let staging: usize = self.staging(column);
            self.pointers[plan.table.column_in(column)] = self.pointers[staging];
            self.pointers[plan.table.column_out(column)] = self.pointers[staging];
            if plan.graph.last_read[column].is_some() {
                for (copy, &row) in self.own(staging, rows.len()).iter_mut().zip(rows) {
                    // SAFETY: the row is within the column, and no other thread has it.
                    *copy = unsafe { pointer.0.add(row as usize).read() };
                }
            }
        }
        self.number_rows(rows.iter().copied());
        self.run_steps(rows.len().next_multiple_of(LANES));
        for (column, pointer) in columns
            .iter()
            .enumerate()
            .filter(|&(column, _)| plan.graph.is_written[column])
        {
            for (&copy, &row) in self.own(self.staging(column), rows.len()).iter().zip(rows) {
                // SAFETY: as above. The column is writable, since the plan writes it.
                unsafe { pointer.0.add(row as usize).write(copy) };
            }
        }
    }

    #[inline]
    fn number_rows(&mut self, rows: impl ExactSizeIterator<Item = u32>) {
        if self.job.plan.graph.uses_row {
            let first: u32 = self.job.cells[reserved::ROW as usize].bits();
            let numbers: &mut [f32] = self.own(self.job.plan.table.row_numbers(), rows.len());
            numbers
                .iter_mut()
                .zip(rows)
                .for_each(|(number, row)| *number = f32::from_bits(first.wrapping_add(row)));
        }
    }

    /// `rows` is a multiple of `LANES`, and from one chunk to one block.
    #[inline]
    fn run_steps(&mut self, rows: usize) {
        let table: *const *mut f32 = self.pointers.as_ptr().cast();
        // SAFETY: the steps name entries of this table. Those for columns have just been pointed at
        // `rows` values that are this thread's, and the others at a block or, for a uniform, a chunk
        // of the worker's own. The plan writes only to columns that are writable.
        let completes = |step: &Step| unsafe {
            match step {
                Step::Kernel(kernel) => {
                    kernel.run(table, rows);
                    true
                }
                Step::Fused(fused) => !fused.code()(table, rows),
            }
        };
        if !self.job.plan.quickest(rows).steps.iter().all(completes) {
            self.job.plan.kernels.steps.iter().all(completes);
        }
    }

    fn staging(&self, column: usize) -> usize {
        self.job
            .plan
            .table
            .register(self.job.plan.registers + 1 + column)
    }

    /// The start of what a table entry points at in the worker's own memory.
    #[inline]
    fn own(&mut self, entry: usize, len: usize) -> &mut [f32] {
        let table: Table = self.job.plan.table;
        assert!(
            entry >= table.uniform(0)
                && len
                    <= if entry < table.row_numbers() {
                        LANES
                    } else {
                        BLOCK
                    }
        );
        // SAFETY: the entry points at that much of the worker's memory, which `self` has borrowed.
        unsafe { std::slice::from_raw_parts_mut(self.pointers[entry].0, len) }
    }
}
