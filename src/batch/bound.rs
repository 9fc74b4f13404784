//! A batch that is bound once to padded columns, and from then on calls its loop directly.
//!
//! A player runs many functions with many columns over few rows, where giving each column anew
//! would cost more than the run.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::Arc;

use super::PlanInUse;
use super::budget::{exhausted, vectorised_price};
use super::columns::{Borrowed, Columns, Pointer};
use super::execution::{Buffers, Execution, Report, admitted, count_run};
use super::run::check_rows;
use super::vectorised::{LoopMemory, Sharing, Worker, shares};
use crate::backend::kernels::LANES;
use crate::backend::native::Loop;
use crate::base::error::Error;
use crate::compile::{Compiled, Vectorised, make_plans};
use crate::ir::Column;
use crate::runtime::context::Context;
use crate::runtime::host::{Closures, Host};
use crate::state::Texts;
use crate::value::cell::Cell;
use crate::vector::{Binding, Port};

/// Where a slot's column is in a [`Block`].
#[derive(Clone, Copy)]
pub(crate) struct BoundColumn {
    pub slot: u32,
    /// How many columns lie before it.
    pub index: u32,
    pub kind: Column,
}

/// Columns that start `stride` cells apart, of which a run uses the rows from `first_row` on.
pub(crate) struct Block<'a> {
    pub cells: &'a mut [Cell],
    pub stride: usize,
    pub first_row: usize,
}

/// The rows of one run.
#[derive(Clone, Copy)]
pub(crate) struct Extent<'a> {
    /// Counted from each block's first row. Changing it costs nothing, unlike changing those.
    pub start: usize,
    pub count: usize,
    /// Whether the rows after those, up to a whole chunk, may be run too.
    pub is_padded: bool,
    /// Runs only these, which are increasing and counted from `start`.
    pub only: Option<&'a [u32]>,
}

/// What the bound batches of one engine can share, since only one of them runs at a time.
pub(crate) struct Workspace<H: Host> {
    /// The values of the slots that have no column.
    pub context: Context,
    /// Whether large runs may use rayon's threads.
    pub is_parallel: bool,
    closures: Arc<Closures<H>>,
    buffers: Buffers,
}

impl<H: Host> Workspace<H> {
    pub fn new(context: Context, closures: Arc<Closures<H>>) -> Self {
        Self {
            context,
            is_parallel: false,
            closures,
            buffers: Buffers::default(),
        }
    }
}

/// Where a block's columns were in the last run.
#[derive(Clone, Copy, Default, PartialEq)]
struct Anchor {
    address: usize,
    len: usize,
    stride: usize,
    first_row: usize,
}

/// A function with its columns in `N` blocks, which has no outputs.
pub(crate) struct BoundBatch<const N: usize> {
    compiled: Arc<Compiled>,
    /// Its bindings never change.
    columns: Columns,
    /// The index of each column in its block, block by block.
    indices: Vec<u32>,
    /// For each block, which of the columns are in it, and how many columns it must have.
    blocks: [(Range<usize>, usize); N],
    anchors: [Anchor; N],
    plan: Option<PlanInUse>,
    /// If the plan is one loop that runs on the columns themselves.
    direct: Option<LoopMemory>,
    /// That loop, if it needs nothing of the context. It is kept here to be near at hand.
    standalone: Option<Loop>,
    report: Report,
}

impl<const N: usize> BoundBatch<N> {
    /// Each block's columns must be in order.
    pub fn new(compiled: Arc<Compiled>, blocks: [&[BoundColumn]; N]) -> Self {
        // No two columns may meet.
        assert!(
            blocks
                .iter()
                .all(|block| block.is_sorted_by(|a, b| a.index < b.index))
        );
        let all = || blocks.iter().copied().flatten();
        let slots = all().map(|column| Binding::new(Port::Slot(column.slot), column.kind));
        let bindings: Vec<Binding> = slots.collect();
        let mut end = 0;
        Self {
            columns: Columns {
                pointers: vec![Pointer(std::ptr::null_mut()); bindings.len()],
                bindings,
                ..Columns::default()
            },
            indices: all().map(|column| column.index).collect(),
            blocks: blocks.map(|block| {
                end += block.len();
                let width = block.last().map_or(0, |last| last.index as usize + 1);
                (end - block.len()..end, width)
            }),
            anchors: [Anchor::default(); N],
            plan: None,
            direct: None,
            standalone: None,
            report: Report::default(),
            compiled,
        }
    }

    /// Makes the plans, the code and the memory of some batches, with the code in one module.
    ///
    /// # Errors
    ///
    /// If a slot has two columns.
    pub fn prepare<'a>(batches: impl IntoIterator<Item = &'a mut Self>) -> Result<(), Error> {
        let mut batches: Vec<&mut Self> = batches.into_iter().collect();
        batches.retain(|batch| batch.plan.is_none());
        let wanted = batches.iter().map(|batch| {
            batch.compiled.check_ports(&batch.columns.bindings)?;
            Ok((&*batch.compiled, &batch.columns.bindings[..]))
        });
        let plans = make_plans(&wanted.collect::<Result<Vec<_>, Error>>()?);
        for (batch, plan) in batches.into_iter().zip(plans) {
            let vectorised = plan.vectorised.as_ref().ok();
            let direct = vectorised.filter(|plan| only_loop(plan).is_some());
            // A direct loop needs a worker's blocks only if it bails out, which is rare.
            let workers = vectorised.filter(|_| direct.is_none()).map(Worker::new);
            batch.direct = direct.map(LoopMemory::new);
            let needs_no_context =
                |plan: &&Vectorised| plan.varying.is_empty() && !batch.compiled.generic.draws;
            batch.standalone = direct.filter(needs_no_context).and_then(only_loop).cloned();
            batch.plan = Some(PlanInUse {
                workers: workers.into_iter().collect(),
                plan,
            });
        }
        Ok(())
    }

    /// Whether it has been prepared, and need not go row by row.
    pub fn can_vectorise(&self) -> bool {
        self.plan
            .as_ref()
            .is_some_and(|it| it.plan.vectorised.is_ok())
    }

    /// What each row costs, if the next run will be vectorised, and whether that calls closures.
    pub fn price<H: Host>(&self, workspace: &mut Workspace<H>) -> Option<(u64, bool)> {
        self.compiled.admit(&mut workspace.context).ok()?;
        let plan = admitted(&self.plan.as_ref()?.plan, &workspace.context).ok()?;
        Some((
            vectorised_price(&self.compiled.generic),
            !plan.schedule.sites.is_empty(),
        ))
    }

    /// Whether it has a vectorised plan, and used that in its last run.
    pub fn is_vectorised(&self) -> bool {
        self.report.fallback.is_none()
    }

    /// Whether its last run was stopped by the budget.
    pub fn is_over_budget(&self) -> bool {
        self.report.first_not_run.is_some()
    }

    /// Runs `count` rows from `start` and their padding by a bare call of the loop, and gives how many
    /// it has run. That is none unless the loop stands alone, and fewer than all if it bails out.
    /// It takes each slot to be plain: those without a column, and those that might have a box.
    #[inline(always)]
    pub fn run_standalone(&mut self, blocks: [Block; N], start: usize, count: usize) -> usize {
        if self.standalone.is_none() {
            return 0;
        }
        self.point_at(blocks, start.saturating_add(count.next_multiple_of(LANES)));
        let (Some(code), Some(memory)) = (&self.standalone, &mut self.direct) else {
            return 0;
        };
        let (entries, rows) = (
            self.columns.pointers.as_ptr(),
            start..start + code.padded_rows(count),
        );
        // SAFETY: each column has just been pointed at those rows, which are borrowed. The loop uses
        // only the columns' entries, and the memory was made for its plan.
        let done = unsafe { code.run(entries.cast(), memory.header(), rows, None) };
        done - start
    }

    /// Runs some rows. `enter_row` is told of a row before its calls to closures.
    ///
    /// # Errors
    ///
    /// As for [`Rows::run`](super::Rows::run).
    #[inline]
    pub fn run<'s, H: Host>(
        &mut self,
        workspace: &mut Workspace<H>,
        blocks: [Block; N],
        extent: Extent,
        mut budget: Option<&mut u64>,
        (state, enter_row): (&mut H::State<'s>, impl FnMut(&mut H::State<'s>, u32)),
    ) -> Result<(), Error> {
        self.compiled.admit(&mut workspace.context)?;
        let texts = &workspace.context.registry.texts;
        let holds_box = |row: usize| self.holds_box(&blocks, extent.start + row, texts);
        let has_boxes = texts.has_boxes()
            && match extent.only {
                Some(rows) => rows.iter().any(|&row| holds_box(row as usize)),
                None => (0..extent.count).any(holds_box),
            };
        let padded = extent.count.next_multiple_of(LANES);
        let may_pad = extent.is_padded && !has_boxes && extent.only.is_none();
        let rows = if may_pad { padded } else { extent.count };
        self.point_at(blocks, extent.start.saturating_add(rows));

        let mut done = 0;
        if rows == padded && extent.only.is_none() && !has_boxes {
            // SAFETY: each column has just been pointed at `rows` rows, which are borrowed.
            done = unsafe { self.run_directly(workspace, extent, &mut budget) }?;
            if done >= extent.count {
                return Ok(());
            }
        }
        // SAFETY: as above.
        unsafe {
            self.run_in_full(
                workspace,
                (done..rows, has_boxes),
                extent,
                budget,
                state,
                enter_row,
            )
        }
    }

    /// Whether any of its columns has a box in a row, which is counted from each block's first.
    fn holds_box(&self, blocks: &[Block; N], row: usize, texts: &Texts) -> bool {
        blocks
            .iter()
            .zip(&self.blocks)
            .any(|(block, (columns, _))| {
                let cell = |&index: &u32| {
                    block
                        .cells
                        .get(index as usize * block.stride + block.first_row + row)
                };
                self.indices[columns.clone()]
                    .iter()
                    .filter_map(cell)
                    .any(|&cell| texts.is_box(cell))
            })
    }

    /// Points each column at its place, having checked that `rows` rows are there.
    #[inline(always)]
    fn point_at(&mut self, blocks: [Block; N], rows: usize) {
        for (index, block) in blocks.into_iter().enumerate() {
            // A pointer that is kept from an earlier run takes this borrow's provenance.
            let anchor = Anchor {
                address: block.cells.as_mut_ptr().expose_provenance(),
                len: block.cells.len(),
                stride: block.stride,
                first_row: block.first_row,
            };
            if anchor != self.anchors[index] || rows > block.stride.saturating_sub(block.first_row)
            {
                self.move_to(index, anchor, rows);
            }
        }
    }

    #[inline(never)]
    fn move_to(&mut self, block: usize, anchor: Anchor, rows: usize) {
        let (
            Anchor {
                address,
                len,
                stride,
                first_row,
            },
            (columns, width),
        ) = (anchor, self.blocks[block].clone());
        let fits = rows <= stride.saturating_sub(first_row) && width.saturating_mul(stride) <= len;
        assert!(fits || columns.is_empty());
        let pointers = &mut self.columns.pointers[columns.clone()];
        for (pointer, &index) in pointers.iter_mut().zip(&self.indices[columns]) {
            let offset = (index as usize * stride + first_row) * size_of::<f32>();
            pointer.0 = std::ptr::with_exposed_provenance_mut(address + offset);
        }
        self.anchors[block] = anchor;
    }

    /// Calls the loop if the plan is no more than that, and gives the first row that has not run.
    ///
    /// # Safety
    ///
    /// Each column has the extent's rows and their padding, which are borrowed exclusively.
    #[inline]
    unsafe fn run_directly<H: Host>(
        &mut self,
        workspace: &mut Workspace<H>,
        Extent { start, count, .. }: Extent,
        budget: &mut Option<&mut u64>,
    ) -> Result<usize, Error> {
        let (Some(memory), Some(PlanInUse { plan, .. })) = (&mut self.direct, &self.plan) else {
            return Ok(0);
        };
        let Ok(plan) = admitted(plan, &workspace.context) else {
            return Ok(0);
        };
        let wants_threads = workspace.is_parallel && shares(plan, count) > 1;
        let Some(code) = only_loop(plan).filter(|_| !wants_threads) else {
            return Ok(0);
        };
        self.report = Report::default();
        let price = vectorised_price(&self.compiled.generic);
        if budget
            .as_ref()
            .is_some_and(|left| **left < price.saturating_mul(count as u64))
        {
            self.report.first_not_run = Some(0);
            return Err(exhausted(0));
        }
        memory.set_uniforms(plan, &workspace.context.cells);
        let (entries, rows) = (self.columns.pointers.as_ptr(), code.padded_rows(count));
        // SAFETY: as the caller promises. The loop uses only the columns' entries, and the memory
        // was made for its plan.
        let done = unsafe { code.run(entries.cast(), memory.header(), start..start + rows, None) };
        let done = (done - start).min(count);
        if let Some(left) = budget {
            **left -= price * done as u64;
        }
        if done == count {
            count_run(&self.compiled, &mut workspace.context);
        }
        Ok(done)
    }

    /// Runs what the loop has left of the extent. `rows` ends with the padding, if that may be run.
    ///
    /// # Safety
    ///
    /// Each column has `rows.end` rows from the extent's start, which are borrowed exclusively.
    #[inline(never)]
    unsafe fn run_in_full<'s, H: Host>(
        &mut self,
        workspace: &mut Workspace<H>,
        (rows, has_boxes): (Range<usize>, bool),
        Extent {
            start, count, only, ..
        }: Extent,
        mut budget: Option<&mut u64>,
        state: &mut H::State<'s>,
        enter_row: impl FnMut(&mut H::State<'s>, u32),
    ) -> Result<(), Error> {
        check_rows(count, only)?;
        if self.plan.is_none() {
            Self::prepare([&mut *self])?;
        }
        let Some(plan) = &mut self.plan else {
            return Ok(());
        };
        // Only a direct loop leaves some rows done, and it has no calls or row numbers.
        self.anchors = [Anchor::default(); N];
        for pointer in &mut self.columns.pointers[..self.indices.len()] {
            pointer.0 = pointer.0.wrapping_add(start + rows.start);
            // It may have been the padding that made the loop bail out, and would again.
            if self.direct.is_some() && count > rows.start {
                // SAFETY: as the caller promises.
                let column = unsafe { std::slice::from_raw_parts_mut(pointer.0, rows.len()) };
                let (used, padding) = column.split_at_mut(count - rows.start);
                padding.fill(used[used.len() - 1]);
            }
        }
        // Padding makes no calls and costs nothing, so it runs only where rows are paid for ahead.
        let is_plain = admitted(&plan.plan, &workspace.context)
            .is_ok_and(|plan| plan.schedule.sites.is_empty());
        let mut end = count;
        if is_plain && only.is_none() && !has_boxes {
            let price = vectorised_price(&self.compiled.generic);
            let cost = price.saturating_mul((count - rows.start) as u64);
            if let Some(left) = budget.take() {
                self.report.first_not_run = (*left < cost).then_some(rows.start as u32);
                *left = left
                    .checked_sub(cost)
                    .ok_or_else(|| exhausted(rows.start as u32))?;
            }
            end = rows.end;
        }
        workspace.buffers.stopped.clear();
        let execution = Execution {
            compiled: &self.compiled,
            // SAFETY: as the caller promises, for the rows that are left.
            columns: unsafe { Borrowed::new(&self.columns, end - rows.start) },
            list: only,
            has_boxes,
            budget,
            context: &workspace.context,
            closures: &workspace.closures,
            buffers: &mut workspace.buffers,
        };
        let sharing = match workspace.is_parallel {
            true => Sharing::Pool,
            false => Sharing::None,
        };
        // SAFETY: the plan was made for these columns, and the list has been checked.
        let (report, outcome) = unsafe { execution.run(plan, state, enter_row, sharing) };
        self.report = report;
        count_run(&self.compiled, &mut workspace.context);
        outcome
    }
}

/// The loop that is the whole plan, if it needs nothing for each row but the columns.
#[inline]
fn only_loop(plan: &Vectorised) -> Option<&Loop> {
    let code = plan.stages.first()?.generated.as_ref();
    code.filter(|code| plan.needs_only_columns && code.padded_rows(LANES) == LANES)
}
