//! The order of a graph's nodes: stages that generated code can take whole, and between them
//! what it cannot. Most programs are one stage.

use super::graph::{Graph, Operand, Work};
use crate::math::{Op, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum StageKind {
    /// Operations on `f32`s, which can be one loop.
    Inline,
    /// Operations that need f64, which are kernels.
    OutOfLine,
    /// Closures that take a whole block.
    BlockCalls,
    /// All the other closures, and what passes between them. Hosts see these calls in order, so
    /// one row makes all of its own before the next begins.
    RowCalls,
}

/// A node's stage. Inline ones have even numbers, and the others odd.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Level {
    number: u32,
    pub kind: StageKind,
}

impl Level {
    const FIRST: Self = Self {
        number: 0,
        kind: StageKind::Inline,
    };

    /// The first stage of a kind that is not before this one.
    fn next(self, kind: StageKind) -> Self {
        let has_parity = self.number % 2 == u32::from(kind != StageKind::Inline);
        let number = match has_parity {
            true if kind >= self.kind => self.number,
            true => self.number + 2,
            false => self.number + 1,
        };
        Self { number, kind }
    }
}

/// A point in the order: in this stage, at or just after this node.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Position {
    pub level: Level,
    node: usize,
}

pub(super) struct Placed {
    pub node: usize,
    pub position: Position,
    /// The column that receives its result.
    pub column: Option<u32>,
}

fn nodes_among(operands: &[Operand]) -> impl Iterator<Item = usize> {
    operands.iter().filter_map(|operand| match *operand {
        Operand::Node(node) => Some(node),
        _ => None,
    })
}

impl Graph {
    /// Every node in the order that it runs. Writes that need a node of their own gain one.
    pub(super) fn order(&mut self) -> Vec<Placed> {
        let levels = self.levels();
        let last_reads = self.last_reads(&levels);
        let last_uses = self.last_uses(&levels, &last_reads);
        let place = |(node, &level)| Placed {
            node,
            position: Position { level, node },
            column: None,
        };
        let mut order: Vec<Placed> = levels.iter().enumerate().map(place).collect();
        for write in std::mem::take(&mut self.writes) {
            let (column, mut after) = (Some(write.column), last_reads[write.column as usize]);
            if let Operand::Node(node) = write.value {
                let placed = &mut order[node];
                after = after.max(placed.position);
                // The node can write to the column itself if the old contents are done with by
                // then, and if no later stage wants its value.
                let is_direct = after == placed.position && last_uses[node] == levels[node];
                if is_direct && !write.converts && placed.column.is_none() {
                    placed.column = column;
                    continue;
                }
            }
            let (op, ty) = match write.converts {
                true => (Op::AsNumber, Type::Number),
                false => (Op::Canonicalise, write.ty),
            };
            let level = after.level.next(StageKind::Inline);
            order.push(Placed {
                node: self.nodes.len(),
                position: Position { level, ..after },
                column,
            });
            self.node(Work::Apply(op), vec![write.value], ty);
        }
        order.sort_by_key(|placed| placed.position);
        order
    }

    /// For each column, the position after which it may be overwritten.
    fn last_reads(&self, levels: &[Level]) -> Vec<Position> {
        // A row whose call gives what fits no cell runs again, so no column may change before the calls.
        let row_calls = levels
            .iter()
            .find(|level| level.kind == StageKind::RowCalls);
        let level = row_calls.copied().unwrap_or(Level::FIRST);
        let mut last_reads = vec![Position { level, node: 0 }; self.columns.len()];
        for (node, &level) in levels.iter().enumerate() {
            for &operand in &self.nodes[node].operands {
                if let Operand::Column(column) = operand {
                    let last = &mut last_reads[column as usize];
                    *last = Position { level, node }.max(*last);
                }
            }
        }
        last_reads
    }

    /// For each node, the last stage that wants its value.
    fn last_uses(&self, levels: &[Level], last_reads: &[Position]) -> Vec<Level> {
        let mut last_uses = levels.to_vec();
        for (node, &level) in self.nodes.iter().zip(levels) {
            nodes_among(&node.operands)
                .for_each(|used| last_uses[used] = last_uses[used].max(level));
        }
        for write in &self.writes {
            if let Operand::Node(used) = write.value {
                let level = last_reads[write.column as usize].level.max(levels[used]);
                last_uses[used] = last_uses[used].max(level.next(StageKind::Inline));
            }
        }
        last_uses
    }

    /// The earliest stage for each node.
    fn levels(&self) -> Vec<Level> {
        let kind = |node: usize| match self.nodes[node].work {
            Work::Apply(op) if op.is_out_of_line() => StageKind::OutOfLine,
            Work::Apply(_) | Work::Lookup(_) => StageKind::Inline,
            Work::Call(site) if self.sites[site as usize].takes_blocks() => StageKind::BlockCalls,
            Work::Call(_) => StageKind::RowCalls,
        };
        let used_by = |node: usize| nodes_among(&self.nodes[node].operands);
        let count = self.nodes.len();
        let mut follows_a_call: Vec<bool> = (0..count)
            .map(|node| kind(node) == StageKind::RowCalls)
            .collect();
        let mut feeds_a_call = follows_a_call.clone();
        for node in 0..count {
            follows_a_call[node] |= used_by(node).any(|used| follows_a_call[used]);
        }
        for node in (0..count).rev() {
            used_by(node).for_each(|used| feeds_a_call[used] |= feeds_a_call[node]);
        }

        let mut levels = vec![Level::FIRST; count];
        let earliest = |levels: &[Level], node: usize| {
            let operands = used_by(node).map(|used| levels[used]);
            operands.max().unwrap_or(Level::FIRST).next(kind(node))
        };
        for node in (0..count).filter(|&node| !follows_a_call[node]) {
            levels[node] = earliest(&levels, node);
        }
        let last = levels.iter().copied().max().unwrap_or(Level::FIRST);
        for node in (0..count).filter(|&node| follows_a_call[node]) {
            levels[node] = match feeds_a_call[node] {
                true => last.next(StageKind::RowCalls),
                false => earliest(&levels, node),
            };
        }
        levels
    }
}
