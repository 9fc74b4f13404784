//! Prints a tree as Molang with every grouping made explicit.

use super::tree::{Binary, Expr, Kind, Statements};

/// The source again, with parentheses around each operation that is an operand of another.
pub(crate) fn bracketed(statements: &Statements<'_>) -> String {
    let mut printer: Printer = Printer(String::new());
    printer.statements(statements, !statements.semicolons.is_empty());
    printer.0
}

struct Printer(String);

impl Printer {
    fn text(&mut self, text: &str) -> &mut Self {
        self.0 += text;
        self
    }

    fn statements(&mut self, statements: &Statements<'_>, terminated: bool) -> &mut Self {
        self.separated(&statements.list, "; ")
            .text(if terminated { ";" } else { "" })
    }

    fn separated(&mut self, items: &[Expr<'_>], separator: &str) -> &mut Self {
        for (index, item) in items.iter().enumerate() {
            self.text(if index > 0 { separator } else { "" }).expr(item);
        }
        self
    }

    fn operand(&mut self, expr: &Expr<'_>) -> &mut Self {
        match expr.without_parentheses().kind {
            Kind::Arrow(..)
            | Kind::Unary(..)
            | Kind::Chain(..)
            | Kind::Conditional(..)
            | Kind::Assign(..)
            | Kind::Return(_) => self.text("(").expr(expr).text(")"),
            _ => self.expr(expr),
        }
    }

    fn chain(&mut self, first: &Expr<'_>, rest: &[(Binary, Expr<'_>)]) -> &mut Self {
        self.text(&"(".repeat(rest.len() - 1)).operand(first);
        for (index, (binary, operand)) in rest.iter().enumerate() {
            self.text(if index > 0 { ") " } else { " " });
            self.text(binary.symbol()).text(" ").operand(operand);
        }
        self
    }

    fn expr(&mut self, expr: &Expr<'_>) -> &mut Self {
        match &expr.kind {
            Kind::Number(value) => self.text(format!("{value:?}").trim_end_matches(".0")),
            Kind::String(text) => self.text("'").text(text).text("'"),
            Kind::This => self.text("this"),
            Kind::Name(name) => self.text(&name.text),
            Kind::Call(name, arguments) => self
                .text(&name.text)
                .text("(")
                .separated(arguments, ", ")
                .text(")"),
            Kind::Member(owner, members) => self.expr(owner).text(".").text(&members.join(".")),
            Kind::Index(array, index) => self.operand(array).text("[").expr(index).text("]"),
            Kind::Arrow(entity, body) => self.operand(entity).text("->").operand(body),
            Kind::Unary(unary, operand) => self.text(unary.symbol()).operand(operand),
            Kind::Chain(first, rest) => self.chain(first, rest),
            Kind::Conditional(condition, then, otherwise) => {
                self.operand(condition).text(" ? ").operand(then);
                match otherwise {
                    Some(otherwise) => self.text(" : ").operand(otherwise),
                    None => self,
                }
            }
            Kind::Assign(name, value) => self.text(&name.text).text(" = ").operand(value),
            Kind::Parentheses(inner) => self.expr(inner),
            Kind::Block(block) if block.list.is_empty() => self.text("{}"),
            Kind::Block(block) => self.text("{ ").statements(block, true).text(" }"),
            Kind::Loop(count, body) => self
                .text("loop(")
                .expr(count)
                .text(", ")
                .expr(body)
                .text(")"),
            Kind::ForEach(item, array, body) => {
                self.text("for_each(").text(&item.text).text(", ");
                self.expr(array).text(", ").expr(body).text(")")
            }
            Kind::Break => self.text("break"),
            Kind::Continue => self.text("continue"),
            Kind::Return(value) => self.text("return ").operand(value),
        }
    }
}
