//! The lines for a call through a context, and for a call on a record.

use super::packed_trig::{self, is_trig};
use super::recorder::Recorder;
use super::{Address, CallLir, Inst, Lir, Value};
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
        let lir = |is_exact: bool| -> Option<Lir> {
            let mut recorder = Recorder::new(&function.tables, is_exact);
            let result = record(&mut recorder)?;
            recorder.require_finite(result);
            recorder.push(Inst::Return(result));
            Some(recorder.finish())
        };
        let speculative = lir(false)?;
        let exact = speculative
            .insts
            .contains(&Inst::BailOut)
            .then(|| lir(true))
            .flatten();
        Some(Self { speculative, exact })
    }
}

/// What stands for a register.
#[derive(Clone, Copy)]
enum Held {
    Whole(Value),
    /// One lane of several waves. It is spread when it is first wanted, which spares registers.
    Lane(u8, Value),
    /// What this operation is yet to turn into a number, which a quotient does not need.
    Unsanitised(Op, Value),
}

struct Translator<'a> {
    function: &'a Function,
    recorder: &'a mut Recorder,
    address: &'a dyn Fn(u32) -> Address,
    held: Vec<Held>,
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
    };
    let mut waiting = Vec::new();
    for round in packed_trig::rounds(function) {
        for index in round {
            match function.insts[index] {
                ir::Inst::Return(result) => {
                    return Some((translator.value(result), function.types[result.index()]));
                }
                inst if is_trig(inst) => waiting.push(index),
                _ => translator.inst(index)?,
            }
            if waiting.len() == packed_trig::LANES {
                translator.packed_trig(&mut waiting)?;
            }
        }
        translator.packed_trig(&mut waiting)?;
    }
    None
}

impl Translator<'_> {
    fn value(&mut self, reg: Reg) -> Value {
        let value = match self.held[reg.index()] {
            Held::Whole(value) => value,
            Held::Lane(lane, waves) => self.recorder.broadcast_lane(lane, waves),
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

    fn packed_trig(&mut self, waiting: &mut Vec<usize>) -> Option<()> {
        if waiting.len() < 2 {
            return waiting.drain(..).try_for_each(|index| self.inst(index));
        }
        let wave = |&index: &usize| match self.function.insts[index] {
            ir::Inst::Apply(op, [angle, ..]) => Some((op, self.value(angle))),
            _ => None,
        };
        let waves: Vec<(Op, Value)> = waiting.iter().filter_map(wave).collect();
        let vector = self.recorder.packed_trig(&waves);
        waiting
            .drain(..)
            .zip(0..)
            .for_each(|(index, lane)| self.held[index] = Held::Lane(lane, vector));
        Some(())
    }

    fn inst(&mut self, index: usize) -> Option<()> {
        let address = self.address;
        self.held[index] = Held::Whole(match self.function.insts[index] {
            ir::Inst::Const(cell) => self.recorder.constant(cell),
            ir::Inst::Apply(op @ (Op::Sanitise | Op::AsNumber), [raw, ..]) => {
                self.held[index] = Held::Unsanitised(op, self.value(raw));
                return Some(());
            }
            // With a constant divisor, the line would give up where it could have sanitised.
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
