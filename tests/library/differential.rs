//! Runs one generated scenario on every back end, and compares all that a host can see.

use molang_jit::{
    Backend, Batch, Cell, Context, Dialect, Engine, EngineVersion, Group, Host, Limits, Options,
    Program, Role, Slot, Value,
};

use crate::generator::{Choices, Generator, INPUTS, any_value, number, plain_value};

/// Every call to the host, in order.
#[derive(Debug, Default, PartialEq)]
struct Trace(Vec<String>);

impl Host for Trace {
    type State<'a> = Trace;
}

fn made(key: f32) -> Value {
    match key.abs().min(6.0) as u32 {
        0 => Value::structure([("x", 4.0), ("unslotted", 5.0)]),
        1 => Value::array([Value::Entity(0), Value::Entity(1), Value::from("a")]),
        2 => Value::Entity(2),
        3 => Value::Missing,
        4 => Value::from("b"),
        _ => Value::Number(key * 3e37),
    }
}

fn engine(limits: Limits) -> Engine<Trace> {
    fn note(trace: &mut Trace, name: &str, arguments: &[Value], result: Value) -> Value {
        trace.0.push(format!("{name}{arguments:?}"));
        result
    }
    Engine::<Trace>::builder()
        .limits(limits)
        .function("q.echo", |trace, arguments| {
            note(trace, "echo", arguments, arguments[0].clone())
        })
        .function("q.make", |trace, arguments| {
            note(trace, "make", arguments, made(arguments[0].number()))
        })
        .pure_function("math.twice", |arguments| arguments[0].number() * 2.0)
        .constant("q.baked", 1.5)
        .log(|trace, value| trace.0.push(format!("log {value}")))
        .entity_is_alive(|trace, entity| {
            note(
                trace,
                "alive",
                &[Value::Entity(entity)],
                Value::from(entity % 2 == 0),
            )
            .number()
                == 1.0
        })
        .entity_variable(|trace, entity, name| note(trace, name, &[], made(entity as f32)))
        .entity_query(|trace, _, name, arguments| note(trace, name, arguments, Value::Number(9.0)))
        .build()
        .unwrap()
}

enum Compiled {
    Program(Program<Trace>),
    Group(Group<Trace>),
}

#[derive(Clone, Debug)]
enum Column {
    Numbers(Vec<f32>),
    Cells(Vec<Cell>),
}

impl Column {
    fn number(&self, row: usize) -> f32 {
        match self {
            Self::Numbers(numbers) => numbers[row],
            Self::Cells(cells) => cells[row].number(),
        }
    }
}

/// What one row shows.
#[derive(Debug, PartialEq)]
struct Seen {
    /// `None` if it hit a limit.
    results: Option<Vec<Value>>,
    variables: Vec<(String, Value)>,
    trace: Trace,
}

struct Scenario {
    engine: Engine<Trace>,
    sources: Vec<String>,
    is_group: bool,
    options: Options,
    base: Context,
    count: usize,
    rows: Vec<u32>,
    /// Each with whether it is writable.
    inputs: Vec<(Slot, Column, bool)>,
    outputs: Vec<Column>,
    /// Whether the columns of numbers are fields of one array of records.
    is_strided: bool,
}

/// Which fast paths a scenario took.
pub struct Coverage {
    pub native: bool,
    pub vectorised: bool,
    pub stopped: bool,
    /// Whether a generated loop took rows at 512, 256 and 128 bits.
    pub looped: [bool; 3],
    pub direct: bool,
}

/// Panics if two back ends differ.
pub fn check(bytes: &[u8]) -> Coverage {
    let scenario = Scenario::new(&mut Choices(bytes));
    let variants = [
        (Backend::Interpreter, false),
        (Backend::Interpreter, true),
        (Backend::Jit, false),
        (Backend::Jit, true),
    ];
    let compiled = variants.map(|(backend, optimise)| {
        scenario.compile(|options| options.backend(backend).optimise(optimise))
    });
    let singly = |compiled| {
        scenario
            .rows
            .iter()
            .map(|&row| scenario.single(compiled, row))
            .collect::<Vec<_>>()
    };
    let expected = singly(&compiled[0]);
    for (variant, compiled) in variants.iter().zip(&compiled).skip(1) {
        for (seen, (expected, _)) in singly(compiled).iter().zip(&expected) {
            assert_eq!(seen.0, *expected, "{variant:?} on {:#?}", scenario.sources);
        }
    }

    let (vectorised, widest) = compiled
        .each_ref()
        .map(|compiled| scenario.batch(compiled, &expected))[3];
    let at =
        |bits, backend| scenario.compile(|options| options.max_vector_bits(bits).backend(backend));
    let mut looped = [widest, false, false];
    if vectorised {
        for bits in [256, 128, 0] {
            scenario.batch(&at(bits, Backend::Interpreter), &expected);
        }
        looped[1] = scenario.batch(&at(256, Backend::Jit), &expected).1;
        looped[2] = scenario.batch(&at(128, Backend::Jit), &expected).1;
    }
    let baseline = at(0, Backend::Cranelift);
    for (seen, (expected, _)) in singly(&baseline).iter().zip(&expected) {
        assert_eq!(seen.0, *expected, "Cranelift on {:#?}", scenario.sources);
    }
    let direct = [&baseline, &compiled[3]].map(|compiled| scenario.direct(compiled, &expected))[1];
    let backend = match &compiled[3] {
        Compiled::Program(program) => program.info().backend(),
        Compiled::Group(group) => group.info().backend(),
    };
    Coverage {
        native: backend == Backend::Jit,
        vectorised,
        looped,
        direct,
        stopped: expected.iter().any(|(seen, _)| seen.results.is_none()),
    }
}

/// Like `check`, for the one back end that the first byte picks. A fuzzer gets through ten times as
/// many scenarios that way.
pub fn check_one(bytes: &[u8]) {
    let choices = &mut Choices(bytes);
    let (path, optimise) = (choices.below(16), !choices.one_in(4));
    let (backend, bits) = match path {
        0..=11 => match choices.pick(&[512, 512, 512, 256, 256, 256, 128, 0]) {
            0 => (Backend::Cranelift, 0),
            bits => (Backend::Jit, bits),
        },
        _ => (Backend::Interpreter, choices.pick(&[512, 256, 128, 0])),
    };
    let scenario = Scenario::new(choices);
    let reference =
        scenario.compile(|options| options.backend(Backend::Interpreter).optimise(false));
    let expected: Vec<_> = scenario
        .rows
        .iter()
        .map(|&row| scenario.single(&reference, row))
        .collect();
    let compiled = scenario.compile(|options| {
        options
            .backend(backend)
            .optimise(optimise)
            .max_vector_bits(bits)
    });
    match path % 4 {
        0 => {
            for (&row, (expected, _)) in scenario.rows.iter().zip(&expected) {
                assert_eq!(
                    scenario.single(&compiled, row).0,
                    *expected,
                    "{:#?}",
                    scenario.sources
                );
            }
        }
        1 => drop(scenario.direct(&compiled, &expected)),
        _ => drop(scenario.batch(&compiled, &expected)),
    }
}

impl Scenario {
    fn new(choices: &mut Choices) -> Self {
        let is_rich = choices.one_in(2);
        let limits = match choices.one_in(6) {
            true => Limits::new()
                .work(choices.below(256) * 2)
                .struct_depth(3)
                .stored_values(30),
            false => Limits::new().work(20_000),
        };
        let engine = engine(limits);
        let options = Options::new()
            .dialect(choices.pick(&[Dialect::Standard, Dialect::Bedrock, Dialect::Mochafloats]))
            .engine_version(choices.pick(&[
                EngineVersion::NEWEST,
                EngineVersion::NEWEST,
                EngineVersion::new(1, 18, 10),
            ]))
            .array("array.skins", ["texture.a", "'a'", "-2"])
            .unwrap();
        let is_group = choices.one_in(4);
        let outputs = if is_group { 1 + choices.below(3) } else { 1 };
        let sources = (0..outputs)
            .map(|_| Generator { choices, is_rich }.source())
            .collect();

        let mut base = engine.context();
        base.seed(choices.below(256) as u64);
        let count = choices.pick(&[3, 1, 16, 21, 40, 3, 1, 16, 21, 140]);
        // A loop leaves a block to the kernels at the first huge number, so most scenarios have none.
        let (is_wild, is_strided) = (choices.one_in(3), choices.one_in(3));
        let number = |choices: &mut Choices| match number(choices) {
            number if is_wild || number.abs() < 1e3 => number,
            _ => 0.25,
        };
        let column = |choices: &mut Choices| match choices.one_in(3) {
            true => Column::Cells(
                (0..count)
                    .map(|_| engine.cell(plain_value(choices)).unwrap())
                    .collect(),
            ),
            false => Column::Numbers((0..count).map(|_| number(choices)).collect()),
        };
        let mut inputs = Vec::new();
        for name in &INPUTS[..if is_rich { INPUTS.len() } else { 11 }] {
            // Past the limits, the name stays as it was.
            _ = base.set_value(
                *name,
                if is_rich {
                    any_value(choices, 2)
                } else {
                    plain_value(choices)
                },
            );
            if choices.one_in(if name.len() == 3 && !name.ends_with(['p', 's']) {
                2
            } else {
                5
            }) {
                inputs.push((
                    engine.slot(name).unwrap(),
                    column(choices),
                    choices.one_in(2),
                ));
            }
        }
        let outputs = (0..outputs).map(|_| column(choices)).collect();
        let skipped = choices.pick(&[0, 0, 1, 7]);
        let rows = (0..count as u32)
            .filter(|_| choices.below(8) + skipped < 8)
            .collect();
        Self {
            engine,
            sources,
            is_group,
            options,
            base,
            count,
            rows,
            inputs,
            outputs,
            is_strided,
        }
    }

    fn compile(&self, adjust: impl FnOnce(Options) -> Options) -> Compiled {
        let options = adjust(self.options.clone());
        match self.is_group {
            true => Compiled::Group(self.engine.compile_group(&self.sources, &options).unwrap()),
            false => Compiled::Program(
                self.engine
                    .compile_with(&self.sources[0], &options)
                    .unwrap(),
            ),
        }
    }

    fn value(&self, column: &Column, row: usize) -> Value {
        match column {
            Column::Numbers(numbers) => Value::from(numbers[row]),
            Column::Cells(cells) => self.engine.value(cells[row]),
        }
    }

    fn single(&self, compiled: &Compiled, row: u32) -> (Seen, Context) {
        let (mut context, mut trace) = (self.base.clone(), Trace::default());
        context.set_row(row);
        for (slot, column, _) in &self.inputs {
            context
                .set_value(*slot, self.value(column, row as usize))
                .unwrap();
        }
        let results = match compiled {
            Compiled::Program(program) => program
                .eval_value_with(&mut context, &mut trace)
                .map(|value| vec![value]),
            Compiled::Group(group) => {
                let this = |column: &Column| column.number(row as usize);
                let mut outputs: Vec<f32> = self.outputs.iter().map(this).collect();
                let outcome = group.eval_into_with(&mut context, &mut outputs, &mut trace);
                outputs.iter().for_each(|&output| {
                    assert_eq!(output.to_bits(), Value::from(output).number().to_bits())
                });
                outcome.map(|()| outputs.into_iter().map(Value::Number).collect())
            }
        };
        (
            Seen {
                results: results.ok(),
                variables: context.variables(),
                trace,
            },
            context,
        )
    }

    /// The columns of numbers are the record. Gives whether it is native.
    fn direct(&self, compiled: &Compiled, expected: &[(Seen, Context)]) -> bool {
        // Loading a struct and its member depends on the order, which the record does not keep.
        let overlaps = |slot| {
            self.inputs
                .iter()
                .any(|(other, ..)| *other != slot && self.overlap(*other, slot))
        };
        let (fields, others): (Vec<_>, Vec<_>) =
            self.inputs.iter().partition(|(slot, column, _)| {
                matches!(column, Column::Numbers(_)) && !overlaps(*slot)
            });
        let slots: Vec<Slot> = fields.iter().map(|(slot, ..)| *slot).collect();
        let mut direct = match compiled {
            Compiled::Program(program) => program.direct(&slots).unwrap(),
            Compiled::Group(group) => group.direct(&slots).unwrap(),
        };
        for (&row, (seen, _)) in self.rows.iter().zip(expected).take(8) {
            let context = direct.context_mut();
            context.clone_from(&self.base);
            context.set_row(row);
            for (slot, column, _) in &others {
                context
                    .set_value(*slot, self.value(column, row as usize))
                    .unwrap();
            }
            let record: Vec<f32> = fields
                .iter()
                .map(|(_, column, _)| column.number(row as usize))
                .collect();
            let mut outputs: Vec<f32> = self
                .outputs
                .iter()
                .map(|column| column.number(row as usize))
                .collect();
            let mut trace = Trace::default();
            let outcome = direct.call_into_with(&record, &mut outputs, &mut trace);
            let bits = outcome.ok().map(|()| {
                outputs
                    .iter()
                    .map(|output| output.to_bits())
                    .collect::<Vec<_>>()
            });
            let wanted = seen.results.as_ref().map(|results| {
                results
                    .iter()
                    .map(|result| result.number().to_bits())
                    .collect()
            });
            assert_eq!(
                (bits, &trace),
                (wanted, &seen.trace),
                "direct, row {row} of {:#?}",
                self.sources
            );
        }
        direct.backend() == Backend::Jit
    }

    /// Gives whether it was vectorised, and whether a generated loop ran.
    fn batch(&self, compiled: &Compiled, expected: &[(Seen, Context)]) -> (bool, bool) {
        let mut batch: Batch<Trace> = match compiled {
            Compiled::Program(program) => program.batch(),
            Compiled::Group(group) => group.batch(),
        };
        batch.context_mut().clone_from(&self.base);
        let (mut inputs, mut outputs, mut trace) =
            (self.inputs.clone(), self.outputs.clone(), Trace::default());
        let mut run = batch.rows(self.count);
        let (mut roles, mut fields) = (Vec::new(), Vec::new());
        let has_overlap = self.inputs.iter().any(|(a, ..)| {
            self.inputs
                .iter()
                .any(|(b, ..)| a != b && self.overlap(*a, *b))
        });
        let is_strided = self.is_strided && !has_overlap;
        for (slot, column, is_writable) in &mut inputs {
            run = match (column, *is_writable, is_strided) {
                (Column::Numbers(numbers), is_writable, true) => {
                    roles.push(if is_writable {
                        Role::Variable(*slot)
                    } else {
                        Role::Input(*slot)
                    });
                    fields.push(numbers);
                    run
                }
                (Column::Numbers(numbers), true, false) => run.column_mut(*slot, numbers),
                (Column::Numbers(numbers), false, false) => run.column(*slot, numbers),
                (Column::Cells(cells), true, _) => run.column_mut(*slot, cells),
                (Column::Cells(cells), false, _) => run.column(*slot, cells),
            };
        }
        for (index, column) in outputs.iter_mut().enumerate() {
            run = match (column, is_strided) {
                (Column::Numbers(numbers), true) => {
                    roles.push(Role::Output(index));
                    fields.push(numbers);
                    run
                }
                (Column::Numbers(numbers), false) => run.output(index, numbers),
                (Column::Cells(cells), _) => run.output(index, cells),
            };
        }
        let mut records: Vec<f32> = (0..self.count)
            .flat_map(|row| fields.iter().map(move |field| field[row]))
            .collect();
        run = run.records_mut(&mut records, &roles);
        if self.rows.len() < self.count {
            run = run.only(&self.rows);
        }
        let outcome = run.run_with(&mut trace, |_, _| {});
        for (index, number) in records.into_iter().enumerate() {
            fields[index % roles.len()][index / roles.len()] = number;
        }

        let about = format!("{:?} on {:#?}", batch.fallback(), self.sources);
        let stopped: Vec<u32> = self
            .rows
            .iter()
            .zip(expected)
            .filter(|(_, (seen, _))| seen.results.is_none())
            .map(|(&row, _)| row)
            .collect();
        assert_eq!(
            (batch.stopped_rows(), outcome.is_err()),
            (&stopped[..], !stopped.is_empty()),
            "{about}"
        );
        assert!(
            trace
                .0
                .iter()
                .eq(expected.iter().flat_map(|(seen, _)| &seen.trace.0)),
            "{about}"
        );
        for row in 0..self.count {
            let expected = self
                .rows
                .binary_search(&(row as u32))
                .ok()
                .map(|position| &expected[position]);
            for (index, (after, before)) in outputs.iter().zip(&self.outputs).enumerate() {
                let value = expected.map(|(seen, _)| {
                    seen.results
                        .as_ref()
                        .map_or(Value::Number(0.0), |results| results[index].clone())
                });
                // A single evaluation of a group gives 0 for the text that a column of cells receives.
                let value = value.map(|value| match self.value(after, row) {
                    text if self.is_group && text.text().is_some() && value == 0.0.into() => text,
                    _ => value,
                });
                assert!(
                    self.holds(after, before, row, value.as_ref(), false),
                    "output {index}, row {row}: {after:?} for {value:?}, {about}"
                );
            }
            for ((slot, after, is_writable), (_, before, _)) in inputs.iter().zip(&self.inputs) {
                let value = expected
                    .filter(|_| *is_writable)
                    .map(|(_, context)| context.value(*slot).unwrap());
                let is_shadowed = self
                    .inputs
                    .iter()
                    .any(|(other, ..)| other != slot && self.overlap(*other, *slot));
                let name = self.engine.name(*slot);
                assert!(
                    is_shadowed || self.holds(after, before, row, value.as_ref(), true),
                    "{name:?}, row {row}: {after:?} for {value:?}, {about}"
                );
            }
        }
        (batch.fallback().is_none(), batch.backend() == Backend::Jit)
    }

    /// Whether one name is a member of the other, so that loading one's column changes the other.
    fn overlap(&self, a: Slot, b: Slot) -> bool {
        let [a, b] = [a, b].map(|slot| self.engine.name(slot).unwrap() + ".");
        a.starts_with(&b) || b.starts_with(&a)
    }

    /// Whether a row of a column has received `value`, or is untouched if there is none. A variable
    /// that keeps its value need not be written.
    fn holds(
        &self,
        after: &Column,
        before: &Column,
        row: usize,
        value: Option<&Value>,
        may_be_kept: bool,
    ) -> bool {
        let (is_untouched, has_value) = match (after, before) {
            (Column::Numbers(after), Column::Numbers(before)) => (
                after[row].to_bits() == before[row].to_bits(),
                value.is_some_and(|value| value.number().to_bits() == after[row].to_bits()),
            ),
            (Column::Cells(after), Column::Cells(before)) => {
                let cell = |value: &Value| self.engine.cell(value.clone()).unwrap_or(0.0.into());
                let cell = value.map(cell);
                (after[row] == before[row], cell == Some(after[row]))
            }
            _ => unreachable!(),
        };
        has_value
            || is_untouched
                && value.is_none_or(|value| may_be_kept && *value == self.value(before, row))
    }
}
