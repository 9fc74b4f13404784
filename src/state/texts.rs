//! Interned strings and resource names, which several engines may share.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use foldhash::HashMap;

use super::collected::{Collected, FIRST_POSITION};
use crate::value::Value;
use crate::value::cell::{Cell, Content};

/// The least that a text counts as, which covers its entries in the tables.
const LEAST_BYTES: usize = 32;

/// The most bytes that a table can hold before its ids run out.
pub(super) const MOST_BYTES: usize = Cell::TEXT_IDS * LEAST_BYTES;

/// The length of the first chunk. Each later one is twice as long as the one before.
const FIRST_CHUNK: usize = 16;
const CHUNKS: usize = ((Cell::TEXT_IDS + FIRST_CHUNK) / FIRST_CHUNK).ilog2() as usize + 1;

/// The range of ids times the golden ratio. Its multiples spread tables evenly over that range.
const STRIDE: u64 = 2_592_217;

type Chunk = Box<[OnceLock<Arc<str>>]>;

/// What a name or a text counts as against the `text_bytes` limit.
pub(super) fn cost(text: &str) -> usize {
    text.len().max(LEAST_BYTES)
}

/// Its own texts only grow, so an id once given stays good. A player's table has a heap besides.
#[derive(Debug)]
pub(crate) struct Texts {
    /// Each table starts its ids elsewhere, so that another's cell is not taken for one of its own.
    first_id: usize,
    /// Texts never move, so finding one by its id takes no lock.
    chunks: [OnceLock<Chunk>; CHUNKS],
    ids: RwLock<HashMap<Arc<str>, u32>>,
    bytes: AtomicUsize,
    pub(super) collected: Option<Collected>,
}

impl Texts {
    pub(super) fn new(engine_number: u64) -> Self {
        Self {
            first_id: (engine_number.wrapping_mul(STRIDE) % Cell::TEXT_IDS as u64) as usize,
            chunks: [const { OnceLock::new() }; CHUNKS],
            ids: RwLock::default(),
            bytes: AtomicUsize::new(0),
            collected: None,
        }
    }

    /// For one engine whose owner runs it on one thread, and knows of every cell that is kept.
    #[cfg(feature = "play")]
    pub fn with_heap() -> Self {
        Self {
            collected: Some(Collected::default()),
            ..Self::new(0)
        }
    }

    pub fn has_heap(&self) -> bool {
        self.collected.is_some()
    }

    #[inline]
    #[cfg(feature = "play")]
    pub fn has_boxes(&self) -> bool {
        self.collected.as_ref().is_some_and(Collected::has_boxes)
    }

    /// Whether a cell stands for a box, which no function can take as it is.
    #[inline]
    pub fn is_box(&self, cell: Cell) -> bool {
        self.has_heap() && self.position_of(cell).is_some_and(Collected::is_box)
    }

    /// The memory of the box that a cell stands for, or 0.
    #[inline]
    #[cfg(feature = "play")]
    pub fn box_bytes(&self, cell: Cell) -> usize {
        let position = self.position_of(cell).filter(|&it| Collected::is_box(it));
        position
            .and_then(|it| self.collected.as_ref()?.bytes_of(it))
            .unwrap_or(0)
    }

    /// Lets the heap hold this many bytes more than the `text_bytes` limit.
    #[cfg(feature = "play")]
    pub fn set_extra_room(&self, bytes: usize) {
        self.collected
            .iter()
            .for_each(|it| it.set_extra_room(bytes));
    }

    /// Whether it is time to [`collect`](Self::collect), given how many cells that would look at.
    #[inline]
    #[cfg(feature = "play")]
    pub fn is_collection_due(&self, cells: impl FnOnce() -> usize) -> bool {
        self.collected.as_ref().is_some_and(|it| it.is_due(cells))
    }

    /// Frees all of the heap that none of some cells stands for.
    #[cfg(feature = "play")]
    pub fn collect(&self, cells: impl Iterator<Item = Cell>) {
        if let Some(collected) = &self.collected {
            collected.collect(cells.filter_map(|cell| self.position_of(cell)));
        }
    }

    pub(super) fn id_at(&self, position: usize) -> u32 {
        ((self.first_id + position) % Cell::TEXT_IDS) as u32
    }

    /// A cell of another engine may hold any id.
    #[inline]
    fn position_of(&self, cell: Cell) -> Option<usize> {
        let (Content::String(id) | Content::Resource(id)) = cell.content() else {
            return None;
        };
        let id = Some(id as usize).filter(|&id| id < Cell::TEXT_IDS)?;
        Some((id + Cell::TEXT_IDS - self.first_id) % Cell::TEXT_IDS)
    }

    pub(super) fn bytes(&self) -> usize {
        self.bytes.load(Ordering::Relaxed)
    }

    pub(super) fn id(&self, text: &str) -> Option<u32> {
        let ids = self.ids.read().unwrap_or_else(PoisonError::into_inner);
        ids.get(text).copied()
    }

    /// The id of a text, which is added if it is new and the table then has at most `most_bytes`.
    pub(super) fn add(&self, text: &Arc<str>, most_bytes: usize) -> Option<u32> {
        let mut ids = self.ids.write().unwrap_or_else(PoisonError::into_inner);
        if let Some(&id) = ids.get(text) {
            return Some(id);
        }
        if let Some(position) = self.collected.as_ref().and_then(|it| it.pin(text)) {
            return Some(self.id_at(position));
        }
        let bytes = self.bytes() + cost(text);
        if bytes > most_bytes.min(MOST_BYTES) || self.has_heap() && ids.len() == FIRST_POSITION {
            return None;
        }
        self.bytes.store(bytes, Ordering::Relaxed);
        let (chunk, offset) = locate(ids.len());
        let allocate = || vec![OnceLock::new(); FIRST_CHUNK << chunk].into();
        self.chunks[chunk].get_or_init(allocate)[offset].get_or_init(|| text.clone());
        let id = self.id_at(ids.len());
        ids.insert(text.clone(), id);
        Some(id)
    }

    /// One of its own texts, as a string's cell or a resource's has it.
    #[inline]
    fn text(&self, cell: Cell) -> Option<&Arc<str>> {
        let (chunk, offset) = locate(self.position_of(cell)?);
        self.chunks[chunk].get()?[offset].get()
    }

    /// The text of a cell that holds one of its own strings.
    #[cfg(feature = "play")]
    pub fn string(&self, cell: Cell) -> Option<&Arc<str>> {
        self.text(cell)
            .filter(|_| matches!(cell.content(), Content::String(_)))
    }

    /// Whether a plain cell with these bits can have come from this table.
    #[inline]
    pub fn knows(&self, cell: Cell) -> bool {
        match cell.content() {
            Content::Number(_) | Content::EmptyString => true,
            Content::String(_) | Content::Resource(_) => {
                self.text(cell).is_some() || self.in_heap(cell).is_some()
            }
            Content::Nothing => cell == Cell::UNSET,
        }
    }

    pub(super) fn value(&self, cell: Cell) -> Value {
        let text = || {
            self.text(cell)
                .cloned()
                .map(Value::String)
                .or_else(|| self.in_heap(cell))
        };
        match cell.content() {
            Content::Number(number) => Value::Number(number),
            Content::EmptyString => Value::String(Arc::default()),
            Content::String(_) => text().into(),
            Content::Resource(_) => match text() {
                Some(Value::String(name)) => Value::Resource(name),
                boxed => boxed.into(),
            },
            Content::Nothing => Value::Missing,
        }
    }

    #[cold]
    fn in_heap(&self, cell: Cell) -> Option<Value> {
        self.collected.as_ref()?.get(self.position_of(cell)?)
    }
}

/// The chunk of the text that was added after `position` others, and its place there.
fn locate(position: usize) -> (usize, usize) {
    let shifted = position + FIRST_CHUNK;
    let chunk = (shifted / FIRST_CHUNK).ilog2() as usize;
    (chunk, shifted - (FIRST_CHUNK << chunk))
}

/// The cell for a value, if it fits one, given the id of its text.
pub(super) fn cell_of<E>(
    value: &Value,
    id: impl FnOnce(&Arc<str>) -> Result<u32, E>,
) -> Result<Option<Cell>, E> {
    Ok(match value {
        Value::Missing => Some(Cell::UNSET),
        Value::Number(number) => Some(Cell::from(*number)),
        Value::String(text) if text.is_empty() => Some(Cell::EMPTY_STRING),
        Value::String(text) => Some(Cell::string(id(text)?)),
        Value::Resource(name) => Some(Cell::resource(id(name)?)),
        Value::Array(_) | Value::Struct(_) | Value::Entity(_) => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_wrap_round_and_span_chunks() {
        let texts = Texts {
            first_id: Cell::TEXT_IDS - 40,
            ..Texts::new(0)
        };
        let all: Vec<Arc<str>> = (0..200).map(|n| n.to_string().into()).collect();
        let ids: Vec<_> = all.iter().map(|text| texts.add(text, usize::MAX)).collect();
        for (text, id) in all.iter().zip(ids) {
            assert_eq!(texts.text(Cell::string(id.unwrap())), Some(text));
        }
        assert_eq!(texts.text(Cell::string(160)), None);
        assert!(locate(Cell::TEXT_IDS - 1).0 < CHUNKS);
    }
}
