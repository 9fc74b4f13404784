//! How a batch runs with one set of columns.

use foldhash::{HashMap, HashSet};

use super::columns::{Binding, Borrowed, Port};
use super::graph::Graph;
use super::job::Job;
use super::vectorised::Vectorised;
use super::worker::Worker;
use crate::base::error::{Error, ErrorKind};
use crate::base::fallback::Fallback;
use crate::compile::Compiled;
use crate::ir::{Column, Function, Shape, Usage};
use crate::runtime::context::Context;
use crate::state::{Tree, reserved};
use crate::value::cell::Cell;

pub(super) struct Plan {
    pub bindings: Vec<Binding>,
    /// For each column, whether a run writes to it.
    pub is_written: Vec<bool>,
    /// For each column, whether it is for a member of a struct.
    pub is_member: Vec<bool>,
    /// For each column, whether it gives a group's source its `this`.
    pub is_this: Vec<bool>,
    /// Every slot that loading and evaluating a row may change, short of reshaping a struct.
    pub changed_slots: Vec<u32>,
    vectorised: Result<Vectorised, Fallback>,
    /// One for each thread that has taken part.
    workers: Vec<Worker>,
}

impl Port {
    pub(super) fn describe(self, compiled: &Compiled) -> String {
        match self {
            Self::Slot(slot) => format!("`{}`", compiled.registry.names().tree.full_name(slot)),
            Self::Output(output) => format!("output {output}"),
            Self::This(output) => format!("the `this` of output {output}"),
        }
    }
}

impl Plan {
    pub fn new(compiled: &Compiled, bindings: &[Binding]) -> Result<Self, Error> {
        check_ports(compiled, bindings)?;
        let column = |binding: &Binding| match binding.port {
            Port::Slot(slot) => Some((slot, binding.column)),
            Port::Output(_) | Port::This(_) => None,
        };
        let usage = Usage::of(
            &compiled.general,
            bindings.iter().filter_map(column).collect(),
        );
        let names = compiled.registry.names();
        let tree: &Tree = &names.tree;
        let is_written = |binding: &Binding| match binding.port {
            Port::Slot(slot) => binding.column.writable && usage.may_change(slot, tree),
            Port::Output(_) | Port::This(_) => binding.column.writable,
        };
        let is_written: Vec<bool> = bindings.iter().map(is_written).collect();
        let is_member = |binding: &Binding| matches!(binding.port, Port::Slot(slot) if tree.parent(slot).is_some());
        let is_member: Vec<bool> = bindings.iter().map(is_member).collect();
        let ports: HashSet<Port> = bindings.iter().map(|binding| binding.port).collect();
        let is_this = |binding: &Binding| match binding.port {
            Port::Output(output) => {
                compiled.shape == Shape::Group && !ports.contains(&Port::This(output))
            }
            port => matches!(port, Port::This(_)),
        };
        let is_this: Vec<bool> = bindings.iter().map(is_this).collect();
        let loaded = usage
            .columns
            .keys()
            .flat_map(|&slot| tree.ancestors(slot).chain([slot]));
        let changed_slots: Vec<u32> = loaded
            .chain(usage.assigned.union(&usage.enclosed).copied())
            .chain([reserved::RUN])
            .collect();
        drop(names);

        let vectorised = vectorise(compiled, bindings, &usage.columns);
        let workers: Vec<Worker> = vectorised.iter().map(Worker::new).collect();
        Ok(Self {
            bindings: bindings.to_vec(),
            is_written,
            is_member,
            is_this,
            changed_slots,
            vectorised,
            workers,
        })
    }

    /// Runs the rows vectorised, or says why not, having changed nothing.
    #[inline]
    pub fn run(
        &mut self,
        context: &Context,
        columns: Borrowed,
        list: Option<&[u32]>,
        is_parallel: bool,
    ) -> Result<(), Fallback> {
        let plan: &Vectorised = self.vectorised.as_ref().map_err(|&reason| reason)?;
        let cells: &[Cell] = &context.cells;
        if let Some(guard) = plan.graph.guards.iter().find(|guard| !guard.holds(cells)) {
            return Err(context
                .overflow
                .get(guard.slot)
                .map_or(Fallback::Struct, crate::value::Value::fallback));
        }
        Job {
            plan,
            cells,
            columns,
            list,
        }
        .run(&mut self.workers, is_parallel);
        Ok(())
    }
}

fn check_ports(compiled: &Compiled, bindings: &[Binding]) -> Result<(), Error> {
    let outputs: usize = compiled
        .outputs()
        .max(usize::from(compiled.shape == Shape::Program));
    let mut seen: HashSet<Port> = HashSet::default();
    for &Binding { port, .. } in bindings {
        let message: String = match port {
            Port::This(_) if compiled.shape == Shape::Program => {
                "a program's `this` is a slot: give it a column as any other".to_owned()
            }
            Port::Output(output) | Port::This(output) if output as usize >= outputs => {
                format!("there is no output {output}: the count of outputs is {outputs}")
            }
            _ if !seen.insert(port) => format!("{} has two columns", port.describe(compiled)),
            _ => continue,
        };
        return Err(Error::new(ErrorKind::Usage, message));
    }
    Ok(())
}

fn vectorise(
    compiled: &Compiled,
    bindings: &[Binding],
    columns: &HashMap<u32, Column>,
) -> Result<Vectorised, Fallback> {
    // The budget is the first thing to stop a `for_each`, but not the one to put right.
    let flat: Function =
        compiled
            .specialise(Some(columns))
            .map_err(|reason| match compiled.fallback {
                Some(deeper @ (Fallback::Struct | Fallback::Array | Fallback::Entity)) => deeper,
                _ => reason,
            })?;
    if !flat.tables.is_empty() {
        return Err(Fallback::Array);
    }
    if flat.insts.len() > compiled.registry.limits.native_instructions {
        return Err(Fallback::TooLarge);
    }
    Ok(Vectorised::new(
        Graph::new(flat, compiled.shape, bindings),
        compiled,
    ))
}
