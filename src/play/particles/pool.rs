//! The particles of one effect: their table, how rows are filled, and how the dead are dropped.

use std::mem;
use std::ops::Range;

use super::emitters::Emitters;
use super::fills::{Fills, fill, given};
use super::lower::ParticlePasses;
use super::order::Groups;
use super::pass::{EffectPass, OwnedTable};
use super::placement::Placement;
use super::record::State;
use super::rules::Rules;
use super::scan::Scan;
use super::slots::Slots;
use super::turn::Turn;
use crate::base::error::Error;
use crate::play::runtime::{Table, is_wasteful};
use crate::play::vector::Vec3;
use crate::value::cell::Cell;

/// Up to this many emitters are taken to be in the cache.
const CACHED_EMITTERS: usize = 2048;

pub(super) struct Pool {
    pub table: OwnedTable,
    pub passes: ParticlePasses<EffectPass>,
    /// For each phase that has a recurrence.
    pub scans: Box<[Option<Scan>; 3]>,
    pub groups: Groups,
    /// The rows from this one on have had no update.
    pub first_new: usize,
    /// The rows that are about to be dropped.
    pub dead: Vec<u32>,
    fills: Fills,
    /// Whether particles are yet to need axes and a scale of their own.
    is_unturned: bool,
}

impl Pool {
    pub fn new(
        table: Table,
        passes: ParticlePasses<EffectPass>,
        scans: [Option<Scan>; 3],
        rules: &Rules,
    ) -> Self {
        let slots = &rules.slots;
        let reads_frame = |pass: &EffectPass| {
            slots
                .frame()
                .iter()
                .any(|it| pass.slots.inputs.contains(it))
        };
        Self {
            fills: Fills::new(&table, rules),
            is_unturned: !rules.asset.emitter.local_space.rotation
                && (reads_frame(&passes.update) || reads_frame(&passes.render)),
            table: OwnedTable::new(table),
            passes,
            scans: Box::new(scans),
            groups: Groups::default(),
            first_new: 0,
            dead: Vec::new(),
        }
    }

    /// Adds the `count` particles that the emitters request, at least one, ready for the birth pass.
    pub fn spawn(
        &mut self,
        count: usize,
        emitters: &mut Emitters,
        turn: &mut Turn,
    ) -> Result<Range<usize>, Error> {
        let born = self.table.len()..self.table.len() + count;
        let (requests, filled) = (&emitters.lists.requests, turn.rules.variables.filled.len());
        turn.spend(filled.saturating_mul(2 * requests.len() + count / 8))?;
        self.table.reserve(born.end);
        self.dead.clear();
        self.dead.reserve(self.table.capacity());
        self.groups.range = None;
        for request in requests {
            self.table.extend(request.owner, request.count as usize);
        }
        // Most emitters differ only in where they are, so all rows first get what the first one gives.
        let (first, carries) = (&requests[0], turn.rules.asset.emitter.local_space.velocity);
        let usual = &emitters.records[turn.shared.row(first.owner)].placement;
        let mut rows = born.start..born.start;
        for request in requests {
            let emitter = turn.shared.row(request.owner);
            let placement = &emitters.records[emitter].placement;
            let is_first = rows.end == born.start;
            rows = rows.end..rows.end + request.count as usize;
            let has_velocity = carries || request.source.is_some() || first.source.is_some();
            if !is_first
                && !has_velocity
                && placement.is_turned_as(usual)
                && placement.entity_box == usual.entity_box
            {
                self.fills
                    .give(&mut self.table, &rows, &[placement.position]);
            } else {
                if self.is_unturned && !placement.is_turned_as(&Placement::ORIGIN) {
                    self.keep_frames(&turn.rules.slots);
                }
                let given = given(request, emitters, emitter, turn.rules);
                self.fills.give(
                    &mut self.table,
                    if is_first { &born } else { &rows },
                    &given,
                );
            }
            for &index in &self.fills.copied {
                let column = self.table.columns()[index];
                fill(
                    &mut self.table,
                    index,
                    &rows,
                    column.admit(emitters.table.get(column.slot, emitter)),
                );
            }
        }
        for &(column, cell) in &self.fills.constants {
            fill(&mut self.table, column, &born, cell);
        }
        emitters.lists.requests.clear();
        Ok(born)
    }

    /// Whether each particle has axes of its own.
    pub fn keeps_frames(&self, slots: &Slots) -> bool {
        let mut columns = slots
            .frame()
            .into_iter()
            .filter_map(|it| self.table.index(it));
        columns.any(|it| self.table.columns()[it].lasts)
    }

    /// Gives each particle axes and a scale of its own from now on.
    #[cold]
    pub fn keep_frames(&mut self, slots: &Slots) {
        if mem::take(&mut self.is_unturned) {
            for (slot, part) in slots.frame().into_iter().zip(Placement::ORIGIN.frame()) {
                self.table.keep(slot, Cell::from(part));
            }
            self.passes.iter_mut().for_each(EffectPass::turn);
        }
    }

    /// Fills a column with a cell from each particle's emitter, which `cell` is given the row of.
    fn broadcast(
        &mut self,
        slot: u32,
        emitters: &Emitters,
        turn: &mut Turn,
        cell: impl Fn(usize) -> Cell,
    ) -> Result<(), Error> {
        let Some(index) = self.table.index(slot) else {
            return Ok(());
        };
        turn.spend(emitters.records.len() + self.table.len() / 2)?;
        let column = self.table.columns()[index];
        let (copies, owners) = (self.table.table.at_mut(index), &self.table.owners);
        if emitters.records.len() == 1 {
            copies.fill(column.admit(cell(0)));
            return Ok(());
        }
        let by_owner = turn.shared.by_owner().0;
        for (row, &owner) in emitters.table.owners.iter().enumerate() {
            by_owner[owner as usize] = column.admit(cell(row)).bits();
        }
        for (copy, &owner) in copies.iter_mut().zip(owners) {
            *copy = Cell::from_bits(by_owner[owner as usize]);
        }
        Ok(())
    }

    /// Brings the particles' copies of some of their emitters' variables up to date.
    #[inline]
    pub fn refresh(
        &mut self,
        slots: &[u32],
        emitters: &mut Emitters,
        turn: &mut Turn,
    ) -> Result<(), Error> {
        for &slot in slots {
            if emitters.stale.take(slot) {
                let cells = emitters.table.column(slot);
                self.broadcast(slot, emitters, turn, |row| cells[row])?;
            }
        }
        Ok(())
    }

    /// Gives the emitter in a row some of a particle's values.
    #[inline]
    pub fn store(&self, slots: &[u32], row: usize, emitters: &mut Emitters, emitter: usize) {
        for &slot in slots {
            emitters
                .table
                .set(slot, emitter, self.table.get(slot, row).canonical());
        }
    }

    /// Takes particles in local space along with their emitters.
    pub fn carry(&mut self, emitters: &Emitters, turn: &mut Turn) -> Result<(), Error> {
        let (slots, all) = (&turn.rules.slots, 0..self.table.len());
        let placement = |row: usize| &emitters.records[row].placement;
        for (part, slot) in slots.next_origin.into_iter().enumerate() {
            self.broadcast(slot, emitters, turn, |row| {
                placement(row).position.0[part].into()
            })?;
        }
        for (part, slot) in slots.next_frame.into_iter().enumerate() {
            self.broadcast(slot, emitters, turn, |row| {
                placement(row).frame_part(part).into()
            })?;
        }
        let pass = self.passes.carry.as_mut();
        pass.map_or(Ok(()), |pass| pass.run(&mut self.table, all, turn))
    }

    /// Subtracts from each position.
    pub fn shift(&mut self, origin: Vec3, slots: &Slots) {
        for vector in [slots.position, slots.origin] {
            for (slot, part) in vector.into_iter().zip(origin.0) {
                for cell in self.table.column_mut(slot) {
                    *cell = Cell::from(cell.float() - part);
                }
            }
        }
    }

    /// Drops the particles that go with their emitters.
    pub fn drop_removed(&mut self, emitters: &mut Emitters, turn: &Turn) {
        let is_removed =
            |owner| emitters.records[turn.shared.row(owner)].loses_particles(turn.rules);
        let rows = (0..).zip(&self.table.owners).filter(|it| is_removed(*it.1));
        self.dead.clear();
        self.dead.extend(rows.map(|(row, _)| row));
        self.compact(emitters, turn);
        self.first_new = self.table.len();
    }

    /// Drops the dead.
    pub fn compact(&mut self, emitters: &mut Emitters, turn: &Turn) {
        if self.dead.is_empty() {
            return;
        }
        let (owners, is_crowded) = (&self.table.owners, emitters.records.len() > CACHED_EMITTERS);
        for (index, &row) in self.dead.iter().enumerate() {
            if is_crowded {
                let later = |ahead| Some(owners[*self.dead.get(index + ahead)? as usize]);
                emitters.fetch_ahead(later, turn.shared);
            }
            let owner = owners[row as usize];
            let record = &mut emitters.records[turn.shared.row(owner)];
            record.particles -= 1;
            if record.particles == 0 && record.state != State::Emitting {
                emitters.lists.idle.push(owner);
            }
        }
        match turn.rules.variables.keeps_order {
            true => self.table.remove_in_order(&self.dead),
            false => self.table.remove(&self.dead),
        }
        self.groups.range = None;
        if is_wasteful(self.table.len(), self.dead.capacity()) {
            self.trim();
        }
    }

    /// Gives back the memory that the living do not need.
    pub fn trim(&mut self) {
        self.table.trim();
        (self.dead, self.groups) = Default::default();
    }

    pub fn clear(&mut self) {
        self.table.truncate(0);
        self.first_new = 0;
        self.trim();
    }
}
