//! The packs and the settings that both players work from.

use std::fmt;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use super::cache::Cache;
use super::limits::Limits;
use super::runtime::Caller;
use super::skeleton::Geometry;
use crate::api::engine::Engine;
use crate::base::diagnostic::quoted;
use crate::base::error::{Error, ErrorKind};
use crate::ir::options::Options;
use crate::lint::nearest::nearest;
use crate::pack::assets::cost::BuildBudget;
use crate::pack::{Kind, Problems, Stack};
use crate::state::Texts;
use crate::value::Value;

/// A stack of packs, ready to play. A clone is another handle on the same library.
#[derive(Clone)]
pub struct Library(Arc<Shared>);

struct Shared {
    stack: Stack,
    settings: LibraryBuilder,
    budget: BuildBudget,
    cache: Cache,
    /// Each of its clones is a [`Permit`].
    permits: Arc<()>,
}

/// The right to one module of native code, for as long as this or a clone of it is kept.
pub(super) type CodePermit = Arc<Permit>;

pub(super) struct Permit {
    _count: Arc<()>,
}

type Closure = Arc<dyn Fn(Caller, &[Value]) -> Value + Send + Sync>;

#[derive(Clone)]
enum Binding {
    Function(Closure),
    Constant(Value),
}

/// Sets up a [`Library`] with closures, other limits or another back end.
#[derive(Clone, Default)]
#[must_use]
pub struct LibraryBuilder {
    limits: Limits,
    engine_limits: crate::base::limits::Limits,
    options: Options,
    bindings: Vec<(String, Binding)>,
}

impl Library {
    /// Reads folders, archives or single files. Where two define one thing, the later wins.
    ///
    /// # Errors
    ///
    /// If a path does not exist. Faulty files are among the [stack's problems](Stack::problems).
    pub fn open(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self, Error> {
        Stack::open(paths).map(Self::new)
    }

    /// Plays packs that are already read, with the default settings.
    pub fn new(stack: Stack) -> Self {
        Self::with_settings(stack, LibraryBuilder::default())
    }

    fn with_settings(stack: Stack, settings: LibraryBuilder) -> Self {
        Self(Arc::new(Shared {
            budget: settings.limits.build_budget(stack.definition_bytes()),
            stack,
            settings,
            cache: Cache::default(),
            permits: Arc::default(),
        }))
    }

    /// Starts a library with other settings.
    pub fn builder() -> LibraryBuilder {
        LibraryBuilder::default()
    }

    /// The packs, with their textures and the problems met in reading them.
    pub fn stack(&self) -> &Stack {
        &self.0.stack
    }

    pub(super) fn limits(&self) -> &Limits {
        &self.0.settings.limits
    }

    /// What each type and effect is paid from before it is built.
    pub(super) fn budget(&self) -> &BuildBudget {
        &self.0.budget
    }

    pub(super) fn cache(&self) -> &Cache {
        &self.0.cache
    }

    /// A geometry of the packs, by its identifier in lower case.
    pub(super) fn geometry(&self, id: &Arc<str>, problems: &Problems) -> Option<Arc<Geometry>> {
        self.cache()
            .geometry(id, self.stack(), self.limits(), problems)
    }

    /// The error for an identifier that is none of these kinds, with the nearest one that is.
    pub(super) fn unknown(&self, what: &str, id: &str, kinds: &[Kind]) -> Error {
        let error = Error::new(
            ErrorKind::Usage,
            format!("no pack holds the {what} {}", quoted(id)),
        );
        let (ids, id) = (
            || kinds.iter().flat_map(|&kind| self.stack().ids(kind)),
            id.to_ascii_lowercase(),
        );
        let but_for_namespace = |known: &&str| known.rsplit(':').next() == id.rsplit(':').next();
        match ids()
            .find(but_for_namespace)
            .or_else(|| nearest(&id, ids()))
        {
            Some(near) => error.help(format!("did you mean {}?", quoted(near))),
            None => error,
        }
    }

    /// A library may have a quarter of the process's modules, so that no pack can use them up.
    pub(super) fn code_permit(&self) -> Option<CodePermit> {
        let share = self.0.settings.engine_limits.code_modules.div_ceil(4);
        let count = self.0.permits.clone();
        (Arc::strong_count(&count) - 1 <= share).then(|| Arc::new(Permit { _count: count }))
    }

    /// How composed functions are to run.
    pub(super) fn options(&self) -> &Options {
        &self.0.settings.options
    }

    /// A new engine with the host's bindings, for one entity type or effect.
    pub(super) fn engine(&self) -> Engine<Caller> {
        self.engine_within(usize::MAX)
    }

    /// The same, on which one evaluation may do no more than this much work.
    pub(super) fn engine_within(&self, work: usize) -> Engine<Caller> {
        let engine = self.0.settings.engine(work);
        engine.expect("the bindings were checked when the library was built")
    }
}

impl LibraryBuilder {
    /// Replaces the players' limits.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Replaces the limits on Molang itself.
    pub fn molang_limits(self, engine_limits: crate::base::limits::Limits) -> Self {
        Self {
            engine_limits,
            ..self
        }
    }

    /// Sets the back end, the optimiser and the width of vectors, none of which changes a result.
    /// The dialect and the engine version always come from the packs.
    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Binds a closure to a query, as [`EngineBuilder::function`](crate::EngineBuilder::function)
    /// does. Only a query whose arguments are computed needs one: an input is much faster.
    pub fn function<R: Into<Value>>(
        mut self,
        name: &str,
        function: impl Fn(Caller, &[Value]) -> R + Send + Sync + 'static,
    ) -> Self {
        let closure: Closure = Arc::new(move |caller, values| function(caller, values).into());
        (self.bindings).push((name.to_owned(), Binding::Function(closure)));
        self
    }

    /// Gives an input one value for good, so that what depends on it is folded away.
    pub fn constant(mut self, name: &str, value: impl Into<Value>) -> Self {
        (self.bindings).push((name.to_owned(), Binding::Constant(value.into())));
        self
    }

    /// Makes the library.
    ///
    /// # Errors
    ///
    /// If a name cannot be bound, or a constant is past a limit.
    pub fn build(self, stack: Stack) -> Result<Library, Error> {
        self.engine(usize::MAX)?;
        Ok(Library::with_settings(stack, self))
    }

    fn engine(&self, work: usize) -> Result<Engine<Caller>, Error> {
        // A composed function holds many sources, so the usual limit gives way to its own.
        let largest = match self.engine_limits.native_instructions {
            lowered if lowered < crate::base::limits::Limits::new().native_instructions => lowered,
            usual => usual.max(self.limits.instructions),
        };
        let limits = self.engine_limits.clone().native_instructions(largest);
        let limits = limits.work(work.min(self.engine_limits.work));
        let mut builder = Engine::<Caller>::builder()
            .limits(limits)
            .pure_function("query.item_slot_to_bone_name", bone_of_item_slot);
        builder.keeps_entities = false;
        builder.texts = Some(Arc::new(Texts::with_heap()));
        for (name, binding) in &self.bindings {
            builder = match binding.clone() {
                Binding::Function(call) => builder.function(name, move |by, with| call(*by, with)),
                Binding::Constant(value) => builder.constant(name, value),
            };
        }
        builder.build()
    }
}

/// `query.item_slot_to_bone_name`
fn bone_of_item_slot(arguments: &[Value]) -> Value {
    static HANDS: LazyLock<[Value; 2]> =
        LazyLock::new(|| ["rightitem", "leftitem"].map(Value::from));
    match arguments.first().map(|slot| (slot.text(), slot)) {
        Some((Some("off_hand"), _)) => HANDS[1].clone(),
        Some((Some("main_hand") | None, _)) | None => HANDS[0].clone(),
        Some((_, other)) => other.clone(),
    }
}

impl fmt::Debug for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Library").field("stack", self.stack())).finish_non_exhaustive()
    }
}

impl fmt::Debug for LibraryBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("LibraryBuilder")
            .field("limits", &self.limits))
        .finish_non_exhaustive()
    }
}
