//! The lint about forms that we compile, as other implementations do, and the game does not.

use super::report::{REFUSES, Report};
use super::subject::{Subject, root};
use crate::syntax::children;
use crate::syntax::tree::{Binary, Expr, Kind, Name};

/// The game refuses a tree of this height.
const TOO_TALL: usize = 256;

pub(super) fn syntax(subject: &Subject<'_>, report: &mut Report) {
    let mut refuse = |span, what: &str, help| report.warn(span, &format!("{REFUSES} {what}"), help);
    for name in subject
        .uses()
        .map(|used| used.name)
        .chain(subject.targets())
    {
        if has_a_digit_first(name) {
            let what = "a variable or member whose name starts with a digit";
            refuse(&name.span, what, "put a letter or `_` first");
        }
    }
    for kind in subject.kinds() {
        match kind {
            Kind::Index(array, _) if namespace(array) != Some("array") => {
                let what = "an index on anything but an `array.` name";
                refuse(
                    &array.span,
                    what,
                    "only a render controller's arrays have elements",
                );
            }
            Kind::ForEach(item, ..) if root(item) != item.text => {
                let what = "a member as the variable of a `for_each`";
                refuse(&item.span, what, "use a plain name, such as `t.item`");
            }
            Kind::ForEach(_, _, body) if matches!(body.kind, Kind::Assign(..)) => {
                let what = "a bare assignment as the body of a `for_each`";
                refuse(&body.span, what, "write `for_each(item, array, { ...; })`");
            }
            Kind::Conditional(_, then, Some(_)) if is_coalesce(then) => {
                refuse(
                    &then.span,
                    "a bare `??` between `?` and `:`",
                    "add parentheses",
                );
            }
            Kind::Arrow(entity, _) if is_math_call(entity) => {
                refuse(
                    &entity.span,
                    "a math function left of `->`",
                    "it gives no entity",
                );
            }
            Kind::Call(name, arguments) if name.namespace() == Some("query") => {
                for argument in arguments.iter().filter(|argument| is_block(argument)) {
                    let what = "statements as an argument of a query";
                    refuse(&argument.span, what, "run them before the call");
                }
            }
            _ => {}
        }
    }
    if let Some(expr) = too_tall(subject) {
        let help = "each operator of a chain is a level: keep a part in a `temp.` name";
        refuse(&expr.span, "operations that are nested 256 deep", help);
    }
    for expr in &subject.exprs {
        if let Kind::Arrow(_, body) = &expr.kind
            && !can_be_asked(subject.core(body))
        {
            let objection = subject.objection_to(expr);
            let message =
                format!("{objection} anything but a query or a plain variable right of `->`");
            report.warn(
                &body.span,
                &message,
                "another entity shows only `q.x` and `v.x`",
            );
        }
    }
}

fn has_a_digit_first(name: &Name) -> bool {
    let mut segments = name.text.split('.');
    matches!(name.namespace(), Some("variable" | "temp" | "context"))
        && segments.any(|segment| segment.starts_with(|first: char| first.is_ascii_digit()))
}

fn namespace<'a>(expr: &'a Expr<'_>) -> Option<&'a str> {
    match &expr.kind {
        Kind::Name(name) | Kind::Call(name, _) => name.namespace(),
        _ => None,
    }
}

fn is_coalesce(expr: &Expr<'_>) -> bool {
    matches!(&expr.kind, Kind::Chain(_, rest) if rest[0].0 == Binary::Coalesce)
}

fn is_math_call(expr: &Expr<'_>) -> bool {
    matches!(expr.kind, Kind::Call(..)) && namespace(expr) == Some("math")
}

fn is_block(expr: &Expr<'_>) -> bool {
    matches!(expr.without_parentheses().kind, Kind::Block(_))
}

fn can_be_asked(expr: &Expr<'_>) -> bool {
    let is_plain =
        matches!(&expr.kind, Kind::Name(name) | Kind::Call(name, _) if root(name) == name.text);
    is_plain && matches!(namespace(expr), Some("query" | "variable"))
}

/// An expression that is too tall, if there is one. The height counted here is a lower bound on the game's,
/// which has a level for each operator and each pair of brackets.
fn too_tall<'a>(subject: &Subject<'a>) -> Option<&'a Expr<'a>> {
    if subject.source.len() < TOO_TALL {
        return None;
    }
    let mut heights: Vec<usize> = Vec::new();
    subject.exprs.iter().rev().copied().find(|expr| {
        let first = heights.len() - children(expr).len();
        let operands = heights.drain(first..).rev();
        let height = match expr.kind {
            Kind::Chain(..) => operands.reduce(|left, right| left.max(right) + 1),
            Kind::Call(..) => operands.max().map(|tallest| tallest + 2),
            _ => operands.max().map(|tallest| tallest + 1),
        };
        heights.push(height.unwrap_or(0));
        height >= Some(TOO_TALL)
    })
}
