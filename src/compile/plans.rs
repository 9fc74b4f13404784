//! Making plans, giving them code, and keeping them with their programs.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Compiled;
use super::plan::Plan;
use crate::backend::native;
use crate::base::error::Error;
use crate::base::threads;
use crate::ir::Column;
use crate::vector::{Binding, Port};

/// A program keeps the plans for this many sets of columns. A batch keeps its own alive regardless.
const KEPT_PLANS: usize = 32;

#[derive(Default)]
pub(crate) struct Plans(Mutex<Vec<Arc<Plan>>>);

impl Plans {
    /// The lock is not held while a plan is made, so that no thread waits for another's planning.
    fn lock(&self) -> MutexGuard<'_, Vec<Arc<Plan>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn find(&self, bindings: &[Binding]) -> Option<Arc<Plan>> {
        self.lock()
            .iter()
            .find(|plan| plan.bindings == bindings)
            .cloned()
    }

    fn keep(&self, plan: Plan) -> Arc<Plan> {
        let (plan, mut plans) = (Arc::new(plan), self.lock());
        plans.truncate(KEPT_PLANS - 1);
        plans.insert(0, plan.clone());
        plan
    }
}

/// Makes and keeps a plan for each program and its columns, whose ports have been checked. Their
/// code is one module.
pub(crate) fn make_plans(wanted: &[(&Compiled, &[Binding])]) -> Vec<Arc<Plan>> {
    let mut plans = threads::map(wanted, |&(compiled, bindings)| {
        Plan::new(compiled, bindings)
    });
    let mut generating: Vec<_> = (plans.iter_mut().zip(wanted))
        .filter(|(_, (compiled, _))| compiled.generates_code())
        .filter_map(|(plan, (compiled, _))| Some((plan.vectorised.as_mut().ok()?, compiled.tail)))
        .collect();
    let stages: Vec<_> = (generating.iter())
        .flat_map(|(plan, tail)| {
            plan.schedule
                .stages
                .iter()
                .map(|stage| (&plan.schedule, stage, plan.width, *tail))
        })
        .collect();
    let limits = wanted.iter().map(|(compiled, _)| &compiled.registry.limits);
    if let Some(strictest) = limits.min_by_key(|limits| limits.code_modules) {
        let loops = native::compile_loops(&stages, strictest);
        let stages = generating.iter_mut().flat_map(|(plan, _)| &mut plan.stages);
        stages
            .zip(loops)
            .for_each(|(stage, code)| stage.generated = code);
    }
    let keep = |(plan, (compiled, _)): (Plan, &(&Compiled, _))| compiled.plans.keep(plan);
    plans.into_iter().zip(wanted).map(keep).collect()
}

impl Compiled {
    /// The plan for these columns, which is made if there is none.
    pub fn plan(&self, bindings: &[Binding]) -> Result<Arc<Plan>, Error> {
        if let Some(plan) = self.plans.find(bindings) {
            return Ok(plan);
        }
        self.check_ports(bindings)?;
        Ok(make_plans(&[(self, bindings)]).swap_remove(0))
    }

    /// The plan for a column of numbers for each output, and for each of these slots that is no
    /// struct in the program.
    fn typical_plan(&self, reads: &[u32], writes: &[u32]) -> Plan {
        let names = self.registry.names();
        let mut slots = [reads, writes].concat();
        slots.sort_unstable();
        slots.dedup();
        let structs: foldhash::HashSet<u32> = slots
            .iter()
            .flat_map(|&slot| names.tree.ancestors(slot))
            .collect();
        drop(names);
        let written: foldhash::HashSet<u32> = writes.iter().copied().collect();
        let column = |port, writable| Binding::new(port, Column::of_numbers(writable));
        let inputs = slots.into_iter().filter(|slot| !structs.contains(slot));
        let inputs = inputs.map(|slot| column(Port::Slot(slot), written.contains(&slot)));
        let outputs = (0..self.results() as u32).map(|output| column(Port::Output(output), true));
        Plan::new(self, &inputs.chain(outputs).collect::<Vec<_>>())
    }

    /// The schedule of a batch with a column for every name, and each of its loops as LIR.
    pub fn dump_plan(&self, reads: &[u32], writes: &[u32]) -> Option<String> {
        let plan = self.typical_plan(reads, writes);
        let schedule = plan
            .vectorised
            .as_ref()
            .ok()?
            .schedule
            .dump(&plan.bindings, &self.registry.names());
        let loops = self
            .dump_loops(&plan)
            .map(|[lir, _]| format!("\nas primitives\n{lir}"));
        Some(schedule + &loops.collect::<String>())
    }

    /// The assembly of that batch's loops, if it has any.
    pub fn dump_loop(&self, reads: &[u32], writes: &[u32]) -> Option<String> {
        let plan = self.typical_plan(reads, writes);
        let listings = self.dump_loops(&plan).map(|[_, assembly]| assembly);
        listings.reduce(|all, next| all + "\n" + &next)
    }

    fn dump_loops(&self, plan: &Plan) -> impl Iterator<Item = [String; 2]> {
        let plan = plan.vectorised.iter().filter(|_| self.generates_code());
        plan.flat_map(|plan| {
            plan.schedule
                .stages
                .iter()
                .filter_map(|stage| native::dump_loop(&plan.schedule, stage, plan.width))
        })
    }
}
