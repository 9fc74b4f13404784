//! Lints about operators and their operands.

use super::arrays::resource_type;
use super::report::{LOGS, REFUSES, Report};
use super::subject::{Subject, root};
use crate::base::dialect::EngineVersion;
use crate::syntax::tree::{Binary, Expr, Kind, Unary};

/// From this version on, the game checks the types of operands.
const OPERANDS_ARE_CHECKED: EngineVersion = EngineVersion::new(1, 17, 40);

pub(super) fn chained_assignment(subject: &Subject<'_>, report: &mut Report) {
    for expr in &subject.exprs {
        if let Kind::Assign(_, value) = &expr.kind
            && let Kind::Assign(..) = value.kind
        {
            let objection = match subject.parent(expr).map(|parent| &parent.kind) {
                None | Some(Kind::Block(_)) => REFUSES,
                // The chain's first assignment has the warning.
                Some(Kind::Assign(..)) => continue,
                Some(_) => LOGS,
            };
            let message = format!("{objection} a chain of assignments");
            let help = "give each assignment a statement of its own";
            report.warn(&value.span, &message, help);
        }
    }
}

pub(super) fn double_negation(subject: &Subject<'_>, report: &mut Report) {
    for expr in &subject.exprs {
        if let Kind::Unary(Unary::Negate, operand) = &expr.kind
            && let Kind::Unary(Unary::Negate, _) = operand.kind
        {
            let help = "they cancel out; to count down, write `v.x = v.x - 1`";
            report.warn(
                &expr.span,
                "the game refuses two minus signs before a value",
                help,
            );
        }
    }
}

pub(super) fn non_numeric_operand(subject: &Subject<'_>, report: &mut Report) {
    for &element in &subject.folding().adjusted_elements {
        let objection = subject.objection_to(element);
        let message = format!("{objection} arithmetic on an element of an array");
        let help = "to choose another element, do the arithmetic on the index";
        report.warn(&element.span, &message, help);
    }
    if subject.settings.version < OPERANDS_ARE_CHECKED {
        return;
    }
    let mut check = |operand: &Expr<'_>| {
        let alone = "give it a statement of its own";
        let (what, help) = match operand.without_parentheses().kind {
            Kind::String(_) => (
                "a string",
                "a string can only be compared, with `==` or `!=`",
            ),
            Kind::Assign(..) => ("an assignment", alone),
            Kind::Loop(..) | Kind::ForEach(..) => ("a loop", alone),
            Kind::Break | Kind::Continue => ("a jump", alone),
            _ if resource_type(operand).is_some() => (
                "a resource",
                "choose between resources with `? :` or an array",
            ),
            _ => return,
        };
        let message = format!("{REFUSES} {what} where a number is needed");
        report.warn(&operand.span, &message, help);
    };
    for kind in subject.kinds() {
        match kind {
            Kind::Unary(_, operand) => check(operand),
            Kind::Call(name, arguments) if name.namespace() == Some("math") => {
                arguments.iter().for_each(&mut check);
            }
            Kind::Chain(first, rest) if takes_numbers(rest[0].0) => {
                check(first);
                rest.iter().for_each(|(_, operand)| check(operand));
            }
            _ => {}
        }
    }
}

pub(super) fn complex_coalesce(subject: &Subject<'_>, report: &mut Report) {
    for expr in &subject.exprs {
        let Kind::Chain(first, rest) = &expr.kind else {
            continue;
        };
        let (span, help) = match &rest[..] {
            [(Binary::Coalesce, _), ..] if !is_plain_variable(subject.core(first)) => (
                first.span.clone(),
                "`??` gives a default for a name such as `v.x`, `t.x` or `c.x`",
            ),
            [(Binary::Coalesce, second), _, ..] => (
                first.span.start..second.span.end,
                "group from the right: `a ?? (b ?? c)`",
            ),
            _ => continue,
        };
        let objection = subject.objection_to(expr);
        let message = format!("{objection} anything but one plain variable left of `??`");
        report.warn(&span, &message, help);
    }
}

pub(super) fn chained_arrow(subject: &Subject<'_>, report: &mut Report) {
    for expr in &subject.exprs {
        if let Kind::Arrow(entity, _) = &expr.kind
            && let Kind::Arrow(..) = entity.without_parentheses().kind
        {
            let message = format!("{} a chain of `->`", subject.objection_to(expr));
            let help = "keep the first entity in a variable: `t.other = a->b; t.other->c`";
            report.warn(&expr.span, &message, help);
        }
    }
}

pub(super) fn division_by_zero(subject: &Subject<'_>, report: &mut Report) {
    for (_, binary, divisor) in subject.operations() {
        if binary == Binary::Divide
            && let Some(value) = subject.constants.value(divisor)
            && subject.constants.divides_as_zero(value)
        {
            let help = if value == 0.0 {
                "the divisor is 0"
            } else {
                "the game takes a divisor smaller than 2^-23 for 0"
            };
            report.warn(&divisor.span, "this division always gives 0", help);
        }
    }
}

pub(super) fn backslash_in_string(subject: &Subject<'_>, report: &mut Report) {
    for expr in &subject.exprs {
        if let Kind::String(text) = expr.kind
            && text.contains('\\')
        {
            let message = "the `\\` stays in this string, since Molang has no escapes";
            report.warn(
                &expr.span,
                message,
                "remove it, unless a backslash is meant",
            );
        }
    }
}

fn takes_numbers(binary: Binary) -> bool {
    !matches!(binary, Binary::Equal | Binary::NotEqual | Binary::Coalesce)
}

fn is_plain_variable(expr: &Expr<'_>) -> bool {
    matches!(&expr.without_parentheses().kind, Kind::Name(name)
        if matches!(name.namespace(), Some("variable" | "temp" | "context")) && root(name) == name.text)
}
