//! The name of an input, as the players list it.

use std::fmt;

use crate::base::limits::Limits;
use crate::syntax::host_text::with_expression;
use crate::syntax::reference::{Reference, literal};
use crate::value::Value;

/// A name that an entity type or an effect reads, taken apart. It displays as [`text`](Self::text).
#[derive(Clone, Debug, PartialEq)]
pub struct InputName {
    text: String,
    name: String,
    arguments: Vec<Value>,
}

impl InputName {
    /// The name must be given in full and in lower case.
    pub(super) fn of(text: &str) -> Self {
        let (entity, own) = split_arrow(text).map_or((0, text), |(it, own)| (it.len() + 2, own));
        let take_apart = || {
            with_expression(own, &Limits::new(), |expr| {
                let reference = Reference::of(expr)?;
                let arguments = reference.arguments.iter().filter_map(literal);
                Some((reference.name.text(), arguments.collect()))
            })
            .ok()?
        };
        let parts = own.contains('(').then(take_apart).flatten();
        let (name, arguments) = parts.unwrap_or((own.to_owned(), Vec::new()));
        Self {
            text: text.to_owned(),
            name: text[..entity].to_owned() + &name,
            arguments,
        }
    }

    /// All of it, by which it is set: `query.position_delta(1)`.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// What comes before the arguments: `query.position_delta`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The numbers and strings in its brackets.
    pub fn arguments(&self) -> &[Value] {
        &self.arguments
    }
}

impl fmt::Display for InputName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// The two sides of a name such as `context.owning_entity->variable.x`.
pub(super) fn split_arrow(text: &str) -> Option<(&str, &str)> {
    let is_unquoted = |at: &usize| text[..*at].matches('\'').count().is_multiple_of(2);
    let at = text.match_indices("->").map(|it| it.0).find(is_unquoted)?;
    Some((&text[..at], &text[at + 2..]))
}
