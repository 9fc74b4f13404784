//! The particles of one effect: their table, how rows are filled, and how the dead are dropped.

use std::ops::Range;

use super::emitters::{Emitters, Motion, Record, Request, State};
use super::firing::Cause;
use super::lower::ParticlePasses;
use super::pass::{EffectPass, OwnedTable};
use super::rules::{Rules, time_at};
use super::slots::{Slots, signal};
use super::turn::{Shared, Turn};
use crate::base::error::Error;
use crate::play::runtime::Table;
use crate::play::vector::Vec3;
use crate::value::cell::Cell;

/// Where a new particle's column is filled from.
#[derive(Clone, Copy)]
enum Fill {
    /// The emitter's column for the same slot.
    Emitter,
    /// A place among the numbers that [`given`] lists.
    Given(usize),
    Constant(f32),
}

/// What a particle gets from its emitter's placement, in the order of [`given_slots`].
fn given(request: &Request, record: &Record, rules: &Rules) -> [[f32; 3]; 7] {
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
    [position, velocity, x, y, z, low, high].map(|vector| vector.0)
}

fn given_slots(slots: &Slots) -> [[u32; 3]; 7] {
    let ([x, y, z], [low, high]) = (slots.axes, slots.entity_box);
    [slots.origin, slots.inherited_velocity, x, y, z, low, high]
}

/// An emitter's cell, as a particle's column of numbers or of cells holds it.
#[inline]
fn convert(cell: Cell, is_numbers: bool) -> Cell {
    if is_numbers {
        Cell::from(cell.float())
    } else {
        cell
    }
}

pub(super) struct Pool {
    pub table: OwnedTable,
    pub passes: ParticlePasses<EffectPass>,
    /// The render pass with all its outputs, once a tool has listed the particles.
    pub listing: Option<EffectPass>,
    /// By the indices of their columns.
    fills: Vec<(usize, Fill)>,
    /// Whether particles are yet to need axes of their own.
    is_unturned: bool,
    /// The rows that are about to be dropped, or else scratch.
    pub rows: Vec<u32>,
}

impl Pool {
    pub fn new(
        table: Table,
        passes: ParticlePasses<EffectPass>,
        filled: &[u32],
        rules: &Rules,
    ) -> Self {
        let (slots, given) = (&rules.slots, given_slots(&rules.slots));
        let first_time = time_at(&rules.asset.particle.events.timeline, 0);
        let fill = |slot: u32| match given.as_flattened().iter().position(|&it| it == slot) {
            Some(place) => Fill::Given(place),
            None if slots.is_inherited(slot) => Fill::Emitter,
            None if slot == slots.next_time => Fill::Constant(first_time),
            None => Fill::Constant(0.0),
        };
        let fills = filled
            .iter()
            .filter_map(|&slot| Some((table.index(slot)?, fill(slot))));
        let later = [&passes.update, &passes.render];
        Self {
            fills: fills.collect(),
            is_unturned: !rules.asset.emitter.local_space.rotation
                && later
                    .iter()
                    .any(|pass| pass.slots.inputs.contains(&slots.axes[0][0])),
            table: OwnedTable::new(table),
            passes,
            listing: None,
            rows: Vec::new(),
        }
    }

    /// Adds the `count` particles that the emitters request, ready for the birth pass.
    pub fn spawn(&mut self, count: usize, emitters: &Emitters, turn: &Turn) -> Range<usize> {
        let born = self.table.len()..self.table.len() + count;
        self.table.reserve(born.end);
        self.rows.clear();
        self.rows.reserve(self.table.capacity());
        for request in &emitters.lists.requests {
            let emitter = turn.shared.row(request.owner);
            let record = &emitters.records[emitter];
            if self.is_unturned && record.placement.axes != Vec3::AXES {
                self.keep_axes(&turn.rules.slots);
            }
            let given = given(request, record, turn.rules);
            let rows = self.table.extend(request.owner, request.count as usize);
            for &(index, fill) in &self.fills {
                let column = self.table.columns()[index];
                let cell = match fill {
                    Fill::Emitter => {
                        convert(emitters.table.get(column.slot, emitter), column.is_numbers)
                    }
                    Fill::Given(place) => Cell::from(given.as_flattened()[place]),
                    Fill::Constant(number) => Cell::from(number),
                };
                self.table.at_mut(index)[rows.clone()].fill(cell);
            }
        }
        born
    }

    /// Gives each particle axes of its own from now on.
    #[cold]
    pub fn keep_axes(&mut self, slots: &Slots) {
        if std::mem::take(&mut self.is_unturned) {
            let parts = Vec3::AXES.map(|axis| axis.0);
            for (&slot, &part) in slots.axes.as_flattened().iter().zip(parts.as_flattened()) {
                self.table.keep(slot, Cell::from(part));
            }
            self.passes.iter_mut().for_each(EffectPass::turn);
        }
    }

    /// Fills a column with a cell from each particle's emitter, which `cell` is given the row of.
    pub fn broadcast(
        &mut self,
        slot: u32,
        emitters: &Emitters,
        shared: &mut Shared,
        cell: impl Fn(usize) -> Cell,
    ) {
        let Some(index) = self.table.index(slot) else {
            return;
        };
        let is_numbers = self.table.columns()[index].is_numbers;
        let (copies, owners) = (self.table.table.at_mut(index), &self.table.owners);
        if emitters.records.len() == 1 {
            return copies.fill(convert(cell(0), is_numbers));
        }
        shared.by_owner.resize(shared.handles.indices(), Cell::ZERO);
        let by_owner = &mut shared.by_owner[..];
        for (row, &owner) in emitters.table.owners.iter().enumerate() {
            by_owner[owner as usize] = convert(cell(row), is_numbers);
        }
        for (copy, &owner) in copies.iter_mut().zip(owners) {
            *copy = by_owner[owner as usize];
        }
    }

    /// Brings the particles' copies of their emitters' variables up to date.
    pub fn refresh(&mut self, emitters: &mut Emitters, shared: &mut Shared) {
        for index in 0..emitters.watched.len() {
            if std::mem::take(&mut emitters.watched[index].is_stale) {
                let slot = emitters.watched[index].slot;
                let cells = emitters.table.column(slot);
                self.broadcast(slot, emitters, shared, |row| cells[row]);
            }
        }
    }

    /// Takes particles in local space along with their emitters.
    pub fn carry(&mut self, emitters: &Emitters, turn: &mut Turn) -> Result<(), Error> {
        let (slots, all) = (&turn.rules.slots, 0..self.table.len());
        let placement = |row: usize| &emitters.records[row].placement;
        for part in 0..3 {
            let origin = |row| Cell::from(placement(row).position.0[part]);
            self.broadcast(slots.next_origin[part], emitters, turn.shared, origin);
            for axis in 0..3 {
                let cell = |row| Cell::from(placement(row).axes[axis].0[part]);
                self.broadcast(slots.next_axes[axis][part], emitters, turn.shared, cell);
            }
        }
        let pass = self.passes.carry.as_mut();
        pass.map_or(Ok(()), |pass| pass.run(&mut self.table, all, turn))
    }

    /// A particle, as the cause of events.
    pub fn cause<'a>(&self, row: usize, emitters: &'a mut Emitters, turn: &Turn) -> Cause<'a> {
        let [position, velocity] = [turn.rules.slots.position, turn.rules.slots.velocity]
            .map(|it| self.table.vector(it, row));
        Cause {
            emitters,
            row: turn.shared.row(self.table.owners[row]),
            motion: Motion { position, velocity },
            is_particle: true,
        }
    }

    /// Has a particle expire at the end of this update.
    pub fn kill(&mut self, row: usize, slots: &Slots) {
        let flags = self.table.number(slots.signal, row) as u32 | signal::EXPIRES;
        self.table.set(slots.signal, row, flags as f32);
    }

    /// Drops the particles of emitters that have been removed.
    pub fn drop_removed(&mut self, emitters: &mut Emitters, shared: &Shared) {
        let is_removed = |owner| emitters.records[shared.row(owner)].state == State::Removed;
        let rows = (0..).zip(&self.table.owners).filter(|it| is_removed(*it.1));
        self.rows.clear();
        self.rows.extend(rows.map(|(row, _)| row));
        self.compact(emitters, shared);
    }

    /// Drops the particles that `rows` lists.
    pub fn compact(&mut self, emitters: &mut Emitters, shared: &Shared) {
        for &row in &self.rows {
            let owner = self.table.owners[row as usize];
            let record = &mut emitters.records[shared.row(owner)];
            record.particles -= 1;
            if record.particles == 0 && record.state != State::Emitting {
                emitters.lists.idle.push(owner);
            }
        }
        self.table.remove(&self.rows);
    }

    pub fn clear(&mut self) {
        self.table.clear();
        self.rows = Vec::new();
    }
}
