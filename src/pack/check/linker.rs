//! Checks the links between definitions, once all have been read.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashSet;

use super::game::{self, EFFECT_VARIABLES};
use super::links::{Kept, Links, Origin, View};
use super::names::{Key, Space};
use super::output::Output;
use super::settings::Limits;
use crate::base::diagnostic::quoted;
use crate::lint::Lint;
use crate::pack::assets::cost::{BuildBudget, Cost, is_of_library};
use crate::pack::assets::geometry::ancestry;
use crate::pack::assets::{Assets, Effect, Geometry, MergedGeometry, Name, published};
use crate::pack::problems::Identity;
use crate::pack::{Kind, Problem, Problems};

/// The most names that are compared in all. Many entities may share one animation of many names.
const MOST_STEPS: usize = 20_000_000;

/// What a warning counts as, since each is remembered.
const WARNING_STEPS: usize = 100;

pub(super) const HOW_TO_SET: &str =
    "assign it, give it a default with `??`, or `--declare` it if a script or the host sets it";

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
    pub fn check(&self, limits: &Limits, output: &mut Output<'_>) {
        let mut linker = Linker {
            links: self,
            output,
            limits,
            budget: limits.budget(self.definition_bytes),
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
        self.links.view(from)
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
        if !is_of_library(&problem)
            || !std::mem::replace(&mut self.has_reported_library_limit, true)
        {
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
        let has_base = view.has_base();
        if !has_base && game::may_define(&id.lower) {
            return;
        }
        let known = kinds.iter().flat_map(|&kind| view.ids(kind));
        let near = self.links.suggester.suggest(&id.lower, known);
        let name = quoted(&id.written);
        let (message, help) = match has_base {
            true => (
                format!("neither this pack nor its base defines {name}"),
                near,
            ),
            // A folder without a manifest may be a part of a pack.
            false if !from.pack.has_manifest && near.is_none() => return,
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
