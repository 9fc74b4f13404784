//! The names in a source that something outside it must declare or set.

use foldhash::HashSet;

use super::subject::{Subject, Use, root};
use crate::syntax::path::Path;
use crate::syntax::tree::{Expr, Kind, Name, Span};

#[derive(Default)]
pub(crate) struct Usage {
    /// The `variable.` and `temp.` names that it assigns, without their members and but for the
    /// `updated`.
    pub assigned: Vec<String>,
    /// The variables that it only ever works out from themselves, as `v.n = v.n + 1` does. The game
    /// ends a source at a variable that is not set, so they need a first value from elsewhere.
    pub updated: Vec<String>,
    /// The names that it reads in its own entity, but for those that it or the host sets or that a
    /// `??` guards.
    pub read: Vec<Mention>,
    /// The names that may be its result, or whose elements may.
    pub results: Vec<Mention>,
    /// In the order in which they take effect.
    pub assignments: Vec<Assignment>,
}

/// Its names are without their members.
pub(crate) struct Assignment {
    pub target: String,
    /// All that its value reads or calls. For an assignment inside it, that is only the target.
    pub operands: Vec<String>,
    /// Whether it replaces all of the target, by a value with no `?` that could skip an operand.
    is_plain: bool,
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
        let assignments = assignments(subject);
        let updated = updated(subject, &assignments);
        let targets = || {
            subject
                .targets()
                .map(root)
                .filter(|name| !updated.contains(name))
        };
        let settled: HashSet<&str> = targets().chain(subject.guarded().map(root)).collect();
        let mut read = Vec::new();
        // What stands right of a `->` is another entity's. This is a stack of such spans.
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
            assigned: targets().map(str::to_owned).collect(),
            updated: updated.iter().map(|&name| name.to_owned()).collect(),
            read,
            results: results(subject),
            assignments,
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

fn assignments(subject: &Subject<'_>) -> Vec<Assignment> {
    let mut finished = Vec::new();
    // Those around the current expression, each with its end.
    let mut open: Vec<(usize, Assignment)> = Vec::new();
    for expr in &subject.exprs {
        while let Some((_, assignment)) = open.pop_if(|it| it.0 <= expr.span.start) {
            finished.push(assignment);
        }
        let target = match &expr.kind {
            Kind::Assign(name, _) => Some(name),
            _ => None,
        };
        if let Some((_, around)) = open.last_mut() {
            around.is_plain &= !matches!(expr.kind, Kind::Conditional(..));
            let name = target.or(Use::of(expr).map(|used| used.name));
            around
                .operands
                .extend(name.map(|name| root(name).to_owned()));
        }
        if let Some(name) = target {
            let (target, operands) = (root(name).to_owned(), Vec::new());
            open.push((
                expr.span.end,
                Assignment {
                    target,
                    operands,
                    is_plain: root(name) == name.text,
                },
            ));
        }
    }
    finished.extend(open.into_iter().rev().map(|(_, assignment)| assignment));
    finished
}

fn updated<'a>(subject: &Subject<'a>, assignments: &[Assignment]) -> HashSet<&'a str> {
    let targets = |are_updates: bool| {
        let is_update = |it: &Assignment| it.is_plain && it.operands.contains(&it.target);
        let chosen = assignments.iter().filter(|it| is_update(it) == are_updates);
        chosen.map(|it| it.target.as_str()).collect::<HashSet<_>>()
    };
    let (updates, mut settled) = (targets(true), targets(false));
    for name in subject.guarded() {
        settled.insert(root(name));
    }
    let variables = subject
        .targets()
        .map(root)
        .filter(|name| name.starts_with("variable."));
    variables
        .filter(|name| updates.contains(*name) && !settled.contains(*name))
        .collect()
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
