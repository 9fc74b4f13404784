//! Columns, lists of rows, and threads.

use molang_jit::{Backend, Cell, Engine, ErrorKind, Fallback, Host, Options, Value};

use crate::runners::{RUNNERS, singly};

const MIXED: &str =
    "math.sin(v.x * 40) * (v.x < 3 ? math.random(0, 1) : v.x) + math.random_integer(1, 6)";

fn ramp(count: usize) -> Vec<f32> {
    (0..count).map(|row| (row % 977) as f32 / 100.0).collect()
}

#[test]
fn any_count_of_rows_gives_what_single_evaluations_do() {
    let engine = Engine::new();
    let slot = engine.slot("v.x").unwrap();
    for count in [0, 1, 15, 16, 17, 255, 256, 257, 1041] {
        let column = ramp(count);
        let results = RUNNERS.map(|runner| runner.rows(&engine, MIXED, &[(slot, &column)]));
        assert!(
            results.iter().all(|other| *other == results[0]),
            "{count} rows"
        );
    }
}

#[test]
fn a_list_of_rows_runs_those_alone_however_dense_and_on_any_number_of_threads() {
    let engine = Engine::new();
    let program = engine
        .compile(&format!("v.x = {MIXED}; return v.x;"))
        .unwrap();
    let (slot, before) = (engine.slot("v.x").unwrap(), ramp(150_003));
    let expected = singly(&program, &engine, &[(slot, &before)]);
    let keeps: [fn(u32) -> bool; 5] = [
        |_| true,
        |row| row % 3 != 1,
        |row| row % 23 == 0,
        |row| row / 700 % 2 == 0,
        |row| row > 150_000,
    ];
    for (keep, is_parallel) in keeps
        .into_iter()
        .flat_map(|keep| [(keep, false), (keep, true)])
    {
        let rows: Vec<u32> = (0..before.len() as u32).filter(|&row| keep(row)).collect();
        let (mut batch, mut column, mut results) = (
            program.batch(),
            before.clone(),
            vec![-0.0_f32; before.len()],
        );
        batch.context_mut().seed(0);
        batch.set_parallel(is_parallel);
        let run = batch
            .rows(before.len())
            .column_mut(slot, &mut column)
            .output(0, &mut results);
        if rows.len() == before.len() {
            run
        } else {
            run.only(&rows)
        }
        .run()
        .unwrap();
        for row in 0..before.len() {
            let wanted = if keep(row as u32) {
                [expected[row]; 2]
            } else {
                [before[row].to_bits(), (-0.0_f32).to_bits()]
            };
            assert_eq!(
                [column[row].to_bits(), results[row].to_bits()],
                wanted,
                "row {row}"
            );
        }
    }
}

#[test]
fn random_numbers_are_new_each_run_and_evenly_spread() {
    let mut batch = Engine::new()
        .compile("math.random_integer(0, 9)")
        .unwrap()
        .batch();
    batch.context_mut().seed(3);
    let [first, second] = [(); 2].map(|()| {
        let mut draws = vec![0.0_f32; 20_000];
        batch.rows(draws.len()).output(0, &mut draws).run().unwrap();
        draws
    });
    // Each count is binomial with a mean of 2,000 and a deviation of 42.
    let is_likely = |count: usize| count.abs_diff(2000) < 170;
    assert!(
        (0..10).all(|digit| is_likely(first.iter().filter(|&&draw| draw == digit as f32).count()))
    );
    assert!(is_likely(
        first.iter().zip(&second).filter(|(a, b)| a == b).count()
    ));
    assert!(is_likely(
        first.windows(2).filter(|pair| pair[0] == pair[1]).count()
    ));
}

#[test]
fn cells_carry_strings_resources_and_unset_values() {
    let engine = Engine::new();
    let program = engine
        .compile(
            "v.mood = v.mood ?? 'calm'; return v.mood == 'calm' ? texture.plain : texture.angry;",
        )
        .unwrap();
    let mut moods = [Cell::UNSET, engine.cell("angry").unwrap(), Cell::from(1.0)];
    let mut textures = [Cell::UNSET; 3];
    let mut batch = program.batch();
    batch
        .rows(3)
        .column_mut(engine.slot("v.mood").unwrap(), &mut moods)
        .output(0, &mut textures)
        .run()
        .unwrap();
    assert_eq!(batch.fallback(), None);
    assert_eq!(
        moods.map(|cell| engine.value(cell).to_string()),
        ["'calm'", "'angry'", "1"]
    );
    assert_eq!(
        textures.map(|cell| engine.value(cell).to_string()),
        ["texture.plain", "texture.angry", "texture.angry"]
    );
    assert!(engine.cell(Value::Entity(1)).is_err());
}

#[test]
fn an_assignment_with_no_writable_column_is_the_rows_own() {
    let engine = Engine::new();
    let (x, n) = (engine.slot("v.x").unwrap(), engine.slot("v.n").unwrap());
    for (source, fallback) in [
        ("v.n = v.n + v.x; return v.n;", None),
        (
            "loop(v.x, { v.n = v.n + 1; }); return v.n;",
            Some(Fallback::Loop),
        ),
    ] {
        let (mut batch, mut results) = (engine.compile(source).unwrap().batch(), [0.0; 3]);
        batch
            .rows(3)
            .column(x, &[1.0, 2.0, 3.0])
            .uniform(n, 10.0)
            .output(0, &mut results)
            .run()
            .unwrap();
        assert_eq!(
            (results, batch.context_mut().get(n), batch.fallback()),
            ([11.0, 12.0, 13.0], 10.0, fallback)
        );
    }
}

#[test]
fn one_batch_takes_a_name_as_a_column_or_a_uniform_from_run_to_run() {
    let engine = Engine::new();
    let (mut batch, x) = (
        engine.compile("v.x * 2").unwrap().batch(),
        engine.slot("v.x").unwrap(),
    );
    let mut results = [0.0; 2];
    for _ in 0..2 {
        batch
            .rows(2)
            .column(x, &[1.0, 2.0])
            .output(0, &mut results)
            .run()
            .unwrap();
        assert_eq!(results, [2.0, 4.0]);
        batch
            .rows(2)
            .uniform(x, 5.0)
            .output(0, &mut results)
            .run()
            .unwrap();
        assert_eq!(results, [10.0; 2]);
    }
}

#[test]
fn an_overflow_inside_a_fused_chain_is_cleaned_at_its_own_step() {
    let engine = Engine::new();
    let column: Vec<f32> = (0..600)
        .map(|row| if row == 300 { 3e38 } else { 1.0 })
        .collect();
    for runner in RUNNERS {
        let results = runner.rows(
            &engine,
            "(v.x * v.x + 1) * v.x * 0.5 - v.x",
            &[(engine.slot("v.x").unwrap(), &column)],
        );
        assert_eq!(
            [results[299], results[300]].map(f32::from_bits),
            [0.0, -1.5e38],
            "{runner:?}"
        );
    }
}

#[test]
fn closures_are_told_of_each_row() {
    struct Current(u32);
    impl Host for Current {
        type State<'a> = Current;
    }
    let engine = Engine::<Current>::builder()
        .function("q.id", |current, _| current.0 as f32)
        .build()
        .unwrap();
    let (mut batch, mut results) = (engine.compile("q.id + 1").unwrap().batch(), [0.0; 4]);
    batch
        .rows(4)
        .only(&[1, 3])
        .output(0, &mut results)
        .run_with(&mut Current(0), |current, row| current.0 = row)
        .unwrap();
    assert_eq!(
        (results, batch.fallback()),
        ([0.0, 2.0, 0.0, 4.0], Some(Fallback::Closure))
    );
}

#[test]
fn a_wrong_run_is_an_error_that_names_its_cause_and_changes_nothing() {
    let engine = Engine::new();
    let (x, foreign) = (
        engine.slot("v.x").unwrap(),
        Engine::new().slot("v.x").unwrap(),
    );
    for backend in [Backend::Interpreter, Backend::Jit] {
        let mut batch = engine
            .compile_with("v.x + 1", &Options::new().backend(backend))
            .unwrap()
            .batch();
        let (column, mut out) = ([1.0_f32; 32], [7.0_f32; 32]);
        let errors = [
            batch
                .rows(32)
                .column(x, &column[..31])
                .output(0, &mut out)
                .run(),
            batch
                .rows(31)
                .column(x, &column[..31])
                .output(0, &mut out)
                .run(),
            batch
                .rows(32)
                .column(foreign, &column)
                .output(0, &mut out)
                .run(),
            batch
                .rows(32)
                .uniform(foreign, 1.0)
                .output(0, &mut out)
                .run(),
            batch
                .rows(32)
                .column(x, &column)
                .column(x, &column)
                .output(0, &mut out)
                .run(),
            batch.rows(32).output(1, &mut out).run(),
            batch.rows(32).only(&[1, 32]).output(0, &mut out).run(),
            batch.rows(32).only(&[40, 2]).output(0, &mut out).run(),
            batch.rows(32).only(&[2, 2]).output(0, &mut out).run(),
        ]
        .map(Result::unwrap_err);
        assert!(errors.iter().all(|error| error.kind() == ErrorKind::Usage));
        insta::allow_duplicates! { insta::assert_snapshot!(errors.map(|error| error.to_string()).join("\n")) };
        assert_eq!(out, [7.0; 32]);
    }
}

#[test]
fn a_forgotten_run_leaves_no_column_behind() {
    let engine = Engine::new();
    let (mut batch, mut result) = (engine.compile("v.x ?? 4").unwrap().batch(), [0.0]);
    let column = vec![1.0];
    std::mem::forget(batch.rows(1).column(engine.slot("v.x").unwrap(), &column));
    drop(column);
    batch.rows(1).output(0, &mut result).run().unwrap();
    assert_eq!(result, [4.0]);
}

#[test]
fn a_column_for_a_member_makes_its_parent_a_struct() {
    let engine = Engine::new();
    let (parent, member) = (engine.slot("v.p").unwrap(), engine.slot("v.p.x").unwrap());
    let (mut batch, mut results) = (engine.compile("v.p + v.p.x").unwrap().batch(), [0.0; 2]);
    batch
        .rows(2)
        .uniform(parent, 10.0)
        .column(member, &[1.0, 2.0])
        .output(0, &mut results)
        .run()
        .unwrap();
    assert_eq!(results, [1.0, 2.0]);
}

#[test]
fn a_groups_this_may_come_from_a_column_of_its_own() {
    let engine = Engine::new();
    for (source, fallback) in [
        ("this * 2", None),
        (
            "loop(this, { t.n = t.n + 2; }); return t.n;",
            Some(Fallback::Loop),
        ),
    ] {
        let mut batch = engine
            .compile_group([source; 2], &Options::new())
            .unwrap()
            .batch();
        let (mut first, mut second) = ([5.0, 6.0], [5.0, 6.0]);
        batch
            .rows(2)
            .this(0, &[1.0, 2.0])
            .output(0, &mut first)
            .output(1, &mut second)
            .run()
            .unwrap();
        assert_eq!(
            (first, second, batch.fallback()),
            ([2.0, 4.0], [10.0, 12.0], fallback)
        );
        assert!(batch.rows(1).this(2, &[0.0]).run().is_err());
    }
    assert!(
        engine
            .compile("this")
            .unwrap()
            .batch()
            .rows(1)
            .this(0, &[0.0])
            .run()
            .is_err()
    );
}
