//! The matrices of some neighbouring entities of a herd, with an entity in each lane.

use std::ops::Range;

use super::{Chunk, JointMap, Link, Scratch, Single, Skeleton, detached, is_sum_finite, local};
use crate::backend::simd::{Routine, Simd};
use crate::play::runtime::Table;
use crate::play::skeleton::affine::{IDENTITY, Matrix, product, sin_cos};
use crate::play::skeleton::blending::PoseChannel;
use crate::play::skeleton::pose_columns::{JointColumns, PoseColumns};

/// A bone's matrix, and for detached bones the product of its own scale and its ancestors'.
pub(super) const CHUNKS_PER_BONE: usize = 15;

/// Among the bits of the channels that a joint has: its scale, and its position and turn about x.
const SCALE: u16 = 0b111 << 6;
const HINGE: u16 = 0b1111;

const LANE_NUMBERS: [f32; 16] = [
    0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.,
];

pub(in crate::play) struct ByEntity<'a> {
    pub skeleton: &'a Skeleton,
    pub joints: &'a JointMap,
    pub table: &'a Table,
    /// It has all those joints.
    pub columns: &'a PoseColumns,
    /// No more than a chunk. It may run on to a multiple of four.
    pub rows: Range<usize>,
    pub scratch: &'a mut Scratch,
    /// Those of each row in turn, with room for a multiple of four rows.
    pub matrices: &'a mut [Matrix],
}

/// A bone's matrix in each lane.
type Placed<V> = [[V; 4]; 3];

impl Routine for ByEntity<'_> {
    /// Whether every element is finite. If not, the matrices must be made one entity at a time.
    type Output = bool;

    #[inline(always)]
    fn run<V: Simd>(self, lanes: V) -> bool {
        match V::LANES > V::Narrow::LANES && self.rows.len() <= V::Narrow::LANES {
            true => self.run_with(lanes.narrow()),
            false => self.run_with(lanes),
        }
    }
}

impl ByEntity<'_> {
    #[inline(always)]
    fn run_with<V: Simd>(mut self, lanes: V) -> bool {
        let mut is_finite = true;
        for first in (0..self.rows.len()).step_by(V::LANES) {
            let count = (self.rows.len() - first).min(V::LANES);
            // The lanes past the last row hold anything.
            let is_row = lanes.splat(count as f32) - lanes.load(&LANE_NUMBERS);
            is_finite &= is_sum_finite(
                is_row.if_positive(self.run_register(lanes, first, count), lanes.splat(0.0)),
            );
        }
        is_finite
    }

    /// Gives a sum in each lane that is finite if all of that entity's elements are.
    #[inline(always)]
    fn run_register<V: Simd>(&mut self, lanes: V, first: usize, count: usize) -> V {
        let (bones, row) = (self.skeleton.len(), self.rows.start + first);
        let (placed, _) = self.scratch.chunks.as_chunks_mut::<CHUNKS_PER_BONE>();
        let matrices = &mut self.matrices[first * bones..][..count.next_multiple_of(4) * bones];
        let (mut sum, mut is_scaled) = (lanes.splat(0.0), false);
        for &Link { bone, parent, .. } in &self.skeleton.order {
            let (bone, single) = (bone as usize, &self.skeleton.singles[bone as usize]);
            let columns = self.columns.of_joint(self.joints.joint(bone));
            let channels = Channels {
                table: self.table,
                columns,
                row,
                lanes,
            };
            let own @ [x, y, z] = channels.place(single, placed.get(parent as usize));
            sum = sum + ((x[3] + y[3]) + z[3]);
            // Without a scale, only a translation can overflow.
            is_scaled |= channels.is_scaled();
            if is_scaled {
                for [x, y, z, _] in own {
                    sum = sum + ((x + y) + z);
                }
            }
            if single.has_children {
                for (element, chunk) in own.as_flattened().iter().zip(&mut placed[bone]) {
                    element.store(&mut chunk.0);
                }
                if self.columns.has_detached {
                    let above = inherited_scale(lanes, placed.get(parent as usize));
                    for axis in 0..3 {
                        let scale = channels.get(6 + axis).unwrap_or(lanes.splat(1.0));
                        (above[axis] * scale).store(&mut placed[bone][12 + axis].0);
                    }
                }
            }
            let rows = [V::transpose(x), V::transpose(y), V::transpose(z)];
            for quad in 0..V::LANES / 4 {
                if 4 * quad >= count {
                    break;
                }
                for lane in 0..4 {
                    for (row, elements) in matrices[(4 * quad + lane) * bones + bone]
                        .iter_mut()
                        .enumerate()
                    {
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
        let column = self.columns.get(index)? as usize;
        Some(self.lanes.load_cells(self.table.padded(column, self.row)))
    }

    #[inline(always)]
    fn is_scaled(self) -> bool {
        self.columns.present & SCALE != 0
    }

    #[inline(always)]
    fn place(self, bone: &Single, parent: Option<&[Chunk; CHUNKS_PER_BONE]>) -> Placed<V> {
        let lanes = self.lanes;
        // A bone that never moves shares its parent's matrix.
        if self.columns.present == 0 && bone.is_turned == [false; 2] {
            return load(lanes, parent);
        }
        if self.columns.present & !HINGE == 0 && !bone.is_turned[1] {
            return self.place_hinge(bone, load(lanes, parent));
        }
        let (zero, one) = (lanes.splat(0.0), lanes.splat(1.0));
        let (mut pivot, mut moved, mut scale) = ([zero; 3], [zero; 3], [one; 3]);
        let mut waves = [[zero; 3]; 2];
        for axis in 0..3 {
            pivot[axis] = lanes.splat(bone.rest.pivot[axis]);
            moved[axis] = pivot[axis] + self.get(axis).unwrap_or(zero);
            (waves[0][axis], waves[1][axis]) = self.wave(bone, axis);
            scale[axis] = self.get(6 + axis).unwrap_or(one);
        }
        let mut matrix = match self.is_scaled() {
            true => local(waves, Some(scale), pivot, moved),
            false => local(waves, None, pivot, moved),
        };
        if parent.is_some() {
            let (above, local) = (load(lanes, parent), matrix);
            matrix = product(&above, &local);
            if let Some(flag) = self.get(PoseChannel::DETACHED.into()) {
                let apart = detached(
                    &above,
                    inherited_scale(lanes, parent),
                    &local,
                    [pivot, moved],
                );
                for (element, &apart) in matrix
                    .as_flattened_mut()
                    .iter_mut()
                    .zip(apart.as_flattened())
                {
                    *element = flag.if_positive(apart, *element);
                }
            }
        }
        // Skipping a product with 0 or 1 changes at most the sign of a zero, which this removes.
        for element in matrix.as_flattened_mut() {
            *element = *element + zero;
        }
        matrix
    }

    /// The same for a bone that turns only about x, as most limbs do, without the products with 0 and 1.
    #[inline(always)]
    fn place_hinge(self, bone: &Single, mut placed: Placed<V>) -> Placed<V> {
        let (zero, (sine, cosine)) = (self.lanes.splat(0.0), self.wave(bone, 0));
        let (mut pivot, mut moved) = ([zero; 3], [zero; 3]);
        for axis in 0..3 {
            pivot[axis] = zero.splat(bone.rest.pivot[axis]);
            moved[axis] = pivot[axis] + self.get(axis).unwrap_or(zero);
        }
        let x = moved[0] - pivot[0];
        let y = moved[1] - (cosine * pivot[1] + sine * pivot[2]);
        let z = moved[2] - (cosine * pivot[2] - sine * pivot[1]);
        for [a, b, c, d] in &mut placed {
            *d = (*a * x + *b * y) + (*c * z + *d);
            (*b, *c) = (
                (*b * cosine - *c * sine) + zero,
                (*b * sine + *c * cosine) + zero,
            );
        }
        placed
    }

    /// The sine and the cosine of a bone's whole turn about an axis.
    #[inline(always)]
    fn wave(self, bone: &Single, axis: usize) -> (V, V) {
        let lanes = self.lanes;
        match self.get(3 + axis) {
            Some(degrees) => sin_cos(degrees + lanes.splat(bone.rest.rotation[axis])),
            None => (
                lanes.splat(bone.sines[axis]),
                lanes.splat(bone.cosines[axis]),
            ),
        }
    }
}

/// Without a bone's chunks, these give what the entity itself has.
#[inline(always)]
fn load<V: Simd>(lanes: V, chunks: Option<&[Chunk; CHUNKS_PER_BONE]>) -> Placed<V> {
    let mut matrix = [[lanes; 4]; 3];
    for (at, element) in matrix.as_flattened_mut().iter_mut().enumerate() {
        *element = match chunks {
            Some(chunks) => lanes.load(&chunks[at].0),
            None => lanes.splat(IDENTITY[at / 4][at % 4]),
        };
    }
    matrix
}

#[inline(always)]
fn inherited_scale<V: Simd>(lanes: V, chunks: Option<&[Chunk; CHUNKS_PER_BONE]>) -> [V; 3] {
    match chunks {
        Some([.., x, y, z]) => [lanes.load(&x.0), lanes.load(&y.0), lanes.load(&z.0)],
        None => [lanes.splat(1.0); 3],
    }
}
