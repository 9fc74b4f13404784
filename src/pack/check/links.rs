//! Checks the links between definitions, once all have been read.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::game::{self, EFFECT_VARIABLES};
use super::names::{Key, Names, Space};
use super::output::Output;
use super::settings::Limits;
use crate::base::diagnostic::quoted;
use crate::lint::Lint;
use crate::pack::assets::cost::{BuildBudget, Cost};
use crate::pack::assets::geometry::ancestry;
use crate::pack::assets::published;
use crate::pack::assets::{
    Asset, Assets, Effect, Geometry, Loaded, MergedGeometry, Name, Shareable,
};
use crate::pack::definitions::{Catalog, Definition, Kind};
use crate::pack::file::Pack;
use crate::pack::problems::{Identity, Suggester};
use crate::pack::{Problem, Problems};

/// The most names that are compared in all. Many entities may share one animation of many names.
const MOST_STEPS: usize = 20_000_000;

/// What a warning counts as, since each is remembered.
const WARNING_STEPS: usize = 100;

pub(super) const HOW_TO_SET: &str =
    "assign it, give it a default with `??`, or `--declare` it if a script or the host sets it";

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
    kept: Vec<Kept>,
    /// Indices into `kept`.
    catalogs: HashMap<Scope, Catalog<usize>>,
    /// What any script assigns for an effect that it starts, and any attachable for its owner.
    pub for_effects: Names,
    pub for_owners: Names,
    pub suggester: Suggester,
}

impl Default for Links {
    fn default() -> Self {
        Self {
            kept: Vec::new(),
            catalogs: HashMap::default(),
            for_effects: Names::default(),
            for_owners: Names::default(),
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
    fn find_anywhere(self, kind: Kind, id: &str) -> Option<&'a Kept> {
        let is_behaviour = self.pack.is_behaviour;
        self.find(kind, id)
            .or_else(|| self.find_in(Scope::Checked { is_behaviour }, kind, id))
    }

    /// How many versions its own pack has of a definition, all of which `find` looks at.
    pub fn versions(self, kept: &Kept) -> usize {
        let own = self.links.catalogs.get(&Scope::Pack(self.pack.order));
        own.map_or(0, |catalog| catalog.count(kept.kind, &kept.id.written))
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

pub(super) struct Linker<'a, 'o> {
    pub links: &'a Links,
    output: &'a mut Output<'o>,
    limits: &'a Limits,
    pub budget: BuildBudget,
    /// Each entity's properties, which a behaviour pack declares for both packs.
    pub properties: BTreeMap<&'a str, BTreeSet<&'a str>>,
    /// The `temp.` names that anything assigns.
    temps: HashSet<&'a str>,
    /// A fault in a definition that many share is reported once.
    reported: HashSet<Identity>,
    has_reported_library_limit: bool,
    pub steps: usize,
}

impl Links {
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

    pub fn check(&self, limits: &Limits, output: &mut Output<'_>) {
        let mut linker = Linker {
            links: self,
            output,
            limits,
            budget: limits.budget(),
            properties: BTreeMap::new(),
            temps: self
                .kept
                .iter()
                .flat_map(|it| it.names.declared_in(Space::Temp))
                .collect(),
            reported: HashSet::default(),
            has_reported_library_limit: false,
            steps: 0,
        };
        for kept in self.kept.iter().filter(|it| it.kind == Kind::ServerEntity) {
            let properties = linker.properties.entry(&kept.id.lower).or_default();
            properties.extend(kept.names.declared_in(Space::Property));
        }
        linker.properties.remove("");
        let mut pack = None;
        for kept in self.kept.iter().filter(|it| it.origin != Origin::Base) {
            if linker.output.has_stopped() {
                return;
            }
            if pack.replace(kept.pack.order) != Some(kept.pack.order) {
                linker.budget.forget_identifiers();
            }
            match kept.kind {
                Kind::Entity | Kind::Attachable | Kind::ServerEntity => linker.check_entity(kept),
                Kind::Geometry => linker.check_geometry(kept),
                Kind::Particle => linker.check_effect(kept),
                _ => {}
            }
            if linker.is_exhausted() {
                let message = "there are too many names to check them all across files";
                return linker
                    .output
                    .report(kept.id.place.warning("limit", message));
            }
        }
    }
}

impl<'a> Linker<'a, '_> {
    pub fn view(&self, from: &Kept) -> View<'a> {
        View {
            links: self.links,
            pack: from.pack,
        }
    }

    pub fn is_exhausted(&self) -> bool {
        self.steps > MOST_STEPS
    }

    pub fn report(&mut self, problem: Problem) {
        self.report_once(Identity::of(&problem), |_| problem);
    }

    pub fn report_once(&mut self, identity: Identity, problem: impl FnOnce(&Self) -> Problem) {
        if !self.is_exhausted() && self.reported.insert(identity) {
            self.steps += WARNING_STEPS;
            let problem = problem(self);
            self.output.report(problem);
        }
    }

    pub fn report_cost(&mut self, verdict: Result<Cost, Problem>) {
        let Err(problem) = verdict else {
            return;
        };
        let is_of_library = problem.limit() == Some("library_instructions");
        if !is_of_library || !std::mem::replace(&mut self.has_reported_library_limit, true) {
            self.report(problem);
        }
    }

    /// Warns if `from` refers to an identifier that is of none of these kinds, and that no pack that
    /// was left out is likely to define.
    pub fn check_reference(&mut self, from: &Kept, kinds: &[Kind], id: &Name) {
        let view = self.view(from);
        self.steps += 1;
        let is_found = *id.lower == *published::IRON_GOLEM_ID
            || kinds
                .iter()
                .any(|&kind| view.find_anywhere(kind, &id.written).is_some());
        if is_found || from.origin != Origin::Whole {
            return;
        }
        let Pack {
            order,
            is_behaviour,
            has_manifest,
            ..
        } = from.pack;
        let has_base = self
            .links
            .catalogs
            .contains_key(&Scope::Base { is_behaviour });
        if !has_base && game::may_define(&id.lower) {
            return;
        }
        let own = self.links.catalogs.get(&Scope::Pack(order));
        let known = kinds
            .iter()
            .flat_map(|&kind| own.into_iter().flat_map(move |it| it.ids(kind)));
        let near = self.links.suggester.suggest(&id.lower, known);
        let name = quoted(&id.written);
        let (message, help) = match has_base {
            true => (
                format!("neither this pack nor its base defines {name}"),
                near,
            ),
            // A folder without a manifest may be a part of a pack.
            false if !has_manifest && near.is_none() => return,
            false => {
                let help = "if another pack defines it, name that one with `--base`";
                (
                    format!("this pack does not define {name}"),
                    near.or(Some(help.to_owned())),
                )
            }
        };
        let warning = id.place.warning(Lint::UndeclaredName.name(), message);
        self.report(warning.with_any_help(help));
    }

    fn check_geometry(&mut self, kept: &Kept) {
        let Some(geometry) = kept.asset::<Geometry>() else {
            return;
        };
        let (view, problems) = (self.view(kept), Problems::default());
        if let Some(parent) = &geometry.parent {
            self.check_reference(kept, &[Kind::Geometry], parent);
        }
        let line = ancestry(geometry, |id| view.asset(id), &problems);
        self.steps += line.iter().map(|it| 1 + it.bones.len()).sum::<usize>();
        match &line[0].parent {
            None => _ = MergedGeometry::merge(&line, self.limits.bones, &problems),
            // An ancestor that cannot be seen may have any bone.
            Some(parent) if view.asset::<Geometry>(&parent.written).is_none() => return,
            Some(_) => {}
        }
        // A fault in an ancestor's file is that ancestor's to report.
        for problem in problems.take() {
            if Arc::ptr_eq(&problem.text, &kept.id.place.text) {
                self.report(problem);
            }
        }
    }

    fn check_effect(&mut self, kept: &Kept) {
        let Some(effect) = kept.asset::<Effect>() else {
            return;
        };
        self.report_cost(self.budget.effect(&effect));
        for event in &effect.events {
            event.walk(&mut |node| {
                if let Some(child) = &node.child {
                    self.check_reference(kept, &[Kind::Particle], &child.effect);
                }
            });
        }
        for (name, warning) in &kept.temps {
            if !self.temps.contains(name.as_str()) {
                self.report(warning.clone());
            }
        }
        for (key @ Key { space, name }, place) in &kept.names.needed {
            let is_set = kept.names.declared.contains(key)
                || EFFECT_VARIABLES.contains(name)
                || self.links.for_effects.declared.contains(key);
            if *space != Space::Variable || is_set || kept.names.is_faulty {
                continue;
            }
            let known = kept
                .names
                .declared_in(*space)
                .chain(EFFECT_VARIABLES.iter().map(String::as_str));
            let near = self.links.suggester.suggest(name, known);
            // A file that was not read may start the effect with this variable, but hardly with a
            // misspelling of one that it has.
            if near.is_some() || kept.origin == Origin::Whole {
                let message = format!(
                    "nothing in this effect assigns {}{}, so the game ends the expression there",
                    quoted(name),
                    kept.names.unset_ending(name)
                );
                let warning = place.warning(Lint::UnsetVariable.name(), message);
                self.report(warning.with_help(near.as_deref().unwrap_or(HOW_TO_SET)));
            }
        }
    }
}
