//! Names and literals that the host writes as Molang.

use super::path::Path;
use super::reference::Reference;
use super::tree::{Expr, Kind};
use crate::base::dialect::{Dialect, EngineVersion, Rules};
use crate::base::error::{Error, ErrorKind};
use crate::base::limits::Limits;

impl Path {
    /// Reads a name that the host gives, written as in Molang.
    pub fn parse(text: &str, limits: &Limits) -> Result<Self, Error> {
        Self::parse_as(text, limits, Self::of_name)
    }

    /// Like `parse`, and also takes what `->` reads of another entity.
    pub fn parse_input(text: &str, limits: &Limits, keeps_entities: bool) -> Result<Self, Error> {
        Self::parse_as(text, limits, |expr| match &expr.kind {
            Kind::Arrow(entity, body) => Self::through_arrow(entity, body, keeps_entities),
            _ => Self::of_name(expr),
        })
    }

    /// The input that stands for `entity->body`. There is none if a source can assign `entity`,
    /// which may then be several in turn. Where no variable keeps an entity, that cannot happen.
    pub fn through_arrow(entity: &Expr, body: &Expr, keeps_entities: bool) -> Option<Self> {
        let input = |expr| Reference::of(expr)?.input().filter(Self::is_input);
        let (entity, mut path) = (input(entity)?, input(body)?);
        if entity.namespace() == "array"
            || entity.namespace() == "variable" && keeps_entities
            || matches!(path.namespace(), "context" | "array")
        {
            return None;
        }
        path.0[0] = format!("{}->{}", entity.text(), path.root());
        Some(path)
    }

    fn of_name(expr: &Expr) -> Option<Self> {
        match expr.kind {
            Kind::This => Some(Self::new("this")),
            _ => Reference::of(expr)?.input(),
        }
    }

    fn parse_as(
        text: &str,
        limits: &Limits,
        read: impl FnOnce(&Expr) -> Option<Self>,
    ) -> Result<Self, Error> {
        let path = with_expression(text, limits, read)?;
        let path = path.ok_or_else(|| {
            Error::new(ErrorKind::Usage, "expected a name")
                .at(0..text.len())
                .help("names look like `variable.speed`, `query.position(1)` or `this`")
                .in_source(text)
        })?;
        path.check_depth(limits)?;
        Ok(path)
    }
}

/// Parses text from the host, and has `read` look at it if it is one expression.
pub(crate) fn with_expression<T>(
    text: &str,
    limits: &Limits,
    read: impl FnOnce(&Expr) -> Option<T>,
) -> Result<Option<T>, Error> {
    let rules = Rules::new(Dialect::Standard, EngineVersion::NEWEST);
    let statements = crate::syntax::parse(text, &rules, limits.nesting)
        .map_err(|error| error.in_source(text))?;
    Ok(match &statements.list[..] {
        [expr] if statements.semicolons.is_empty() => read(expr),
        _ => None,
    })
}
