//! Many sources compiled to one function.

use std::fmt;
use std::sync::Arc;

use crate::backend::native::Shortcut;
use crate::base::error::{Error, ErrorKind};
use crate::batch::{Batch, Direct};
use crate::compile::{Compiled, Info};
use crate::runtime::context::Context;
use crate::runtime::host::{Bound, Closures, Host};
use crate::state::Slot;
use crate::value::cell::Cell;

/// Sources that run together, such as an animation's channels or a particle's fields, each giving
/// a number.
///
/// They run in order and see earlier ones' assignments. Each has its own temporaries, and work
/// that they repeat is done once. Like a [`Program`](crate::Program), a group is immutable and
/// cheap to clone.
///
/// ```
/// use molang_jit::{Engine, Options};
///
/// let engine = Engine::new();
/// let channels = ["v.swing = math.cos(q.anim_time) * 80", "-v.swing", "this + 1"];
/// let walk = engine.compile_group(channels, &Options::new())?;
///
/// let mut pose = [0.0, 0.0, 5.0];
/// walk.eval_into(&mut engine.context(), &mut pose)?;
/// assert_eq!(pose, [80.0, -80.0, 6.0]);
/// # Ok::<(), molang_jit::Error>(())
/// ```
#[doc(alias("kernel fusion", "multiple outputs"))]
pub struct Group<H: Host = ()> {
    shortcut: Shortcut,
    info: Info,
    closures: Arc<Closures<H>>,
}

impl Group {
    /// Evaluates every source. Each element of `outputs` goes in as its source's `this`, and comes
    /// out as its result.
    ///
    /// # Errors
    ///
    /// If `outputs` has the wrong length or the context is another engine's; nothing changes then.
    /// If the evaluation hits a limit; every output is 0 then.
    #[inline]
    pub fn eval_into(&self, context: &mut Context, outputs: &mut [f32]) -> Result<(), Error> {
        self.eval_into_with(context, outputs, &mut ())
    }
}

impl<H: Host> Group<H> {
    pub(crate) fn new(compiled: Arc<Compiled>, closures: Arc<Closures<H>>) -> Self {
        Self {
            shortcut: compiled.shortcut(),
            info: Info { compiled },
            closures,
        }
    }

    /// Like [`eval_into`](Group::eval_into), lending the host's state to its closures.
    ///
    /// # Errors
    ///
    /// As for `eval_into`.
    #[inline]
    pub fn eval_into_with(
        &self,
        context: &mut Context,
        outputs: &mut [f32],
        state: &mut H::State<'_>,
    ) -> Result<(), Error> {
        match self
            .shortcut
            .run(context.stamp, &mut context.cells, outputs)
        {
            Some(result) if !result.float().is_nan() => Ok(()),
            result => {
                std::hint::cold_path();
                self.finish(result, context, outputs, state)
            }
        }
    }

    /// All that the shortcut leaves: `result` is what it gave, if it ran.
    #[inline(never)]
    fn finish(
        &self,
        result: Option<Cell>,
        context: &mut Context,
        outputs: &mut [f32],
        state: &mut H::State<'_>,
    ) -> Result<(), Error> {
        if outputs.len() != self.outputs() {
            let message = format!(
                "the group has {} outputs, but the slice has {}",
                self.outputs(),
                outputs.len()
            );
            return Err(Error::new(ErrorKind::Usage, message));
        }
        if result.unwrap_or_else(|| self.info.compiled.attempt(context, outputs)) == Cell::RETRY {
            self.info.compiled.evaluate(
                context,
                outputs,
                &mut Bound {
                    closures: &self.closures,
                    state,
                },
            )?;
        }
        Ok(())
    }

    /// How many sources, and so outputs, it has.
    pub fn outputs(&self) -> usize {
        self.info.compiled.outputs()
    }

    /// A batch that runs this group over many rows.
    pub fn batch(&self) -> Batch<H> {
        Batch::new(self.info.compiled.clone(), self.closures.clone())
    }

    /// Direct calls of this group, on records that hold a number for each of these slots.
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

impl<H: Host> Clone for Group<H> {
    fn clone(&self) -> Self {
        Self::new(self.info.compiled.clone(), self.closures.clone())
    }
}

impl<H: Host> fmt::Debug for Group<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Group").field(&self.info).finish()
    }
}
