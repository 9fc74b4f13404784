//! The typed, linear IR, and the passes that make it.
//!
//! [`resolve`] turns syntax into a *generic* function, which does everything in source order and
//! handles every kind of value. [`specialise`] turns that into a *specialised* function, which assumes
//! that each value fits a cell, and changes nothing in the context until its end. If the assumption
//! fails it bails out, and the evaluation deoptimises: it starts again in the generic function.
//! For a batch it makes a *branch-free*
//! function. [`Form`] says which instructions each may hold.

mod arrays;
mod budget;
mod builder;
#[cfg(feature = "play")]
pub(crate) mod compose;
mod copies;
mod dead_code;
mod definitions;
mod dump;
mod inst;
pub(crate) mod options;
mod resolve;
mod site;
mod specialise;
mod table;
mod usage;
mod verify;

use crate::math::Type;
use crate::state::Tree;
use crate::value::Value;
use crate::value::cell::Cell;

#[cfg(feature = "pack")]
pub(crate) use arrays::Arrays;
pub(crate) use definitions::{Definition, Definitions};
pub(crate) use dump::snake_case;
pub(crate) use inst::{Inst, Place, Reg};
pub(crate) use resolve::{Shape, resolve};
pub(crate) use site::{CallSite, Callee, PureFunction};
pub(crate) use specialise::{Column, Outputs, Target, Trust, specialise};
pub(crate) use table::Table;
pub(crate) use usage::Usage;
pub(crate) use verify::{Form, verify};

/// An assumption of a specialised function: on entry, the slot's bits are below those of `limit`.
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
    /// What a specialised function assumes.
    pub guards: Vec<Guard>,
    /// Whether it draws random numbers, and so advances the context's run.
    pub draws: bool,
    /// The length of the Molang that it was made from.
    pub source_bytes: usize,

    // The rest are set only in a generic function.
    /// The names of its locals, if some are members of others.
    pub temporaries: Option<Box<Tree>>,
    pub constants: Vec<Value>,
    /// The work that every evaluation pays before it starts.
    pub entry_work: usize,
    /// The most work of an evaluation in which every value fits a cell.
    pub worst_case: u64,
    /// The part of that which goes on calls for one row at a time.
    pub worst_calls: u64,
    /// Whether it has `Charge`s, since its worst case does not fit the
    /// budget or a batch cannot tell its work ahead.
    pub is_counted: bool,
    /// Whether its worst case fits, so that the specialised one need not count.
    pub fits_budget: bool,
    /// Slots that it reads in place of a closure, if they are set.
    pub stand_ins: Vec<u32>,
    /// The names that it calls, and that nothing answers.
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

    /// Whether it makes no calls and counts no work. A specialised function like that bails out only on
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
