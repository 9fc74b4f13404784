//! A graph, scheduled in each way that is worth running it.

use std::convert::Infallible;
use std::ops::Range;

use super::cost::{self, Cost};
use super::graph::Graph;
use super::kernels::{Kernel, LANES, Width};
use super::schedule::{Schedule, Table};
use crate::backend::cranelift;
use crate::compile::Compiled;
use crate::ir::options::Backend;

/// Rows in a block: enough to hide the cost of calling a step, few enough to stay in the L1 cache.
pub(super) const BLOCK: usize = 256;

/// A graph with the ways to run it.
pub(super) struct Vectorised {
    pub graph: Graph,
    pub table: Table,
    /// Kernels alone, which need no code generator and never give up.
    pub kernels: Schedule,
    /// Each schedule that is the quickest for some count of rows in a block, and its cost.
    fused: Vec<(Schedule, Cost)>,
    pub cost: Cost,
    /// For each column that is written, what merges its staged rows into it under a mask.
    pub blends: Vec<Kernel>,
    pub registers: usize,
}

impl Vectorised {
    pub fn new(graph: Graph, compiled: &Compiled) -> Self {
        let (table, width): (Table, Width) = (
            Table::of(&graph),
            Width::widest(compiled.options.max_vector_bits),
        );
        let unfused: Vec<Range<usize>> = cost::unfused(&graph);
        let Ok(kernels) =
            Schedule::new(&graph, &unfused, width, |_| Ok::<_, Infallible>(Vec::new()));

        let mut groupings: Vec<Vec<Range<usize>>> = [LANES, BLOCK]
            .map(|rows| cost::groups(&graph, width, rows))
            .into();
        groupings.dedup();
        groupings.retain(|groups| compiled.options.backend == Backend::Jit && *groups != unfused);
        let fuse = |groups: &Vec<Range<usize>>| -> Option<(Schedule, Cost)> {
            let schedule = Schedule::new(&graph, groups, width, |runs| {
                cranelift::compile_loops(runs, graph.can_redo, &compiled.registry.limits)
            });
            Some((schedule.ok()?, Cost::of_groups(&graph, groups, width)))
        };
        let fused: Vec<(Schedule, Cost)> = groupings.iter().filter_map(fuse).collect();

        let registers: usize = fused
            .iter()
            .map(|(schedule, _)| schedule.registers)
            .fold(kernels.registers, usize::max);
        let written = (0..table.columns).filter(|&column| graph.is_written[column]);
        let blend = |column: usize| {
            Kernel::blend(
                [
                    table.register(registers),
                    table.column_out(column),
                    table.column_in(column),
                ],
                width,
            )
        };
        let blends: Vec<Kernel> = written.map(blend).collect();
        Self {
            cost: Cost::of_groups(&graph, &unfused, width),
            graph,
            table,
            kernels,
            fused,
            blends,
            registers,
        }
    }

    #[inline]
    pub fn quickest(&self, rows: usize) -> &Schedule {
        let mut best: (&Schedule, f32) = (&self.kernels, self.cost.of_rows(rows));
        for (schedule, cost) in &self.fused {
            if cost.of_rows(rows) < best.1 {
                best = (schedule, cost.of_rows(rows));
            }
        }
        best.0
    }
}
