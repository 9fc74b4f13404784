//! Binding names to the host's closures and constants.

use std::fmt;
use std::sync::Arc;

use crate::api::engine::Engine;
use crate::base::error::{Error, ErrorKind};
use crate::base::limits::Limits;
use crate::ir::{Definition, Definitions};
use crate::math::Function;
use crate::runtime::arguments::Arguments;
use crate::runtime::host::{Closures, Host};
use crate::state::{Registry, Texts, measure};
use crate::syntax::path::Path;
use crate::value::Value;

/// Sets up an [`Engine`]. Bindings are fixed once it is built.
///
/// Most queries need no binding: one with no arguments, or only literal ones, is a
/// [slot](Engine::slot) that the host fills, which is faster. Names are written as in Molang, in
/// any namespace, and a later binding replaces an earlier one or a built-in query.
///
/// A closure may evaluate other programs. If it panics, the panic reaches whoever began the
/// evaluation, and the engine and the context stay usable.
#[must_use]
pub struct EngineBuilder<H: Host = ()> {
    limits: Limits,
    pub(crate) texts: Option<Arc<Texts>>,
    pub(crate) keeps_entities: bool,
    bindings: Vec<(String, Definition)>,
    closures: Closures<H>,
}

impl<H: Host> EngineBuilder<H> {
    pub(crate) fn new() -> Self {
        Self {
            limits: Limits::new(),
            texts: None,
            keeps_entities: true,
            bindings: Vec::new(),
            closures: Closures::default(),
        }
    }

    /// Replaces the default limits.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Gives the new engine the strings and resources of `other`, and of all that share with it, so
    /// that a [`Cell`](crate::Cell) means the same to each. All that they share counts against each
    /// one's [`Limits::text_bytes`], and lasts as long as any of them.
    pub fn share_strings<G: Host>(self, other: &Engine<G>) -> Self {
        let texts = Some(other.registry.texts.clone());
        Self { texts, ..self }
    }

    /// Binds a closure, which gets the host's state and however many arguments the source gives.
    /// It is called once for each use that is reached, in source order.
    ///
    /// A use with literal arguments, such as `q.position(1)`, still has a [slot](Engine::slot).
    /// While that is set, it answers in the closure's place.
    pub fn function<R: Into<Value>>(
        mut self,
        name: &str,
        function: impl Fn(&mut H::State<'_>, &[Value]) -> R + Send + Sync + 'static,
    ) -> Self {
        let index = self.closures.functions.len() as u32;
        self.closures
            .functions
            .push(Box::new(move |state, arguments| {
                function(state, arguments).into()
            }));
        self.bind(name, Definition::Function(index))
    }

    /// Binds a closure that answers for many rows at once, with a number for each. A batch calls it
    /// once for those rows of a block that reach the call, and a single evaluation with one row.
    ///
    /// It may run more or less often than the source says, so it should only look things up. As for
    /// [`function`](Self::function), a use with literal arguments still has a slot.
    ///
    /// ```
    /// use molang_jit::Engine;
    ///
    /// let engine: Engine = Engine::builder()
    ///     .column_function("query.heightmap", |(), arguments, heights| {
    ///         for (height, x) in heights.iter_mut().zip(arguments.numbers(0)) {
    ///             *height = 64.0 + x / 2.0;
    ///         }
    ///     })
    ///     .build()?;
    /// let (ground, x) = (engine.compile("q.heightmap(v.x, 0)")?, engine.slot("v.x")?);
    ///
    /// let mut heights = [0.0; 2];
    /// ground.batch().rows(2).column(x, &[2.0, 8.0]).output(0, &mut heights).run()?;
    /// assert_eq!(heights, [65.0, 68.0]);
    /// # Ok::<(), molang_jit::Error>(())
    /// ```
    pub fn column_function(
        mut self,
        name: &str,
        function: impl Fn(&mut H::State<'_>, &Arguments<'_>, &mut [f32]) + Send + Sync + 'static,
    ) -> Self {
        let index = self.closures.column_functions.len() as u32;
        self.closures.column_functions.push(Box::new(function));
        self.bind(name, Definition::Columns(index))
    }

    /// Binds a closure whose result depends on its arguments alone. On constant arguments it runs
    /// at compile time, and it may run more or less often than the source says.
    pub fn pure_function<R: Into<Value>>(
        self,
        name: &str,
        function: impl Fn(&[Value]) -> R + Send + Sync + 'static,
    ) -> Self {
        self.bind(
            name,
            Definition::Pure(Arc::new(move |arguments| function(arguments).into())),
        )
    }

    /// Defines a constant, or bakes an input such as `query.is_baby` or `q.property('my:size')`
    /// to one, so that what depends on it is folded away.
    pub fn constant(self, name: &str, value: impl Into<Value>) -> Self {
        self.bind(name, Definition::Constant(value.into()))
    }

    /// Receives the argument of `query.log` and `query.debug_output`.
    pub fn log(mut self, log: impl Fn(&mut H::State<'_>, &Value) + Send + Sync + 'static) -> Self {
        self.closures.log = Some(Box::new(move |state, arguments| {
            arguments.iter().for_each(|value| log(state, value));
            Value::Missing
        }));
        self
    }

    /// Tells whether a [`Value::Entity`] is alive. Without this, every entity is.
    pub fn entity_is_alive(
        mut self,
        is_alive: impl Fn(&mut H::State<'_>, u64) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.closures.is_alive = Some(Box::new(is_alive));
        self
    }

    /// Answers `entity->variable.name` for a live entity, which may belong to another engine. The
    /// name is in full and in lower case, without members. See
    /// [`Context::public_value`](crate::Context::public_value).
    pub fn entity_variable<R: Into<Value>>(
        mut self,
        read: impl Fn(&mut H::State<'_>, u64, &str) -> R + Send + Sync + 'static,
    ) -> Self {
        self.closures.entity_variable = Some(Box::new(move |state, entity, name, _| {
            read(state, entity, name).into()
        }));
        self
    }

    /// Answers `entity->query.name(arguments)` for a live entity, and likewise for the host's own
    /// namespaces. The name is in full and in lower case.
    pub fn entity_query<R: Into<Value>>(
        mut self,
        ask: impl Fn(&mut H::State<'_>, u64, &str, &[Value]) -> R + Send + Sync + 'static,
    ) -> Self {
        self.closures.entity_query = Some(Box::new(move |state, entity, name, arguments| {
            ask(state, entity, name, arguments).into()
        }));
        self
    }

    /// Makes the engine.
    ///
    /// # Errors
    ///
    /// If a name cannot be bound, or a constant is past a limit.
    pub fn build(self) -> Result<Engine<H>, Error> {
        let mut definitions: Definitions = Definitions {
            has_log: self.closures.log.is_some(),
            has_entity_variable: self.closures.entity_variable.is_some(),
            has_entity_query: self.closures.entity_query.is_some(),
            ..Definitions::default()
        };
        for (name, definition) in self.bindings {
            let path = Path::parse(&name, &self.limits)?;
            if let Some(objection) = objection(&path, &definition) {
                return Err(Error::new(ErrorKind::Usage, objection)
                    .at(0..name.len())
                    .in_source(&name));
            }
            if let Definition::Constant(value) = &definition {
                measure(value, &self.limits)?;
            }
            definitions.by_name.insert(path.0, definition);
        }
        let mut registry = Registry::sharing(self.limits, self.texts);
        registry.keeps_entities = self.keeps_entities;
        Ok(Engine {
            registry: Arc::new(registry),
            definitions: Arc::new(definitions),
            closures: Arc::new(self.closures),
        })
    }

    fn bind(mut self, name: &str, definition: Definition) -> Self {
        self.bindings.push((name.to_owned(), definition));
        self
    }
}

fn objection(path: &Path, definition: &Definition) -> Option<&'static str> {
    if path
        .root()
        .strip_prefix("math.")
        .and_then(Function::find)
        .is_some()
    {
        Some("a built-in math function cannot be replaced")
    } else if path.namespace() == "temp" || path.root() == "this" {
        Some("this name belongs to each evaluation, and cannot be bound")
    } else if path.has_arguments() && !matches!(definition, Definition::Constant(_)) {
        Some("a function is bound by its name alone, without arguments")
    } else {
        None
    }
}

impl<H: Host> fmt::Debug for EngineBuilder<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EngineBuilder")
            .field("limits", &self.limits)
            .finish_non_exhaustive()
    }
}
