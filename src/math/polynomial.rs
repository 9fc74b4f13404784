//! Polynomials and rounding that vectorise, and give the same bits on
//! every CPU.
//!
//! Every set of coefficients in `math` is a minimax fit. To derive one again, run Lawson's
//! iteration (least squares, each weight multiplied by its point's error after every round) on
//! 2,000 Chebyshev nodes, with the function, interval and kind of error that its comment gives.
//! For f32 coefficients, round the lowest, fit the others again, and repeat.

use std::ops::{Add, Mul};

use super::lanes::Lanes;

/// 2^23, from where every f32 is a whole number.
pub(super) const ALL_WHOLE: f32 = 8_388_608.0;

/// Adding this rounds a number within ±2^22 to a whole one, and leaves that in the low bits of the
/// sum. `round` would be a library call on baseline x86-64, and a cast to an integer does not
/// vectorise.
pub(super) const ROUNDER: f32 = 1.5 * ALL_WHOLE;

/// The whole number nearest to `x`, which must not be negative. Halves go to the even one.
#[inline(always)]
pub(super) fn nearest_whole<L: Lanes>(x: L) -> L {
    x.less(x.splat(ALL_WHOLE))
        .select((x + ALL_WHOLE) - ALL_WHOLE, x)
}

/// `x` held between `low` and `high`, one instruction a bound. NaN becomes `low`.
#[inline(always)]
pub(super) fn confine<L: Lanes>(x: L, low: f32, high: f32) -> L {
    x.at_least(x.splat(low)).at_most(x.splat(high))
}

/// c0 + c1 x + c2 x² + … by Horner's scheme, with one rounding for each term.
#[inline(always)]
pub(super) fn horner<L: Lanes, const N: usize>(x: L, coefficients: [f32; N]) -> L {
    let mut sum = x.splat(coefficients[N - 1]);
    for index in (0..N - 1).rev() {
        sum = sum.mul_add(x, x.splat(coefficients[index]));
    }
    sum
}

/// c0 + c1 x + c2 x² + c3 x³ by Estrin's scheme, whose two halves run side by side.
#[inline(always)]
pub(super) fn cubic<T, C>(x: T, [c0, c1, c2, c3]: [C; 4]) -> T
where
    T: Copy + Add<Output = T> + Mul<Output = T> + Add<C, Output = T> + Mul<C, Output = T>,
{
    (x * c1 + c0) + (x * c3 + c2) * (x * x)
}
