//! The particles of one effect: their table, how rows are filled, and how the dead are dropped.

use std::mem;
use std::ops::Range;

use super::emitters::{Emitters, Motion, Record, Request, State};
use super::lower::ParticlePasses;
use super::order::Groups;
use super::pass::{EffectPass, OwnedTable};
use super::placement::Placement;
use super::rules::{Rules, time_at};
use super::scan::Scan;
use super::slots::Slots;
use super::turn::Turn;
use crate::base::error::Error;
use crate::play::runtime::{Table, is_wasteful};
use crate::play::vector::Vec3;
use crate::value::cell::Cell;

/// Where a new particle's column is filled from.
#[derive(Clone, Copy)]
enum Fill {
    /// The emitter's column for the same slot.
    Emitter,
    /// A place among the numbers that [`given`] lists.
    Given(usize),
    Constant(Cell),
}

/// What a particle gets from its emitter's placement, in the order of [`given_slots`].
#[inline]
fn given(request: &Request, record: &Record, rules: &Rules) -> [[f32; 3]; 8] {
    let (placement, carries) = (&record.placement, rules.asset.emitter.local_space.velocity);
    let Motion { position, velocity } = request.source.unwrap_or(Motion {
        position: placement.position,
        velocity: if carries {
            record.velocity
        } else {
            Vec3::default()
        },
    });
    let ([x, y, z], [low, high]) = (placement.axes, placement.entity_box.unwrap_or_default());
    [
        position.0,
        velocity.0,
        x.0,
        y.0,
        z.0,
        placement.scale.0,
        low.0,
        high.0,
    ]
}

fn given_slots(slots: &Slots) -> [[u32; 3]; 8] {
    let ([x, y, z], [low, high]) = (slots.axes, slots.entity_box);
    [
        slots.origin,
        slots.inherited_velocity,
        x,
        y,
        z,
        slots.scale,
        low,
        high,
    ]
}

pub(super) struct Pool {
    pub table: OwnedTable,
    pub passes: ParticlePasses<EffectPass>,
    /// For each phase that has a recurrence.
    pub scans: [Option<Scan>; 3],
    /// The render pass with all its outputs, once a tool has listed the particles.
    pub listing: Option<EffectPass>,
    pub groups: Groups,
    /// The rows from this one on have had no update.
    pub first_new: usize,
    /// The rows that are about to be dropped.
    pub dead: Vec<u32>,
    /// By the indices of their columns.
    fills: Vec<(usize, Fill)>,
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
        let (slots, given) = (&rules.slots, given_slots(&rules.slots));
        let first_time = time_at(&rules.asset.particle.events.timeline, 0);
        let fill = |slot: u32| match given.as_flattened().iter().position(|&it| it == slot) {
            Some(place) => Fill::Given(place),
            None if rules.variables.copied.binary_search(&slot).is_ok() => Fill::Emitter,
            None if slot == slots.next_time => Fill::Constant(first_time.into()),
            None => Fill::Constant(Cell::ZERO),
        };
        let filled = rules.variables.filled.iter();
        let reads_frame = |pass: &EffectPass| {
            slots
                .frame()
                .iter()
                .any(|it| pass.slots.inputs.contains(it))
        };
        Self {
            fills: filled
                .filter_map(|&slot| Some((table.index(slot)?, fill(slot))))
                .collect(),
            is_unturned: !rules.asset.emitter.local_space.rotation
                && (reads_frame(&passes.update) || reads_frame(&passes.render)),
            table: OwnedTable::new(table),
            passes,
            scans,
            listing: None,
            groups: Groups::default(),
            first_new: 0,
            dead: Vec::new(),
        }
    }

    /// Adds the `count` particles that the emitters request, ready for the birth pass.
    pub fn spawn(
        &mut self,
        count: usize,
        emitters: &mut Emitters,
        turn: &mut Turn,
    ) -> Result<Range<usize>, Error> {
        let born = self.table.len()..self.table.len() + count;
        turn.spend(
            self.fills
                .len()
                .saturating_mul(2 * emitters.lists.requests.len() + count / 8),
        )?;
        self.table.reserve(born.end);
        self.dead.clear();
        self.dead.reserve(self.table.capacity());
        self.groups.invalidate();
        for request in emitters.lists.requests.drain(..) {
            let emitter = turn.shared.row(request.owner);
            let record = &emitters.records[emitter];
            if self.is_unturned && record.placement.frame() != Placement::ORIGIN.frame() {
                self.keep_frames(&turn.rules.slots);
            }
            let given = given(&request, record, turn.rules);
            let rows = self.table.extend(request.owner, request.count as usize);
            for &(index, fill) in &self.fills {
                let cell = match fill {
                    Fill::Emitter => {
                        let column = self.table.columns()[index];
                        column.admit(emitters.table.get(column.slot, emitter))
                    }
                    Fill::Given(place) => Cell::from(given.as_flattened()[place]),
                    Fill::Constant(cell) => cell,
                };
                match &mut self.table.at_mut(index)[rows.clone()] {
                    [only] => *only = cell,
                    cells => cells.fill(cell),
                }
            }
        }
        Ok(born)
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
        let by_owner = turn.shared.by_owner();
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
        for &row in &self.dead {
            let owner = self.table.owners[row as usize];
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
        self.groups.invalidate();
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
