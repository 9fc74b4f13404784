//! Where values live: an engine's names and texts, and the cells of a context.

mod collected;
mod draft;
mod heap;
pub(crate) mod key;
mod names;
mod overflow;
mod registry;
mod texts;
mod tree;
mod variables;

use crate::base::error::{Error, ErrorKind};

pub(crate) use draft::{Draft, Numbering};
pub(crate) use names::{Names, reserved};
pub(crate) use overflow::{Overflow, measure};
pub(crate) use registry::Registry;
pub(crate) use texts::Texts;
pub(crate) use tree::Tree;
pub(crate) use variables::{Layout, Variables};

/// A name that an engine has resolved: the fast way to reach a value in a context, and the key of
/// a batch's column. It is valid for every context and program of that engine, and no other.
//
// The engine's number is in the high bits, so one exclusive-or and one bounds check test both the
// owner and the index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
#[doc(alias("symbol", "variable index"))]
pub struct Slot(pub(crate) u64);

impl Slot {
    /// The slot's index in the engine with this stamp, or else a number past every index.
    #[inline]
    pub(crate) fn index_under(self, stamp: u64) -> usize {
        usize::try_from(self.0 ^ stamp).unwrap_or(usize::MAX)
    }
}

#[cold]
pub(crate) fn foreign(what: &str) -> Error {
    Error::new(
        ErrorKind::Usage,
        format!("the {what} belongs to another engine"),
    )
}

const INDEX_BITS: u32 = 24;
