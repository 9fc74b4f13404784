//! `eval`, `conform` and `bench`, and what all subcommands share.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::{Outcome, molang, molang_with};

const BACKENDS: [&str; 4] = ["interpreter", "jit", "cranelift", "batch"];
pub const ENDLESS: &str = "loop(1024, { loop(1024, { loop(1024, { v.n = v.n + 1; }); }); });";

#[track_caller]
pub fn assert_fails(outcome: Outcome, status: i32, message: &str) {
    assert_eq!(
        (outcome.status, &*outcome.stdout),
        (status, ""),
        "{}",
        outcome.stderr
    );
    assert!(outcome.stderr.contains(message), "{}", outcome.stderr);
}

/// What `eval` prints, which must be the same on every back end.
#[track_caller]
fn eval(arguments: &[&str]) -> String {
    let [first, others @ ..] = BACKENDS.map(|backend| {
        let outcome = molang(&[&["eval", "--backend", backend], arguments].concat());
        assert_eq!(outcome.status, 0, "{backend}: {}", outcome.stderr);
        outcome.stdout
    });
    assert_eq!(others, [first.as_str(); 3], "{arguments:?}");
    first.strip_suffix('\n').unwrap().to_owned()
}

#[test]
fn likely_mistakes_go_to_standard_error() {
    let outcome = molang(&["eval", "math.sinn(3)"]);
    assert_eq!((outcome.status, &*outcome.stdout), (0, "0\n"));
    assert!(outcome.stderr.contains("did you mean `math.sin`?"));
    // A name that is given a value is no mistake, and neither is a last assignment with no `;`.
    let outcome = molang(&[
        "eval",
        "v.a = q.mana + ysm.yaw",
        "--set",
        "q.mana=1",
        "--set",
        "ysm.yaw=2",
    ]);
    assert_eq!((&*outcome.stdout, &*outcome.stderr), ("3\n", ""));
}

#[test]
fn a_case_file_may_have_any_line_ends() {
    for end in ["\n", "\r\n", "\r"] {
        let cases = [
            r#"{"expr": "v.a = 'b'; v.c.d = 1; return 0;", "value": 0}"#,
            r#"{"expr": "1", "value": 2}"#,
        ];
        let outcome = molang_with(&["conform", "-"], cases.join(end).as_bytes());
        assert!(
            outcome.stdout.starts_with("FAILED -:2:"),
            "{}",
            outcome.stderr
        );
        assert!(outcome.stdout.ends_with("1 passed, 1 failed\n"));
    }
}

#[test]
fn each_kind_of_result_prints_readably() {
    for (source, printed) in [
        ("math.sqrt(16) + 1", "5"),
        ("0.3", "0.3"),
        ("0 * -1", "0"),
        ("v.none", "0"),
        ("'Toast'", "'Toast'"),
        ("v.a ? Texture.A : Geometry.B", "geometry.b"),
        (
            "v.p.x = 1; v.p.y.z = 'a'; return v.p;",
            "{ x: 1, y: { z: 'a' } }",
        ),
    ] {
        assert_eq!(eval(&[source]), printed);
    }
}

#[test]
fn set_takes_every_kind_of_name_and_value() {
    for (source, setting, printed) in [
        ("this", "this=62", "62"),
        ("query.is_baby", "Q.Is_Baby = true", "1"),
        ("q.position_delta(1)", "q.position_delta(1)=-0.5f", "-0.5"),
        ("q.position_delta(0)", "q.position_delta(1)=-0.5", "0"),
        ("q.property('a=b')", "q.property('a=b')=2", "2"),
        ("q.get_name == 'To=ast'", "q.get_name='To=ast'", "1"),
        ("v.skin", "v.skin=Texture.Red", "texture.red"),
        ("v.pos", "v.pos.x=3", "{ x: 3 }"),
        ("array.n[4]", "array.n=[10, [20, 30]]", "20"),
        ("v.list", "v.list=['a,]', 1, []]", "['a,]', 1, []]"),
    ] {
        assert_eq!(eval(&[source, "--set", setting]), printed, "{setting}");
    }
}

#[test]
fn a_faulty_setting_is_a_wrong_call() {
    let deep = format!("v.x={}", "[".repeat(10_000));
    for (setting, message) in [
        ("v.x", "expected NAME=VALUE"),
        ("v.x=Toast", "expected a number"),
        ("v.x=1ff", "expected a number"),
        ("v.x=texture.", "expected a number"),
        ("v.x='a", "no closing quote"),
        ("v.x=[1", "expected `,` or `]`"),
        ("t.x=1", "cannot set `t.x`"),
        (&deep, "nest at most 32"),
    ] {
        assert_fails(molang(&["eval", "1", "--set", setting]), 2, message);
    }
}

#[test]
fn a_source_may_start_with_a_minus() {
    assert_eq!(eval(&["-1 + 3"]), "2");
    assert_eq!(eval(&["--1"]), "1");
    assert_eq!(eval(&["-v.x", "--set", "v.x=2"]), "-2");
    assert_eq!(eval(&["--set=this=2", "--this"]), "2");
    assert_eq!(eval(&["--", "--word"]), "0");
}

#[test]
fn a_mistyped_flag_is_not_evaluated() {
    assert_fails(molang(&["eval", "--verbose"]), 2, "unexpected argument");
}

#[test]
fn the_language_flags_change_the_rules() {
    assert_eq!(eval(&["math.sign(0)"]), "0");
    assert_eq!(eval(&["math.sign(0)", "--dialect", "bedrock"]), "1");
    assert_eq!(
        eval(&["1 ? 0 : 1 ? 7 : 8", "--engine-version", "1.16.0"]),
        "8"
    );
    assert_fails(molang(&["eval", "1", "--dialect", "java"]), 2, "no dialect");
}

#[test]
fn a_seed_gives_the_same_numbers_on_every_back_end() {
    let draw = |seed| eval(&["math.random(0, 1) + math.die_roll(3, 0, 9)", "--seed", seed]);
    assert_ne!(draw("1"), draw("2"));
}

#[test]
fn a_file_reads_the_same_however_it_is_saved() {
    let windows = "\u{feff}t.a = 2;\r\nreturn t.a * 3;\r\n";
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [b"t.a = 2;\nreturn t.a * 3;", windows.as_bytes(), &utf16] {
        assert_eq!(molang_with(&["eval", "--file", "-"], bytes).stdout, "6\n");
    }
}

#[test]
fn faulty_molang_exits_with_1_and_names_its_place() {
    let outcome = molang_with(&["eval", "--file", "-"], b"t.a = 1;\r\nreturn 5 % 2;");
    assert_fails(outcome, 1, "-:2:10");
}

#[test]
fn a_wrong_call_or_an_unreadable_file_exits_with_2() {
    assert_fails(molang(&["eval"]), 2, "required");
    assert_fails(
        molang(&["eval", "1", "--file", "a"]),
        2,
        "cannot be used with",
    );
    assert_fails(
        molang(&["eval", "--file", "absent"]),
        2,
        "cannot read absent",
    );
    assert_fails(
        molang_with(&["eval", "--file", "-"], b"'\xff'"),
        2,
        "not valid UTF-8",
    );
}

#[test]
fn running_out_of_budget_exits_with_1() {
    for backend in BACKENDS {
        assert_fails(
            molang(&["eval", ENDLESS, "--backend", backend]),
            1,
            "`work` limit",
        );
    }
    assert_fails(molang(&["bench", ENDLESS]), 1, "`work` limit");
}

#[test]
fn every_case_file_passes() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap();
    let paths = folder.map(|entry| entry.unwrap().path());
    let files: Vec<_> = paths
        .filter(|path| path.extension() == Some("jsonl".as_ref()))
        .collect();
    assert!(!files.is_empty());
    for file in files {
        let text = std::fs::read_to_string(&file).unwrap();
        let cases = text.lines().filter(|line| !line.trim().is_empty()).count();
        let Outcome {
            status,
            stdout,
            stderr,
        } = molang(&["conform", file.to_str().unwrap()]);
        assert!(
            stdout.ends_with(&format!("\n{cases} passed, 0 failed\n")),
            "{stdout}{stderr}"
        );
        assert_eq!(status, 0);
    }
}

#[test]
fn failed_cases_are_listed_and_exit_with_1() {
    let cases = [
        r#"{"expr": "v.x / 3", "inputs": {"v.x": 1}, "value": 0.333, "tol": 0.001}"#,
        r#"{"expr": "1 + 1", "value": 3}"#,
        "",
        r#"{"expr": "math.sign(0)", "value": 0}"#,
        r#"{"expr": "1", "error": true}"#,
        r#"{"expr": "1 +", "value": 1}"#,
    ];
    let file = format!("\u{feff}{}", cases.join("\r\n"));
    let outcome = molang_with(&["conform", "-"], file.as_bytes());
    assert_eq!(outcome.status, 1);
    let lines: Vec<&str> = outcome.stdout.lines().collect();
    assert!(lines[8].starts_with("ran on: interpreter ("));
    #[cfg(all(feature = "jit", target_arch = "x86_64"))]
    if is_x86_feature_detected!("avx2") {
        assert!(lines[8].ends_with("AVX2, SSE4.1), cranelift (SSE4.1)"));
        assert!(lines[8].contains("AVX2, SSE4.1, SSE2), jit ("));
    }
    assert_eq!(
        [&lines[..8], &lines[10..]].concat(),
        [
            "FAILED -:2: 1 + 1",
            "    standard: expected 3, got 2",
            "FAILED -:4: math.sign(0)",
            "    bedrock: expected 0, got 1",
            "FAILED -:5: 1",
            "    standard: it compiles, but should not",
            "FAILED -:6: 1 +",
            "    standard: expected a value after `+`, found the end",
            "1 passed, 4 failed",
        ]
    );
}

#[test]
fn a_malformed_case_file_exits_with_2() {
    for (file, message) in [
        ("", "has no cases"),
        ("\n{", "-:2 is not a case"),
        (r#"{"value": 1}"#, "missing field `expr`"),
        (r#"{"expr": "1"}"#, "needs either `value`"),
        (
            r#"{"expr": "1", "value": 1, "tol": -1}"#,
            "`tol` is negative",
        ),
        (r#"{"expr": "1", "value": 1, "dialects": []}"#, "is empty"),
        (
            r#"{"expr": "1", "value": 1, "inputs": {"v.x": null}}"#,
            "`v.x`",
        ),
    ] {
        assert_fails(molang_with(&["conform", "-"], file.as_bytes()), 2, message);
    }
}

#[test]
fn bench_reports_each_figure_as_json() {
    let outcome = molang(&["bench", "-v.x * 2", "--format", "json"]);
    let figures: serde_json::Value = serde_json::from_str(&outcome.stdout).unwrap();
    for name in ["rows", "compile_us", "interpreter_ns", "jit_ns", "batch_ns"] {
        assert!(figures[name].as_f64().unwrap() > 0.0, "{name}");
    }
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let hostile = "\u{1b}[2J\r\u{7}\u{8}\u{9b}\u{202e}";
    let (string, flag) = (format!("'{hostile}'"), format!("--{hostile}"));
    let (query, setting) = (format!("q.a({string})"), format!("v.x={string}"));
    let (range, picture) = (format!("{query}=0..1"), format!("absent/{hostile}.svg"));
    let case = serde_json::json!({"expr": string, "value": 1}).to_string();
    let calls: [(&[&str], &str); 16] = [
        (&[hostile], ""),
        (&["eval", hostile], ""),
        (&["eval", &string], ""),
        (&["eval", "1", hostile], ""),
        (&["eval", "v.x", "--set", &setting], ""),
        (&["eval", "1", "--set", &format!("{hostile}=1")], ""),
        (&["eval", "1", "--set", hostile], ""),
        (&["eval", "1", "--dialect", hostile], ""),
        (&["eval", "1", "--backend", hostile], ""),
        (&["eval", "--file", hostile], ""),
        (&["conform", &flag], ""),
        (&["conform", "-"], &case),
        (&["explain", &format!("{query} == {string}")], ""),
        (&["repl"], &format!("{string}\n{hostile}")),
        (
            &["plot", &query, &format!("q.b({string})"), "--over", &range],
            "",
        ),
        (&["plot", "1", "--over", "v.x=0..1", "-o", &picture], ""),
    ];
    for (arguments, input) in calls {
        let outcome = molang_with(arguments, input.as_bytes());
        let output = outcome.stdout + &outcome.stderr;
        assert!(output.contains("[2J"), "{arguments:?}: {output:?}");
        let is_raw = |c: char| c != '\n' && (c.is_control() || c == '\u{202e}');
        assert!(!output.contains(is_raw), "{arguments:?}: {output:?}");
    }
}

#[test]
fn a_closed_pipe_ends_in_silence() {
    let calls: [(&[&str], &str); 6] = [
        (&["--help"], ""),
        (&["eval", "1"], ""),
        (&["explain", "1"], ""),
        (&["repl"], "1\n2\n"),
        (&["plot", "v.x", "--over", "v.x=0..1"], ""),
        (&["conform", "-"], r#"{"expr": "1", "value": 1}"#),
    ];
    for (arguments, input) in calls {
        // The reading end is dropped at once.
        let writer = std::io::pipe().unwrap().1;
        let mut command = Command::new(env!("CARGO_BIN_EXE_molang"));
        command
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(writer)
            .stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child
            .stdin
            .take()
            .unwrap()
            .write_all(input.as_bytes())
            .unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(
            output.status.success() && output.stderr.is_empty(),
            "{arguments:?}: {output:?}"
        );
    }
}

/// `script`, from util-linux, lends the command a terminal.
#[test]
#[cfg(target_os = "linux")]
fn no_color_turns_off_a_terminals_colours() {
    for call in [
        "eval 1+",
        "eval",
        "explain q.typo",
        "plot v.x --over v.x=0..1",
    ] {
        let is_coloured = |no_color: &str| {
            let output = Command::new("script")
                .args(["-qc", &format!("\"$MOLANG\" {call}"), "/dev/null"])
                .env_clear()
                .env("MOLANG", env!("CARGO_BIN_EXE_molang"))
                .envs([("TERM", "xterm"), ("NO_COLOR", no_color)])
                .output();
            output.unwrap().stdout.contains(&0x1b)
        };
        assert_eq!((is_coloured(""), is_coloured("1")), (true, false), "{call}");
    }
}

#[test]
fn each_subcommand_has_an_example_in_its_help() {
    for name in [
        "eval", "check", "explain", "repl", "plot", "bench", "conform",
    ] {
        for flag in ["-h", "--help"] {
            assert!(
                molang(&[name, flag])
                    .stdout
                    .contains(&format!("\n  molang {name} ")),
                "{name}"
            );
        }
    }
    assert_eq!(
        molang(&["--version"]).stdout,
        concat!("molang ", env!("CARGO_PKG_VERSION"), "\n")
    );
}
