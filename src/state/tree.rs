//! Dotted names as a tree, in which every prefix of a name has a number.

use std::sync::Arc;

use foldhash::HashMap;

/// Roots are named with their namespace (`variable.pos`), and members without (`x`).
#[derive(Debug, Default)]
pub(crate) struct Tree {
    nodes: Vec<Node>,
    roots: HashMap<Arc<str>, u32>,
}

#[derive(Debug)]
struct Node {
    parent: Option<u32>,
    name: Arc<str>,
    members: HashMap<Arc<str>, u32>,
}

impl Tree {
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn find(&self, parent: Option<u32>, name: &str) -> Option<u32> {
        let siblings = match parent {
            Some(parent) => &self.node(parent).members,
            None => &self.roots,
        };
        siblings.get(name).copied()
    }

    /// The same name here as one has in another tree.
    #[cfg(feature = "play")]
    pub fn counterpart(&self, other: &Self, index: u32) -> Option<u32> {
        let parent = match other.parent(index) {
            Some(parent) => Some(self.counterpart(other, parent)?),
            None => None,
        };
        self.find(parent, other.name(index))
    }

    /// Adds a name that `find` does not find.
    pub fn add(&mut self, parent: Option<u32>, name: &str) -> u32 {
        let index = self.nodes.len() as u32;
        let name: Arc<str> = name.into();
        self.siblings_mut(parent).insert(name.clone(), index);
        self.nodes.push(Node {
            parent,
            name,
            members: HashMap::default(),
        });
        index
    }

    /// Makes the names so far unreachable, so that the same ones can be added afresh.
    pub fn forget_roots(&mut self) {
        self.roots = HashMap::default();
    }

    pub fn parent(&self, index: u32) -> Option<u32> {
        self.node(index).parent
    }

    /// The parent, its parent, and so on.
    pub fn ancestors(&self, index: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(self.parent(index), |&index| self.parent(index))
    }

    /// The outermost struct that a name is a member of, or the name itself.
    pub fn root(&self, index: u32) -> u32 {
        self.ancestors(index).last().unwrap_or(index)
    }

    pub fn members(&self, index: u32) -> impl ExactSizeIterator<Item = (&Arc<str>, u32)> {
        let members = self.node(index).members.iter();
        members.map(|(name, &member)| (name, member))
    }

    pub fn name(&self, index: u32) -> &str {
        &self.node(index).name
    }

    pub fn full_name(&self, index: u32) -> String {
        match self.parent(index) {
            Some(parent) => self.full_name(parent) + "." + self.name(index),
            None => self.name(index).to_owned(),
        }
    }

    fn node(&self, index: u32) -> &Node {
        &self.nodes[index as usize]
    }

    fn siblings_mut(&mut self, parent: Option<u32>) -> &mut HashMap<Arc<str>, u32> {
        match parent {
            Some(parent) => &mut self.nodes[parent as usize].members,
            None => &mut self.roots,
        }
    }
}
