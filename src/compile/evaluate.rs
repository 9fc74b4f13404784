//! One evaluation: the specialised code first, and the generic function if that bails out.

use super::{Body, Compiled};
use crate::backend::interpreter::{Memory, run_generic, run_specialised};
use crate::base::error::Error;
use crate::base::work::Work;
use crate::ir::Outputs;
use crate::runtime::calls::{Calls, World};
use crate::runtime::context::Context;
use crate::state::{Overflow, foreign};
use crate::value::Value;
use crate::value::cell::Cell;

/// The result's cell, and its value if that is boxed.
pub(crate) type Outcome = Result<(Cell, Value), Error>;

/// What an evaluation may spend, and how it must run.
pub(crate) struct Terms {
    /// Only the generic function takes from it. Native code has the engine's limit built in.
    pub work: Work,
    pub outputs: Outputs,
    pub skips_body: bool,
    /// The row number that closures over columns receive.
    pub row: u32,
}

/// The parts of a context that an evaluation changes, but for its journal.
struct State<'a> {
    cells: &'a mut [Cell],
    overflow: &'a mut Overflow,
    spill: &'a mut Vec<Cell>,
}

impl Compiled {
    /// Checks that the context is this engine's, and makes it large enough.
    #[inline]
    pub(crate) fn admit(&self, context: &mut Context) -> Result<(), Error> {
        if context.stamp != self.registry.stamp {
            return Err(foreign("context"));
        }
        if context.cells.len() < self.slots {
            context.grow();
        }
        Ok(())
    }

    /// Evaluates, if that needs no host and does not bail out. Otherwise gives [`Cell::RETRY`],
    /// having changed nothing, and [`evaluate`](Self::evaluate) must run.
    #[inline]
    pub(crate) fn attempt(&self, context: &mut Context, outputs: &mut [f32]) -> Cell {
        let fits = context.stamp == self.registry.stamp && context.cells.len() >= self.slots;
        match fits && self.is_self_contained {
            true => self.run_body(&mut context.cells, outputs, &mut context.spill, None),
            false => Cell::RETRY,
        }
    }

    /// `outputs` has the right length.
    pub(crate) fn evaluate(
        &self,
        context: &mut Context,
        outputs: &mut [f32],
        world: &mut dyn World,
    ) -> Outcome {
        self.evaluate_on(&mut self.usual_terms(context), context, outputs, world)
    }

    #[inline]
    pub(crate) fn usual_terms(&self, context: &Context) -> Terms {
        Terms {
            work: Work::new(self.registry.limits.work),
            outputs: Outputs::Numbers,
            skips_body: false,
            row: context.row(),
        }
    }

    #[inline]
    pub(crate) fn evaluate_on(
        &self,
        terms: &mut Terms,
        context: &mut Context,
        outputs: &mut [f32],
        world: &mut dyn World,
    ) -> Outcome {
        self.admit(context)?;
        let state = State {
            cells: &mut context.cells,
            overflow: &mut context.overflow,
            spill: &mut context.spill,
        };
        let mut calls = Calls::new(&self.registry, world, &mut context.journal);
        calls.row = terms.row;
        let result = match terms.skips_body {
            true => Cell::RETRY,
            false => self.run_body(state.cells, outputs, state.spill, Some(&mut calls)),
        };
        match result {
            Cell::RETRY => self.run_generic(terms, state, outputs, &mut calls),
            result => Ok((result, Value::Missing)),
        }
    }

    /// Evaluates in the generic function alone, which first replays the calls made so far.
    pub(crate) fn deoptimise(
        &self,
        terms: &mut Terms,
        context: &mut Context,
        outputs: &mut [f32],
        calls: &mut Calls,
    ) -> Outcome {
        self.admit(context)?;
        let state = State {
            cells: &mut context.cells,
            overflow: &mut context.overflow,
            spill: &mut context.spill,
        };
        calls.row = terms.row;
        self.run_generic(terms, state, outputs, calls)
    }

    fn run_generic(
        &self,
        terms: &mut Terms,
        state: State,
        outputs: &mut [f32],
        calls: &mut Calls,
    ) -> Outcome {
        let memory = Memory {
            slots: state.cells,
            outputs,
            spill: state.spill,
            work: &mut terms.work,
        };
        run_generic(&self.generic, memory, state.overflow, terms.outputs, calls)
            .inspect_err(|_| outputs.fill(0.0))
    }

    #[inline]
    fn run_body(
        &self,
        slots: &mut [Cell],
        outputs: &mut [f32],
        spill: &mut Vec<Cell>,
        calls: Option<&mut Calls>,
    ) -> Cell {
        match &self.body {
            Body::Native(native) => native.run(slots, outputs, calls),
            Body::Specialised(specialised) => {
                let memory = Memory {
                    slots,
                    outputs,
                    spill,
                    work: &mut Work::new(self.registry.limits.work),
                };
                run_specialised(specialised, memory, calls)
            }
            Body::Constant(cells) => {
                outputs
                    .iter_mut()
                    .zip(cells)
                    .for_each(|(output, cell)| *output = cell.number());
                cells[cells.len() - 1]
            }
            Body::Generic => Cell::RETRY,
        }
    }
}
