//! A particle effect, playing on any number of emitters.

use molang_jit::Engine;

use crate::components::Components;
use crate::emitters::Emitters;
use crate::particles::Particles;
use crate::playback::comparison::Scene;
use crate::playback::json::{File, Node};
use crate::playback::random::Random;
use crate::playback::table::{Route, Table};
use crate::playback::{FRAME_RATE, Result};

/// The frames over which the emitters start, one after another.
pub const WARM_UP: usize = 3 * FRAME_RATE;

pub struct Effect {
    pub emitters: Emitters,
    pub particles: Particles,
    /// What the file has that needs a world.
    pub skipped: Vec<String>,
    /// How many particles each frame ended with.
    alive: Vec<usize>,
    random: Random,
}

impl Effect {
    pub fn load(file: &File, engine: &Engine, route: Route, count: usize) -> Result<Self> {
        let effect: Node = file.root().require("particle_effect")?;
        let mut components: Components = Components::new(&effect)?;
        let curves: Node = effect.get("curves")?;
        let table = || Table::new(engine, &file.options, route);

        let mut emitters: Emitters = Emitters::compile(&mut components, &curves, table())?;
        let particles: Particles =
            Particles::compile(&mut components, &curves, table(), &mut emitters.table)?;
        emitters.spread(count, WARM_UP);

        let mut skipped: Vec<String> = components.unread().collect();
        skipped.push("textures".to_owned());
        skipped.extend(effect.get("events")?.exists().then(|| "events".to_owned()));
        Ok(Self {
            emitters,
            particles,
            skipped,
            alive: Vec::new(),
            random: Random::default(),
        })
    }

    /// How many emitters keep about `particles` alive, judging by a trial with a few of them.
    pub fn emitters_for(particles: usize, file: &File, frames: usize) -> Result<usize> {
        const TRIAL: usize = 32;
        let mut trial: Self = Self::load(file, &Engine::new(), Route::Batch, TRIAL)?;
        (0..WARM_UP + frames).try_for_each(|_| trial.step())?;
        Ok(match trial.mean_alive() / TRIAL as f64 {
            0.0 => 1,
            each => ((particles as f64 / each).round() as usize).clamp(1, 4 * particles),
        })
    }

    /// The mean count of particles since the warm-up.
    pub fn mean_alive(&self) -> f64 {
        let counts: &[usize] = self.alive.get(WARM_UP..).unwrap_or_default();
        counts.iter().sum::<usize>() as f64 / counts.len().max(1) as f64
    }
}

impl Scene for Effect {
    fn step(&mut self) -> Result<()> {
        self.emitters.step(&mut self.random)?;
        self.particles.step(&mut self.emitters, &mut self.random)?;
        self.alive.push(self.particles.table.rows);
        Ok(())
    }

    fn tables(&mut self) -> Vec<&mut Table> {
        vec![&mut self.emitters.table, &mut self.particles.table]
    }
}
