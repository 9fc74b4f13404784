//! Instructions, and the registers and places that they work on.

use crate::math::Op;
use crate::value::cell::Cell;

/// The register that the instruction at this index defines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Reg(pub u32);

impl Reg {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Something that can be assigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Place {
    /// A cell of the context.
    Slot(u32),
    /// A cell that lasts one evaluation. It starts unset.
    Local(u32),
}

impl Place {
    pub fn slot(self) -> Option<u32> {
        match self {
            Self::Slot(slot) => Some(slot),
            Self::Local(_) => None,
        }
    }
}

/// Control flow is structured. The `end`, `otherwise` and `start` fields are the indices of the
/// matching instructions, which [`Function::link`](super::Function::link) fills in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Inst {
    Const(Cell),
    /// Operands past the operation's arity repeat the first.
    Apply(Op, [Reg; 3]),
    /// An entry of the function's table with this index.
    #[cfg_attr(
        not(feature = "play"),
        allow(dead_code, reason = "only the players make tables")
    )]
    Lookup(u32, Reg),
    Read(Place),
    ReadNumber(Place),
    Write(Place, Reg),
    /// What a group's output holds on entry, not yet sanitised.
    This(u32),
    /// A number, unless the function is generic or is for [`Outputs::Cells`](super::Outputs::Cells).
    Output(u32, Reg),
    /// The last instruction.
    Return(Reg),
    /// Runs the call site with this index.
    Call(u32),
    /// Spends work, and ends the evaluation if there is not enough.
    Charge(u32),

    If {
        condition: Reg,
        otherwise: u32,
    },
    /// Ends the first arm, with its value.
    Else {
        value: Option<Reg>,
        end: u32,
    },
    /// Ends the second arm, and defines the value of the arm that ran.
    EndIf {
        value: Option<Reg>,
    },
    Block {
        end: u32,
    },
    /// Jumps to the end of an enclosing block.
    Exit {
        block: Reg,
    },
    EndBlock,
    /// Makes a whole number of `passes`, which is at most `most`.
    Loop {
        passes: Reg,
        most: u32,
        end: u32,
    },
    EndLoop {
        start: u32,
    },

    // The rest stand in generic functions only.
    /// Like `Read`, for a value of any kind.
    Load(Place),
    /// Like `Write`, for a value of any kind.
    Store(Place, Reg),
    /// Makes a place a struct, ahead of a store to a member.
    Enclose(Place),
    /// Like `Apply`, for operands of any kind.
    Inspect(Op, [Reg; 2]),
    /// The next random number in [0, 1).
    Draw,
    /// The constant with this index, which fits no cell.
    Boxed(u32),
    /// The member that the string constant with this index names.
    Member(Reg, u32),
    Index(Reg, Reg),
    /// An array's length, or 0.
    Length(Reg),
    /// An array's length, or 1.
    Count(Reg),
    IsLiveEntity(Reg),
    CombineEntities(Reg, Reg),
}

impl Inst {
    /// The registers that the instruction reads. Those of a call are in its site.
    pub(super) fn operands_mut(&mut self) -> impl Iterator<Item = &mut Reg> {
        let (first, rest): (Option<&mut Reg>, &mut [Reg]) = match self {
            Self::Apply(_, operands) => (None, operands),
            Self::Inspect(_, operands) => (None, operands),
            Self::Index(a, b) | Self::CombineEntities(a, b) => (Some(a), std::slice::from_mut(b)),
            Self::Else { value, .. } | Self::EndIf { value } => (value.as_mut(), &mut []),
            Self::Write(_, reg)
            | Self::Lookup(_, reg)
            | Self::Output(_, reg)
            | Self::Return(reg)
            | Self::If { condition: reg, .. }
            | Self::Exit { block: reg }
            | Self::Loop { passes: reg, .. }
            | Self::Store(_, reg)
            | Self::Member(reg, _)
            | Self::Length(reg)
            | Self::Count(reg)
            | Self::IsLiveEntity(reg) => (Some(reg), &mut []),
            _ => (None, &mut []),
        };
        first.into_iter().chain(rest)
    }

    pub(super) fn place_mut(&mut self) -> Option<&mut Place> {
        match self {
            Self::Read(place)
            | Self::ReadNumber(place)
            | Self::Write(place, _)
            | Self::Load(place)
            | Self::Store(place, _)
            | Self::Enclose(place) => Some(place),
            _ => None,
        }
    }

    /// The place that the instruction reads or changes.
    pub(super) fn place(mut self) -> Option<Place> {
        self.place_mut().copied()
    }

    /// The place that the instruction reads on behalf of the source.
    pub(super) fn read_place(self) -> Option<Place> {
        match self {
            Self::Load(place) | Self::ReadNumber(place) => Some(place),
            _ => None,
        }
    }

    /// The slot that the instruction reads or changes.
    pub fn slot(self) -> Option<u32> {
        self.place()?.slot()
    }

    /// Whether it starts an arm, a block or a loop's body.
    pub(super) fn opens(self) -> bool {
        use Inst::{Block, Else, If, Loop};
        matches!(self, If { .. } | Else { .. } | Block { .. } | Loop { .. })
    }

    /// Whether it ends one.
    pub(super) fn closes(self) -> bool {
        use Inst::{Else, EndBlock, EndIf, EndLoop};
        matches!(self, Else { .. } | EndIf { .. } | EndBlock | EndLoop { .. })
    }

    /// `op` on its operands.
    pub fn apply(op: Op, operands: &[Reg]) -> Self {
        Self::Apply(
            op,
            std::array::from_fn(|index| *operands.get(index).unwrap_or(&operands[0])),
        )
    }
}
