//! Lints about operators and their operands.

use super::arrays::resource_type;
use super::report::Report;
use super::subject::{Subject, root};
use crate::base::dialect::EngineVersion;
use crate::syntax::tree::{Binary, Expr, Kind, Unary};

/// From this version on, the game checks the types of operands.
const OPERANDS_ARE_CHECKED: EngineVersion = EngineVersion::new(1, 17, 40);

pub(super) fn chained_assignment(subject: &Subject<'_>, report: &mut Report) {
    for kind in subject.kinds() {
        if let Kind::Assign(_, value) = kind
            && let Kind::Assign(..) = value.kind
        {
            let help: &str = "give each assignment a statement of its own";
            report.warn(&value.span, "the game refuses a chain of assignments", help);
        }
    }
}

pub(super) fn double_negation(subject: &Subject<'_>, report: &mut Report) {
    for expr in &subject.exprs {
        if let Kind::Unary(Unary::Negate, operand) = &expr.kind
            && let Kind::Unary(Unary::Negate, _) = operand.kind
        {
            let help: &str = "they cancel out; to count down, write `v.x = v.x - 1`";
            report.warn(
                &expr.span,
                "the game refuses two minus signs before a value",
                help,
            );
        }
    }
}

pub(super) fn non_numeric_operand(subject: &Subject<'_>, report: &mut Report) {
    if subject.settings.version < OPERANDS_ARE_CHECKED {
        return;
    }
    let mut check = |operand: &Expr<'_>| {
        let (what, help): (&str, &str) = match operand.without_parentheses().kind {
            Kind::String(_) => (
                "a string",
                "a string can only be compared, with `==` or `!=`",
            ),
            Kind::Assign(..) => ("an assignment", "assign in a statement of its own"),
            _ if resource_type(operand).is_some() => (
                "a resource",
                "choose between resources with `? :` or an array",
            ),
            _ => return,
        };
        report.warn(
            &operand.span,
            &format!("the game refuses {what} in arithmetic"),
            help,
        );
    };
    for kind in subject.kinds() {
        match kind {
            Kind::Unary(Unary::Negate, operand) => check(operand),
            Kind::Call(name, arguments) if name.namespace() == Some("math") => {
                arguments.iter().for_each(&mut check);
            }
            Kind::Chain(first, rest) if is_arithmetic(rest[0].0) => {
                check(first);
                rest.iter().for_each(|(_, operand)| check(operand));
            }
            _ => {}
        }
    }
}

pub(super) fn complex_coalesce(subject: &Subject<'_>, report: &mut Report) {
    let message: &str = "the game logs an error unless one plain variable stands left of `??`";
    for (first, rest) in subject
        .chains()
        .filter(|(_, rest)| rest[0].0 == Binary::Coalesce)
    {
        if !is_plain_variable(first) {
            let help: &str = "`??` gives a default for a name such as `v.x`, `t.x` or `c.x`";
            report.warn(&first.span, message, help);
        } else if let [(_, second), _, ..] = rest {
            let help: &str = "group from the right: `a ?? (b ?? c)`";
            report.warn(&(first.span.start..second.span.end), message, help);
        }
    }
}

pub(super) fn chained_arrow(subject: &Subject<'_>, report: &mut Report) {
    for expr in &subject.exprs {
        if let Kind::Arrow(entity, _) = &expr.kind
            && let Kind::Arrow(..) = entity.kind
        {
            let help: &str = "keep the first entity in a variable: `t.other = a->b; t.other->c`";
            report.warn(
                &expr.span,
                "the game logs an error for a chain of `->`",
                help,
            );
        }
    }
}

pub(super) fn division_by_zero(subject: &Subject<'_>, report: &mut Report) {
    for (_, binary, divisor) in subject.operations() {
        if binary == Binary::Divide
            && let Some(value) = subject.constants.value(divisor)
            && subject.constants.divides_as_zero(value)
        {
            let help: &str = if value == 0.0 {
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
            let message: &str = "the `\\` stays in this string, since Molang has no escapes";
            report.warn(
                &expr.span,
                message,
                "remove it, unless a backslash is meant",
            );
        }
    }
}

fn is_arithmetic(binary: Binary) -> bool {
    matches!(
        binary,
        Binary::Add | Binary::Subtract | Binary::Multiply | Binary::Divide
    )
}

fn is_plain_variable(expr: &Expr<'_>) -> bool {
    matches!(&expr.without_parentheses().kind, Kind::Name(name)
        if matches!(name.namespace(), Some("variable" | "temp" | "context")) && root(name) == name.text)
}
