//! What evaluating and compiling may cost.

use molang_jit::{Engine, ErrorKind, Fallback, Limits, Options, Stage, Value};

use crate::limits::{assert_names, limited};
use crate::runners::{RUNNERS, singles};

#[test]
fn a_store_that_is_not_paid_for_changes_nothing() {
    let engine = limited(Limits::new().work(1000));
    for options in singles() {
        let source = "v.i = !v.i; v.i ? (v.s.a = v.s) : (v.s.b = v.s);";
        let program = engine.compile_with(source, &options).unwrap();
        let mut context = engine.context();
        (0..20).for_each(|_| _ = program.eval(&mut context));
        let settled = context.value("v.s").unwrap();
        for _ in 0..2 {
            assert_names(program.eval_value(&mut context), "work");
            assert_eq!(context.value("v.s").unwrap(), settled);
        }
        assert!(settled.to_string().matches(':').count() < 1000 / 32);
    }
}

#[test]
fn code_in_a_loop_that_makes_no_pass_is_not_free() {
    let engine = limited(Limits::new().work(1000));
    for runner in RUNNERS {
        let run = |statements| {
            let source = format!("loop(v.never, {{ {} }});", "1;".repeat(statements));
            runner.eval(
                &engine,
                (&source, &Options::new()),
                &engine.context(),
                &mut (),
            )
        };
        assert_eq!(run(100).unwrap(), Value::Number(0.0));
        assert_names(run(2000), "work");
    }
}

#[test]
fn the_worst_case_is_a_budget_that_is_always_enough() {
    let worst_case = |source| Engine::new().compile(source).unwrap().info().worst_case();
    let source = "loop(v.n, { t.k = t.k * q.x + 1; }); return 1;";
    let stops = |work: u64| {
        let engine = limited(Limits::new().work(work as usize));
        let mut context = engine.context();
        context.set_value("v.n", 1e9).unwrap();
        engine
            .compile(source)
            .unwrap()
            .eval_value(&mut context)
            .is_err()
    };
    assert!(!stops(worst_case(source)) && stops(worst_case(source) - 1));
    assert!(worst_case("math.cos(q.x * 38.17) * 80") < 100);
    assert!(worst_case("loop(1024, { loop(1024, { t.n = t.n * q.x + 1; }); });") > 1 << 22);
    assert!(worst_case("math.die_roll(q.x, 1, 6)") > 1 << 32);
}

/// On every back end: the results, the first row that did not run, and what is left of the budget.
fn within(
    engine: &Engine,
    source: &str,
    (counts, list): (&[f32], Option<&[u32]>),
    budget: u64,
) -> (Vec<f32>, Option<u32>, u64) {
    let outcomes = RUNNERS.map(|runner| {
        let program = engine.compile_with(source, &runner.options(Options::new()).optimise(true));
        let (mut batch, mut left) = (program.unwrap().batch(), budget);
        let mut results = vec![-1.0; counts.len()];
        let mut rows = batch
            .rows(counts.len())
            .column(engine.slot("v.n").unwrap(), counts);
        if let Some(list) = list {
            rows = rows.only(list);
        }
        let outcome = rows.output(0, &mut results).budget(&mut left).run();
        let is_cut_short = batch.first_row_not_run().is_some() || !batch.stopped_rows().is_empty();
        assert_eq!(
            outcome.err().map(|error| error.kind()),
            is_cut_short.then_some(ErrorKind::Budget)
        );
        (results, batch.first_row_not_run(), left)
    });
    assert!(
        outcomes.iter().all(|other| *other == outcomes[0]),
        "{outcomes:?}"
    );
    outcomes[0].clone()
}

#[test]
fn a_run_stops_at_the_first_row_that_its_budget_cannot_pay_for() {
    let (engine, counts) = (Engine::new(), [5.0; 100]);
    for source in [
        "math.sin(v.n * 18) * 5",
        "loop(200, { loop(2, { t.k = v.n; }); }); return t.k;",
        "loop(v.n, { t.k = t.k + 1; }); return t.k;",
        "t.a.x = v.n; t.b = t.a; return t.b.x;",
    ] {
        let (_, _, left) = within(&engine, source, (&counts[..1], None), u64::MAX);
        let price = u64::MAX - left;
        assert_eq!(
            within(&engine, source, (&counts, None), 100 * price),
            (vec![5.0; 100], None, 0)
        );

        let (results, first, left) = within(&engine, source, (&counts, None), 38 * price - 1);
        assert_eq!(
            (results, first),
            ([&[5.0; 37][..], &[-1.0; 63]].concat(), Some(37)),
            "{source}"
        );
        assert!(left < price);
        let (results, first, _) = within(&engine, source, (&counts[..4], Some(&[1, 3])), price);
        assert_eq!(
            (results, first),
            (vec![-1.0, 5.0, -1.0, -1.0], Some(3)),
            "{source}"
        );
    }
}

#[test]
fn a_row_pays_for_the_passes_that_it_makes() {
    let engine = Engine::new();
    let spent = |source, count| u64::MAX - within(&engine, source, (&[count], None), u64::MAX).2;
    for source in [
        "loop(v.n, { t.k = t.k + 1; });",
        "loop(1024, { t.k = t.k + 1; t.k >= v.n ? break; });",
        "v.n > 2 ? loop(1000, { t.k = t.k + 1; });",
    ] {
        assert!(
            spent(source, 2.0) < 100 && spent(source, 1000.0) > 4000,
            "{source}"
        );
    }
}

#[test]
fn rows_that_hit_the_limit_on_work_use_up_a_runs_budget() {
    let engine = limited(Limits::new().work(1000));
    let source = "loop(v.n, { t.k = t.k + 1; }); return 1;";
    let (results, first, left) = within(&engine, source, (&[1024.0; 5], None), 2500);
    assert_eq!(
        (results, first, left),
        (vec![0.0, 0.0, -1.0, -1.0, -1.0], Some(2), 0)
    );
}

#[test]
fn unrolling_adds_code_in_proportion_to_the_source() {
    let engine = Engine::new();
    for source in [
        "loop(19, { v.a = math.die_roll_integer(50, v.a, 6); });",
        "loop(9, { loop(2, { v.a = math.die_roll_integer(55, v.a, 6); }); });",
        "loop(50, { loop(50, { v.a = math.sin(v.a); }); });",
    ] {
        let program = engine.compile(source).unwrap();
        let ir = program.info().dump(Stage::Ir).unwrap();
        assert!(ir.lines().count() < 4 * source.len(), "{source}\n{ir}");
        let mut batch = program.batch();
        batch.rows(1).run().unwrap();
        assert_eq!(batch.fallback(), Some(Fallback::Loop), "{source}");
    }
}

#[test]
#[cfg(feature = "jit")]
fn what_would_take_long_to_generate_for_its_length_is_interpreted() {
    let engine: Engine = Engine::builder()
        .function("q.f", |(), _| 1.0)
        .build()
        .unwrap();
    let elements = (0..64).map(|n| n.to_string());
    let options = Options::new().array("array.a", elements).unwrap();
    type Source = fn(usize) -> String;
    let shapes: [(Source, usize); 3] = [
        (|n| "loop(v.n,".repeat(n) + "v.a=v.a+1" + &")".repeat(n), 40),
        (|n| "q.f;".repeat(n), 200),
        (
            |n| format!("loop(v.n,{{{}}})", "v.a=array.a[v.a];".repeat(n)),
            20,
        ),
    ];
    for (source, many) in shapes {
        let fallback = |n| {
            engine
                .compile_with(&source(n), &options)
                .unwrap()
                .info()
                .fallback()
        };
        assert_eq!(
            [3, many].map(fallback),
            [None, Some(Fallback::TooLarge)],
            "{}",
            source(1)
        );
    }
}

#[test]
fn small_loops_are_still_unrolled() {
    let engine = Engine::new();
    let fibonacci =
        "t.a = 0; t.b = 1; loop(20, { t.c = t.a + t.b * v.x; t.a = t.b; t.b = t.c; }); return t.b;";
    let ir = engine.compile(fibonacci).unwrap().info().dump(Stage::Ir);
    assert!(!ir.unwrap().contains("loop"));
    for source in [
        fibonacci,
        "loop(64, { v.x = math.sin(v.x); });",
        "loop(8, { loop(8, { v.x > 3 ? break; v.x = v.x + 1; }); });",
        "math.die_roll(16, 1, v.x)",
    ] {
        let mut batch = engine.compile(source).unwrap().batch();
        let x = engine.slot("v.x").unwrap();
        batch.rows(1).column_mut(x, &mut [1.0]).run().unwrap();
        assert_eq!(batch.fallback(), None, "{source}");
    }
}
