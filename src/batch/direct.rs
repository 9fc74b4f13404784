//! Single calls that read a host's record in place.

use std::fmt;

use super::Batch;
use super::columns::binding;
use crate::backend::native::{self, RecordCall};
use crate::base::error::{Error, ErrorKind};
use crate::ir::options::Backend;
use crate::ir::{Guard, Shape};
use crate::runtime::context::Context;
use crate::runtime::host::Host;
use crate::state::Slot;
use crate::vector::{Binding, Port};

/// Calls a program or a group on one record at a time, for a host that keeps a struct for each
/// entity. Native code reads the record in place, which is quicker than filling a [`Context`].
///
/// Each call is a run of one row of a [`Batch`]: names that are not in the record come from
/// [`context_mut`](Self::context_mut), and what it assigns lasts only for that call.
///
/// ```
/// use molang_jit::Engine;
///
/// let engine = Engine::new();
/// let swing = engine.compile("math.cos(q.anim_time * 180) * q.ground_speed")?;
/// let mut swing = swing.direct(&[engine.slot("q.anim_time")?, engine.slot("q.ground_speed")?])?;
/// assert_eq!(swing.call(&[1.0, 80.0]), -80.0);
/// # Ok::<(), molang_jit::Error>(())
/// ```
#[doc(alias("AoS", "array of structs"))]
pub struct Direct<H: Host = ()> {
    /// The context's cells are moved into it for as long as they are known to pass the guards.
    code: RecordCall,
    guards: Vec<Guard>,
    /// Has the context, and runs whatever the native code does not.
    batch: Batch<H>,
    fields: Vec<Slot>,
    outputs: Vec<f32>,
}

impl Direct {
    /// Gives a program's result. For a group it gives the first output, with every `this` as 0.
    ///
    /// A record of the wrong length, or an evaluation that hits a limit, gives 0 and leaves an error
    /// for the context's [`take_error`](Context::take_error).
    #[inline]
    pub fn call(&mut self, record: &[f32]) -> f32 {
        self.call_with(record, &mut ())
    }

    /// Gives a group's outputs, each of which goes in as its source's `this`, or a program's one result.
    ///
    /// # Errors
    ///
    /// If `record` or `outputs` has the wrong length; nothing changes then. If the evaluation hits
    /// a limit; every output is 0 then.
    #[inline]
    pub fn call_into(&mut self, record: &[f32], outputs: &mut [f32]) -> Result<(), Error> {
        self.call_into_with(record, outputs, &mut ())
    }
}

impl<H: Host> Direct<H> {
    pub(crate) fn new(batch: Batch<H>, fields: &[Slot]) -> Result<Self, Error> {
        let compiled = &batch.compiled;
        let slots: Vec<u32> = fields
            .iter()
            .map(|&field| compiled.registry.index(field))
            .collect::<Result<_, _>>()?;
        let inputs = slots
            .iter()
            .map(|&slot| binding::<f32>(Port::Slot(slot), false));
        let outputs =
            (0..compiled.results() as u32).map(|output| binding::<f32>(Port::Output(output), true));
        let bindings: Vec<Binding> = inputs.chain(outputs).collect();
        compiled.check_ports(&bindings)?;

        let flat = compiled
            .generates_code()
            .then(|| compiled.flatten(&bindings).ok())
            .flatten();
        let (options, limits) = (&compiled.options, &compiled.registry.limits);
        let code = flat.as_ref().and_then(|flat| {
            native::compile_record(flat, &slots, compiled.generic.draws, options, limits)
        });
        if code.is_none() {
            compiled.plan(&bindings)?;
        }
        let guards = flat.into_iter().flat_map(|flat| flat.guards);
        Ok(Self {
            code: code.unwrap_or_else(RecordCall::none),
            guards: guards
                .filter(|guard| !slots.contains(&guard.slot))
                .collect(),
            fields: fields.to_vec(),
            outputs: vec![0.0; compiled.results()],
            batch,
        })
    }

    /// The values of every name that is not in the record, and the seed of the random numbers.
    pub fn context_mut(&mut self) -> &mut Context {
        self.code.return_cells(&mut self.batch.context.cells);
        self.batch.context_mut()
    }

    /// Takes the context's error. Unlike `context_mut`, this keeps the native code ready.
    #[cfg(feature = "capi")]
    #[inline]
    pub(crate) fn take_error(&mut self) -> Option<Error> {
        self.batch.context.take_error()
    }

    /// [`Backend::Jit`] if native code reads the record in place. Otherwise each call is a whole run
    /// of a batch, which is several times slower.
    pub fn backend(&self) -> Backend {
        match self.code.exists() {
            true => Backend::Jit,
            false => Backend::Interpreter,
        }
    }

    /// Like [`call`](Direct::call), lending the host's state to its closures.
    #[inline]
    pub fn call_with(&mut self, record: &[f32], state: &mut H::State<'_>) -> f32 {
        let result = self.code.result(record);
        if result.is_nan() {
            std::hint::cold_path();
            self.call_slowly(record, state)
        } else {
            result
        }
    }

    /// Like [`call_into`](Direct::call_into), lending the host's state to its closures.
    ///
    /// # Errors
    ///
    /// As for `call_into`.
    #[inline]
    pub fn call_into_with(
        &mut self,
        record: &[f32],
        outputs: &mut [f32],
        state: &mut H::State<'_>,
    ) -> Result<(), Error> {
        if self.code.outputs(record, outputs) {
            return Ok(());
        }
        std::hint::cold_path();
        self.call_into_slowly(record, outputs, state)
    }

    #[inline(never)]
    fn call_slowly(&mut self, record: &[f32], state: &mut H::State<'_>) -> f32 {
        let mut outputs = std::mem::take(&mut self.outputs);
        outputs.clear();
        outputs.resize(self.batch.compiled.results(), 0.0);
        if let Err(error) = self.call_into_slowly(record, &mut outputs, state) {
            self.batch.context.report(error);
        }
        self.outputs = outputs;
        self.outputs.first().copied().unwrap_or(0.0)
    }

    #[inline(never)]
    fn call_into_slowly(
        &mut self,
        record: &[f32],
        outputs: &mut [f32],
        state: &mut H::State<'_>,
    ) -> Result<(), Error> {
        let Batch {
            compiled, context, ..
        } = &mut self.batch;
        for (what, given, wanted) in [
            ("record", record.len(), self.fields.len()),
            ("slice of outputs", outputs.len(), compiled.results()),
        ] {
            if given != wanted {
                return Err(Error::new(
                    ErrorKind::Usage,
                    format!("the {what} has {given} numbers, but must have {wanted}"),
                ));
            }
        }
        if self.code.exists() && !self.code.has_cells() {
            compiled.admit(context)?;
            if self.guards.iter().all(|guard| guard.holds(&context.cells)) {
                self.code.take_cells(&mut context.cells);
            }
        }
        let has_run = match compiled.shape {
            Shape::Program => {
                outputs[0] = self.code.result(record);
                !outputs[0].is_nan()
            }
            Shape::Group => self.code.outputs(record, outputs),
        };
        if has_run {
            return Ok(());
        }
        self.code.return_cells(&mut context.cells);
        let mut rows = self.batch.rows(1);
        for (&slot, field) in self.fields.iter().zip(record) {
            rows = rows.column(slot, std::slice::from_ref(field));
        }
        for (index, output) in outputs.iter_mut().enumerate() {
            rows = rows.output(index, std::slice::from_mut(output));
        }
        rows.run_with(state, |_, _| {})
    }
}

impl<H: Host> fmt::Debug for Direct<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Direct")
            .field("sources", &self.batch.compiled.sources)
            .field("fields", &self.fields)
            .finish_non_exhaustive()
    }
}
