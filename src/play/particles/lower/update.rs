//! A particle's update: its script, its motion and its expiry.

use super::code::{Code, Vector};
use crate::ir::compose::{Number, Truth};
use crate::pack::assets::Term;
use crate::pack::assets::effect::Parametric;
use crate::play::particles::slots::signal;
use crate::play::vector::Vec3;

fn can_be_nonzero(field: &Option<Term>) -> bool {
    field.as_ref().is_some_and(|it| it.constant() != Some(0.0))
}

impl<'a> Code<'a> {
    pub fn update(self) {
        let (c, slots, particle) = (self.c, self.slots, &self.effect.particle);
        let age = c.get(slots.age) + c.get(slots.step);
        c.set(slots.age, age);
        self.script(particle.per_update_expression.as_ref());

        if particle.collision.is_some() {
            self.set(slots.last_position, self.get(slots.position));
        }
        let was_below = self.is_below_kill_plane();
        self.dynamic();
        if let Some(motion) = &particle.parametric {
            self.parametric(motion);
        }
        let is_below = self.is_below_kill_plane();
        let mut expires = (was_below & !is_below) | (is_below & !was_below);
        if let Some(collision) = &particle.collision {
            c.set(
                slots.collides,
                self.truth(&collision.enabled, true).number(),
            );
        }
        if let Some(lifetime) = &particle.lifetime {
            expires = expires | self.truth(&lifetime.expiration, false);
            if lifetime.max_lifetime.is_some() {
                expires = expires | age.gt(c.get(slots.lifetime));
            }
        }
        let is_due = match particle.events.timeline.is_empty() {
            true => c.constant_truth(false),
            false => c.get(slots.next_time).lt(age),
        };
        self.signal(&[(expires, signal::EXPIRES), (is_due, signal::DUE)]);
    }

    /// Moves and turns a particle as its emitter has moved and turned.
    pub fn carry(self) {
        let (slots, never) = (self.slots, self.c.constant_truth(false));
        let differs = |a: Vector<'a>, b: Vector<'a>| {
            (0..3).fold(never, |any, axis| any | !a.0[axis].eq(b.0[axis]))
        };
        let [position, origin, next] =
            [slots.position, slots.origin, slots.next_origin].map(|it| self.get(it));
        let (mut place, mut has_turned) = (position - origin, never);
        if self.effect.emitter.local_space.rotation {
            let (from, to) = (self.axes(), slots.next_axes.map(|axis| self.get(axis)));
            has_turned = (0..3).fold(never, |any, axis| any | differs(from[axis], to[axis]));
            let turn = |it: Vector<'a>| Vec3::select(has_turned, it.within(from).along(to), it);
            place = turn(place);
            for vector in [slots.velocity, slots.direction] {
                self.set(vector, turn(self.get(vector)));
            }
            for (slots, axis) in slots.axes.into_iter().zip(to) {
                self.set(slots, axis);
            }
        }
        let has_moved = has_turned | differs(origin, next);
        self.set(
            slots.position,
            Vec3::select(has_moved, next + place, position),
        );
        self.set(slots.origin, next);
    }

    /// Whether a particle's angle changes by itself.
    fn spins(self) -> bool {
        let particle = &self.effect.particle;
        let accelerates = particle
            .dynamic
            .iter()
            .any(|it| can_be_nonzero(&it.rotation_acceleration));
        accelerates || can_be_nonzero(&particle.initial_rotation_rate)
    }

    /// A particle's angle, which needs no column if it is always 0.
    pub fn angle(self) -> Number<'a> {
        let particle = &self.effect.particle;
        let is_driven = particle
            .parametric
            .iter()
            .any(|it| can_be_nonzero(&it.rotation));
        match self.spins() || is_driven || can_be_nonzero(&particle.initial_rotation) {
            true => self.c.get(self.slots.angle),
            false => self.c.constant(0.0),
        }
    }

    fn dynamic(self) {
        let (c, slots, motion) = (self.c, self.slots, self.effect.particle.dynamic.as_ref());
        let step = c.get(slots.step);
        if let Some(motion) = motion {
            let acceleration = self.in_world(self.vector(&motion.linear_acceleration));
            let drag = self.number(&motion.linear_drag_coefficient, 0.0);
            let velocity = self.get(slots.velocity);
            let velocity = velocity.zip(acceleration, |speed, gain| {
                integrate(speed, gain, drag, step)
            });
            self.set(slots.velocity, velocity);
            self.set(slots.position, self.get(slots.position) + velocity * step);
        }
        if self.spins() {
            let fields =
                motion.map(|it| [&it.rotation_acceleration, &it.rotation_drag_coefficient]);
            let [acceleration, drag] = fields.unwrap_or([&None; 2]).map(|it| self.number(it, 0.0));
            let spin = integrate(c.get(slots.spin), acceleration, drag, step);
            c.set(slots.spin, spin);
            c.set(slots.angle, c.get(slots.angle) + spin * step);
        }
    }

    fn parametric(self, motion: &Parametric) {
        let slots = self.slots;
        if let Some(place) = &motion.relative_position {
            let place = self.vector(place).along(self.axes());
            self.set(slots.position, self.get(slots.origin) + place);
        }
        if let Some(direction) = &motion.direction {
            self.set(slots.velocity, self.vector(direction).along(self.axes()));
        }
        if let Some(angle) = self.evaluate(&motion.rotation) {
            self.c.set(slots.angle, angle.number());
        }
    }

    fn is_below_kill_plane(self) -> Truth<'a> {
        let Some(plane) = &self.effect.particle.kill_plane else {
            return self.c.constant_truth(false);
        };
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
