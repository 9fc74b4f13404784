//! An entity as bytes, and a herd carried over to other packs.
//!
//! Everything is kept by its name, so that it survives changes to the pack and to the compiler.

use foldhash::HashMap;

use super::lower::INITIALIZE;
use super::program::Machine;
use super::{Entity, Herd};
use crate::base::diagnostic::quoted;
use crate::base::error::{Error, ErrorKind};
use crate::play::Library;
use crate::value::Value;
use crate::value::cell::Cell;

// The bytes are MAGIC, VERSION, the type's identifier, a count, that many names, each followed by a
// tag and a value, and the CRC-32 of all that. Integers have 32 bits, the lowest first, and a text is
// its length and UTF-8.
const MAGIC: &[u8] = b"molang entity\n";
const VERSION: u32 = 1;

const MISSING: u32 = 0;
const NUMBER: u32 = 1;
const STRING: u32 = 2;
const RESOURCE: u32 = 3;

type Record = (String, Value);

impl Herd {
    /// An entity's inputs, variables, states, times and random position, in a format that later
    /// releases will read.
    ///
    /// # Errors
    ///
    /// If the entity is not in the herd.
    pub fn save(&self, entity: Entity) -> Result<Vec<u8>, Error> {
        let records = self.records(self.row(entity)?);
        let word = |bytes: &mut Vec<u8>, word: u32| bytes.extend(word.to_le_bytes());
        let text = |bytes: &mut Vec<u8>, text: &str| {
            word(bytes, text.len() as u32);
            bytes.extend(text.as_bytes());
        };
        let mut bytes = MAGIC.to_vec();
        word(&mut bytes, VERSION);
        text(&mut bytes, self.id());
        word(&mut bytes, records.len() as u32);
        for (name, value) in records {
            text(&mut bytes, &name);
            match value {
                Value::Number(it) => [NUMBER, it.to_bits()]
                    .into_iter()
                    .for_each(|it| word(&mut bytes, it)),
                Value::String(ref it) | Value::Resource(ref it) => {
                    let is_string = matches!(value, Value::String(_));
                    word(&mut bytes, if is_string { STRING } else { RESOURCE });
                    text(&mut bytes, it);
                }
                _ => word(&mut bytes, MISSING),
            }
        }
        let checksum = crc32fast::hash(&bytes);
        word(&mut bytes, checksum);
        Ok(bytes)
    }

    /// Makes an entity the one that was saved, which it shows from the next step on. If the pack has
    /// changed since, a controller whose state is gone starts afresh.
    ///
    /// # Errors
    ///
    /// If the entity is not in the herd, or the bytes are damaged, of a later format or of another
    /// type. The entity is as it was then.
    pub fn restore(&mut self, entity: Entity, bytes: &[u8]) -> Result<(), Error> {
        let row = self.row(entity)?;
        let usage = |message: String| Error::new(ErrorKind::Usage, message);
        let damaged = || usage("these bytes are not a whole saved entity".into());
        let (bytes, &checksum) = bytes.split_last_chunk().ok_or_else(damaged)?;
        let mut reader = Reader(bytes.strip_prefix(MAGIC).ok_or_else(damaged)?);
        let version = reader.word().ok_or_else(damaged)?;
        if version != VERSION {
            let message =
                format!("the entity is saved in format {version}, and this reads {VERSION}");
            return Err(usage(message));
        }
        if crc32fast::hash(bytes) != u32::from_le_bytes(checksum) {
            return Err(damaged());
        }
        let (id, records) = reader.entity().ok_or_else(damaged)?;
        if !id.eq_ignore_ascii_case(self.id()) {
            let (saved, own) = (quoted(id), quoted(self.id()));
            return Err(usage(format!("the saved entity is a {saved}, not a {own}")));
        }
        self.apply(row, &records, &mut HashMap::default())
    }

    /// Plays the same type from other packs, or from the same ones read again. Entities keep all
    /// that [`save`](Self::save) does, and their handles. `initialize` runs again, for the variables
    /// that are not set yet.
    ///
    /// # Errors
    ///
    /// As for [`Library::herd`]. Nothing changes then.
    pub fn reload(&mut self, library: &Library) -> Result<(), Error> {
        let mut new = match self.program.attachment {
            Some(_) => library.attachable(self.id())?,
            None => library.herd(self.id())?,
        };
        new.inputs.succeed(&self.inputs);
        for &(slot, _) in &self.inputs.handles {
            new.input(&self.full_name(slot))?;
        }
        new.handles = self.handles.clone();
        let mut slots = HashMap::default();
        for row in 0..self.entities().len() {
            let mut records = self.records(row);
            records.retain(|(name, _)| name != INITIALIZE);
            new.add_row();
            new.apply(row, &records, &mut slots)?;
        }
        *self = new;
        Ok(())
    }

    pub(super) fn full_name(&self, slot: u32) -> String {
        self.program.engine.registry.names().tree.full_name(slot)
    }

    /// The columns that hold the number of a state, each with its machine.
    fn state_columns(&self) -> HashMap<u32, &Machine> {
        let columns = self.program.machines.iter().flat_map(|machine| {
            let slots = machine.state.slot().into_iter().chain(machine.left);
            slots.map(move |slot| (slot, machine))
        });
        columns.collect()
    }

    fn records(&self, row: usize) -> Vec<Record> {
        let (machines, mut records) = (self.state_columns(), Vec::new());
        let table = &self.store.table;
        let saved = self
            .store
            .saved
            .iter()
            .filter_map(|&slot| table.index(slot));
        for column in saved.map(|index| table.columns()[index]) {
            let cell = self.store.get(column.slot, row);
            let state = |machine: &&Machine| {
                let state = machine
                    .states
                    .get((cell.number() as usize).checked_sub(1)?)?;
                Some(Value::from(&*state.name))
            };
            if cell != column.initial {
                let value = machines.get(&column.slot).and_then(state);
                let value = value.unwrap_or_else(|| self.program.engine.value(cell));
                records.push((self.full_name(column.slot), value));
            }
        }
        records
    }

    /// `slots` remembers the names that have been resolved.
    fn apply(
        &mut self,
        row: usize,
        records: &[Record],
        slots: &mut HashMap<String, Option<u32>>,
    ) -> Result<(), Error> {
        let mut cells = Vec::new();
        for (name, value) in records {
            if !slots.contains_key(name) {
                slots.insert(name.clone(), self.saved_slot(name)?);
            }
            if let Some(slot) = slots[name] {
                cells.push((slot, self.cell(value)?, value));
            }
        }
        let machines = self.state_columns();
        for (slot, cell, value) in &mut cells {
            if let Some(machine) = machines.get(slot) {
                let index = machine
                    .states
                    .iter()
                    .position(|it| Some(&*it.name) == value.text());
                *cell = Cell::from(index.map_or(0, |index| index + 1) as f32);
            }
        }
        self.store.table.reset(row);
        for (slot, cell, _) in cells {
            let column = self.store.ensure(slot);
            self.store.table.at_mut(column)[row] = cell;
        }
        Ok(())
    }

    /// The player's own names are dropped if the type no longer has them, and the pack's are kept.
    fn saved_slot(&self, name: &str) -> Result<Option<u32>, Error> {
        let registry = &self.program.engine.registry;
        if !name.starts_with('<') {
            return registry.input_slot(name).map(Some);
        }
        let is_state = |slot: &u32| self.store.saved.contains(slot);
        Ok(registry.names().tree.find(None, name).filter(is_state))
    }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn word(&mut self) -> Option<u32> {
        Some(u32::from_le_bytes(self.0.split_off(..4)?.try_into().ok()?))
    }

    fn text(&mut self) -> Option<&'a str> {
        let len = self.word()? as usize;
        str::from_utf8(self.0.split_off(..len)?).ok()
    }

    fn record(&mut self) -> Option<Record> {
        let name = self.text()?.to_owned();
        let value = match self.word()? {
            MISSING => Value::Missing,
            NUMBER => Value::from(f32::from_bits(self.word()?)),
            STRING => Value::from(self.text()?),
            RESOURCE => Value::resource(self.text()?),
            _ => return None,
        };
        Some((name, value))
    }

    fn entity(&mut self) -> Option<(&'a str, Vec<Record>)> {
        let (id, count) = (self.text()?, self.word()?);
        let records = (0..count).map(|_| self.record()).collect::<Option<_>>()?;
        self.0.is_empty().then_some((id, records))
    }
}
