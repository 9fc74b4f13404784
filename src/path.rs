//! Names as keys: the one spelling under which a source and a host meet.

use crate::catalogue::Query;
use crate::dialect::{Dialect, EngineVersion, Rules};
use crate::error::{Error, ErrorKind};
use crate::limits::{Limits, exceeded};
use crate::state::Registry;
use crate::syntax::tree::{Expr, Kind, Statements, Unary};
use crate::value::Value;

/// A root with its namespace, then members. Literal arguments are part of the segment that takes
/// them: `q.bone_origin('head').x` is `query.bone_origin('head')` and `x`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Path(pub Vec<String>);

impl Path {
    /// Splits the text of a name.
    pub fn new(name: &str) -> Self {
        let root_end: usize = name
            .match_indices('.')
            .nth(1)
            .map_or(name.len(), |(at, _)| at);
        let (root, members): (&str, &str) = name.split_at(root_end);
        let query: Option<Query> = root.strip_prefix("query.").and_then(Query::find);
        let root: String = query
            .and_then(Query::renamed_to)
            .map_or_else(|| root.to_owned(), |name| format!("query.{name}"));
        Self(
            std::iter::once(root)
                .chain(members.split('.').skip(1).map(str::to_owned))
                .collect(),
        )
    }

    /// Reads a name that the host gives, written as in Molang.
    pub fn parse(text: &str, limits: &Limits) -> Result<Self, Error> {
        let path: Option<Self> = with_expression(text, limits, |expr| match expr.kind {
            Kind::This => Some(Self::new("this")),
            _ => Reference::of(expr)?.input(),
        })?;
        let path: Self = path.ok_or_else(|| {
            Error::new(ErrorKind::Usage, "expected a name")
                .at(0..text.len())
                .help("names look like `variable.speed`, `query.position(1)` or `this`")
                .in_source(text)
        })?;
        path.check_depth(limits)?;
        Ok(path)
    }

    pub fn check_depth(&self, limits: &Limits) -> Result<(), Error> {
        match self.members().len() > limits.struct_depth {
            true => Err(exceeded(
                "the number of members",
                "struct_depth",
                limits.struct_depth,
            )),
            false => Ok(()),
        }
    }

    pub fn root(&self) -> &str {
        &self.0[0]
    }

    pub fn members(&self) -> &[String] {
        &self.0[1..]
    }

    /// Empty for a bare word.
    pub fn namespace(&self) -> &str {
        let name: &str = self.root().split('(').next().unwrap_or_default();
        name.split_once('.').map_or("", |(namespace, _)| namespace)
    }

    pub fn is_resource(&self) -> bool {
        matches!(self.namespace(), "geometry" | "material" | "texture")
    }

    /// Whether the name has a slot that the host may fill.
    pub fn is_input(&self) -> bool {
        match self.namespace() {
            "" => self.root() == "this",
            "math" | "temp" => false,
            "variable" | "array" => !self.has_arguments(),
            _ => !self.is_resource(),
        }
    }

    pub fn has_arguments(&self) -> bool {
        self.0.iter().any(|segment| segment.ends_with(')'))
    }

    pub fn text(&self) -> String {
        self.0.join(".")
    }
}

/// The slot for a name that the host gives, which is added to the engine if it is new.
pub(crate) fn input_slot(name: &str, registry: &Registry) -> Result<u32, Error> {
    let path: Path = Path::parse(name, &registry.limits)?;
    if !path.is_input() {
        let error: Error = Error::new(ErrorKind::Usage, "the host cannot set this name");
        let help: &str =
            "it sets `this`, `variable.`, `query.`, `context.`, `array.` and its own namespaces";
        return Err(error.at(0..name.len()).help(help).in_source(name));
    }
    registry.names_mut().transaction(|names| {
        let root: u32 = names.slot(None, path.root())?;
        path.members()
            .iter()
            .try_fold(root, |parent, member| names.slot(Some(parent), member))
    })
}

/// A name as it is used: perhaps called, perhaps with members after the call.
pub(crate) struct Reference<'e, 's> {
    pub expr: &'e Expr<'s>,
    pub name: Path,
    pub is_call: bool,
    pub arguments: &'e [Expr<'s>],
    pub members: &'e [String],
}

impl<'e, 's> Reference<'e, 's> {
    pub fn of(expr: &'e Expr<'s>) -> Option<Self> {
        let (base, members): (&Expr, &[String]) = match &expr.kind {
            Kind::Member(base, members) => (base, members),
            _ => (expr, &[]),
        };
        let (name, arguments, is_call) = match &base.kind {
            Kind::Name(name) => (name, &[][..], false),
            Kind::Call(name, arguments) => (name, &arguments[..], true),
            _ => return None,
        };
        let name: Path = Path::new(&name.text);
        Some(Self {
            expr,
            name,
            is_call,
            arguments,
            members,
        })
    }

    /// The whole reference as a path, if its arguments are literals as written.
    pub fn input(&self) -> Option<Path> {
        let mut path: Path = self.name.clone();
        if !self.arguments.is_empty() {
            let spelled = self
                .arguments
                .iter()
                .map(|argument| match literal(argument)? {
                    Value::String(text) => Some(format!("'{text}'")),
                    number => Some(number.to_string()),
                });
            let arguments: String = spelled.collect::<Option<Vec<String>>>()?.join(", ");
            path.0.last_mut()?.push_str(&format!("({arguments})"));
        }
        path.0.extend_from_slice(self.members);
        Some(path)
    }
}

/// A number, perhaps with a minus sign, or a string.
pub(crate) fn literal(expr: &Expr) -> Option<Value> {
    match &expr.kind {
        Kind::Number(number) => Some(Value::from(*number)),
        Kind::String(text) => Some(Value::from(*text)),
        Kind::Unary(Unary::Negate, operand) => match operand.kind {
            Kind::Number(number) => Some(Value::from(-number)),
            _ => None,
        },
        _ => None,
    }
}

/// Parses text from the host, and has `read` look at it if it is one expression.
pub(crate) fn with_expression<T>(
    text: &str,
    limits: &Limits,
    read: impl FnOnce(&Expr) -> Option<T>,
) -> Result<Option<T>, Error> {
    let rules: Rules = Rules::new(Dialect::Standard, EngineVersion::NEWEST);
    let statements: Statements = crate::syntax::parse(text, &rules, limits.nesting)
        .map_err(|error| error.in_source(text))?;
    Ok(match &statements.list[..] {
        [expr] if statements.semicolons.is_empty() => read(expr),
        _ => None,
    })
}
