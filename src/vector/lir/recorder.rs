//! Writes a line, knowing of each value how large it can be and whether its sanitising is still owed.

use foldhash::HashMap;

use super::{Address, BOUND, Inst, Lir, Primitive, Value};
use crate::ir::{Column, Table, Trust};
use crate::math::{Op, Type, power};
use crate::value::cell::Cell;

const SIGN: Cell = Cell::from_float(-0.0);
const ALL_BUT_SIGN: Cell = Cell::from_bits(u32::MAX >> 1);

/// What is known of a value, provided that the line does not give up.
#[derive(Clone, Copy)]
struct Facts {
    /// Its greatest magnitude, or infinity if it may be no number.
    bound: f32,
    /// It comes from `+ - *`, which leave it finite unless something rare has happened.
    is_arithmetic: bool,
    /// A sanitising was left out, here or before: if it is not finite, the line must give up.
    is_unchecked: bool,
    may_be_negative_zero: bool,
}

impl Facts {
    const NONE: Self = Self::within(f32::INFINITY);

    const fn within(bound: f32) -> Self {
        Self {
            bound: if bound <= f32::MAX {
                bound
            } else {
                f32::INFINITY
            },
            is_arithmetic: false,
            is_unchecked: false,
            may_be_negative_zero: true,
        }
    }
}

#[derive(Default)]
pub(super) struct Recorder {
    lir: Lir,
    facts: Vec<Facts>,
    constants: HashMap<Cell, Value>,
    canonical: HashMap<Value, Value>,
    /// Whether every sanitising that may be needed is done.
    is_exact: bool,
}

impl Recorder {
    pub fn new(tables: &[Table], is_exact: bool) -> Self {
        let mut recorder = Self {
            is_exact,
            ..Self::default()
        };
        recorder.lir.tables = tables.to_vec();
        recorder
    }

    pub fn finish(self) -> Lir {
        self.lir.with_bail_out()
    }

    /// Appends an instruction of which nothing is known. A store or a return needs [`Self::settle`].
    pub fn push(&mut self, inst: Inst) -> Value {
        self.push_with(inst, Facts::NONE)
    }

    fn push_with(&mut self, inst: Inst, facts: Facts) -> Value {
        self.facts.push(facts);
        self.lir.push(inst)
    }

    pub fn constant(&mut self, cell: Cell) -> Value {
        if let Some(&value) = self.constants.get(&cell) {
            return value;
        }
        let facts = Facts {
            may_be_negative_zero: cell == SIGN,
            ..Facts::within(cell.float().abs())
        };
        let value = self.push_with(Inst::Constant(cell), facts);
        self.constants.insert(cell, value);
        value
    }

    pub fn load_column(&mut self, address: Address, column: Column) -> Value {
        let facts = match column.trust {
            Trust::Private if column.numbers => Facts::within(f32::MAX),
            Trust::Small if column.numbers => Facts::within(BOUND),
            _ => Facts::NONE,
        };
        self.push_with(Inst::Load(address), facts)
    }

    fn known(&self, value: Value) -> Option<Cell> {
        match self.lir.insts[value.index()] {
            Inst::Constant(cell) => Some(cell),
            _ => None,
        }
    }

    fn has_no_sign(&self, value: Value) -> bool {
        self.known(value)
            .is_some_and(|cell| cell.float().is_sign_positive())
    }

    fn check_range(&mut self, value: Value) {
        self.push(Inst::CheckRange(value));
        let facts = &mut self.facts[value.index()];
        (facts.bound, facts.is_unchecked) = (BOUND, false);
    }

    /// Readies a value for a use that would swallow or keep an overflow.
    pub fn require_finite(&mut self, value: Value) {
        if self.facts[value.index()].is_unchecked {
            self.check_range(value);
        }
    }

    pub fn store(&mut self, address: Address, value: Value) {
        self.require_finite(value);
        self.push(Inst::Store(address, value));
    }

    /// A value as the host may see it: without -0.
    pub fn canonical(&mut self, value: Value, ty: Type) -> Value {
        self.require_finite(value);
        if !self.facts[value.index()].may_be_negative_zero {
            return value;
        }
        let op = if ty == Type::Number {
            Op::CanonicaliseNumber
        } else {
            Op::Canonicalise
        };
        let canonical = self.canonical.get(&value).copied();
        let canonical = canonical.unwrap_or_else(|| self.operation(op, [value; 3]));
        self.canonical.insert(value, canonical);
        canonical
    }

    /// One lane of a vector of sines.
    pub fn broadcast_lane(&mut self, lane: u8, waves: Value) -> Value {
        self.push_with(Inst::Broadcast(lane, waves), Facts::within(1.0))
    }

    pub fn lookup(&mut self, table: u32, position: Value) -> Value {
        let entries = self.lir.tables[table as usize].entries();
        let bound = entries
            .iter()
            .fold(0.0, |bound, entry| entry.abs().max(bound));
        let ends = [0, entries.len() - 1].map(|end| Cell::from_float(end as f32));
        let [first, last] = ends.map(|end| self.constant(end));
        // In this order they take even NaN into the table, as the look-up's safety requires.
        let raised = self.primitive(Primitive::AtLeast, [position, first, position]);
        let within = self.primitive(Primitive::AtMost, [raised, last, raised]);
        self.push_with(Inst::Lookup(table, within), Facts::within(bound))
    }

    pub fn operation(&mut self, op: Op, operands: [Value; 3]) -> Value {
        if op == Op::Sanitise && self.facts[operands[0].index()].bound <= f32::MAX {
            return operands[0];
        }
        let is_unbounded = |facts: Facts| facts.bound >= f32::MAX && !facts.is_unchecked;
        for &operand in &operands[..op.arity()] {
            // One watch here spares one on every result that is computed from the operand.
            let starts_chain =
                op.is_arithmetic() && !self.is_exact && self.known(operand).is_none();
            if starts_chain && is_unbounded(self.facts[operand.index()]) {
                self.check_range(operand);
            } else if op.is_costly() {
                self.require_finite(operand);
            }
        }
        if op.may_decline()
            && let [Some(a), Some(b), Some(c)] = operands.map(|operand| self.known(operand))
        {
            return self.constant(Cell::from_float(op.apply([a, b, c].map(Cell::float))));
        }
        let result = self
            .expand(op, operands)
            .or_else(|| self.power_of_constant(op, operands))
            .unwrap_or_else(|| self.push(Inst::Call(op, operands)));
        if op.may_decline() {
            self.check_range(result);
        }
        // The dice are summed without sanitising, so a raw sum may be infinite.
        let facts = &mut self.facts[result.index()];
        if op.result() == Type::Number && op != Op::RawAdd && !facts.is_unchecked {
            facts.bound = facts.bound.min(f32::MAX);
        }
        result
    }

    fn power_of_constant(&mut self, op: Op, [base, exponent, _]: [Value; 3]) -> Option<Value> {
        let is_fit = |base: &f32| op == Op::Pow && *base >= f32::MIN_POSITIVE;
        let words = power::logarithm_in_words(self.known(base).map(Cell::float).filter(is_fit)?);
        let [high, low, two] =
            [words[0], words[1], 2.0].map(|it| self.constant(Cell::from_float(it)));
        let power = self.operation(Op::PowOfConstant, [exponent, high, low]);
        let is_square = self.operation(Op::Equal, [exponent, two, exponent]);
        let square = self.operation(Op::Multiply, [base; 3]);
        Some(self.operation(Op::Select, [is_square, square, power]))
    }

    pub fn primitive(&mut self, primitive: Primitive, operands: [Value; 3]) -> Value {
        if let [Some(a), Some(b), Some(c)] = operands.map(|operand| self.known(operand)) {
            let result = primitive.apply([a.float(), b.float(), c.float()]);
            return self.constant(Cell::from_float(result));
        }
        let [a, b, _] = operands;
        if let Some(simpler) = self.simplify(primitive, a, b) {
            return simpler;
        }
        let facts = self
            .facts_if_propagating(primitive, operands)
            .unwrap_or_else(|| {
                operands
                    .iter()
                    .for_each(|&operand| self.require_finite(operand));
                self.facts_on_finite(primitive, operands)
            });
        self.push_with(Inst::Apply(primitive, operands), facts)
    }

    fn simplify(&mut self, primitive: Primitive, a: Value, b: Value) -> Option<Value> {
        let facts = self.facts[a.index()];
        match (primitive, self.lir.insts[a.index()]) {
            (Primitive::Sanitise, _) if facts.bound <= f32::MAX => Some(a),
            (Primitive::Sanitise, _)
                if !self.is_exact && (facts.is_arithmetic || facts.is_unchecked) =>
            {
                self.facts[a.index()].is_unchecked = true;
                Some(a)
            }
            (Primitive::And, Inst::Apply(Primitive::Xor, [mask, ones, _]))
                if self.known(ones) == Some(Cell::TRUE) =>
            {
                Some(self.primitive(Primitive::NotAnd, [mask, b, mask]))
            }
            _ => None,
        }
    }

    /// The facts of a primitive whose result is not finite whenever an operand that matters is not.
    fn facts_if_propagating(&self, primitive: Primitive, operands: [Value; 3]) -> Option<Facts> {
        let [a, b, c] = operands.map(|operand| self.facts[operand.index()]);
        let constant = |index: usize| self.known(operands[index]);
        // Rounding is monotonic, so the operation on the bounds is a bound on the operation.
        let arithmetic = |bound: f32| Facts {
            is_arithmetic: true,
            is_unchecked: a.is_unchecked || b.is_unchecked,
            ..Facts::within(bound)
        };
        let is_number = |facts: Facts| facts.is_unchecked || facts.bound <= f32::MAX;
        Some(match (primitive, constant(1)) {
            (Primitive::Add | Primitive::Subtract, _) => {
                // A sum that cancels is +0. With a tiny term it might instead be flushed to -0.
                let is_sizeable =
                    |index| constant(index).is_some_and(|cell| cell.float().abs() > 1e-20);
                Facts {
                    may_be_negative_zero: !is_sizeable(0) && !is_sizeable(1),
                    ..arithmetic(a.bound + b.bound)
                }
            }
            (Primitive::Multiply, _) => arithmetic(a.bound * b.bound),
            (Primitive::Divide, Some(divisor)) if divisor.float().is_normal() => {
                arithmetic(a.bound / b.bound)
            }
            (Primitive::Xor, Some(SIGN)) => Facts {
                may_be_negative_zero: true,
                ..a
            },
            (Primitive::And, Some(ALL_BUT_SIGN)) => Facts {
                may_be_negative_zero: false,
                ..a
            },
            (Primitive::Select, _) if is_number(b) && is_number(c) => Facts {
                is_unchecked: b.is_unchecked || c.is_unchecked,
                may_be_negative_zero: b.may_be_negative_zero || c.may_be_negative_zero,
                ..Facts::within(b.bound.max(c.bound))
            },
            _ => return None,
        })
    }

    /// The facts of any other primitive, on operands that are not suspect.
    fn facts_on_finite(&self, primitive: Primitive, operands: [Value; 3]) -> Facts {
        let [a, b, _] = operands.map(|operand| self.facts[operand.index()]);
        match primitive {
            Primitive::AtMost | Primitive::AtLeast => Facts {
                may_be_negative_zero: a.may_be_negative_zero || b.may_be_negative_zero,
                ..Facts::within(a.bound.max(b.bound))
            },
            // Clearing bits never makes a number larger.
            Primitive::And => Facts {
                may_be_negative_zero: !operands[..2].iter().any(|&it| self.has_no_sign(it)),
                ..Facts::within(a.bound.min(b.bound))
            },
            Primitive::NotAnd => Facts::within(b.bound),
            Primitive::Floor | Primitive::Ceil | Primitive::Trunc => Facts::within(a.bound + 1.0),
            Primitive::WithinOne => Facts::within(1.0),
            Primitive::Sanitise => Facts::within(f32::MAX),
            Primitive::IntegerToFloat => Facts::within(-(i32::MIN as f32)),
            _ => Facts::NONE,
        }
    }
}
