//! Lints that hold queries against the catalogue.

use super::nearest::nearest;
use super::report::Report;
use super::subject::{Subject, Use, root};
use crate::base::diagnostic::quoted;
use crate::base::dialect::EngineVersion;
use crate::syntax::catalogue::Query;

/// The version that brought the new names. An older pack is right to use the old ones.
const RENAMED_IN: EngineVersion = EngineVersion::new(1, 20, 10);

pub(super) fn unknown_query(subject: &Subject<'_>, report: &mut Report) {
    for (_, Use { name, .. }) in subject.uses_in("query") {
        let query = root(name);
        if Query::find(query).is_none() && !subject.is_bound(name) {
            let message = format!("the game refuses the unknown query {}", quoted(query));
            report.warn_with(&name.span, &message, || {
                let current = Query::all()
                    .filter(|query| query.removed_in().is_none() && query.renamed_to().is_none());
                let near = nearest(query.strip_prefix("query.")?, current.map(Query::name))?;
                Some(format!("did you mean `query.{near}`?"))
            });
        }
    }
}

pub(super) fn removed_query(subject: &Subject<'_>, report: &mut Report) {
    for (query, Use { name, .. }) in known(subject) {
        if let Some(removed) = query.removed_in()
            && subject.settings.version >= removed
        {
            let message = format!(
                "the game refuses `query.{}` from engine version {removed}",
                query.name()
            );
            report.warn_with(&name.span, &message, || new_name(query));
        }
    }
}

pub(super) fn renamed_query(subject: &Subject<'_>, report: &mut Report) {
    for (query, Use { name, .. }) in known(subject) {
        if query.renamed_to().is_some()
            && let Some(removed) = query.removed_in()
            && (RENAMED_IN..removed).contains(&subject.settings.version)
        {
            let message = format!(
                "`query.{}` is an old name, which stops working at engine version {removed}",
                query.name()
            );
            report.warn_with(&name.span, &message, || new_name(query));
        }
    }
}

pub(super) fn argument_count(subject: &Subject<'_>, report: &mut Report) {
    for (query, Use { name, arguments }) in known(subject) {
        let given = arguments.map_or(0, <[_]>::len);
        let min = query.min_arguments();
        let wanted = match query.max_arguments() {
            max if given >= min && max.is_none_or(|max| given <= max) => continue,
            None => format!("at least {}", count_of_arguments(min)),
            Some(max) if max == min => count_of_arguments(max),
            Some(max) if min == 0 => format!("at most {}", count_of_arguments(max)),
            Some(max) => format!("{min} to {max} arguments"),
        };
        let message = format!(
            "the game logs an error when `query.{}` is given {}",
            query.name(),
            count_of_arguments(given)
        );
        report.warn(&name.span, &message, &format!("it takes {wanted}"));
    }
}

/// The uses of queries that the catalogue lists.
fn known<'a>(subject: &Subject<'a>) -> impl Iterator<Item = (Query, Use<'a>)> {
    subject
        .uses_in("query")
        .filter_map(|(_, used)| Some((Query::find(root(used.name))?, used)))
}

fn new_name(query: Query) -> Option<String> {
    Some(format!("write `query.{}`", query.renamed_to()?))
}

fn count_of_arguments(count: usize) -> String {
    match count {
        0 => "no arguments".to_owned(),
        1 => "1 argument".to_owned(),
        _ => format!("{count} arguments"),
    }
}
