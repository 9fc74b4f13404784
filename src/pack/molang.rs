//! Molang taken out of a file, with the way back to where it stood.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::file::File;
use super::json::Json;
use super::problem::{Place, Problem, Text};
use super::tree::Shape;
use super::version;
use crate::base::diagnostic::Diagnostic;
use crate::base::dialect::{Dialect, EngineVersion};
use crate::ir::options::Options;
use crate::syntax::catalogue::Query;

/// One source from a pack, which knows its engine version and its place.
#[derive(Clone)]
pub struct Molang {
    file: Arc<Text>,
    text: String,
    constant: Option<f32>,
    version: EngineVersion,
    /// Pairs of offsets, in `text` and in the file, from which the two run in step again.
    anchors: Vec<(u32, u32)>,
}

impl Json<'_> {
    /// The Molang of a slot that holds a string, a number, a boolean or
    /// `{"expression": "…", "version": 6}`.
    pub fn molang(self) -> Option<Molang> {
        Molang::joined([self])
    }

    /// As [`molang`](Self::molang), but the lines of an array are joined into one source too.
    pub fn script(self) -> Option<Molang> {
        Molang::joined(self.one_or_many())
    }

    pub(super) fn holds_molang(self) -> bool {
        let shape = self.expression().shape();
        !matches!(shape, Shape::Null | Shape::Array | Shape::Object)
    }

    /// What a slot holds, without the object that gives it a version.
    pub(super) fn expression(self) -> Self {
        self.get("expression").unwrap_or(self)
    }
}

impl Molang {
    /// The source, ready to compile.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Its value, if it was written as a JSON number or boolean.
    pub fn constant(&self) -> Option<f32> {
        self.constant
    }

    /// Its own `version` if it has one, or else [its file's](File::engine_version).
    pub fn engine_version(&self) -> EngineVersion {
        self.version
    }

    /// How the game reads it: in the `bedrock` dialect, at its engine version.
    pub fn options(&self) -> Options {
        let options = Options::new().dialect(Dialect::Bedrock);
        options.engine_version(self.version)
    }

    /// Where a span of the source lies in the file's [text](File::text).
    pub fn locate(&self, span: Range<usize>) -> Range<usize> {
        let in_file = |offset: usize| {
            let offset = self.text.floor_char_boundary(offset) as u32;
            let after = self.anchors.partition_point(|anchor| anchor.0 <= offset);
            let (in_text, in_file) = self.anchors[after - 1];
            (in_file + (offset - in_text)) as usize
        };
        in_file(span.start)..in_file(span.end)
    }

    /// Moves a diagnostic about the source into the file. One with no span marks all of the source.
    pub fn problem(&self, diagnostic: &Diagnostic) -> Problem {
        let span = diagnostic.span().unwrap_or(0..self.text.len());
        self.place_of(span).problem(diagnostic.clone())
    }

    pub(crate) fn place(&self) -> Place {
        self.place_of(0..self.text.len())
    }

    pub(crate) fn place_of(&self, span: Range<usize>) -> Place {
        Place {
            text: self.file.clone(),
            span: self.locate(span),
        }
    }

    /// Mojang's manual writes `global.key_frame_lerp_time`, with an old name for the namespace of
    /// queries. A space makes up for the shorter word, so that nothing moves.
    pub(super) fn with_global_as_query(mut self) -> Self {
        let is_in_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '.');
        let (mut offset, mut is_in_string, mut starts) = (0, false, Vec::new());
        for piece in self.text.split_inclusive(|c| !is_in_name(c)) {
            let mut steps = piece.trim_end_matches(|c| !is_in_name(c)).split('.');
            let is_global = steps
                .next()
                .is_some_and(|it| it.eq_ignore_ascii_case("global"));
            if is_global && !is_in_string && steps.next().and_then(Query::find).is_some() {
                starts.push(offset);
            }
            offset += piece.len();
            is_in_string ^= piece.ends_with('\'');
        }
        for start in starts {
            self.text
                .replace_range(start..start + "global".len(), " query");
        }
        self
    }

    /// All of a `.molang` file.
    pub(super) fn whole(file: &File) -> Self {
        Self {
            text: file.text().to_owned(),
            anchors: vec![(0, 0)],
            ..Self::empty(file)
        }
    }

    /// Each line as a source of its own.
    pub(super) fn lines(&self) -> impl Iterator<Item = Self> {
        let mut end = 0;
        self.text.split_inclusive('\n').map(move |line| {
            let start = end;
            end += line.len();
            let after = self
                .anchors
                .partition_point(|anchor| anchor.0 as usize <= start);
            let inside = self.anchors[after..]
                .iter()
                .take_while(|anchor| anchor.0 as usize <= end);
            let first = (0, self.locate(start..start).start as u32);
            let moved = inside.map(|anchor| (anchor.0 - start as u32, anchor.1));
            Self {
                file: self.file.clone(),
                text: line.to_owned(),
                anchors: [first].into_iter().chain(moved).collect(),
                ..*self
            }
        })
    }

    /// The slots that hold Molang, one to a line, if there are any. The first `version` counts.
    pub(super) fn joined<'a>(slots: impl IntoIterator<Item = Json<'a>>) -> Option<Self> {
        let mut joined: Option<Self> = None;
        let mut own_version = None;
        for slot in slots.into_iter().filter(|slot| slot.holds_molang()) {
            own_version = own_version.or_else(|| version::of_expression(slot));
            let joined = joined.get_or_insert_with(|| Self::empty(slot.file));
            joined.push(slot.expression());
            joined.version = own_version.unwrap_or(joined.version);
        }
        joined
    }

    fn empty(file: &File) -> Self {
        Self {
            file: file.text.clone(),
            text: String::new(),
            constant: None,
            version: file.engine_version(),
            anchors: Vec::new(),
        }
    }

    fn push(&mut self, line: Json<'_>) {
        if self.anchors.is_empty() {
            self.constant = line.as_f32().or(line.as_bool().map(f32::from));
        } else {
            self.constant = None;
            self.text.push('\n');
        }
        let is_quoted = line.as_str().is_some();
        let value = line.as_str().unwrap_or(line.written());
        let mut offset = line.span().start + usize::from(is_quoted);
        self.anchor(offset);
        if line.shape() != Shape::Escaped {
            return self.text.push_str(value);
        }
        for character in value.chars() {
            let written = match line.file.text().as_bytes()[offset..] {
                [b'\\', b'u', ..] => r"\u0000".len() * character.len_utf16(),
                [b'\\', ..] => r"\n".len(),
                _ => character.len_utf8(),
            };
            self.text.push(character);
            offset += written;
            if written != character.len_utf8() {
                self.anchor(offset);
            }
        }
    }

    fn anchor(&mut self, offset: usize) {
        self.anchors.push((self.text.len() as u32, offset as u32));
    }
}

impl fmt::Debug for Molang {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Molang").field(&self.text).finish()
    }
}
