//! "Did you mean", among names that a pack has brought and so may be any number.

use std::cell::Cell;

use crate::base::diagnostic::quoted;
use crate::lint::nearest::nearest;

/// How many pairs of letters are compared in all. After that, nothing more is suggested.
const MOST_COMPARISONS: usize = 500_000_000;

#[derive(Default)]
pub(super) struct Suggester {
    comparisons: Cell<usize>,
}

impl Suggester {
    /// Looks among the names in the namespace of `name`, which itself does not count as likeness.
    pub fn suggest<'c>(
        &self,
        name: &str,
        candidates: impl Iterator<Item = &'c str>,
    ) -> Option<String> {
        let affordable = candidates.take_while(|other| {
            let cost = name.len().saturating_mul(other.len()).max(16);
            self.comparisons.update(|spent| spent.saturating_add(cost));
            self.comparisons.get() <= MOST_COMPARISONS
        });
        let (namespace, rest) = name.split_at(name.find(['.', ':']).map_or(0, |end| end + 1));
        let near = nearest(
            rest,
            affordable.filter_map(|other| other.strip_prefix(namespace)),
        )?;
        Some(format!(
            "did you mean {}?",
            quoted(&format!("{namespace}{near}"))
        ))
    }
}
