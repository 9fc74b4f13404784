//! Running one case in every way that this CPU can, and comparing the outcomes.

use std::fmt;

use molang_jit::{Backend, Context, Dialect, Engine, Options, Program, Value};

use super::case::{Case, message};
use crate::eval::one_row;

/// One way to compile a case, which then runs as a single call and as a batch.
#[derive(Clone, Copy)]
struct Runner {
    backend: Backend,
    optimise: bool,
    max_vector_bits: u32,
    instruction_set: &'static str,
}

/// The first is the reference: the interpreter, unoptimised.
pub struct Runners(Vec<Runner>);

/// Which fast paths a case takes, optimised, in every dialect.
#[derive(Clone, Copy)]
pub struct Paths {
    pub native: bool,
    pub vectorised: bool,
}

/// What the reference gives, and the variables that it leaves.
struct Outcome {
    value: Value,
    context: Context,
}

impl Runner {
    /// Gives none if the back end has no code generator here.
    fn new(backend: Backend, optimise: bool, max_vector_bits: u32) -> Option<Self> {
        let options = Options::new().backend(backend);
        let probe = Engine::new().compile_with("v.x", &options.max_vector_bits(max_vector_bits));
        let probe = probe.ok()?;
        let runner = Self {
            backend,
            optimise,
            max_vector_bits,
            instruction_set: probe.info().instruction_set(),
        };
        (backend == Backend::Interpreter || probe.info().fallback().is_none()).then_some(runner)
    }

    fn options(self, options: &Options) -> Options {
        let options = options
            .clone()
            .backend(self.backend)
            .optimise(self.optimise);
        options.max_vector_bits(self.max_vector_bits)
    }
}

impl Runners {
    pub fn new() -> Self {
        let mut runners = Vec::new();
        for backend in [Backend::Interpreter, Backend::Jit, Backend::Cranelift] {
            runners.extend(Runner::new(backend, false, u32::MAX));
            let widths = [512, 256, 128, 0].into_iter();
            let mut widths: Vec<_> = widths
                .flat_map(|bits| Runner::new(backend, true, bits))
                .collect();
            widths.dedup_by_key(|runner| runner.instruction_set);
            // Below 128 bits only the kernels differ, and the interpreter's batches run those.
            let is_wanted =
                |runner: &Runner| backend == Backend::Interpreter || runner.max_vector_bits > 0;
            runners.extend(widths.into_iter().filter(is_wanted));
        }
        Self(runners)
    }

    pub fn check(&self, case: &Case) -> Result<Paths, String> {
        let is_valid = case.expected.is_some();
        let mut paths = Paths {
            native: is_valid && self.0.iter().any(|it| it.backend == Backend::Jit),
            vectorised: is_valid,
        };
        for &dialect in &case.dialects {
            let outcome = self.check_in(case, dialect, &mut paths);
            outcome.map_err(|fault| format!("{dialect}: {fault}"))?;
        }
        Ok(paths)
    }

    fn check_in(&self, case: &Case, dialect: Dialect, paths: &mut Paths) -> Result<(), String> {
        let engine = Engine::new();
        let options = Options::new().dialect(dialect).engine_version(case.version);
        let Some((expected, tolerance)) = case.expected else {
            let compiled = engine.compile_with(&case.expr, &options);
            return compiled.map_or(Ok(()), |_| Err("it compiles, but should not".to_owned()));
        };
        let mut start = engine.context();
        start.seed(0);
        for (name, value) in &case.inputs {
            let outcome = start.set_value(name, value.clone());
            outcome.map_err(|error| format!("cannot set `{name}`: {}", message(error)))?;
        }
        let trial = Trial {
            case,
            engine,
            start,
        };

        let reference = trial.call(&trial.compile(self.0[0], &options)?)?;
        for &runner in &self.0 {
            let program = trial.compile(runner, &options)?;
            let is_vectorised = trial
                .compare(&program, &reference)
                .map_err(|fault| format!("{runner}: {fault}"))?;
            if runner.optimise {
                let info = program.info();
                paths.native &= runner.backend == Backend::Interpreter
                    || info.is_constant()
                    || info.backend() == Backend::Jit;
                paths.vectorised &= is_vectorised;
            }
        }
        let number = reference.value.number();
        match (f64::from(number) - f64::from(expected)).abs() <= tolerance {
            true => Ok(()),
            false => Err(format!("expected {expected}, got {number}")),
        }
    }
}

/// A case with its inputs set.
struct Trial<'a> {
    case: &'a Case,
    engine: Engine,
    start: Context,
}

impl Trial<'_> {
    fn compile(&self, runner: Runner, options: &Options) -> Result<Program, String> {
        let compiled = self
            .engine
            .compile_with(&self.case.expr, &runner.options(options));
        compiled.map_err(message)
    }

    fn call(&self, program: &Program) -> Result<Outcome, String> {
        let mut context = self.start.clone();
        let value = program.eval_value(&mut context).map_err(message)?;
        Ok(Outcome { value, context })
    }

    fn inputs(&self) -> impl Iterator<Item = &str> {
        self.case.inputs.iter().map(|(name, _)| name.as_str())
    }

    /// Holds a single call and a batch to the reference. Gives whether the batch was vectorised.
    fn compare(&self, program: &Program, reference: &Outcome) -> Result<bool, String> {
        let (Outcome { value, context }, expected) = (self.call(program)?, &reference.value);
        if value != *expected {
            return Err(format!(
                "a call gives {value}, but the reference gives {expected}"
            ));
        } else if context.variables() != reference.context.variables() {
            return Err("a call leaves other variables than the reference".to_owned());
        }
        let engine = &self.engine;
        let (row, is_vectorised) =
            one_row(engine, program, &self.start, self.inputs(), &mut []).map_err(message)?;
        let as_cell = engine.cell(expected.clone());
        if row != as_cell.map_or(Value::Number(0.0), |cell| engine.value(cell)) {
            return Err(format!(
                "a batch gives {row}, but the reference gives {expected}"
            ));
        }
        self.compare_columns(program, &reference.context)?;
        Ok(is_vectorised)
    }

    /// Whether a batch leaves in its columns what the reference left in `end`.
    fn compare_columns(&self, program: &Program, end: &Context) -> Result<(), String> {
        let Self { engine, start, .. } = self;
        // No column can hold a struct or an array.
        let fits = |slot, context: &Context| {
            let value = context.value(slot);
            value.is_ok_and(|value| engine.cell(value).is_ok())
        };
        let written = program.info().writes().into_iter();
        let mut variables: Vec<_> = written
            .filter(|&slot| fits(slot, start) && fits(slot, end))
            .map(|slot| (slot, start.cell(slot)))
            .collect();
        one_row(engine, program, start, self.inputs(), &mut variables).map_err(message)?;
        for (slot, cell) in variables {
            let (left, expected) = (engine.value(cell), end.value(slot).map_err(message)?);
            if left != expected {
                let name = engine.name(slot).unwrap_or_default();
                return Err(format!(
                    "a batch leaves {left} in `{name}`, but the reference leaves {expected}"
                ));
            }
        }
        Ok(())
    }
}

impl fmt::Display for Runner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = if self.optimise { "" } else { "un" };
        write!(
            f,
            "{} on {}, {prefix}optimised",
            self.backend, self.instruction_set
        )
    }
}

/// Each back end, with the instructions that its batches ran on.
impl fmt::Display for Runners {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let describe = |runners: &[Runner]| {
            let optimised = runners.iter().filter(|runner| runner.optimise);
            let sets: Vec<&str> = optimised.map(|runner| runner.instruction_set).collect();
            format!("{} ({})", runners[0].backend, sets.join(", "))
        };
        let back_ends = self.0.chunk_by(|a, b| a.backend == b.backend);
        write!(
            f,
            "ran on: {}",
            back_ends.map(describe).collect::<Vec<_>>().join(", ")
        )
    }
}
