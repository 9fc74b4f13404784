//! Whole values in and out of cells.
//!
//! A struct is spread over the slots of its members. What has no slot, or fits no cell, lives in
//! the overflow. Throughout, a member is set only while its parent is a [`Cell::STRUCT`].

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;

use super::{Names, Registry, Tree};
use crate::base::error::Error;
use crate::base::limits::{Limits, exceeded};
use crate::value::cell::Cell;
use crate::value::{Excess, Struct, Value, text_size};

/// Under a boxed slot, its value. Under a struct's slot, the members that have no slot.
#[derive(Clone, Debug, Default)]
pub(crate) struct Overflow {
    values: HashMap<u32, Value>,
    size: usize,
    /// Set by every change that is more than one plain cell replacing another.
    pub reshaped: bool,
}

impl Overflow {
    pub fn get(&self, slot: u32) -> Option<&Value> {
        self.values.get(&slot)
    }

    fn size_at(&self, slot: u32) -> usize {
        self.get(slot).map_or(0, size_of)
    }

    fn insert(&mut self, slot: u32, value: Value) {
        self.size += size_of(&value);
        self.values.insert(slot, value);
    }

    fn remove(&mut self, slot: u32) {
        self.size -= self.values.remove(&slot).as_ref().map_or(0, size_of);
    }
}

/// The size of a value that is known to be within the limits.
fn size_of(value: &Value) -> usize {
    value.size_within(usize::MAX, usize::MAX).unwrap_or(0)
}

/// Which names a run of cells stands for: the engine's, or one program's temporaries.
#[derive(Clone, Copy)]
pub(crate) struct Layout<'a> {
    pub registry: &'a Registry,
    pub temporaries: Option<&'a Tree>,
}

impl<'a> Layout<'a> {
    pub fn of_engine(registry: &'a Registry) -> Self {
        let temporaries: Option<&Tree> = None;
        Self {
            registry,
            temporaries,
        }
    }

    fn with_tree<T>(self, look: impl FnOnce(&Tree, &Names) -> T) -> T {
        let names = self.registry.names();
        look(self.temporaries.unwrap_or(&names.tree), &names)
    }

    /// The whole value in a slot, and how many names and members it took to gather it.
    pub fn read(self, cells: &[Cell], overflow: &Overflow, slot: u32) -> (Value, usize) {
        self.with_tree(|tree, names| {
            let mut reader: Reader = Reader {
                cells,
                overflow,
                tree,
                names,
                steps: 0,
            };
            (reader.value(slot), reader.steps)
        })
    }
}

struct Reader<'a> {
    cells: &'a [Cell],
    overflow: &'a Overflow,
    tree: &'a Tree,
    names: &'a Names,
    steps: usize,
}

impl Reader<'_> {
    fn value(&mut self, slot: u32) -> Value {
        let kept: &Value = self.overflow.get(slot).unwrap_or(&Value::Missing);
        match self.cells.get(slot as usize).copied() {
            Some(Cell::BOXED) => kept.clone(),
            Some(Cell::STRUCT) => {
                let mut members: BTreeMap<Arc<str>, Value> = match kept {
                    Value::Struct(unslotted) => unslotted.members().clone(),
                    _ => BTreeMap::new(),
                };
                self.steps += members.len() + self.tree.members(slot).len();
                for (name, member) in self.tree.members(slot) {
                    if is_set(self.cells, member) {
                        members.insert(name.clone(), self.value(member));
                    }
                }
                self.steps += members.keys().map(|name| text_size(name)).sum::<usize>();
                Value::Struct(Struct::new(members))
            }
            Some(cell) => self.names.value(cell),
            // The name is newer than these cells, but its parent may have it in the overflow.
            None => self.tree.parent(slot).map_or(Value::Missing, |parent| {
                self.value(parent).member(self.tree.name(slot)).clone()
            }),
        }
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

/// What one slot gets of a value: for a struct, the members that have no slot of their own.
type Share = (u32, Value);

impl Variables<'_> {
    /// Makes a slot a struct, if it is not one, so that a member can be written.
    pub fn enclose(&mut self, slot: u32) {
        if self.cells[slot as usize] == Cell::BOXED {
            self.overflow.remove(slot);
            self.overflow.reshaped = true;
        }
        self.cells[slot as usize] = Cell::STRUCT;
    }

    pub fn enclose_parents(&mut self, slot: u32) {
        let layout: Layout = self.layout;
        layout.with_tree(|tree, _| tree.ancestors(slot).for_each(|parent| self.enclose(parent)));
    }

    /// Unsets a slot and all below it. Gives the number of names that it looked at.
    pub fn clear(&mut self, slot: u32) -> usize {
        let mut old: Vec<u32> = Vec::new();
        let steps: usize = self
            .layout
            .with_tree(|tree, _| self.occupied(tree, slot, &mut old));
        self.vacate(old);
        steps
    }

    fn vacate(&mut self, slots: Vec<u32>) {
        self.overflow.reshaped = true;
        for slot in slots {
            self.overflow.remove(slot);
            self.cells[slot as usize] = Cell::UNSET;
        }
    }

    /// Replaces all that is in a slot, or fails and changes nothing. Gives the number of names
    /// and values that it handled.
    pub fn write(&mut self, slot: u32, value: &Value) -> Result<usize, Error> {
        let limits: &Limits = &self.layout.registry.limits;
        let (mut old, mut shares): (Vec<u32>, Vec<Share>) = (Vec::new(), Vec::new());
        let steps: usize = self.layout.with_tree(|tree, _| {
            let size: usize = measure(value, tree.ancestors(slot).count(), limits)?;
            self.share_out(tree, slot, value, &mut shares);
            Ok::<usize, Error>(size + self.occupied(tree, slot, &mut old))
        })?;

        let cells: Vec<Cell> = shares.iter().map(|(_, share)| self.cell(share)).collect();
        let freed: usize = old.iter().map(|&slot| self.overflow.size_at(slot)).sum();
        let kept = shares
            .iter()
            .zip(&cells)
            .filter(|((_, share), cell)| overflows(share, **cell));
        let added: usize = kept.map(|((_, share), _)| size_of(share)).sum();
        if self.overflow.size - freed + added > limits.stored_values {
            let what: &str = "what the variables keep";
            return Err(exceeded(what, "stored_values", limits.stored_values));
        }

        self.vacate(old);
        for (share, cell) in shares.into_iter().zip(cells) {
            self.place(share, cell);
        }
        Ok(steps)
    }

    /// After the cells have grown, moves members out of the overflow into their new slots.
    pub fn settle(&mut self) {
        let structs: Vec<Share> = (self.overflow.values.iter())
            .filter(|&(&slot, _)| self.cells[slot as usize] == Cell::STRUCT)
            .map(|(&slot, unslotted)| (slot, unslotted.clone()))
            .collect();
        for (slot, unslotted) in structs {
            let mut shares: Vec<Share> = Vec::new();
            self.layout
                .with_tree(|tree, _| self.share_out(tree, slot, &unslotted, &mut shares));
            self.overflow.remove(slot);
            for share in shares {
                let cell: Cell = self.cell(&share.1);
                self.place(share, cell);
            }
        }
    }

    fn cell(&self, share: &Value) -> Cell {
        match share {
            Value::Struct(_) => Cell::STRUCT,
            other => self.layout.registry.cell(other),
        }
    }

    fn place(&mut self, (slot, share): Share, cell: Cell) {
        self.cells[slot as usize] = cell;
        if overflows(&share, cell) {
            self.overflow.insert(slot, share);
        }
    }

    fn share_out(&self, tree: &Tree, slot: u32, value: &Value, shares: &mut Vec<Share>) {
        let Value::Struct(members) = value else {
            return shares.push((slot, value.clone()));
        };
        let mut unslotted: BTreeMap<Arc<str>, Value> = BTreeMap::new();
        for (name, member) in members.members() {
            match tree.find(Some(slot), name) {
                Some(own) if (own as usize) < self.cells.len() => {
                    self.share_out(tree, own, member, shares);
                }
                _ => drop(unslotted.insert(name.clone(), member.clone())),
            }
        }
        shares.push((slot, Value::Struct(Struct::new(unslotted))));
    }

    /// Lists a slot and all that is set below it. Gives the number of names that it looked at.
    fn occupied(&self, tree: &Tree, slot: u32, slots: &mut Vec<u32>) -> usize {
        slots.push(slot);
        if self.cells[slot as usize] != Cell::STRUCT {
            return 0;
        }
        let set = tree
            .members(slot)
            .filter(|&(_, member)| is_set(self.cells, member));
        let below: usize = set
            .map(|(_, member)| self.occupied(tree, member, slots))
            .sum();
        below + tree.members(slot).len()
    }
}

fn overflows(share: &Value, cell: Cell) -> bool {
    match share {
        Value::Struct(unslotted) => !unslotted.members().is_empty(),
        _ => cell == Cell::BOXED,
    }
}

/// The size of a value that is to be stored `depth` members down, if the limits allow it.
pub(crate) fn measure(value: &Value, depth: usize, limits: &Limits) -> Result<usize, Error> {
    let (deepest, largest): (usize, usize) = (limits.struct_depth, limits.stored_values);
    value
        .size_within(deepest.saturating_sub(depth), largest)
        .map_err(|excess| match excess {
            Excess::Depth => exceeded("the depth of a struct or array", "struct_depth", deepest),
            Excess::Size => exceeded("the size of a value", "stored_values", largest),
        })
}
