//! One compiled source.

use std::fmt;
use std::sync::Arc;

use crate::backend::native::Shortcut;
use crate::base::error::Error;
use crate::batch::{Batch, Direct};
use crate::compile::{Compiled, Info};
use crate::runtime::context::Context;
use crate::runtime::host::{Bound, Closures, Host};
use crate::state::Slot;
use crate::value::Value;
use crate::value::cell::Cell;

/// A compiled source. It is immutable and cheap to clone, any thread may run it, and it may outlive
/// its engine. Its code is freed with its last clone.
///
/// ```
/// use molang_jit::Engine;
///
/// let engine = Engine::new();
/// let swing = engine.compile("math.cos(q.anim_time * 180) * 80")?;
/// let time = engine.slot("query.anim_time")?;
///
/// let mut cow = engine.context();
/// cow.set(time, 1.0);
/// assert_eq!(swing.eval(&mut cow), -80.0);
/// # Ok::<(), molang_jit::Error>(())
/// ```
pub struct Program<H: Host = ()> {
    shortcut: Shortcut,
    info: Info,
    closures: Arc<Closures<H>>,
}

impl Program {
    /// Evaluates to a number, which is 0 for a result of any other kind.
    ///
    /// An evaluation that hits a limit, or a context of another engine, gives 0 and leaves an
    /// error for [`Context::take_error`].
    #[inline]
    pub fn eval(&self, context: &mut Context) -> f32 {
        self.eval_with(context, &mut ())
    }

    /// Evaluates to a value of any kind. A missing result is 0.
    ///
    /// # Errors
    ///
    /// If the evaluation hits a limit, or the context is another engine's. Assignments made
    /// before the limit stand.
    pub fn eval_value(&self, context: &mut Context) -> Result<Value, Error> {
        self.eval_value_with(context, &mut ())
    }
}

impl<H: Host> Program<H> {
    pub(crate) fn new(compiled: Arc<Compiled>, closures: Arc<Closures<H>>) -> Self {
        Self {
            shortcut: compiled.shortcut(),
            info: Info { compiled },
            closures,
        }
    }

    /// Like [`eval`](Program::eval), lending the host's state to its closures.
    #[inline]
    pub fn eval_with(&self, context: &mut Context, state: &mut H::State<'_>) -> f32 {
        match self
            .shortcut
            .run(context.stamp, &mut context.cells, &mut [])
        {
            Some(cell) if !cell.float().is_nan() => cell.float() + 0.0,
            result => {
                std::hint::cold_path();
                self.finish(result, context, state)
            }
        }
    }

    /// All that the shortcut leaves: `result` is what it gave, if it ran.
    #[inline(never)]
    fn finish(&self, result: Option<Cell>, context: &mut Context, state: &mut H::State<'_>) -> f32 {
        match result.unwrap_or_else(|| self.info.compiled.attempt(context, &mut [])) {
            Cell::RETRY => match self.evaluate(context, state) {
                Ok((cell, _)) => cell.number(),
                Err(error) => {
                    context.report(error);
                    0.0
                }
            },
            cell => cell.number(),
        }
    }

    /// Like [`eval_value`](Program::eval_value), lending the host's state to its closures.
    ///
    /// # Errors
    ///
    /// If the evaluation hits a limit, or the context is another engine's.
    pub fn eval_value_with(
        &self,
        context: &mut Context,
        state: &mut H::State<'_>,
    ) -> Result<Value, Error> {
        self.evaluate(context, state).map(|it| self.value_of(it))
    }

    /// The same, with the work that it took.
    #[cfg(feature = "play")]
    pub(crate) fn eval_counting(
        &self,
        context: &mut Context,
        state: &mut H::State<'_>,
    ) -> (Result<Value, Error>, usize) {
        let (compiled, closures) = (&self.info.compiled, &self.closures);
        // Only the generic function can tell how much it has counted.
        let (skips_body, price) = match compiled.generic.is_counted {
            true => (true, 0),
            false => (false, compiled.generic.worst_case as usize),
        };
        let mut terms = crate::compile::Terms {
            skips_body,
            ..compiled.usual_terms(context)
        };
        let outcome =
            compiled.evaluate_on(&mut terms, context, &mut [], &mut Bound { closures, state });
        (
            outcome.map(|it| self.value_of(it)),
            price + terms.work.spent(),
        )
    }

    fn value_of(&self, (cell, boxed): (Cell, Value)) -> Value {
        match cell {
            Cell::BOXED => boxed,
            cell => self.info.compiled.registry.value(cell),
        }
    }

    fn evaluate(
        &self,
        context: &mut Context,
        state: &mut H::State<'_>,
    ) -> Result<(Cell, Value), Error> {
        self.info.compiled.evaluate(
            context,
            &mut [],
            &mut Bound {
                closures: &self.closures,
                state,
            },
        )
    }

    /// A batch that runs this program over many rows. Its output is number 0.
    pub fn batch(&self) -> Batch<H> {
        Batch::new(self.info.compiled.clone(), self.closures.clone())
    }

    /// Direct calls of this program, on records that hold a number for each of these slots.
    ///
    /// # Errors
    ///
    /// If a slot is another engine's, or is there twice.
    pub fn direct(&self, fields: &[Slot]) -> Result<Direct<H>, Error> {
        Direct::new(self.batch(), fields)
    }

    /// What it reads and writes, and how it runs.
    pub fn info(&self) -> &Info {
        &self.info
    }
}

impl<H: Host> Clone for Program<H> {
    fn clone(&self) -> Self {
        Self::new(self.info.compiled.clone(), self.closures.clone())
    }
}

impl<H: Host> fmt::Debug for Program<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Program").field(&self.info).finish()
    }
}
