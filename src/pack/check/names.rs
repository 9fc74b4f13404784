//! The names that one definition declares, and those that it needs declared.

use std::collections::{BTreeMap, BTreeSet};

use crate::lint::usage::Usage;
use crate::pack::{Molang, Place};

/// About what an entry of a map takes, apart from its text.
const ENTRY_BYTES: u64 = 160;

/// The kinds of names, which never clash with each other.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Space {
    Variable,
    /// Variables that are worked out from themselves, which gives them no first value.
    Updated,
    Temp,
    Resource,
    Array,
    /// These three are an entity's short names.
    Animation,
    Particle,
    Sound,
    BlockState,
    Property,
}

/// A name in its space, in lower case.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    pub space: Space,
    pub name: String,
}

impl Key {
    pub fn new(space: Space, name: &str) -> Self {
        let name = name.to_lowercase();
        Self { space, name }
    }
}

#[derive(Default)]
pub(super) struct Names {
    pub declared: BTreeSet<Key>,
    /// Where each name is first used.
    pub needed: BTreeMap<Key, Place>,
    /// Whether one of its sources could not be read, which may have assigned anything.
    pub is_faulty: bool,
}

/// The memory that is left for what is kept across files. Once it has run out, no names are judged.
#[derive(Clone, Copy)]
pub(super) struct Memory(Option<u64>);

impl Memory {
    pub fn new(bytes: u64) -> Self {
        Self(Some(bytes))
    }

    pub fn take(&mut self, bytes: u64) -> bool {
        self.0 = self
            .0
            .and_then(|left| left.checked_sub(bytes + ENTRY_BYTES));
        self.0.is_some()
    }

    pub fn has_run_out(self) -> bool {
        self.0.is_none()
    }
}

impl Names {
    pub fn declare(&mut self, space: Space, name: &str, memory: &mut Memory) {
        let key = Key::new(space, name);
        if !self.declared.contains(&key) && memory.take(name.len() as u64) {
            self.declared.insert(key);
        }
    }

    pub fn need(&mut self, space: Space, name: &str, place: Place, memory: &mut Memory) {
        let key = Key::new(space, name);
        if !self.needed.contains_key(&key) && memory.take(name.len() as u64) {
            self.needed.insert(key, place);
        }
    }

    pub fn declared_in(&self, space: Space) -> impl Iterator<Item = &str> {
        let from_first = self.declared.range(Key::new(space, "")..);
        let keys = from_first.take_while(move |key| key.space == space);
        keys.map(|key| key.name.as_str())
    }

    /// Declares what a source assigns.
    pub fn add_assigned(&mut self, usage: &Usage, memory: &mut Memory) {
        for name in &usage.updated {
            self.declare(Space::Updated, name, memory);
        }
        for name in &usage.assigned {
            match name.starts_with("temp.") {
                true => self.declare(Space::Temp, name, memory),
                false => self.declare(Space::Variable, name, memory),
            }
        }
    }

    /// How a message ends that says that nothing assigns this variable.
    pub fn unset_ending(&self, name: &str) -> &'static str {
        match self.declared.contains(&Key::new(Space::Updated, name)) {
            true => " before it is read",
            false => "",
        }
    }

    /// Needs what a source reads.
    pub fn add_read(&mut self, usage: &Usage, source: &Molang, memory: &mut Memory) {
        for read in &usage.read {
            let whole = Some((&read.name, &read.span));
            let argument = read.argument.as_ref().map(|(name, span)| (name, span));
            let (space, named) = match read.name.split_once('.') {
                Some(("variable", _)) => (Space::Variable, whole),
                Some(("array", _)) => (Space::Array, whole),
                Some(("geometry" | "material" | "texture", _)) => (Space::Resource, whole),
                Some(("query", "block_state")) => (Space::BlockState, argument),
                Some(("query", "property")) => (Space::Property, argument),
                _ => continue,
            };
            if let Some((name, span)) = named {
                self.need(space, name, source.place_of(span.clone()), memory);
            }
        }
    }
}
