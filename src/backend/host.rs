//! The way from native code back out to the host.
#![allow(unsafe_code)]

use crate::ir::CallSite;
use crate::runtime::calls::Calls;
use crate::value::cell::Cell;

/// What native code calls to reach a closure. It never unwinds: `Calls::specialised` catches panics.
///
/// # Safety
///
/// `calls` and `sites` are those that the code was given, `site` is one of the function's, and
/// `arguments` holds a cell for each of that site's arguments.
pub(super) unsafe extern "C" fn call_host(
    calls: *mut Calls,
    sites: *const CallSite,
    site: usize,
    arguments: *const Cell,
) -> f32 {
    // SAFETY: as the caller promises.
    unsafe {
        let site: &CallSite = &*sites.add(site);
        let arguments = std::slice::from_raw_parts(arguments, site.arguments.len());
        (*calls)
            .specialised(site, arguments.iter().copied())
            .float()
    }
}
