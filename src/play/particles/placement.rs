//! Where an emitter is.

use crate::play::vector::Vec3;

/// Where an emitter is and how it is turned, in blocks with y up. A position converts to one, and
/// so does a matrix given as its four columns.
///
/// Numbers that are not finite count as 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    pub(super) position: Vec3,
    /// At right angles, and of length 1.
    pub(super) axes: [Vec3; 3],
    /// How much longer than a block a unit of its offsets is, along each axis.
    pub(super) scale: Vec3,
    pub(super) entity_box: Option<[Vec3; 2]>,
}

impl Placement {
    pub(super) const ORIGIN: Self = Self {
        position: Vec3([0.0; 3]),
        axes: Vec3::AXES,
        scale: Vec3([1.0; 3]),
        entity_box: None,
    };

    /// An emitter with these x, y and z axes. Their lengths do not matter: see
    /// [`scaled`](Self::scaled).
    pub fn new(position: [f32; 3], axes: [[f32; 3]; 3]) -> Self {
        let [x, y, z] = axes.map(Vec3::finite);
        let square = || {
            let x = x.normalised()?;
            let normal = x.cross(y).normalised()?;
            let mirror = if normal.dot(z) < 0.0 { -1.0 } else { 1.0 };
            Some([x, normal.cross(x), normal * mirror])
        };
        Self {
            axes: square().unwrap_or(Vec3::AXES),
            ..Self::from(position)
        }
    }

    /// The same for axes that are at right angles and of length 1 already.
    #[inline]
    pub(in crate::play) fn with_unit_axes(position: Vec3, axes: [Vec3; 3]) -> Self {
        Self {
            axes,
            ..Self::from(position.0)
        }
    }

    /// Says that the emitter is on an entity, whose box has these corners as the emitter sees
    /// them. `emitter_shape_entity_aabb` fills that box.
    #[must_use]
    #[inline]
    pub fn on_entity(self, low: [f32; 3], high: [f32; 3]) -> Self {
        let entity_box = Some([low, high].map(Vec3::finite));
        Self { entity_box, ..self }
    }

    /// Scales an emitter's shape and its parametric motion, but neither speeds nor sizes. For an
    /// entity that a scene [follows](super::Particles::follow), it is the scale that the server gives.
    #[must_use]
    #[inline]
    pub fn scaled(self, factor: f32) -> Self {
        let scale = Vec3::finite((self.scale * factor).0);
        Self { scale, ..self }
    }

    /// Whether it has the same axes and scale.
    #[inline]
    pub(super) fn is_turned_as(&self, other: &Self) -> bool {
        self.axes == other.axes && self.scale == other.scale
    }

    /// Its three axes, and then its scale.
    #[inline]
    pub(super) fn frame(&self) -> [f32; 12] {
        std::array::from_fn(|part| self.frame_part(part))
    }

    #[inline]
    pub(super) fn frame_part(&self, part: usize) -> f32 {
        self.axes.get(part / 3).unwrap_or(&self.scale).0[part % 3]
    }
}

impl From<[f32; 3]> for Placement {
    #[inline]
    fn from(position: [f32; 3]) -> Self {
        Self {
            position: Vec3::finite(position),
            ..Self::ORIGIN
        }
    }
}

impl From<[[f32; 4]; 4]> for Placement {
    fn from(columns: [[f32; 4]; 4]) -> Self {
        let [x, y, z, position] = columns.map(|[x, y, z, _]| [x, y, z]);
        Self::new(position, [x, y, z])
    }
}
