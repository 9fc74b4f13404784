//! What a closure over columns receives.

use std::fmt;

use crate::state::Registry;
use crate::value::Value;
use crate::value::cell::Cell;

/// The arguments of one call of a [closure over columns](crate::EngineBuilder::column_function), for
/// each of the rows that make it.
#[derive(Clone, Copy)]
pub struct Arguments<'a> {
    rows: &'a [u32],
    /// Argument after argument, and then a column of zeros.
    numbers: &'a [f32],
    values: Values<'a>,
}

/// Argument after argument.
#[derive(Clone, Copy)]
pub(super) enum Values<'a> {
    Cells(&'a [Cell], &'a Registry),
    /// The arguments of one row, which may be of any kind.
    Whole(&'a [Value]),
}

thread_local! {
    /// A buffer for the numbers. A call takes it out, so a nested call allocates its own.
    static SPARE: std::cell::Cell<Vec<f32>> = const { std::cell::Cell::new(Vec::new()) };
}

/// A buffer for more numbers than this is freed after its call.
const KEPT_NUMBERS: usize = 1 << 14;

impl Arguments<'_> {
    /// Lends `call` the arguments for one or more rows.
    pub(super) fn lend(rows: &[u32], values: Values, call: impl FnOnce(&Arguments)) {
        // A thread that is exiting has already dropped its buffer.
        let mut numbers = SPARE.try_with(|spare| spare.take()).unwrap_or_default();
        numbers.clear();
        match values {
            Values::Cells(cells, _) => numbers.extend(cells.iter().map(|cell| cell.number())),
            Values::Whole(values) => numbers.extend(values.iter().map(Value::number)),
        }
        numbers.resize(numbers.len() + rows.len(), 0.0);
        call(&Arguments {
            rows,
            numbers: &numbers,
            values,
        });
        if numbers.capacity() <= KEPT_NUMBERS {
            _ = SPARE.try_with(|spare| spare.set(numbers));
        }
    }
}

impl<'a> Arguments<'a> {
    /// The rows of the run that make the call, in increasing order. There is at least one. A single
    /// evaluation has its context's [row](crate::Context::set_row).
    pub fn rows(&self) -> &'a [u32] {
        self.rows
    }

    /// How many arguments the source gives.
    pub fn len(&self) -> usize {
        self.numbers.len() / self.rows.len() - 1
    }

    /// Whether the source gives none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One argument, with a number for each of the rows. What is no number is 0, and so is an
    /// argument that the source does not give.
    pub fn numbers(&self, argument: usize) -> &'a [f32] {
        &self.numbers[argument.min(self.len()) * self.rows.len()..][..self.rows.len()]
    }

    #[cfg(feature = "capi")]
    pub(crate) fn all_numbers(&self) -> &'a [f32] {
        self.numbers
    }

    /// One argument as a value of any kind, for the row at this position in [`rows`](Self::rows).
    /// Past the last of either, it is missing.
    pub fn value(&self, argument: usize, position: usize) -> Value {
        if argument >= self.len() || position >= self.rows.len() {
            return Value::Missing;
        }
        match self.values {
            Values::Cells(cells, registry) => {
                registry.value(cells[argument * self.rows.len() + position])
            }
            Values::Whole(values) => values[argument].clone(),
        }
    }
}

impl fmt::Debug for Arguments<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Arguments")
            .field("len", &self.len())
            .field("rows", &self.rows)
            .finish_non_exhaustive()
    }
}
