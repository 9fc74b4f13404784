//! The tree of animations: lists of entries, each with its weight.

use std::rc::Rc;

use foldhash::HashMap;

use super::Lowering;
use super::answers::Scope;
use super::staging::SMALL;
use crate::play::entities::model::cue::Cue;
use crate::play::entities::model::source::{Source, Traits};
use crate::play::entities::model::{Entry, Node};
use crate::play::entities::program::{Action, Outlet};

/// A name as it stands in a path, which repeats it for all that is below.
pub(super) fn shortened(name: &str) -> &str {
    &name[..name.floor_char_boundary(100)]
}

/// Each entry with its path, which stays the same when a pack gains other entries.
pub(super) fn paths<'e>(
    entries: &'e [Entry],
    parent: &str,
) -> impl Iterator<Item = (&'e Entry, Rc<str>)> {
    let mut counts: HashMap<&str, usize> = HashMap::default();
    entries.iter().map(move |entry| {
        let name = shortened(&entry.name);
        let count = counts.entry(name).or_default();
        *count += 1;
        (entry, format!("{parent}/{name:?}{count}").into())
    })
}

impl<'a> Lowering<'a> {
    pub(super) fn entries(&mut self, entries: &'a [Entry], scope: &Scope) {
        let limits = self.cx.library.limits();
        for (entry, path) in paths(entries, &scope.path) {
            self.entries += 1;
            if self.entries > limits.animations {
                if self.entries == limits.animations + 1 {
                    let what = "the number of animations";
                    (self.cx).report_limit(&entry.place, what, "animations", limits.animations);
                }
                return;
            }
            let (own, weighing) = match &entry.node {
                Node::Clip(clip) => (clip.timing.size, Traits::of(&entry.weight)),
                Node::Controller(it) => (it.own.size, Traits::of(&entry.weight)),
            };
            if !self.has_room(own + weighing.size, &entry.place) {
                continue;
            }
            let mut scope = Scope {
                path,
                is_usual: scope.is_usual && self.usually_holds(entry.weight.as_ref()),
                ..scope.clone()
            };
            scope.weight = self.in_order(weighing, |this| this.weigh(&entry.weight, &scope));
            match &entry.node {
                _ if scope.weight == Outlet::number(0.0) => {}
                Node::Clip(clip) => self.clip(clip, scope, &entry.place),
                Node::Controller(controller) => {
                    self.branch(scope, controller.whole, move |this, scope| {
                        this.controller(controller, entry, scope);
                    });
                }
            }
        }
    }

    /// The scope's weight times another, which is evaluated only where the first is above 0.
    pub(super) fn weigh(&mut self, factor: &Option<Source>, scope: &Scope) -> Outlet {
        let (c, Some(factor)) = (self.c, factor) else {
            return scope.weight;
        };
        let weight = self.get(scope.weight);
        let mut product = || (weight * self.evaluate(factor, scope).number()).max(0.0);
        let product = match factor.expression.is_pure() && !factor.traits.is_irregular {
            true => product(),
            false => c.choose(weight.gt(0.0), product, || c.constant(0.0)),
        };
        self.carry(product)
    }

    /// Lowers a part of the tree. If it is large and may be at rest, even its cheap work is gated.
    pub(super) fn branch(
        &mut self,
        scope: Scope,
        traits: Traits,
        body: impl FnOnce(&mut Self, Scope) + 'a,
    ) {
        match scope.is_usual || self.is_open(scope.weight) || traits.size <= SMALL {
            true => body(self, scope),
            false => self.later(traits, move |this| {
                this.gated(scope.weight, traits, |this| body(this, scope))
            }),
        }
    }

    /// Adds cues to the program's actions, and gives where they are.
    pub(super) fn actions<'c>(
        &mut self,
        cues: impl IntoIterator<Item = &'c Cue>,
        scope: &Scope,
    ) -> std::ops::Range<usize> {
        let first = self.actions.len();
        for cue in cues {
            let action = match cue {
                Cue::Notice(notice) => Action::Notify(notice.clone()),
                Cue::Script(script) => Action::Run(self.aside(|this| {
                    // It may run many times in one step.
                    this.suspect = Some(script.place.clone());
                    this.perform(script, scope);
                })),
            };
            self.actions.push(action);
        }
        first..self.actions.len()
    }
}
