//! A pass over an effect's emitters or particles, with random numbers of its own.

use std::ops::{Deref, DerefMut, Range};

use super::lower::Variants;
use super::turn::{Shared, Turn};
use crate::base::error::Error;
use crate::ir::Function;
use crate::play::Caller;
use crate::play::build::{BuildContext, SlotUse};
use crate::play::runtime::{Pass, Rows, Run, Table, close_gaps, fill_holes};
use crate::play::vector::Vec3;
use crate::state::reserved;
use crate::value::cell::Cell;

/// A table whose rows each belong to an emitter.
#[derive(Default)]
pub(super) struct OwnedTable {
    pub table: Table,
    /// For each row, the index of its emitter's handle.
    pub owners: Vec<u32>,
}

impl Deref for OwnedTable {
    type Target = Table;

    fn deref(&self) -> &Table {
        &self.table
    }
}

impl DerefMut for OwnedTable {
    fn deref_mut(&mut self) -> &mut Table {
        &mut self.table
    }
}

impl OwnedTable {
    pub fn new(table: Table) -> Self {
        let owners = Vec::new();
        Self { table, owners }
    }

    /// Adds rows for one emitter. Their cells hold anything.
    #[inline]
    pub fn extend(&mut self, owner: u32, count: usize) -> Range<usize> {
        let rows = self.table.extend(count);
        self.owners
            .reserve_exact(self.table.capacity() - rows.start);
        self.owners.resize(rows.end, owner);
        rows
    }

    /// Removes rows, given in increasing order, by moving the last ones into their places.
    pub fn remove(&mut self, rows: &[u32]) {
        self.table.remove(rows);
        fill_holes(&mut self.owners, rows);
        self.owners.truncate(self.table.len());
    }

    #[inline]
    pub fn swap_remove(&mut self, row: usize) {
        self.table.swap_remove(row);
        self.owners.swap_remove(row);
    }

    /// Like `remove`, but the other rows keep their order.
    pub fn remove_in_order(&mut self, rows: &[u32]) {
        self.table.remove_in_order(rows);
        close_gaps(&mut self.owners, rows);
        self.owners.truncate(self.table.len());
    }

    pub fn truncate(&mut self, len: usize) {
        self.table.truncate(len);
        self.owners.truncate(len);
    }

    /// Gives back the memory that its rows do not need.
    pub fn trim(&mut self) {
        self.table.trim();
        self.owners.shrink_to_fit();
    }

    /// Sets a cell, as a number if the column holds only those.
    pub fn admit(&mut self, slot: u32, row: usize, cell: Cell) {
        if let Some(index) = self.index(slot) {
            self.at_mut(index)[row] = self.columns()[index].admit(cell);
        }
    }

    /// A cell as a number, which is 0 without a column.
    #[inline]
    pub fn number(&self, slot: u32, row: usize) -> f32 {
        self.get(slot, row).number()
    }

    #[inline]
    pub fn vector(&self, slots: [u32; 3], row: usize) -> Vec3 {
        Vec3(slots.map(|slot| self.number(slot, row)))
    }
}

/// How far a pass has got in its random numbers.
#[derive(Clone, Copy)]
pub(super) struct RandomStream {
    /// What sets them apart from those of other passes.
    salt: u64,
    seed: u64,
    runs: u32,
}

impl RandomStream {
    /// The salt is FNV-1a, which is the same in every process.
    pub fn new(text: &str, number: u64) -> Self {
        let words = text.bytes().map(u64::from).chain([number]);
        let mix = |hash: u64, word: u64| (hash ^ word).wrapping_mul(0x100_0000_01B3);
        let (salt, seed, runs) = (words.fold(0xCBF2_9CE4_8422_2325, mix), 0, 0);
        Self { salt, seed, runs }
    }

    /// Moves on to the next run's random numbers, and gives them to the workspace.
    #[inline]
    pub fn advance(&mut self, turn: &mut Turn) {
        if self.seed != turn.shared.seed {
            (self.seed, self.runs) = (turn.shared.seed, 0);
        }
        self.runs = self.runs.wrapping_add(1);
        self.resume(0, turn);
    }

    /// Gives the workspace those of the same run, from one of its rows on.
    #[inline]
    fn resume(&self, row: usize, turn: &mut Turn) {
        let context = &mut turn.workspace.context;
        context.seed(self.seed ^ self.salt);
        context.set_row(row as u32);
        context.cells[reserved::RUN as usize] = Cell::from_bits(self.runs.wrapping_sub(1));
    }
}

/// Its second table is the scene's tile, which only drawing has columns in.
pub(super) struct EffectPass {
    pass: Pass<2>,
    /// What takes its place once an emitter has turned.
    turned: Option<Box<Pass<2>>>,
    pub slots: SlotUse,
    /// What it assigns of the variables that particles keep a copy of.
    pub overwrites: Vec<u32>,
    pub random: RandomStream,
    /// The work of starting a run.
    overhead: usize,
    /// Whether it changes no column and calls nothing.
    is_idle: bool,
    is_random: bool,
    has_outputs: bool,
}

impl EffectPass {
    /// Only a pass that `runs_often` gets native code.
    pub fn new(
        cx: &BuildContext,
        Variants { general, unturned }: Variants,
        [table, tile]: [&Table; 2],
        random: RandomStream,
        runs_often: bool,
    ) -> Self {
        let usage = |function: &Function| SlotUse::of(function, &cx.engine.registry.names().tree);
        let bind = |function: Function| {
            let slots = usage(&function);
            Pass::new(
                cx.compiled(function, runs_often),
                slots.all(),
                [table, tile],
            )
        };
        let (slots, is_random) = (usage(&general), general.draws);
        let assigns = |table: &Table| slots.assigned.iter().any(|&it| table.index(it).is_some());
        let is_idle = general.sites.is_empty() && !assigns(table) && !assigns(tile);
        let kernels = if runs_often { 0 } else { general.insts.len() };
        let (pass, turned) = match unturned {
            Some(unturned) => (bind(unturned), Some(Box::new(bind(general)))),
            None => (bind(general), None),
        };
        Self {
            pass,
            turned,
            overhead: 64 + slots.all().count() + 4 * kernels,
            has_outputs: assigns(tile),
            slots,
            overwrites: Vec::new(),
            random,
            is_idle,
            is_random,
        }
    }

    /// Notes which of the variables that particles keep a copy of it assigns.
    pub fn watching(mut self, watched: &[u32]) -> Self {
        let assigned = self.slots.assigned.iter().copied();
        self.overwrites = assigned
            .filter(|it| watched.binary_search(it).is_ok())
            .collect();
        self
    }

    /// What [`Pass::prepare`] must be given.
    pub fn variants(&mut self) -> impl Iterator<Item = &mut Pass<2>> {
        [&mut self.pass]
            .into_iter()
            .chain(self.turned.as_deref_mut())
    }

    /// Has it read the particles' own axes from now on.
    pub fn turn(&mut self) {
        if let Some(turned) = self.turned.take() {
            self.pass = *turned;
        }
    }

    /// Whether its last run was vectorised, or it has had none.
    pub fn is_vectorised(&self) -> bool {
        self.pass.is_vectorised()
    }

    #[inline]
    pub fn run(
        &mut self,
        table: &mut OwnedTable,
        rows: Range<usize>,
        turn: &mut Turn,
    ) -> Result<(), Error> {
        match rows.is_empty() || self.is_idle {
            true => Ok(()),
            false => self.run_part(table, rows.clone(), rows.start, turn),
        }
    }

    /// Runs a list of increasing rows, a stretch of neighbours at a time.
    pub fn run_each(
        &mut self,
        table: &mut OwnedTable,
        rows: &[u32],
        turn: &mut Turn,
    ) -> Result<(), Error> {
        if self.is_idle {
            return Ok(());
        }
        rows.chunk_by(|a, b| a + 1 == *b).try_for_each(|rows| {
            let first = rows[0] as usize;
            self.run(table, first..first + rows.len(), turn)
        })
    }

    /// Runs the next part of the rows from `first` on. Its outputs go to the tile's first rows.
    pub fn run_part(
        &mut self,
        OwnedTable { table, owners }: &mut OwnedTable,
        range: Range<usize>,
        first: usize,
        turn: &mut Turn,
    ) -> Result<(), Error> {
        turn.spend(self.overhead)?;
        match range.start - first {
            0 if self.is_random => self.random.advance(turn),
            row if self.is_random => self.random.resume(row, turn),
            _ => {}
        }
        let Shared {
            handles,
            budget,
            tile,
            ..
        } = turn.shared;
        let mut outputs = Rows {
            table: tile,
            range: range.clone(),
        };
        if self.has_outputs {
            outputs.table.truncate(0);
            outputs.range = outputs.table.extend(range.len());
        }
        let owners = &owners[range.clone()];
        let run = Run {
            workspace: turn.workspace,
            only: None,
            budget: Some(budget),
            caller: &|row| Caller(handles.handle(owners[row]).0),
        };
        self.pass.run([Rows { table, range }, outputs], run)
    }
}
