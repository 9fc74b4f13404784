//! A compiled program or group: all that runs it.

use std::sync::Arc;

use foldhash::HashMap;

use super::plans::Plans;
use crate::backend::Tail;
use crate::backend::native::{Native, Shortcut};
use crate::base::fallback::Fallback;
use crate::ir::options::Options;
use crate::ir::{self, Column, Function, Inst, Outputs, Shape, Target};
use crate::math::Type;
use crate::state::Registry;
use crate::value::cell::Cell;
use crate::vector::{Binding, Port};

/// What an evaluation runs first. If that bails out, the generic function runs.
pub(crate) enum Body {
    /// A group's outputs and then the result, which need no code.
    Constant(Box<[Cell]>),
    Native(Native),
    Specialised(Box<Function>),
    Generic,
}

pub(crate) struct Compiled {
    pub body: Body,
    pub registry: Arc<Registry>,
    /// How many cells a context must have.
    pub slots: usize,
    /// Whether it makes no calls and counts no work, so that running its body twice costs little.
    pub is_self_contained: bool,
    outputs: usize,
    /// Whether any of a group's sources may give something other than a number.
    may_output_text: bool,
    pub generic: Function,
    pub shape: Shape,
    pub options: Options,
    pub fallback: Option<Fallback>,
    pub sources: Box<[Box<str>]>,
    pub plans: Plans,
    pub tail: Tail,
}

impl Compiled {
    pub(super) fn new(
        sources: &[&str],
        shape: Shape,
        generic: Function,
        registry: &Arc<Registry>,
        options: &Options,
    ) -> Self {
        let is_number = |reg: ir::Reg| generic.types[reg.index()] == Type::Number;
        let may_be_text =
            |inst: &Inst| matches!(*inst, Inst::Output(_, value) if !is_number(value));
        Self {
            may_output_text: generic.insts.iter().any(may_be_text),
            body: Body::Generic,
            registry: registry.clone(),
            slots: generic.slots(),
            is_self_contained: generic.is_self_contained(),
            outputs: generic.outputs(),
            generic,
            shape,
            options: Options {
                arrays: None,
                ..*options
            },
            fallback: None,
            plans: Plans::default(),
            tail: Tail::Masked,
            sources: sources.iter().map(|&source| source.into()).collect(),
        }
    }

    /// The specialised function for single evaluations, or for a batch with these columns.
    pub fn specialise(&self, columns: Option<&HashMap<u32, Column>>) -> Result<Function, Fallback> {
        self.specialise_for(columns, Outputs::Numbers)
    }

    pub(super) fn specialise_for(
        &self,
        columns: Option<&HashMap<u32, Column>>,
        outputs: Outputs,
    ) -> Result<Function, Fallback> {
        let target = Target {
            registry: &self.registry,
            optimise: self.options.optimise,
            columns,
            outputs,
            room: self.registry.limits.native_instructions,
        };
        ir::specialise(&self.generic, target)
    }

    /// What a group's outputs must be for a batch with these columns.
    pub fn outputs_for(&self, bindings: &[Binding]) -> Outputs {
        let takes_cells = |binding: &Binding| {
            matches!(binding.port(), Port::Output(_)) && !binding.column().numbers
        };
        match self.may_output_text && bindings.iter().any(takes_cells) {
            true => Outputs::Cells,
            false => Outputs::Numbers,
        }
    }

    /// The shortest way into its native code, or one that always declines.
    pub fn shortcut(&self) -> Shortcut {
        match &self.body {
            Body::Native(native) if self.is_self_contained => {
                native.shortcut(self.registry.stamp, self.outputs)
            }
            _ => Shortcut::none(),
        }
    }

    pub(super) fn specialised(&self) -> Option<&Function> {
        match &self.body {
            Body::Specialised(specialised) => Some(specialised),
            _ => None,
        }
    }

    /// How many numbers an evaluation takes as `this` and gives back. A program has none.
    #[inline]
    pub fn outputs(&self) -> usize {
        self.outputs
    }
}
