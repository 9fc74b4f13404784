//! Unary and binary operators.

use super::{Resolver, Typed, Want};
use crate::base::error::Error;
use crate::ir::Inst;
use crate::math::{Op, Type};
use crate::syntax::tree::{Binary, Expr, Unary};
use crate::value::cell::Cell;

impl Binary {
    fn operands(self) -> Want {
        match self {
            Self::And | Self::Or => Want::Boolean,
            Self::Equal | Self::NotEqual | Self::Coalesce => Want::Any,
            _ => Want::Number,
        }
    }
}

impl Resolver<'_> {
    pub(super) fn unary(&mut self, operator: Unary, operand: &Expr) -> Result<Typed, Error> {
        let (op, want) = match operator {
            Unary::Negate => (Op::Negate, Want::Number),
            Unary::Not => (Op::Not, Want::Boolean),
        };
        let operand = self.expr(operand, want)?;
        Ok(self.apply(op, &[operand]))
    }

    pub(super) fn chain(
        &mut self,
        first: &Expr,
        rest: &[(Binary, Expr)],
        want: Want,
    ) -> Result<Typed, Error> {
        let first_want = rest
            .first()
            .map_or(want, |(operator, _)| operator.operands());
        let mut left = self.expr(first, first_want)?;
        for (index, (operator, right)) in rest.iter().enumerate() {
            left = self.convert(left, operator.operands());
            left = match operator {
                Binary::And | Binary::Or => self.short_circuit(*operator, left, right)?,
                Binary::Coalesce if index + 1 == rest.len() => self.coalesce(left, right, want)?,
                Binary::Coalesce => self.coalesce(left, right, Want::Any)?,
                _ => {
                    let right = self.expr(right, operator.operands())?;
                    self.binary(*operator, left, right)
                }
            };
        }
        Ok(left)
    }

    fn short_circuit(
        &mut self,
        operator: Binary,
        left: Typed,
        right: &Expr,
    ) -> Result<Typed, Error> {
        let evaluate = |this: &mut Self| this.expr(right, Want::Boolean);
        let decided =
            |truth: Cell| move |this: &mut Self| Ok(this.push(Inst::Const(truth), Type::Boolean));
        match operator {
            Binary::And => self.branch(left, Want::Boolean, evaluate, decided(Cell::FALSE)),
            _ => self.branch(left, Want::Boolean, decided(Cell::TRUE), evaluate),
        }
    }

    fn coalesce(&mut self, left: Typed, right: &Expr, want: Want) -> Result<Typed, Error> {
        let present = self.inspect(Op::Present, &[left]);
        self.branch(present, want, |_| Ok(left), |this| this.expr(right, want))
    }

    fn binary(&mut self, operator: Binary, a: Typed, b: Typed) -> Typed {
        match operator {
            Binary::Divide if self.rules.divisor_loses_sign && b.literal.is_none() => {
                let magnitude = self.apply(Op::Abs, &[b]);
                self.apply(Op::Divide.under(&self.rules), &[a, magnitude])
            }
            _ if let Some(op) = operator.arithmetic(&self.rules) => self.apply(op, &[a, b]),
            Binary::Less => self.apply(Op::Less, &[a, b]).computed(),
            Binary::LessOrEqual => self.apply(Op::LessOrEqual, &[a, b]).computed(),
            Binary::Greater => self.apply(Op::Less, &[b, a]).computed(),
            Binary::GreaterOrEqual => self.apply(Op::LessOrEqual, &[b, a]).computed(),
            Binary::Equal => self.equal(a, b),
            _ => {
                let equal = self.equal(a, b);
                self.apply(Op::Not, &[equal])
            }
        }
    }

    pub(super) fn equal(&mut self, a: Typed, b: Typed) -> Typed {
        let op = match (a.ty, b.ty) {
            (Type::Number, Type::Number) => Op::Equal,
            _ if self.rules.kinds_compare_as_numbers => Op::CellsLooselyEqual,
            _ => Op::CellsEqual,
        };
        self.inspect(op, &[a, b]).computed()
    }
}
