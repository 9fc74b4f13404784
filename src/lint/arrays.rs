//! The lint about a render controller's arrays, whose elements are separate sources.

use super::Lint;
use super::report::Report;
use crate::base::diagnostic::Diagnostic;
use crate::base::dialect::{Dialect, EngineVersion, Rules};
use crate::syntax::parse;
use crate::syntax::tree::{Expr, Kind, Span};

/// An element nested deeper than this is not taken for the plain name of a resource.
const MAX_NESTING: usize = 16;

/// Checks that the elements of a render controller's array are resources of one type.
///
/// Gives the index of the first element whose type differs from those before it, and a
/// [`Lint::MixedArray`] warning with a span in that element. An element that is not simply the name
/// of a resource is passed over.
///
/// ```
/// let elements = ["Texture.red", "Array.skins", "Geometry.default"];
/// let (index, warning) = molang_jit::lint_array(&elements).unwrap();
/// assert_eq!((index, warning.code()), (2, "mixed-array"));
/// ```
pub fn lint_array(elements: &[&str]) -> Option<(usize, Diagnostic)> {
    let mut resources = elements.iter().enumerate().filter_map(|(index, element)| {
        sole_resource(element).map(|(namespace, span)| (index, namespace, span))
    });
    let expected = resources.next()?.1;
    let (index, found, span) = resources.find(|&(_, found, _)| found != expected)?;
    let mut report = Report::new(Lint::MixedArray);
    report.warn(
        &span,
        &format!("the game refuses a {found} in an array that starts with a {expected}"),
        "give each type of resource an array of its own",
    );
    Some((index, report.warnings.pop()?))
}

pub(crate) fn sole_resource(source: &str) -> Option<(&'static str, Span)> {
    let rules = Rules::new(Dialect::Bedrock, EngineVersion::NEWEST);
    let tree = parse(source, &rules, MAX_NESTING).ok()?;
    match &tree.list[..] {
        [only] => Some((resource_type(only)?, only.span.clone())),
        _ => None,
    }
}

/// The namespace of `expr`, if it names a resource.
pub(super) fn resource_type(expr: &Expr<'_>) -> Option<&'static str> {
    let Kind::Name(name) = &expr.without_parentheses().kind else {
        return None;
    };
    let namespace = name.namespace()?;
    ["geometry", "material", "texture"]
        .into_iter()
        .find(|&resource| resource == namespace)
}
