//! Programs and groups: their lives, their threads, and what they tell.

use std::thread;

use molang_jit::{Batch, Context, Engine, ErrorKind, Group, Options, Program, Stage, Value};

use crate::runners::singles;

#[test]
fn a_program_outlives_its_engine_and_its_module_mates() {
    let engine = Engine::new();
    let mut context = engine.context();
    let mut programs = engine.compile_all(
        ["v.n = v.n + 1; return 'kept';", "v.other = 2"],
        &Options::new(),
    );
    let program = programs.swap_remove(0).unwrap();
    drop((engine, programs));
    assert_eq!(
        program.eval_value(&mut context).unwrap(),
        Value::from("kept")
    );
    assert_eq!(context.value("v.n").unwrap(), Value::Number(1.0));
}

#[test]
fn compile_all_gives_each_source_its_own_program_or_error() {
    let engine = Engine::new();
    let sources: Vec<String> = (0..200)
        .map(|n| {
            if n == 7 {
                "1 +".to_owned()
            } else {
                format!("math.pow(v.x + {}, 1.0001 - 0.0001)", n % 150)
            }
        })
        .collect();
    let mut context = engine.context();
    for (n, program) in engine
        .compile_all(&sources, &Options::new())
        .into_iter()
        .enumerate()
    {
        assert_eq!(
            program
                .map(|program| program.eval(&mut context).round())
                .ok(),
            (n != 7).then_some((n % 150) as f32)
        );
    }
}

#[test]
fn a_groups_outputs_run_in_order_with_their_own_temporaries() {
    let engine = Engine::new();
    let sources = [
        "t.a = 2; v.a = 3; return t.a;",
        "(t.a ?? 10) + v.a",
        "this * 2",
        "v.a > 1 ? { return 'text'; }; return 5;",
        "break",
        "7",
    ];
    for options in singles() {
        let group = engine.compile_group(sources, &options).unwrap();
        let mut outputs = [9.0, 9.0, 4.0, 9.0, 9.0, f32::NAN];
        group
            .eval_into(&mut engine.context(), &mut outputs)
            .unwrap();
        assert_eq!(outputs, [2.0, 13.0, 8.0, 0.0, 0.0, 7.0]);
        assert_eq!(
            group
                .eval_into(&mut engine.context(), &mut [0.0; 5])
                .unwrap_err()
                .kind(),
            ErrorKind::Usage
        );
        engine
            .compile_group([""; 0], &options)
            .unwrap()
            .eval_into(&mut engine.context(), &mut [])
            .unwrap();
    }
    assert_eq!(
        engine
            .compile_group(["1", "2", "3 +"], &Options::new())
            .unwrap_err()
            .output(),
        Some(2)
    );
}

#[test]
fn the_optimiser_folds_shares_and_drops() {
    let engine = Engine::new();
    let sources = [
        "t.unused = math.exp(v.x); return math.sin(v.x * (2 + 3)) * 2;",
        "v.flag ? math.sin(v.x * 5) : -this",
        "v.sum.n = v.sum.n + 1",
    ];
    insta::assert_snapshot!(
        engine
            .compile_group(sources, &Options::new())
            .unwrap()
            .info()
            .dump(Stage::Ir)
            .unwrap()
    );
    let constants = engine
        .compile_group(
            [
                "math.cos(180) * 2",
                "t.a = 1; loop(3, { t.a = t.a * 2; }); return t.a;",
            ],
            &Options::new(),
        )
        .unwrap();
    let mut outputs = [0.0; 2];
    constants
        .eval_into(&mut engine.context(), &mut outputs)
        .unwrap();
    assert_eq!(
        (constants.info().is_constant(), outputs),
        (true, [-2.0, 8.0])
    );
    assert!(
        !engine
            .compile("math.random(1, 1)")
            .unwrap()
            .info()
            .is_constant()
    );
}

#[test]
fn a_batchs_plan_and_loop_can_be_dumped() {
    let dump = |source, stage| Engine::new().compile(source).unwrap().info().dump(stage);
    assert!(dump("v.x * 2", Stage::Plan).unwrap().contains("variable.x"));
    assert_eq!(
        dump("v.x * 2", Stage::Loop).is_some(),
        cfg!(feature = "jit")
    );
    assert_eq!(dump("loop(v.n, { v.x = v.x * 2; })", Stage::Plan), None);
}

#[test]
fn a_wrong_count_of_arguments_is_reported_at_its_call() {
    insta::assert_snapshot!(Engine::new().compile("1 + math.clamp(v.x, 2)").unwrap_err());
}

#[test]
fn everything_crosses_threads() {
    fn shared<T: Send + Sync>() {}
    shared::<(Engine, Program, Group, Context, Batch, Options, Value)>();

    let engine = Engine::new();
    let program = engine.compile("v.n = v.n + v.step; return v.n;").unwrap();
    thread::scope(|scope| {
        for step in 1..=4 {
            let (program, mut context) = (&program, engine.context());
            scope.spawn(move || {
                context.set_value("v.step", step as f32).unwrap();
                assert!((1..=5000).all(|n| program.eval(&mut context) == (n * step) as f32));
            });
        }
    });
}

#[test]
fn some_threads_compile_while_others_evaluate() {
    let engine = Engine::new();
    let copy = engine
        .compile("v.b = v.a; v.a = q.next; return v.b.m0 + (q.name == 'zero');")
        .unwrap();
    thread::scope(|scope| {
        for thread in 0..2 {
            let (engine, copy) = (&engine, &copy);
            scope.spawn(move || {
                let mut context = engine.context();
                for n in 0..100 {
                    let program = engine
                        .compile(&format!(
                            "v.a.m{n} = {n}; v.own{thread}_{n} = 'name {n}'; return v.a.m{n};"
                        ))
                        .unwrap();
                    assert_eq!(program.eval(&mut context), n as f32);
                }
            });
            scope.spawn(move || {
                let mut context = engine.context();
                for n in 0..300 {
                    let members = Value::structure(
                        (0..20).map(|member| (format!("m{}", member * 5), n as f32)),
                    );
                    context.set_value("v.a", members.clone()).unwrap();
                    context.set_value("q.name", format!("name {n}")).unwrap();
                    assert_eq!(copy.eval(&mut context), n as f32);
                    assert_eq!(context.value("v.b").unwrap(), members);
                }
            });
        }
    });
}
