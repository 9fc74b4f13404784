//! Groups operators by precedence, on a stack of its own so that no chain is too long for it.

use super::diagnostics;
use super::nesting::{Nesting, Node};
use super::operator::{ARROW, ASSIGNMENT, CONDITIONAL, Level, OPEN_ENDED};
use super::token::Token;
use super::tree::{Binary, Expr, Kind, Name, Unary};
use crate::base::dialect::Rules;
use crate::base::error::Error;

/// An operator that waits for its last operand.
enum Pending<'s> {
    /// With the place where it starts.
    Unary(Unary, usize),
    Return(usize),
    Binary(Node<'s>, Binary),
    Arrow(Node<'s>),
    Assign(Name),
    /// `condition ?`
    Then(Node<'s>),
    /// `condition ? then :`
    Else(Node<'s>, Node<'s>),
}

/// One expression that is being parsed. What stands in brackets inside it has a climber of its own.
pub(super) struct Climber<'s> {
    rules: Rules,
    nesting: Nesting,
    pending: Vec<Pending<'s>>,
}

impl<'s> Climber<'s> {
    pub fn new(rules: Rules, nesting: Nesting) -> Self {
        Self {
            rules,
            nesting,
            pending: Vec::new(),
        }
    }

    /// Whether no operator waits for an operand.
    pub fn is_idle(&self) -> bool {
        self.pending.is_empty()
    }

    pub fn prefix(&mut self, operator: Token<'s>) {
        self.pending.push(match operator.text {
            "-" => Pending::Unary(Unary::Negate, operator.start),
            "!" => Pending::Unary(Unary::Not, operator.start),
            _ => Pending::Return(operator.start),
        });
    }

    pub fn infix(&mut self, left: Node<'s>, operator: Token<'s>) -> Result<(), Error> {
        let pending: Pending<'s> = match Binary::from_symbol(operator.text) {
            Some(binary) => Pending::Binary(self.reduce(left, binary.level(&self.rules))?, binary),
            None => match operator.text {
                "->" => Pending::Arrow(self.reduce(left, ARROW)?),
                "=" => Pending::Assign(target(self.reduce(left, ASSIGNMENT + 1)?.expr)?),
                "?" => Pending::Then(self.condition(left)?),
                _ => self.otherwise(left, operator)?,
            },
        };
        self.pending.push(pending);
        Ok(())
    }

    /// Ends the expression with its last operand.
    pub fn finish(&mut self, last: Node<'s>) -> Result<Node<'s>, Error> {
        self.reduce(last, OPEN_ENDED)
    }

    /// The whole condition of a `?` that follows `operand`.
    fn condition(&mut self, operand: Node<'s>) -> Result<Node<'s>, Error> {
        if !self.rules.conditionals_group_left {
            return self.reduce(operand, CONDITIONAL + 1);
        }
        let condition = self.reduce(operand, CONDITIONAL)?;
        match self.pending.pop_if(|top| matches!(top, Pending::Then(_))) {
            Some(earlier) => self.apply(earlier, condition),
            None => Ok(condition),
        }
    }

    /// Gives a `:` to the nearest `?` that has none.
    fn otherwise(&mut self, mut then: Node<'s>, colon: Token<'s>) -> Result<Pending<'s>, Error> {
        loop {
            match self.pending.pop() {
                Some(Pending::Then(condition)) => return Ok(Pending::Else(condition, then)),
                Some(pending) => then = self.apply(pending, then)?,
                None => return Err(diagnostics::lone_colon(colon, &then.expr, &self.rules)),
            }
        }
    }

    /// Applies the waiting operators that bind at least as tightly as `level`.
    fn reduce(&mut self, mut operand: Node<'s>, level: Level) -> Result<Node<'s>, Error> {
        while let Some(pending) = self.pending.pop_if(|top| top.level(&self.rules) >= level) {
            operand = self.apply(pending, operand)?;
        }
        Ok(operand)
    }

    fn apply(&self, pending: Pending<'s>, last: Node<'s>) -> Result<Node<'s>, Error> {
        let Node { expr: last, height } = last;
        let end = last.span.end;
        let (start, below, kind): (usize, usize, Kind<'s>) = match pending {
            Pending::Unary(unary, start) => (start, 0, Kind::Unary(unary, last.into())),
            Pending::Return(start) => (start, 0, Kind::Return(last.into())),
            Pending::Assign(name) => (name.span.start, 0, Kind::Assign(name, last.into())),
            Pending::Binary(Node { expr: left, height }, binary) => match left.kind {
                Kind::Chain(first, mut rest) if self.share_level(rest[0].0, binary) => {
                    rest.push((binary, last));
                    (left.span.start, height - 1, Kind::Chain(first, rest))
                }
                _ => (
                    left.span.start,
                    height,
                    Kind::Chain(left.into(), vec![(binary, last)]),
                ),
            },
            Pending::Arrow(Node { expr, height }) => (
                expr.span.start,
                height,
                Kind::Arrow(expr.into(), last.into()),
            ),
            Pending::Then(Node { expr, height }) => (
                expr.span.start,
                height,
                Kind::Conditional(expr.into(), last.into(), None),
            ),
            Pending::Else(Node { expr, height }, then) => (
                expr.span.start,
                height.max(then.height),
                Kind::Conditional(expr.into(), then.expr.into(), Some(last.into())),
            ),
        };
        self.nesting.node(kind, start..end, below.max(height))
    }

    fn share_level(&self, a: Binary, b: Binary) -> bool {
        a.level(&self.rules) == b.level(&self.rules)
    }
}

impl Pending<'_> {
    fn level(&self, rules: &Rules) -> Level {
        match self {
            Self::Unary(..) => Unary::level(rules),
            Self::Binary(_, binary) => binary.level(rules),
            Self::Arrow(_) => ARROW,
            Self::Assign(_) => ASSIGNMENT,
            Self::Else(..) => CONDITIONAL,
            Self::Return(_) | Self::Then(_) => OPEN_ENDED,
        }
    }
}

/// The name that an assignment or a `for_each` writes.
pub(super) fn target(expr: Expr<'_>) -> Result<Name, Error> {
    match expr.kind {
        Kind::Name(name) if matches!(name.namespace(), Some("variable" | "temp")) => Ok(name),
        _ => Err(diagnostics::not_assignable(&expr)),
    }
}
