//! The particles of one effect, from their birth to their death.

use std::ops::Range;

use super::World;
use super::compose::{ParticleStages, Rules};
use super::contact::Questions;
use super::emitters::{Emitters, Request, State};
use super::events::Cause;
use super::placement::{WORLD_AXES, add, subtract, turn};
use super::shared::Shared;
use super::slots::{Slots, signal};
use super::stage::Stage;
use super::table::Table;
use crate::base::error::Error;
use crate::value::cell::Cell;

/// Where a new particle's column is filled from.
#[derive(Clone, Copy)]
enum Fill {
    Emitter,
    /// A place among the numbers that `Swarm::fill` lists.
    Given(usize),
    Constant(f32),
}

pub(super) struct Swarm {
    pub table: Table,
    pub stages: ParticleStages<Stage>,
    fills: Vec<(u32, Fill)>,
    /// Those of the columns that are asleep.
    sleeping_fills: Vec<(u32, Fill)>,
    rows: Vec<u32>,
}

impl Swarm {
    pub fn new(table: Table, stages: ParticleStages<Stage>, filled: &[u32], rules: &Rules) -> Self {
        let slots = &rules.slots;
        let given = [
            &[slots.origin, slots.inherited_velocity][..],
            &slots.axes,
            &slots.entity_box,
        ]
        .concat();
        let fill = |slot: u32| match given.as_flattened().iter().position(|&given| given == slot) {
            Some(place) => Fill::Given(place),
            None if slots.is_inherited(slot) => Fill::Emitter,
            None if slot == slots.next_time => Fill::Constant(rules.particle.time(0)),
            None => Fill::Constant(0.0),
        };
        let columns = table.columns().iter();
        let asleep: Vec<u32> = columns
            .filter(|column| column.is_asleep)
            .map(|column| column.slot)
            .collect();
        let fills = filled.iter().map(|&slot| (slot, fill(slot)));
        let (sleeping_fills, fills) = fills.partition(|(slot, _)| asleep.contains(slot));
        Self {
            table,
            stages,
            fills,
            sleeping_fills,
            rows: Vec::new(),
        }
    }

    /// Gives birth to the `count` particles that the emitters request.
    pub fn bear(
        &mut self,
        count: usize,
        emitters: &mut Emitters,
        rules: &Rules,
        shared: &mut Shared,
    ) -> Result<Range<usize>, Error> {
        let born = self.table.len()..self.table.len() + count;
        self.table.reserve(born.end);
        self.rows.clear();
        self.rows.reserve(self.table.capacity());
        for request in &emitters.requests {
            self.fill(request, emitters, rules, shared);
        }
        (self.stages.birth).run(&mut self.table, born.clone(), shared)?;
        if !rules.particle.creation.is_empty() {
            for row in born.clone() {
                let cause = self.cause(row, rules, shared);
                emitters.fire(&rules.particle.creation, cause, rules, shared)?;
            }
        }
        Ok(born)
    }

    fn fill(&mut self, request: &Request, emitters: &Emitters, rules: &Rules, shared: &Shared) {
        let emitter = shared.handles.row(request.owner);
        let record = &emitters.records[emitter];
        let carried = if rules.local_space.velocity {
            record.velocity
        } else {
            [0.0; 3]
        };
        let (origin, velocity) = (request.from).unwrap_or((record.placement.position, carried));
        let [x, y, z] = record.placement.axes;
        let [low, high] = record.placement.entity_box.unwrap_or_default();
        let given = [origin, velocity, x, y, z, low, high];
        if !self.sleeping_fills.is_empty() && [x, y, z] != WORLD_AXES {
            self.wake_axes(&rules.slots);
        }
        let rows = self.table.extend(request.owner, request.count as usize);
        for &(slot, fill) in &self.fills {
            let cell = match fill {
                Fill::Emitter => self.table.converter(slot)(emitters.table.column(slot)[emitter]),
                Fill::Given(place) => Cell::from(given.as_flattened()[place]),
                Fill::Constant(number) => Cell::from(number),
            };
            self.table.column_mut(slot)[rows.clone()].fill(cell);
        }
    }

    /// Particles have no axes of their own until some emitter is turned.
    #[cold]
    fn wake_axes(&mut self, slots: &Slots) {
        for (&slot, &part) in slots
            .axes
            .as_flattened()
            .iter()
            .zip(WORLD_AXES.as_flattened())
        {
            self.table.wake(slot, Cell::from(part));
        }
        let ParticleStages {
            birth,
            update,
            look,
        } = &mut self.stages;
        [birth, update, look]
            .into_iter()
            .for_each(|stage| stage.connect(&self.table));
        self.fills.append(&mut self.sleeping_fills);
    }

    /// Brings the particles' copies of their emitters' variables up to date.
    pub fn refresh(&mut self, emitters: &mut Emitters, shared: &mut Shared) {
        for watched in emitters
            .watched
            .iter_mut()
            .filter(|watched| watched.is_stale)
        {
            watched.is_stale = false;
            let convert = self.table.converter(watched.slot);
            let (copies, owners) = self.table.with_owners(watched.slot);
            match emitters.table.column(watched.slot) {
                &[only] => copies.fill(convert(only)),
                cells => {
                    let by_owner = &mut shared.by_owner;
                    by_owner.resize(shared.handles.len(), Cell::ZERO);
                    for (&cell, &owner) in cells.iter().zip(&emitters.table.owners) {
                        by_owner[owner as usize] = convert(cell);
                    }
                    let by_owner = &by_owner[..];
                    for (copy, &owner) in copies.iter_mut().zip(owners) {
                        *copy = by_owner[owner as usize];
                    }
                }
            }
        }
    }

    /// Takes particles in local space along with their emitters.
    pub fn carry(&mut self, emitters: &Emitters, rules: &Rules, shared: &Shared) {
        let slots = &rules.slots;
        for row in 0..self.table.len() {
            let table = &mut self.table;
            let now = &emitters.records[shared.handles.row(table.owners[row])].placement;
            let origin = table.vector(slots.origin, row);
            let axes = match rules.local_space.rotation {
                true => slots.axes.map(|axis| table.vector(axis, row)),
                false => now.axes,
            };
            if origin == now.position && axes == now.axes {
                continue;
            }
            let mut place = subtract(table.vector(slots.position, row), origin);
            if axes != now.axes {
                place = turn(place, axes, now.axes);
                for vector in [slots.velocity, slots.direction] {
                    table.set_vector(vector, row, turn(table.vector(vector, row), axes, now.axes));
                }
                for (slots, axis) in slots.axes.into_iter().zip(now.axes) {
                    table.set_vector(slots, row, axis);
                }
            }
            (self.table).set_vector(slots.position, row, add(now.position, place));
            self.table.set_vector(slots.origin, row, now.position);
        }
    }

    /// Moves every particle by a step, and sees to those that collide, expire or have an event due.
    pub fn update(
        &mut self,
        emitters: &mut Emitters,
        rules: &Rules,
        shared: &mut Shared,
        (world, questions): (&mut dyn World, &mut Questions),
    ) -> Result<(), Error> {
        let (slots, all) = (&rules.slots, 0..self.table.len());
        self.refresh(emitters, shared);
        (self.stages.update).run(&mut self.table, all, shared)?;
        self.collide(emitters, rules, shared, world, questions)?;
        self.test_blocks(rules, world, questions);

        self.table.find(slots.signal, &mut self.rows);
        if !rules.particle.expiration.is_empty() || !rules.particle.timeline.is_empty() {
            for index in 0..self.rows.len() {
                self.fire(self.rows[index] as usize, emitters, rules, shared)?;
            }
            let expires = |&row: &u32| {
                self.table.get(slots.signal, row as usize) as u32 & signal::EXPIRES != 0
            };
            self.rows.retain(expires);
        }
        self.bury(emitters, shared);
        Ok(())
    }

    fn fire(
        &mut self,
        row: usize,
        emitters: &mut Emitters,
        rules: &Rules,
        shared: &mut Shared,
    ) -> Result<(), Error> {
        let (slots, life, cause) = (
            &rules.slots,
            &rules.particle,
            self.cause(row, rules, shared),
        );
        let [flags, age, next] =
            (self.table).vector([slots.signal, slots.age, slots.next_time], row);
        if flags as u32 & signal::DUE != 0 {
            let next =
                emitters.fire_timeline(life, next, |time| time < age, cause, rules, shared)?;
            self.table.set(slots.next_time, row, next);
        }
        if flags as u32 & signal::EXPIRES != 0 {
            emitters.fire(&life.expiration, cause, rules, shared)?;
        }
        Ok(())
    }

    /// Has a particle expire at the end of this update.
    pub fn doom(&mut self, row: usize, rules: &Rules) {
        let flags = self.table.get(rules.slots.signal, row) as u32 | signal::EXPIRES;
        self.table.set(rules.slots.signal, row, flags as f32);
    }

    pub fn cause(&self, row: usize, rules: &Rules, shared: &Shared) -> Cause {
        Cause {
            row: shared.handles.row(self.table.owners[row]),
            position: self.table.vector(rules.slots.position, row),
            velocity: self.table.vector(rules.slots.velocity, row),
            is_particle: true,
        }
    }

    /// Drops the particles of emitters that have been removed.
    pub fn drop_removed(&mut self, emitters: &mut Emitters, shared: &Shared) {
        let is_removed =
            |owner| emitters.records[shared.handles.row(owner)].state == State::Removed;
        let rows = (0..)
            .zip(&self.table.owners)
            .filter(|(_, owner)| is_removed(**owner));
        self.rows.clear();
        self.rows.extend(rows.map(|(row, _)| row));
        self.bury(emitters, shared);
    }

    /// Drops the particles that `rows` lists.
    fn bury(&mut self, emitters: &mut Emitters, shared: &Shared) {
        for &row in &self.rows {
            let owner = self.table.owners[row as usize];
            let record = &mut emitters.records[shared.handles.row(owner)];
            record.particles -= 1;
            if record.particles == 0 && record.state != State::Emitting {
                emitters.idle.push(owner);
            }
        }
        self.table.remove(&self.rows);
    }

    pub fn clear(&mut self) {
        self.table.clear();
        self.rows = Vec::new();
    }
}
