//! The names and texts of a source that is being resolved.
//!
//! They reach the engine only once the source is accepted. So a refused one uses up nothing, and
//! no evaluation waits on a lock while a long one is resolved.

use std::sync::Arc;

use foldhash::HashMap;

use super::texts::{cell_of, cost};
use super::{INDEX_BITS, Registry};
use crate::base::error::Error;
use crate::value::Value;
use crate::value::cell::{Cell, Content};

/// New names are numbered from here, past every real slot.
const FIRST_NEW: u32 = 1 << INDEX_BITS;

type Name = (Option<u32>, Arc<str>);

pub(crate) struct Draft<'a> {
    pub registry: &'a Registry,
    /// The names that the engine lacks, each with its parent.
    names: Vec<Name>,
    slots: HashMap<Name, u32>,
    /// Every text that the source uses. In the draft, a text's id is its position here.
    texts: Vec<Arc<str>>,
    ids: HashMap<Arc<str>, u32>,
    /// The size of the names and texts that the engine lacks.
    bytes: usize,
}

/// Maps a draft's slots and ids to the engine's.
pub(crate) struct Numbering {
    slots: Vec<u32>,
    ids: Vec<u32>,
}

impl<'a> Draft<'a> {
    pub fn new(registry: &'a Registry) -> Self {
        Self {
            registry,
            names: Vec::new(),
            slots: HashMap::default(),
            texts: Vec::new(),
            ids: HashMap::default(),
            bytes: 0,
        }
    }

    /// The draft's number for a root or a member.
    pub fn slot(&mut self, parent: Option<u32>, name: &str) -> Result<u32, Error> {
        if parent.is_none_or(|parent| parent < FIRST_NEW)
            && let Some(slot) = self.registry.names().tree.find(parent, name)
        {
            return Ok(slot);
        }
        let key = (parent, Arc::from(name));
        if let Some(&slot) = self.slots.get(&key) {
            return Ok(slot);
        }
        let known = self.registry.names().tree.len();
        self.registry.check_names(known + self.names.len() + 1)?;
        self.pay_for(name)?;
        let slot = FIRST_NEW + self.names.len() as u32;
        self.names.push(key.clone());
        self.slots.insert(key, slot);
        Ok(slot)
    }

    /// The draft's cell for a value. Arrays, structs and entities have none.
    pub fn cell(&mut self, value: &Value) -> Result<Option<Cell>, Error> {
        cell_of(value, |text| {
            if let Some(&id) = self.ids.get(text) {
                return Ok(id);
            }
            if self.registry.texts.id(text).is_none() {
                self.pay_for(text)?;
            }
            let id = self.texts.len() as u32;
            self.texts.push(text.clone());
            self.ids.insert(text.clone(), id);
            Ok(id)
        })
    }

    fn pay_for(&mut self, text: &str) -> Result<(), Error> {
        self.registry.check_bytes(self.bytes + cost(text))?;
        self.bytes += cost(text);
        Ok(())
    }

    /// Adds it all to the engine. That fails only if another thread has taken the room meanwhile.
    pub fn commit(self) -> Result<Numbering, Error> {
        self.commit_with(Registry::text_id)
    }

    /// The same, but its new texts can be collected.
    pub fn commit_to_heap(self) -> Result<Numbering, Error> {
        self.commit_with(Registry::held_text_id)
    }

    fn commit_with(
        self,
        id: fn(&Registry, &Arc<str>) -> Result<u32, Error>,
    ) -> Result<Numbering, Error> {
        let ids = self.texts.iter().map(|text| id(self.registry, text));
        let mut numbering = Numbering {
            slots: Vec::with_capacity(self.names.len()),
            ids: ids.collect::<Result<_, _>>()?,
        };
        for (parent, name) in &self.names {
            let parent = parent.map(|parent| numbering.slot(parent));
            numbering.slots.push(self.registry.add_name(parent, name)?);
        }
        Ok(numbering)
    }
}

impl Numbering {
    pub fn slot(&self, drafted: u32) -> u32 {
        match drafted.checked_sub(FIRST_NEW) {
            Some(new) => self.slots[new as usize],
            None => drafted,
        }
    }

    pub fn cell(&self, drafted: Cell) -> Cell {
        match drafted.content() {
            Content::String(id) => Cell::string(self.ids[id as usize]),
            Content::Resource(id) => Cell::resource(self.ids[id as usize]),
            Content::Number(_) | Content::EmptyString | Content::Nothing => drafted,
        }
    }
}
