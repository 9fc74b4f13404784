//! Affine transforms, over plain numbers and over those of a function in the making.

use std::array::from_fn;
use std::ops::Neg;

use crate::math::Op;
use crate::play::vector::Scalar;

/// An affine transform as three rows. A point `p` goes to `row[0] * p.x + row[1] * p.y +
/// row[2] * p.z + row[3]` for each row in turn, so a shader takes it as three `vec4`s.
pub type Matrix = [[f32; 4]; 3];

pub(super) const IDENTITY: Matrix = [
    [1.0, 0.0, 0.0, 0.0],
    [0.0, 1.0, 0.0, 0.0],
    [0.0, 0.0, 1.0, 0.0],
];

/// Rz(-z) · Ry(y) · Rx(-x), from the sines and cosines of x, y and z.
pub(super) fn rotation<T: Scalar>([sx, sy, sz]: [T; 3], [cx, cy, cz]: [T; 3]) -> [[T; 3]; 3] {
    let (sy_sx, sy_cx) = (sy * sx, sy * cx);
    [
        [cz * cy, sz * cx - cz * sy_sx, cz * sy_cx + sz * sx],
        [-(sz * cy), cz * cx + sz * sy_sx, cz * sx - sz * sy_cx],
        [-sy, -(cy * sx), cy * cx],
    ]
}

/// The first three elements of a row, times a vector.
pub(super) fn dot<T: Scalar>(row: &[T], [x, y, z]: [T; 3]) -> T {
    row[0] * x + row[1] * y + row[2] * z
}

pub(super) fn apply<T: Scalar>(matrix: &[[T; 4]; 3], point: [T; 3]) -> [T; 3] {
    matrix.map(|row| dot(&row, point) + row[3])
}

/// Does `second` and then `first`.
pub(super) fn product(first: &Matrix, second: &Matrix) -> Matrix {
    let column = |index: usize| second.map(|row| row[index]);
    first.map(|row| from_fn(|at| dot(&row, column(at)) + if at == 3 { row[3] } else { 0.0 }))
}

/// Turns about the origin, by degrees as a bone does, and then moves.
pub(super) fn placement(degrees: [f32; 3], position: [f32; 3]) -> Matrix {
    let [sines, cosines] = [Op::Sin, Op::Cos].map(|op| degrees.map(|angle| op.apply([angle; 3])));
    let turn = rotation(sines, cosines);
    from_fn(|row| [turn[row][0], turn[row][1], turn[row][2], position[row]])
}

pub(super) fn turn_about(pivot: [f32; 3], degrees: [f32; 3]) -> Matrix {
    if degrees == [0.0; 3] {
        return IDENTITY;
    }
    let to_origin = placement([0.0; 3], pivot.map(Neg::neg));
    product(&placement(degrees, pivot), &to_origin)
}
