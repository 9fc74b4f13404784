//! What particles ask of the host's world.

use std::cell::Cell;
use std::ffi::{c_char, c_void};

use super::drawing::molang_instance;
use super::mirrors;
use super::names::Names;
use crate::Error;
use crate::capi::pointer::{array, array_mut};
use crate::play::{Floor, Instance, Sweep, World};

/// The path of one particle in one step.
#[repr(C)]
pub struct molang_sweep {
    /// Where its centre was.
    pub from: [f32; 3],
    /// Where its centre ends up.
    pub to: [f32; 3],
    /// The effect's `collision_radius`.
    pub radius: f32,
    /// The direction out of the surface that it meets, or else zero.
    pub normal: [f32; 3],
}

mirrors!(molang_sweep, Sweep, from, to, radius, normal);

/// For each sweep that meets a surface, sets `normal`, and moves `to` to a free point near it.
pub type molang_collide =
    Option<unsafe extern "C" fn(user_data: *mut c_void, sweeps: *mut molang_sweep, count: usize)>;

/// Says for each of `count` positions, which are three numbers each, whether the block there is one
/// of `blocks`, such as `minecraft:water`. An answer that is left as it is lets its particle live.
pub type molang_is_in_blocks = Option<
    unsafe extern "C" fn(
        user_data: *mut c_void,
        blocks: *const *const c_char,
        block_count: usize,
        positions: *const f32,
        answers: *mut bool,
        count: usize,
    ),
>;

/// Multiplies each instance's colour by the light at its position. Only effects that have
/// `particle_appearance_lighting` ask.
pub type molang_light = Option<
    unsafe extern "C" fn(user_data: *mut c_void, instances: *mut molang_instance, count: usize),
>;

/// The blocks and the light around a scene. Any function may be NULL, and all zeroes is empty.
///
/// Each is asked about many particles of one effect at once, on the calling thread. The scene that is
/// running refuses every call from it. It must return: no exception and no `longjmp` may leave it.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct molang_world {
    pub user_data: *mut c_void,
    pub collide: molang_collide,
    pub is_in_blocks: molang_is_in_blocks,
    pub light: molang_light,
}

/// C's world, as one call asks it.
pub(super) struct WorldAdapter<'a> {
    world: molang_world,
    names: &'a mut Names,
    blocks: &'a mut Vec<*const c_char>,
    /// Where a `molang_scene` keeps its origin for the world's functions to read.
    pub origin: Option<&'a Cell<[f64; 3]>>,
}

impl<'a> WorldAdapter<'a> {
    /// The world's functions must be safe to call with its user data, for as long as this lasts.
    pub unsafe fn new(
        world: *const molang_world,
        names: &'a mut Names,
        blocks: &'a mut Vec<*const c_char>,
    ) -> Result<Self, Error> {
        // SAFETY: the rules for pointers, which the caller passes on.
        let world = unsafe { array(world, usize::from(!world.is_null()), "`world`") }?;
        Ok(Self {
            world: world.first().copied().unwrap_or_default(),
            names,
            blocks,
            origin: None,
        })
    }
}

impl World for WorldAdapter<'_> {
    fn set_origin(&mut self, origin: [f64; 3]) {
        self.origin.inspect(|it| it.set(origin));
    }

    fn collide(&mut self, sweeps: &mut [Sweep]) {
        if let Some(collide) = self.world.collide {
            // SAFETY: `new` was promised as much, and the two types have one layout.
            unsafe {
                collide(
                    self.world.user_data,
                    sweeps.as_mut_ptr().cast(),
                    sweeps.len(),
                )
            };
        }
    }

    fn is_in_blocks(&mut self, blocks: &[String], positions: &[[f32; 3]], answers: &mut [bool]) {
        if let Some(is_in_blocks) = self.world.is_in_blocks {
            self.blocks.clear();
            self.blocks
                .extend(blocks.iter().map(|it| self.names.lend(it)));
            // SAFETY: `new` was promised as much, and there is an answer for each position.
            unsafe {
                is_in_blocks(
                    self.world.user_data,
                    self.blocks.as_ptr(),
                    blocks.len(),
                    positions.as_ptr().cast(),
                    answers.as_mut_ptr(),
                    answers.len(),
                );
            }
        }
    }

    fn light(&mut self, instances: &mut [Instance]) {
        if let Some(light) = self.world.light {
            let (start, count) = (instances.as_mut_ptr().cast(), instances.len());
            // SAFETY: `new` was promised as much, and the two types have one layout.
            unsafe { light(self.world.user_data, start, count) };
        }
    }
}

/// A world that is solid below `*height`, to which it points. For NULL it is empty.
#[unsafe(no_mangle)]
pub extern "C" fn molang_floor(height: *const f32) -> molang_world {
    unsafe extern "C" fn collide(height: *mut c_void, sweeps: *mut molang_sweep, count: usize) {
        // SAFETY: the rules for pointers, and the two types of sweep have one layout.
        let given = unsafe {
            (
                array(height.cast(), 1, ""),
                array_mut(sweeps.cast(), count, ""),
            )
        };
        if let (Ok(&[height]), Ok(sweeps)) = given {
            Floor(height).collide(sweeps);
        }
    }
    molang_world {
        user_data: height.cast_mut().cast(),
        collide: Some(collide),
        ..molang_world::default()
    }
}
