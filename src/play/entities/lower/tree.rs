//! The tree of animations: lists of entries, each with its weight, and the controllers among them.
//!
//! Weights, clocks and transitions are cheap, and most clips are at rest at any time. So posing
//! waits for as long as no assignment could tell, which keeps the cheap work in one function.

use std::mem;

use super::builder::{Builder, SMALL};
use super::clip::{self, own_slot};
use super::clips::Clips;
use super::columns::Stored;
use super::hot_path;
use super::machine::{FINISHED, FadeSlots, MachineSlots, VISITS, finished, numbered};
use super::machines::Machines;
use super::pose::Pose;
use super::schedule::{Block, Work};
use super::scope::{Scope, paths};
use crate::ir::compose::Number;
use crate::pack::Place;
use crate::play::entities::model::{Clip, Controller, Entry, Node, Summary};
use crate::play::entities::program::{Fade, Gated, ShortestPath, Step};

/// A clip that most entities probably play runs without a gate, up to this many instructions.
const HOT: usize = 1000;

type Job<'t, 'a> = Box<dyn FnOnce(&mut Tree<'t, 'a>) + 'a>;

pub(super) struct Tree<'t, 'a> {
    b: &'t mut Builder<'a>,
    pose: Pose<'a>,
    clips: Clips,
    machines: Machines<'a>,
    /// The posing that waits, and what its expressions do.
    waiting: Vec<Job<'t, 'a>>,
    waiting_summary: Summary,
    /// How many entries have been lowered.
    entries: usize,
}

impl<'t, 'a> Tree<'t, 'a> {
    /// Lowers `animate`, and gives back the clips and the machines.
    pub fn lower(
        b: &'t mut Builder<'a>,
        pose: Pose<'a>,
        machines: Machines<'a>,
        animate: &'a [Entry],
    ) -> (Clips, Machines<'a>) {
        let mut tree = Self {
            clips: Clips::new(animate, b.cx.library.limits().animations),
            b,
            pose,
            machines,
            waiting: Vec::new(),
            waiting_summary: Summary::default(),
            entries: 0,
        };
        tree.entries(animate, &Scope::default());
        tree.flush();
        (tree.clips, tree.machines)
    }

    fn entries(&mut self, entries: &'a [Entry], scope: &Scope) {
        let (cx, limit) = (self.b.cx, self.b.cx.library.limits().animations);
        for (entry, path) in paths(entries, &scope.path) {
            let (weighing, place) = (Summary::of(&entry.weight), &entry.name.place);
            self.entries += 1;
            if self.entries > limit {
                return cx.report_limit(place, "the number of animations", "animations", limit);
            }
            if !self.b.has_room(weighing, place) {
                continue;
            }
            let mut scope = Scope {
                path,
                is_hot: scope.is_hot && hot_path::holds(cx, entry.weight.as_ref()),
                ..scope.clone()
            };
            self.keep_order(weighing);
            scope.weight = self
                .b
                .isolated(weighing, |b| b.weigh(&entry.weight, &scope));
            match &entry.node {
                _ if scope.weight == Stored::ZERO => {}
                Node::Clip(clip) if self.clips.is_routine(clip) => self.call(clip, scope, place),
                Node::Clip(clip) => self.inline(clip, scope, place),
                Node::Controller(it) => self.branch(scope, it.whole, place, move |this, scope| {
                    this.controller(it, entry, scope);
                }),
            }
        }
    }

    fn inline(&mut self, clip: &'a Clip, scope: Scope, place: &'a Place) {
        if !self.b.has_room(clip.timing, place) {
            return;
        }
        self.keep_order(clip.timing);
        let (path, first_action) = (scope.path.clone(), self.clips.first_action(self.b, clip));
        let state = |b: &mut Builder, name, initial| own_slot(b, &path, name, initial);
        let scope = clip::timing(self.b, clip, scope, first_action, state);
        let is_hot = scope.is_hot && hot_path::holds(self.b.cx, clip.blend_weight.as_ref());
        let summary = clip.posing;
        let gate = match is_hot && summary.size <= HOT && !summary.is_irregular {
            true => Stored::ONE,
            false => scope.weight,
        };
        self.later(clip.posing, move |this| {
            let open = this.b.begin_gate(gate, summary);
            // A table is sampled, and paid for, only where its weight is above 0.
            let sampling = if this.b.is_open(scope.weight) {
                clip.sampling_work()
            } else {
                0
            };
            let work = clip.posing.work.saturating_add(sampling);
            if this.b.has_room(
                Summary {
                    work,
                    ..clip.posing
                },
                place,
            ) {
                this.pose.apply(this.b, clip, &scope);
            }
            this.b.end_gate(open, Some(place));
        });
    }

    fn call(&mut self, clip: &'a Clip, scope: Scope, place: &'a Place) {
        let whole = clip.timing + clip.posing;
        self.later(whole, move |Self { b, pose, clips, .. }| {
            let cost = Summary {
                size: clips.size_of_call(clip),
                work: whole.work.saturating_add(clip.sampling_work()),
                ..whole
            };
            b.gated(scope.weight, Summary::sized(usize::MAX), place, |b| {
                if b.has_room(cost, place) {
                    clips.call(b, pose, clip, &scope);
                }
            });
        });
    }

    fn controller(&mut self, controller: &'a Controller, entry: &'a Entry, mut outer: Scope) {
        let (limit, place) = (
            self.b.cx.library.limits().controller_depth,
            &entry.name.place,
        );
        if self.machines.depth(&outer) >= limit {
            return self.b.cx.report_limit(
                place,
                "the nesting of controllers",
                "controller_depth",
                limit,
            );
        }
        if controller.states.is_empty() || !self.b.has_room(controller.own, place) {
            return;
        }
        let (index, mut requested) = (self.machines.add(self.b, controller, entry, &outer), None);
        if self.machines.is_hooked(controller) {
            self.flush();
            let (weight, next) = self.machines.hook(self.b, index, &outer);
            (outer.weight, requested) = (weight, Some(next));
        }
        let (state, scope) = if controller.own.has_memory {
            let slots = MachineSlots::new(self.b, controller, index, &outer);
            self.machines.bind(self.b, &slots, &outer);
            self.keep_order(controller.own);
            self.b
                .isolated(controller.own, |b| slots.run(b, &outer, requested));
            let found = (Stored::Slot(slots.state), slots.scope.clone());
            match slots.fade {
                Some(fade) => self.later(controller.whole, move |it| it.fade(&slots, fade, place)),
                None => self.states(&slots, self.b.c.get(slots.state), self.b.get(outer.weight)),
            }
            found
        } else {
            self.state(controller, index, controller.initial, outer.clone());
            (
                Stored::number(controller.initial as f32 + 1.0),
                outer.clone(),
            )
        };
        if outer.counts_finishes && controller.whole.can_finish {
            self.later(Summary::default(), move |Self { b, .. }| {
                let (c, both, visit) = (
                    b.c,
                    finished(b, controller, state, &scope),
                    b.get(outer.visit),
                );
                let slots = FINISHED.map(|name| b.columns.state(&outer.path, name));
                c.when(b.get(outer.weight).gt(0.0), || {
                    slots
                        .into_iter()
                        .zip(both)
                        .for_each(|(slot, it)| c.set(slot, it.select(visit, 0.0)));
                });
            });
        }
    }

    /// Plays the state whose number is `current`.
    fn states(&mut self, slots: &MachineSlots<'a>, current: Number<'a>, weight: Number<'a>) {
        let (controller, machine) = (slots.controller, slots.index);
        let playing = numbered(&controller.states).filter(|(_, state)| !state.entries.is_empty());
        // All weights come first, since a state may end the function that these values are in.
        let weights: Vec<(usize, Stored)> = playing
            .map(|(number, _)| {
                (
                    number as usize - 1,
                    self.b.carry(current.eq(number).select(weight, 0.0)),
                )
            })
            .collect();
        let hot = slots
            .scope
            .is_hot
            .then(|| hot_path::state(self.b.cx, controller));
        for (index, weight) in weights {
            let scope = Scope {
                weight,
                is_hot: hot == Some(index),
                ..slots.scope.clone()
            };
            let state = &controller.states[index];
            let summary = state.entries.iter().map(Entry::summary).sum();
            self.branch(scope, summary, &state.name.place, move |this, scope| {
                this.state(controller, machine, index, scope);
            });
        }
    }

    fn state(&mut self, controller: &'a Controller, machine: usize, index: usize, scope: Scope) {
        let state = &controller.states[index];
        let scope = Scope {
            path: scope.state_path(state),
            parent: Some((machine, index)),
            ..scope
        };
        self.entries(&state.entries, &scope);
    }

    /// The old state must be applied first, whichever it is. So the states' steps run twice while
    /// any entity fades: once for the states that were left, and once for those that were entered.
    fn fade(&mut self, slots: &MachineSlots<'a>, fade: FadeSlots, place: &Place) {
        let (c, is_old, first_changed) =
            (self.b.c, self.b.columns.scratch(), self.pose.changed.len());
        let Block { gate, is_gated, .. } = self.b.schedule.block;
        let outer = self.b.schedule.begin(gate, is_gated);
        let (plays_old, share) = (c.get(is_old).gt(0.0), c.get(fade.share));
        let is_apart = fade
            .is_apart
            .map_or(c.constant_truth(false), |slot| c.get(slot).gt(0.0));
        let share = is_apart.select(1.0, plays_old.select(share, 1.0 - share));
        let (weight, mut slots) = (self.b.get(slots.scope.weight) * share, slots.clone());
        if let Some(visit) = slots.scope.visits.map(|slot| c.get(slot)) {
            let earlier = visit.gt(1.0).select(visit - 1.0, VISITS);
            slots.scope.visit = self.b.carry(plays_old.select(earlier, visit));
        }
        self.states(
            &slots,
            plays_old.select(c.get(fade.left), c.get(slots.state)),
            weight,
        );
        self.flush();
        let Block { steps, work, .. } = self.b.schedule.end(outer);
        let shortest_path = fade
            .is_apart
            .map(|gate| self.shortest_path(gate, first_changed));
        let mixing = shortest_path
            .as_ref()
            .map_or(0, |it| 32 * it.channels.len());
        let states = Gated {
            gate: self.b.columns.column(fade.share),
            steps,
            work: work.direct.saturating_add(mixing),
            place: place.clone(),
        };
        let work = work
            + Work {
                direct: 4,
                most: work.most.saturating_add(mixing),
            };
        let is_old = self.b.columns.column(is_old);
        self.b.schedule.step(
            Step::Fade(Box::new(Fade {
                states,
                is_old,
                shortest_path,
            })),
            work,
        );
    }

    fn shortest_path(&mut self, gate: u32, first_changed: usize) -> ShortestPath {
        let mut changed = self.pose.changed.split_off(first_changed);
        changed.sort_unstable();
        changed.dedup();
        self.pose.changed.extend(&changed);
        changed.retain(|channel| channel.property().is_some());
        self.b.schedule.charge(changed.len());
        let columns = &mut self.b.columns;
        let with_columns = |channel| {
            let (own, spare) = (self.pose.slot(channel)?, columns.scratch());
            Some((channel, columns.column(own), columns.column(spare)))
        };
        ShortestPath {
            channels: changed.into_iter().filter_map(with_columns).collect(),
            gate: self.b.columns.column(gate),
        }
    }

    /// Lowers a part of the tree. If it is large and may be at rest, even its cheap work is gated.
    fn branch(
        &mut self,
        scope: Scope,
        summary: Summary,
        place: &'a Place,
        body: impl FnOnce(&mut Self, Scope) + 'a,
    ) {
        if scope.is_hot || self.b.is_open(scope.weight) || summary.size <= SMALL {
            return body(self, scope);
        }
        self.later(summary, move |this| {
            let open = this.b.begin_gate(scope.weight, summary);
            body(this, scope);
            this.flush();
            this.b.end_gate(open, Some(place));
        });
    }

    /// Lowers what is waiting, if it or the code that comes next assigns a variable.
    fn keep_order(&mut self, next: Summary) {
        if next.assigns || self.waiting_summary.assigns {
            self.flush();
        }
    }

    fn later(&mut self, summary: Summary, job: impl FnOnce(&mut Self) + 'a) {
        self.waiting_summary = self.waiting_summary + summary;
        self.waiting.push(Box::new(job));
    }

    fn flush(&mut self) {
        self.waiting_summary = Summary::default();
        for job in mem::take(&mut self.waiting) {
            job(self);
            // A job's own jobs come before the next.
            self.flush();
        }
    }
}
