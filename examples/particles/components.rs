//! An effect's components, with a record of those that nothing asked for.

use std::collections::BTreeSet;

use crate::playback::Result;
use crate::playback::json::Node;

pub struct Components<'a> {
    node: Node<'a>,
    unread: BTreeSet<&'a str>,
}

impl<'a> Components<'a> {
    pub fn new(effect: &Node<'a>) -> Result<Self> {
        let node: Node = effect.require("components")?;
        let unread: BTreeSet<&str> = node.members()?.iter().map(|&(key, _)| key).collect();
        Ok(Self { node, unread })
    }

    /// A component, by its name without `minecraft:`.
    pub fn take(&mut self, name: &str) -> Result<Node<'a>> {
        let key: String = format!("minecraft:{name}");
        self.unread.remove(key.as_str());
        self.node.get(&key)
    }

    pub fn unread(&self) -> impl Iterator<Item = String> {
        self.unread
            .iter()
            .map(|key| key.trim_start_matches("minecraft:").to_owned())
    }
}
