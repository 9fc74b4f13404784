//! Handles that stay valid while rows move.

use std::sync::atomic::{AtomicU64, Ordering};

const SEAT_BITS: u32 = 28;

/// One entity of a [`Herd`](super::Herd). The handle is valid in that herd until the entity is
/// removed, and after that it stands for nobody.
//
// The low bits are a seat, which is used again. The rest is a number that no other spawn has had.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Entity(u64);

impl Entity {
    /// A number that is never 0, and that no other entity in the process has.
    pub fn id(self) -> u64 {
        self.0
    }

    /// The handle with this [`id`](Self::id), such as a closure's [`Caller`](crate::play::Caller) has.
    pub fn from_id(id: u64) -> Self {
        Self(id)
    }

    fn seat(self) -> usize {
        (self.0 % (1 << SEAT_BITS)) as usize
    }
}

#[derive(Clone, Default)]
pub(super) struct Roster {
    /// By row.
    pub entities: Vec<Entity>,
    /// By seat.
    rows: Vec<u32>,
    free_seats: Vec<usize>,
    /// How many have been added in all.
    pub added: u64,
}

impl Roster {
    /// Gives the new last row a handle.
    pub fn add(&mut self) -> Entity {
        static SPAWNS: AtomicU64 = AtomicU64::new(1);
        let seat = self.free_seats.pop().unwrap_or(self.rows.len());
        assert!(seat < 1 << SEAT_BITS, "a herd holds at most 2^28 entities");
        self.rows.resize(self.rows.len().max(seat + 1), 0);
        self.rows[seat] = self.entities.len() as u32;
        let entity = Entity(SPAWNS.fetch_add(1, Ordering::Relaxed) << SEAT_BITS | seat as u64);
        self.entities.push(entity);
        self.added += 1;
        entity
    }

    #[inline]
    pub fn row(&self, entity: Entity) -> Option<usize> {
        let row = *self.rows.get(entity.seat())? as usize;
        (self.entities.get(row) == Some(&entity)).then_some(row)
    }

    /// Moves the last row into the place of another.
    pub fn swap_remove(&mut self, row: usize) {
        self.free_seats.push(self.entities.swap_remove(row).seat());
        if let Some(moved) = self.entities.get(row) {
            self.rows[moved.seat()] = row as u32;
        }
    }
}
