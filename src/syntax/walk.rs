//! Visiting a whole tree without recursion.

use super::tree::{Expr, Kind, Statements};

/// Every expression in `list` or below it, in source order, each before those inside it.
pub(crate) fn flatten<'a>(list: &'a [Expr<'a>]) -> Vec<&'a Expr<'a>> {
    let mut exprs: Vec<&Expr<'_>> = Vec::new();
    let mut stack: Vec<&Expr<'_>> = list.iter().rev().collect();
    while let Some(expr) = stack.pop() {
        exprs.push(expr);
        let siblings = stack.len();
        push_children(expr, &mut stack);
        stack[siblings..].reverse();
    }
    exprs
}

/// The expressions directly inside `expr`, in source order.
pub(crate) fn children<'a>(expr: &'a Expr<'a>) -> Vec<&'a Expr<'a>> {
    let mut children = Vec::new();
    push_children(expr, &mut children);
    children
}

fn push_children<'a>(expr: &'a Expr<'a>, stack: &mut Vec<&'a Expr<'a>>) {
    match &expr.kind {
        Kind::Number(_) | Kind::String(_) | Kind::This | Kind::Name(_) => {}
        Kind::Break | Kind::Continue => {}
        Kind::Member(only, _)
        | Kind::Unary(_, only)
        | Kind::Assign(_, only)
        | Kind::Parentheses(only)
        | Kind::Return(only) => stack.push(only),
        Kind::Index(first, second)
        | Kind::Arrow(first, second)
        | Kind::Loop(first, second)
        | Kind::ForEach(_, first, second) => stack.extend([&**first, second]),
        Kind::Conditional(condition, then, otherwise) => {
            stack.extend([&**condition, then]);
            stack.extend(otherwise.as_deref());
        }
        Kind::Chain(first, rest) => {
            stack.push(first);
            stack.extend(rest.iter().map(|(_, operand)| operand));
        }
        Kind::Call(_, list) | Kind::Block(Statements { list, .. }) => stack.extend(list),
    }
}
