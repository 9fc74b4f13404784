//! Running one of a program's functions over a tile.

use super::Entity;
use super::matrix::{IDENTITY, Matrix};
use super::program::{Program, Stage};
use super::store::{Store, TILE};
use crate::base::error::{Error, ErrorKind};
use crate::base::limits::exceeded;
use crate::batch::{Preparation, SheetBatch};
use crate::pack::Problem;
use crate::play::Caller;
use crate::state::Slot;
use crate::value::cell::Cell;

/// A small herd may do the work of this many entities.
const FEWEST_SHARES: u64 = 1024;

/// A herd's batches, and what they give besides columns.
pub(super) struct Stages {
    runners: Vec<Runner>,
    /// For each figure whose matrices are made, and each tile, those of one row after another.
    matrices: Vec<Vec<Vec<Matrix>>>,
    pub problems: Vec<Problem>,
    delta_time: (Slot, f32),
    /// The `entity_work` limit, and what is left of the step's budget.
    share: usize,
    work: u64,
}

struct Runner {
    batch: SheetBatch<Caller, 2>,
    /// The time that the batch was last given, if it reads it.
    delta_time: Option<f32>,
    is_metered: bool,
    matrices: Option<usize>,
    has_failed: bool,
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
    /// Makes all the code and all its working memory, so that no step has to.
    pub fn new(program: &Program, share: usize, problems: Vec<Problem>) -> Self {
        let runner = |stage: &Stage| {
            let mut batch = stage.group.batch();
            batch.set_parallel(false);
            let bones = stage
                .matrices
                .map_or(0, |it| program.figures[it].joints.len());
            Runner {
                batch: SheetBatch::new(batch, &stage.columns, 12 * bones),
                delta_time: stage.reads_delta_time.then_some(0.0),
                is_metered: stage.is_metered,
                matrices: stage.matrices,
                has_failed: false,
            }
        };
        let mut runners: Vec<Runner> = program.stages.iter().map(runner).collect();
        // Whatever is wrong here is wrong in each run too, and is reported then.
        let mut preparation = Preparation::new();
        for Runner { batch, .. } in &mut runners {
            _ = preparation.add(batch.rows(0, [&mut [], &mut []], 0, &mut []));
        }
        preparation.finish();
        let delta_time = program.engine.registry.slot(program.clock.delta_time);
        for Runner { batch, .. } in &mut runners {
            batch.context_mut().set(delta_time, 0.0);
            let rows = batch.rows(0, [&mut [], &mut []], 0, &mut []);
            _ = rows.run_with(&mut Caller(0), |_, _| {});
        }
        Self {
            runners,
            matrices: vec![Vec::new(); program.figures.len()],
            problems,
            delta_time: (delta_time, 0.0),
            share,
            work: (share as u64).saturating_mul(FEWEST_SHARES),
        }
    }

    pub fn begin_step(&mut self, seconds: f32, entities: usize) {
        self.delta_time.1 = seconds;
        self.work = (self.share as u64).saturating_mul(FEWEST_SHARES.max(entities as u64));
    }

    pub fn run(&mut self, program: &Program, index: usize, store: &mut Store, part: Part) {
        let (runner, (slot, seconds)) = (&mut self.runners[index], self.delta_time);
        if runner.has_failed && runner.is_metered {
            return clear_scratch(&program.stages[index], store, part.tile);
        }
        if let Some(given) = runner
            .delta_time
            .as_mut()
            .filter(|given| **given != seconds)
        {
            *given = seconds;
            runner.batch.context_mut().set(slot, seconds);
        }
        let records = runner.matrices.map_or(&mut [][..], |figure| {
            (self.matrices[figure][part.tile].as_flattened_mut()).as_flattened_mut()
        });
        // One stage cannot leave the others with nothing.
        let (kept, mut left) = (self.work - self.work / 2, self.work / 2);
        let (count, stride) = (store.height(part.tile), store.stride());
        let mut rows = (runner.batch).rows(count, store.both(part.tile), stride, records);
        if let Some(list) = part.only {
            rows = rows.only(list);
        }
        if runner.is_metered {
            rows = rows.budget(&mut left);
        }
        let entities = &part.entities[part.tile * TILE..];
        let name = |caller: &mut Caller, row: u32| caller.0 = entities[row as usize].id();
        let outcome = rows.run_with(&mut Caller(0), name);
        self.work = kept + left;
        if let Err(error) = outcome {
            self.fail(&program.stages[index], index, error);
            clear_scratch(&program.stages[index], store, part.tile);
        }
    }

    #[cold]
    fn fail(&mut self, stage: &Stage, index: usize, mut error: Error) {
        let runner = &mut self.runners[index];
        if error.kind() == ErrorKind::Budget && runner.batch.batch().first_row_not_run().is_some() {
            error = exceeded("the work of one step", "entity_work", self.share);
        }
        if runner.is_metered {
            error = error.help("this is left out from now on");
        }
        if !std::mem::replace(&mut runner.has_failed, true) {
            (self.problems).push(stage.place.problem(error.diagnostic().clone()));
        }
    }

    /// Whether no stage went row by row when it last ran.
    pub fn are_vectorised(&self) -> bool {
        (self.runners.iter()).all(|runner| runner.batch.batch().fallback().is_none())
    }

    /// A row's matrices for a figure of this many bones, or none if no stage makes them.
    #[inline]
    pub fn matrices(&self, figure: usize, bones: usize, row: usize) -> &[Matrix] {
        let tile = self.matrices[figure].get(row / TILE);
        tile.map_or(&[], |tile| &tile[row % TILE * bones..][..bones])
    }

    /// Makes room for the last row of a store.
    pub fn add_row(&mut self, program: &Program, row: usize, store: &Store) {
        for &figure in &program.skeletons {
            let (tiles, bones) = (
                &mut self.matrices[figure],
                program.figures[figure].joints.len(),
            );
            tiles.resize_with(tiles.len().max(row / TILE + 1), Vec::new);
            let tile = &mut tiles[row / TILE];
            tile.reserve_exact(store.stride() * bones - tile.len());
            tile.extend(std::iter::repeat_n(IDENTITY, bones));
        }
    }

    /// Moves the matrices of the last row to another.
    pub fn swap_remove(&mut self, program: &Program, row: usize, last: usize) {
        for &figure in &program.skeletons {
            let (tiles, bones) = (
                &mut self.matrices[figure],
                program.figures[figure].joints.len(),
            );
            for bone in 0..bones {
                tiles[row / TILE][row % TILE * bones + bone] =
                    tiles[last / TILE][last % TILE * bones + bone];
            }
            tiles[last / TILE].truncate(last % TILE * bones);
            tiles.truncate(last / TILE + 2);
        }
    }
}

/// A stage that does not run leaves its weights and gates at 0, and not as another tile had them.
#[cold]
fn clear_scratch(stage: &Stage, store: &mut Store, tile: usize) {
    for column in stage.columns[1].iter().filter(|it| it.kind.writable) {
        store.lanes_mut(column.slot, tile).fill(Cell::ZERO);
    }
}
