//! Names as keys: the one spelling under which a source and a host meet.

use super::catalogue::Query;
use crate::base::error::Error;
use crate::base::limits::{Limits, exceeded};

/// A root with its namespace, then members. Literal arguments are part of the segment that takes
/// them: `q.bone_origin('head').x` is `query.bone_origin('head')` and `x`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Path(pub Vec<String>);

impl Path {
    /// Splits the text of a name.
    pub fn new(name: &str) -> Self {
        let root_end = name
            .match_indices('.')
            .nth(1)
            .map_or(name.len(), |(at, _)| at);
        let (root, members) = name.split_at(root_end);
        let query = root.strip_prefix("query.").and_then(Query::find);
        let root = query
            .and_then(Query::renamed_to)
            .map_or_else(|| root.to_owned(), |name| format!("query.{name}"));
        Self(
            std::iter::once(root)
                .chain(members.split('.').skip(1).map(str::to_owned))
                .collect(),
        )
    }

    pub fn check_depth(&self, limits: &Limits) -> Result<(), Error> {
        match self.members().len() > limits.struct_depth {
            true => Err(exceeded(
                "the number of members",
                "struct_depth",
                limits.struct_depth,
            )),
            false => Ok(()),
        }
    }

    pub fn root(&self) -> &str {
        &self.0[0]
    }

    pub fn members(&self) -> &[String] {
        &self.0[1..]
    }

    /// Empty for a bare word.
    pub fn namespace(&self) -> &str {
        let name: &str = self.root().split('(').next().unwrap_or_default();
        name.split_once('.').map_or("", |(namespace, _)| namespace)
    }

    pub fn is_resource(&self) -> bool {
        matches!(self.namespace(), "geometry" | "material" | "texture")
    }

    /// Whether the name has a slot that the host may fill.
    pub fn is_input(&self) -> bool {
        match self.namespace() {
            "" => self.root() == "this",
            "math" | "temp" => false,
            "variable" if self.root().contains("->") => true,
            "variable" | "array" => !self.has_arguments(),
            _ => !self.is_resource(),
        }
    }

    pub fn has_arguments(&self) -> bool {
        self.0.iter().any(|segment| segment.ends_with(')'))
    }

    pub fn text(&self) -> String {
        self.0.join(".")
    }
}
