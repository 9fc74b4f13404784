//! Exponentials and logarithms.
//!
//! There are no tables: a scalar function would gain by them, but a vector one would lose more, and
//! both must give the same bits.

use super::lanes::Lanes;
use super::polynomial::{ROUNDER, confine, cubic, horner};
use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

/// Rounds as `ROUNDER` does, and adds the bias of two f32 exponents to the low bits.
const BIASED_ROUNDER: f32 = ROUNDER + 2.0 * 127.0;

/// Past 2 to this power, or to its negative, every result is infinite or 0.
const EXTREME_EXPONENT: f32 = 152.0;

/// Two parts that sum to ln 2. The first has nine bits, so its product with an exponent is exact.
const LN_2_PARTS: [f32; 2] = [355.0 / 512.0, -0.00021219444];

/// P in e^r = P(r), with the first two fixed, fitted for relative error on |r| <= 0.3467: 3.2e-9.
const EXP: [f32; 7] = [
    1.0,
    1.0,
    0.49999994,
    0.16666521,
    0.041668262,
    0.008368669,
    0.0013820888,
];

/// P in 2^f = 1 + f `LN_2` + f² P(f), fitted for relative error on |f| <= 0.53: 4.5e-9.
const EXP2: [f32; 5] = [
    0.24022646,
    0.055503473,
    0.009618625,
    0.0013397738,
    0.00015312913,
];

/// P in log2((1 + s) / (1 - s)) = s P(s²), fitted for relative error on |s| <= 0.17158: 4.3e-12.
const LOG2: [f64; 5] = [
    2.8853900817900855,
    0.9617966733431066,
    0.5770835846860775,
    0.4116727370931661,
    0.3407297510415583,
];

/// The first two of those, rounded to f32.
const LOG2_HIGH: [f32; 2] = [2.88539, 0.9617967];

/// What P has beyond those, fitted again.
const LOG2_LOW: [f32; 5] = [3.853147e-8, -2.7673861e-8, 0.5770836, 0.4116728, 0.3407265];

/// A number as the sum of two, which has more precision than an f32.
#[derive(Clone, Copy)]
pub(crate) struct DoubleFloat<L> {
    pub high: L,
    pub low: L,
}

impl<L: Lanes> DoubleFloat<L> {
    /// A product, exactly: a fused multiply-add gives the error of its rounding.
    #[inline(always)]
    pub(super) fn product(a: L, b: L) -> Self {
        let high = a * b;
        let low = a.mul_add(b, -high);
        Self { high, low }
    }

    /// The product with another number, all but exactly.
    #[inline(always)]
    pub(super) fn times(self, factor: L) -> Self {
        let Self { high, low } = Self::product(self.high, factor);
        let low = self.low.mul_add(factor, low);
        Self { high, low }
    }

    /// `a * b + c`, all but exactly, where the sum is within a factor of two of `c`.
    #[inline(always)]
    fn mul_add(a: L, b: f32, c: f32) -> Self {
        let [b, c] = [a.splat(b), a.splat(c)];
        let high = a.mul_add(b, c);
        let low = a.mul_add(b, c - high);
        Self { high, low }
    }
}

/// Within 0.91 ulp for every input.
#[inline(always)]
pub(super) fn exp<L: Lanes>(x: L) -> L {
    // e^x = 2^n e^r, with r = x - n ln 2. Past these bounds the result is 0 or infinite already.
    let x = confine(x, -105.0, 89.0);
    let rounded = x.mul_add(x.splat(LOG2_E), x.splat(BIASED_ROUNDER));
    let n = rounded - BIASED_ROUNDER;
    let exact = n.mul_add(n.splat(-LN_2_PARTS[0]), x);
    let r = n.mul_add(n.splat(-LN_2_PARTS[1]), exact);
    scale(horner(r, EXP), rounded)
}

#[inline(always)]
pub(super) fn exp2<L: Lanes>(x: L) -> L {
    let x = confine(x, -EXTREME_EXPONENT, EXTREME_EXPONENT);
    let rounded = x + BIASED_ROUNDER;
    let f = x - (rounded - BIASED_ROUNDER);
    let slope = horner(f, EXP2).mul_add(f, f.splat(LN_2));
    scale(slope.mul_add(f, f.splat(1.0)), rounded)
}

/// 2^x for `pow`, within 0.25 ulp before its last rounding. Far past the largest f32 it is 0, as
/// infinity would be once sanitised. The low part of `x` must be below 0.03.
#[inline(always)]
pub(super) fn exp2_of_double<L: Lanes>(x: DoubleFloat<L>) -> L {
    let rounded = x.high + BIASED_ROUNDER;
    let fraction = x.high - (rounded - BIASED_ROUNDER);
    let linear = DoubleFloat::mul_add(fraction, LN_2, 1.0);
    let f = fraction + x.low;
    let rest = x.low.mul_add(f.splat(LN_2), linear.low);
    let mantissa = linear.high + (f * f).mul_add(horner(f, EXP2), rest);
    let is_in_range = x.high.abs().less(f.splat(EXTREME_EXPONENT));
    is_in_range.and(scale(mantissa, rounded))
}

/// `mantissa` times 2^n, where `rounded` is n + `BIASED_ROUNDER`.
#[inline(always)]
fn scale<L: Lanes>(mantissa: L, rounded: L) -> L {
    // 2^n may be no f32, but each of its two halves is.
    let half = rounded.shift_right(1);
    mantissa * half.shift_left(23) * rounded.wrapping_sub(half).shift_left(23)
}

/// log2(x) for a positive `x`, to about 34 bits. The low part is below 2e-4 of the high one.
#[inline(always)]
pub(super) fn log2_as_double<L: Lanes>(x: L) -> DoubleFloat<L> {
    // x = 2^n m, where m = (1 + s) / (1 - s) is as near to 1 in ratio as can be.
    let (n, m) = exponent_and_mantissa(x);
    let (above_one, inverse) = (m - 1.0, m.splat(1.0) / (m + 1.0));
    let s = above_one * inverse;
    let s_low = (-s).mul_add(above_one, s.mul_add(s.splat(-2.0), above_one)) * inverse;

    let ([c0, c1], square) = (LOG2_HIGH, DoubleFloat::product(s, s));
    let mut factor = DoubleFloat::mul_add(square.high, c1, c0);
    factor.low = square.low.mul_add(s.splat(c1), factor.low) + horner(square.high, LOG2_LOW);
    let fraction = factor.times(s);
    let slope = horner(square.high, [c0, 1.03 * c0]);

    let high = n + fraction.high;
    let low = ((n - high) + fraction.high) + s_low.mul_add(slope, fraction.low);
    DoubleFloat { high, low }
}

/// n and m such that x = 2^n m and √½ <= m < √2.
#[inline(always)]
fn exponent_and_mantissa<L: Lanes>(x: L) -> (L, L) {
    // Converting a denormal's bits from an integer multiplies it by 2^149.
    let is_denormal = x.less(x.splat(f32::MIN_POSITIVE));
    let normal = is_denormal.select(x.integer_to_float(), x);
    let above_root = normal.wrapping_sub(x.splat(FRAC_1_SQRT_2));
    let exponent_bits = above_root.and(x.splat(f32::NEG_INFINITY));
    let n = exponent_bits
        .integer_to_float()
        .mul_add(x.splat(f32::EPSILON), is_denormal.and(x.splat(-149.0)));
    (n, normal.wrapping_sub(exponent_bits))
}

/// Within 0.501 ulp.
#[inline(always)]
pub(super) fn ln(x: f32) -> f32 {
    use std::f64::consts::{LN_2, SQRT_2};
    /// An f64 whose lowest bit is worth 1, so that an integer can be written into it.
    const UNITS: f64 = (1_u64 << 52) as f64;
    /// Added to the bits of an f64, this carries into the exponent from a mantissa of √2 up.
    const SQRT_2_TO_2: u64 = 2.0_f64.to_bits() - SQRT_2.to_bits();

    // With 2^n the power of two nearest in ratio, x / 2^n = (1 + s) / (1 - s).
    let double = f64::from(x);
    let power = f64::from_bits((double * SQRT_2).to_bits() & f64::INFINITY.to_bits());
    // Reading n off `power` would send that through an integer register, and delay the division.
    let biased = double.to_bits().wrapping_add(SQRT_2_TO_2) >> 52;
    let n = f64::from_bits(biased | UNITS.to_bits()) - (UNITS + 1023.0);
    let s = (double - power) / (double + power);

    let ([c0, rest @ ..], square) = (LOG2, s * s);
    let log2 = (n + c0 * s) + (s * square) * cubic(square, rest);
    if x > 0.0 { (log2 * LN_2) as f32 } else { 0.0 }
}
