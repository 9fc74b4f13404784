//! Running the rows: checking them, finding their plan, and falling back.
#![allow(unsafe_code)]

use super::budget::{exhausted, vectorised_price};
use super::caller::Caller;
use super::columns::Borrowed;
use super::job::{Job, Sharing};
use super::row_by_row::RowByRow;
use super::walk::Walk;
use super::worker::Worker;
use super::{Batch, PlanInUse, Rows};
use crate::base::error::{Error, ErrorKind};
use crate::base::fallback::Fallback;
use crate::compile::{Plan, Vectorised};
use crate::ir::options::Backend;
use crate::runtime::context::Context;
use crate::runtime::host::{Bound, Host};
use crate::state::reserved;
use crate::value::Value;
use crate::value::cell::Cell;

/// A batch keeps its memory for this many sets of columns.
const PLANS: usize = 8;

impl Rows<'_> {
    /// Evaluates the rows.
    ///
    /// # Errors
    ///
    /// If a column, a slot or the list of rows is wrong; nothing changes then. If rows hit a limit,
    /// the others still run, and [`Batch::stopped_rows`] lists those that gave 0. If the run's
    /// [budget](Rows::budget) is used up, it stops.
    #[inline]
    pub fn run(self) -> Result<(), Error> {
        self.run_with(&mut (), |(), _| {})
    }
}

impl<H: Host> Rows<'_, H> {
    /// Like [`run`](Rows::run), lending the host's state to its closures. If the program calls any,
    /// `enter_row` is told of each row in turn, before that row's calls.
    ///
    /// # Errors
    ///
    /// As for `run`.
    #[inline]
    pub fn run_with<'s>(
        self,
        state: &mut H::State<'s>,
        enter_row: impl FnMut(&mut H::State<'s>, u32),
    ) -> Result<(), Error> {
        let is_brief =
            self.count <= Vectorised::LARGEST_BLOCK && self.list.is_none() && self.budget.is_none();
        // SAFETY: with no error, each column has `count` rows, and `self` has them borrowed.
        if is_brief && self.error.is_none() && unsafe { self.batch.run_briefly(self.count) } {
            return Ok(());
        }
        let sharing = if self.batch.is_parallel {
            Sharing::Pool
        } else {
            Sharing::None
        };
        self.run_shared(state, enter_row, sharing)
    }

    /// Like [`run_with`](Self::run_with), on the host's own threads and with the same results.
    ///
    /// `share` should have its function called on as many threads as it likes, its own included,
    /// and wait for them. Each call takes rows until none are left. A run that is short, calls
    /// closures or goes row by row stays on this thread, and does not call `share`.
    ///
    /// ```
    /// use molang_jit::Engine;
    ///
    /// let engine = Engine::new();
    /// let (wave, time) = (engine.compile("math.sin(v.time)")?, engine.slot("v.time")?);
    /// let (times, mut heights) = (vec![90.0; 100_000], vec![0.0; 100_000]);
    ///
    /// let mut batch = wave.batch();
    /// let rows = batch.rows(times.len()).column(time, &times).output(0, &mut heights);
    /// rows.run_on(&mut (), |(), _| {}, |work| {
    ///     std::thread::scope(|scope| {
    ///         scope.spawn(work);
    ///         work();
    ///     });
    /// })?;
    /// assert!(heights.iter().all(|&height| height == 1.0));
    /// # Ok::<(), molang_jit::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for `run`.
    pub fn run_on<'s>(
        self,
        state: &mut H::State<'s>,
        enter_row: impl FnMut(&mut H::State<'s>, u32),
        mut share: impl FnMut(&(dyn Fn() + Sync)),
    ) -> Result<(), Error> {
        self.run_shared(state, enter_row, Sharing::Host(&mut share))
    }

    #[inline(never)]
    fn run_shared<'s>(
        self,
        state: &mut H::State<'s>,
        mut enter_row: impl FnMut(&mut H::State<'s>, u32),
        sharing: Sharing,
    ) -> Result<(), Error> {
        let Self {
            batch,
            count,
            list,
            mut budget,
            error,
        } = self;
        batch.stopped.clear();
        batch.first_not_run = None;
        error.map_or(Ok(()), Err)?;
        check_rows(count, list)?;
        batch.compiled.admit(&mut batch.context)?;
        if !batch.is_planned() {
            batch.change_plan()?;
        }
        batch.columns.are_planned = true;

        let wanted = list.map_or(count, <[u32]>::len);
        let row_at = |position: usize| list.map_or(position as u32, |list| list[position]);
        let price = || vectorised_price(&batch.compiled.general);
        let mut done = match &budget {
            Some(left) => (**left / price()).min(wanted as u64) as usize,
            None => wanted,
        };

        // SAFETY: each pointer was taken from a slice with `count` rows, exclusively for a writable
        // one, and those borrows last as long as `self` did.
        let columns = unsafe { Borrowed::new(&batch.columns, count) };
        let PlanInUse { plan, workers } = &mut batch.plans[0];
        let mut outcome = Ok(());
        let vectorised = admitted(plan, &batch.context).map(|vectorised| {
            if let Some(left) = &mut budget {
                **left -= done as u64 * price();
            }
            let job = Job {
                plan: vectorised,
                cells: &batch.context.cells,
                columns: if list.is_some() {
                    columns
                } else {
                    columns.first(done)
                },
                list: list.map(|list| &list[..done]),
            };
            if vectorised.schedule.sites.is_empty() {
                return job.run(workers, sharing);
            }
            let mut caller = Caller {
                compiled: &batch.compiled,
                plan,
                columns,
                context: &batch.context,
                closures: &batch.closures,
                state,
                enter_row: &mut enter_row,
                buffers: &mut batch.call_buffers,
                scratch: &mut batch.scratch,
                is_scratch_fresh: false,
                budget: budget.as_deref_mut(),
                stopped: &mut batch.stopped,
                outcome: &mut outcome,
            };
            job.run(workers, Sharing::Calling(&mut caller))
        });
        batch.fallback = vectorised.err();
        batch.backend = backend(vectorised == Ok(true));
        if batch.fallback.is_some() {
            let mut rows = RowByRow::new(
                &batch.compiled,
                plan,
                columns,
                &batch.context,
                &mut batch.scratch,
            );
            rows.begin();
            let mut run_row = |row: u32| {
                enter_row(state, row);
                let closures = &batch.closures;
                let world = &mut Bound { closures, state };
                let result = match &mut budget {
                    Some(left) => rows.run_within(left, row, world)?,
                    None => rows.run(row, world),
                };
                if let Err(error) = result {
                    batch.stopped.push(row);
                    outcome = Err(error);
                }
                Some(())
            };
            done = (0..wanted).map(row_at).map_while(&mut run_row).count();
        }
        if done < wanted {
            batch.first_not_run = Some(row_at(done));
            outcome = Err(exhausted(row_at(done)));
        }
        batch.count_run();
        outcome
    }
}

#[inline]
fn backend(has_looped: bool) -> Backend {
    if has_looped {
        Backend::Jit
    } else {
        Backend::Interpreter
    }
}

/// The vectorised plan, if there is one and the context passes its guards.
#[inline]
fn admitted<'a>(plan: &'a Plan, context: &Context) -> Result<&'a Vectorised, Fallback> {
    let plan = plan.vectorised.as_ref().map_err(|&reason| reason)?;
    match plan
        .schedule
        .guards
        .iter()
        .find(|guard| !guard.holds(&context.cells))
    {
        Some(guard) => Err(context
            .overflow
            .get(guard.slot)
            .map_or(Fallback::Struct, Value::fallback)),
        None => Ok(plan),
    }
}

impl<H: Host> Batch<H> {
    /// Runs a few rows if nothing is out of the ordinary, or else gives false and changes nothing.
    /// All that a run allows for would take longer than these rows do.
    ///
    /// # Safety
    ///
    /// Each of the columns has `count` rows, which are borrowed, exclusively if it is writable.
    #[inline]
    unsafe fn run_briefly(&mut self, count: usize) -> bool {
        if !self.is_planned() || self.compiled.admit(&mut self.context).is_err() {
            return false;
        }
        let PlanInUse { plan, workers } = &mut self.plans[0];
        let (Ok(plan), Some(worker)) = (admitted(plan, &self.context), workers.first_mut()) else {
            return false;
        };
        if !plan.schedule.sites.is_empty() {
            return false;
        }
        // SAFETY: as the caller promises.
        let columns = unsafe { Borrowed::new(&self.columns, count) };
        let (cells, list) = (&self.context.cells, None);
        let mut walk = Walk::begin(
            Job {
                plan,
                cells,
                columns,
                list,
            },
            worker,
        );
        walk.neighbours(0..count);
        self.backend = backend(walk.has_looped);
        drop(walk);
        (self.fallback, self.first_not_run, self.columns.are_planned) = (None, None, true);
        self.stopped.clear();
        self.count_run();
        true
    }

    /// Whether the first plan is for the columns at hand.
    #[inline]
    fn is_planned(&self) -> bool {
        let is_for_these = |first: &PlanInUse| first.plan.bindings == self.columns.bindings;
        self.columns.are_planned || self.plans.first().is_some_and(is_for_these)
    }

    /// Makes the next run draw other random numbers.
    #[inline]
    fn count_run(&mut self) {
        if self.compiled.general.draws {
            let run = &mut self.context.cells[reserved::RUN as usize];
            *run = Cell::from_bits(run.bits().wrapping_add(1));
        }
    }

    /// Puts the plan for the columns at hand first.
    #[cold]
    fn change_plan(&mut self) -> Result<(), Error> {
        let bindings = &self.columns.bindings;
        match self
            .plans
            .iter()
            .position(|in_use| in_use.plan.bindings == *bindings)
        {
            Some(position) => self.plans[..=position].rotate_right(1),
            None => {
                let plan = self.compiled.plan(bindings)?;
                let workers = plan.vectorised.iter().map(Worker::new).collect();
                self.plans.truncate(PLANS - 1);
                self.plans.insert(0, PlanInUse { plan, workers });
            }
        }
        Ok(())
    }
}

#[inline]
fn check_rows(count: usize, list: Option<&[u32]>) -> Result<(), Error> {
    let list: &[u32] = list.unwrap_or_default();
    // Without an early exit, this vectorises.
    let is_increasing: bool = list
        .iter()
        .zip(list.iter().skip(1))
        .fold(true, |all, (a, b)| all & (a < b));
    match is_increasing
        && list.last().is_none_or(|&last| (last as usize) < count)
        && u32::try_from(count).is_ok()
    {
        true => Ok(()),
        false => Err(wrong_rows(count, list)),
    }
}

#[cold]
fn wrong_rows(count: usize, list: &[u32]) -> Error {
    let message: String = match (list.windows(2).find(|pair| pair[0] >= pair[1]), list.last()) {
        (Some(pair), _) => format!(
            "the list of rows must be increasing, but {} follows {}",
            pair[1], pair[0]
        ),
        (None, Some(&last)) if last as usize >= count => {
            format!("row {last} is listed, but the run has {count} rows")
        }
        _ => format!("a run can have at most {} rows, not {count}", u32::MAX),
    };
    Error::new(ErrorKind::Usage, message)
}
