//! The tokens that the grammar finds. No other file knows of pest.

use pest::Parser;
use pest::iterators::Pairs;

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
    let (mut rule, mut end): (Rule, usize) = (Rule::first, 0);
    loop {
        let offset: usize = end;
        // The grammar matches any text, so only a call limit that the host has set for all of
        // pest can fail it.
        let pairs: Pairs<'s, Rule> = Grammar::parse(rule, &source[offset..]).map_err(|error| {
            let message: String = format!("the parser gave up: {}", error.variant.message());
            Error::new(ErrorKind::Limit, message)
        })?;
        for pair in pairs {
            let span: pest::Span<'s> = pair.as_span();
            let token: Token<'s> = Token {
                rule: pair.as_rule(),
                text: span.as_str(),
                start: offset + span.start(),
            };
            read(token)?;
            if matches!(token.rule, Rule::EOI | Rule::stray) {
                return Ok(());
            }
            end = token.end();
        }
        rule = Rule::next;
    }
}
