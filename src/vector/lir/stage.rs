//! The line for a stage of a batch.

use super::recorder::Recorder;
use super::{Address, Inst, Lir, Value};
use crate::math::Op;
use crate::vector::{Place, Schedule, Stage, StageKind, Uniform, Work};

impl Lir {
    /// The body of the loop for a stage, if it is an inline one.
    pub fn of_stage(schedule: &Schedule, stage: &Stage) -> Option<Self> {
        if stage.kind != StageKind::Inline {
            return None;
        }
        let mut recorder = Recorder::new(&schedule.tables, false);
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
                Work::Apply(Op::Canonicalise) => operands[0],
                Work::Apply(op) => recorder.operation(op, operands),
                Work::Lookup(table) => recorder.lookup(table, operands[0]),
                Work::Call(_) => return None,
            };
            held[schedule.entry(step.to)] = Some(result);
            if let Place::Column(_) = step.to {
                let canonical = recorder.canonical(result, step.ty);
                recorder.store(rows(step.to), canonical);
            } else if step.is_kept {
                recorder.store(rows(step.to), result);
            }
        }
        Some(recorder.finish())
    }
}
