//! One run of a batch: what C asks for, and the report on it.

use std::any::Any;
use std::ffi::{c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;
use std::{mem, ptr};

use super::callback::Caller;
use super::columns::{Columns, Extent, molang_strided_column};
use super::lock;
use super::options::molang_backend;
use super::text::TextBuffer;
use crate::state::foreign;
use crate::{Backend, Batch, Context, Error, Preparation};

/// All that a run can be given. Start from zeroes, and fill in what you need.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct molang_run {
    pub columns: *const molang_strided_column,
    pub column_count: usize,
    pub row_count: usize,
    /// Whether to run only the rows in `list`, which must be increasing.
    pub has_list: bool,
    pub list: *const u32,
    pub list_count: usize,
    /// Unless it is NULL, the run takes its work from this count, in the units of
    /// `MOLANG_LIMIT_WORK`. At the first row that it cannot pay for, it stops with
    /// `MOLANG_ERROR_BUDGET`. Lend one count to all of a frame's runs to bound that frame.
    pub budget: *mut u64,
    /// What callbacks receive.
    pub state: *mut c_void,
}

/// How a batch's last run went. Later versions may add fields at the end.
#[repr(C)]
pub struct molang_report {
    /// The rows that hit a limit, and so gave 0.
    pub stopped_rows: *const u32,
    pub stopped_count: usize,
    /// Why it went row by row, in words for people, or NULL if it was vectorised.
    pub fallback: *const c_char,
    /// Which column of cells received 0 for a struct, an array or an entity, in words for people, or
    /// NULL if none did.
    pub lost: *const c_char,
    /// `MOLANG_BACKEND_JIT` if a generated loop took any rows.
    pub backend: molang_backend,
    /// Whether its budget stopped it. If so, the rows from `first_row_not_run` on are as they were.
    pub was_cut_short: bool,
    pub first_row_not_run: u32,
}

/// Takes rows of a run until none are left. Any number of threads may call it at once.
pub type molang_task = Option<unsafe extern "C" fn(task_data: *mut c_void)>;

/// Has `task(task_data)` called on as many of the host's threads as it likes, its own included, and
/// returns once all those calls have. Whatever rows they leave, the library runs afterwards.
pub type molang_share =
    Option<unsafe extern "C" fn(user_data: *mut c_void, task: molang_task, task_data: *mut c_void)>;

/// The host's own threads.
#[derive(Clone, Copy, Default)]
pub(super) struct Threads {
    pub share: molang_share,
    pub user_data: *mut c_void,
}

/// What `task_data` points to.
struct Task<'a> {
    work: &'a (dyn Fn() + Sync),
    /// A panic cannot cross C's frames, so it waits here.
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Threads {
    fn share(self, work: &(dyn Fn() + Sync)) {
        unsafe extern "C" fn take_rows(task: *mut c_void) {
            // SAFETY: C gives back the pointer that it got, before `share` returns.
            let task = unsafe { &*task.cast::<Task>() };
            if let Err(panic) = catch_unwind(AssertUnwindSafe(task.work)) {
                *lock(&task.panic) = Some(panic);
            }
        }
        let panic = Mutex::default();
        let task = Task { work, panic };
        if let Some(share) = self.share {
            let task_data = (&raw const task).cast_mut().cast();
            // SAFETY: C gave the function for this user data.
            unsafe { share(self.user_data, Some(take_rows), task_data) };
        }
        if let Some(panic) = lock(&task.panic).take() {
            resume_unwind(panic);
        }
    }
}

pub(super) struct Runner {
    pub batch: Batch<Caller>,
    pub threads: Threads,
    /// Whether the last run was turned down before the library saw it.
    pub was_refused: bool,
    is_group: bool,
    columns: Columns,
    lost: Option<Error>,
    report: Box<Report>,
}

/// It owns copies, so that C may pass the stopped rows to the next run.
#[derive(Default)]
struct Report {
    last: Option<molang_report>,
    stopped: Vec<u32>,
    fallback: TextBuffer,
    lost: TextBuffer,
}

/// A batch that has C's context in place of its own, until this is dropped.
struct Exchange<'a>(&'a mut Batch<Caller>, &'a mut Context);

impl Exchange<'_> {
    fn swap(&mut self) {
        mem::swap(self.0.context_mut(), self.1);
    }
}

impl Drop for Exchange<'_> {
    fn drop(&mut self) {
        self.swap();
    }
}

impl Runner {
    pub fn new(batch: Batch<Caller>, is_group: bool) -> Self {
        Self {
            batch,
            threads: Threads::default(),
            was_refused: false,
            is_group,
            columns: Columns::default(),
            lost: None,
            report: Box::default(),
        }
    }

    pub unsafe fn run(
        &mut self,
        context: &mut Context,
        state: *mut c_void,
        columns: impl Iterator<Item = molang_strided_column>,
        extent: Extent,
        budget: Option<&mut u64>,
    ) -> Result<(), Error> {
        if context.stamp != self.batch.context_mut().stamp {
            return Err(foreign("context"));
        }
        // SAFETY: the rules for pointers, which the caller passes on.
        unsafe { self.columns.load(columns, extent, context, self.is_group) }?;
        self.was_refused = false;

        let mut exchange = Exchange(&mut self.batch, context);
        exchange.swap();
        // SAFETY: they have just been loaded.
        let mut rows = unsafe { self.columns.bind(exchange.0.rows(extent.count)) };
        if let Some(list) = extent.list {
            rows = rows.only(list);
        }
        if let Some(left) = budget {
            rows = rows.budget(left);
        }
        let (mut caller, threads) = (Caller::with(state), self.threads);
        let enter_row = |caller: &mut Caller, row| caller.row = row;
        let outcome = match threads.share {
            Some(_) => rows.run_on(&mut caller, enter_row, |work| threads.share(work)),
            None => rows.run_with(&mut caller, enter_row),
        };
        self.lost = exchange.0.context_mut().take_error();
        outcome
    }

    /// Adds a run with such columns, whose data is never looked at.
    pub unsafe fn prepare(
        &mut self,
        columns: &[molang_strided_column],
        preparation: &mut Preparation,
    ) -> Result<(), Error> {
        let (columns, context) = (columns.iter().copied(), self.batch.context_mut());
        // SAFETY: with no rows, no pointer is followed.
        unsafe {
            self.columns
                .load(columns, Extent::default(), context, self.is_group)?;
            preparation.add(self.columns.bind(self.batch.rows(0)))
        }
    }

    pub fn report(&mut self) -> *const molang_report {
        let (batch, report) = (
            Some(&self.batch).filter(|_| !self.was_refused),
            &mut *self.report,
        );
        let stopped = batch.map_or(&[][..], Batch::stopped_rows);
        let (fallback, lost) = (
            batch.and_then(Batch::fallback),
            batch.and(self.lost.as_ref()),
        );
        let first_not_run = batch.and_then(Batch::first_row_not_run);
        stopped.clone_into(&mut report.stopped);
        report.last.insert(molang_report {
            stopped_rows: report.stopped.as_ptr(),
            stopped_count: report.stopped.len(),
            fallback: fallback.map_or(ptr::null(), |why| report.fallback.only(&why.to_string())),
            lost: lost.map_or(ptr::null(), |error| report.lost.only(&error.to_string())),
            backend: molang_backend::of(batch.map_or(Backend::Interpreter, Batch::backend)),
            was_cut_short: first_not_run.is_some(),
            first_row_not_run: first_not_run.unwrap_or(0),
        })
    }
}
