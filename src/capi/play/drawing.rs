//! Particles as instances for a renderer.

use std::ffi::c_char;

use super::emitter::molang_emitter_id;
use super::names::Names;
use super::particles::{Scene, molang_particles};
use super::world::{WorldAdapter, molang_world};
use super::{in_place, mirrors};
use crate::capi::arena::{Arena, List};
use crate::capi::error::{molang_error, molang_status};
use crate::capi::pointer::{give_list, handle, one};
use crate::play::{Blending, Camera, Instance, Layer, Particle};
use molang_blending::*;

/// Where a scene is seen from, which billboards face.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct molang_camera {
    pub position: [f32; 3],
    /// Where it looks. Its length does not matter.
    pub forward: [f32; 3],
    /// The top of its picture is as near this as can be: `{0, 1, 0}` for an upright camera.
    pub up: [f32; 3],
    /// Whether each layer of `MOLANG_BLENDING_BLEND` is to go from the furthest to the nearest.
    pub is_sorted: bool,
}

/// One particle's quad, whose corners are `position` +/- `right` +/- `up`. The texture's top left is
/// at `position - right + up`. It is seen from both sides.
#[repr(C)]
pub struct molang_instance {
    pub position: [f32; 3],
    pub right: [f32; 3],
    pub up: [f32; 3],
    /// Its part of the texture: left, top, right and bottom, from 0 to 1.
    pub uv: [f32; 4],
    /// Multiplies the texture: red, green, blue and alpha, from 0 to 1.
    pub color: [f32; 4],
}

mirrors!(molang_instance, Instance, position, right, up, uv, color);

/// How a layer is drawn over what is behind it. Later versions may add more ways.
#[repr(u32)]
#[derive(Default)]
pub enum molang_blending {
    /// Alpha is ignored.
    #[default]
    MOLANG_BLENDING_OPAQUE = 0,
    /// Opaque, but where the texture's alpha is 0. The colour's alpha is ignored.
    MOLANG_BLENDING_CUT_OUT,
    /// Mixed in by its alpha.
    MOLANG_BLENDING_BLEND,
    /// Its colour times its alpha is added.
    MOLANG_BLENDING_ADD,
}

/// The particles that have one texture and one material.
#[repr(C)]
pub struct molang_layer {
    /// A name for `molang_library_texture`, or one of the game's atlases, such as `atlas.terrain`.
    pub texture: *const c_char,
    pub material: *const c_char,
    /// What that material does.
    pub blending: molang_blending,
    /// The quads, to upload as they are.
    pub instances: *const molang_instance,
    pub instance_count: usize,
}

/// One particle, for tools and tests.
#[repr(C)]
pub struct molang_particle {
    /// Its effect's identifier.
    pub effect: *const c_char,
    pub emitter: molang_emitter_id,
    /// In seconds.
    pub age: f32,
    /// Half its width and height, as the pack gives them.
    pub size: [f32; 2],
    /// In degrees, anticlockwise as seen from its front.
    pub rotation: f32,
    /// Its quad, without light.
    pub instance: molang_instance,
}

impl molang_camera {
    fn read(self) -> Camera {
        let camera = Camera::new(self.position, self.forward, self.up);
        match self.is_sorted {
            true => camera.sorted(),
            false => camera,
        }
    }
}

impl molang_layer {
    pub(super) fn of(layer: &Layer, names: &mut Names) -> Self {
        let instances = in_place(layer.instances());
        Self {
            texture: names.lend(layer.texture()),
            material: names.lend(layer.material()),
            blending: match layer.blending() {
                Blending::Opaque => MOLANG_BLENDING_OPAQUE,
                Blending::CutOut => MOLANG_BLENDING_CUT_OUT,
                Blending::Blend => MOLANG_BLENDING_BLEND,
                Blending::Add => MOLANG_BLENDING_ADD,
            },
            instances: instances.start,
            instance_count: instances.count,
        }
    }
}

impl molang_particle {
    fn of(arena: &mut Arena, particle: Particle) -> Self {
        let Instance {
            position,
            right,
            up,
            uv,
            color,
        } = particle.instance;
        Self {
            effect: arena.text(particle.effect),
            emitter: particle.emitter.id(),
            age: particle.age,
            size: particle.size,
            rotation: particle.rotation,
            instance: molang_instance {
                position,
                right,
                up,
                uv,
                color,
            },
        }
    }
}

/// Lists the instances of all particles, as a camera sees them. `world` may be NULL. A layer keeps
/// its place in the list for good, and may be empty. Draw the opaque and cut-out layers first.
///
/// This is the game's drawn frame, so it runs each `per_render_expression`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_particles_draw(
    particles: *mut molang_particles,
    camera: *const molang_camera,
    world: *const molang_world,
    layers: *mut *const molang_layer,
    count: *mut usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give_list(layers, count, error, || {
            let Scene { particles, buffers } = &mut *handle(particles)?.enter()?;
            let camera = one(camera, "`camera`")?.read();
            let mut world = WorldAdapter::new(world, &mut buffers.names, &mut buffers.blocks)?;
            let layers = particles.draw(&camera, &mut world).iter();
            buffers.layers.clear();
            buffers
                .layers
                .extend(layers.map(|it| molang_layer::of(it, &mut buffers.names)));
            Ok(List::of(&buffers.layers))
        })
    }
}

/// Lists every particle as the next drawing would show it. No variable changes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_particles_list(
    particles: *mut molang_particles,
    camera: *const molang_camera,
    list: *mut *const molang_particle,
    count: *mut usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give_list(list, count, error, || {
            let Scene { particles, buffers } = &mut *handle(particles)?.enter()?;
            let all = particles.list(&one(camera, "`camera`")?.read());
            Ok(buffers.list.reset().list(all, molang_particle::of))
        })
    }
}
