//! Sine and cosine.
//!
//! Both take whole or half multiples of π off the angle, and share one polynomial for what is left.

use super::lanes::Lanes;
use super::polynomial::{ROUNDER, confine, cubic};
use std::f32::consts::FRAC_1_PI;

const RADIANS_PER_DEGREE: f32 = 0.017453292;

/// Three parts that sum to π. The first two have five bits each, so their products with a count of
/// half turns are exact up to 6e7 degrees.
const PI_PARTS: [f32; 3] = [25.0 / 8.0, 17.0 / 1024.0, -8.90891e-6];

/// P in sin(x) = x + x³ P(x²), fitted for absolute error on |x| <= 1.59: 5.6e-9. The interval runs
/// past π/2 because the count of half turns is itself rounded. The last coefficient is then raised
/// from 2.59729e-6 until the peak rounds to 1. In all, `sin` and `cos` are within 1.5e-7 up to
/// 1e7 degrees.
const SINE: [f32; 4] = [-0.16666657, 0.008333004, -0.0001980548, 2.5977e-6];

#[inline(always)]
pub(super) fn sin<L: Lanes>(degrees: L) -> L {
    unconfined_sin(degrees * RADIANS_PER_DEGREE).within_one()
}

#[inline(always)]
pub(super) fn cos<L: Lanes>(degrees: L) -> L {
    sin_or_cos(degrees.abs(), degrees.splat(0.5))
}

/// The sine in the lanes where `half` is 0. Where it is 1/2, the cosine of an angle that is not negative.
#[inline(always)]
pub(crate) fn sin_or_cos<L: Lanes>(degrees: L, half: L) -> L {
    // cos(x) = (-1)^n sin(x - (n - 1/2) π), where adding π/2 to x itself would round it.
    let radians = degrees * RADIANS_PER_DEGREE;
    let rounded = (radians * FRAC_1_PI + half) + ROUNDER;
    sine_past(radians, (rounded - ROUNDER) - half, rounded).within_one()
}

/// Unlike `sin`, this may be given NaN.
#[inline(always)]
pub(super) fn sin_radians<L: Lanes>(radians: L) -> L {
    confine(unconfined_sin(radians), -1.0, 1.0)
}

#[inline(always)]
fn unconfined_sin<L: Lanes>(radians: L) -> L {
    // sin(x) = (-1)^n sin(x - n π)
    let rounded = radians * FRAC_1_PI + ROUNDER;
    sine_past(radians, rounded - ROUNDER, rounded)
}

/// sin(`radians` - `half_turns` π), negated if the lowest bit of `parity` is set. Rounding can
/// overshoot a peak, and a huge angle gives anything up to infinity, but never NaN.
#[inline(always)]
fn sine_past<L: Lanes>(radians: L, half_turns: L, parity: L) -> L {
    let [high, middle, low] = PI_PARTS;
    let x = radians - half_turns * high - half_turns * middle - half_turns * low;
    let square = x * x;
    let signed = x.xor(parity.shift_left(31));
    signed + (signed * square) * cubic(square, SINE)
}
