//! An effect's components, with a record of those that were asked for.

use std::collections::BTreeMap;

use crate::host::Result;
use crate::host::json::Node;
use crate::host::sources::Sources;
use crate::host::table::Field;

pub struct Components<'a> {
    node: Node<'a>,
    unread: BTreeMap<&'a str, Node<'a>>,
}

impl<'a> Components<'a> {
    pub fn new(effect: &Node<'a>) -> Result<Self> {
        let node: Node = effect.require("components")?;
        let unread: BTreeMap<&str, Node> = node.members()?.into_iter().collect();
        Ok(Self { node, unread })
    }

    /// A component, by its name without `minecraft:`.
    pub fn take(&mut self, name: &str) -> Result<Node<'a>> {
        let key: String = format!("minecraft:{name}");
        self.unread
            .remove(key.as_str())
            .map_or_else(|| self.node.get(&key), Ok)
    }

    /// Adds a component's scripts to a stage.
    pub fn scripts(&mut self, name: &str, keys: &[&str], sources: &mut Sources) -> Result<()> {
        let component: Node = self.take(name)?;
        for key in keys {
            if let Field::Output(index) = sources.field(&component.get(key)?, 0.0)? {
                sources.0[index].is_script = true;
            }
        }
        Ok(())
    }

    pub fn unread(&self) -> impl Iterator<Item = String> {
        self.unread
            .keys()
            .map(|key| key.trim_start_matches("minecraft:").to_owned())
    }
}
