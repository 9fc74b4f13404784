//! Which steps to fuse, and how long a schedule takes: a model fitted to the benchmarks.
//!
//! A kernel has the CPU's widest vectors, but passes its result through memory and costs a call.
//! A fused loop keeps results in registers, but has only 128 bits.

use std::ops::Range;

use super::graph::{Graph, Node, Source};
use super::kernels::Width;
use crate::math::Op;

/// Nanoseconds to enter a step.
const CALL: f32 = 2.0;

/// A longer run would spill most of its values.
const LONGEST_RUN: usize = 96;

/// Nanoseconds, for one block.
#[derive(Clone, Copy, Default)]
pub(super) struct Cost {
    fixed: f32,
    per_row: f32,
}

impl Cost {
    #[inline]
    pub fn of_rows(self, rows: usize) -> f32 {
        self.fixed + self.per_row * rows as f32
    }

    pub fn of_groups(graph: &Graph, groups: &[Range<usize>], width: Width) -> Self {
        let per_row = groups
            .iter()
            .map(|group| match &graph.nodes[group.clone()] {
                [only] => kernel(only, width),
                _ => fused(graph, group),
            });
        Self {
            fixed: CALL * groups.len() as f32,
            per_row: per_row.sum(),
        }
    }
}

/// Nanoseconds per row for one 128-bit instruction, with several in flight.
const INSTRUCTION: f32 = 0.02;

/// About how many instructions an operation takes.
fn instructions(op: Op) -> f32 {
    match op {
        Op::Pow => 260.0,
        _ if op.is_linked() => 48.0,
        Op::Divide | Op::DivideUnlessTiny | Op::RawDivide | Op::InverseLerp | Op::Sqrt => 12.0,
        Op::Mix
        | Op::Unit
        | Op::Between
        | Op::IntegerBetween
        | Op::CellsEqual
        | Op::CellsLooselyEqual => 12.0,
        Op::Lerp | Op::HermiteBlend | Op::Round | Op::Sign => 6.0,
        Op::Add
        | Op::Subtract
        | Op::Multiply
        | Op::Clean
        | Op::Clamp
        | Op::Truthy
        | Op::CopySign => 3.0,
        _ => 1.0,
    }
}

fn kernel(node: &Node, width: Width) -> f32 {
    /// Its loads, its store and its loop.
    const UPKEEP: f32 = 3.6;
    /// Nanoseconds per row spent waiting for a host's column, which a fused loop spends working.
    const COLUMN: f32 = 0.02;
    let reads = node.operands[..node.op.arity()]
        .iter()
        .filter(|operand| matches!(operand, Source::Column(_)));
    let columns: usize = reads.count() + usize::from(node.column.is_some());
    (instructions(node.op) + UPKEEP) * INSTRUCTION * 128.0 / width.bits() as f32
        + COLUMN * columns as f32
}

fn fused(graph: &Graph, group: &Range<usize>) -> f32 {
    /// A link of a chain that is not cleaned: one instruction, but the next one waits for it.
    const LINK: f32 = 1.9;
    let is_loaded = |operand: &&Source| match **operand {
        Source::Node(node) => node < group.start,
        Source::Column(_) | Source::Row => true,
        Source::Uniform(_) => false,
    };
    let work = |op: Op| match op {
        Op::Clean if graph.can_redo => 1.0,
        _ if graph.can_redo && op.passes_on_overflow() => instructions(op).min(LINK),
        _ => instructions(op),
    };
    let node = |node: &Node| {
        work(node.op)
            + node.operands[..node.op.arity()]
                .iter()
                .filter(is_loaded)
                .count() as f32
    };
    (graph.nodes[group.clone()].iter().map(node).sum::<f32>() + 2.0) * INSTRUCTION
}

/// Each node by itself.
pub(super) fn unfused(graph: &Graph) -> Vec<Range<usize>> {
    (0..graph.nodes.len()).map(|node| node..node + 1).collect()
}

/// Groups each run of arithmetic that is quicker fused, in a block of this many rows.
pub(super) fn groups(graph: &Graph, width: Width, rows: usize) -> Vec<Range<usize>> {
    let mut groups: Vec<Range<usize>> = Vec::new();
    let mut start: usize = 0;
    let runs = graph
        .nodes
        .chunk_by(|a, b| !a.op.is_linked() && !b.op.is_linked());
    for run in runs.flat_map(|run| run.chunks(LONGEST_RUN)) {
        let together: Range<usize> = start..start + run.len();
        let apart: Vec<Range<usize>> = together.clone().map(|node| node..node + 1).collect();
        start = together.end;
        let time = |groups: &[Range<usize>]| -> f32 {
            Cost::of_groups(graph, groups, width).of_rows(rows)
        };
        match time(std::slice::from_ref(&together)) < time(&apart) {
            true => groups.push(together),
            false => groups.extend(apart),
        }
    }
    groups
}
