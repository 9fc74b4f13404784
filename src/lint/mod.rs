//! Warnings about Molang that compiles, but that the game refuses or that looks like a mistake.
//!
//! A lint is a row in `table` and a function that searches a [`Subject`].

pub(crate) mod arrays;
mod blockbench;
mod constants;
mod folding;
mod grouping;
mod miscomputed;
mod names;
pub(crate) mod nearest;
mod operators;
mod queries;
pub(crate) mod report;
mod statements;
pub(crate) mod subject;
mod table;
#[cfg(test)]
mod tests;
mod unsupported;
#[cfg(feature = "pack")]
pub(crate) mod usage;

pub use arrays::lint_array;
pub use table::Lint;

use crate::base::diagnostic::Diagnostic;
use crate::base::dialect::{Dialect, EngineVersion, Rules};
use crate::base::error::Error;
use crate::syntax::parse;
use report::Report;
use subject::Subject;

/// What a source is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Field {
    /// Its result is used, as that of an animation channel or a condition is.
    #[default]
    Value,
    /// It runs for its assignments, as `pre_animation` does.
    Script,
}

pub(crate) struct Settings<'a> {
    pub dialect: Dialect,
    pub version: EngineVersion,
    pub max_nesting: usize,
    pub field: Field,
    /// Whether the host defines a name, such as `query.foo`, or a namespace, such as `ysm`.
    pub is_bound: &'a dyn Fn(&str) -> bool,
}

impl Settings<'_> {
    /// Whether it matters what Bedrock makes of the source. Java mods never load theirs there.
    pub fn is_for_the_game(&self) -> bool {
        self.dialect != Dialect::Mochafloats
    }
}

/// The warnings of every lint, on by default or not, in source order. Each lint gives at most
/// [`report::MAX_WARNINGS`].
pub(crate) fn check(source: &str, settings: &Settings<'_>) -> Result<Vec<Diagnostic>, Error> {
    study(source, settings, warnings)
}

/// Parses a source, and lays it out for `search`.
pub(crate) fn study<T>(
    source: &str,
    settings: &Settings<'_>,
    search: impl FnOnce(&Subject<'_>) -> T,
) -> Result<T, Error> {
    let rules = Rules::new(settings.dialect, settings.version);
    let tree = parse(source, &rules, settings.max_nesting)?;
    Ok(search(&Subject::new(source, &tree, settings, rules)))
}

pub(crate) fn warnings(subject: &Subject<'_>) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for &lint in Lint::ALL {
        if subject.settings.is_for_the_game() || !lint.is_about_the_game() {
            let mut report = Report::new(lint);
            lint.search(subject, &mut report);
            warnings.append(&mut report.warnings);
        }
    }
    warnings.sort_by_key(|warning| warning.span().map(|span| span.start));
    warnings
}
