//! A particle's last pass, which gives its instance: the quad, its part of the texture, its tint.

use super::code::{Code, Vector};
use crate::ir::compose::Number;
use crate::math::Op;
use crate::pack::assets::effect::{Color, Facing, Flipbook, QuadDirection, Tint};
use crate::pack::assets::{Keyed, Term};
use crate::play::build::curve::ramp;
use crate::play::vector::Vec3;

/// An age is a sum of rounded steps. One that is within this share of a frame has reached it.
const FRAME_SLACK: f32 = 1.0 / 8192.0;

impl<'a> Code<'a> {
    pub fn render(self) {
        self.script(self.effect.particle.per_render_expression.as_ref());
        let billboard = &self.effect.billboard;
        let [width, height] = self.numbers(&billboard.size, f32::from(billboard.is_given));
        let (right, up) = self.facing();
        let angle = self.angle();
        let (sin, cos) = (angle.map(Op::Sin), angle.map(Op::Cos));
        let is_drawn = width.min(height).ge(0.0);
        let outputs: [&[Number]; 6] = [
            &self.get(self.slots.position).0,
            &((right * cos + up * sin) * is_drawn.select(width, 0.0)).0,
            &((up * cos - right * sin) * is_drawn.select(height, 0.0)).0,
            &self.uv(),
            &self.tint().map(|channel| channel.clamp(0.0, 1.0)),
            &[width, height, angle],
        ];
        for (&number, output) in outputs.into_iter().flatten().zip(self.slots.outputs) {
            self.c.set(output, number);
        }
    }

    /// The quad's right and up, before its spin.
    fn facing(self) -> (Vector<'a>, Vector<'a>) {
        let [eye, view_right, view_up] = self.slots.camera;
        let view = || (self.get(view_right), self.get(view_up));
        let to_eye = || self.get(eye) - self.get(self.slots.position);
        let upright = |normal| (self.level_with(normal), self.constant([0.0, 1.0, 0.0]));
        let facing = |normal| {
            let right = self.level_with(normal);
            (right, normal.cross(right))
        };
        let [_, y, z] = Vec3::AXES.map(|axis| self.constant(axis.0));
        match self.effect.billboard.facing {
            Facing::RotateXyz => view(),
            Facing::RotateY => upright(view().0.cross(view().1)),
            Facing::LookatXyz => facing(to_eye().unit()),
            Facing::LookatY => upright(to_eye()),
            Facing::LookatDirection => {
                let direction = self.quad_direction().unit_or(y);
                (
                    direction,
                    to_eye().cross(direction).unit_or(facing(direction).1),
                )
            }
            // In these three a direction of zero gives a quad of zero.
            Facing::DirectionX => {
                let right = self.quad_direction();
                (right, right.cross(y).unit_or(-z).cross(right))
            }
            Facing::DirectionY => {
                let up = self.quad_direction();
                (up.cross(y).unit_or(up.cross(z)), up)
            }
            Facing::DirectionZ => {
                let direction = self.quad_direction();
                let level = y.cross(direction);
                let right = level.unit_or(direction.cross(z));
                let is_tilted = level.dot(level).gt(1e-12);
                let upright = z * direction.dot(direction);
                (
                    right,
                    Vec3::select(is_tilted, direction.cross(right), upright),
                )
            }
            Facing::EmitterTransformXy => (self.axes()[0], self.axes()[1]),
            Facing::EmitterTransformXz => (self.axes()[0], -self.axes()[2]),
            Facing::EmitterTransformYz => (-self.axes()[2], self.axes()[1]),
        }
    }

    /// Of length 1, or zero if it has none yet.
    fn quad_direction(self) -> Vector<'a> {
        let threshold = match &self.effect.billboard.direction {
            QuadDirection::Custom(custom) => return self.in_world(self.vector(custom)).unit(),
            QuadDirection::FromVelocity {
                min_speed_threshold,
            } => min_speed_threshold.unwrap_or(0.0),
        };
        let velocity = self.get(self.slots.velocity);
        let is_moving = velocity.length().gt(threshold.max(0.0));
        let direction = Vec3::select(is_moving, velocity.unit(), self.get(self.slots.direction));
        self.set(self.slots.direction, direction);
        direction
    }

    /// Left, top, right and bottom.
    fn uv(self) -> [Number<'a>; 4] {
        let uv = &self.effect.billboard.uv;
        let [width, height] = uv.texture_size;
        let ([left, top], [across, down]) = match &uv.flipbook {
            Some(flipbook) => (
                self.flipbook(flipbook),
                self.numbers(&flipbook.size_uv, 1.0),
            ),
            None => (
                self.numbers(&uv.corner, 0.0),
                [0, 1].map(|axis| self.number(&uv.size[axis], uv.texture_size[axis])),
            ),
        };
        let (right, bottom) = (left + across, top + down);
        [left / width, top / height, right / width, bottom / height]
    }

    /// The top left of the frame that shows.
    fn flipbook(self, flipbook: &Flipbook) -> [Number<'a>; 2] {
        let [left, top] = self.numbers(&flipbook.base_uv, 0.0);
        let [across, down] = self.numbers(&flipbook.step_uv, 0.0);
        // With no last frame, it runs on for as long as a number counts.
        let frames = self.number(&flipbook.max_frame, 16_777_216.0);
        let rate = match flipbook.stretch_to_lifetime {
            true => frames / self.c.get(self.slots.lifetime),
            false => self.number(&flipbook.frames_per_second, 0.0),
        };
        let frame = (self.c.get(self.slots.clock.time) * rate + FRAME_SLACK).map(Op::Floor);
        let frames = frames.map(Op::Ceil).max(1.0);
        let frame = match flipbook.loops {
            true => frame - (frame / frames).map(Op::Floor) * frames,
            false => frame.clamp(0.0, frames - 1.0),
        };
        [left + across * frame, top + down * frame]
    }

    fn tint(self) -> [Number<'a>; 4] {
        match &self.effect.tint {
            Tint::Color(color) => self.numbers(color, 1.0),
            Tint::Gradient { stops, interpolant } => {
                let interpolant = self.number(interpolant, 0.0);
                let stops =
                    (0..stops.len()).map(|at| (stops[at].key, self.stop(stops, at, interpolant)));
                ramp(self.c, &Vec::from_iter(stops), interpolant)
            }
        }
    }

    /// One of a gradient's colours. Its assignments and calls happen only where it is in use.
    fn stop(
        self,
        stops: &[Keyed<Color>],
        index: usize,
        interpolant: Number<'a>,
    ) -> [Number<'a>; 4] {
        let (c, color) = (self.c, &stops[index].value);
        let sources = color.iter().flatten().filter_map(Term::molang);
        if sources
            .filter_map(|it| self.resolver.expression(it))
            .all(|it| it.is_pure())
        {
            return self.numbers(color, 1.0);
        }
        let always = c.constant_truth(true);
        let is_reached = index
            .checked_sub(1)
            .map_or(always, |it| interpolant.ge(stops[it].key));
        let is_ahead = stops
            .get(index + 1)
            .map_or(always, |it| interpolant.lt(it.key));
        let channels = [(); 4].map(|()| c.local(c.constant(0.0)));
        c.when(is_reached & is_ahead, || {
            for (channel, value) in channels.iter().zip(self.numbers(color, 1.0)) {
                channel.set(value);
            }
        });
        channels.map(|channel| channel.get())
    }
}
