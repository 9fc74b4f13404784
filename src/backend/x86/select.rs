//! Picks the instructions for a line, on as many registers as it likes.

use foldhash::HashMap;

use super::encoding::Masking;
use super::forms::{self, Form};
use super::operand::Length;
use super::pool::Pool;
use crate::ir::Guard;
use crate::math::Op;
use crate::value::cell::Cell;
use crate::vector::lir::{Address, BOUND, CHECKS_PER_SUM, Inst, Lir, Primitive, Value};

/// With AVX-512, the mask register of the rows that run.
pub(super) const LIVE_ROWS: u8 = 1;
/// With AVX-512, the mask register that carries a comparison to the very next instruction.
pub(super) const COMPARISON: u8 = 2;

// Predicates of `vcmpps`.
const EQUAL: u8 = 0;
const LESS: u8 = 1;
const LESS_OR_EQUAL: u8 = 2;
const UNEQUAL: u8 = 4;
const NOT_LESS: u8 = 5;

/// The instruction with this index defines it.
pub(super) type Virtual = u32;

/// Where a value can be read for as long as the function runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum MemoryOperand {
    Constant(i32),
    Table(i32),
    Uniform(u32),
}

/// How an instruction's operands and result meet its form's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Constraint {
    /// The result, then the operands.
    Ordered,
    /// Likewise, and the two operands may change places.
    Commutative,
    /// Likewise, with no operand in memory.
    InRegisters,
    /// The result overwrites the first operand.
    Accumulating,
    /// The result is the mask [`COMPARISON`].
    ToMask,
    /// There is no result but the flags.
    ToFlags,
}

#[derive(Clone, Copy)]
pub(super) enum Opcode {
    /// No instruction: the value is in memory.
    Invariant(MemoryOperand),
    Compute(&'static Form, Constraint, Option<u8>, Masking),
    /// All ones in the lanes of [`COMPARISON`].
    MaskToVector,
    /// Loads the mask of the rows that run.
    LiveRows,
    /// Without AVX-512, the mask of the rows that run is the last operand of these two.
    Load(Address),
    Store(Address),
    /// From the table at this address.
    Gather(usize),
    Call(Op),
    Guard(Guard),
    /// If the comparison before it holds in any lane.
    BailOut,
    /// If the first lane, as an integer, is not below this.
    BailOutFrom(u32),
    Return,
}

#[derive(Clone, Copy)]
pub(super) struct MachineInst {
    pub opcode: Opcode,
    operands: [Virtual; 3],
    count: u8,
}

impl MachineInst {
    pub fn operands(&self) -> &[Virtual] {
        &self.operands[..usize::from(self.count)]
    }
}

struct Selector<'a> {
    lir: &'a Lir,
    length: Length,
    pool: &'a mut Pool,
    code: Vec<MachineInst>,
    values: Vec<Virtual>,
    uses: Vec<u32>,
    constants: HashMap<Cell, Virtual>,
    live_rows: Option<Virtual>,
    /// The sums of the squares of what is watched: of finished chains, and of the one at hand.
    sums: [Option<Virtual>; 2],
    checks: usize,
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
        sums: [None; 2],
        checks: 0,
    };
    if is_masked {
        let live_rows = selector.push(Opcode::LiveRows, &[]);
        selector.live_rows = Some(live_rows).filter(|_| length != Length::Zmm);
    }
    for (index, &inst) in lir.insts.iter().enumerate() {
        let value = selector.inst(inst, Value(index as u32));
        selector.values.push(value);
    }
    selector.code
}

/// What an effect defines, and a comparison that is left to its user.
const NOTHING: Virtual = Virtual::MAX;

fn comparison(primitive: Primitive) -> Option<(&'static Form, Option<u8>)> {
    Some(match primitive {
        Primitive::Less => (forms::COMPARE, Some(LESS)),
        Primitive::LessOrEqual => (forms::COMPARE, Some(LESS_OR_EQUAL)),
        Primitive::Equal => (forms::COMPARE, Some(EQUAL)),
        Primitive::Unequal => (forms::COMPARE, Some(UNEQUAL)),
        Primitive::SameBits => (forms::SAME_BITS, None),
        Primitive::GreaterBits => (forms::GREATER_BITS, None),
        _ => return None,
    })
}

impl Selector<'_> {
    fn push(&mut self, opcode: Opcode, operands: &[Virtual]) -> Virtual {
        self.code.push(MachineInst {
            opcode,
            operands: std::array::from_fn(|index| operands.get(index).copied().unwrap_or(NOTHING)),
            count: operands.len() as u8,
        });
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

    /// Whether a value is a comparison that its one user can take from a mask register.
    fn is_left_to_user(&self, value: Value) -> bool {
        self.values[value.index()] == NOTHING
    }

    fn compare_to_mask(&mut self, value: Value) {
        if let Inst::Apply(primitive, [a, b, _]) = self.lir.insts[value.index()]
            && let Some((form, predicate)) = comparison(primitive)
        {
            let operands = [a, b].map(|operand| self.value(operand));
            self.compute(form, Constraint::ToMask, predicate, &operands);
        }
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

    /// The primitives that AVX-512 does in a way of its own.
    fn with_avx512(
        &mut self,
        primitive: Primitive,
        [a, b, c]: [Value; 3],
        defines: Value,
    ) -> Option<Virtual> {
        /// For `vfixupimmps`: 0 for both NaNs and both infinities, and the input for the rest.
        const SANITISING: u32 = 0x1188_1188;
        /// For `vrangeps`: the lesser magnitude, with the first operand's sign.
        const LESSER_MAGNITUDE: u8 = 2;
        /// For `vpternlogd`: the first operand where the second is set, and else the third.
        const SELECTING: u8 = 0xE2;

        Some(match primitive {
            _ if comparison(primitive).is_some() => {
                if self.uses[defines.index()] == 1 {
                    return Some(NOTHING);
                }
                self.compare_to_mask(defines);
                self.push(Opcode::MaskToVector, &[])
            }
            Primitive::Select if self.is_left_to_user(a) => {
                let operands = [c, b].map(|operand| self.value(operand));
                self.compare_to_mask(a);
                let opcode = Opcode::Compute(
                    forms::BLEND_BY_MASK,
                    Constraint::Ordered,
                    None,
                    Masking::Only(COMPARISON),
                );
                self.push(opcode, &operands)
            }
            Primitive::Select => {
                let operands = [b, a, c].map(|operand| self.value(operand));
                self.compute(
                    forms::TRUTH_TABLE,
                    Constraint::Accumulating,
                    Some(SELECTING),
                    &operands,
                )
            }
            Primitive::And if self.is_left_to_user(a) => {
                let kept = self.value(b);
                self.compare_to_mask(a);
                let opcode = Opcode::Compute(
                    forms::MOVE,
                    Constraint::InRegisters,
                    None,
                    Masking::Zeroing(COMPARISON),
                );
                self.push(opcode, &[kept])
            }
            Primitive::Sanitise => {
                let operands = [
                    self.value(a),
                    self.value(a),
                    self.constant(f32::from_bits(SANITISING)),
                ];
                self.compute(forms::FIX_UP, Constraint::Accumulating, Some(0), &operands)
            }
            Primitive::WithinOne => {
                let operands = [self.value(a), self.constant(1.0)];
                self.compute(
                    forms::RANGE,
                    Constraint::Ordered,
                    Some(LESSER_MAGNITUDE),
                    &operands,
                )
            }
            _ => return None,
        })
    }

    fn primitive(&mut self, primitive: Primitive, [a, b, c]: [Virtual; 3]) -> Virtual {
        use Constraint::{Accumulating, Commutative, InRegisters, Ordered};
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
            Primitive::Rest => (forms::TAKE_PRODUCT, Accumulating, None),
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
            Primitive::WithinOne => {
                let [low, high] = [-1.0, 1.0].map(|end| self.constant(end));
                let raised = self.primitive(Primitive::AtLeast, [a, low, a]);
                return self.primitive(Primitive::AtMost, [raised, high, a]);
            }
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

    /// Adds the value's square to a sum. Starting from 1, no sum is denormal, which would be slow.
    fn check_range(&mut self, value: Value) -> Virtual {
        let value = self.value(value);
        let sum = self.sums[1].unwrap_or_else(|| self.constant(1.0));
        self.sums[1] = Some(self.compute(
            forms::ADD_PRODUCT,
            Constraint::Accumulating,
            None,
            &[sum, value, value],
        ));
        self.checks += 1;
        if self.checks.is_multiple_of(CHECKS_PER_SUM) {
            self.end_sum();
        }
        NOTHING
    }

    fn end_sum(&mut self) {
        let total = match self.sums {
            [Some(a), Some(b)] => Some(self.primitive(Primitive::Add, [a, b, a])),
            [a, b] => a.or(b),
        };
        self.sums = [total, None];
    }

    fn bail_out(&mut self) -> Virtual {
        const LIMIT: f32 = BOUND * BOUND;
        self.end_sum();
        let Some(sum) = self.sums[0] else {
            return NOTHING;
        };
        if self.length == Length::Xmm {
            return self.push(Opcode::BailOutFrom(LIMIT.to_bits()), &[sum]);
        }
        let operands = [sum, self.constant(LIMIT)];
        if self.length == Length::Zmm {
            self.compute(
                forms::COMPARE,
                Constraint::ToMask,
                Some(NOT_LESS),
                &operands,
            );
        } else {
            let failed = self.compute(
                forms::COMPARE,
                Constraint::Ordered,
                Some(NOT_LESS),
                &operands,
            );
            self.compute(forms::TEST, Constraint::ToFlags, None, &[failed, failed]);
        }
        self.push(Opcode::BailOut, &[])
    }
}
