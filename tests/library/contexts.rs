//! What a context keeps, and how the host reaches it.

use molang_jit::{Backend, Cell, Engine, ErrorKind, Options, Value};

use crate::runners::{assert_all, singles};

#[test]
fn a_name_is_found_in_any_case_and_under_either_alias() {
    let engine = Engine::new();
    let slot = engine.slot("V.Speed").unwrap();
    let mut context = engine.context();
    context.set_value("variable.SPEED", 3.0).unwrap();
    assert_eq!(
        (context.get(slot), engine.name(slot).unwrap().as_str()),
        (3.0, "variable.speed")
    );
    assert_eq!(
        engine.slot("Q.At( 1.0,'K' )").unwrap(),
        engine.slot("query.at(1, 'K')").unwrap()
    );
    assert_ne!(
        engine.slot("q.at('k')").unwrap(),
        engine.slot("q.at('K')").unwrap()
    );
    for name in [
        "",
        "speed",
        "t.x",
        "math.pi",
        "texture.a",
        "v.a + 1",
        "q.at(v.x)",
        "v.a;",
    ] {
        assert!(engine.slot(name).is_err(), "{name}");
    }
}

#[test]
fn variables_can_be_listed_unset_cloned_and_reset() {
    let engine = Engine::new();
    let mut context = engine.context();
    context.set_value("q.name", "Toast").unwrap();
    engine
        .compile("v.pos.x = 1; v.gone = 2; t.hidden = 3; v.never ?? 0;")
        .unwrap()
        .eval(&mut context);
    context.unset("v.gone").unwrap();
    let copy = context.clone();
    context.reset();
    assert_eq!(context.variables(), []);
    let expected = [
        ("query.name".to_owned(), Value::from("Toast")),
        ("variable.pos".to_owned(), Value::structure([("x", 1.0)])),
    ];
    assert_eq!(copy.variables(), expected);
    assert_eq!(copy.value("v.unheard_of.x").unwrap(), Value::Missing);
}

#[test]
fn cells_move_between_columns_and_contexts() {
    let engine = Engine::new();
    let (mut context, parent, member) = (
        engine.context(),
        engine.slot("v.a").unwrap(),
        engine.slot("v.a.x").unwrap(),
    );
    for cell in [engine.cell("text").unwrap(), Cell::from(2.0), Cell::UNSET] {
        context.set_cell(member, cell);
        assert_eq!(
            (context.cell(member), context.cell(parent)),
            (cell, Cell::from(0.0))
        );
        assert_eq!(
            *context.value(parent).unwrap().member("x"),
            engine.value(cell)
        );
    }
}

#[test]
fn engines_that_share_their_strings_share_their_cells() {
    let first = Engine::new();
    let share =
        |other: &Engine| -> Engine { Engine::builder().share_strings(other).build().unwrap() };
    let (second, bow) = (share(&first), first.cell("bow").unwrap());
    let third = share(&second);
    let shield = third.cell("shield").unwrap();
    assert_eq!(first.value(shield), Value::from("shield"));
    drop(first);
    let mut context = third.context();
    context.set_cell(third.slot("q.item").unwrap(), bow);
    let cases = [("q.item == 'bow'", "1"), ("q.item == 'shield'", "0")];
    assert_all(&third, &Options::new(), &context, &cases);
}

#[test]
fn the_string_of_an_unrelated_engine_is_not_taken_for_another() {
    let (engine, other) = (Engine::new(), Engine::new());
    let (shield, bow) = (engine.cell("shield").unwrap(), other.cell("bow").unwrap());
    assert_ne!(shield, bow);
    assert_eq!(engine.value(bow), Value::Missing);
    let (mut context, item) = (engine.context(), engine.slot("q.item").unwrap());
    context.set_cell(item, shield);
    context.set_cell(item, bow);
    let error = context.take_error().unwrap().to_string();
    assert_eq!(error, "the cell belongs to another engine");
    assert_eq!(context.cell(item), shield);
}

#[test]
fn values_and_cells_are_true_as_conditions_are() {
    let engine = Engine::new();
    let (condition, mut context) = (engine.compile("q.x ? 1").unwrap(), engine.context());
    for (value, is_true) in [
        (Value::Missing, false),
        (Value::Number(-0.0), false),
        (Value::Number(f32::NAN), false),
        (Value::Number(-0.5), true),
        (Value::Number(1e-40), true),
        (Value::from(""), false),
        (Value::from("text"), true),
        (Value::resource("texture.a"), false),
        (Value::array([1.0]), false),
        (Value::structure([("x", 1.0)]), false),
        (Value::Entity(0), true),
    ] {
        context.set_value("q.x", value.clone()).unwrap();
        assert_eq!(condition.eval(&mut context) == 1.0, is_true, "{value:?}");
        assert_eq!(value.is_true(), is_true, "{value:?}");
        if let Ok(cell) = engine.cell(value) {
            assert_eq!(cell.is_true(), is_true, "{cell:?}");
        }
    }
}

#[test]
fn numbers_from_the_host_are_sanitised_and_negative_zero_never_shows() {
    let engine = Engine::new();
    let (mut context, slot) = (engine.context(), engine.slot("v.x").unwrap());
    for number in [f32::NAN, f32::INFINITY, -0.0, f32::from_bits(u32::MAX - 1)] {
        context.set(slot, number);
        assert_eq!(context.get(slot).to_bits(), 0);
        assert_all(
            &engine,
            &Options::new(),
            &context,
            &[("v.x ?? 5", "0"), ("-v.x", "0")],
        );
    }
}

#[test]
fn variables_last_and_temporaries_do_not_while_back_ends_alternate() {
    let engine = Engine::new();
    let source = "t.n = t.n + 1; t.s.n = t.s.n + 1; v.n = v.n + t.n + t.s.n; return v.n - this;";
    let programs: Vec<_> = singles()
        .map(|options| engine.compile_with(source, &options).unwrap())
        .collect();
    let mut context = engine.context();
    context.set_value("this", 1.0).unwrap();
    let results: Vec<f32> = programs
        .iter()
        .cycle()
        .take(6)
        .map(|program| program.eval(&mut context))
        .collect();
    assert_eq!(results, [1.0, 3.0, 5.0, 7.0, 9.0, 11.0]);
    assert_all(&engine, &Options::new(), &context, &[("-this", "-1")]);
}

#[test]
fn a_struct_is_copied_and_overwritten_by_a_program_older_than_its_members() {
    for options in singles() {
        let engine = Engine::new();
        let [copy, overwrite] =
            ["v.b = v.a;", "v.a = 1;"].map(|source| engine.compile_with(source, &options).unwrap());
        let mut context = engine.context();
        engine
            .compile_with("v.a.x = 2; v.a.deep.y = 'why';", &options)
            .unwrap()
            .eval(&mut context);
        copy.eval(&mut context);
        overwrite.eval(&mut context);
        let slot = engine.slot("v.b.x").unwrap();
        assert_eq!(context.get(slot), 2.0);
        assert_all(
            &engine,
            &Options::new(),
            &context,
            &[
                ("v.b.x", "2"),
                ("v.b.deep.y", "'why'"),
                ("v.a.x ?? v.a.deep.y ?? v.a", "1"),
            ],
        );
    }
}

#[test]
fn a_query_may_give_a_struct() {
    let engine = Engine::new();
    let mut context = engine.context();
    context
        .set_value("q.spellcolor", Value::structure([("r", 0.25), ("g", 0.5)]))
        .unwrap();
    context.set_value("q.bone_origin('head').x", 6.0).unwrap();
    let cases = [
        ("q.spellcolor.r", "0.25"),
        ("v.c = q.spellcolor; return v.c.g;", "0.5"),
        ("t.o = q.bone_origin('head'); return t.o.x;", "6"),
    ];
    assert_all(&engine, &Options::new(), &context, &cases);
    for options in singles() {
        let value = engine
            .compile_with("v.none ?? q.spellcolor", &options)
            .unwrap()
            .eval_value(&mut context)
            .unwrap();
        assert_eq!(value.to_string(), "{ g: 0.5, r: 0.25 }");
    }
}

#[test]
fn a_struct_is_read_as_it_was_when_its_operand_ran() {
    let engine: Engine = Engine::builder()
        .function("q.first_x", |(), arguments| {
            arguments[0].member("x").clone()
        })
        .build()
        .unwrap();
    assert_all(
        &engine,
        &Options::new(),
        &engine.context(),
        &[("v.p.x = 1; return q.first_x(v.p, v.p.x = 2);", "1")],
    );
}

#[test]
fn contexts_differ_in_their_random_numbers_unless_seeded() {
    let engine = Engine::new();
    let program = engine.compile("math.random(0, 1)").unwrap();
    let draws = |mut context: molang_jit::Context| [(); 4].map(|()| program.eval(&mut context));
    let mut context = engine.context();
    assert_ne!(draws(context.clone()), draws(context.clone()));
    context.seed(7);
    let first = draws(context.clone());
    assert_eq!(first, draws(context.clone()));
    assert!(first.windows(2).all(|pair| pair[0] != pair[1]));
    context.set_row(1);
    assert_ne!(first, draws(context.clone()));
    context.set_row(0);
    context.seed(8);
    assert_ne!(first, draws(context));
}

#[test]
fn a_slot_or_context_of_another_engine_is_an_error_and_changes_nothing() {
    let (engine, other) = (Engine::new(), Engine::new());
    let (mut context, foreign_slot) = (engine.context(), other.slot("v.x").unwrap());
    context.set_value("v.x", 1.0).unwrap();
    context.set(foreign_slot, 2.0);
    assert_eq!(
        context.take_error().unwrap().to_string(),
        "the slot belongs to another engine"
    );
    assert_eq!(
        (context.get(foreign_slot), engine.name(foreign_slot)),
        (0.0, None)
    );
    assert!(context.set_value(foreign_slot, 2.0).is_err() && context.value(foreign_slot).is_err());

    for backend in [Backend::Interpreter, Backend::Jit] {
        let options = Options::new().backend(backend);
        let program = other
            .compile_with("v.x = 3; v.y = 4; v.z = 5; return 6;", &options)
            .unwrap();
        assert_eq!(program.eval(&mut context), 0.0);
        assert_eq!(context.take_error().unwrap().kind(), ErrorKind::Usage);
        assert!(
            other
                .compile_group(["v.x = 3"], &options)
                .unwrap()
                .eval_into(&mut context, &mut [0.0])
                .is_err()
        );
        let mut batch = program.batch();
        batch.context_mut().clone_from(&context);
        assert_eq!(batch.rows(20).run().unwrap_err().kind(), ErrorKind::Usage);
    }
    assert_eq!(
        context.variables(),
        [("variable.x".to_owned(), Value::Number(1.0))]
    );
    assert!(context.take_error().is_none());
}
