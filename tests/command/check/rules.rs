//! The rules that flags and a `molang.toml` give.

use super::{Folder, animation, channels};
use crate::molang;

#[test]
fn denying_what_is_refused_leaves_milder_warnings() {
    let file = channels(&["1 ?? 2", "math.abs(1 ?? 2)", "1 / 0"]);
    let folder = Folder::with("refused", &[("a.json", &file)]);
    let severities = |flags: &str| {
        folder
            .check("", &Vec::from_iter(flags.split(' ')))
            .list(&["severity"])
    };
    assert_eq!(
        severities("--deny refused"),
        ["error", "warning", "warning"]
    );
    assert_eq!(severities("--deny refused --allow warnings"), ["error"]);
    assert_eq!(
        severities("--deny refused --allow complex-coalesce"),
        ["warning"]
    );
}

#[test]
fn no_molang_can_be_allowed() {
    let folder = Folder::with("allowed", &[("a.json", b"{}")]);
    let report = folder.check("", &["--deny", "warnings", "--allow", "no-molang"]);
    assert_eq!((report.status, report.files().len()), (0, 0));
}

#[test]
fn a_pattern_excludes_files_and_folders_at_any_depth_below_the_path() {
    let names = ["ui/a.json", "ui/x/ui/a.json", "ui/x/b.geo.json"];
    let folder = Folder::with("excluded", &names.map(|name| (name, &b"{"[..])));
    let left = |pattern: &str| folder.check("ui", &["--exclude", pattern]).list(&["file"]);
    assert_eq!(left("ui"), ["ui/a.json", "ui/x/b.geo.json"]);
    assert_eq!(left("*.geo.json"), ["ui/a.json", "ui/x/ui/a.json"]);
    for pattern in [
        "x",
        "x/",
        "x/**",
        "**/x/*",
        folder.0.join("ui/x").to_str().unwrap(),
    ] {
        assert_eq!(left(pattern), ["ui/a.json"], "{pattern}");
    }
}

#[test]
fn a_hosts_names_can_be_declared() {
    let folder = Folder::with(
        "declared",
        &[("a.json", &animation("YSM.yaw + q.mana.max + q.manatee"))],
    );
    let count = |names: &str| folder.check("", &["--declare", names]).files().len();
    assert_eq!(
        ["ysm", "ysm.*", "ysm.pitch", "Q.Mana", "ysm.*,query.mana*"].map(count),
        [2, 2, 3, 2, 0]
    );
}

#[test]
fn a_file_beside_the_pack_gives_rules_and_flags_beat_it() {
    let rules = "\u{feff}deny = ['warnings']\r\nexclude = ['pack/b.json']\ndeclare = ['ysm.*']\n\
        dialect = 'standard'\nengine-version = '1.18.0'\nbase = ['base']";
    let file = animation("ysm.a / 1e-9 && v.b || v.c");
    let files: [(&str, &[u8]); 4] = [
        ("molang.toml", rules.as_bytes()),
        ("pack/a.json", &file),
        ("pack/b.json", b"{"),
        ("base/a.json", b"{}"),
    ];
    let folder = Folder::with("toml", &files);
    let found = |flags: &[&str]| folder.check("pack", flags).list(&["severity", "code"]);
    assert_eq!(found(&[]), ["error old-grouping"]);
    assert_eq!(found(&["--allow", "warnings"]), [""; 0]);
    assert_eq!(
        found(&["--dialect", "bedrock", "--engine-version", "newest"]),
        ["error division-by-zero"]
    );
}

#[test]
fn a_faulty_file_of_rules_is_a_wrong_call_that_names_its_line() {
    for (rules, cause) in [
        ("denny = []", "denny"),
        ("deny = ['long-lop']", "long-loop"),
        ("deny = ", ""),
    ] {
        let rules = format!("# Rules\n{rules}");
        let folder = Folder::with("bad-toml", &[("molang.toml", rules.as_bytes())]);
        let outcome = molang(&["check", folder.0.to_str().unwrap(), "--format", "json"]);
        assert_eq!((outcome.status, outcome.stdout.as_str()), (2, ""));
        let message = outcome.stderr;
        assert!(
            message.contains("molang.toml:2: ") && message.contains(cause),
            "{message}"
        );
    }
}
