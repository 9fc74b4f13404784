//! Statements, conditionals, loops and jumps.

use super::{Resolver, Typed, Want};
use crate::base::error::Error;
use crate::ir::{Inst, Place, Reg};
use crate::math::{MAX_PASSES, Op, Type};
use crate::syntax::tree::{Expr, Kind, Name, Statements};
use crate::value::cell::Cell;

/// An open `Block`.
#[derive(Clone, Copy, Default)]
pub(super) struct Label {
    block: Reg,
    is_used: bool,
}

pub(super) struct LoopLabels {
    /// Where `break` goes.
    pub whole: Label,
    /// Where `continue` goes.
    pub pass: Label,
}

impl Resolver<'_> {
    /// One whole source, and its result.
    pub(super) fn source(&mut self, statements: &Statements) -> Result<Typed, Error> {
        (self.finish, self.result) = (self.open_block(), None);
        let is_value = statements.semicolons.is_empty() || self.rules.last_statement_is_result;
        let (before, last): (&[Expr], Option<&Expr>) = match statements.list.split_last() {
            Some((
                Expr {
                    kind: Kind::Return(value),
                    ..
                },
                before,
            )) => (before, Some(value)),
            Some((last, before)) if is_value => (before, Some(last)),
            _ => (&statements.list, None),
        };
        for statement in before {
            self.expr(statement, Want::Nothing)?;
        }
        let value = match last {
            Some(last) => self.settled(last)?,
            None => self.constant(Cell::ZERO),
        };
        let Some(result) = self.result else {
            self.close_block(self.finish);
            return Ok(value);
        };
        self.effect(Inst::Store(result, value.reg));
        self.close_block(self.finish);
        Ok(self.push(Inst::Load(result), Type::Any))
    }

    pub(super) fn statements(&mut self, statements: &[Expr]) -> Result<Typed, Error> {
        for statement in statements {
            self.expr(statement, Want::Nothing)?;
        }
        Ok(self.constant(Cell::ZERO))
    }

    pub(super) fn conditional(
        &mut self,
        condition: &Expr,
        then: &Expr,
        otherwise: Option<&Expr>,
        want: Want,
    ) -> Result<Typed, Error> {
        let condition = self.expr(condition, Want::Boolean)?;
        let otherwise = |this: &mut Self| match otherwise {
            Some(otherwise) => this.expr(otherwise, want),
            None => Ok(this.constant(Cell::ZERO)),
        };
        self.branch(condition, want, |this| this.expr(then, want), otherwise)
    }

    pub(super) fn branch(
        &mut self,
        condition: Typed,
        want: Want,
        then: impl FnOnce(&mut Self) -> Result<Typed, Error>,
        otherwise: impl FnOnce(&mut Self) -> Result<Typed, Error>,
    ) -> Result<Typed, Error> {
        let wanted = |value: Typed| (want != Want::Nothing).then_some(value.reg);
        self.effect(Inst::If {
            condition: condition.reg,
            otherwise: 0,
        });
        let first = then(self)?;
        let first = self.convert(first, want);
        self.effect(Inst::Else {
            value: wanted(first),
            end: 0,
        });
        let second = otherwise(self)?;
        let second = self.convert(second, want);
        Ok(self.push(
            Inst::EndIf {
                value: wanted(second),
            },
            first.ty.join(second.ty),
        ))
    }

    pub(super) fn counted_loop(&mut self, count: &Expr, body: &Expr) -> Result<Typed, Error> {
        let count = self.expr(count, Want::Number)?;
        let passes = self.apply(Op::Passes, &[count]);
        self.breakable_loop(passes, MAX_PASSES, |this| this.expr(body, Want::Nothing))
    }

    pub(super) fn for_each(
        &mut self,
        item: &Name,
        array: &Expr,
        body: &Expr,
    ) -> Result<Typed, Error> {
        let array = self.expr(array, Want::Any)?;
        let length = self.push(Inst::Length(array.reg), Type::Number);
        let position = self.zeroed_local("<position>");
        self.breakable_loop(length, u32::MAX, |this| {
            let element = this.next_element(array, position);
            let present = this.inspect(Op::Present, &[element]);
            let visit = |this: &mut Self| {
                this.store(item, element)?;
                this.expr(body, Want::Nothing)
            };
            this.branch(present, Want::Nothing, visit, |_| Ok(element))
        })
    }

    fn next_element(&mut self, array: Typed, position: Place) -> Typed {
        let one = self.constant(Cell::from_float(1.0));
        let index = self.accumulate(position, one);
        self.push(Inst::Index(array.reg, index.reg), Type::Any)
    }

    pub(super) fn zeroed_local(&mut self, purpose: &str) -> Place {
        let (local, zero) = (self.hidden_local(purpose), self.constant(Cell::ZERO));
        self.effect(Inst::Write(local, zero.reg));
        local
    }

    /// Adds to a hidden local without sanitising the sum, and gives what it held before.
    pub(super) fn accumulate(&mut self, local: Place, term: Typed) -> Typed {
        let before = self.push(Inst::Read(local), Type::Number);
        let after = self.apply(Op::RawAdd, &[before, term]);
        self.effect(Inst::Write(local, after.reg));
        before
    }

    fn breakable_loop(
        &mut self,
        passes: Typed,
        most: u32,
        body: impl FnOnce(&mut Self) -> Result<Typed, Error>,
    ) -> Result<Typed, Error> {
        let whole = self.open_block();
        self.open_loop(passes, most);
        let pass = self.open_block();
        self.loops.push(LoopLabels { whole, pass });
        body(self)?;
        let labels = self.loops.pop().unwrap_or(LoopLabels { whole, pass });
        self.close_block(labels.pass);
        self.effect(Inst::EndLoop { start: 0 });
        self.close_block(labels.whole);
        Ok(self.constant(Cell::ZERO))
    }

    pub(super) fn open_loop(&mut self, passes: Typed, most: u32) {
        let most = passes.literal.map_or(most, |passes| passes as u32);
        self.effect(Inst::Loop {
            passes: passes.reg,
            most,
            end: 0,
        });
        self.effect(Inst::Charge(0));
    }

    /// `break` or `continue`. Outside a loop, either ends the evaluation with 0.
    pub(super) fn leave_loop(&mut self, choose: fn(&mut LoopLabels) -> &mut Label) -> Typed {
        let zero = self.constant(Cell::ZERO);
        match self.loops.last_mut().map(choose) {
            Some(label) => {
                let exit = label.exit();
                self.effect(exit);
            }
            None => self.finish_with(zero),
        }
        zero
    }

    pub(super) fn early_return(&mut self, value: &Expr) -> Result<Typed, Error> {
        let value = self.settled(value)?;
        self.finish_with(value);
        Ok(self.constant(Cell::ZERO))
    }

    fn finish_with(&mut self, value: Typed) {
        let result = self.result.unwrap_or_else(|| self.hidden_local("<result>"));
        self.result = Some(result);
        self.effect(Inst::Store(result, value.reg));
        let exit = self.finish.exit();
        self.effect(exit);
    }

    fn open_block(&mut self) -> Label {
        Label {
            block: self.effect(Inst::Block { end: 0 }),
            is_used: false,
        }
    }

    fn close_block(&mut self, label: Label) {
        match label.is_used {
            true => drop(self.effect(Inst::EndBlock)),
            false => self.unused.push(label.block),
        }
    }
}

impl Label {
    fn exit(&mut self) -> Inst {
        self.is_used = true;
        Inst::Exit { block: self.block }
    }
}
