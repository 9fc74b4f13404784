//! `explain`, `repl` and `plot`, and the command's manual.

use molang_jit::Lint;

use crate::eval::{ENDLESS, assert_fails};
use crate::{molang, molang_with};

const MANUAL: &str = include_str!("../../docs/cli.md");

#[test]
fn the_manual_lists_every_lint() {
    for lint in Lint::ALL {
        assert!(MANUAL.contains(&format!("\n| `{lint}` | ")), "{lint}");
    }
}

#[test]
fn the_manuals_cases_pass() {
    let cases: Vec<&str> = MANUAL
        .lines()
        .filter(|line| line.starts_with("{\"expr\""))
        .collect();
    let outcome = molang_with(&["conform", "-"], cases.join("\n").as_bytes());
    assert!(outcome.stdout.ends_with("2 passed, 0 failed\n"));
}

#[test]
fn explain_gives_a_summary_and_then_the_ir() {
    let source = "v.a = -v.b * 2 / q.life_time;";
    let explain =
        |flags: &[&str]| molang(&[&["explain", source, "--dialect=bedrock"], flags].concat());
    let outcome = explain(&[]);
    let (summary, ir) = outcome.stdout.split_once("\n\n").unwrap();
    assert!(
        summary.starts_with(
            "grouping  variable.a = ((-variable.b) * (2 / query.life_time));\n\
         reads     variable.b, query.life_time\n\
         writes    variable.a\n"
        ),
        "{summary}"
    );
    assert!(summary.ends_with("batches   vectorised"));
    assert_eq!(ir, explain(&["--emit", "ir"]).stdout);
    assert_eq!(outcome.stderr, "");
}

#[test]
#[cfg(feature = "jit")]
fn explain_says_what_runs_a_program_and_why() {
    for (source, line) in [
        ("1 + 2", "back end  none, because it is a constant"),
        ("v.x + 2", "back end  jit"),
        (
            "v.a->v.b",
            "back end  interpreter, because it uses another entity",
        ),
        (
            "loop(v.n, { v.x = v.x + 1; });",
            "batches   row by row, because it has a loop",
        ),
        (ENDLESS, "batches   row by row, because its worst case"),
    ] {
        assert!(
            molang(&["explain", source]).stdout.contains(line),
            "{source}"
        );
    }
}

#[test]
#[cfg(feature = "jit")]
fn explain_emits_a_stage_or_says_that_there_is_none() {
    let emit = |source, stage| molang(&["explain", source, "--emit", stage]).stdout;
    assert!(emit("v.x * 3", "clif").starts_with("function"));
    assert!(emit("v.x * 3", "asm").contains("ret"));
    assert!(emit("v.x * 3", "asm").contains("; a batch"));
    assert!(
        emit("v.x * 3", "plan").contains("one loop\n  s0 = sanitise c0\n  c1 = multiply s0, u0\n")
    );
    assert_eq!(
        emit("loop(v.x, 1)", "plan"),
        "no plan: a batch runs it row by row\n"
    );
    assert_eq!(emit("-1", "asm"), "no assembly: a constant needs no code\n");
    assert!(emit("v.a->v.b", "clif").starts_with("no Cranelift IR: it is interpreted"));
}

#[test]
fn explain_shows_the_lints_that_are_on_by_default() {
    let outcome = molang(&["explain", "q.is_bbay + (v.name == 'a');"]);
    let titles = outcome
        .stderr
        .lines()
        .filter_map(|line| line.strip_prefix("warning["));
    let mut lints: Vec<&str> = titles.filter_map(|title| title.split(']').next()).collect();
    lints.sort_unstable();
    assert_eq!(
        (outcome.status, lints),
        (0, vec!["missing-return", "unknown-query"])
    );
    assert_fails(molang(&["explain", "1 +"]), 1, "error[syntax]");
}

#[test]
fn the_repl_keeps_variables_and_forgets_temporaries() {
    let input = b"v.a = this + 1\nt.b = 5\n\nv.a * 2\nt.b\nexit\n9\n";
    let outcome = molang_with(&["repl", "--set", "this=2"], input);
    assert_eq!((outcome.status, &*outcome.stdout), (0, "3\n5\n6\n0\n"));
    assert!(!outcome.stderr.contains("missing-semicolon"));
}

#[test]
fn an_entry_goes_on_while_a_bracket_is_open() {
    let input = "\u{feff}loop(3, {\r\n\r\n  v.a = v.a + 2;\r\n});\r\n'({['\r\nv.a";
    let utf16: Vec<u8> = input.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [input.as_bytes(), &utf16] {
        let outcome = molang_with(&["repl"], bytes);
        assert_eq!((&*outcome.stdout, &*outcome.stderr), ("0\n'({['\n6\n", ""));
    }
}

#[test]
fn errors_do_not_end_the_repl() {
    let input = format!("v.a = 4\n1 +\n)\n('open\n{ENDLESS}\nv.a\n(1");
    let outcome = molang_with(&["repl"], input.as_bytes());
    assert_eq!((outcome.status, &*outcome.stdout), (0, "4\n4\n"));
    assert_eq!(outcome.stderr.matches("error[").count(), 5);
    assert!(outcome.stderr.contains("this `(` is never closed"));
}

/// Plots into a file of this name, and gives its bytes.
fn picture(name: &str, arguments: &[&str]) -> Vec<u8> {
    let path = format!("{}/{name}", env!("CARGO_TARGET_TMPDIR"));
    let outcome = molang(&[&["plot", "-o", &path], arguments].concat());
    assert_eq!(
        (outcome.status, &*outcome.stdout),
        (0, ""),
        "{}",
        outcome.stderr
    );
    std::fs::read(path).unwrap()
}

#[test]
fn one_curve_is_drawn_in_braille() {
    let outcome = molang(&[
        "plot",
        "math.sin(q.anim_time * 360)",
        "--over",
        "q.anim_time=0..2",
    ]);
    insta::assert_snapshot!(outcome.stdout);
    assert_eq!(outcome.stderr, "");
}

#[test]
fn without_colours_each_curve_has_its_own_mark() {
    let arguments = [
        "plot",
        "-v.x",
        "--over",
        "v.x=-2..-1",
        "v.k",
        "-1",
        "--set",
        "v.k=0.5",
    ];
    insta::assert_snapshot!(molang(&arguments).stdout);
}

#[test]
fn constant_huge_and_tiny_ranges_get_readable_ticks() {
    for (source, range, top, bottom) in [
        ("0", "v.x=0..1", "1", "-1"),
        ("-4", "v.x=0..1", "-2", "-6"),
        ("v.x", "v.x=0.1..0.7", "0.7", "0.1"),
        ("v.x", "v.x=-3e38..3e38", "3e38", "-3e38"),
        ("v.x", "v.x=0..1e-44", "1e-44", "0"),
        ("v.x", "v.x=1..1.0000001", "1.0000001", "1"),
    ] {
        let chart = molang(&["plot", source, "--over", range]).stdout;
        let rows = chart.lines().filter_map(|line| line.split_once('┤'));
        let ticks: Vec<&str> = rows.map(|(label, _)| label.trim()).collect();
        assert_eq!((ticks[0], ticks[ticks.len() - 1]), (top, bottom), "{chart}");
        assert!(
            chart.lines().all(|line| line.chars().count() <= 80),
            "{chart}"
        );
        let svg = String::from_utf8(picture("range.svg", &[source, "--over", range])).unwrap();
        assert!(svg.contains(&format!(">\n{top}\n</text>")), "{range}");
    }
}

#[test]
fn plot_names_the_inputs_that_have_no_value() {
    let outcome = molang(&[
        "plot",
        "q.life_time * v.k",
        "--over",
        "v.x=0..1",
        "--set",
        "v.k=2",
    ]);
    assert_eq!(
        outcome.stderr,
        "note: `query.life_time` is not set; --set gives it a value\n"
    );
}

#[test]
fn a_legend_stays_short_and_stays_text() {
    let hostile = "v.x == '</text><script>&\u{1}\u{ffff}'";
    let long = "v.x + ".repeat(500) + "7";
    let svg = picture("legend.svg", &[hostile, &long, "--over", "v.x=0..1"]);
    let svg = String::from_utf8(svg).unwrap();
    assert!(svg.contains("&lt;/text&gt;&lt;script&gt;&amp;\\u{1}\u{fffd}"));
    let shortened = svg.lines().find(|line| line.contains('…')).unwrap();
    assert!(shortened.ends_with("v.x + 7") && shortened.chars().count() == 72);
}

#[test]
fn a_png_shows_a_rising_curve() {
    let file = picture("rising.PNG", &["v.x", "--over", "v.x=0..1"]);
    let mut reader = png::Decoder::new(std::io::Cursor::new(file))
        .read_info()
        .unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let width = reader.next_frame(&mut pixels).unwrap().width as usize;
    let curve_row = |column: usize| {
        let mut down = pixels.chunks(3).skip(column).step_by(width);
        down.position(|pixel| pixel[0] < 50 && pixel[2] > 150)
            .unwrap()
    };
    assert!(curve_row(width / 4) > curve_row(width / 2));
    assert!(curve_row(width / 2) > curve_row(width * 3 / 4));
}

#[test]
fn a_wrong_plot_says_why() {
    let plot = |range, rest: &[&str]| molang(&[&["plot", "v.x", "--over", range], rest].concat());
    for (range, message) in [
        ("v.x", "expected a name and a range"),
        ("v.x=0..", "expected a number"),
        ("v.x=0..1e39", "fits an f32"),
        ("v.x=1..1", "must end above"),
        ("t.x=0..1", "cannot set `t.x`"),
    ] {
        assert_fails(plot(range, &[]), 2, message);
    }
    let range = "v.x=0..1";
    assert_fails(plot(range, &["-o", "a.gif"]), 2, ".svg or .png");
    assert_fails(
        plot(range, &["-o", "absent/a.svg"]),
        2,
        "cannot write absent/a.svg",
    );
    assert_fails(plot(range, &["1"; 10]), 2, "at most 10");
    assert_fails(plot(range, &["1 +"]), 1, "error[syntax]");
    let endless_at_the_end = format!("v.x == 1 ? {{ {ENDLESS} }};");
    assert_fails(plot(range, &[&endless_at_the_end]), 1, "`work` limit");
}
