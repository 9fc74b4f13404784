//! Columns, lists of rows, and threads.

use molang_jit::{Backend, Cell, Engine, ErrorKind, Fallback, Host, Options, Role, Value};

use crate::runners::{GENERATED, RUNNERS, singly};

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
fn an_overflow_inside_a_fused_chain_is_sanitised_at_its_own_step() {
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
fn short_cuts_in_generated_math_change_no_bit() {
    let (engine, mut sources) = (Engine::new(), Vec::new());
    for exponent in [-1.0, 0.0, 0.5, 1.0, 1.25, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 7.0] {
        sources.push(format!(
            "math.pow(v.x, {exponent}) + math.pow({exponent} + 0.88, v.y)"
        ));
    }
    let others = [
        "math.pow(v.x, v.y)",
        "math.sin(v.x) * 3 + math.cos(v.x) + math.cos(v.y) * math.sin(v.x * v.y)",
        // The power's insides have this product too, where it is never sanitised.
        "math.pow(v.x, 4) < 0 ? 1 : math.max(-(v.x * v.x), v.y * v.y * -1)",
        "math.clamp(v.x, -2, 3) * math.clamp(v.y, 1, 0)",
        "(v.x * v.y + 0.5) * 0.25",
        "v.x * v.y * -2",
    ];
    sources.extend(others.map(String::from));
    let edges = [
        0.0,
        -0.0,
        1e-45,
        1e-20,
        0.5,
        -1.5,
        2.0,
        2.5,
        3.0,
        -3.0,
        1e11,
        2e19,
        -3e38,
        f32::NAN,
    ];
    let [x, y] = ["v.x", "v.y"].map(|name| engine.slot(name).unwrap());
    // Each edge has a run of its own, so that a bail-out for one does not hide another.
    for (source, edge) in sources
        .iter()
        .flat_map(|source| edges.map(|edge| (source, edge)))
    {
        let ordinary = &edges[..10];
        let columns = [(x, &[edge; 10][..]), (y, ordinary)];
        let expected = RUNNERS[0].rows(&engine, source, &columns);
        // Single calls on both generators, loops at each width, and kernels with and without FMA.
        for runner in &RUNNERS[3..10] {
            let found = runner.rows(&engine, source, &columns);
            assert_eq!(found, expected, "{runner:?} on {source} at {edge}");
        }
        assert_eq!(RUNNERS[11].rows(&engine, source, &columns), expected);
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
    assert_eq!((results, batch.fallback()), ([0.0, 2.0, 0.0, 4.0], None));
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
fn an_abandoned_run_leaves_no_column_behind() {
    let engine = Engine::new();
    let (mut batch, mut result) = (engine.compile("v.x ?? 4").unwrap().batch(), [0.0]);
    let column = vec![1.0];
    _ = batch.rows(1).column(engine.slot("v.x").unwrap(), &column);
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

#[test]
fn a_generated_loop_runs_at_each_width_and_gives_way_to_kernels_for_huge_numbers() {
    let engine = Engine::new();
    let x = engine.slot("v.x").unwrap();
    for bits in [512, 256, 128] {
        let options = Options::new().max_vector_bits(bits);
        let mut batch = engine
            .compile_with("math.sin(v.x * 90) * v.x", &options)
            .unwrap()
            .batch();
        for count in [1, 4, 16, 100, 5000] {
            let mut results = vec![0.0; count];
            batch
                .rows(count)
                .column(x, &vec![3.0; count])
                .output(0, &mut results)
                .run()
                .unwrap();
            assert_eq!(
                (batch.backend(), results),
                (GENERATED, vec![-3.0; count]),
                "{bits} bits"
            );
        }
        let mut result = [1.0];
        batch
            .rows(1)
            .column(x, &[3e38])
            .output(0, &mut result)
            .run()
            .unwrap();
        assert_eq!(
            (batch.backend(), batch.fallback(), result),
            (Backend::Interpreter, None, [0.0])
        );
    }
}

/// Each row goes up by exactly one step, whichever rows make a loop bail out.
#[test]
fn a_loop_that_bails_out_has_changed_nothing_that_it_reads() {
    let engine = Engine::new();
    let sources = [
        "v.x = v.x + 1; return this + 1;",
        "this + math.pow(v.y, 1) * v.y * v.y * v.y * v.y",
        "this - v.x",
    ];
    let [x, y] = ["v.x", "v.y"].map(|name| engine.slot(name).unwrap());
    let ys: Vec<f32> = (0..2100)
        .map(|row| [f32::NAN, 1e9].get(row % 333).copied().unwrap_or(1.0))
        .collect();
    for (runner, step) in RUNNERS[5..]
        .iter()
        .flat_map(|runner| [(runner, 1), (runner, 2), (runner, 37)])
    {
        let mut batch = engine
            .compile_group(sources, &runner.options(Options::new()))
            .unwrap()
            .batch();
        let ([mut xs, mut a, mut b, mut c], listed) = (
            [(); 4].map(|()| vec![5.0; 2100]),
            Vec::from_iter((0..2100).step_by(step)),
        );
        let rows = batch
            .rows(2100)
            .column_mut(x, &mut xs)
            .column(y, &ys)
            .output(0, &mut a)
            .output(1, &mut b)
            .output(2, &mut c);
        if step == 1 { rows } else { rows.only(&listed) }
            .run()
            .unwrap();
        for row in 0..2100 {
            let expected = match row % step {
                0 => [6.0, 6.0, if ys[row] == 1.0 { 6.0 } else { 5.0 }, -1.0],
                _ => [5.0; 4],
            };
            assert_eq!(
                [xs[row], a[row], b[row], c[row]],
                expected,
                "{runner:?}, row {row}"
            );
        }
    }
}

#[test]
fn records_of_any_width_are_read_and_written_in_place() {
    let engine = Engine::new();
    for (runner, outputs) in RUNNERS[5..]
        .iter()
        .flat_map(|runner| [1, 4, 13].map(|outputs| (runner, outputs)))
    {
        let sources: Vec<String> = (0..outputs)
            .map(|output| format!("this + v.x * {output}"))
            .collect();
        let mut batch = engine
            .compile_group(&sources, &runner.options(Options::new()))
            .unwrap()
            .batch();
        let mut fields = vec![Role::Other, Role::Input(engine.slot("v.x").unwrap())];
        fields.extend((0..outputs).map(Role::Output));
        for (count, step) in [(3, 1), (301, 1), (301, 2), (301, 50)] {
            let before: Vec<f32> = (0..count * fields.len())
                .map(|element| element as f32)
                .collect();
            let (mut records, listed) = (
                before.clone(),
                Vec::from_iter((0..count as u32).step_by(step)),
            );
            let rows = batch.rows(count).records_mut(&mut records, &fields);
            if step == 1 { rows } else { rows.only(&listed) }
                .run()
                .unwrap();
            let mut expected = before;
            for record in expected.chunks_mut(fields.len()).step_by(step) {
                (0..outputs).for_each(|output| record[2 + output] += record[1] * output as f32);
            }
            assert_eq!(records, expected, "{runner:?}");
        }
    }
}

#[test]
fn records_of_the_wrong_length_or_that_cannot_be_written_are_refused() {
    let engine = Engine::new();
    let (mut batch, x) = (
        engine.compile("v.x").unwrap().batch(),
        engine.slot("v.x").unwrap(),
    );
    let errors = [
        batch
            .rows(2)
            .records(&[0.0; 3], &[Role::Input(x), Role::Other])
            .run(),
        batch
            .rows(1)
            .records(&[0.0; 2], &[Role::Input(x), Role::Output(0)])
            .run(),
        batch
            .rows(1)
            .records_mut(&mut [0.0; 2], &[Role::Input(x), Role::Variable(x)])
            .run(),
    ];
    assert_eq!(
        errors.map(|error| error.unwrap_err().to_string()),
        [
            "the records have 3 elements, but the run has 2 rows of 2 fields",
            "field 1 is written to, so its records must be mutable",
            "`variable.x` has two columns",
        ]
    );
}

#[test]
fn the_hosts_own_threads_give_the_same_results() {
    let engine = Engine::new();
    let (program, slot, column) = (
        engine.compile(MIXED).unwrap(),
        engine.slot("v.x").unwrap(),
        ramp(100_000),
    );
    let expected = singly(&program, &engine, &[(slot, &column)]);
    for threads in [0, 1, 3] {
        let (mut batch, mut results, mut shared) =
            (program.batch(), vec![0.0_f32; column.len()], false);
        batch.context_mut().seed(0);
        let rows = batch
            .rows(column.len())
            .column(slot, &column)
            .output(0, &mut results);
        let share = |work: &(dyn Fn() + Sync)| {
            shared = true;
            std::thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(work))));
        };
        rows.run_on(&mut (), |(), _| {}, share).unwrap();
        assert!(
            shared
                && results
                    .iter()
                    .map(|result| result.to_bits())
                    .eq(expected.iter().copied())
        );
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
fn a_thread_that_helps_computes_in_the_callers_mode_and_keeps_its_own() {
    let engine = Engine::new();
    let mut batch = engine
        .compile("v.x * 1e-10 > 0 ? 2 + math.sin(v.x) : 0")
        .unwrap()
        .batch();
    let (column, mut results) = (vec![1e-30_f32; 100_000], vec![0.0; 100_000]);
    let rows = batch
        .rows(column.len())
        .column(engine.slot("v.x").unwrap(), &column)
        .output(0, &mut results);
    let flushing = |work: &(dyn Fn() + Sync)| {
        let mode = 0x9FC0_u32;
        // SAFETY: it sets the flags for denormals alone, on a thread that ends here.
        unsafe { std::arch::asm!("ldmxcsr [{}]", in(reg) &raw const mode) };
        work();
        assert_eq!((std::hint::black_box(1e-30_f32) * 1e-10).to_bits(), 0);
    };
    rows.run_on(
        &mut (),
        |(), _| {},
        |work| std::thread::scope(|scope| drop(scope.spawn(|| flushing(work)))),
    )
    .unwrap();
    assert!(results.iter().all(|&result| result == 2.0));
}
