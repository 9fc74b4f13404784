//! What the effects of one scene have in common while they play.

use super::events::ParticleEvent;
use super::handles::Handles;
use super::slots::Uniforms;
use super::spawn::Spawn;
use crate::base::error::Error;
use crate::base::limits::exceeded;
use crate::math::Op;
use crate::play::Limits;
use crate::value::cell::Cell;

/// However much the others have spent, an effect may spend this share of a step's work.
const LEAST_SHARE: u64 = 1024;

#[derive(Default)]
pub(super) struct Shared {
    pub limits: Limits,
    pub handles: Handles,
    /// Room for a cell for each handle's index.
    pub by_owner: Vec<Cell>,
    pub uniforms: Uniforms,
    pub seed: u64,
    pub is_serial: bool,
    pub events: Vec<ParticleEvent>,
    /// The effects that events have asked for.
    pub spawns: Vec<Spawn>,
    /// The values that all effects hold, but for the one that has its turn.
    pub values: usize,
    /// The work that the step has left.
    work: u64,
    /// How much of it the effect that has its turn may still do.
    pub allowance: u64,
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
        self.work = self.limits.particle_work as u64;
    }

    /// Gives an effect its turn, and adds the work that it does to `spent`. It may take half of
    /// what is left, so that a greedy one cannot starve those after it.
    #[inline]
    pub fn allowing<T>(&mut self, spent: &mut u64, act: impl FnOnce(&mut Self) -> T) -> T {
        let least = (self.limits.particle_work as u64 / LEAST_SHARE).saturating_sub(*spent);
        let allowance = (self.work / 2).max(least);
        self.allowance = allowance;
        let result = act(self);
        *spent += allowance - self.allowance;
        self.work = self.work.saturating_sub(allowance - self.allowance);
        result
    }

    #[inline]
    pub fn spend(&mut self, work: usize) -> Result<(), Error> {
        let left = self.allowance.checked_sub(work as u64);
        self.allowance = left.ok_or_else(|| self.overworked())?;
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
