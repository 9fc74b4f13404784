//! Turning particles into instances for a renderer.

use std::mem;

use super::camera::Camera;
use super::layer::{Blending, FIELDS, Particle};
use super::phase::Population;
use super::rules::Phase;
use super::sort::Sorter;
use super::stepper::Stepper;
use super::world::World;
use crate::base::error::Error;
use crate::play::runtime::Table;
use crate::value::cell::Cell;

/// Runs the render pass for all particles, with `width` outputs in each of `records`.
fn render(
    all: &mut Population,
    camera: &Camera,
    records: &mut [f32],
    width: usize,
) -> Result<(), Error> {
    let (slots, parts) = (
        &all.turn.rules.slots.camera,
        [camera.eye.0, camera.right.0, camera.up.0],
    );
    for (&slot, &part) in slots.as_flattened().iter().zip(parts.as_flattened()) {
        all.turn.set_uniform(slot, part);
    }
    all.run(
        Phase::Render,
        0..all.pool.table.len(),
        (records, width),
        |_, _| Ok(()),
    )
}

/// Fills the scene's layers.
pub(super) fn draw(
    stepper: &mut Stepper,
    camera: &Camera,
    world: &mut dyn World,
    sorter: &mut Sorter,
) {
    stepper.begin_frame();
    let mut layers = mem::take(&mut stepper.catalog.layers);
    layers.iter_mut().for_each(|layer| layer.len = 0);
    for at in 0..stepper.active.len() {
        let entry = &stepper.catalog.entries[stepper.active[at]];
        let (layer, count) = (&mut layers[entry.layer], entry.effect.pool.table.len());
        if count == 0 {
            continue;
        }
        stepper.turn(stepper.active[at], |effect, shared| {
            let instances = layer.reserve(count);
            let records = bytemuck::cast_slice_mut(instances);
            render(&mut effect.population(shared), camera, records, FIELDS)?;
            if effect.rules.asset.is_lit {
                world.light(&mut instances[..count]);
            }
            layer.len += count;
            Ok(())
        });
    }
    stepper.end_frame();
    let reserved: usize = layers.iter().map(|it| it.instances.len() * FIELDS).sum();
    let is_scarce = reserved > stepper.shared.limits.particle_values;
    for layer in &mut layers {
        layer.shrink(is_scarce);
        if camera.sorts && layer.len > 1 && layer.blending() == Blending::Blend {
            sorter.sort(layer, camera);
        }
    }
    stepper.catalog.layers = layers;
}

/// Every particle as the next drawing would show it. No variable changes.
pub(super) fn list(stepper: &mut Stepper, camera: &Camera) -> Vec<Particle> {
    stepper.begin_frame();
    let mut particles = Vec::new();
    for index in stepper.active.clone() {
        stepper.turn(index, |effect, shared| {
            let all = &mut effect.population(shared);
            let records = rehearse(all, camera)?;
            let (rules, table) = (all.turn.rules, &all.pool.table);
            for (row, [fields @ .., width, height, rotation]) in records.into_iter().enumerate() {
                particles.push(Particle {
                    effect: rules.id().to_owned(),
                    emitter: all.turn.shared.emitter(table.owners[row]),
                    age: table.number(rules.slots.clock.time, row),
                    size: [width, height],
                    rotation,
                    instance: bytemuck::cast(fields),
                });
            }
            Ok(())
        });
    }
    particles
}

/// Renders with all outputs, and then undoes what that has assigned.
fn rehearse(all: &mut Population, camera: &Camera) -> Result<Vec<[f32; FIELDS + 3]>, Error> {
    let pool = &mut *all.pool;
    pool.keep_frames(&all.turn.rules.slots);
    let listing = pool.listing.take();
    let mut listing = listing.unwrap_or_else(|| pool.passes.render.with_all_outputs(&pool.table));
    listing.random = pool.passes.render.random;
    let usual = mem::replace(&mut pool.passes.render, listing);
    let save = |table: &Table| -> Vec<Vec<Cell>> {
        usual
            .slots
            .assigned
            .iter()
            .map(|&it| table.column(it).to_vec())
            .collect()
    };
    let saved = [save(&pool.table), save(&all.emitters.table)];
    let mut records = vec![[0.0; FIELDS + 3]; pool.table.len()];
    let outcome = render(all, camera, records.as_flattened_mut(), FIELDS + 3);
    for (table, saved) in [&mut all.pool.table, &mut all.emitters.table]
        .into_iter()
        .zip(saved)
    {
        for (&slot, cells) in usual.slots.assigned.iter().zip(saved) {
            table.column_mut(slot).copy_from_slice(&cells);
        }
    }
    all.pool.listing = Some(mem::replace(&mut all.pool.passes.render, usual));
    outcome.map(|()| records)
}
