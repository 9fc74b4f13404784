//! A particle's update: its script, its motion and its expiry.

use super::code::Code;
use super::source::{Field, Source};
use crate::ir::compose::{Number, Truth};
use crate::play::particles::slots::signal;
use crate::play::vector::Vec3;

impl<'a> Source<'a> {
    pub fn particle_script(&self, key: &str) -> Field<'a> {
        self.component("particle_initialization").get(key)
    }

    /// Whether a particle's angle changes by itself.
    fn spins(&self) -> bool {
        let rate = self.component("particle_initial_spin").get("rotation_rate");
        let dynamic = self.component("particle_motion_dynamic");
        can_be_nonzero(rate) || can_be_nonzero(dynamic.get("rotation_acceleration"))
    }

    /// Whether a particle's angle can be anything but 0.
    pub fn turns(&self) -> bool {
        let angle = |component| can_be_nonzero(self.component(component).get("rotation"));
        self.spins() || angle("particle_initial_spin") || angle("particle_motion_parametric")
    }
}

fn can_be_nonzero(field: Field) -> bool {
    field.0.is_some_and(|json| json.as_f32() != Some(0.0))
}

impl<'a> Code<'a> {
    pub fn update(self, has_timeline: bool) {
        let (c, slots, source) = (self.c, self.slots, self.source);
        let age = c.get(slots.age) + c.get(slots.delta_time);
        c.set(slots.age, age);
        self.script(source.particle_script("per_update_expression"));

        let collision = source.component("particle_motion_collision");
        let plane = source.component("particle_kill_plane");
        if collision.exists() {
            self.set(slots.last_position, self.get(slots.position));
        }
        let was_below = self.is_below(plane);
        self.dynamic(source.component("particle_motion_dynamic"));
        self.parametric(source.component("particle_motion_parametric"));
        let is_below = self.is_below(plane);
        let crosses = (was_below & !is_below) | (is_below & !was_below);
        if collision.exists() {
            let is_enabled = self.truth(collision.get("enabled"), true);
            c.set(slots.collides, is_enabled.number());
        }

        let lifetime = source.component("particle_lifetime_expression");
        let mut expires = crosses | self.truth(lifetime.get("expiration_expression"), false);
        if source.molang(lifetime.get("max_lifetime")).is_some() {
            expires = expires | age.gt(c.get(slots.lifetime));
        }
        let is_due = match has_timeline {
            true => c.get(slots.next_time).lt(age),
            false => c.constant_truth(false),
        };
        self.signal(&[(expires, signal::EXPIRES), (is_due, signal::DUE)]);
    }

    fn dynamic(self, motion: Field<'a>) {
        let (c, slots) = (self.c, self.slots);
        let step = c.get(slots.delta_time);
        if motion.exists() {
            let acceleration = self.in_world(self.vector(motion.get("linear_acceleration")));
            let drag = self.number(motion.get("linear_drag_coefficient"), 0.0);
            let velocity = (self.get(slots.velocity)).zip(acceleration, |speed, gain| {
                integrate(speed, gain, drag, step)
            });
            self.set(slots.velocity, velocity);
            self.set(slots.position, self.get(slots.position) + velocity * step);
        }
        if self.source.spins() {
            let acceleration = self.number(motion.get("rotation_acceleration"), 0.0);
            let drag = self.number(motion.get("rotation_drag_coefficient"), 0.0);
            let spin = integrate(c.get(slots.spin), acceleration, drag, step);
            c.set(slots.spin, spin);
            c.set(slots.angle, c.get(slots.angle) + spin * step);
        }
    }

    fn parametric(self, motion: Field<'a>) {
        let slots = self.slots;
        if motion.get("relative_position").exists() {
            let place = self.vector(motion.get("relative_position"));
            let position = self.get(slots.origin) + place.along(self.axes());
            self.set(slots.position, position);
        }
        if motion.get("direction").exists() {
            let direction = self.vector(motion.get("direction"));
            self.set(slots.velocity, direction.along(self.axes()));
        }
        if let Some(angle) = self.evaluate(motion.get("rotation")) {
            self.c.set(slots.angle, angle.number());
        }
    }

    fn is_below(self, plane: Field<'a>) -> Truth<'a> {
        if !plane.exists() {
            return self.c.constant_truth(false);
        }
        let [a, b, c, d] = self.numbers(plane, 0.0);
        let place = self.get(self.slots.position) - self.get(self.slots.origin);
        (Vec3([a, b, c]).dot(place) + d).lt(0.0)
    }
}

/// A speed after a step of dv/dt = acceleration - drag * v. Drag divides, which is stable however
/// strong it is and keeps the terminal speed. Negative drag multiplies, so that it has no pole.
fn integrate<'c>(
    speed: Number<'c>,
    acceleration: Number<'c>,
    drag: Number<'c>,
    step: Number<'c>,
) -> Number<'c> {
    let (boost, damping) = (1.0 - drag.min(0.0) * step, 1.0 + drag.max(0.0) * step);
    (speed * boost + acceleration * step) * (1.0 / damping)
}
