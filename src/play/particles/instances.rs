//! From the columns that the render pass fills to instances.
//!
//! The pass runs for a tile of particles at a time, so that those columns stay in the cache.

use std::array::from_fn;

use super::layer::{FIELDS, Instance};
use crate::backend::kernels::Width;
use crate::backend::simd::{Quad, Routine, Simd, prefetch};
use crate::play::runtime::{LANES, Table};
use crate::value::cell::Cell;

/// The rows of a tile, and of one that is shared out among threads.
const TILE_ROWS: usize = 256;
const SHARED_TILE_ROWS: usize = 1 << 16;
/// How many instances a thread writes at a time.
#[cfg(feature = "parallel")]
const THREAD_ROWS: usize = 1 << 13;

/// How many instances ahead memory is fetched. A CPU does not do so across pages by itself.
const AHEAD: usize = 64;

/// How many of an effect's particles are rendered at a time.
#[inline]
pub(super) fn tile_rows(particles: usize, is_parallel: bool) -> usize {
    #[cfg(feature = "parallel")]
    let is_parallel = || is_parallel && crate::base::threads::available() > 1;
    #[cfg(not(feature = "parallel"))]
    let is_parallel = || is_parallel && cfg!(feature = "parallel");
    match particles > SHARED_TILE_ROWS / 2 && is_parallel() {
        true => SHARED_TILE_ROWS,
        false => TILE_ROWS,
    }
}

/// Fills instances from the first rows of a tile, whose first columns are their fields.
#[inline]
pub(super) fn write(tile: &Table, instances: &mut [Instance], width: Width) {
    #[cfg(feature = "parallel")]
    if instances.len() > THREAD_ROWS {
        use rayon::prelude::*;

        let parts = instances.par_chunks_mut(THREAD_ROWS).enumerate();
        return parts.for_each(|(part, it)| write_from(tile, part * THREAD_ROWS, it, width));
    }
    write_from(tile, 0, instances, width);
}

#[inline]
fn write_from(tile: &Table, first: usize, instances: &mut [Instance], width: Width) {
    let (cells, stride) = tile.cells();
    let records = bytemuck::cast_slice_mut(instances);
    width.run(Transposition {
        cells: &cells[first..],
        stride,
        records,
    });
}

struct Transposition<'a> {
    /// The first column, with each of the others `stride` after the last.
    cells: &'a [Cell],
    stride: usize,
    records: &'a mut [[f32; FIELDS]],
}

impl Routine for Transposition<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Simd>(self, lanes: V) {
        let Self {
            cells,
            stride,
            records,
        } = self;
        let (chunks, rest) = records.as_chunks_mut::<LANES>();
        let whole = chunks.len() * LANES;
        if whole > 0 {
            // With these cut to one length, the loop checks no bounds.
            let columns: [&[[Cell; LANES]]; FIELDS] =
                from_fn(|it| &cells[it * stride..].as_chunks().0[..chunks.len()]);
            for (index, records) in chunks.iter_mut().enumerate() {
                let ahead = records.as_ptr().wrapping_add(AHEAD).cast::<[f32; LANES]>();
                (0..FIELDS).for_each(|line| prefetch(ahead.wrapping_add(line)));
                for first in (0..LANES).step_by(V::LANES) {
                    transpose(
                        lanes,
                        |field| &columns[field][index][first..],
                        &mut records[first..],
                    );
                }
            }
        }
        for (index, records) in rest.chunks_mut(4).enumerate() {
            let cells = &cells[whole + index * 4..];
            transpose(
                Quad::new([0.0; 4]),
                |field| &cells[field * stride..],
                records,
            );
        }
    }
}

/// Writes a record for each lane, as far as there are records.
#[inline(always)]
fn transpose<'a, V: Simd>(
    lanes: V,
    column: impl Fn(usize) -> &'a [Cell],
    records: &mut [[f32; FIELDS]],
) {
    // In `squares[group][row]`, each quad has four fields of that row among four records.
    let mut squares = [[lanes; 4]; 4];
    for (group, square) in squares.iter_mut().enumerate() {
        for (field, value) in square.iter_mut().enumerate() {
            *value = lanes.load_cells(column(4 * group + field));
        }
        *square = V::transpose(*square);
    }
    let [a, b, c, d] = squares;
    for row in 0..4 {
        let parts = V::interleave([a[row], b[row], c[row], d[row]]);
        for (index, part) in parts.iter().enumerate() {
            let (quad, first) = (index * V::LANES / 16, index * V::LANES % 16);
            if let Some(record) = records.get_mut(4 * quad + row) {
                part.store(&mut record[first..]);
            }
        }
    }
    for (last, record) in column(FIELDS - 1)[..V::LANES].iter().zip(records) {
        record[FIELDS - 1] = last.float();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::play::runtime::Column;

    #[test]
    fn each_width_writes_each_field_of_any_number_of_instances() {
        let mut tile = Table::new((0..FIELDS as u32).map(|slot| Column::numbers(slot, 0.0)));
        let value = |row: usize, field: usize| (row * 100 + field) as f32;
        for row in tile.extend(40) {
            (0..FIELDS).for_each(|field| tile.set(field as u32, row, value(row, field)));
        }
        for (bits, count) in [128, 256, 512]
            .into_iter()
            .flat_map(|bits| (0..40).map(move |it| (bits, it)))
        {
            let mut instances = vec![Instance::default(); count];
            write(&tile, &mut instances, Width::widest(bits));
            let expected = (0..count * FIELDS).map(|at| value(at / FIELDS, at % FIELDS));
            assert_eq!(
                bytemuck::cast_slice::<_, f32>(&instances),
                Vec::from_iter(expected)
            );
        }
    }
}
