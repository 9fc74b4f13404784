//! No source may crash, hang or exhaust the host.

use std::thread;

use molang_jit::{Engine, Error, ErrorKind, Fallback, Field, Limits, Options, Stage, Value};

use crate::runners::{RUNNERS, assert_all, singles};

pub fn limited(limits: Limits) -> Engine {
    Engine::builder().limits(limits).build().unwrap()
}

#[track_caller]
pub fn assert_names<T: std::fmt::Debug>(outcome: Result<T, Error>, limit: &str) {
    let error = outcome.unwrap_err();
    assert_eq!(
        error.kind(),
        if limit == "work" {
            ErrorKind::Budget
        } else {
            ErrorKind::Limit
        },
        "{error}"
    );
    assert!(
        error.to_string().contains(&format!("`{limit}` limit")),
        "{error}"
    );
}

/// The stack that the manual promises is enough.
fn on_a_small_stack(test: impl FnOnce() + Send) {
    let size = if cfg!(debug_assertions) {
        2 << 20
    } else {
        1 << 20
    };
    thread::scope(|scope| {
        thread::Builder::new()
            .stack_size(size)
            .spawn_scoped(scope, test)
            .unwrap()
            .join()
            .unwrap()
    });
}

#[test]
fn every_stage_fits_a_small_stack_at_the_nesting_limit() {
    let engine: Engine = Engine::builder()
        .function("q.f", |(), arguments| arguments[0].clone())
        .build()
        .unwrap();
    let nestings = [
        ("(", ")"),
        ("1+v.x*(", ")"),
        ("-(1+", ")"),
        ("{", "}"),
        ("v.x?{", "}"),
        ("v.y?1:", ""),
        ("!", ""),
        ("v.x=", ""),
        ("return ", ""),
        ("loop(1,{v.y?break;v.y?continue;", "})"),
        ("loop(v.x,{", "})"),
        ("for_each(t.x,v.list,{", "})"),
        ("math.sin(1+", ")"),
        ("q.f(1+", ")"),
        ("q.any(1,2,1+", ")"),
        ("v.list[1+", "]"),
        ("v.y??v.x&&(", ")"),
        ("v.e->(1+", ")"),
        ("math.die_roll(1,2,1+", ")"),
    ];
    let mut context = engine.context();
    context.seed(0);
    for (name, value) in [
        ("v.x", Value::from(1.0)),
        ("v.list", Value::array([1.0])),
        ("v.e", Value::Entity(0)),
    ] {
        context.set_value(name, value).unwrap();
    }
    for (open, close) in nestings {
        let nested = |depth: usize| open.repeat(depth) + "v.x" + &close.repeat(depth);
        on_a_small_stack(|| {
            let deepest = (255..600)
                .take_while(|&depth| {
                    engine
                        .lint(&nested(depth), Field::Value, &Options::new())
                        .is_ok()
                })
                .last();
            let source =
                nested(deepest.unwrap_or_else(|| panic!("255 levels of {open} are refused")));
            let results = RUNNERS.map(|runner| {
                runner
                    .eval(&engine, (&source, &Options::new()), &context, &mut ())
                    .map_err(|error| error.kind())
            });
            assert!(
                results
                    .iter()
                    .all(|other| *other == results[0] && *other != Err(ErrorKind::Limit)),
                "{open}: {results:?}"
            );
            let program = engine.compile(&source).unwrap();
            assert!(
                program.info().dump(Stage::Brackets).is_some()
                    && program.info().dump(Stage::Ir).is_some()
            );
            assert_names(engine.compile(&nested(2000)), "nesting");
        });
    }
}

#[test]
fn long_flat_sources_work_and_are_interpreted() {
    on_a_small_stack(|| {
        let engine = Engine::new();
        for (first, more, last, expected) in [
            ("v.x", "+v.x+1", "", 12_000.0),
            ("!v.x", "&&!v.y&&math.cos(v.x)", "", 1.0),
            ("v.x", "??math.cos(v.y)??v.z", "", 1.0),
            ("", "v.n=v.n+1;", "return v.n;", 12_000.0),
            ("", "t.n=t.n+1;v.x?return 1;", "return t.n;", 12_000.0),
        ] {
            let program = engine
                .compile(&[first, &more.repeat(12_000), last].concat())
                .unwrap();
            assert_eq!(program.eval(&mut engine.context()), expected, "{more}");
            if cfg!(feature = "jit") && first.is_empty() {
                assert_eq!(
                    program.info().fallback(),
                    Some(Fallback::TooLarge),
                    "{more}"
                );
            }
        }
    });
}

#[test]
#[cfg(feature = "jit")]
fn many_variables_across_many_branches_count_as_a_large_program() {
    let source: String = (0..400)
        .map(|n| format!("v.a{n} = v.x + {n}; v.x > {n} ? return 1;"))
        .collect();
    assert_eq!(
        Engine::new().compile(&source).unwrap().info().fallback(),
        Some(Fallback::TooLarge)
    );
}

#[test]
fn a_source_past_its_length_is_refused() {
    let engine = Engine::new();
    assert!(engine.compile(&" ".repeat(1 << 20)).is_ok());
    assert_names(engine.compile(&" ".repeat((1 << 20) + 1)), "source_bytes");
    assert_names(
        engine.compile(&format!("v.a{}", ".b".repeat(33))),
        "struct_depth",
    );
}

#[test]
fn a_refused_source_uses_up_no_names_or_text() {
    let engine = limited(Limits::new().names(3).text_bytes(200));
    assert_names(engine.compile("v.a + v.b + v.c + v.d"), "names");
    assert_names(
        engine.compile(&format!("v.a.x == '{}'", "x".repeat(200))),
        "text_bytes",
    );
    assert_all(
        &engine,
        &Options::new(),
        &engine.context(),
        &[("v.x = 'a'; v.y = 'b'; return v.z ?? v.y;", "'b'")],
    );
    assert_names(engine.slot("v.fourth"), "names");
}

#[test]
fn strings_from_the_host_still_work_once_the_engine_keeps_no_more() {
    let engine = limited(Limits::new().text_bytes(1000));
    let mut context = engine.context();
    for n in 0..100 {
        context.set_value("q.name", format!("player {n}")).unwrap();
    }
    let cases = [
        ("q.name == 'player 99'", "1"),
        (
            "v.a = q.name; return v.a == q.name && v.a != 'player 1';",
            "1",
        ),
        ("q.name ? 2", "2"),
    ];
    assert_all(&engine, &Options::new(), &context, &cases);
}

#[test]
fn a_million_passes_fit_the_default_budget_and_a_billion_do_not() {
    let engine = Engine::new();
    let million = engine
        .compile("loop(1024, { loop(1024, { t.n = t.n + 1; }); }); return t.n;")
        .unwrap();
    assert_eq!(million.eval(&mut engine.context()), 1_048_576.0);
    assert!(!million.info().dump(Stage::Ir).unwrap().contains("charge"));
    assert_names(
        molang_jit::eval("loop(1024, { loop(1024, { loop(1024, 0); }); })"),
        "work",
    );
}

#[test]
fn running_out_of_work_gives_zero_and_the_same_variables_everywhere() {
    let engine = limited(Limits::new().work(5000));
    for source in [
        "loop(1024, { loop(1024, { v.n = v.n + 1; }); }); return 1;",
        "v.n = 1; v.n = math.die_roll(2e9, 1, 6); return 1;",
        "v.a.x = 1; loop(200, { v.b = v.a; v.n = v.n + 1; }); return 1;",
    ] {
        let outcomes: Vec<_> = singles()
            .map(|options| {
                let mut context = engine.context();
                let result = engine
                    .compile_with(source, &options)
                    .unwrap()
                    .eval(&mut context);
                assert_names(context.take_error().map_or(Ok(()), Err), "work");
                (result, context.value("v.n").unwrap().number())
            })
            .collect();
        assert!(
            outcomes
                .iter()
                .all(|&(result, n)| result == 0.0 && n > 0.0 && n == outcomes[0].1),
            "{outcomes:?}"
        );
    }
}

#[test]
fn long_names_cost_work_wherever_they_are_handled() {
    let engine: Engine = Engine::builder()
        .limits(Limits::new().work(50_000))
        .function("q.f", |(), _| 1.0)
        .build()
        .unwrap();
    let mut context = engine.context();
    context.set_value("v.e", Value::Entity(0)).unwrap();
    for template in [
        "q.f.NAME",
        "v.e->v.NAME",
        "v.e->v.x.NAME",
        "v.s.NAME = 1; v.s == 1",
        "v.s.NAME = 1; v.t = v.s",
    ] {
        for runner in RUNNERS {
            let run = |name: &str| {
                let source = format!("loop(100, {{ {}; }});", template.replace("NAME", name));
                runner.eval(&engine, (&source, &Options::new()), &context, &mut ())
            };
            assert!(run("n").is_ok());
            assert_names(run(&"n".repeat(50_000)), "work");
        }
    }
}

#[test]
fn a_batch_tells_which_rows_ran_out_of_work() {
    let engine = limited(Limits::new().work(1000));
    let mut batch = engine
        .compile("loop(v.n, { t.k = t.k + 1; }); return t.k;")
        .unwrap()
        .batch();
    let mut results = [9.0; 4];
    assert_names(
        batch
            .rows(4)
            .column(engine.slot("v.n").unwrap(), &[2.0, 900.0, 3.0, 1e9])
            .output(0, &mut results)
            .run(),
        "work",
    );
    assert_eq!(
        (results, batch.stopped_rows()),
        ([2.0, 0.0, 3.0, 0.0], &[1, 3][..])
    );
}

#[test]
fn structs_cannot_grow_without_bound() {
    let engine = Engine::new();
    let wide: String = (0..40).map(|n| format!("v.copy{n} = v.a;")).collect();
    for (source, limit) in [
        (
            "v.a.x = 1; loop(1024, { v.a.next = v.a; });".to_owned(),
            "struct_depth",
        ),
        (
            "t.a.x = 1; loop(1024, { t.a.next = t.a; });".to_owned(),
            "struct_depth",
        ),
        (
            "loop(1024, { v.a.l = v.a; v.a.r = v.a; });".to_owned(),
            "stored_values",
        ),
        (
            format!("loop(8, {{ v.a.l = v.a; v.a.r = v.a; }}); {wide}"),
            "stored_values",
        ),
    ] {
        let outcomes: Vec<_> = singles()
            .map(|options| {
                let (program, mut context) = (
                    engine.compile_with(&source, &options).unwrap(),
                    engine.context(),
                );
                assert_names(program.eval_value(&mut context), limit);
                context.variables()
            })
            .collect();
        assert!(
            outcomes.iter().all(|variables| *variables == outcomes[0]),
            "{source}"
        );
    }
}

#[test]
fn programs_past_the_limit_on_modules_are_interpreted() {
    let engine = limited(Limits::new().code_modules(0));
    let reason = if cfg!(feature = "jit") {
        Fallback::TooManyModules
    } else {
        Fallback::NoCodeGenerator
    };
    assert_eq!(
        engine.compile("v.x + 1").unwrap().info().fallback(),
        Some(reason)
    );
    assert_all(
        &engine,
        &Options::new(),
        &engine.context(),
        &[("v.x * 2 + 1", "1")],
    );
}
