//! Running one of a program's functions over a tile.

use super::Entity;
use super::matrix::Matrix;
use super::program::{Program, Stage};
use super::store::{Store, TILE};
use crate::batch::{Batch, Preparation, Role, Rows};
use crate::pack::Problem;
use crate::play::Caller;
use crate::value::cell::Cell;

/// A herd's batches, and what they give besides columns.
pub(super) struct Stages {
    batches: Vec<Batch<Caller>>,
    /// For each stage, whether it has been reported.
    has_failed: Vec<bool>,
    /// For each figure that has a skeleton of its own, the matrices of one row after another.
    pub matrices: Vec<Vec<Matrix>>,
    /// Outputs 0, 1 and so on, for the largest skeleton.
    fields: Vec<Role>,
    pub problems: Vec<Problem>,
    pub delta_time: f32,
}

/// The rows of one run.
#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    pub tile: usize,
    /// Counted within the tile. `None` stands for all.
    pub only: Option<&'a [u32]>,
    /// All of the herd's.
    pub entities: &'a [Entity],
}

impl Stages {
    /// Makes all the code ahead, so that no step has to.
    pub fn new(program: &Program, problems: Vec<Problem>) -> Self {
        let bones = program.figures.iter().map(|figure| figure.joints.len());
        let fields: Vec<Role> = (0..12 * bones.max().unwrap_or(0))
            .map(Role::Output)
            .collect();
        let mut batches: Vec<_> = program.stages.iter().map(|it| it.group.batch()).collect();
        let mut preparation = Preparation::new();
        for (batch, stage) in batches.iter_mut().zip(&program.stages) {
            batch.set_parallel(false);
            let mut rows = bind(batch.rows(0), stage, [&mut [], &mut []], 0, 0);
            if let Some(figure) = stage.matrices {
                let fields = &fields[..12 * program.figures[figure].joints.len()];
                rows = rows.records_mut::<f32>(&mut [], fields);
            }
            // Whatever is wrong here is wrong in each run too, and is reported then.
            _ = preparation.add(rows);
        }
        preparation.finish();
        for (batch, stage) in batches.iter_mut().zip(&program.stages) {
            // A run of no rows gives the batch its working memory.
            let mut rows = bind(batch.rows(0), stage, [&mut [], &mut []], 0, 0);
            if let Some(figure) = stage.matrices {
                let fields = &fields[..12 * program.figures[figure].joints.len()];
                rows = rows.records_mut::<f32>(&mut [], fields);
            }
            _ = rows.run_with(&mut Caller(0), |_, _| {});
        }
        Self {
            has_failed: vec![false; batches.len()],
            batches,
            matrices: vec![Vec::new(); program.figures.len()],
            fields,
            problems,
            delta_time: 0.0,
        }
    }

    pub fn run(&mut self, program: &Program, index: usize, store: &mut Store, part: Part) {
        let (stage, first) = (&program.stages[index], part.tile * TILE);
        let (count, stride) = (store.height(part.tile), store.stride());
        let mut rows = self.batches[index].rows(count);
        if stage.reads_delta_time {
            let slot = program.engine.registry.slot(program.clock.delta_time);
            rows = rows.uniform(slot, self.delta_time);
        }
        rows = bind(rows, stage, store.both(part.tile), stride, count);
        if let Some(figure) = stage.matrices {
            let bones = program.figures[figure].joints.len();
            let matrices = &mut self.matrices[figure][first * bones..][..count * bones];
            let numbers = matrices.as_flattened_mut().as_flattened_mut();
            rows = rows.records_mut(numbers, &self.fields[..12 * bones]);
        }
        if let Some(list) = part.only {
            rows = rows.only(list);
        }
        let name =
            |caller: &mut Caller, row: u32| caller.0 = part.entities[first + row as usize].id();
        if let Err(error) = rows.run_with(&mut Caller(0), name)
            && !std::mem::replace(&mut self.has_failed[index], true)
        {
            (self.problems).push(stage.place.problem(error.diagnostic().clone()));
        }
    }

    /// How many stages last ran row by row.
    pub fn slow_count(&self) -> usize {
        let is_slow = |batch: &&Batch<Caller>| batch.fallback().is_some();
        self.batches.iter().filter(is_slow).count()
    }
}

#[inline]
fn bind<'a>(
    mut rows: Rows<'a, Caller>,
    stage: &Stage,
    parts: [&'a mut [Cell]; 2],
    stride: usize,
    count: usize,
) -> Rows<'a, Caller> {
    for (bindings, mut rest) in stage.bindings.iter().zip(parts) {
        let mut next = 0;
        for binding in bindings {
            let (column, after) = rest[(binding.column - next) * stride..].split_at_mut(stride);
            (rest, next) = (after, binding.column + 1);
            rows = match binding.is_written {
                true => rows.column_mut(binding.slot, &mut column[..count]),
                false => rows.column(binding.slot, &column[..count]),
            };
        }
    }
    rows
}
