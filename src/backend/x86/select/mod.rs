//! Instruction selection: from LIR to machine instructions, on as many registers as it likes.

mod avx512;
mod checks;
mod folding;

use foldhash::HashMap;

use super::encoding::Masking;
use super::forms::{self, Form};
use super::inst::{Constraint, MachineInst, MemoryOperand, Opcode, Virtual};
use super::operand::Length;
use super::pool::Pool;
use crate::value::cell::Cell;
use crate::vector::lir::{Address, Inst, Lir, Primitive, Value};
use checks::RangeChecks;

// Predicates of `vcmpps`.
const EQUAL: u8 = 0;
const LESS: u8 = 1;
const LESS_OR_EQUAL: u8 = 2;
const UNEQUAL: u8 = 4;
const NOT_LESS: u8 = 5;

struct Selector<'a> {
    lir: &'a Lir,
    length: Length,
    pool: &'a mut Pool,
    code: Vec<MachineInst>,
    values: Vec<Virtual>,
    uses: Vec<u32>,
    constants: HashMap<Cell, Virtual>,
    live_rows: Option<Virtual>,
    checks: RangeChecks,
}

/// `is_masked` keeps loads and stores to the rows that run.
pub(super) fn select(
    lir: &Lir,
    length: Length,
    is_masked: bool,
    pool: &mut Pool,
) -> Vec<MachineInst> {
    let mut uses = vec![0; lir.insts.len()];
    for operand in lir.insts.iter().flat_map(Inst::operands) {
        uses[operand.index()] += 1;
    }
    let mut selector = Selector {
        lir,
        length,
        pool,
        code: Vec::with_capacity(lir.insts.len() + 8),
        values: Vec::with_capacity(lir.insts.len()),
        uses,
        constants: HashMap::default(),
        live_rows: None,
        checks: RangeChecks::default(),
    };
    if is_masked {
        let live_rows = selector.push(Opcode::LiveRows, &[]);
        selector.live_rows = Some(live_rows).filter(|_| length != Length::Zmm);
    }
    for (index, &inst) in lir.insts.iter().enumerate() {
        let value = selector.inst(inst, Value(index as u32));
        selector.values.push(value);
    }
    if !is_masked && length != Length::Xmm {
        folding::fold_loads(&mut selector.code);
    }
    selector.code
}

/// What an effect defines, and a comparison that is left to its user.
const NOTHING: Virtual = Virtual::MAX;

impl Selector<'_> {
    fn push(&mut self, opcode: Opcode, operands: &[Virtual]) -> Virtual {
        self.code.push(MachineInst::new(opcode, operands));
        self.code.len() as Virtual - 1
    }

    fn compute(
        &mut self,
        form: &'static Form,
        constraint: Constraint,
        immediate: Option<u8>,
        operands: &[Virtual],
    ) -> Virtual {
        self.push(
            Opcode::Compute(form, constraint, immediate, Masking::All),
            operands,
        )
    }

    fn constant(&mut self, number: f32) -> Virtual {
        let cell = Cell::from_float(number);
        if let Some(&known) = self.constants.get(&cell) {
            return known;
        }
        let source = MemoryOperand::Constant(self.pool.constant(cell, self.length));
        let constant = self.push(Opcode::Invariant(source), &[]);
        self.constants.insert(cell, constant);
        constant
    }

    fn value(&mut self, value: Value) -> Virtual {
        if self.values[value.index()] == NOTHING {
            self.compare_to_mask(value);
            self.values[value.index()] = self.push(Opcode::MaskToVector, &[]);
        }
        self.values[value.index()]
    }

    fn inst(&mut self, inst: Inst, defines: Value) -> Virtual {
        match inst {
            Inst::Constant(cell) => self.constant(cell.float()),
            Inst::Load(Address::Uniform(uniform)) => {
                self.push(Opcode::Invariant(MemoryOperand::Uniform(uniform)), &[])
            }
            Inst::Load(address) => {
                let live_rows = self.live_rows;
                self.push(Opcode::Load(address), live_rows.as_slice())
            }
            Inst::Store(address, value) => {
                let operands = [self.value(value), self.live_rows.unwrap_or(NOTHING)];
                let count = 1 + usize::from(self.live_rows.is_some());
                self.push(Opcode::Store(address), &operands[..count])
            }
            Inst::Apply(primitive, operands) => {
                let with_masks = (self.length == Length::Zmm)
                    .then(|| self.with_avx512(primitive, operands, defines));
                with_masks.flatten().unwrap_or_else(|| {
                    let operands = operands.map(|operand| self.value(operand));
                    self.primitive(primitive, operands)
                })
            }
            Inst::Lookup(table, position) => self.lookup(table, position),
            Inst::Call(op, operands) => {
                let operands = operands.map(|operand| self.value(operand));
                self.push(Opcode::Call(op), &operands[..op.arity()])
            }
            Inst::Blend(lanes, operands) => {
                let operands = operands.map(|operand| self.value(operand));
                self.compute(
                    forms::BLEND_LANES,
                    Constraint::Ordered,
                    Some(lanes),
                    &operands,
                )
            }
            Inst::Broadcast(lane, value) => {
                let value = self.value(value);
                self.compute(
                    forms::SHUFFLE,
                    Constraint::Ordered,
                    Some(lane * 0b0101_0101),
                    &[value],
                )
            }
            Inst::CheckRange(value) => self.check_range(value),
            Inst::BailOut => self.bail_out(),
            Inst::Guard(guard) => self.push(Opcode::Guard(guard), &[]),
            Inst::Return(value) => {
                let value = self.value(value);
                self.push(Opcode::Return, &[value])
            }
        }
    }

    fn primitive(&mut self, primitive: Primitive, [a, b, c]: [Virtual; 3]) -> Virtual {
        use Constraint::{Commutative, InRegisters, Ordered};
        let round = if self.length == Length::Zmm {
            forms::ROUND_SCALED
        } else {
            forms::ROUND
        };
        let (form, constraint, immediate) = match primitive {
            Primitive::Add => (forms::ADD, Commutative, None),
            Primitive::Subtract => (forms::SUBTRACT, Ordered, None),
            Primitive::Multiply => (forms::MULTIPLY, Commutative, None),
            Primitive::Divide => (forms::DIVIDE, Ordered, None),
            Primitive::MulAdd => return self.push(Opcode::Fused(forms::MUL_ADD), &[a, b, c]),
            Primitive::MulAddZero => {
                let zero = self.constant(0.0);
                return self.primitive(Primitive::MulAdd, [a, b, zero]);
            }
            Primitive::MulSubtract => return self.push(Opcode::Fused(forms::MUL_SUB), &[a, b, c]),
            Primitive::NegatedMulAdd => {
                return self.push(Opcode::Fused(forms::NEG_MUL_ADD), &[a, b, c]);
            }
            Primitive::AtMost => (forms::MIN, Ordered, None),
            Primitive::AtLeast => (forms::MAX, Ordered, None),
            Primitive::Sqrt => (forms::SQRT, Ordered, None),
            // The mode of rounding, plus 8 to raise no exception.
            Primitive::Floor => (round, Ordered, Some(9)),
            Primitive::Ceil => (round, Ordered, Some(10)),
            Primitive::Trunc => (round, Ordered, Some(11)),
            Primitive::Less => (forms::COMPARE, Ordered, Some(LESS)),
            Primitive::LessOrEqual => (forms::COMPARE, Ordered, Some(LESS_OR_EQUAL)),
            Primitive::Equal => (forms::COMPARE, Commutative, Some(EQUAL)),
            Primitive::Unequal => (forms::COMPARE, Commutative, Some(UNEQUAL)),
            Primitive::SameBits => (forms::SAME_BITS, Commutative, None),
            Primitive::GreaterBits => (forms::GREATER_BITS, Ordered, None),
            Primitive::And => (forms::AND, Commutative, None),
            Primitive::NotAnd => (forms::NOT_AND, Ordered, None),
            Primitive::Or => (forms::OR, Commutative, None),
            Primitive::Xor => (forms::XOR, Commutative, None),
            Primitive::WrappingAdd => (forms::ADD_BITS, Commutative, None),
            Primitive::WrappingSubtract => (forms::SUBTRACT_BITS, Ordered, None),
            Primitive::WrappingMultiply => (forms::MULTIPLY_BITS, Commutative, None),
            Primitive::ShiftLeft(count) => (forms::SHIFT_LEFT, InRegisters, Some(count)),
            Primitive::ShiftRight(count) => (forms::SHIFT_RIGHT, InRegisters, Some(count)),
            Primitive::IntegerToFloat => (forms::TO_FLOAT, Ordered, None),
            Primitive::Select => return self.compute(forms::BLEND, InRegisters, None, &[c, b, a]),
            Primitive::Sanitise => {
                let probe = self.primitive(Primitive::Subtract, [a; 3]);
                let is_finite = self.primitive(Primitive::Equal, [probe; 3]);
                return self.primitive(Primitive::And, [is_finite, a, a]);
            }
        };
        self.compute(form, constraint, immediate, &[a, b, c][..primitive.arity()])
    }

    fn lookup(&mut self, table: u32, position: Value) -> Virtual {
        let (entries, position) = (
            self.lir.tables[table as usize].entries(),
            self.value(position),
        );
        let index = self.compute(forms::TO_INTEGER, Constraint::Ordered, None, &[position]);
        if self.length == Length::Xmm || size_of_val(entries) > self.length.bytes() as usize {
            return self.push(
                Opcode::Gather(entries.as_ptr().expose_provenance()),
                &[index],
            );
        }
        let source = MemoryOperand::Table(self.pool.table(table, entries, self.length));
        let lanes = self.push(Opcode::Invariant(source), &[]);
        self.compute(forms::PERMUTE, Constraint::Ordered, None, &[index, lanes])
    }
}
