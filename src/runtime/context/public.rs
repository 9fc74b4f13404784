//! The variables that other entities may see.

use super::Context;
use crate::base::error::{Error, ErrorKind};
use crate::state::key::Key;
use crate::syntax::path::Path;
use crate::value::Value;

impl Context {
    /// Shows a variable, with its members, to [`public_value`](Self::public_value), or hides it.
    ///
    /// # Errors
    ///
    /// If the key is not a whole `variable.` of this engine.
    pub fn set_public(&mut self, key: impl Key, is_public: bool) -> Result<(), Error> {
        let slot = self.resolve(&key)?;
        if !self
            .registry
            .names()
            .tree
            .name(slot)
            .starts_with("variable.")
        {
            return Err(Error::new(
                ErrorKind::Usage,
                "only a whole `variable.` can be public",
            ));
        }
        self.public.retain(|&public| public != slot);
        self.public.extend(is_public.then_some(slot));
        Ok(())
    }

    /// A variable as another entity sees it through `->`: missing unless it is public. This is
    /// the answer for [`EngineBuilder::entity_variable`](crate::EngineBuilder::entity_variable).
    pub fn public_value(&self, name: &str) -> Value {
        let is_public = |root: &u32| self.public.contains(root);
        // An engine asks by the very name that the tree would have, which spares parsing it.
        if is_whole_variable(name) {
            let root = self.registry.names().tree.find(None, name);
            return root.filter(is_public).map(|root| self.read(root)).into();
        }
        let path = Path::parse(name, &self.registry.limits);
        path.map_or(Value::Missing, |path| self.read_path(&path, is_public))
    }
}

/// Whether a name is a variable without members, in full and in lower case.
fn is_whole_variable(name: &str) -> bool {
    let is_word = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_');
    name.strip_prefix("variable.")
        .is_some_and(|rest| rest.bytes().all(is_word))
}
