//! Collecting the fields that run together.

use serde_json::Value;

use super::Result;
use super::json::Node;
use super::table::{Column, Field};

/// The Molang of one [stage](super::stage::Stage), in the order in which it runs.
#[derive(Default)]
pub struct Sources(pub Vec<Source>);

pub struct Source {
    pub text: String,
    pub place: String,
    /// A script runs for its assignments, and needs no column for its result.
    pub is_script: bool,
    /// What `this` stands for. Without it, `this` is 0.
    pub this: Option<Column>,
}

impl Sources {
    /// Adds a field. Most are plain numbers, which need no evaluating.
    pub fn field(&mut self, node: &Node, default: f32) -> Result<Field> {
        let text: Option<&str> = node.value.get("expression").unwrap_or(node.value).as_str();
        match (text, node.value) {
            (Some(text), _) => self.0.push(Source {
                text: text.to_owned(),
                place: node.place.clone(),
                is_script: false,
                this: None,
            }),
            (_, Value::Array(_) | Value::Object(_)) => {
                return Err(node.error("expected a number or Molang"));
            }
            _ => return node.number(default).map(Field::Number),
        }
        Ok(Field::Output(self.0.len() - 1))
    }

    /// Adds an array of `N` fields. A single field is added for each of them.
    pub fn vector<const N: usize>(&mut self, node: &Node, default: f32) -> Result<[Field; N]> {
        let parts: Vec<Node> = match node.value.is_array() {
            true => node.each(|part| Ok(part.clone()))?,
            false => vec![node.clone()],
        };
        if parts.len() != N && parts.len() != 1 {
            return Err(node.error(format_args!("expected {N} values, not {}", parts.len())));
        }
        let mut fields: [Field; N] = [Field::Number(default); N];
        for (field, part) in fields.iter_mut().zip(parts.iter().cycle()) {
            *field = self.field(part, default)?;
        }
        Ok(fields)
    }
}
