//! Whole values in and out of cells.
//!
//! A struct is spread over the slots of its members. What has no slot, or fits no cell, lives in
//! the overflow. Throughout, a member is set only while its parent is a [`Cell::STRUCT`].
//!
//! Each operation pays for a part before it handles it, and changes nothing until all is paid.

use super::overflow::{Overflow, past_limit};
use super::{Registry, Tree};
use crate::base::error::Error;
use crate::base::work::Work;
use crate::value::cell::Cell;
use crate::value::size::{Excess, Size, text_size};
use crate::value::{Struct, Value};

/// Freeing this many values costs as much as handling one.
const FREED_PER_VALUE: usize = 4;

/// Which names a run of cells stands for: the engine's, or one program's temporaries.
#[derive(Clone, Copy)]
pub(crate) struct Layout<'a> {
    pub registry: &'a Registry,
    pub temporaries: Option<&'a Tree>,
}

impl<'a> Layout<'a> {
    pub fn of_engine(registry: &'a Registry) -> Self {
        Self {
            registry,
            temporaries: None,
        }
    }

    fn with_tree<T>(self, look: impl FnOnce(&Tree) -> T) -> T {
        match self.temporaries {
            Some(temporaries) => look(temporaries),
            None => look(&self.registry.names().tree),
        }
    }

    /// The whole value in a slot.
    pub fn read(
        self,
        cells: &[Cell],
        overflow: &Overflow,
        slot: u32,
        work: &mut Work,
    ) -> Result<Value, Error> {
        self.with_tree(|tree| {
            let reader = Reader {
                cells,
                overflow,
                tree,
                registry: self.registry,
            };
            reader.value(slot, work)
        })
    }
}

struct Reader<'a> {
    cells: &'a [Cell],
    overflow: &'a Overflow,
    tree: &'a Tree,
    registry: &'a Registry,
}

impl Reader<'_> {
    fn value(&self, slot: u32, work: &mut Work) -> Result<Value, Error> {
        Ok(match self.cells.get(slot as usize).copied() {
            Some(Cell::BOXED) => self.overflow.get(slot).cloned().into(),
            Some(Cell::STRUCT) => Value::Struct(self.gather(slot, work)?),
            Some(cell) => self.registry.value(cell),
            // The name is newer than these cells, but its parent may have it in the overflow.
            None => match self.tree.parent(slot) {
                Some(parent) => (self.value(parent, work)?)
                    .member(self.tree.name(slot))
                    .clone(),
                None => Value::Missing,
            },
        })
    }

    fn gather(&self, slot: u32, work: &mut Work) -> Result<Struct, Error> {
        let unslotted = match self.overflow.get(slot) {
            Some(Value::Struct(unslotted)) => unslotted.members(),
            _ => &[],
        };
        work.spend_on_values(1 + unslotted.len() + self.tree.members(slot).len())?;
        let mut members = unslotted.to_vec();
        for (name, member) in self.tree.members(slot) {
            if is_set(self.cells, member) {
                members.push((name.clone(), self.value(member, work)?));
            }
        }
        work.spend_on_values(members.iter().map(|(name, _)| text_size(name)).sum())?;
        Ok(Struct::new(members))
    }
}

fn is_set(cells: &[Cell], slot: u32) -> bool {
    cells
        .get(slot as usize)
        .is_some_and(|&cell| cell != Cell::UNSET)
}

/// Cells and their overflow, to be changed.
pub(crate) struct Variables<'a> {
    pub cells: &'a mut [Cell],
    pub overflow: &'a mut Overflow,
    pub layout: Layout<'a>,
}

/// The part of a value that goes in one slot. For a struct, that is the members that have no slot of their own.
type Share = (u32, Value);

/// A share, ready to be put in its slot.
struct Placement {
    slot: u32,
    cell: Cell,
    kept: Option<(Value, Size)>,
}

impl Variables<'_> {
    /// Makes a slot a struct, if it is not one, so that a member can be written.
    pub fn enclose(&mut self, slot: u32, work: &mut Work) -> Result<(), Error> {
        if self.cells[slot as usize] == Cell::BOXED {
            self.clear(slot, work)?;
        }
        self.cells[slot as usize] = Cell::STRUCT;
        Ok(())
    }

    /// The same for the host, whose work has no budget.
    pub fn enclose_parents(&mut self, slot: u32) {
        let parent = |layout: Layout, slot| layout.with_tree(|tree| tree.parent(slot));
        let mut next = parent(self.layout, slot);
        while let Some(slot) = next {
            _ = self.enclose(slot, &mut Work::unlimited());
            next = parent(self.layout, slot);
        }
    }

    /// Unsets a slot and all below it.
    pub fn clear(&mut self, slot: u32, work: &mut Work) -> Result<(), Error> {
        let mut old = Vec::new();
        self.layout
            .with_tree(|tree| self.occupied(tree, slot, &mut old, work))?;
        self.vacate(old);
        Ok(())
    }

    fn vacate(&mut self, slots: Vec<u32>) {
        self.overflow.reshaped = true;
        for slot in slots {
            self.overflow.remove(slot);
            self.cells[slot as usize] = Cell::UNSET;
        }
    }

    /// Replaces all that is in a slot, or fails and changes nothing.
    pub fn write(&mut self, slot: u32, value: &Value, work: &mut Work) -> Result<(), Error> {
        let (mut old, mut shares) = (Vec::new(), Vec::new());
        self.layout.with_tree(|tree| {
            self.pay_for(value, tree.ancestors(slot).count(), work)?;
            self.occupied(tree, slot, &mut old, work)?;
            self.share_out(tree, slot, value, &mut shares);
            Ok::<(), Error>(())
        })?;

        let placements = self.placements(shares);
        let total = |sum: Size, size: Size| sum + size;
        let freed = old.iter().map(|&slot| self.overflow.size_at(slot));
        let added = (placements.iter()).filter_map(|placement| Some(placement.kept.as_ref()?.1));
        self.overflow.check_room(
            freed.fold(Size::default(), total),
            added.fold(Size::default(), total),
            &self.layout.registry.limits,
        )?;

        self.vacate(old);
        self.place(placements);
        Ok(())
    }

    /// Checks and pays for a value that is to be stored `depth` members down.
    fn pay_for(&self, value: &Value, depth: usize, work: &mut Work) -> Result<(), Error> {
        let limits = &self.layout.registry.limits;
        let most = limits.stored_values.min(work.affordable_values());
        match value.size_within(limits.struct_depth.saturating_sub(depth), most) {
            Ok(size) => work.spend_on_values(size.values),
            Err(Excess::Values) if most < limits.stored_values => Err(work.exhausted()),
            Err(excess) => Err(past_limit(excess, limits)),
        }
    }

    /// After the cells have grown, moves members out of the overflow into their new slots.
    pub fn settle(&mut self) {
        let structs: Vec<Share> = (self.overflow.iter())
            .filter(|&(slot, _)| self.cells[slot as usize] == Cell::STRUCT)
            .map(|(slot, unslotted)| (slot, unslotted.clone()))
            .collect();
        for (slot, unslotted) in structs {
            let mut shares = Vec::new();
            self.layout
                .with_tree(|tree| self.share_out(tree, slot, &unslotted, &mut shares));
            self.overflow.remove(slot);
            self.place(self.placements(shares));
        }
    }

    fn placements(&self, shares: Vec<Share>) -> Vec<Placement> {
        let placement = |(slot, share): Share| {
            let (cell, overflows) = match &share {
                Value::Struct(unslotted) => (Cell::STRUCT, !unslotted.members().is_empty()),
                other => {
                    let cell = self.layout.registry.cell(other);
                    (cell, cell == Cell::BOXED)
                }
            };
            let size = overflows.then(|| Overflow::size_for(&share));
            let kept = size.map(|size| (share, size));
            Placement { slot, cell, kept }
        };
        shares.into_iter().map(placement).collect()
    }

    fn place(&mut self, placements: Vec<Placement>) {
        for Placement { slot, cell, kept } in placements {
            self.cells[slot as usize] = cell;
            if let Some((value, size)) = kept {
                self.overflow.insert(slot, value, size);
            }
        }
    }

    fn share_out(&self, tree: &Tree, slot: u32, value: &Value, shares: &mut Vec<Share>) {
        let Value::Struct(members) = value else {
            return shares.push((slot, value.clone()));
        };
        let mut unslotted = Vec::new();
        for (name, member) in members.members() {
            match tree.find(Some(slot), name) {
                Some(own) if (own as usize) < self.cells.len() => {
                    self.share_out(tree, own, member, shares);
                }
                _ => unslotted.push((name.clone(), member.clone())),
            }
        }
        shares.push((slot, Value::Struct(Struct::new(unslotted))));
    }

    /// Lists a slot and all that is set below it, and pays for freeing them.
    fn occupied(
        &self,
        tree: &Tree,
        slot: u32,
        slots: &mut Vec<u32>,
        work: &mut Work,
    ) -> Result<(), Error> {
        slots.push(slot);
        if self.cells[slot as usize].is_plain() {
            return Ok(());
        }
        work.spend_on_values(1 + self.overflow.size_at(slot).values / FREED_PER_VALUE)?;
        if self.cells[slot as usize] == Cell::STRUCT {
            work.spend_on_values(tree.members(slot).len())?;
            for (_, member) in tree.members(slot) {
                if is_set(self.cells, member) {
                    self.occupied(tree, member, slots, work)?;
                }
            }
        }
        Ok(())
    }
}
