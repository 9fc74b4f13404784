//! `molang conform`

mod case;
mod runner;

use std::io::{self, Write};
use std::path::PathBuf;

use molang_jit::printable;

use crate::failure::Failure;
use runner::Runners;

/// Run case files on every back end and at every vector width that this CPU has
///
/// A case file has one JSON object a line: `expr`, then `value` (and `tol`) or `"error": true`, and
/// optionally `inputs`, `dialects` and `engine`. A case fails if it misses its value, or if two back
/// ends differ in any bit of the result or of a variable.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  molang conform tests/cases/language.jsonl")]
pub struct Arguments {
    /// The case files, or `-` for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let mut cases = Vec::new();
    for path in &arguments.files {
        cases.extend(case::read(path)?);
    }
    let (runners, mut out) = (Runners::new(), io::stdout().lock());
    let (mut native, mut vectorised, mut failed) = (0, 0, 0);
    for case in &cases {
        match runners.check(case) {
            Ok(paths) => {
                native += usize::from(paths.native);
                vectorised += usize::from(paths.vectorised);
            }
            Err(fault) => {
                let expr: String = case.expr.chars().take(200).collect();
                let [place, expr, fault] = [&case.place, &expr, &fault].map(|it| printable(it));
                writeln!(out, "FAILED {place}: {expr}\n    {fault}")?;
                failed += 1;
            }
        }
    }
    writeln!(out, "{runners}")?;
    writeln!(out, "native: {native}, vectorised: {vectorised}")?;
    writeln!(out, "{} passed, {failed} failed", cases.len() - failed)?;
    match failed {
        0 => Ok(()),
        _ => Err(Failure::Reported),
    }
}
