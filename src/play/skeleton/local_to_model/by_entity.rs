//! The matrices of some neighbouring entities of a herd, with an entity in each lane.

use std::ops::Range;

use super::{Chunk, JointMap, Link, Scratch, Single, Skeleton, detached, local};
use crate::backend::simd::{Routine, Simd};
use crate::play::runtime::Table;
use crate::play::skeleton::affine::{IDENTITY, Matrix, product, sin_cos};
use crate::play::skeleton::blending::PoseChannel;

/// A bone's matrix, and the product of its own scale and its ancestors'.
pub(super) const CHUNKS_PER_BONE: usize = 15;

/// The index of the column for each of a joint's channels, unless that is always neutral.
pub(in crate::play) type JointColumns = [Option<u32>; PoseChannel::PER_JOINT];

pub(in crate::play) struct ByEntity<'a> {
    pub skeleton: &'a Skeleton,
    pub joints: &'a JointMap,
    pub table: &'a Table,
    /// By joint.
    pub columns: &'a [JointColumns],
    /// No more than a chunk. It may run on to a multiple of four.
    pub rows: Range<usize>,
    pub scratch: &'a mut Scratch,
    /// Those of each row in turn, with room for a multiple of four rows.
    pub matrices: &'a mut [Matrix],
}

/// A bone in place.
#[derive(Clone, Copy)]
struct Placed<V> {
    matrix: [[V; 4]; 3],
    scale: [V; 3],
}

impl Routine for ByEntity<'_> {
    /// Whether every element is finite. If not, the matrices must be made one entity at a time.
    type Output = bool;

    #[inline(always)]
    fn run<V: Simd>(mut self, lanes: V) -> bool {
        let mut is_finite = true;
        for first in (0..self.rows.len()).step_by(V::LANES) {
            let count = (self.rows.len() - first).min(V::LANES);
            let mut sums = [0.0; 16];
            self.run_register(lanes, first, count).store(&mut sums);
            is_finite &= sums[..count].iter().sum::<f32>().is_finite();
        }
        is_finite
    }
}

impl ByEntity<'_> {
    /// Gives a sum in each lane that is finite if all of that entity's elements are.
    #[inline(always)]
    fn run_register<V: Simd>(&mut self, lanes: V, first: usize, count: usize) -> V {
        let (bones, row) = (self.skeleton.len(), self.rows.start + first);
        let (placed, _) = self.scratch.chunks.as_chunks_mut::<CHUNKS_PER_BONE>();
        let matrices = &mut self.matrices[first * bones..][..count.next_multiple_of(4) * bones];
        let (mut sum, mut is_scaled) = (lanes.splat(0.0), false);
        for &Link { bone, parent } in &self.skeleton.order {
            let (bone, single) = (bone as usize, &self.skeleton.singles[bone as usize]);
            let columns = &self.columns[self.joints.joint(bone) as usize];
            let channels = Channels {
                table: self.table,
                columns,
                row,
                lanes,
            };
            let own = channels.place(single, placed.get(parent as usize));
            let [x, y, z] = own.matrix;
            sum = sum + ((x[3] + y[3]) + z[3]);
            // Without a scale, only a translation can overflow.
            is_scaled |= channels.is_scaled();
            if is_scaled {
                for [x, y, z, _] in own.matrix {
                    sum = sum + ((x + y) + z);
                }
            }
            if single.has_children {
                own.store(&mut placed[bone]);
            }
            let rows = [V::transpose(x), V::transpose(y), V::transpose(z)];
            for quad in 0..V::LANES / 4 {
                if 4 * quad >= count {
                    break;
                }
                for lane in 0..4 {
                    let matrix = &mut matrices[(4 * quad + lane) * bones + bone];
                    for (row, elements) in matrix.iter_mut().enumerate() {
                        rows[row][lane].quad(quad).store(elements);
                    }
                }
            }
        }
        sum
    }
}

/// One joint's part of the pose, from a row on.
#[derive(Clone, Copy)]
struct Channels<'a, V> {
    table: &'a Table,
    columns: &'a JointColumns,
    row: usize,
    lanes: V,
}

impl<V: Simd> Channels<'_, V> {
    #[inline(always)]
    fn get(self, index: usize) -> Option<V> {
        let column = self.columns[index]? as usize;
        Some(self.lanes.load_cells(self.table.padded(column, self.row)))
    }

    #[inline(always)]
    fn is_scaled(self) -> bool {
        self.columns[6].is_some() | self.columns[7].is_some() | self.columns[8].is_some()
    }

    #[inline(always)]
    fn place(self, bone: &Single, parent: Option<&[Chunk; CHUNKS_PER_BONE]>) -> Placed<V> {
        let lanes = self.lanes;
        // A bone that never moves shares its parent's matrix.
        if *self.columns == [None; PoseChannel::PER_JOINT] && bone.rest.rotation == [0.0; 3] {
            return Placed::load(lanes, parent);
        }
        let (zero, one) = (lanes.splat(0.0), lanes.splat(1.0));
        let (mut pivot, mut moved, mut scale) = ([zero; 3], [zero; 3], [one; 3]);
        let mut waves = [[zero; 3]; 2];
        for axis in 0..3 {
            pivot[axis] = lanes.splat(bone.rest.pivot[axis]);
            moved[axis] = pivot[axis] + self.get(axis).unwrap_or(zero);
            (waves[0][axis], waves[1][axis]) = match self.get(3 + axis) {
                Some(degrees) => sin_cos(degrees + lanes.splat(bone.rest.rotation[axis])),
                None => (
                    lanes.splat(bone.sines[axis]),
                    lanes.splat(bone.cosines[axis]),
                ),
            };
            scale[axis] = self.get(6 + axis).unwrap_or(one);
        }
        let mut matrix = match self.is_scaled() {
            true => local(waves, Some(scale), pivot, moved),
            false => local(waves, None, pivot, moved),
        };
        if parent.is_some() {
            let (above, local) = (Placed::load(lanes, parent), matrix);
            matrix = product(&above.matrix, &local);
            if let Some(flag) = self.get(PoseChannel::DETACHED.into()) {
                let apart = detached(&above.matrix, above.scale, &local, [pivot, moved]);
                for (element, &apart) in matrix
                    .as_flattened_mut()
                    .iter_mut()
                    .zip(apart.as_flattened())
                {
                    *element = flag.if_positive(apart, *element);
                }
            }
            for (own, above) in scale.iter_mut().zip(above.scale) {
                *own = above * *own;
            }
        }
        // Skipping a product with 0 or 1 changes at most the sign of a zero, which this removes.
        for element in matrix.as_flattened_mut() {
            *element = *element + zero;
        }
        Placed { matrix, scale }
    }
}

impl<V: Simd> Placed<V> {
    /// Without chunks, it is the entity itself.
    #[inline(always)]
    fn load(lanes: V, chunks: Option<&[Chunk; CHUNKS_PER_BONE]>) -> Self {
        let (mut matrix, mut scale) = ([[lanes; 4]; 3], [lanes.splat(1.0); 3]);
        for (at, element) in matrix.as_flattened_mut().iter_mut().enumerate() {
            *element = match chunks {
                Some(chunks) => lanes.load(&chunks[at].0),
                None => lanes.splat(IDENTITY[at / 4][at % 4]),
            };
        }
        if let Some(chunks) = chunks {
            for axis in 0..3 {
                scale[axis] = lanes.load(&chunks[12 + axis].0);
            }
        }
        Self { matrix, scale }
    }

    #[inline(always)]
    fn store(&self, chunks: &mut [Chunk; CHUNKS_PER_BONE]) {
        for (at, element) in self.matrix.as_flattened().iter().enumerate() {
            element.store(&mut chunks[at].0);
        }
        for axis in 0..3 {
            self.scale[axis].store(&mut chunks[12 + axis].0);
        }
    }
}
