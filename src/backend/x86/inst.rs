//! Machine instructions on virtual registers: what selection gives to register allocation.

use super::encoding::Masking;
use super::forms::{self, Form};
use crate::ir::Guard;
use crate::math::Op;
use crate::vector::lir::Address;

/// With AVX-512, the mask register of the rows that run.
pub(super) const LIVE_ROWS: u8 = 1;
/// With AVX-512, the mask register that carries a comparison to the very next instruction.
pub(super) const COMPARISON: u8 = 2;

/// A virtual register. The instruction with this index defines it.
pub(super) type Virtual = u32;

/// Where a constant or a uniform is in memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum MemoryOperand {
    Constant(i32),
    Table(i32),
    Uniform(u32),
}

/// How an instruction's operands and result meet its form's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Constraint {
    /// The result, then the operands.
    Ordered,
    /// Likewise, and the two operands may change places.
    Commutative,
    /// Likewise, with no operand in memory.
    InRegisters,
    /// The result overwrites the first operand.
    Accumulating,
    /// The result is the mask [`COMPARISON`].
    ToMask,
    /// There is no result but the flags.
    ToFlags,
}

#[derive(Clone, Copy)]
pub(super) enum Opcode {
    /// No instruction: the value is in memory.
    Invariant(MemoryOperand),
    /// No instruction either: its one user reads it from this column, as its last operand.
    Folded(Address),
    Compute(&'static Form, Constraint, Option<u8>, Masking),
    /// The product of the first two operands, and the third.
    Fused(&'static forms::Fused),
    /// All ones in the lanes of [`COMPARISON`].
    MaskToVector,
    /// Loads the mask of the rows that run.
    LiveRows,
    /// Without AVX-512, the mask of the rows that run is the last operand of these two.
    Load(Address),
    Store(Address),
    /// From the table at this address.
    Gather(usize),
    Call(Op),
    Guard(Guard),
    /// If the comparison before it holds in any lane.
    BailOut,
    /// If the first lane, as an integer, is not below this.
    BailOutFrom(u32),
    Return,
}

#[derive(Clone, Copy)]
pub(super) struct MachineInst {
    pub opcode: Opcode,
    operands: [Virtual; 3],
    count: u8,
}

impl MachineInst {
    pub fn new(opcode: Opcode, operands: &[Virtual]) -> Self {
        Self {
            opcode,
            operands: std::array::from_fn(|index| operands.get(index).copied().unwrap_or_default()),
            count: operands.len() as u8,
        }
    }

    pub fn operands(&self) -> &[Virtual] {
        &self.operands[..usize::from(self.count)]
    }
}
