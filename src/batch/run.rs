//! Running the rows: checking them, finding their plan, and falling back.
#![allow(unsafe_code)]

use super::columns::Borrowed;
use super::execution::{Execution, admitted, count_run};
use super::vectorised::{Job, Sharing, Worker};
use super::{Batch, PlanInUse, Rows};
use crate::base::error::{Error, ErrorKind};
use crate::runtime::host::Host;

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
        let Self {
            batch,
            count,
            list,
            budget,
            given,
        } = self;
        batch.begin_run(given)?;
        let sharing = match batch.is_parallel {
            true => Sharing::Pool,
            false => Sharing::None,
        };
        // SAFETY: with no error, each column has `count` rows, and `self` had them borrowed.
        unsafe {
            if list.is_none() && budget.is_none() && batch.run_fast_path(count) {
                return Ok(());
            }
            batch.run_in_full(count, list, budget, state, enter_row, sharing)
        }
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
    #[inline]
    pub fn run_on<'s>(
        self,
        state: &mut H::State<'s>,
        enter_row: impl FnMut(&mut H::State<'s>, u32),
        mut share: impl FnMut(&(dyn Fn() + Sync)),
    ) -> Result<(), Error> {
        let Self {
            batch,
            count,
            list,
            budget,
            given,
        } = self;
        batch.begin_run(given)?;
        let sharing = Sharing::Host(&mut share);
        // SAFETY: as in `run_with`.
        unsafe { batch.run_in_full(count, list, budget, state, enter_row, sharing) }
    }
}

impl<H: Host> Batch<H> {
    #[inline]
    fn begin_run(&mut self, given: usize) -> Result<(), Error> {
        self.buffers.stopped.clear();
        self.report.first_not_run = None;
        self.columns.finish(given)
    }

    /// # Safety
    ///
    /// Each of the columns has `count` rows, which are borrowed, exclusively if it is writable.
    #[inline(never)]
    unsafe fn run_in_full<'s>(
        &mut self,
        count: usize,
        list: Option<&[u32]>,
        budget: Option<&mut u64>,
        state: &mut H::State<'s>,
        enter_row: impl FnMut(&mut H::State<'s>, u32),
        sharing: Sharing,
    ) -> Result<(), Error> {
        check_rows(count, list)?;
        self.compiled.admit(&mut self.context)?;
        if !self.columns.are_planned {
            self.change_plan()?;
        }

        let execution = Execution {
            has_boxes: false,
            compiled: &self.compiled,
            // SAFETY: as the caller promises.
            columns: unsafe { Borrowed::new(&self.columns, count) },
            list,
            budget,
            context: &self.context,
            closures: &self.closures,
            buffers: &mut self.buffers,
        };
        // SAFETY: the first plan is for these columns, and the list has been checked.
        let (report, outcome) =
            unsafe { execution.run(&mut self.plans[0], state, enter_row, sharing) };
        self.report = report;
        count_run(&self.compiled, &mut self.context);
        outcome
    }

    /// The common case: a planned, vectorised run on this thread that calls no closures. For any
    /// other it gives false and changes nothing. A short run would spend most of its time on the
    /// setup of `run_in_full`.
    ///
    /// # Safety
    ///
    /// As for `run_in_full`.
    #[inline]
    unsafe fn run_fast_path(&mut self, count: usize) -> bool {
        if !self.columns.are_planned || self.compiled.admit(&mut self.context).is_err() {
            return false;
        }
        let PlanInUse { plan, workers } = &mut self.plans[0];
        let (Ok(plan), Some(worker)) = (admitted(plan, &self.context), workers.first_mut()) else {
            return false;
        };
        let job = Job {
            plan,
            cells: &self.context.cells,
            // SAFETY: as the caller promises.
            columns: unsafe { Borrowed::new(&self.columns, count) },
            list: None,
        };
        if !plan.schedule.sites.is_empty() || job.shares() > 0 {
            return false;
        }
        // SAFETY: the first plan is for these columns, and there is no list.
        self.report.has_looped = unsafe { job.run_alone(worker) };
        self.report.fallback = None;
        count_run(&self.compiled, &mut self.context);
        true
    }

    /// Puts the plan for the current columns first.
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
        self.columns.are_planned = true;
        Ok(())
    }
}

#[inline]
pub(super) fn check_rows(count: usize, list: Option<&[u32]>) -> Result<(), Error> {
    let list: &[u32] = list.unwrap_or_default();
    // Without an early exit, this vectorises.
    let is_increasing = list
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
    let message = match (list.windows(2).find(|pair| pair[0] >= pair[1]), list.last()) {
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
