//! Values as the host sees them, and as the [`cell`]s that hold them.

pub(crate) mod cell;
pub(crate) mod size;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use crate::base::fallback::Fallback;
use crate::base::text::printable;
use cell::settled;

/// Anything that a Molang expression can give or a host can supply. Cloning one is cheap.
///
/// ```
/// use molang_jit::Value;
///
/// let colour = Value::structure([("r", 1.0), ("g", 0.5)]);
/// assert_eq!(colour.member("g").number(), 0.5);
/// assert_eq!(colour.to_string(), "{ g: 0.5, r: 1 }");
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// No value: it reads as 0, and `??` passes over it.
    #[default]
    Missing,
    /// A number. Molang reads NaN and infinity as 0.
    Number(f32),
    /// A string.
    String(Arc<str>),
    /// The full name of a geometry, material or texture, in lower case: `texture.default`.
    Resource(Arc<str>),
    /// An array, or a list of entities.
    Array(Arc<[Value]>),
    /// A struct.
    Struct(Struct),
    /// A reference to an entity, by whatever number the host knows it.
    Entity(u64),
}

/// The members of a struct, made by [`Value::structure`].
//
// A sorted slice, since a map's first node would take ten times the room of a small struct.
#[derive(Clone, Default, PartialEq)]
pub struct Struct(Arc<[Member]>);

pub(crate) type Member = (Arc<str>, Value);

impl Struct {
    /// Takes names that are distinct, and in lower case already.
    pub(crate) fn new(mut members: Vec<Member>) -> Self {
        members.retain(|(_, value)| !matches!(value, Value::Missing));
        if members.is_empty() {
            return Self::default();
        }
        members.sort_by(|(a, _), (b, _)| a.cmp(b));
        Self(members.into())
    }

    /// The members and their lower-case names, in the order of those names.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Value)> {
        self.0.iter().map(|(name, value)| (&**name, value))
    }

    pub(crate) fn members(&self) -> &[Member] {
        &self.0
    }

    fn get(&self, name: &str) -> Option<&Value> {
        let position = self.0.binary_search_by(|(other, _)| (**other).cmp(name));
        Some(&self.0[position.ok()?].1)
    }
}

impl fmt::Debug for Struct {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let members = fmt::from_fn(|f| f.debug_map().entries(self.iter()).finish());
        f.debug_tuple("Struct").field(&members).finish()
    }
}

impl Value {
    /// A resource, from its full name in any case.
    pub fn resource(name: &str) -> Self {
        Self::Resource(name.to_ascii_lowercase().into())
    }

    /// An array of anything that converts to values.
    pub fn array(elements: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        Self::Array(
            elements
                .into_iter()
                .map(|element| element.into().sanitised())
                .collect(),
        )
    }

    /// A struct, from its members' names, in any case, and values.
    pub fn structure(
        members: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Value>)>,
    ) -> Self {
        let members = members.into_iter().map(|(name, value)| {
            (
                name.as_ref().to_ascii_lowercase().into(),
                value.into().sanitised(),
            )
        });
        let distinct: BTreeMap<Arc<str>, Value> = members.collect();
        Self::Struct(Struct::new(distinct.into_iter().collect()))
    }

    fn sanitised(self) -> Self {
        match self {
            Self::Number(number) => Self::from(number),
            other => other,
        }
    }

    /// The value as a number, which is 0 for anything else.
    pub fn number(&self) -> f32 {
        match *self {
            Self::Number(number) => settled(number),
            _ => 0.0,
        }
    }

    /// Whether it holds as a condition: a number other than 0, a string with text, or an entity.
    /// In a source an entity must also be alive, which only the host knows.
    pub fn is_true(&self) -> bool {
        match self {
            Self::String(text) => !text.is_empty(),
            Self::Entity(_) => true,
            _ => self.number() != 0.0,
        }
    }

    /// The text of a string, or the name of a resource.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::String(text) | Self::Resource(text) => Some(text),
            _ => None,
        }
    }

    /// A member of a struct, by its name in any case. Anything else is [`Value::Missing`].
    pub fn member(&self, name: &str) -> &Value {
        match name.bytes().any(|byte| byte.is_ascii_uppercase()) {
            true => self.at(&[name.to_ascii_lowercase()]),
            false => self.at(&[name]),
        }
    }

    /// Follows a path of members, whose names are in lower case.
    pub(crate) fn at(&self, path: &[impl AsRef<str>]) -> &Value {
        path.iter().fold(self, |value, name| match value {
            Self::Struct(members) => members.get(name.as_ref()).unwrap_or(&Self::Missing),
            _ => &Self::Missing,
        })
    }

    /// Why this value, which fits no cell, keeps a program off the fast paths.
    pub(crate) fn fallback(&self) -> Fallback {
        match self {
            Self::Struct(_) => Fallback::Struct,
            Self::Array(_) => Fallback::Array,
            Self::Entity(_) => Fallback::Entity,
            _ => Fallback::Text,
        }
    }

    /// The elements of an array. Anything else has none.
    pub(crate) fn elements(&self) -> &[Value] {
        match self {
            Self::Array(elements) => elements,
            _ => &[],
        }
    }

    /// Appends the value to `flat`, or its elements, at any depth, if it is an array.
    pub(crate) fn flatten_into(&self, flat: &mut Vec<Value>) {
        match self {
            Self::Array(elements) => elements.iter().for_each(|inner| inner.flatten_into(flat)),
            other => flat.push(other.clone()),
        }
    }
}

impl From<f32> for Value {
    fn from(number: f32) -> Self {
        Self::Number(settled(number))
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Number(f32::from(truth))
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::String(text.into())
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Missing, Into::into)
    }
}

/// A number prints in the shortest form that reads back as the same `f32`, a string in single
/// quotes, and a missing value as `0`. Control characters are escaped.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = |index: usize| if index == 0 { "" } else { ", " };
        match self {
            Self::Missing | Self::Number(_) => fmt::Display::fmt(&self.number(), f),
            Self::String(text) => write!(f, "'{}'", printable(text)),
            Self::Resource(name) => write!(f, "{}", printable(name)),
            Self::Entity(id) => write!(f, "entity {id}"),
            Self::Array(elements) => {
                f.write_str("[")?;
                for (index, element) in elements.iter().enumerate() {
                    write!(f, "{}{element}", separator(index))?;
                }
                f.write_str("]")
            }
            Self::Struct(members) => {
                f.write_str("{ ")?;
                for (index, (name, value)) in members.iter().enumerate() {
                    write!(f, "{}{}: {value}", separator(index), printable(name))?;
                }
                f.write_str(" }")
            }
        }
    }
}
