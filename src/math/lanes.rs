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
    /// `self - count * unit` with one rounding, for when the true result is itself an `f32`.
    fn rest(self, count: Self, unit: Self) -> Self;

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

    /// `self`, which must not be NaN, held between -1 and 1.
    #[inline(always)]
    fn within_one(self) -> Self {
        self.at_least(self.splat(-1.0)).at_most(self.splat(1.0))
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
        fn rest(self, count: f32, unit: f32) = (f64::from(self) - f64::from(count) * f64::from(unit)) as f32;
        fn at_most(self, high: f32) = if self < high { self } else { high };
        fn at_least(self, low: f32) = if self > low { self } else { low };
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
        fn wrapping_sub(self, other: f32) = f32::from_bits(self.to_bits().wrapping_sub(other.to_bits()));
        fn shift_left(self, count: u32) = f32::from_bits(self.to_bits() << count);
        fn shift_right(self, count: u32) = f32::from_bits(self.to_bits() >> count);
        fn integer_to_float(self) = self.to_bits() as i32 as f32;
    }
}

/// Implements `+ - * /` with an `f32` on the right, for lanes that have them with their own kind.
#[cfg(feature = "jit")]
macro_rules! constant_operands {
    ($lanes:ty) => {
        $crate::math::constant_operands!($lanes: Add add, Sub sub, Mul mul, Div div);
    };
    ($lanes:ty: $($operator:ident $method:ident),*) => {
        $(
            impl std::ops::$operator<f32> for $lanes {
                type Output = Self;

                fn $method(self, constant: f32) -> Self {
                    std::ops::$operator::$method(self, self.splat(constant))
                }
            }
        )*
    };
}

#[cfg(feature = "jit")]
pub(crate) use constant_operands;
