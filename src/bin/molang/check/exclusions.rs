//! `--exclude`

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

use super::rules::RulesFile;

const SYNTAX: MatchOptions = MatchOptions {
    case_sensitive: true,
    require_literal_separator: true,
    require_literal_leading_dot: false,
};

/// What is skipped under one path of the command line.
pub struct Exclusions<'a> {
    /// That path, or the folder of a file.
    root: &'a Path,
    /// The way to `root` from the folder of the `molang.toml`.
    way_down: PathBuf,
    /// Each matches a whole name, or from any folder below the root on.
    patterns: Vec<(Pattern, Pattern)>,
}

impl<'a> Exclusions<'a> {
    pub fn new(path: &'a Path, file: &RulesFile, flags: &[Pattern]) -> Self {
        let root = path.parent().filter(|_| path.is_file()).unwrap_or(path);
        let way_down = file.folder.as_ref().and_then(|folder| {
            let real = Path::new(".").join(root).canonicalize().ok()?;
            Some(real.strip_prefix(folder).ok()?.to_owned())
        });
        let both_ways = |pattern: &Pattern| {
            let text = pattern
                .as_str()
                .trim_start_matches("./")
                .trim_end_matches('/');
            Some((
                Pattern::new(text).ok()?,
                Pattern::new(&format!("**/{text}")).ok()?,
            ))
        };
        Self {
            root,
            way_down: way_down.unwrap_or_default(),
            patterns: file
                .rules
                .exclude
                .iter()
                .chain(flags)
                .filter_map(both_ways)
                .collect(),
        }
    }

    /// Whether a pattern matches the file called `name`, or a folder or archive that it is in.
    pub fn cover(&self, name: &str) -> bool {
        self.patterns.iter().any(|(whole, anywhere)| {
            let name = Path::new(name);
            let below = name
                .strip_prefix(self.root)
                .map(|rest| self.way_down.join(rest));
            matches(whole, name, self.root)
                || below.is_ok_and(|below| matches(anywhere, &below, Path::new("")))
        })
    }
}

/// Tries `path`, and each folder above it that is still under `root`.
fn matches(pattern: &Pattern, path: &Path, root: &Path) -> bool {
    let mut paths = path.ancestors().take_while(|&path| path != root);
    paths.any(|path| pattern.matches_path_with(path, SYNTAX))
}
