//! Vectors of three parts, over plain numbers and over those of a function in the making.

use std::array;
use std::ops::{Add, Mul, Neg, Sub};

use crate::ir::compose::{Number, Truth};
use crate::math::Op;

/// An `f32`, a composed number, or the lanes of a SIMD register.
pub(super) trait Scalar:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Neg<Output = Self>
{
}

impl<T: Copy + Add<Output = T> + Sub<Output = T> + Mul<Output = T> + Neg<Output = T>> Scalar for T {}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Vec3<T = f32>(pub [T; 3]);

impl<T: Scalar> Vec3<T> {
    #[inline(always)]
    pub fn zip(self, other: Self, join: impl Fn(T, T) -> T) -> Self {
        Self(array::from_fn(|axis| join(self.0[axis], other.0[axis])))
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> T {
        let (Self([a, b, c]), Self([x, y, z])) = (self, other);
        a * x + b * y + c * z
    }

    #[inline]
    pub fn cross(self, other: Self) -> Self {
        let (a, b) = (self.0, other.0);
        Self([(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i]))
    }

    /// The vector that has these parts along `axes`.
    #[inline]
    pub fn along(self, [x, y, z]: [Self; 3]) -> Self {
        x * self.0[0] + y * self.0[1] + z * self.0[2]
    }

    /// Its parts along `axes`, which are at right angles and of length 1.
    pub fn within(self, axes: [Self; 3]) -> Self {
        Self(axes.map(|axis| self.dot(axis)))
    }
}

impl Vec3 {
    pub const AXES: [Self; 3] = [
        Self([1.0, 0.0, 0.0]),
        Self([0.0, 1.0, 0.0]),
        Self([0.0, 0.0, 1.0]),
    ];

    /// With 0 for each part that is not finite.
    #[inline]
    pub fn finite(parts: [f32; 3]) -> Self {
        Self(parts.map(|part| if part.is_finite() { part } else { 0.0 }))
    }

    #[inline]
    pub fn length(self) -> f32 {
        self.dot(self).sqrt()
    }

    /// At length 1, if it has a direction.
    #[inline]
    pub fn normalised(self) -> Option<Self> {
        let length = self.length();
        let parts = self.0.map(|part| part / length);
        length.is_normal().then_some(Self(parts))
    }
}

impl<'c> Vec3<Number<'c>> {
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
}

impl<T: Scalar> Add for Vec3<T> {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        self.zip(other, Add::add)
    }
}

impl<T: Scalar> Sub for Vec3<T> {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self.zip(other, Sub::sub)
    }
}

impl<T: Mul<F, Output = T>, F: Copy> Mul<F> for Vec3<T> {
    type Output = Self;

    #[inline]
    fn mul(self, factor: F) -> Self {
        Self(self.0.map(|part| part * factor))
    }
}

impl<T: Scalar> Neg for Vec3<T> {
    type Output = Self;

    fn neg(self) -> Self {
        Self(self.0.map(Neg::neg))
    }
}
