//! What the client needs of a behaviour pack's entity, and what it plays on the server.

use super::entity::ShortNames;
use super::{Asset, Entry, Name};
use crate::pack::definitions::{Definition, Kind};
use crate::pack::field::Field;
use crate::value::Value;

#[derive(Debug)]
pub(crate) struct ServerEntity {
    pub animations: ShortNames,
    pub animate: Vec<Entry>,
    pub properties: Vec<EntityProperty>,
}

#[derive(Debug)]
pub(crate) struct EntityProperty {
    pub name: Name,
    /// Whether the client's `q.property` and `q.has_property` see it.
    pub client_sync: bool,
    /// A flag is 1 or 0, and a member of an enum is a string. The server evaluates a default that is
    /// Molang for each entity, so for that it is the least of its range or its enum's first member.
    pub default: Value,
}

impl Asset for ServerEntity {
    const KIND: Kind = Kind::ServerEntity;

    /// The server has many more keys than these, so no unknown one is reported.
    fn read(description: Field<'_>, _: Definition<'_>) -> Self {
        let properties = description.member("properties").named();
        Self {
            animations: ShortNames::read(description.member("animations"), Field::name),
            animate: Entry::list(description.member("scripts").member("animate")),
            properties: properties.map(EntityProperty::read).collect(),
        }
    }
}

impl EntityProperty {
    fn read((name, field): (Name, Field<'_>)) -> Self {
        let property = field.object();
        property.allow(&["type"]);
        let (members, default) = (property.get("values"), property.get("default"));
        let least = property.get("range").each().next().and_then(Field::number);
        let first = match members.each().next().and_then(Field::as_str) {
            Some(member) => Value::from(member),
            None => Value::Number(least.unwrap_or(0.0)),
        };
        let is_member = |text: &&str| match members.exists() {
            true => members.each().any(|member| member.as_str() == Some(text)),
            false => is_word(text) && default.json.and_then(|it| it.constant()).is_none(),
        };
        let default = match default.as_str().filter(is_member) {
            Some(member) => Value::from(member),
            None => default
                .term()
                .and_then(|it| it.constant())
                .map_or(first, Value::Number),
        };
        Self {
            name,
            client_sync: property.get("client_sync").is_set(),
            default,
        }
    }
}

/// Whether a property's value is a bare member of an enum, and so is not Molang.
pub(in crate::pack) fn is_word(text: &str) -> bool {
    let is_inner = |c: char| c.is_alphanumeric() || matches!(c, '_' | ':' | '-');
    text.starts_with(char::is_alphabetic) && text.chars().all(is_inner)
}
