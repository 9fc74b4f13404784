//! Lints about what a source may hold in the field where it stands.

use std::collections::BTreeMap;

use super::piece::{Role, arrays};
use super::search::text;
use super::table::Slot;
use crate::base::diagnostic::{Diagnostic, Severity, quoted};
use crate::base::limits::Limits;
use crate::ir::options::Options;
use crate::lint::report::REFUSES;
use crate::lint::usage::Mention;
use crate::lint::{Lint, arrays::sole_resource, lint_array};
use crate::pack::Json;

/// What is known of a render controller's arrays before its sources are compiled.
#[derive(Default)]
pub(super) struct Arrays {
    /// These define them.
    pub options: Options,
    /// The type of each one's first resource, by its name in lower case.
    types: BTreeMap<String, &'static str>,
    /// Warnings, by where the element that they are about starts in the file.
    pub mixed: BTreeMap<usize, Diagnostic>,
}

impl Arrays {
    pub fn of(controller: Json<'_>) -> Self {
        let mut known = Self::default();
        // No program can hold more than this, so arrays past it are left to the host.
        let mut room = Limits::new().stored_values;
        for (name, array) in arrays(controller) {
            let elements = array
                .one_or_many()
                .filter(|&element| text(element).is_some());
            let elements: Vec<Json<'_>> = elements.take(room).collect();
            let Some(left) = room.checked_sub(elements.len() + 1) else {
                break;
            };
            room = left;
            let texts: Vec<&str> = elements.iter().copied().filter_map(text).collect();
            if let Some((index, warning)) = lint_array(&texts) {
                known.mixed.insert(elements[index].span().start, warning);
            }
            if let Some((resource, _)) = texts.iter().copied().find_map(sole_resource) {
                known.types.insert(name.trim().to_lowercase(), resource);
            }
            // An array with computed elements is left to the host too. A refusal consumes the
            // options, so the array is tried on empty ones first.
            if Options::new().array(name, &texts).is_ok() {
                known.options = known.options.array(name, &texts).unwrap_or_default();
            }
        }
        known
    }

    /// The warning for a source's `result`, if it is a resource of another type than `slot` takes.
    pub fn wrong_resource(&self, result: &Mention, slot: Slot) -> Option<Diagnostic> {
        let Slot::Resource(wanted) = slot else {
            return None;
        };
        let found = match result.name.split_once('.')?.0 {
            "array" => self.types.get(&result.name)?,
            found @ ("geometry" | "material" | "texture") => found,
            _ => return None,
        };
        (found != wanted).then(|| {
            let message = format!(
                "{} gives a {found}, and this field takes a {wanted}",
                quoted(&result.name)
            );
            warning(Lint::WrongResource, &message, result)
        })
    }
}

/// The warning for a query that the game has only in other kinds of field.
pub(super) fn misplaced_query(
    query: &Mention,
    role: Role,
    slot: Slot,
    is_on_server: bool,
) -> Option<Diagnostic> {
    let home = match query.name.strip_prefix("query.")? {
        _ if role == Role::Unknown => return None,
        "above_top_solid" | "has_biome_tag" | "heightmap" | "noise"
            if role != Role::WorldGeneration =>
        {
            "world generation"
        }
        "all_tags" | "any_tag" if slot != Slot::Tags => "a `tags` filter",
        "is_on_screen" if is_on_server => "a resource pack",
        _ => return None,
    };
    let message = format!("{REFUSES} `{}` outside {home}", query.name);
    Some(warning(Lint::MisplacedQuery, &message, query))
}

fn warning(lint: Lint, message: &str, mention: &Mention) -> Diagnostic {
    Diagnostic::new(Severity::Warning, lint.name(), message).with_span(mention.span.clone())
}
