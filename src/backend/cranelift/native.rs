//! The ways into native code, and the way back out to the host.
#![allow(unsafe_code)]

use std::ptr;
use std::sync::Arc;

use super::module::Entry;
use crate::batch::LoopCode;
use crate::ir::{CallSite, Function};
use crate::runtime::calls::Calls;
use crate::value::cell::Cell;

/// What `lower` builds. It gives a cell, in the register for a float.
type Code = unsafe extern "C" fn(*mut Cell, *mut f32, *const CallSite, *mut Calls) -> f32;

type ShortCode = unsafe extern "C" fn(*mut Cell) -> f32;

/// A plain function as native code, with all that it needs of its arguments.
pub(crate) struct Native {
    entry: Entry,
    slots: usize,
    outputs: usize,
    sites: Option<Arc<[CallSite]>>,
}

impl Entry {
    fn code(&self) -> Code {
        // SAFETY: the address is that of a function, and so not null. Whoever calls it vouches
        // for its signature.
        unsafe {
            std::mem::transmute::<*const u8, Code>(ptr::with_exposed_provenance(self.address))
        }
    }
}

impl Native {
    /// `entry` is `function`'s code.
    pub(super) fn new(entry: Entry, function: &Function) -> Self {
        Self {
            entry,
            slots: function.slots(),
            outputs: function.outputs(),
            sites: (!function.sites.is_empty()).then(|| function.sites[..].into()),
        }
    }

    /// Gives the result, or [`Cell::RETRY`], having changed nothing, if the general function must run.
    #[inline]
    pub fn run(&self, slots: &mut [Cell], outputs: &mut [f32], calls: Option<&mut Calls>) -> Cell {
        let (sites, calls): (*const CallSite, *mut Calls) = match (&self.sites, calls) {
            _ if slots.len() < self.slots || outputs.len() < self.outputs => return Cell::RETRY,
            (None, _) => (ptr::null(), ptr::null_mut()),
            (Some(sites), Some(calls)) => (sites.as_ptr(), calls),
            (Some(_), None) => return Cell::RETRY,
        };
        // SAFETY: the code is alive while `entry` is. It touches only the slots and outputs that
        // its function names, which are in bounds, and uses the other pointers only if it has sites.
        Cell::from_float(unsafe {
            self.entry.code()(slots.as_mut_ptr(), outputs.as_mut_ptr(), sites, calls)
        })
    }

    /// The way in for contexts with this stamp, if the function needs nothing but its slots.
    pub fn shortcut(&self, stamp: u64) -> Shortcut {
        if self.sites.is_some() || self.outputs > 0 {
            return Shortcut::none();
        }
        Shortcut {
            // SAFETY: with no sites and no outputs, the code reads its first parameter alone.
            code: unsafe { std::mem::transmute::<Code, ShortCode>(self.entry.code()) },
            last_slot: stamp | self.slots.saturating_sub(1) as u64,
            _entry: Some(self.entry.clone()),
        }
    }
}

/// The shortest way into a program: one comparison and a call.
pub(crate) struct Shortcut {
    code: ShortCode,
    /// The highest slot that the code may touch, stamped as a `Slot` is.
    last_slot: u64,
    _entry: Option<Entry>,
}

impl Shortcut {
    /// A shortcut that no context passes.
    pub fn none() -> Self {
        extern "C" fn retry(_: *mut Cell) -> f32 {
            Cell::RETRY.float()
        }
        Self {
            code: retry,
            last_slot: u64::MAX,
            _entry: None,
        }
    }

    /// Runs the code, unless the cells are another engine's or too few.
    #[inline]
    pub fn run(&self, stamp: u64, slots: &mut [Cell]) -> Option<Cell> {
        if self.last_slot ^ stamp >= slots.len() as u64 {
            return None;
        }
        // SAFETY: stamps have no bit in common with indices, so the exclusive-or is at least the
        // highest index, and all are in bounds. `_entry` keeps the code alive.
        let result: f32 = unsafe { (self.code)(slots.as_mut_ptr()) };
        Some(Cell::from_float(result))
    }
}

/// What native code calls to reach a closure. It never unwinds: `Calls::plain` catches panics.
///
/// # Safety
///
/// `calls` and `sites` are those that [`Native::run`] passed, `site` is one of the function's, and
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
        let arguments: &[Cell] = std::slice::from_raw_parts(arguments, site.arguments.len());
        (*calls).plain(site, arguments.iter().copied()).float()
    }
}

/// A run of a batch's arithmetic as native code.
pub(crate) struct FusedLoop(Entry);

impl FusedLoop {
    pub(super) fn new(entry: Entry) -> Self {
        Self(entry)
    }

    /// The code, which is good for as long as `self` lives.
    #[inline]
    pub fn code(&self) -> LoopCode {
        // SAFETY: this is the signature that `fused::lower` builds.
        unsafe { std::mem::transmute::<Code, LoopCode>(self.0.code()) }
    }
}
