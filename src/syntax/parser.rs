//! Pairs brackets, and builds what they enclose: statements, calls and indices.

use std::mem;

use super::climber::{Climber, target};
use super::diagnostics::{self, Place};
use super::leaf::{leaf, members};
use super::nesting::{Nesting, Node};
use super::token::{Rule, Token, for_each_token};
use super::token_cache::TokenCache;
use super::tree::{Expr, Kind, Name, Span, Statements};
use crate::base::dialect::Rules;
use crate::base::error::Error;

/// Parses a whole source, or reports its first fault.
///
/// Brackets may nest `max_nesting` deep, where the braces of a loop's body count as one level with
/// its parentheses. The tree, parentheses aside, is at most a little over twice that tall.
pub(crate) fn parse<'s>(
    source: &'s str,
    rules: &Rules,
    max_nesting: usize,
) -> Result<Statements<'s>, Error> {
    parse_with(source, rules, max_nesting, None)
}

pub(crate) fn parse_with<'s>(
    source: &'s str,
    rules: &Rules,
    max_nesting: usize,
    cache: Option<&TokenCache>,
) -> Result<Statements<'s>, Error> {
    let nesting = Nesting(max_nesting);
    let mut parser: Parser<'s> = Parser {
        source,
        rules: *rules,
        nesting,
        list: List::new(Climber::new(*rules, nesting)),
        open: Vec::new(),
        operand: None,
        previous: None,
    };
    let read = |token| {
        parser.read(token)?;
        parser.previous = Some(token);
        Ok(())
    };
    match cache {
        Some(cache) => cache.for_each_token(source, read)?,
        None => for_each_token(source, read)?,
    }
    Ok(parser.list.into_statements())
}

struct Parser<'s> {
    source: &'s str,
    rules: Rules,
    nesting: Nesting,
    /// The inside of the innermost open bracket, or else the top level.
    list: List<'s>,
    open: Vec<Bracket<'s>>,
    /// What was read last, if it was an operand.
    operand: Option<Node<'s>>,
    previous: Option<Token<'s>>,
}

/// Statements or arguments, as far as they have been read.
struct List<'s> {
    items: Vec<Expr<'s>>,
    semicolons: Vec<usize>,
    /// The height of the tallest item.
    height: usize,
    /// The item being read.
    climber: Climber<'s>,
}

impl<'s> List<'s> {
    fn new(climber: Climber<'s>) -> Self {
        Self {
            items: Vec::new(),
            semicolons: Vec::new(),
            height: 0,
            climber,
        }
    }

    fn into_statements(self) -> Statements<'s> {
        Statements {
            list: self.items,
            semicolons: self.semicolons,
        }
    }
}

/// A bracket that is still open.
struct Bracket<'s> {
    token: Token<'s>,
    role: Role<'s>,
    depth: usize,
    /// The list that it interrupted.
    outer: List<'s>,
}

enum Role<'s> {
    Parentheses,
    Block,
    Arguments(Name),
    Index(Node<'s>),
}

impl<'s> Parser<'s> {
    fn read(&mut self, token: Token<'s>) -> Result<(), Error> {
        match (token.rule, token.text) {
            (Rule::prefix, "(") => self.open(token, Role::Parentheses),
            (Rule::prefix, "{") => self.open(token, Role::Block),
            (Rule::prefix, _) => {
                self.list.climber.prefix(token);
                Ok(())
            }
            (Rule::infix, "(") => self.open_call(token),
            (Rule::infix, "[") => {
                let array = self.take_operand(token)?;
                self.open(token, Role::Index(array))
            }
            (Rule::infix, ",") => self.comma(token),
            (Rule::infix, ";") => self.semicolon(token),
            (Rule::infix, _) => {
                let left = self.take_operand(token)?;
                self.list.climber.infix(left, token)
            }
            (Rule::closing, _) => self.close(token),
            (Rule::member, _) => self.member(token),
            (Rule::stray, _) => Err(self.unexpected(token)),
            (Rule::EOI, _) => self.end(token),
            _ => self.value(token),
        }
    }

    fn value(&mut self, token: Token<'s>) -> Result<(), Error> {
        if token.rule == Rule::name {
            self.nesting.check_members(token.text, token.span())?;
        }
        self.operand = Some(self.nesting.node(leaf(token), token.span(), 0)?);
        Ok(())
    }

    fn member(&mut self, token: Token<'s>) -> Result<(), Error> {
        let Node { expr, height } = self.take_operand(token)?;
        if !matches!(expr.kind, Kind::Call(..) | Kind::Index(..)) {
            return Err(diagnostics::no_members(token, &expr));
        }
        self.nesting.check_members(token.text, token.span())?;
        let span = expr.span.start..token.end();
        let kind: Kind<'s> = Kind::Member(expr.into(), members(token));
        self.operand = Some(self.nesting.node(kind, span, height)?);
        Ok(())
    }

    fn open_call(&mut self, token: Token<'s>) -> Result<(), Error> {
        match self.operand.take().map(|callee| callee.expr.kind) {
            Some(Kind::Name(name)) => self.open(token, Role::Arguments(name)),
            _ => Err(diagnostics::not_callable(token)),
        }
    }

    fn open(&mut self, token: Token<'s>, role: Role<'s>) -> Result<(), Error> {
        let is_loop_body = matches!(
            (self.role(), &role),
            (Some(Role::Arguments(name)), Role::Block) if is_loop(name)
        );
        let depth = self.open.last().map_or(0, |outer| outer.depth) + usize::from(!is_loop_body);
        self.nesting.check_brackets(depth, token.span())?;
        let inner = List::new(Climber::new(self.rules, self.nesting));
        let outer = mem::replace(&mut self.list, inner);
        self.open.push(Bracket {
            token,
            role,
            depth,
            outer,
        });
        Ok(())
    }

    fn comma(&mut self, token: Token<'s>) -> Result<(), Error> {
        match self.role() {
            Some(Role::Arguments(_)) => self.end_item(token),
            _ => Err(self.unexpected(token)),
        }
    }

    fn semicolon(&mut self, token: Token<'s>) -> Result<(), Error> {
        if let Some(Role::Arguments(_) | Role::Index(_)) = self.role() {
            return Err(self.unexpected(token));
        }
        self.list.semicolons.push(token.start);
        self.end_statement(token)
    }

    fn close(&mut self, token: Token<'s>) -> Result<(), Error> {
        let may_be_empty = match self.role() {
            Some(Role::Block) | None => true,
            Some(Role::Parentheses) => !self.list.semicolons.is_empty(),
            Some(Role::Arguments(_)) => self.list.items.is_empty(),
            Some(Role::Index(_)) => false,
        };
        if may_be_empty {
            self.end_statement(token)?;
        } else {
            self.end_item(token)?;
        }
        let bracket: Bracket<'s> = match self.open.pop() {
            Some(bracket) if diagnostics::closer(bracket.token) == token.text => bracket,
            other => {
                return Err(diagnostics::unmatched(
                    token,
                    other.map(|bracket| bracket.token),
                ));
            }
        };
        let inner = mem::replace(&mut self.list, bracket.outer);
        let span = bracket.token.start..token.end();
        self.operand = Some(self.enclose(bracket.role, inner, span)?);
        Ok(())
    }

    /// The node for a pair of brackets at `span` with `inner` between them.
    fn enclose(&self, role: Role<'s>, mut inner: List<'s>, span: Span) -> Result<Node<'s>, Error> {
        let height = inner.height;
        match role {
            Role::Parentheses if inner.semicolons.is_empty() => {
                let kind: Kind<'s> = Kind::Parentheses(inner.items.remove(0).into());
                self.nesting.node(kind, span, height - 1)
            }
            Role::Parentheses | Role::Block => {
                self.nesting
                    .node(Kind::Block(inner.into_statements()), span, height)
            }
            Role::Arguments(name) => {
                let span = name.span.start..span.end;
                self.nesting.node(call(name, inner.items)?, span, height)
            }
            Role::Index(array) => {
                let span = array.expr.span.start..span.end;
                let kind: Kind<'s> = Kind::Index(array.expr.into(), inner.items.remove(0).into());
                self.nesting.node(kind, span, height.max(array.height))
            }
        }
    }

    fn end(&mut self, token: Token<'s>) -> Result<(), Error> {
        self.end_statement(token)?;
        match self.open.last() {
            Some(bracket) => Err(diagnostics::unclosed(bracket.token)),
            None => Ok(()),
        }
    }

    /// Ends an item that may be empty.
    fn end_statement(&mut self, next: Token<'s>) -> Result<(), Error> {
        if self.operand.is_none() && self.list.climber.is_idle() {
            return Ok(());
        }
        self.end_item(next)
    }

    fn end_item(&mut self, next: Token<'s>) -> Result<(), Error> {
        let last = self.take_operand(next)?;
        let item = self.list.climber.finish(last)?;
        self.list.height = self.list.height.max(item.height);
        self.list.items.push(item.expr);
        Ok(())
    }

    /// The operand that must stand before `next`.
    fn take_operand(&mut self, next: Token<'s>) -> Result<Node<'s>, Error> {
        let operand = self.operand.take().ok_or_else(|| self.unexpected(next))?;
        match &operand.expr.kind {
            Kind::Name(name) if is_loop(name) => Err(diagnostics::loop_arguments(name, 0)),
            _ => Ok(operand),
        }
    }

    fn role(&self) -> Option<&Role<'s>> {
        self.open.last().map(|bracket| &bracket.role)
    }

    fn unexpected(&self, token: Token<'s>) -> Error {
        let expected: &str = match (&self.operand, self.role()) {
            (None, _) => "a value",
            (_, None) => "an operator or `;`",
            (_, Some(Role::Parentheses)) => "an operator or `)`",
            (_, Some(Role::Block)) => "an operator, `;` or `}`",
            (_, Some(Role::Arguments(_))) => "an operator, `,` or `)`",
            (_, Some(Role::Index(_))) => "an operator or `]`",
        };
        let place = Place {
            source: self.source,
            token,
            previous: self.previous,
            operand: self.operand.as_ref().map(|node| &node.expr),
        };
        place.unexpected(expected)
    }
}

fn is_loop(name: &Name) -> bool {
    matches!(name.text.as_str(), "loop" | "for_each")
}

fn call<'s>(name: Name, arguments: Vec<Expr<'s>>) -> Result<Kind<'s>, Error> {
    let miscounted = |given: Vec<Expr<'s>>| diagnostics::loop_arguments(&name, given.len());
    Ok(match name.text.as_str() {
        "loop" => {
            let [count, body]: [Expr<'s>; 2] = arguments.try_into().map_err(miscounted)?;
            Kind::Loop(count.into(), body.into())
        }
        "for_each" => {
            let [item, array, body]: [Expr<'s>; 3] = arguments.try_into().map_err(miscounted)?;
            Kind::ForEach(target(item)?, array.into(), body.into())
        }
        _ => Kind::Call(name, arguments),
    })
}
