//! Sine and cosine.
//!
//! Both take whole or half multiples of π off the angle, and share one polynomial for what is left.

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
pub(super) fn sin(degrees: f32) -> f32 {
    sin_radians(degrees * RADIANS_PER_DEGREE)
}

#[inline(always)]
pub(super) fn cos(degrees: f32) -> f32 {
    // cos(x) = (-1)^n sin(x - (n - 1/2) π), where adding π/2 to x itself would round it.
    let radians: f32 = degrees.abs() * RADIANS_PER_DEGREE;
    let rounded: f32 = (radians * FRAC_1_PI + 0.5) + ROUNDER;
    sine_past(radians, (rounded - ROUNDER) - 0.5, rounded)
}

#[inline(always)]
pub(super) fn sin_radians(radians: f32) -> f32 {
    // sin(x) = (-1)^n sin(x - n π)
    let rounded: f32 = radians * FRAC_1_PI + ROUNDER;
    sine_past(radians, rounded - ROUNDER, rounded)
}

/// sin(`radians` - `half_turns` π), negated if the lowest bit of `parity` is set.
#[inline(always)]
fn sine_past(radians: f32, half_turns: f32, parity: f32) -> f32 {
    let [high, middle, low]: [f32; 3] = PI_PARTS;
    let x: f32 = radians - half_turns * high - half_turns * middle - half_turns * low;
    let square: f32 = x * x;
    let signed: f32 = x * f32::from_bits(parity.to_bits() << 31 | 1.0_f32.to_bits());
    let sine: f32 = signed + (signed * square) * cubic(square, SINE);
    // Rounding can overshoot a peak, and a huge angle leaves `x` far outside the fit.
    confine(sine, -1.0, 1.0)
}
