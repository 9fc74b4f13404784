//! An engine's names. They only grow, so a slot stays valid.

use std::sync::Arc;

use super::Tree;
use super::texts::Texts;
use crate::value::Value;
use crate::value::cell::Cell;

/// The slots that every context starts with.
pub(crate) mod reserved {
    /// The inputs of the random number generator, as raw bits.
    pub const SEED: u32 = 0;
    pub const RUN: u32 = 1;
    pub const ROW: u32 = 2;
    /// The first slot that holds a value.
    pub const THIS: u32 = 3;

    /// No source can spell a name in angle brackets.
    pub(super) const NAMES: [&str; 4] = ["<seed>", "<run>", "<row>", "this"];
}

/// What slots and cells stand for.
#[derive(Debug)]
pub(crate) struct Names {
    pub tree: Tree,
    texts: Arc<Texts>,
}

impl Names {
    pub(super) const RESERVED: usize = reserved::NAMES.len();

    pub(super) fn new(texts: Arc<Texts>) -> Self {
        let mut tree = Tree::default();
        for name in reserved::NAMES {
            tree.add(None, name);
        }
        Self { tree, texts }
    }

    pub fn value(&self, cell: Cell) -> Value {
        self.texts.value(cell)
    }
}
