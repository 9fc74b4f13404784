//! The few primitives in which every inline operation is written.

use std::ops::{Add, Div, Mul, Neg, Sub};

/// One or more 32-bit lanes: an `f32`, or a value in code that is being generated.
///
/// A comparison gives a mask, with every bit of a lane set where it holds.
pub(crate) trait Lanes:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + Add<f32, Output = Self>
    + Sub<f32, Output = Self>
    + Mul<f32, Output = Self>
    + Div<f32, Output = Self>
{
    /// `value` in every lane. `self` only says where the lanes live.
    fn splat(self, value: f32) -> Self;

    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    fn floor(self) -> Self;
    fn ceil(self) -> Self;
    fn trunc(self) -> Self;
    /// `self * factor + addend`, rounded once. It is only for the insides of math functions: the
    /// products and sums that a source spells out are rounded one by one.
    fn mul_add(self, factor: Self, addend: Self) -> Self;

    fn less(self, other: Self) -> Self;
    fn less_or_equal(self, other: Self) -> Self;
    fn equal(self, other: Self) -> Self;
    fn unequal(self, other: Self) -> Self;
    fn same_bits(self, other: Self) -> Self;
    /// Compares the lanes as signed integers.
    fn greater_bits(self, other: Self) -> Self;

    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    fn not(self) -> Self;
    /// `then` where this mask is set, and `otherwise` elsewhere.
    fn select(self, then: Self, otherwise: Self) -> Self;

    // These read the lanes as integers.
    fn wrapping_add(self, other: Self) -> Self;
    fn wrapping_sub(self, other: Self) -> Self;
    fn wrapping_mul(self, other: Self) -> Self;
    fn shift_left(self, count: u32) -> Self;
    fn shift_right(self, count: u32) -> Self;
    fn integer_to_float(self) -> Self;

    // The rest are one instruction on some CPUs.

    /// The lesser of the two, and `high` if either is NaN.
    #[inline(always)]
    fn at_most(self, high: Self) -> Self {
        self.less(high).select(self, high)
    }

    /// The greater of the two, and `low` if either is NaN.
    #[inline(always)]
    fn at_least(self, low: Self) -> Self {
        low.less(self).select(self, low)
    }

    /// Turns NaN and infinity into 0.
    #[inline(always)]
    fn sanitise(self) -> Self {
        #[expect(
            clippy::eq_op,
            reason = "this is 0 for a finite number, and otherwise NaN"
        )]
        let probe = self - self;
        probe.equal(probe).and(self)
    }
}

/// Implements `+ - * /` with an `f32` on the right, for lanes that have them with their own kind.
macro_rules! constant_operands {
    ($lanes:ty) => {
        $crate::math::constant_operands!($lanes: Add add, Sub sub, Mul mul, Div div);
    };
    ($lanes:ty: $($operator:ident $method:ident),*) => {
        $(
            impl std::ops::$operator<f32> for $lanes {
                type Output = Self;

                #[inline(always)]
                fn $method(self, constant: f32) -> Self {
                    std::ops::$operator::$method(self, self.splat(constant))
                }
            }
        )*
    };
}

pub(crate) use constant_operands;
