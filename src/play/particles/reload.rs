//! Moving a scene's emitters and particles over to the effects of other packs.

use std::mem;

use super::effect::Effect;
use super::layer::blending_of;
use super::lifecycle;
use super::pass::OwnedTable;
use super::placement::Placement;
use super::record::{Record, Travel};
use super::step::start_children;
use super::stepper::Stepper;
use super::turn::Shared;
use crate::base::error::Error;
use crate::play::Library;
use crate::play::runtime::Budget;
use crate::state::Registry;
use crate::value::cell::Cell;

pub(super) fn reload(stepper: &mut Stepper, library: &Library) {
    stepper.begin_frame();
    start_children(stepper);
    let limits = library.limits();
    let mut shared = mem::replace(&mut stepper.shared, Shared::new(library));
    (shared.limits, shared.budget) = (
        limits.clone(),
        Budget::new("particle_work", limits.particle_work),
    );
    let old = mem::replace(stepper, Stepper::with_shared(library, shared));
    (stepper.catalog.layers, stepper.catalog.problems) = (old.catalog.layers, old.catalog.problems);
    for layer in &mut stepper.catalog.layers {
        layer.blending = blending_of(library, layer.material());
    }
    for entry in old.catalog.entries {
        let (mut old, common) = (entry.effect, entry.common);
        if old.emitters.records.is_empty() {
            continue;
        }
        let index = match stepper.catalog.load(old.rules.id()) {
            Ok(index) => index,
            Err(error) => {
                let place = &old.rules.asset.id.place;
                stepper
                    .catalog
                    .problems
                    .push(place.error("missing", error.diagnostic().message()));
                old.clear(&mut stepper.shared);
                continue;
            }
        };
        let (entry, problems) = (
            &mut stepper.catalog.entries[index],
            &mut stepper.catalog.problems,
        );
        entry.common = common;
        for record in &mut old.emitters.records {
            let script = old
                .adopted
                .values()
                .find(|it| it.1.is_some() && it.1 == record.script);
            record.script = script.and_then(|it| entry.effect.adopt(library, &it.0, problems));
        }
        stepper.turn(index, |new, shared| take_over(new, old, shared));
    }
}

/// Two engines, whose slots and cells are matched by names and values.
struct Translation<'a> {
    old: &'a Registry,
    new: &'a Registry,
}

impl Translation<'_> {
    fn slot(&self, slot: u32) -> Option<u32> {
        self.new
            .names()
            .tree
            .counterpart(&self.old.names().tree, slot)
    }

    fn cell(&self, cell: Cell) -> Cell {
        self.new.hold(&self.old.value(cell)).unwrap_or(Cell::UNSET)
    }

    fn entry(&self, (slot, cell): (u32, Cell)) -> Option<(u32, Cell)> {
        Some((self.slot(slot)?, self.cell(cell)))
    }

    /// Copies each cell that is set, of the lasting columns that both tables have, but for `skipped`.
    fn copy(&self, from: &OwnedTable, to: &mut OwnedTable, skipped: &[u32]) {
        for (index, column) in from.columns().iter().enumerate().filter(|it| it.1.lasts) {
            let Some(slot) = self.slot(column.slot).filter(|it| !skipped.contains(it)) else {
                continue;
            };
            for (row, &cell) in from
                .at(index)
                .iter()
                .enumerate()
                .filter(|it| *it.1 != Cell::UNSET)
            {
                to.admit(slot, row, self.cell(cell));
            }
        }
    }
}

/// Gives an effect that has no emitters those of another, with their particles.
fn take_over(new: &mut Effect, mut old: Effect, shared: &mut Shared) -> Result<(), Error> {
    let (from, to) = (old.engine.registry.clone(), new.engine.registry.clone());
    let names = Translation {
        old: &from,
        new: &to,
    };
    let (emitters, pool, slots) = (&mut new.emitters, &mut new.pool, &new.rules.slots);
    (emitters.records, emitters.lists) = (
        mem::take(&mut old.emitters.records),
        mem::take(&mut old.emitters.lists),
    );
    if new.rules.tracks_travel {
        emitters.travels = mem::take(&mut old.emitters.travels);
    }
    for (row, &owner) in old.emitters.table.owners.iter().enumerate() {
        shared.handles.at_mut(owner).effect = emitters.effect;
        emitters.table.extend(owner, 1);
        emitters.reset(row, &new.rules);
        if new.rules.tracks_travel && row >= emitters.travels.len() {
            emitters
                .travels
                .push(Travel::new(emitters.records[row].placement));
        }
        if let Some(extras) = &mut emitters.records[row].extras {
            extras.given = mem::take(&mut extras.given)
                .into_iter()
                .filter_map(|it| names.entry(it))
                .collect();
            for inputs in extras.entity.iter_mut().map(|it| &mut it.script_inputs) {
                *inputs = inputs.iter().filter_map(|&it| names.entry(it)).collect();
            }
        }
    }
    // A column that the old effect did without starts as it would at a birth, where that is known.
    let is_turned = |record: &Record| !record.placement.is_turned_as(&Placement::ORIGIN);
    if old.pool.keeps_frames(&old.rules.slots) || emitters.records.iter().any(is_turned) {
        pool.keep_frames(slots);
    }
    for (row, &owner) in old.pool.table.owners.iter().enumerate() {
        let placement = emitters.records[shared.row(owner)].placement;
        pool.table.extend(owner, 1);
        pool.table.reset(row);
        let given = slots.origin.into_iter().zip(placement.position.0);
        let given = given.chain(slots.frame().into_iter().zip(placement.frame()));
        let randoms = slots.randoms.map(|slot| (slot, shared.random()));
        for (slot, number) in given.chain(randoms).chain([(slots.next_time, f32::MAX)]) {
            pool.table.set(slot, row, number);
        }
    }
    pool.first_new = pool.table.len();

    let mut all = new.population(shared);
    let (rules, born) = (all.turn.rules, 0..all.pool.table.len());
    names.copy(&old.pool.table, &mut all.pool.table, &[]);
    all.pool
        .passes
        .restore
        .run(&mut all.pool.table, born, &mut all.turn)?;
    names.copy(&old.pool.table, &mut all.pool.table, &[]);

    // A loop's beginning runs again, for its new length and cap and for variables that are new.
    let begun = Vec::from_iter(0..all.emitters.lists.begun as u32);
    names.copy(&old.emitters.table, &mut all.emitters.table, &[]);
    lifecycle::create(all.emitters, &begun, &mut all.turn)?;
    let renewed = [
        rules.slots.period,
        rules.slots.emitter_lifetime,
        rules.slots.max_particles,
    ];
    names.copy(&old.emitters.table, &mut all.emitters.table, &renewed);
    all.emitters.stale.mark(&rules.variables.watched);
    Ok(())
}
