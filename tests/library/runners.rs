//! The back ends, behind one face, so that a test runs on them all.

use molang_jit::{Backend, Cell, Context, Engine, Error, Host, Options, Program, Slot, Value};

#[derive(Clone, Copy, Debug)]
pub enum Runner {
    Single(Backend, bool),
    /// With this widest vector, and with generated loops or without.
    Batch(u32, Backend),
}

pub const RUNNERS: [Runner; 12] = [
    Runner::Single(Backend::Interpreter, false),
    Runner::Single(Backend::Interpreter, true),
    Runner::Single(Backend::Jit, false),
    Runner::Single(Backend::Jit, true),
    Runner::Single(Backend::Cranelift, true),
    Runner::Batch(512, Backend::Jit),
    Runner::Batch(256, Backend::Jit),
    Runner::Batch(128, Backend::Jit),
    Runner::Batch(512, Backend::Interpreter),
    Runner::Batch(256, Backend::Interpreter),
    Runner::Batch(128, Backend::Interpreter),
    Runner::Batch(0, Backend::Interpreter),
];

/// The options of each back end that takes one evaluation at a time.
pub fn singles() -> impl Iterator<Item = Options> {
    RUNNERS[..5]
        .iter()
        .map(|runner| runner.options(Options::new()))
}

impl Runner {
    pub fn options(self, options: Options) -> Options {
        match self {
            Self::Single(backend, optimise) => options.backend(backend).optimise(optimise),
            Self::Batch(bits, backend) => options.max_vector_bits(bits).backend(backend),
        }
    }

    /// Evaluates once, on a copy of the context.
    pub fn eval<H: Host>(
        self,
        engine: &Engine<H>,
        (source, options): (&str, &Options),
        context: &Context,
        state: &mut H::State<'_>,
    ) -> Result<Value, Error> {
        let program = engine.compile_with(source, &self.options(options.clone()))?;
        if let Self::Single(..) = self {
            return program.eval_value_with(&mut context.clone(), state);
        }
        let (mut batch, mut result) = (program.batch(), [Cell::UNSET]);
        batch.context_mut().clone_from(context);
        batch
            .rows(1)
            .output(0, &mut result)
            .run_with(state, |_, _| {})?;
        Ok(engine.value(result[0]))
    }

    /// The bits of each row's result, under the seed 0.
    pub fn rows(self, engine: &Engine, source: &str, columns: &[(Slot, &[f32])]) -> Vec<u32> {
        let program = engine
            .compile_with(source, &self.options(Options::new()))
            .unwrap();
        if let Self::Single(..) = self {
            return singly(&program, engine, columns);
        }
        let (mut batch, mut results) = (program.batch(), vec![f32::NAN; columns[0].1.len()]);
        batch.context_mut().seed(0);
        let run = batch.rows(results.len()).output(0, &mut results);
        columns
            .iter()
            .fold(run, |run, &(slot, column)| run.column(slot, column))
            .run()
            .unwrap();
        assert_eq!(batch.fallback(), None, "{source}");
        results.into_iter().map(f32::to_bits).collect()
    }
}

pub fn singly(program: &Program, engine: &Engine, columns: &[(Slot, &[f32])]) -> Vec<u32> {
    let mut context = engine.context();
    let row = |row: usize| {
        context.seed(0);
        context.set_row(row as u32);
        columns
            .iter()
            .for_each(|&(slot, column)| context.set(slot, column[row]));
        program.eval(&mut context).to_bits()
    };
    (0..columns[0].1.len()).map(row).collect()
}

/// Asserts what each source prints as, on every back end.
#[track_caller]
pub fn assert_all(engine: &Engine, options: &Options, context: &Context, cases: &[(&str, &str)]) {
    for (source, expected) in cases {
        for runner in RUNNERS {
            let value = runner
                .eval(engine, (source, options), context, &mut ())
                .unwrap();
            assert_eq!(value.to_string(), *expected, "{runner:?} on {source}");
        }
    }
}

/// What runs a batch's loops, and a direct call, where nothing forbids generated code.
pub const GENERATED: Backend = if cfg!(all(
    feature = "jit",
    any(target_arch = "x86_64", target_arch = "aarch64")
)) {
    Backend::Jit
} else {
    Backend::Interpreter
};
