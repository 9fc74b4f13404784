//! Making plans and their code ahead of the first frame.

use std::mem;
use std::sync::Mutex;

use super::batch::molang_batch;
use super::columns::molang_strided_column;
use super::error::{molang_error, molang_status};
use super::lock;
use super::pointer::{Handle, answer, array, free, give, handle, new_handle};
use crate::Preparation;

/// Makes the plans and the code that batches would otherwise make in their first runs: all in one
/// module, and on all cores. The batches may be of any engines.
///
/// Threads: any number at once.
#[derive(Default)]
pub struct molang_preparation(Mutex<Preparation>);

impl Handle for molang_preparation {
    const NAME: &str = "molang_preparation";
    const TAG: [u8; 8] = *b"mo:prepa";
}

/// Makes a preparation with nothing to prepare.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_preparation_new(
    preparation: *mut *mut molang_preparation,
    error: *mut *mut molang_error,
) -> molang_status {
    let make = || Ok(new_handle(molang_preparation::default()));
    // SAFETY: the rules for pointers.
    unsafe { give(preparation, error, make) }
}

/// Adds a run of a batch with such columns, whose `data` is not looked at. Its plan will serve every
/// batch of the same program or group that is given the same kinds of column in the same order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_preparation_add(
    preparation: *mut molang_preparation,
    batch: *mut molang_batch,
    columns: *const molang_strided_column,
    column_count: usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let columns = array(columns, column_count, "`columns`")?;
            (handle(batch)?.enter()?).prepare(columns, &mut lock(&handle(preparation)?.0))
        })
    }
}

/// Makes each plan that has been added and does not exist yet. The preparation is then empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_preparation_finish(
    preparation: *mut molang_preparation,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let wanted = mem::take(&mut *lock(&handle(preparation)?.0));
            wanted.finish();
            Ok(())
        })
    }
}

/// Frees a preparation. The plans that it has made stay with their programs and groups.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_preparation_free(
    preparation: *mut molang_preparation,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe { free(preparation) }
}
