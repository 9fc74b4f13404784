//! What each operation computes. Nothing here uses the system's libm, and a CPU without a fused
//! multiply-add emulates it exactly, so every back end on every CPU gets the same bits.

#[cfg(test)]
mod accuracy;
mod cells;
mod easing;
mod exponential;
mod formulas;
mod inverse_trig;
mod lanes;
mod ops;
mod polynomial;
pub(crate) mod power;
mod random;
mod remainder;
mod scalar;
mod table;
mod trig;
mod unfused;

use std::f32::consts::{E, PI};

use crate::base::dialect::Rules;

pub(crate) use cells::without_negative_zero;
pub(crate) use formulas::{MAX_PASSES, sanitise_one};
pub(crate) use lanes::Lanes;
pub(crate) use lanes::constant_operands;
pub(crate) use ops::{Definition, Op, Visitor};
#[cfg(target_arch = "x86_64")]
pub(crate) use scalar::Fused;
pub(crate) use scalar::Scalar;
pub(crate) use unfused::Unfused;

/// What is known about the 32 bits in a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    /// A finite `f32`.
    Number,
    /// A mask: all ones or all zeros.
    Boolean,
    String,
    Resource,
    /// Any cell. Numbers, strings and resources are cells as they stand.
    Any,
    /// An integer of the random number generator.
    Bits,
}

impl Type {
    /// The type of a register that holds a value of either type.
    pub fn join(self, other: Type) -> Type {
        if self == other { self } else { Type::Any }
    }
}

/// A name in the `math` namespace.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Function {
    name: &'static str,
    pub kind: FunctionKind,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum FunctionKind {
    Constant(f32),
    Pure(Op),
    /// One draw, which the operation places between two bounds.
    Random(Op),
    /// The sum of a number of such draws.
    Dice(Op),
}

/// The names that are not one row of the table of operations.
const SPECIAL: [(&str, FunctionKind); 6] = [
    ("pi", FunctionKind::Constant(PI)),
    ("e", FunctionKind::Constant(E)),
    ("random", FunctionKind::Random(Op::Between)),
    ("random_integer", FunctionKind::Random(Op::IntegerBetween)),
    ("die_roll", FunctionKind::Dice(Op::Between)),
    ("die_roll_integer", FunctionKind::Dice(Op::IntegerBetween)),
];

impl Function {
    /// Looks up a name given without its namespace.
    pub fn find(name: &str) -> Option<Function> {
        match Op::named(name) {
            Some(op) => Self::pure(op),
            None => Self::special().find(|function| function.name == name),
        }
    }

    pub fn all() -> impl Iterator<Item = Function> {
        let pure = Op::ALL.iter().filter_map(|&op| Self::pure(op));
        pure.chain(Self::special())
    }

    fn pure(op: Op) -> Option<Function> {
        let kind = FunctionKind::Pure(op);
        op.name().map(|name| Function { name, kind })
    }

    fn special() -> impl Iterator<Item = Function> {
        SPECIAL
            .into_iter()
            .map(|(name, kind)| Function { name, kind })
    }

    pub fn name(self) -> &'static str {
        self.name
    }

    pub fn arity(self) -> usize {
        match self.kind {
            FunctionKind::Constant(_) => 0,
            FunctionKind::Pure(op) => op.arity(),
            FunctionKind::Random(_) => 2,
            FunctionKind::Dice(_) => 3,
        }
    }

    /// The function's value on constant arguments, unless it is random or their count is wrong.
    pub fn constant(self, arguments: &[f32], rules: &Rules) -> Option<f32> {
        match self.kind {
            _ if arguments.len() != self.arity() => None,
            FunctionKind::Constant(value) => Some(value),
            FunctionKind::Pure(op) => Some(op.under(rules).apply_to(|index| arguments[index])),
            FunctionKind::Random(_) | FunctionKind::Dice(_) => None,
        }
    }
}
