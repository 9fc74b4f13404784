//! Slots and columns in place of closures, other entities and whole structs.

use molang_jit::{Batch, Cell, Engine, Fallback, Options, Value};

use crate::runners::{RUNNERS, Runner, assert_all};

fn names(engine: &Engine, source: &str) -> Vec<String> {
    let reads = engine.compile(source).unwrap().info().reads();
    reads
        .iter()
        .map(|&slot| engine.name(slot).unwrap())
        .collect()
}

fn batches(engine: &Engine, source: &str) -> impl Iterator<Item = Batch> {
    let runners = RUNNERS
        .into_iter()
        .filter(|runner| matches!(runner, Runner::Batch(..)));
    let options = runners.map(|runner| runner.options(Options::new()));
    (options.chain([Options::new().optimise(false)]))
        .map(move |options| engine.compile_with(source, &options).unwrap().batch())
}

#[test]
fn a_slot_answers_for_another_entity_while_it_is_set() {
    let engine: Engine = Engine::builder()
        .entity_variable(|(), _, _| Value::structure([("x", 7.0)]))
        .entity_query(|(), _, _, _| 8.0)
        .build()
        .unwrap();
    let mut context = engine.context();
    context.set_value("c.owner", Value::Entity(1)).unwrap();
    let source = "c.owner->v.pos.x * 10 + c.owner->q.at('hand')";
    assert_all(&engine, &Options::new(), &context, &[(source, "78")]);
    context.set_value("C.Owner -> variable.pos.x", 1.0).unwrap();
    assert_all(&engine, &Options::new(), &context, &[(source, "18")]);
    context.set_value("c.owner->q.at('hand')", 2.0).unwrap();
    context.unset("c.owner").unwrap();
    let cases = [
        (source, "12"),
        ("c.owner->v.other ?? 3", "3"),
        ("v.pos.x ?? 4", "4"),
    ];
    assert_all(&engine, &Options::new(), &context, &cases);
    for (name, value) in context.variables() {
        assert_eq!(context.value(&name).unwrap(), value);
    }
    assert_eq!(names(&engine, source), ["context.owner"]);
    for name in [
        "v.friend->v.x",
        "c.owner->t.x",
        "c.owner->q.at(v.x)",
        "c.a->c.b->v.x",
    ] {
        assert!(engine.slot(name).is_err(), "{name}");
    }
}

#[test]
fn a_column_for_another_entitys_variable_keeps_a_batch_vectorised() {
    let (engine, source) = (
        Engine::new(),
        "c.owning_entity->v.x * 2 + (c.owning_entity->q.y ?? 1)",
    );
    let inputs = [
        "context.owning_entity->variable.x",
        "context.owning_entity->query.y",
    ];
    assert_eq!(
        names(&engine, source),
        [inputs[0], "context.owning_entity", inputs[1]]
    );
    let [x, y] = inputs.map(|name| engine.slot(name).unwrap());
    for mut batch in batches(&engine, source) {
        let (cells, mut results) = ([Cell::UNSET, Cell::from(10.0)], [0.0; 2]);
        let rows = batch.rows(2).column(x, &[3.0, 4.0]).column(y, &cells);
        rows.output(0, &mut results).run().unwrap();
        assert_eq!((results, batch.fallback()), ([7.0, 18.0], None));
    }
}

#[test]
fn a_slot_answers_for_a_closure_while_it_is_set() {
    let engine: Engine = Engine::builder()
        .function("q.position", |(), arguments| arguments[0].number() + 5.0)
        .build()
        .unwrap();
    let (y, mut context) = (engine.slot("q.position(1)").unwrap(), engine.context());
    let source = "q.position(1) * 10 + q.position(v.none + 1)";
    assert_all(&engine, &Options::new(), &context, &[(source, "66")]);
    context.set(y, 2.0);
    assert_all(&engine, &Options::new(), &context, &[(source, "26")]);
    assert_eq!(names(&engine, source), ["variable.none"]);
    assert!(engine.slot("q.position").is_err());

    let (mut batch, mut results) = (engine.compile("-q.position(1)").unwrap().batch(), [0.0; 2]);
    let rows = batch.rows(2).column(y, &[3.0, 4.0]);
    rows.output(0, &mut results).run().unwrap();
    assert_eq!((results, batch.fallback()), ([-3.0, -4.0], None));
}

#[test]
fn a_closure_over_columns_gets_numbers_strings_and_its_rows() {
    let engine: Engine = Engine::builder()
        .column_function("q.look", |(), arguments, results| {
            for (position, result) in results.iter_mut().enumerate() {
                let letters = arguments.value(1, position).text().map_or(0, str::len);
                let row = arguments.rows()[position] as usize;
                let digits = 10 * letters + 100 * row + 1000 * arguments.len();
                *result = digits as f32
                    + 1.0 / arguments.numbers(0)[position]
                    + arguments.numbers(9)[position];
            }
        })
        .build()
        .unwrap();
    let cases = [
        ("q.look(0.5, 'abc')", "2032"),
        ("q.look", "0"),
        ("q.look(1).x ?? 7", "7"),
    ];
    assert_all(&engine, &Options::new(), &engine.context(), &cases);

    let (source, x) = ("v.x ? q.look(1 / v.x)", engine.slot("v.x").unwrap());
    let mut context = engine.context();
    context.set(x, 2.0);
    context.set_row(7);
    assert_eq!(engine.compile(source).unwrap().eval(&mut context), 1702.0);
    for mut batch in batches(&engine, source) {
        let mut results = [9.0; 4];
        let rows = batch
            .rows(4)
            .column(x, &[1.0, 2.0, 0.0, 4.0])
            .only(&[1, 2, 3]);
        rows.output(0, &mut results).run().unwrap();
        assert_eq!(results, [9.0, 1102.0, 0.0, 1304.0]);
    }
}

#[test]
fn calls_that_nothing_answers_are_listed() {
    let engine: Engine = Engine::builder()
        .function("q.bound", |(), _| 1.0)
        .build()
        .unwrap();
    let source = "q.position(v.k) + q.bound(v.k) + q.slot(1) + q.any(v.k, 1, 2) + math.sin(v.k)
        + math.nothing(1) + c.owner->q.health(v.k) + c.owner->q.given(1) + Query.Position(v.j)";
    assert_eq!(
        engine.compile(source).unwrap().info().unbound_calls(),
        ["math.nothing", "query.health", "query.position"]
    );
}

const HEIGHT: &str = "v.box = q.bone_aabb('leg'); return v.box.max.y - (v.box.min.y ?? 100);";

#[test]
fn a_struct_from_a_query_stays_in_columns() {
    let engine = Engine::new();
    let [top, bottom, whole, kept] = [
        "q.bone_aabb('leg').max.y",
        "q.bone_aabb('leg').min.y",
        "v.box",
        "v.box.min.y",
    ]
    .map(|name| engine.slot(name).unwrap());
    for source in [HEIGHT, &HEIGHT.replace("v.box", "t.box")] {
        for mut batch in batches(&engine, source) {
            let mut results = [0.0; 2];
            let rows = batch
                .rows(2)
                .column(top, &[5.0, 9.0])
                .column(bottom, &[1.0, 2.0]);
            rows.output(0, &mut results).run().unwrap();
            assert_eq!((results, batch.fallback()), ([4.0, 7.0], None));

            let rows = batch.rows(2).column(top, &[5.0, 9.0]);
            rows.output(0, &mut results).run().unwrap();
            assert_eq!((results, batch.fallback()), ([-95.0, -91.0], None));
        }
    }
    for mut batch in batches(&engine, HEIGHT) {
        let (mut wholes, mut members) = ([8.0; 2], [8.0; 2]);
        let rows = batch.rows(2).column(bottom, &[1.0, 2.0]);
        let rows = rows
            .column_mut(whole, &mut wholes)
            .column_mut(kept, &mut members);
        rows.run().unwrap();
        assert_eq!(
            (wholes, members, batch.fallback()),
            ([0.0; 2], [1.0, 2.0], None)
        );
    }
}

#[test]
fn a_struct_that_all_rows_share_keeps_a_batch_vectorised() {
    let engine = Engine::new();
    let corner = |y: f32| Value::structure([("x", 0.0), ("y", y)]);
    let aabb = Value::structure([("min", corner(2.0)), ("max", corner(12.0))]);
    for mut batch in batches(&engine, HEIGHT) {
        let (context, mut results) = (batch.context_mut(), [0.0; 2]);
        context
            .set_value("q.bone_aabb('leg')", aabb.clone())
            .unwrap();
        batch.rows(2).output(0, &mut results).run().unwrap();
        assert_eq!((results, batch.fallback()), ([10.0; 2], None));
    }
}

/// Every choice of columns for some sources that copy a struct, against single evaluations.
#[test]
fn copied_structs_give_a_batch_what_they_give_single_evaluations() {
    let names = [
        "q.s", "q.s.a", "q.s.a.x", "q.s.b", "v.h", "v.h.a", "v.h.a.x", "v.h.b",
    ];
    let inner = Value::structure([("x", 30.0)]);
    let shared = Value::structure([("a", inner), ("b", Value::from(40.0))]);
    let (engine, options) = (
        Engine::new(),
        Runner::Batch(0, molang_jit::Backend::Interpreter),
    );
    let (mut vectorised, mut refused) = (0, 0);
    for source in [
        "v.h = q.s; return (v.h.a.x ?? 50) + v.h.b * 100;",
        "t.old = v.h.b; q.c ? (v.h = q.s); return t.old + v.h.a.x * 100 + v.h;",
        "v.h = q.s.a; v.h = q.s; return v.h.a ?? 60;",
        "v.h = q.s; v.h.b = 70; return v.h.a.x;",
    ] {
        let program = engine
            .compile_with(source, &options.options(Options::new()))
            .unwrap();
        let slots = names.map(|name| engine.slot(name).unwrap());
        for choice in 0..1 << (names.len() + 1) {
            let mut batch = program.batch();
            if choice >> names.len() == 1 {
                batch
                    .context_mut()
                    .set_value("q.s", shared.clone())
                    .unwrap();
                batch.context_mut().set_value("q.c", true).unwrap();
            }
            let chosen = (0..names.len()).filter(|index| choice >> index & 1 == 1);
            let mut columns: Vec<_> = chosen
                .map(|index| (slots[index], [index as f32 + 1.0]))
                .collect();
            let mut single = batch.context_mut().clone();
            columns
                .iter()
                .for_each(|&(slot, [number])| single.set(slot, number));
            let expected = program.eval(&mut single);

            let mut result = [f32::NAN];
            let rows = batch.rows(1).output(0, &mut result);
            let rows = (columns.iter_mut())
                .fold(rows, |rows, (slot, column)| rows.column_mut(*slot, column));
            rows.run().unwrap();
            assert_eq!(result, [expected], "{source} with {choice:b}");
            for (slot, [number]) in columns
                .into_iter()
                .filter(|(slot, _)| slots[4..].contains(slot))
            {
                assert_eq!(number, single.get(slot), "{source} with {choice:b}");
            }
            vectorised += usize::from(batch.fallback().is_none());
            refused += usize::from(batch.fallback() == Some(Fallback::Struct));
        }
    }
    assert!(vectorised > 300 && refused > 300, "{vectorised}, {refused}");
}
