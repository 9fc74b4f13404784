//! Setting up one run of a batch, and checking it.
#![allow(unsafe_code)]

use std::fmt;

use super::Batch;
use super::columns::{Binding, Borrowed, Element, Pointer, Port};
use super::plan::Plan;
use super::row_by_row::RowByRow;
use crate::base::error::{Error, ErrorKind};
use crate::runtime::host::{Bound, Host};
use crate::state::{Slot, reserved};
use crate::value::cell::Cell;

/// A batch keeps the plans for this many sets of columns.
const PLANS: usize = 8;

/// One run of a [`Batch`], being given its columns. Each must have exactly the run's row count.
/// A mistake is reported by [`run`](Self::run), before anything is read or written.
#[must_use = "nothing happens until `run`"]
pub struct Rows<'a, H: Host = ()> {
    batch: &'a mut Batch<H>,
    count: usize,
    list: Option<&'a [u32]>,
    error: Option<Error>,
}

impl Rows<'_> {
    /// Evaluates the rows.
    ///
    /// # Errors
    ///
    /// If a column, a slot or the list of rows is wrong; nothing changes then. If rows hit a limit,
    /// the others still run, and [`Batch::stopped_rows`] lists those that gave 0.
    #[inline]
    pub fn run(self) -> Result<(), Error> {
        self.run_with(&mut (), |(), _| {})
    }
}

impl<'a, H: Host> Rows<'a, H> {
    #[inline]
    pub(super) fn new(batch: &'a mut Batch<H>, count: usize) -> Self {
        batch.columns.bindings.clear();
        batch.columns.pointers.clear();
        Self {
            batch,
            count,
            list: None,
            error: None,
        }
    }

    /// Gives a name a value for each row.
    #[inline]
    pub fn column<T: Element>(self, slot: Slot, values: &'a [T]) -> Self {
        let port: Result<Port, Error> = self.batch.compiled.registry.index(slot).map(Port::Slot);
        self.bind(port, values.as_ptr().cast_mut(), values.len(), false)
    }

    /// Gives a variable a value for each row, and receives what each row leaves in it.
    #[inline]
    pub fn column_mut<T: Element>(self, slot: Slot, values: &'a mut [T]) -> Self {
        let port: Result<Port, Error> = self.batch.compiled.registry.index(slot).map(Port::Slot);
        self.bind(port, values.as_mut_ptr(), values.len(), true)
    }

    /// Gives a name one number for all rows. It stays in the batch's context for later runs.
    #[inline]
    pub fn uniform(mut self, slot: Slot, number: f32) -> Self {
        match self.batch.compiled.registry.index(slot) {
            Ok(_) => self.batch.context.set(slot, number),
            Err(error) => drop(self.error.get_or_insert(error)),
        }
        self
    }

    /// Receives one output. A group's output also goes in as its source's `this`, which is 0 for an
    /// output that has no column; a program's `this` is a slot like any other.
    #[inline]
    pub fn output<T: Element>(self, index: usize, values: &'a mut [T]) -> Self {
        let port: Port = Port::Output(u32::try_from(index).unwrap_or(u32::MAX));
        self.bind(Ok(port), values.as_mut_ptr(), values.len(), true)
    }

    /// Gives one of a group's sources its `this`, in place of what its output holds. That keeps the
    /// old value, to blend with the new.
    #[inline]
    pub fn this<T: Element>(self, index: usize, values: &'a [T]) -> Self {
        let port: Port = Port::This(u32::try_from(index).unwrap_or(u32::MAX));
        self.bind(Ok(port), values.as_ptr().cast_mut(), values.len(), false)
    }

    /// Runs only these rows, which must be increasing, and leaves the others as they are.
    #[inline]
    pub fn only(self, rows: &'a [u32]) -> Self {
        Self {
            list: Some(rows),
            ..self
        }
    }

    #[inline]
    fn bind<T: Element>(
        mut self,
        port: Result<Port, Error>,
        start: *mut T,
        len: usize,
        writable: bool,
    ) -> Self {
        match port {
            Ok(port) if len == self.count => {
                self.batch
                    .columns
                    .bindings
                    .push(Binding::of::<T>(port, writable));
                self.batch.columns.pointers.push(Pointer(start.cast()));
            }
            _ => {
                let error: Error = port.map_or_else(
                    |error| error,
                    |port| self.batch.wrong_length(port, len, self.count),
                );
                self.error.get_or_insert(error);
            }
        }
        self
    }

    /// Like [`run`](Rows::run), lending the host's state to its closures. A program that calls
    /// any runs row by row, and `enter_row` is told of each row before it runs.
    ///
    /// # Errors
    ///
    /// As for `run`.
    pub fn run_with<'s>(
        self,
        state: &mut H::State<'s>,
        mut enter_row: impl FnMut(&mut H::State<'s>, u32),
    ) -> Result<(), Error> {
        let Self {
            batch,
            count,
            list,
            error,
        } = self;
        batch.stopped.clear();
        error.map_or(Ok(()), Err)?;
        check_rows(count, list)?;
        batch.compiled.admit(&mut batch.context)?;
        if batch
            .plans
            .first()
            .is_none_or(|plan| plan.bindings != batch.columns.bindings)
        {
            batch.change_plan()?;
        }

        // SAFETY: `bind` took each pointer from a slice of `count` elements, exclusively for a
        // writable one, and those borrows last as long as `'a`.
        let columns: Borrowed = unsafe { Borrowed::new(&batch.columns, count) };
        let plan: &mut Plan = &mut batch.plans[0];
        batch.fallback = plan
            .run(&batch.context, columns, list, batch.is_parallel)
            .err();
        let mut outcome: Result<(), Error> = Ok(());
        if batch.fallback.is_some() {
            let mut rows: RowByRow = RowByRow::new(
                &batch.compiled,
                plan,
                columns,
                &batch.context,
                &mut batch.scratch,
            );
            let mut run_row = |row: u32| {
                enter_row(state, row);
                if let Err(error) = rows.run(
                    row,
                    &mut Bound {
                        closures: &batch.closures,
                        state,
                    },
                ) {
                    batch.stopped.push(row);
                    outcome = Err(error);
                }
            };
            match list {
                Some(list) => list.iter().copied().for_each(&mut run_row),
                None => (0..count as u32).for_each(&mut run_row),
            }
        }
        if batch.compiled.general.draws {
            let run: &mut Cell = &mut batch.context.cells[reserved::RUN as usize];
            *run = Cell::from_bits(run.bits().wrapping_add(1));
        }
        outcome
    }
}

#[inline]
fn check_rows(count: usize, list: Option<&[u32]>) -> Result<(), Error> {
    let list: &[u32] = list.unwrap_or_default();
    // Without an early exit, this vectorises.
    let is_increasing: bool = list
        .iter()
        .zip(list.iter().skip(1))
        .fold(true, |all, (a, b)| all & (a < b));
    match is_increasing
        && list.last().is_none_or(|&last| (last as usize) < count)
        && u32::try_from(count).is_ok()
    {
        true => Ok(()),
        false => Err(wrong_rows(count, list)),
    }
}

#[cold]
fn wrong_rows(count: usize, list: &[u32]) -> Error {
    let message: String = match (list.windows(2).find(|pair| pair[0] >= pair[1]), list.last()) {
        (Some(pair), _) => format!(
            "the list of rows must be increasing, but {} follows {}",
            pair[1], pair[0]
        ),
        (None, Some(&last)) if last as usize >= count => {
            format!("row {last} is listed, but the run has {count} rows")
        }
        _ => format!("a run can have at most {} rows, not {count}", u32::MAX),
    };
    Error::new(ErrorKind::Usage, message)
}

impl<H: Host> Batch<H> {
    #[cold]
    fn wrong_length(&self, port: Port, len: usize, count: usize) -> Error {
        let name: String = port.describe(&self.compiled);
        Error::new(
            ErrorKind::Usage,
            format!("the column for {name} has {len} rows, but the run has {count}"),
        )
    }

    /// Puts the plan for the columns at hand first, making it if need be.
    #[cold]
    fn change_plan(&mut self) -> Result<(), Error> {
        match self
            .plans
            .iter()
            .position(|plan| plan.bindings == self.columns.bindings)
        {
            Some(position) => self.plans[..=position].rotate_right(1),
            None => {
                let plan: Plan = Plan::new(&self.compiled, &self.columns.bindings)?;
                self.plans.truncate(PLANS - 1);
                self.plans.insert(0, plan);
            }
        }
        Ok(())
    }
}

impl<H: Host> fmt::Debug for Rows<'_, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rows")
            .field("count", &self.count)
            .finish_non_exhaustive()
    }
}
