//! The variables and inputs of one entity, emitter or particle.

mod public;

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, OnceLock};

use crate::base::diagnostic::quoted;
use crate::base::error::{Error, ErrorKind};
use crate::base::work::Work;
use crate::runtime::calls::Journal;
use crate::state::key::{Key, Spelling};
use crate::state::{Layout, Overflow, Registry, Slot, Variables, foreign, measure, reserved};
use crate::syntax::path::Path;
use crate::value::Value;
use crate::value::cell::Cell;

/// The variables and inputs of one entity: all that lasts from one evaluation to the next.
///
/// Any program of the engine that made it can run on it, including those compiled later.
///
/// ```
/// use molang_jit::{Engine, Value};
///
/// let engine = Engine::new();
/// let program = engine.compile("v.pos.x = v.pos.x + q.delta_time;")?;
/// let delta_time = engine.slot("query.delta_time")?;
///
/// let mut context = engine.context();
/// context.set(delta_time, 0.25);
/// context.set_value("v.pos", Value::structure([("x", 1.0), ("y", 2.0)]))?;
/// program.eval(&mut context);
/// assert_eq!(context.value("v.pos")?.to_string(), "{ x: 1.25, y: 2 }");
/// # Ok::<(), molang_jit::Error>(())
/// ```
#[doc(alias("environment", "scope"))]
pub struct Context {
    pub(crate) cells: Vec<Cell>,
    /// A copy of the registry's stamp, so that checking a slot does not have to follow the pointer.
    pub(crate) stamp: u64,
    pub(crate) registry: Arc<Registry>,
    pub(crate) overflow: Overflow,
    pub(crate) journal: Journal,
    pub(crate) spill: Vec<Cell>,
    public: Vec<u32>,
    /// A seed has 64 bits and its cell only 32, so the other half is added to the row's number.
    row_offset: u32,
    is_seeded: bool,
    error: OnceLock<Error>,
}

impl Context {
    pub(crate) fn new(registry: Arc<Registry>) -> Self {
        let mut context = Self {
            cells: vec![Cell::ZERO; reserved::THIS as usize],
            stamp: registry.stamp,
            registry,
            overflow: Overflow::default(),
            journal: Journal::default(),
            spill: Vec::new(),
            public: Vec::new(),
            row_offset: 0,
            is_seeded: false,
            error: OnceLock::new(),
        };
        context.grow();
        context.seed_at_random();
        context
    }

    /// Sets a number. NaN and infinity become 0. A slot of another engine changes nothing, and
    /// leaves an error for [`take_error`](Self::take_error).
    #[inline]
    pub fn set(&mut self, slot: Slot, number: f32) {
        match self.cells.get_mut(slot.index_under(self.stamp)) {
            Some(old) if old.is_replaceable() && number.is_finite() => {
                *old = Cell::from_float(number)
            }
            _ => self.set_number_slowly(slot, number.to_bits()),
        }
    }

    /// Taking bits lets the hot path keep the number in an integer register.
    #[cold]
    #[inline(never)]
    fn set_number_slowly(&mut self, slot: Slot, bits: u32) {
        self.set_slowly(slot, Cell::from(f32::from_bits(bits)));
    }

    #[cold]
    fn set_slowly(&mut self, slot: Slot, cell: Cell) {
        match self.registry.index(slot) {
            Ok(_) if !self.registry.texts.knows(cell) => self.report(foreign("cell")),
            Ok(index) => self.write_cell(index, cell),
            Err(error) => self.report(error),
        }
    }

    /// Reads a slot as a number, which is 0 for anything else and for a slot of another engine.
    #[inline]
    pub fn get(&self, slot: Slot) -> f32 {
        match self.cells.get(slot.index_under(self.stamp)) {
            Some(cell) => cell.number(),
            None => self.value(slot).map_or(0.0, |value| value.number()),
        }
    }

    /// Sets a slot from one of this engine's cells, as a batch's column holds them. A slot or a
    /// cell of another engine is treated as a foreign slot is by [`set`](Self::set).
    #[inline]
    pub fn set_cell(&mut self, slot: Slot, cell: Cell) {
        match self.cells.get_mut(slot.index_under(self.stamp)) {
            Some(old) if old.is_replaceable() && self.registry.texts.knows(cell) => *old = cell,
            _ => self.set_slowly(slot, cell),
        }
    }

    /// Reads a slot as a batch's column of cells would receive it. A struct, an array, an entity, or
    /// a string that the engine has no room for, gives 0 and leaves an error for
    /// [`take_error`](Self::take_error).
    #[inline]
    pub fn cell(&self, slot: Slot) -> Cell {
        match self.cells.get(slot.index_under(self.stamp)) {
            Some(cell) if cell.is_plain() => cell.canonical(),
            _ => self.cell_slowly(slot),
        }
    }

    #[cold]
    fn cell_slowly(&self, slot: Slot) -> Cell {
        let Ok(index) = self
            .registry
            .index(slot)
            .map_err(|error| self.report(error))
        else {
            return Cell::UNSET;
        };
        match self.registry.intern(&self.read(index)) {
            Ok(Some(cell)) => return cell,
            Ok(None) => {
                self.report_no_cell(|| quoted(&self.registry.names().tree.full_name(index)))
            }
            Err(error) => self.report(error),
        }
        Cell::ZERO
    }

    /// Sets a value of any kind, replacing a struct whole. [`Value::Missing`] unsets. An `array.`
    /// name takes the elements of nested arrays in their place. Programs do not see a name that the
    /// engine binds; [`Engine::slot`](crate::Engine::slot) refuses one.
    ///
    /// # Errors
    ///
    /// If the key is no input of this engine, or the value is past a limit. Nothing changes then.
    pub fn set_value(&mut self, key: impl Key, value: impl Into<Value>) -> Result<(), Error> {
        let (slot, mut value): (u32, Value) = (self.resolve(&key)?, value.into());
        if matches!(value, Value::Array(_))
            && self.registry.names().tree.name(slot).starts_with("array.")
        {
            measure(&value, &self.registry.limits)?;
            let mut flat = Vec::new();
            value.flatten_into(&mut flat);
            value = Value::array(flat);
        }
        match self.registry.cell(&value) {
            Cell::BOXED => {
                let mut variables = self.reaching(slot);
                variables.write(slot, &value, &mut Work::unlimited())?;
                variables.enclose_parents(slot);
            }
            cell => self.write_cell(slot, cell),
        }
        Ok(())
    }

    /// Reads a value of any kind. What is not set is [`Value::Missing`].
    ///
    /// # Errors
    ///
    /// If the key is not a name, or is a slot of another engine.
    pub fn value(&self, key: impl Key) -> Result<Value, Error> {
        Ok(match key.spelling() {
            Spelling::Slot(slot) => self.read(self.registry.index(slot)?),
            Spelling::Name(name) => self.read_path(&self.registry.parse_input(name)?, |_| true),
        })
    }

    /// Makes a name missing again, with all its members.
    ///
    /// # Errors
    ///
    /// If the key is no input of this engine.
    pub fn unset(&mut self, key: impl Key) -> Result<(), Error> {
        self.set_value(key, Value::Missing)
    }

    /// Every variable and input that is set, with its full name, in the order of those names.
    pub fn variables(&self) -> Vec<(String, Value)> {
        let name = |slot: u32| -> Option<(String, u32)> {
            let tree = &self.registry.names().tree;
            let is_listed = self.cells[slot as usize] != Cell::UNSET && tree.parent(slot).is_none();
            is_listed.then(|| (tree.name(slot).to_owned(), slot))
        };
        let mut roots: Vec<(String, u32)> = (reserved::THIS..self.cells.len() as u32)
            .filter_map(name)
            .collect();
        roots.sort_unstable();
        roots
            .into_iter()
            .map(|(name, slot)| (name, self.read(slot)))
            .collect()
    }

    /// Unsets every variable and input. What is public stays so, and random numbers run on.
    pub fn reset(&mut self) {
        self.cells[reserved::THIS as usize..].fill(Cell::UNSET);
        self.overflow = Overflow::default();
        self.error.take();
    }

    /// Starts the random numbers afresh. Contexts with one seed and one row draw the same numbers,
    /// on every back end; without a seed, each context and each clone draws its own.
    pub fn seed(&mut self, seed: u64) {
        // An odd multiplier loses nothing, and keeps neighbouring seeds apart in both halves.
        let spread = seed.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let row = self.row();
        self.cells[reserved::SEED as usize] = Cell::from_bits(spread as u32);
        self.cells[reserved::RUN as usize] = Cell::from_bits(0);
        (self.row_offset, self.is_seeded) = ((spread >> 32) as u32, true);
        self.set_row(row);
    }

    /// Draws the random numbers that this row of a batch with the same seed would. It starts as 0.
    pub fn set_row(&mut self, row: u32) {
        self.cells[reserved::ROW as usize] = Cell::from_bits(row.wrapping_add(self.row_offset));
    }

    /// The first failure since the last call, of those methods that give 0 instead of an error:
    /// an evaluation that hit a limit, a value that fits no cell, or a slot, cell or program of
    /// another engine.
    pub fn take_error(&mut self) -> Option<Error> {
        self.error.take()
    }

    pub(crate) fn report(&self, error: Error) {
        _ = self.error.set(error);
    }

    /// Reports that a cell has become 0 in place of what `name` holds.
    #[cold]
    pub(crate) fn report_no_cell(&self, name: impl FnOnce() -> String) {
        self.error.get_or_init(|| {
            let message = format!(
                "{} is a struct, an array or an entity, and fits no cell",
                name()
            );
            Error::new(ErrorKind::Usage, message)
        });
    }

    /// As given to `set_row`.
    #[inline]
    pub(crate) fn row(&self) -> u32 {
        let row = self.cells[reserved::ROW as usize];
        row.bits().wrapping_sub(self.row_offset)
    }

    fn seed_at_random(&mut self) {
        self.seed(RandomState::new().hash_one(()));
        self.is_seeded = false;
    }

    /// Makes room for the names that the engine has gained.
    #[cold]
    pub(crate) fn grow(&mut self) {
        let len = self.registry.names().tree.len();
        self.cells.resize(len, Cell::UNSET);
        self.as_variables().settle();
    }

    /// Makes the variables, the inputs and the random numbers those of `other`.
    pub(crate) fn copy_values_from(&mut self, other: &Context) {
        self.cells.clone_from(&other.cells);
        self.overflow.clone_from(&other.overflow);
        self.overflow.reshaped = false;
    }

    fn as_variables(&mut self) -> Variables<'_> {
        let layout = Layout::of_engine(&self.registry);
        Variables {
            cells: &mut self.cells,
            overflow: &mut self.overflow,
            layout,
        }
    }

    fn resolve(&self, key: &impl Key) -> Result<u32, Error> {
        match key.spelling() {
            Spelling::Slot(slot) => self.registry.index(slot),
            Spelling::Name(name) => self.registry.input_slot(name),
        }
    }

    pub(crate) fn read(&self, slot: u32) -> Value {
        Layout::of_engine(&self.registry)
            .read(&self.cells, &self.overflow, slot, &mut Work::unlimited())
            .unwrap_or_default()
    }

    /// Reads without adding the name to the engine.
    fn read_path(&self, path: &Path, is_visible: impl Fn(&u32) -> bool) -> Value {
        let root = self.registry.names().tree.find(None, path.root());
        let root = root.filter(is_visible);
        root.map_or(Value::Missing, |root| {
            self.read(root).at(path.members()).clone()
        })
    }

    /// Sets a plain cell, without allocating unless it replaces a struct or a boxed value.
    pub(crate) fn write_cell(&mut self, slot: u32, cell: Cell) {
        let mut variables = self.reaching(slot);
        if !variables.cells[slot as usize].is_plain() {
            _ = variables.clear(slot, &mut Work::unlimited());
        }
        if cell != Cell::UNSET && variables.cells[slot as usize] == Cell::UNSET {
            variables.enclose_parents(slot);
        }
        variables.cells[slot as usize] = cell;
    }

    fn reaching(&mut self, slot: u32) -> Variables<'_> {
        if slot as usize >= self.cells.len() {
            self.grow();
        }
        self.as_variables()
    }
}

impl Clone for Context {
    fn clone(&self) -> Self {
        let mut clone: Self = Self {
            cells: self.cells.clone(),
            registry: self.registry.clone(),
            overflow: self.overflow.clone(),
            journal: Journal::default(),
            spill: Vec::new(),
            public: self.public.clone(),
            error: OnceLock::new(),
            ..*self
        };
        if !self.is_seeded {
            clone.seed_at_random();
        }
        clone
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.variables()).finish()
    }
}
