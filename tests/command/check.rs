//! `molang check`, on the pack in `tests/pack` and on files made here.

use std::fs;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use molang_jit::Lint;
use serde_json::{Value, json};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::molang;

mod assets;
mod effects;
mod limits;
mod names;
mod rules;

const PACK: &str = "tests/pack";
const OLD_MANIFEST: &str = r#"{"header": {"min_engine_version": [1.0, 16, 0]}}"#;
/// Gives `old-grouping` before engine version 1.18.20, and nothing from there.
const REGROUPED: &str = "v.a && v.b || v.c";

/// A folder of files for one test.
struct Folder(PathBuf);

impl Folder {
    fn with(test: &str, files: &[(&str, &[u8])]) -> Self {
        let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("check-{test}"));
        _ = fs::remove_dir_all(&root);
        for (name, bytes) in files {
            let path = root.join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, bytes).unwrap();
        }
        Self(root)
    }

    fn of_json(test: &str, files: &[(&str, Value)]) -> Self {
        let texts: Vec<String> = files.iter().map(|file| file.1.to_string()).collect();
        let files = files.iter().zip(&texts);
        Self::with(
            test,
            &Vec::from_iter(files.map(|(file, text)| (file.0, text.as_bytes()))),
        )
    }

    fn check(&self, part: &str, flags: &[&str]) -> Report {
        let mut report = check(self.0.join(part).to_str().unwrap(), flags);
        for diagnostic in report.json["diagnostics"].as_array_mut().unwrap() {
            let file = Path::new(diagnostic["file"].as_str().unwrap());
            let file = file.strip_prefix(&self.0).unwrap().to_str().unwrap();
            diagnostic["file"] = file.replace('\\', "/").into();
        }
        report
    }
}

struct Report {
    status: i32,
    json: Value,
}

impl Report {
    /// Each diagnostic's values for `keys`, joined by spaces.
    fn list(&self, keys: &[&str]) -> Vec<String> {
        let show = |value: &Value| value.as_str().map_or(value.to_string(), str::to_owned);
        let row = |found: &Value| keys.iter().map(|key| show(&found[key])).collect::<Vec<_>>();
        let diagnostics = self.json["diagnostics"].as_array().unwrap().iter();
        diagnostics.map(|found| row(found).join(" ")).collect()
    }

    fn files(&self) -> Vec<String> {
        self.list(&["file", "code"])
    }
}

fn check(path: &str, flags: &[&str]) -> Report {
    let outcome = molang(&[&["check", path, "--format", "json"], flags].concat());
    assert_eq!(outcome.stderr, "");
    Report {
        status: outcome.status,
        json: serde_json::from_str(&outcome.stdout).unwrap(),
    }
}

fn animation(slot: impl Into<Value>) -> Vec<u8> {
    let file = json!({"animations": {"a": {"blend_weight": slot.into()}}});
    file.to_string().into()
}

/// One animation with each of these values, in their order.
fn channels(values: &[impl AsRef<str>]) -> Vec<u8> {
    let bone = |(index, value): (usize, &_)| {
        (
            format!("b{index:06}"),
            json!({"scale": AsRef::<str>::as_ref(value)}),
        )
    };
    let bones: serde_json::Map<String, Value> = values.iter().enumerate().map(bone).collect();
    json!({"animations": {"a": {"bones": bones}}})
        .to_string()
        .into()
}

fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        archive
            .start_file(name, SimpleFileOptions::default())
            .unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
#[cfg(all(unix, feature = "jit"))]
fn faults_are_drawn_where_they_stand_in_the_file() {
    let outcome = molang(&["check", PACK]);
    assert_eq!((outcome.status, outcome.stderr.as_str()), (1, ""));
    insta::assert_snapshot!(outcome.stdout);
}

#[test]
fn each_lint_finds_its_one_planted_fault() {
    let mut lints: Vec<&str> = Lint::ALL.iter().map(|lint| lint.name()).collect();
    let mut codes = check(PACK, &["--deny", &lints.join(",")]).list(&["code"]);
    lints.extend(["json", "syntax", "syntax"]);
    lints.sort();
    codes.sort();
    assert_eq!(codes, lints);
}

#[test]
#[cfg(feature = "jit")]
fn json_output_has_counts_and_places() {
    let folder = Folder::with("json", &[("a.json", &animation("1 + q.is_babby"))]);
    let expected = json!({"files": 1, "expressions": 1, "native": 1, "diagnostics": [{
        "file": "a.json", "line": 1, "column": 41, "severity": "warning", "code": "unknown-query",
        "message": "the game refuses the unknown query `query.is_babby`; did you mean `query.is_baby`?",
    }]});
    let report = folder.check("", &[]);
    assert_eq!((report.status, report.json), (0, expected));
}

#[test]
#[cfg(feature = "jit")]
fn a_render_controllers_arrays_run_natively() {
    let report = check("tests/pack/render_controllers", &[]);
    assert_eq!(
        [&report.json["expressions"], &report.json["native"]],
        [7, 7]
    );
}

#[test]
fn places_hold_after_escapes_wide_characters_and_joined_lines() {
    let text = r#"{"minecraft:attachable": {"description": {"scripts": {"initialize": [
"v.a = 'é漢😀\u00e9\ud83d\ude00\"\/';\n\tv.b = q.first;", /* ß */ "v.c = q.second;",
"v.d =
  q.third;"]}}}}"#;
    let place = |word: &str| {
        let before = &text[..text.find(word).unwrap()];
        let column = before.rsplit('\n').next().unwrap().chars().count() + 1;
        format!("{} {column}", before.lines().count())
    };
    let utf16 = format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let saved: [Vec<u8>; 5] = [
        text.into(),
        format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        text.replace('\n', "\r").into(),
        text.replace("]}", ",],} // the end\n").into(),
        utf16,
    ];
    for bytes in saved {
        let report = Folder::with("places", &[("a.json", &bytes)]).check("a.json", &[]);
        let expected = ["q.first", "q.second", "q.third"].map(place);
        assert_eq!(report.list(&["line", "column"]), expected);
    }
}

#[test]
fn molang_is_found_in_its_slots_and_nowhere_else() {
    // Each `%` is a faulty expression to find. Each `!` would be a fault if it were taken for one.
    let files = [
        r#"{"animations": {"a": {"loop": "!", "loop_delay": "!", "loop_delay": "%", "bones": {"b": {
            "rotation": [{"y": "%"}], "scale": {"1": {"vector": ["%"], "easing": "!"}}}},
            "sound_effects": {"1": [{"effect": "!", "pre_effect_script": "%"}]}}}}"#,
        r#"{"animation_controllers": {"a": {"states": {"b": {"parameters": ["%"],
            "variables": {"c": {"input": "%"}}, "on_exit": [" /!", "@s !", "%", "%"]}}}}}"#,
        r#"{"minecraft:client_entity": {"description": {"geometry": {"a": "!"}, "item": {"a": "%"},
            "scripts": {"scalex": "%", "animate": ["!", {"a": "%"}], "initialize": []},
            "animations": {"!": "!", "a": "!"}}}}"#,
        r#"{"minecraft:geometry": [{"bones": [{"name": "!", "binding": "%"}]}]}"#,
        r#"{"particle_effect": {"curves": {"v.a": {"type": "!", "nodes": ["%"]}},
            "events": {"a": {"sequence": [{"expression": "%", "log": "!"}]}},
            "components": {"minecraft:emitter_shape_disc": {
                "plane_normal": "y", "radius": "%", "comment": "!"}}}}"#,
        r#"{"minecraft:entity": {"description": {"properties": {"a": {"default": "calm"}, "b": {}}},
            "events": {"a": {"set_property": {"a": "wild", "b": "%"}}},
            "components": {"minecraft:heartbeat": {"interval": "%"}, "b": {"interval": "!"}}}}"#,
        r#"{"minecraft:block": {"permutations": [{"condition": "%", "a": {"tags": ["!"]}}]}}"#,
        r#"{"minecraft:item": {"a": [{"repair_amount": "%", "items": [{"tags": "%"}]}]}}"#,
        r#"{"minecraft:recipe_shaped": {"tags": "!", "key": {"a": {"tags": "%"}}}}"#,
        r#"{"minecraft:feature_rules": {"distribution": {"x": {"distribution": "!", "extent": ["%"]}}}}"#,
        r#"{"minecraft:scatter_feature": {"iterations": "%", "distribution": {"y": "%"}}}"#,
        r#"{"minecraft:conditional_list": {"conditional_features": [{"condition": "%", "a": "!"}]}}"#,
        r#"{"minecraft:block": {"description": {"properties": {"a": []}}, "components": {
            "my:glow": {"condition": "!", "tags": "!"}, "minecraft:on_step_on": {"condition": "%"}},
            "events": {"my:event": {"set_block_property": {"a": "%"}}}}}"#,
        r#"{"entity_sounds": {"entities": {"a": {"variants": {"key": "%", "map": {"a": "!"}}}}}}"#,
    ];
    for file in files.map(|file| file.replace('\n', "")) {
        let report = Folder::with("slots", &[("a.json", file.as_bytes())]).check("", &[]);
        let slots = file.match_indices('%');
        let expected: Vec<String> = slots.map(|(at, _)| format!("syntax {}", at + 1)).collect();
        let mut found = report.list(&["code", "column"]);
        found.retain(|row| row.starts_with("syntax"));
        assert_eq!(found, expected, "{file}");
    }
}

#[test]
fn the_version_is_the_flags_or_the_expressions_or_the_nearest_manifests() {
    let new_manifest = br#"{"header": {"min_engine_version": "1.21.0-beta"}}"#;
    let pinned = |version: Value| animation(json!({"expression": REGROUPED, "version": version}));
    let folder = Folder::with(
        "versions",
        &[
            ("old/manifest.json", OLD_MANIFEST.as_bytes()),
            ("old/a.json", &animation(REGROUPED)),
            ("old/b.json", &pinned(json!("6"))),
            ("old/new/manifest.json", new_manifest),
            ("old/new/a.json", &animation(REGROUPED)),
            ("old/new/b.json", &pinned(json!(5.0))),
            ("old/z/a.json", &animation(REGROUPED)),
            ("older/a.json", &animation(REGROUPED)),
        ],
    );
    let files = |part: &str, flags: &[&str]| folder.check(part, flags).list(&["file"]);
    assert_eq!(
        files("", &[]),
        ["old/a.json", "old/new/b.json", "old/z/a.json"]
    );
    assert_eq!(files("old/z", &[]), ["old/z/a.json"]);
    assert_eq!(files("old/z/a.json", &[]), ["old/z/a.json"]);
    assert_eq!(files("", &["--engine-version", "1.21"]).len(), 0);
    assert_eq!(files("", &["--engine-version", "1.16"]).len(), 6);
}

#[test]
fn the_dialect_is_bedrock_unless_a_flag_says_otherwise() {
    let folder = Folder::with("dialect", &[("a.json", &animation("v.a / 1e-9"))]);
    assert_eq!(folder.check("", &[]).files(), ["a.json division-by-zero"]);
    assert!(
        folder
            .check("", &["--dialect", "standard"])
            .files()
            .is_empty()
    );
}

#[test]
fn a_lints_own_name_beats_warnings() {
    let folder = Folder::with("levels", &[("a.json", &animation("t.a / 0"))]);
    let cases: [(&str, i32, &[&str]); 5] = [
        ("--allow unassigned-temp", 0, &["warning"]),
        ("--deny division-by-zero", 1, &["warning", "error"]),
        ("--deny warnings", 1, &["error", "error"]),
        (
            "--deny warnings --allow unassigned-temp,division-by-zero",
            0,
            &[],
        ),
        ("--allow warnings --deny unassigned-temp", 1, &["error"]),
    ];
    for (flags, status, severities) in cases {
        let report = folder.check("", &flags.split(' ').collect::<Vec<_>>());
        assert_eq!(report.list(&["severity"]), severities, "{flags}");
        assert_eq!(report.status, status, "{flags}");
    }
}

#[test]
fn a_wrong_call_names_its_fault_and_checks_nothing() {
    for (word, hint) in [("missing", "missing"), ("--deny=long-lop", "long-loop")] {
        let outcome = molang(&["check", PACK, word]);
        assert_eq!((outcome.status, outcome.stdout.as_str()), (2, ""));
        assert!(outcome.stderr.contains(hint), "{}", outcome.stderr);
    }
}

#[test]
fn a_path_without_molang_says_so() {
    let folder = Folder::with("none", &[("a/b.json", b"{}"), ("a/c.png", b"\xff")]);
    for part in ["a", "a/b.json", "a/c.png"] {
        let report = folder.check(part, &[]);
        assert_eq!(
            (report.status, report.files()),
            (0, vec![format!("{part} no-molang")])
        );
    }
    assert_eq!(folder.check("a", &["--deny", "warnings"]).status, 1);
}

#[test]
fn a_file_that_cannot_be_read_is_an_error_and_the_rest_are_checked() {
    let folder = Folder::with(
        "unreadable",
        &[
            (
                "manifest.json",
                br#"{"header": {"min_engine_version": [1]}}"#,
            ),
            ("a.json", b"\xff"),
            ("b.json", b""),
            ("c.mcpack", b"no zip"),
            ("d.json", &animation("t.a")),
        ],
    );
    let report = folder.check("", &[]);
    let expected = [
        "manifest.json json",
        "a.json unreadable",
        "b.json json",
        "c.mcpack unreadable",
        "d.json unassigned-temp",
    ];
    assert_eq!(report.files(), expected);
    assert_eq!(report.status, 1);
}

#[test]
fn packs_nested_in_an_archive_have_their_own_versions() {
    let file = animation(REGROUPED);
    let old = zip(&[
        (r"RP\animations\a.JSON", &file),
        (r"RP\manifest.json", OLD_MANIFEST.as_bytes()),
        ("__MACOSX/RP/animations/._a.json", b"\0\x05\x16\x07\xff"),
    ]);
    let addon = zip(&[("old.mcpack", &old), ("plain/a.json", &file)]);
    let report = Folder::with("nested", &[("a.mcaddon", &addon)]).check("a.mcaddon", &[]);
    let expected = ["a.mcaddon/old.mcpack/RP/animations/a.JSON old-grouping"];
    assert_eq!(report.files(), expected);
    assert_eq!(report.json["files"], 3);
}

#[test]
fn each_limit_admits_its_value_and_names_its_flag_past_that() {
    let file = animation("v.a");
    let inner = zip(&[("a.molang", &[b' '; 4999])]);
    let folder = Folder::with(
        "limits",
        &[
            ("a.json", &file),
            ("a.zip", &zip(&[("a.json", &file)])),
            ("b.zip", &zip(&[("b.zip", &inner)])),
        ],
    );
    for (part, flag, limit) in [
        ("a.json", "--max-file-bytes", file.len()),
        ("a.zip", "--max-file-bytes", file.len()),
        ("a.json", "--max-json-depth", 3),
        (
            "b.zip",
            "--max-unpacked-bytes",
            inner.len().max(4096) + 4999,
        ),
        ("b.zip", "--max-archive-depth", 2),
    ] {
        assert_eq!(
            folder.check(part, &[flag, &limit.to_string()]).status,
            0,
            "{flag}"
        );
        let report = folder.check(part, &[flag, &(limit - 1).to_string()]);
        assert_eq!(
            report.list(&["severity", "code"]),
            ["error limit"],
            "{flag}"
        );
        assert!(report.list(&["message"])[0].contains(flag));
    }
}

#[test]
fn the_deepest_json_is_searched_and_deeper_is_refused() {
    let nested = |depth: usize| {
        let (open, close) = (r#"{"minecraft:item":"#.repeat(depth - 1), "}".repeat(depth));
        format!(r#"{open}{{"condition": "%"{close}"#).into_bytes()
    };
    let folder = Folder::with(
        "deep",
        &[("a.json", &nested(256)), ("b.json", &nested(100_000))],
    );
    let report = folder.check("", &["--max-json-depth", "256"]);
    assert_eq!(report.files(), ["a.json syntax", "b.json limit"]);
}

#[test]
fn empty_entries_and_long_paths_are_not_free() {
    let names: Vec<String> = (0..30).map(|n| format!("{n}.json")).collect();
    let inner = zip(&names
        .iter()
        .map(|name| (name.as_str(), &b""[..]))
        .collect::<Vec<_>>());
    let outer = zip(&[(&format!("{}.zip", "n".repeat(2000)), &inner)]);
    let folder = Folder::with("free", &[("inner.zip", &inner), ("outer.zip", &outer)]);
    assert_eq!(
        folder.check("outer.zip", &[]).list(&["code"]),
        ["unreadable"]
    );
    assert_eq!(
        folder
            .check("inner.zip", &["--max-unpacked-bytes", "100000"])
            .list(&["code"]),
        ["limit"]
    );
}

#[test]
fn an_entry_is_not_unpacked_past_its_declared_size() {
    let mut archive = zip(&[("a.molang", &[b' '; 0x0707])]);
    while let Some(size) = archive.windows(4).position(|bytes| bytes == [7, 7, 0, 0]) {
        archive[size + 1] = 0;
    }
    let report = Folder::with("liar", &[("a.zip", &archive)]).check("", &[]);
    assert_eq!(report.files(), ["a.zip/a.molang unreadable"]);
}

#[test]
#[cfg(unix)]
fn links_are_followed_up_to_a_limit_and_cycles_end() {
    let file = animation("t.a");
    let folder = Folder::with("links", &[("pack/a.json", &file), ("other/a.json", &file)]);
    for (link, target) in [
        ("pack/cycle", "."),
        ("pack/self", "self"),
        ("pack/out", "../other"),
    ] {
        std::os::unix::fs::symlink(target, folder.0.join(link)).unwrap();
    }
    assert_eq!(
        folder.check("pack", &[]).list(&["file"]),
        ["pack/a.json", "pack/out/a.json"]
    );
    let report = folder.check("pack", &["--max-link-depth", "0"]);
    let expected = [
        "pack/a.json unassigned-temp",
        "pack/cycle limit",
        "pack/out limit",
    ];
    assert_eq!(report.files(), expected);
    assert!(report.list(&["message"])[1].contains("--max-link-depth"));
}

#[test]
fn control_characters_in_a_pack_never_reach_the_output() {
    let controls = "\u{1b}[2J\u{7}\u{7f}\u{9b}\u{202e}";
    let archive = zip(&[
        (&format!("{controls}.json"), &animation(controls)),
        (&format!("{controls}/a.json"), controls.as_bytes()),
    ]);
    let folder = Folder::with("controls", &[("a.zip", &archive)]);
    for format in ["text", "json"] {
        let outcome = molang(&["check", folder.0.to_str().unwrap(), "--format", format]);
        assert_eq!(outcome.status, 1);
        assert!(
            !outcome
                .stdout
                .contains(['\u{1b}', '\u{7}', '\u{7f}', '\u{9b}', '\u{202e}'])
        );
    }
    assert_eq!(
        folder.check("", &[]).files()[0],
        format!("a.zip/{controls}.json syntax")
    );
}

#[test]
fn a_flood_of_warnings_is_cut_short_but_counted_and_hides_no_error() {
    let mut slots: Vec<String> = (0..205).map(|n| format!("t.a{n}")).collect();
    slots.push("%".to_owned());
    let folder = Folder::with("flood", &[("a.json", &channels(&slots))]);
    let text = molang(&["check", folder.0.to_str().unwrap()]).stdout;
    assert_eq!(text.matches("warning[").count(), 200);
    assert!(text.contains("error[syntax]") && text.contains("has 5 more"));
    assert!(text.ends_with("1 error, 205 warnings\n"));
}

#[test]
fn a_closed_pipe_is_silent_and_keeps_the_status() {
    for (path, status) in [(PACK, 1), ("tests/pack/particles", 0)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = Command::new(env!("CARGO_BIN_EXE_molang"))
            .args(["check", path])
            .stdout(writer)
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        assert_eq!(
            (output.status.code(), output.stderr),
            (Some(status), vec![])
        );
    }
}

#[test]
fn the_same_warning_is_drawn_five_times_and_counted() {
    let file = channels(&["ysm.a"; 10]);
    let folder = Folder::with("repeats", &[("a.json", &file), ("b.json", &file)]);
    let text = molang(&["check", folder.0.to_str().unwrap()]).stdout;
    assert_eq!(text.matches("warning[unknown-name]").count(), 5);
    assert!(text.contains("note[unknown-name]: 15 more times"), "{text}");
    assert!(text.ends_with("20 warnings\n"));
    assert_eq!(folder.check("", &[]).files().len(), 20);
}

#[test]
fn every_faulty_statement_is_reported_and_the_sound_ones_are_linted() {
    let script = "t.a = 1 +;\nt.a ? {\nv.b = %;\nv.b = q.is_babby;\n};\nv.c = (2;\nmath.sin(1, 2);\nv.d = 1 / 0;";
    let report = Folder::with("statements", &[("a.molang", script.as_bytes())]).check("", &[]);
    let expected = [
        "1 syntax",
        "3 syntax",
        "4 unknown-query",
        "6 syntax",
        "7 syntax",
        "8 division-by-zero",
    ];
    assert_eq!(report.list(&["line", "code"]), expected);
    assert_eq!(
        [&report.json["expressions"], &report.json["native"]],
        [1, 0]
    );
}

#[test]
fn a_source_with_too_many_faults_says_that_it_has_more() {
    let report = Folder::with("faults", &[("a.molang", "%;".repeat(60).as_bytes())]).check("", &[]);
    let codes = report.list(&["code"]);
    assert_eq!((codes.len(), codes[0].as_str()), (51, "limit"));
}

#[test]
fn a_blockbench_project_and_a_mods_jar_are_read() {
    let project = |format: &str| {
        let points =
            json!([{"x": "q.first\n", "y": "", "script": "/say !\nv.a = 1\n\nv.b = q.second"}]);
        let animators = json!({"a": {"keyframes": [{"data_points": points}]}});
        json!({"meta": {"model_format": format}, "animations": [{"animators": animators}]})
            .to_string()
    };
    let (bedrock, other) = (project("bedrock"), project("free"));
    let jar = zip(&[("assets/a/a.json", &animation("%")), ("A.class", b"\xca")]);
    let files = [
        ("a.bbmodel", bedrock.as_bytes()),
        ("b.bbmodel", other.as_bytes()),
        ("c.jar", &jar),
    ];
    let column = |text: &str, word: &str| text.find(word).unwrap() + 1;
    let expected = [
        format!("a.bbmodel {}", column(&bedrock, "q.first")),
        format!("a.bbmodel {}", column(&bedrock, "q.second")),
        format!("b.bbmodel {}", column(&other, "q.first")),
        "c.jar/assets/a/a.json 37".to_owned(),
    ];
    assert_eq!(
        Folder::with("formats", &files)
            .check("", &[])
            .list(&["file", "column"]),
        expected
    );
}

#[test]
fn a_blank_screen_is_no_fault() {
    let files: [(&str, &[u8]); 3] = [
        ("a.json", &animation("1")),
        ("ui/a.json", b"\r\n"),
        ("ui/b.json", b"{"),
    ];
    assert_eq!(
        Folder::with("screens", &files).check("", &[]).files(),
        ["ui/b.json json"]
    );
}

#[test]
fn checking_needs_no_thread() {
    let slots: Vec<String> = (0..300).map(|n| format!("v.a * {n}")).collect();
    let folder = Folder::with("threads", &[("a.json", &channels(&slots))]);
    let output = Command::new(env!("CARGO_BIN_EXE_molang"))
        .args(["check", folder.0.to_str().unwrap()])
        .env("RUST_MIN_STACK", "999999999999999")
        .output()
        .unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
}

/// `ulimit -d` bounds the memory that a process may ask for.
#[test]
#[cfg(target_os = "linux")]
fn neither_diagnostics_nor_a_long_array_take_much_memory() {
    let zeros = format!("[{}0]", "0,".repeat(500_000));
    let files: [(&str, &[u8]); 2] = [
        (
            "a.json",
            &json!({"minecraft:item": {"condition": vec!["%"; 60_000]}})
                .to_string()
                .into_bytes(),
        ),
        ("b.json", zeros.as_bytes()),
    ];
    let folder = Folder::with("memory", &files);
    let output = Command::new("sh")
        .args([
            "-c",
            r#"ulimit -d 16000 && exec "$0" check "$1" --format json --max-diagnostics 60000"#,
        ])
        .args([env!("CARGO_BIN_EXE_molang"), folder.0.to_str().unwrap()])
        .output()
        .unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(1), vec![]));
    assert!(
        output
            .stdout
            .ends_with(b"\"expressions\":60000,\"native\":0}\n")
    );
}
