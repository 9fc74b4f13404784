//! Which of an effect's sources a particle evaluates when.

use std::sync::Arc;

use super::{Direction, Effect, InitialSpeed, QuadDirection, ShapeKind, Tint};
use crate::pack::Molang;
use crate::pack::assets::Term;

/// The sources of one pass.
#[derive(Default)]
struct Pass<'a>(Vec<&'a Molang>);

impl<'a> Pass<'a> {
    fn script(&mut self, script: &'a Option<Arc<Molang>>) {
        self.0.extend(script.as_deref());
    }

    fn terms(&mut self, terms: impl IntoIterator<Item = &'a Option<Term>>) {
        let sources = terms.into_iter().flatten().filter_map(Term::molang);
        self.0.extend(sources.map(|source| &**source));
    }
}

impl Effect {
    /// The sources that a particle evaluates at birth, in an update and in drawing, without those of
    /// curves and events.
    pub fn passes(&self) -> [Vec<&Molang>; 3] {
        [self.birth(), self.update(), self.drawing()].map(|pass| pass.0)
    }

    fn birth(&self) -> Pass<'_> {
        let (mut pass, particle, shape) = (Pass::default(), &self.particle, &self.emitter.shape);
        pass.terms(particle.lifetime.iter().map(|it| &it.max_lifetime));
        pass.terms(&shape.offset);
        match &shape.kind {
            ShapeKind::Sphere { radius } => pass.terms([radius]),
            ShapeKind::Box { half_dimensions } => pass.terms(half_dimensions),
            ShapeKind::Disc {
                radius,
                plane_normal,
            } => pass.terms([radius].into_iter().chain(plane_normal)),
            ShapeKind::Point | ShapeKind::EntityAabb => {}
        }
        if let Direction::Vector(direction) = &shape.direction {
            pass.terms(direction);
        }
        match &particle.initial_speed {
            InitialSpeed::Speed(speed) => pass.terms([speed]),
            InitialSpeed::Velocity(velocity) => pass.terms(velocity),
        }
        pass.terms([&particle.initial_rotation, &particle.initial_rotation_rate]);
        pass
    }

    fn update(&self) -> Pass<'_> {
        let (mut pass, particle) = (Pass::default(), &self.particle);
        pass.script(&particle.per_update_expression);
        if let Some(motion) = &particle.dynamic {
            pass.terms(&motion.linear_acceleration);
            pass.terms([
                &motion.linear_drag_coefficient,
                &motion.rotation_acceleration,
                &motion.rotation_drag_coefficient,
            ]);
        }
        if let Some(motion) = &particle.parametric {
            pass.terms(
                motion
                    .relative_position
                    .iter()
                    .chain(&motion.direction)
                    .flatten(),
            );
            pass.terms([&motion.rotation]);
        }
        pass.terms(particle.kill_plane.iter().flatten());
        pass.terms(particle.collision.iter().map(|it| &it.enabled));
        pass.terms(particle.lifetime.iter().map(|it| &it.expiration));
        pass
    }

    fn drawing(&self) -> Pass<'_> {
        let (mut pass, billboard) = (Pass::default(), &self.billboard);
        pass.script(&self.particle.per_render_expression);
        pass.terms(&billboard.size);
        if let QuadDirection::Custom(direction) = &billboard.direction {
            pass.terms(direction);
        }
        match &billboard.uv.flipbook {
            None => pass.terms(billboard.uv.corner.iter().chain(&billboard.uv.size)),
            Some(book) => {
                pass.terms(
                    [&book.base_uv, &book.step_uv, &book.size_uv]
                        .into_iter()
                        .flatten(),
                );
                pass.terms([&book.max_frame, &book.frames_per_second]);
            }
        }
        match &self.tint {
            Tint::Color(color) => pass.terms(color),
            Tint::Gradient { stops, interpolant } => {
                pass.terms([interpolant]);
                pass.terms(stops.iter().flat_map(|stop| &stop.value));
            }
        }
        pass
    }
}
