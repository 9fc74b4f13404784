//! The particles of each emitter, in the order of their births.

use std::ops::Range;

/// The particles of one emitter.
#[derive(Clone)]
pub(super) struct Group {
    /// The index of the emitter's handle, and its row.
    pub owner: u32,
    pub emitter: u32,
    /// Its part of [`Groups::rows`], which is not empty.
    pub span: Range<usize>,
}

/// Some rows of a table that is in the order of birth, grouped by their emitters.
#[derive(Default)]
pub(super) struct Groups {
    pub list: Vec<Group>,
    pub rows: Vec<u32>,
    /// The rows that it was made for, until a particle or an emitter is added or removed.
    pub range: Option<Range<usize>>,
}

impl Groups {
    /// Groups a range of rows. `counts` adds up to how many of them each emitter has, by its handle's
    /// index and its row, and may name one more than once. `scratch` has an element for each handle.
    pub fn update(
        &mut self,
        owners: &[u32],
        range: Range<usize>,
        counts: impl Iterator<Item = (u32, u32, usize)>,
        scratch: &mut [u32],
    ) {
        self.list.clear();
        for (owner, emitter, count) in counts.filter(|it| it.2 > 0) {
            let index = &mut scratch[owner as usize];
            match self
                .list
                .get_mut(*index as usize)
                .filter(|it| it.owner == owner)
            {
                Some(group) => group.span.end += count,
                None => {
                    *index = self.list.len() as u32;
                    self.list.push(Group {
                        owner,
                        emitter,
                        span: 0..count,
                    });
                }
            }
        }
        self.rows.clear();
        self.rows.extend(range.start as u32..range.end as u32);
        self.range = Some(range.clone());
        if self.list.len() == 1 {
            return;
        }
        // A counting sort, with the next place of each emitter in the scratch.
        let mut start = 0;
        for group in &mut self.list {
            (scratch[group.owner as usize], group.span) =
                (start as u32, start..start + group.span.end);
            start = group.span.end;
        }
        let rows = &mut self.rows[..];
        for (&owner, row) in owners[range.clone()].iter().zip(range.start as u32..) {
            let next = &mut scratch[owner as usize];
            rows[*next as usize] = row;
            *next += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_emitters_rows_are_in_order_however_they_are_interleaved() {
        let (mut groups, mut scratch) = (Groups::default(), [1; 8]);
        for (owners, expected) in [
            ([9, 5, 5, 2, 2, 7], [vec![1, 2], vec![3, 4], vec![5]]),
            ([9, 7, 2, 7, 5, 2], [vec![1, 3], vec![2, 5], vec![4]]),
        ] {
            groups.update(
                &owners,
                1..6,
                owners[1..].iter().map(|&it| (it, it, 1)),
                &mut scratch,
            );
            let rows = groups.list.iter().map(|it| &groups.rows[it.span.clone()]);
            assert_eq!(Vec::from_iter(rows), expected);
        }
    }
}
