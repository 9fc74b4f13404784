//! `molang bench`

use std::hint::black_box;
use std::io::{self, Write};
use std::time::{Duration, Instant};

use molang_jit::{Backend, Batch, Engine, Error, Options, Program, Rows, Slot};
use serde::Serialize;

use crate::failure::Failure;
use crate::flags::{Format, LanguageFlags, SourceFlags};

/// More than a branch predictor can learn.
const ROWS: usize = 262_144;

/// Inputs past this many share their random columns, to bound memory.
const COLUMNS: usize = 64;

/// About how long each figure is measured for.
const PATIENCE: Duration = Duration::from_millis(200);

/// Time an expression on one thread, over 262,144 rows of random inputs in [0, 1)
///
/// Each figure is the best of several passes, and a single call's includes setting its inputs. An
/// expression that would take over a second a pass is timed on fewer rows.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  molang bench 'math.sin(v.particle_age * 360) * 0.5'")]
pub struct Arguments {
    #[command(flatten)]
    source: SourceFlags,
    #[command(flatten)]
    language: LanguageFlags,
    /// How to print the figures
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Serialize)]
struct Figures {
    rows: usize,
    compile_us: f64,
    interpreter_ns: f64,
    jit_ns: f64,
    batch_ns: f64,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let source = arguments.source.read()?;
    let figures = measure(&source.text, &arguments.language.options())
        .map_err(|error| source.failure(&error))?;
    let Figures {
        rows,
        compile_us,
        interpreter_ns,
        jit_ns,
        batch_ns,
    } = figures;
    let report = match arguments.format {
        Format::Json => serde_json::to_string(&figures).map_err(io::Error::from)?,
        Format::Text => format!(
            "rows            {rows}\ncompile_us      {compile_us:.1}\ninterpreter_ns  {interpreter_ns:.2}\n\
             jit_ns          {jit_ns:.2}\nbatch_ns        {batch_ns:.3}"
        ),
    };
    Ok(writeln!(io::stdout(), "{report}")?)
}

/// The best time of `pass`, in nanoseconds.
fn best(mut pass: impl FnMut() -> Result<(), Error>) -> Result<f64, Error> {
    let (began, mut best): (Instant, Duration) = (Instant::now(), Duration::MAX);
    while best == Duration::MAX || began.elapsed() < PATIENCE {
        let start = Instant::now();
        pass()?;
        best = best.min(start.elapsed());
    }
    Ok(best.as_secs_f64() * 1e9)
}

fn measure(source: &str, options: &Options) -> Result<Figures, Error> {
    let engine: Engine = Engine::new();
    let native = engine.compile_with(source, options)?;
    let interpreted =
        engine.compile_with(source, &options.clone().backend(Backend::Interpreter))?;
    let slots = native.info().reads();
    let columns = random_columns(slots.len().min(COLUMNS))?;
    let inputs: Vec<(Slot, &[f32])> = slots
        .into_iter()
        .zip(columns.iter().map(Vec::as_slice).cycle())
        .collect();

    let mut context = engine.context();
    let mut singly = |program: &Program, rows: usize| -> Result<f64, Error> {
        let nanoseconds = best(|| {
            for row in 0..rows {
                inputs
                    .iter()
                    .for_each(|&(slot, column)| context.set(slot, column[row]));
                black_box(program.eval(&mut context));
            }
            context.take_error().map_or(Ok(()), Err)
        })?;
        Ok(nanoseconds / rows as f64)
    };
    let rows: usize = ((1e9 / singly(&interpreted, 4)?) as usize).clamp(1, ROWS);
    let (interpreter_ns, jit_ns): (f64, f64) =
        (singly(&interpreted, rows)?, singly(&native, rows)?);

    let mut results: Vec<f32> = vec![0.0; rows];
    let mut batch = native.batch();
    batch.set_parallel(false);
    let batch_ns = best(|| {
        let run: Rows = batch.rows(rows).output(0, &mut results);
        inputs
            .iter()
            .fold(run, |run, &(slot, column)| {
                run.column(slot, &column[..rows])
            })
            .run()
    })? / rows as f64;
    let compile_us = best(|| engine.compile_with(source, options).map(drop))? / 1e3;
    Ok(Figures {
        rows,
        compile_us,
        interpreter_ns,
        jit_ns,
        batch_ns,
    })
}

fn random_columns(count: usize) -> Result<Vec<Vec<f32>>, Error> {
    let mut draws: Batch = Engine::new().compile("math.random(0, 1)")?.batch();
    draws.context_mut().seed(0);
    draws.set_parallel(false);
    let mut columns: Vec<Vec<f32>> = vec![vec![0.0; ROWS]; count];
    columns
        .iter_mut()
        .try_for_each(|column| draws.rows(ROWS).output(0, column).run())?;
    Ok(columns)
}
