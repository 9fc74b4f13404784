//! What each of a batch's columns stands for.

use crate::ir::{Column, Trust};
use crate::state::Names;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Port {
    Slot(u32),
    Output(u32),
    /// The `this` of a group's source, apart from its output.
    This(u32),
}

impl Port {
    pub fn describe(self, names: &Names) -> String {
        match self {
            Self::Slot(slot) => format!("`{}`", names.tree.full_name(slot)),
            Self::Output(output) => format!("output {output}"),
            Self::This(output) => format!("the `this` of output {output}"),
        }
    }
}

/// A [`Port`] and a [`Column`] in one word, since every run compares its list of these with a plan's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Binding(u64);

impl Binding {
    const OUTPUT: u64 = 1 << 32;
    const THIS: u64 = 1 << 33;
    const NUMBERS: u64 = 1 << 34;
    const WRITABLE: u64 = 1 << 35;
    const TRUST_SHIFT: u32 = 36;

    #[inline]
    pub fn new(port: Port, column: Column) -> Self {
        let port = match port {
            Port::Slot(slot) => u64::from(slot),
            Port::Output(output) => u64::from(output) | Self::OUTPUT,
            Port::This(output) => u64::from(output) | Self::THIS,
        };
        let flag = |is_set: bool, flag: u64| if is_set { flag } else { 0 };
        let flags = flag(column.numbers, Self::NUMBERS) | flag(column.writable, Self::WRITABLE);
        Self(port | flags | (column.trust as u64) << Self::TRUST_SHIFT)
    }

    #[inline]
    pub fn port(self) -> Port {
        match self.0 & (Self::OUTPUT | Self::THIS) {
            Self::OUTPUT => Port::Output(self.0 as u32),
            Self::THIS => Port::This(self.0 as u32),
            _ => Port::Slot(self.0 as u32),
        }
    }

    #[inline]
    pub fn column(self) -> Column {
        Column {
            numbers: self.0 & Self::NUMBERS != 0,
            writable: self.0 & Self::WRITABLE != 0,
            trust: match self.0 >> Self::TRUST_SHIFT {
                0 => Trust::None,
                1 => Trust::Private,
                _ => Trust::Small,
            },
        }
    }
}
