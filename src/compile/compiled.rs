//! A compiled program or group: all that runs it.

use std::sync::Arc;

use foldhash::HashMap;

use super::plans::Plans;
use crate::backend::native::{Native, Shortcut};
use crate::base::fallback::Fallback;
use crate::ir::options::Options;
use crate::ir::{self, Column, Function, Shape, Target};
use crate::state::Registry;
use crate::value::cell::Cell;

/// What tries an evaluation first. The general function is always there behind it.
pub(crate) enum Body {
    /// A group's outputs and then the result, which need no code.
    Constant(Box<[Cell]>),
    Native(Native),
    Plain(Box<Function>),
    General,
}

pub(crate) struct Compiled {
    pub body: Body,
    pub registry: Arc<Registry>,
    /// How many cells a context must have.
    pub slots: usize,
    /// Whether it makes no calls and counts no work, so that running its body twice costs little.
    pub is_self_contained: bool,
    outputs: usize,
    pub general: Function,
    pub shape: Shape,
    pub options: Options,
    pub fallback: Option<Fallback>,
    pub sources: Box<[Box<str>]>,
    pub plans: Plans,
}

impl Compiled {
    pub(super) fn new(
        sources: &[&str],
        shape: Shape,
        general: Function,
        registry: &Arc<Registry>,
        options: &Options,
    ) -> Self {
        Self {
            body: Body::General,
            registry: registry.clone(),
            slots: general.slots(),
            is_self_contained: general.is_self_contained(),
            outputs: general.outputs(),
            general,
            shape,
            options: Options {
                arrays: None,
                ..*options
            },
            fallback: None,
            plans: Plans::default(),
            sources: sources.iter().map(|&source| source.into()).collect(),
        }
    }

    /// The plain function for single evaluations, or for a batch with these columns.
    pub fn specialise(&self, columns: Option<&HashMap<u32, Column>>) -> Result<Function, Fallback> {
        ir::specialise(
            &self.general,
            Target {
                registry: &self.registry,
                optimise: self.options.optimise,
                columns,
            },
        )
    }

    /// The shortest way into its native code, or one that no context passes.
    pub fn shortcut(&self) -> Shortcut {
        match &self.body {
            Body::Native(native) if self.is_self_contained => {
                native.shortcut(self.registry.stamp, self.outputs)
            }
            _ => Shortcut::none(),
        }
    }

    pub(super) fn plain(&self) -> Option<&Function> {
        match &self.body {
            Body::Plain(plain) => Some(plain),
            _ => None,
        }
    }

    /// How many numbers an evaluation takes as `this` and gives back. A program has none.
    #[inline]
    pub fn outputs(&self) -> usize {
        self.outputs
    }
}
