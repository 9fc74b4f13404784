//! The places where a function calls its host.

use std::sync::Arc;

use super::Reg;
use crate::value::Value;

/// A host's closure that depends on its arguments alone.
pub(crate) type PureFunction = Arc<dyn Fn(&[Value]) -> Value + Send + Sync>;

#[derive(Clone)]
pub(crate) enum Callee {
    /// The host's closure with this index.
    Function(u32),
    Pure(PureFunction),
    /// The host's closure over columns with this index.
    Columns(u32),
    Log,
    /// A variable of the entity in the first argument.
    EntityVariable,
    /// A query of the entity in the first argument.
    EntityQuery,
}

#[derive(Clone)]
pub(crate) struct CallSite {
    pub callee: Callee,
    pub name: Arc<str>,
    /// In a branch-free function, they are followed by the mask of the rows that make the call.
    pub arguments: Vec<Reg>,
    /// The path to take into the result.
    pub members: Arc<[String]>,
    /// Whether the result is read as a number, so that its kind does not matter.
    pub as_number: bool,
}

impl CallSite {
    /// Whether its closure takes many rows at once.
    pub fn takes_blocks(&self) -> bool {
        matches!(self.callee, Callee::Columns(_))
    }

    /// Whether it may be called more or less often than the source says.
    pub fn is_repeatable(&self) -> bool {
        matches!(self.callee, Callee::Pure(_) | Callee::Columns(_))
    }

    /// The part of a call's result that the program wants.
    pub fn wanted(&self, result: &Value) -> Value {
        let part = result.at(&self.members);
        match self.as_number {
            true => Value::Number(part.number()),
            false => part.clone(),
        }
    }
}
