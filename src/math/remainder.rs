//! Exact remainders, and the angle functions built on them.
//!
//! Each function has a `quick_` form without branches, for vector code. It gives the same bits as
//! the full form, or NaN when the quotient is too large for it: then ask the full form.

use super::lanes::Lanes;
use super::polynomial::{ALL_WHOLE, ROUNDER};
use super::scalar::Scalar;

/// 2^26. Below it, a count of turns times 360 is exact in f32.
const QUICK_ANGLE_LIMIT: f32 = 67_108_864.0;

/// As C's `fmodf`, but 0 when `b` is 0.
#[inline(always)]
pub(super) fn modulo<S: Scalar>(a: S, b: S) -> S {
    let quick = quick_modulo(a, b);
    match quick.get().is_nan() {
        true => S::new(long_division(a.get(), b.get())),
        false => quick,
    }
}

/// `modulo`, or NaN if the quotient reaches 2^23.
#[inline(always)]
pub(super) fn quick_modulo<L: Lanes>(a: L, b: L) -> L {
    let (dividend, divisor) = (a.abs(), b.abs());
    let quotient = dividend / divisor;
    // The true count or one more. Either way the rest is an f32.
    let count = (quotient + ALL_WHOLE) - ALL_WHOLE;
    let rest = (-count).mul_add(divisor, dividend);
    // Testing the sign of `rest` instead compiles to a branch that mispredicts half the time.
    let lifted = rest + divisor;
    let remainder = lifted.less(divisor).select(lifted, rest);
    let declined = b.unequal(b.splat(0.0)).and(b.splat(f32::NAN));
    let is_small = quotient.less(a.splat(ALL_WHOLE));
    is_small.select(remainder.abs().or(a.and(a.splat(-0.0))), declined)
}

#[inline(always)]
pub(super) fn min_angle<S: Scalar>(x: S) -> S {
    let quick = quick_min_angle(x);
    match quick.get().is_nan() {
        true => S::new(lift(long_division(x.get() + 180.0, 360.0), 360.0) - 180.0),
        false => quick,
    }
}

/// `min_angle`, or NaN from about 2^26 degrees.
#[inline(always)]
pub(super) fn quick_min_angle<L: Lanes>(x: L) -> L {
    let shifted = x + 180.0;
    // Any count that leaves less than a turn will do, so the reciprocal's error is harmless.
    let turns = (shifted * (1.0 / 360.0) + ROUNDER) - ROUNDER;
    let angle = lift(shifted - turns * 360.0, 360.0) - 180.0;
    let is_small = shifted.abs().less(x.splat(QUICK_ANGLE_LIMIT));
    is_small.select(angle, x.splat(f32::NAN))
}

#[inline(always)]
pub(super) fn lerprotate<S: Scalar>(a: S, b: S, t: S) -> S {
    min_angle(b - a) * t + a
}

/// `lerprotate`, or NaN when the angles are about 2^26 degrees apart or more.
#[inline(always)]
pub(super) fn quick_lerprotate<L: Lanes>(a: L, b: L, t: L) -> L {
    quick_min_angle(b - a) * t + a
}

/// `rest`, plus one `period` if it is negative.
#[inline(always)]
pub(super) fn lift<L: Lanes>(rest: L, period: f32) -> L {
    rest + rest.less(rest.splat(0.0)).and(rest.splat(period))
}

/// The remainder for |a| >= |b| > 0, in at most eight integer divisions. NaN if `a` is not finite.
#[cold]
#[inline(never)]
fn long_division(a: f32, b: f32) -> f32 {
    /// What a u64 has room for above a significand.
    const BITS_PER_STEP: u32 = u64::BITS - f32::MANTISSA_DIGITS;

    let (mut rest, high) = significand_and_exponent(a);
    let (divisor, low) = significand_and_exponent(b);
    if !a.is_finite() || b.is_nan() || divisor == 0 {
        return f32::NAN;
    }
    let mut gap = high.saturating_sub(low);
    rest %= divisor;
    while gap > 0 {
        let step = gap.min(BITS_PER_STEP);
        rest = (rest << step) % divisor;
        gap -= step;
    }
    let unit = f64::from_bits(u64::from(low + 1023 - 150) << 52);
    ((rest as f64 * unit) as f32).copysign(a)
}

/// (m, e) such that |x| = m 2^(e - 150).
fn significand_and_exponent(x: f32) -> (u64, u32) {
    let bits = x.abs().to_bits();
    // A denormal has the scale of exponent 1, without the leading bit.
    let exponent: u32 = (bits >> 23).max(1);
    (u64::from(bits - ((exponent - 1) << 23)), exponent)
}
