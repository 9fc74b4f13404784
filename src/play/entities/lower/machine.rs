//! A controller in one place: entering, leaving and fading its states.

use super::builder::Builder;
use super::clock::PLAYED;
use super::columns::Stored;
use super::schedule::Work;
use super::scope::{Scope, paths};
use crate::ir::compose::{Composer, Number, Truth};
use crate::pack::assets::Keyed;
use crate::play::build::curve::ramp;
use crate::play::build::{Clock, SHORT_CLOCK};
use crate::play::entities::model::{Controller, Entry, Node, State, Summary};
use crate::play::entities::program::{SKIPS_EXIT, Step};

/// Visits are counted from 1 to this and round again, since an `f32` cannot count for ever.
pub(super) const VISITS: f32 = 8_000_000.0;

/// The names of the slots in which a nested controller notes the visit during which all of its
/// clips had played through, and any.
pub(super) const FINISHED: [&str; 2] = ["all finished", "any finished"];

/// The slots of a controller that has to remember anything.
#[derive(Clone)]
pub(super) struct MachineSlots<'a> {
    pub controller: &'a Controller,
    /// Its index among the code's machines.
    pub index: usize,
    /// With the controller's own visit and times.
    pub scope: Scope,
    pub state: u32,
    time: Option<Clock>,
    /// The visit of the state around it in which it last ran.
    pub outer_visit: Option<u32>,
    pub fade: Option<FadeSlots>,
}

#[derive(Clone, Copy)]
pub(super) struct FadeSlots {
    /// The number of the state that is fading out, or 0.
    pub left: u32,
    /// The seconds since it was left.
    since: Clock,
    /// Its weight in this frame, which is 0 for an entity that does not fade or does not play.
    pub share: u32,
    /// Above 0 where it takes the shortest path, if any state does.
    pub is_apart: Option<u32>,
}

/// States count from 1, which leaves 0 for none.
pub(super) fn numbered(states: &[State]) -> impl Iterator<Item = (f32, &State)> {
    states
        .iter()
        .enumerate()
        .map(|(index, state)| (index as f32 + 1.0, state))
}

/// Straight lines through sorted points, of which there is at least one, and level beyond them.
fn piecewise<'c>(c: &'c Composer, points: &[Keyed<f32>], x: Number<'c>) -> Number<'c> {
    let stops = points
        .iter()
        .map(|point| (point.key, [c.constant(point.value)]));
    ramp(c, &Vec::from_iter(stops), x)[0]
}

impl<'a> MachineSlots<'a> {
    pub fn new(b: &mut Builder, controller: &'a Controller, index: usize, outer: &Scope) -> Self {
        let (columns, path, whole) = (&mut b.columns, &*outer.path, controller.whole);
        let entries = || controller.states.iter().flat_map(|state| &state.entries);
        let played: Summary = entries().map(Entry::summary).sum();
        let weights = Summary::of(entries().flat_map(|entry| &entry.weight));
        let needs_time = whole.reads_state_time || (controller.own + weights).reads_anim_time;
        let visits = played.has_memory.then(|| columns.state(path, "visits"));
        let time = needs_time.then(|| Clock {
            time: columns.state(path, "time"),
            remainder: columns.state(path, "time lost"),
            second_remainder: Some(columns.state(path, "time lost again")),
        });
        let fading = || {
            controller
                .states
                .iter()
                .filter(|it| !it.fade.is_empty() && !it.transitions.is_empty())
        };
        let fade = fading().next().map(|_| FadeSlots {
            left: columns.state(path, "left"),
            since: Clock {
                time: columns.state(path, "since"),
                remainder: columns.state(path, "since lost"),
                second_remainder: fading()
                    .any(|it| it.fade.iter().any(|point| point.key > SHORT_CLOCK))
                    .then(|| columns.state(path, "since lost again")),
            },
            share: columns.scratch(),
            is_apart: fading()
                .any(|it| it.takes_shortest_path)
                .then(|| columns.scratch()),
        });
        let scope = Scope {
            visit: visits.map_or(Stored::ONE, Stored::Slot),
            visits,
            state_time: time.map(|clock| clock.time),
            finished: whole
                .reads_finished
                .then(|| [(); 2].map(|()| columns.scratch())),
            counts_finishes: whole.reads_finished || outer.counts_finishes,
            ..outer.clone()
        };
        Self {
            controller,
            index,
            scope,
            state: columns.state(path, "state"),
            time,
            outer_visit: outer.visits.map(|_| columns.state(path, "visit")),
            fade,
        }
    }

    /// Lowers one step of it, short of playing its states. `requested` is the slot of a state that
    /// the server wants it to start in.
    pub fn run(&self, b: &mut Builder<'a>, outer: &Scope, requested: Option<u32>) {
        let has_started = self.start(b, outer, requested);
        self.update(b, has_started);
    }

    /// Gives whether it has started in this frame, if anything depends on that.
    fn start(&self, b: &mut Builder<'a>, outer: &Scope, requested: Option<u32>) -> Stored {
        let (c, is_active) = (b.c, b.get(outer.weight).gt(0.0));
        let mut is_fresh = c.get(self.state).eq(0.0);
        if let Some(seen) = self.outer_visit {
            let visit = b.get(outer.visit);
            is_fresh = is_fresh | !c.get(seen).eq(visit);
            c.set(seen, is_active.select(visit, c.get(seen)));
        }
        let (starts, mut first) = (
            is_active & is_fresh,
            c.constant(self.controller.initial as f32 + 1.0),
        );
        if let Some(fade) = self.fade {
            c.when(starts, || c.set(fade.left, 0.0));
        }
        if let Some(slot) = requested {
            first = c.get(slot).gt(0.0).select(c.get(slot), first);
            c.when(starts, || c.set(slot, 0.0));
        }
        let has_started = match self.controller.skips_first_exit && self.has_exits() {
            true => b.carry(starts.number()),
            false => Stored::ZERO,
        };
        self.enter(b, starts.select(first, 0.0));
        has_started
    }

    fn has_exits(&self) -> bool {
        self.controller
            .states
            .iter()
            .any(|state| !state.on_exit.is_empty())
    }

    /// Enters a state wherever `next` is not 0.
    fn enter(&self, b: &mut Builder<'a>, next: Number<'a>) {
        let c = b.c;
        c.when(next.gt(0.0), || {
            c.set(self.state, next);
            if let Some(visits) = self.scope.visits {
                let visit = c.get(visits);
                c.set(visits, visit.lt(VISITS).select(visit + 1.0, 1.0));
            }
            if let Some(time) = self.time {
                time.set(c, c.constant(0.0));
            }
        });
        if self
            .controller
            .states
            .iter()
            .any(|state| !state.on_entry.is_empty())
        {
            let gate = b.columns.scratch();
            c.set(gate, next);
            self.check_finished(b);
            let (gate, machine) = (b.columns.column(gate), self.index);
            b.schedule.step(Step::Enter { gate, machine }, Work::of(4));
        }
    }

    fn update(&self, b: &mut Builder<'a>, has_started: Stored) {
        let (c, scope) = (b.c, &self.scope);
        let is_active = b.get(scope.weight).gt(0.0);
        if let Some(time) = self.time {
            c.when(is_active, || time.tick(c, c.get(b.common.delta_time)));
        }
        self.check_finished(b);
        self.set_variables(b, is_active);
        let next = b.columns.scratch();
        c.set(next, 0.0);
        let current = is_active.select(c.get(self.state), 0.0);
        for (number, state) in numbered(&self.controller.states) {
            for (target, condition) in &state.transitions {
                c.when(current.eq(number) & c.get(next).eq(0.0), || {
                    let holds = b.evaluate(condition, scope).is_true();
                    c.set(next, holds.select(*target as f32 + 1.0, 0.0));
                });
            }
        }
        if self.has_exits() || self.controller.whole.starts_particles {
            let (gate, how) = (
                b.columns.scratch(),
                b.get(has_started).gt(0.0).select(SKIPS_EXIT, 1.0),
            );
            c.set(gate, c.get(next).gt(0.0).select(how, 0.0));
            let (gate, machine) = (b.columns.column(gate), self.index);
            b.schedule.step(Step::Leave { gate, machine }, Work::of(4));
        }
        if let Some(fade) = self.fade {
            self.update_fade(b, fade, c.get(next));
        }
        self.enter(b, c.get(next));
        // The new state's clips play in this frame, and their weights read its variables.
        self.set_variables(b, c.get(next).gt(0.0));
    }

    /// Comes just before the switch to `next`.
    fn update_fade(&self, b: &Builder<'a>, slots: FadeSlots, next: Number<'a>) {
        let c = b.c;
        [slots.share]
            .into_iter()
            .chain(slots.is_apart)
            .for_each(|slot| c.set(slot, 0.0));
        c.when(b.get(self.scope.weight).gt(0.0), || {
            // A state cannot fade into itself, since its clips have one time each.
            let (state, switches) = (c.get(self.state), next.gt(0.0));
            let left = switches.select(next.eq(state).select(0.0, state), c.get(slots.left));
            c.when(switches, || slots.since.set(c, c.constant(0.0)));
            let since = slots.since.advance(c, c.get(b.common.delta_time));
            let (mut share, mut lasts) = (c.constant(0.0), c.constant_truth(false));
            let mut is_apart = lasts;
            for (number, state) in numbered(&self.controller.states) {
                if let Some(end) = state.fade.last() {
                    let fades = left.eq(number) & since.lt(end.key);
                    share = fades.select(piecewise(c, &state.fade, since), share);
                    lasts = lasts | fades;
                    is_apart = is_apart | (fades & c.constant_truth(state.takes_shortest_path));
                }
            }
            c.set(slots.left, lasts.select(left, 0.0));
            c.set(slots.since.time, lasts.select(since, 0.0));
            c.set(slots.share, share.clamp(0.0, 1.0));
            slots
                .is_apart
                .inspect(|&slot| c.set(slot, (is_apart & share.gt(0.0)).number()));
        });
    }

    fn set_variables(&self, b: &mut Builder<'a>, applies: Truth<'a>) {
        let c = b.c;
        for (number, state) in numbered(&self.controller.states) {
            for variable in &state.variables {
                c.when(applies & c.get(self.state).eq(number), || {
                    let input = b.evaluate(&variable.input, &self.scope).number();
                    match &variable.curve[..] {
                        [] => c.set(variable.slot, input),
                        curve => c.set(variable.slot, piecewise(c, curve, input)),
                    }
                });
            }
        }
    }

    fn check_finished(&self, b: &mut Builder<'a>) {
        if let Some(slots) = self.scope.finished {
            let both = finished(b, self.controller, Stored::Slot(self.state), &self.scope);
            slots
                .into_iter()
                .zip(both)
                .for_each(|(slot, it)| b.c.set(slot, it.number()));
        }
    }
}

/// Whether all the clips of a controller's state have played through, and whether any has. Those of
/// nested controllers count too. A clip that has no length is left out, since it never ends.
pub(super) fn finished<'a>(
    b: &mut Builder<'a>,
    controller: &Controller,
    state: Stored,
    scope: &Scope,
) -> [Truth<'a>; 2] {
    let (c, current, visit) = (b.c, b.get(state), b.get(scope.visit));
    let (mut all, mut any) = (c.constant_truth(true), c.constant_truth(false));
    for (number, state) in numbered(&controller.states) {
        let path = scope.state_path(state);
        for (entry, path) in paths(&state.entries, &path).filter(|it| it.0.summary().can_finish) {
            let names = match entry.node {
                Node::Clip(_) => [PLAYED; 2],
                Node::Controller(_) => FINISHED,
            };
            let [all_own, any_own] =
                names.map(|name| c.get(b.columns.state(&path, name)).eq(visit));
            all = all & (all_own | !current.eq(number));
            any = any | any_own;
        }
    }
    [all, any]
}
