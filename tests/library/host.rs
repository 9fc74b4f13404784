//! Closures, constants and other entities.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};

use molang_jit::{Backend, Context, Engine, ErrorKind, Fallback, Host, Options, Program, Value};

use crate::runners::{RUNNERS, assert_all, singles};

/// Borrows all that it has, as a game's would.
struct World<'a> {
    /// `None` for the dead.
    entities: &'a [Option<Context>],
    log: &'a mut Vec<String>,
}

impl Host for World<'static> {
    type State<'a> = World<'a>;
}

fn world_engine() -> Engine<World<'static>> {
    Engine::<World>::builder()
        .function("q.note", |world, arguments| {
            world.log.push(arguments[0].to_string());
            arguments[0].clone()
        })
        .function("ysm.origin", |world, arguments| {
            world.log.push("origin".to_owned());
            Value::structure([("X", arguments[0].number()), ("y", 2.0)])
        })
        .function("q.explode", |_, _| -> f32 { panic!("boom") })
        .function("q.block_state", |_, arguments| arguments[0].clone())
        .log(|world, value| world.log.push(format!("log {value}")))
        .entity_is_alive(|world, entity| world.entities[entity as usize].is_some())
        .entity_variable(|world, entity, name| {
            Some(world.entities[entity as usize].as_ref()?.public_value(name))
        })
        .entity_query(|_, entity, name, arguments| {
            format!("{name}{} of {entity}", Value::array(arguments.to_vec()))
        })
        .build()
        .unwrap()
}

/// Asserts each source's result and calls on every back end. Entity 0 is of the same engine, 1 is
/// dead, and 2 is of another engine.
#[track_caller]
fn assert_in_world(cases: &[(&str, &str, &[&str])]) {
    let (engine, other_engine) = (world_engine(), Engine::new());
    other_engine
        .compile("v.pad + v.the + v.slots == 'and the strings'")
        .unwrap();
    let entities = [Some(engine.context()), None, Some(other_engine.context())].map(|entity| {
        let mut entity = entity?;
        for (name, value) in [
            ("v.hp", Value::from(20.0)),
            ("v.kind", "pig".into()),
            ("v.home.x", 3.0.into()),
            ("v.secret", 1.0.into()),
        ] {
            entity.set_value(name, value).unwrap();
        }
        ["v.hp", "V.Kind", "variable.home"]
            .iter()
            .for_each(|&name| entity.set_public(name, true).unwrap());
        Some(entity)
    });
    let mut context = engine.context();
    for (name, entity) in [("v.live", 0), ("v.dead", 1), ("c.stranger", 2)] {
        context.set_value(name, Value::Entity(entity)).unwrap();
    }
    context
        .set_value("q.nearby", Value::array([0, 1, 2, 0].map(Value::Entity)))
        .unwrap();
    context.set_value("v.hp", 5.0).unwrap();

    for &(source, expected, calls) in cases {
        for runner in RUNNERS {
            let mut log = Vec::new();
            let value = runner.eval(
                &engine,
                (source, &Options::new()),
                &context,
                &mut World {
                    entities: &entities,
                    log: &mut log,
                },
            );
            assert_eq!(
                value.unwrap().to_string(),
                expected,
                "{runner:?} on {source}"
            );
            assert_eq!(log, calls, "{runner:?} on {source}");
        }
    }
}

#[test]
fn closures_run_in_source_order_and_are_never_merged_dropped_or_speculated() {
    assert_in_world(&[
        (
            "q.note(1) + q.note(2) * q.note(q.note(3) + 1)",
            "9",
            &["1", "2", "3", "4"],
        ),
        ("q.note(1) - q.note(1)", "0", &["1", "1"]),
        (
            "q.note('unused'); return 0 * q.note(2);",
            "0",
            &["'unused'", "2"],
        ),
        ("v.hp > 9 ? q.note(1) : q.note(2)", "2", &["2"]),
        ("v.none && q.note(1) || q.note(v.none)", "0", &["0"]),
        (
            "loop(3, { t.n = t.n + 1; q.note(t.n); });",
            "0",
            &["1", "2", "3"],
        ),
        ("q.unbound(q.note(1)) ?? 4", "4", &[]),
        ("q.log(7) + q.debug_output('x')", "7", &["log 7", "log 'x'"]),
        ("q.block_property('old name')", "'old name'", &[]),
    ]);
}

#[test]
fn a_closure_that_gives_a_struct_is_called_once() {
    assert_in_world(&[
        ("ysm.origin(v.hp).x", "5", &["origin"]),
        ("ysm.origin(1).z ?? 8", "8", &["origin"]),
        (
            "q.note(1); v.o = ysm.origin(v.hp); q.note(2); return v.o.x + v.o.y;",
            "7",
            &["1", "origin", "2"],
        ),
    ]);
}

#[test]
fn an_arrow_reads_the_public_variables_and_the_queries_of_a_live_entity() {
    assert_in_world(&[
        ("v.live->v.hp + v.hp", "25", &[]),
        ("v.live->v.home.x", "3", &[]),
        ("v.live->(v.hp * 2)", "40", &[]),
        ("t.home = v.live->v.home; return t.home.x;", "3", &[]),
        ("v.live->v.secret ?? -1", "-1", &[]),
        ("v.live->Q.Is_OnFire", "'query.is_on_fire[] of 0'", &[]),
        (
            "t.n = 2; return v.live->q.position(t.n, 'a');",
            "'query.position[2, 'a'] of 0'",
            &[],
        ),
    ]);
}

#[test]
fn an_arrow_reaches_an_entity_of_another_engine() {
    assert_in_world(&[
        ("c.stranger->v.hp", "20", &[]),
        ("c.stranger->v.kind == 'pig'", "1", &[]),
        ("c.stranger->v.secret", "0", &[]),
    ]);
}

#[test]
fn an_arrow_skips_its_right_side_for_a_dead_entity_or_a_non_entity() {
    assert_in_world(&[
        ("v.dead->q.log(1) ?? 'gone'", "'gone'", &[]),
        ("v.hp->q.log(1) ?? 'gone'", "'gone'", &[]),
        ("v.live->q.log(1) ?? 'gone'", "1", &["log 1"]),
        ("v.dead ?? 3", "3", &[]),
        ("(v.live ? 10) + (v.dead ? 1)", "10", &[]),
    ]);
}

#[test]
fn entities_compare_by_identity_and_combine_without_repeats_or_dead_ones() {
    assert_in_world(&[
        (
            "(v.live == q.nearby[3]) * 100 + (v.live == c.stranger) * 10 + (v.live == 0)",
            "100",
            &[],
        ),
        ("q.count(q.nearby, 1)", "5", &[]),
        ("q.count(q.combine_entities(q.nearby, v.live, 7))", "2", &[]),
        ("q.count(q.combine_entities())", "0", &[]),
        (
            "for_each(t.e, q.nearby, { q.note(t.e); });",
            "0",
            &["entity 0", "entity 2", "entity 0"],
        ),
    ]);
}

#[test]
fn a_panic_reaches_the_caller_and_leaves_all_usable() {
    let engine = world_engine();
    for options in singles() {
        let (mut context, mut log) = (engine.context(), Vec::new());
        let mut world = World {
            entities: &[],
            log: &mut log,
        };
        let program = engine
            .compile_with(
                "v.before = q.note(1); q.explode(v.before); v.after = 1;",
                &options,
            )
            .unwrap();
        let panic = catch_unwind(AssertUnwindSafe(|| {
            program.eval_with(&mut context, &mut world)
        }))
        .unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&"boom"));
        assert_eq!(
            context.variables(),
            [("variable.before".to_owned(), Value::Number(1.0))]
        );
        assert!(
            catch_unwind(AssertUnwindSafe(|| program
                .batch()
                .rows(2)
                .run_with(&mut world, |_, _| {})))
            .is_err()
        );
        assert_eq!(
            engine
                .compile_with("q.note(v.before + 1)", &options)
                .unwrap()
                .eval_with(&mut context, &mut world),
            2.0
        );
        assert_eq!(log, ["1", "1", "2"]);
    }
}

#[test]
fn a_closure_may_compile_and_evaluate_on_its_own_engine() {
    struct Nested(Engine<Nested>);
    impl Host for Nested {
        type State<'a> = Nested;
    }
    let factorial = |nested: &mut Nested, arguments: &[Value]| {
        let (engine, n) = (nested.0.clone(), arguments[0].number());
        let program = engine
            .compile(&format!(
                "v.n{n} = {n}; return v.n{n} < 2 ? 1 : {n} * q.factorial({n} - 1);"
            ))
            .unwrap();
        program.eval_with(&mut engine.context(), nested)
    };
    let engine = Engine::<Nested>::builder()
        .function("q.factorial", factorial)
        .build()
        .unwrap();
    for runner in RUNNERS {
        let value = runner.eval(
            &engine,
            ("q.factorial(5)", &Options::new()),
            &engine.context(),
            &mut Nested(engine.clone()),
        );
        assert_eq!(value.unwrap(), Value::Number(120.0));
    }
}

#[test]
fn pure_functions_and_constants_fold_at_compile_time() {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    let engine: Engine = Engine::builder()
        .pure_function("math.my_curve", |arguments| {
            CALLS.fetch_add(1, Ordering::Relaxed);
            arguments[0].number() * 3.0
        })
        .constant("q.is_baby", true)
        .constant("q.property('my:size')", 2.0)
        .constant("ysm.tint", Value::structure([("r", 0.5)]))
        .build()
        .unwrap();
    let folded = engine
        .compile("q.is_baby ? math.my_curve(q.property('my:size')) + ysm.tint.r : v.size")
        .unwrap();
    assert!(folded.info().is_constant());
    assert_eq!(
        [(); 2].map(|()| folded.eval(&mut engine.context())),
        [6.5; 2]
    );
    assert_eq!(CALLS.load(Ordering::Relaxed), 1);
    let cases = [
        (
            "v.t = 2; loop(v.none + 2, { v.t = math.my_curve(v.t); }); return v.t;",
            "18",
        ),
        ("q.property('other') ?? 7", "7"),
    ];
    assert_all(&engine, &Options::new(), &engine.context(), &cases);
    assert_eq!(
        engine.slot("query.is_baby").unwrap_err().kind(),
        ErrorKind::Usage
    );
}

#[test]
fn a_host_may_replace_a_built_in_query_but_not_math() {
    let engine: Engine = Engine::builder()
        .function("Query.Count", |(), _| 42.0)
        .build()
        .unwrap();
    assert_all(
        &engine,
        &Options::new(),
        &engine.context(),
        &[("q.count(1)", "42")],
    );
    for name in ["math.sin", "t.x", "this", "q.f(1)", "1 +", "'text'"] {
        assert!(
            Engine::<()>::builder()
                .function(name, |(), _| 0.0)
                .build()
                .is_err(),
            "{name}"
        );
    }
}

#[test]
fn closures_with_computed_arguments_are_called_from_native_code() {
    let program = world_engine()
        .compile("q.note(v.x * 2) + ysm.origin(v.y).x")
        .unwrap();
    assert_eq!(
        program.info().backend() == Backend::Jit,
        cfg!(feature = "jit")
    );
}

#[test]
fn only_what_needs_more_than_cells_falls_back_and_says_why() {
    let (engine, options) = (
        Engine::new(),
        Options::new()
            .array("array.skins", ["texture.a", "texture.b"])
            .unwrap(),
    );
    for (source, reason) in [
        ("q.is_baby ? texture.baby : texture.default", None),
        ("array.skins[q.variant]", None),
        (
            "v.dance.x = q.spellcolor.r + q.bone_origin('head').x;",
            None,
        ),
        ("array.hosts[0]", Some(Fallback::Array)),
        ("for_each(t.x, v.list, 0)", Some(Fallback::Array)),
        ("c.owner->v.hp", Some(Fallback::Entity)),
        ("v.p.x = 1; v.q = v.p;", Some(Fallback::Struct)),
    ] {
        let program: Program = engine.compile_with(source, &options).unwrap();
        let without_jit = cfg!(not(feature = "jit")).then_some(Fallback::NoCodeGenerator);
        assert_eq!(
            program.info().fallback(),
            reason.or(without_jit),
            "{source}"
        );
        let mut batch = program.batch();
        batch
            .context_mut()
            .set_value("c.owner", Value::Entity(0))
            .unwrap();
        batch.rows(1).run().unwrap();
        assert_eq!(batch.fallback(), reason, "{source}");
    }
}
