//! Particles meeting the world: collisions and block tests.

use super::emitters::Emitters;
use super::pool::Pool;
use super::rules::Rules;
use super::turn::Turn;
use super::world::{Sweep, World};
use crate::base::error::Error;
use crate::pack::assets::effect::Collision;
use crate::play::runtime::Table;
use crate::play::vector::Vec3;

/// How many particles the world is asked about at once: few enough to stay in the cache.
const AT_ONCE: usize = 512;

/// What the world's queries are packed into.
pub(super) struct QueryBuffers {
    sweeps: Vec<Sweep>,
    /// The particle of each sweep.
    rows: Vec<usize>,
    positions: Vec<[f32; 3]>,
    answers: Vec<bool>,
}

impl Default for QueryBuffers {
    fn default() -> Self {
        Self {
            sweeps: Vec::with_capacity(AT_ONCE),
            rows: Vec::with_capacity(AT_ONCE),
            positions: Vec::with_capacity(AT_ONCE),
            answers: Vec::with_capacity(AT_ONCE),
        }
    }
}

/// The host's world, with the buffers to query it.
pub(super) struct Surroundings<'a> {
    pub world: &'a mut dyn World,
    pub buffers: &'a mut QueryBuffers,
}

/// Up to [`AT_ONCE`] rows of three columns that only ever hold numbers.
fn vectors(table: &Table, slots: [u32; 3], first: usize) -> impl Iterator<Item = [f32; 3]> {
    let [x, y, z] = slots.map(|slot| &table.column(slot)[first..table.len().min(first + AT_ONCE)]);
    let parts = x.iter().zip(y).zip(z);
    parts.map(|((x, y), z)| [x.float(), y.float(), z.float()])
}

impl Surroundings<'_> {
    pub fn collide(
        &mut self,
        pool: &mut Pool,
        emitters: &mut Emitters,
        turn: &mut Turn,
    ) -> Result<(), Error> {
        let (Some(collision), slots) = (&turn.rules.asset.particle.collision, &turn.rules.slots)
        else {
            return Ok(());
        };
        let QueryBuffers { sweeps, rows, .. } = self.buffers;
        for first in (0..pool.table.len()).step_by(AT_ONCE) {
            sweeps.clear();
            rows.clear();
            let paths = vectors(&pool.table, slots.last_position, first)
                .zip(vectors(&pool.table, slots.position, first))
                .zip(&pool.table.column(slots.collides)[first..]);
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
            self.world.collide(sweeps);
            let hits = sweeps.iter().zip(&*rows);
            for (sweep, &row) in hits.filter(|hit| hit.0.normal != [0.0; 3]) {
                pool.table.set_vector(slots.position, row, Vec3(sweep.to));
                let velocity = pool.table.vector(slots.velocity, row);
                if let Some(normal) = Vec3::finite(sweep.normal).normalised() {
                    let after = rebound(collision, velocity, normal, turn.shared.seconds);
                    pool.table.set_vector(slots.velocity, row, after);
                }
                turn.spend(collision.events.len())?;
                for event in collision
                    .events
                    .iter()
                    .filter(|it| velocity.length() >= it.min_speed)
                {
                    pool.cause(row, emitters, turn).fire(&event.trigger, turn)?;
                }
                if collision.expire_on_contact {
                    pool.kill(row, slots);
                }
            }
        }
        Ok(())
    }

    pub fn test_blocks(&mut self, pool: &mut Pool, rules: &Rules) {
        let QueryBuffers {
            positions, answers, ..
        } = self.buffers;
        for test in &rules.block_tests {
            for first in (0..pool.table.len()).step_by(AT_ONCE) {
                positions.clear();
                positions.extend(vectors(&pool.table, rules.slots.position, first));
                answers.clear();
                answers.resize(positions.len(), !test.expires_inside);
                self.world.is_in_blocks(&test.blocks, positions, answers);
                let tested = answers.iter().zip(first..);
                for (_, row) in tested.filter(|it| *it.0 == test.expires_inside) {
                    pool.kill(row, &rules.slots);
                }
            }
        }
    }
}

/// A velocity after a step in contact: bounced off the surface, and slowed along it.
fn rebound(collision: &Collision, velocity: Vec3, normal: Vec3, seconds: f32) -> Vec3 {
    let outwards = velocity.dot(normal);
    let along = velocity - normal * outwards;
    let slow = |part: f32| match part {
        0.0 => 0.0,
        _ => (part.abs() - collision.drag * seconds)
            .max(0.0)
            .copysign(part),
    };
    let outwards = match outwards < 0.0 {
        true => -outwards * collision.restitution,
        false => outwards,
    };
    Vec3(along.0.map(slow)) + normal * outwards
}
