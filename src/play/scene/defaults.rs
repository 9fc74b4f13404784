//! What the inputs that the host owns are until it sets them.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use foldhash::HashMap;

use crate::pack::{Problems, Stack};
use crate::play::InputName;
use crate::value::Value;

/// The manual's page is the table, so the two cannot differ.
const PAGE: &str = include_str!("../../../docs/inputs.md");

/// The default of each of the page's inputs, by its name in full. That has arguments only if the
/// row is for one string. Valgrind would take a hash map that is never freed for a leak.
static TABLE: LazyLock<BTreeMap<String, &str>> = LazyLock::new(|| rows().collect());

/// The defaults of one entity type.
pub(super) struct Defaults {
    /// In lower case, as are the names below.
    id: Arc<str>,
    properties: HashMap<Arc<str>, Value>,
}

impl Defaults {
    pub fn new(id: &Arc<str>, stack: &Stack, problems: &Problems) -> Self {
        Self {
            id: id.clone(),
            properties: stack.property_defaults(id, problems).into_iter().collect(),
        }
    }

    /// An input that has none stays missing.
    pub fn of(&self, name: &InputName, stack: &Stack) -> Option<Value> {
        let key = name
            .arguments()
            .first()
            .and_then(Value::text)
            .map(str::to_ascii_lowercase);
        let property = || self.properties.get(key.as_deref()?);
        let setting = || {
            stack
                .pack_settings()
                .filter(|(it, _)| Some(*it) == key.as_deref())
                .last()
                .map(|(_, value)| value)
        };
        let flag = |is_true: bool| Value::Number(is_true.into());
        match name.name() {
            "query.property" => property()
                .cloned()
                .or_else(|| value_for(TABLE.get(name.text())?, &self.id)),
            "query.has_property" => Some(flag(property().is_some())),
            "query.get_pack_setting" => setting().cloned(),
            "query.is_pack_setting_enabled" => Some(flag(setting()?.is_true())),
            "query.is_pack_setting_selected" => Some(flag(setting()? == name.arguments().get(1)?)),
            other => value_for(TABLE.get(other)?, &self.id),
        }
    }
}

/// Each name in the first cell of a table's row, with the row's last cell.
fn rows() -> impl Iterator<Item = (String, &'static str)> {
    PAGE.lines()
        .filter(|line| line.starts_with("| `"))
        .flat_map(|line| {
            let mut cells = line.trim_matches('|').split('|');
            let (names, default) = (
                cells.next().unwrap_or_default(),
                cells.next_back().unwrap_or_default(),
            );
            in_backticks(names).map(move |name| {
                let name = name
                    .split_once('(')
                    .filter(|_| !name.contains('\''))
                    .map_or(name, |it| it.0);
                let in_full = match name.split_once('.') {
                    Some(("q", rest)) => format!("query.{rest}"),
                    Some(("v", rest)) => format!("variable.{rest}"),
                    Some(("c", rest)) => format!("context.{rest}"),
                    _ => name.to_owned(),
                };
                (in_full, default.trim())
            })
        })
}

/// Reads a cell such as "1", "`'calm'`" or "1 for `slime` and `magma_cube`; 16 for `shulker`". Those types
/// are Mojang's.
fn value_for(cell: &str, id: &str) -> Option<Value> {
    if let Some(text) = cell.strip_prefix("`'") {
        return text.strip_suffix("'`").map(Value::from);
    }
    let number = cell
        .split("; ")
        .find_map(|clause| match clause.split_once(" for ") {
            Some((number, types)) => in_backticks(types)
                .any(|it| Some(it) == id.strip_prefix("minecraft:"))
                .then_some(number),
            None => Some(clause),
        });
    number?.parse().ok().map(Value::Number)
}

fn in_backticks(text: &str) -> impl Iterator<Item = &str> {
    text.split('`').skip(1).step_by(2)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::play::scene::facts::Fact;
    use crate::play::scene::measures::Measure;

    #[test]
    fn each_row_of_the_page_is_an_input_that_the_host_owns_with_a_default_that_can_be_read() {
        assert!(TABLE.len() > 150);
        assert_eq!(rows().count(), TABLE.len(), "a name has two rows");
        for (name, &default) in &*TABLE {
            let input = InputName::of(name);
            assert!(
                Measure::find(&input).is_none() && Fact::find(&input, "a:b").is_none(),
                "{name}"
            );
            let id = format!(
                "minecraft:{}",
                in_backticks(default).last().unwrap_or_default()
            );
            assert!(
                ["", "The pack's"].contains(&default) || value_for(default, &id).is_some(),
                "{name}"
            );
        }
    }
}
