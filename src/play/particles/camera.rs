//! The viewer, whom billboards face.

use super::placement::{Vector, cross, dot, finite, subtract, unit};

/// Where a scene is seen from. The world is right-handed with y up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    pub(super) eye: Vector,
    pub(super) right: Vector,
    pub(super) up: Vector,
    pub(super) sorts: bool,
}

impl Camera {
    /// A camera that looks along `forward`, with the top of its picture as near `up` as can be.
    pub fn new(position: [f32; 3], forward: [f32; 3], up: [f32; 3]) -> Self {
        let forward = unit(finite(forward)).unwrap_or([0.0, 0.0, -1.0]);
        let mut ups = [finite(up), [0.0, 0.0, -1.0], [0.0, 1.0, 0.0]].into_iter();
        let right = ups.find_map(|up| unit(cross(forward, up)));
        let right = right.unwrap_or([1.0, 0.0, 0.0]);
        Self {
            eye: finite(position),
            right,
            up: cross(right, forward),
            sorts: false,
        }
    }

    /// An upright camera that looks at `target`.
    pub fn looking_at(position: [f32; 3], target: [f32; 3]) -> Self {
        Self::new(position, subtract(target, position), [0.0, 1.0, 0.0])
    }

    /// Asks for the instances of each [blended](super::Blending::Blend) layer from the furthest
    /// to the nearest.
    #[must_use]
    pub fn sorted(self) -> Self {
        let sorts = true;
        Self { sorts, ..self }
    }

    /// How far in front of it a place is.
    pub(super) fn depth(&self, place: Vector) -> f32 {
        dot(subtract(place, self.eye), cross(self.up, self.right))
    }
}
