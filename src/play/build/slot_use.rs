//! Which slots a composed function reads and assigns.

use std::collections::BTreeSet;

use crate::ir::{Function, Place};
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
        let assignments = function.assignments(tree);
        let of = |places: &[Place]| places.iter().filter_map(|place| place.slot()).collect();
        let mut slots = Self {
            inputs: of(&assignments.read_first),
            assigned: function.assigns().collect(),
            surely_assigned: of(&assignments.certain),
        };
        for set in [&mut slots.inputs, &mut slots.assigned] {
            let members: Vec<u32> = set.iter().flat_map(|&slot| members(tree, slot)).collect();
            set.extend(members);
        }
        slots
    }

    /// Counts some of the structs around its slots as used too, as they change with their members.
    pub fn add_ancestors(&mut self, tree: &Tree, is_wanted: impl Fn(u32) -> bool) {
        let around = |set: &BTreeSet<u32>| {
            let ancestors = set.iter().flat_map(|&slot| tree.ancestors(slot));
            Vec::from_iter(ancestors.filter(|&slot| is_wanted(slot)))
        };
        let (read, changed) = (around(&self.inputs), around(&self.assigned));
        self.inputs.extend(read.iter().chain(&changed));
        self.assigned.extend(changed);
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
