//! Names and literals as they stand in a tree.

use super::path::Path;
use super::tree::{Expr, Kind, Unary};
use crate::value::Value;

/// A name as it is used: perhaps called, perhaps with members after the call.
pub(crate) struct Reference<'e, 's> {
    pub expr: &'e Expr<'s>,
    pub name: Path,
    pub is_call: bool,
    pub arguments: &'e [Expr<'s>],
    pub members: &'e [String],
}

impl<'e, 's> Reference<'e, 's> {
    pub fn of(expr: &'e Expr<'s>) -> Option<Self> {
        let (base, members): (&Expr, &[String]) = match &expr.kind {
            Kind::Member(base, members) => (base, members),
            _ => (expr, &[]),
        };
        let (name, arguments, is_call) = match &base.kind {
            Kind::Name(name) => (name, &[][..], false),
            Kind::Call(name, arguments) => (name, &arguments[..], true),
            _ => return None,
        };
        let name = Path::new(&name.text);
        Some(Self {
            expr,
            name,
            is_call,
            arguments,
            members,
        })
    }

    /// The whole reference as a path, if its arguments are literals as written.
    pub fn input(&self) -> Option<Path> {
        let mut path = self.name.clone();
        if !self.arguments.is_empty() {
            let spelled = self
                .arguments
                .iter()
                .map(|argument| match literal(argument)? {
                    Value::String(text) => Some(format!("'{text}'")),
                    number => Some(number.to_string()),
                });
            let arguments: String = spelled.collect::<Option<Vec<String>>>()?.join(", ");
            path.0.last_mut()?.push_str(&format!("({arguments})"));
        }
        path.0.extend_from_slice(self.members);
        Some(path)
    }
}

/// A number, perhaps with a minus sign, or a string.
pub(crate) fn literal(expr: &Expr) -> Option<Value> {
    match &expr.kind {
        Kind::Number(number) => Some(Value::from(*number)),
        Kind::String(text) => Some(Value::from(*text)),
        Kind::Unary(Unary::Negate, operand) => match operand.kind {
            Kind::Number(number) => Some(Value::from(-number)),
            _ => None,
        },
        _ => None,
    }
}
