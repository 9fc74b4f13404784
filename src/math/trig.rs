//! Sine and cosine. Both start from the same reduction of the angle, which generated code does
//! only once for the two.
//!
//! Up to 1e7 degrees they are within 2e-7. They are never outside [-1, 1], and nothing but the
//! coefficients sees to that: after changing one, check every f32 below 2.

use std::f32::consts::{FRAC_1_PI, PI};

use super::lanes::Lanes;
use super::polynomial::{ROUNDER, horner};

const RADIANS_PER_DEGREE: f32 = 0.017453292;

/// Two parts that sum to π.
const PI_PARTS: [f32; 2] = [PI, -8.742278e-8];

/// P in sin(x) = x + x³ P(x²), fitted for absolute error on |x| <= 1.59: 5.6e-9. The interval runs
/// past π/2 because 1/π is itself rounded. The last coefficient is then lowered from 2.59729e-6,
/// so that the peak rounds to 1 and never above.
const SINE: [f32; 4] = [-0.16666657, 0.008333004, -0.0001980548, 2.5972e-6];

/// P in cos(x) = P(x²), with the first fixed, fitted in the same way: 5.6e-10.
const COSINE: [f32; 6] = [
    1.0,
    -0.5,
    0.041666653,
    -0.001388851,
    2.4765415e-5,
    -2.6114444e-7,
];

/// An angle less the nearest multiple of π.
#[derive(Clone, Copy)]
struct Reduced<L> {
    radians: L,
    square: L,
    /// The sign bit, where the multiple is odd.
    sign: L,
}

#[inline(always)]
pub(super) fn sin<L: Lanes>(degrees: L) -> L {
    Reduced::of_degrees(degrees).sin()
}

#[inline(always)]
pub(super) fn cos<L: Lanes>(degrees: L) -> L {
    Reduced::of_degrees(degrees).cos()
}

#[inline(always)]
pub(super) fn sin_radians<L: Lanes>(radians: L) -> L {
    Reduced::of_radians(radians).sin()
}

impl<L: Lanes> Reduced<L> {
    #[inline(always)]
    fn of_degrees(degrees: L) -> Self {
        Self::of_radians(degrees * RADIANS_PER_DEGREE)
    }

    #[inline(always)]
    fn of_radians(angle: L) -> Self {
        /// Every bit but the exponent's highest, without which a number is below 2.
        const BELOW_TWO: f32 = f32::from_bits(!(1 << 30));

        let rounded = angle.mul_add(angle.splat(FRAC_1_PI), angle.splat(ROUNDER));
        let half_turns = rounded - ROUNDER;
        let exact = half_turns.mul_add(angle.splat(-PI_PARTS[0]), angle);
        let rest = half_turns.mul_add(angle.splat(-PI_PARTS[1]), exact);
        // Only a huge angle leaves a rest of 2 or more, on which the polynomials would run away.
        let radians = rest.and(angle.splat(BELOW_TWO));
        Self {
            radians,
            square: radians * radians,
            sign: rounded.shift_left(31),
        }
    }

    #[inline(always)]
    fn sin(self) -> L {
        let x = self.radians.xor(self.sign);
        (x * self.square).mul_add(horner(self.square, SINE), x)
    }

    #[inline(always)]
    fn cos(self) -> L {
        horner(self.square, COSINE).xor(self.sign)
    }
}
