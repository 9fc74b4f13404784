//! Runs a pass over particles as if each had its turn on its emitter's variables, in the order of
//! their births.

use std::ops::Range;

use super::emitters::Emitters;
use super::pool::Pool;
use super::rules::Phase;
use super::turn::Turn;
use crate::base::error::Error;

/// The work of running a pass for one particle by itself, besides that of its instructions.
const ROW_WORK: usize = 256;

/// An effect's emitters and particles in its turn.
pub(super) struct Population<'a> {
    pub emitters: &'a mut Emitters,
    pub pool: &'a mut Pool,
    pub turn: Turn<'a>,
}

impl Population<'_> {
    /// Runs a phase's pass for some rows, with `width` outputs in each of `records`. Then `follow_up`
    /// fires their events, which for some effects must be done after each particle.
    pub fn run(
        &mut self,
        phase: Phase,
        rows: Range<usize>,
        (records, width): (&mut [f32], usize),
        mut follow_up: impl FnMut(&mut Self, Range<usize>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let sharing = self.turn.rules.sharing(phase);
        if rows.is_empty() {
            return Ok(());
        }
        if sharing.is_sequential || !sharing.stores.is_empty() {
            self.turn.spend(rows.len())?;
            let Pool { groups, table, .. } = self.pool;
            groups.update(&table.owners, rows.clone(), self.turn.shared.by_owner());
        }
        if sharing.is_sequential {
            for index in 0..rows.len() {
                let row = self.pool.groups.rows[index] as usize;
                self.run_alone(
                    phase,
                    row,
                    &mut records[(row - rows.start) * width..][..width],
                )?;
                follow_up(self, row..row + 1)?;
            }
        } else {
            self.run_together(phase, rows.clone(), records)?;
            follow_up(self, rows)?;
            self.store_last(&sharing.stores);
        }
        let pass = self.pool.passes.of(phase);
        self.emitters.stale.mark(&pass.overwrites);
        Ok(())
    }

    fn run_together(
        &mut self,
        phase: Phase,
        rows: Range<usize>,
        records: &mut [f32],
    ) -> Result<(), Error> {
        let Self {
            emitters,
            pool,
            turn,
        } = self;
        // A new particle's copies have just been filled.
        if phase != Phase::Birth {
            pool.refresh(&turn.rules.sharing(phase).reads, emitters, turn)?;
        }
        let pass = pool.passes.of(phase);
        if let Some(scan) = &mut pool.scans[phase as usize] {
            let particles = (&mut pool.table, rows.clone());
            scan.run(particles, &pool.groups, emitters, pass.random, turn)?;
        }
        pass.run_into(&mut pool.table, rows, records, turn)
    }

    fn run_alone(&mut self, phase: Phase, row: usize, record: &mut [f32]) -> Result<(), Error> {
        let Self {
            emitters,
            pool,
            turn,
        } = self;
        let (sharing, emitter) = (
            turn.rules.sharing(phase),
            turn.shared.row(pool.table.owners[row]),
        );
        turn.spend(ROW_WORK + 4 * (sharing.reads.len() + sharing.stores.len()))?;
        for &slot in sharing.reads.iter().chain(&sharing.stores) {
            pool.table
                .admit(slot, row, emitters.table.get(slot, emitter));
        }
        pool.passes
            .of(phase)
            .run_into(&mut pool.table, row..row + 1, record, turn)?;
        pool.store(&sharing.stores, row, emitters, emitter);
        Ok(())
    }

    /// Gives each emitter the values that its last particle has left.
    fn store_last(&mut self, slots: &[u32]) {
        let Pool { groups, table, .. } = self.pool;
        for &slot in slots {
            let (from, to) = (table.column(slot), self.emitters.table.column_mut(slot));
            for group in &groups.list {
                let last = groups.rows[group.span.end - 1] as usize;
                to[self.turn.shared.row(group.owner)] = from[last].canonical();
            }
        }
    }
}
