//! The viewer, whom billboards face.

use crate::play::vector::Vec3;

/// Where a scene is seen from. The world is right-handed with y up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    pub(super) eye: Vec3,
    pub(super) right: Vec3,
    pub(super) up: Vec3,
    pub(super) sorts: bool,
}

impl Camera {
    /// A camera that looks along `forward`, with the top of its picture as near `up` as can be.
    pub fn new(position: [f32; 3], forward: [f32; 3], up: [f32; 3]) -> Self {
        let north = Vec3([0.0, 0.0, -1.0]);
        let forward = Vec3::finite(forward).normalised().unwrap_or(north);
        let mut ups = [Vec3::finite(up), north, Vec3::AXES[1]].into_iter();
        let right = ups.find_map(|up| forward.cross(up).normalised());
        let right = right.unwrap_or(Vec3::AXES[0]);
        Self {
            eye: Vec3::finite(position),
            right,
            up: right.cross(forward),
            sorts: false,
        }
    }

    /// An upright camera that looks at `target`.
    pub fn looking_at(position: [f32; 3], target: [f32; 3]) -> Self {
        Self::new(position, (Vec3(target) - Vec3(position)).0, [0.0, 1.0, 0.0])
    }

    /// Asks for the instances of each [blended](super::Blending::Blend) layer from the furthest
    /// to the nearest.
    #[must_use]
    pub fn sorted(self) -> Self {
        let sorts = true;
        Self { sorts, ..self }
    }

    /// Its right and its up.
    pub(in crate::play) fn axes(&self) -> [Vec3; 2] {
        [self.right, self.up]
    }
}
