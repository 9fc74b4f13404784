//! Control flow: decided if constant, unrolled or turned into selects if small, and otherwise kept.

use std::ops::Range;

use super::Specialiser;
use crate::base::fallback::Fallback;
use crate::ir::{Inst, Reg};
use crate::math::{Op, Type};
use crate::value::cell::Cell;

/// The most instructions in arms that are both run, with a select in place of the branch. A
/// misprediction costs more than they do.
const FLATTEN_INSTRUCTIONS: usize = 32;

/// Which evaluations reach the current instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Active {
    All,
    None,
    /// In flattened code, those for which this mask is set.
    Where(Reg),
}

/// An open `Block` of the generic function.
pub(super) struct Label {
    generic: Reg,
    /// The same block in the specialised function, unless it is flattened.
    specialised: Option<Reg>,
    exited: Active,
    exits: usize,
}

/// An arm's instructions, and its value in the generic function.
type Arm = (Range<usize>, Option<Reg>);

impl Specialiser<'_> {
    pub(super) fn region(&mut self, region: Range<usize>) -> Result<(), Fallback> {
        let mut index = region.start;
        while index < region.end && self.active != Active::None {
            let end = self.generic.end_of(index);
            let was_flattening = self.flattening;
            self.flattening |= end > index && self.is_cheap(index..end);
            match self.generic.insts[index] {
                Inst::If {
                    condition,
                    otherwise,
                } => {
                    let middle = otherwise as usize;
                    let arms = [index + 1..middle, middle + 1..end].map(|arm| self.arm(arm));
                    if let Some(value) = self.conditional(self.map[condition.index()], arms)? {
                        self.map[end] = value;
                    }
                }
                Inst::Block { .. } => self.block(index, end)?,
                Inst::Exit { block } => self.exit(block),
                Inst::Loop { passes, most, .. } => {
                    self.repeat(self.map[passes.index()], most, index + 1..end)?
                }
                _ => self.instruction(index)?,
            }
            self.flattening = was_flattening;
            index = end + 1;
        }
        Ok(())
    }

    /// Whether a region is light, has no effect that cannot be masked, and no jump out of it.
    fn is_cheap(&self, region: Range<usize>) -> bool {
        if !self.target.optimise || region.len() > FLATTEN_INSTRUCTIONS {
            return false;
        }
        // Skipping a sine or a cosine is worth a branch, unless the other arm has one to share a vector with.
        let is_wave = |inst: &Inst| matches!(inst, Inst::Apply(Op::Sin | Op::Cos, _));
        let has_wave = |arm: Range<usize>| self.generic.insts[arm].iter().any(is_wave);
        let shares_waves = matches!(self.generic.insts[region.start], Inst::If { otherwise, .. }
            if has_wave(region.start..otherwise as usize) && has_wave(otherwise as usize..region.end));
        let can_be_masked = |inst: &Inst| match *inst {
            Inst::Loop { .. } | Inst::Call(_) => false,
            Inst::Exit { block } => block.index() >= region.start,
            Inst::Apply(op, _) => !op.is_costly() || shares_waves && is_wave(inst),
            _ => true,
        };
        self.generic.insts[region.clone()].iter().all(can_be_masked)
    }

    fn arm(&self, arm: Range<usize>) -> Arm {
        match self.generic.insts[arm.end] {
            Inst::Else { value, .. } | Inst::EndIf { value } => (arm, value),
            _ => (arm, None),
        }
    }

    /// Gives the arm's value, if it has one and its end is reached.
    fn run_arm(&mut self, (arm, value): Arm) -> Result<Option<Reg>, Fallback> {
        self.region(arm)?;
        Ok(value
            .filter(|_| self.active != Active::None)
            .map(|value| self.map[value.index()]))
    }

    fn conditional(
        &mut self,
        condition: Reg,
        [then, otherwise]: [Arm; 2],
    ) -> Result<Option<Reg>, Fallback> {
        // An arm that is never taken must not keep a batch from vectorising, optimised or not.
        match self.out.constant_in(condition) {
            Some(Cell::TRUE) => self.run_arm(then),
            Some(_) => self.run_arm(otherwise),
            None if self.flattening => self.select(condition, then, otherwise),
            None => self.branch(condition, then, otherwise),
        }
    }

    fn select(
        &mut self,
        condition: Reg,
        then: Arm,
        otherwise: Arm,
    ) -> Result<Option<Reg>, Fallback> {
        let (outer, exits) = (self.active, self.pending_exits());
        self.active = self.narrow(outer, condition);
        let then = self.run_arm(then)?;
        let after_then = self.active;

        let opposite = self.out.apply(Op::Not, &[condition]);
        self.active = self.narrow(outer, opposite);
        let otherwise = self.run_arm(otherwise)?;
        self.rejoin(outer, exits, after_then);
        Ok(match (then, otherwise) {
            (Some(then), Some(otherwise)) => {
                Some(self.out.apply(Op::Select, &[condition, then, otherwise]))
            }
            _ => then.or(otherwise),
        })
    }

    fn branch(
        &mut self,
        condition: Reg,
        then: Arm,
        otherwise: Arm,
    ) -> Result<Option<Reg>, Fallback> {
        self.out.effect(Inst::If {
            condition,
            otherwise: 0,
        });
        let then = self.scoped(|this| this.run_arm(then))?;
        let after_then = std::mem::replace(&mut self.active, Active::All);
        self.out.effect(Inst::Else {
            value: then,
            end: 0,
        });
        let otherwise = self.scoped(|this| this.run_arm(otherwise))?;
        self.active = self.union(after_then, self.active);
        let types = then
            .into_iter()
            .chain(otherwise)
            .map(|value| self.out.ty(value));
        let ty = types.reduce(Type::join).unwrap_or(Type::Any);
        Ok(Some(self.out.push(Inst::EndIf { value: otherwise }, ty)))
    }

    fn block(&mut self, start: usize, end: usize) -> Result<(), Fallback> {
        let (outer, exits) = (self.active, self.pending_exits());
        let specialised = (!self.flattening).then(|| self.out.effect(Inst::Block { end: 0 }));
        let generic = Reg(start as u32);
        self.labels.push(Label {
            generic,
            specialised,
            exited: Active::None,
            exits: 0,
        });
        if specialised.is_some() {
            self.scoped(|this| this.region(start + 1..end))?;
            self.out.effect(Inst::EndBlock);
        } else {
            self.region(start + 1..end)?;
        }
        let exited = self.labels.pop().map_or(Active::None, |label| label.exited);
        self.rejoin(outer, exits, exited);
        Ok(())
    }

    fn exit(&mut self, block: Reg) {
        if let Some(at) = self.labels.iter().rposition(|label| label.generic == block) {
            self.labels[at].exited = self.union(self.labels[at].exited, self.active);
            self.labels[at].exits += 1;
            if let Some(block) = self.labels[at].specialised {
                self.out.effect(Inst::Exit { block });
            }
        }
        self.active = Active::None;
    }

    fn repeat(&mut self, passes: Reg, most: u32, body: Range<usize>) -> Result<(), Fallback> {
        if let Some(count) = self.out.known(passes).map(|cell| cell.float() as usize)
            && self.unrolling.take(count, &body, !self.flattening)
        {
            return (0..count).try_for_each(|_| self.region(body.clone()));
        }
        if self.flattening {
            return Err(Fallback::Loop);
        }
        self.forget_writes(&self.generic.insts[body.clone()]);
        self.out.effect(Inst::Loop {
            passes,
            most,
            end: 0,
        });
        self.scoped(|this| this.region(body))?;
        self.out.effect(Inst::EndLoop { start: 0 });
        // It may make no pass, so what follows is reached whatever the body does.
        self.active = Active::All;
        Ok(())
    }

    fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.out.open_scope();
        let result = inside(self);
        self.out.close_scope(outer);
        result
    }

    /// The number of jumps so far to blocks that are still open.
    fn pending_exits(&self) -> usize {
        self.labels.iter().map(|label| label.exits).sum()
    }

    /// Merges the evaluations of `other` with the current ones. If none jumped past this point, they
    /// are all those of `outer`.
    fn rejoin(&mut self, outer: Active, exits_before: usize, other: Active) {
        self.active = match self.pending_exits() == exits_before {
            true => outer,
            false => self.union(self.active, other),
        };
    }

    fn narrow(&mut self, active: Active, condition: Reg) -> Active {
        match active {
            Active::All => Active::Where(condition),
            Active::None => Active::None,
            Active::Where(mask) => Active::Where(self.out.apply(Op::And, &[mask, condition])),
        }
    }

    fn union(&mut self, a: Active, b: Active) -> Active {
        match (a, b) {
            (Active::None, other) | (other, Active::None) => other,
            (Active::Where(a), Active::Where(b)) => Active::Where(self.out.apply(Op::Or, &[a, b])),
            _ => Active::All,
        }
    }
}
