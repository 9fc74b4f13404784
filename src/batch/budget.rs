//! The budget of a whole run.

use super::{Batch, Rows};
use crate::base::error::{Error, ErrorKind};
use crate::ir::Function;
use crate::runtime::host::Host;

/// A vectorised row pays for one in this many of its instructions, whatever the vectors' width.
const ROWS_PER_INSTRUCTION: u64 = 16;

impl<'a, H: Host> Rows<'a, H> {
    /// Takes the run's work from `left`, in the units of [`Limits::work`](crate::Limits::work), and
    /// stops the run at the first row that it cannot pay for. Lend one count to all of a frame's runs
    /// to bound that frame.
    ///
    /// A run that is stopped gives an error of kind `Budget`, and leaves the rows from
    /// [`Batch::first_row_not_run`] on as they were. A vectorised row costs about a sixteenth of the
    /// program's [worst case](crate::Info::worst_case), and any other what a single evaluation
    /// would. The cost is the same on every back end and CPU.
    ///
    /// ```
    /// use molang_jit::{Engine, ErrorKind};
    ///
    /// let engine = Engine::new();
    /// let mut batch = engine.compile("loop(1024, { loop(1024, { t.n = t.n + 1; }); });")?.batch();
    /// let mut frame = 1_000_000;
    /// let error = batch.rows(100_000).budget(&mut frame).run().unwrap_err();
    /// assert_eq!((error.kind(), batch.first_row_not_run()), (ErrorKind::Budget, Some(0)));
    /// # Ok::<(), molang_jit::Error>(())
    /// ```
    #[inline]
    pub fn budget(self, left: &'a mut u64) -> Self {
        let budget = Some(left);
        Self { budget, ..self }
    }
}

impl<H: Host> Batch<H> {
    /// If the last run's [budget](Rows::budget) stopped it, the first of the rows that did not run.
    pub fn first_row_not_run(&self) -> Option<u32> {
        self.report.first_not_run
    }
}

/// What a vectorised row costs. It calls most closures by itself, and so pays for those in full.
pub(super) fn vectorised_price(generic: &Function) -> u64 {
    let shared = generic.worst_case.div_ceil(ROWS_PER_INSTRUCTION);
    shared.saturating_add(generic.worst_calls).max(1)
}

#[cold]
pub(super) fn exhausted(row: u32) -> Error {
    let message = format!("the run's budget is used up, so it stopped before row {row}");
    Error::new(ErrorKind::Budget, message)
}
