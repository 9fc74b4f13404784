//! Lines for a stage of a batch, for a call through a context, and for a call on a record.

use super::recorder::Recorder;
use super::{Address, Inst, Line, Value};
use crate::ir::{self, Function, Reg};
use crate::math::{Op, Type};
use crate::state::reserved;
use crate::vector::{Place, Schedule, Stage, StageKind, Uniform, Work};

impl Line {
    /// The body of the loop for a stage, if it is an inline one.
    pub fn of_stage(schedule: &Schedule, stage: &Stage) -> Option<Self> {
        if stage.kind != StageKind::Inline {
            return None;
        }
        let mut recorder = Recorder::new(&schedule.tables);
        let rows = |place: Place| Address::Rows {
            entry: schedule.entry(place) as u32,
            vector: 0,
        };
        let entries = schedule.entry(Place::Uniform(schedule.uniforms.len() as u32));
        let mut held: Vec<Option<Value>> = vec![None; entries];
        for step in &stage.steps {
            let operands = [0, 1, 2].map(|index| {
                let place = *step.operands.get(index).unwrap_or(&step.operands[0]);
                *held[schedule.entry(place)].get_or_insert_with(|| match place {
                    Place::Uniform(uniform) => match schedule.uniforms[uniform as usize] {
                        Uniform::Constant(cell) => recorder.constant(cell),
                        _ => recorder.push(Inst::Load(Address::Uniform(uniform))),
                    },
                    _ => recorder.push(Inst::Load(rows(place))),
                })
            });
            let result = match step.work {
                // A step that only copies.
                Work::Apply(Op::Publish) => operands[0],
                Work::Apply(op) => recorder.operation(op, operands),
                Work::Lookup(table) => recorder.lookup(table, operands[0]),
                Work::Call(_) => return None,
            };
            held[schedule.entry(step.to)] = Some(result);
            if let Place::Column(_) = step.to {
                let published = recorder.published(result, step.ty);
                recorder.store(rows(step.to), published);
            } else if step.is_kept {
                recorder.store(rows(step.to), result);
            }
        }
        Some(recorder.finish())
    }

    /// A plain function as a call that gives a cell, unless it branches, calls the host or counts work.
    pub fn of_function(plain: &Function) -> Option<Self> {
        let mut recorder = Recorder::new(&plain.tables);
        for &guard in &plain.guards {
            recorder.push(Inst::Guard(guard));
        }
        let (result, _) = translate(plain, &mut recorder, Address::Slot)?;
        Some(finish_call(recorder, result))
    }

    /// A branch-free function as a call that gives a number, unless it calls the host. `fields`
    /// are the slots of its read-only columns. The caller sees to the guards.
    pub fn of_record(flat: &Function, fields: &[u32], draws: bool) -> Option<Self> {
        let mut recorder = Recorder::new(&flat.tables);
        let address = |slot: u32| match fields.iter().position(|&field| field == slot) {
            Some(field) => Address::Field(field as u32),
            None => Address::Slot(slot),
        };
        let (mut result, ty) = translate(flat, &mut recorder, address)?;
        if ty != Type::Number {
            result = recorder.operation(Op::AsNumber, [result; 3]);
        }
        let result = recorder.published(result, Type::Number);
        if draws {
            let run = recorder.push(Inst::Load(Address::Slot(reserved::RUN)));
            let next = recorder.operation(Op::Increment, [run; 3]);
            recorder.store(Address::Slot(reserved::RUN), next);
        }
        Some(finish_call(recorder, result))
    }
}

fn finish_call(mut recorder: Recorder, result: Value) -> Line {
    recorder.settle(result);
    recorder.push(Inst::Return(result));
    recorder.finish()
}

/// Records all but the return, and gives the result.
fn translate(
    function: &Function,
    recorder: &mut Recorder,
    address: impl Fn(u32) -> Address,
) -> Option<(Value, Type)> {
    let mut values: Vec<Value> = Vec::with_capacity(function.insts.len());
    for &inst in &function.insts {
        let value = |reg: Reg| values[reg.index()];
        values.push(match inst {
            ir::Inst::Const(cell) => recorder.constant(cell),
            ir::Inst::Apply(op, operands) => recorder.operation(op, operands.map(value)),
            ir::Inst::Lookup(table, position) => recorder.lookup(table, value(position)),
            ir::Inst::Read(ir::Place::Slot(slot)) => recorder.push(Inst::Load(address(slot))),
            ir::Inst::ReadNumber(ir::Place::Slot(slot)) => {
                let cell = recorder.push(Inst::Load(address(slot)));
                recorder.operation(Op::AsNumber, [cell; 3])
            }
            ir::Inst::This(output) => recorder.push(Inst::Load(Address::Output(output))),
            ir::Inst::Write(ir::Place::Slot(slot), stored) => {
                recorder.store(address(slot), value(stored));
                Value::default()
            }
            ir::Inst::Output(output, number) => {
                let number = recorder.published(value(number), Type::Number);
                recorder.store(Address::Output(output), number);
                Value::default()
            }
            ir::Inst::Return(result) => {
                return Some((value(result), function.types[result.index()]));
            }
            _ => return None,
        });
    }
    None
}
