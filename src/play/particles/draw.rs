//! Turning particles into instances for a renderer.

use std::mem;

use super::cast::{self, FIELDS};
use super::effect::Effect;
use super::scene::Particles;
use super::shared::Shared;
use super::table::is_wasteful;
use super::{Camera, Emitter, World};
use crate::base::error::Error;
use crate::batch::Role;

/// The last stage's outputs: an instance's fields, then the width, the height and the angle.
const OUTPUTS: [Role; FIELDS + 3] = {
    let (mut roles, mut index) = ([Role::Other; FIELDS + 3], 0);
    while index < roles.len() {
        roles[index] = Role::Output(index);
        index += 1;
    }
    roles
};

/// One particle's quad, whose corners are `position` ± `right` ± `up`. It is seen from both sides.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Instance {
    /// Its centre.
    pub position: [f32; 3],
    /// From its centre to the middle of the texture's right edge. It is zero if the particle's
    /// size is negative, as is `up`.
    pub right: [f32; 3],
    /// From its centre to the middle of the texture's top edge.
    pub up: [f32; 3],
    /// Its part of the texture: left, top, right and bottom, from 0 to 1.
    pub uv: [f32; 4],
    /// Multiplies the texture: red, green, blue and alpha, from 0 to 1.
    pub color: [f32; 4],
}

/// The particles that have one texture and one material.
#[derive(Debug)]
pub struct Layer {
    texture: Box<str>,
    material: Box<str>,
    /// Longer than `len`, so that a frame need not clear it.
    instances: Vec<Instance>,
    len: usize,
}

/// How a [`Layer`] is drawn over what is behind it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Blending {
    /// `particles_opaque`: alpha is ignored.
    Opaque,
    /// `particles_alpha`, and any unknown material: opaque, but where the texture's alpha is 0.
    /// The colour's alpha is ignored.
    CutOut,
    /// `particles_blend`: mixed in by its alpha.
    Blend,
    /// `particles_add`: its colour times its alpha is added.
    Add,
}

impl Layer {
    pub(super) fn new(texture: &str, material: &str) -> Self {
        Self {
            texture: texture.into(),
            material: material.into(),
            instances: Vec::new(),
            len: 0,
        }
    }

    /// A path in the packs without its extension, such as `textures/particle/particles`, or the
    /// name of one of the game's atlases, such as `atlas.terrain`.
    pub fn texture(&self) -> &str {
        &self.texture
    }

    /// The material's name.
    pub fn material(&self) -> &str {
        &self.material
    }

    /// What that material does.
    pub fn blending(&self) -> Blending {
        match self.material() {
            "particles_opaque" => Blending::Opaque,
            "particles_blend" => Blending::Blend,
            "particles_add" => Blending::Add,
            _ => Blending::CutOut,
        }
    }

    /// The quads, to upload as they are.
    pub fn instances(&self) -> &[Instance] {
        &self.instances[..self.len]
    }

    fn room(&mut self, count: usize) -> &mut [Instance] {
        let end = self.len + count;
        if end > self.instances.len() {
            self.instances.resize(end + end / 4, Instance::default());
        }
        &mut self.instances[self.len..end]
    }
}

/// One particle as [`Particles::list`] gives it, for tools and tests.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Particle {
    /// Its effect's identifier.
    pub effect: String,
    /// The emitter that it came from.
    pub emitter: Emitter,
    /// In seconds.
    pub age: f32,
    /// Half its width and height, as the pack gives them.
    pub size: [f32; 2],
    /// In degrees, anticlockwise as seen from its front.
    pub rotation: f32,
    /// Its quad, without light.
    pub instance: Instance,
}

/// Room for sorting.
#[derive(Default)]
pub(super) struct Easel {
    /// Each instance's nearness in the high half, and its index in the low.
    order: Vec<u64>,
    sorted: Vec<Instance>,
}

impl Particles {
    /// The instances of all particles, as a camera sees them. A layer keeps its place in the list
    /// for good, and may be empty.
    ///
    /// This is the game's drawn frame, so it runs each `per_render_expression`.
    pub fn draw(&mut self, camera: &Camera, world: &mut dyn World) -> &[Layer] {
        self.begin_drawing(camera);
        let mut layers = mem::take(&mut self.layers);
        layers.iter_mut().for_each(|layer| layer.len = 0);
        for index in 0..self.effects.len() {
            if self.effects[index].swarm.table.len() == 0 {
                continue;
            }
            self.turn(index, |effect, shared| {
                let layer = &mut layers[effect.layer];
                let instances = layer.room(effect.swarm.table.len());
                effect.look(shared, true, (cast::fields(instances), &OUTPUTS[..FIELDS]))?;
                if effect.rules.is_lit {
                    world.light(instances);
                }
                layer.len += instances.len();
                Ok(())
            });
        }
        for layer in &mut layers {
            if is_wasteful(layer.len, layer.instances.len()) {
                layer.instances = layer.instances().to_vec();
            }
            if camera.sorts && layer.blending() == Blending::Blend {
                self.easel.sort(&mut layer.instances, layer.len, camera);
            }
        }
        self.layers = layers;
        &self.layers
    }

    /// What the last [`draw`](Self::draw) gave.
    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// Every particle as the next [`draw`](Self::draw) would show it. No variable changes.
    pub fn list(&mut self, camera: &Camera) -> Vec<Particle> {
        self.begin_drawing(camera);
        let mut particles = Vec::new();
        for index in 0..self.effects.len() {
            self.turn(index, |effect, shared| {
                let mut records = vec![[0.0; OUTPUTS.len()]; effect.swarm.table.len()];
                let position = effect.swarm.stages.look.position(shared);
                effect.look(shared, false, (records.as_flattened_mut(), &OUTPUTS))?;
                effect.swarm.stages.look.rewind(position);
                let table = &effect.swarm.table;
                for (row, [fields @ .., width, height, rotation]) in records.into_iter().enumerate()
                {
                    let mut instance = [Instance::default()];
                    cast::fields(&mut instance).copy_from_slice(&fields);
                    particles.push(Particle {
                        effect: effect.rules.id.to_string(),
                        emitter: shared.handles.handle(table.owners[row]),
                        age: table.get(effect.rules.slots.age, row),
                        size: [width, height],
                        rotation,
                        instance: instance[0],
                    });
                }
                Ok(())
            });
        }
        particles
    }

    fn begin_drawing(&mut self, camera: &Camera) {
        self.renew_work();
        let camera = [camera.eye, camera.right, camera.up];
        self.shared.uniforms[1..].copy_from_slice(camera.as_flattened());
        for index in 0..self.effects.len() {
            self.catch_up(index);
        }
    }
}

impl Effect {
    fn look(
        &mut self,
        shared: &mut Shared,
        assigns: bool,
        records: (&mut [f32], &[Role]),
    ) -> Result<(), Error> {
        let swarm = &mut self.swarm;
        swarm.refresh(&mut self.emitters, shared);
        let rows = 0..swarm.table.len();
        (swarm.stages.look).run_into(&mut swarm.table, rows, shared, assigns, records)
    }
}

impl Easel {
    /// Puts the first `len` instances in order from the furthest to the nearest.
    fn sort(&mut self, instances: &mut [Instance], len: usize, camera: &Camera) {
        let key = |(instance, index): (&Instance, u64)| {
            let bits = (-camera.depth(instance.position)).to_bits();
            // As `f32::total_cmp` orders them, but unsigned.
            let nearness = if bits >> 31 == 1 {
                !bits
            } else {
                bits | 1 << 31
            };
            u64::from(nearness) << 32 | index
        };
        self.order.clear();
        self.order.reserve(instances.len());
        self.order.extend(instances[..len].iter().zip(0..).map(key));
        self.order.sort_unstable();
        self.sorted.clear();
        self.sorted.reserve(instances.len());
        (self.sorted).extend(self.order.iter().map(|&key| instances[key as u32 as usize]));
        instances[..len].copy_from_slice(&self.sorted);
    }
}
