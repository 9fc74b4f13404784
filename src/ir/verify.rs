//! The three forms of a function, and the check that a pass has left one whole and in its form.

use super::{Function, Inst, Place, Reg};
use crate::math::Type;

/// Which instructions a function may hold. Each form allows fewer than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Form {
    /// For values of any kind. Only the interpreter runs it.
    Generic,
    /// For values that fit a cell. It is interpreted, or becomes native code.
    Specialised,
    /// A specialised function that is one basic block, for a batch.
    BranchFree,
}

impl Form {
    fn allows(self, inst: Inst) -> bool {
        let narrowest = match inst {
            Inst::Const(_)
            | Inst::Apply(..)
            | Inst::Lookup(..)
            | Inst::Call(_)
            | Inst::Read(Place::Slot(_))
            | Inst::Write(Place::Slot(_), _)
            | Inst::This(_)
            | Inst::Output(..)
            | Inst::Return(_) => Self::BranchFree,
            Inst::Read(Place::Local(_))
            | Inst::Write(Place::Local(_), _)
            | Inst::ReadNumber(_)
            | Inst::Charge(_)
            | Inst::If { .. }
            | Inst::Else { .. }
            | Inst::EndIf { .. }
            | Inst::Block { .. }
            | Inst::Exit { .. }
            | Inst::EndBlock
            | Inst::Loop { .. }
            | Inst::EndLoop { .. } => Self::Specialised,
            Inst::Load(_)
            | Inst::Store(..)
            | Inst::Enclose(_)
            | Inst::Inspect(..)
            | Inst::Draw
            | Inst::Boxed(_)
            | Inst::Member(..)
            | Inst::Index(..)
            | Inst::Length(_)
            | Inst::Count(_)
            | Inst::IsLiveEntity(_)
            | Inst::CombineEntities(..) => Self::Generic,
        };
        self <= narrowest
    }
}

/// In a debug build, panics unless the function is well formed and in this form.
#[track_caller]
pub(crate) fn verify(function: &Function, form: Form) {
    if cfg!(debug_assertions)
        && let Err(fault) = check(function, form)
    {
        panic!("not a {form:?} function: {fault}");
    }
}

fn check(function: &Function, form: Form) -> Result<(), String> {
    let Some(Inst::Return(_)) = function.insts.last() else {
        return Err("it does not end with a return".to_owned());
    };
    if function.types.len() != function.insts.len() {
        return Err("it does not have one type for each instruction".to_owned());
    }
    let mut verifier = Verifier {
        function,
        form,
        open: Vec::new(),
        is_in_reach: vec![false; function.insts.len()],
        defined: Vec::new(),
    };
    for (index, inst) in function.insts.iter().enumerate() {
        verifier
            .instruction(index)
            .map_err(|fault| format!("r{index}, {inst:?}, {fault}"))?;
    }
    Ok(())
}

type Verdict = Result<(), &'static str>;

fn require(holds: bool, fault: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(fault) }
}

struct Verifier<'a> {
    function: &'a Function,
    form: Form,
    /// Each open arm, block or loop, with the length of `defined` at its start.
    open: Vec<(usize, usize)>,
    is_in_reach: Vec<bool>,
    /// The registers that are in reach, oldest first.
    defined: Vec<usize>,
}

impl Verifier<'_> {
    fn instruction(&mut self, index: usize) -> Verdict {
        let inst = self.function.insts[index];
        require(self.form.allows(inst), "does not belong in this form")?;
        require(self.is_in_range(inst), "refers to what the function lacks")?;
        self.operands(index)?;
        self.nesting(index)?;
        if defines_a_value(inst) {
            self.is_in_reach[index] = true;
            self.defined.push(index);
        }
        Ok(())
    }

    fn is_in_range(&self, inst: Inst) -> bool {
        let function = self.function;
        match inst {
            Inst::Call(site) => (site as usize) < function.sites.len(),
            Inst::Lookup(table, _) => (table as usize) < function.tables.len(),
            Inst::Boxed(constant) | Inst::Member(_, constant) => {
                (constant as usize) < function.constants.len()
            }
            _ => !matches!(inst.place(), Some(Place::Local(local)) if local >= function.locals),
        }
    }

    fn operands(&self, index: usize) -> Verdict {
        let function = self.function;
        if let Inst::Exit { block } = function.insts[index] {
            let is_open = self.open.iter().any(|&(at, _)| at == block.index());
            let is_block = is_open && matches!(function.insts[block.index()], Inst::Block { .. });
            return require(is_block, "leaves no block that is open");
        }
        let mut are_in_reach = true;
        function.for_each_operand(index, |reg| {
            are_in_reach &= self.is_in_reach.get(reg.index()) == Some(&true);
        });
        require(are_in_reach, "reads a register that may not be defined")?;
        let is = |reg: Reg, ty| function.types[reg.index()] == ty;
        match function.insts[index] {
            Inst::If { condition, .. } => require(is(condition, Type::Boolean), "needs a boolean"),
            Inst::Loop { passes, .. } => require(is(passes, Type::Number), "needs a number"),
            _ => Ok(()),
        }
    }

    fn nesting(&mut self, index: usize) -> Verdict {
        let inst = self.function.insts[index];
        if inst.closes() {
            let (opener, outside) = self.open.pop().ok_or("closes nothing")?;
            let end = match (self.function.insts[opener], inst) {
                (Inst::If { otherwise: end, .. }, Inst::Else { .. })
                | (Inst::Else { end, .. }, Inst::EndIf { .. })
                | (Inst::Block { end }, Inst::EndBlock) => Some(end as usize),
                (Inst::Loop { end, .. }, Inst::EndLoop { start }) => {
                    (start as usize == opener).then_some(end as usize)
                }
                _ => None,
            };
            require(end == Some(index), "is not linked to what it closes")?;
            for inside in self.defined.drain(outside..) {
                self.is_in_reach[inside] = false;
            }
        }
        if inst.opens() {
            self.open.push((index, self.defined.len()));
        }
        let is_at_end = self.open.is_empty() && index + 1 == self.function.insts.len();
        require(
            is_at_end || !matches!(inst, Inst::Return(_)),
            "is not at the end",
        )
    }
}

fn defines_a_value(inst: Inst) -> bool {
    use Inst::{Charge, Enclose, EndBlock, EndLoop, Exit, Output, Return, Store, Write};
    let is_effect = matches!(
        inst,
        Write(..) | Store(..) | Enclose(_) | Output(..) | Return(_) | Charge(_)
    );
    !(is_effect || inst.opens() || matches!(inst, Exit { .. } | EndBlock | EndLoop { .. }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::cell::Cell;

    const TRUE: Inst = Inst::Const(Cell::TRUE);
    const ZERO: Inst = Inst::Const(Cell::ZERO);
    const ELSE: Inst = Inst::Else {
        value: None,
        end: 0,
    };
    const END_IF: Inst = Inst::EndIf { value: None };
    const IF: Inst = Inst::If {
        condition: Reg(0),
        otherwise: 0,
    };

    /// These instructions, linked, and then the return of a register.
    fn function(insts: &[Inst], result: u32) -> Function {
        let mut function = Function::default();
        for &inst in insts.iter().chain([&Inst::Return(Reg(result))]) {
            function.push(
                inst,
                if inst == TRUE {
                    Type::Boolean
                } else {
                    Type::Number
                },
            );
        }
        function.link();
        function
    }

    #[test]
    fn each_form_allows_fewer_instructions() {
        let forms = |insts: &[Inst]| {
            [Form::Generic, Form::Specialised, Form::BranchFree]
                .map(|form| check(&function(insts, 0), form).is_ok())
        };
        assert_eq!(forms(&[Inst::Read(Place::Slot(4))]), [true; 3]);
        assert_eq!(forms(&[TRUE, IF, ELSE, END_IF]), [true, true, false]);
        assert_eq!(forms(&[ZERO, Inst::Charge(1)]), [true, true, false]);
        assert_eq!(forms(&[Inst::Load(Place::Slot(4))]), [true, false, false]);
        assert_eq!(forms(&[Inst::Draw]), [true, false, false]);
    }

    #[test]
    fn a_broken_function_is_refused_with_its_fault() {
        let block = Inst::Block { end: 0 };
        let exit = Inst::Exit { block: Reg(1) };
        let mut unlinked = function(&[TRUE, IF, ELSE, END_IF], 0);
        unlinked.insts[1] = IF;
        for (function, fault) in [
            (Function::default(), "does not end"),
            (function(&[ZERO], 7), "may not be defined"),
            (function(&[Inst::Charge(1)], 0), "may not be defined"),
            (
                function(&[TRUE, IF, ZERO, ELSE, END_IF], 2),
                "may not be defined",
            ),
            (function(&[ZERO, IF, ELSE, END_IF], 0), "needs a boolean"),
            (function(&[TRUE, IF, END_IF], 0), "not linked"),
            (unlinked, "not linked"),
            (function(&[ZERO, Inst::EndBlock], 0), "closes nothing"),
            (function(&[ZERO, block], 0), "not at the end"),
            (
                function(&[ZERO, block, Inst::EndBlock, exit], 0),
                "no block",
            ),
            (function(&[Inst::Read(Place::Local(0))], 0), "lacks"),
            (function(&[Inst::Call(0)], 0), "lacks"),
        ] {
            let found = check(&function, Form::Generic).unwrap_err();
            assert!(found.contains(fault), "{found}");
        }
    }
}
