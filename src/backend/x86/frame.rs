//! Where a function finds its arguments and keeps what it spills, under each calling convention.
//!
//! The only general registers that it changes are its arguments, `rax`, `r10` and `r11`, which no
//! caller expects to keep.

use super::operand::{Gpr, Length, Memory, Operand, R8, R9, R10, RCX, RDI, RDX, RSI, RSP};
use super::select::MemoryOperand;
use crate::backend::code::CHUNK_BYTES;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Convention {
    SystemV,
    Windows,
}

impl Convention {
    pub const HOST: Self = if cfg!(any(windows, target_os = "cygwin", target_os = "uefi")) {
        Self::Windows
    } else {
        Self::SystemV
    };

    /// The vector registers whose low 128 bits a function must keep.
    pub(super) fn preserved(self) -> u32 {
        match self {
            Self::SystemV => 0,
            Self::Windows => 0xFFC0,
        }
    }
}

/// In a loop, this points into the constants, so that most are a short offset away.
pub(super) const POOL: Gpr = R10;

/// At the bottom of a call's stack frame: the 32 bytes that Windows lends to a callee, then room
/// for the three arguments.
const OUTGOING_BYTES: i32 = 64;

#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub convention: Convention,
    /// A call is on `Xmm`, and spills to the stack. A loop spills to memory that it is given.
    pub length: Length,
    /// The vector registers that it saves. They come before the spills.
    pub saved: u32,
}

impl Frame {
    pub fn arguments(self) -> [Gpr; 4] {
        match self.convention {
            Convention::SystemV => [RDI, RSI, RDX, RCX],
            Convention::Windows => [RCX, RDX, R8, R9],
        }
    }

    /// How far into the constants [`POOL`] points.
    pub fn pool_bias(self) -> i32 {
        if self.length == Length::Zmm { 512 } else { 128 }
    }

    pub fn operand(self, source: MemoryOperand) -> Operand {
        let memory = match source {
            MemoryOperand::Constant(at) | MemoryOperand::Table(at)
                if self.length == Length::Xmm =>
            {
                Memory::Code(at)
            }
            MemoryOperand::Constant(at) | MemoryOperand::Table(at) => {
                Memory::Based(POOL, at - self.pool_bias())
            }
            MemoryOperand::Uniform(uniform) => Memory::Based(
                self.arguments()[1],
                (1 + uniform as i32) * CHUNK_BYTES as i32,
            ),
        };
        match self.length == Length::Zmm && !matches!(source, MemoryOperand::Table(_)) {
            true => Operand::Broadcast(memory),
            false => Operand::Memory(memory),
        }
    }

    pub fn slot(self, slot: u32) -> Memory {
        let offset = slot as i32 * self.length.bytes();
        match self.length {
            Length::Xmm => Memory::Based(RSP, OUTGOING_BYTES + offset),
            _ => Memory::Based(self.arguments()[1], -offset - self.length.bytes()),
        }
    }

    pub fn spill_slot(self, slot: u32) -> Memory {
        self.slot(self.saved.count_ones() + slot)
    }

    /// Where a call keeps an argument while it calls out.
    pub fn saved_argument(index: usize) -> Memory {
        Memory::Based(RSP, 32 + 8 * index as i32)
    }

    pub fn slot_bytes(self, spill_slots: u32) -> i32 {
        (self.saved.count_ones() + spill_slots) as i32 * self.length.bytes()
    }

    /// With the return address, this keeps the stack aligned to 16 bytes.
    pub fn stack_bytes(self, spill_slots: u32) -> i32 {
        OUTGOING_BYTES + self.slot_bytes(spill_slots) + 8
    }
}
