//! The few primitives in which every inline operation is written.

use std::ops::{Add, Div, Mul, Neg, Sub};

/// One or more 32-bit lanes: an `f32`, or a vector in code that Cranelift is building.
///
/// A comparison gives a mask, with every bit of a lane set where it holds.
pub(crate) trait Lanes:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// `value` in every lane. `self` only says where the lanes live.
    fn splat(self, value: f32) -> Self;

    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    fn floor(self) -> Self;
    fn ceil(self) -> Self;
    fn trunc(self) -> Self;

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
    fn wrapping_mul(self, other: Self) -> Self;
    fn shift_right(self, count: u32) -> Self;
    fn integer_to_float(self) -> Self;
}

#[inline(always)]
fn mask(holds: bool) -> f32 {
    f32::from_bits(u32::from(holds).wrapping_neg())
}

/// Implements methods of [`Lanes`] as one-liners that always inline, as kernels need to vectorise.
macro_rules! inline {
    ($(fn $name:ident($($parameter:tt)*) = $body:expr;)*) => {
        $(
            #[inline(always)]
            fn $name($($parameter)*) -> f32 {
                $body
            }
        )*
    };
}

impl Lanes for f32 {
    inline! {
        fn splat(self, value: f32) = value;
        fn abs(self) = f32::abs(self);
        fn sqrt(self) = f32::sqrt(self);
        fn floor(self) = f32::floor(self);
        fn ceil(self) = f32::ceil(self);
        fn trunc(self) = f32::trunc(self);
        fn less(self, other: f32) = mask(self < other);
        fn less_or_equal(self, other: f32) = mask(self <= other);
        fn equal(self, other: f32) = mask(self == other);
        fn unequal(self, other: f32) = mask(self != other);
        fn same_bits(self, other: f32) = mask(self.to_bits() == other.to_bits());
        fn greater_bits(self, other: f32) = mask(self.to_bits() as i32 > other.to_bits() as i32);
        fn and(self, other: f32) = f32::from_bits(self.to_bits() & other.to_bits());
        fn or(self, other: f32) = f32::from_bits(self.to_bits() | other.to_bits());
        fn xor(self, other: f32) = f32::from_bits(self.to_bits() ^ other.to_bits());
        fn not(self) = f32::from_bits(!self.to_bits());
        fn select(self, then: f32, otherwise: f32) = self.and(then).or(self.not().and(otherwise));
        fn wrapping_add(self, other: f32) = f32::from_bits(self.to_bits().wrapping_add(other.to_bits()));
        fn wrapping_mul(self, other: f32) = f32::from_bits(self.to_bits().wrapping_mul(other.to_bits()));
        fn shift_right(self, count: u32) = f32::from_bits(self.to_bits() >> count);
        fn integer_to_float(self) = self.to_bits() as i32 as f32;
    }
}
