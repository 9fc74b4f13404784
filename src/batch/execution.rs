//! One run of rows that have been checked: vectorised if its plan allows, and else row by row.
#![allow(unsafe_code)]

use super::PlanInUse;
use super::budget::{exhausted, vectorised_price};
use super::columns::Borrowed;
use super::row_by_row::{RowByRow, Scratch};
use super::vectorised::{CallBuffers, Caller, Job, Sharing};
use crate::base::error::Error;
use crate::base::fallback::Fallback;
use crate::compile::{Compiled, Plan, Vectorised};
use crate::runtime::context::Context;
use crate::runtime::host::{Bound, Closures, Host};
use crate::state::reserved;
use crate::value::Value;
use crate::value::cell::Cell;

/// Memory that runs reuse.
#[derive(Default)]
pub(super) struct Buffers {
    /// Where a row is evaluated when it runs by itself.
    scratch: Option<Box<Scratch>>,
    calls: CallBuffers,
    /// The rows that hit a limit.
    pub stopped: Vec<u32>,
}

/// How a run went.
#[derive(Clone, Copy, Default)]
pub(super) struct Report {
    pub fallback: Option<Fallback>,
    /// Whether a generated loop took any rows.
    pub has_looped: bool,
    /// Where the budget stopped it.
    pub first_not_run: Option<u32>,
}

pub(super) struct Execution<'a, H: Host> {
    pub compiled: &'a Compiled,
    pub columns: Borrowed<'a>,
    pub list: Option<&'a [u32]>,
    /// Whether any of the rows has a [box](super::boxes).
    pub has_boxes: bool,
    pub budget: Option<&'a mut u64>,
    pub context: &'a Context,
    pub closures: &'a Closures<H>,
    pub buffers: &'a mut Buffers,
}

impl<H: Host> Execution<'_, H> {
    /// # Safety
    ///
    /// The columns are those of the plan, and the listed rows are increasing and within them.
    #[inline]
    pub unsafe fn run<'s>(
        mut self,
        PlanInUse { plan, workers }: &mut PlanInUse,
        state: &mut H::State<'s>,
        enter_row: impl FnMut(&mut H::State<'s>, u32),
        sharing: Sharing,
    ) -> (Report, Result<(), Error>) {
        let (mut report, mut outcome) = (Report::default(), Ok(()));
        let vectorised = if self.has_boxes {
            Err(Fallback::Struct)
        } else {
            admitted(plan, self.context)
        };
        let done = match vectorised {
            Ok(vectorised) => {
                let job = self.paid_job(vectorised);
                // SAFETY: as the caller promises. The workers were made for the plan.
                report.has_looped = unsafe {
                    match vectorised.schedule.sites.is_empty() {
                        true => job.run(workers, sharing),
                        false => {
                            let mut caller = self.caller(plan, state, enter_row, &mut outcome);
                            job.run(workers, Sharing::Calling(&mut caller))
                        }
                    }
                };
                job.count()
            }
            Err(reason) => {
                report.fallback = Some(reason);
                self.row_by_row(plan, state, enter_row, &mut outcome)
            }
        };
        if done < self.wanted() {
            report.first_not_run = Some(row_at(self.list, done));
            outcome = Err(exhausted(row_at(self.list, done)));
        }
        (report, outcome)
    }

    fn wanted(&self) -> usize {
        self.list.map_or(self.columns.rows(), <[u32]>::len)
    }

    fn caller<'c, 's, E>(
        &'c mut self,
        plan: &'c Plan,
        state: &'c mut H::State<'s>,
        enter_row: E,
        outcome: &'c mut Result<(), Error>,
    ) -> Caller<'c, 's, H, E> {
        Caller {
            compiled: self.compiled,
            plan,
            columns: self.columns,
            context: self.context,
            closures: self.closures,
            state,
            enter_row,
            buffers: &mut self.buffers.calls,
            scratch: &mut self.buffers.scratch,
            is_scratch_fresh: false,
            budget: self.budget.as_deref_mut(),
            stopped: &mut self.buffers.stopped,
            outcome,
        }
    }

    /// Gives how many rows the budget allowed.
    fn row_by_row<'s>(
        &mut self,
        plan: &Plan,
        state: &mut H::State<'s>,
        mut enter_row: impl FnMut(&mut H::State<'s>, u32),
        outcome: &mut Result<(), Error>,
    ) -> usize {
        let (wanted, list, closures) = (self.wanted(), self.list, self.closures);
        let scratch = &mut self.buffers.scratch;
        // SAFETY: a run that goes row by row stays on this thread.
        let mut rows =
            unsafe { RowByRow::new(self.compiled, plan, self.columns, self.context, scratch) };
        rows.begin();
        let run_row = |position: usize| {
            let row = row_at(list, position);
            enter_row(state, row);
            let world = &mut Bound { closures, state };
            let result = match &mut self.budget {
                Some(left) => rows.run_within(left, row, world)?,
                None => rows.run(row, world),
            };
            if let Err(error) = result {
                self.buffers.stopped.push(row);
                *outcome = Err(error);
            }
            Some(())
        };
        (0..wanted).map_while(run_row).count()
    }
}

impl<'a, H: Host> Execution<'a, H> {
    /// The job for as many rows as the budget can pay for, which are taken from it.
    #[inline]
    fn paid_job<'p>(&mut self, plan: &'p Vectorised) -> Job<'p>
    where
        'a: 'p,
    {
        let mut count = self.wanted();
        if let Some(left) = &mut self.budget {
            let price = vectorised_price(&self.compiled.generic);
            count = (**left / price).min(count as u64) as usize;
            **left -= count as u64 * price;
        }
        Job {
            plan,
            cells: &self.context.cells,
            columns: match self.list {
                Some(_) => self.columns,
                None => self.columns.first(count),
            },
            list: self.list.map(|list| &list[..count]),
        }
    }
}

fn row_at(list: Option<&[u32]>, position: usize) -> u32 {
    list.map_or(position as u32, |list| list[position])
}

/// The vectorised plan, if there is one and the context passes its guards.
#[inline]
pub(super) fn admitted<'a>(plan: &'a Plan, context: &Context) -> Result<&'a Vectorised, Fallback> {
    let plan = plan.vectorised.as_ref().map_err(|&reason| reason)?;
    let mut guards = plan.schedule.guards.iter();
    match guards.find(|guard| !guard.holds(&context.cells)) {
        Some(guard) => {
            let value = context.overflow.get(guard.slot);
            Err(value.map_or(Fallback::Struct, Value::fallback))
        }
        None => Ok(plan),
    }
}

/// Makes the next run draw other random numbers.
#[inline]
pub(super) fn count_run(compiled: &Compiled, context: &mut Context) {
    if compiled.generic.draws {
        let run = &mut context.cells[reserved::RUN as usize];
        *run = Cell::from_bits(run.bits().wrapping_add(1));
    }
}
