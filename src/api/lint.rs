//! Linting with an engine's bindings.

use super::engine::Engine;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::Error;
use crate::ir::options::Options;
use crate::lint::{self, Field, Settings};
use crate::runtime::host::Host;

impl<H: Host> Engine<H> {
    /// Finds what the game would refuse in a source, and what is probably a mistake. Lints that
    /// are [off by default](crate::Lint::is_on_by_default) are included.
    ///
    /// # Errors
    ///
    /// If the source does not parse.
    pub fn lint(
        &self,
        source: &str,
        field: Field,
        options: &Options,
    ) -> Result<Vec<Diagnostic>, Error> {
        self.registry.limits.check_source(source)?;
        let is_bound = |name: &str| -> bool {
            self.definitions.by_name.keys().any(|key| {
                let bound = key.join(".");
                let stem: &str = bound.split('(').next().unwrap_or_default();
                let starts = |text: &str, prefix: &str| {
                    text.strip_prefix(prefix)
                        .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
                };
                starts(stem, name) || starts(name, stem)
            })
        };
        let settings = Settings {
            dialect: options.dialect,
            version: options.engine_version,
            max_nesting: self.registry.limits.nesting,
            field,
            is_bound: &is_bound,
        };
        lint::check(source, &settings).map_err(|error| error.in_source(source))
    }
}
