//! Where values live: an engine's names and texts, and the cells of a context.

pub(crate) mod key;
mod names;
mod tree;
mod variables;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use crate::base::error::{Error, ErrorKind};
use crate::base::limits::Limits;
use crate::syntax::path::Path;
use crate::value::Value;
use crate::value::cell::Cell;

pub(crate) use names::{Names, reserved};
pub(crate) use tree::Tree;
pub(crate) use variables::{Layout, Overflow, Variables, measure};

/// A name that an engine has resolved: the fast way to reach a value in a context, and the key of
/// a batch's column. It is valid for every context and program of that engine, and no other.
//
// The engine's number is in the high bits, so one exclusive-or and one bounds check test both the
// owner and the index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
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

/// Longer text from the host is not worth hashing at every turn.
const LONGEST_HOST_TEXT: usize = 256;

/// What an engine shares with its programs and contexts.
#[derive(Debug)]
pub(crate) struct Registry {
    /// The high bits of this engine's slots.
    pub stamp: u64,
    pub limits: Limits,
    names: RwLock<Names>,
}

impl Registry {
    pub fn new(limits: Limits) -> Self {
        static ENGINES: AtomicU64 = AtomicU64::new(1);
        Self {
            stamp: ENGINES.fetch_add(1, Ordering::Relaxed) << INDEX_BITS,
            names: RwLock::new(Names::new(&limits)),
            limits,
        }
    }

    /// No guard may be held while a host's closure runs, since that may compile.
    pub fn names(&self) -> RwLockReadGuard<'_, Names> {
        self.names.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn names_mut(&self) -> RwLockWriteGuard<'_, Names> {
        self.names.write().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn slot(&self, index: u32) -> Slot {
        Slot(self.stamp | u64::from(index))
    }

    /// The slot for a name that the host gives, which is added to the engine if it is new.
    pub fn input_slot(&self, name: &str) -> Result<u32, Error> {
        let path: Path = Path::parse(name, &self.limits)?;
        if !path.is_input() {
            let error: Error = Error::new(ErrorKind::Usage, "the host cannot set this name");
            let help: &str = "it sets `this`, `variable.`, `query.`, `context.`, `array.` and its own namespaces";
            return Err(error.at(0..name.len()).help(help).in_source(name));
        }
        self.names_mut().transaction(|names| {
            let root: u32 = names.slot(None, path.root())?;
            path.members()
                .iter()
                .try_fold(root, |parent, member| names.slot(Some(parent), member))
        })
    }

    /// The index of a slot, if it is this engine's.
    #[inline]
    pub fn index(&self, slot: Slot) -> Result<u32, Error> {
        match slot.index_under(self.stamp) {
            index if index < 1 << INDEX_BITS => Ok(index as u32),
            _ => Err(foreign("slot")),
        }
    }

    /// The value in a plain cell.
    pub fn value(&self, cell: Cell) -> Value {
        match cell.float().is_finite() {
            true => Value::from(cell.float()),
            false => self.names().value(cell),
        }
    }

    /// The cell for a value met while programs run, or [`Cell::BOXED`] if it has none.
    pub fn cell(&self, value: &Value) -> Cell {
        match value {
            Value::Missing => Cell::UNSET,
            Value::Number(number) => Cell::from(*number),
            _ if value
                .text()
                .is_some_and(|text| text.len() <= LONGEST_HOST_TEXT) =>
            {
                let known: Option<Cell> = self.names().known_cell(value);
                known.unwrap_or_else(|| self.names_mut().host_cell(value))
            }
            _ => Cell::BOXED,
        }
    }
}
