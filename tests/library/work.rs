//! What evaluating and compiling may cost.

use molang_jit::{Engine, Fallback, Limits, Options, Stage, Value};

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
