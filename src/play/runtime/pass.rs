//! A compiled function that is bound to the columns of some tables.

use std::ops::Range;
use std::sync::Arc;

use super::budget::Budget;
use super::table::{Column, Table};
use crate::base::error::Error;
use crate::batch::{self, Block, BoundBatch, BoundColumn, Extent};
use crate::compile::Compiled;
use crate::ir;
use crate::runtime::host::Host;

/// The entity or emitter for which a closure is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Caller(pub(crate) u64);

impl Caller {
    /// The `id` of its handle.
    pub fn id(self) -> u64 {
        self.0
    }
}

impl Host for Caller {
    type State<'a> = Caller;
}

/// The values of the slots that have no column, and memory that an engine's passes can share.
pub(in crate::play) type Workspace = batch::Workspace<Caller>;

/// The rows of one table that a run covers.
pub(in crate::play) struct Rows<'a> {
    pub table: &'a mut Table,
    pub range: Range<usize>,
}

/// What a run needs besides its tables.
pub(in crate::play) struct Run<'a> {
    pub workspace: &'a mut Workspace,
    /// Runs only these rows, which are increasing and counted from the start of the range.
    pub only: Option<&'a [u32]>,
    pub budget: Option<&'a mut Budget>,
    /// Who a row is, counted from the start of the range.
    pub caller: &'a dyn Fn(usize) -> Caller,
}

/// A function over `N` tables, whose rows it goes through side by side.
pub(in crate::play) struct Pass<const N: usize = 1>(BoundBatch<N>);

impl<const N: usize> Pass<N> {
    /// Binds each of the slots that a function uses, given with whether it may change them, to the
    /// first table that has a column for it. Columns that are added later are not seen.
    pub fn new(
        compiled: Arc<Compiled>,
        slots: impl IntoIterator<Item = (u32, bool)>,
        tables: [&Table; N],
    ) -> Self {
        let mut blocks: [Vec<BoundColumn>; N] = std::array::from_fn(|_| Vec::new());
        for (slot, writable) in slots {
            let mut places = tables.iter().zip(&mut blocks);
            places.find_map(|(table, block)| {
                let index = table.index(slot)?;
                let Column {
                    is_numbers: numbers,
                    trust,
                    ..
                } = table.columns()[index];
                let (index, kind) = (
                    index as u32,
                    ir::Column {
                        numbers,
                        writable,
                        trust,
                    },
                );
                block.push(BoundColumn { slot, index, kind });
                Some(())
            });
        }
        for block in &mut blocks {
            block.sort_unstable_by_key(|column| column.index);
        }
        Self(BoundBatch::new(
            compiled,
            blocks.each_ref().map(Vec::as_slice),
        ))
    }

    /// Generates the code of some passes, in one module, so that no run has to.
    pub fn prepare<'a>(passes: impl IntoIterator<Item = &'a mut Self>) -> Result<(), Error> {
        BoundBatch::prepare(passes.into_iter().map(|pass| &mut pass.0))
    }

    /// Whether it has been prepared, and need not go row by row.
    pub fn can_vectorise(&self) -> bool {
        self.0.can_vectorise()
    }

    /// What each row costs, if the next run will be vectorised, and whether that calls the host.
    pub fn price(&self, workspace: &mut Workspace) -> Option<(u64, bool)> {
        self.0.price(workspace)
    }

    /// Whether its last run was vectorised, or it has had none.
    pub fn is_vectorised(&self) -> bool {
        self.0.is_vectorised()
    }

    /// Runs as many rows as a bare call of a generated loop will, and gives how many that is. The rest
    /// are for [`run`](Self::run). The rows must
    /// end with their table or with a chunk, and have no boxes.
    #[inline(always)]
    pub fn run_quickly(&mut self, blocks: [Block; N], rows: Range<usize>) -> usize {
        self.0.run_standalone(blocks, rows.start, rows.len())
    }

    /// Runs ranges of equal length, of the tables that it was bound to. If the first ends with its
    /// table, which is fastest, the rest of the last vector is overwritten in all of them.
    ///
    /// # Errors
    ///
    /// If a row hits a limit, or the budget runs out.
    #[inline]
    pub fn run(&mut self, rows: [Rows; N], mut run: Run) -> Result<(), Error> {
        let count = rows[0].range.len();
        if count == 0 {
            return Ok(());
        }
        let start = rows.iter().map(|rows| rows.range.start).min().unwrap_or(0);
        let extent = Extent {
            start,
            count,
            is_padded: rows[0].range.end == rows[0].table.len(),
            only: run.only,
        };
        let blocks = rows.map(|rows| rows.table.block(rows.range.start - start));
        let enter_row = |caller: &mut Caller, row: u32| *caller = (run.caller)(row as usize);
        let outcome = self.0.run(
            run.workspace,
            blocks,
            extent,
            run.budget.as_mut().map(|budget| &mut budget.left),
            (&mut Caller(0), enter_row),
        );
        outcome.map_err(|error| match run.budget {
            Some(budget) if self.0.is_over_budget() => budget.exhausted(),
            _ => error,
        })
    }
}
