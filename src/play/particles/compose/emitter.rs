//! An emitter's stages: its creation, the start of each loop, its script, and its clock.

use super::code::Code;
use super::source::{Field, Source};
use crate::ir::compose::{Number, Truth};
use crate::math::Op;
use crate::play::particles::slots::signal;

/// Times are sums of rounded steps. One that is within this share of a step has been reached.
const TIME_SLACK: f32 = 1.0 / 64.0;
/// Likewise for a steady rate's sum, in particles.
const COUNT_SLACK: f32 = 1.0 / 1024.0;

/// What particles take from their emitter's movement.
#[derive(Clone, Copy)]
pub struct LocalSpace {
    pub position: bool,
    pub rotation: bool,
    pub velocity: bool,
}

impl<'a> Source<'a> {
    pub fn local_space(&self) -> LocalSpace {
        let flag = |key| self.flag(self.component("emitter_local_space").get(key));
        LocalSpace {
            position: flag("position"),
            rotation: flag("rotation") && flag("position"),
            velocity: flag("velocity"),
        }
    }

    pub fn rate(&self) -> (&'static str, Field<'a>) {
        match self.one_of("emitter_rate_") {
            ("", none) => ("manual", none),
            rate => rate,
        }
    }

    pub fn lifetime(&self) -> (&'static str, Field<'a>) {
        match self.one_of("emitter_lifetime_") {
            ("", none) => ("expression", none),
            lifetime => lifetime,
        }
    }

    pub fn emitter_script(&self, key: &str) -> Field<'a> {
        self.component("emitter_initialization").get(key)
    }
}

impl<'a> Code<'a> {
    pub fn create(self) {
        self.c.set(self.slots.emitter_age, 0.0);
        self.draw_into(self.slots.emitter_randoms);
        self.script(self.source.emitter_script("creation_expression"));
    }

    pub fn script(self, script: Field<'a>) {
        self.set_curves();
        self.evaluate(script);
    }

    /// Begins a later loop, keeping the time by which the last one overran.
    pub fn begin_again(self) {
        let (c, slots) = (self.c, self.slots);
        let period = c.get(slots.period);
        let overrun = (c.get(slots.emitter_age) - period).max(0.0);
        let age = overrun.lt(period).select(overrun, 0.0);
        c.set(slots.emitter_age, age);
        c.set(slots.head_start, age);
        self.draw_into(slots.emitter_randoms);
        self.begin();
    }

    pub fn begin(self) {
        let (c, slots) = (self.c, self.slots);
        self.set_curves();
        let is_active = match self.source.lifetime() {
            ("expression", _) if self.source.rate().0 != "instant" => c.constant_truth(true),
            ("expression", lifetime) => self.truth(lifetime.get("activation_expression"), true),
            (_, lifetime) => {
                let active = self.number(lifetime.get("active_time"), 10.0);
                c.set(slots.emitter_lifetime, active);
                let sleep = self.number(lifetime.get("sleep_time"), 0.0);
                let loops = self.source.lifetime().0 == "looping";
                c.set(slots.period, active + sleep.max(0.0) * f32::from(loops));
                c.constant_truth(true)
            }
        };
        c.set(slots.was_active, is_active.number());
        match self.source.rate().0 {
            "instant" => c.set(slots.count, self.burst(is_active)),
            _ => self.set_max_particles(),
        }
    }

    pub fn set_max_particles(self) {
        let most = self.number(self.source.rate().1.get("max_particles"), 50.0);
        self.c.set(self.slots.max_particles, most);
    }

    fn burst(self, is_now: Truth<'a>) -> Number<'a> {
        let count = self.source.rate().1.get("num_particles");
        let count = || self.number(count, 10.0).map(Op::Round);
        self.c.choose(is_now, count, || self.c.constant(0.0))
    }

    /// Adds to the age, and finds the emitters that emit, expire, loop or have an event due.
    pub fn advance(self, has_timeline: bool) {
        let (c, slots) = (self.c, self.slots);
        let step = c.get(slots.delta_time);
        let age = c.get(slots.emitter_age) + step;
        c.set(slots.emitter_age, age);
        self.set_curves();

        let (kind, lifetime) = self.source.lifetime();
        let (count, is_over) = match kind {
            "expression" => {
                let is_active = self.truth(lifetime.get("activation_expression"), true);
                let count = self.while_active(is_active, step);
                let expires = self.truth(lifetime.get("expiration_expression"), false);
                (count, expires)
            }
            _ => {
                let is_over = (age + step * TIME_SLACK).ge(c.get(slots.period));
                (self.until_active_time(age, step), is_over)
            }
        };
        if count.known() != Some(0.0) {
            c.set(slots.count, count);
        }
        let is_due = match has_timeline {
            true => c.get(slots.next_time).lt(age),
            false => c.constant_truth(false),
        };
        let is_working = !c.get(slots.is_idle).is_nonzero();
        let ending = match kind {
            "looping" => signal::LOOPS,
            _ => signal::EXPIRES,
        };
        self.signal(&[
            (count.ge(1.0) & is_working, signal::EMITS),
            (is_due, signal::DUE),
            (is_over & is_working, ending),
        ]);
    }

    /// The particles of one step, for a lifetime by expression.
    fn while_active(self, is_active: Truth<'a>, step: Number<'a>) -> Number<'a> {
        let (c, slots) = (self.c, self.slots);
        match self.source.rate().0 {
            "steady" => self.steady(is_active.select(step, 0.0)),
            "instant" if is_active.known().is_none() => {
                let wakes = is_active & !c.get(slots.was_active).is_nonzero();
                c.set(slots.was_active, is_active.number());
                self.burst(wakes)
            }
            _ => c.constant(0.0),
        }
    }

    /// Likewise for a timed one, which may end within the step.
    fn until_active_time(self, age: Number<'a>, step: Number<'a>) -> Number<'a> {
        let (c, slots) = (self.c, self.slots);
        if self.source.rate().0 != "steady" {
            return c.constant(0.0);
        }
        let overrun = (age - c.get(slots.emitter_lifetime)).max(0.0);
        let seconds = (step + c.get(slots.head_start) - overrun).max(0.0);
        c.set(slots.head_start, 0.0);
        self.steady(seconds)
    }

    fn steady(self, seconds: Number<'a>) -> Number<'a> {
        let rate = self.number(self.source.rate().1.get("spawn_rate"), 1.0);
        let owed = self.c.get(self.slots.owed) + rate.max(0.0) * seconds;
        let count = (owed + COUNT_SLACK).map(Op::Floor);
        self.c.set(self.slots.owed, owed - count);
        count
    }
}
