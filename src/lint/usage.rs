//! The names in a source that something outside it must declare or set.

use foldhash::HashSet;

use super::subject::{Subject, Use, root};
use crate::syntax::path::Path;
use crate::syntax::tree::{Expr, Kind, Name, Span};

#[derive(Default)]
pub(crate) struct Usage {
    /// The `variable.` and `temp.` names that it assigns, without their members.
    pub assigned: Vec<String>,
    /// The names that it reads in its own entity, but for those that it or the host sets or that a
    /// `??` guards.
    pub read: Vec<Mention>,
    /// The names that may be its result, or whose elements may.
    pub results: Vec<Mention>,
}

pub(crate) struct Mention {
    /// A resource's whole name, or any other without its members. A query has its current name.
    pub name: String,
    pub span: Span,
    /// Its first argument, if that is a string.
    pub argument: Option<(String, Span)>,
}

impl Usage {
    pub fn of(subject: &Subject<'_>) -> Self {
        let settled = subject.targets().chain(subject.guarded());
        let settled: HashSet<&str> = settled.map(root).collect();
        let mut read = Vec::new();
        // What stands right of a `->` is another entity's. The first of these to end is on top.
        let mut foreign: Vec<&Span> = Vec::new();
        for expr in &subject.exprs {
            while foreign.pop_if(|body| body.end <= expr.span.start).is_some() {}
            let is_foreign = foreign.iter().any(|body| body.start <= expr.span.start);
            if let Kind::Arrow(_, body) = &expr.kind {
                foreign.push(&body.span);
            } else if let Some(used) = Use::of(expr)
                && !is_foreign
                && !settled.contains(root(used.name))
                && !subject.is_bound(used.name)
            {
                read.push(Mention::of(
                    used.name,
                    used.arguments.and_then(<[_]>::first),
                ));
            }
        }
        Self {
            assigned: subject
                .targets()
                .map(|name| root(name).to_owned())
                .collect(),
            read,
            results: results(subject),
        }
    }
}

impl Mention {
    fn of(name: &Name, first_argument: Option<&Expr<'_>>) -> Self {
        let path = Path::new(&name.text);
        Self {
            name: match path.is_resource() || path.namespace() == "array" {
                true => name.text.clone(),
                false => path.root().to_owned(),
            },
            span: name.span.clone(),
            argument: first_argument.and_then(|argument| match argument.kind {
                Kind::String(text) => Some((text.to_owned(), argument.span.clone())),
                _ => None,
            }),
        }
    }
}

fn results(subject: &Subject<'_>) -> Vec<Mention> {
    let returned = subject.kinds().filter_map(|kind| match kind {
        Kind::Return(value) => Some(&**value),
        _ => None,
    });
    let mut pending: Vec<&Expr<'_>> = returned.collect();
    if subject.tree.semicolons.is_empty() {
        pending.extend(&subject.tree.list);
    }
    let mut results = Vec::new();
    while let Some(expr) = pending.pop() {
        match &expr.kind {
            Kind::Name(name) => results.push(Mention::of(name, None)),
            Kind::Parentheses(inner) | Kind::Index(inner, _) => pending.push(inner),
            Kind::Conditional(_, then, otherwise) => {
                pending.extend(otherwise.as_deref().into_iter().chain([&**then]));
            }
            _ => {}
        }
    }
    results
}
