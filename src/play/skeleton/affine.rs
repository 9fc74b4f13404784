//! Affine transforms, over plain numbers and over SIMD lanes.

use std::array::from_fn;

use crate::backend::simd::Simd;
use crate::math::Op;
use crate::play::vector::{Scalar, Vec3};

/// An affine transform as three rows. A point `p` goes to `row[0] * p.x + row[1] * p.y +
/// row[2] * p.z + row[3]` for each row in turn, so a shader takes it as three `vec4`s.
pub type Matrix = [[f32; 4]; 3];

pub(in crate::play) const IDENTITY: Matrix = [
    [1.0, 0.0, 0.0, 0.0],
    [0.0, 1.0, 0.0, 0.0],
    [0.0, 0.0, 1.0, 0.0],
];

/// From a geometry's axes and units to blocks in a right-handed world.
pub(in crate::play) const TO_BLOCKS: Vec3 = Vec3([-1.0 / 16.0, 1.0 / 16.0, 1.0 / 16.0]);

/// P and Q in sin(x) = x + x³ P(x²) and cos(x) = 1 + x² Q(x²). They are fitted as those of
/// `math/polynomial.rs` are, for absolute error up to 90.01 degrees: 5e-9 and 6e-8.
const SINE: [f32; 4] = [-0.16666657, 0.008333009, -0.00019806033, 2.5988602e-6];
const COSINE: [f32; 4] = [-0.4999993, 0.041663963, -0.0013855709, 2.3189034e-5];

/// The sine and the cosine of an angle in degrees, from one reduction by half turns. They are within
/// 3e-7 up to ten million degrees, and between -1.001 and 1.001 for any input.
#[inline(always)]
pub(super) fn sin_cos<V: Simd>(degrees: V) -> (V, V) {
    // Adding this leaves the nearest whole number in the low bits of the sum.
    let rounder = degrees.splat(12_582_912.0);
    let rounded = degrees * degrees.splat(1.0 / 180.0) + rounder;
    let rest = degrees - (rounded - rounder) * degrees.splat(180.0);
    let rest = rest.at_least(rest.splat(-91.0)).at_most(rest.splat(91.0));
    let x = rest * rest.splat(std::f32::consts::PI / 180.0);
    let square = x * x;
    let sine = x + (x * square) * cubic(square, SINE);
    let cosine = x.splat(1.0) + square * cubic(square, COSINE);
    (sine.negate_if_odd(rounded), cosine.negate_if_odd(rounded))
}

#[inline(always)]
fn cubic<V: Simd>(x: V, [a, b, c, d]: [f32; 4]) -> V {
    (x * x.splat(b) + x.splat(a)) + (x * x.splat(d) + x.splat(c)) * (x * x)
}

/// Rz(-z) · Ry(y) · Rx(-x), from the sines and cosines of x, y and z.
#[inline(always)]
pub(super) fn rotation<T: Scalar>([sx, sy, sz]: [T; 3], [cx, cy, cz]: [T; 3]) -> [[T; 3]; 3] {
    let (sy_sx, sy_cx) = (sy * sx, sy * cx);
    [
        [cz * cy, sz * cx - cz * sy_sx, cz * sy_cx + sz * sx],
        [-(sz * cy), cz * cx + sz * sy_sx, cz * sx - sz * sy_cx],
        [-sy, -(cy * sx), cy * cx],
    ]
}

/// The first three elements of a row, times a vector.
#[inline(always)]
pub(super) fn dot<T: Scalar>([a, b, c, _]: [T; 4], vector: [T; 3]) -> T {
    Vec3([a, b, c]).dot(Vec3(vector))
}

#[inline(always)]
pub(in crate::play) fn apply<T: Scalar>([x, y, z]: &[[T; 4]; 3], point: [T; 3]) -> [T; 3] {
    [
        dot(*x, point) + x[3],
        dot(*y, point) + y[3],
        dot(*z, point) + z[3],
    ]
}

/// Does `second` and then `first`.
#[inline(always)]
pub(in crate::play) fn product<T: Scalar>(
    first: &[[T; 4]; 3],
    second: &[[T; 4]; 3],
) -> [[T; 4]; 3] {
    let mut product = *first;
    for (row, result) in first.iter().zip(&mut product) {
        for at in 0..3 {
            result[at] = dot(*row, [second[0][at], second[1][at], second[2][at]]);
        }
        result[3] =
            (row[0] * second[0][3] + row[1] * second[1][3]) + (row[2] * second[2][3] + row[3]);
    }
    product
}

/// A transform that first moves by `offset`, and then does as `matrix` does.
#[inline]
pub(in crate::play) fn shifted(matrix: &Matrix, offset: [f32; 3]) -> Matrix {
    let origin = apply(matrix, offset);
    from_fn(|row| [matrix[row][0], matrix[row][1], matrix[row][2], origin[row]])
}

/// Turns about the origin, by degrees as a bone does, and then moves.
pub(in crate::play) fn placement(degrees: [f32; 3], position: [f32; 3]) -> Matrix {
    let [sines, cosines] = [Op::Sin, Op::Cos].map(|op| degrees.map(|angle| op.apply([angle; 3])));
    let turn = rotation(sines, cosines);
    from_fn(|row| [turn[row][0], turn[row][1], turn[row][2], position[row]])
}

pub(super) fn turn_about(pivot: [f32; 3], degrees: [f32; 3]) -> Matrix {
    match degrees == [0.0; 3] {
        true => IDENTITY,
        false => shifted(&placement(degrees, pivot), (-Vec3(pivot)).0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::simd::Quad;

    fn both(degrees: f32) -> (f32, f32) {
        let (sine, cosine) = sin_cos(Quad::new([degrees; 4]));
        (sine.to_array()[0], cosine.to_array()[0])
    }

    #[test]
    fn sines_and_cosines_keep_their_bound_and_are_exact_at_half_turns() {
        let near = (-40_000..40_000).map(|step| step as f32 * 0.0137);
        for degrees in near.chain((1..10_000).map(|step| step as f32 * 999.7)) {
            let (sine, cosine) = both(degrees);
            let (true_sine, true_cosine) = f64::from(degrees).to_radians().sin_cos();
            assert!((f64::from(sine) - true_sine).abs() < 3e-7, "{degrees}");
            assert!((f64::from(cosine) - true_cosine).abs() < 3e-7, "{degrees}");
        }
        assert_eq!(
            [0.0, 180.0, -360.0].map(both),
            [(0.0, 1.0), (0.0, -1.0), (0.0, 1.0)]
        );
        for wild in [1e9, -3e38, f32::INFINITY, f32::NAN] {
            assert!(both(wild).0.abs() < 1.001 && both(wild).1.abs() < 1.001);
        }
    }
}
