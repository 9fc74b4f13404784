//! The stages of a block that call the host's closures.
#![allow(unsafe_code)]

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::caller::Calling;
use super::executor::Executor;
use super::job::Job;
use crate::backend::kernels::LANES;
use crate::batch::columns::Pointer;
use crate::compile::Vectorised;
use crate::runtime::calls::Calls;
use crate::value::cell::Cell;
use crate::vector::{Place, Schedule, Stage, StageKind, Step, Work};

/// The values of the current block, one at a time.
#[derive(Clone, Copy)]
struct Block<'a> {
    schedule: &'a Schedule,
    entries: &'a [Pointer],
    count: usize,
}

impl Block<'_> {
    #[inline]
    fn lane(self, place: Place, index: usize) -> *mut Cell {
        assert!(index < self.count);
        let index = if matches!(place, Place::Uniform(_)) {
            0
        } else {
            index
        };
        self.entries[self.schedule.entry(place)]
            .0
            .wrapping_add(index)
            .cast()
    }

    #[inline]
    fn get(self, place: Place, index: usize) -> Cell {
        // SAFETY: the executor has pointed each entry at `count` rows, or at a uniform.
        unsafe { self.lane(place, index).read() }
    }

    #[inline]
    fn set(self, step: &Step, index: usize, cell: Cell) {
        // SAFETY: as above. A stage of calls writes only to scratch, which is this thread's.
        unsafe { self.lane(step.to, index).write(cell) }
    }

    /// Whether a row reaches a call.
    #[inline]
    fn reaches(self, step: &Step, index: usize) -> bool {
        step.operands
            .last()
            .is_some_and(|&mask| self.get(mask, index) != Cell::FALSE)
    }

    /// Runs a row's steps in order. Gives false as soon as a call gives what fits no cell.
    fn run_row(self, steps: &[Step], index: usize, calls: &mut Calls) -> bool {
        steps.iter().all(|step| {
            let operand = |position: usize| self.get(step.operands[position], index);
            let result = match step.work {
                Work::Apply(op) => {
                    Cell::from_float(op.apply_to(|position| operand(position).float()))
                }
                Work::Lookup(table) => {
                    Cell::from_float(self.schedule.tables[table as usize].at(operand(0).float()))
                }
                Work::Call(_) if !self.reaches(step, index) => Cell::ZERO,
                Work::Call(site) => calls.specialised(
                    &self.schedule.sites[site as usize],
                    (0..step.operands.len() - 1).map(operand),
                ),
            };
            self.set(step, index, result);
            result != Cell::RETRY || !matches!(step.work, Work::Call(_))
        })
    }
}

impl Executor<'_> {
    /// # Safety
    ///
    /// As for `values`.
    pub unsafe fn run_stages_with_calls(&mut self, count: usize, row: &dyn Fn(usize) -> usize) {
        let Some(caller) = self.caller.take() else {
            return;
        };
        let mut rows = [0; Vectorised::LARGEST_BLOCK];
        let rows = &mut rows[..count];
        rows.iter_mut()
            .enumerate()
            .for_each(|(index, number)| *number = row(index) as u32);
        for (index, stage) in self.job.plan.schedule.stages.iter().enumerate() {
            // SAFETY: as the caller promises.
            unsafe {
                match stage.kind {
                    StageKind::Inline | StageKind::OutOfLine => self.run_stage(index, count),
                    StageKind::BlockCalls => self.call_for_block(stage, rows, caller),
                    StageKind::RowCalls => self.call_for_rows(stage, rows, caller),
                }
            }
        }
        if self.is_masked {
            self.copy_withdrawn(rows);
        }
        self.caller = Some(caller);
    }

    /// # Safety
    ///
    /// The worker's entries for the columns have `count` rows, which fit a block and are this thread's.
    unsafe fn values(&self, count: usize) -> Block<'_> {
        Block {
            schedule: &self.job.plan.schedule,
            entries: &self.worker.entries,
            count,
        }
    }

    /// Makes the worker's mask say which of the block's rows run, if it does not yet.
    fn begin_masking(&mut self, count: usize) {
        if !std::mem::replace(&mut self.is_masked, true) {
            let mask = self.worker.mask();
            mask[..count].fill(Cell::TRUE);
            mask[count..count + LANES].fill(Cell::FALSE);
        }
    }

    fn runs(&self, index: usize) -> bool {
        !self.is_masked || self.worker.is_in_mask(index)
    }

    /// Calls each closure once, for the rows that reach it.
    ///
    /// # Safety
    ///
    /// As for `values`, with a row for each of `rows`.
    unsafe fn call_for_block(&mut self, stage: &Stage, rows: &[u32], caller: &mut dyn Calling) {
        // SAFETY: as the caller promises.
        let block = unsafe { self.values(rows.len()) };
        for step in &stage.steps {
            let Work::Call(site) = step.work else {
                continue;
            };
            let is_live = |&index: &usize| self.runs(index) && block.reaches(step, index);
            let call = caller.block_call();
            // First the rows' places in the block, and then their numbers.
            call.rows.clear();
            call.rows
                .extend((0..rows.len()).filter(is_live).map(|index| index as u32));
            call.arguments.clear();
            for &argument in &step.operands[..step.operands.len() - 1] {
                call.arguments.extend(
                    call.rows
                        .iter()
                        .map(|&index| block.get(argument, index as usize)),
                );
            }
            call.rows
                .iter_mut()
                .for_each(|row| *row = rows[*row as usize]);
            caller.call_block(&block.schedule.sites[site as usize]);

            let call = caller.block_call();
            let mut results = call.rows.iter().zip(&call.results).peekable();
            for (index, row) in rows.iter().enumerate() {
                let result = results
                    .next_if(|result| result.0 == row)
                    .map_or(0.0, |result| *result.1);
                block.set(step, index, Cell::from_float(result));
            }
        }
    }

    /// Has each row in turn make its calls. A panic is kept until the rows before it are finished.
    ///
    /// # Safety
    ///
    /// As for `values`, with a row for each of `rows`.
    unsafe fn call_for_rows(&mut self, stage: &Stage, rows: &[u32], caller: &mut dyn Calling) {
        // With nothing between the calls, it is known ahead which rows make none.
        let is_known_ahead = stage
            .steps
            .iter()
            .all(|step| matches!(step.work, Work::Call(_)));
        let mut index = 0;
        let each_row = AssertUnwindSafe(|| {
            while index < rows.len() {
                // SAFETY: as the caller promises.
                let block = unsafe { self.values(rows.len()) };
                let is_idle = |&index: &usize| {
                    self.runs(index) && !stage.steps.iter().any(|step| block.reaches(step, index))
                };
                let idle = index
                    ..index
                        + (index..rows.len())
                            .take_while(|index| is_known_ahead && is_idle(index))
                            .count();
                if !idle.is_empty() {
                    stage.steps.iter().for_each(|step| {
                        idle.clone()
                            .for_each(|index| block.set(step, index, Cell::ZERO))
                    });
                    caller.pass(&rows[idle.clone()]);
                    index = idle.end;
                    continue;
                }
                if self.runs(index)
                    && !caller.row(rows[index], &mut |calls| {
                        block.run_row(&stage.steps, index, calls)
                    })
                {
                    self.withdraw(rows, index);
                }
                index += 1;
            }
        });
        if let Err(panic) = catch_unwind(each_row) {
            (index..rows.len()).for_each(|index| self.withdraw(rows, index));
            self.panic = Some(panic);
        }
    }

    /// Takes a row out of the rest of the block, so that its columns stay as they are now.
    fn withdraw(&mut self, rows: &[u32], index: usize) {
        self.begin_masking(rows.len());
        self.worker.mask()[index] = Cell::FALSE;
    }

    /// Where a block runs on a copy of a column, all of that copy is written back. So it must get
    /// what the rows that were withdrawn have in the column.
    fn copy_withdrawn(&mut self, rows: &[u32]) {
        let Job { plan, columns, .. } = self.job;
        for column in (0..plan.is_written.len()).filter(|&column| plan.is_written[column]) {
            let is_copied = self.worker.entries[column].0 == self.worker.staged[column].0;
            for (index, &row) in rows.iter().enumerate().filter(|_| is_copied) {
                if !self.runs(index) {
                    self.worker.staging(column)[index] = columns.get(column, row as usize).float();
                }
            }
        }
    }
}
