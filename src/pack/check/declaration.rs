//! The names that a host brings.

use std::str::FromStr;

use crate::base::diagnostic::quoted;
use crate::base::error::{Error, ErrorKind};

/// A namespace, a name, or the start of many names with `*` after it.
#[derive(Clone, Debug)]
pub struct Declaration {
    start: String,
    is_open: bool,
}

impl Declaration {
    /// Whether it declares a folded name, or the struct or namespace that the name is in.
    pub(super) fn covers(&self, name: &str) -> bool {
        let rest = name.strip_prefix(&self.start);
        rest.is_some_and(|rest| self.is_open || rest.is_empty() || rest.starts_with('.'))
    }
}

impl FromStr for Declaration {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let start = text.strip_suffix('*').unwrap_or(text);
        let is_in_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.');
        if start.is_empty() || !start.chars().all(is_in_name) {
            let message = format!("{} is no name", quoted(text));
            return Err(Error::new(ErrorKind::Usage, message)
                .help("write it like `ysm.*`, `q.mana` or `v.camera_*`"));
        }
        Ok(Self {
            start: folded(start),
            is_open: start != text,
        })
    }
}

/// A name as the parser spells it, in lower case and with its namespace in full.
pub(super) fn folded(name: &str) -> String {
    let name = name.trim().to_ascii_lowercase();
    match name.split_once('.') {
        Some(("v", rest)) => format!("variable.{rest}"),
        Some(("t", rest)) => format!("temp.{rest}"),
        Some(("q", rest)) => format!("query.{rest}"),
        Some(("c", rest)) => format!("context.{rest}"),
        _ => name,
    }
}
