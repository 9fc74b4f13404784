//! Turning particles into instances for a renderer.

use std::mem;

use super::camera::Camera;
use super::layer::{Blending, FIELDS, Instance, Layer, Particle};
use super::stepper::Stepper;
use super::turn::Turn;
use super::world::World;
use crate::play::vector::Vec3;

fn set_camera(turn: &mut Turn, camera: &Camera) {
    let parts = [camera.eye.0, camera.right.0, camera.up.0];
    for (&slot, &part) in turn
        .rules
        .slots
        .camera
        .as_flattened()
        .iter()
        .zip(parts.as_flattened())
    {
        turn.set_uniform(slot, part);
    }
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
    for index in 0..stepper.catalog.entries.len() {
        let entry = &stepper.catalog.entries[index];
        let (layer, count) = (&mut layers[entry.layer], entry.effect.pool.table.len());
        if count == 0 {
            continue;
        }
        stepper.turn(index, |effect, shared| {
            let (emitters, pool, mut turn) = effect.parts(shared);
            set_camera(&mut turn, camera);
            pool.refresh(emitters, turn.shared);
            let instances = layer.reserve(count);
            let records = bytemuck::cast_slice_mut(instances);
            pool.passes
                .render
                .run_into(&mut pool.table, 0..count, records, &mut turn)?;
            if turn.rules.asset.is_lit {
                world.light(&mut instances[..count]);
            }
            layer.len += count;
            Ok(())
        });
    }
    for layer in &mut layers {
        layer.shrink();
        if camera.sorts && layer.blending() == Blending::Blend {
            sorter.sort(layer, camera);
        }
    }
    stepper.catalog.layers = layers;
}

/// Every particle as the next drawing would show it. No variable changes.
pub(super) fn list(stepper: &mut Stepper, camera: &Camera) -> Vec<Particle> {
    stepper.begin_frame();
    let mut particles = Vec::new();
    for index in 0..stepper.catalog.entries.len() {
        stepper.turn(index, |effect, shared| {
            let (emitters, pool, mut turn) = effect.parts(shared);
            let (rules, count) = (turn.rules, pool.table.len());
            set_camera(&mut turn, camera);
            pool.refresh(emitters, turn.shared);
            pool.keep_axes(&rules.slots);
            let (render, table) = (&pool.passes.render, &pool.table);
            let pass = pool
                .listing
                .get_or_insert_with(|| render.with_all_outputs(table));
            pass.random = render.random;
            let assigned = pass.slots.assigned.iter();
            let saved = Vec::from_iter(assigned.map(|&it| (it, pool.table.column(it).to_vec())));
            let mut records = vec![[0.0; FIELDS + 3]; count];
            pass.run_into(
                &mut pool.table,
                0..count,
                records.as_flattened_mut(),
                &mut turn,
            )?;
            for (slot, cells) in saved {
                pool.table.column_mut(slot).copy_from_slice(&cells);
            }
            for (row, [fields @ .., width, height, rotation]) in records.into_iter().enumerate() {
                particles.push(Particle {
                    effect: rules.id().to_owned(),
                    emitter: turn.shared.emitter(pool.table.owners[row]),
                    age: pool.table.number(rules.slots.age, row),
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

/// Scratch for sorting.
#[derive(Default)]
pub(super) struct Sorter {
    /// Each instance's nearness in the high half, and its index in the low.
    order: Vec<u64>,
    sorted: Vec<Instance>,
}

impl Sorter {
    /// Puts a layer's instances in order from the furthest to the nearest.
    fn sort(&mut self, layer: &mut Layer, camera: &Camera) {
        let key = |(instance, index): (&Instance, u64)| {
            let bits = (-camera.depth(Vec3(instance.position))).to_bits();
            // As `f32::total_cmp` orders them, but unsigned.
            let nearness = if bits >> 31 == 1 {
                !bits
            } else {
                bits | 1 << 31
            };
            u64::from(nearness) << 32 | index
        };
        self.order.clear();
        self.order.reserve(layer.instances.len());
        self.order
            .extend(layer.instances().iter().zip(0..).map(key));
        self.order.sort_unstable();
        self.sorted.clear();
        self.sorted.reserve(layer.instances.len());
        let sorted = self
            .order
            .iter()
            .map(|&key| layer.instances[key as u32 as usize]);
        self.sorted.extend(sorted);
        layer.instances[..layer.len].copy_from_slice(&self.sorted);
    }
}
