//! The names that the game brings, which a pack may use without defining them.

use std::collections::BTreeSet;
use std::sync::LazyLock;

pub(super) static ENTITY_VARIABLES: LazyLock<BTreeSet<String>> =
    LazyLock::new(|| list("[entities]", "variable."));
pub(super) static EFFECT_VARIABLES: LazyLock<BTreeSet<String>> =
    LazyLock::new(|| list("[effects]", "variable."));
static FIRST_WORDS: LazyLock<BTreeSet<String>> = LazyLock::new(|| list("[identifiers]", ""));

const PREFIXES: [&str; 4] = [
    "animation.",
    "controller.animation.",
    "controller.render.",
    "geometry.",
];

fn list(heading: &str, prefix: &str) -> BTreeSet<String> {
    let lines = include_str!("game.txt").lines();
    let section = lines.skip_while(|&line| line != heading).skip(1);
    let words = section
        .take_while(|line| !line.is_empty())
        .flat_map(str::split_whitespace);
    words.map(|word| format!("{prefix}{word}")).collect()
}

/// Whether an identifier in lower case is of the kind that Mojang's own pack defines.
pub(super) fn may_define(id: &str) -> bool {
    let rest = PREFIXES.iter().find_map(|prefix| id.strip_prefix(prefix));
    let first_word = rest.and_then(|rest| rest.split(['.', '_']).next());
    id.starts_with("minecraft:") || first_word.is_some_and(|word| FIRST_WORDS.contains(word))
}
