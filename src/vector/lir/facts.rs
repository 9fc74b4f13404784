//! Range analysis: what is known of each value, provided that the code does not bail out.

use super::Primitive;
use crate::math::Lanes;
use crate::value::cell::Cell;

pub(super) const SIGN: Cell = Cell::from_float(-0.0);
const ALL_BUT_SIGN: Cell = Cell::from_bits(u32::MAX >> 1);

#[derive(Clone, Copy)]
pub(super) struct Facts {
    pub constant: Option<Cell>,
    /// Its greatest magnitude, or infinity if it may be no number.
    pub bound: f32,
    /// It comes from `+ - *`, which leave it finite unless something rare has happened.
    pub is_arithmetic: bool,
    /// Sanitising was left out, here or before, so it needs a range check before it is relied on.
    pub is_unchecked: bool,
    pub may_be_negative_zero: bool,
    /// It is 0, or else at least 1e-28 in magnitude.
    pub is_never_tiny: bool,
}

impl Facts {
    pub const NONE: Self = Self::within(f32::INFINITY);

    pub const fn within(bound: f32) -> Self {
        Self {
            constant: None,
            bound: if bound <= f32::MAX {
                bound
            } else {
                f32::INFINITY
            },
            is_arithmetic: false,
            is_unchecked: false,
            may_be_negative_zero: true,
            is_never_tiny: false,
        }
    }

    pub fn of_constant(cell: Cell) -> Self {
        Self {
            constant: Some(cell),
            may_be_negative_zero: cell == SIGN,
            ..Self::within(cell.float().abs())
        }
    }

    pub fn is_finite(self) -> bool {
        self.bound <= f32::MAX
    }

    pub fn is_constant_and(self, holds: impl Fn(f32) -> bool) -> bool {
        self.constant.is_some_and(|cell| holds(cell.float()))
    }

    /// The facts of a primitive that propagates an overflow, and so may take unchecked operands.
    pub fn if_propagating(primitive: Primitive, [a, b, c]: [Self; 3]) -> Option<Self> {
        // Rounding is monotonic, so the operation on the bounds is a bound on the operation.
        let arithmetic = |bound: f32| Self {
            is_arithmetic: true,
            is_unchecked: a.is_unchecked || b.is_unchecked || c.is_unchecked,
            ..Self::within(bound)
        };
        let is_number = |facts: Self| facts.is_unchecked || facts.is_finite();
        Some(match (primitive, b.constant) {
            (Primitive::Add | Primitive::Subtract, _) => {
                // A sum that cancels is +0. With a tiny term it might instead be flushed to -0.
                let is_sizeable = |term: Self| term.is_constant_and(|it| it.abs() > 1e-20);
                let is_never_tiny = is_sizeable(a) || is_sizeable(b);
                Self {
                    may_be_negative_zero: !is_never_tiny,
                    is_never_tiny,
                    ..arithmetic(a.bound + b.bound)
                }
            }
            (Primitive::Multiply, _) => {
                // Such a product keeps the sign of a zero, and does not underflow.
                let keeps_zero = |x: Self, factor: Self| {
                    x.is_never_tiny
                        && !x.may_be_negative_zero
                        && factor.is_constant_and(|it| it > 1e-9)
                };
                Self {
                    may_be_negative_zero: !keeps_zero(a, b) && !keeps_zero(b, a),
                    ..arithmetic(a.bound * b.bound)
                }
            }
            (Primitive::MulAdd | Primitive::MulSubtract | Primitive::NegatedMulAdd, _) => {
                arithmetic(Lanes::mul_add(a.bound, b.bound, c.bound))
            }
            (Primitive::Divide, Some(divisor)) if divisor.float().is_normal() => {
                arithmetic(a.bound / b.bound)
            }
            (Primitive::Xor, Some(SIGN)) => Self {
                may_be_negative_zero: true,
                ..a
            },
            (Primitive::And, Some(ALL_BUT_SIGN)) => Self {
                may_be_negative_zero: false,
                ..a
            },
            (Primitive::Select, _) if is_number(b) && is_number(c) => Self {
                is_unchecked: b.is_unchecked || c.is_unchecked,
                may_be_negative_zero: b.may_be_negative_zero || c.may_be_negative_zero,
                ..Self::within(b.bound.max(c.bound))
            },
            _ => return None,
        })
    }

    /// The facts of any other primitive, whose operands have been checked.
    pub fn of(primitive: Primitive, [a, b, _]: [Self; 3]) -> Self {
        match primitive {
            Primitive::AtMost | Primitive::AtLeast => Self {
                may_be_negative_zero: a.may_be_negative_zero || b.may_be_negative_zero,
                ..Self::within(a.bound.max(b.bound))
            },
            // Clearing bits never makes a number larger.
            Primitive::And => Self {
                may_be_negative_zero: ![a, b]
                    .iter()
                    .any(|it| it.is_constant_and(f32::is_sign_positive)),
                ..Self::within(a.bound.min(b.bound))
            },
            Primitive::NotAnd => Self::within(b.bound),
            Primitive::Floor | Primitive::Ceil | Primitive::Trunc => Self::within(a.bound + 1.0),
            Primitive::Sanitise => Self::within(f32::MAX),
            Primitive::IntegerToFloat => Self::within(-(i32::MIN as f32)),
            _ => Self::NONE,
        }
    }
}
