//! How a batch runs with one set of columns.

use foldhash::{HashMap, HashSet};

use super::columns::{Binding, Borrowed, Port};
use super::graph::Graph;
use super::worker::{Job, Vectorised, Worker};
use crate::cell::Cell;
use crate::compile::Info;
use crate::error::{Error, ErrorKind};
use crate::fallback::Fallback;
use crate::ir::{Column, Function, Inst, Place};
use crate::state::{Tree, reserved};

pub(super) struct Plan {
    pub bindings: Vec<Binding>,
    /// For each column, whether a run writes to it.
    pub is_written: Vec<bool>,
    /// Every slot that loading and evaluating a row may change, short of reshaping a struct.
    pub changed_slots: Vec<u32>,
    vectorised: Result<Vectorised, Fallback>,
    /// One for each thread that has taken part.
    workers: Vec<Worker>,
}

impl Port {
    pub(super) fn describe(self, info: &Info) -> String {
        match self {
            Self::Slot(slot) => format!("`{}`", info.registry.names().tree.full_name(slot)),
            Self::Output(output) => format!("output {output}"),
        }
    }
}

/// The slots that a program uses, and those that have columns.
struct Usage {
    columns: HashMap<u32, Column>,
    /// Assigned, or made a struct by the assignment of a member.
    changed: HashSet<u32>,
    assigned: HashSet<u32>,
    /// Read as more than a number, or assigned.
    whole: HashSet<u32>,
    used: HashSet<u32>,
}

impl Usage {
    fn of(general: &Function, bindings: &[Binding]) -> Self {
        let slots = |place: fn(Inst) -> Option<Place>| -> HashSet<u32> {
            let slot = |&inst: &Inst| match place(inst)? {
                Place::Slot(slot) => Some(slot),
                Place::Local(_) => None,
            };
            general.insts.iter().filter_map(slot).collect()
        };
        let column = |binding: &Binding| match binding.port {
            Port::Slot(slot) => Some((slot, binding.column)),
            Port::Output(_) => None,
        };
        Self {
            columns: bindings.iter().filter_map(column).collect(),
            changed: slots(|inst| {
                inst.place()
                    .filter(|_| matches!(inst, Inst::Store(..) | Inst::Enclose(_)))
            }),
            assigned: slots(|inst| inst.place().filter(|_| matches!(inst, Inst::Store(..)))),
            whole: slots(|inst| {
                inst.place()
                    .filter(|_| matches!(inst, Inst::Store(..) | Inst::Load(_)))
            }),
            used: slots(Inst::place),
        }
    }

    /// Whether a column is a member of something used whole, or has members in use.
    fn overlaps_structs(&self, tree: &Tree) -> bool {
        let is_inside = |slot: &u32, outer: &dyn Fn(&u32) -> bool| {
            tree.ancestors(*slot).any(|parent| outer(&parent))
        };
        self.columns.keys().any(|slot| {
            is_inside(slot, &|parent| {
                self.whole.contains(parent) || self.columns.contains_key(parent)
            })
        }) || self
            .used
            .iter()
            .any(|slot| is_inside(slot, &|parent| self.columns.contains_key(parent)))
    }
}

impl Plan {
    pub fn new(info: &Info, bindings: &[Binding]) -> Result<Self, Error> {
        check_ports(info, bindings)?;
        let usage: Usage = Usage::of(&info.general, bindings);
        let names = info.registry.names();
        let tree: &Tree = &names.tree;
        let is_written = |binding: &Binding| match binding.port {
            Port::Slot(slot) => {
                let is_changed: bool = usage.changed.contains(&slot)
                    || tree
                        .ancestors(slot)
                        .any(|parent| usage.assigned.contains(&parent));
                binding.column.writable && is_changed
            }
            Port::Output(_) => true,
        };
        let is_written: Vec<bool> = bindings.iter().map(is_written).collect();
        let loaded = usage
            .columns
            .keys()
            .flat_map(|&slot| tree.ancestors(slot).chain([slot]));
        let changed_slots: Vec<u32> = loaded
            .chain(usage.changed.iter().copied())
            .chain([reserved::RUN])
            .collect();
        let overlaps_structs: bool = usage.overlaps_structs(tree);
        drop(names);

        let vectorised: Result<Vectorised, Fallback> = match overlaps_structs {
            true => Err(Fallback::Struct),
            false => vectorise(info, bindings, &usage.columns),
        };
        let workers: Vec<Worker> = vectorised.iter().map(Worker::new).collect();
        Ok(Self {
            bindings: bindings.to_vec(),
            is_written,
            changed_slots,
            vectorised,
            workers,
        })
    }

    /// Runs the rows vectorised, or says why not, having changed nothing.
    #[inline]
    pub fn run(
        &mut self,
        cells: &[Cell],
        columns: Borrowed,
        list: Option<&[u32]>,
        is_parallel: bool,
    ) -> Result<(), Fallback> {
        let plan: &Vectorised = self.vectorised.as_ref().map_err(|&reason| reason)?;
        if let Some(guard) = plan.graph.guards.iter().find(|guard| !guard.holds(cells)) {
            return Err(if cells[guard.slot as usize] == Cell::STRUCT {
                Fallback::Struct
            } else {
                Fallback::Array
            });
        }
        Job::new(plan, cells, columns, list).run(&mut self.workers, is_parallel);
        Ok(())
    }
}

fn check_ports(info: &Info, bindings: &[Binding]) -> Result<(), Error> {
    let outputs: usize = info
        .outputs()
        .max(usize::from(info.shape == crate::ir::Shape::Program));
    let mut seen: HashSet<Port> = HashSet::default();
    for &Binding { port, .. } in bindings {
        let message: String = match port {
            Port::Output(output) if output as usize >= outputs => {
                format!("there is no output {output} among {outputs}")
            }
            _ if !seen.insert(port) => format!("{} has two columns", port.describe(info)),
            _ => continue,
        };
        return Err(Error::new(ErrorKind::Usage, message));
    }
    Ok(())
}

fn vectorise(
    info: &Info,
    bindings: &[Binding],
    columns: &HashMap<u32, Column>,
) -> Result<Vectorised, Fallback> {
    let flat: Function = info.specialise(Some(columns))?;
    if flat.insts.len() > info.registry.limits.native_instructions {
        return Err(Fallback::TooLarge);
    }
    Ok(Vectorised::new(
        Graph::new(&flat, info.shape, bindings),
        info,
    ))
}
