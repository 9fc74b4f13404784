//! Assignments of one whole input to one whole variable, as in `v.box = q.bone_aabb('leg')`.
//!
//! The input may be a struct. A batch then copies only the members that matter, each as a cell.

use foldhash::HashMap;

use super::{Function, Inst, Place, Reg};
use crate::math::{Op, Type};
use crate::state::{Registry, Tree};

/// The most members that one function makes slots for. It could need one for each pair of a copy
/// and a member that is read.
const MOST_RESERVED: usize = 256;

#[derive(Clone, Copy)]
pub(crate) struct WholeCopy {
    /// The index of the `Load`. The `Store` comes two later.
    pub load: usize,
    pub from: u32,
    pub to: Place,
}

impl WholeCopy {
    pub fn store(self) -> usize {
        self.load + 2
    }
}

impl Function {
    /// The copies of a generic function that stand outside loops, and whose value has no other use.
    pub fn copies(&self) -> Vec<WholeCopy> {
        let (mut copies, mut loops) = (Vec::new(), 0);
        for (load, insts) in self.insts.windows(3).enumerate() {
            match *insts {
                [Inst::Loop { .. }, ..] => loops += 1,
                [Inst::EndLoop { .. }, ..] => loops -= 1,
                [
                    Inst::Load(Place::Slot(from)),
                    Inst::Inspect(Op::ZeroIfMissing, [loaded, _]),
                    Inst::Store(to, settled),
                ] if loops == 0 && [loaded, settled].map(Reg::index) == [load, load + 1] => {
                    copies.push(WholeCopy { load, from, to });
                }
                _ => {}
            }
        }
        if !copies.is_empty() {
            let mut last_use = vec![0; self.insts.len()];
            for index in 0..self.insts.len() {
                self.for_each_operand(index, |reg| last_use[reg.index()] = index);
            }
            copies.retain(|copy| last_use[copy.load..][..2] == [copy.load + 1, copy.store()]);
        }
        copies
    }
}

/// A place as a root, and the names of the members that lead from that to it.
pub(super) fn split(place: Place, slots: &Tree, function: &Function) -> (Place, Vec<String>) {
    let (tree, index, kind): (_, _, fn(u32) -> Place) = match (place, &function.temporaries) {
        (Place::Slot(slot), _) => (slots, slot, Place::Slot),
        (Place::Local(local), Some(temporaries)) => (&**temporaries, local, Place::Local),
        (Place::Local(_), None) => return (place, Vec::new()),
    };
    let members = std::iter::once(index).chain(tree.ancestors(index));
    let members = members.take_while(|&member| tree.parent(member).is_some());
    let mut names: Vec<String> = members.map(|member| tree.name(member).into()).collect();
    names.reverse();
    (kind(tree.root(index)), names)
}

/// Gives a slot to each member of an input that the function reads through a copy, and adds a `Read`
/// of it that nothing uses. Every context that runs the function then has that member in a cell.
pub(super) fn reserve_members(function: &mut Function, registry: &Registry) {
    let copies = function.copies().into_iter();
    let sources: HashMap<Place, u32> = copies.map(|copy| (copy.to, copy.from)).collect();
    if sources.is_empty() {
        return;
    }
    let names = registry.names();
    let through_copy = |inst: &Inst| {
        let (Inst::Load(place) | Inst::ReadNumber(place)) = *inst else {
            return None;
        };
        let (root, members) = split(place, &names.tree, function);
        let source = *sources.get(&root).filter(|_| !members.is_empty())?;
        let depth = names.tree.ancestors(source).count() + members.len();
        (depth <= registry.limits.struct_depth).then_some((source, members))
    };
    let wanted = function.insts.iter().filter_map(through_copy);
    let wanted: Vec<_> = wanted.take(MOST_RESERVED).collect();
    drop(names);
    for (source, members) in wanted {
        // If the engine is at its limit of names, the member gets no slot.
        let add = |parent, name: &String| registry.add_name(Some(parent), name);
        if let Ok(slot) = members.iter().try_fold(source, add) {
            let before_return = function.insts.len() - 1;
            (function.insts).insert(before_return, Inst::Read(Place::Slot(slot)));
            function.types.insert(before_return, Type::Any);
        }
    }
}
