//! Warnings about Molang that compiles, but that the game refuses or that looks like a mistake.
//!
//! A lint is a row in `table` and a function that searches a [`Subject`].

mod arrays;
mod blockbench;
mod constants;
mod grouping;
mod names;
pub(crate) mod nearest;
mod operators;
mod queries;
mod report;
mod statements;
mod subject;
mod table;
#[cfg(test)]
mod tests;

pub use arrays::lint_array;
pub use table::Lint;

use crate::base::diagnostic::Diagnostic;
use crate::base::dialect::{Dialect, EngineVersion, Rules};
use crate::base::error::Error;
use crate::syntax::{parse, tree::Statements};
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

/// The warnings of every lint, on by default or not, in source order. Each lint gives at most
/// [`report::MAX_WARNINGS`].
pub(crate) fn check(source: &str, settings: &Settings<'_>) -> Result<Vec<Diagnostic>, Error> {
    let rules: Rules = Rules::new(settings.dialect, settings.version);
    let tree: Statements<'_> =
        parse(source, &rules, settings.max_nesting).map_err(|error| error.in_source(source))?;
    let subject: Subject<'_> = Subject::new(source, &tree, settings, rules);
    let mut warnings: Vec<Diagnostic> = Vec::new();
    for &lint in Lint::ALL {
        let mut report: Report = Report::new(lint);
        lint.search(&subject, &mut report);
        warnings.append(&mut report.warnings);
    }
    warnings.sort_by_key(|warning| warning.span().map(|span| span.start));
    Ok(warnings)
}
