//! What a single token stands for: a number, a string, a keyword or a name.

use super::token::{Rule, Token};
use super::tree::{Kind, Name};

pub(super) fn leaf(token: Token<'_>) -> Kind<'_> {
    match token.rule {
        Rule::number => Kind::Number(number(token.text)),
        Rule::string => Kind::String(token.text.trim_matches('\'')),
        _ => word(token),
    }
}

fn number(text: &str) -> f32 {
    let value: Option<f32> = text.trim_end_matches(['f', 'F']).parse().ok();
    value.filter(|value| value.is_finite()).unwrap_or(0.0)
}

fn word(token: Token<'_>) -> Kind<'_> {
    let (namespace, rest): (&str, &str) = match token.text.as_bytes() {
        [b'v' | b'V', b'.', ..] => ("variable", &token.text[1..]),
        [b't' | b'T', b'.', ..] => ("temp", &token.text[1..]),
        [b'q' | b'Q', b'.', ..] => ("query", &token.text[1..]),
        [b'c' | b'C', b'.', ..] => ("context", &token.text[1..]),
        _ => ("", token.text),
    };
    let mut text = [namespace, rest].concat();
    text.make_ascii_lowercase();
    match text.as_str() {
        "true" => Kind::Number(1.0),
        "false" => Kind::Number(0.0),
        "this" => Kind::This,
        "break" => Kind::Break,
        "continue" => Kind::Continue,
        _ => Kind::Name(Name {
            text,
            span: token.span(),
        }),
    }
}

/// The segments of `.a.b`.
pub(super) fn members(token: Token<'_>) -> Vec<String> {
    token
        .text
        .split('.')
        .skip(1)
        .map(str::to_ascii_lowercase)
        .collect()
}
