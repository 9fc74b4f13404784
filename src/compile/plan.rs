//! How a program runs with one set of columns. All of its batches share that.

use foldhash::{HashMap, HashSet};

use super::Compiled;
use crate::backend::kernels::{Kernel, Width};
use crate::backend::native::Loop;
use crate::base::error::{Error, ErrorKind};
use crate::base::fallback::Fallback;
use crate::ir::options::Backend;
use crate::ir::{Column, Function, Shape, Usage};
use crate::state::reserved;
use crate::vector::{Binding, Port, Schedule, StageKind, Uniform, Work, absorb_sanitising};

pub(crate) struct Plan {
    pub bindings: Vec<Binding>,
    /// For each column, what a row that runs by itself does with it.
    pub uses: Vec<ColumnUse>,
    /// Every slot that loading and evaluating a row may change, short of reshaping a struct.
    pub changed_slots: Vec<u32>,
    /// The slots that have a column, in order, each with the index of that.
    pub slot_columns: Vec<(u32, usize)>,
    pub vectorised: Result<Vectorised, Fallback>,
}

#[derive(Clone, Copy)]
pub(crate) struct ColumnUse {
    pub is_written: bool,
    /// Whether it is for a member of a struct.
    pub is_member: bool,
    /// Whether it gives a group's source its `this`.
    pub is_this: bool,
}

/// A schedule, with what runs it.
pub(crate) struct Vectorised {
    pub schedule: Schedule,
    pub width: Width,
    pub stages: Vec<StageCode>,
    /// The uniforms that are not constants.
    pub varying: Vec<(u32, Uniform)>,
    /// For each column, whether any stage reads it.
    pub is_read: Vec<bool>,
    /// For each column, whether any stage writes it.
    pub is_written: Vec<bool>,
    /// Whether it is one stage, which needs no memory for each row but the columns.
    pub needs_only_columns: bool,
    /// How many rows pass through all stages together.
    pub block_rows: usize,
    /// Roughly the vector instructions that a row takes part in.
    pub weight: usize,
}

pub(crate) struct StageCode {
    /// One for each step that is not a call. They need no code generator, and never bail out.
    pub kernels: Vec<Kernel>,
    pub generated: Option<Loop>,
}

impl Plan {
    /// A plan that has no generated code yet.
    pub(super) fn new(compiled: &Compiled, bindings: &[Binding]) -> Self {
        let usage = Usage::of(&compiled.generic, slot_columns(bindings));
        let names = compiled.registry.names();
        let tree = &names.tree;
        let ports: HashSet<Port> = bindings.iter().map(|binding| binding.port()).collect();
        let column_use = |binding: &Binding| match binding.port() {
            Port::Slot(slot) => ColumnUse {
                is_written: binding.column().writable && usage.may_change(slot, tree),
                is_member: tree.parent(slot).is_some(),
                is_this: false,
            },
            Port::Output(output) => ColumnUse {
                is_written: true,
                is_member: false,
                is_this: compiled.shape == Shape::Group && !ports.contains(&Port::This(output)),
            },
            Port::This(_) => ColumnUse {
                is_written: false,
                is_member: false,
                is_this: true,
            },
        };
        let uses = bindings.iter().map(column_use).collect();
        let loaded = usage
            .columns
            .keys()
            .flat_map(|&slot| tree.ancestors(slot).chain([slot]));
        let assigned = usage.assigned.union(&usage.enclosed).copied();
        let changed_slots = loaded.chain(assigned).chain([reserved::RUN]).collect();
        drop(names);
        let slot = |(index, binding): (usize, &Binding)| match binding.port() {
            Port::Slot(slot) => Some((slot, index)),
            Port::Output(_) | Port::This(_) => None,
        };
        let mut in_order = Vec::from_iter(bindings.iter().enumerate().filter_map(slot));
        in_order.sort_unstable();
        Self {
            slot_columns: in_order,
            bindings: bindings.to_vec(),
            uses,
            changed_slots,
            vectorised: compiled
                .flatten(bindings)
                .map(|flat| Vectorised::new(flat, compiled, bindings)),
        }
    }
}

fn slot_columns(bindings: &[Binding]) -> HashMap<u32, Column> {
    let column = |binding: &Binding| match binding.port() {
        Port::Slot(slot) => Some((slot, binding.column())),
        Port::Output(_) | Port::This(_) => None,
    };
    bindings.iter().filter_map(column).collect()
}

impl Compiled {
    /// How many outputs a batch or a direct call has.
    pub fn results(&self) -> usize {
        self.outputs()
            .max(usize::from(self.shape == Shape::Program))
    }

    pub fn check_ports(&self, bindings: &[Binding]) -> Result<(), Error> {
        let mut seen: HashSet<Port> = HashSet::default();
        for port in bindings.iter().map(|binding| binding.port()) {
            let message = match port {
                Port::This(_) if self.shape == Shape::Program => {
                    "a program's `this` is a slot: give it a column as any other".to_owned()
                }
                Port::Output(output) | Port::This(output) if output as usize >= self.results() => {
                    format!(
                        "there is no output {output}: the count of outputs is {}",
                        self.results()
                    )
                }
                _ if !seen.insert(port) => {
                    format!("{} has two columns", port.describe(&self.registry.names()))
                }
                _ => continue,
            };
            return Err(Error::new(ErrorKind::Usage, message));
        }
        Ok(())
    }

    /// The branch-free function for these columns.
    pub fn flatten(&self, bindings: &[Binding]) -> Result<Function, Fallback> {
        // A `for_each` fails here for its budget, but a larger budget would not help it. So report
        // the reason that keeps single evaluations off the fast path too, if there is one.
        let flat = self
            .specialise_for(Some(&slot_columns(bindings)), self.outputs_for(bindings))
            .map_err(|reason| match self.fallback {
                Some(deeper @ (Fallback::Struct | Fallback::Array | Fallback::Entity)) => deeper,
                _ => reason,
            })?;
        match flat.insts.len() <= self.registry.limits.native_instructions {
            true => Ok(flat),
            false => Err(Fallback::TooLarge),
        }
    }

    pub fn generates_code(&self) -> bool {
        cfg!(feature = "jit") && self.options.backend != Backend::Interpreter
    }
}

impl Vectorised {
    /// A block has no more rows than this, which is enough to hide the cost of calling a kernel.
    pub const LARGEST_BLOCK: usize = 256;

    fn new(mut flat: Function, compiled: &Compiled, bindings: &[Binding]) -> Self {
        /// The most values that a block should have in memory, to stay within the L1 cache.
        const BLOCK_VALUES: usize = 8192;

        absorb_sanitising(&mut flat, !compiled.generates_code());
        let schedule = Schedule::new(flat, compiled.shape, bindings);
        let width = Width::widest(compiled.options.vector_bits());
        let (mut is_read, mut is_written) =
            (vec![false; bindings.len()], vec![false; bindings.len()]);
        let mut stages = Vec::with_capacity(schedule.stages.len());
        for stage in &schedule.stages {
            stage
                .reads
                .iter()
                .for_each(|&column| is_read[column as usize] = true);
            stage
                .writes
                .iter()
                .for_each(|&column| is_written[column as usize] = true);
            stages.push(StageCode {
                kernels: stage
                    .steps
                    .iter()
                    .filter_map(|step| Kernel::new(&schedule, step, width))
                    .collect(),
                generated: None,
            });
        }
        let steps = || schedule.stages.iter().flat_map(|stage| &stage.steps);
        let weights = steps().map(|step| match step.work {
            Work::Apply(op) if op.is_out_of_line() => 100,
            Work::Apply(op) if op.is_costly() => 25,
            _ => 1,
        });
        let uniforms = (0..).zip(schedule.uniforms.iter().copied());
        Self {
            width,
            stages,
            varying: uniforms
                .filter(|(_, uniform)| !matches!(uniform, Uniform::Constant(_)))
                .collect(),
            is_read,
            is_written,
            needs_only_columns: matches!(&schedule.stages[..], [only] if only.kind == StageKind::Inline)
                && !schedule.uses_row_numbers,
            block_rows: (BLOCK_VALUES / (1 + bindings.len()) / 64 * 64)
                .clamp(64, Self::LARGEST_BLOCK),
            weight: 1 + weights.sum::<usize>() + bindings.len(),
            schedule,
        }
    }
}
