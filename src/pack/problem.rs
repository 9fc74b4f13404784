//! Places in a pack's files, and what is wrong at them.

use std::fmt::{self, Display};
use std::io;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::limits::exceeded;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::lint::Lint;

/// The distance between the offsets whose line and column are remembered.
const MILESTONE_BYTES: usize = 256;

/// How far on each side of a problem its excerpt may reach. A line is cut well before that.
const NEARBY_BYTES: usize = 4096;

/// A file's name and content, which its problems keep alive.
pub(super) struct Text {
    pub name: String,
    pub content: String,
    /// With these, finding a line and column takes no longer in a large file than in a small one.
    milestones: OnceLock<Vec<(usize, usize)>>,
}

impl Text {
    pub fn new(name: &str, content: String) -> Arc<Self> {
        Arc::new(Self {
            name: name.to_owned(),
            content,
            milestones: OnceLock::new(),
        })
    }

    fn line_and_column(&self, offset: usize) -> (usize, usize) {
        let bytes = self.content.as_bytes();
        let milestones = self.milestones.get_or_init(|| {
            let mut milestones = vec![(1, 1)];
            for (index, chunk) in bytes.chunks(MILESTONE_BYTES).enumerate() {
                milestones.push(advance(milestones[index], chunk));
            }
            milestones
        });
        let offset = self.content.floor_char_boundary(offset);
        let index = offset / MILESTONE_BYTES;
        advance(milestones[index], &bytes[index * MILESTONE_BYTES..offset])
    }
}

/// The line and column after some UTF-8, in which a column is a character.
fn advance(start: (usize, usize), bytes: &[u8]) -> (usize, usize) {
    bytes.iter().fold(start, |(line, column), byte| match byte {
        b'\n' => (line + 1, 1),
        0x80..0xc0 => (line, column),
        _ => (line, column + 1),
    })
}

/// Some bytes of a file. It borrows nothing, so a player can keep it to report a later fault.
#[derive(Clone)]
pub(crate) struct Place {
    pub(super) text: Arc<Text>,
    pub(super) span: Range<usize>,
}

impl Place {
    pub fn error(&self, code: &'static str, message: impl AsRef<str>) -> Problem {
        self.problem(Diagnostic::new(Severity::Error, code, message.as_ref()))
    }

    pub fn warning(&self, code: &'static str, message: impl AsRef<str>) -> Problem {
        self.problem(Diagnostic::new(Severity::Warning, code, message.as_ref()))
    }

    /// The error for `what` going past the limit called `name`.
    pub fn exceeded(&self, what: &str, name: &'static str, limit: impl Display) -> Problem {
        exceeded(what, name, limit)
            .at(self.span.clone())
            .in_text(&self.text)
    }

    /// The address of its file's text and its offset there, which tell it from other places.
    #[cfg(feature = "play")]
    pub fn identity(&self) -> (usize, usize) {
        (Arc::as_ptr(&self.text).addr(), self.span.start)
    }

    /// Moves a diagnostic here, whatever its span was.
    pub fn problem(&self, diagnostic: Diagnostic) -> Problem {
        Problem::new(&self.text, diagnostic.with_span(self.span.clone()))
    }
}

impl fmt::Debug for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} at {:?}", self.text.name, self.span)
    }
}

/// A [`Diagnostic`] in a pack's file. It displays as a compiler's message would, and is safe to
/// print.
#[derive(Clone)]
pub struct Problem {
    pub(super) text: Arc<Text>,
    diagnostic: Box<Diagnostic>,
    limit: Option<&'static str>,
}

impl Problem {
    pub(super) fn new(text: &Arc<Text>, diagnostic: Diagnostic) -> Self {
        Self {
            text: text.clone(),
            diagnostic: Box::new(diagnostic),
            limit: None,
        }
    }

    /// The file's [name](super::File::name), which is not made safe to print.
    pub fn file(&self) -> &str {
        &self.text.name
    }

    /// From 1. It is 1 for a fault of a whole file.
    pub fn line(&self) -> usize {
        self.line_and_column().0
    }

    /// In characters, from 1.
    pub fn column(&self) -> usize {
        self.line_and_column().1
    }

    /// What is wrong. Its span is in the file's [text](super::File::text).
    pub fn diagnostic(&self) -> &Diagnostic {
        &self.diagnostic
    }

    /// The name of the limit that was passed, if any was: one of the reader's
    /// [`Limits`](super::Limits), or one of the players'.
    pub fn limit(&self) -> Option<&'static str> {
        self.limit
    }

    /// Draws it as [`Diagnostic::render`] does, with the file's name and an excerpt.
    pub fn render(&self, coloured: bool) -> String {
        let Text { name, content, .. } = &*self.text;
        let Some(span) = self.diagnostic.span() else {
            return self.diagnostic.render("", Some(name), coloured);
        };
        // Only the text nearby is searched, so that a large file's problems are quick to draw.
        let start = content.floor_char_boundary(span.start.saturating_sub(NEARBY_BYTES));
        let nearby = &content[start..content.floor_char_boundary(span.start + NEARBY_BYTES)];
        let moved = self
            .diagnostic
            .clone()
            .with_span(span.start - start..span.end - start);
        moved.render_at(nearby, Some(self.line_and_column()), Some(name), coloured)
    }

    /// Replaces its hint on how to mend it.
    #[must_use]
    pub fn with_help(mut self, help: &str) -> Self {
        *self.diagnostic = self.diagnostic.with_help(help);
        self
    }

    pub(super) fn with_any_help(self, help: Option<String>) -> Self {
        help.iter()
            .fold(self, |problem, help| problem.with_help(help))
    }

    pub(super) fn with_severity(mut self, severity: Severity) -> Self {
        *self.diagnostic = self.diagnostic.with_severity(severity);
        self
    }

    pub(super) fn into_warning_of(self, lint: Lint) -> Self {
        let warning = self.place().warning(lint.name(), self.diagnostic.message());
        warning.with_any_help(self.diagnostic.help().map(str::to_owned))
    }

    pub(super) fn place(&self) -> Place {
        Place {
            text: self.text.clone(),
            span: self.diagnostic.span().unwrap_or_default(),
        }
    }

    fn line_and_column(&self) -> (usize, usize) {
        let start = self.diagnostic.span().map_or(0, |span| span.start);
        self.text.line_and_column(start)
    }

    /// Whether it says that a file of nothing but spaces is no JSON.
    pub(super) fn is_of_blank_json(&self) -> bool {
        self.diagnostic.code() == "json" && self.text.content.trim().is_empty()
    }

    /// About how much memory it keeps alive.
    pub(super) fn bytes(&self) -> usize {
        self.text.name.len() + self.text.content.len() + self.diagnostic.message().len()
    }
}

impl Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl fmt::Debug for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl std::error::Error for Problem {}

/// Why a file cannot be used, said by code that does not know which file it is.
pub(super) struct Fault {
    pub code: &'static str,
    pub message: String,
    /// None if it is about the whole file.
    pub span: Option<Range<usize>>,
    pub limit: Option<&'static str>,
}

impl Fault {
    pub fn new(code: &'static str, message: String) -> Self {
        Self {
            code,
            message,
            span: None,
            limit: None,
        }
    }

    pub fn unreadable(cause: impl Display) -> Self {
        Self::new("unreadable", format!("cannot read this: {cause}"))
    }

    pub fn at(self, span: Range<usize>) -> Self {
        Self {
            span: Some(span),
            ..self
        }
    }

    pub fn in_text(self, text: &Arc<Text>) -> Problem {
        let mut diagnostic = Diagnostic::new(Severity::Error, self.code, &self.message);
        if let Some(span) = self.span {
            diagnostic = diagnostic.with_span(span);
        }
        Problem {
            limit: self.limit,
            ..Problem::new(text, diagnostic)
        }
    }

    /// For a file of which no text was read.
    pub fn in_file(self, name: &str) -> Problem {
        self.in_text(&Text::new(name, String::new()))
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::unreadable(error)
    }
}
