//! Finds the name that a misspelt one was meant to be.

use strsim::osa_distance;

/// The candidate fewest edits from `word`, if no more than a third of `word` has to change.
pub(crate) fn nearest<'c>(
    word: &str,
    candidates: impl Iterator<Item = &'c str>,
) -> Option<&'c str> {
    let limit: usize = (word.len() / 3).max(1);
    candidates
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= limit)
        .map(|candidate| (osa_distance(word, candidate), candidate))
        .filter(|&(count, _)| count <= limit && count < word.len())
        .min()
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_close_name_is_suggested() {
        let suggest = |word| nearest(word, ["sin", "sign", "clamp", "e"].into_iter());
        assert_eq!(suggest("sni"), Some("sin"));
        assert_eq!(suggest("clmp"), Some("clamp"));
        assert_eq!(suggest("tan"), None);
        assert_eq!(suggest("x"), None);
    }
}
