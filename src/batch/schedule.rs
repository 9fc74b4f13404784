//! A graph's nodes as steps, with a place in memory for each value that passes between steps.

use std::ops::Range;

use super::graph::{Graph, Node, Source, Uniform};
use super::kernels::{Kernel, Width};
use crate::backend::cranelift::FusedLoop;
use crate::math::Op;
use crate::value::cell::Cell;

/// Steps find their operands through a table of pointers, laid out in this order.
#[derive(Clone, Copy)]
pub(super) struct Table {
    pub columns: usize,
    pub uniforms: usize,
}

impl Table {
    pub fn of(graph: &Graph) -> Self {
        Self {
            columns: graph.last_read.len(),
            uniforms: graph.uniforms.len(),
        }
    }

    pub fn column_in(self, column: usize) -> usize {
        column
    }

    pub fn column_out(self, column: usize) -> usize {
        self.columns + column
    }

    pub fn uniform(self, uniform: usize) -> usize {
        2 * self.columns + uniform
    }

    pub fn row_numbers(self) -> usize {
        self.uniform(self.uniforms)
    }

    pub fn register(self, register: usize) -> usize {
        self.row_numbers() + 1 + register
    }
}

/// Nodes for Cranelift to fuse into one loop.
pub(crate) struct Run {
    pub steps: Vec<RunStep>,
}

#[cfg_attr(
    not(feature = "jit"),
    expect(dead_code, reason = "only the JIT reads a run")
)]
pub(crate) struct RunStep {
    pub op: Op,
    pub inputs: [Input; 3],
    /// The table's entry for the result, if it is wanted outside the run.
    pub to: Option<u32>,
    /// Whether the host sees the result.
    pub is_published: bool,
}

#[cfg(feature = "jit")]
impl RunStep {
    pub fn earlier_steps(&self) -> impl Iterator<Item = usize> {
        self.inputs.into_iter().filter_map(|input| match input {
            Input::Step(earlier) => Some(earlier),
            _ => None,
        })
    }
}

#[derive(Clone, Copy)]
#[cfg_attr(
    not(feature = "jit"),
    expect(dead_code, reason = "only the JIT reads a run")
)]
pub(crate) enum Input {
    /// The result of an earlier step of the run.
    Step(usize),
    Constant(Cell),
    /// A table entry that points at a value for all rows.
    Uniform(u32),
    /// A table entry that points at a value for each row.
    Rows(u32),
}

/// A fused loop: it takes the table and a count of rows, and says whether it met an overflow.
pub(crate) type LoopCode = unsafe extern "C" fn(*const *mut f32, usize) -> bool;

pub(super) enum Step {
    Kernel(Kernel),
    Fused(FusedLoop),
}

pub(super) struct Schedule {
    pub steps: Vec<Step>,
    /// How many blocks of scratch memory the steps need.
    pub registers: usize,
}

/// Gives each group of nodes its places in the table, and also the number of registers.
pub(super) fn allocate(graph: &Graph, groups: &[Range<usize>]) -> (Vec<Run>, usize) {
    let mut last_use: Vec<usize> = (0..graph.nodes.len()).collect();
    for (user, node) in graph.nodes.iter().enumerate() {
        nodes_in(node).for_each(|used| last_use[used] = user);
    }
    let table: Table = Table::of(graph);
    let mut entries: Vec<Option<u32>> = vec![None; graph.nodes.len()];
    let (mut free, mut registers): (Vec<u32>, usize) = (Vec::new(), 0);
    let mut runs: Vec<Run> = Vec::with_capacity(groups.len());
    for group in groups {
        let mut steps: Vec<RunStep> = Vec::with_capacity(group.len());
        for (index, node) in group.clone().zip(&graph.nodes[group.clone()]) {
            let inputs: [Input; 3] = node.operands.map(|operand| match operand {
                Source::Node(used) if used >= group.start => Input::Step(used - group.start),
                Source::Node(used) => Input::Rows(entries[used].unwrap_or_default()),
                Source::Column(column) => Input::Rows(table.column_in(column) as u32),
                Source::Row => Input::Rows(table.row_numbers() as u32),
                Source::Uniform(uniform) => match graph.uniforms[uniform] {
                    Uniform::Constant(cell) if group.len() > 1 => Input::Constant(cell),
                    _ => Input::Uniform(table.uniform(uniform) as u32),
                },
            });
            // Each step reads a row before it writes it, so a result may take an operand's place.
            for used in nodes_in(node)
                .filter(|&used| last_use[used] == index && graph.nodes[used].column.is_none())
            {
                free.extend(entries[used].take());
            }
            entries[index] = match node.column {
                Some(column) => Some(table.column_out(column) as u32),
                None if last_use[index] < group.end && group.len() > 1 => None,
                None => Some(free.pop().unwrap_or_else(|| {
                    registers += 1;
                    table.register(registers - 1) as u32
                })),
            };
            steps.push(RunStep {
                op: node.op,
                inputs,
                to: entries[index],
                is_published: node.column.is_some(),
            });
        }
        runs.push(Run { steps });
    }
    (runs, registers)
}

fn nodes_in(node: &Node) -> impl Iterator<Item = usize> {
    node.operands
        .into_iter()
        .filter_map(|operand| match operand {
            Source::Node(used) => Some(used),
            _ => None,
        })
}

impl Schedule {
    /// Runs each group of several nodes as the loop that `fuse` makes, and the rest as kernels.
    pub fn new<E>(
        graph: &Graph,
        groups: &[Range<usize>],
        width: Width,
        fuse: impl FnOnce(&[Run]) -> Result<Vec<FusedLoop>, E>,
    ) -> Result<Self, E> {
        let (runs, registers): (Vec<Run>, usize) = allocate(graph, groups);
        let kernel = |run: &Run| match &run.steps[..] {
            [only] => Some(Kernel::new(only, width)),
            _ => None,
        };
        let kernels: Vec<Option<Kernel>> = runs.iter().map(kernel).collect();
        let longer: Vec<Run> = runs.into_iter().filter(|run| run.steps.len() > 1).collect();
        let mut loops = fuse(&longer)?.into_iter().map(Step::Fused);
        let steps = kernels
            .into_iter()
            .filter_map(|kernel| kernel.map(Step::Kernel).or_else(|| loops.next()));
        Ok(Self {
            steps: steps.collect(),
            registers,
        })
    }
}
