//! The source's folders import one way only, in the order that the architecture gives.

use std::path::{Path, PathBuf};

const ARCHITECTURE: &str = include_str!("../../docs/architecture.md");

/// The folders in the first column of the table of layers.
fn layers() -> Vec<&'static str> {
    let section = ARCHITECTURE
        .split("\n## ")
        .find(|section| section.starts_with("Layers"))
        .unwrap();
    let folder = |line: &'static str| Some(line.strip_prefix("| `")?.split_once("/`")?.0);
    section.lines().filter_map(folder).collect()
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
    let (root, layers) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), layers());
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
