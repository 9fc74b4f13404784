//! Builds LIR. It folds constants, shares subexpressions, and by its [`Facts`] leaves out sanitising
//! or puts a range check in its place.

use foldhash::HashMap;

use super::facts::{Facts, SIGN};
use super::{Address, BOUND, Inst, Lir, Primitive, Speculation, Value};
use crate::ir::{Column, Table, Trust};
use crate::math::{Op, Type};
use crate::value::cell::Cell;

/// What is known of a block before it is recorded.
#[derive(Clone, Copy)]
pub(super) struct Outline<'a> {
    pub tables: &'a [Table],
    /// How many operations it is made from, to reserve memory by.
    pub operations: usize,
}

pub(super) struct Recorder {
    lir: Lir,
    facts: Vec<Facts>,
    constants: HashMap<Cell, Value>,
    shared: HashMap<(Primitive, [Value; 3]), Value>,
}

impl Lir {
    /// What `record` records, unless it gives `None`.
    pub(super) fn record(
        outline: Outline,
        speculation: Speculation,
        record: impl Fn(&mut Recorder) -> Option<()>,
    ) -> Option<Self> {
        let capacity = 2 * outline.operations + 24;
        let mut recorder = Recorder {
            lir: Self {
                insts: Vec::with_capacity(capacity),
                tables: outline.tables.to_vec(),
                speculation,
            },
            facts: Vec::with_capacity(capacity),
            constants: HashMap::with_capacity_and_hasher(capacity / 2, Default::default()),
            shared: HashMap::with_capacity_and_hasher(capacity, Default::default()),
        };
        record(&mut recorder)?;
        Some(recorder.lir.with_bail_out())
    }
}

impl Recorder {
    /// Appends an instruction of which nothing is known. The operand of a store or a return must
    /// have been through [`Self::require_finite`].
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
        let value = self.push_with(Inst::Constant(cell), Facts::of_constant(cell));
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
        self.facts[value.index()].constant
    }

    fn check_range(&mut self, value: Value) {
        self.push(Inst::CheckRange(value));
        let bound = match self.lir.speculation {
            Speculation::FiniteResults => f32::MAX,
            Speculation::SmallInputs | Speculation::None => BOUND,
        };
        let facts = &mut self.facts[value.index()];
        (facts.bound, facts.is_unchecked) = (bound, false);
    }

    /// Checks a value if need be, ahead of a use that would hide an overflow or store it.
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
        let facts = self.facts[value.index()];
        let is_large =
            |factor: Value| self.facts[factor.index()].is_constant_and(|it| it.abs() >= 1.0);
        match self.lir.insts[value.index()] {
            _ if !facts.may_be_negative_zero => value,
            // Such a product cannot underflow to -0, so one instruction can add the 0 too.
            Inst::Apply(Primitive::Multiply, operands @ [a, b, _])
                if is_large(a) || is_large(b) =>
            {
                self.share(Primitive::MulAddZero, operands, facts)
            }
            _ => {
                self.require_finite(value);
                match ty {
                    Type::Number => self.operation(Op::CanonicaliseNumber, [value; 3]),
                    _ => self.operation(Op::Canonicalise, [value; 3]),
                }
            }
        }
    }

    /// `x` held between two constants, of which `low` is not the greater. NaN becomes `low`.
    fn confine(&mut self, x: Value, low: Value, high: Value) -> Value {
        let raised = self.primitive(Primitive::AtLeast, [x, low, x]);
        self.primitive(Primitive::AtMost, [raised, high, raised])
    }

    /// One lane of a vector of sines or cosines.
    pub fn broadcast_lane(&mut self, lane: u8, packed: Value) -> Value {
        self.push_with(Inst::Broadcast(lane, packed), Facts::within(1.0))
    }

    pub fn lookup(&mut self, table: u32, position: Value) -> Value {
        let entries = self.lir.tables[table as usize].entries();
        let bound = entries
            .iter()
            .fold(0.0, |bound, entry| entry.abs().max(bound));
        let ends = [0, entries.len() - 1].map(|end| Cell::from_float(end as f32));
        let [first, last] = ends.map(|end| self.constant(end));
        // That takes even NaN into the table, as the look-up's safety requires.
        let within = self.confine(position, first, last);
        self.push_with(Inst::Lookup(table, within), Facts::within(bound))
    }

    pub fn operation(&mut self, op: Op, operands: [Value; 3]) -> Value {
        if op == Op::Sanitise {
            let facts = &mut self.facts[operands[0].index()];
            let defers =
                self.lir.speculation == Speculation::FiniteResults && facts.constant.is_none();
            facts.is_unchecked |= defers && !facts.is_finite();
            if facts.is_finite() || defers {
                return operands[0];
            }
        }
        for &operand in &operands[..op.arity()] {
            if self.should_bound(op, operands, operand) {
                self.check_range(operand);
            } else if op.is_costly() {
                self.require_finite(operand);
            }
        }
        if let (Op::Clamp, [x, low, high]) = (op, operands)
            && let [Some(least), Some(most)] = [low, high].map(|end| self.known(end))
            && least.float() <= most.float()
        {
            return self.confine(x, low, high);
        }
        if op.may_decline()
            && let [Some(a), Some(b), Some(c)] = operands.map(|operand| self.known(operand))
        {
            return self.constant(Cell::from_float(op.apply([a, b, c].map(Cell::float))));
        }
        let result = self.expand(op, operands);
        let result = result.unwrap_or_else(|| self.push(Inst::Call(op, operands)));
        if op.may_decline() {
            self.check_range(result);
        }
        let facts = &mut self.facts[result.index()];
        facts.bound = facts.bound.min(match op {
            Op::Sin | Op::Cos => 1.0,
            // The dice are summed without sanitising, so a raw sum may be infinite.
            _ if op.result() != Type::Number || op == Op::RawAdd || facts.is_unchecked => {
                f32::INFINITY
            }
            _ => f32::MAX,
        });
        result
    }

    /// One range check on an operand spares one on every result that is computed from it.
    fn should_bound(&self, op: Op, [a, b, _]: [Value; 3], operand: Value) -> bool {
        let [a, b, facts] = [a, b, operand].map(|value| self.facts[value.index()]);
        let is_unbounded =
            facts.bound >= f32::MAX && !facts.is_unchecked && facts.constant.is_none();
        // Even the largest number can take a small term without overflowing.
        let is_sum = matches!(op, Op::Add | Op::Subtract | Op::RawAdd | Op::RawSubtract);
        let is_safe = is_sum && (a.bound + b.bound).is_finite();
        self.lir.speculation == Speculation::SmallInputs
            && op.is_arithmetic()
            && is_unbounded
            && !is_safe
    }

    /// Operands past the arity repeat the first.
    pub fn primitive(&mut self, primitive: Primitive, operands: [Value; 3]) -> Value {
        if let [Some(a), Some(b), Some(c)] = operands.map(|operand| self.known(operand)) {
            let result = primitive.apply([a.float(), b.float(), c.float()]);
            return self.constant(Cell::from_float(result));
        }
        if let Some(simpler) = self.simplify(primitive, operands) {
            return simpler;
        }
        let facts = operands.map(|operand| self.facts[operand.index()]);
        let facts = Facts::if_propagating(primitive, facts).unwrap_or_else(|| {
            operands
                .iter()
                .for_each(|&operand| self.require_finite(operand));
            Facts::of(
                primitive,
                operands.map(|operand| self.facts[operand.index()]),
            )
        });
        let bound = facts.bound.min(self.bound_of_clamp(primitive, operands));
        self.share(primitive, operands, Facts { bound, ..facts })
    }

    /// A minimum of a maximum, or the reverse, is between their other two operands.
    fn bound_of_clamp(&self, outer: Primitive, [x, end, _]: [Value; 3]) -> f32 {
        use Primitive::{AtLeast, AtMost};
        match (outer, self.lir.insts[x.index()]) {
            (AtMost, Inst::Apply(AtLeast, [_, other, _]))
            | (AtLeast, Inst::Apply(AtMost, [_, other, _])) => self.facts[end.index()]
                .bound
                .max(self.facts[other.index()].bound),
            _ => f32::INFINITY,
        }
    }

    /// Appends a primitive, unless it is there already. So a sine and a cosine share their reduction.
    fn share(&mut self, primitive: Primitive, operands: [Value; 3], facts: Facts) -> Value {
        let value = *self.shared.entry((primitive, operands)).or_insert_with(|| {
            self.facts.push(facts);
            self.lir.push(Inst::Apply(primitive, operands))
        });
        // Its first user may have been the inside of a function, for which an overflow was no fault.
        let known = &mut self.facts[value.index()];
        known.is_unchecked |= facts.is_unchecked && !known.is_finite();
        value
    }

    /// The value that this one is with some bits flipped, if it is made that way.
    fn unflipped(&self, value: Value, bits: Cell) -> Option<Value> {
        match self.lir.insts[value.index()] {
            Inst::Apply(Primitive::Xor, [x, mask, _]) if self.known(mask) == Some(bits) => Some(x),
            _ => None,
        }
    }

    fn simplify(&mut self, primitive: Primitive, [a, b, c]: [Value; 3]) -> Option<Value> {
        use Primitive::{
            And, MulAdd, MulSubtract, NegatedMulAdd, NotAnd, Or, Sanitise, Select, Xor,
        };
        let facts = self.facts[a.index()];
        Some(match (primitive, facts.constant, self.known(b)) {
            (Sanitise, ..) if facts.is_finite() => a,
            (Sanitise, ..)
                if self.lir.speculation != Speculation::None
                    && (facts.is_arithmetic || facts.is_unchecked) =>
            {
                self.facts[a.index()].is_unchecked = true;
                a
            }
            (And, _, Some(Cell::FALSE)) | (Select, Some(Cell::TRUE), _) => b,
            (Select, Some(Cell::FALSE), _) => c,
            (And, _, Some(Cell::TRUE)) | (Or | Xor, _, Some(Cell::FALSE)) => a,
            (And, ..) => {
                let mask = self.unflipped(a, Cell::TRUE)?;
                self.primitive(NotAnd, [mask, b, mask])
            }
            (MulAdd, ..) if let Some(a) = self.unflipped(a, SIGN) => {
                self.primitive(NegatedMulAdd, [a, b, c])
            }
            (MulAdd, ..) if let Some(c) = self.unflipped(c, SIGN) => {
                self.primitive(MulSubtract, [a, b, c])
            }
            _ => return None,
        })
    }
}
