//! Collects what one lint finds.

use super::Lint;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::syntax::tree::Span;

/// The most warnings that one lint gives for one source.
pub(super) const MAX_WARNINGS: usize = 100;

/// How a message starts if, and only if, the game does not load the source.
pub(crate) const REFUSES: &str = "the game refuses";
/// How a message starts if the game loads the source, but complains.
pub(super) const LOGS: &str = "the game logs an error for";

pub(super) struct Report {
    lint: Lint,
    pub warnings: Vec<Diagnostic>,
}

impl Report {
    pub fn new(lint: Lint) -> Self {
        Self {
            lint,
            warnings: Vec::new(),
        }
    }

    /// `message` says what would happen, and `help` how to mend it.
    pub fn warn(&mut self, span: &Span, message: &str, help: &str) {
        self.warn_with(span, message, || Some(help.to_owned()));
    }

    /// For a hint that takes a search, which is skipped once the report is full.
    pub fn warn_with(&mut self, span: &Span, message: &str, help: impl FnOnce() -> Option<String>) {
        if self.warnings.len() == MAX_WARNINGS {
            return;
        }
        let warning =
            Diagnostic::new(Severity::Warning, self.lint.name(), message).with_span(span.clone());
        self.warnings.push(match help() {
            Some(help) => warning.with_help(&help),
            None => warning,
        });
    }
}
