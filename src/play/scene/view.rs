//! The camera of a scene, and what it can see.

use super::motion::{finite, offset, wrapped};
use crate::math::Op;
use crate::play::Camera;
use crate::play::vector::Vec3;

/// Where a [`Scene`](super::Scene) is seen from. All that it gives to draw is measured from here,
/// along the world's axes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct View {
    pub(super) position: [f64; 3],
    forward: Vec3,
    up: Vec3,
    /// The outward normals of the four sides of what it sees. Zero leaves nothing out.
    sides: [Vec3; 4],
    far: f32,
    sorts: bool,
}

impl View {
    /// A camera that looks along `forward`, with the top of its picture as near `up` as can be. It sees
    /// all around it, until it is given a [`perspective`](Self::perspective).
    pub fn new(position: [f64; 3], forward: [f32; 3], up: [f32; 3]) -> Self {
        let [right, up] = Camera::new([0.0; 3], forward, up).axes();
        Self {
            position: finite(position),
            forward: up.cross(right),
            up,
            sides: [Vec3::default(); 4],
            far: f32::INFINITY,
            sorts: false,
        }
    }

    /// An upright camera that looks at `target`.
    pub fn looking_at(position: [f64; 3], target: [f64; 3]) -> Self {
        Self::new(position, offset(position, target).0, [0.0, 1.0, 0.0])
    }

    /// Leaves out the entities that it cannot see. `degrees` is the angle from the picture's top to its
    /// bottom, `aspect` its width over its height, and `far` the greatest distance in blocks. A number
    /// that no camera could have leaves nothing out.
    pub fn perspective(self, degrees: f32, aspect: f32, far: f32) -> Self {
        let (sine, cosine) = sin_cos(degrees / 2.0);
        let side = |axis: Vec3, sine: f32| {
            let normal = (axis * cosine - self.forward * sine).normalised();
            normal
                .filter(|_| degrees > 0.0 && degrees < 180.0 && sine > 0.0)
                .unwrap_or_default()
        };
        let (right, wide) = (self.forward.cross(self.up), sine * aspect);
        Self {
            sides: [
                side(self.up, sine),
                side(-self.up, sine),
                side(right, wide),
                side(-right, wide),
            ],
            far: if far > 0.0 { far } else { f32::INFINITY },
            ..self
        }
    }

    /// Asks for the particles of each [blended](crate::play::Blending::Blend) layer from the furthest to
    /// the nearest.
    pub fn sorted(self) -> Self {
        Self {
            sorts: true,
            ..self
        }
    }

    /// Whether it may see any of a sphere whose centre is measured from it.
    #[inline]
    pub(super) fn sees(&self, centre: Vec3, radius: f32) -> bool {
        let reach = self.far + radius;
        !(centre.dot(centre) > reach * reach
            || self.sides.iter().any(|side| side.dot(centre) > radius))
    }

    /// Its pitch and yaw, as an entity has them.
    pub(super) fn angles(&self) -> [f32; 2] {
        let right = self.forward.cross(self.up);
        match self.forward.0 {
            // Straight up or down, only the picture's sides say which way it faces.
            [0.0, _, 0.0] => [angles(self.forward)[0], wrapped(angles(right)[1] - 90.0)],
            _ => angles(self.forward),
        }
    }

    /// The camera for particles that are measured from `origin`.
    pub(super) fn camera(&self, origin: [f64; 3]) -> Camera {
        let camera = Camera::new(offset(origin, self.position).0, self.forward.0, self.up.0);
        if self.sorts { camera.sorted() } else { camera }
    }
}

/// The pitch and the yaw of an entity that looks along a direction.
pub(super) fn angles(Vec3([x, y, z]): Vec3) -> [f32; 2] {
    let level = (x * x + z * z).sqrt();
    [[-y, level], [-x, z]].map(|[y, x]| Op::Atan2.apply([y + 0.0, x + 0.0, 0.0]))
}

/// Molang's own, which have the same bits everywhere.
#[inline]
pub(super) fn sin_cos(degrees: f32) -> (f32, f32) {
    match degrees {
        0.0 => (0.0, 1.0),
        _ => (Op::Sin.apply([degrees; 3]), Op::Cos.apply([degrees; 3])),
    }
}
