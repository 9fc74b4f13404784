//! Lanes that compute nothing and record each primitive, so that an operation's one definition
//! writes its own LIR.

use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Neg, Sub};

use super::recorder::Recorder;
use super::{Primitive, Value};
use crate::math::{Lanes, Op, constant_operands};
use crate::value::cell::Cell;

#[derive(Clone, Copy)]
struct Recorded<'a, 'r> {
    value: Value,
    recorder: &'a RefCell<&'r mut Recorder>,
}

impl Recorder {
    /// Records the primitives of an operation, unless it is out of line.
    pub(super) fn expand(&mut self, op: Op, operands: [Value; 3]) -> Option<Value> {
        let recorder = &RefCell::new(self);
        let result = op.on_lanes(operands.map(|value| Recorded { value, recorder }))?;
        Some(result.value)
    }
}

impl Recorded<'_, '_> {
    fn record(self, primitive: Primitive, others: &[Self]) -> Self {
        let other = |index: usize| others.get(index).unwrap_or(&self).value;
        let operands = [self.value, other(0), other(1)];
        Self {
            value: self.recorder.borrow_mut().primitive(primitive, operands),
            ..self
        }
    }
}

/// Implements methods that are one primitive each.
macro_rules! methods {
    ($($method:ident($($operand:ident),*) = $primitive:ident;)*) => {
        $(
            fn $method(self, $($operand: Self),*) -> Self {
                self.record(Primitive::$primitive, &[$($operand),*])
            }
        )*
    };
}

macro_rules! operators {
    ($($operator:ident: $method:ident = $primitive:ident;)*) => {
        $(
            impl $operator for Recorded<'_, '_> {
                type Output = Self;

                methods! { $method(other) = $primitive; }
            }
        )*
    };
}

operators! {
    Add: add = Add;
    Sub: sub = Subtract;
    Mul: mul = Multiply;
    Div: div = Divide;
}

constant_operands!(Recorded<'_, '_>);

impl Neg for Recorded<'_, '_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.xor(self.splat(-0.0))
    }
}

impl Lanes for Recorded<'_, '_> {
    methods! {
        sqrt() = Sqrt;
        floor() = Floor;
        ceil() = Ceil;
        trunc() = Trunc;
        mul_add(factor, addend) = MulAdd;
        less(other) = Less;
        less_or_equal(other) = LessOrEqual;
        equal(other) = Equal;
        unequal(other) = Unequal;
        same_bits(other) = SameBits;
        greater_bits(other) = GreaterBits;
        and(other) = And;
        or(other) = Or;
        xor(other) = Xor;
        select(then, otherwise) = Select;
        wrapping_add(other) = WrappingAdd;
        wrapping_sub(other) = WrappingSubtract;
        wrapping_mul(other) = WrappingMultiply;
        integer_to_float() = IntegerToFloat;
        at_most(high) = AtMost;
        at_least(low) = AtLeast;
        sanitise() = Sanitise;
    }

    fn splat(self, value: f32) -> Self {
        Self {
            value: self.recorder.borrow_mut().constant(Cell::from_float(value)),
            ..self
        }
    }

    fn abs(self) -> Self {
        self.and(self.splat(f32::from_bits(u32::MAX >> 1)))
    }

    fn not(self) -> Self {
        self.xor(self.splat(Cell::TRUE.float()))
    }

    fn shift_left(self, count: u32) -> Self {
        self.record(Primitive::ShiftLeft(count as u8), &[])
    }

    fn shift_right(self, count: u32) -> Self {
        self.record(Primitive::ShiftRight(count as u8), &[])
    }
}
