//! Molang taken out of a file, with the way back to where it stood.

use std::ops::Range;

use jsonc_parser::ast::StringLit;
use molang_jit::{EngineVersion, Field};

/// Sources that see the same arrays: those of one render controller, or all others in a file.
#[derive(Default)]
pub struct Scope {
    pub sources: Vec<Source>,
    /// Each array's name, and which of the sources are its elements.
    pub arrays: Vec<(String, Range<usize>)>,
}

impl Scope {
    pub(super) fn of(source: Source) -> Self {
        Self {
            sources: vec![source],
            arrays: Vec::new(),
        }
    }
}

pub struct Source {
    pub text: String,
    pub field: Field,
    /// Its own engine version, if it overrides the pack's.
    pub version: Option<EngineVersion>,
    /// Pairs of offsets, in `text` and in the file, from which the two run in step again.
    anchors: Vec<(usize, usize)>,
}

impl Source {
    /// All of a `.molang` file. Nothing says whether its value is used, so it counts as a script.
    pub(super) fn whole(file: &str) -> Self {
        Self {
            text: file.to_owned(),
            field: Field::Script,
            version: None,
            anchors: vec![(0, 0)],
        }
    }

    /// Strings of the JSON text `file`, one to a line.
    pub(super) fn joined(
        file: &str,
        lines: &[&StringLit<'_>],
        field: Field,
        version: Option<EngineVersion>,
    ) -> Self {
        let mut text: String = String::new();
        let mut anchors: Vec<(usize, usize)> = Vec::new();
        for line in lines {
            if !anchors.is_empty() {
                text.push('\n');
            }
            let mut offset: usize = line.range.start + '"'.len_utf8();
            anchors.push((text.len(), offset));
            for character in line.value.chars() {
                let written: usize = match file.as_bytes()[offset..] {
                    [b'\\', b'u', ..] => r"\u0000".len() * character.len_utf16(),
                    [b'\\', ..] => r"\n".len(),
                    _ => character.len_utf8(),
                };
                text.push(character);
                offset += written;
                if written != character.len_utf8() {
                    anchors.push((text.len(), offset));
                }
            }
        }
        Self {
            text,
            field,
            version,
            anchors,
        }
    }

    /// Where a span of `text` lies in the file.
    pub fn locate(&self, span: Range<usize>) -> Range<usize> {
        let in_file = |offset: usize| -> usize {
            let after: usize = self.anchors.partition_point(|anchor| anchor.0 <= offset);
            let (in_text, in_file): (usize, usize) = self.anchors[after - 1];
            in_file + (offset - in_text)
        };
        in_file(span.start)..in_file(span.end)
    }
}
