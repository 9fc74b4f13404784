//! Lints about what Blockbench, which previews with MolangJS, shows differently from the game.

use super::report::Report;
use super::subject::{Subject, Use};
use crate::syntax::tree::{Binary, Expr, Kind};

pub(super) fn strings(subject: &Subject<'_>, report: &mut Report) {
    let is_string = |expr: &Expr<'_>| matches!(expr.without_parentheses().kind, Kind::String(_));
    for (left, binary, right) in subject.operations() {
        if matches!(binary, Binary::Equal | Binary::NotEqual)
            && (is_string(left) || is_string(right))
        {
            report.warn(
                &(left.span.start..right.span.end),
                "Blockbench reads every string as 0, so its preview finds any two equal",
                "check this in the game",
            );
        }
    }
}

pub(super) fn math(subject: &Subject<'_>, report: &mut Report) {
    for (function, Use { name, arguments }) in subject.uses_in("math") {
        let arguments: &[Expr<'_>] = arguments.unwrap_or_default();
        let values: Option<Vec<f32>> = arguments
            .iter()
            .map(|argument| subject.constants.value(argument))
            .collect();
        let (message, help) = match (function, values.as_deref()) {
            ("round", Some(&[x])) if x.fract() == -0.5 => (
                "Blockbench rounds this negative half towards 0, and the game away from it",
                "write the rounded number",
            ),
            ("ln", Some(&[x])) if x <= 0.0 => (
                "this logarithm is no finite number in Blockbench, and 0 here",
                "only a number above 0 has a logarithm",
            ),
            ("random_integer", Some(&[low, high])) if low > high => (
                "Blockbench draws from a narrower range when the bounds are reversed",
                "write the lower bound first",
            ),
            _ => continue,
        };
        report.warn(&name.span, message, help);
    }
}
