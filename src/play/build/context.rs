//! The context in which one entity type or effect is compiled.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use crate::api::engine::Engine;
use crate::base::diagnostic::quoted;
use crate::base::error::Error;
use crate::compile::{Compiled, Compiler};
use crate::ir::compose::Expression;
use crate::ir::options::{Backend, Options};
use crate::ir::{Function, Shape};
use crate::pack::assets::Name;
use crate::pack::{Molang, Place, Problem, Problems};
use crate::play::library::CodePermit;
use crate::play::runtime::Workspace;
use crate::play::{Caller, Library};

/// An engine of the type's own, and what has gone wrong so far.
pub(in crate::play) struct BuildContext<'a> {
    pub library: &'a Library,
    pub engine: Engine<Caller>,
    /// The temporaries that outlast their expression, and so are resolved to slots.
    pub temporaries: BTreeSet<String>,
    pub problems: Problems,
    /// Whoever keeps the code must keep this too. Without one, all of it runs as kernels.
    pub permit: Option<CodePermit>,
    /// The names of those that have been reported.
    passed_limits: RefCell<BTreeSet<&'static str>>,
}

impl<'a> BuildContext<'a> {
    pub fn new(library: &'a Library) -> Self {
        Self::with_engine(library, library.engine())
    }

    /// One that adds code to what has been compiled with an engine before.
    pub fn with_engine(library: &'a Library, engine: Engine<Caller>) -> Self {
        Self {
            library,
            engine,
            temporaries: BTreeSet::new(),
            problems: Problems::default(),
            permit: library.code_permit(),
            passed_limits: RefCell::default(),
        }
    }

    pub fn report(&self, problem: Problem) {
        self.problems.report(problem);
    }

    /// Each limit is reported only where it is first passed.
    pub fn report_limit(&self, place: &Place, what: &str, name: &'static str, limit: usize) {
        if self.passed_limits.borrow_mut().insert(name) {
            self.problems.report_limit(place, what, name, limit);
        }
    }

    /// Reports that no pack holds the `what` with an identifier.
    pub fn report_missing(&self, id: &Name, what: &str) {
        let message = format!("no pack holds the {what} {}", quoted(&id.written));
        self.report(id.place.error("missing", message));
    }

    pub fn take_problems(&self) -> Vec<Problem> {
        self.problems.take()
    }

    /// Resolves one of the pack's expressions, or reports it.
    pub fn expression(&self, molang: &Molang) -> Option<Expression> {
        self.expression_with(molang, &molang.options())
    }

    pub fn expression_with(&self, molang: &Molang, options: &Options) -> Option<Expression> {
        let report = |error: Error| self.report(molang.problem(error.diagnostic()));
        let compiler = Compiler {
            tokens: Some(&self.library.cache().tokens),
            ..self.compiler(options)
        };
        self.resolve_with(&compiler, molang.text())
            .map_err(report)
            .ok()
    }

    /// Resolves an expression that comes from no file.
    pub fn resolve(&self, text: &str, options: &Options) -> Result<Expression, Error> {
        self.resolve_with(&self.compiler(options), text)
    }

    fn resolve_with(&self, compiler: &Compiler, text: &str) -> Result<Expression, Error> {
        let generic = compiler.generic(&[text], Shape::Program)?;
        let mut expression = Expression::new(generic);
        expression.keep_temporaries(&self.temporaries, &self.engine.registry)?;
        Ok(expression)
    }

    /// The temporaries that any of these sources may read before assigning them. It reports nothing,
    /// and adds no name to an engine that is in use.
    pub fn inherited_temporaries<'m>(
        library: &Library,
        sources: impl IntoIterator<Item = &'m Molang>,
    ) -> BTreeSet<String> {
        let (mut scratch, mut names) = (None, BTreeSet::new());
        for source in sources {
            let text = source.text().to_ascii_lowercase();
            let mut words = text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
            if words.any(|word| matches!(word, "t" | "temp")) {
                let found = library.cache().temporaries(source, || {
                    let cx = scratch.get_or_insert_with(|| BuildContext::new(library));
                    let expression = cx.expression(source)?;
                    Some(expression.inherited_temporaries(&cx.engine.registry.names().tree))
                });
                names.extend(found.iter().cloned());
            }
        }
        names
    }

    /// The slot of a name that is no member, given in full and in lower case. A name in angle
    /// brackets is the player's own, since no source can spell it.
    pub fn slot(&self, name: &str) -> Result<u32, Error> {
        self.engine.registry.add_name(None, name)
    }

    /// Makes a composed function ready for passes. One that runs seldom is not worth generating code
    /// for, and runs as kernels.
    pub fn compiled(&self, function: Function, runs_often: bool) -> Arc<Compiled> {
        let options = self.library.options().clone();
        let options = match runs_often && self.permit.is_some() {
            true => options,
            false => options.backend(Backend::Interpreter),
        };
        self.compiler(&options).composed(function)
    }

    /// What this engine's passes run in.
    pub fn workspace(&self) -> Workspace {
        Workspace::new(self.engine.context(), self.engine.closures.clone())
    }

    fn compiler<'c>(&'c self, options: &'c Options) -> Compiler<'c> {
        Compiler {
            registry: &self.engine.registry,
            definitions: &self.engine.definitions,
            options,
            tokens: None,
        }
    }
}
