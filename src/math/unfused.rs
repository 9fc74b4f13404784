//! Many lanes at once, for kernels on a CPU that has no fused multiply-add.
//!
//! The exact emulation is a long chain for each lane. A whole array can instead take a short way,
//! with one branch for the rare case in which that may be wrong.

use std::ops::{Add, Div, Mul, Neg, Sub};

use super::{Lanes, constant_operands};

const LANES: usize = 16;

#[derive(Clone, Copy)]
pub(crate) struct Unfused(pub [f32; LANES]);

/// Implements methods by the method of that name on each lane.
macro_rules! each_lane {
    ($($method:ident($($operand:ident),* $(; $count:ident)?);)*) => {
        $(
            #[inline]
            fn $method(mut self $(, $operand: Self)* $(, $count: u32)?) -> Self {
                for lane in 0..LANES {
                    self.0[lane] = <f32 as Lanes>::$method(self.0[lane] $(, $operand.0[lane])* $(, $count)?);
                }
                self
            }
        )*
    };
}

impl Lanes for Unfused {
    each_lane! {
        abs();
        sqrt();
        floor();
        ceil();
        trunc();
        at_most(high);
        at_least(low);
        less(other);
        less_or_equal(other);
        equal(other);
        unequal(other);
        same_bits(other);
        greater_bits(other);
        and(other);
        or(other);
        xor(other);
        not();
        select(then, otherwise);
        wrapping_add(other);
        wrapping_sub(other);
        wrapping_mul(other);
        shift_left(; count);
        shift_right(; count);
        integer_to_float();
    }

    #[inline]
    fn splat(self, value: f32) -> Self {
        Self([value; LANES])
    }

    /// The product is exact in f64, but the sum is then rounded twice. That can differ from rounding
    /// it once only if the first rounding ends halfway between two f32s.
    #[inline]
    fn mul_add(self, factor: Self, addend: Self) -> Self {
        /// The bits of an f64 that an f32 lacks, at the top of a word, when it is halfway.
        const HALFWAY: u32 = 1 << 31;

        let (mut results, mut is_in_doubt) = ([0.0; LANES], false);
        for (lane, result) in results.iter_mut().enumerate() {
            let [a, b, c] = [self.0[lane], factor.0[lane], addend.0[lane]];
            let sum = f64::from(a) * f64::from(b) + f64::from(c);
            *result = sum as f32;
            // Denormals have their halfway points elsewhere.
            let is_denormal = (result.abs() <= f32::MIN_POSITIVE) & (*result != 0.0);
            is_in_doubt |= ((sum.to_bits() as u32) << 3 == HALFWAY) | is_denormal;
        }
        match is_in_doubt {
            true => exact_mul_add(self, factor, addend),
            false => Self(results),
        }
    }
}

#[cold]
#[inline(never)]
fn exact_mul_add(a: Unfused, b: Unfused, c: Unfused) -> Unfused {
    let lane = |lane: usize| Lanes::mul_add(a.0[lane], b.0[lane], c.0[lane]);
    Unfused(std::array::from_fn(lane))
}

macro_rules! operators {
    ($($operator:ident: $method:ident($($operand:ident)?);)*) => {
        $(
            impl $operator for Unfused {
                type Output = Self;

                #[inline]
                fn $method(mut self $(, $operand: Self)?) -> Self {
                    for lane in 0..LANES {
                        self.0[lane] = self.0[lane].$method($($operand.0[lane])?);
                    }
                    self
                }
            }
        )*
    };
}

operators! {
    Add: add(other);
    Sub: sub(other);
    Mul: mul(other);
    Div: div(other);
    Neg: neg();
}

constant_operands!(Unfused);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sum_that_rounding_twice_would_spoil_is_rounded_once() {
        let fused = |operands: [f32; 3]| {
            let [a, b, c] = operands.map(|operand| Unfused([operand; LANES]));
            a.mul_add(b, c).0
        };
        assert_eq!(fused([4097.0, 4097.0, 1e-30]), [16_785_410.0; LANES]);
        // The product is just under half of the least denormal, so the addend stays as it is.
        let (scale, odd) = (f32::from_bits(52 << 23), f32::from_bits(0x40_0001));
        let [a, b] = [1.0 + f32::EPSILON, 1.0 - f32::EPSILON].map(|it| it * scale);
        assert_eq!(fused([a, b, odd]), [odd; LANES]);
    }
}
