//! The names that the game defines, for look-up.

use std::sync::LazyLock;

use crate::base::dialect::EngineVersion;
use crate::math::Function;

static QUERIES: LazyLock<Vec<Query>> = LazyLock::new(|| {
    include_str!("catalogue.txt")
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .map(|row| Query::from_row(row).expect("each row of the catalogue is well formed"))
        .collect()
});

/// What is known of one of the game's queries, for lints and completion.
///
/// The catalogue never blocks a compile: a host may define any query, listed here or not.
///
/// ```
/// use molang_jit::Query;
///
/// let query = Query::find("Q.Position").unwrap();
/// assert_eq!(query.name(), "position");
/// assert_eq!((query.min_arguments(), query.max_arguments()), (1, Some(1)));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Query {
    name: &'static str,
    min_arguments: usize,
    max_arguments: Option<usize>,
    removed_in: Option<EngineVersion>,
    renamed_to: Option<&'static str>,
}

impl Query {
    /// Every query, sorted by name.
    pub fn all() -> impl ExactSizeIterator<Item = Query> {
        QUERIES.iter().copied()
    }

    /// Looks up a name in any case, with or without `q.` or `query.` before it.
    pub fn find(name: &str) -> Option<Query> {
        let is = |namespace: &str, spelling: &str| namespace.eq_ignore_ascii_case(spelling);
        let name: &str = match name.split_once('.') {
            Some((namespace, rest)) if is(namespace, "q") || is(namespace, "query") => rest,
            _ => name,
        };
        let folded = || name.bytes().map(|byte| byte.to_ascii_lowercase());
        let index = QUERIES
            .binary_search_by(|query| query.name.bytes().cmp(folded()))
            .ok()?;
        Some(QUERIES[index])
    }

    /// The name in lower case, without `query.`.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// The fewest arguments that it takes.
    pub fn min_arguments(self) -> usize {
        self.min_arguments
    }

    /// The most arguments that it takes, if the game is known to set a limit.
    pub fn max_arguments(self) -> Option<usize> {
        self.max_arguments
    }

    /// The first engine version that lacks it, if it is gone. It exists in all earlier ones.
    pub fn removed_in(self) -> Option<EngineVersion> {
        self.removed_in
    }

    /// The current name, without `query.`, if this is an old one.
    pub fn renamed_to(self) -> Option<&'static str> {
        self.renamed_to
    }

    fn from_row(row: &'static str) -> Option<Query> {
        let mut fields = row.split(' ');
        let (name, counts): (&str, &str) = (fields.next()?, fields.next()?);
        let (min, max) = counts.split_once("..").unwrap_or((counts, counts));
        let mut query: Query = Query {
            name,
            min_arguments: min.parse().unwrap_or(0),
            max_arguments: max.parse().ok(),
            removed_in: None,
            renamed_to: None,
        };
        for field in fields {
            match field.split_once('=')? {
                ("removed", version) => query.removed_in = Some(version.parse().ok()?),
                ("renamed", name) => query.renamed_to = Some(name),
                _ => return None,
            }
        }
        Some(query)
    }
}

/// Every function and constant of the `math` namespace, without `math.`, in no set order.
pub fn math_names() -> impl Iterator<Item = &'static str> {
    Function::all().map(Function::name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_query_is_found_however_it_is_spelled() {
        assert_eq!(Query::all().len(), 319);
        for query in Query::all() {
            for namespace in ["", "q.", "Query."] {
                let name = format!("{namespace}{}", query.name().to_uppercase());
                assert_eq!(Query::find(&name), Some(query));
            }
        }
        for name in ["", "q.", "v.health", "q.q.health", "health.x"] {
            assert_eq!(Query::find(name), None);
        }
    }

    #[test]
    fn an_old_name_leads_to_a_current_one() {
        let current: Vec<_> = Query::all().filter_map(Query::renamed_to).collect();
        assert_eq!(current, ["block_state", "has_block_state", "is_on_fire"]);
        assert!(current.iter().all(|name| Query::find(name).is_some()));
    }
}
