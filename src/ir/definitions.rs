//! What the host has bound to names.

use foldhash::HashMap;

use super::PureFunction;
use crate::syntax::path::Path;
use crate::value::Value;

#[derive(Default)]
pub(crate) struct Definitions {
    pub by_name: HashMap<Vec<String>, Definition>,
    pub has_log: bool,
    pub has_entity_variable: bool,
    pub has_entity_query: bool,
}

pub(crate) enum Definition {
    /// The host's closure with this index.
    Function(u32),
    /// The host's closure over columns with this index.
    Columns(u32),
    Pure(PureFunction),
    Constant(Value),
}

impl Definitions {
    /// Whether a binding takes the place of the path's slot. A closure leaves the slots of its
    /// uses with literal arguments, unless it is pure, and so is called while compiling.
    pub fn covers(&self, path: &Path) -> bool {
        let name: Path = Path::new(path.text().split('(').next().unwrap_or_default());
        self.find(path).is_some() || matches!(self.find(&name), Some((Definition::Pure(_), _)))
    }

    /// What is bound to the path or to a prefix of it, and the members that are left.
    pub(super) fn find<'p>(&self, path: &'p Path) -> Option<(&Definition, &'p [String])> {
        (1..=path.0.len())
            .rev()
            .find_map(|len| Some((self.by_name.get(&path.0[..len])?, &path.0[len..])))
    }
}
