//! Inverse trigonometry, in degrees.
//!
//! Each function is the angle of some point, so all four share one arctangent. It works in f64,
//! since in f32 the division and the polynomial together miss the bound of 2 ulp.

use super::polynomial::{confine, cubic};
use std::f64::consts::{FRAC_PI_2, PI};

const DEGREES_PER_RADIAN: f32 = 57.295776;

/// A sine or cosine up to this size counts as 1 that rounding has pushed too far.
const NEARLY_ONE: f32 = 1.0005;

/// P in atan(t) = t + t³ P(t²), lower half first, fitted for relative error on [0, 1]: 1.7e-8.
/// Rounded to f32, the radians are within 0.8 ulp.
const ARCTANGENT: [[f64; 4]; 2] = [
    [
        -0.3333315273593566,
        0.1999377283362996,
        -0.1421105530748518,
        0.10666004666746888,
    ],
    [
        -0.07552214369183276,
        0.043211862023644784,
        -0.01636792885512849,
        0.0029206924660456083,
    ],
];

#[inline(always)]
pub(super) fn asin(x: f32) -> f32 {
    let (sine, cosine) = legs(x);
    let degrees = angle(sine, cosine);
    if x.abs() <= NEARLY_ONE { degrees } else { 0.0 }
}

#[inline(always)]
pub(super) fn acos(x: f32) -> f32 {
    let (cosine, sine) = legs(x);
    let degrees = angle(sine, cosine);
    if x.abs() <= NEARLY_ONE { degrees } else { 0.0 }
}

#[inline(always)]
pub(super) fn atan(x: f32) -> f32 {
    angle(f64::from(x), 1.0)
}

/// NaN at the origin.
#[inline(always)]
pub(super) fn atan2(y: f32, x: f32) -> f32 {
    // Adding 0 turns -0 into +0, whose angle on the negative x axis is 180 and not -180.
    angle(f64::from(y + 0.0), f64::from(x))
}

/// The legs of a right triangle with hypotenuse 1, the first being `x` clamped to ±1.
#[inline(always)]
fn legs(x: f32) -> (f64, f64) {
    let leg = f64::from(confine(x, -1.0, 1.0));
    (leg, (1.0 - leg * leg).sqrt())
}

/// The angle of the point (x, y) in degrees, found in the first octant and mirrored back.
#[inline(always)]
fn angle(y: f64, x: f64) -> f32 {
    let (rise, run): (f64, f64) = (y.abs(), x.abs());
    let shorter: f64 = if rise < run { rise } else { run };
    let longer: f64 = if rise > run { rise } else { run };
    let octant = arctangent(shorter / longer);
    let quadrant = mirror(octant, FRAC_PI_2, run - rise);
    let radians = mirror(quadrant, PI, x + 0.0);
    (radians.copysign(y) as f32) * DEGREES_PER_RADIAN
}

/// `span - angle` if `side` is negative, else `angle`. In this form scalar code has no branch to
/// mispredict.
#[inline(always)]
fn mirror(angle: f64, span: f64, side: f64) -> f64 {
    let half = span / 2.0;
    (half - half.copysign(side)) + angle.copysign(side)
}

/// atan(t) for t in [0, 1].
#[inline(always)]
fn arctangent(t: f64) -> f64 {
    let [lower, upper]: [[f64; 4]; 2] = ARCTANGENT;
    let square = t * t;
    let fourth = square * square;
    t + (t * square) * (cubic(square, lower) + cubic(square, upper) * (fourth * fourth))
}
