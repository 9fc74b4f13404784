//! Four lanes as an array, which the compiler vectorises for whatever the target has.

use std::array::from_fn;
use std::ops::{Add, Mul, Neg, Sub};

use super::Simd;
use crate::value::cell::Cell;

#[derive(Clone, Copy, Debug)]
#[repr(C, align(16))]
pub(crate) struct Quad([f32; 4]);

impl Quad {
    #[inline(always)]
    pub fn new(numbers: [f32; 4]) -> Self {
        Self(numbers)
    }

    #[inline(always)]
    fn zip(self, other: Self, join: impl Fn(f32, f32) -> f32) -> Self {
        Self(from_fn(|lane| join(self.0[lane], other.0[lane])))
    }

    #[inline(always)]
    fn zip_bits(self, other: Self, join: impl Fn(u32, u32) -> u32) -> Self {
        self.zip(other, |a, b| f32::from_bits(join(a.to_bits(), b.to_bits())))
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident;)*) => {$(
        impl $operator for Quad {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, $operator::$method)
            }
        }
    )*};
}

operators! {
    Add add;
    Sub sub;
    Mul mul;
}

impl Neg for Quad {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(self.0.map(Neg::neg))
    }
}

/// Methods as one-liners that always inline.
macro_rules! inline {
    ($(fn $name:ident($($parameter:tt)*) -> $result:ty = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name($($parameter)*) -> $result {
            $body
        }
    )*};
}

impl Simd for Quad {
    const LANES: usize = 4;
    type Narrow = Self;

    inline! {
        fn narrow(self) -> Self = self;
        fn splat(self, value: f32) -> Self = Self([value; 4]);
        fn load(self, numbers: &[f32]) -> Self = Self(from_fn(|lane| numbers[..4][lane]));
        fn load_cells(self, cells: &[Cell]) -> Self = Self(from_fn(|lane| cells[..4][lane].float()));
        fn store(self, numbers: &mut [f32]) -> () = numbers[..4].copy_from_slice(&self.0);
        fn join(self, quads: [super::Quad; 4]) -> Self = self.repeat(quads[0]);
        fn repeat(self, quad: super::Quad) -> Self = Self(quad.to_array());
        fn quad(self, _index: usize) -> super::Quad = super::Quad::new(self.0);
        fn transpose(rows: [Self; 4]) -> [Self; 4] = from_fn(|at| Self(rows.map(|row| row.0[at])));
        fn interleave(values: [Self; 4]) -> [Self; 4] = values;
        fn spread(self, index: usize) -> Self = Self([self.0[index]; 4]);
        fn at_most(self, high: Self) -> Self = self.zip(high, |a, b| if a < b { a } else { b });
        fn at_least(self, low: Self) -> Self = self.zip(low, |a, b| if a > b { a } else { b });
        fn if_positive(self, then: Self, otherwise: Self) -> Self =
            Self(from_fn(|at| if self.0[at] > 0.0 { then.0[at] } else { otherwise.0[at] }));
        fn and(self, other: Self) -> Self = self.zip_bits(other, |a, b| a & b);
        fn negate_if_odd(self, parity: Self) -> Self = self.zip_bits(parity, |a, b| a ^ b << 31);
    }
}
