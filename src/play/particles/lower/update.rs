//! A particle's update: its script, its motion and its expiry.

use super::code::{Code, Vector};
use crate::ir::compose::{Number, Truth};
use crate::math::Op;
use crate::pack::assets::Term;
use crate::pack::assets::effect::Collision;
use crate::play::particles::slots::signal;
use crate::play::vector::Vec3;

fn can_be_nonzero(field: &Option<Term>) -> bool {
    field.as_ref().is_some_and(|it| it.constant() != Some(0.0))
}

impl<'a> Code<'a> {
    pub fn update(self) {
        let (c, slots, particle) = (self.c, self.slots, &self.effect.particle);
        let (clock, never) = (self.clock(), c.constant_truth(false));
        let has_moved_before = c.get(clock.time).gt(0.0);
        let age = clock.advance(c, c.get(slots.step));
        c.set(clock.time, age);
        self.script(particle.per_update_expression.as_ref());

        if particle.collision.is_some() {
            self.set(slots.last_position, self.get(slots.position));
        }
        let was_below = self.is_below_kill_plane();
        self.motion();
        let is_below = self.is_below_kill_plane();
        let mut is_spent = (was_below & !is_below) | (is_below & !was_below);
        // A parametric particle has its first position before its first step.
        if particle
            .parametric
            .iter()
            .all(|it| it.relative_position.is_none())
        {
            is_spent = is_spent & has_moved_before;
        }
        if let Some(collision) = &particle.collision {
            c.set(
                slots.collides,
                self.truth(&collision.enabled, true).number(),
            );
        }
        let expires = particle.lifetime.as_ref().map_or(!never, |lifetime| {
            let expires = self.truth(&lifetime.expiration, false);
            if lifetime.max_lifetime.is_some() {
                // The remainder decides where the age has been rounded to the lifetime.
                is_spent = is_spent | (c.get(slots.lifetime) - age).lt(c.get(clock.remainder));
            }
            expires
        });
        let is_due = match particle.events.timeline.is_empty() {
            true => never,
            false => c.get(slots.next_time).lt(age),
        };
        let flags = [
            (expires, signal::EXPIRES),
            (is_spent, signal::EXPIRES_UNLESS_NEW),
            (is_due, signal::DUE),
        ];
        c.set(slots.signal, self.flags(&flags));
    }

    /// Moves and turns a particle as its emitter has moved and turned.
    pub fn carry(self) {
        let (slots, never) = (self.slots, self.c.constant_truth(false));
        let differ = |a: &[u32], b: &[u32]| {
            let pairs = a.iter().zip(b);
            pairs.fold(never, |any, (&a, &b)| {
                any | !self.c.get(a).eq(self.c.get(b))
            })
        };
        let [position, origin, next] =
            [slots.position, slots.origin, slots.next_origin].map(|it| self.get(it));
        let (mut place, mut has_moved) =
            (position - origin, differ(&slots.origin, &slots.next_origin));
        if self.effect.emitter.local_space.rotation {
            let has_turned = differ(&slots.frame(), &slots.next_frame);
            let parts = slots.next_frame.as_chunks().0;
            let ([x, y, z, scale], from) =
                ([0, 1, 2, 3].map(|it| self.get(parts[it])), self.axes());
            let growth = scale.zip(self.get(slots.scale), |new, old| {
                old.is_nonzero().select(new / old, 1.0)
            });
            let grown = place.within(from).zip(growth, |part, growth| part * growth);
            place = Vec3::select(has_turned, grown.along([x, y, z]), place);
            for vector in [slots.velocity, slots.direction] {
                let old = self.get(vector);
                self.set(
                    vector,
                    Vec3::select(has_turned, old.within(from).along([x, y, z]), old),
                );
            }
            for (slot, next) in slots.frame().into_iter().zip(slots.next_frame) {
                self.c.set(slot, self.c.get(next));
            }
            has_moved = has_moved | has_turned;
        }
        self.set(
            slots.position,
            Vec3::select(has_moved, next + place, position),
        );
        self.set(slots.origin, next);
    }

    /// Bounces a particle off the surface that it has met, if any, and slows it along that.
    pub fn rebound(self, collision: &Collision) {
        let (c, slots) = (self.c, self.slots);
        let (velocity, normal) = (self.get(slots.velocity), self.get(slots.normal));
        let length = normal.length();
        let (has_hit, normal) = (length.gt(0.0), Vec3(normal.0.map(|part| part / length)));
        let outwards = velocity.dot(normal);
        let loss = c.get(slots.step) * collision.drag;
        let slow = |part: Number<'a>| (part.map(Op::Abs) - loss).max(0.0) * part.map(Op::Sign);
        let along = Vec3((velocity - normal * outwards).0.map(slow));
        let outwards = outwards
            .lt(0.0)
            .select(-outwards * collision.restitution, outwards);
        self.set(
            slots.velocity,
            Vec3::select(has_hit, along + normal * outwards, velocity),
        );

        let speed = velocity.length();
        c.set(slots.impact_speed, speed);
        let least = collision
            .events
            .iter()
            .map(|it| it.min_speed)
            .reduce(f32::min);
        let is_fast = least.map_or(c.constant_truth(false), |it| has_hit & speed.ge(it));
        let expires = has_hit & c.constant_truth(collision.expire_on_contact);
        let flags = self.flags(&[
            (is_fast, signal::HITS),
            (expires, signal::EXPIRES_ON_CONTACT),
        ]);
        if flags.known() != Some(0.0) {
            c.set(slots.signal, c.get(slots.signal) + flags);
        }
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

    fn motion(self) {
        let (c, slots, particle) = (self.c, self.slots, &self.effect.particle);
        let (dynamic, parametric) = (particle.dynamic.as_ref(), particle.parametric.as_ref());
        let step = c.get(slots.step);
        if let Some(motion) = dynamic {
            let acceleration = self.in_world(self.vector(&motion.linear_acceleration));
            let drag = self.number(&motion.linear_drag_coefficient, 0.0);
            let velocity = self.get(slots.velocity);
            let velocity = velocity.zip(acceleration, |speed, gain| {
                integrate(speed, gain, drag, step)
            });
            self.set(slots.velocity, velocity);
        }
        if self.spins() {
            let fields =
                dynamic.map(|it| [&it.rotation_acceleration, &it.rotation_drag_coefficient]);
            let [acceleration, drag] = fields.unwrap_or([&None; 2]).map(|it| self.number(it, 0.0));
            let spin = integrate(c.get(slots.spin), acceleration, drag, step);
            c.set(slots.spin, spin);
            c.set(slots.angle, c.get(slots.angle) + spin * step);
        }
        let place = parametric.and_then(|it| it.relative_position.as_ref());
        let place = place.map(|it| self.place(self.vector(it)));
        if let Some(direction) = parametric.and_then(|it| it.direction.as_ref()) {
            self.turn(self.vector(direction).along(self.axes()).unit());
        }
        match place {
            Some(place) => self.set(slots.position, place),
            None if dynamic.is_some() => {
                self.set(
                    slots.position,
                    self.get(slots.position) + self.get(slots.velocity) * step,
                );
            }
            None => {}
        }
        if let Some(angle) = parametric.and_then(|it| self.evaluate(&it.rotation)) {
            c.set(slots.angle, angle.number());
        }
    }

    /// Gives a particle a direction of length 1 and keeps its speed. Zero changes nothing.
    fn turn(self, direction: Vector<'a>) {
        let (slots, is_given) = (self.slots, direction.dot(direction).gt(0.5));
        let velocity = self.get(slots.velocity);
        self.set(
            slots.velocity,
            Vec3::select(is_given, direction * velocity.length(), velocity),
        );
        self.set(
            slots.direction,
            Vec3::select(is_given, direction, self.get(slots.direction)),
        );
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
