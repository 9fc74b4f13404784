//! Lints about what a source may hold in the field where it stands.

use std::collections::BTreeMap;

use super::table::Content;
use crate::base::diagnostic::{Diagnostic, Severity, quoted};
use crate::lint::report::REFUSES;
use crate::lint::usage::Mention;
use crate::lint::{Lint, arrays::sole_resource, lint_array};
use crate::pack::Problem;
use crate::pack::assets::render::Array;
use crate::pack::assets::{Purpose, RenderController};

/// The part of the game that evaluates a source.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Host {
    Client,
    Server,
    WorldGeneration,
    /// A source that may be meant for any field.
    Unknown,
}

/// The namespace of the first resource in each of a render controller's arrays, by the array's name.
#[derive(Default)]
pub(super) struct ArrayTypes(BTreeMap<String, &'static str>);

impl ArrayTypes {
    pub fn of(controller: &RenderController) -> Self {
        let typed = |array: &Array| {
            let (namespace, _) = array
                .elements
                .iter()
                .find_map(|it| sole_resource(it.text()))?;
            Some((array.name.lower.trim().to_owned(), namespace))
        };
        Self(controller.arrays.iter().filter_map(typed).collect())
    }

    /// The warning for a source's `result`, if it is a resource of another type than is wanted.
    pub fn wrong_resource(&self, result: &Mention, purpose: Purpose) -> Option<Diagnostic> {
        let Purpose::Resource(wanted) = purpose else {
            return None;
        };
        let found = match result.name.split_once('.')?.0 {
            "array" => self.0.get(&result.name)?,
            found @ ("geometry" | "material" | "texture") => found,
            _ => return None,
        };
        (found != wanted).then(|| {
            let name = quoted(&result.name);
            let message = format!("{name} gives a {found}, and this field takes a {wanted}");
            warning(Lint::WrongResource, &message, result)
        })
    }
}

pub(super) fn mixed_array(array: &Array) -> Option<Problem> {
    let texts: Vec<&str> = array.elements.iter().map(|it| it.text()).collect();
    let (index, warning) = lint_array(&texts)?;
    Some(array.elements[index].problem(&warning))
}

/// The warning for a query that the game has only in other kinds of field.
pub(super) fn misplaced_query(query: &Mention, host: Host, content: Content) -> Option<Diagnostic> {
    let home = match query.name.strip_prefix("query.")? {
        _ if host == Host::Unknown => return None,
        "above_top_solid" | "has_biome_tag" | "heightmap" | "noise"
            if host != Host::WorldGeneration =>
        {
            "world generation"
        }
        "all_tags" | "any_tag" if content != Content::Tags => "a `tags` filter",
        "is_on_screen" if host != Host::Client => "a resource pack",
        _ => return None,
    };
    let message = format!("{REFUSES} `{}` outside {home}", query.name);
    Some(warning(Lint::MisplacedQuery, &message, query))
}

fn warning(lint: Lint, message: &str, mention: &Mention) -> Diagnostic {
    Diagnostic::new(Severity::Warning, lint.name(), message).with_span(mention.span.clone())
}
