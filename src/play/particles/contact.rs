//! Particles meeting the world: collisions and block tests.

use super::compose::{Collision, Rules};
use super::emitters::Emitters;
use super::placement::{Vector, add, dot, finite, length, scale, subtract, unit};
use super::shared::Shared;
use super::swarm::Swarm;
use super::table::Table;
use super::world::{Sweep, World};
use crate::base::error::Error;

/// How many particles the world is asked about at once: few enough to stay in the cache.
const AT_ONCE: usize = 512;

/// Room for what the world is asked.
#[derive(Default)]
pub(super) struct Questions {
    sweeps: Vec<Sweep>,
    /// The particle of each sweep.
    rows: Vec<usize>,
    positions: Vec<Vector>,
    answers: Vec<bool>,
}

impl Questions {
    pub fn new() -> Self {
        Self {
            sweeps: Vec::with_capacity(AT_ONCE),
            rows: Vec::with_capacity(AT_ONCE),
            positions: Vec::with_capacity(AT_ONCE),
            answers: Vec::with_capacity(AT_ONCE),
        }
    }
}

/// Up to [`AT_ONCE`] rows of three columns that only ever hold numbers.
fn vectors(table: &Table, slots: [u32; 3], first: usize) -> impl Iterator<Item = Vector> {
    let [x, y, z] = slots.map(|slot| &table.column(slot)[first..table.len().min(first + AT_ONCE)]);
    (x.iter().zip(y).zip(z)).map(|((x, y), z)| [x.float(), y.float(), z.float()])
}

impl Swarm {
    pub fn collide(
        &mut self,
        emitters: &mut Emitters,
        rules: &Rules,
        shared: &mut Shared,
        world: &mut dyn World,
        Questions { sweeps, rows, .. }: &mut Questions,
    ) -> Result<(), Error> {
        let (Some(collision), slots) = (&rules.collision, &rules.slots) else {
            return Ok(());
        };
        for first in (0..self.table.len()).step_by(AT_ONCE) {
            sweeps.clear();
            rows.clear();
            let paths = vectors(&self.table, slots.last_position, first)
                .zip(vectors(&self.table, slots.position, first))
                .zip(&self.table.column(slots.collides)[first..]);
            for (((from, to), collides), row) in paths.zip(first..) {
                if collides.bits() != 0 {
                    let (radius, normal) = (collision.radius, [0.0; 3]);
                    sweeps.push(Sweep {
                        from,
                        to,
                        radius,
                        normal,
                    });
                    rows.push(row);
                }
            }
            world.collide(sweeps);
            for (sweep, &row) in sweeps
                .iter()
                .zip(&*rows)
                .filter(|hit| hit.0.normal != [0.0; 3])
            {
                self.table.set_vector(slots.position, row, sweep.to);
                let velocity = self.table.vector(slots.velocity, row);
                if let Some(normal) = unit(finite(sweep.normal)) {
                    let after = collision.rebound(velocity, normal, shared.uniforms[0]);
                    self.table.set_vector(slots.velocity, row, after);
                }
                shared.spend(collision.events.len())?;
                for (_, events) in collision
                    .events
                    .iter()
                    .filter(|event| length(velocity) >= event.0)
                {
                    emitters.fire(events, self.cause(row, rules, shared), rules, shared)?;
                }
                if collision.expires {
                    self.doom(row, rules);
                }
            }
        }
        Ok(())
    }

    pub fn test_blocks(&mut self, rules: &Rules, world: &mut dyn World, questions: &mut Questions) {
        let Questions {
            positions, answers, ..
        } = questions;
        for (blocks, expires_inside) in &rules.block_tests {
            for first in (0..self.table.len()).step_by(AT_ONCE) {
                positions.clear();
                positions.extend(vectors(&self.table, rules.slots.position, first));
                answers.clear();
                answers.resize(positions.len(), !expires_inside);
                world.is_in_blocks(blocks, positions, answers);
                for (_, row) in answers
                    .iter()
                    .zip(first..)
                    .filter(|test| test.0 == expires_inside)
                {
                    self.doom(row, rules);
                }
            }
        }
    }
}

impl Collision {
    /// A velocity after a step in contact: bounced off the surface, and slowed along it.
    fn rebound(&self, velocity: Vector, normal: Vector, seconds: f32) -> Vector {
        let outwards = dot(velocity, normal);
        let along = subtract(velocity, scale(normal, outwards));
        let slow = |part: f32| match part {
            0.0 => 0.0,
            _ => (part.abs() - self.drag * seconds).max(0.0).copysign(part),
        };
        let outwards = if outwards < 0.0 {
            -outwards * self.restitution
        } else {
            outwards
        };
        add(along.map(slow), scale(normal, outwards))
    }
}
