//! Where an emitter is, and the plain geometry that goes with it.

use std::array;

pub(super) type Vector = [f32; 3];

pub(super) const WORLD_AXES: [Vector; 3] = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];

/// Where an emitter is and how it is turned, in blocks with y up. A position converts to one, and
/// so does a matrix given as its four columns.
///
/// Numbers that are not finite count as 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    pub(super) position: Vector,
    /// At right angles, and of length 1.
    pub(super) axes: [Vector; 3],
    pub(super) entity_box: Option<[Vector; 2]>,
}

impl Placement {
    /// An emitter with these x, y and z axes. Their lengths do not matter: an effect that scales
    /// reads `variable.entity_scale`.
    pub fn new(position: [f32; 3], axes: [[f32; 3]; 3]) -> Self {
        let [x, y, z] = axes.map(finite);
        let square = || {
            let x = unit(x)?;
            let normal = unit(cross(x, y))?;
            let mirror = if dot(normal, z) < 0.0 { -1.0 } else { 1.0 };
            Some([x, cross(normal, x), scale(normal, mirror)])
        };
        Self {
            axes: square().unwrap_or(WORLD_AXES),
            ..Self::from(position)
        }
    }

    /// Says that the emitter is on an entity, whose box has these corners as the emitter sees
    /// them. `emitter_shape_entity_aabb` fills that box, and `emitter_bound` events stay with it.
    #[must_use]
    pub fn on_entity(self, low: [f32; 3], high: [f32; 3]) -> Self {
        let entity_box = Some([low, high].map(finite));
        Self { entity_box, ..self }
    }
}

impl From<[f32; 3]> for Placement {
    fn from(position: [f32; 3]) -> Self {
        Self {
            position: finite(position),
            axes: WORLD_AXES,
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

pub(super) fn finite(vector: Vector) -> Vector {
    vector.map(|part| if part.is_finite() { part } else { 0.0 })
}

pub(super) fn add(a: Vector, b: Vector) -> Vector {
    array::from_fn(|axis| a[axis] + b[axis])
}

pub(super) fn subtract(a: Vector, b: Vector) -> Vector {
    array::from_fn(|axis| a[axis] - b[axis])
}

pub(super) fn scale(vector: Vector, factor: f32) -> Vector {
    vector.map(|part| part * factor)
}

pub(super) fn dot(a: Vector, b: Vector) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

pub(super) fn cross(a: Vector, b: Vector) -> Vector {
    [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i])
}

pub(super) fn length(vector: Vector) -> f32 {
    dot(vector, vector).sqrt()
}

pub(super) fn unit(vector: Vector) -> Option<Vector> {
    let length = length(vector);
    length.is_normal().then(|| vector.map(|part| part / length))
}

/// What a vector becomes when the axes `from` turn into the axes `to`.
pub(super) fn turn(vector: Vector, from: [Vector; 3], to: [Vector; 3]) -> Vector {
    let [x, y, z] = array::from_fn(|axis| scale(to[axis], dot(vector, from[axis])));
    add(add(x, y), z)
}
