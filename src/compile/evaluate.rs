//! One evaluation: the fast body first, and the general function if that gives up.

use super::{Body, Compiled};
use crate::backend::interpreter::{Memory, run_general, run_plain};
use crate::base::error::Error;
use crate::runtime::calls::{Calls, World};
use crate::runtime::context::Context;
use crate::state::foreign;
use crate::value::Value;
use crate::value::cell::Cell;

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

    /// Evaluates, if that takes no host and nothing goes amiss. Otherwise gives [`Cell::RETRY`],
    /// having changed nothing, and [`evaluate`](Self::evaluate) must run.
    #[inline]
    pub(crate) fn attempt(&self, context: &mut Context, outputs: &mut [f32]) -> Cell {
        let fits: bool = context.stamp == self.registry.stamp && context.cells.len() >= self.slots;
        match fits && self.is_self_contained {
            true => self.run_body(&mut context.cells, outputs, &mut context.spill, None),
            false => Cell::RETRY,
        }
    }

    /// Gives the result's cell, and its value if that is boxed. `outputs` has the right length.
    pub(crate) fn evaluate(
        &self,
        context: &mut Context,
        outputs: &mut [f32],
        world: &mut dyn World,
    ) -> Result<(Cell, Value), Error> {
        self.admit(context)?;
        let Context {
            cells,
            overflow,
            journal,
            spill,
            ..
        } = context;
        let mut calls: Calls = Calls::new(&self.registry, world, journal);
        match self.run_body(cells, outputs, spill, Some(&mut calls)) {
            Cell::RETRY => {
                let memory: Memory = Memory {
                    slots: cells,
                    outputs,
                    spill,
                    work: self.registry.limits.work,
                };
                run_general(&self.general, memory, overflow, &mut calls)
                    .inspect_err(|_| outputs.fill(0.0))
            }
            result => Ok((result, Value::Missing)),
        }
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
            Body::Plain(plain) => run_plain(
                plain,
                Memory {
                    slots,
                    outputs,
                    spill,
                    work: self.registry.limits.work,
                },
                calls,
            ),
            Body::Constant(cells) => {
                outputs
                    .iter_mut()
                    .zip(cells)
                    .for_each(|(output, cell)| *output = cell.number());
                cells[cells.len() - 1]
            }
            Body::General => Cell::RETRY,
        }
    }
}
