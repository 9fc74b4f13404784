//! Running one of a program's functions over a tile.

use super::Entity;
use super::matrix::{IDENTITY, Matrix};
use super::program::{Program, Stage};
use super::store::{Store, TILE};
use crate::base::error::Error;
use crate::pack::Problem;
use crate::play::Caller;
use crate::play::runtime::{Budget, Pass, Run, Workspace};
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
    workspace: Workspace,
    delta_time: Slot,
    /// The `entity_work` limit, and what is left of the step's budget.
    share: usize,
    work: u64,
}

struct Runner {
    pass: Pass<2>,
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
    pub fn new(
        program: &Program,
        passes: Vec<Pass<2>>,
        workspace: Workspace,
        share: usize,
        problems: Vec<Problem>,
    ) -> Self {
        let runner = |(stage, pass): (&Stage, _)| Runner {
            pass,
            is_metered: stage.is_metered,
            matrices: stage.matrices,
            has_failed: false,
        };
        let runners = program.stages.iter().zip(passes).map(runner).collect();
        Self {
            runners,
            matrices: vec![Vec::new(); program.figures.len()],
            problems,
            workspace,
            delta_time: program.engine.registry.slot(program.clock.delta_time),
            share,
            work: (share as u64).saturating_mul(FEWEST_SHARES),
        }
    }

    pub fn begin_step(&mut self, seconds: f32, entities: usize) {
        self.workspace.context.set(self.delta_time, seconds);
        self.work = (self.share as u64).saturating_mul(FEWEST_SHARES.max(entities as u64));
    }

    pub fn run(&mut self, program: &Program, index: usize, store: &mut Store, part: Part) {
        let runner = &mut self.runners[index];
        if runner.has_failed && runner.is_metered {
            return clear_scratch(&program.stages[index], store, part.tile);
        }
        let records = runner.matrices.map_or(&mut [][..], |figure| {
            (self.matrices[figure][part.tile].as_flattened_mut()).as_flattened_mut()
        });
        // One stage cannot leave the others with nothing.
        let mut budget = Budget::new("entity_work", self.share);
        budget.left = self.work / 2;
        self.work -= budget.left;
        let run = Run {
            workspace: &mut self.workspace,
            only: part.only,
            budget: runner.is_metered.then_some(&mut budget),
            records,
            caller: &|row| Caller(part.entities[part.tile * TILE + row].id()),
        };
        let outcome = runner.pass.run(store.rows(part.tile), run);
        self.work += budget.left;
        if let Err(error) = outcome {
            self.fail(&program.stages[index], index, error);
            clear_scratch(&program.stages[index], store, part.tile);
        }
    }

    #[cold]
    fn fail(&mut self, stage: &Stage, index: usize, mut error: Error) {
        let runner = &mut self.runners[index];
        if runner.is_metered {
            error = error.help("this is left out from now on");
        }
        if !std::mem::replace(&mut runner.has_failed, true) {
            (self.problems).push(stage.place.problem(error.diagnostic().clone()));
        }
    }

    /// Whether no stage went row by row when it last ran.
    pub fn are_vectorised(&self) -> bool {
        (self.runners.iter()).all(|runner| runner.pass.is_vectorised())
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
            tile.reserve_exact(store.table.capacity().min(TILE) * bones - tile.len());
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
    for &slot in &stage.scratch {
        store.lanes_mut(slot, tile).fill(Cell::ZERO);
    }
}
