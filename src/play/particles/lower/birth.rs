//! A particle's first pass: where in its emitter's shape it starts, and how fast.

use super::code::{Code, Vector};
use crate::ir::compose::Number;
use crate::math::Op;
use crate::pack::assets::Term;
use crate::pack::assets::effect::{Direction, InitialSpeed, ShapeKind};
use crate::play::vector::Vec3;

impl<'a> Code<'a> {
    pub fn birth(self) {
        let (c, slots, particle) = (self.c, self.slots, &self.effect.particle);
        self.clock().set(c, c.constant(0.0));
        self.randomise(slots.randoms);
        let lifetime = particle.lifetime.as_ref().map(|it| &it.max_lifetime);
        c.set(slots.lifetime, self.number(lifetime.unwrap_or(&None), 0.0));
        self.set_curves();

        let (centre, spoke) = self.in_shape();
        let direction = self.direction(spoke);
        let velocity = match &particle.initial_speed {
            InitialSpeed::Velocity(velocity) => self.vector(velocity),
            InitialSpeed::Speed(speed) => direction * self.number(speed, 0.0),
        };
        self.set(slots.position, self.place(centre + spoke));
        let velocity = velocity.along(self.axes()) + self.get(slots.inherited_velocity);
        self.set(slots.velocity, velocity);
        self.set(slots.direction, self.constant([0.0; 3]));
        c.set(slots.angle, self.number(&particle.initial_rotation, 0.0));
        c.set(
            slots.spin,
            self.number(&particle.initial_rotation_rate, 0.0),
        );
    }

    /// The shape's centre, and the way from there to a random point.
    fn in_shape(self) -> (Vector<'a>, Vector<'a>) {
        let shape = &self.effect.emitter.shape;
        let offset = || self.vector(&shape.offset);
        match &shape.kind {
            ShapeKind::Point => (offset(), self.constant([0.0; 3])),
            ShapeKind::Box { half_dimensions } => {
                (offset(), self.in_box(self.vector(half_dimensions)))
            }
            ShapeKind::EntityAabb => {
                let [low, high] = self.slots.entity_box.map(|corner| self.get(corner));
                ((low + high) * 0.5, self.in_box((high - low) * 0.5))
            }
            ShapeKind::Sphere { radius } => {
                let (centre, reach) = (offset(), self.reach(radius));
                (centre, self.any_direction() * reach)
            }
            ShapeKind::Disc {
                radius,
                plane_normal,
            } => {
                let (centre, reach) = (offset(), self.reach(radius));
                let normal = self
                    .vector(plane_normal)
                    .unit_or(self.constant([0.0, 1.0, 0.0]));
                let (level, angle) = (self.level_with(normal), self.random() * 360.0);
                let spoke = level * angle.map(Op::Cos) + level.cross(normal) * angle.map(Op::Sin);
                (centre, spoke * reach)
            }
        }
    }

    /// How far from the centre of a round shape a particle starts. Each distance is as likely, so the
    /// middle is denser.
    fn reach(self, radius: &Option<Term>) -> Number<'a> {
        let radius = self.number(radius, 1.0);
        match self.effect.emitter.shape.surface_only {
            true => radius,
            false => radius * self.random(),
        }
    }

    fn in_box(self, half: Vector<'a>) -> Vector<'a> {
        let mut shares = [(); 3].map(|()| self.random() * 2.0 - 1.0);
        if self.effect.emitter.shape.surface_only {
            let face = (self.random() * 3.0).map(Op::Floor);
            for (share, axis) in shares.iter_mut().zip([0.0, 1.0, 2.0]) {
                *share = face.eq(axis).select(share.map(Op::SignOrOne), *share);
            }
        }
        Vec3(shares).zip(half, |share, half| share * half)
    }

    fn any_direction(self) -> Vector<'a> {
        let (height, angle) = (self.random() * 2.0 - 1.0, self.random() * 360.0);
        let ring = (1.0 - height * height).map(Op::Sqrt);
        Vec3([ring * angle.map(Op::Cos), height, ring * angle.map(Op::Sin)])
    }

    fn direction(self, spoke: Vector<'a>) -> Vector<'a> {
        // From a point, outwards is any way at all.
        let outwards = || spoke.unit_or(self.any_direction());
        match &self.effect.emitter.shape.direction {
            Direction::Vector(direction) => self.vector(direction).unit(),
            Direction::Outwards => outwards(),
            Direction::Inwards => -outwards(),
        }
    }
}
