//! A clip's time: delays, loops, and the events that it passes.

use super::Lowering;
use super::answers::Scope;
use super::staging::USUAL;
use crate::ir::compose::{Number, Truth};
use crate::math::Op;
use crate::pack::Place;
use crate::play::build::curve::count_up_to;
use crate::play::entities::model::clip::{Clip, Ending};
use crate::play::entities::program::{Outlet, Step, Timeline};
use crate::value::cell::Cell;

/// Where a clip has reached before it starts, so that it passes the events at 0.
const BEFORE_START: f32 = -1.0;

/// The slots of one clip in one place. It has only those that it needs.
#[derive(Clone, Copy)]
struct Dials {
    time: u32,
    /// The seconds that are left of a delay.
    wait: Option<u32>,
    /// The visit during which it last played through.
    played: Option<u32>,
    events: Option<EventDials>,
}

#[derive(Clone, Copy)]
struct EventDials {
    /// The time up to which events have fired.
    reached: u32,
    /// For a loop whose time comes from outside, how often that has gone round.
    laps: Option<u32>,
    gate: u32,
    from: u32,
    wraps: u32,
}

/// Where an update has taken a clip.
struct Progress<'a> {
    time: Number<'a>,
    laps: Number<'a>,
}

impl<'a> Lowering<'a> {
    pub(super) fn clip(&mut self, clip: &'a Clip, mut scope: Scope, place: &'a Place) {
        scope.anim_time = None;
        if clip.timing.has_memory {
            let dials = self.dials(clip, &scope);
            scope.anim_time = Some(dials.time);
            scope.weight = self.in_order(clip.timing, |this| this.run_clock(clip, dials, &scope));
            if let Some(events) = dials.events {
                self.timeline(clip, events, &scope, place);
            }
        } else {
            scope.weight =
                self.in_order(clip.timing, |this| this.weigh(&clip.blend_weight, &scope));
        }
        let is_usual = scope.is_usual && self.usually_holds(clip.blend_weight.as_ref());
        let gate = match is_usual && clip.posing.size <= USUAL && !clip.posing.is_irregular {
            true => Outlet::number(1.0),
            false => scope.weight,
        };
        self.later(clip.posing, move |this| {
            if this.has_room(clip.posing.size, place) {
                this.gated(gate, clip.posing, |this| this.pose(clip, &scope));
            }
        });
    }

    /// The column in which a clip notes the visit during which it played through.
    pub(super) fn played(&mut self, clip: &Clip, path: &str) -> Option<u32> {
        (clip.length > 0.0).then(|| self.state(path, "played"))
    }

    fn dials(&mut self, clip: &Clip, scope: &Scope) -> Dials {
        let path = &scope.path;
        let has_delay = clip.start_delay.is_some() || clip.loop_delay.is_some();
        let is_driven = (clip.update.as_ref()).is_some_and(|it| !it.traits.reads_anim_time);
        Dials {
            time: self.state(path, "time"),
            wait: has_delay.then(|| self.state(path, "wait")),
            played: (scope.counts_finishes.then(|| self.played(clip, path))).flatten(),
            events: (!clip.cues.is_empty()).then(|| EventDials {
                reached: self.named(path, "reached", Cell::from(BEFORE_START)),
                laps: is_driven.then(|| self.state(path, "laps")),
                gate: self.scratch(),
                from: self.scratch(),
                wraps: self.scratch(),
            }),
        }
    }

    /// Gives the weight with which the clip poses.
    fn run_clock(&mut self, clip: &Clip, dials: Dials, scope: &Scope) -> Outlet {
        let c = self.c;
        if let Some(events) = dials.events {
            for slot in [events.gate, events.from, events.wraps] {
                c.set(slot, 0.0);
            }
        }
        if scope.visit.slot().is_some() || clip.start_delay.is_some() {
            let (seen, visit) = (self.state(&scope.path, "visit"), self.get(scope.visit));
            c.when(
                self.get(scope.weight).gt(0.0) & !c.get(seen).eq(visit),
                || {
                    c.set(seen, visit);
                    self.rewind(clip, dials, scope);
                },
            );
        }
        let outlet = self.weigh(&clip.blend_weight, scope);
        let weight = self.get(outlet);
        let advance = || self.advance(clip, dials, scope).number();
        let shows = c.choose(weight.gt(0.0), advance, || c.constant(0.0));
        match clip.start_delay.is_some() || (clip.ending == Ending::Stop && clip.length > 0.0) {
            true => self.carry(weight * shows),
            false => outlet,
        }
    }

    fn rewind(&mut self, clip: &Clip, dials: Dials, scope: &Scope) {
        let c = self.c;
        c.set(dials.time, 0.0);
        if let Some(events) = dials.events {
            c.set(events.reached, BEFORE_START);
        }
        if let Some(wait) = dials.wait {
            let delay = (clip.start_delay.as_ref()).map(|it| self.evaluate(it, scope).number());
            c.set(wait, delay.unwrap_or(c.constant(0.0)).max(0.0));
        }
    }

    /// Gives whether the clip shows.
    fn advance(&mut self, clip: &Clip, dials: Dials, scope: &Scope) -> Truth<'a> {
        let c = self.c;
        let seconds = c.get(self.clock.delta_time);
        let wait = dials.wait.map_or(c.constant(0.0), |wait| c.get(wait));
        let is_waiting = (dials.wait).map_or(c.constant_truth(false), |_| wait.gt(seconds));
        // A start delay waits at time 0, and a loop's at the last frame.
        let is_resting = wait.gt(0.0) & c.get(dials.time).gt(0.0);
        if let Some(slot) = dials.wait {
            c.set(slot, (wait - seconds).max(0.0));
        }
        c.when(!is_waiting, || {
            c.set(dials.time, is_resting.select(0.0, c.get(dials.time)));
            let time = match &clip.update {
                Some(update) => self.evaluate(update, scope).number(),
                None => c.get(dials.time) + (seconds - wait),
            };
            if let Some(played) = dials.played {
                let visit = self.get(scope.visit);
                c.set(played, time.ge(clip.length).select(visit, c.get(played)));
            }
            let progress = self.wrap(clip, time, dials, scope);
            c.set(dials.time, progress.time);
            if let Some(events) = dials.events {
                self.note_events(clip, events, progress, is_resting);
            }
        });
        match clip.ending == Ending::Stop && clip.length > 0.0 {
            true => !is_waiting & c.get(dials.time).le(clip.length),
            false => !is_waiting | is_resting,
        }
    }

    fn wrap(&mut self, clip: &Clip, time: Number<'a>, dials: Dials, scope: &Scope) -> Progress<'a> {
        let (c, length) = (self.c, clip.length);
        let laps = c.constant(0.0);
        match clip.ending {
            _ if length == 0.0 => Progress { time, laps },
            Ending::Stop => Progress { time, laps },
            Ending::Hold => Progress {
                time: time.min(length),
                laps,
            },
            Ending::Loop => {
                let is_over = time.gt(length);
                let delay = clip.loop_delay.as_ref().map_or(laps, |delay| {
                    let delay = || self.evaluate(delay, scope).number().max(0.0);
                    c.choose(is_over, delay, || laps)
                });
                let period = delay + length;
                let laps = (is_over | time.lt(0.0)).select((time / period).map(Op::Floor), 0.0);
                let phase = time - laps * period;
                if let Some(wait) = dials.wait.filter(|_| clip.loop_delay.is_some()) {
                    c.set(
                        wait,
                        phase.gt(length).select((period - phase).max(0.0), 0.0),
                    );
                }
                let time = phase.clamp(0.0, length);
                Progress { time, laps }
            }
        }
    }

    fn note_events(
        &self,
        clip: &Clip,
        events: EventDials,
        Progress { time, laps }: Progress<'a>,
        has_rested: Truth<'a>,
    ) {
        let (c, from) = (self.c, self.c.get(events.reached));
        let to = if clip.length > 0.0 {
            time.min(clip.length)
        } else {
            time
        };
        let wraps = match events.laps {
            None => laps + has_rested.number(),
            Some(slot) => {
                let wraps = from.lt(0.0).select(0.0, laps - c.get(slot));
                c.set(slot, laps);
                wraps
            }
        };
        let times = clip.cue_times();
        let passes_one = count_up_to(c, &times, from).lt(count_up_to(c, &times, to));
        c.set(
            events.gate,
            (wraps.gt(0.0) | (wraps.eq(0.0) & passes_one)).number(),
        );
        c.set(events.from, from);
        c.set(events.wraps, wraps);
        c.set(events.reached, to);
    }

    fn timeline(&mut self, clip: &Clip, events: EventDials, scope: &Scope, place: &Place) {
        let times = clip.cue_times();
        let cues = clip.cues.iter().take(times.len()).map(|(_, cue)| cue);
        let first = self.actions(cues, scope).start;
        let (gate, timeline) = (events.gate, self.timelines.len());
        self.exported.extend([gate, events.from, events.wraps]);
        self.timelines.push(Timeline {
            times,
            first,
            journey: [events.from, events.wraps, events.reached],
            place: place.clone(),
        });
        self.step(Step::Pass { gate, timeline });
    }
}

impl Clip {
    /// Of the cues that its time can reach.
    fn cue_times(&self) -> Vec<f32> {
        let times = self.cues.iter().map(|&(time, _)| time);
        (times.filter(|&time| self.length == 0.0 || time <= self.length)).collect()
    }
}
