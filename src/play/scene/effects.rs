//! A scene's particles, which are kept near the camera so that `f32` serves anywhere in the world.

use super::motion::{finite, offset};
use super::view::View;
use crate::base::error::Error;
use crate::play::{Emitter, Library, Particles, World};

/// The origin moves to the camera once that is this many blocks away along x or z.
const REACH: f64 = 64.0;

pub(super) struct Effects {
    pub particles: Particles,
    /// What the particles' positions are measured from.
    pub origin: [f64; 3],
    /// The emitters that were placed since the last step. The origin may not yet be near them.
    placed: Vec<(Emitter, [f64; 3])>,
}

impl Effects {
    pub fn new(library: &Library) -> Self {
        Self {
            particles: library.particles(),
            origin: [0.0; 3],
            placed: Vec::new(),
        }
    }

    /// `start` is given the position as particles have it.
    pub fn add(
        &mut self,
        position: [f64; 3],
        start: impl FnOnce(&mut Particles, [f32; 3]) -> Result<Emitter, Error>,
    ) -> Result<Emitter, Error> {
        let position = finite(position);
        let emitter = start(&mut self.particles, offset(self.origin, position).0)?;
        self.placed.push((emitter, position));
        Ok(emitter)
    }

    pub fn move_emitter(&mut self, emitter: Emitter, position: [f64; 3]) {
        let position = finite(position);
        self.particles
            .set_position(emitter, offset(self.origin, position));
        self.placed.push((emitter, position));
    }

    /// Brings the origin near the camera.
    pub fn recentre(&mut self, view: &View) {
        let [x, _, z] = view.position;
        if (x - self.origin[0]).abs().max((z - self.origin[2]).abs()) > REACH {
            let origin = [x.round(), 0.0, z.round()];
            // The host may have moved some again, through the particles themselves.
            self.placed.retain(|&(emitter, position)| {
                self.particles
                    .position(emitter)
                    .is_some_and(|it| it.0 == offset(self.origin, position).0)
            });
            self.particles.shift_origin(offset(self.origin, origin).0);
            self.origin = origin;
            for &(emitter, position) in &self.placed {
                self.particles
                    .set_position(emitter, offset(origin, position));
            }
        }
        self.placed.clear();
    }

    /// Plays the particles on, and draws them as measured from the camera.
    pub fn step(&mut self, seconds: f32, view: &View, world: &mut dyn World) -> Result<(), Error> {
        world.set_origin(self.origin);
        self.particles.step(seconds, world)?;
        let camera = view.camera(self.origin);
        self.particles.draw(&camera, world);
        self.particles.measure_from(&camera);
        Ok(())
    }
}
