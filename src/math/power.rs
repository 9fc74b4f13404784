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
    let magnitude = exp2(logarithm * f64::from(b));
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

/// An exponent for [`by_squaring`], if `b` is one.
#[inline(always)]
pub(crate) fn small_whole(b: f32) -> Option<u32> {
    let whole = b as u32;
    (whole as f32 == b && (3..16).contains(&whole)).then_some(whole)
}

/// A power, and whether it is sure to be what `pow` gives. It is for nine bases in ten: those whose
/// power is too far from the middle of two f32s for the error of `pow` to change its rounding.
#[inline(always)]
pub(crate) fn by_squaring(a: f32, exponent: u32) -> (f32, bool) {
    const MARGIN: f64 = 3e-9;
    let (mut power, mut square) = (1.0, f64::from(a));
    for bit in 0..4 {
        power *= if exponent >> bit & 1 == 1 {
            square
        } else {
            1.0
        };
        square *= square;
    }
    let (low, high) = (
        (power * (1.0 - MARGIN)) as f32,
        (power * (1.0 + MARGIN)) as f32,
    );
    (low, low == high)
}

/// `pow` for one lane, which can afford a branch.
#[inline(always)]
pub(super) fn pow_one(a: f32, b: f32) -> f32 {
    match small_whole(b).map(|exponent| by_squaring(a, exponent)) {
        Some((power, true)) => power,
        _ => pow(a, b),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn squaring_is_sure_only_of_what_pow_gives() {
        let mut sure = 0;
        for step in 0..400_000_u32 {
            let (exponent, bits) = (3 + step % 13, step.wrapping_mul(0x9E37_79B9));
            // Half are near 1, where no power overflows.
            let a = f32::from_bits(if step % 2 == 0 {
                bits & 0x81FF_FFFF | 0x3E00_0000
            } else {
                bits
            });
            if let ((power, true), true) = (by_squaring(a, exponent), a.is_finite()) {
                assert_eq!(power, pow(a, exponent as f32), "{a}^{exponent}");
                sure += 1;
            }
        }
        assert!(sure > 360_000, "{sure}");
    }
}
