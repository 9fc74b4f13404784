//! Copying rows between the host's columns and blocks. Where columns are neighbouring fields of a
//! record, a square of them moves at a time.
#![allow(unsafe_code)]

use crate::backend::kernels::Width;
use crate::batch::columns::Pointer;

/// Columns with one stride, and a block for each.
pub(super) struct Fields<'a> {
    pub columns: &'a [Pointer],
    pub blocks: &'a [Pointer],
    pub stride: usize,
}

impl Fields<'_> {
    /// Whether this many columns from `first` on are contiguous in one record.
    fn are_neighbours(&self, first: usize, count: usize) -> bool {
        let follows = |pair: &[Pointer]| pair[0].0.wrapping_add(1) == pair[1].0;
        self.stride >= count
            && self
                .columns
                .get(first..first + count)
                .is_some_and(|columns| columns.windows(2).all(follows))
    }

    fn blocks_from<const N: usize>(&self, first: usize) -> [*mut f32; N] {
        std::array::from_fn(|index| self.blocks[first + index].0)
    }

    /// Fills the blocks of the columns that are wanted.
    ///
    /// # Safety
    ///
    /// The blocks have `count` rows. The columns have each `row` of an index below that, and no
    /// other thread is writing to those.
    #[inline]
    pub unsafe fn gather(&self, is_wanted: &[bool], count: usize, row: impl Fn(usize) -> usize) {
        let mut column = 0;
        while column < self.columns.len() {
            let record = |index: usize| {
                self.columns[column]
                    .0
                    .wrapping_add(row(index) * self.stride)
            };
            let is_square = is_wanted[column] && self.are_neighbours(column, 4);
            let (fields, in_squares) = if is_square {
                (4, count / 4 * 4)
            } else {
                (1, 0)
            };
            // SAFETY: as the caller promises.
            unsafe {
                if is_square {
                    let blocks: [_; 4] = self.blocks_from(column);
                    for index in (0..in_squares).step_by(4) {
                        square(
                            [0, 1, 2, 3].map(|next| record(index + next)),
                            blocks.map(|block| block.add(index)),
                        );
                    }
                }
                for field in (column..column + fields).filter(|&field| is_wanted[field]) {
                    let (from, to) = (self.columns[field].0, self.blocks[field].0);
                    (in_squares..count)
                        .for_each(|index| *to.add(index) = *from.add(row(index) * self.stride));
                }
            }
            column += fields;
        }
    }

    /// Empties the blocks of the columns that are wanted.
    ///
    /// # Safety
    ///
    /// As for `gather`. Those columns are writable, and no other thread is using the rows.
    #[inline]
    pub unsafe fn scatter(
        &self,
        is_wanted: &[bool],
        count: usize,
        row: impl Fn(usize) -> usize,
        width: Width,
    ) {
        let mut column = 0;
        while column < self.columns.len() {
            let first = self.columns[column].0;
            let record = |index: usize| first.wrapping_add(row(index) * self.stride);
            let fits = |fields: usize| {
                self.are_neighbours(column, fields)
                    && !is_wanted[column..column + fields].contains(&false)
            };
            let in_squares = count / 4 * 4;
            // SAFETY: as the caller promises. A width of 256 bits means that the CPU has AVX.
            unsafe {
                let (fields, done) = match width.bits() {
                    #[cfg(target_arch = "x86_64")]
                    256.. if fits(8) => {
                        let follows =
                            |&next: &usize| is_wanted[next] && self.are_neighbours(next - 1, 2);
                        let more = (column + 8..self.columns.len()).take_while(follows);
                        let fields = 8 + more.count();
                        scatter_wide(&self.blocks[column..column + fields], in_squares, record);
                        (fields, in_squares)
                    }
                    _ if fits(4) => {
                        let blocks: [_; 4] = self.blocks_from(column);
                        for index in (0..in_squares).step_by(4) {
                            square(
                                blocks.map(|block| block.add(index)),
                                [0, 1, 2, 3].map(|next| record(index + next)),
                            );
                        }
                        (4, in_squares)
                    }
                    _ => (1, 0),
                };
                for field in (column..column + fields).filter(|&field| is_wanted[field]) {
                    let (from, to) = (self.blocks[field].0, self.columns[field].0);
                    (done..count)
                        .for_each(|index| *to.add(row(index) * self.stride) = *from.add(index));
                }
                column += fields;
            }
        }
    }
}

/// Transposes four runs of four numbers into four others.
#[inline(always)]
unsafe fn square(from: [*mut f32; 4], to: [*mut f32; 4]) {
    // SAFETY: each pointer has four numbers behind it.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::x86_64::{_MM_TRANSPOSE4_PS, _mm_loadu_ps, _mm_storeu_ps};

            let [mut a, mut b, mut c, mut d] = from.map(|from| _mm_loadu_ps(from));
            _MM_TRANSPOSE4_PS(&mut a, &mut b, &mut c, &mut d);
            to.into_iter()
                .zip([a, b, c, d])
                .for_each(|(to, run)| _mm_storeu_ps(to, run));
        }
        #[cfg(not(target_arch = "x86_64"))]
        {
            let runs = from.map(|from| from.cast::<[f32; 4]>().read());
            (0..4).for_each(|lane| to[lane].cast::<[f32; 4]>().write(runs.map(|run| run[lane])));
        }
    }
}

/// Writes a field for each block to `count` records, which is a multiple of four. Each record is
/// finished in one visit.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx")]
unsafe fn scatter_wide(blocks: &[Pointer], count: usize, record: impl Fn(usize) -> *mut f32) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};

    /// The numbers in a page. A CPU does not fetch ahead across pages by itself, and records are
    /// seldom in its cache.
    const AHEAD: usize = 1024;

    let (eights, rest) = blocks.as_chunks::<8>();
    for index in (0..count).step_by(4) {
        let mut records = [0, 1, 2, 3].map(|next| record(index + next));
        // SAFETY: the blocks have the rows, and each record has the fields.
        unsafe {
            for blocks in eights {
                two_squares(|field| blocks[field].0.add(index), records);
                for record in &mut records {
                    _mm_prefetch::<_MM_HINT_T0>(record.wrapping_add(AHEAD).cast());
                    *record = record.add(8);
                }
            }
            for (field, block) in rest.iter().enumerate() {
                for (next, record) in records.into_iter().enumerate() {
                    *record.add(field) = *block.0.add(index + next);
                }
            }
        }
    }
}

/// Transposes eight runs of four numbers into four runs of eight, the last of them first.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx")]
#[inline]
unsafe fn two_squares(from: impl Fn(usize) -> *mut f32, to: [*mut f32; 4]) {
    use std::arch::x86_64::{
        _mm256_loadu2_m128, _mm256_shuffle_ps, _mm256_storeu_ps, _mm256_unpackhi_ps,
        _mm256_unpacklo_ps,
    };

    // SAFETY: each pointer has that many numbers behind it.
    unsafe {
        let load = |field: usize| _mm256_loadu2_m128(from(field + 4), from(field));
        let (a, b, c, d) = (load(0), load(1), load(2), load(3));
        let (low_ab, low_cd) = (_mm256_unpacklo_ps(a, b), _mm256_unpacklo_ps(c, d));
        let (high_ab, high_cd) = (_mm256_unpackhi_ps(a, b), _mm256_unpackhi_ps(c, d));
        _mm256_storeu_ps(to[3], _mm256_shuffle_ps::<0xEE>(high_ab, high_cd));
        _mm256_storeu_ps(to[2], _mm256_shuffle_ps::<0x44>(high_ab, high_cd));
        _mm256_storeu_ps(to[1], _mm256_shuffle_ps::<0xEE>(low_ab, low_cd));
        _mm256_storeu_ps(to[0], _mm256_shuffle_ps::<0x44>(low_ab, low_cd));
    }
}
