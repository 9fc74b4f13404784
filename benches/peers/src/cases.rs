//! A case file: the mean time of an evaluation, going round all of its expressions.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use molang_jit::{Backend, Batch, Context, Engine, Options, Program, Slot};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::lines::Lines;
use crate::molangjs;
use crate::ours::{INTERPRETER, JIT};
use crate::race::{Agreement, Contestant, Outcome, Times, race};
use crate::table::Table;

const BATCH: &str = "Batches of 256 rows";
const BATCH_ROWS: usize = 256;

#[derive(Deserialize, Serialize)]
pub struct Case {
    expr: String,
    #[serde(default)]
    inputs: BTreeMap<String, Value>,
    value: Option<f32>,
    #[serde(default)]
    tol: f64,
    dialects: Option<Vec<String>>,
    engine: Option<String>,
}

impl Case {
    fn has_value_by_default(&self) -> bool {
        let is_standard = |dialects: &Vec<String>| dialects.iter().any(|name| name == "standard");
        self.value.is_some()
            && self.engine.is_none()
            && self.dialects.as_ref().is_none_or(is_standard)
    }

    fn accepts(&self, result: f32) -> bool {
        self.value
            .is_some_and(|value| (f64::from(value) - f64::from(result)).abs() <= self.tol)
    }

    /// Puts the inputs in a context, and lists those that are numbers.
    fn fill(&self, engine: &Engine, context: &mut Context) -> Outcome<Vec<(Slot, f32)>> {
        context.seed(0);
        let mut numbers: Vec<(Slot, f32)> = Vec::new();
        for (name, value) in &self.inputs {
            let slot: Slot = engine.slot(name)?;
            match (value.as_f64(), value.as_str()) {
                (Some(number), _) => numbers.push((slot, number as f32)),
                (_, Some(text)) => context.set_value(slot, text)?,
                _ => return Err(format!("the input {name:?} is no number or string").into()),
            }
        }
        Ok(numbers)
    }
}

pub fn measure(file: &Lines<Case>, with_node: bool) -> Outcome {
    let cases = file
        .entries
        .iter()
        .filter(|case| case.has_value_by_default());
    let cases: Vec<&Case> = cases.collect();
    if cases.is_empty() {
        return Err(format!(
            "no case in {} has a value with the default options",
            file.name
        )
        .into());
    }
    let mut table: Table = Table::default();
    table.add(&format!("All {} cases", cases.len()), run(&cases, false))?;
    println!(
        "\n## Cases of {}\n\n\
        The {} of {} cases that have a value with the default options, evaluated in turn, each \
        with its own context and its numbers set before each call. Every result is within its \
        case's tolerance, and ours agree in every bit. A batch repeats its case's inputs.",
        file.name,
        cases.len(),
        file.entries.len()
    );
    table.print_times("ns an evaluation");

    let shared: Vec<&Case> = match with_node {
        true => right_in_molangjs(&cases)?,
        false => Vec::new(),
    };
    if !shared.is_empty() {
        let mut table: Table = Table::default();
        let name: String = format!("The {} that MolangJS gets right", shared.len());
        table.add(&name, run(&shared, true))?;
        table.print_times("ns an evaluation");
    }
    Ok(())
}

fn run(cases: &[&Case], with_node: bool) -> Outcome<Times> {
    let results: Vec<f32> = first_results(single_calls(JIT, cases, Backend::Jit)?, cases)?;
    if let Some((case, result)) = cases
        .iter()
        .zip(results)
        .find(|(case, result)| !case.accepts(*result))
    {
        return Err(format!("{:?} gives {result}, which misses its value", case.expr).into());
    }
    let mut contestants: Vec<Contestant> = vec![
        single_calls(INTERPRETER, cases, Backend::Interpreter)?,
        single_calls(JIT, cases, Backend::Jit)?,
        batches(cases)?,
    ];
    contestants.extend(with_node.then(|| in_molangjs(cases)).transpose()?);
    race(contestants, cases.len(), 1)
}

fn first_results(mut contestant: Contestant, cases: &[&Case]) -> Outcome<Vec<f32>> {
    let mut results: Vec<f32> = vec![f32::NAN; cases.len()];
    (contestant.run)(&mut results)?;
    Ok(results)
}

fn in_molangjs(cases: &[&Case]) -> Outcome<Contestant<'static>> {
    // `right_in_molangjs` holds each case to its own tolerance.
    molangjs::contestant(&json!({ "cases": cases }), Agreement::Within(f32::INFINITY))
}

fn right_in_molangjs<'a>(cases: &[&'a Case]) -> Outcome<Vec<&'a Case>> {
    let results: Vec<f32> = first_results(in_molangjs(cases)?, cases)?;
    // It is not given queries with arguments, so there it could be right only by luck.
    let is_right = |(case, result): &(&Case, f32)| {
        case.accepts(*result) && !case.inputs.keys().any(|name| name.contains('('))
    };
    let pairs = cases.iter().copied().zip(results);
    Ok(pairs.filter(is_right).map(|(case, _)| case).collect())
}

fn compile(engine: &Engine, cases: &[&Case], backend: Backend) -> Outcome<Vec<Program>> {
    let sources = cases.iter().map(|case| &case.expr);
    let programs = engine.compile_all(sources, &Options::new().backend(backend));
    Ok(programs.into_iter().collect::<Result<_, _>>()?)
}

struct Call {
    program: Program,
    context: Context,
    numbers: Vec<(Slot, f32)>,
}

fn single_calls(
    name: &'static str,
    cases: &[&Case],
    backend: Backend,
) -> Outcome<Contestant<'static>> {
    let engine: Engine = Engine::new();
    let mut calls: Vec<Call> = Vec::new();
    for (case, program) in cases.iter().zip(compile(&engine, cases, backend)?) {
        let mut context: Context = engine.context();
        let numbers: Vec<(Slot, f32)> = case.fill(&engine, &mut context)?;
        calls.push(Call {
            program,
            context,
            numbers,
        });
    }
    Ok(Contestant::new(name, Agreement::SameBits, move |results| {
        for (call, result) in calls.iter_mut().zip(results) {
            for &(slot, number) in &call.numbers {
                call.context.set(slot, number);
            }
            *result = call.program.eval(&mut call.context);
        }
        Ok(())
    }))
}

type Column = (Slot, [f32; BATCH_ROWS]);

fn batches(cases: &[&Case]) -> Outcome<Contestant<'static>> {
    let engine: Engine = Engine::new();
    let mut batches: Vec<(Batch, Vec<Column>)> = Vec::new();
    for (case, program) in cases.iter().zip(compile(&engine, cases, Backend::Jit)?) {
        let mut batch: Batch = program.batch();
        batch.set_parallel(false);
        let numbers = case.fill(&engine, batch.context_mut())?.into_iter();
        let columns = numbers.map(|(slot, number)| (slot, [number; BATCH_ROWS]));
        batches.push((batch, columns.collect()));
    }
    let run = move |results: &mut [f32]| -> Outcome<Duration> {
        let mut output: [f32; BATCH_ROWS] = [0.0; BATCH_ROWS];
        let start: Instant = Instant::now();
        for ((batch, columns), result) in batches.iter_mut().zip(results) {
            let mut run: molang_jit::Rows = batch.rows(BATCH_ROWS);
            for (slot, values) in columns.iter() {
                run = run.column(*slot, values);
            }
            run.output(0, &mut output).run()?;
            *result = output[0];
        }
        Ok(start.elapsed() / BATCH_ROWS as u32)
    };
    Ok(Contestant::self_timed(BATCH, Agreement::SameBits, run))
}
