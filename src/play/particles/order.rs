//! The particles of each emitter, in the order of their births.

use std::ops::Range;

/// The particles of one emitter.
#[derive(Clone)]
pub(super) struct Group {
    /// The index of the emitter's handle.
    pub owner: u32,
    /// Its part of [`Groups::rows`].
    pub span: Range<usize>,
}

/// Some rows of a table that is in the order of birth, grouped by their emitters.
#[derive(Default)]
pub(super) struct Groups {
    pub list: Vec<Group>,
    pub rows: Vec<u32>,
    /// The rows that it was made for, until any is added or removed.
    range: Option<Range<usize>>,
}

impl Groups {
    pub fn invalidate(&mut self) {
        self.range = None;
    }

    /// Groups a range of rows, unless it has just done so. `indices` is scratch, with an element for
    /// each handle.
    pub fn update(&mut self, owners: &[u32], range: Range<usize>, indices: &mut [u32]) {
        if self.range.replace(range.clone()).as_ref() == Some(&range) {
            return;
        }
        let runs = || owners[range.clone()].chunk_by(u32::eq);
        self.list.clear();
        let mut is_interleaved = false;
        let mut start = 0;
        for run in runs() {
            let (owner, index) = (run[0], &mut indices[run[0] as usize]);
            match self
                .list
                .get_mut(*index as usize)
                .filter(|it| it.owner == owner)
            {
                Some(group) => {
                    (group.span.end, is_interleaved) = (group.span.end + run.len(), true)
                }
                None => {
                    *index = self.list.len() as u32;
                    let span = start..start + run.len();
                    self.list.push(Group { owner, span });
                }
            }
            start += run.len();
        }
        self.rows.clear();
        self.rows.extend(range.start as u32..range.end as u32);
        if !is_interleaved {
            return;
        }
        // A counting sort, in which each span grows from its start.
        let mut start = 0;
        for group in &mut self.list {
            start += std::mem::replace(&mut group.span, start..start).len();
        }
        for (&owner, row) in owners[range.clone()].iter().zip(range.start as u32..) {
            let span = &mut self.list[indices[owner as usize] as usize].span;
            self.rows[span.end] = row;
            span.end += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_emitters_rows_are_in_order_however_they_are_interleaved() {
        let (mut groups, mut indices) = (Groups::default(), [1; 8]);
        for (owners, expected) in [
            ([9, 5, 5, 2, 2, 7], [vec![1, 2], vec![3, 4], vec![5]]),
            ([9, 7, 2, 7, 5, 2], [vec![1, 3], vec![2, 5], vec![4]]),
        ] {
            groups.invalidate();
            groups.update(&owners, 1..6, &mut indices);
            let rows = groups.list.iter().map(|it| &groups.rows[it.span.clone()]);
            assert_eq!(Vec::from_iter(rows), expected);
        }
    }
}
