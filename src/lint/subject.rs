//! A parsed source, laid out so that a lint can search it without recursion.

use std::iter;

use super::Settings;
use super::constants::Constants;
use crate::base::dialect::Rules;
use crate::syntax::flatten;
use crate::syntax::tree::{Binary, Expr, Kind, Name, Statements};

pub(super) struct Subject<'a> {
    pub source: &'a str,
    pub tree: &'a Statements<'a>,
    pub settings: &'a Settings<'a>,
    pub rules: Rules,
    /// Every expression in source order, each before those inside it.
    pub exprs: Vec<&'a Expr<'a>>,
    pub constants: Constants,
}

/// A name that is read or called.
pub(super) struct Use<'a> {
    pub name: &'a Name,
    /// `None` if it is not called.
    pub arguments: Option<&'a [Expr<'a>]>,
}

impl<'a> Subject<'a> {
    pub fn new(
        source: &'a str,
        tree: &'a Statements<'a>,
        settings: &'a Settings<'a>,
        rules: Rules,
    ) -> Self {
        let exprs: Vec<&Expr<'_>> = flatten(&tree.list);
        let constants: Constants = Constants::new(&exprs, rules);
        Self {
            source,
            tree,
            settings,
            rules,
            exprs,
            constants,
        }
    }

    pub fn kinds(&self) -> impl Iterator<Item = &'a Kind<'a>> {
        self.exprs.iter().map(|expr| &expr.kind)
    }

    /// The top level, then every block.
    pub fn sequences(&self) -> impl Iterator<Item = &'a Statements<'a>> {
        iter::once(self.tree).chain(self.kinds().filter_map(|kind| match kind {
            Kind::Block(block) => Some(block),
            _ => None,
        }))
    }

    /// Every binary operator, between the operands that stand next to it.
    pub fn operations(&self) -> impl Iterator<Item = (&'a Expr<'a>, Binary, &'a Expr<'a>)> {
        self.chains().flat_map(|(first, rest)| {
            let lefts = iter::once(first).chain(rest.iter().map(|(_, operand)| operand));
            lefts
                .zip(rest)
                .map(|(left, (binary, right))| (left, *binary, right))
        })
    }

    pub fn chains(&self) -> impl Iterator<Item = (&'a Expr<'a>, &'a [(Binary, Expr<'a>)])> {
        self.kinds().filter_map(|kind| match kind {
            Kind::Chain(first, rest) => Some((&**first, &rest[..])),
            _ => None,
        })
    }

    pub fn uses(&self) -> impl Iterator<Item = Use<'a>> {
        self.kinds().filter_map(|kind| match kind {
            Kind::Name(name) => Some(Use {
                name,
                arguments: None,
            }),
            Kind::Call(name, arguments) => Some(Use {
                name,
                arguments: Some(arguments),
            }),
            _ => None,
        })
    }

    /// The uses of names in `namespace`, each with the rest of its name.
    pub fn uses_in(&self, namespace: &str) -> impl Iterator<Item = (&'a str, Use<'a>)> {
        self.uses().filter_map(move |used| {
            Some((
                used.name.text.strip_prefix(namespace)?.strip_prefix('.')?,
                used,
            ))
        })
    }

    /// Every name that an assignment or a `for_each` writes.
    pub fn targets(&self) -> impl Iterator<Item = &'a Name> {
        self.kinds().filter_map(|kind| match kind {
            Kind::Assign(name, _) | Kind::ForEach(name, ..) => Some(name),
            _ => None,
        })
    }

    /// Whether the host defines `name`, or the struct that it is a member of.
    pub fn is_bound(&self, name: &Name) -> bool {
        (self.settings.is_bound)(&name.text) || (self.settings.is_bound)(root(name))
    }
}

/// A name without its members: `temp.a` of `temp.a.b`.
pub(super) fn root(name: &Name) -> &str {
    let second_dot: Option<(usize, &str)> = name.text.match_indices('.').nth(1);
    second_dot.map_or(&name.text, |(end, _)| &name.text[..end])
}
