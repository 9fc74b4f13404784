//! Many rows at once.

use std::cell::{RefCell, RefMut};
use std::ffi::{c_char, c_void};
use std::{mem, ptr};

use super::callback::Caller;
use super::columns::{Columns, Extent, molang_column};
use super::context::molang_context;
use super::error::{molang_error, molang_status};
use super::group::molang_group;
use super::pointer::{Handle, answer, array, enter, free, give, handle, new_handle};
use super::program::molang_program;
use super::text::TextBuffer;
use crate::state::foreign;
use crate::{Batch, Context, Error, Fallback, Rows};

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

/// How a batch's last run went. Later versions may add fields at the end.
#[repr(C)]
#[derive(Default)]
pub struct molang_report {
    /// The rows that hit a limit, and so gave 0.
    pub stopped_rows: *const u32,
    pub stopped_count: usize,
    /// Why it went row by row, in words for people, or NULL if it was vectorised.
    pub fallback: *const c_char,
}

struct Runner {
    batch: Batch<Caller>,
    is_group: bool,
    columns: Columns,
    /// Whether the last run was turned down before the library saw it.
    was_refused: bool,
    report: Box<Report>,
}

/// It owns copies, so that C may pass the stopped rows to the next run.
#[derive(Default)]
struct Report {
    lent: molang_report,
    stopped: Vec<u32>,
    fallback: TextBuffer,
}

impl molang_batch {
    fn new(batch: Batch<Caller>, is_group: bool) -> Self {
        Self(RefCell::new(Runner {
            batch,
            is_group,
            columns: Columns::default(),
            was_refused: false,
            report: Box::default(),
        }))
    }

    fn enter(&self) -> Result<RefMut<'_, Runner>, Error> {
        enter::<Self, _>(&self.0)
    }

    /// A run begins here, so that it counts as refused if any check fails.
    fn begin(&self) -> Result<RefMut<'_, Runner>, Error> {
        let mut runner: RefMut<Runner> = self.enter()?;
        runner.was_refused = true;
        Ok(runner)
    }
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
    unsafe fn run(
        &mut self,
        context: &mut Context,
        state: *mut c_void,
        columns: &[molang_column],
        extent: Extent,
    ) -> Result<(), Error> {
        if context.stamp != self.batch.context_mut().stamp {
            return Err(foreign("context"));
        }
        // SAFETY: the rules for pointers, which the caller passes on.
        unsafe { self.columns.load(columns, extent, context, self.is_group) }?;
        self.was_refused = false;

        let mut exchange: Exchange = Exchange(&mut self.batch, context);
        exchange.swap();
        let mut rows: Rows<Caller> = exchange.0.rows(extent.count);
        if let Some(list) = extent.list {
            rows = rows.only(list);
        }
        // SAFETY: they have just been loaded.
        unsafe { self.columns.bind(rows, extent.count) }?
            .run_with(&mut Caller::with(state), |caller, row| caller.row = row)
    }

    fn report(&mut self) -> *const molang_report {
        let (stopped, fallback): (&[u32], Option<Fallback>) = match self.was_refused {
            true => (&[], None),
            false => (self.batch.stopped_rows(), self.batch.fallback()),
        };
        let report: &mut Report = &mut self.report;
        stopped.clone_into(&mut report.stopped);
        report.lent = molang_report {
            stopped_rows: report.stopped.as_ptr(),
            stopped_count: report.stopped.len(),
            fallback: fallback.map_or(ptr::null(), |why| report.fallback.only(&why.to_string())),
        };
        &raw const report.lent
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
                array(columns, column_count, "`columns`")?,
                Extent {
                    count: row_count,
                    list: None,
                },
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
                array(columns, column_count, "`columns`")?,
                Extent {
                    count: row_count,
                    list: Some(array(list, list_count, "`list`")?),
                },
            )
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
