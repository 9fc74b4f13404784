//! The `nesting` limit, which keeps every recursive pass within a small stack.

use super::tree::{Expr, Kind, Span};
use crate::base::error::{Error, ErrorKind};

/// Room for a statement or two at the bottom of a tree that is nested to the limit.
const SPARE_HEIGHT: usize = 8;

/// An expression and the height of its tree, in which parentheses do not count.
pub(super) struct Node<'s> {
    pub expr: Expr<'s>,
    pub height: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Nesting(pub usize);

impl Nesting {
    /// Makes a node whose tallest child has the height `below`.
    pub fn node<'s>(self, kind: Kind<'s>, span: Span, below: usize) -> Result<Node<'s>, Error> {
        // A level of brackets often holds two of the tree, as in `1 + 2 * (…)` or `c ? {…}`.
        if below >= self.0.saturating_mul(2).saturating_add(SPARE_HEIGHT) {
            return Err(self.passed("operators are nested too deeply", span));
        }
        Ok(Node {
            expr: Expr { kind, span },
            height: below + 1,
        })
    }

    pub fn check_brackets(self, depth: usize, span: Span) -> Result<(), Error> {
        if depth > self.0 {
            return Err(self.passed("brackets are nested too deeply", span));
        }
        Ok(())
    }

    /// Each member of a dotted name is a struct inside the one before.
    pub fn check_members(self, path: &str, span: Span) -> Result<(), Error> {
        if path.len() > self.0 && path.matches('.').count() > self.0.max(1) {
            return Err(self.passed("this name has too many members", span));
        }
        Ok(())
    }

    fn passed(self, problem: &str, span: Span) -> Error {
        let message = format!("{problem} for the `nesting` limit of {}", self.0);
        Error::new(ErrorKind::Limit, message).at(span)
    }
}
