//! `molang conform`

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use molang_jit::{
    Backend, Context, Dialect, Engine, EngineVersion, Error, Options, Program, Value, printable,
};
use serde::Deserialize;

use crate::eval::one_row;
use crate::failure::Failure;
use crate::text;

/// Run case files on the interpreter, the JIT and the batch path, optimised and not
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

/// One line of a case file.
#[derive(Deserialize)]
struct Line {
    expr: String,
    #[serde(default)]
    inputs: BTreeMap<String, serde_json::Value>,
    value: Option<f64>,
    tol: Option<f64>,
    error: Option<bool>,
    dialects: Option<Vec<String>>,
    engine: Option<String>,
}

struct Case {
    place: String,
    expr: String,
    inputs: Vec<(String, Value)>,
    /// The value and its tolerance, or `None` if compiling must fail.
    expected: Option<(f32, f64)>,
    dialects: Vec<Dialect>,
    version: EngineVersion,
}

/// Which fast paths a case takes, optimised, in every dialect.
#[derive(Clone, Copy)]
struct Paths {
    native: bool,
    vectorised: bool,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let mut cases: Vec<Case> = Vec::new();
    for path in &arguments.files {
        cases.extend(read(path)?);
    }
    let mut out: io::StdoutLock = io::stdout().lock();
    let (mut native, mut vectorised, mut failed): (usize, usize, usize) = (0, 0, 0);
    for case in &cases {
        let mut paths: Paths = Paths {
            native: case.expected.is_some(),
            vectorised: case.expected.is_some(),
        };
        let check = |dialect: &Dialect| {
            case.check(*dialect, &mut paths)
                .map_err(|fault| format!("{dialect}: {fault}"))
        };
        if let Err(fault) = case.dialects.iter().try_for_each(check) {
            let expr: String = case.expr.chars().take(200).collect();
            writeln!(
                out,
                "FAILED {}: {}\n    {}",
                printable(&case.place),
                printable(&expr),
                printable(&fault)
            )?;
            failed += 1;
        }
        native += usize::from(paths.native);
        vectorised += usize::from(paths.vectorised);
    }
    writeln!(out, "native: {native}, vectorised: {vectorised}")?;
    writeln!(out, "{} passed, {failed} failed", cases.len() - failed)?;
    if failed == 0 {
        Ok(())
    } else {
        Err(Failure::Reported)
    }
}

fn read(path: &Path) -> Result<Vec<Case>, Failure> {
    let text: String = text::read(path)?.replace("\r\n", "\n").replace('\r', "\n");
    let case = |(line, number): (&str, usize)| -> Result<Case, Failure> {
        let place: String = format!("{}:{number}", path.display());
        Case::parse(line, &place)
            .map_err(|cause| Failure::Usage(format!("{place} is not a case: {cause}")))
    };
    let cases: Vec<Case> = text
        .lines()
        .zip(1..)
        .filter(|(line, _)| !line.trim().is_empty())
        .map(case)
        .collect::<Result<_, _>>()?;
    match cases.is_empty() {
        true => Err(Failure::Usage(format!("{} has no cases", path.display()))),
        false => Ok(cases),
    }
}

fn message(error: Error) -> String {
    error.diagnostic().message().to_owned()
}

impl Case {
    fn parse(line: &str, place: &str) -> Result<Self, String> {
        let line: Line = serde_json::from_str(line)
            .map_err(|error| error.to_string().replace(" at line 1 ", " at "))?;
        let input = |(name, value): (String, serde_json::Value)| match value {
            serde_json::Value::String(text) => Ok((name, Value::from(text))),
            serde_json::Value::Bool(truth) => Ok((name, Value::from(truth))),
            _ if let Some(number) = value.as_f64() => Ok((name, Value::from(number as f32))),
            _ => Err(format!(
                "the input `{name}` is neither a number nor a string"
            )),
        };
        Ok(Self {
            place: place.to_owned(),
            expr: line.expr,
            inputs: line
                .inputs
                .into_iter()
                .map(input)
                .collect::<Result<_, _>>()?,
            expected: match (line.value, line.error) {
                _ if line.tol.is_some_and(|tol| tol < 0.0) => {
                    return Err("`tol` is negative".to_owned());
                }
                (Some(value), None | Some(false)) => Some((value as f32, line.tol.unwrap_or(0.0))),
                (None, Some(true)) => None,
                _ => return Err("it needs either `value` or `\"error\": true`".to_owned()),
            },
            dialects: match line.dialects {
                Some(names) if names.is_empty() => return Err("`dialects` is empty".to_owned()),
                Some(names) => names
                    .iter()
                    .map(|name| name.parse().map_err(message))
                    .collect::<Result<_, _>>()?,
                None => vec![Dialect::Standard, Dialect::Bedrock, Dialect::Mochafloats],
            },
            version: line.engine.map_or(Ok(EngineVersion::NEWEST), |version| {
                version.parse().map_err(message)
            })?,
        })
    }

    fn check(&self, dialect: Dialect, paths: &mut Paths) -> Result<(), String> {
        let engine: Engine = Engine::new();
        let options: Options = Options::new().dialect(dialect).engine_version(self.version);
        let Some((expected, tolerance)) = self.expected else {
            return engine
                .compile_with(&self.expr, &options)
                .map_or(Ok(()), |_| Err("it compiles, but should not".to_owned()));
        };
        let mut start: Context = engine.context();
        start.seed(0);
        for (name, value) in &self.inputs {
            start
                .set_value(name, value.clone())
                .map_err(|error| format!("cannot set `{name}`: {}", message(error)))?;
        }

        // The first to run is the reference: the interpreter, unoptimised.
        let mut reference: Option<(Value, Vec<(String, Value)>)> = None;
        for (backend, optimise) in [Backend::Interpreter, Backend::Jit]
            .into_iter()
            .flat_map(|backend| [(backend, false), (backend, true)])
        {
            let label = |runner: &dyn std::fmt::Display| {
                format!("{runner}, {}optimised,", if optimise { "" } else { "un" })
            };
            let program: Program = engine
                .compile_with(
                    &self.expr,
                    &options.clone().backend(backend).optimise(optimise),
                )
                .map_err(|error| {
                    *paths = Paths {
                        native: false,
                        vectorised: false,
                    };
                    message(error)
                })?;
            let mut context: Context = start.clone();
            let value: Value = program.eval_value(&mut context).map_err(message)?;
            let (first, variables): &(Value, Vec<_>) =
                reference.get_or_insert_with(|| (value.clone(), context.variables()));
            if value != *first {
                return Err(format!(
                    "{} gives {value}, but the reference gives {first}",
                    label(&backend)
                ));
            } else if context.variables() != *variables {
                return Err(format!(
                    "{} leaves other variables than the reference",
                    label(&backend)
                ));
            }

            let names = self.inputs.iter().map(|(name, _)| name.as_str());
            let (row, is_vectorised): (Value, bool) =
                one_row(&engine, &program, &start, names, &mut []).map_err(message)?;
            if row
                != engine
                    .cell(first.clone())
                    .map_or(Value::Number(0.0), |cell| engine.value(cell))
            {
                return Err(format!(
                    "{} gives {row}, but the reference gives {first}",
                    label(&"batch")
                ));
            }
            self.check_columns(&engine, &program, &start, &context)
                .map_err(|fault| format!("{} {fault}", label(&"batch")))?;
            if optimise && backend == Backend::Jit {
                paths.native &=
                    program.info().is_constant() || program.info().backend() == Backend::Jit;
                paths.vectorised &= is_vectorised;
            }
        }
        let number: f32 = reference.map_or(0.0, |(value, _)| value.number());
        match (f64::from(number) - f64::from(expected)).abs() <= tolerance {
            true => Ok(()),
            false => Err(format!("expected {expected}, got {number}")),
        }
    }

    /// Whether a batch leaves in its columns what an evaluation, from `start`, left in `end`.
    fn check_columns(
        &self,
        engine: &Engine,
        program: &Program,
        start: &Context,
        end: &Context,
    ) -> Result<(), String> {
        // No column can hold a struct or an array.
        let fits = |slot, context: &Context| {
            context
                .value(slot)
                .is_ok_and(|value| engine.cell(value).is_ok())
        };
        let written = program.info().writes().into_iter();
        let mut variables: Vec<_> = written
            .filter(|&slot| fits(slot, start) && fits(slot, end))
            .map(|slot| (slot, start.cell(slot)))
            .collect();
        let names = self.inputs.iter().map(|(name, _)| name.as_str());
        one_row(engine, program, start, names, &mut variables).map_err(message)?;
        for (slot, cell) in variables {
            let (left, expected) = (engine.value(cell), end.value(slot).map_err(message)?);
            if left != expected {
                let name = engine.name(slot).unwrap_or_default();
                return Err(format!(
                    "leaves {left} in `{name}`, but the reference leaves {expected}"
                ));
            }
        }
        Ok(())
    }
}
