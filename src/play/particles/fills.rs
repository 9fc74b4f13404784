//! What a new particle's columns hold before its birth pass.

use std::ops::Range;

use super::emitters::Emitters;
use super::record::{Motion, Request};
use super::rules::{Rules, time_at};
use super::slots::Slots;
use crate::play::runtime::Table;
use crate::play::vector::Vec3;
use crate::value::cell::Cell;

/// What a particle gets from where its emitter is, in the order of [`given_slots`].
#[inline(always)]
pub(super) fn given(
    request: &Request,
    emitters: &Emitters,
    row: usize,
    rules: &Rules,
) -> [Vec3; 8] {
    let placement = &emitters.records[row].placement;
    let carries = rules.asset.emitter.local_space.velocity;
    let Motion { position, velocity } = request.source.unwrap_or(Motion {
        position: placement.position,
        velocity: if carries {
            emitters.velocity(row)
        } else {
            Vec3::default()
        },
    });
    let ([x, y, z], [low, high]) = (placement.axes, placement.entity_box.unwrap_or_default());
    [position, velocity, x, y, z, placement.scale, low, high]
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

/// What new particles' columns are filled with before their birth pass, by the columns' indices.
pub(super) struct Fills {
    /// For each part of what is [`given`].
    given: [[Option<u32>; 3]; 8],
    /// Copies of the emitter's variables.
    pub copied: Vec<usize>,
    pub constants: Vec<(usize, Cell)>,
}

impl Fills {
    pub fn new(table: &Table, rules: &Rules) -> Self {
        let (slots, variables) = (&rules.slots, &rules.variables);
        let is_given = |slot: &&u32| given_slots(slots).as_flattened().contains(slot);
        let filled = |slot: u32| {
            variables
                .filled
                .binary_search(&slot)
                .ok()
                .and(table.index(slot))
        };
        let first_time = time_at(&rules.asset.particle.events.timeline, 0);
        let others = variables
            .filled
            .iter()
            .filter(|it| !is_given(it) && variables.copied.binary_search(it).is_err());
        let constant = |&slot: &u32| {
            Some((
                filled(slot)?,
                Cell::from(if slot == slots.next_time {
                    first_time
                } else {
                    0.0
                }),
            ))
        };
        Self {
            given: given_slots(slots).map(|it| it.map(|slot| Some(filled(slot)? as u32))),
            copied: variables
                .copied
                .iter()
                .filter_map(|&it| filled(it))
                .collect(),
            constants: others.filter_map(constant).collect(),
        }
    }

    /// Fills some rows with the first of the vectors that are [`given`].
    #[inline(always)]
    pub fn give(&self, table: &mut Table, rows: &Range<usize>, vectors: &[Vec3]) {
        for (vector, columns) in vectors.iter().zip(&self.given) {
            for (&part, column) in vector.0.iter().zip(columns) {
                if let Some(column) = column {
                    fill(table, *column as usize, rows, part.into());
                }
            }
        }
    }
}

#[inline(always)]
pub(super) fn fill(table: &mut Table, column: usize, rows: &Range<usize>, cell: Cell) {
    match &mut table.at_mut(column)[rows.clone()] {
        [only] => *only = cell,
        cells => cells.fill(cell),
    }
}
