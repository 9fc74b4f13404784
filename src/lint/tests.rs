use std::fmt::Write;

use super::report::MAX_WARNINGS;
use super::*;
use crate::syntax::tests::{nested, on_a_small_stack};

fn settings(version: &str) -> Settings<'static> {
    Settings {
        dialect: Dialect::Bedrock,
        version: version.parse().unwrap(),
        max_nesting: 256,
        field: Field::Value,
        is_bound: &|name| matches!(name, "query.mana" | "ysm" | "math.tan" | "fn.jump"),
    }
}

/// The pieces of `source` that `lint` marks.
fn marked<'s>(lint: Lint, source: &'s str, settings: &Settings<'_>) -> Vec<&'s str> {
    let warnings = check(source, settings).unwrap();
    let own = warnings
        .iter()
        .filter(|warning| warning.lint() == Some(lint));
    own.map(|warning| &source[warning.span().unwrap()])
        .collect()
}

/// For one lint at one engine version: sources with what it marks in each, and sources that it
/// must leave alone.
type Cases = (
    Lint,
    &'static str,
    &'static [(&'static str, &'static str)],
    &'static [&'static str],
);

#[rustfmt::skip]
const CASES: &[Cases] = &[
    (Lint::MissingSemicolon, "newest",
        &[("v.a = 12 ", "2"), ("1; 2", "2"), ("v.a ? { 1; }", "}")],
        &["v.a = 1;\n", "v.a == 1", "'=;'"]),
    (Lint::LeadingSemicolon, "newest", &[(" ; return 1;", ";")], &["1;; 2;"]),
    (Lint::EmptySource, "newest", &[("", ""), (" \n", " \n")], &["''", "0"]),
    (Lint::UnterminatedBlock, "newest",
        &[("1 ? { 2 }", "{ 2 }"), ("{}", "{}")],
        &["{ 1; }", "{ 1; 2 }", "(1)", "{ { 1; } }"]),
    (Lint::BareLoopBody, "newest", &[("loop(2, v.a = 1);", "v.a = 1")], &["loop(2, { 1; });"]),
    (Lint::UnreachableStatement, "newest",
        &[("return 1; v.a = 2;", "v.a = 2"), ("loop(2, { break; 3; });", "3"), ("v.a ? return 1 : 2;", "2")],
        &["v.a ? return 1; return 2;", "return 1;;"]),
    (Lint::ChainedAssignment, "newest", &[("v.a = v.b = 1;", "v.b = 1")], &["v.a = v.b == 1;"]),
    (Lint::DoubleNegation, "newest", &[("--v.a", "--v.a")], &["1 - -v.a", "1--2", "-(-1)", "!!1"]),
    (Lint::NonNumericOperand, "1.17.40",
        &[("1 + 'a' + 2", "'a'"), ("math.abs(texture.a)", "texture.a"), ("-(v.a = 1)", "(v.a = 1)"),
            ("!'a'", "'a'"), ("v.a && 'b'", "'b'"), ("loop(1, { 1; }) < 2;", "loop(1, { 1; })"),
            ("array.a[0] + 1", "array.a[0]"), ("v.a - array.a[0]", "array.a[0]")],
        &["v.a == 'a'", "v.a + array.a[0]", "array.a[v.a + 1]", "q.property('a') + 1", "v.a ? texture.a : texture.b"]),
    (Lint::NonNumericOperand, "1.17.30", &[], &["1 + 'a'"]),
    (Lint::UnknownQuery, "newest",
        &[("q.is_babby", "q.is_babby"), ("v.a->q.xyzzy(1)", "q.xyzzy")],
        &["Query.Is_Baby", "q.spellcolor.r", "q.mana", "q.mana.max", "q.is_on_screen"]),
    (Lint::RemovedQuery, "1.20.50",
        &[("q.block_property('a')", "q.block_property"), ("q.is_rising", "q.is_rising")],
        &["q.block_state('a')", "q.is_onfire"]),
    (Lint::RemovedQuery, "1.20.40", &[], &["q.block_property('a')", "q.is_rising"]),
    (Lint::UnknownMath, "newest", &[("math.sni(1)", "math.sni")], &["math.pi", "math.tan(1)"]),
    (Lint::NonstandardMath, "newest", &[("math.d2r(1)", "math.d2r"), ("math.e", "math.e")], &["math.exp(1)"]),
    (Lint::UnknownName, "newest",
        &[("qeury.is_baby", "qeury.is_baby"), ("sin(1)", "sin"), ("ture", "ture"), ("speed", "speed"), ("tr", "tr")],
        &["ysm.head_yaw", "fn.jump()", "array.a[c.b]", "this"]),
    (Lint::JumpOutsideLoop, "newest",
        &[("loop(2, { 1; }); break;", "break"), ("loop(v.a ? continue, { 1; });", "continue")],
        &["loop(2, { loop(break, { 1; }); continue; });", "for_each(t.a, v.b, { break; });"]),
    (Lint::ComplexCoalesce, "newest",
        &[("q.is_baby ?? 1", "q.is_baby"), ("v.a.b ?? 1", "v.a.b"), ("v.a ?? v.b ?? 1", "v.a ?? v.b")],
        &["(v.a) ?? (c.b ?? 1)", "-v.a * 2 ?? 1"]),
    (Lint::TempMember, "newest", &[("t.a.b = 1;", "t.a.b")], &["v.a.b = 1; t.a = v.a; return t.a.b;"]),
    (Lint::ChainedArrow, "newest", &[("v.a->v.b->v.c", "v.a->v.b->v.c")], &["v.a->v.b + v.c->v.d"]),
    (Lint::ArgumentCount, "newest",
        &[("q.position", "q.position"), ("q.health(1)", "q.health"), ("q.any(1, 2)", "q.any")],
        &["q.health()", "q.any(1, 2, 3, 4)", "q.equipped_item_any_tag('slot', 'a', 'b')"]),
    (Lint::RenamedQuery, "1.20.10",
        &[("q.has_block_property('a')", "q.has_block_property")],
        &["q.is_onfire", "q.is_rising"]),
    (Lint::RenamedQuery, "1.20.0", &[], &["q.block_property('a')"]),
    (Lint::MissingReturn, "newest",
        &[("1 + 1;", "1 + 1"), ("v.a = 1; v.a;", "v.a")],
        &["1 + 1", "v.a ? { return 1; };"]),
    (Lint::UnassignedTemp, "newest",
        &[("t.a = 1; return t.b + t.b;", "t.b")],
        &["t.a = v.a; return t.a.x;", "for_each(t.a, v.b, { t.a; });", "t.a ?? 1"]),
    (Lint::UncalledMath, "newest", &[("math.sin + 1", "math.sin")], &["math.pi", "math.sin(1)"]),
    (Lint::DivisionByZero, "newest",
        &[("v.a / 0", "0"), ("v.a / (2 - math.abs(-2))", "(2 - math.abs(-2))"), ("1 / 1e-9", "1e-9")],
        &["0 / v.a", "1 / math.sign(0)", "1 / math.random(0, 1)", "1 / (0 + v.a)"]),
    (Lint::LongLoop, "newest", &[("loop(5 * 205, { 1; });", "5 * 205")], &["loop(1024, { 1; });"]),
    (Lint::OldGrouping, "1.18.0",
        &[("v.a && v.b || v.c", "v.b || v.c"), ("v.a ? 1 : v.b ? 2 : 3", "v.a ? 1 : v.b")],
        &["(v.a && v.b) || v.c", "v.a < v.b > v.c", "v.a < 1 && v.b == 2 ? 1 : (v.c ? 2 : 3)"]),
    (Lint::OldGrouping, "1.18.20", &[], &["v.a && v.b || v.c"]),
    (Lint::BackslashInString, "newest", &[(r"'a\nb'", r"'a\nb'")], &["'a/b'"]),
    (Lint::BlockbenchStrings, "newest", &[("v.a != 'a'", "v.a != 'a'")], &["q.property('a') == 1"]),
    (Lint::BlockbenchMath, "newest",
        &[
            ("math.round(-2.5)", "math.round"),
            ("math.ln(0)", "math.ln"),
            ("math.random_integer(3, 1)", "math.random_integer"),
        ],
        &["math.round(2.5)", "math.round(-2.4)", "math.ln(v.a)", "math.random_integer(1, 3)"]),
    (Lint::UnsupportedSyntax, "newest",
        &[
            ("v.a.2b", "v.a.2b"), ("v.a[0]", "v.a"), ("v.a ? v.b ?? 1 : 2", "v.b ?? 1"),
            ("for_each(v.a.b, v.c, { 1; });", "v.a.b"), ("for_each(t.a, v.b, v.c = 1);", "v.c = 1"),
            ("math.abs(1)->v.a", "math.abs(1)"), ("c.a->t.b", "t.b"), ("1 + 2 * c.a->v.b.c * v.d", "v.b.c"),
            ("q.log((1;));", "(1;)"),
        ],
        &["texture.tile.000", "array.a[0]", "v.a ? (v.b ?? 1) : 2", "c.a->q.position(0)", "c.a->(v.b)"]),
    (Lint::MiscomputedArithmetic, "newest",
        &[
            ("(v.a == 1) + (2 == v.a) + v.b", "(v.a == 1) + (2 == v.a)"),
            ("math.abs(math.mod(t.a, 2)) + math.abs(math.mod(t.a, 3))", "math.abs(math.mod(t.a, 2)) + math.abs(math.mod(t.a, 3))"),
            ("(v.a + 1) - v.a", "(v.a + 1) - v.a"),
            ("v.a + v.b + 1 + (-v.a - v.b)", "v.a + v.b + 1 + (-v.a - v.b)"),
            ("(1 - math.sign(v.a)) / 2", "math.sign(v.a)"),
            ("v.a && 1 - (v.b && v.c)", "v.a && 1 - (v.b && v.c)"),
        ],
        &[
            "(q.variant == 1) + (q.variant == 2)", "(v.a == 1) + (v.b == 2)", "(v.a == 1) + (v.a == 2) * 2",
            "v.b + (v.a == 1) + (v.a == 2)", "(v.a == 1) + (1 == v.a)", "(v.a < 1) + (v.a > 2)",
            "math.sin(v.a * 2) + math.sin(v.a * 3)", "math.pow(2, v.a) + math.pow(3, v.a)",
            "v.a - v.a + 1", "(t.a + 1) - t.a", "math.sign(v.a) * 2", "v.b + math.sign(v.a) + 1",
            "math.sign(-1) + 1", "v.a && 1 - (v.b || v.c)",
        ]),
    (Lint::MiscomputedFlow, "newest",
        &[
            ("return 1", "return 1"), ("for_each(t.a, v.b, 1);", "1"), ("math.abs(return 1);", "return 1"),
            ("loop(2, { v.a * (v.b ? { continue; }); });", "continue"),
        ],
        &["return 1;", "loop(2, { v.a && (v.b ? { break; }); });", "1 + (v.a ? { loop(2, { break; }); });"]),
    (Lint::NotFinite, "newest",
        &[("math.sqrt(1 - 2)", "math.sqrt"), ("math.ln(0)", "math.ln"), ("math.mod(v.a, 0)", "math.mod")],
        &["math.sqrt(0)", "math.sqrt(v.a)", "math.asin(1.0004)", "math.pow(-2, 3)", "math.mod(0, v.a)"]),
];

/// No single source can show these.
const OF_PACKS: [Lint; 9] = [
    Lint::MixedArray,
    Lint::UnsetVariable,
    Lint::UndeclaredName,
    Lint::WrongResource,
    Lint::MisplacedQuery,
    Lint::UnknownKey,
    Lint::TooManyParticles,
    Lint::MisplacedEffect,
    Lint::SharedVariable,
];

#[test]
fn each_lint_marks_its_faults_and_nothing_else() {
    for &(lint, version, faulty, correct) in CASES {
        for &(source, piece) in faulty {
            assert_eq!(
                marked(lint, source, &settings(version)),
                [piece],
                "{lint}: {source}"
            );
        }
        for source in correct {
            assert!(
                marked(lint, source, &settings(version)).is_empty(),
                "{lint}: {source}"
            );
        }
    }
    for &lint in Lint::ALL {
        assert!(
            OF_PACKS.contains(&lint) || CASES.iter().any(|cases| cases.0 == lint),
            "{lint}"
        );
    }
}

#[test]
fn warnings_say_what_would_happen() {
    let mut rendered = String::new();
    for &(lint, version, faulty, _) in CASES {
        for (source, _) in faulty {
            let warnings = check(source, &settings(version)).unwrap();
            let warning = warnings.iter().find(|warning| warning.lint() == Some(lint));
            writeln!(rendered, "{lint}: {source:?}\n{}\n", warning.unwrap()).unwrap();
        }
    }
    insta::assert_snapshot!(rendered);
}

#[test]
fn statements_need_no_return_in_a_script_or_in_mochafloats() {
    let script = Settings {
        field: Field::Script,
        ..settings("newest")
    };
    let mochafloats = Settings {
        dialect: Dialect::Mochafloats,
        ..settings("newest")
    };
    for settings in [script, mochafloats] {
        assert!(check("v.a = 1;", &settings).unwrap().is_empty());
    }
}

#[test]
fn the_game_refuses_some_faults_only_where_they_are_the_whole_source() {
    for (source, is_refused) in [
        ("1 ?? 2", true),
        ("(1 ?? 2) * 2", true),
        ("1 ?? 2;", false),
        ("math.abs(1 ?? 2)", false),
        ("break", true),
        ("break;", false),
        ("v.a->v.b->v.c", true),
        ("v.a->v.b->v.c ? 1", false),
        ("return 1; 2;", true),
        ("{ return 1; 2; };", false),
    ] {
        let script = Settings {
            field: Field::Script,
            ..settings("newest")
        };
        let warnings = check(source, &script).unwrap();
        let refusals: Vec<_> = warnings.iter().map(Diagnostic::is_refusal).collect();
        assert_eq!(refusals, [is_refused], "{source}");
    }
}

#[test]
fn the_game_refuses_a_chain_of_256_operators() {
    let is_refused = |operators: usize| {
        let source = "v.a * ".repeat(operators) + "v.a";
        !marked(Lint::UnsupportedSyntax, &source, &settings("newest")).is_empty()
    };
    assert_eq!([is_refused(255), is_refused(256)], [false, true]);
}

#[test]
fn mochafloats_has_no_lints_about_the_game() {
    let mochafloats = Settings {
        dialect: Dialect::Mochafloats,
        ..settings("newest")
    };
    for &(lint, _, faulty, _) in CASES {
        for (source, _) in faulty {
            for warning in check(source, &mochafloats).unwrap() {
                let is_of_bedrock = warning.message().starts_with("the game");
                assert!(!is_of_bedrock, "{lint}: {source}");
            }
        }
    }
    assert_eq!(
        marked(Lint::UncalledMath, "math.sin", &mochafloats),
        ["math.sin"]
    );
}

#[test]
fn an_array_holds_one_type_of_resource() {
    assert!(lint_array(&["Texture.a", "array.b", "1 +", "texture.c"]).is_none());
    let (index, warning) = lint_array(&["array.a", "texture.b", " material.c"]).unwrap();
    assert_eq!((index, warning.span()), (2, Some(1..11)));
    assert_eq!(warning.lint(), Some(Lint::MixedArray));
}

#[test]
fn lints_are_found_by_name() {
    for &lint in Lint::ALL {
        assert_eq!(lint.name().parse::<Lint>().unwrap(), lint);
    }
    let error = "unknown-querry".parse::<Lint>().unwrap_err();
    assert_eq!(
        error.diagnostic().help(),
        Some("did you mean `unknown-query`?")
    );
}

#[test]
fn warnings_are_sorted_and_capped() {
    let source = "t.a = q.nope / 0; ".repeat(10 * MAX_WARNINGS) + "return 1;";
    let warnings = check(&source, &settings("newest")).unwrap();
    assert_eq!(warnings.len(), 2 * MAX_WARNINGS);
    assert!(warnings.is_sorted_by_key(|warning| warning.span().unwrap().start));
}

#[test]
fn the_deepest_sources_fit_a_small_stack() {
    on_a_small_stack(|| {
        for source in nested(256) {
            check(&source, &settings("1.18.0")).unwrap();
        }
    });
}
