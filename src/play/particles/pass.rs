//! A pass over an effect's emitters or particles, with random numbers of its own.

use std::ops::{Deref, DerefMut, Range};
use std::sync::Arc;

use super::layer::FIELDS;
use super::lower::Variants;
use super::turn::Turn;
use crate::base::error::Error;
use crate::compile::Compiled;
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

    /// Gives the next run its random numbers.
    #[inline]
    pub fn advance(&mut self, turn: &mut Turn) {
        if self.seed != turn.shared.seed {
            (self.seed, self.runs) = (turn.shared.seed, 0);
        }
        let context = &mut turn.workspace.context;
        context.seed(self.seed ^ self.salt);
        context.cells[reserved::RUN as usize] = Cell::from_bits(self.runs);
        self.runs = self.runs.wrapping_add(1);
    }
}

pub(super) struct EffectPass {
    pass: Pass,
    /// What runs in its place for as long as no emitter has turned.
    unturned: Option<Pass>,
    compiled: Arc<Compiled>,
    pub slots: SlotUse,
    /// What it assigns of the variables that particles keep a copy of.
    pub overwrites: Vec<u32>,
    pub random: RandomStream,
    /// The work of starting a run.
    overhead: usize,
    /// Whether it changes no column and calls nothing.
    is_idle: bool,
}

impl EffectPass {
    /// Only a pass that `runs_often` gets native code.
    pub fn new(
        cx: &BuildContext,
        function: Variants,
        table: &Table,
        random: RandomStream,
        runs_often: bool,
    ) -> Self {
        let bind = |function| {
            let slots = SlotUse::of(&function, &cx.engine.registry.names().tree);
            let compiled = cx.compiled(function, runs_often);
            let outputs = compiled.outputs().min(FIELDS);
            (
                Pass::new(compiled.clone(), slots.all(), [table], outputs),
                compiled,
                slots,
            )
        };
        let (pass, compiled, slots) = bind(function.general);
        Self {
            pass,
            unturned: function.unturned.map(|function| bind(function).0),
            is_idle: compiled.outputs() == 0
                && compiled.generic.sites.is_empty()
                && slots.assigned.iter().all(|&it| table.index(it).is_none()),
            overhead: 64
                + slots.all().count()
                + if runs_often {
                    0
                } else {
                    4 * compiled.generic.insts.len()
                },
            compiled,
            slots,
            overwrites: Vec::new(),
            random,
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

    /// The same function, with records that hold all of its outputs.
    pub fn with_all_outputs(&self, table: &Table) -> Self {
        let (compiled, slots) = (self.compiled.clone(), self.slots.clone());
        Self {
            pass: Pass::new(compiled.clone(), slots.all(), [table], compiled.outputs()),
            unturned: None,
            overwrites: self.overwrites.clone(),
            compiled,
            slots,
            ..*self
        }
    }

    /// What [`Pass::prepare`] must be given.
    pub fn variants(&mut self) -> impl Iterator<Item = &mut Pass> {
        [&mut self.pass].into_iter().chain(&mut self.unturned)
    }

    /// Has it read the particles' own axes from now on.
    pub fn turn(&mut self) {
        self.unturned = None;
    }

    /// Whether its last run was vectorised, or it has had none.
    pub fn is_vectorised(&self) -> bool {
        self.unturned.as_ref().unwrap_or(&self.pass).is_vectorised()
    }

    #[inline]
    pub fn run(
        &mut self,
        table: &mut OwnedTable,
        rows: Range<usize>,
        turn: &mut Turn,
    ) -> Result<(), Error> {
        self.run_into(table, rows, &mut [], turn)
    }

    /// Runs a list of increasing rows, a stretch of neighbours at a time.
    pub fn run_each(
        &mut self,
        table: &mut OwnedTable,
        rows: &[u32],
        turn: &mut Turn,
    ) -> Result<(), Error> {
        rows.chunk_by(|a, b| a + 1 == *b).try_for_each(|rows| {
            let first = rows[0] as usize;
            self.run(table, first..first + rows.len(), turn)
        })
    }

    /// Runs with a record of outputs for each row.
    pub fn run_into(
        &mut self,
        OwnedTable { table, owners }: &mut OwnedTable,
        range: Range<usize>,
        records: &mut [f32],
        turn: &mut Turn,
    ) -> Result<(), Error> {
        if range.is_empty() || self.is_idle {
            return Ok(());
        }
        turn.spend(self.overhead)?;
        if self.compiled.generic.draws {
            self.random.advance(turn);
        }
        let (owners, handles) = (&owners[range.clone()], &turn.shared.handles);
        let run = Run {
            workspace: turn.workspace,
            only: None,
            budget: Some(&mut turn.shared.budget),
            records,
            caller: &|row| Caller(handles.handle(owners[row]).0),
        };
        let pass = self.unturned.as_mut().unwrap_or(&mut self.pass);
        pass.run([Rows { table, range }], run)
    }
}
