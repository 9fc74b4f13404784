//! What the line editor knows of Molang: names, and when an entry is unfinished.

use molang_jit::{Context, Query, math_names, printable};
use rustyline::completion::Completer;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};

use super::entry::Entry;

const WORDS: &str = "array. break context. continue false for_each geometry. loop material. math. \
    query. return temp. texture. this true variable.";

/// Full names in lower case, sorted.
pub struct Names(Vec<String>);

impl Names {
    /// The language's names, and those that are set in `context`.
    pub fn of(context: &Context) -> Self {
        let queries = Query::all()
            .filter(|query| query.removed_in().is_none())
            .map(|query| format!("query.{}", query.name()));
        let variables = context.variables().into_iter();
        let mut names: Vec<String> = math_names()
            .map(|name| format!("math.{name}"))
            .chain(queries)
            .chain(variables.map(|(name, _)| printable(&name)))
            .collect();
        names.sort_unstable();
        names.dedup();
        Self(names)
    }

    /// Where the last word or member of `text` starts, and what it could become.
    fn completions(&self, text: &str) -> (usize, Vec<String>) {
        let is_in_name =
            |character: char| character.is_ascii_alphanumeric() || "_.".contains(character);
        let word: String = text[text.trim_end_matches(is_in_name).len()..].to_ascii_lowercase();
        let Some((namespace, member)) = word.split_once('.') else {
            let words = WORDS.split(' ').filter(|known| known.starts_with(&word));
            return (text.len() - word.len(), words.map(String::from).collect());
        };
        let namespace: &str = match namespace {
            "c" => "context",
            "q" => "query",
            "v" => "variable",
            full => full,
        };
        let members = self
            .0
            .iter()
            .filter_map(|name| name.strip_prefix(namespace)?.strip_prefix('.'))
            .filter(|known| known.starts_with(member));
        (
            text.len() - member.len(),
            members.map(String::from).collect(),
        )
    }
}

impl Completer for Names {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &rustyline::Context<'_>,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        Ok(self.completions(&line[..cursor]))
    }
}

impl Validator for Names {
    fn validate(&self, typed: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        let mut entry: Entry = Entry::default();
        entry.push(typed.input());
        Ok(match entry.is_open() {
            true => ValidationResult::Incomplete,
            false => ValidationResult::Valid(None),
        })
    }
}

impl Hinter for Names {
    type Hint = String;
}

impl Highlighter for Names {}

impl rustyline::Helper for Names {}

#[cfg(test)]
mod tests {
    use molang_jit::Engine;

    use super::*;

    #[test]
    fn names_complete_in_any_case_and_under_either_alias() {
        let mut context = Engine::new().context();
        context.set_value("v.speed", 1.0).unwrap();
        let names = Names::of(&context);
        for (text, start, expected) in [
            ("1 + Math.SQ", 9, "sqrt"),
            ("'é'==q.is_bab", 8, "is_baby"),
            ("query.anim_ti", 6, "anim_time"),
            ("-v.", 3, "speed"),
            ("(for", 1, "for_each"),
        ] {
            assert_eq!(names.completions(text), (start, vec![expected.to_owned()]));
        }
    }
}
