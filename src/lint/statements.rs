//! Lints about statements, blocks and loops.

use std::ptr;

use super::Field;
use super::report::{LOGS, REFUSES, Report};
use super::subject::Subject;
use crate::math::MAX_PASSES;
use crate::syntax::tree::{Kind, Span};

pub(super) fn missing_semicolon(subject: &Subject<'_>, report: &mut Report) {
    let source = subject.source.trim_end();
    let has_statements = subject
        .sequences()
        .any(|sequence| !sequence.semicolons.is_empty())
        || subject.kinds().any(|kind| matches!(kind, Kind::Assign(..)));
    if has_statements && !source.ends_with(';') {
        report.warn(
            &(source.len() - 1..source.len()),
            "the game refuses a source that has `=` or `;` in it and does not end with `;`",
            "add a `;` at the end, and `return` before the result if one is wanted",
        );
    }
}

pub(super) fn leading_semicolon(subject: &Subject<'_>, report: &mut Report) {
    if subject.source.trim_start().starts_with(';') {
        let start = subject.tree.semicolons[0];
        let message = "the game refuses a source that starts with `;`";
        report.warn(&(start..start + 1), message, "remove it");
    }
}

pub(super) fn empty_source(subject: &Subject<'_>, report: &mut Report) {
    if subject.source.trim().is_empty() {
        let message = "the game refuses an empty source";
        report.warn(
            &(0..subject.source.len()),
            message,
            "write `0`, or remove the field",
        );
    }
}

pub(super) fn unterminated_block(subject: &Subject<'_>, report: &mut Report) {
    for expr in &subject.exprs {
        if let Kind::Block(block) = &expr.kind
            && block.semicolons.is_empty()
            && !matches!(&block.list[..], [only] if matches!(only.kind, Kind::Block(_)))
        {
            let help = if block.list.is_empty() {
                "remove the braces, or write `0` in their place"
            } else {
                "end the statement with `;`; to group a value, use parentheses"
            };
            report.warn(
                &expr.span,
                "the game refuses a block with no `;` in it",
                help,
            );
        }
    }
}

pub(super) fn bare_loop_body(subject: &Subject<'_>, report: &mut Report) {
    for kind in subject.kinds() {
        if let Kind::Loop(_, body) = kind
            && !matches!(body.kind, Kind::Block(_))
        {
            let message = "the game refuses a `loop` whose body is not a block";
            report.warn(&body.span, message, "write `loop(count, { ...; })`");
        }
    }
}

pub(super) fn unreachable_statement(subject: &Subject<'_>, report: &mut Report) {
    for sequence in subject.sequences() {
        let objection = match ptr::eq(sequence, subject.tree) {
            true => REFUSES,
            false => LOGS,
        };
        for pair in sequence.list.windows(2) {
            if let Some(keyword) = jump_keyword(&pair[0].kind) {
                report.warn(
                    &pair[1].span,
                    &format!("{objection} a statement after `{keyword}`, since it can never run"),
                    &format!("remove it, or make the `{keyword}` conditional"),
                );
            }
        }
    }
    // The game takes a conditional's branches for statements that follow one another.
    for expr in &subject.exprs {
        if let Kind::Conditional(_, then, Some(otherwise)) = &expr.kind
            && let Some(keyword) = jump_keyword(&then.without_parentheses().kind)
        {
            let objection = subject.objection_to(expr);
            report.warn(
                &otherwise.span,
                &format!("{objection} a second branch after a bare `{keyword}`"),
                &format!("put the `{keyword}` in braces, with a `;` after it"),
            );
        }
    }
}

pub(super) fn jump_outside_loop(subject: &Subject<'_>, report: &mut Report) {
    // A stack of the loop bodies that have not ended yet. The one on top ends first.
    let mut bodies: Vec<&Span> = Vec::new();
    for expr in &subject.exprs {
        while bodies.pop_if(|body| body.end <= expr.span.start).is_some() {}
        // A loop's count comes before its body, so only an outer loop can hold a jump there.
        let is_in_loop = || bodies.iter().any(|body| body.start <= expr.span.start);
        match &expr.kind {
            Kind::Loop(_, body) | Kind::ForEach(_, _, body) => bodies.push(&body.span),
            Kind::Break if !is_in_loop() => report.warn(
                &expr.span,
                &format!("{} `break` outside a loop", subject.objection_to(expr)),
                "to stop early, write `return 0`",
            ),
            Kind::Continue if !is_in_loop() => report.warn(
                &expr.span,
                "`continue` outside a loop ends the evaluation with 0",
                "to stop early, write `return 0`",
            ),
            _ => {}
        }
    }
}

pub(super) fn missing_return(subject: &Subject<'_>, report: &mut Report) {
    if subject.settings.field == Field::Value
        && !subject.rules.last_statement_is_result
        && !subject.tree.semicolons.is_empty()
        && !subject.kinds().any(|kind| matches!(kind, Kind::Return(_)))
        && let Some(last) = subject.tree.list.last()
    {
        let help = match (&last.kind, subject.tree.list.len()) {
            (Kind::Assign(..), _) | (_, 2..) => "give the result with `return ...;`",
            _ => "remove the `;`, or write `return` before the value",
        };
        let message = "this field is always 0, since it has a `;` and no `return`";
        report.warn(&last.span, message, help);
    }
}

pub(super) fn long_loop(subject: &Subject<'_>, report: &mut Report) {
    for kind in subject.kinds() {
        if let Kind::Loop(count, _) = kind
            && let Some(passes) = subject.constants.value(count)
            && passes > MAX_PASSES as f32
        {
            report.warn(
                &count.span,
                &format!(
                    "this loop stops after {MAX_PASSES} passes, the most that Molang promises"
                ),
                "for more, put one loop inside another",
            );
        }
    }
}

pub(super) fn jump_keyword(kind: &Kind<'_>) -> Option<&'static str> {
    match kind {
        Kind::Return(_) => Some("return"),
        Kind::Break => Some("break"),
        Kind::Continue => Some("continue"),
        _ => None,
    }
}
