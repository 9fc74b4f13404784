//! Exponentials and logarithms.
//!
//! There are no tables: they would make a scalar `pow` nearly twice as fast, but a vector one 2.5
//! times slower, and both must give the same bits.

use super::lanes::Lanes;
use super::polynomial::{ROUNDER, confine, cubic};
use std::f32::consts::LOG2_E;
use std::f64::consts::{LN_2, SQRT_2};

/// Rounds as `ROUNDER` does, and adds the bias of two f32 exponents to the low bits.
const BIASED_ROUNDER: f32 = ROUNDER + 2.0 * 127.0;

/// The same for f64, with the bias of one exponent.
const WIDE_ROUNDER: f64 = (3_u64 << 51) as f64 + 1023.0;

/// Two parts that sum to ln 2. The first has nine bits, so its product with an exponent is exact.
const LN_2_PARTS: [f32; 2] = [355.0 / 512.0, -0.00021219444];

/// P in e^r = 1 + r + r² P(r), fitted for relative error on |r| <= 0.3467: 3.2e-9. With rounding,
/// `exp` is within 0.92 ulp for every input.
const EXP: [f32; 5] = [
    0.49999994,
    0.16666521,
    0.041668262,
    0.008368669,
    0.0013820888,
];

/// P in log2((1 + s) / (1 - s)) = s P(s²), fitted for relative error on |s| <= 0.17158: 4.3e-12.
const LOG2: [f64; 5] = [
    2.8853900817900855,
    0.9617966733431066,
    0.5770835846860775,
    0.4116727370931661,
    0.3407297510415583,
];

/// P in 2^f = P(f), fitted for relative error on |f| <= 1/2: 1.9e-9.
const EXP2: [f64; 7] = [
    1.0000000005541667,
    0.6931472057372674,
    0.24022646890632518,
    0.055503287769658724,
    0.009618488957284886,
    0.001339993121897259,
    0.00015345811957225553,
];

#[inline(always)]
pub(super) fn exp<L: Lanes>(x: L) -> L {
    // e^x = 2^n e^r, with r = x - n ln 2. Past these bounds the result is 0 or infinite already.
    let x = confine(x, -105.0, 89.0);
    let rounded = x * LOG2_E + BIASED_ROUNDER;
    let n = rounded - BIASED_ROUNDER;
    let exact = x - n * LN_2_PARTS[0];
    let excess = n * LN_2_PARTS[1];
    let r = exact - excess;

    let [c0, c1, c2, c3, c4] = EXP;
    let square = r * r;
    let curve = square * (r * c1 + c0) + (square * square) * ((r * c3 + c2) + square * c4);
    // Small terms first: the rounding of `r` itself would cost too much.
    let mantissa = (exact + (curve - excess)) + 1.0;

    // 2^n may be no f32, but each of its two halves is.
    let half = rounded.shift_right(1);
    mantissa * half.shift_left(23) * rounded.wrapping_sub(half).shift_left(23)
}

/// Within 0.501 ulp.
#[inline(always)]
pub(super) fn ln(x: f32) -> f32 {
    let logarithm: f32 = (log2(x) * LN_2) as f32;
    if x > 0.0 { logarithm } else { 0.0 }
}

/// 2^x, rounded to f32.
#[inline(always)]
pub(super) fn exp2(x: f64) -> f32 {
    // Far outside the range of f32 and well inside that of f64, so the last cast does the rest.
    let x: f64 = if x > -200.0 { x } else { -200.0 };
    let x: f64 = if x < 200.0 { x } else { 200.0 };
    let rounded: f64 = x + WIDE_ROUNDER;
    let f: f64 = x - (rounded - WIDE_ROUNDER);
    let [c0, c1, c2, c3, c4, c5, c6]: [f64; 7] = EXP2;
    let square: f64 = f * f;
    let upper: f64 = (c4 + c5 * f) + c6 * square;
    let mantissa: f64 = cubic(f, [c0, c1, c2, c3]) + upper * (square * square);
    (mantissa * f64::from_bits(rounded.to_bits() << 52)) as f32
}

/// log2(x) for a positive `x`. As an f64, no `x` is denormal.
#[inline(always)]
pub(super) fn log2(x: f32) -> f64 {
    /// An f64 whose lowest bit is worth 1, so that an integer can be written into it.
    const UNITS: f64 = (1_u64 << 52) as f64;
    /// Added to the bits of an f64, this carries into the exponent from a mantissa of √2 up.
    const SQRT_2_TO_2: u64 = 2.0_f64.to_bits() - SQRT_2.to_bits();

    // With 2^n the power of two nearest in ratio, x / 2^n = (1 + s) / (1 - s).
    let x: f64 = f64::from(x);
    let power: f64 = f64::from_bits((x * SQRT_2).to_bits() & f64::INFINITY.to_bits());
    // Reading n off `power` would send that through an integer register, and delay the division.
    let biased: u64 = x.to_bits().wrapping_add(SQRT_2_TO_2) >> 52;
    let n: f64 = f64::from_bits(biased | UNITS.to_bits()) - (UNITS + 1023.0);
    let s: f64 = (x - power) / (x + power);

    let [c0, rest @ ..]: [f64; 5] = LOG2;
    let square: f64 = s * s;
    (n + c0 * s) + (s * square) * cubic(square, rest)
}
