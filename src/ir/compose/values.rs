//! The values of a function in the making, and their operators.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use super::Composer;
use crate::ir::{Inst, Place, Reg};
use crate::math::{Op, Type};
use crate::value::cell::Cell;

macro_rules! values {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub(crate) struct $name<'c> {
            composer: &'c Composer,
            pub(super) reg: Reg,
        }

        impl<'c> $name<'c> {
            pub(super) fn new(composer: &'c Composer, reg: Reg) -> Self {
                Self { composer, reg }
            }
        }
    )*};
}

values! {
    /// A finite number. As in Molang, whatever would overflow or be undefined is 0.
    Number;
    /// A condition. `&`, `|` and `!` evaluate both sides.
    Truth;
    /// A value of any kind.
    Any;
}

/// A number that can be assigned, and so can carry a value out of a conditional.
#[derive(Clone, Copy)]
pub(crate) struct Local<'c> {
    pub(super) composer: &'c Composer,
    pub(super) place: Place,
}

impl<'c> Local<'c> {
    pub fn get(self) -> Number<'c> {
        let c = self.composer;
        // One that was made within a conditional is unset in the lanes that skip that.
        Number::new(c, c.push(Inst::ReadNumber(self.place), Type::Number))
    }

    pub fn set(self, value: Number) {
        (self.composer).push(Inst::Write(self.place, value.reg), Type::Any);
    }
}

/// A [`Number`] or an `f32`.
pub(crate) trait Operand<'c>: Copy {
    fn into_number(self, composer: &'c Composer) -> Number<'c>;
}

impl<'c> Operand<'c> for Number<'c> {
    fn into_number(self, _: &'c Composer) -> Self {
        self
    }
}

impl<'c> Operand<'c> for f32 {
    fn into_number(self, composer: &'c Composer) -> Number<'c> {
        let constant = Inst::Const(Cell::from(self));
        Number::new(composer, composer.push(constant, Type::Number))
    }
}

macro_rules! arithmetic {
    ($($operator:ident $method:ident $op:ident;)*) => {$(
        impl<'c, T: Operand<'c>> $operator<T> for Number<'c> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                Self::new(self.composer, self.with(Op::$op, other))
            }
        }

        impl<'c> $operator<Number<'c>> for f32 {
            type Output = Number<'c>;

            fn $method(self, other: Number<'c>) -> Number<'c> {
                self.into_number(other.composer).$method(other)
            }
        }
    )*};
}

arithmetic! {
    Add add Add;
    Sub sub Subtract;
    Mul mul Multiply;
    Div div Divide;
}

impl Neg for Number<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.map(Op::Negate)
    }
}

impl<'c> Number<'c> {
    /// Its value, if that is constant.
    pub fn known(self) -> Option<f32> {
        self.composer.known(self.reg).map(Cell::number)
    }

    pub fn composer(self) -> &'c Composer {
        self.composer
    }

    pub fn any(self) -> Any<'c> {
        Any::new(self.composer, self.reg)
    }

    /// An operation on one number, such as `Op::Floor` or `Op::Sin`, which takes degrees.
    pub fn map(self, op: Op) -> Self {
        self.composer.math(op, &[self])
    }

    pub fn min(self, other: impl Operand<'c>) -> Self {
        Self::new(self.composer, self.with(Op::Min, other))
    }

    pub fn max(self, other: impl Operand<'c>) -> Self {
        Self::new(self.composer, self.with(Op::Max, other))
    }

    pub fn clamp(self, low: impl Operand<'c>, high: impl Operand<'c>) -> Self {
        let c = self.composer;
        c.math(Op::Clamp, &[self, low.into_number(c), high.into_number(c)])
    }

    /// From this number at 0 to `end` at 1.
    pub fn lerp(self, end: impl Operand<'c>, fraction: impl Operand<'c>) -> Self {
        (end.into_number(self.composer) - self) * fraction + self
    }

    pub fn lt(self, other: impl Operand<'c>) -> Truth<'c> {
        Truth::new(self.composer, self.with(Op::Less, other))
    }

    pub fn le(self, other: impl Operand<'c>) -> Truth<'c> {
        Truth::new(self.composer, self.with(Op::LessOrEqual, other))
    }

    pub fn gt(self, other: impl Operand<'c>) -> Truth<'c> {
        other.into_number(self.composer).lt(self)
    }

    pub fn ge(self, other: impl Operand<'c>) -> Truth<'c> {
        other.into_number(self.composer).le(self)
    }

    pub fn eq(self, other: impl Operand<'c>) -> Truth<'c> {
        Truth::new(self.composer, self.with(Op::Equal, other))
    }

    pub fn is_nonzero(self) -> Truth<'c> {
        Truth::new(self.composer, self.composer.apply(Op::NonZero, &[self.reg]))
    }

    fn with(self, op: Op, other: impl Operand<'c>) -> Reg {
        let other = other.into_number(self.composer);
        self.composer.apply(op, &[self.reg, other.reg])
    }
}

impl<'c> Truth<'c> {
    /// Whether it holds, if that is constant.
    pub fn known(self) -> Option<bool> {
        self.composer.known(self.reg).map(|mask| mask == Cell::TRUE)
    }

    /// 1 or 0.
    pub fn number(self) -> Number<'c> {
        Number::new(self.composer, self.apply(Op::ZeroOrOne, self))
    }

    pub fn select(self, then: impl Operand<'c>, otherwise: impl Operand<'c>) -> Number<'c> {
        let c = self.composer;
        let (then, otherwise) = (then.into_number(c), otherwise.into_number(c));
        Number::new(c, c.apply(Op::Select, &[self.reg, then.reg, otherwise.reg]))
    }

    fn apply(self, op: Op, other: Self) -> Reg {
        self.composer.apply(op, &[self.reg, other.reg])
    }
}

impl BitAnd for Truth<'_> {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self::new(self.composer, self.apply(Op::And, other))
    }
}

impl BitOr for Truth<'_> {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self::new(self.composer, self.apply(Op::Or, other))
    }
}

impl Not for Truth<'_> {
    type Output = Self;

    fn not(self) -> Self {
        Self::new(self.composer, self.apply(Op::Not, self))
    }
}

impl<'c> Any<'c> {
    /// Its cell, if that is constant.
    pub fn known(self) -> Option<Cell> {
        self.composer.known(self.reg)
    }

    /// 0 for whatever is no number.
    pub fn number(self) -> Number<'c> {
        let c = self.composer;
        match c.ty(self.reg) {
            Type::Number => Number::new(c, self.reg),
            _ => Number::new(c, c.apply(Op::AsNumber, &[self.reg])),
        }
    }

    /// As `?` has it, so that a string with text is true.
    pub fn is_true(self) -> Truth<'c> {
        match self.composer.ty(self.reg) {
            Type::Number => self.number().is_nonzero(),
            _ => self.inspect(Op::Truthy, self),
        }
    }

    /// Whether it is this very cell. A value that is too large for a cell is none.
    pub fn is(self, cell: Cell) -> Truth<'c> {
        let c = self.composer;
        Truth::new(
            c,
            c.apply(Op::SameCell, &[self.reg, c.constant_cell(cell).reg]),
        )
    }

    fn inspect(self, op: Op, other: Self) -> Truth<'c> {
        Truth::new(
            self.composer,
            self.composer.inspect(op, [self.reg, other.reg]),
        )
    }
}
