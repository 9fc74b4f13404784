//! Vectors of composed numbers.

use std::array;
use std::ops::{Add, Mul, Neg, Sub};

use crate::ir::compose::{Number, Operand, Truth};
use crate::math::Op;

#[derive(Clone, Copy)]
pub struct Vector<'c>(pub [Number<'c>; 3]);

impl<'c> Vector<'c> {
    pub fn zip(self, other: Self, join: impl Fn(Number<'c>, Number<'c>) -> Number<'c>) -> Self {
        Self(array::from_fn(|axis| join(self.0[axis], other.0[axis])))
    }

    pub fn dot(self, other: Self) -> Number<'c> {
        let [x, y, z] = self.zip(other, Mul::mul).0;
        x + y + z
    }

    pub fn cross(self, other: Self) -> Self {
        let (a, b) = (self.0, other.0);
        Self([(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i]))
    }

    pub fn length(self) -> Number<'c> {
        self.dot(self).map(Op::Sqrt)
    }

    /// At length 1. Zero stays zero, since a division by 0 gives 0.
    pub fn unit(self) -> Self {
        self * (1.0 / self.length())
    }

    /// At length 1, or `fallback` if it has no direction.
    pub fn unit_or(self, fallback: Self) -> Self {
        Self::select(self.dot(self).gt(1e-12), self.unit(), fallback)
    }

    pub fn select(condition: Truth<'c>, then: Self, otherwise: Self) -> Self {
        then.zip(otherwise, |a, b| condition.select(a, b))
    }

    /// The vector that has these parts along `axes`.
    pub fn along(self, [x, y, z]: [Self; 3]) -> Self {
        x * self.0[0] + y * self.0[1] + z * self.0[2]
    }
}

impl Add for Vector<'_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip(other, Add::add)
    }
}

impl Sub for Vector<'_> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip(other, Sub::sub)
    }
}

impl<'c, T: Operand<'c>> Mul<T> for Vector<'c> {
    type Output = Self;

    fn mul(self, factor: T) -> Self {
        Self(self.0.map(|part| part * factor))
    }
}

impl Neg for Vector<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        Self(self.0.map(Neg::neg))
    }
}
