//! JSON as the game reads it.

use std::collections::HashSet;

use jsonc_parser::ast::{Object, ObjectProp, Value};
use jsonc_parser::errors::{ParseError, ParseErrorKind};
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, ParseOptions, Scanner, ScannerOptions, parse_to_ast};

use super::{Fault, Limits};

/// How many characters a message quotes.
const QUOTED_WIDTH: usize = 16;

/// What packs are written with, and none of the JSON5 that the parser would take besides.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub fn parse<'a>(text: &'a str, limits: &Limits) -> Result<Value<'a>, Fault> {
    check_depth(text, limits.json_depth)?;
    let invalid = |error: ParseError| -> Fault {
        let mut cause: String = error.kind().to_string();
        if let Some(initial) = cause.get_mut(..1) {
            initial.make_ascii_lowercase();
        }
        let start: usize = text.floor_char_boundary(error.range().start);
        if let ParseErrorKind::UnexpectedToken | ParseErrorKind::UnexpectedWord = error.kind() {
            let rest = text[start..].chars().take_while(|&c| c != '\n');
            cause += &format!(" at `{}`", rest.take(QUOTED_WIDTH).collect::<String>());
        }
        Fault::json(format!("invalid JSON: {cause}"), start)
    };
    parse_to_ast(text, &CollectOptions::default(), &SYNTAX)
        .map_err(invalid)?
        .value
        .ok_or_else(|| Fault::json("invalid JSON: the file holds no value".to_owned(), 0))
}

/// Leaves any other fault to the parser.
fn check_depth(text: &str, limit: u16) -> Result<(), Fault> {
    let mut scanner: Scanner<'_> = Scanner::new(text, &ScannerOptions::default());
    let mut depth: u16 = 0;
    while let Ok(Some(token)) = scanner.scan() {
        match token {
            Token::OpenBrace | Token::OpenBracket if depth == limit => {
                return Err(Fault {
                    offset: Some(scanner.token_start()),
                    ..Fault::limit("the nesting of JSON", "--max-json-depth", limit)
                });
            }
            Token::OpenBrace | Token::OpenBracket => depth += 1,
            Token::CloseBrace | Token::CloseBracket => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    Ok(())
}

/// An object's members in order. Of those with the same key, only the last counts.
pub fn members<'v, 'a>(object: &'v Object<'a>) -> impl Iterator<Item = &'v ObjectProp<'a>> {
    let mut seen: HashSet<&str> = HashSet::new();
    let backwards = object.properties.iter().rev();
    let kept: Vec<&ObjectProp<'_>> = backwards
        .filter(|member| seen.insert(member.name.as_str()))
        .collect();
    kept.into_iter().rev()
}

/// Unlike `Object::get`, this finds the last member with the key.
pub fn member<'v, 'a>(value: &'v Value<'a>, key: &str) -> Option<&'v Value<'a>> {
    let mut members = value.as_object()?.properties.iter();
    Some(&members.rfind(|member| member.name.as_str() == key)?.value)
}
