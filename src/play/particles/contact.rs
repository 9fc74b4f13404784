//! Particles meeting the world: collisions and block tests.

use std::ops::Range;

use bytemuck::Zeroable;

use super::pool::Pool;
use super::slots::{Slots, signal};
use super::turn::Turn;
use super::world::{Sweep, World};
use crate::backend::simd::{Quad, Simd};
use crate::base::error::Error;
use crate::play::runtime::Table;
use crate::value::cell::Cell;

/// How many particles the world is asked about at once: few enough to stay in the cache.
const AT_ONCE: usize = 256;

/// The work of asking the world about one particle.
const QUERY_WORK: usize = 4;

/// What the world's queries are packed into.
pub(super) struct QueryBuffers {
    sweeps: Vec<Sweep>,
    /// The particle of each sweep, counted from the first at hand.
    rows: Vec<u16>,
    /// The sweeps that have met a surface.
    hits: Vec<u16>,
    positions: Vec<[f32; 3]>,
    answers: Vec<bool>,
}

impl Default for QueryBuffers {
    fn default() -> Self {
        Self {
            sweeps: vec![Sweep::zeroed(); AT_ONCE],
            rows: Vec::with_capacity(AT_ONCE),
            hits: Vec::with_capacity(AT_ONCE),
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

fn in_chunks(rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let firsts = rows.clone().step_by(AT_ONCE);
    firsts.map(move |first| first..rows.end.min(first + AT_ONCE))
}

/// Writes the path of each of some particles, four at a time.
fn pack(table: &Table, slots: &Slots, rows: Range<usize>, radius: f32, sweeps: &mut [Sweep]) {
    let (zero, radius) = (Quad::new([0.0; 4]), Quad::new([radius; 4]));
    let padded = rows.start..rows.start + rows.len().next_multiple_of(4);
    let columns = |slots: [u32; 3]| {
        slots.map(|it| table.padded_column(it)[padded.clone()].as_chunks::<4>().0)
    };
    let ([a, b, c], [x, y, z]) = (columns(slots.last_position), columns(slots.position));
    let records: &mut [[[f32; 10]; 4]] = bytemuck::cast_slice_mut(&mut sweeps[..padded.len()]);
    for (at, records) in records.iter_mut().enumerate() {
        // Adding 0 turns -0 into 0, on which back ends may differ.
        let load = |column: &[[Cell; 4]]| zero.load_cells(&column[at]) + zero;
        let first = Quad::transpose([load(a), load(b), load(c), load(x)]);
        let second = Quad::transpose([load(y), load(z), radius, zero]);
        for (lane, record) in records.iter_mut().enumerate() {
            first[lane].store(record);
            second[lane].store(&mut record[4..]);
            record[8..].fill(0.0);
        }
    }
}

impl Surroundings<'_> {
    /// Ends each particle's move where the world stops it, and has it rebound.
    pub fn collide(
        &mut self,
        pool: &mut Pool,
        rows: Range<usize>,
        turn: &mut Turn,
    ) -> Result<(), Error> {
        let (slots, collision) = (&turn.rules.slots, &turn.rules.asset.particle.collision);
        let (Some(collision), Some(rebound)) = (collision, &mut pool.passes.rebound) else {
            return Ok(());
        };
        turn.spend(rows.len() * QUERY_WORK)?;
        let QueryBuffers {
            sweeps,
            rows: asked,
            hits,
            ..
        } = self.buffers;
        for chunk in in_chunks(rows) {
            pack(&pool.table, slots, chunk.clone(), collision.radius, sweeps);
            asked.clear();
            match pool.table.column(slots.collides).get(chunk.clone()) {
                Some(enabled) if enabled.iter().any(|it| it.float() == 0.0) => {
                    asked.extend(
                        (0..)
                            .zip(enabled)
                            .filter(|it| it.1.float() != 0.0)
                            .map(|it| it.0),
                    );
                    for (to, &from) in asked.iter().enumerate() {
                        sweeps[to] = sweeps[usize::from(from)];
                    }
                }
                _ => asked.extend(0..chunk.len() as u16),
            }
            let sweeps = &mut sweeps[..asked.len()];
            self.world.collide(sweeps);
            let has_hit =
                |it: &Sweep| it.normal.iter().fold(0, |any, it| any | it.to_bits()) << 1 != 0;
            hits.clear();
            hits.extend(
                (0..)
                    .zip(&*sweeps)
                    .filter(|it| has_hit(it.1))
                    .map(|it| it.0),
            );
            if hits.is_empty() {
                continue;
            }
            for axis in 0..3 {
                let hits = || {
                    hits.iter().map(|&it| {
                        (
                            usize::from(asked[usize::from(it)]),
                            &sweeps[usize::from(it)],
                        )
                    })
                };
                let positions = &mut pool.table.column_mut(slots.position[axis])[chunk.clone()];
                hits().for_each(|(row, sweep)| positions[row] = sweep.to[axis].into());
                let normals = &mut pool.table.column_mut(slots.normal[axis])[chunk.clone()];
                normals.fill(Cell::ZERO);
                hits().for_each(|(row, sweep)| normals[row] = sweep.normal[axis].into());
            }
            rebound.run(&mut pool.table, chunk, turn)?;
        }
        Ok(())
    }

    /// Has particles expire by the blocks that they are in.
    pub fn test_blocks(
        &mut self,
        pool: &mut Pool,
        rows: Range<usize>,
        turn: &mut Turn,
    ) -> Result<(), Error> {
        let (
            slots,
            QueryBuffers {
                positions, answers, ..
            },
        ) = (&turn.rules.slots, &mut *self.buffers);
        for test in &turn.rules.block_tests {
            turn.spend(rows.len().saturating_mul(QUERY_WORK + test.blocks.len()))?;
            for chunk in in_chunks(rows.clone()) {
                let [x, y, z] = slots
                    .position
                    .map(|it| &pool.table.column(it)[chunk.clone()]);
                let parts = x.iter().zip(y).zip(z);
                positions.clear();
                positions.extend(parts.map(|((x, y), z)| [x, y, z].map(|it| it.float() + 0.0)));
                answers.clear();
                answers.resize(chunk.len(), !test.expires_inside);
                self.world.is_in_blocks(&test.blocks, positions, answers);
                let signals = pool.table.column_mut(slots.signal)[chunk].iter_mut();
                for (flags, _) in signals
                    .zip(&*answers)
                    .filter(|it| *it.1 == test.expires_inside)
                {
                    *flags = Cell::from((flags.float() as u32 | signal::EXPIRES) as f32);
                }
            }
        }
        Ok(())
    }
}
