//! A straight line of primitives: what a code generator gets, for a loop's body or a single call.
//!
//! Sanitising every result would cost as much as computing it. So a line *watches* its inputs
//! instead, and gives up unless they are all below [`BOUND`]. From that bound it follows that most
//! operations cannot overflow. A chain that still might is watched at its end, since an overflow
//! survives `+ - *`. A line that gives up has changed nothing that it reads, and its work is then
//! done exactly: a loop's by kernels, and a call's by a second line that sanitises each result.

mod call;
mod lanes;
mod packed_trig;
mod passes;
mod recorder;
mod stage;

use std::fmt;

use crate::ir::{Guard, Table, snake_case};
use crate::math::{Lanes, Op};
use crate::value::cell::Cell;

/// 2^40: far above what real content computes with, and low enough for a product of three.
pub(crate) const BOUND: f32 = (1_u64 << 40) as f32;

/// How many watches add to one sum. Each waits for the one before, so a long chain holds up the CPU.
pub(crate) const CHECKS_PER_SUM: usize = 8;

/// What the instruction at this index defines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Value(pub u32);

impl Value {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Address {
    /// In a loop: the rows at hand behind a schedule's entry, or a vector of rows after those.
    Rows { entry: u32, vector: u32 },
    /// In a loop: one of the schedule's uniforms.
    Uniform(u32),
    /// In a call: a cell of the context.
    Slot(u32),
    /// In a call: one of a group's outputs.
    Output(u32),
    /// In a call: a number in the host's record.
    Field(u32),
}

/// Defines the primitives, each as the method of [`Lanes`] that it stands for.
macro_rules! primitives {
    ($($name:ident $(($count:ident))? [$($operand:ident),*] = $meaning:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Primitive {
            $($name $((primitives!(@type $count)))?,)*
        }

        impl Primitive {
            pub fn arity(self) -> usize {
                match self {
                    $(Self::$name { .. } => [$(stringify!($operand)),*].len(),)*
                }
            }

            pub fn apply<L: Lanes>(self, operands: [L; 3]) -> L {
                match self {
                    $(Self::$name $(($count))? => {
                        let [$($operand),*, ..] = operands;
                        $meaning
                    })*
                }
            }
        }
    };
    (@type $count:ident) => { u8 };
}

primitives! {
    Add [a, b] = a + b;
    Subtract [a, b] = a - b;
    Multiply [a, b] = a * b;
    Divide [a, b] = a / b;
    Rest [a, count, unit] = a.rest(count, unit);
    AtMost [a, b] = a.at_most(b);
    AtLeast [a, b] = a.at_least(b);
    WithinOne [x] = x.within_one();
    Sanitise [x] = x.sanitise();
    Sqrt [x] = x.sqrt();
    Floor [x] = x.floor();
    Ceil [x] = x.ceil();
    Trunc [x] = x.trunc();
    Less [a, b] = a.less(b);
    LessOrEqual [a, b] = a.less_or_equal(b);
    Equal [a, b] = a.equal(b);
    Unequal [a, b] = a.unequal(b);
    SameBits [a, b] = a.same_bits(b);
    GreaterBits [a, b] = a.greater_bits(b);
    And [a, b] = a.and(b);
    NotAnd [a, b] = a.not().and(b);
    Or [a, b] = a.or(b);
    Xor [a, b] = a.xor(b);
    Select [mask, then, otherwise] = mask.select(then, otherwise);
    WrappingAdd [a, b] = a.wrapping_add(b);
    WrappingSubtract [a, b] = a.wrapping_sub(b);
    WrappingMultiply [a, b] = a.wrapping_mul(b);
    ShiftLeft(count) [x] = x.shift_left(count.into());
    ShiftRight(count) [x] = x.shift_right(count.into());
    IntegerToFloat [x] = x.integer_to_float();
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Inst {
    Constant(Cell),
    Load(Address),
    /// Operands past the arity repeat the first.
    Apply(Primitive, [Value; 3]),
    /// Picks from a table. The position is a number within it, whatever the line was given.
    Lookup(u32, Value),
    /// A wide operation. Only a call has these.
    Call(Op, [Value; 3]),
    /// The second value in the lanes of this set, and the first in the rest. Only a call has these
    /// two, and its values are otherwise the same in all four lanes.
    Blend(u8, [Value; 2]),
    /// One lane in all four.
    Broadcast(u8, Value),
    Store(Address, Value),
    /// Makes the `Check` fail unless the value's magnitude is below [`BOUND`]. Many values near
    /// that bound may fail it too.
    CheckRange(Value),
    /// Gives up if a watch says so. There is at most one, after the last watch.
    BailOut,
    /// Gives up unless the guard holds. Only a call has these, and first of all.
    Guard(Guard),
    /// Ends a call.
    Return(Value),
}

impl Inst {
    pub fn operands(&self) -> &[Value] {
        match self {
            Self::Apply(primitive, operands) => &operands[..primitive.arity()],
            Self::Call(op, operands) => &operands[..op.arity()],
            Self::Blend(_, operands) => operands,
            Self::Broadcast(_, value)
            | Self::Lookup(_, value)
            | Self::Store(_, value)
            | Self::CheckRange(value)
            | Self::Return(value) => std::slice::from_ref(value),
            Self::Constant(_) | Self::Load(_) | Self::BailOut | Self::Guard(_) => &[],
        }
    }

    fn map_operands(self, map: impl Fn(Value) -> Value) -> Self {
        match self {
            Self::Apply(primitive, operands) => Self::Apply(primitive, operands.map(map)),
            Self::Call(op, operands) => Self::Call(op, operands.map(map)),
            Self::Lookup(table, position) => Self::Lookup(table, map(position)),
            Self::Blend(lanes, operands) => Self::Blend(lanes, operands.map(map)),
            Self::Broadcast(lane, value) => Self::Broadcast(lane, map(value)),
            Self::Store(address, value) => Self::Store(address, map(value)),
            Self::CheckRange(value) => Self::CheckRange(map(value)),
            Self::Return(value) => Self::Return(map(value)),
            Self::Constant(_) | Self::Load(_) | Self::BailOut | Self::Guard(_) => self,
        }
    }

    /// Whether its value is in memory for as long as the line runs, and so needs no register.
    pub fn is_invariant(self) -> bool {
        matches!(self, Self::Constant(_) | Self::Load(Address::Uniform(_)))
    }

    fn is_effect(self) -> bool {
        matches!(
            self,
            Self::Store(..)
                | Self::CheckRange(_)
                | Self::BailOut
                | Self::Guard(_)
                | Self::Return(_)
        )
    }
}

#[derive(Clone, Default)]
pub(crate) struct Lir {
    pub insts: Vec<Inst>,
    pub tables: Vec<Table>,
}

/// A single call: a quick line and, if that may give up for a watch, an exact one to run then.
pub(crate) struct CallLir {
    pub speculative: Lir,
    pub exact: Option<Lir>,
}

impl Lir {
    fn push(&mut self, inst: Inst) -> Value {
        self.insts.push(inst);
        Value(self.insts.len() as u32 - 1)
    }
}

impl fmt::Display for Lir {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, inst) in self.insts.iter().enumerate() {
            if !inst.is_effect() {
                write!(f, "v{index} = ")?;
            }
            match inst {
                Inst::Constant(cell) if cell.float().is_normal() => write!(f, "{:?}", cell.float()),
                Inst::Constant(cell) => write!(f, "{:#x}", cell.bits()),
                Inst::Load(address) => write!(f, "load {address}"),
                Inst::Apply(primitive, _) => write!(f, "{}", snake_case(primitive)),
                Inst::Lookup(table, _) => write!(f, "lookup table{table}"),
                Inst::Call(op, _) => write!(f, "call {}", snake_case(op)),
                Inst::Blend(lanes, _) => write!(f, "blend {lanes:04b}"),
                Inst::Broadcast(lane, _) => write!(f, "broadcast {lane}"),
                Inst::Store(address, _) => write!(f, "store {address}"),
                Inst::CheckRange(_) => write!(f, "check_range"),
                Inst::BailOut => write!(f, "bail_out"),
                Inst::Guard(guard) => write!(f, "guard slot{}", guard.slot),
                Inst::Return(_) => write!(f, "return"),
            }?;
            inst.operands()
                .iter()
                .try_for_each(|operand| write!(f, " v{}", operand.0))?;
            writeln!(f)?;
        }
        Ok(())
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rows { entry, vector: 0 } => write!(f, "entry{entry}"),
            Self::Rows { entry, vector } => write!(f, "entry{entry}+{vector}"),
            Self::Uniform(uniform) => write!(f, "u{uniform}"),
            Self::Slot(slot) => write!(f, "slot{slot}"),
            Self::Output(output) => write!(f, "output{output}"),
            Self::Field(field) => write!(f, "field{field}"),
        }
    }
}
