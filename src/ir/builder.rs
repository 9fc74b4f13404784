//! Builds a specialised function, folding constants and sharing subexpressions as it goes.
//!
//! Every rewrite here keeps the bits of each result, but for the sign of a zero, which no program
//! or host can see.

use foldhash::HashMap;

use super::{Function, Inst, Reg};
use crate::math::{Op, Type, power};
use crate::value::cell::{Cell, Content};

/// A stretch of code that may be skipped. What it defines is out of scope once it closes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Scope(usize);

pub(super) struct Builder {
    pub function: Function,
    optimise: bool,
    /// For each number, a bound on its magnitude.
    bounds: Vec<f32>,
    shared: HashMap<(Inst, Type), (Reg, Scope)>,
    is_open: Vec<bool>,
    scope: Scope,
}

/// The most precise type of a cell.
pub(super) fn type_of(cell: Cell) -> Type {
    match cell.content() {
        Content::Number(_) => Type::Number,
        Content::EmptyString | Content::String(_) => Type::String,
        Content::Resource(_) => Type::Resource,
        Content::Nothing => Type::Any,
    }
}

impl Builder {
    pub fn new(optimise: bool, capacity: usize) -> Self {
        let mut function = Function::default();
        function.insts.reserve(capacity);
        function.types.reserve(capacity);
        Self {
            function,
            optimise,
            bounds: Vec::with_capacity(capacity),
            shared: HashMap::with_capacity_and_hasher(capacity, Default::default()),
            is_open: vec![true],
            scope: Scope(0),
        }
    }

    pub fn scope(&self) -> Scope {
        self.scope
    }

    pub fn is_outermost(&self) -> bool {
        self.scope == Scope(0)
    }

    pub fn is_open(&self, scope: Scope) -> bool {
        self.is_open[scope.0]
    }

    /// Opens a scope, and gives the one to return to.
    pub fn open_scope(&mut self) -> Scope {
        self.is_open.push(true);
        std::mem::replace(&mut self.scope, Scope(self.is_open.len() - 1))
    }

    pub fn close_scope(&mut self, outer: Scope) {
        self.is_open[self.scope.0] = false;
        self.scope = outer;
    }

    pub fn ty(&self, reg: Reg) -> Type {
        self.function.types[reg.index()]
    }

    fn inst(&self, reg: Reg) -> Inst {
        self.function.insts[reg.index()]
    }

    pub fn constant_in(&self, reg: Reg) -> Option<Cell> {
        match self.inst(reg) {
            Inst::Const(cell) => Some(cell),
            _ => None,
        }
    }

    /// The register's value, if it is known and folding is on.
    pub fn known(&self, reg: Reg) -> Option<Cell> {
        self.constant_in(reg).filter(|_| self.optimise)
    }

    /// Appends an instruction that is never merged with another.
    pub fn push(&mut self, inst: Inst, ty: Type) -> Reg {
        self.bounds.push(self.bound_of(inst));
        self.function.push(inst, ty)
    }

    /// Appends an instruction that defines nothing.
    pub fn effect(&mut self, inst: Inst) -> Reg {
        self.push(inst, Type::Any)
    }

    /// Appends a pure instruction, unless the same one is in scope.
    pub fn share(&mut self, inst: Inst, ty: Type) -> Reg {
        if let Some(&(reg, scope)) = self.shared.get(&(inst, ty))
            && self.is_open(scope)
        {
            return reg;
        }
        let reg = self.push(inst, ty);
        // A batch reads each column once, optimised or not.
        if self.optimise || matches!(inst, Inst::Read(_) | Inst::This(_)) {
            self.shared.insert((inst, ty), (reg, self.scope));
        }
        reg
    }

    pub fn constant(&mut self, cell: Cell) -> Reg {
        self.share(Inst::Const(cell), type_of(cell))
    }

    pub fn apply(&mut self, op: Op, operands: &[Reg]) -> Reg {
        let inst = Inst::apply(op, operands);
        if let (true, Inst::Apply(_, operands)) = (self.optimise, inst)
            && let Some(simpler) = self.simplify(op, operands)
        {
            return simpler;
        }
        let ty = match op {
            Op::Select => self.ty(operands[1]).join(self.ty(operands[2])),
            _ => op.result(),
        };
        self.share(inst, ty)
    }

    fn simplify(&mut self, op: Op, [a, b, c]: [Reg; 3]) -> Option<Reg> {
        if op == Op::Select {
            return self.simplify_select(a, b, c);
        }
        if let [Some(a), Some(b), Some(c)] = [a, b, c].map(|reg| self.known(reg)) {
            let cell = Cell::from_float(op.apply([a.float(), b.float(), c.float()]));
            return Some(match op.result() {
                Type::Any => self.constant(cell),
                ty => self.share(Inst::Const(cell), ty),
            });
        }
        self.simplify_conversion(op, a)
            .or_else(|| self.simplify_equality(op, a, b))
            .or_else(|| self.simplify_arithmetic(op, a, b))
    }

    fn simplify_select(&mut self, condition: Reg, then: Reg, otherwise: Reg) -> Option<Reg> {
        if let Some(known) = self.known(condition) {
            return Some(if known == Cell::TRUE { then } else { otherwise });
        }
        let is_logic = self.ty(then) == Type::Boolean;
        Some(
            match [condition, then, otherwise].map(|reg| self.inst(reg)) {
                _ if then == otherwise => then,
                [_, _, Inst::Const(Cell::FALSE)] if is_logic => {
                    self.apply(Op::And, &[condition, then])
                }
                [_, Inst::Const(Cell::TRUE), _] if is_logic => {
                    self.apply(Op::Or, &[condition, otherwise])
                }
                [Inst::Apply(Op::Not, [opposite, ..]), ..] => {
                    self.apply(Op::Select, &[opposite, otherwise, then])
                }
                [_, Inst::Apply(Op::Select, [same, then, _]), _] if same == condition => {
                    self.apply(Op::Select, &[condition, then, otherwise])
                }
                [_, _, Inst::Apply(Op::Select, [same, _, otherwise])] if same == condition => {
                    self.apply(Op::Select, &[condition, then, otherwise])
                }
                _ => return None,
            },
        )
    }

    fn simplify_conversion(&mut self, op: Op, x: Reg) -> Option<Reg> {
        Some(match (op, self.ty(x), self.inst(x)) {
            (Op::AsNumber, Type::Number, _) => x,
            (Op::AsNumber, Type::String | Type::Resource, _) => self.constant(Cell::ZERO),
            (Op::AsNumber, _, Inst::Apply(Op::ZeroIfMissing, [cell, ..])) => {
                self.apply(op, &[cell])
            }
            (Op::ZeroIfMissing, ty, _) if ty != Type::Any => x,
            (Op::Present, ty, _) if ty != Type::Any => {
                self.share(Inst::Const(Cell::TRUE), Type::Boolean)
            }
            (Op::Truthy, Type::Number, _) => self.apply(Op::NonZero, &[x]),
            (Op::NonZero, _, Inst::Apply(Op::ZeroOrOne, [truth, ..])) => truth,
            (Op::Not, _, Inst::Apply(Op::Not, [truth, ..])) => truth,
            _ => return None,
        })
    }

    fn simplify_equality(&mut self, op: Op, a: Reg, b: Reg) -> Option<Reg> {
        let numbers = [a, b].map(|reg| self.ty(reg) == Type::Number);
        // Such a constant equals its own bits and nothing else.
        let is_distinct = |reg: Reg| -> bool {
            self.known(reg).is_some_and(|cell| match cell.content() {
                Content::Number(number) => number != 0.0,
                Content::String(_) | Content::Resource(_) => true,
                Content::EmptyString | Content::Nothing => false,
            })
        };
        Some(match op {
            Op::CellsEqual if numbers == [true; 2] => self.apply(Op::Equal, &[a, b]),
            Op::CellsEqual if is_distinct(a) || is_distinct(b) => self.apply(Op::SameCell, &[a, b]),
            Op::CellsLooselyEqual if numbers.contains(&true) => {
                let operands = [a, b].map(|reg| self.apply(Op::AsNumber, &[reg]));
                self.apply(Op::Equal, &operands)
            }
            _ => return None,
        })
    }

    fn simplify_arithmetic(&mut self, op: Op, a: Reg, b: Reg) -> Option<Reg> {
        let [left, right] = [a, b].map(|reg| self.known(reg).map(|cell| cell.float()));
        Some(match (op, left, right) {
            (Op::Add | Op::Subtract, _, Some(0.0)) | (Op::Multiply, _, Some(1.0)) => a,
            (Op::Add, Some(0.0), _) | (Op::Multiply, Some(1.0), _) => b,
            (Op::Pow, _, Some(1.0)) => a,
            (Op::Pow, _, Some(2.0)) => self.apply(Op::Multiply, &[a, a]),
            (Op::Pow, _, Some(exponent)) => match Op::power(exponent) {
                Some(power) => self.apply(power, &[a]),
                None => self.apply(Op::PowByLogarithm, &[a, b]),
            },
            (Op::Pow, Some(base), _) => {
                let logarithm = power::logarithm(base)?;
                let [high, low] = [logarithm.high, logarithm.low]
                    .map(|part| self.constant(Cell::from_float(part)));
                self.apply(Op::PowFromLogarithm, &[b, high, low])
            }
            (Op::DivideUnlessTiny, _, Some(divisor)) if divisor.abs() >= f32::EPSILON => {
                self.apply(Op::Divide, &[a, b])
            }
            (Op::Divide, _, Some(divisor)) if has_exact_reciprocal(divisor) => {
                let reciprocal = self.constant(Cell::from_float(divisor.recip()));
                self.apply(Op::Multiply, &[a, reciprocal])
            }
            _ => {
                let raw = op.without_sanitising()?;
                let cannot_overflow = self.raw_bound(raw, a, b).is_finite();
                cannot_overflow.then(|| self.apply(raw, &[a, b]))?
            }
        })
    }

    /// Rounding is monotonic, so the operation on the bounds is a bound on the operation.
    fn raw_bound(&self, raw: Op, a: Reg, b: Reg) -> f32 {
        let [left, right] = [a, b].map(|reg| self.bounds[reg.index()]);
        match raw {
            Op::RawAdd | Op::RawSubtract => left + right,
            Op::RawMultiply => left * right,
            _ => self
                .known(b)
                .map_or(f32::INFINITY, |divisor| left / divisor.float().abs()),
        }
    }

    fn bound_of(&self, inst: Inst) -> f32 {
        let of = |reg: Reg| -> f32 { self.bounds[reg.index()] };
        let bound = match inst {
            Inst::Const(cell) => cell.number().abs(),
            Inst::Apply(op, [a, b, c]) => match op {
                Op::RawAdd | Op::RawSubtract | Op::RawMultiply | Op::RawDivide => {
                    self.raw_bound(op, a, b)
                }
                Op::Sin | Op::Cos | Op::Sign | Op::SignOrOne | Op::ZeroOrOne | Op::Unit => 1.0,
                Op::Negate | Op::Abs | Op::CopySign | Op::Trunc | Op::ToRadians => of(a),
                Op::Floor | Op::Ceil | Op::Round => of(a) + 1.0,
                Op::Sqrt => of(a).sqrt(),
                Op::Mod => of(b),
                Op::Min | Op::Max | Op::Between => of(a).max(of(b)),
                Op::Select | Op::Clamp => of(b).max(of(c)),
                _ => f32::MAX,
            },
            _ => f32::MAX,
        };
        bound.min(f32::MAX)
    }
}

/// Dividing by a power of two is the same as multiplying by another.
fn has_exact_reciprocal(divisor: f32) -> bool {
    divisor.is_normal() && divisor.recip().is_normal() && divisor.to_bits() << 9 == 0
}
