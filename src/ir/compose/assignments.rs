//! Definite assignment: what a generic function may read before it has assigned it.

use foldhash::HashSet;

use crate::ir::{Function, Inst, Place};
use crate::state::Tree;
use crate::value::cell::Cell;

/// The places that are assigned on every path to the instruction at hand.
#[derive(Default)]
struct Certain {
    set: HashSet<Place>,
    in_order: Vec<Place>,
}

impl Certain {
    fn add(&mut self, place: Place) {
        if self.set.insert(place) {
            self.in_order.push(place);
        }
    }

    /// Forgets all but the first `count`, and gives those that it forgot.
    fn truncate(&mut self, count: usize) -> HashSet<Place> {
        let forgotten = self.in_order.drain(count.min(self.in_order.len())..);
        forgotten.filter(|it| self.set.remove(it)).collect()
    }
}

/// An open conditional, loop or block.
struct Scope {
    opener: usize,
    /// How many places were certain at its start.
    start: usize,
    /// Of a conditional: what its first arm assigned.
    first_arm: HashSet<Place>,
    /// Of a block: how many places are certain at each of its exits.
    at_exits: usize,
}

pub(crate) struct Assignments {
    /// What may be read before it, or a struct that it is a member of, is assigned. With repeats.
    pub read_first: Vec<Place>,
    /// What is assigned on every path.
    pub certain: Vec<Place>,
}

impl Function {
    /// `slots` names the engine's slots.
    pub fn assignments(&self, slots: &Tree) -> Assignments {
        let parent = |place: &Place| match *place {
            Place::Slot(slot) => slots.parent(slot).map(Place::Slot),
            Place::Local(local) => self.temporaries.as_ref()?.parent(local).map(Place::Local),
        };
        let (mut read_first, mut certain) = (Vec::new(), Certain::default());
        let mut scopes: Vec<Scope> = Vec::new();
        for (index, &inst) in self.insts.iter().enumerate() {
            let count = certain.in_order.len();
            match inst {
                Inst::Store(place, _) => certain.add(place),
                Inst::Load(place) | Inst::ReadNumber(place) => {
                    let mut wholes = std::iter::successors(Some(place), parent);
                    if !wholes.any(|whole| certain.set.contains(&whole)) {
                        read_first.push(place);
                    }
                }
                Inst::If { .. } | Inst::Loop { .. } | Inst::Block { .. } => scopes.push(Scope {
                    opener: index,
                    start: count,
                    first_arm: HashSet::default(),
                    at_exits: usize::MAX,
                }),
                Inst::Exit { block } => {
                    let at = scopes.partition_point(|scope| scope.opener < block.index());
                    let outside_inner = scopes.get(at + 1).map_or(count, |inner| inner.start);
                    scopes[at].at_exits = scopes[at].at_exits.min(outside_inner);
                }
                Inst::Else { .. } if let Some(scope) = scopes.last_mut() => {
                    scope.first_arm = certain.truncate(scope.start);
                }
                Inst::EndBlock if let Some(scope) = scopes.pop() => {
                    certain.truncate(scope.at_exits);
                }
                Inst::EndIf { .. } | Inst::EndLoop { .. } if let Some(scope) = scopes.pop() => {
                    let last_arm = certain.truncate(scope.start);
                    for &place in last_arm.intersection(&scope.first_arm) {
                        certain.add(place);
                    }
                }
                _ => {}
            }
        }
        let certain = certain.in_order;
        Assignments {
            read_first,
            certain,
        }
    }

    /// Replaces each read whose value nothing depends on, as in `v.color;`, so that it needs no column.
    pub fn drop_unused_reads(&mut self) {
        let mut is_used = vec![false; self.insts.len()];
        for index in (0..self.insts.len()).rev() {
            match self.insts[index] {
                Inst::Load(_) | Inst::ReadNumber(_) | Inst::Apply(..) | Inst::Inspect(..)
                    if !is_used[index] =>
                {
                    self.insts[index] = Inst::Const(Cell::ZERO);
                }
                _ => self.for_each_operand(index, |reg| is_used[reg.index()] = true),
            }
        }
        self.retain(&vec![true; self.insts.len()]);
    }
}
