//! Which slots a composed function reads and assigns.

use std::collections::BTreeSet;

use crate::ir::{Function, Inst, Place};
use crate::state::Tree;

/// In `inputs` and `assigned`, a struct comes with all its members.
#[derive(Clone, Default)]
pub(in crate::play) struct SlotUse {
    /// Those whose value on entry it may read.
    pub inputs: BTreeSet<u32>,
    pub assigned: BTreeSet<u32>,
    /// Those that it assigns on every path.
    pub surely_assigned: BTreeSet<u32>,
}

impl SlotUse {
    pub fn of(function: &Function, tree: &Tree) -> Self {
        let mut slots = Self::default();
        // What is assigned before this instruction may be skipped.
        let mut skippable_until = 0;
        for (index, &inst) in function.insts.iter().enumerate() {
            match inst {
                Inst::If { .. } | Inst::Loop { .. } => {
                    skippable_until = skippable_until.max(function.end_of(index));
                }
                Inst::Exit { block } => {
                    skippable_until = skippable_until.max(function.end_of(block.index()));
                }
                Inst::Load(Place::Slot(slot)) | Inst::ReadNumber(Place::Slot(slot))
                    if !slots.surely_assigned.contains(&slot) =>
                {
                    slots.inputs.insert(slot);
                }
                Inst::Store(Place::Slot(slot), _) => {
                    slots.assigned.insert(slot);
                    if index > skippable_until {
                        slots.surely_assigned.insert(slot);
                    }
                }
                _ => {}
            }
        }
        for set in [&mut slots.inputs, &mut slots.assigned] {
            let members: Vec<u32> = set.iter().flat_map(|&slot| members(tree, slot)).collect();
            set.extend(members);
        }
        slots
    }

    /// Each slot that it uses, and whether it may change it: what a pass is bound by.
    pub fn all(&self) -> impl Iterator<Item = (u32, bool)> {
        let all = self.inputs.union(&self.assigned);
        all.map(|&slot| (slot, self.assigned.contains(&slot)))
    }
}

/// The members of a name at any depth, each after its parent.
pub(in crate::play) fn members(tree: &Tree, slot: u32) -> Vec<u32> {
    let mut found: Vec<u32> = tree.members(slot).map(|(_, member)| member).collect();
    let mut next = 0;
    while let Some(&parent) = found.get(next) {
        found.extend(tree.members(parent).map(|(_, member)| member));
        next += 1;
    }
    found.sort_unstable();
    found
}
