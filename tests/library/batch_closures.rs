//! The host's closures in a batch: their order, their cost, and rows that deoptimise.

use molang_jit::{Engine, ErrorKind, Host, Options, Role, Value};

use crate::runners::RUNNERS;

struct Log(Vec<String>);

impl Host for Log {
    type State<'a> = Log;
}

fn logging_engine() -> Engine<Log> {
    Engine::<Log>::builder()
        .function("q.note", |log, arguments| {
            log.0.push(format!("note {}", arguments[0]));
            match arguments[0].number() {
                7.0 => Value::structure([("x", 1.0)]),
                13.0 => panic!("unlucky"),
                number => Value::from(number + 100.0),
            }
        })
        .column_function("q.ground", |log, arguments, results| {
            log.0.push(format!("ground {:?}", arguments.rows()));
            results
                .iter_mut()
                .zip(arguments.numbers(0))
                .for_each(|(result, x)| *result = x * 2.0);
        })
        .build()
        .unwrap()
}

#[test]
fn closures_cost_only_their_own_calls_which_keep_their_order() {
    let engine = logging_engine();
    let x = engine.slot("v.x").unwrap();
    let sources = [
        "v.x > 1 ? q.note(q.note(v.x) * 2) : v.x",
        "v.x > 500 ? q.note(-v.x) : 5",
        "v.x != 2 ? q.ground(v.x + 1)",
    ];
    for runner in &RUNNERS[5..] {
        let mut batch = engine
            .compile_group(sources, &runner.options(Options::new()))
            .unwrap()
            .batch();
        let (mut records, mut log) = (
            [1.0, 2.0, 3.0, 4.0].map(|x| [x, -1.0, -1.0, -1.0]),
            Log(Vec::new()),
        );
        let fields = [
            Role::Input(x),
            Role::Output(0),
            Role::Output(1),
            Role::Output(2),
        ];
        let rows = batch
            .rows(4)
            .only(&[0, 1, 3])
            .records_mut(records.as_flattened_mut(), &fields);
        rows.run_with(&mut log, |log, row| log.0.push(format!("row {row}")))
            .unwrap();
        assert_eq!(
            records,
            [
                [1.0, 1.0, 5.0, 4.0],
                [2.0, 304.0, 5.0, 0.0],
                [3.0, -1.0, -1.0, -1.0],
                [4.0, 308.0, 5.0, 10.0]
            ]
        );
        assert_eq!(
            log.0,
            [
                "ground [0, 3]",
                "row 0",
                "row 1",
                "note 2",
                "note 204",
                "row 3",
                "note 4",
                "note 208"
            ]
        );
        assert_eq!(batch.fallback(), None);
    }
}

#[test]
fn a_row_whose_call_gives_a_struct_or_panics_leaves_the_others_whole() {
    let engine = logging_engine();
    let x = engine.slot("v.x").unwrap();
    for (runner, stride) in RUNNERS[5..]
        .iter()
        .flat_map(|runner| [(runner, 1), (runner, 2)])
    {
        let source = "t.a = q.note(v.x); v.x = t.a == 0 ? v.x - 12 : t.a;";
        let mut batch = engine
            .compile_with(source, &runner.options(Options::new()))
            .unwrap()
            .batch();
        let mut records: Vec<f32> = [6.0, 7.0, 8.0, 13.0, 9.0]
            .iter()
            .flat_map(|&x| vec![x; stride])
            .collect();
        let (fields, mut log) = ([Role::Variable(x), Role::Other], Log(Vec::new()));
        let run = || {
            batch
                .rows(5)
                .records_mut(&mut records, &fields[..stride])
                .run_with(&mut log, |_, _| {})
        };
        assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)).is_err());
        assert_eq!(
            Vec::from_iter(records.into_iter().step_by(stride)),
            [106.0, -5.0, 108.0, 13.0, 9.0],
            "{runner:?}"
        );
        assert_eq!(log.0, ["note 6", "note 7", "note 8", "note 13"]);
    }
}

#[test]
fn a_row_that_starts_over_pays_the_runs_budget_for_it() {
    let engine = logging_engine();
    let (program, x) = (
        engine
            .compile("t.a = q.note(v.x); t.b = t.a; t.c = t.b;")
            .unwrap(),
        engine.slot("v.x").unwrap(),
    );
    let spent = |number: f32, mut left: u64| {
        let (mut batch, before, column) = (program.batch(), left, [number; 20]);
        let outcome = batch
            .rows(20)
            .column(x, &column)
            .budget(&mut left)
            .run_with(&mut Log(Vec::new()), |_, _| {});
        (before - left, outcome.map_err(|error| error.kind()))
    };
    let ((plain, _), (with_structs, outcome)) = (spent(1.0, 1 << 30), spent(7.0, 1 << 30));
    assert!(with_structs > plain && outcome.is_ok());
    assert_eq!(spent(7.0, plain + 1), (plain + 1, Err(ErrorKind::Budget)));
}
