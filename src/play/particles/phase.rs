//! Runs a pass over particles as if each had its turn on its emitter's variables, in the order of
//! their births.

use std::ops::Range;

use super::emitters::Emitters;
use super::instances::tile_rows;
use super::order::Group;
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
    /// Runs a phase's pass for some rows. `follow_up` gets the rows that have just run, to fire their
    /// events or take their outputs, which for some effects must be done after each particle.
    #[inline]
    pub fn run(
        &mut self,
        phase: Phase,
        rows: Range<usize>,
        mut follow_up: impl FnMut(&mut Self, Range<usize>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let sharing = self.turn.rules.sharing(phase);
        if rows.is_empty() {
            return Ok(());
        }
        if sharing.is_sequential || !sharing.stores.is_empty() {
            self.group(rows.clone())?;
        }
        if sharing.is_sequential {
            for index in 0..rows.len() {
                let row = self.pool.groups.rows[index] as usize;
                self.run_alone(phase, row)?;
                follow_up(self, row..row + 1)?;
            }
            self.emitters
                .stale
                .mark(&self.pool.passes.of(phase).overwrites);
        } else {
            self.fill_copies(phase, rows.clone())?;
            let at_once = match phase {
                Phase::Render => tile_rows(rows.len(), self.turn.shared.is_parallel),
                Phase::Birth | Phase::Update => rows.len(),
            };
            let mut part = rows.start..rows.start;
            while part.end < rows.end {
                part = part.end..rows.end.min(part.end + at_once);
                let pass = self.pool.passes.of(phase);
                pass.run_part(
                    &mut self.pool.table,
                    part.clone(),
                    rows.start,
                    &mut self.turn,
                )?;
                follow_up(self, part.clone())?;
            }
            if !sharing.stores.is_empty() {
                self.store_last(&sharing.stores);
                self.renew_copies(phase);
            }
        }
        Ok(())
    }

    fn group(&mut self, rows: Range<usize>) -> Result<(), Error> {
        self.turn.spend(rows.len())?;
        let Pool { groups, table, .. } = self.pool;
        if groups.range.as_ref() == Some(&rows) {
            return Ok(());
        }
        let (scratch, handles) = self.turn.shared.by_owner();
        if rows.len() == table.len() {
            let all = self
                .emitters
                .table
                .owners
                .iter()
                .zip(0..)
                .zip(&self.emitters.records);
            let counts = all.map(|((&owner, row), it)| (owner, row, it.particles as usize));
            groups.update(&table.owners, rows, counts, scratch);
        } else {
            let runs = table.owners[rows.clone()].chunk_by(u32::eq);
            let counts = runs.map(|it| (it[0], handles.at(it[0]).row, it.len()));
            groups.update(&table.owners, rows, counts, scratch);
        }
        Ok(())
    }

    /// Gives each particle the values that its emitter's variables will have when its turn comes.
    #[inline]
    fn fill_copies(&mut self, phase: Phase, rows: Range<usize>) -> Result<(), Error> {
        let Self {
            emitters,
            pool,
            turn,
        } = self;
        let sharing = turn.rules.sharing(phase);
        // A new particle's copies have just been filled.
        if phase != Phase::Birth {
            pool.refresh(&sharing.reads, emitters, turn)?;
        }
        if !sharing.carried.is_empty()
            && let Some(scan) = &mut pool.scans[phase as usize]
        {
            let random = pool.passes.of(phase).random;
            scan.run(
                (&mut pool.table, rows),
                &pool.groups,
                emitters,
                random,
                turn,
            )?;
        }
        Ok(())
    }

    fn run_alone(&mut self, phase: Phase, row: usize) -> Result<(), Error> {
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
            .run(&mut pool.table, row..row + 1, turn)?;
        pool.store(&sharing.stores, row, emitters, emitter);
        Ok(())
    }

    /// Sees to the copies of what a pass has stored. Most emitters have one burst or one particle, and
    /// then no other particle's copies are out of date.
    fn renew_copies(&mut self, phase: Phase) {
        let (
            Pool {
                groups,
                table,
                passes,
                ..
            },
            emitters,
        ) = (&mut *self.pool, &mut *self.emitters);
        let (slots, is_single) = (
            &passes.of(phase).overwrites,
            groups.list.len() == groups.rows.len(),
        );
        let is_whole = groups.rows.len() == table.len();
        if slots.is_empty() || is_whole && is_single {
            return;
        }
        let has_others =
            |it: &Group| it.span.len() < emitters.records[it.emitter as usize].particles as usize;
        if is_whole || groups.list.iter().any(has_others) {
            return emitters.stale.mark(slots);
        }
        for &slot in slots.iter().filter(|_| !is_single) {
            let cells = table.column_mut(slot);
            for rows in groups.list.iter().map(|it| &groups.rows[it.span.clone()]) {
                let last = cells[rows[rows.len() - 1] as usize];
                rows.iter().for_each(|&row| cells[row as usize] = last);
            }
        }
    }

    /// Gives each emitter the values that its last particle has left.
    #[inline]
    fn store_last(&mut self, slots: &[u32]) {
        let Pool { groups, table, .. } = self.pool;
        for &slot in slots {
            let (from, to) = (table.column(slot), self.emitters.table.column_mut(slot));
            for group in &groups.list {
                let last = groups.rows[group.span.end - 1] as usize;
                to[group.emitter as usize] = from[last].canonical();
            }
        }
    }
}
