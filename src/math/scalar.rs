//! One lane, as the interpreter, constant folding and the kernels compute it.

use super::lanes::Lanes;

/// An `f32`, or a wrapper of one that gives the same bits with other instructions.
pub(crate) trait Scalar: Lanes {
    /// Whether a fused multiply-add is one instruction.
    const HAS_FMA: bool;

    fn new(number: f32) -> Self;
    fn get(self) -> f32;
    fn fused_mul_add(a: f32, b: f32, c: f32) -> f32;
}

impl Scalar for f32 {
    const HAS_FMA: bool = cfg!(any(target_arch = "aarch64", target_feature = "fma"));

    #[inline(always)]
    fn new(number: f32) -> Self {
        number
    }

    #[inline(always)]
    fn get(self) -> f32 {
        self
    }

    /// Without the instruction, `f32::mul_add` would call the system's libm, which is slow, and on
    /// some systems rounds twice.
    #[inline(always)]
    fn fused_mul_add(a: f32, b: f32, c: f32) -> f32 {
        match Self::HAS_FMA {
            true => a.mul_add(b, c),
            false => emulated_mul_add(a, b, c),
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[inline]
pub(super) fn has_fma() -> bool {
    is_x86_feature_detected!("fma")
}

/// A lane in code that is compiled with x86-64's FMA instructions, which not all its CPUs have.
/// Name it only in a function that has `#[target_feature(enable = "fma")]`.
#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy)]
pub(crate) struct Fused(f32);

#[cfg(target_arch = "x86_64")]
impl Scalar for Fused {
    const HAS_FMA: bool = true;

    #[inline(always)]
    fn new(number: f32) -> Self {
        Self(number)
    }

    #[inline(always)]
    fn get(self) -> f32 {
        self.0
    }

    /// In an unoptimised build `f32::mul_add` would still call libm, and MinGW's rounds twice.
    #[inline(always)]
    #[allow(unsafe_code)]
    fn fused_mul_add(a: f32, b: f32, c: f32) -> f32 {
        use std::arch::x86_64::{_mm_cvtss_f32, _mm_fmadd_ss, _mm_set_ss};
        debug_assert!(has_fma());
        // SAFETY: only functions that enable the feature name this type.
        unsafe { _mm_cvtss_f32(_mm_fmadd_ss(_mm_set_ss(a), _mm_set_ss(b), _mm_set_ss(c))) }
    }
}

/// `a * b + c` with the bits that the instruction gives, and without a branch.
///
/// The product is exact in f64. The sum is rounded to odd: towards 0, and then with its last bit
/// set if anything was lost. Rounding that to f32 is the same as rounding the true sum.
#[inline(always)]
fn emulated_mul_add(a: f32, b: f32, c: f32) -> f32 {
    let (product, addend) = (f64::from(a) * f64::from(b), f64::from(c));
    let sum = product + addend;
    // Knuth's two-sum gives the error exactly.
    let part = sum - product;
    let error = (product - (sum - part)) + (addend - part);
    let (is_too_large, is_too_small) = (error * sum < 0.0, error * sum > 0.0);
    let truncated = sum.to_bits() - u64::from(is_too_large);
    f64::from_bits(truncated | u64::from(is_too_large | is_too_small)) as f32
}

#[inline(always)]
fn mask(holds: bool) -> f32 {
    f32::from_bits(u32::from(holds).wrapping_neg())
}

/// Implements methods on a [`Scalar`] by their meaning on `f32`s. They always inline, as kernels
/// need in order to vectorise.
macro_rules! methods {
    ($($name:ident($first:ident $(, $operand:ident)* $(; $other:ident: $type:ty)?) = $body:expr;)*) => {
        $(
            #[inline(always)]
            fn $name(self $(, $operand: Self)* $(, $other: $type)?) -> Self {
                let [$first $(, $operand)*] = [self.get() $(, $operand.get())*];
                Self::new($body)
            }
        )*
    };
}

macro_rules! lanes {
    ($scalar:ty) => {
        impl Lanes for $scalar {
            methods! {
                splat(_x; value: f32) = value;
                abs(x) = f32::abs(x);
                sqrt(x) = f32::sqrt(x);
                floor(x) = f32::floor(x);
                ceil(x) = f32::ceil(x);
                trunc(x) = f32::trunc(x);
                mul_add(a, b, c) = Self::fused_mul_add(a, b, c);
                at_most(x, high) = if x < high { x } else { high };
                at_least(x, low) = if x > low { x } else { low };
                less(a, b) = mask(a < b);
                less_or_equal(a, b) = mask(a <= b);
                equal(a, b) = mask(a == b);
                unequal(a, b) = mask(a != b);
                same_bits(a, b) = mask(a.to_bits() == b.to_bits());
                greater_bits(a, b) = mask(a.to_bits() as i32 > b.to_bits() as i32);
                and(a, b) = f32::from_bits(a.to_bits() & b.to_bits());
                or(a, b) = f32::from_bits(a.to_bits() | b.to_bits());
                xor(a, b) = f32::from_bits(a.to_bits() ^ b.to_bits());
                not(x) = f32::from_bits(!x.to_bits());
                select(mask, then, otherwise) = mask.and(then).or(mask.not().and(otherwise));
                wrapping_add(a, b) = f32::from_bits(a.to_bits().wrapping_add(b.to_bits()));
                wrapping_mul(a, b) = f32::from_bits(a.to_bits().wrapping_mul(b.to_bits()));
                wrapping_sub(a, b) = f32::from_bits(a.to_bits().wrapping_sub(b.to_bits()));
                shift_left(x; count: u32) = f32::from_bits(x.to_bits() << count);
                shift_right(x; count: u32) = f32::from_bits(x.to_bits() >> count);
                integer_to_float(x) = x.to_bits() as i32 as f32;
            }
        }
    };
}

lanes!(f32);
#[cfg(target_arch = "x86_64")]
lanes!(Fused);
#[cfg(target_arch = "x86_64")]
super::constant_operands!(Fused);

macro_rules! operators {
    ($($operator:ident: $method:ident($($operand:ident),*) = $body:expr;)*) => {
        $(
            #[cfg(target_arch = "x86_64")]
            impl std::ops::$operator for Fused {
                type Output = Self;

                methods! { $method($($operand),*) = $body; }
            }
        )*
    };
}

operators! {
    Add: add(a, b) = a + b;
    Sub: sub(a, b) = a - b;
    Mul: mul(a, b) = a * b;
    Div: div(a, b) = a / b;
    Neg: neg(x) = -x;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_emulated_multiply_add_rounds_only_once() {
        // Each product is halfway between two f32s, and the addend is too small for an f64 sum.
        let halfway = [
            (4097.0, 4097.0, 16_785_408.0),
            (4097.0, 4099.0, 16_793_602.0),
        ];
        for (a, b, below) in halfway {
            for sign in [1.0, -1.0] {
                assert_eq!(
                    emulated_mul_add(sign * a, b, sign * 1e-30),
                    sign * (below + 2.0)
                );
                assert_eq!(emulated_mul_add(sign * a, b, sign * -1e-30), sign * below);
            }
        }
        assert_eq!(emulated_mul_add(4097.0, 4097.0, 0.0), 16_785_408.0);
        assert_eq!(emulated_mul_add(4097.0, 4099.0, 0.0), 16_793_604.0);
        assert_eq!(emulated_mul_add(3e38, 2.0, -3e38), 3e38);
        assert_eq!(emulated_mul_add(f32::INFINITY, 2.0, 1.0), f32::INFINITY);
    }
}
