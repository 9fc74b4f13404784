//! The limits on checking, and the players' limits as `check` applies them.

use serde_json::{Value, json};

use super::{Folder, channels, zip};

#[test]
fn checking_stops_past_its_diagnostics_and_hidden_ones_do_not_count() {
    let file = channels(&["t.a", "%", "%"]);
    let archive = zip(&[("a.json", &file), ("b.json", &file), ("c.json", &file)]);
    let folder = Folder::with("diagnostics", &[("a.zip", &archive)]);
    let with_limit = |limit| folder.check("", &["--allow", "warnings", "--max-diagnostics", limit]);
    assert_eq!(with_limit("6").list(&["code"]), ["syntax"; 6]);
    let report = with_limit("3");
    assert_eq!(
        report.list(&["code"]),
        ["syntax", "syntax", "syntax", "limit"]
    );
    let last = &report.list(&["message"])[3];
    assert!(
        last.contains("checking stops") && last.contains("--max-diagnostics"),
        "{last}"
    );
    assert_eq!(report.json["files"], 2);
}

#[test]
fn checking_stops_past_its_work_which_sources_their_faults_and_plain_values_count_for() {
    let script = format!("{:100}", "%; %; 1;");
    let cubes = json!({"geometry.a": {"bones": [{"name": "a", "cubes": vec![json!({}); 1000]}]}});
    let folder = Folder::with(
        "work",
        &[
            (
                "a.json",
                &channels(&[format!("{:1000}", "v.a"), "v.b".into()]),
            ),
            ("b.molang", script.as_bytes()),
            ("c.json", cubes.to_string().as_bytes()),
        ],
    );
    let codes = |part, limit| {
        folder
            .check(part, &["--allow", "no-molang", "--max-work", limit])
            .list(&["code"])
    };
    assert!(codes("a.json", "2000").is_empty() && codes("c.json", "10000").is_empty());
    assert_eq!(
        [codes("a.json", "1000"), codes("c.json", "1000")],
        [["limit"]; 2]
    );
    assert_eq!(codes("b.molang", "300"), ["syntax"; 2]);
    assert_eq!(codes("b.molang", "299"), ["syntax", "syntax", "limit"]);
}

/// An entity whose controllers nest `depth` deep, each of which plays the next twice.
fn doubling(id: &str, depth: usize) -> Value {
    let names = || (0..=depth).map(|level| format!("c{level}"));
    let plays_next =
        |level: usize| json!({"states": {"a": {"animations": vec![format!("c{}", level + 1); 2]}}});
    let controllers: serde_json::Map<_, _> = names().zip((0..depth).map(plays_next)).collect();
    let short_names: serde_json::Map<_, _> =
        names().map(|name| (name.clone(), name.into())).collect();
    let bones: Vec<Value> = names()
        .map(|name| json!({"name": name, "cubes": [{}]}))
        .collect();
    json!({
        "minecraft:client_entity": {"description": {
            "identifier": id, "animations": short_names, "scripts": {"animate": [{"c0": "q.is_baby"}]},
            "geometry": {"a": "geometry.a", "b": "geometry.a"},
        }},
        "animation_controllers": controllers,
        "animations": {format!("c{depth}"): {}},
        "geometry.a": {"bones": bones},
    })
}

#[test]
fn each_of_the_players_limits_admits_its_value_and_names_its_flag_past_that() {
    let folder = Folder::of_json("costs", &[("a.json", doubling("a:moth", 3))]);
    for (flag, limit) in [
        ("--max-animations", 15),
        ("--max-controller-depth", 3),
        ("--max-bones", 16),
        ("--max-faces", 24),
    ] {
        assert_eq!(
            folder.check("", &[flag, &limit.to_string()]).status,
            0,
            "{flag}"
        );
        let report = folder.check("", &[flag, &(limit - 1).to_string()]);
        assert_eq!(
            report.list(&["severity", "code"]),
            ["error limit"],
            "{flag}"
        );
        assert!(report.list(&["message"])[0].contains(flag));
    }
}

#[test]
fn a_tree_of_more_places_than_could_ever_be_walked_is_refused() {
    let folder = Folder::of_json("doubling", &[("a.json", doubling("a:moth", 100))]);
    let message = |flags: &[&str]| folder.check("", flags).list(&["message"]).concat();
    assert!(message(&[]).contains("`controller_depth`"));
    assert!(message(&["--max-controller-depth", "100"]).contains("`animations`"));
    let most = usize::MAX.to_string();
    assert!(
        message(&["--max-controller-depth", "100", "--max-animations", &most])
            .contains("`instructions`")
    );
}

#[test]
fn types_that_are_each_allowed_may_be_too_much_for_one_library() {
    let files = ["a.json", "b.json", "c.json", "d.json"].map(|name| (name, doubling(name, 10)));
    let flags = ["--max-library-instructions", "40000"];
    assert_eq!(
        Folder::of_json("library", &files[..1])
            .check("", &flags)
            .status,
        0
    );
    let messages = Folder::of_json("library", &files)
        .check("", &flags)
        .list(&["message"]);
    assert!(
        matches!(&messages[..], [only] if only.contains("`library_instructions`")),
        "{messages:?}"
    );
}

#[test]
fn what_a_library_may_cost_grows_with_the_size_of_its_packs() {
    let mut files = Vec::from_iter((0..100).map(|index| {
        let mut file = doubling(&format!("a:moth{index}"), 11);
        file.as_object_mut()
            .unwrap()
            .retain(|key, _| index == 0 || key == "minecraft:client_entity");
        (format!("{index}.json"), file)
    }));
    let messages = |files: &[(String, Value)]| {
        let files = Vec::from_iter(files.iter().map(|it| (it.0.as_str(), it.1.clone())));
        Folder::of_json("proportion", &files)
            .check("", &[])
            .list(&["message"])
    };
    let refused = messages(&files);
    assert!(
        matches!(&refused[..], [only] if only.contains("--max-instructions-per-byte")),
        "{refused:?}"
    );
    files[0].1["comment"] = "-".repeat(500_000).into();
    assert_eq!(messages(&files), [""; 0]);
}
