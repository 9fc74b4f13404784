//! Registers and addresses, and how Intel's syntax writes them.

use std::fmt;

/// The length of the vectors, which also decides the encoding: EVEX for the longest, or else VEX.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::backend) enum Length {
    Xmm,
    Ymm,
    Zmm,
}

impl Length {
    pub fn bytes(self) -> i32 {
        16 << self as u8
    }

    pub fn registers(self) -> usize {
        if self == Self::Zmm { 32 } else { 16 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Gpr(pub u8);

pub(super) const RAX: Gpr = Gpr(0);
pub(super) const RCX: Gpr = Gpr(1);
pub(super) const RDX: Gpr = Gpr(2);
pub(super) const RSP: Gpr = Gpr(4);
pub(super) const RSI: Gpr = Gpr(6);
pub(super) const RDI: Gpr = Gpr(7);
pub(super) const R8: Gpr = Gpr(8);
pub(super) const R9: Gpr = Gpr(9);
pub(super) const R10: Gpr = Gpr(10);
pub(super) const R11: Gpr = Gpr(11);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Memory {
    Based(Gpr, i32),
    Indexed(Gpr, Gpr, i32),
    /// Four bytes for each unit in the lanes of a vector register.
    Gathered(Gpr, u8),
    /// This many bytes into the code itself.
    Code(i32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operand {
    Vector(u8),
    Mask(u8),
    Gpr(Gpr),
    Memory(Memory),
    /// One lane in memory, for all lanes.
    Broadcast(Memory),
}

impl fmt::Display for Gpr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"].get(usize::from(self.0)) {
            Some(name) => write!(f, "r{name}"),
            None => write!(f, "r{}", self.0),
        }
    }
}

impl Operand {
    pub fn text(self, length: Length) -> String {
        let offset = |offset: i32| {
            if offset == 0 {
                String::new()
            } else {
                format!("{offset:+}")
            }
        };
        match self {
            Self::Vector(number) => format!("{}mm{number}", ["x", "y", "z"][length as usize]),
            Self::Mask(number) => format!("k{number}"),
            // Only the low half of a register ever meets a vector.
            Self::Gpr(register) => register.to_string().replace('r', "e"),
            Self::Memory(Memory::Based(base, by)) => format!("[{base}{}]", offset(by)),
            Self::Memory(Memory::Indexed(base, index, by)) => {
                format!("[{base}+{index}{}]", offset(by))
            }
            Self::Memory(Memory::Gathered(base, lanes)) => {
                format!("[{base}+{}*4]", Self::Vector(lanes).text(length))
            }
            Self::Memory(Memory::Code(at)) => format!("[{at}]"),
            Self::Broadcast(memory) => Self::Memory(memory).text(length) + "{1to16}",
        }
    }
}
