//! A clip's time: delays, loops, and the events that it passes.

use super::builder::Builder;
use super::columns::Stored;
use super::scope::{Locals, Scope};
use crate::ir::compose::{Number, Truth};
use crate::math::Op;
use crate::pack::assets::animation::Ending;
use crate::play::build::curve::count_up_to;
use crate::play::build::{Clock, SHORT_CLOCK};
use crate::play::entities::model::Clip;

/// Where a clip has reached before it starts, so that it passes the events at 0.
const BEFORE_START: f32 = -1.0;

/// The name of the slot in which a clip notes the visit during which it played through.
pub(in crate::play::entities) const PLAYED: &str = "played";

/// The name of the slot for the visit in which it last started.
pub(super) const VISIT: &str = "visit";

/// The slots of one clip in one place. It has only those that it needs.
#[derive(Clone, Copy)]
pub(super) struct ClockSlots {
    pub time: u32,
    /// Unless the pack works the time out by itself.
    sum: Option<Clock>,
    /// The seconds that are left of a delay.
    wait: Option<Clock>,
    played: Option<u32>,
    visit: Option<u32>,
    pub events: Option<EventSlots>,
}

#[derive(Clone, Copy)]
pub(super) struct EventSlots {
    /// The time up to which events have fired.
    pub reached: u32,
    /// For a loop whose time comes from outside, how often that has gone round in all.
    total_laps: Option<u32>,
    /// These three are scratch: whether any event is due, from where, and over how many laps.
    pub gate: u32,
    pub from: u32,
    pub laps: u32,
}

impl ClockSlots {
    /// `state` gives a slot that lasts, by its name and its first value.
    pub fn new(
        b: &mut Builder,
        clip: &Clip,
        scope: &Scope,
        mut state: impl FnMut(&mut Builder, &'static str, f32) -> u32,
    ) -> Self {
        let is_driven = clip
            .update
            .as_ref()
            .is_some_and(|it| !it.summary().reads_anim_time);
        let is_short =
            clip.ending != Ending::Stop && clip.length > 0.0 && clip.length <= SHORT_CLOCK;
        let has_delay = clip.start_delay.is_some() || clip.loop_delay.is_some();
        let (time, is_summed) = (state(b, "time", 0.0), is_summed(b, clip));
        let events = (!clip.events.is_empty()).then(|| EventSlots {
            reached: state(b, "reached", BEFORE_START),
            total_laps: is_driven.then(|| state(b, "laps", 0.0)),
            gate: b.columns.scratch(),
            from: b.columns.scratch(),
            laps: b.columns.scratch(),
        });
        let mut zeroed = |name| state(b, name, 0.0);
        Self {
            time,
            sum: is_summed.then(|| Clock {
                time,
                remainder: zeroed("time lost"),
                second_remainder: (!is_short).then(|| zeroed("time lost again")),
            }),
            wait: has_delay.then(|| Clock {
                time: zeroed("wait"),
                remainder: zeroed("wait lost"),
                second_remainder: Some(zeroed("wait lost again")),
            }),
            played: (scope.counts_finishes && clip.length > 0.0).then(|| zeroed(PLAYED)),
            visit: restarts(clip, scope).then(|| zeroed(VISIT)),
            events,
        }
    }
}

/// Whether a clip has to notice that its state has been entered.
pub(super) fn restarts(clip: &Clip, scope: &Scope) -> bool {
    scope.visit.slot().is_some() || clip.start_delay.is_some()
}

/// Whether each step adds something to a clip's time, as `q.anim_time + q.delta_time * 2` does.
fn is_summed(b: &Builder, clip: &Clip) -> bool {
    let anim_time =
        b.cx.engine
            .registry
            .names()
            .tree
            .find(None, "query.anim_time");
    clip.update.as_ref().is_none_or(|update| {
        update
            .expression()
            .zip(anim_time)
            .is_some_and(|(update, slot)| update.adds_to(slot))
    })
}

/// One clip's clock in one place.
pub(super) struct ClipClock<'c> {
    pub clip: &'c Clip,
    pub slots: ClockSlots,
    pub scope: &'c Scope,
}

/// Where an update has taken a clip.
struct Progress<'a> {
    time: Number<'a>,
    laps: Number<'a>,
}

impl ClipClock<'_> {
    /// Lowers one step of it, and gives the weight with which the clip poses.
    pub fn run(&self, b: &mut Builder) -> Stored {
        let (c, Self { clip, slots, scope }) = (b.c, self);
        if let Some(events) = slots.events {
            [events.gate, events.from, events.laps]
                .into_iter()
                .for_each(|slot| c.set(slot, 0.0));
        }
        if let Some(seen) = slots.visit {
            let visit = b.get(scope.visit);
            c.when(b.get(scope.weight).gt(0.0) & !c.get(seen).eq(visit), || {
                c.set(seen, visit);
                self.rewind(b);
            });
        }
        let stored = b.weigh(&clip.blend_weight, scope);
        let weight = b.get(stored);
        let shows = c.choose(
            weight.gt(0.0),
            || self.advance(b).number(),
            || c.constant(0.0),
        );
        match clip.start_delay.is_some() || self.ends() {
            true => b.carry(weight * shows),
            false => stored,
        }
    }

    /// Whether it adds nothing once it is past its length.
    fn ends(&self) -> bool {
        self.clip.ending == Ending::Stop && self.clip.length > 0.0
    }

    fn rewind(&self, b: &mut Builder) {
        let (c, slots) = (b.c, self.slots);
        match slots.sum {
            Some(sum) => sum.set(c, c.constant(0.0)),
            None => c.set(slots.time, 0.0),
        }
        if let Some(events) = slots.events {
            c.set(events.reached, BEFORE_START);
        }
        if let Some(wait) = slots.wait {
            let delay = self
                .clip
                .start_delay
                .as_ref()
                .map(|it| b.evaluate(it, self.scope).number());
            wait.set(c, delay.unwrap_or(c.constant(0.0)).max(0.0));
        }
    }

    /// Gives whether the clip shows.
    fn advance<'a>(&self, b: &mut Builder<'a>) -> Truth<'a> {
        let (c, clip, slots) = (b.c, self.clip, self.slots);
        let seconds = c.get(b.common.delta_time);
        let wait = slots.wait.map_or(c.constant(0.0), |wait| c.get(wait.time));
        let is_waiting = slots
            .wait
            .map_or(c.constant_truth(false), |_| wait.gt(seconds));
        // A start delay waits at time 0, and a loop's at the last frame.
        let is_resting = wait.gt(0.0) & c.get(slots.time).gt(0.0);
        if let Some(wait) = slots.wait {
            c.set(wait.time, wait.advance(c, -seconds).max(0.0));
        }
        c.when(!is_waiting, || {
            c.set(
                slots.time,
                is_resting.select(clip.loop_start, c.get(slots.time)),
            );
            let time = self.update(b, seconds - wait);
            if let Some(played) = slots.played {
                let visit = b.get(self.scope.visit);
                c.set(played, time.ge(clip.length).select(visit, c.get(played)));
            }
            let progress = self.wrap(b, time);
            c.set(slots.time, progress.time);
            if let Some(events) = slots.events {
                self.note_events(b, events, progress, is_resting);
            }
        });
        match self.ends() {
            true => !is_waiting & c.get(slots.time).le(clip.length),
            false => !is_waiting | is_resting,
        }
    }

    /// The new time, before it is wrapped.
    fn update<'a>(&self, b: &mut Builder<'a>, seconds: Number<'a>) -> Number<'a> {
        // From a time of 0, a sum gives just what it adds.
        let locals = Locals {
            anim_time: self.slots.sum.map(|_| b.c.constant(0.0)),
            ..Locals::default()
        };
        let update = self.clip.update.as_ref();
        let value = update.map_or(seconds, |it| {
            b.evaluate_with(it, self.scope, locals).number()
        });
        self.slots.sum.map_or(value, |sum| sum.advance(b.c, value))
    }

    fn wrap<'a>(&self, b: &mut Builder<'a>, time: Number<'a>) -> Progress<'a> {
        let (c, clip, zero) = (b.c, self.clip, b.c.constant(0.0));
        let (length, start) = (clip.length, clip.loop_start);
        match clip.ending {
            _ if length == 0.0 => return Progress { time, laps: zero },
            Ending::Stop => return Progress { time, laps: zero },
            Ending::Hold => {
                return Progress {
                    time: time.min(length),
                    laps: zero,
                };
            }
            Ending::Loop => {}
        }
        let is_over = time.gt(length);
        let delay = clip.loop_delay.as_ref().map_or(zero, |delay| {
            c.choose(
                is_over,
                || b.evaluate(delay, self.scope).number().max(0.0),
                || zero,
            )
        });
        let period = delay + (length - start);
        let laps = (is_over | time.lt(0.0)).select(((time - start) / period).map(Op::Floor), 0.0);
        let phase = time - laps * period;
        if let Some(wait) = self.slots.wait.filter(|_| clip.loop_delay.is_some()) {
            wait.set(
                c,
                phase
                    .gt(length)
                    .select((period + start - phase).max(0.0), 0.0),
            );
        }
        let time = phase.clamp(0.0, length);
        Progress { time, laps }
    }

    fn note_events<'a>(
        &self,
        b: &Builder<'a>,
        slots: EventSlots,
        progress: Progress<'a>,
        has_rested: Truth<'a>,
    ) {
        let (c, clip, from) = (b.c, self.clip, b.c.get(slots.reached));
        let to = match clip.length > 0.0 {
            true => progress.time.min(clip.length),
            false => progress.time,
        };
        let laps = match slots.total_laps {
            None => progress.laps + has_rested.number(),
            Some(total) => {
                let laps = from.lt(0.0).select(0.0, progress.laps - c.get(total));
                c.set(total, progress.laps);
                laps
            }
        };
        let [before, after] = [from, to].map(|time| count_up_to(c, &clip.event_times, time));
        c.set(
            slots.gate,
            (laps.gt(0.0) | (laps.eq(0.0) & before.lt(after))).number(),
        );
        c.set(slots.from, from);
        c.set(slots.laps, laps);
        c.set(slots.reached, to);
    }
}
