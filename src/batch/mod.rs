//! Many rows at once, over the host's own columns.
//!
//! [`Rows`] gathers the columns of a run, and the program has a [`Plan`] for them. The run is
//! [`vectorised`] if the plan allows, and otherwise goes [`row_by_row`].

#[cfg(feature = "play")]
mod bound;
mod boxes;
mod budget;
mod columns;
mod direct;
mod execution;
mod preparation;
mod records;
mod row_by_row;
mod rows;
mod run;
mod vectorised;

use std::fmt;
use std::sync::Arc;

use crate::base::fallback::Fallback;
use crate::compile::{Compiled, Plan};
use crate::ir::options::Backend;
use crate::runtime::context::Context;
use crate::runtime::host::{Closures, Host};
use columns::Columns;
use execution::{Buffers, Report};
use vectorised::Worker;

#[cfg(feature = "play")]
pub(crate) use bound::{Block, BoundBatch, BoundColumn, Extent, Workspace};
pub use columns::Element;
pub use direct::Direct;
pub use preparation::Preparation;
pub use records::Role;
pub use rows::Rows;

/// Runs a program or a group over many rows, with SIMD and, for large batches, threads.
///
/// Each row is evaluated as a copy of the batch's [context](Self::context_mut) would be, with the
/// row's values from the columns, and gives the same bits. What it assigns goes back to the
/// variable's column if that is writable, and is otherwise the row's own.
///
/// Keep a batch from frame to frame: after its first run with a set of columns, it allocates nothing
/// on one thread. The plan and the code for those columns belong to the program, so further batches
/// of it cost little, and a [`Preparation`] makes them ahead.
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
#[doc(alias("SIMD", "SoA", "vectorize"))]
pub struct Batch<H: Host = ()> {
    compiled: Arc<Compiled>,
    closures: Arc<Closures<H>>,
    context: Context,
    columns: Columns,
    /// The last one used comes first.
    plans: Vec<PlanInUse>,
    buffers: Buffers,
    is_parallel: bool,
    /// Of the last run.
    report: Report,
}

struct PlanInUse {
    plan: Arc<Plan>,
    /// If it is vectorised, one for each thread that has taken part.
    workers: Vec<Worker>,
}

impl<H: Host> Batch<H> {
    pub(crate) fn new(compiled: Arc<Compiled>, closures: Arc<Closures<H>>) -> Self {
        Self {
            context: Context::new(compiled.registry.clone()),
            compiled,
            closures,
            columns: Columns::default(),
            plans: Vec::new(),
            buffers: Buffers::default(),
            is_parallel: true,
            report: Report::default(),
        }
    }

    /// Begins a run over columns of `count` rows each.
    #[inline]
    pub fn rows(&mut self, count: usize) -> Rows<'_, H> {
        Rows::new(self, count)
    }

    /// The values of every name that has no column, of any kind, and the seed of the random
    /// numbers. Rows read it and never change it.
    ///
    /// A column of cells receives 0 for a struct, an array or an entity. The run then leaves an error
    /// here, for [`Context::take_error`].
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
        self.report.fallback
    }

    /// [`Backend::Jit`] if a generated loop took rows of the last run. Otherwise they went through
    /// kernels, or [row by row](Self::fallback).
    pub fn backend(&self) -> Backend {
        match self.report.has_looped {
            true => Backend::Jit,
            false => Backend::Interpreter,
        }
    }

    /// The rows of the last run that hit a limit, and so gave 0.
    pub fn stopped_rows(&self) -> &[u32] {
        &self.buffers.stopped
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
