//! The host's arrays and a render controller's.

use molang_jit::{Engine, Options, Value};

use crate::runners::assert_all;

#[test]
fn an_index_is_truncated_raised_to_zero_and_wrapped() {
    let engine = Engine::new();
    let elements = (0..10).map(|n| 100.0 + n as f32);
    let options = Options::new()
        .array("array.named", elements.clone().map(|n| n.to_string()))
        .unwrap();
    let mut context = engine.context();
    context
        .set_value("array.hosts", Value::array(elements))
        .unwrap();
    for (index, expected) in [
        (9.0, "109"),
        (10.0, "100"),
        (15.0, "105"),
        (-1.0, "100"),
        (-0.5, "100"),
        (2.9, "102"),
        (19.9, "109"),
        (3e38, "102"),
    ] {
        context.set_value("v.i", index).unwrap();
        let literal = format!("array.named[{index}]");
        assert_all(
            &engine,
            &options,
            &context,
            &[
                ("array.hosts[v.i]", expected),
                ("array.named[v.i]", expected),
                (&literal, expected),
            ],
        );
    }
    context
        .set_value("array.empty", Value::array([0.0; 0]))
        .unwrap();
    assert_all(
        &engine,
        &options,
        &context,
        &[
            ("array.empty[1] ?? 5", "0"),
            ("v.i[0]", "0"),
            ("array.hosts + 1", "1"),
        ],
    );
}

#[test]
fn for_each_takes_break_and_continue_and_leaves_the_last_element() {
    let engine = Engine::new();
    let mut context = engine.context();
    context
        .set_value("array.n", Value::array([1.0, 2.0, 3.0, 4.0, 5.0]))
        .unwrap();
    context
        .set_value(
            "v.points",
            Value::array([1.0, 2.0].map(|x| Value::structure([("x", x)]))),
        )
        .unwrap();
    let cases = [
        (
            "for_each(t.n, array.n, { t.n == 2 ? continue; t.n == 4 ? break; t.sum = t.sum + t.n; }); return t.sum * 10 + t.n;",
            "44",
        ),
        ("for_each(v.n, array.n, 0); return v.n;", "5"),
        (
            "for_each(t.a, array.n, { for_each(t.b, array.n, { t.b > t.a ? break; t.k = t.k + 1; }); }); return t.k;",
            "15",
        ),
        (
            "for_each(t.p, v.points, { t.sum = t.sum + t.p.x; v.points = 0; }); return t.sum;",
            "3",
        ),
        ("v.points[1].x", "2"),
    ];
    assert_all(&engine, &Options::new(), &context, &cases);
}

#[test]
fn a_render_controllers_arrays_flatten_those_inside_them() {
    let engine = Engine::new();
    let arrays = [
        ("Array.all", &["Texture.a", "array.more", "texture.d"][..]),
        ("array.more", &["texture.b", "texture.c"]),
        ("array.self", &["array.self"]),
    ];
    let options = arrays
        .into_iter()
        .try_fold(Options::new(), |options, (name, elements)| {
            options.array(name, elements)
        })
        .unwrap();
    let mut context = engine.context();
    context
        .set_value(
            "array.hosts",
            Value::array([Value::from(1.0), Value::array([2.0, 3.0])]),
        )
        .unwrap();
    assert_all(
        &engine,
        &options,
        &context,
        &[
            ("array.all[2]", "texture.c"),
            ("q.count(array.all)", "4"),
            ("array.hosts[2]", "3"),
        ],
    );
    let cycle = engine.compile_with("array.self[0]", &options).unwrap_err();
    assert_eq!(cycle.diagnostic().message(), "`array.self` includes itself");
    assert!(Options::new().array("array.bad", ["v.x + 1"]).is_err());
}

#[test]
fn a_faulty_array_does_not_break_the_others() {
    let (engine, elements) = (
        Engine::new(),
        ["texture.a"; 2000].into_iter().chain(["array.undefined"]),
    );
    let options = Options::new()
        .array("array.bad", elements)
        .unwrap()
        .array("array.good", ["7"])
        .unwrap();
    assert!(
        engine
            .compile_all((0..100).map(|n| format!("array.bad[{n}]")), &options)
            .iter()
            .all(Result::is_err)
    );
    assert_all(
        &engine,
        &options,
        &engine.context(),
        &[("array.good[0]", "7")],
    );
}
