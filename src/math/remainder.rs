//! Exact remainders, and the angle functions built on them.
//!
//! Each function has a `quick_` form without branches, for vector code. It gives the same bits as
//! the full form, or NaN when the quotient is too large for it: then ask the full form.

use super::polynomial::{ALL_WHOLE, ROUNDER};

/// 2^26. Below it, a count of turns times 360 is exact in f32.
const QUICK_ANGLE_LIMIT: f32 = 67_108_864.0;

/// As C's `fmodf`, but 0 when `b` is 0.
#[inline(always)]
pub(super) fn modulo(a: f32, b: f32) -> f32 {
    let quick: f32 = quick_modulo(a, b);
    if quick.is_nan() {
        long_division(a, b)
    } else {
        quick
    }
}

/// `modulo`, or NaN if the quotient reaches 2^23.
#[inline(always)]
pub(super) fn quick_modulo(a: f32, b: f32) -> f32 {
    let (dividend, divisor): (f32, f32) = (a.abs(), b.abs());
    let quotient: f32 = dividend / divisor;
    // The true count or one more. Either way the product is exact in f64, and the rest in f32.
    let count: f32 = (quotient + ALL_WHOLE) - ALL_WHOLE;
    let rest: f32 = (f64::from(dividend) - f64::from(count) * f64::from(divisor)) as f32;
    // Testing the sign of `rest` instead compiles to a branch that mispredicts half the time.
    let lifted: f32 = rest + divisor;
    let remainder: f32 = if lifted < divisor { lifted } else { rest };
    if quotient < ALL_WHOLE {
        remainder.copysign(a)
    } else if b == 0.0 {
        0.0
    } else {
        f32::NAN
    }
}

#[inline(always)]
pub(super) fn min_angle(x: f32) -> f32 {
    let quick: f32 = quick_min_angle(x);
    if quick.is_nan() {
        lift(long_division(x + 180.0, 360.0), 360.0) - 180.0
    } else {
        quick
    }
}

/// `min_angle`, or NaN from about 2^26 degrees.
#[inline(always)]
pub(super) fn quick_min_angle(x: f32) -> f32 {
    let shifted: f32 = x + 180.0;
    // Any count that leaves less than a turn will do, so the reciprocal's error is harmless.
    let turns: f32 = (shifted * (1.0 / 360.0) + ROUNDER) - ROUNDER;
    let angle: f32 = lift(shifted - turns * 360.0, 360.0) - 180.0;
    if shifted.abs() < QUICK_ANGLE_LIMIT {
        angle
    } else {
        f32::NAN
    }
}

#[inline(always)]
pub(super) fn lerprotate(a: f32, b: f32, t: f32) -> f32 {
    min_angle(b - a) * t + a
}

/// `lerprotate`, or NaN when the angles are about 2^26 degrees apart or more.
#[inline(always)]
pub(super) fn quick_lerprotate(a: f32, b: f32, t: f32) -> f32 {
    quick_min_angle(b - a) * t + a
}

/// `rest`, plus one `period` if it is negative.
#[inline(always)]
pub(super) fn lift(rest: f32, period: f32) -> f32 {
    rest + if rest < 0.0 { period } else { 0.0 }
}

/// The remainder for |a| >= |b| > 0, in at most eight integer divisions. NaN if `a` is not finite.
#[cold]
#[inline(never)]
fn long_division(a: f32, b: f32) -> f32 {
    /// What a u64 has room for above a significand.
    const BITS_PER_STEP: u32 = u64::BITS - f32::MANTISSA_DIGITS;

    let (mut rest, high): (u64, u32) = significand_and_exponent(a);
    let (divisor, low): (u64, u32) = significand_and_exponent(b);
    if !a.is_finite() || b.is_nan() || divisor == 0 {
        return f32::NAN;
    }
    let mut gap: u32 = high.saturating_sub(low);
    rest %= divisor;
    while gap > 0 {
        let step: u32 = gap.min(BITS_PER_STEP);
        rest = (rest << step) % divisor;
        gap -= step;
    }
    let unit: f64 = f64::from_bits(u64::from(low + 1023 - 150) << 52);
    ((rest as f64 * unit) as f32).copysign(a)
}

/// (m, e) such that |x| = m 2^(e - 150).
fn significand_and_exponent(x: f32) -> (u64, u32) {
    let bits: u32 = x.abs().to_bits();
    // A denormal has the scale of exponent 1, without the leading bit.
    let exponent: u32 = (bits >> 23).max(1);
    (u64::from(bits - ((exponent - 1) << 23)), exponent)
}
