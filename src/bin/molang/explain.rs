//! `molang explain`

use std::io::{self, Write};

use molang_jit::{Cell, Engine, Fallback, Info, Options, Program, Slot, Stage, printable};

use crate::failure::Failure;
use crate::flags::{LanguageFlags, SourceFlags, likely_field};

/// Show how an expression groups, what it reads and writes, what runs it, and its code
#[derive(clap::Args)]
#[command(after_help = "Example:\n  molang explain 'q.is_baby ? 0.5 : 1 + v.size * 2'")]
pub struct Arguments {
    #[command(flatten)]
    source: SourceFlags,
    #[command(flatten)]
    language: LanguageFlags,
    /// Print only its code at this stage
    #[arg(long, value_enum, value_name = "STAGE")]
    emit: Option<Emit>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Emit {
    Ir,
    /// The steps of a batch with a column for every name
    Plan,
    Clif,
    /// The single call, and then that batch's loops
    Asm,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let source = arguments.source.read()?;
    let (engine, options): (Engine, Options) = (Engine::new(), arguments.language.options());
    let program = source.compile(&engine, &options)?;
    let info = program.info();
    source.warn(&engine, &options, likely_field(&program), &[]);

    let report = match arguments.emit {
        Some(emit) => code(info, emit),
        None => format!("{}\n{}", summary(&engine, &program), code(info, Emit::Ir)),
    };
    Ok(writeln!(io::stdout(), "{}", report.trim_end())?)
}

fn summary(engine: &Engine, program: &Program) -> String {
    let info = program.info();
    let names = |slots: Vec<Slot>| -> String {
        let names: Vec<String> = slots.iter().filter_map(|&slot| engine.name(slot)).collect();
        match names.is_empty() {
            true => "nothing".to_owned(),
            false => names.join(", "),
        }
    };
    let grouping: String = info.dump(Stage::Brackets).unwrap_or_default();
    let batches = match batch_fallback(program) {
        Some(reason) => format!("row by row, because {reason}"),
        None => "vectorised".to_owned(),
    };
    [
        ("grouping", grouping.trim_end().to_owned()),
        ("reads", names(info.reads())),
        ("writes", names(info.writes())),
        ("back end", backend(info)),
        ("batches", batches),
    ]
    .map(|(label, text)| format!("{label:10}{}\n", printable(&text)))
    .concat()
}

fn backend(info: &Info) -> String {
    match info.fallback() {
        _ if info.is_constant() => "none, because it is a constant".to_owned(),
        Some(reason) => format!("{}, because {reason}", info.backend()),
        None => format!("{}, because all of it has native code", info.backend()),
    }
}

/// A run of no rows makes the plan and evaluates nothing.
fn batch_fallback(program: &Program) -> Option<Fallback> {
    let mut batch = program.batch();
    batch.rows(0).output::<Cell>(0, &mut []).run().ok()?;
    batch.fallback()
}

fn code(info: &Info, emit: Emit) -> String {
    let (stage, name): (Stage, &str) = match emit {
        Emit::Ir => (Stage::Ir, "IR"),
        Emit::Plan => (Stage::Plan, "plan"),
        Emit::Clif => (Stage::Clif, "Cranelift IR"),
        Emit::Asm => (Stage::Assembly, "assembly"),
    };
    let with_loops = |call: String| match (stage == Stage::Assembly).then(|| info.dump(Stage::Loop))
    {
        Some(Some(loops)) => format!("; a single call\n{call}\n; a batch\n{loops}"),
        _ => call,
    };
    match (info.dump(stage).map(with_loops), info.fallback()) {
        (None, _) if stage == Stage::Plan => "no plan: a batch runs it row by row".to_owned(),
        (Some(code), _) => code.lines().map(|line| printable(line) + "\n").collect(),
        (None, Some(reason)) => format!("no {name}: it is interpreted, because {reason}"),
        (None, None) => format!("no {name}: a constant needs no code"),
    }
}
