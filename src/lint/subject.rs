//! A parsed source, laid out so that a lint can search it without recursion.

use std::cell::OnceCell;
use std::{iter, ptr};

use foldhash::HashMap;

use super::Settings;
use super::constants::Constants;
use super::folding::Folding;
use super::report::{LOGS, REFUSES};
use crate::base::dialect::Rules;
use crate::syntax::tree::{Binary, Expr, Kind, Name, Span, Statements};
use crate::syntax::{children, flatten};

pub(crate) struct Subject<'a> {
    pub source: &'a str,
    pub tree: &'a Statements<'a>,
    pub settings: &'a Settings<'a>,
    pub rules: Rules,
    /// Every expression in source order, each before those inside it.
    pub exprs: Vec<&'a Expr<'a>>,
    pub(super) constants: Constants,
    parents: OnceCell<HashMap<Span, &'a Expr<'a>>>,
    folding: OnceCell<Folding<'a>>,
}

/// A name that is read or called.
pub(crate) struct Use<'a> {
    pub name: &'a Name,
    /// `None` if it is not called.
    pub arguments: Option<&'a [Expr<'a>]>,
}

impl<'a> Use<'a> {
    pub fn of(expr: &'a Expr<'a>) -> Option<Self> {
        let (name, arguments) = match &expr.kind {
            Kind::Name(name) => (name, None),
            Kind::Call(name, arguments) => (name, Some(&arguments[..])),
            _ => return None,
        };
        Some(Self { name, arguments })
    }
}

impl<'a> Subject<'a> {
    pub fn new(
        source: &'a str,
        tree: &'a Statements<'a>,
        settings: &'a Settings<'a>,
        rules: Rules,
    ) -> Self {
        let exprs: Vec<&Expr<'_>> = flatten(&tree.list);
        let constants = Constants::new(&exprs, rules);
        Self {
            source,
            tree,
            settings,
            rules,
            exprs,
            constants,
            parents: OnceCell::new(),
            folding: OnceCell::new(),
        }
    }

    /// The expression that `expr` stands directly in, unless it is at the top level.
    pub fn parent(&self, expr: &Expr<'_>) -> Option<&'a Expr<'a>> {
        let parents = self.parents.get_or_init(|| {
            let links = |&parent: &&'a Expr<'a>| {
                let children = children(parent).into_iter();
                children.map(move |child| (child.span.clone(), parent))
            };
            self.exprs.iter().flat_map(links).collect()
        });
        parents.get(&expr.span).copied()
    }

    pub(super) fn folding(&self) -> &Folding<'a> {
        self.folding
            .get_or_init(|| Folding::new(&self.exprs, &self.constants))
    }

    /// How the game objects to a fault that it finds only after it has folded a source: it refuses
    /// the source if `expr` is all that is left, and otherwise logs an error and goes on.
    pub fn objection_to(&self, expr: &Expr<'_>) -> &'static str {
        match &self.tree.list[..] {
            [only] if self.tree.semicolons.is_empty() && ptr::eq(self.core(only), expr) => REFUSES,
            _ => LOGS,
        }
    }

    /// What is left of `expr` without parentheses, constant factors and constant terms.
    pub fn core(&self, expr: &'a Expr<'a>) -> &'a Expr<'a> {
        self.folding().cores.get(&expr.span).unwrap_or(&expr)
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
        self.exprs.iter().filter_map(|expr| Use::of(expr))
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

    /// Every name that stands left of a `??`.
    pub fn guarded(&self) -> impl Iterator<Item = &'a Name> {
        let guards = self
            .operations()
            .filter(|(_, binary, _)| *binary == Binary::Coalesce);
        guards.filter_map(|(left, ..)| match &self.core(left).kind {
            Kind::Name(name) => Some(name),
            _ => None,
        })
    }

    /// Whether the host defines `name`, or the struct that it is a member of.
    pub fn is_bound(&self, name: &Name) -> bool {
        (self.settings.is_bound)(&name.text) || (self.settings.is_bound)(root(name))
    }
}

/// A name without its members: `temp.a` of `temp.a.b`.
pub(crate) fn root(name: &Name) -> &str {
    let second_dot: Option<(usize, &str)> = name.text.match_indices('.').nth(1);
    second_dot.map_or(&name.text, |(end, _)| &name.text[..end])
}
