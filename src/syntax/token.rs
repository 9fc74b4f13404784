//! The tokens that the grammar finds. No other file knows of pest.

use std::thread;

use pest::Parser;

use super::tree::Span;
use crate::base::error::{Error, ErrorKind};

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/molang.pest"]
struct Grammar;

/// One match of a rule of the grammar.
#[derive(Clone, Copy)]
pub(super) struct Token<'s> {
    pub rule: Rule,
    pub text: &'s str,
    pub start: usize,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn span(&self) -> Span {
        self.start..self.end()
    }
}

/// Hands each token of `source` to `read`. The last is its end or a stray character.
pub(super) fn for_each_token<'s>(
    source: &'s str,
    mut read: impl FnMut(Token<'s>) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut end = 0;
    let scanned = scan(source, 0, |token| {
        end = token.end();
        read(token)
    });
    match scanned {
        Ok(outcome) => outcome,
        Err(refusal) => scan_on_a_thread(source, end)
            .ok_or(refusal)?
            .into_iter()
            .try_for_each(read),
    }
}

/// Goes on from `end`, where a match has ended. Gives what `read` gave, unless pest gives up.
fn scan<'s>(
    source: &'s str,
    mut end: usize,
    mut read: impl FnMut(Token<'s>) -> Result<(), Error>,
) -> Result<Result<(), Error>, Error> {
    let mut rule = if end == 0 { Rule::first } else { Rule::next };
    loop {
        let offset = end;
        let pairs = Grammar::parse(rule, &source[offset..]).map_err(|error| {
            let message = format!("the parser gave up: {}", error.variant.message());
            Error::new(ErrorKind::Limit, message)
        })?;
        for pair in pairs {
            let span = pair.as_span();
            let token = Token {
                rule: pair.as_rule(),
                text: span.as_str(),
                start: offset + span.start(),
            };
            let outcome = read(token);
            if outcome.is_err() || matches!(token.rule, Rule::EOI | Rule::stray) {
                return Ok(outcome);
            }
            end = token.end();
        }
        rule = Rule::next;
    }
}

/// The grammar matches any text, so pest gives up only at a limit of its own. If any crate in the
/// host turns on its `std` feature, one is the room on the thread's stack, which it misjudges on a
/// fiber. A new thread has a stack that it can measure.
#[cold]
fn scan_on_a_thread(source: &str, end: usize) -> Option<Vec<Token<'_>>> {
    let collect = || {
        let mut tokens = Vec::new();
        let keep = |token| {
            tokens.push(token);
            Ok(())
        };
        scan(source, end, keep).is_ok().then_some(tokens)
    };
    thread::scope(|scope| {
        let builder = thread::Builder::new().stack_size(1 << 20);
        builder.spawn_scoped(scope, collect).ok()?.join().ok()?
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_takes_over_where_a_match_has_ended() {
        let texts = |end| -> Vec<&str> {
            let tokens = scan_on_a_thread("v.a = 1; -v.a", end).unwrap();
            tokens.iter().map(|token| token.text).collect()
        };
        assert_eq!(texts(0), ["v.a", "=", "1", ";", "-", "v.a", ""]);
        assert_eq!(texts(7), [";", "-", "v.a", ""]);
    }
}
