//! What an engine shares with its programs and contexts.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

use super::collected::MOST_ENTRIES;
use super::texts::{MOST_BYTES, Texts, cell_of, cost};
use super::{Draft, INDEX_BITS, Names, Slot, foreign};
use crate::base::error::{Error, ErrorKind};
use crate::base::limits::{Limits, exceeded};
use crate::syntax::path::Path;
use crate::value::Value;
use crate::value::cell::Cell;

/// Longer text from the host is not interned, since hashing it at each use would cost too much.
const LONGEST_HOST_TEXT: usize = 256;

/// Its locks are taken for writing only to add one name or one text.
#[derive(Debug)]
pub(crate) struct Registry {
    /// The high bits of this engine's slots.
    pub stamp: u64,
    pub limits: Limits,
    pub texts: Arc<Texts>,
    /// Whether a variable may hold an entity. In a player none does, so `v.a->v.b` is an input there.
    pub keeps_entities: bool,
    names: RwLock<Names>,
    name_bytes: AtomicUsize,
}

impl Registry {
    pub fn new(limits: Limits) -> Self {
        Self::sharing(limits, None)
    }

    /// It shares another engine's texts, if they are given.
    pub fn sharing(limits: Limits, texts: Option<Arc<Texts>>) -> Self {
        static ENGINES: AtomicU64 = AtomicU64::new(1);
        let number = ENGINES.fetch_add(1, Ordering::Relaxed);
        let texts = texts.unwrap_or_else(|| Arc::new(Texts::new(number)));
        Self {
            stamp: number << INDEX_BITS,
            limits,
            names: RwLock::new(Names::new(texts.clone())),
            texts,
            keeps_entities: true,
            name_bytes: AtomicUsize::new(0),
        }
    }

    /// No guard may be held while a name is added, nor while a host's closure runs, which may compile.
    pub fn names(&self) -> RwLockReadGuard<'_, Names> {
        self.names.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// The slot of a root or a member, which is added if it is new.
    pub fn add_name(&self, parent: Option<u32>, name: &str) -> Result<u32, Error> {
        let mut names = self.names.write().unwrap_or_else(PoisonError::into_inner);
        if let Some(slot) = names.tree.find(parent, name) {
            return Ok(slot);
        }
        self.check_names(names.tree.len() + 1)?;
        self.check_bytes(cost(name))?;
        self.name_bytes.fetch_add(cost(name), Ordering::Relaxed);
        Ok(names.tree.add(parent, name))
    }

    /// Reads a name that the host gives.
    pub fn parse_input(&self, name: &str) -> Result<Path, Error> {
        Path::parse_input(name, &self.limits, self.keeps_entities)
    }

    /// The slot for a name that the host gives, which is added to the engine if it is new.
    pub fn input_slot(&self, name: &str) -> Result<u32, Error> {
        let path = self.parse_input(name)?;
        if !path.is_input() {
            let error = Error::new(ErrorKind::Usage, "the host cannot set this name");
            let help = "it sets `this`, `variable.`, `query.`, `context.`, `array.` and its own namespaces";
            return Err(error.at(0..name.len()).help(help).in_source(name));
        }
        let mut draft = Draft::new(self);
        let mut slot = draft.slot(None, path.root())?;
        for member in path.members() {
            slot = draft.slot(Some(slot), member)?;
        }
        Ok(draft.commit()?.slot(slot))
    }

    pub fn slot(&self, index: u32) -> Slot {
        Slot(self.stamp | u64::from(index))
    }

    /// The index of a slot, if it is this engine's.
    #[inline]
    pub fn index(&self, slot: Slot) -> Result<u32, Error> {
        match slot.index_under(self.stamp) {
            index if index < 1 << INDEX_BITS => Ok(index as u32),
            _ => Err(foreign("slot")),
        }
    }

    /// The value in a plain cell. Without a heap, it takes no lock.
    pub fn value(&self, cell: Cell) -> Value {
        self.texts.value(cell)
    }

    /// The cell for a value, with its text interned. Arrays, structs and entities have none.
    pub fn intern(&self, value: &Value) -> Result<Option<Cell>, Error> {
        cell_of(value, |text| self.text_id(text))
    }

    /// The cell for a value met while programs run, or [`Cell::BOXED`] if it has none. It leaves
    /// half of the room for text to programs yet to be compiled.
    pub fn cell(&self, value: &Value) -> Cell {
        let id = |text: &Arc<str>| {
            if text.len() > LONGEST_HOST_TEXT {
                return Err(());
            }
            let add = || match self.texts.has_heap() {
                true => self.add_to_heap(text),
                false => (self.bytes() < self.most_bytes() / 2)
                    .then(|| self.add_text(text))
                    .flatten(),
            };
            self.texts.id(text).or_else(add).ok_or(())
        };
        cell_of(value, id).ok().flatten().unwrap_or(Cell::BOXED)
    }

    /// The cell for any value, in an engine that has a heap. It is good until a collection misses it.
    pub fn hold(&self, value: &Value) -> Result<Cell, Error> {
        let boxed = || {
            let position = self
                .texts
                .collected
                .as_ref()?
                .add(value.clone(), self.most_bytes())?;
            Some(Cell::resource(self.texts.id_at(position)))
        };
        let cell = cell_of(value, |text| self.held_text_id(text))?.or_else(boxed);
        cell.ok_or_else(|| self.full_heap())
    }

    pub(super) fn held_text_id(&self, text: &Arc<str>) -> Result<u32, Error> {
        let id = self.texts.id(text).or_else(|| self.add_to_heap(text));
        id.ok_or_else(|| self.full_heap())
    }

    #[cold]
    fn full_heap(&self) -> Error {
        if self
            .texts
            .collected
            .as_ref()
            .is_some_and(|it| it.is_out_of_ids())
        {
            let message = format!(
                "the variables hold {MOST_ENTRIES} strings, structs and arrays, which is the most"
            );
            return Error::new(ErrorKind::Limit, message);
        }
        exceeded("what the variables hold", "text_bytes", self.most_bytes())
    }

    fn add_to_heap(&self, text: &Arc<str>) -> Option<u32> {
        let position = self
            .texts
            .collected
            .as_ref()?
            .add_text(text, self.most_bytes())?;
        Some(self.texts.id_at(position))
    }

    pub(super) fn text_id(&self, text: &Arc<str>) -> Result<u32, Error> {
        let id = self.texts.id(text).or_else(|| self.add_text(text));
        id.ok_or_else(|| self.too_much_text())
    }

    fn add_text(&self, text: &Arc<str>) -> Option<u32> {
        let name_bytes = self.name_bytes.load(Ordering::Relaxed);
        let room = self.most_bytes().saturating_sub(name_bytes);
        self.texts.add(text, room)
    }

    /// Whether the engine may have this many slots in all.
    pub(super) fn check_names(&self, slots: usize) -> Result<(), Error> {
        let most = self.limits.names.min((1 << INDEX_BITS) - Names::RESERVED);
        match slots - Names::RESERVED <= most {
            true => Ok(()),
            false => Err(exceeded("the number of names", "names", most)),
        }
    }

    /// Whether the engine may have this many more bytes of names and texts.
    pub(super) fn check_bytes(&self, more: usize) -> Result<(), Error> {
        match self.bytes() + more <= self.most_bytes() {
            true => Ok(()),
            false => Err(self.too_much_text()),
        }
    }

    fn bytes(&self) -> usize {
        self.name_bytes.load(Ordering::Relaxed) + self.texts.bytes()
    }

    fn most_bytes(&self) -> usize {
        self.limits.text_bytes.min(MOST_BYTES)
    }

    fn too_much_text(&self) -> Error {
        let what = "the text of names and strings";
        exceeded(what, "text_bytes", self.most_bytes())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::thread;
    use std::time::Duration;

    use crate::{Engine, Value};

    /// Whether `job` ends while `guard` is held. The wait only keeps a failure from hanging.
    fn ends_under<G>(guard: G, job: impl FnOnce() + Send) -> bool {
        let (done, waiting) = mpsc::channel();
        thread::scope(|scope| {
            scope.spawn(move || {
                job();
                _ = done.send(());
            });
            let has_ended = waiting.recv_timeout(Duration::from_secs(60)).is_ok();
            drop(guard);
            has_ended
        })
    }

    #[test]
    fn strings_come_and_go_while_a_name_is_being_added() {
        let engine = Engine::new();
        let program = engine.compile("q.name == 'Toast' ? 'rabbit'").unwrap();
        let (name, mut context) = (engine.slot("q.name").unwrap(), engine.context());
        context.set(name, 0.0);
        assert!(ends_under(engine.registry.names.write(), || {
            context.set_value(name, "Toast").unwrap();
            let value = program.eval_value(&mut context).unwrap();
            assert_eq!(value, Value::from("rabbit"));
        }));
    }

    #[test]
    fn resolving_shuts_out_no_reader_of_the_names() {
        let engine = Engine::new();
        engine.slot("v.known").unwrap();
        assert!(ends_under(engine.registry.names(), || {
            assert!(engine.compile("v.known == 'new text'").is_ok());
            assert!(engine.compile("v.new.name; math.abs();").is_err());
        }));
    }
}
