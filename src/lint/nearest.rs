//! Finds the name that a misspelt one was meant to be.

use std::cmp::Reverse;

use strsim::osa_distance;

/// What adding or dropping one whole word counts as, in edits of one letter.
const WORD_EDITS: usize = 2;

/// A name shorter than this is a word of too many others.
const SHORTEST_PART: usize = 4;

/// Comparing two names takes the product of their lengths.
const LONGEST: usize = 100;

/// The candidate fewest edits from `name`, if no more than a third of `name` has to change or the
/// two differ by one whole word, as `biome_has_tags` and `entity_biome_has_tags` do. Of two
/// that are as near, it is the one that starts more like `name`.
pub(crate) fn nearest<'c>(
    name: &str,
    candidates: impl Iterator<Item = &'c str>,
) -> Option<&'c str> {
    if name.len() > LONGEST {
        return None;
    }
    let limit = (name.len() / 3).max(1);
    let edits = |candidate: &str| {
        let is_in_reach = candidate.len().abs_diff(name.len()) <= limit;
        let letters = is_in_reach.then(|| osa_distance(name, candidate));
        let letters = letters.filter(|&count| count <= limit && count < name.len());
        let is_a_word_off = lacks_one_word(name, candidate) || lacks_one_word(candidate, name);
        letters
            .into_iter()
            .chain(is_a_word_off.then_some(WORD_EDITS))
            .min()
    };
    let same_start = |candidate: &str| {
        let pairs = name.bytes().zip(candidate.bytes());
        Reverse(pairs.take_while(|(a, b)| a == b).count())
    };
    candidates
        .filter(|candidate| candidate.len() <= LONGEST)
        .filter_map(|candidate| Some((edits(candidate)?, same_start(candidate), candidate)))
        .min()
        .map(|(.., candidate)| candidate)
}

/// Whether `part` is `whole` without one of its words.
fn lacks_one_word(part: &str, whole: &str) -> bool {
    let count = |name: &str| name.split('_').count();
    let mut words = whole.split('_');
    (SHORTEST_PART..whole.len()).contains(&part.len())
        && count(part) + 1 == count(whole)
        && part.split('_').all(|word| words.any(|other| other == word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_close_name_is_suggested() {
        let suggest = |word| nearest(word, ["sin", "sign", "clamp", "e"].into_iter());
        assert_eq!(suggest("sni"), Some("sin"));
        assert_eq!(suggest("sinn"), Some("sin"));
        assert_eq!(suggest("clmp"), Some("clamp"));
        assert_eq!(suggest("tan"), None);
        assert_eq!(suggest("x"), None);
    }

    #[test]
    fn a_whole_word_more_or_less_is_closer_than_another_word() {
        let names = [
            "block_has_all_tags",
            "entity_biome_has_all_tags",
            "has_all_biome_tags",
            "health",
        ];
        let suggest = |word| nearest(word, names.into_iter());
        assert_eq!(
            suggest("biome_has_all_tags"),
            Some("entity_biome_has_all_tags")
        );
        assert_eq!(suggest("get_health"), Some("health"));
        assert_eq!(suggest("all_tags"), None);
    }
}
