//! Which entity is in which row.

use crate::play::runtime::{Handle, SlotMap};

/// One entity of a [`Herd`](super::Herd). The handle is valid in that herd until the entity is
/// removed, and after that it stands for nobody.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Entity(u64);

impl Entity {
    /// A number that is never 0, and that no other entity or emitter in the process has.
    pub fn id(self) -> u64 {
        self.0
    }

    /// The handle with this [`id`](Self::id), such as a closure's [`Caller`](crate::play::Caller) has.
    pub fn from_id(id: u64) -> Self {
        Self(id)
    }
}

#[derive(Clone, Default)]
pub(super) struct Handles {
    /// By row.
    pub entities: Vec<Entity>,
    rows: SlotMap<u32>,
    /// How many have been added in all.
    pub added: u64,
}

impl Handles {
    /// Gives the new last row a handle.
    pub fn add(&mut self) -> Entity {
        let entity = Entity(self.rows.insert(self.entities.len() as u32).0);
        self.entities.push(entity);
        self.added += 1;
        entity
    }

    #[inline]
    pub fn row(&self, entity: Entity) -> Option<usize> {
        Some(*self.rows.get(Handle(entity.0))? as usize)
    }

    /// Moves the last row into the place of another.
    pub fn swap_remove(&mut self, row: usize) {
        self.rows
            .remove(Handle(self.entities.swap_remove(row).0).index());
        if let Some(moved) = self.entities.get(row) {
            *self.rows.at_mut(Handle(moved.0).index()) = row as u32;
        }
    }
}
