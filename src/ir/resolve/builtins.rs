//! `math.*`, and the queries that need no game.

use super::{Resolver, Typed, Want};
use crate::base::error::{Error, ErrorKind};
use crate::ir::{Callee, Inst};
use crate::math::{Function, FunctionKind, Op, Type};
use crate::syntax::flatten;
use crate::syntax::reference::Reference;
use crate::syntax::tree::{Expr, Kind};
use crate::value::cell::Cell;

#[derive(Clone, Copy)]
pub(super) enum Query {
    All,
    Any,
    InRange,
    ApproxEq,
    Count,
    CombineEntities,
    Log,
}

impl Query {
    pub fn find(reference: &Reference) -> Option<Self> {
        if !reference.name.members().is_empty() || !reference.members.is_empty() {
            return None;
        }
        Some(match reference.name.root().strip_prefix("query.")? {
            "all" => Self::All,
            "any" => Self::Any,
            "in_range" => Self::InRange,
            "approx_eq" => Self::ApproxEq,
            "count" => Self::Count,
            "combine_entities" => Self::CombineEntities,
            "log" | "debug_output" => Self::Log,
            _ => return None,
        })
    }
}

impl Resolver<'_> {
    pub(super) fn math(
        &mut self,
        function: Function,
        reference: &Reference,
    ) -> Result<Typed, Error> {
        if !reference.is_call && function.arity() > 0 {
            return Ok(self.constant(Cell::ZERO));
        }
        check_count(function, reference.arguments.len())?;
        let arguments = self.arguments(reference.arguments, Want::Number)?;
        Ok(self.apply_math(function.kind, &arguments))
    }

    fn apply_math(&mut self, kind: FunctionKind, arguments: &[Typed]) -> Typed {
        match kind {
            FunctionKind::Constant(value) => self.literal(Cell::from_float(value)),
            FunctionKind::Pure(op) => self.apply(op.under(&self.rules), arguments),
            FunctionKind::Random(op) => self.draw(op, arguments),
            FunctionKind::Dice(op) => {
                let dice = self.apply(Op::Dice, &arguments[..1]);
                let sum = self.zeroed_local("<sum>");
                self.open_loop(dice, u32::MAX);
                let die = self.draw(op, &arguments[1..]);
                self.accumulate(sum, die);
                self.effect(Inst::EndLoop { start: 0 });
                let sum = self.push(Inst::Read(sum), Type::Number);
                self.apply(Op::Sanitise, &[sum])
            }
        }
    }

    fn draw(&mut self, op: Op, bounds: &[Typed]) -> Typed {
        self.function.draws = true;
        let unit = self.push(Inst::Draw, Type::Number);
        self.apply(op, &[bounds[0], bounds[1], unit])
    }

    /// Evaluates arguments in order, as numbers or as settled values.
    pub(super) fn arguments(
        &mut self,
        arguments: &[Expr],
        want: Want,
    ) -> Result<Vec<Typed>, Error> {
        let mut values = Vec::with_capacity(arguments.len());
        for argument in arguments {
            values.push(match want {
                Want::Any => self.settled(argument)?,
                _ => self.expr(argument, want)?,
            });
        }
        Ok(values)
    }

    pub(super) fn query(&mut self, query: Query, arguments: &[Expr]) -> Result<Typed, Error> {
        let want = match query {
            Query::InRange | Query::ApproxEq => Want::Number,
            _ => Want::Any,
        };
        let arguments = self.arguments(arguments, want)?;
        Ok(self.apply_query(query, &arguments).computed())
    }

    fn apply_query(&mut self, query: Query, arguments: &[Typed]) -> Typed {
        match (query, arguments) {
            (Query::All, &[first, _, _, ..]) => {
                self.reduce(Op::And, &arguments[1..], |this, other| {
                    this.equal(first, other)
                })
            }
            (Query::Any, &[first, _, _, ..]) => {
                self.reduce(Op::Or, &arguments[1..], |this, other| {
                    this.equal(first, other)
                })
            }
            (Query::ApproxEq, &[first, _, ..]) => {
                self.reduce(Op::And, &arguments[1..], |this, other| {
                    this.apply(Op::ApproximatelyEqual, &[first, other])
                })
            }
            (Query::InRange, &[x, low, high, ..]) => {
                let ends = [[low, x], [x, high]].map(|pair| self.apply(Op::LessOrEqual, &pair));
                self.apply(Op::And, &ends)
            }
            (Query::Count, [_, ..]) => self.reduce(Op::Add, arguments, |this, value| {
                this.push(Inst::Count(value.reg), Type::Number)
            }),
            (Query::CombineEntities, _) => {
                let (none, rest) = (self.constant(Cell::ZERO), arguments);
                let rest: &[Typed] = if rest.is_empty() { &[none] } else { rest };
                rest.iter().fold(none, |list, more| {
                    self.push(Inst::CombineEntities(list.reg, more.reg), Type::Any)
                })
            }
            (Query::Log, &[value, ..]) => {
                if self.definitions.has_log {
                    self.call(Callee::Log, "query.log", &[value], &[], Want::Nothing);
                }
                value
            }
            _ => self.constant(Cell::ZERO),
        }
    }

    /// Joins with `op` what `term` makes of each value. There must be at least one.
    fn reduce(
        &mut self,
        op: Op,
        values: &[Typed],
        term: impl Fn(&mut Self, Typed) -> Typed,
    ) -> Typed {
        let first = term(self, values[0]);
        values[1..].iter().fold(first, |so_far, &value| {
            let next = term(self, value);
            self.apply(op, &[so_far, next])
        })
    }
}

/// A wrong call of a math function is an error even where it is never evaluated.
pub(super) fn check_unevaluated(unevaluated: &Expr) -> Result<(), Error> {
    for expr in flatten(std::slice::from_ref(unevaluated)) {
        if let Kind::Call(name, arguments) = &expr.kind
            && let Some(function) = name.text.strip_prefix("math.").and_then(Function::find)
        {
            check_count(function, arguments.len()).map_err(|error| error.at(expr.span.clone()))?;
        }
    }
    Ok(())
}

fn check_count(function: Function, given: usize) -> Result<(), Error> {
    let (name, arity) = (function.name(), function.arity());
    if given == arity {
        return Ok(());
    }
    let plural = if arity == 1 { "" } else { "s" };
    let message = format!("`math.{name}` takes {arity} argument{plural}, but is given {given}");
    Err(Error::new(ErrorKind::Syntax, message))
}
