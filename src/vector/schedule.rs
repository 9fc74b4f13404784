//! A graph's nodes as steps, with a place in memory for each value.

use super::binding::Binding;
use super::graph::{Graph, Operand, Uniform, Work};
use super::stages::{Placed, StageKind};
use crate::ir::{CallSite, Column, Function, Guard, Shape, Table};
use crate::math::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Column(u32),
    /// Each row's number, as the random number generator takes it.
    RowNumbers,
    /// Room for a block of rows.
    Scratch(u32),
    Uniform(u32),
}

#[cfg_attr(
    not(feature = "jit"),
    expect(dead_code, reason = "kernels need only the work and the places")
)]
pub(crate) struct Step {
    pub work: Work,
    pub operands: Vec<Place>,
    pub to: Place,
    pub ty: Type,
    /// Whether the result is wanted after its stage. If not, a loop keeps it in a register.
    pub is_live_out: bool,
}

/// A stage never overwrites what earlier stages left for it, so until it writes to a column that
/// it reads, it can bail out and run again.
pub(crate) struct Stage {
    pub kind: StageKind,
    pub steps: Vec<Step>,
    /// The columns whose values on entry it needs.
    pub reads: Vec<u32>,
    pub writes: Vec<u32>,
}

pub(crate) struct Schedule {
    pub uniforms: Vec<Uniform>,
    pub stages: Vec<Stage>,
    /// On the slots that have no column.
    pub guards: Vec<Guard>,
    pub tables: Vec<Table>,
    pub sites: Vec<CallSite>,
    pub columns: usize,
    #[cfg_attr(
        not(feature = "jit"),
        expect(dead_code, reason = "kernels trust no column")
    )]
    pub column_kinds: Vec<Column>,
    /// How many blocks of scratch memory the steps need.
    pub scratch: usize,
    pub uses_row_numbers: bool,
}

impl Schedule {
    /// `flat` is branch-free.
    pub fn new(flat: Function, shape: Shape, bindings: &[Binding]) -> Self {
        let mut graph = Graph::new(flat, shape, bindings);
        let order = graph.order();
        let mut last_use = vec![0; graph.nodes.len()];
        for (position, placed) in order.iter().enumerate() {
            last_use[placed.node] = position;
            for operand in &graph.nodes[placed.node].operands {
                if let Operand::Node(used) = *operand {
                    last_use[used] = position;
                }
            }
        }
        let mut allocator = Allocator {
            graph: &graph,
            last_use,
            places: vec![None; graph.nodes.len()],
            free: Vec::new(),
            scratch: 0,
            position: 0,
        };
        let stages = order.chunk_by(|a, b| a.position.level == b.position.level);
        let stages = stages.map(|nodes| allocator.stage(nodes)).collect();
        Self {
            stages,
            scratch: allocator.scratch as usize,
            uses_row_numbers: graph
                .nodes
                .iter()
                .any(|node| node.operands.contains(&Operand::Row)),
            uniforms: graph.uniforms,
            guards: graph.guards,
            tables: graph.tables,
            sites: graph.sites,
            columns: graph.columns.len(),
            column_kinds: graph.columns,
        }
    }

    /// Steps find their places through a list of pointers. This is a place's position in it.
    #[inline]
    pub fn entry(&self, place: Place) -> usize {
        match place {
            Place::Column(column) => column as usize,
            Place::RowNumbers => self.columns,
            Place::Scratch(scratch) => self.columns + 1 + scratch as usize,
            Place::Uniform(uniform) => self.columns + 1 + self.scratch + uniform as usize,
        }
    }
}

struct Allocator<'a> {
    graph: &'a Graph,
    /// For each node, the position in the order of its last user.
    last_use: Vec<usize>,
    /// For each node that is still wanted, its place and its own position.
    places: Vec<Option<(Place, usize)>>,
    free: Vec<u32>,
    scratch: u32,
    position: usize,
}

impl Allocator<'_> {
    fn stage(&mut self, nodes: &[Placed]) -> Stage {
        let (start, end) = (self.position, self.position + nodes.len());
        let mut stage = Stage {
            kind: nodes[0].position.level.kind,
            steps: Vec::with_capacity(nodes.len()),
            reads: Vec::new(),
            writes: nodes.iter().filter_map(|placed| placed.column).collect(),
        };
        let mut free_afterwards = Vec::new();
        for placed in nodes {
            let node = &self.graph.nodes[placed.node];
            let place = |operand: &Operand| match *operand {
                Operand::Node(used) => self.places[used].expect("a node precedes its users").0,
                Operand::Column(column) => Place::Column(column),
                Operand::Row => Place::RowNumbers,
                Operand::Uniform(uniform) => Place::Uniform(uniform),
            };
            let operands: Vec<Place> = node.operands.iter().map(place).collect();
            // A step reads a row before it writes it, so its result may take an operand's place.
            for operand in &node.operands {
                match *operand {
                    Operand::Column(column) => stage.reads.push(column),
                    Operand::Node(used) if self.last_use[used] == self.position => {
                        match self.places[used].take() {
                            Some((Place::Scratch(scratch), made)) if made < start => {
                                free_afterwards.push(scratch)
                            }
                            Some((Place::Scratch(scratch), _)) => self.free.push(scratch),
                            _ => {}
                        }
                    }
                    _ => {}
                }
            }
            let to = placed
                .column
                .map_or_else(|| self.take_scratch(), Place::Column);
            self.places[placed.node] = Some((to, self.position));
            self.position += 1;
            stage.steps.push(Step {
                work: node.work,
                operands,
                to,
                ty: node.ty,
                is_live_out: placed.column.is_some() || self.last_use[placed.node] >= end,
            });
        }
        self.free.append(&mut free_afterwards);
        stage.reads.sort_unstable();
        stage.reads.dedup();
        stage
    }

    fn take_scratch(&mut self) -> Place {
        Place::Scratch(self.free.pop().unwrap_or_else(|| {
            self.scratch += 1;
            self.scratch - 1
        }))
    }
}
