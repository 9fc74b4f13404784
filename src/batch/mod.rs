//! Many rows at once, over the host's own columns.
//!
//! The first run with a given set of columns makes a [`Plan`]: the program without branches, as a
//! [`Graph`](graph::Graph) of operations, scheduled as steps over blocks of rows. A step is a
//! kernel compiled ahead of time, or a loop that Cranelift fuses.

mod columns;
mod cost;
mod graph;
mod job;
mod kernels;
mod plan;
mod row_by_row;
mod rows;
mod schedule;
mod vectorised;
mod worker;

use std::fmt;
use std::sync::Arc;

use crate::base::fallback::Fallback;
use crate::compile::Compiled;
use crate::runtime::context::Context;
use crate::runtime::host::{Closures, Host};
use columns::Columns;
use plan::Plan;

pub use columns::Element;
#[cfg(feature = "jit")]
pub(crate) use kernels::LANES;
pub use rows::Rows;
#[cfg(feature = "jit")]
pub(crate) use schedule::{Input, RunStep};
pub(crate) use schedule::{LoopCode, Run};

/// Runs a program or a group over many rows, with SIMD and, for large batches, threads.
///
/// Each row is evaluated as a copy of the batch's [context](Self::context_mut) would be, with the
/// row's values from the columns, and gives the same bits. What it assigns goes back to the
/// variable's column if that is writable, and is otherwise the row's own.
///
/// Keep a batch from frame to frame: it plans once for each set of columns, and then allocates
/// nothing on one thread.
///
/// ```
/// use molang_jit::Engine;
///
/// let engine = Engine::new();
/// let size = engine.compile("(1 - v.particle_age) * v.entity_scale")?;
/// let (age, scale) = (engine.slot("v.particle_age")?, engine.slot("v.entity_scale")?);
///
/// let ages = [0.0, 0.25, 0.5];
/// let mut sizes = [0.0; 3];
/// let mut batch = size.batch();
/// batch.rows(3).column(age, &ages).uniform(scale, 2.0).output(0, &mut sizes).run()?;
/// assert_eq!(sizes, [2.0, 1.5, 1.0]);
/// # Ok::<(), molang_jit::Error>(())
/// ```
pub struct Batch<H: Host = ()> {
    compiled: Arc<Compiled>,
    closures: Arc<Closures<H>>,
    context: Context,
    columns: Columns,
    /// The last one used comes first.
    plans: Vec<Plan>,
    /// Where a row is evaluated when it runs by itself.
    scratch: Option<Box<row_by_row::Scratch>>,
    is_parallel: bool,
    fallback: Option<Fallback>,
    stopped: Vec<u32>,
}

impl<H: Host> Batch<H> {
    pub(crate) fn new(compiled: Arc<Compiled>, closures: Arc<Closures<H>>) -> Self {
        Self {
            context: Context::new(compiled.registry.clone()),
            compiled,
            closures,
            columns: Columns::default(),
            plans: Vec::new(),
            scratch: None,
            is_parallel: true,
            fallback: None,
            stopped: Vec::new(),
        }
    }

    /// Begins a run over columns of `count` rows each.
    #[inline]
    pub fn rows(&mut self, count: usize) -> Rows<'_, H> {
        Rows::new(self, count)
    }

    /// The values of every name that has no column, of any kind, and the seed of the random
    /// numbers. Rows read it and never change it.
    pub fn context_mut(&mut self) -> &mut Context {
        &mut self.context
    }

    /// Whether large runs may use rayon's threads, given the `parallel` feature. They may at first.
    /// Results are the same either way.
    pub fn set_parallel(&mut self, is_parallel: bool) {
        self.is_parallel = is_parallel;
    }

    /// Why the last run went row by row, if it was not vectorised.
    pub fn fallback(&self) -> Option<Fallback> {
        self.fallback
    }

    /// The rows of the last run that hit a limit, and so gave 0.
    pub fn stopped_rows(&self) -> &[u32] {
        &self.stopped
    }
}

impl<H: Host> fmt::Debug for Batch<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch")
            .field("sources", &self.compiled.sources)
            .field("context", &self.context)
            .finish_non_exhaustive()
    }
}
