//! The order of a graph's nodes: stretches that generated code can take whole, and between them
//! what it cannot. Most programs are one stretch.

use super::graph::{Graph, Source, Work};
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

/// A node's stage. Inline ones have even levels, and the others odd.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Level(u32, pub StageKind);

impl Level {
    const FIRST: Self = Self(0, StageKind::Inline);

    /// The first stage of a kind that is not before this one.
    fn next(self, kind: StageKind) -> Self {
        let parity = u32::from(kind != StageKind::Inline);
        let same = Self(self.0, kind);
        match self.0 % 2 == parity {
            true if same >= self => same,
            true => Self(self.0 + 2, kind),
            false => Self(self.0 + 1, kind),
        }
    }
}

pub(super) struct Placed {
    pub node: usize,
    pub level: Level,
    /// The column that receives its result.
    pub column: Option<u32>,
}

fn nodes_among(operands: &[Source]) -> impl Iterator<Item = usize> {
    operands.iter().filter_map(|operand| match *operand {
        Source::Node(node) => Some(node),
        _ => None,
    })
}

impl Graph {
    /// Every node in the order that it runs. Writes that need a node of their own gain one.
    pub(super) fn order(&mut self) -> Vec<Placed> {
        let levels = self.levels();
        // A row whose call goes amiss starts over, so no column may change before the calls.
        let row_calls = levels.iter().find(|level| level.1 == StageKind::RowCalls);
        let earliest = (row_calls.copied().unwrap_or(Level::FIRST), 0);
        let mut last_read = vec![earliest; self.columns.len()];
        let mut last_level = levels.clone();
        for (index, node) in self.nodes.iter().enumerate() {
            for &operand in &node.operands {
                match operand {
                    Source::Column(column) => {
                        let last = &mut last_read[column as usize];
                        *last = (levels[index], index).max(*last);
                    }
                    Source::Node(used) => last_level[used] = last_level[used].max(levels[index]),
                    Source::Uniform(_) | Source::Row => {}
                }
            }
        }

        for write in &self.writes {
            if let Source::Node(used) = write.value {
                let level = last_read[write.column as usize].0.max(levels[used]);
                last_level[used] = last_level[used].max(level.next(StageKind::Inline));
            }
        }

        // Each comes with the node that it is, or must follow.
        let place = |(node, &level)| {
            (
                node,
                Placed {
                    node,
                    level,
                    column: None,
                },
            )
        };
        let mut order: Vec<(usize, Placed)> = levels.iter().enumerate().map(place).collect();
        for write in std::mem::take(&mut self.writes) {
            let column = Some(write.column);
            let mut after = last_read[write.column as usize];
            if let Source::Node(node) = write.value {
                after = after.max((levels[node], node));
                // The node can write to the column itself if the old contents are done with by
                // then, and if no later stage wants its value.
                let is_direct = after == (levels[node], node) && last_level[node] == levels[node];
                if is_direct && !write.converts && order[node].1.column.is_none() {
                    order[node].1.column = column;
                    continue;
                }
            }
            let (op, ty) = match write.converts {
                true => (Op::AsNumber, Type::Number),
                false => (Op::Canonicalise, write.ty),
            };
            let (node, level) = (self.nodes.len(), after.0.next(StageKind::Inline));
            self.node(Work::Apply(op), vec![write.value], ty);
            order.push((
                after.1,
                Placed {
                    node,
                    level,
                    column,
                },
            ));
        }
        order.sort_by_key(|(position, placed)| (placed.level, *position));
        order.into_iter().map(|(_, placed)| placed).collect()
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
