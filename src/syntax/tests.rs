use std::fmt::Write;

use super::{bracketed, parse};
use crate::base::dialect::{Dialect, EngineVersion, Rules};
use crate::base::error::{Error, ErrorKind};

const LIMIT: usize = 256;

fn grouped(source: &str, dialect: Dialect, version: &str) -> Result<String, Error> {
    let rules = Rules::new(dialect, version.parse::<EngineVersion>()?);
    let tree = parse(source, &rules, LIMIT).map_err(|error| error.in_source(source))?;
    Ok(bracketed(&tree))
}

fn standard(source: &str) -> Result<String, Error> {
    grouped(source, Dialect::Standard, "newest")
}

#[track_caller]
fn assert_groups(dialect: Dialect, version: &str, cases: &[(&str, &str)]) {
    for (source, expected) in cases {
        assert_eq!(grouped(source, dialect, version).unwrap(), *expected);
    }
}

#[test]
fn operators_group_by_precedence() {
    let cases = [
        ("a - b + c * d / e", "(a - b) + ((c * d) / e)"),
        (
            "a || b && c == d < e + f",
            "a || (b && (c == (d < (e + f))))",
        ),
        ("a > b <= c != d == e", "(((a > b) <= c) != d) == e"),
        ("-a->b->c[0] * !d", "(-((a->b)->c[0])) * (!d)"),
        ("(a + b) * ((c))", "(a + b) * c"),
        ("a ?? b ?? c ? d : e", "(a ?? b) ?? (c ? d : e)"),
        ("a ? b : c ?? d", "(a ? b : c) ?? d"),
        ("a ? b : c ? d : e", "a ? b : (c ? d : e)"),
        ("a ? b ? c : d", "a ? (b ? c : d)"),
        ("a ? b ? c : d : e", "a ? (b ? c : d) : e"),
        ("v.a = t.b = c ?? d", "variable.a = (temp.b = (c ?? d))"),
    ];
    assert_groups(Dialect::Standard, "newest", &cases);
}

#[test]
fn any_expression_may_follow_a_question_mark() {
    let cases = [
        ("a ? b ?? c", "a ? (b ?? c)"),
        ("a ? t.b = 1", "a ? (temp.b = 1)"),
        ("a ? t.b = 1 : 2", "a ? (temp.b = 1) : 2"),
        (
            "a ? return 1 : return 2 + 3",
            "a ? (return 1) : (return (2 + 3))",
        ),
        ("a ? break : continue", "a ? break : continue"),
    ];
    assert_groups(Dialect::Standard, "newest", &cases);
}

#[test]
fn dialects_regroup() {
    let bedrock = [("a * b / c * d", "(a * (b / c)) * d")];
    assert_groups(Dialect::Bedrock, "newest", &bedrock);
    let mochafloats = [("a ?? b ? c : d", "(a ?? b) ? c : d"), ("-a->b", "(-a)->b")];
    assert_groups(Dialect::Mochafloats, "newest", &mochafloats);
}

#[test]
fn old_engine_versions_regroup() {
    let conditionals = [("a ? b : c ? d : e", "(a ? b : c) ? d : e")];
    assert_groups(Dialect::Standard, "1.18.0", &conditionals);
    let logic = [
        ("a ? b : c ? d : e", "a ? b : (c ? d : e)"),
        ("a && b || c != d <= e", "a && (b || (c != (d <= e)))"),
        (
            "a <= b > c >= d == e < f",
            "a <= (b > (c >= (d == (e < f))))",
        ),
    ];
    assert_groups(Dialect::Standard, "1.18.10", &logic);
    let error = grouped("a ? b ? c : d : e", Dialect::Standard, "1.18.0").unwrap_err();
    assert!(error.to_string().contains("1.18.10"));
}

#[test]
fn literals_and_names_are_folded() {
    let cases = [
        (
            "f(.5, 7., 0012, 2.5E-4, 1.0f, 1e39)",
            "f(0.5, 7, 12, 0.00025, 1, 0)",
        ),
        (
            "f(TRUE, false, This, 'A;b', '')",
            "f(1, 0, this, 'A;b', '')",
        ),
        (
            "f(V.Pos.X, c.v, q, v.2x)",
            "f(variable.pos.x, context.v, q, variable.2x)",
        ),
        (
            "f(texture.tile.000, t.return, returned)",
            "f(texture.tile.000, temp.return, returned)",
        ),
        ("Q.bone('a').Origin.x[0].y", "query.bone('a').origin.x[0].y"),
    ];
    assert_groups(Dialect::Standard, "newest", &cases);
}

#[test]
fn empty_statements_are_skipped() {
    let cases = [
        (" ", ""),
        (";;a;;b", "a; b;"),
        ("{} + {;a} + (a;b)", "({} + { a; }) + { a; b; }"),
        (
            "LOOP(2, for_each(t.a, b, {c}))",
            "loop(2, for_each(temp.a, b, { c; }))",
        ),
    ];
    assert_groups(Dialect::Standard, "newest", &cases);
}

#[test]
fn errors_say_where_and_why() {
    #[rustfmt::skip]
    let sources = [
        "q.name == \"Toast\"", "q.name == ‘Toast’", "'open", "'it''s'", "7 % 3", "2 ^ 3", "2 ** 3",
        "1 // one", "1 & 1", "1 | 1", "a and b", "a === b", "+4", "1 +\n\n", "4 +* 2", "* 4",
        "1\u{a0}+ 2", "1\u{200b}", "4 5", "0x10", "4, 5", "3(4)", "()", "return;", "q.", "q.7",
        "v.a .b", "f(1,)", "f(1; 2)", "math.sin(v.x * (1 + 2)", "{ v.a = (1 + 2 };", "4 )", "a[]",
        "a : b", "v.a = 1\nv.b = 2;", "v.a += 1;", "if (a) { b; }", "x = 1;", "q.health = 1;",
        "v.a->v.b = 1;", "a ? v.b = 1 : v.c = 2;", "-v.a = 2;", "loop(1)", "loop",
        "for_each(3, v.list, {})",
    ];
    let mut rendered = String::new();
    for source in sources {
        let error = standard(source).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Syntax);
        writeln!(rendered, "{error}\n").unwrap();
    }
    insta::assert_snapshot!(rendered);
}

#[test]
fn every_short_source_parses_or_is_refused() {
    let pieces = [
        "v.a", "loop", "1", "'", "é", ".", "(", ")", "{", "}", "[", "]", ",", ";", "-", "?", ":",
        "=", "return ",
    ];
    let mut sources = vec![String::new()];
    for _ in 0..4 {
        sources = sources
            .iter()
            .flat_map(|a| pieces.map(|b| format!("{a}{b}")))
            .collect();
        for source in &sources {
            match standard(source) {
                Ok(text) => assert_eq!(standard(&text).unwrap(), text, "{source}"),
                Err(error) => assert!(source.get(error.diagnostic().span().unwrap()).is_some()),
            }
        }
    }
}

/// Runs `test` on the smallest stack that the limits promise to fit.
pub(crate) fn on_a_small_stack(test: impl FnOnce() + Send + 'static) {
    let size = if cfg!(debug_assertions) {
        2 << 20
    } else {
        1 << 20
    };
    let thread = std::thread::Builder::new().stack_size(size).spawn(test);
    thread.unwrap().join().unwrap();
}

/// Each kind of nesting, `depth` levels deep.
pub(crate) fn nested(depth: usize) -> impl Iterator<Item = String> {
    [
        ("(", ")"),
        ("{", ";}"),
        ("(", ";)"),
        ("1+2*(", ")"),
        ("(", "*2+1)"),
        ("-!(", ")"),
        ("math.abs(", ")"),
        ("q.f(", ").x"),
        ("array.a[", "]"),
        ("v.a ? {", "}"),
        ("v.a ? 1 : (v.b = ", ")"),
        ("loop(1, {", "})"),
        ("for_each(t.a, v.b, {", "})"),
    ]
    .into_iter()
    .map(move |(open, close)| format!("{}v.n = v.n + 1{}", open.repeat(depth), close.repeat(depth)))
}

#[test]
fn nesting_is_accepted_up_to_the_limit_and_no_further() {
    on_a_small_stack(|| {
        for source in nested(LIMIT) {
            standard(&source).unwrap();
        }
        for source in nested(LIMIT + 1) {
            let error = standard(&source).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Limit);
            assert!(error.to_string().contains("`nesting` limit of 256"));
        }
    });
}

#[test]
fn long_chains_are_flat_or_refused() {
    on_a_small_stack(|| {
        let chain = |link: &str| standard(&format!("v.a{}", link.repeat(50_000)));
        for link in ["+1", "*1-1", "??a", ";", ";a"] {
            chain(link).unwrap();
        }
        for link in ["?b:c", "?b", "=v.b", ".b", "->b", "[0]", "+return 1", "(a"] {
            assert_eq!(chain(link).unwrap_err().kind(), ErrorKind::Limit);
        }
        for prefix in ["!", "-", "return ", "(", "{"] {
            let error = standard(&(prefix.repeat(50_000) + "1")).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Limit);
        }
    });
}
