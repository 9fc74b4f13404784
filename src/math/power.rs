//! Powers, in two halves that a kernel can run apart, and a short cut for whole exponents.

use super::exponential::{exp2, log2};
use super::polynomial::nearest_whole;

/// Before its one rounding to f32 the result is within 2.3e-9 of the true value, relatively. That
/// makes 0.54 ulp in all, and the true value itself wherever that is an f32.
///
/// `pow(a, 2)` is exactly `a * a`.
#[inline(always)]
pub(super) fn pow(a: f32, b: f32) -> f32 {
    from_logarithm(a, b, logarithm(a))
}

/// The first half of `pow`, which depends on the base alone.
#[inline(always)]
pub(crate) fn logarithm(a: f32) -> f64 {
    log2(a.abs())
}

#[inline(always)]
pub(crate) fn from_logarithm(a: f32, b: f32, logarithm: f64) -> f32 {
    let magnitude = magnitude(b, logarithm);
    if b == 2.0 {
        a * a
    } else if a > 0.0 {
        magnitude
    } else if a < 0.0 {
        magnitude * power_of_minus_one(b)
    } else if b == 0.0 {
        1.0
    } else {
        0.0
    }
}

/// (-1)^b, or 0 where that is not real.
#[inline(always)]
fn power_of_minus_one(b: f32) -> f32 {
    let size: f32 = b.abs();
    let distance_to_even: f32 = (size - 2.0 * nearest_whole(size * 0.5)).abs();
    let even: f32 = if distance_to_even == 0.0 { 1.0 } else { 0.0 };
    let odd: f32 = if distance_to_even == 1.0 { 1.0 } else { 0.0 };
    even - odd
}

/// Whether `from_logarithm` is just `magnitude`, as it nearly always is.
#[inline(always)]
pub(crate) fn is_ordinary(a: f32, b: f32) -> bool {
    (a > 0.0) & (b != 2.0)
}

#[inline(always)]
pub(crate) fn magnitude(b: f32, logarithm: f64) -> f32 {
    exp2(logarithm * f64::from(b))
}

/// A logarithm as the two operands of [`magnitude_from_words`].
#[cfg(feature = "jit")]
pub(crate) fn logarithm_in_words(a: f32) -> [f32; 2] {
    let bits = logarithm(a).to_bits();
    [bits >> 32, bits].map(|word| f32::from_bits(word as u32))
}

#[inline(always)]
pub(super) fn magnitude_from_words(b: f32, high: f32, low: f32) -> f32 {
    let bits = u64::from(high.to_bits()) << 32 | u64::from(low.to_bits());
    magnitude(b, f64::from_bits(bits))
}

/// An exponent for [`multiplied_out`], if `b` is one.
#[inline(always)]
pub(crate) fn small_whole(b: f32) -> Option<u32> {
    let whole = (3.0..=12.0).contains(&b).then_some(b as u32)?;
    (whole as f32 == b).then_some(whole)
}

/// The least and the most that `pow` can give for each base. They are the same for 19 bases in
/// 20: those whose power is too far from the middle of two f32s for its error to matter.
#[inline(always)]
pub(crate) fn multiplied_out<const N: usize>(bases: [f32; N], exponent: u32) -> [[f32; N]; 2] {
    /// With an exponent this small, nearly all of `pow`'s error is `exp2`'s.
    const MARGIN: f64 = 2e-9;
    let (mut wide, mut powers, mut ends) = ([0.0; N], [0.0; N], [[0.0; N]; 2]);
    for lane in 0..N {
        wide[lane] = f64::from(bases[lane]);
        powers[lane] = wide[lane] * wide[lane] * wide[lane];
    }
    for _ in 3..exponent {
        for lane in 0..N {
            powers[lane] *= wide[lane];
        }
    }
    for lane in 0..N {
        ends[0][lane] = (powers[lane] * (1.0 - MARGIN)) as f32;
        ends[1][lane] = (powers[lane] * (1.0 + MARGIN)) as f32;
    }
    ends
}

/// `pow` for one lane, which can afford branches.
#[inline(always)]
pub(super) fn pow_one(a: f32, b: f32) -> f32 {
    match small_whole(b).map(|exponent| multiplied_out([a], exponent)) {
        Some([[least], [most]]) if least == most => least,
        _ => pow(a, b),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn multiplying_out_is_sure_only_of_what_pow_gives() {
        let mut sure = 0;
        for step in 0..400_000_u32 {
            let (exponent, bits) = (3 + step / 2 % 10, step.wrapping_mul(0x9E37_79B9));
            // Half are near 1, where no power overflows.
            let a = f32::from_bits(if step % 2 == 0 {
                bits & 0x81FF_FFFF | 0x3E00_0000
            } else {
                bits
            });
            let [[power], [most]] = multiplied_out([a], exponent);
            if power == most && a.is_finite() {
                assert_eq!(power, pow(a, exponent as f32), "{a}^{exponent}");
                sure += 1;
            }
        }
        assert!(sure > 360_000, "{sure}");
    }
}
