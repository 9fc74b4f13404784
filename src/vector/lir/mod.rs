//! The low-level IR (LIR): one basic block of primitives in SSA form. It is what a code generator
//! gets, for a loop's body or for a single call that does not branch.
//!
//! Sanitising every result would cost as much as computing it. So LIR speculates: it checks that its
//! inputs are below [`BOUND`], and bails out if one is not. That bound proves that most operations
//! cannot overflow. A chain that still might has a range check at its end, since an overflow survives
//! `+ - *`. Code that bails out has changed nothing that it reads, and its work is then done
//! exactly: a loop's by kernels, and a call's by a second block that sanitises each result.

mod call;
mod facts;
mod lanes;
mod packed_trig;
mod passes;
mod primitive;
mod recorder;
mod scheduler;
mod speculation;
mod stage;

use std::fmt;

use crate::ir::{Guard, Table, snake_case};
use crate::math::Op;
use crate::value::cell::Cell;

pub(crate) use primitive::Primitive;
pub(crate) use speculation::Speculation;

/// 2^40: far above what real content computes with, and low enough for a product of three.
pub(crate) const BOUND: f32 = (1_u64 << 40) as f32;

/// Range checks add their values' squares to sums, which the bail-out tests. This many share one
/// sum: each waits for the one before, so more would hold up the CPU.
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
    /// In a loop: the current rows behind a schedule's entry, or a vector of rows after those.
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Inst {
    Constant(Cell),
    Load(Address),
    /// Operands past the arity repeat the first.
    Apply(Primitive, [Value; 3]),
    /// Picks from a table. The position is a number within it, whatever the inputs are.
    Lookup(u32, Value),
    /// An out-of-line operation. Only a call has these.
    Call(Op, [Value; 3]),
    /// The second value in the lanes of this set, and the first in the rest. Only a call has these
    /// two, and its values are otherwise the same in all four lanes.
    Blend(u8, [Value; 2]),
    /// One lane in all four.
    Broadcast(u8, Value),
    Store(Address, Value),
    /// Makes the `BailOut` happen unless the value's magnitude is below [`BOUND`]. Many values near
    /// that bound may do so too. Under [`Speculation::FiniteResults`] it need only be finite.
    CheckRange(Value),
    /// Leaves if a range check has failed. There is at most one, after the last of those.
    BailOut,
    /// Bails out unless the guard holds. Only a call has these, and first of all.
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

    /// Whether its value is in memory for as long as the code runs, and so needs no register.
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
    pub speculation: Speculation,
}

/// A single call. If a range check makes the speculative code bail out, the exact code runs.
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
