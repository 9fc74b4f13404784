//! Structs in a batch, whose columns are for single members.
//!
//! The host sees only a row's outputs and its writable columns. So where a variable does nothing but hold
//! a [copy](WholeCopy) of an input, it is enough to copy the members that are read or have columns.

use foldhash::{HashMap, HashSet};

use super::Column;
use crate::base::fallback::Fallback;
use crate::base::work::WORK_PER_VALUE;
use crate::ir::copies::{WholeCopy, split};
use crate::ir::{Function, Inst, Place, Usage};
use crate::state::{Registry, Tree};

/// What a copy may cost a single evaluation. With less to spare in the budget, that one might stop,
/// and a batch must then stop too.
const WORK_PER_COPY: u64 = 128 * WORK_PER_VALUE as u64;

/// What one part of a copy receives.
#[derive(Clone, Copy)]
pub(super) enum Origin {
    Unset,
    /// The source is a struct, and the part is only read as a number.
    Zero,
    /// The source is a slot, and the part is only read as a number.
    Number(u32),
    /// A slot, which must be plain.
    Cell(u32),
    /// Unset, so long as this slot is no struct: the member has no slot in every context.
    UnsetUnder(u32),
}

pub(super) struct MemberCopy {
    pub holder: Place,
    pub parts: Vec<(Place, Origin)>,
}

#[derive(Default)]
pub(super) struct Structs {
    /// The copies that go member by member, by the index of their `Store`.
    pub member_copies: HashMap<usize, MemberCopy>,
    /// Parts of copies whose value on entry depends on another's column.
    tangled: HashSet<u32>,
}

/// A holder or one of its members.
struct Part {
    place: Place,
    members: Vec<String>,
}

struct Analysis<'a> {
    tree: &'a Tree,
    usage: Usage,
    /// How many cells every context has.
    slots: usize,
    /// The places where more than a number can be seen: they are loaded, or have a column of cells.
    whole: HashSet<Place>,
    /// The slots that have a column for a member, and whether that makes them a struct in each row.
    filled: HashMap<u32, bool>,
}

impl Structs {
    /// Fails if filling one column would change another name that is in use.
    pub fn new(
        generic: &Function,
        columns: &HashMap<u32, Column>,
        registry: &Registry,
        mut room: usize,
    ) -> Result<Self, Fallback> {
        let names = registry.names();
        let mut analysis = Analysis::new(generic, columns, &names.tree);
        let mut copies = generic.copies();
        let work = (generic.worst_case).saturating_add(copies.len() as u64 * WORK_PER_COPY);
        if work > registry.limits.work as u64 {
            copies.clear();
        }

        let mut structs = Self::default();
        for (holder, (copies, parts)) in analysis.holders(generic, &copies) {
            room = (room.checked_sub(copies.len() * parts.len())).ok_or(Fallback::TooLarge)?;
            let copy = |copy: &WholeCopy| {
                let origin = |part: &Part| Some((part.place, analysis.origin(copy.from, part)?));
                let parts = parts.iter().map(origin).collect::<Option<_>>()?;
                Some((copy.store(), MemberCopy { holder, parts }))
            };
            if let Some(copy) = copies.iter().map(copy).collect::<Option<Vec<_>>>() {
                structs.member_copies.extend(copy);
                let slots = parts.iter().filter_map(|part| part.place.slot());
                (structs.tangled).extend(slots.filter(|&slot| analysis.is_tangled(slot)));
            }
        }

        let copy = structs.member_copies.iter();
        let holders: HashSet<Place> = copy.map(|(_, copy)| copy.holder).collect();
        let reads = (generic.insts.iter().enumerate())
            .filter(|&(index, _)| !structs.is_copied_by_members(index))
            .filter_map(|(_, inst)| inst.read_place()?.slot());
        let is_held = |slot| holders.contains(&Place::Slot(names.tree.root(slot)));
        analysis.usage.read = reads.collect();
        analysis.usage.forget(is_held);
        match analysis.usage.overlaps_structs(&names.tree) {
            true => Err(Fallback::Struct),
            false => Ok(structs),
        }
    }

    /// Whether the instruction loads a struct that is then copied by its members.
    pub fn is_copied_by_members(&self, index: usize) -> bool {
        self.member_copies.contains_key(&(index + 2))
    }

    /// Fails if the finished function sees a part as it was on entry, and cannot know that.
    pub fn check_reads(&self, flat: &Function) -> Result<(), Fallback> {
        let is_tangled = |inst: &Inst| matches!(inst, Inst::Read(Place::Slot(slot)) if self.tangled.contains(slot));
        match flat.insts.iter().any(is_tangled) {
            true => Err(Fallback::Struct),
            false => Ok(()),
        }
    }
}

/// For each holder, its copies and its parts.
type Holders = HashMap<Place, (Vec<WholeCopy>, Vec<Part>)>;

impl<'a> Analysis<'a> {
    fn new(generic: &Function, columns: &HashMap<u32, Column>, tree: &'a Tree) -> Self {
        let loaded = (generic.insts.iter())
            .filter(|inst| matches!(inst, Inst::Load(_)))
            .filter_map(|inst| inst.place());
        let mut whole: HashSet<Place> = loaded.collect();
        let mut filled: HashMap<u32, bool> = HashMap::default();
        for (&slot, column) in columns {
            whole.extend((!column.numbers).then_some(Place::Slot(slot)));
            for ancestor in tree.ancestors(slot) {
                *filled.entry(ancestor).or_default() |= column.numbers;
            }
        }
        Self {
            tree,
            usage: Usage::of(generic, columns.clone()),
            slots: generic.slots(),
            whole,
            filled,
        }
    }

    /// The variables that are assigned nothing but copies of what stays as it was on entry, and
    /// where either side has members.
    fn holders(&self, generic: &Function, copies: &[WholeCopy]) -> Holders {
        let mut holders = Holders::default();
        let mut stores = HashSet::default();
        for &copy in copies {
            if !self.usage.may_change(copy.from, self.tree) {
                holders.entry(copy.to).or_default().0.push(copy);
                stores.insert(copy.store());
            }
        }
        if holders.is_empty() {
            return holders;
        }
        for (index, inst) in generic.insts.iter().enumerate() {
            if let Inst::Store(place, _) | Inst::Write(place, _) | Inst::Enclose(place) = inst
                && !stores.contains(&index)
            {
                holders.remove(place);
            }
        }
        holders.retain(|&holder, _| split(holder, self.tree, generic).0 == holder);

        let read = generic.insts.iter().filter_map(|inst| inst.read_place());
        let columns = self.usage.columns.keys().copied().map(Place::Slot);
        let mut used: Vec<Place> = read.chain(columns).collect();
        used.sort_unstable();
        used.dedup();
        for place in used {
            let (root, members) = split(place, self.tree, generic);
            if let Some((_, parts)) = holders.get_mut(&root) {
                parts.push(Part { place, members });
            }
        }
        holders.retain(|_, (copies, parts)| {
            parts.iter().any(|part| !part.members.is_empty())
                || copies
                    .iter()
                    .any(|copy| self.filled.contains_key(&copy.from))
        });
        holders
    }

    /// Where a part of a copy of `source` comes from, if that is the same in each row.
    fn origin(&self, source: u32, part: &Part) -> Option<Origin> {
        let has_column = |slot| self.usage.columns.contains_key(&slot);
        if self.tree.ancestors(source).any(has_column) {
            return Some(Origin::Unset);
        }
        let mut slot = source;
        for name in &part.members {
            match self.tree.find(Some(slot), name) {
                // A slot that has a column is no struct, so it has no members.
                _ if has_column(slot) => return Some(Origin::Unset),
                Some(member) => slot = member,
                None => return Some(Origin::UnsetUnder(source)),
            }
        }
        let is_whole = self.whole.contains(&part.place);
        match self.filled.get(&slot) {
            Some(&is_struct) => (is_struct && !is_whole).then_some(Origin::Zero),
            None if slot as usize >= self.slots && !has_column(slot) => {
                Some(Origin::UnsetUnder(source))
            }
            None if is_whole => Some(Origin::Cell(slot)),
            None => Some(Origin::Number(slot)),
        }
    }

    fn is_tangled(&self, slot: u32) -> bool {
        let has_column = |slot| self.usage.columns.contains_key(&slot);
        self.filled.contains_key(&slot) || self.tree.ancestors(slot).any(has_column)
    }
}
