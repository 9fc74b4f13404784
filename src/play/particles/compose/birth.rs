//! A particle's first stage: where in its emitter's shape it starts, and how fast.

use super::code::Code;
use super::source::Field;
use crate::ir::compose::Number;
use crate::math::Op;
use crate::play::vector::Vec3;

impl<'a> Code<'a> {
    pub fn birth(self) {
        let (c, slots, source) = (self.c, self.slots, self.source);
        c.set(slots.age, 0.0);
        self.draw_into(slots.randoms);
        let lifetime = source.component("particle_lifetime_expression");
        c.set(
            slots.lifetime,
            self.number(lifetime.get("max_lifetime"), 0.0),
        );
        self.set_curves();

        let (kind, shape) = source.one_of("emitter_shape_");
        let (centre, spoke) = match kind {
            "entity_aabb" => {
                let [low, high] = slots.entity_box.map(|corner| self.get(corner));
                ((low + high) * 0.5, self.in_box(shape, (high - low) * 0.5))
            }
            _ => (self.vector(shape.get("offset")), self.in_shape(kind, shape)),
        };
        let direction = self.direction(kind, shape.get("direction"), spoke);
        let speed = source.component("particle_initial_speed");
        let velocity = match speed.0 {
            Some(json) if json.is_array() => self.vector(speed),
            _ => direction * self.number(speed, 0.0),
        };
        let place = (centre + spoke).along(self.axes());
        self.set(slots.position, self.get(slots.origin) + place);
        let velocity = velocity.along(self.axes()) + self.get(slots.inherited_velocity);
        self.set(slots.velocity, velocity);
        self.set(slots.direction, self.constant([0.0, 1.0, 0.0]));

        let spin = source.component("particle_initial_spin");
        c.set(slots.angle, self.number(spin.get("rotation"), 0.0));
        c.set(slots.spin, self.number(spin.get("rotation_rate"), 0.0));
    }

    /// A random point, from the shape's centre.
    fn in_shape(self, kind: &str, shape: Field<'a>) -> Vec3<Number<'a>> {
        let is_on_surface = self.source.flag(shape.get("surface_only"));
        let reach = |share: &dyn Fn() -> Number<'a>| {
            let radius = self.number(shape.get("radius"), 1.0);
            if is_on_surface {
                radius
            } else {
                radius * share()
            }
        };
        match kind {
            "box" => self.in_box(shape, self.vector(shape.get("half_dimensions"))),
            "sphere" => {
                // The largest of three draws is spread as the cube root of one, so evenly by volume.
                let reach = reach(&|| self.c.draw().max(self.c.draw()).max(self.c.draw()));
                self.any_direction() * reach
            }
            "disc" => {
                let reach = reach(&|| self.c.draw().map(Op::Sqrt));
                let normal = self.plane_normal(shape.get("plane_normal"));
                let (level, angle) = (self.level_with(normal), self.c.draw() * 360.0);
                (level * angle.map(Op::Cos) + level.cross(normal) * angle.map(Op::Sin)) * reach
            }
            _ => self.constant([0.0; 3]),
        }
    }

    fn in_box(self, shape: Field<'a>, half: Vec3<Number<'a>>) -> Vec3<Number<'a>> {
        let mut shares = [(); 3].map(|()| self.c.draw() * 2.0 - 1.0);
        if self.source.flag(shape.get("surface_only")) {
            let face = (self.c.draw() * 3.0).map(Op::Floor);
            for (share, axis) in shares.iter_mut().zip([0.0, 1.0, 2.0]) {
                *share = face.eq(axis).select(share.map(Op::SignOrOne), *share);
            }
        }
        Vec3(shares).zip(half, |share, half| share * half)
    }

    fn plane_normal(self, normal: Field<'a>) -> Vec3<Number<'a>> {
        let up = self.constant([0.0, 1.0, 0.0]);
        if normal.text().is_none() {
            return self.vector(normal).unit_or(up);
        }
        match self.source.word(normal, &["x", "y", "z"]) {
            Some("x") => self.constant([1.0, 0.0, 0.0]),
            Some("z") => self.constant([0.0, 0.0, 1.0]),
            _ => up,
        }
    }

    /// The level direction at right angles to `direction`: the right of a quad that faces that way.
    pub fn level_with(self, direction: Vec3<Number<'a>>) -> Vec3<Number<'a>> {
        let [x, _, z] = direction.0;
        Vec3([z, self.c.constant(0.0), -x]).unit_or(self.constant([1.0, 0.0, 0.0]))
    }

    fn any_direction(self) -> Vec3<Number<'a>> {
        let (height, angle) = (self.c.draw() * 2.0 - 1.0, self.c.draw() * 360.0);
        let ring = (1.0 - height * height).map(Op::Sqrt);
        Vec3([ring * angle.map(Op::Cos), height, ring * angle.map(Op::Sin)])
    }

    fn direction(
        self,
        kind: &str,
        direction: Field<'a>,
        spoke: Vec3<Number<'a>>,
    ) -> Vec3<Number<'a>> {
        if direction.text().is_none() && (direction.exists() || kind == "custom") {
            return self.vector(direction).unit();
        }
        // From a point, outwards is any way at all.
        let outwards = spoke.unit_or(self.any_direction());
        match self.source.word(direction, &["outwards", "inwards"]) {
            Some("inwards") => -outwards,
            _ => outwards,
        }
    }
}
