//! How the names that a function uses meet a batch's columns.

use foldhash::{HashMap, HashSet};

use super::{Column, Function, Inst};
use crate::state::Tree;

/// The slots that a program uses, and those that have columns.
pub(crate) struct Usage {
    pub columns: HashMap<u32, Column>,
    pub(super) read: HashSet<u32>,
    pub assigned: HashSet<u32>,
    /// The slots that become structs when a member is assigned.
    pub enclosed: HashSet<u32>,
}

impl Usage {
    pub fn of(generic: &Function, columns: HashMap<u32, Column>) -> Self {
        let slots = |is_kind: fn(&&Inst) -> bool| -> HashSet<u32> {
            generic
                .insts
                .iter()
                .filter(is_kind)
                .filter_map(|inst| inst.slot())
                .collect()
        };
        Self {
            columns,
            read: slots(|inst| matches!(inst, Inst::Load(_) | Inst::ReadNumber(_))),
            assigned: slots(|inst| matches!(inst, Inst::Store(..))),
            enclosed: slots(|inst| matches!(inst, Inst::Enclose(_))),
        }
    }

    pub fn may_change(&self, slot: u32, tree: &Tree) -> bool {
        self.enclosed.contains(&slot)
            || tree
                .ancestors(slot)
                .chain([slot])
                .any(|slot| self.assigned.contains(&slot))
    }

    /// Leaves these slots out from now on.
    pub(super) fn forget(&mut self, is_forgotten: impl Fn(u32) -> bool) {
        self.columns.retain(|&slot, _| !is_forgotten(slot));
        self.read.retain(|&slot| !is_forgotten(slot));
        self.assigned.retain(|&slot| !is_forgotten(slot));
    }

    /// Whether one name in use is a member of another, with a column for either. Filling that
    /// column would change the other name too.
    pub(super) fn overlaps_structs(&self, tree: &Tree) -> bool {
        let has_column = |slot: u32| self.columns.contains_key(&slot);
        let is_used = |slot: u32| {
            has_column(slot) || self.read.contains(&slot) || self.assigned.contains(&slot)
        };
        self.columns
            .keys()
            .any(|&slot| tree.ancestors(slot).any(is_used))
            || self
                .read
                .union(&self.assigned)
                .any(|&slot| tree.ancestors(slot).any(has_column))
    }
}
