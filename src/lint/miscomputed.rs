//! Lints about what the game loads without a word, and then computes otherwise than we do.

use std::ptr;

use super::folding::Mistake;
use super::report::Report;
use super::statements::jump_keyword;
use super::subject::{Subject, Use};
use crate::syntax::tree::{Binary, Expr, Kind};

/// How far outside ±1 `math.asin` and `math.acos` still clamp.
const SINE_SLACK: f32 = 1.0005;

pub(super) fn arithmetic(subject: &Subject<'_>, report: &mut Report) {
    for (span, mistake) in &subject.folding().mistakes {
        let (message, help) = match mistake {
            Mistake::MergesUnlikeTerms => (
                "the game overlooks that the constants in these terms differ, and adds the first to itself",
                "assign one of the terms to a `temp.` name first",
            ),
            Mistake::DropsCancelledOffset => (
                "the game drops a constant from this sum along with the variable that cancels out",
                "leave that variable out",
            ),
            Mistake::RepeatsOffset => (
                "the game may count this sum's constant twice, since its variables cancel out",
                "write the constant alone",
            ),
            Mistake::ScalesSignsOffset => (
                "the game gives the sign to the constant that is added to this too",
                "assign the sign to a `temp.` name first",
            ),
            Mistake::DropsLogicsOffset => (
                "the game drops the arithmetic between these two levels of one logical operator",
                "negate a condition with `!`",
            ),
        };
        report.warn(span, message, help);
    }
}

pub(super) fn flow(subject: &Subject<'_>, report: &mut Report) {
    if let [only] = &subject.tree.list[..]
        && let Kind::Return(_) = only.kind
        && !subject.source.contains([';', '='])
    {
        let message = "the game gives 0 for a `return` with no `;` after it";
        report.warn(&only.span, message, "add the `;`, or remove the `return`");
    }
    for expr in &subject.exprs {
        if let Kind::ForEach(_, _, body) = &expr.kind
            && !matches!(body.kind, Kind::Block(_) | Kind::Assign(..))
        {
            let message =
                "the game can skip part of what follows a `for_each` whose body is not a block";
            report.warn(
                &body.span,
                message,
                "write `for_each(item, array, { ...; })`",
            );
        }
        if let Some(keyword) = jump_keyword(&expr.kind)
            && leaves_an_operand(subject, expr)
        {
            let message = format!("the game can lose its place when `{keyword}` leaves an operand");
            report.warn(&expr.span, &message, "jump in a statement of its own");
        }
    }
}

/// Whether a jump leaves an operation that is waiting for its value.
fn leaves_an_operand<'a>(subject: &Subject<'a>, jump: &'a Expr<'a>) -> bool {
    let is_return = matches!(jump.kind, Kind::Return(_));
    let mut inner = jump;
    while let Some(outer) = subject.parent(inner) {
        match &outer.kind {
            Kind::Loop(..) | Kind::ForEach(..) if !is_return => return false,
            // In a block, a `return` ends the evaluation cleanly.
            Kind::Block(_) if is_return => return false,
            Kind::Call(_, arguments) if is_return || !ptr::eq(inner, &arguments[0]) => return true,
            Kind::Chain(first, rest)
                if !ptr::eq(inner, &**first)
                    && !matches!(rest[0].0, Binary::And | Binary::Or | Binary::Coalesce) =>
            {
                return true;
            }
            _ => inner = outer,
        }
    }
    false
}

pub(super) fn not_finite(subject: &Subject<'_>, report: &mut Report) {
    for (function, Use { name, arguments }) in subject.uses_in("math") {
        let value = |index: usize| subject.constants.value(arguments?.get(index)?);
        let result = match (function, value(0), value(1)) {
            ("sqrt", Some(x), _) => x.sqrt(),
            ("ln", Some(x), _) => x.ln(),
            ("exp", Some(x), _) => x.exp(),
            ("pow", Some(x), Some(y)) => x.powf(y),
            ("asin" | "acos", Some(x), _) if x.abs() > SINE_SLACK => f32::NAN,
            ("mod", _, Some(0.0)) => f32::NAN,
            _ => continue,
        };
        if !result.is_finite() {
            let what = if result.is_nan() { "NaN" } else { "infinite" };
            let message = format!("this `math.{function}` is {what} in the game, and 0 here");
            report.warn(&name.span, &message, "check its arguments");
        }
    }
}
