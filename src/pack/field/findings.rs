//! What reading a definition gathers as it goes: problems, sources and the memory taken.

use std::cell::{Cell, RefCell};

use crate::pack::assets::Source;
use crate::pack::{Json, Problems};

/// About how much memory an asset takes for each of these, besides their text.
pub(super) const ELEMENT_BYTES: usize = 16;
pub(super) const OBJECT_BYTES: usize = 64;
pub(super) const NAME_BYTES: usize = 128;
pub(super) const SOURCE_BYTES: usize = 256;

/// How a definition is read.
#[derive(Clone, Copy)]
pub(in crate::pack) struct Reading {
    /// The `memory_bytes` limit, and how much of it other assets have taken.
    pub memory_bytes: u64,
    pub taken_bytes: u64,
    /// Whether a number in quotes is listed as a source, since the game compiles it as one.
    pub lists_quoted_numbers: bool,
}

/// What reading one definition finds besides the asset.
pub(in crate::pack) struct Findings {
    pub(super) reading: Reading,
    pub problems: Problems,
    pub sources: RefCell<Vec<Source>>,
    pub bytes: Cell<u64>,
}

impl Findings {
    pub fn new(reading: Reading) -> Self {
        Self {
            reading,
            problems: Problems::default(),
            sources: RefCell::default(),
            bytes: Cell::new(0),
        }
    }

    /// Counts memory for the value at `json`. Once that has run out, all lists end.
    pub(super) fn take(&self, json: Json<'_>, bytes: usize) -> bool {
        let Reading {
            memory_bytes,
            taken_bytes,
            ..
        } = self.reading;
        let (most, before) = (memory_bytes.saturating_sub(taken_bytes), self.bytes.get());
        if before <= most {
            self.bytes.set(before + bytes as u64);
            if self.bytes.get() > most {
                let what = "the size of the definitions";
                self.problems
                    .report_limit(&json.place(), what, "memory_bytes", memory_bytes);
            }
        }
        self.bytes.get() <= most
    }
}
