//! Finds the name that a misspelt one was meant to be.

use std::mem;

/// The candidate fewest edits from `word`, if no more than a third of `word` has to change.
pub(super) fn nearest<'c>(
    word: &str,
    candidates: impl Iterator<Item = &'c str>,
) -> Option<&'c str> {
    let limit: usize = (word.len() / 3).max(1);
    candidates
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= limit)
        .map(|candidate| (edits(word.as_bytes(), candidate.as_bytes()), candidate))
        .filter(|&(count, _)| count <= limit && count < word.len())
        .min()
        .map(|(_, candidate)| candidate)
}

/// How many insertions, deletions, changes and swaps of neighbours turn `a` into `b`.
fn edits(a: &[u8], b: &[u8]) -> usize {
    let mut row: Vec<usize> = (0..=b.len()).collect();
    let (mut above, mut two_above): (Vec<usize>, Vec<usize>) = (row.clone(), row.clone());
    for i in 0..a.len() {
        mem::swap(&mut two_above, &mut above);
        mem::swap(&mut above, &mut row);
        row[0] = i + 1;
        for j in 0..b.len() {
            let changed: usize = above[j] + usize::from(a[i] != b[j]);
            row[j + 1] = changed.min(above[j + 1] + 1).min(row[j] + 1);
            if i > 0 && j > 0 && a[i] == b[j - 1] && a[i - 1] == b[j] {
                row[j + 1] = row[j + 1].min(two_above[j - 1] + 1);
            }
        }
    }
    row[b.len()]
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
