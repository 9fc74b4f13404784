//! Handles on emitters, which stay good while rows move.

/// One playing copy of an effect in a [`Particles`](super::Particles).
///
/// An emitter ends by itself, so a handle may outlive it. Calls with it then do nothing.
//
// The low half is an index, which is used again. The high half counts those uses, under a top bit
// that sets it apart from an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Emitter(pub(crate) u64);

impl Emitter {
    /// A number that no entity has and no other emitter of its scene has had, and that is not 0.
    pub fn id(self) -> u64 {
        self.0
    }

    /// The handle with this [`id`](Self::id), such as a closure's [`Caller`](crate::play::Caller) has.
    pub fn from_id(id: u64) -> Self {
        Self(id)
    }

    pub(super) fn index(self) -> u32 {
        self.0 as u32
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    /// Odd while the entry is in use.
    generation: u32,
    pub effect: u32,
    pub row: u32,
    /// How many emitters are bound to this one, which stays for their sake.
    pub followers: u32,
}

const TOP_BIT: u32 = 1 << 31;

#[derive(Default)]
pub(super) struct Handles {
    entries: Vec<Entry>,
    free: Vec<u32>,
    /// Where the count of an index's uses starts.
    pub first_use: u32,
}

impl Handles {
    pub fn add(&mut self, effect: u32, row: u32) -> Emitter {
        let index = self.free.pop().unwrap_or_else(|| {
            self.entries.push(Entry::default());
            self.free.reserve(self.entries.len());
            self.entries.len() as u32 - 1
        });
        let entry = &mut self.entries[index as usize];
        *entry = Entry {
            generation: entry.generation + 1,
            effect,
            row,
            followers: 0,
        };
        self.handle(index)
    }

    /// One more than the highest index.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn remove(&mut self, index: u32) {
        let generation = &mut self.entries[index as usize].generation;
        *generation = generation.wrapping_add(1);
        // An entry whose generations have run out is not used again.
        self.free.extend((*generation != 0).then_some(index));
    }

    #[inline]
    pub fn handle(&self, index: u32) -> Emitter {
        let uses = (self.first_use).wrapping_add(self.entries[index as usize].generation / 2);
        Emitter(u64::from(uses | TOP_BIT) << 32 | u64::from(index))
    }

    /// Whether it has been given out, even if it has ended since.
    #[cfg(feature = "capi")]
    pub fn has_had(&self, emitter: Emitter) -> bool {
        let high = (emitter.0 >> 32) as u32;
        let generation = high.wrapping_sub(self.first_use) % TOP_BIT * 2 + 1;
        let entry = self.entries.get(emitter.index() as usize);
        // An entry whose generations have run out is back at 0.
        high >= TOP_BIT && entry.is_some_and(|it| generation - 1 <= it.generation.wrapping_sub(1))
    }

    /// The row of an emitter that is known to be there.
    #[inline]
    pub fn row(&self, index: u32) -> usize {
        self.entries[index as usize].row as usize
    }

    pub fn entry_mut(&mut self, index: u32) -> &mut Entry {
        &mut self.entries[index as usize]
    }

    pub fn find(&self, emitter: Emitter) -> Option<Entry> {
        let entry = *self.entries.get(emitter.index() as usize)?;
        (entry.generation % 2 == 1 && self.handle(emitter.index()) == emitter).then_some(entry)
    }
}
