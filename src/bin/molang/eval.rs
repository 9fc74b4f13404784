//! `molang eval`

use std::io::{self, Write};

use molang_jit::{Backend, Cell, Context, Engine, Error, Lint, Program, Slot, Value};

use crate::failure::Failure;
use crate::flags::{InputFlags, LanguageFlags, SourceFlags, likely_field};

/// Compile and run an expression, and print its result
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  molang eval 'math.cos(q.anim_time * 90) * 80' --set q.anim_time=2"
)]
pub struct Arguments {
    #[command(flatten)]
    source: SourceFlags,
    #[command(flatten)]
    inputs: InputFlags,
    #[command(flatten)]
    language: LanguageFlags,
    /// What runs it. One that cannot take the program falls back
    #[arg(long, value_enum, default_value = "jit")]
    backend: Runner,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Runner {
    Interpreter,
    Jit,
    Cranelift,
    Batch,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let source = arguments.source.read()?;
    let engine: Engine = Engine::new();
    let mut context = engine.context();
    arguments.inputs.apply(&mut context)?;
    let backend = match arguments.backend {
        Runner::Interpreter => Backend::Interpreter,
        Runner::Jit | Runner::Batch => Backend::Jit,
        Runner::Cranelift => Backend::Cranelift,
    };
    let options = arguments.language.options().backend(backend);
    let program = source.compile(&engine, &options)?;
    let given: Vec<Slot> = arguments
        .inputs
        .names()
        .flat_map(|name| engine.slot(name))
        .collect();
    source.warn_unless(
        &engine,
        &options,
        likely_field(&program),
        |lint, marked| match lint {
            // `v.x = 1` with no `;` is how one sees the value assigned.
            Lint::MissingSemicolon => true,
            Lint::UnknownQuery | Lint::UnknownName => {
                engine.slot(marked).is_ok_and(|slot| given.contains(&slot))
            }
            _ => false,
        },
    );

    let row: Option<Result<(Value, bool), Error>> =
        (arguments.backend == Runner::Batch).then(|| {
            one_row(
                &engine,
                &program,
                &context,
                arguments.inputs.names(),
                &mut [],
            )
        });
    let result: Result<Value, Error> = match row {
        // A program that goes row by row may give a struct or an array, which no column can hold.
        None | Some(Ok((_, false))) => program.eval_value(&mut context),
        Some(row) => row.map(|(value, _)| value),
    };
    Ok(writeln!(
        io::stdout(),
        "{}",
        result.map_err(|error| source.failure(&error))?
    )?)
}

/// Runs a program as a batch of one row, with a column for each of `names` that fits one. Gives its
/// result, and whether it was vectorised. Each of `variables` is a column that it may assign.
pub fn one_row<'a>(
    engine: &Engine,
    program: &Program,
    context: &Context,
    names: impl Iterator<Item = &'a str>,
    variables: &mut [(Slot, Cell)],
) -> Result<(Value, bool), Error> {
    let mut slots: Vec<Slot> = names
        .map(|name| engine.slot(name))
        .collect::<Result<_, _>>()?;
    slots.sort_unstable();
    slots.dedup();
    slots.retain(|&slot| variables.iter().all(|variable| variable.0 != slot));
    let mut numbers: Vec<(Slot, f32)> = Vec::new();
    let mut cells: Vec<(Slot, Cell)> = Vec::new();
    for slot in slots {
        match context.value(slot)? {
            Value::Number(number) => numbers.push((slot, number)),
            other => cells.extend(engine.cell(other).ok().map(|cell| (slot, cell))),
        }
    }

    let mut result: [Cell; 1] = [Cell::UNSET];
    let mut batch = program.batch();
    batch.context_mut().clone_from(context);
    let rows = batch.rows(1).output(0, &mut result);
    let rows = numbers.iter().fold(rows, |rows, (slot, number)| {
        rows.column(*slot, std::slice::from_ref(number))
    });
    let rows = variables.iter_mut().fold(rows, |rows, (slot, cell)| {
        rows.column_mut(*slot, std::slice::from_mut(cell))
    });
    cells
        .iter()
        .fold(rows, |rows, (slot, cell)| {
            rows.column(*slot, std::slice::from_ref(cell))
        })
        .run()?;
    Ok((engine.value(result[0]), batch.fallback().is_none()))
}
