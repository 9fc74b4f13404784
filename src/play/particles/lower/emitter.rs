//! An emitter's passes: its creation, the start of each loop, and its clock.

use super::code::Code;
use crate::ir::compose::{Number, Truth};
use crate::math::Op;
use crate::pack::assets::Term;
use crate::pack::assets::effect::{Lifetime, Rate};
use crate::play::particles::rules::{Cap, DEFAULT_CAP};
use crate::play::particles::slots::signal;

/// Times are sums of rounded steps. One that is within this share of a step has been reached.
const TIME_SLACK: f32 = 1.0 / 64.0;
/// Likewise for a steady rate's sum, in particles.
const COUNT_SLACK: f32 = 1.0 / 1024.0;

impl<'a> Code<'a> {
    /// Starts a loop's clock, keeping the time by which the last loop overran.
    pub fn start(self) {
        let (c, slots, clock) = (self.c, self.slots, self.slots.emitter_clock);
        if let Lifetime::Looping { .. } = self.effect.emitter.lifetime {
            let period = c.get(slots.period);
            let overrun = c.get(clock.time) - period;
            let overrun = overrun.lt(period).select(overrun, 0.0);
            c.set(clock.time, overrun.max(0.0));
            c.set(slots.head_start, overrun.max(0.0));
            // A loop may end a little early, and the next then owes that time.
            c.set(clock.remainder, c.get(clock.remainder) + overrun.min(0.0));
        }
        self.randomise(slots.emitter_randoms);
        self.set_period();
    }

    pub fn begin(self) {
        let (c, slots, emitter) = (self.c, self.slots, &self.effect.emitter);
        self.set_curves();
        let is_active = match (&emitter.lifetime, &emitter.rate) {
            (Lifetime::Expression { activation, .. }, Rate::Instant { .. }) => {
                self.truth(activation, true)
            }
            _ => c.constant_truth(true),
        };
        c.set(slots.was_active, is_active.number());
        match &emitter.rate {
            Rate::Instant { num_particles } => {
                c.set(slots.count, self.burst(num_particles, is_active))
            }
            _ => self.set_max_particles(),
        }
    }

    fn set_period(self) {
        let (active_time, sleep_time) = match &self.effect.emitter.lifetime {
            Lifetime::Expression { .. } => return,
            Lifetime::Once { active_time } => (active_time, &None),
            Lifetime::Looping {
                active_time,
                sleep_time,
            } => (active_time, sleep_time),
        };
        let active = self.number(active_time, 10.0);
        self.c.set(self.slots.emitter_lifetime, active);
        let sleep = self.number(sleep_time, 0.0).max(0.0);
        self.c.set(self.slots.period, active + sleep);
    }

    pub fn set_max_particles(self) {
        if let Cap::Computed(most) = Cap::of(&self.effect.emitter.rate) {
            self.c
                .set(self.slots.max_particles, self.number(most, DEFAULT_CAP));
        }
    }

    fn burst(self, count: &Option<Term>, is_now: Truth<'a>) -> Number<'a> {
        let count = || self.number(count, 10.0).map(Op::Round);
        self.c.choose(is_now, count, || self.c.constant(0.0))
    }

    /// Adds to the age, and finds the emitters that emit, expire, loop or have an event due.
    pub fn advance(self) {
        let (c, slots, emitter) = (self.c, self.slots, &self.effect.emitter);
        let step = c.get(slots.step);
        let age = slots.emitter_clock.advance(c, step);
        c.set(slots.emitter_clock.time, age);
        self.set_curves();

        let (count, is_over) = match &emitter.lifetime {
            Lifetime::Expression {
                activation,
                expiration,
            } => {
                let count = self.while_active(self.truth(activation, true), step);
                (count, self.truth(expiration, false))
            }
            _ => {
                let is_over = (age + step * TIME_SLACK).ge(c.get(slots.period));
                (self.until_active_time(age, step), is_over)
            }
        };
        if count.known() != Some(0.0) {
            c.set(slots.count, count);
        }
        let is_due = match emitter.events.timeline.is_empty() {
            true => c.constant_truth(false),
            false => c.get(slots.next_time).lt(age),
        };
        let is_working = !c.get(slots.is_idle).is_nonzero();
        let ending = match emitter.lifetime {
            Lifetime::Looping { .. } => signal::LOOPS,
            _ => signal::EXPIRES,
        };
        let flags = self.flags(&[
            (count.ge(1.0) & is_working, signal::EMITS),
            (is_due, signal::DUE),
            (is_over & is_working, ending),
        ]);
        if flags.known() != Some(0.0) {
            c.set(slots.signal, flags);
        }
    }

    /// The particles of one step, for a lifetime by expression.
    fn while_active(self, is_active: Truth<'a>, step: Number<'a>) -> Number<'a> {
        let (c, slots) = (self.c, self.slots);
        match &self.effect.emitter.rate {
            Rate::Steady { spawn_rate, .. } => self.steady(spawn_rate, is_active.select(step, 0.0)),
            Rate::Instant { num_particles } if is_active.known().is_none() => {
                let wakes = is_active & !c.get(slots.was_active).is_nonzero();
                c.set(slots.was_active, is_active.number());
                self.burst(num_particles, wakes)
            }
            _ => c.constant(0.0),
        }
    }

    /// Likewise for a timed one, which may end within the step.
    fn until_active_time(self, age: Number<'a>, step: Number<'a>) -> Number<'a> {
        let (c, slots) = (self.c, self.slots);
        let Rate::Steady { spawn_rate, .. } = &self.effect.emitter.rate else {
            return c.constant(0.0);
        };
        let overrun = (age - c.get(slots.emitter_lifetime)).max(0.0);
        let seconds = (step + c.get(slots.head_start) - overrun).max(0.0);
        c.set(slots.head_start, 0.0);
        self.steady(spawn_rate, seconds)
    }

    fn steady(self, rate: &Option<Term>, seconds: Number<'a>) -> Number<'a> {
        let rate = self.number(rate, 1.0);
        let owed = self.c.get(self.slots.owed) + rate.max(0.0) * seconds;
        let count = (owed + COUNT_SLACK).map(Op::Floor);
        self.c.set(self.slots.owed, owed - count);
        count
    }
}
