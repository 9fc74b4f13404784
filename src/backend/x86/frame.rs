//! Where a function finds its arguments and keeps what it spills, under each calling convention.
//!
//! The only general registers that it changes are its arguments, `rax`, `r10` and `r11`, which no
//! caller expects to keep.

use super::inst::MemoryOperand;
use super::operand::{Gpr, Length, Memory, Operand, R8, R9, R10, RCX, RDI, RDX, RSI, RSP};
use super::registers::members;
use crate::backend::code::CHUNK_BYTES;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::backend) enum Convention {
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

/// Windows has a function keep only the low 128 bits of a vector register.
const SAVED_BYTES: i32 = 16;

#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub convention: Convention,
    /// A call is on `Xmm`, and spills to the stack. A loop spills to memory that it is given.
    pub length: Length,
    /// The vector registers that it saves on the stack, below any spills.
    pub saved: u32,
    /// How far it moves the stack pointer. Most functions leave it alone.
    pub stack_bytes: i32,
}

impl Frame {
    pub fn new(convention: Convention, length: Length) -> Self {
        Self {
            convention,
            length,
            saved: 0,
            stack_bytes: 0,
        }
    }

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

    /// The registers that it saves, each with its distance above the stack pointer.
    pub fn saved_registers(self) -> impl Iterator<Item = (u8, i32)> {
        members(self.saved).zip((OUTGOING_BYTES..).step_by(SAVED_BYTES as usize))
    }

    fn end_of_saved(self) -> i32 {
        OUTGOING_BYTES + self.saved.count_ones() as i32 * SAVED_BYTES
    }

    pub fn spill_slot(self, slot: u32) -> Memory {
        let offset = slot as i32 * self.length.bytes();
        match self.length {
            Length::Xmm => Memory::Based(RSP, self.end_of_saved() + offset),
            _ => Memory::Based(self.arguments()[1], -offset - self.length.bytes()),
        }
    }

    /// Where a call keeps an argument while it calls out.
    pub fn saved_argument(index: usize) -> Memory {
        Memory::Based(RSP, 32 + 8 * index as i32)
    }

    /// The same frame, with room on the stack for its saved registers and this many spills.
    pub fn with_stack(self, spill_slots: u32) -> Self {
        // With the return address, 8 more keep the stack aligned to 16 bytes.
        let stack_bytes = self.end_of_saved() + spill_slots as i32 * self.length.bytes() + 8;
        Self {
            stack_bytes,
            ..self
        }
    }
}
