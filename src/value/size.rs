//! How large a value is, for the limits on what a context keeps.

use std::ops::{Add, Sub};

use super::{Member, Value};

/// The counts at the start of an `Arc`'s allocation.
const HEADER_BYTES: usize = 2 * size_of::<usize>();

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Size {
    /// The values that it is made of. Long text counts as several.
    pub values: usize,
    /// What it holds on the heap, as though it shared nothing.
    pub bytes: usize,
}

impl Add for Size {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            values: self.values + other.values,
            bytes: self.bytes + other.bytes,
        }
    }
}

impl Sub for Size {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self {
            values: self.values - other.values,
            bytes: self.bytes - other.bytes,
        }
    }
}

pub(crate) enum Excess {
    Depth,
    Values,
}

/// How many values a text counts as, on top of the one that holds it.
pub(crate) fn text_size(text: &str) -> usize {
    text.len() / 32
}

impl Value {
    /// Gives `None` as soon as the value is found to be deeper than `depth` or to have more `values`.
    pub(crate) fn size_within(&self, depth: usize, values: usize) -> Result<Size, Excess> {
        let mut total = self.own_size();
        let mut add = |name: &str, part: &Value| {
            total.values += text_size(name);
            total.bytes += name.len();
            let depth = depth.checked_sub(1).ok_or(Excess::Depth)?;
            let left = values.checked_sub(total.values).ok_or(Excess::Values)?;
            total = total + part.size_within(depth, left)?;
            Ok(())
        };
        match self {
            Self::Array(elements) => elements.iter().try_for_each(|element| add("", element))?,
            Self::Struct(members) => members
                .iter()
                .try_for_each(|(name, part)| add(name, part))?,
            _ => {}
        }
        match total.values <= values {
            true => Ok(total),
            false => Err(Excess::Values),
        }
    }

    /// Without what its members and elements hold.
    fn own_size(&self) -> Size {
        let contents = match self {
            Self::String(text) | Self::Resource(text) => Some(text.len()),
            Self::Array(elements) => Some(size_of_val::<[Value]>(elements)),
            Self::Struct(members) => Some(size_of_val::<[Member]>(members.members())),
            Self::Missing | Self::Number(_) | Self::Entity(_) => None,
        };
        Size {
            values: 1 + self.text().map_or(0, text_size),
            bytes: contents.map_or(0, |bytes| HEADER_BYTES + bytes),
        }
    }
}
