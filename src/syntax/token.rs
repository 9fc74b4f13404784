//! The tokens that the grammar finds. No other file knows of pest.

use pest::Parser;
use pest::iterators::Pairs;

use super::tree::Span;
use crate::error::{Error, ErrorKind};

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

/// The tokens of `source`. The last is its end or a stray character.
pub(super) fn tokens(source: &str) -> Result<impl Iterator<Item = Token<'_>>, Error> {
    // The grammar matches any text, so only pest's own guards can fail it.
    let pairs: Pairs<'_, Rule> = Grammar::parse(Rule::source, source).map_err(|error| {
        let message: String = format!("the parser gave up: {}", error.variant.message());
        Error::new(ErrorKind::Limit, message)
    })?;
    Ok(pairs.map(|pair| {
        let span: pest::Span<'_> = pair.as_span();
        Token {
            rule: pair.as_rule(),
            text: span.as_str(),
            start: span.start(),
        }
    }))
}
