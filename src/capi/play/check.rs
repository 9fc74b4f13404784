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
pub struct molang_findings {
    problems: List<molang_problem>,
    _arena: Arena,
}

impl Handle for molang_findings {
    const NAME: &str = "molang_findings";
    const TAG: [u8; 8] = *b"mo:finds";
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
    findings: *mut *mut molang_findings,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(findings, error, || {
            let (mut found, mut arena) = (Vec::new(), Arena::default());
            let mut checker = Checker::new(Settings::new(), &mut found);
            texts(bases, base_count, "base")?.try_for_each(|base| checker.add_base(base?))?;
            texts(paths, count, "path")?.try_for_each(|path| checker.check_path(path?))?;
            checker.finish();
            Ok(new_handle(molang_findings {
                problems: molang_problem::lend(&found, &mut arena),
                _arena: arena,
            }))
        })
    }
}

/// Lists the errors and warnings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_findings_problems(
    findings: *const molang_findings,
    problems: *mut *const molang_problem,
    count: *mut usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe { give_list(problems, count, error, || Ok(handle(findings)?.problems)) }
}

/// Frees what a check has found.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_findings_free(findings: *mut molang_findings) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe { free(findings) }
}
