//! The LIR for a call through a context, and for a call on a record.

use super::packed_trig::{self, is_trig};
use super::recorder::{Outline, Recorder};
use super::{Address, CallLir, Inst, Lir, Speculation, Value};
use crate::ir::{self, Function, Reg};
use crate::math::{Op, Type};
use crate::state::reserved;

impl CallLir {
    /// A specialised function as a call that gives a cell, unless it branches, calls the host or counts work.
    pub fn of_function(specialised: &Function) -> Option<Self> {
        Self::new(specialised, |recorder| {
            for &guard in &specialised.guards {
                recorder.push(Inst::Guard(guard));
            }
            Some(translate(specialised, recorder, &Address::Slot)?.0)
        })
    }

    /// A branch-free function as a call that gives a number, unless it calls the host. `fields`
    /// are the slots of its read-only columns. The caller sees to the guards.
    pub fn of_record(flat: &Function, fields: &[u32], draws: bool) -> Option<Self> {
        let address = |slot: u32| match fields.iter().position(|&field| field == slot) {
            Some(field) => Address::Field(field as u32),
            None => Address::Slot(slot),
        };
        Self::new(flat, |recorder| {
            let (mut result, ty) = translate(flat, recorder, &address)?;
            if ty != Type::Number {
                result = recorder.operation(Op::AsNumber, [result; 3]);
            }
            if draws {
                let run = recorder.push(Inst::Load(Address::Slot(reserved::RUN)));
                let next = recorder.operation(Op::Increment, [run; 3]);
                recorder.store(Address::Slot(reserved::RUN), next);
            }
            Some(recorder.canonical(result, Type::Number))
        })
    }

    /// What runs, in turn, until one does not bail out.
    pub fn attempts(&self) -> impl Iterator<Item = &Lir> {
        std::iter::once(&self.speculative).chain(&self.exact)
    }

    /// `record` records all but the return, and gives the result.
    fn new(function: &Function, record: impl Fn(&mut Recorder) -> Option<Value>) -> Option<Self> {
        let with_return = |recorder: &mut Recorder| {
            let result = record(recorder)?;
            recorder.require_finite(result);
            recorder.push(Inst::Return(result));
            Some(())
        };
        let outline = Outline {
            tables: &function.tables,
            operations: function.insts.len(),
        };
        let speculative = Lir::record_speculative(outline, with_return)?;
        let exact = match speculative.insts.contains(&Inst::BailOut) {
            true => Lir::record(outline, Speculation::None, with_return),
            false => None,
        };
        Some(Self { speculative, exact })
    }
}

/// What stands for a register.
#[derive(Clone, Copy)]
enum Held {
    Whole(Value),
    /// One lane of packed sines or cosines. It is broadcast when it is first wanted, which spares registers.
    Lane(u8, Value),
    /// A raw value, and the operation that turns it into a number. A quotient can skip that.
    Unsanitised(Op, Value),
}

struct Translator<'a> {
    function: &'a Function,
    recorder: &'a mut Recorder,
    address: &'a dyn Fn(u32) -> Address,
    held: Vec<Held>,
    /// The angle in each lane of the vector that is being filled.
    angles: Vec<Value>,
    deferred: Vec<DeferredTrig>,
}

/// A sine or a cosine that waits for its vector to fill.
struct DeferredTrig {
    index: usize,
    op: Op,
    lane: u8,
}

/// Records all but the return, and gives the result with its type.
fn translate(
    function: &Function,
    recorder: &mut Recorder,
    address: &dyn Fn(u32) -> Address,
) -> Option<(Value, Type)> {
    let held = vec![Held::Whole(Value::default()); function.insts.len()];
    let mut translator = Translator {
        function,
        recorder,
        address,
        held,
        angles: Vec::new(),
        deferred: Vec::new(),
    };
    for round in packed_trig::rounds(function) {
        for index in round {
            match function.insts[index] {
                ir::Inst::Return(result) => {
                    return Some((translator.value(result), function.types[result.index()]));
                }
                inst @ ir::Inst::Apply(op, [angle, ..]) if is_trig(inst) => {
                    translator.defer_trig(index, op, angle)
                }
                _ => translator.inst(index)?,
            }
        }
        translator.finish_trig();
    }
    None
}

impl Translator<'_> {
    fn value(&mut self, reg: Reg) -> Value {
        let value = match self.held[reg.index()] {
            Held::Whole(value) => value,
            Held::Lane(lane, packed) => self.recorder.broadcast_lane(lane, packed),
            Held::Unsanitised(op, raw) => self.recorder.operation(op, [raw; 3]),
        };
        self.held[reg.index()] = Held::Whole(value);
        value
    }

    /// NaN or infinity on either side makes a quotient 0, just as the 0 that it stands for would.
    fn side_of_quotient(&mut self, reg: Reg) -> Value {
        match self.held[reg.index()] {
            Held::Unsanitised(_, raw) => raw,
            _ => self.value(reg),
        }
    }

    /// Gives an angle a lane. Its sine and its cosine share one.
    fn defer_trig(&mut self, index: usize, op: Op, angle: Reg) {
        let angle = self.value(angle);
        let lane = self
            .angles
            .iter()
            .position(|&it| it == angle)
            .unwrap_or_else(|| {
                if self.angles.len() == packed_trig::LANES {
                    self.finish_trig();
                }
                self.angles.push(angle);
                self.angles.len() - 1
            });
        let lane = lane as u8;
        self.deferred.push(DeferredTrig { index, op, lane });
    }

    fn finish_trig(&mut self) {
        if self.angles.is_empty() {
            return;
        }
        let (packed, mut results) = (self.recorder.pack(&self.angles), [None; 2]);
        for DeferredTrig { index, op, lane } in self.deferred.drain(..) {
            let result = &mut results[usize::from(op == Op::Cos)];
            let result = *result.get_or_insert_with(|| self.recorder.operation(op, [packed; 3]));
            self.held[index] = match self.angles.len() {
                1 => Held::Whole(result),
                _ => Held::Lane(lane, result),
            };
        }
        self.angles.clear();
    }

    fn inst(&mut self, index: usize) -> Option<()> {
        let address = self.address;
        self.held[index] = Held::Whole(match self.function.insts[index] {
            ir::Inst::Const(cell) => self.recorder.constant(cell),
            ir::Inst::Apply(op @ (Op::Sanitise | Op::AsNumber), [raw, ..]) => {
                self.held[index] = Held::Unsanitised(op, self.value(raw));
                return Some(());
            }
            // With a constant divisor, the call would bail out where it could have sanitised.
            ir::Inst::Apply(
                op @ (Op::Divide | Op::DivideUnlessTiny),
                operands @ [_, divisor, _],
            ) if !matches!(self.function.insts[divisor.index()], ir::Inst::Const(_)) => {
                let operands = operands.map(|operand| self.side_of_quotient(operand));
                self.recorder.operation(op, operands)
            }
            ir::Inst::Apply(op, operands) => {
                let operands = operands.map(|operand| self.value(operand));
                self.recorder.operation(op, operands)
            }
            ir::Inst::Lookup(table, position) => {
                let position = self.value(position);
                self.recorder.lookup(table, position)
            }
            ir::Inst::Read(ir::Place::Slot(slot)) => self.recorder.push(Inst::Load(address(slot))),
            ir::Inst::ReadNumber(ir::Place::Slot(slot)) => {
                let cell = self.recorder.push(Inst::Load(address(slot)));
                self.held[index] = Held::Unsanitised(Op::AsNumber, cell);
                return Some(());
            }
            ir::Inst::This(output) => self.recorder.push(Inst::Load(Address::Output(output))),
            ir::Inst::Write(ir::Place::Slot(slot), stored) => {
                let stored = self.value(stored);
                self.recorder.store(address(slot), stored);
                stored
            }
            ir::Inst::Output(output, number) => {
                let number = self.value(number);
                let number = self.recorder.canonical(number, Type::Number);
                self.recorder.store(Address::Output(output), number);
                number
            }
            _ => return None,
        });
        Some(())
    }
}
