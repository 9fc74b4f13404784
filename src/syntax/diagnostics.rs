//! The words of syntax errors, with hints for the mistakes that people usually make.

use super::token::{Rule, Token};
use super::tree::{Expr, Kind, Name, Span};
use crate::base::diagnostic::quoted;
use crate::base::dialect::Rules;
use crate::base::error::{Error, ErrorKind};

/// A token that cannot stand where it does, and what came before it.
pub(super) struct Place<'a> {
    pub source: &'a str,
    pub token: Token<'a>,
    pub previous: Option<Token<'a>>,
    /// The operand that `previous` ended, if it did.
    pub operand: Option<&'a Expr<'a>>,
}

/// Operators of other languages, which read here as one token and a misplaced second.
const FOREIGN_OPERATORS: [(&[&str], &str); 8] = [
    (&["//", "/*"], "Molang has no comments"),
    (&["**"], POWER),
    (
        &["++", "+=", "-=", "*=", "/="],
        "write the assignment out, as in `v.x = v.x + 1`",
    ),
    (&["===", "!=="], "compare with `==` or `!=`"),
    (&["<>"], "\"not equal\" is written `!=`"),
    (&["=<", "=>"], "the comparisons are written `<=` and `>=`"),
    (
        &["<<", ">>"],
        "Molang has no shifts: multiply or divide by a power of 2",
    ),
    (&["?:"], "for a default value, write `a ?? b`"),
];
const POWER: &str = "for a power, write `math.pow(a, b)`";

impl Place<'_> {
    pub fn unexpected(&self, expected: &str) -> Error {
        let rest: &str = &self.source[self.token.start..];
        if rest
            .strip_prefix('\'')
            .is_some_and(|text| !text.contains('\''))
        {
            return syntax(
                "this string is never closed",
                self.token.start..self.source.len(),
            )
            .help("end it with `'`; a string has no escapes, so it cannot hold one");
        }
        if let Some((span, hint)) = self.foreign_operator() {
            let found = quoted(&self.source[span.clone()]);
            return syntax(format!("{found} is not part of Molang"), span).help(hint);
        }
        let found = first_lexeme(rest, self.token);
        let after = match (self.previous, self.operand) {
            (Some(previous), None) => format!(" after {}", quoted(previous.text)),
            _ => String::new(),
        };
        // The source may end many lines below the operator that lacks its operand.
        let span: Span = match self.previous {
            Some(previous) if found.is_empty() => previous.end()..previous.end(),
            _ => self.token.start..self.token.start + found.len(),
        };
        let message = format!("expected {expected}{after}, found {}", describe(found));
        let error = syntax(message, span);
        match foreign_text(found).or_else(|| self.hint(found)) {
            Some(hint) => error.help(hint),
            None => error,
        }
    }

    fn foreign_operator(&self) -> Option<(Span, &'static str)> {
        let starts: [usize; 2] = [self.previous.unwrap_or(self.token).start, self.token.start];
        starts.into_iter().find_map(|start| {
            FOREIGN_OPERATORS.iter().find_map(|&(spellings, hint)| {
                let rest: &str = &self.source[start..];
                let spelling = spellings.iter().find(|&text| rest.starts_with(text))?;
                Some((start..start + spelling.len(), hint))
            })
        })
    }

    fn hint(&self, found: &str) -> Option<&'static str> {
        let previous = self.previous.unwrap_or(self.token);
        let touches = previous.end() == self.token.start;
        let Some(operand) = self.operand else {
            return Some(match (previous.text, found) {
                (_, "+") => "Molang has no unary `+`: leave it out",
                (_, "[") => "Molang has no array literals",
                (",", ")") => "remove the trailing comma",
                ("(", ")") => "parentheses cannot be empty",
                (word, _) if word.eq_ignore_ascii_case("return") => {
                    "`return` needs a value, as in `return 0;`"
                }
                (_, "" | ";" | ")" | "}" | "]" | ",") if previous.start < self.token.start => {
                    "add the missing value, or remove what asks for it"
                }
                _ => return None,
            });
        };
        let word: &str = match &operand.kind {
            Kind::Name(name) | Kind::Call(name, _) => &name.text,
            _ => "",
        };
        Some(match (word, previous.rule, found) {
            ("if", ..) | (.., "else") => "write a choice as `condition ? { ... } : { ... }`",
            ("while" | "for", ..) => "repeat with `loop(count, { ... })`",
            ("var" | "let" | "const", ..) => "variables need no declaration: write `v.x = 1;`",
            ("not", ..) | (.., "and" | "or") => "the logical operators are `&&`, `||` and `!`",
            (.., ",") => "commas separate only a call's arguments; statements end with `;`",
            (.., ";") => "a bracket before this `;` may not be closed",
            (_, Rule::name, ".") if touches => {
                "a name must follow the dot, and the first cannot be all digits"
            }
            (_, Rule::number, _) if touches => "numbers are decimal: `12`, `0.5` or `2.5e-4`",
            (_, Rule::string, _) if touches => "a string has no escapes, so it cannot hold a `'`",
            _ if found.starts_with(|c| is_word(c) || matches!(c, '\'' | '{')) => {
                "an operator, `,` or `;` may be missing before this"
            }
            _ => return None,
        })
    }
}

/// A hint for text that has no place in Molang, wherever it stands.
fn foreign_text(found: &str) -> Option<&'static str> {
    Some(match found.chars().next()? {
        '"' | '`' => "strings take single quotes: `'text'`",
        '‘' | '’' | '“' | '”' | '´' => "strings take straight single quotes: `'text'`",
        '%' => "for a remainder, write `math.mod(a, b)`",
        '^' => POWER,
        '&' => "\"and\" is written `&&`",
        '|' => "\"or\" is written `||`",
        '#' => "Molang has no comments",
        '−' | '–' | '—' => "this is a dash; the minus sign is `-`",
        '×' => "multiply with `*`",
        '÷' => "divide with `/`",
        other if is_invisible(other) => "delete it, or type an ordinary space in its place",
        other if !other.is_ascii() => "outside strings, Molang is written in ASCII",
        _ => return None,
    })
}

/// The word or string that a stray character starts, or else the token itself.
fn first_lexeme<'a>(rest: &'a str, token: Token<'a>) -> &'a str {
    let length: Option<usize> = match rest.chars().next() {
        Some(quote @ ('\'' | '"')) => rest[1..].find(quote).map(|inside| inside + 2),
        Some(first) if is_word(first) => {
            Some(rest.find(|c| !is_word(c) && c != '.').unwrap_or(rest.len()))
        }
        _ => None,
    };
    length.map_or(token.text, |length| &rest[..length])
}

fn describe(found: &str) -> String {
    match found.chars().next() {
        None => "the end".to_owned(),
        Some('\u{a0}') => "a non-breaking space".to_owned(),
        Some(first) if is_invisible(first) => {
            format!("the invisible character U+{:04X}", u32::from(first))
        }
        Some(_) => quoted(found),
    }
}

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn is_invisible(character: char) -> bool {
    character.is_whitespace()
        || character.is_control()
        || matches!(character, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{feff}')
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}')
}

/// The bracket that closes `opener`.
pub(super) fn closer(opener: Token<'_>) -> &'static str {
    match opener.text {
        "(" => ")",
        "[" => "]",
        _ => "}",
    }
}

pub(super) fn unclosed(opener: Token<'_>) -> Error {
    syntax(
        format!("this `{}` is never closed", opener.text),
        opener.span(),
    )
    .help(format!("add a `{}`", closer(opener)))
}

pub(super) fn unmatched(found: Token<'_>, opener: Option<Token<'_>>) -> Error {
    match opener {
        Some(opener) => unclosed(opener).help(format!(
            "add a `{}` before the `{}`",
            closer(opener),
            found.text
        )),
        None => syntax(
            format!("this `{}` closes nothing", found.text),
            found.span(),
        )
        .help("remove it, or add the bracket that opens it"),
    }
}

pub(super) fn lone_colon(colon: Token<'_>, before: &Expr<'_>, rules: &Rules) -> Error {
    let is_nested = rules.conditionals_group_left
        && matches!(&before.kind, Kind::Conditional(condition, ..)
            if matches!(condition.kind, Kind::Conditional(_, _, None)));
    syntax("this `:` belongs to no `?`", colon.span()).help(if is_nested {
        "before engine version 1.18.10, a conditional inside another needs parentheses"
    } else {
        "a conditional is written `condition ? a : b`, and a string in single quotes"
    })
}

pub(super) fn not_callable(parenthesis: Token<'_>) -> Error {
    syntax("only a name can be called", parenthesis.span())
        .help("an operator, such as `*`, or a `;` may be missing before this `(`")
}

pub(super) fn no_members(member: Token<'_>, owner: &Expr<'_>) -> Error {
    let error = syntax(
        "a member can follow only a name, a call or an index",
        member.span(),
    );
    match owner.kind {
        Kind::Name(_) | Kind::Member(..) => error.help("remove the space before the dot"),
        _ => error,
    }
}

pub(super) fn not_assignable(target: &Expr<'_>) -> Error {
    let hint: &str = match &target.kind {
        Kind::Name(name) if name.namespace().is_none() => "start the name with `v.` or `t.`",
        Kind::Name(_) => "every other namespace is read-only; to compare, write `==`",
        Kind::Arrow(..) => "another entity's variables are read-only",
        Kind::Index(..) => "arrays are read-only",
        Kind::Conditional(..) => "an assignment after `:` needs parentheses or braces",
        Kind::Chain(..) | Kind::Unary(..) => {
            "to compare, write `==`; to assign inside an expression, add parentheses"
        }
        _ => "write a name such as `v.x` or `t.x` here",
    };
    syntax(
        "only a `variable.` or `temp.` name can be assigned",
        target.span.clone(),
    )
    .help(hint)
}

pub(super) fn loop_arguments(keyword: &Name, given: usize) -> Error {
    let (wanted, form): (usize, &str) = match keyword.text.as_str() {
        "loop" => (2, "loop(count, { ... })"),
        _ => (3, "for_each(t.item, array, { ... })"),
    };
    let message = format!("`{}` takes {wanted} arguments, not {given}", keyword.text);
    syntax(message, keyword.span.clone()).help(format!("write `{form}`"))
}

fn syntax(message: impl Into<String>, span: Span) -> Error {
    Error::new(ErrorKind::Syntax, message).at(span)
}
