//! The typed, linear IR, and the passes that make it.
//!
//! [`resolve`] turns syntax into a *general* function, which does everything in source order and
//! handles every kind of value. [`specialise`] turns that into a *plain* function, which assumes
//! that each value fits a cell, and changes nothing in the context until its end. If the assumption
//! fails, the evaluation starts over in the general function. For a batch it makes a *branch-free*
//! function. [`Form`] says which instructions each may hold.

mod arrays;
mod budget;
mod builder;
pub(crate) mod compose;
mod copies;
mod dead_code;
mod definitions;
mod dump;
pub(crate) mod options;
mod resolve;
mod specialise;
mod table;
mod usage;
mod verify;

use std::sync::Arc;

use crate::math::{Op, Type};
use crate::state::Tree;
use crate::value::Value;
use crate::value::cell::Cell;

#[cfg(feature = "play")]
pub(crate) use arrays::Arrays;
pub(crate) use definitions::{Definition, Definitions};
pub(crate) use dump::snake_case;
pub(crate) use resolve::{Shape, resolve};
pub(crate) use specialise::{Column, Outputs, Target, specialise};
pub(crate) use table::Table;
pub(crate) use usage::Usage;
pub(crate) use verify::{Form, verify};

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
/// matching instructions, which [`Function::link`] fills in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Inst {
    Const(Cell),
    /// Operands past the operation's arity repeat the first.
    Apply(Op, [Reg; 3]),
    /// An entry of the function's table with this index.
    Lookup(u32, Reg),
    Read(Place),
    ReadNumber(Place),
    Write(Place, Reg),
    /// What a group's output holds on entry, not yet cleaned.
    This(u32),
    /// A number, unless the function is general or is for [`Outputs::Cells`].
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

    // The rest stand in general functions only.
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
    fn operands_mut(&mut self) -> impl Iterator<Item = &mut Reg> {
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

    fn place_mut(&mut self) -> Option<&mut Place> {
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
    fn place(mut self) -> Option<Place> {
        self.place_mut().copied()
    }

    /// The place that the instruction reads on behalf of the source.
    fn read_place(self) -> Option<Place> {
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
    fn opens(self) -> bool {
        use Inst::{Block, Else, If, Loop};
        matches!(self, If { .. } | Else { .. } | Block { .. } | Loop { .. })
    }

    /// Whether it ends one.
    fn closes(self) -> bool {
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

/// A host's closure that depends on its arguments alone.
pub(crate) type PureFunction = Arc<dyn Fn(&[Value]) -> Value + Send + Sync>;

#[derive(Clone)]
pub(crate) enum Callee {
    /// The host's closure with this index.
    Function(u32),
    Pure(PureFunction),
    /// The host's closure over columns with this index.
    Columns(u32),
    Log,
    /// A variable of the entity in the first argument.
    EntityVariable,
    /// A query of the entity in the first argument.
    EntityQuery,
}

#[derive(Clone)]
pub(crate) struct CallSite {
    pub callee: Callee,
    pub name: Arc<str>,
    /// In a branch-free function, they are followed by the mask of the rows that make the call.
    pub arguments: Vec<Reg>,
    /// The path to take into the result.
    pub members: Arc<[String]>,
    /// Whether the result is read as a number, so that its kind does not matter.
    pub as_number: bool,
}

impl CallSite {
    /// Whether its closure takes many rows at once.
    pub fn takes_blocks(&self) -> bool {
        matches!(self.callee, Callee::Columns(_))
    }

    /// Whether it may be called more or less often than the source says.
    pub fn is_repeatable(&self) -> bool {
        matches!(self.callee, Callee::Pure(_) | Callee::Columns(_))
    }

    /// The part of a call's result that the program wants.
    pub fn wanted(&self, result: &Value) -> Value {
        let part = result.at(&self.members);
        match self.as_number {
            true => Value::Number(part.number()),
            false => part.clone(),
        }
    }
}

/// An assumption of a plain function: on entry, the slot's bits are below those of `limit`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Guard {
    pub slot: u32,
    /// [`Cell::STRUCT`] for a plain value, or [`Cell::BOXED`] to allow a struct too.
    pub limit: Cell,
}

impl Guard {
    #[inline]
    pub fn holds(self, cells: &[Cell]) -> bool {
        cells[self.slot as usize].bits() < self.limit.bits()
    }
}

#[derive(Default)]
pub(crate) struct Function {
    pub insts: Vec<Inst>,
    /// The type of each instruction's register.
    pub types: Vec<Type>,
    pub locals: u32,
    pub sites: Vec<CallSite>,
    pub tables: Vec<Table>,
    /// Of a plain function.
    pub guards: Vec<Guard>,
    /// Of a general function: the names of its locals, if some are members of others.
    pub temporaries: Option<Box<Tree>>,
    pub constants: Vec<Value>,
    /// Whether it draws random numbers, and so advances the context's run.
    pub draws: bool,
    /// Of a general function: the length of the Molang that it was made from.
    pub source_bytes: usize,
    /// Of a general function: the work that every evaluation pays before it starts.
    pub entry_work: usize,
    /// Of a general function: the most work of an evaluation in which every value fits a cell.
    pub worst_case: u64,
    /// Of a general function: the part of that which goes on calls for one row at a time.
    pub worst_calls: u64,
    /// Of a general function: whether it has `Charge`s, since its worst case does not fit the
    /// budget or a batch cannot tell its work ahead.
    pub is_counted: bool,
    /// Of a general function: whether its worst case fits, so that the plain one need not count.
    pub fits_budget: bool,
    /// Of a general function: slots that it reads in place of a closure, if they are set.
    pub stand_ins: Vec<u32>,
    /// Of a general function: the names that it calls, and that nothing answers.
    pub unbound_calls: Vec<String>,
}

impl Function {
    fn push(&mut self, inst: Inst, ty: Type) -> Reg {
        self.insts.push(inst);
        self.types.push(ty);
        Reg(self.insts.len() as u32 - 1)
    }

    /// Calls `visit` with each register that the instruction at `index` reads.
    pub fn for_each_operand(&self, index: usize, visit: impl FnMut(Reg)) {
        match self.insts[index] {
            Inst::Call(site) => self.sites[site as usize]
                .arguments
                .iter()
                .copied()
                .for_each(visit),
            mut inst => inst.operands_mut().map(|reg| *reg).for_each(visit),
        }
    }

    /// How many cells a context needs for it.
    pub fn slots(&self) -> usize {
        let used = self.insts.iter().filter_map(|inst| inst.slot());
        let highest = used.chain(self.guards.iter().map(|guard| guard.slot)).max();
        highest.map_or(0, |slot| slot as usize + 1)
    }

    /// How many numbers it takes as `this` or gives back as a group's outputs.
    pub fn outputs(&self) -> usize {
        let used = self.insts.iter().filter_map(|inst| match *inst {
            Inst::This(output) | Inst::Output(output, _) => Some(output as usize + 1),
            _ => None,
        });
        used.max().unwrap_or(0)
    }

    /// Whether it makes no calls and counts no work. A plain function like that gives up only on
    /// entry.
    pub fn is_self_contained(&self) -> bool {
        self.insts.iter().all(|inst| match inst {
            Inst::Call(_) => false,
            Inst::Charge(_) => self.fits_budget,
            _ => true,
        })
    }

    /// Whether every guard holds for these cells.
    #[inline]
    pub fn admits(&self, cells: &[Cell]) -> bool {
        self.guards.iter().all(|guard| guard.holds(cells))
    }

    /// Drops the instructions that are not marked in `keep`, and links the rest. Constants move to
    /// the front, where the interpreter loads them without dispatching on each.
    fn retain(&mut self, keep: &[bool]) {
        let insts: &[Inst] = &self.insts;
        let kept = |constants: bool| {
            let is_wanted = move |&index: &usize| {
                keep[index] && matches!(insts[index], Inst::Const(_)) == constants
            };
            (0..keep.len()).filter(is_wanted)
        };
        let order: Vec<usize> = kept(true).chain(kept(false)).collect();
        let mut renumbered = vec![Reg(0); keep.len()];
        for (&old, new) in order.iter().zip(0..) {
            renumbered[old] = Reg(new);
        }
        self.insts = order.iter().map(|&old| self.insts[old]).collect();
        self.types = order.iter().map(|&old| self.types[old]).collect();
        let arguments = self.sites.iter_mut().flat_map(|site| &mut site.arguments);
        for reg in self
            .insts
            .iter_mut()
            .flat_map(Inst::operands_mut)
            .chain(arguments)
        {
            *reg = renumbered[reg.index()];
        }
        self.link();
    }

    /// Points each control instruction at its match.
    fn link(&mut self) {
        let mut open = Vec::new();
        for index in 0..self.insts.len() {
            let inst = self.insts[index];
            if inst.closes()
                && let Some(opener) = open.pop()
            {
                if let Inst::If { otherwise: end, .. }
                | Inst::Else { end, .. }
                | Inst::Block { end }
                | Inst::Loop { end, .. } = &mut self.insts[opener]
                {
                    *end = index as u32;
                }
                if let Inst::EndLoop { start } = &mut self.insts[index] {
                    *start = opener as u32;
                }
            }
            if inst.opens() {
                open.push(index);
            }
        }
    }

    /// The index of the instruction that closes the one at `opener`.
    #[inline]
    pub fn end_of(&self, opener: usize) -> usize {
        match self.insts[opener] {
            Inst::If { otherwise, .. } => self.end_of(otherwise as usize),
            Inst::Else { end, .. } | Inst::Block { end } | Inst::Loop { end, .. } => end as usize,
            _ => opener,
        }
    }
}
