//! Messages about a place in a source, and how they are shown.

use std::fmt;
use std::ops::Range;

use annotate_snippets::renderer::{DEFAULT_LINE_NUM_STYLE, Style};
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::text::is_printable;

/// The most characters shown of a name in a message.
const NAME_WIDTH: usize = 48;
/// The most characters shown of a message, a hint or a path.
const TEXT_WIDTH: usize = 1000;
/// The most characters shown of a source line: before the span, inside it and after it.
const MARGIN_WIDTH: usize = 48;
const ELLIPSIS: &str = "...";

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// The source cannot be used.
    Error,
    /// The source compiles, but may not do what its author meant.
    Warning,
}

/// An error or a warning, with its place in the source.
///
/// Its text is safe to print: control characters from the source are replaced. It displays as the
/// message and hint alone; [`render`](Self::render) adds the source line.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    severity: Severity,
    code: &'static str,
    message: String,
    help: Option<String>,
    span: Option<Range<usize>>,
}

impl Diagnostic {
    pub(crate) fn new(severity: Severity, code: &'static str, message: &str) -> Self {
        Self {
            severity,
            code,
            message: one_line(message, TEXT_WIDTH),
            help: None,
            span: None,
        }
    }

    pub(crate) fn with_help(mut self, help: &str) -> Self {
        self.help = Some(one_line(help, TEXT_WIDTH));
        self
    }

    /// Whether this is an error or a warning.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// A stable name: `syntax`, `limit`, `budget` or `usage` for an error, or the name of a lint.
    pub fn code(&self) -> &'static str {
        self.code
    }

    /// What is wrong, in one line. The wording may change between releases.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// How it might be fixed.
    pub fn help(&self) -> Option<&str> {
        self.help.as_deref()
    }

    /// The bytes of the source that it is about.
    pub fn span(&self) -> Option<Range<usize>> {
        self.span.clone()
    }

    /// Moves it, for instance into the JSON file that the expression came from.
    #[must_use]
    pub fn with_span(mut self, span: Range<usize>) -> Self {
        self.span = Some(span);
        self
    }

    /// Changes its severity, for instance to deny a lint.
    #[must_use]
    pub fn with_severity(mut self, severity: Severity) -> Self {
        self.severity = severity;
        self
    }

    /// Draws it in rustc's style, with no final newline.
    ///
    /// `source` is the text that the span points into, and `origin` its name, such as a path.
    /// `coloured` adds ANSI styles. A long line is cut to the part around the span, and a span that
    /// does not fit `source` is moved to the nearest place that does.
    pub fn render(&self, source: &str, origin: Option<&str>, coloured: bool) -> String {
        self.render_at(source, None, origin, coloured)
    }

    /// If `source` is only a part of a file, `start` is the span's line and column in all of it.
    pub(crate) fn render_at(
        &self,
        source: &str,
        start: Option<(usize, usize)>,
        origin: Option<&str>,
        coloured: bool,
    ) -> String {
        let level: Level<'_> = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let mut excerpt = self.span().map(|span| Excerpt::new(source, span));
        if let (Some(excerpt), Some(start)) = (&mut excerpt, start) {
            (excerpt.line, excerpt.column) = start;
        }
        let mut group = Group::with_title(level.primary_title(&self.message).id(self.code));
        if let Some(excerpt) = &excerpt {
            group = group.element(
                Snippet::source(&excerpt.text)
                    .line_start(excerpt.line)
                    .annotation(AnnotationKind::Primary.span(excerpt.marked.clone())),
            );
        }
        if let Some(help) = &self.help {
            group = group.element(Level::HELP.message(help));
        }
        let (renderer, gutter): (Renderer, Style) = if coloured {
            (Renderer::styled(), DEFAULT_LINE_NUM_STYLE)
        } else {
            (Renderer::plain(), Style::new())
        };
        // Wide enough that the excerpt is never cut a second time.
        let mut rendered = renderer.term_width(TEXT_WIDTH).render(&[group]);

        // We write this line ourselves: the renderer would count the column from where the excerpt was cut.
        if let Some(origin) = origin {
            let (indent, place): (usize, String) = match excerpt {
                Some(Excerpt { line, column, .. }) => {
                    (line.to_string().len(), format!(":{line}:{column}"))
                }
                None => (1, String::new()),
            };
            let origin = one_line(origin, TEXT_WIDTH);
            let title_end = rendered.find('\n').unwrap_or(rendered.len());
            rendered.insert_str(
                title_end,
                &format!("\n{:indent$}{gutter}-->{gutter:#} {origin}{place}", ""),
            );
        }
        rendered
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.help
            .iter()
            .try_for_each(|help| write!(f, "\nhelp: {help}"))
    }
}

/// The line on which a span starts, cut short and made printable.
struct Excerpt {
    text: String,
    marked: Range<usize>,
    line: usize,
    column: usize,
}

impl Excerpt {
    fn new(source: &str, span: Range<usize>) -> Self {
        let start = source.floor_char_boundary(span.start);
        let (above, before) = {
            let head: &str = source[..start].trim_start_matches('\u{feff}');
            head.split_at(head.rfind('\n').map_or(0, |newline| newline + 1))
        };
        let rest = source[start..].lines().next().unwrap_or("");
        let (inside, after) =
            rest.split_at(rest.ceil_char_boundary(span.end.saturating_sub(start)));

        let shown = before.trim_start_matches([' ', '\t']);
        let mut text = match shown.char_indices().nth_back(MARGIN_WIDTH) {
            Some((cut, _)) => ELLIPSIS.to_owned() + &one_line(&shown[cut..], usize::MAX),
            None => one_line(shown, usize::MAX),
        };
        let mark = text.len();
        text += &one_line(inside, MARGIN_WIDTH);
        let marked = mark..text.len();
        text += &one_line(after, MARGIN_WIDTH);
        Self {
            text,
            marked,
            line: count_newlines(above) + 1,
            column: before.chars().count() + 1,
        }
    }
}

/// It counts in `u8`s, which vectorises. That matters, since a large file is scanned once for each of its diagnostics.
fn count_newlines(text: &str) -> usize {
    let in_chunk = |chunk: &[u8]| {
        chunk
            .iter()
            .map(|&byte| u8::from(byte == b'\n'))
            .sum::<u8>()
    };
    text.as_bytes()
        .chunks(128)
        .map(in_chunk)
        .map(usize::from)
        .sum()
}

/// A name or other piece of source in backticks, shortened if it is long.
pub(crate) fn quoted(text: &str) -> String {
    format!("`{}`", one_line(text, NAME_WIDTH))
}

/// The first `width` characters of `text` on one line. One character stands for each that is not
/// printable, so that columns stay where they are in the file.
fn one_line(text: &str, width: usize) -> String {
    let stand_in = |character: char| match character {
        '\t' | '\n' | '\r' => ' ',
        _ if is_printable(character) => character,
        _ => char::REPLACEMENT_CHARACTER,
    };
    let mut characters = text.chars();
    let mut shown: String = characters.by_ref().take(width).map(stand_in).collect();
    if characters.next().is_some() {
        shown += ELLIPSIS;
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(span: Range<usize>) -> Diagnostic {
        Diagnostic::new(Severity::Warning, "code", "message").with_span(span)
    }

    #[test]
    fn a_rendering_names_the_file_line_and_column() {
        let source = "{\r\n\t\"é\": \"q.foo\"\r\n}";
        let rendered = at(11..16)
            .with_help("hint")
            .render(source, Some("a.json"), false);
        insta::assert_snapshot!(rendered, @r#"
        warning[code]: message
         --> a.json:2:8
          |
        2 | "é": "q.foo"
          |       ^^^^^
          |
          = help: hint
        "#);
    }

    #[test]
    fn any_span_renders() {
        for source in ["", "\n", "\u{feff}é\r\n\n漢\u{301}\t\u{1b}\r", "  \u{301}"] {
            let places = || (0..source.len() + 2).chain([usize::MAX]);
            for (start, end) in places().flat_map(|a| places().map(move |b| (a, b))) {
                let rendered = at(start..end).render(source, Some(""), false);
                assert!(rendered.starts_with("warning[code]: message"));
            }
        }
    }

    #[test]
    fn a_long_line_is_cut_and_keeps_its_column() {
        let rendered = at(500_000..900_000).render(&"x".repeat(1 << 20), Some("a"), false);
        assert!(
            rendered.contains("a:1:500001") && rendered.len() < 500,
            "{rendered}"
        );
    }

    #[test]
    fn control_characters_never_reach_the_output() {
        let text = "\0\u{7}\u{1b}[2J\r\u{7f}\u{9b}\u{202e}\u{2066}x";
        let diagnostic = Diagnostic::new(Severity::Error, "code", text).with_help(text);
        let rendered = diagnostic.with_span(2..9).render(text, Some(text), false);
        assert!(
            rendered
                .chars()
                .all(|c| matches!(c, '\n' | ' '..='~' | '\u{fffd}'))
        );
    }
}
