//! What particles ask of the host's world.

use bytemuck::{Pod, Zeroable};

use super::layer::Instance;

/// The blocks and the light around a scene. Each method is asked about many particles of one
/// effect at once, and by default changes nothing. `()` is a world with only those defaults.
#[allow(unused_variables)]
pub trait World {
    /// A [`Scene`](crate::play::Scene) calls this before it asks anything in a step: positions are
    /// measured from here. It is a corner of a block near the camera, and its y is always 0.
    fn set_origin(&mut self, origin: [f64; 3]) {}

    /// Ends each sweep that meets a surface with [`Sweep::hit`].
    fn collide(&mut self, sweeps: &mut [Sweep]) {}

    /// Says for each position whether the block there is one of `blocks`, such as
    /// `minecraft:water`. An answer that is left as it is lets its particle live.
    fn is_in_blocks(&mut self, blocks: &[String], positions: &[[f32; 3]], answers: &mut [bool]) {}

    /// Multiplies each instance's colour by the light at its position. Only effects that have
    /// `particle_appearance_lighting` ask.
    fn light(&mut self, instances: &mut [Instance]) {}
}

impl World for () {}

/// The path of one particle in one step.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Sweep {
    /// Where its centre was.
    pub from: [f32; 3],
    /// Where its centre ends up.
    pub to: [f32; 3],
    /// The effect's `collision_radius`.
    pub radius: f32,
    /// The direction out of the surface that it meets, or else zero.
    pub normal: [f32; 3],
}

impl Sweep {
    /// Says that the particle meets a surface, and ends the step at a free point near it.
    pub fn hit(&mut self, free_point: [f32; 3], normal: [f32; 3]) {
        (self.to, self.normal) = (free_point, normal);
    }
}

/// A world that is solid below a height.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Floor(pub f32);

impl World for Floor {
    fn collide(&mut self, sweeps: &mut [Sweep]) {
        for sweep in sweeps {
            let Sweep { from, to, .. } = *sweep;
            let rest = self.0 + sweep.radius;
            if to[1] < rest && to[1] <= from[1] {
                // It slides on along the floor, unless its very centre would have gone through.
                let share = (from[1] - self.0) / (from[1] - to[1]);
                let along = |axis: usize| match share > 0.0 && share < 1.0 {
                    true => from[axis] + (to[axis] - from[axis]) * share,
                    false => to[axis],
                };
                sweep.hit([along(0), rest, along(2)], [0.0, 1.0, 0.0]);
            }
        }
    }
}
