//! The source's folders import one way only, in the order that the architecture gives.

use std::path::{Path, PathBuf};

const ARCHITECTURE: &str = include_str!("../../docs/architecture.md");

/// The folders and files in the first column of a section's table.
fn table(heading: &str) -> Vec<&'static str> {
    let mut sections = ARCHITECTURE.split("\n## ");
    let section = sections
        .find(|section| section.starts_with(heading))
        .unwrap();
    let name = |line: &'static str| line.strip_prefix("| `")?.split(['/', '.']).next();
    section.lines().filter_map(name).collect()
}

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let paths = paths.flat_map(|path| {
        if path.is_dir() {
            sources(&path)
        } else {
            vec![path]
        }
    });
    paths
        .filter(|path| path.extension().is_some_and(|extension| extension == "rs"))
        .collect()
}

/// Each path in the code that leaves for a later layer, or goes round by the crate's root. Comments
/// and tests may name anything. `depth` is how many `super`s reach the root.
fn faults(code: &str, allowed: &[&str], depth: usize) -> Vec<String> {
    let code = code.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let to_root = "super::".repeat(depth);
    let mut faults = Vec::new();
    for line in code
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"))
    {
        let mut paths = ["crate::", &to_root]
            .into_iter()
            .flat_map(|root| line.split(root).skip(1));
        let is_allowed = |path: &str| {
            allowed.contains(
                &path
                    .split(|c: char| !c.is_alphanumeric() && c != '_')
                    .next()
                    .unwrap(),
            )
        };
        if !paths.all(is_allowed) {
            faults.push(line.trim().to_owned());
        }
    }
    faults
}

#[test]
fn a_folder_imports_only_from_those_before_it() {
    let (root, layers) = (
        Path::new(env!("CARGO_MANIFEST_DIR")).join("src"),
        table("Layers"),
    );
    let entries = std::fs::read_dir(&root).unwrap();
    let mut top: Vec<String> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    top.retain(|name| !layers.contains(&name.as_str()));
    assert_eq!(top, ["lib.rs"]);

    // The C API comes last, and may use the public names. The command is a crate of its own.
    for (position, layer) in layers
        .iter()
        .enumerate()
        .filter(|(_, layer)| !["capi", "bin"].contains(layer))
    {
        for path in sources(&root.join(layer))
            .iter()
            .filter(|path| !path.ends_with("tests.rs"))
        {
            let depth = path.strip_prefix(&root).unwrap().iter().count()
                - usize::from(path.ends_with("mod.rs"));
            let faults = faults(
                &std::fs::read_to_string(path).unwrap(),
                &layers[..=position],
                depth,
            );
            assert!(faults.is_empty(), "{}: {faults:#?}", path.display());
        }
    }
}

/// The first name of each path that starts with a prefix, and of each path in the braces after one.
fn names_after<'a>(code: &'a str, prefix: &str) -> Vec<&'a str> {
    let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
    let paths = code
        .split(prefix)
        .skip(1)
        .flat_map(|rest| match rest.strip_prefix('{') {
            Some(list) => Vec::from_iter(list.split(';').next().unwrap().split(',')),
            None => vec![rest],
        });
    let names = paths.map(|path| path.trim_start().split(|c| !is_in_name(c)).next().unwrap());
    names.filter(|name| !name.is_empty()).collect()
}

#[test]
fn a_part_of_the_players_imports_only_from_those_before_it() {
    let (root, parts) = (
        Path::new(env!("CARGO_MANIFEST_DIR")).join("src/play"),
        table("The players"),
    );
    let index = std::fs::read_to_string(root.join("mod.rs")).unwrap();
    let exports =
        |part: &str, name: &str| names_after(&index, &format!("pub use {part}::")).contains(&name);
    let mut imports = 0;
    for path in sources(&root)
        .into_iter()
        .filter(|path| *path != root.join("mod.rs"))
    {
        let relative = path.strip_prefix(&root).unwrap();
        let own = relative
            .iter()
            .next()
            .unwrap()
            .to_str()
            .unwrap()
            .trim_end_matches(".rs");
        let position = parts.iter().position(|&part| part == own).expect(own);
        let text = std::fs::read_to_string(&path).unwrap();
        let lines = text
            .split("#[cfg(test)]\nmod tests {")
            .next()
            .unwrap()
            .lines();
        let code = String::from_iter(lines.filter(|line| !line.trim_start().starts_with("//")));
        let to_play =
            "super::".repeat(relative.iter().count() - usize::from(path.ends_with("mod.rs")));
        for name in ["crate::play::", &to_play]
            .into_iter()
            .flat_map(|prefix| names_after(&code, prefix))
        {
            let is_allowed = parts[..=position]
                .iter()
                .any(|&part| part == name || exports(part, name));
            assert!(is_allowed, "{} imports `{name}`", path.display());
            imports += 1;
        }
    }
    assert!(imports > 100);
}

#[test]
fn an_import_against_the_order_is_found_however_it_is_spelled() {
    let count = |code| faults(code, &["base", "value"], 2).len();
    assert_eq!(
        count("use crate::base::error::Error;\nuse super::cell;\n/// [`x`](crate::Engine)"),
        0
    );
    for code in [
        "use crate::batch::Batch;",
        "use crate::{base, batch};",
        "f(crate::Engine::new())",
        "use super::super::ir;",
    ] {
        assert_eq!(count(code), 1, "{code}");
    }
}
