//! Checking packs.

use std::ffi::c_char;

use super::problem::molang_problem;
use crate::capi::arena::{Arena, List};
use crate::capi::error::{molang_error, molang_status};
use crate::capi::pointer::{Handle, free, give, give_list, handle, new_handle, texts};
use crate::pack::check::{Checker, Settings};

/// What `molang_check` has found. What it lends lasts until it is freed.
///
/// Threads: any number at once.
pub struct molang_report {
    problems: List<molang_problem>,
    _arena: Arena,
}

impl Handle for molang_report {
    const NAME: &str = "molang_report";
    const TAG: [u8; 8] = *b"mo:repor";
}

/// Checks folders, archives or single files, as `molang check` does with no options but `--base`.
/// `bases` are the packs that they build on, which are not checked. It fails only if there is nothing
/// at a path.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_check(
    paths: *const *const c_char,
    count: usize,
    bases: *const *const c_char,
    base_count: usize,
    report: *mut *mut molang_report,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(report, error, || {
            let (mut found, mut arena) = (Vec::new(), Arena::default());
            let mut checker = Checker::new(Settings::new(), &mut found);
            texts(bases, base_count, "base")?.try_for_each(|base| checker.add_base(base?))?;
            texts(paths, count, "path")?.try_for_each(|path| checker.check_path(path?))?;
            checker.finish();
            Ok(new_handle(molang_report {
                problems: molang_problem::lend(&found, &mut arena),
                _arena: arena,
            }))
        })
    }
}

/// Lists the errors and warnings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_report_problems(
    report: *const molang_report,
    problems: *mut *const molang_problem,
    count: *mut usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe { give_list(problems, count, error, || Ok(handle(report)?.problems)) }
}

/// Frees a report.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_report_free(report: *mut molang_report) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe { free(report) }
}
