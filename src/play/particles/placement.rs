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
    pub(super) entity_box: Option<[Vec3; 2]>,
}

impl Placement {
    /// An emitter with these x, y and z axes. Their lengths do not matter: an effect that scales
    /// reads `variable.entity_scale`.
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

    /// Says that the emitter is on an entity, whose box has these corners as the emitter sees
    /// them. `emitter_shape_entity_aabb` fills that box, and `emitter_bound` events stay with it.
    #[must_use]
    pub fn on_entity(self, low: [f32; 3], high: [f32; 3]) -> Self {
        let entity_box = Some([low, high].map(Vec3::finite));
        Self { entity_box, ..self }
    }
}

impl From<[f32; 3]> for Placement {
    fn from(position: [f32; 3]) -> Self {
        Self {
            position: Vec3::finite(position),
            axes: Vec3::AXES,
            entity_box: None,
        }
    }
}

impl From<[[f32; 4]; 4]> for Placement {
    fn from(columns: [[f32; 4]; 4]) -> Self {
        let [x, y, z, position] = columns.map(|[x, y, z, _]| [x, y, z]);
        Self::new(position, [x, y, z])
    }
}
