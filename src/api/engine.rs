//! The engine: names, bindings and limits, and the way to compile.

use std::fmt;
use std::sync::Arc;

use crate::api::builder::EngineBuilder;
use crate::api::group::Group;
use crate::api::program::Program;
use crate::base::error::{Error, ErrorKind};
use crate::base::limits::Limits;
use crate::compile::Compiler;
use crate::ir::options::{Backend, Options};
use crate::ir::{Definitions, Shape};
use crate::runtime::context::Context;
use crate::runtime::host::{Closures, Host};
use crate::state::{Registry, Slot};
use crate::value::Value;
use crate::value::cell::Cell;

/// Compiles Molang, and gives its programs and contexts one set of names, bindings and limits.
///
/// Make one for each entity type or effect: every context has room for all of its engine's names.
/// A clone is another handle on the same engine, and any thread may use one.
pub struct Engine<H: Host = ()> {
    pub(crate) registry: Arc<Registry>,
    pub(crate) definitions: Arc<Definitions>,
    pub(crate) closures: Arc<Closures<H>>,
}

impl Engine {
    /// An engine with no bindings and the default limits.
    pub fn new() -> Self {
        Self {
            registry: Arc::new(Registry::new(Limits::new())),
            definitions: Arc::default(),
            closures: Arc::default(),
        }
    }
}

impl Default for Engine {
    fn default() -> Self {
        Self::new()
    }
}

impl<H: Host> Engine<H> {
    /// Starts an engine with bindings or other limits.
    pub fn builder() -> EngineBuilder<H> {
        EngineBuilder::new()
    }

    /// Compiles a source with the default options.
    ///
    /// # Errors
    ///
    /// If the source is faulty or past a limit.
    pub fn compile(&self, source: &str) -> Result<Program<H>, Error> {
        self.compile_with(source, &Options::new())
    }

    /// Compiles a source.
    ///
    /// # Errors
    ///
    /// If the source is faulty or past a limit.
    pub fn compile_with(&self, source: &str, options: &Options) -> Result<Program<H>, Error> {
        let compiled = self.compiler(options).one(&[source], Shape::Program)?;
        Ok(Program::new(compiled, self.closures.clone()))
    }

    /// Compiles many separate sources, each to its own program or error. They share one module
    /// of code, which is quicker to make, smaller and faster to run than a module each.
    pub fn compile_all(
        &self,
        sources: impl IntoIterator<Item = impl AsRef<str>>,
        options: &Options,
    ) -> Vec<Result<Program<H>, Error>> {
        let sources: Vec<_> = sources.into_iter().collect();
        let sources: Vec<&str> = sources.iter().map(AsRef::as_ref).collect();
        let compiled = self.compiler(options).all(&sources).into_iter();
        compiled
            .map(|compiled| Ok(Program::new(compiled?, self.closures.clone())))
            .collect()
    }

    /// Compiles sources that always run together, in order, into one function.
    ///
    /// # Errors
    ///
    /// If a source is faulty or past a limit. [`Error::output`] tells which.
    pub fn compile_group(
        &self,
        sources: impl IntoIterator<Item = impl AsRef<str>>,
        options: &Options,
    ) -> Result<Group<H>, Error> {
        let sources: Vec<_> = sources.into_iter().collect();
        let sources: Vec<&str> = sources.iter().map(AsRef::as_ref).collect();
        let compiled = self.compiler(options).one(&sources, Shape::Group)?;
        Ok(Group::new(compiled, self.closures.clone()))
    }

    /// A context with nothing set.
    pub fn context(&self) -> Context {
        Context::new(self.registry.clone())
    }

    /// The slot for a name as Molang writes it: `v.speed`, `query.position(1)`, `this`.
    ///
    /// What a source reads of another entity is a name too, as in `c.owning_entity->v.speed` or
    /// `c.other->q.health`, unless a variable stands on the left. While such a slot is set, it answers
    /// and the entity is not asked. With a column for it, a batch stays vectorised.
    ///
    /// # Errors
    ///
    /// If it is not a name that the host can set, if it is bound, so that no program would read
    /// the slot, or if the engine is at its limit of names.
    pub fn slot(&self, name: &str) -> Result<Slot, Error> {
        if self.definitions.covers(&self.registry.parse_input(name)?) {
            let error = Error::new(
                ErrorKind::Usage,
                "this name is bound to a closure or a constant",
            );
            return Err(error.at(0..name.len()).in_source(name));
        }
        Ok(self.registry.slot(self.registry.input_slot(name)?))
    }

    /// The full name of one of this engine's slots, in lower case: `query.position(1)`.
    pub fn name(&self, slot: Slot) -> Option<String> {
        let index = self.registry.index(slot).ok()?;
        Some(self.registry.names().tree.full_name(index))
    }

    /// The cell for a value, to put in a batch's column.
    ///
    /// # Errors
    ///
    /// If the value is an array, a struct or an entity, or the engine is at its limit of text.
    pub fn cell(&self, value: impl Into<Value>) -> Result<Cell, Error> {
        let value: Value = value.into();
        let cell = self.registry.intern(&value)?;
        cell.ok_or_else(|| {
            Error::new(
                ErrorKind::Usage,
                "an array, a struct or an entity does not fit a cell",
            )
        })
    }

    /// The value in one of this engine's cells. Another engine's string is [`Value::Missing`].
    pub fn value(&self, cell: Cell) -> Value {
        self.registry.value(cell)
    }

    pub(crate) fn compiler<'a>(&'a self, options: &'a Options) -> Compiler<'a> {
        Compiler {
            registry: &self.registry,
            definitions: &self.definitions,
            options,
            tokens: None,
        }
    }
}

impl<H: Host> Clone for Engine<H> {
    fn clone(&self) -> Self {
        Self {
            registry: self.registry.clone(),
            definitions: self.definitions.clone(),
            closures: self.closures.clone(),
        }
    }
}

impl<H: Host> fmt::Debug for Engine<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Engine")
            .field("limits", &self.registry.limits)
            .finish_non_exhaustive()
    }
}

/// Evaluates a source once, on an empty context, without generating code.
///
/// ```
/// assert_eq!(molang_jit::eval("math.sqrt(16) + 1")?, 5.0);
/// # Ok::<(), molang_jit::Error>(())
/// ```
///
/// # Errors
///
/// If the source is faulty, or it or its evaluation is past a limit.
pub fn eval(source: &str) -> Result<f32, Error> {
    let engine = Engine::new();
    let program = engine.compile_with(source, &Options::new().backend(Backend::Interpreter))?;
    Ok(program.eval_value(&mut engine.context())?.number())
}
