//! Turning particles into instances for a renderer.

use std::array::from_fn;
use std::mem;
use std::ops::Range;

use super::camera::Camera;
use super::instances;
use super::layer::{Blending, FIELDS, Layer, Particle};
use super::phase::Population;
use super::rules::Phase;
use super::slots::OUTPUTS;
use super::sort::{Sorter, add_nearness};
use super::stepper::Stepper;
use super::turn::Shared;
use super::world::World;
use crate::base::error::Error;
use crate::play::runtime::Table;

/// Runs the render pass for all particles. `take` gets each part's rows, whose outputs are in the tile.
#[inline]
fn render(
    all: &mut Population,
    camera: &Camera,
    mut take: impl FnMut(&Population, Range<usize>),
) -> Result<(), Error> {
    let (slots, parts) = (
        &all.turn.rules.slots.camera,
        [camera.eye.0, camera.right.0, camera.up.0],
    );
    for (&slot, &part) in slots.as_flattened().iter().zip(parts.as_flattened()) {
        all.turn.set_uniform(slot, part);
    }
    all.run(Phase::Render, 0..all.pool.table.len(), |all, rows| {
        take(all, rows);
        Ok(())
    })
}

/// Fills the scene's layers.
pub(super) fn draw(
    stepper: &mut Stepper,
    camera: &Camera,
    world: &mut dyn World,
    sorter: &mut Sorter,
) {
    stepper.begin_frame();
    let is_sorted = |layer: &Layer| camera.sorts && layer.blending() == Blending::Blend;
    let mut layers = mem::take(&mut stepper.catalog.layers);
    layers.iter_mut().for_each(|layer| layer.len = 0);
    for at in 0..stepper.active.len() {
        let entry = &stepper.catalog.entries[stepper.active[at]];
        let (layer, count) = (&mut layers[entry.layer], entry.effect.pool.table.len());
        if count == 0 {
            continue;
        }
        stepper.turn(stepper.active[at], |effect, shared| {
            let is_sorted = is_sorted(layer);
            layer.nearness.truncate(layer.len);
            layer.reserve(count, is_sorted);
            let Layer {
                instances,
                nearness,
                len,
                ..
            } = layer;
            let instances = &mut instances[*len..];
            let is_lit = effect.rules.asset.is_lit;
            render(&mut effect.population(shared), camera, |all, rows| {
                let (Shared { tile, width, .. }, part) = (&*all.turn.shared, &mut instances[rows]);
                instances::write(tile, part, *width);
                if is_sorted {
                    add_nearness(nearness, tile, camera);
                }
                if is_lit {
                    world.light(part);
                }
            })?;
            layer.len += count;
            Ok(())
        });
    }
    stepper.end_frame();
    let reserved: usize = layers.iter().map(|it| it.instances.len() * FIELDS).sum();
    let is_scarce = reserved > stepper.shared.limits.particle_values;
    for layer in &mut layers {
        if layer.len > 1 && is_sorted(layer) {
            sorter.sort(layer);
        }
        layer.shrink(is_scarce);
    }
    stepper.catalog.layers = layers;
}

/// Every particle as the next drawing would show it. No variable changes.
pub(super) fn list(stepper: &mut Stepper, camera: &Camera) -> Vec<Particle> {
    stepper.begin_frame();
    let mut particles = Vec::new();
    for index in stepper.active.clone() {
        let listed = stepper.turn(index, |effect, shared| {
            rehearse(&mut effect.population(shared), camera)
        });
        particles.extend(listed.into_iter().flatten());
    }
    particles
}

/// Renders, and then undoes what that has assigned.
fn rehearse(all: &mut Population, camera: &Camera) -> Result<Vec<Particle>, Error> {
    let pass = &all.pool.passes.render;
    let (random, assigned) = (pass.random, pass.slots.assigned.clone());
    let save = |table: &Table| Vec::from_iter(assigned.iter().map(|&it| table.column(it).to_vec()));
    let saved = [save(&all.pool.table), save(&all.emitters.table)];
    let mut particles = vec![None; all.pool.table.len()];
    let outcome = render(all, camera, |all, rows| {
        let (rules, shared, table) = (all.turn.rules, &all.turn.shared, &all.pool.table);
        for (index, row) in rows.enumerate() {
            let outputs: [f32; OUTPUTS] = from_fn(|it| shared.tile.at(it)[index].float());
            let [fields @ .., width, height, rotation] = outputs;
            particles[row] = Some(Particle {
                effect: rules.id().to_owned(),
                emitter: shared.emitter(table.owners[row]),
                age: table.number(rules.slots.clock.time, row),
                size: [width, height],
                rotation,
                instance: bytemuck::cast(fields),
            });
        }
    });
    for (table, saved) in [&mut all.pool.table, &mut all.emitters.table]
        .into_iter()
        .zip(saved)
    {
        for (&slot, cells) in assigned.iter().zip(saved) {
            table.column_mut(slot).copy_from_slice(&cells);
        }
    }
    all.pool.passes.render.random = random;
    outcome.map(|()| particles.into_iter().flatten().collect())
}
