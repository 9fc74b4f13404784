//! Calls from a running program out to its host.
//!
//! A specialised function may bail out after it has made calls, which must not happen twice. So their
//! results go into a journal, and the generic function that then runs replays it.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::arguments::{Arguments, Values};
use crate::ir::CallSite;
use crate::state::Registry;
use crate::value::Value;
use crate::value::cell::Cell;

/// The host's closures and state, with their types erased.
pub(crate) trait World {
    fn call(&mut self, site: &CallSite, arguments: &[Value]) -> Value;
    fn call_columns(&mut self, site: &CallSite, arguments: &Arguments, results: &mut [f32]);
    fn is_alive(&mut self, entity: u64) -> bool;

    /// Calls a closure over columns, unless there are no rows. `cells` has argument after argument,
    /// each with a cell for every row, and `results` receives a finite number for every row.
    fn call_block(
        &mut self,
        site: &CallSite,
        rows: &[u32],
        cells: &[Cell],
        registry: &Registry,
        results: &mut [f32],
    ) {
        if !rows.is_empty() {
            results.fill(0.0);
            Arguments::lend(rows, Values::Cells(cells, registry), |arguments| {
                self.call_columns(site, arguments, results);
            });
            for result in results {
                *result = Cell::from(*result).float();
            }
        }
    }
}

/// Memory that calls reuse from one evaluation to the next.
#[derive(Debug, Default)]
pub(crate) struct Journal {
    results: Vec<Value>,
    arguments: Vec<Value>,
}

/// A journal with room for more values than this is freed after its evaluation.
const KEPT_VALUES: usize = 64;

/// The calls of one evaluation.
pub(crate) struct Calls<'a> {
    pub registry: &'a Registry,
    pub world: &'a mut dyn World,
    /// The row number that closures over columns receive.
    pub row: u32,
    journal: &'a mut Journal,
    replayed: usize,
    /// A closure's panic, which cannot cross native frames. It resumes when the replay reaches it.
    panic: Option<Box<dyn Any + Send>>,
}

impl<'a> Calls<'a> {
    #[inline]
    pub fn new(registry: &'a Registry, world: &'a mut dyn World, journal: &'a mut Journal) -> Self {
        Self {
            registry,
            world,
            journal,
            row: 0,
            replayed: 0,
            panic: None,
        }
    }

    /// A call from a specialised function. Gives [`Cell::RETRY`] if it panics or its result is not plain.
    pub fn specialised(&mut self, site: &CallSite, arguments: impl Iterator<Item = Cell>) -> Cell {
        let registry = self.registry;
        let is_repeatable = site.is_repeatable();
        let attempt = AssertUnwindSafe(|| {
            let result = self.invoke(site, arguments.map(|cell| registry.value(cell)));
            let cell = registry.cell(&result);
            if !is_repeatable {
                self.journal.results.push(result);
            }
            cell
        });
        match catch_unwind(attempt) {
            Ok(cell) if cell.is_plain() => cell,
            Ok(_) => Cell::RETRY,
            Err(panic) => {
                // A closure that can be repeated is simply called again.
                self.panic = (!is_repeatable).then_some(panic);
                Cell::RETRY
            }
        }
    }

    /// A call from a generic function.
    pub fn generic(&mut self, site: &CallSite, arguments: impl Iterator<Item = Value>) -> Value {
        if !site.is_repeatable() {
            if let Some(result) = self.journal.results.get_mut(self.replayed) {
                self.replayed += 1;
                return std::mem::take(result);
            }
            if let Some(panic) = self.panic.take() {
                resume_unwind(panic);
            }
        }
        self.invoke(site, arguments)
    }

    fn invoke(&mut self, site: &CallSite, arguments: impl Iterator<Item = Value>) -> Value {
        self.journal.arguments.clear();
        self.journal.arguments.extend(arguments);
        if site.takes_blocks() {
            let (values, mut result) = (Values::Whole(&self.journal.arguments), [0.0]);
            Arguments::lend(&[self.row], values, |arguments| {
                self.world.call_columns(site, arguments, &mut result);
            });
            return Value::from(result[0]);
        }
        site.wanted(&self.world.call(site, &self.journal.arguments))
    }
}

impl Drop for Calls<'_> {
    #[inline]
    fn drop(&mut self) {
        for values in [&mut self.journal.results, &mut self.journal.arguments] {
            values.clear();
            values.shrink_to(KEPT_VALUES);
        }
    }
}
