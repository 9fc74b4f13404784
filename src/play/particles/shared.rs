//! What the effects of one scene have in common while they play.

use super::events::ParticleEvent;
use super::handles::Handles;
use super::slots::Uniforms;
use super::spawn::Spawn;
use crate::base::error::Error;
use crate::base::limits::exceeded;
use crate::math::Op;
use crate::play::Limits;

/// However much the others have spent, an effect may spend this share of a step's work.
const LEAST_SHARE: usize = 1024;

#[derive(Default)]
pub(super) struct Shared {
    pub limits: Limits,
    pub handles: Handles,
    pub uniforms: Uniforms,
    pub seed: u64,
    pub is_serial: bool,
    pub events: Vec<ParticleEvent>,
    /// The effects that events have asked for.
    pub spawns: Vec<Spawn>,
    /// The values that all effects hold, but for the one that has its turn.
    pub values: usize,
    /// The work that the step has left.
    work: usize,
    /// How much of it the effect that has its turn may still do.
    allowance: usize,
    draws: u32,
}

impl Shared {
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            ..Self::default()
        }
    }

    pub fn renew_work(&mut self) {
        self.work = self.limits.particle_work;
    }

    /// An effect may take half of what is left, so that a greedy one cannot starve those after it.
    pub fn begin_turn(&mut self, spent: usize) {
        let least = (self.limits.particle_work / LEAST_SHARE).saturating_sub(spent);
        self.allowance = (self.work / 2).max(least);
    }

    pub fn allowance(&self) -> usize {
        self.allowance
    }

    #[inline]
    pub fn spend(&mut self, work: usize) -> Result<(), Error> {
        self.allowance = self
            .allowance
            .checked_sub(work)
            .ok_or_else(|| self.overworked())?;
        self.work = self.work.saturating_sub(work);
        Ok(())
    }

    #[cold]
    pub fn overworked(&self) -> Error {
        exceeded(
            "its work in one step",
            "particle_work",
            self.limits.particle_work,
        )
    }

    /// Checks that the effect that has its turn may hold this many values.
    pub fn check_values(&self, values: usize) -> Result<(), Error> {
        let limit = self.limits.particle_values;
        match self.values.saturating_add(values) <= limit {
            true => Ok(()),
            false => Err(exceeded("the scene's memory", "particle_values", limit)),
        }
    }

    /// A random number in [0, 1).
    pub fn draw(&mut self) -> f32 {
        self.draws = self.draws.wrapping_add(1);
        let key = (self.seed ^ self.seed >> 32) as u32;
        Op::Unit.apply([key, self.draws, 0].map(f32::from_bits))
    }
}
