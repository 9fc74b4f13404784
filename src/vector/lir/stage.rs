//! The LIR for a stage of a batch.

use super::recorder::{Outline, Recorder};
use super::{Address, Inst, Lir, Value};
use crate::ir::Trust;
use crate::math::Op;
use crate::vector::{Place, Schedule, Stage, StageKind, Uniform, Work};

impl Lir {
    /// The body of the loop for a stage, if it is an inline one.
    pub fn of_stage(schedule: &Schedule, stage: &Stage) -> Option<Self> {
        if stage.kind != StageKind::Inline {
            return None;
        }
        let outline = Outline {
            tables: &schedule.tables,
            operations: stage.steps.len(),
        };
        Self::record_speculative(outline, |recorder| recorder.stage(schedule, stage))
    }
}

impl Recorder {
    fn stage(&mut self, schedule: &Schedule, stage: &Stage) -> Option<()> {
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
                        Uniform::Constant(cell) => self.constant(cell),
                        _ => self.push(Inst::Load(Address::Uniform(uniform))),
                    },
                    Place::Column(column) => {
                        self.load_column(rows(place), schedule.column_kinds[column as usize])
                    }
                    _ => self.push(Inst::Load(rows(place))),
                })
            });
            let result = match step.work {
                // A step that only copies.
                Work::Apply(Op::Canonicalise) => operands[0],
                Work::Apply(op) => self.operation(op, operands),
                Work::Lookup(table) => self.lookup(table, operands[0]),
                Work::Call(_) => return None,
            };
            held[schedule.entry(step.to)] = Some(result);
            if let Place::Column(column) = step.to
                && schedule.column_kinds[column as usize].trust == Trust::None
            {
                let canonical = self.canonical(result, step.ty);
                self.store(rows(step.to), canonical);
            } else if step.is_live_out {
                self.store(rows(step.to), result);
            }
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Engine;
    use crate::ir::Column;
    use crate::vector::{Binding, Port};

    /// The loop for a source that may read `v.x` and assign `v.y`, without its loads and constants.
    fn work(source: &str, trust: Trust) -> Vec<String> {
        let engine = Engine::new();
        let program = engine.compile(source).unwrap();
        let compiled = &program.info().compiled;
        let bindings = [("v.x", false), ("v.y", true)].map(|(name, writable)| {
            let slot = compiled.registry.index(engine.slot(name).unwrap()).unwrap();
            let column = Column::of_numbers(writable);
            Binding::new(Port::Slot(slot), Column { trust, ..column })
        });
        let plan = compiled.plan(&bindings).unwrap();
        let schedule = &plan.vectorised.as_ref().unwrap().schedule;
        let lir = Lir::of_stage(schedule, &schedule.stages[0])
            .unwrap()
            .to_string();
        let names = lir
            .lines()
            .filter_map(|line| line.rsplit(" = ").next()?.split(' ').next());
        let is_work = |name: &&str| *name != "load" && name.starts_with(char::is_alphabetic);
        let mut work: Vec<String> = names.filter(is_work).map(str::to_owned).collect();
        work.sort();
        work
    }

    #[test]
    fn a_trusted_column_spares_range_checks_and_the_fix_of_negative_zero() {
        let square = |trust| work("v.y = v.x * v.x;", trust);
        assert_eq!(
            square(Trust::None),
            ["add", "bail_out", "check_range", "multiply", "store"]
        );
        assert_eq!(
            square(Trust::Private),
            ["bail_out", "check_range", "multiply", "store"]
        );
        assert_eq!(square(Trust::Small), ["multiply", "store"]);
        assert_eq!(
            work("v.y = math.floor(v.x);", Trust::Private),
            ["floor", "store"]
        );
        // The fourth power of a small number may still overflow.
        assert!(
            work("v.y = v.x * v.x * v.x * v.x;", Trust::Small).contains(&"check_range".to_owned())
        );
    }
}
