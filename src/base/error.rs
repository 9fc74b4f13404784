//! The crate's one error type.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::base::diagnostic::{Diagnostic, Severity};

/// Why a call failed.
///
/// It displays as a compiler's message would, with the faulty line of Molang if there is one.
/// `Debug` gives the same text, so that `unwrap` and a `main` that returns it are readable too.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    diagnostic: Diagnostic,
    source: Option<Arc<str>>,
    output: Option<usize>,
}

/// The class of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The Molang is faulty.
    Syntax,
    /// A limit was passed. The message names it.
    Limit,
    /// An evaluation used up its work budget.
    Budget,
    /// The host made a wrong call, such as one with a short column.
    Usage,
}

impl ErrorKind {
    fn code(self) -> &'static str {
        match self {
            Self::Syntax => "syntax",
            Self::Limit => "limit",
            Self::Budget => "budget",
            Self::Usage => "usage",
        }
    }
}

impl Error {
    /// The class of this error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The message and its place, for a tool that shows errors in its own way.
    pub fn diagnostic(&self) -> &Diagnostic {
        &self.0.diagnostic
    }

    /// Which of a group's sources is at fault, counting from 0.
    pub fn output(&self) -> Option<usize> {
        self.0.output
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            diagnostic: Diagnostic::new(Severity::Error, kind.code(), &message.into()),
            source: None,
            output: None,
        }))
    }

    pub(crate) fn at(mut self, span: Range<usize>) -> Self {
        self.0.diagnostic = self.0.diagnostic.with_span(span);
        self
    }

    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.0.diagnostic = self.0.diagnostic.with_help(&help.into());
        self
    }

    pub(crate) fn in_source(mut self, source: &str) -> Self {
        self.0.source = Some(source.into());
        self
    }

    pub(crate) fn in_output(mut self, output: usize) -> Self {
        self.0.output = Some(output);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0.source {
            Some(source) => f.write_str(&self.diagnostic().render(source, None, false)),
            None => self.diagnostic().fmt(f),
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_one_pointer_that_crosses_threads() {
        fn size_of_shared<T: Send + Sync>() -> usize {
            size_of::<T>()
        }
        assert_eq!(size_of_shared::<Error>(), size_of::<usize>());
    }

    #[test]
    fn an_error_shows_its_source_if_it_has_one() {
        let error = Error::new(ErrorKind::Syntax, "odd")
            .at(2..3)
            .help("mend it");
        assert_eq!(error.to_string(), "odd\nhelp: mend it");
        let shown = format!("{:?}", error.in_source("1 % 2"));
        assert!(shown.starts_with("error[syntax]: odd"), "{shown}");
        assert!(shown.contains("1 % 2"), "{shown}");
    }
}
