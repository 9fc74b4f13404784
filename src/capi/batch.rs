//! Many rows at once.

use std::cell::{RefCell, RefMut};
use std::ffi::c_void;

use super::callback::Caller;
use super::columns::{Extent, molang_column};
use super::context::molang_context;
use super::error::{molang_error, molang_status};
use super::group::molang_group;
use super::pointer::{
    Handle, answer, array, array_mut, enter, free, give, handle, new_handle, one,
};
use super::program::molang_program;
use super::run::{Runner, Threads, molang_report, molang_run, molang_share};
use crate::{Batch, Error};

/// Runs a program or a group over many rows, with SIMD and, for large runs, threads. Keep it from
/// frame to frame: it plans once for each set of columns, then allocates nothing on one thread.
///
/// Threads: one at a time.
pub struct molang_batch(RefCell<Runner>);

impl Handle for molang_batch {
    const NAME: &str = "molang_batch";
    const TAG: [u8; 8] = *b"mo:batch";

    fn is_running(&self) -> bool {
        self.enter().is_err()
    }
}

impl molang_batch {
    fn new(batch: Batch<Caller>, is_group: bool) -> Self {
        Self(RefCell::new(Runner::new(batch, is_group)))
    }

    pub(super) fn enter(&self) -> Result<RefMut<'_, Runner>, Error> {
        enter::<Self, _>(&self.0)
    }

    /// A run begins here, so that it counts as refused if any check fails.
    fn begin(&self) -> Result<RefMut<'_, Runner>, Error> {
        let mut runner = self.enter()?;
        runner.was_refused = true;
        Ok(runner)
    }
}

/// Makes a batch that runs a program.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_program_batch(
    program: *const molang_program,
    batch: *mut *mut molang_batch,
    error: *mut *mut molang_error,
) -> molang_status {
    let make = |it: &molang_program| new_handle(molang_batch::new(it.program.batch(), false));
    // SAFETY: the rules for pointers.
    unsafe { give(batch, error, || handle(program).map(make)) }
}

/// Makes a batch that runs a group.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_group_batch(
    group: *const molang_group,
    batch: *mut *mut molang_batch,
    error: *mut *mut molang_error,
) -> molang_status {
    let make = |it: &molang_group| new_handle(molang_batch::new(it.group.batch(), true));
    // SAFETY: the rules for pointers.
    unsafe { give(batch, error, || handle(group).map(make)) }
}

/// Sets whether large runs may use the library's threads, as they may at first. Results are the
/// same either way.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_batch_set_parallel(
    batch: *mut molang_batch,
    is_parallel: bool,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            handle(batch)?.enter()?.batch.set_parallel(is_parallel);
            Ok(())
        })
    }
}

/// Has later runs use the host's own threads in place of the library's, with the same results. A run
/// that is short, calls callbacks or goes row by row stays on its thread, and does not call `share`.
/// `user_data` must last as long as it is set. A NULL `share` undoes this.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_batch_set_threads(
    batch: *mut molang_batch,
    share: molang_share,
    user_data: *mut c_void,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            handle(batch)?.enter()?.threads = Threads { share, user_data };
            Ok(())
        })
    }
}

/// Evaluates `row_count` rows, each as on a copy of `context` with its values from the columns.
///
/// So the context holds the uniforms, of any kind, and the seed. Only its random numbers move on.
/// An assignment goes to the variable's `MOLANG_ROLE_VARIABLE` column, or else is the row's own.
/// If rows hit a limit, the others still run, and `molang_batch_report` lists those that gave 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_batch_run(
    batch: *mut molang_batch,
    context: *mut molang_context,
    state: *mut c_void,
    columns: *const molang_column,
    column_count: usize,
    row_count: usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            handle(batch)?.begin()?.run(
                &mut *handle(context)?.enter()?,
                state,
                array(columns, column_count, "`columns`")?
                    .iter()
                    .map(molang_column::packed),
                Extent {
                    count: row_count,
                    list: None,
                },
                None,
            )
        })
    }
}

/// Like `molang_batch_run`, for only the rows in `list`, which must be increasing. The others are
/// left as they are.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_batch_run_only(
    batch: *mut molang_batch,
    context: *mut molang_context,
    state: *mut c_void,
    columns: *const molang_column,
    column_count: usize,
    row_count: usize,
    list: *const u32,
    list_count: usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            handle(batch)?.begin()?.run(
                &mut *handle(context)?.enter()?,
                state,
                array(columns, column_count, "`columns`")?
                    .iter()
                    .map(molang_column::packed),
                Extent {
                    count: row_count,
                    list: Some(array(list, list_count, "`list`")?),
                },
                None,
            )
        })
    }
}

/// Like `molang_batch_run`, with columns that may be fields of an array of structs, and perhaps with
/// a list of rows and a budget.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_batch_run_with(
    batch: *mut molang_batch,
    context: *mut molang_context,
    run: *const molang_run,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers. The budget is copied, so it may lie anywhere.
    unsafe {
        answer(error, || {
            let mut runner = handle(batch)?.begin()?;
            let run = *one(run, "`run`")?;
            let list = run
                .has_list
                .then(|| array(run.list, run.list_count, "`list`"));
            let budget = || array_mut(run.budget, usize::from(!run.budget.is_null()), "`budget`");
            let mut left = budget()?.first().copied();
            let outcome = runner.run(
                &mut *handle(context)?.enter()?,
                run.state,
                array(run.columns, run.column_count, "`columns`")?
                    .iter()
                    .copied(),
                Extent {
                    count: run.row_count,
                    list: list.transpose()?,
                },
                left.as_mut(),
            );
            budget()?.copy_from_slice(left.as_slice());
            outcome
        })
    }
}

/// Tells how the last run went. The report lasts until the next one, or until the batch is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_batch_report(
    batch: *mut molang_batch,
    report: *mut *const molang_report,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe { give(report, error, || Ok(handle(batch)?.enter()?.report())) }
}

/// Frees a batch, unless it is running.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_batch_free(batch: *mut molang_batch) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe { free(batch) }
}
