//! Giving one run of a batch its columns.
#![allow(unsafe_code)]

use std::fmt;

use super::Batch;
use super::columns::{Element, binding};
use crate::base::error::{Error, ErrorKind};
use crate::runtime::host::Host;
use crate::state::{Registry, Slot};
use crate::vector::{Binding, Port};

/// One run of a [`Batch`], being given its columns. Each must have exactly the run's row count.
/// A mistake is reported by [`run`](Self::run), before anything is read or written.
#[must_use = "nothing happens until `run`"]
pub struct Rows<'a, H: Host = ()> {
    // Each method takes this by value. So that it stays in registers, it has nothing to drop, and no
    // function that is not inlined takes it.
    pub(super) batch: &'a mut Batch<H>,
    pub(super) count: usize,
    pub(super) list: Option<&'a [u32]>,
    pub(super) budget: Option<&'a mut u64>,
    /// How many columns it has so far.
    pub(super) given: usize,
}

impl<'a, H: Host> Rows<'a, H> {
    #[inline]
    pub(super) fn new(batch: &'a mut Batch<H>, count: usize) -> Self {
        batch.columns.strided.clear();
        batch.columns.error = None;
        Self {
            given: 0,
            batch,
            count,
            list: None,
            budget: None,
        }
    }

    /// Gives a name a value for each row.
    #[inline]
    pub fn column<T: Element>(self, slot: Slot, values: &'a [T]) -> Self {
        let port = self.batch.compiled.registry.index(slot).map(Port::Slot);
        // SAFETY: the slice is borrowed in that way.
        unsafe { self.bind(port, values.as_ptr().cast_mut(), values.len(), false) }
    }

    /// Gives a variable a value for each row, and receives what each row leaves in it.
    #[inline]
    pub fn column_mut<T: Element>(self, slot: Slot, values: &'a mut [T]) -> Self {
        let port = self.batch.compiled.registry.index(slot).map(Port::Slot);
        // SAFETY: the slice is borrowed in that way.
        unsafe { self.bind(port, values.as_mut_ptr(), values.len(), true) }
    }

    /// Gives a name one number for all rows. It stays in the batch's context for later runs.
    #[inline]
    pub fn uniform(self, slot: Slot, number: f32) -> Self {
        match self.batch.compiled.registry.index(slot) {
            Ok(_) => self.batch.context.set(slot, number),
            Err(error) => return self.refuse(error),
        }
        self
    }

    /// Receives one output. A group's output also goes in as its source's `this`, which is 0 for an
    /// output that has no column; a program's `this` is a slot like any other.
    #[inline]
    pub fn output<T: Element>(self, index: usize, values: &'a mut [T]) -> Self {
        let port = Port::Output(u32::try_from(index).unwrap_or(u32::MAX));
        // SAFETY: the slice is borrowed in that way.
        unsafe { self.bind(Ok(port), values.as_mut_ptr(), values.len(), true) }
    }

    /// Gives one of a group's sources its `this`, in place of what its output holds. That keeps the
    /// old value, to blend with the new.
    #[inline]
    pub fn this<T: Element>(self, index: usize, values: &'a [T]) -> Self {
        let port = Port::This(u32::try_from(index).unwrap_or(u32::MAX));
        // SAFETY: the slice is borrowed in that way.
        unsafe { self.bind(Ok(port), values.as_ptr().cast_mut(), values.len(), false) }
    }

    /// Runs only these rows, which must be increasing, and leaves the others as they are.
    #[inline]
    pub fn only(self, rows: &'a [u32]) -> Self {
        Self {
            list: Some(rows),
            ..self
        }
    }

    /// # Safety
    ///
    /// `start` and `len` are those of a slice that is borrowed for `'a`, mutably if it is `writable`.
    #[inline(always)]
    unsafe fn bind<T: Element>(
        mut self,
        port: Result<Port, Error>,
        start: *mut T,
        len: usize,
        writable: bool,
    ) -> Self {
        match port {
            Ok(port) if len == self.count => {
                // SAFETY: as the caller promises, and the slice has an element for each row.
                unsafe { self.push(binding::<T>(port, writable), start.cast(), 1) };
                self
            }
            Ok(port) => {
                let error = wrong_length(&self.batch.compiled.registry, port, len, self.count);
                self.refuse(error)
            }
            Err(error) => self.refuse(error),
        }
    }

    /// # Safety
    ///
    /// Until the run ends, `start` has an element for each row, `stride` apart, which nothing else
    /// changes. If the binding is writable, nothing else reads one either.
    #[inline(always)]
    pub(super) unsafe fn push(&mut self, binding: Binding, start: *mut f32, stride: usize) {
        self.batch.columns.set(self.given, binding, start, stride);
        self.given += 1;
    }

    #[inline(always)]
    pub(super) fn refuse(self, error: Error) -> Self {
        self.batch.columns.refuse(error);
        self
    }
}

#[cold]
fn wrong_length(registry: &Registry, port: Port, len: usize, count: usize) -> Error {
    let name = port.describe(&registry.names());
    Error::new(
        ErrorKind::Usage,
        format!("the column for {name} has {len} rows, but the run has {count}"),
    )
}

impl<H: Host> fmt::Debug for Rows<'_, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rows")
            .field("count", &self.count)
            .finish_non_exhaustive()
    }
}
