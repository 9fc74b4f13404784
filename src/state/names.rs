//! An engine's names and interned texts. Both only grow, so a number once given stays good.

use std::sync::Arc;

use foldhash::HashMap;

use super::{INDEX_BITS, Tree};
use crate::base::error::Error;
use crate::base::limits::{Limits, exceeded};
use crate::value::Value;
use crate::value::cell::{Cell, Content};

/// The slots that every context starts with.
pub(crate) mod reserved {
    /// The inputs of the random number generator, as raw bits.
    pub const SEED: u32 = 0;
    pub const RUN: u32 = 1;
    pub const ROW: u32 = 2;
    /// The first slot that holds a value.
    pub const THIS: u32 = 3;

    /// No source can spell those in angle brackets.
    pub(super) const NAMES: [&str; 4] = ["<seed>", "<run>", "<row>", "this"];
}

/// What a short text costs, with the tables' own share.
const LEAST_BYTES: usize = 32;

#[derive(Debug)]
pub(crate) struct Names {
    pub tree: Tree,
    texts: Vec<Arc<str>>,
    ids: HashMap<Arc<str>, u32>,
    bytes: usize,
    max_names: usize,
    max_bytes: usize,
}

impl Names {
    pub fn new(limits: &Limits) -> Self {
        let mut tree: Tree = Tree::default();
        for name in reserved::NAMES {
            tree.add(None, name);
        }
        Self {
            tree,
            texts: Vec::new(),
            ids: HashMap::default(),
            bytes: 0,
            max_names: limits.names.min((1 << INDEX_BITS) - reserved::NAMES.len()),
            max_bytes: limits.text_bytes.min(Cell::TEXT_IDS * LEAST_BYTES),
        }
    }

    /// Runs `change`, and undoes it if it fails, so that a refused source uses up nothing.
    pub fn transaction<T>(
        &mut self,
        change: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (names, texts, bytes): (usize, usize, usize) =
            (self.tree.len(), self.texts.len(), self.bytes);
        change(self).inspect_err(|_| {
            self.tree.truncate(names);
            for text in self.texts.drain(texts..) {
                self.ids.remove(&text);
            }
            self.bytes = bytes;
        })
    }

    /// The slot of a root or a member, which is added if it is new.
    pub fn slot(&mut self, parent: Option<u32>, name: &str) -> Result<u32, Error> {
        if let Some(slot) = self.tree.find(parent, name) {
            return Ok(slot);
        }
        if self.tree.len() - reserved::NAMES.len() >= self.max_names {
            return Err(exceeded("the number of names", "names", self.max_names));
        }
        self.pay_for(name)?;
        Ok(self.tree.add(parent, name))
    }

    /// The cell for a value, with its text interned. Arrays, structs and entities have none.
    pub fn cell(&mut self, value: &Value) -> Result<Option<Cell>, Error> {
        if let (None, Value::String(text) | Value::Resource(text)) = (self.known_cell(value), value)
        {
            self.pay_for(text)?;
            self.ids.insert(text.clone(), self.texts.len() as u32);
            self.texts.push(text.clone());
        }
        Ok(self.known_cell(value))
    }

    /// Like `cell`, but leaves room for programs yet to be compiled.
    pub(super) fn host_cell(&mut self, value: &Value) -> Cell {
        let cell: Option<Cell> = match self.bytes < self.max_bytes / 2 {
            true => self.cell(value).unwrap_or(None),
            false => None,
        };
        cell.unwrap_or(Cell::BOXED)
    }

    pub(super) fn known_cell(&self, value: &Value) -> Option<Cell> {
        match value {
            Value::Missing => Some(Cell::UNSET),
            Value::Number(number) => Some(Cell::from(*number)),
            Value::String(text) if text.is_empty() => Some(Cell::EMPTY_STRING),
            Value::String(text) => self.ids.get(text).copied().map(Cell::string),
            Value::Resource(name) => self.ids.get(name).copied().map(Cell::resource),
            Value::Array(_) | Value::Struct(_) | Value::Entity(_) => None,
        }
    }

    pub fn value(&self, cell: Cell) -> Value {
        // A cell of another engine may hold any id.
        let text = |id: u32| -> Option<Arc<str>> { self.texts.get(id as usize).cloned() };
        match cell.content() {
            Content::Number(number) => Value::Number(number),
            Content::EmptyString => Value::String(Arc::default()),
            Content::String(id) => text(id).map(Value::String).into(),
            Content::Resource(id) => text(id).map(Value::Resource).into(),
            Content::Nothing => Value::Missing,
        }
    }

    fn pay_for(&mut self, text: &str) -> Result<(), Error> {
        let bytes: usize = self.bytes + text.len().max(LEAST_BYTES);
        if bytes > self.max_bytes {
            let what: &str = "the text of names and strings";
            return Err(exceeded(what, "text_bytes", self.max_bytes));
        }
        self.bytes = bytes;
        Ok(())
    }
}
