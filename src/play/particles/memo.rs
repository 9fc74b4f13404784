//! The last sequence that a recurrence gave, if it needs nothing of the particles.
//!
//! A counter that lays particles out starts from the same values in each frame and in each emitter,
//! and so need not be computed again.

use super::order::{Group, Groups};
use super::pass::OwnedTable;
use crate::value::cell::Cell;

#[derive(Default)]
pub(super) struct Memo {
    /// The carried values and the invariants that the sequence starts from.
    start: Vec<Cell>,
    /// For each carried variable, its value on entry to each particle.
    sequences: Vec<Vec<Cell>>,
}

impl Memo {
    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        self.start
            .iter()
            .chain(self.sequences.iter().flatten())
            .copied()
    }

    /// A bit for each of up to 64 groups whose values it has. `names` are the slots of their start.
    pub fn covers(&self, tile: &[Group], names: &[u32], emitters: &OwnedTable) -> u64 {
        let Some(known) = self.sequences.first().map(Vec::len).filter(|&it| it > 0) else {
            return 0;
        };
        let mut covered = bits(tile, |group| group.span.len() <= known);
        for (&slot, &start) in names.iter().zip(&self.start) {
            let cells = emitters.column(slot);
            covered &= bits(tile, |group| cells[group.emitter as usize] == start);
        }
        covered
    }

    /// Takes the values that have just been computed for a group, if it has met that start before.
    pub fn learn(
        &mut self,
        start: impl Iterator<Item = Cell> + Clone,
        rows: &[u32],
        carried: &[u32],
        particles: &OwnedTable,
    ) {
        let is_repeated = start.clone().eq(self.start.iter().copied());
        self.start.clear();
        self.start.extend(start);
        self.sequences.resize_with(carried.len(), Vec::new);
        for (sequence, &slot) in self.sequences.iter_mut().zip(carried) {
            let cells = particles.column(slot);
            sequence.clear();
            if is_repeated {
                sequence.extend(rows.iter().map(|&row| cells[row as usize]));
            }
        }
    }

    /// Fills the carried columns of the groups that are `covered`.
    pub fn replay(
        &self,
        tile: &[Group],
        covered: u64,
        groups: &Groups,
        carried: &[u32],
        particles: &mut OwnedTable,
    ) {
        for (sequence, &slot) in self.sequences.iter().zip(carried) {
            let cells = particles.column_mut(slot);
            for (_, group) in tile
                .iter()
                .enumerate()
                .filter(|it| covered >> it.0 & 1 == 1)
            {
                let rows = &groups.rows[group.span.clone()];
                let (first, last) = (rows[0] as usize, rows[rows.len() - 1] as usize);
                if last - first < rows.len() {
                    cells[first..=last].copy_from_slice(&sequence[..rows.len()]);
                } else {
                    for (&row, &cell) in rows.iter().zip(sequence) {
                        cells[row as usize] = cell;
                    }
                }
            }
        }
    }
}

#[inline]
fn bits(tile: &[Group], holds: impl Fn(&Group) -> bool) -> u64 {
    tile.iter()
        .rev()
        .fold(0, |bits, it| bits << 1 | u64::from(holds(it)))
}
