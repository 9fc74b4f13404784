//! Moves slow math that depends only on what a particle is born with from its frames to its birth.
//!
//! Effects make further random numbers out of the four that they get, as in
//! `math.pow(v.particle_random_1, 3)`. Reading a column costs far less, and has the same bits.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;

use super::code::Code;
use crate::base::error::Error;
use crate::ir::compose::Number;
use crate::ir::{Function, Inst, Place, Reg};
use crate::math::Type;
use crate::play::build::BuildContext;
use crate::play::particles::slots::Slots;

/// The most columns that this may add.
const MOST: usize = 16;

#[derive(Default)]
pub struct Hoisted {
    /// Distinct instructions whose results never change. Their registers are indices here.
    fixed: Vec<Inst>,
    indices: HashMap<Inst, Reg>,
    /// For each of them, whether it or anything under it is slow.
    is_slow: Vec<bool>,
    /// For each of them, a hash of its formula, by which a reload finds its column again.
    hashes: Vec<u64>,
    /// Those that are kept, with their slots.
    kept: Vec<(Reg, u32)>,
}

impl Hoisted {
    /// Rewrites the functions that follow birth.
    pub fn out_of(
        functions: Vec<&mut Function>,
        slots: &Slots,
        cx: &BuildContext,
    ) -> Result<Self, Error> {
        let mut constant = [&slots.randoms[..], &[slots.lifetime]].concat();
        constant.retain(|&slot| {
            let mut assigned = functions.iter().flat_map(|function| function.assigns());
            assigned.all(|other| other != slot)
        });
        let mut hoisted = Self::default();
        for function in functions {
            hoisted.rewrite(function, &constant, cx)?;
            function.drop_unused_reads();
        }
        Ok(hoisted)
    }

    fn rewrite(
        &mut self,
        function: &mut Function,
        constant: &[u32],
        cx: &BuildContext,
    ) -> Result<(), Error> {
        let mut found: Vec<Option<Reg>> = Vec::with_capacity(function.insts.len());
        for index in 0..function.insts.len() {
            let fixed = match function.insts[index] {
                _ if function.types[index] != Type::Number => None,
                inst @ Inst::Const(_) => Some(inst),
                inst @ Inst::ReadNumber(Place::Slot(slot)) => {
                    constant.contains(&slot).then_some(inst)
                }
                Inst::Apply(op, operands) => match operands.map(|reg| found[reg.index()]) {
                    [Some(a), Some(b), Some(c)] => Some(Inst::Apply(op, [a, b, c])),
                    _ => None,
                },
                _ => None,
            };
            found.push(fixed.map(|inst| self.intern(inst)));
        }
        let mut wanted = Vec::new();
        for index in (0..found.len()).filter(|&index| found[index].is_none()) {
            function.for_each_operand(index, |reg| wanted.push(reg.index()));
        }
        for index in wanted {
            if let Some(fixed) = found[index].filter(|fixed| self.is_slow[fixed.index()])
                && let Some(slot) = self.keep(fixed, cx)?
            {
                function.insts[index] = Inst::ReadNumber(Place::Slot(slot));
            }
        }
        Ok(())
    }

    fn intern(&mut self, inst: Inst) -> Reg {
        *self.indices.entry(inst).or_insert_with(|| {
            self.is_slow.push(match inst {
                Inst::Apply(op, operands) => {
                    op.is_costly() || operands.iter().any(|reg| self.is_slow[reg.index()])
                }
                _ => false,
            });
            let hasher = FixedState::default();
            self.hashes.push(match inst {
                Inst::Apply(op, regs) => {
                    hasher.hash_one((op, regs.map(|it| self.hashes[it.index()])))
                }
                _ => hasher.hash_one(inst),
            });
            self.fixed.push(inst);
            Reg(self.fixed.len() as u32 - 1)
        })
    }

    fn keep(&mut self, fixed: Reg, cx: &BuildContext) -> Result<Option<u32>, Error> {
        if self.kept.len() < MOST && self.kept.iter().all(|&(reg, _)| reg != fixed) {
            let slot = cx.slot(&format!("<from birth {}>", self.hashes[fixed.index()]))?;
            self.kept.push((fixed, slot));
        }
        Ok((self.kept.iter()).find_map(|&(reg, slot)| (reg == fixed).then_some(slot)))
    }

    /// Computes them, at the end of the birth pass.
    pub fn compose(&self, Code { c, .. }: Code) {
        let needed = self.kept.iter().map(|(reg, _)| reg.index() + 1).max();
        let mut values: Vec<Number> = Vec::new();
        for &inst in &self.fixed[..needed.unwrap_or(0)] {
            values.push(match inst {
                Inst::Apply(op, operands) => c.math(op, &operands.map(|reg| values[reg.index()])),
                Inst::Const(cell) => c.constant_cell(cell).number(),
                read => read.slot().map_or(c.constant(0.0), |slot| c.get(slot)),
            });
        }
        for &(reg, slot) in &self.kept {
            c.set(slot, values[reg.index()]);
        }
    }
}
