//! The bytes of a saved entity.
//!
//! They are `MAGIC`, `VERSION`, the type's identifier, a count, that many names, each followed by a
//! tag and a value, and the CRC-32 of all that. Integers have 32 bits, the lowest first, and a text is
//! its length and UTF-8.

use crate::base::error::{Error, ErrorKind};
use crate::value::Value;

const MAGIC: &[u8] = b"molang entity\n";
/// Version 2 added arrays, structs and entities as values. All else is as in version 1.
const VERSION: u32 = 2;

const MISSING: u32 = 0;
const NUMBER: u32 = 1;
const STRING: u32 = 2;
const RESOURCE: u32 = 3;
/// A count, and that many values.
const ARRAY: u32 = 4;
/// A count, and that many records.
const STRUCT: u32 = 5;
/// The lower and the upper half of its id.
const ENTITY: u32 = 6;

pub(super) type Record = (String, Value);

pub(super) fn write(id: &str, records: &[Record]) -> Vec<u8> {
    let mut writer = Writer(MAGIC.to_vec());
    writer.word(VERSION).text(id).word(records.len() as u32);
    for (name, value) in records {
        writer.text(name).value(value);
    }
    writer.word(crc32fast::hash(&writer.0));
    writer.0
}

/// Gives the type's identifier, and the records. No value may be nested deeper than `depth`.
pub(super) fn read(bytes: &[u8], depth: usize) -> Result<(&str, Vec<Record>), Error> {
    let damaged = || Error::new(ErrorKind::Usage, "these bytes are not a whole saved entity");
    let (bytes, &checksum) = bytes.split_last_chunk().ok_or_else(damaged)?;
    let mut reader = Reader(bytes.strip_prefix(MAGIC).ok_or_else(damaged)?);
    let version = reader.word().ok_or_else(damaged)?;
    if !(1..=VERSION).contains(&version) {
        let message =
            format!("the entity is saved in format {version}, and this reads up to {VERSION}");
        return Err(Error::new(ErrorKind::Usage, message));
    }
    let is_whole = crc32fast::hash(bytes) == u32::from_le_bytes(checksum);
    is_whole
        .then(|| reader.entity(depth))
        .flatten()
        .ok_or_else(damaged)
}

struct Writer(Vec<u8>);

impl Writer {
    fn word(&mut self, word: u32) -> &mut Self {
        self.0.extend(word.to_le_bytes());
        self
    }

    fn text(&mut self, text: &str) -> &mut Self {
        self.word(text.len() as u32).0.extend(text.as_bytes());
        self
    }

    fn value(&mut self, value: &Value) -> &mut Self {
        match value {
            Value::Number(number) => self.word(NUMBER).word(number.to_bits()),
            Value::String(text) => self.word(STRING).text(text),
            Value::Resource(name) => self.word(RESOURCE).text(name),
            Value::Array(elements) => elements
                .iter()
                .fold(self.word(ARRAY).word(elements.len() as u32), Self::value),
            Value::Struct(members) => {
                self.word(STRUCT).word(members.iter().count() as u32);
                members.iter().fold(self, |writer, (name, member)| {
                    writer.text(name).value(member)
                })
            }
            Value::Entity(id) => self.word(ENTITY).word(*id as u32).word((id >> 32) as u32),
            Value::Missing => self.word(MISSING),
        }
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

    fn value(&mut self, depth: usize) -> Option<Value> {
        Some(match self.word()? {
            MISSING => Value::Missing,
            NUMBER => Value::from(f32::from_bits(self.word()?)),
            STRING => Value::from(self.text()?),
            RESOURCE => Value::resource(self.text()?),
            ARRAY => Value::array(
                (0..self.word()?)
                    .map(|_| self.value(depth.checked_sub(1)?))
                    .collect::<Option<Vec<_>>>()?,
            ),
            STRUCT => Value::structure(self.records(depth.checked_sub(1)?)?),
            ENTITY => Value::Entity(u64::from(self.word()?) | u64::from(self.word()?) << 32),
            _ => return None,
        })
    }

    fn records(&mut self, depth: usize) -> Option<Vec<Record>> {
        (0..self.word()?)
            .map(|_| Some((self.text()?.to_owned(), self.value(depth)?)))
            .collect()
    }

    fn entity(&mut self, depth: usize) -> Option<(&'a str, Vec<Record>)> {
        let entity = (self.text()?, self.records(depth)?);
        self.0.is_empty().then_some(entity)
    }
}
