//! List scheduling for a loop's body.
//!
//! A sine is one long chain, in which each instruction waits for the last. A CPU looks ahead for other
//! work, but not far enough to keep busy. So independent chains are interleaved here, as far as the
//! registers allow.

use std::borrow::Cow;

use super::{Inst, Lir, Primitive, Value};

/// The cycles of a chain that is not worth interleaving with others.
const SHORT_CHAIN: u32 = 24;

/// How far past the oldest instruction that is left it looks for another.
const WINDOW: usize = 64;

/// How many instructions that are ready it considers at each step.
const CANDIDATES: usize = 6;

/// Registers that other work must leave free for the oldest chain to go on.
const RESERVE: usize = 2;

/// Time is counted in the slots in which instructions are issued, of which a cycle has this many.
const SLOTS_PER_CYCLE: u32 = 3;

/// Roughly the cycles until a result is ready, on recent CPUs.
fn latency(inst: Inst) -> u32 {
    use Primitive::*;
    match inst {
        Inst::Apply(Divide | Sqrt, _) | Inst::Lookup(..) => 12,
        Inst::Apply(MulAdd | MulAddZero | MulSubtract | NegatedMulAdd | Sanitise, _) => 4,
        Inst::Apply(Add | Subtract | Multiply | WrappingMultiply, _) => 3,
        Inst::Apply(Floor | Ceil | Trunc | IntegerToFloat, _) => 3,
        _ => 1,
    }
}

/// These are not scheduled: each goes just before its first use.
fn is_leaf(inst: Inst) -> bool {
    matches!(inst, Inst::Constant(_) | Inst::Load(_))
}

#[derive(Clone, Copy, Default)]
struct Node {
    /// How many of the instructions that must precede it are still to come.
    blockers: u32,
    /// How many uses of its value are still to come.
    uses: u32,
    /// When its operands are ready.
    earliest: u32,
    is_placed: bool,
    /// The head of its list in `edges`.
    successors: Option<u32>,
}

struct Edge {
    successor: usize,
    next: Option<u32>,
}

struct Scheduler<'a> {
    insts: &'a [Inst],
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    /// The instructions that nothing blocks, the oldest last.
    ready: Vec<usize>,
    order: Vec<usize>,
    /// How many values are in registers.
    live: usize,
    clock: u32,
}

impl Lir {
    /// The cycles that its longest chain of dependent instructions takes.
    pub(super) fn critical_path(&self) -> u32 {
        let mut finished: Vec<u32> = Vec::with_capacity(self.insts.len());
        for &inst in &self.insts {
            let start = inst
                .operands()
                .iter()
                .map(|operand| finished[operand.index()])
                .max();
            finished.push(start.unwrap_or(0) + latency(inst));
        }
        finished.into_iter().max().unwrap_or(0)
    }

    /// The same work in an order that waits less, for a loop that takes this many `vectors` of rows
    /// side by side and has this many `registers` for each.
    pub fn scheduled(&self, registers: usize, vectors: u32) -> Cow<'_, Self> {
        // Four vectors are enough chains already, and a CPU overlaps short ones by itself.
        if vectors >= 4 || self.critical_path() < SHORT_CHAIN {
            return Cow::Borrowed(self);
        }
        let (mut scheduler, overwrites_input) =
            (Scheduler::new(&self.insts), self.overwrites_input());
        let mut unloaded = 0;
        while let Some(&oldest) = scheduler.ready.last() {
            let may_go_early = |&index: &usize| {
                let growth = scheduler.growth(index);
                let fits = growth <= 0 || scheduler.live + growth as usize + RESERVE <= registers;
                fits && index < oldest + WINDOW && !overwrites_input(&self.insts[index])
            };
            let others = scheduler
                .ready
                .iter()
                .rev()
                .take(CANDIDATES)
                .skip(1)
                .copied();
            let candidates = std::iter::once(oldest).chain(others.filter(may_go_early));
            let start = |&index: &usize| scheduler.nodes[index].earliest.max(scheduler.clock);
            let chosen = candidates.min_by_key(start).unwrap_or(oldest);
            if overwrites_input(&self.insts[chosen]) {
                (unloaded..chosen).for_each(|index| scheduler.place_leaf(index));
                unloaded = chosen;
            }
            scheduler.place(chosen, vectors);
        }
        Cow::Owned(self.rearranged(scheduler.order))
    }
}

impl<'a> Scheduler<'a> {
    fn new(insts: &'a [Inst]) -> Self {
        let mut nodes = vec![Node::default(); insts.len()];
        let (mut edges, mut last_effect) = (Vec::with_capacity(2 * insts.len()), None);
        for (index, inst) in insts.iter().enumerate() {
            let operands = inst.operands().iter().map(|operand| operand.index());
            operands
                .clone()
                .for_each(|operand| nodes[operand].uses += 1);
            // Effects keep their order, and so their sides of the bail-out.
            let effect = inst
                .is_effect()
                .then(|| last_effect.replace(index))
                .flatten();
            for blocker in operands.filter(|&it| !is_leaf(insts[it])).chain(effect) {
                let next = nodes[blocker].successors.replace(edges.len() as u32);
                edges.push(Edge {
                    successor: index,
                    next,
                });
                nodes[index].blockers += 1;
            }
        }
        let is_ready = |&index: &usize| nodes[index].blockers == 0 && !is_leaf(insts[index]);
        Self {
            ready: (0..insts.len()).rev().filter(is_ready).collect(),
            insts,
            nodes,
            edges,
            order: Vec::with_capacity(insts.len()),
            live: 0,
            clock: 0,
        }
    }

    /// How many more registers are in use after an instruction than before.
    fn growth(&self, index: usize) -> isize {
        let operands = self.insts[index].operands();
        let mut growth = isize::from(self.nodes[index].uses > 0);
        for (position, operand) in operands.iter().enumerate() {
            if !self.insts[operand.index()].is_invariant()
                && !operands[..position].contains(operand)
            {
                let node = self.nodes[operand.index()];
                let uses_here = operands.iter().filter(|&it| it == operand).count();
                growth +=
                    isize::from(!node.is_placed) - isize::from(node.uses as usize == uses_here);
            }
        }
        growth
    }

    fn place_leaf(&mut self, index: usize) {
        if !std::mem::replace(&mut self.nodes[index].is_placed, true) {
            self.live += usize::from(!self.insts[index].is_invariant());
            self.order.push(index);
        }
    }

    fn place(&mut self, index: usize, vectors: u32) {
        let inst = self.insts[index];
        for operand in inst.operands().iter().copied().map(Value::index) {
            self.place_leaf(operand);
            self.nodes[operand].uses -= 1;
            self.live -=
                usize::from(self.nodes[operand].uses == 0 && !self.insts[operand].is_invariant());
        }
        let node = &mut self.nodes[index];
        node.is_placed = true;
        self.live += usize::from(node.uses > 0);
        self.order.push(index);
        let start = self.clock.max(node.earliest);
        self.clock = start + vectors;

        let position = self.ready.iter().rposition(|&it| it == index);
        self.ready
            .remove(position.expect("only what is ready is placed"));
        let mut next = node.successors;
        while let Some(edge) = next.map(|edge| &self.edges[edge as usize]) {
            let node = &mut self.nodes[edge.successor];
            node.earliest = node.earliest.max(start + latency(inst) * SLOTS_PER_CYCLE);
            node.blockers -= 1;
            if node.blockers == 0 {
                let position = self.ready.partition_point(|&it| it > edge.successor);
                self.ready.insert(position, edge.successor);
            }
            next = edge.next;
        }
    }
}
