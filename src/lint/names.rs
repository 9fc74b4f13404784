//! Lints about names, other than those of queries.

use foldhash::HashSet;

use super::nearest::nearest;
use super::report::Report;
use super::subject::{Subject, Use, root};
use crate::base::diagnostic::quoted;
use crate::math::Function;
use crate::syntax::catalogue::Query;
use crate::syntax::tree::Kind;

const NAMESPACES: [&str; 9] = [
    "variable", "temp", "query", "context", "math", "array", "geometry", "material", "texture",
];
const KEYWORDS: [&str; 8] = [
    "true", "false", "this", "return", "loop", "for_each", "break", "continue",
];

pub(super) fn unknown_name(subject: &Subject<'_>, report: &mut Report) {
    for Use { name, .. } in subject.uses() {
        match name.namespace() {
            Some(namespace) if NAMESPACES.contains(&namespace) => {}
            _ if subject.is_bound(name) => {}
            Some(namespace) if (subject.settings.is_bound)(namespace) => {}
            Some(namespace) => {
                let message = format!(
                    "the game refuses the unknown namespace {}",
                    quoted(namespace)
                );
                report.warn_with(&name.span, &message, || {
                    let near = nearest(namespace, NAMESPACES.into_iter())?;
                    Some(format!("did you mean `{near}`?"))
                });
            }
            None if let Some(keyword) = cut_short(&name.text) => {
                let message = format!("the game takes `{}` for `{keyword}`", name.text);
                report.warn(&name.span, &message, "write it in full: here it is 0");
            }
            None => {
                let message = format!("the game refuses the unknown word {}", quoted(&name.text));
                report.warn_with(&name.span, &message, || Some(meaning_of(&name.text)));
            }
        }
    }
}

/// The game reads any beginning of these two as the whole word.
fn cut_short(word: &str) -> Option<&'static str> {
    ["true", "false"]
        .into_iter()
        .find(|keyword| keyword.starts_with(word))
}

/// A guess at what a bare word stands for.
fn meaning_of(word: &str) -> String {
    if Function::find(word).is_some() {
        format!("did you mean `math.{word}`?")
    } else if Query::find(word).is_some() {
        format!("did you mean `query.{word}`?")
    } else if let Some(keyword) = nearest(word, KEYWORDS.into_iter()) {
        format!("did you mean `{keyword}`?")
    } else {
        "a variable starts with `v.` or `t.`, and a string stands in single quotes".to_owned()
    }
}

pub(super) fn unknown_math(subject: &Subject<'_>, report: &mut Report) {
    for (function, Use { name, .. }) in subject.uses_in("math") {
        if Function::find(function).is_none() && !subject.is_bound(name) {
            let message = format!("the game refuses the unknown name {}", quoted(&name.text));
            report.warn_with(&name.span, &message, || {
                let names = Function::all().map(Function::name);
                let near = nearest(function, names.filter(|name| in_game_terms(name).is_none()))?;
                Some(format!("did you mean `math.{near}`?"))
            });
        }
    }
}

pub(super) fn nonstandard_math(subject: &Subject<'_>, report: &mut Report) {
    for (function, Use { name, .. }) in subject.uses_in("math") {
        if let Some(replacement) = in_game_terms(function) {
            let message = format!("the game refuses `math.{function}`, which it lacks");
            report.warn(&name.span, &message, &format!("write `{replacement}`"));
        }
    }
}

/// What to write for a math name that only other implementations have.
fn in_game_terms(function: &str) -> Option<&'static str> {
    match function {
        "d2r" => Some("x * math.pi / 180"),
        "r2d" => Some("x * 180 / math.pi"),
        "e" => Some("math.exp(1)"),
        _ => None,
    }
}

pub(super) fn uncalled_math(subject: &Subject<'_>, report: &mut Report) {
    for (function, Use { name, arguments }) in subject.uses_in("math") {
        if arguments.is_none() && Function::find(function).is_some_and(|known| known.arity() > 0) {
            let message = match subject.settings.is_for_the_game() {
                true => format!("the game refuses `math.{function}` without a call"),
                false => format!("`math.{function}` is not called, so it is 0"),
            };
            report.warn(&name.span, &message, "give it its arguments in parentheses");
        }
    }
}

pub(super) fn temp_member(subject: &Subject<'_>, report: &mut Report) {
    for kind in subject.kinds() {
        let Kind::Assign(name, _) = kind else {
            continue;
        };
        if name.namespace() == Some("temp") && root(name) != name.text {
            let message = "the game logs an error when a member of a `temp.` name is assigned";
            report.warn(&name.span, message, "keep the struct in a `variable.` name");
        }
    }
}

pub(super) fn unassigned_temp(subject: &Subject<'_>, report: &mut Report) {
    let mut settled: HashSet<&str> = subject.targets().map(root).collect();
    // An author who writes `t.x ?? 1` knows that it may be missing.
    settled.extend(subject.guarded().map(root));
    for (_, Use { name, .. }) in subject.uses_in("temp") {
        if settled.insert(root(name)) && !subject.is_bound(name) {
            report.warn(
                &name.span,
                &format!("nothing in this source assigns {}", quoted(root(name))),
                "it may hold what any earlier source left in it; to keep a value, use `variable.`",
            );
        }
    }
}
