//! Strings, structs and arrays, which an entity keeps as an engine's context does.

use molang_jit::play::{Library, LibraryBuilder};
use molang_jit::{Engine, Limits, Value};
use serde_json::json;

use super::{ID, Mob, portrait, problems};

fn point(arguments: &[Value]) -> Value {
    Value::structure([("x", Value::from(1.0)), ("y", arguments[0].clone())])
}

fn list(arguments: &[Value]) -> Value {
    Value::array([Value::from("first"), arguments[0].clone()])
}

fn with_closures(builder: LibraryBuilder) -> LibraryBuilder {
    builder
        .function("query.point", |_, with| point(with))
        .function("query.list", |_, with| list(with))
}

/// Each part goes into another function of the entity's code: `initialize`, `pre_animation`, an event.
const SCRIPTS: [[&str; 3]; 12] = [
    [
        "v.a = 5;",
        "v.b = v.a; q.step == 2 ? { v.a.x = 1; };",
        "v.c = v.a;",
    ],
    [
        "v.a.x = 1;",
        "q.step == 2 ? { v.a = 7; };",
        "v.b = v.a.x; v.c = v.a;",
    ],
    [
        "v.a = q.list(q.step);",
        "v.b = v.a[1]; v.c = v.a;",
        "v.a = q.list(v.c);",
    ],
    [
        "v.a = q.point(q.step);",
        "t.k = v.a; v.b = t.k.y;",
        "v.c = v.a;",
    ],
    ["v.a = q.point(q.step);", "v.a.y = v.a.y + 1;", "v.b = v.a;"],
    [
        "t.s.x = 1; t.s.y = 'deep'; v.a = t.s;",
        "v.b = v.a;",
        "v.a = q.step;",
    ],
    [
        "v.a.x = 1; v.a.y.z = 2;",
        "v.b = v.a; v.a.y = q.step;",
        "v.c.inner = v.b;",
    ],
    ["v.a = 0;", "v.a = q.color; v.b = v.a;", "v.c = q.color.g;"],
    ["v.a = 0;", "t.c = q.color; v.b = t.c.g;", "v.c = v.b;"],
    ["v.a = 0;", "v.b = q.color;", "v.c = v.b;"],
    ["v.a = 0;", "v.b = q.color.r;", "v.c = q.color ?? 9;"],
    [
        "v.a = q.list(q.step);",
        "v.b = 0; for_each(t.it, v.a, { v.b = v.b + 1; });",
        "v.c = v.a == v.a;",
    ],
];

#[test]
fn variables_are_what_an_engine_would_have_through_steps_saves_and_reloads() {
    let engine: Engine = Engine::builder()
        .function("query.point", |_, with| point(with))
        .function("query.list", |_, with| list(with))
        .build()
        .unwrap();
    let inputs = [
        (
            "q.color",
            Value::structure([("r", 0.25), ("g", 0.5), ("unread", 1.0)]),
        ),
        ("q.color.g", Value::from("green")),
        ("q.color", Value::from(3.0)),
        ("q.color.r", list(&[Value::Entity(u64::MAX - 1)])),
        ("q.color", Value::Missing),
    ];
    for [first, each, event] in SCRIPTS {
        let mob = Mob::playing(
            json!({ "loop": true, "animation_length": 1, "timeline": { "0.25": event } }),
        );
        let mob = mob
            .script("initialize", json!([first]))
            .script("pre_animation", json!([each]));
        let (mut context, mut troupe) = (engine.context(), mob.start_with(with_closures));
        let library = with_closures(Library::builder())
            .build(mob.stack())
            .unwrap();
        for (step, (name, value)) in inputs.iter().enumerate() {
            for (name, value) in [("q.step", &Value::from(step as f32)), (name, value)] {
                context.set_value(name, value.clone()).unwrap();
                troupe.set(name, value.clone());
            }
            for script in [first, each, event].into_iter().skip(step.min(1)) {
                engine.compile(script).unwrap().eval(&mut context);
            }
            let mut expected = context.variables();
            expected.retain(|(name, _)| name.starts_with("variable."));
            let (herd, entity) = &mut troupe.step(if step == 0 { 0.5 } else { 1.0 }).players[0];
            assert_eq!(herd.variables(*entity), expected, "`{each}` in step {step}");
            assert_eq!(
                herd.value(*entity, "q.color").unwrap(),
                context.value("q.color").unwrap()
            );
            assert_eq!(herd.take_problems().len(), 0);
            let saved = herd.save(*entity).unwrap();
            herd.restore(*entity, &saved).unwrap();
            let mut copy = library.herd(ID).unwrap();
            let restored = copy.spawn();
            copy.restore(restored, &saved).unwrap();
            copy.reload(&library).unwrap();
            assert_eq!(copy.variables(restored), expected);
        }
    }
}

#[test]
fn one_entitys_array_changes_nothing_for_the_others() {
    let mob = Mob::new().script(
        "pre_animation",
        json!(["v.copy = q.given; v.luck = math.random(0, 9);"]),
    );
    let [mut mixed, mut plain] = [mob.herd(), mob.herd()];
    let pairs = Vec::from_iter((0..40).map(|_| (mixed.spawn(), plain.spawn())));
    let array = list(&[Value::from(2.0)]);
    mixed
        .set_value(pairs[17].0, "q.given", array.clone())
        .unwrap();
    [&mut mixed, &mut plain]
        .into_iter()
        .for_each(|herd| herd.step(0.1).unwrap());
    assert_eq!(mixed.value(pairs[17].0, "v.copy").unwrap(), array);
    assert_eq!(
        mixed.value(pairs[17].0, "v.luck").unwrap(),
        plain.value(pairs[17].1, "v.luck").unwrap()
    );
    for (among, without) in pairs.into_iter().skip(18) {
        assert_eq!(portrait(&mixed, among), portrait(&plain, without));
    }
}

#[test]
fn strings_stay_themselves_while_the_ids_of_others_are_used_again() {
    let script = "v.is_toast = q.name == 'Toast'; v.is_same = q.name == q.other; v.title = q.title(q.number);";
    let builder = Library::builder().function("query.title", |_, with| {
        format!("Title {}", with[0].number())
    });
    let mut herd = builder
        .build(Mob::new().script("pre_animation", json!([script])).stack())
        .unwrap()
        .herd(ID)
        .unwrap();
    let [keeper, changer] = [herd.spawn(), herd.spawn()];
    let long = "long ".repeat(100);
    ["q.name", "q.other"]
        .into_iter()
        .for_each(|name| herd.set_value(keeper, name, &*long).unwrap());
    for number in 0..3000 {
        herd.set_value(changer, "q.name", format!("Zombie {number}"))
            .unwrap();
        herd.set_value(
            changer,
            "q.other",
            format!("Zombie {}", number + number % 2),
        )
        .unwrap();
        herd.set_value(changer, "q.number", number as f32).unwrap();
        herd.step(0.1).unwrap();
        let read = |entity, name| herd.value(entity, name).unwrap();
        assert_eq!(
            [read(keeper, "v.is_same"), read(changer, "v.is_same")],
            [1.0, (1 - number % 2) as f32].map(Value::from)
        );
        assert_eq!(
            [read(changer, "v.is_toast"), read(changer, "v.title")],
            [0.0.into(), format!("Title {number}").into()]
        );
    }
    assert_eq!(herd.value(keeper, "q.name").unwrap(), Value::from(long));
    assert_eq!(herd.take_problems().len(), 0);
}

#[test]
fn a_string_that_later_code_spells_is_kept_for_that_code() {
    let mut herd = Mob::new()
        .clip("a", super::turning("q.name == 'Late' ? 90"))
        .herd();
    let entity = herd.spawn();
    herd.set_value(entity, "q.name", "Late").unwrap();
    herd.play(entity, "a").unwrap();
    let mut turn = |name: String| {
        herd.set_value(entity, "q.name", name).unwrap();
        herd.step(0.1).unwrap();
        herd.look(entity).unwrap().pose(1).unwrap().rotation[0]
    };
    assert!((0..1000).all(|number| turn(number.to_string()) == 0.0));
    assert_eq!(turn("Late".into()), 90.0);
}

/// Each step keeps another copy of an array of a hundred numbers, in an entity that is greedy.
pub fn hoarding_script() -> String {
    let copies =
        (0..60).map(|it| format!("q.step == {it} && q.is_greedy ? {{ v.copy{it} = q.many; }};"));
    String::from_iter(copies)
}

pub fn many() -> Value {
    Value::array((0..100).map(|it| Value::from(it as f32)))
}

#[test]
fn an_entity_that_hoards_arrays_is_stopped_and_its_neighbour_is_not() {
    let mob = Mob::new().script(
        "pre_animation",
        json!([hoarding_script(), "v.own = q.list(q.step);"]),
    );
    let library = with_closures(Library::builder()).build(mob.stack());
    let mut herd = library.unwrap().herd(ID).unwrap();
    let [greedy, modest] = [herd.spawn(), herd.spawn()];
    herd.set_value(greedy, "q.is_greedy", 1.0).unwrap();
    herd.set_value(greedy, "q.many", many()).unwrap();
    for step in (0..60).map(|it| it as f32) {
        for entity in [greedy, modest] {
            herd.set_value(entity, "q.step", step).unwrap();
        }
        herd.step(0.1).unwrap();
        assert_eq!(herd.value(modest, "v.own").unwrap(), list(&[step.into()]));
    }
    let kept = |it: usize| herd.value(greedy, &format!("v.copy{it}")).unwrap();
    assert_eq!(
        [kept(0), kept(9), kept(59)],
        [many(), many(), Value::Missing]
    );
    let problems = problems(&mut herd);
    assert!(
        matches!(&problems[..], [only] if only.contains("`entity_values`")),
        "{problems:?}"
    );
}

#[test]
fn what_an_entity_may_keep_does_not_depend_on_the_size_of_its_herd() {
    let mob = Mob::new().script("pre_animation", json!(["v.copy = q.many;"]));
    let builder = Library::builder().molang_limits(Limits::new().text_bytes(20_000));
    let mut herd = builder.build(mob.stack()).unwrap().herd(ID).unwrap();
    let entities = Vec::from_iter((0..600).map(|_| herd.spawn()));
    for &entity in &entities {
        herd.set_value(entity, "q.many", many()).unwrap();
    }
    (0..3).for_each(|_| herd.step(0.1).unwrap());
    assert!(
        entities
            .iter()
            .all(|&it| herd.value(it, "v.copy").unwrap() == many())
    );
    assert_eq!(problems(&mut herd), [""; 0]);
}
