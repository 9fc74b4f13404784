//! The syntax tree: operators grouped, names folded, every node with its place in the source.

use std::ops::Range;

use crate::base::dialect::Rules;
use crate::math::Op;

/// A range of bytes in the source.
pub(crate) type Span = Range<usize>;

/// A sequence of statements: a whole source, or the inside of a block.
#[derive(Debug)]
pub(crate) struct Statements<'s> {
    /// Without the empty ones.
    pub list: Vec<Expr<'s>>,
    /// Where each `;` of this sequence stands.
    pub semicolons: Vec<usize>,
}

#[derive(Debug)]
pub(crate) struct Expr<'s> {
    pub kind: Kind<'s>,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum Kind<'s> {
    /// Finite and not negative. `true` and `false` are numbers too.
    Number(f32),
    /// The text between the quotes.
    String(&'s str),
    This,
    Name(Name),
    Call(Name, Vec<Expr<'s>>),
    /// Members, in lower case, of what a call or an index gives.
    Member(Box<Expr<'s>>, Vec<String>),
    /// `array[index]`
    Index(Box<Expr<'s>>, Box<Expr<'s>>),
    /// `entity->body`
    Arrow(Box<Expr<'s>>, Box<Expr<'s>>),
    Unary(Unary, Box<Expr<'s>>),
    /// Operators of one precedence level, applied from the left. It is flat so that a long sum
    /// is not a deep tree.
    Chain(Box<Expr<'s>>, Vec<(Binary, Expr<'s>)>),
    /// `condition ? then : otherwise`
    Conditional(Box<Expr<'s>>, Box<Expr<'s>>, Option<Box<Expr<'s>>>),
    /// The target is a `variable.` or `temp.` path.
    Assign(Name, Box<Expr<'s>>),
    Parentheses(Box<Expr<'s>>),
    /// `{ a; b }` or `( a; b; )`
    Block(Statements<'s>),
    /// `loop(count, body)`
    Loop(Box<Expr<'s>>, Box<Expr<'s>>),
    /// `for_each(item, array, body)`. The item is a `variable.` or `temp.` path.
    ForEach(Name, Box<Expr<'s>>, Box<Expr<'s>>),
    Break,
    Continue,
    Return(Box<Expr<'s>>),
}

/// A dotted name or a bare word.
#[derive(Debug)]
pub(crate) struct Name {
    /// In lower case, with the namespace spelled out: `V.Pos.x` is `variable.pos.x`.
    pub text: String,
    pub span: Span,
}

impl Name {
    /// What stands before the first dot. A bare word has none.
    pub fn namespace(&self) -> Option<&str> {
        Some(self.text.split_once('.')?.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unary {
    Negate,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binary {
    Multiply,
    Divide,
    Add,
    Subtract,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
    And,
    Or,
    Coalesce,
}

impl Binary {
    pub fn is_arithmetic(self) -> bool {
        matches!(
            self,
            Self::Add | Self::Subtract | Self::Multiply | Self::Divide
        )
    }

    /// What it computes, if it is `+`, `-`, `*` or `/`.
    pub fn arithmetic(self, rules: &Rules) -> Option<Op> {
        match self {
            Self::Add => Some(Op::Add),
            Self::Subtract => Some(Op::Subtract),
            Self::Multiply => Some(Op::Multiply),
            Self::Divide => Some(Op::Divide.under(rules)),
            _ => None,
        }
    }
}

impl Expr<'_> {
    /// What stands inside any parentheses around this expression.
    pub fn without_parentheses(&self) -> &Self {
        let mut expr = self;
        while let Kind::Parentheses(inner) = &expr.kind {
            expr = inner;
        }
        expr
    }
}
