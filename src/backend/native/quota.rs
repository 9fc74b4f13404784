//! The count of modules in the process, each of which may cost it a memory mapping.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::base::fallback::Fallback;
use crate::base::limits::Limits;

static LIVE_MODULES: AtomicUsize = AtomicUsize::new(0);

/// One of the modules that the process may have.
pub(crate) struct Permit(());

impl Permit {
    pub fn take(limits: &Limits) -> Result<Self, Fallback> {
        let one_more = |live: usize| (live < limits.code_modules).then_some(live + 1);
        match LIVE_MODULES.fetch_update(Ordering::Relaxed, Ordering::Relaxed, one_more) {
            Ok(_) => Ok(Self(())),
            Err(_) => Err(Fallback::TooManyModules),
        }
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        LIVE_MODULES.fetch_sub(1, Ordering::Relaxed);
    }
}
