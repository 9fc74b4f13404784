//! The definitions that the checker keeps, and how one finds another.

use std::sync::Arc;

use foldhash::HashMap;

use super::names::Names;
use crate::pack::Problem;
use crate::pack::assets::{Asset, Assets, Loaded, Name, Shareable};
use crate::pack::definitions::{Catalog, Definition, Kind};
use crate::pack::file::Pack;
use crate::pack::problems::Suggester;

/// How a definition came to be read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// It is only there to be referred to.
    Base,
    /// With the rest of its pack.
    Whole,
    /// In one file, or one folder of a pack.
    Part,
}

/// A definition that has been checked by itself.
pub(super) struct Kept {
    pub kind: Kind,
    pub id: Name,
    pub pack: Pack,
    pub origin: Origin,
    pub names: Names,
    /// Warnings that stand unless something assigns the `temp.` name beside them.
    pub temps: Vec<(String, Problem)>,
    pub asset: Arc<dyn Shareable>,
}

impl Kept {
    pub fn asset<A: Asset>(&self) -> Option<Arc<Loaded<A>>> {
        Loaded::downcast(self.asset.clone())
    }
}

/// Where an identifier is looked for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Scope {
    Pack(usize),
    Base {
        is_behaviour: bool,
    },
    /// All the packs that are checked. They may have nothing to do with each other.
    Checked {
        is_behaviour: bool,
    },
}

pub(super) struct Links {
    pub kept: Vec<Kept>,
    /// Indices into `kept`.
    catalogs: HashMap<Scope, Catalog<usize>>,
    /// What any script assigns for an effect that it starts, and any attachable for its owner.
    pub for_effects: Names,
    pub for_owners: Names,
    pub suggester: Suggester,
    /// The text of the files that hold definitions.
    pub definition_bytes: usize,
}

impl Default for Links {
    fn default() -> Self {
        Self {
            kept: Vec::new(),
            catalogs: HashMap::default(),
            for_effects: Names::default(),
            for_owners: Names::default(),
            definition_bytes: 0,
            suggester: Suggester::new(500_000_000),
        }
    }
}

/// The definitions as one pack sees them.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    links: &'a Links,
    pack: Pack,
}

impl<'a> View<'a> {
    /// In the pack itself, or else in its base.
    pub fn find(self, kind: Kind, id: &str) -> Option<&'a Kept> {
        let Pack {
            order,
            is_behaviour,
            ..
        } = self.pack;
        let mut scopes = [Scope::Pack(order), Scope::Base { is_behaviour }].into_iter();
        scopes.find_map(|scope| self.find_in(scope, kind, id))
    }

    /// Also in the other packs that are checked, which a player would lay on one another.
    pub fn find_anywhere(self, kind: Kind, id: &str) -> Option<&'a Kept> {
        let is_behaviour = self.pack.is_behaviour;
        self.find(kind, id)
            .or_else(|| self.find_in(Scope::Checked { is_behaviour }, kind, id))
    }

    /// How many versions its own pack has of a definition, all of which `find` looks at.
    pub fn versions(self, kept: &Kept) -> usize {
        let own = self.links.catalogs.get(&Scope::Pack(self.pack.order));
        own.map_or(0, |catalog| catalog.count(kept.kind, &kept.id.written))
    }

    /// Whether a base was given for its side, the client's or the server's.
    pub fn has_base(self) -> bool {
        let is_behaviour = self.pack.is_behaviour;
        self.links
            .catalogs
            .contains_key(&Scope::Base { is_behaviour })
    }

    /// The identifiers of one kind in the pack itself, in lower case.
    pub fn ids(self, kind: Kind) -> impl Iterator<Item = &'a str> {
        let own = self.links.catalogs.get(&Scope::Pack(self.pack.order));
        own.into_iter().flat_map(move |catalog| catalog.ids(kind))
    }

    fn find_in(self, scope: Scope, kind: Kind, id: &str) -> Option<&'a Kept> {
        let index = self
            .links
            .catalogs
            .get(&scope)?
            .get(kind, id, self.pack.version)?;
        Some(&self.links.kept[*index])
    }
}

impl Assets for View<'_> {
    fn asset<A: Asset>(&self, id: &str) -> Option<Arc<Loaded<A>>> {
        self.find_anywhere(A::KIND, id)?.asset()
    }
}

impl Links {
    pub fn view(&self, from: &Kept) -> View<'_> {
        View {
            links: self,
            pack: from.pack,
        }
    }

    pub fn keep(&mut self, definition: Definition<'_>, kept: Kept) {
        let Pack {
            order,
            is_behaviour,
            ..
        } = kept.pack;
        let scopes: &[Scope] = match kept.origin {
            Origin::Base => &[Scope::Base { is_behaviour }],
            _ => &[Scope::Pack(order), Scope::Checked { is_behaviour }],
        };
        for &scope in scopes.iter().filter(|_| !definition.id.is_empty()) {
            self.catalogs
                .entry(scope)
                .or_default()
                .add(definition, self.kept.len());
        }
        self.kept.push(kept);
    }
}
