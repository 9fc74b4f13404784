//! The matrices of some neighbouring entities of a herd, with an entity in each lane.

use std::ops::Range;

use super::bound::{BoundBone, BoundSkeleton, Motion, SCALE};
use super::{ELEMENTS, Scratch, detached, is_sum_finite, local};
use crate::backend::simd::{Quad, Routine, Simd, prefetch};
use crate::play::runtime::Table;
use crate::play::skeleton::affine::{IDENTITY, Matrix, product, sin_cos};
use crate::play::skeleton::blending::PoseChannel;
use crate::play::skeleton::pose_columns::JointColumns;
use crate::value::cell::Cell;

/// A bone's matrix, and for detached bones the product of its own scale and its ancestors'.
pub(super) const CHUNKS_PER_BONE: usize = ELEMENTS + 3;

const LANE_NUMBERS: [f32; 16] = [
    0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.,
];

pub(in crate::play) struct ByEntity<'a> {
    pub skeleton: &'a BoundSkeleton,
    pub table: &'a Table,
    /// They start with a chunk, and it may run on to a multiple of four.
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
        match self.rows.len() {
            ..=4 if V::LANES > 4 => self.run_with(Quad::new([0.0; 4]), lanes),
            ..=8 if V::LANES > 8 => self.run_with(lanes.narrow(), lanes),
            _ => self.run_with(lanes, lanes),
        }
    }
}

impl ByEntity<'_> {
    /// The entities are in registers like `lanes`, and their matrices are written in ones like `widest`.
    #[inline(always)]
    fn run_with<V: Simd, W: Simd>(mut self, lanes: V, widest: W) -> bool {
        let mut is_finite = true;
        for first in (0..self.rows.len().div_ceil(V::LANES)).map(|it| it * V::LANES) {
            let count = (self.rows.len() - first).min(V::LANES);
            // The lanes past the last row hold anything.
            let is_row = lanes.splat(count as f32) - lanes.load(&LANE_NUMBERS);
            let sums = self.place_all(lanes, self.rows.start + first);
            is_finite &= is_sum_finite(is_row.if_positive(sums, lanes.splat(0.0)));
            match self.skeleton.len() * ELEMENTS >= W::LANES {
                true => self.write::<V, W>(widest, first, count),
                false => self.write::<V, Quad>(Quad::new([0.0; 4]), first, count),
            }
        }
        is_finite
    }

    /// Leaves a register in the scratch for each element of each bone's matrix, for the rows from one on.
    /// Gives a sum in each lane that is finite if all of that entity's elements are.
    #[inline(always)]
    fn place_all<V: Simd>(&mut self, lanes: V, row: usize) -> V {
        let numbers: &mut [f32] = bytemuck::cast_slice_mut(&mut self.scratch.chunks);
        let (placed, scales) = numbers.split_at_mut(self.skeleton.len() * ELEMENTS * V::LANES);
        let (cells, stride) = self.table.cells();
        let cells = &cells[row..];
        let mut sum = lanes.splat(0.0);
        for bone in &self.skeleton.bones {
            let columns = &bone.columns;
            let channels = Channels {
                cells,
                stride,
                columns,
                lanes,
            };
            let parent = Parent {
                placed,
                scales,
                bone: bone.parent,
                is_scaled: bone.is_parent_scaled,
            };
            let own @ [x, y, z] = channels.place(bone, parent);
            sum = sum + ((x[3] + y[3]) + z[3]);
            // Without a scale, only a translation can overflow.
            if bone.inherits_scale {
                for [x, y, z, _] in own {
                    sum = sum + ((x + y) + z);
                }
            }
            if self.skeleton.has_detached && bone.inherits_scale {
                let mut scale = parent.scale(lanes);
                for (axis, scale) in scale.iter_mut().enumerate() {
                    *scale = *scale * channels.get(6 + axis).unwrap_or(lanes.splat(1.0));
                }
                store(&scale, scales, bone.index);
            }
            store(own.as_flattened(), placed, bone.index);
        }
        sum
    }

    /// Writes the matrices of some entities from `first` on, from the registers in the scratch.
    #[inline(always)]
    fn write<V: Simd, W: Simd>(&mut self, widest: W, first: usize, count: usize) {
        let (bones, step) = (self.skeleton.len(), V::LANES / 4);
        let size = bones * ELEMENTS;
        let quads: &[[f32; 4]] = bytemuck::cast_slice(&self.scratch.chunks);
        let all = self.matrices[first * bones..]
            .as_flattened_mut()
            .as_flattened_mut();
        for quad in 0..count.div_ceil(4) {
            let four = &mut all[4 * quad * size..][..4 * size];
            let (low, high) = four.split_at_mut(2 * size);
            let ((a, b), (c, d)) = (low.split_at_mut(size), high.split_at_mut(size));
            let (mut rows, mut start) = ([a, b, c, &mut d[..size]], 0);
            while start < size {
                // The last register may overlap the one before.
                let end = size.min(start + W::LANES);
                start = end - W::LANES;
                let quads = &quads[start * step + quad..][..W::LANES * step];
                let parts = widest.unzip(|lane| Quad::new(quads[lane * step]));
                for (part, row) in parts.iter().zip(&mut rows) {
                    part.store(&mut row[start..end]);
                    // A CPU is slow to foresee four streams that are as short as these.
                    prefetch(row.as_ptr().wrapping_add(start + 8 * size));
                }
                start = end;
            }
        }
    }
}

/// Where a bone finds its parent's registers.
#[derive(Clone, Copy)]
struct Parent<'a> {
    placed: &'a [f32],
    scales: &'a [f32],
    bone: Option<u32>,
    is_scaled: bool,
}

impl Parent<'_> {
    #[inline(always)]
    fn matrix<V: Simd>(self, lanes: V) -> Placed<V> {
        let mut matrix = [[lanes; 4]; 3];
        load(
            matrix.as_flattened_mut(),
            self.placed,
            self.bone,
            IDENTITY.as_flattened(),
        );
        matrix
    }

    /// The product of its own scale and its ancestors'.
    #[inline(always)]
    fn scale<V: Simd>(self, lanes: V) -> [V; 3] {
        let mut scale = [lanes; 3];
        load(
            &mut scale,
            self.scales,
            self.bone.filter(|_| self.is_scaled),
            &[1.0; 3],
        );
        scale
    }
}

/// Fills some registers with a bone's, or without one with what the entity itself has.
#[inline(always)]
fn load<V: Simd>(registers: &mut [V], numbers: &[f32], bone: Option<u32>, otherwise: &[f32]) {
    let size = registers.len() * V::LANES;
    let numbers = bone.map(|bone| &numbers[bone as usize * size..][..size]);
    for (at, register) in registers.iter_mut().enumerate() {
        *register = match numbers {
            Some(numbers) => register.load(&numbers[at * V::LANES..]),
            None => register.splat(otherwise[at]),
        };
    }
}

#[inline(always)]
fn store<V: Simd>(registers: &[V], numbers: &mut [f32], bone: u32) {
    let size = registers.len() * V::LANES;
    let numbers = &mut numbers[bone as usize * size..][..size];
    for (at, register) in registers.iter().enumerate() {
        register.store(&mut numbers[at * V::LANES..]);
    }
}

/// One joint's part of the pose, from a row on.
#[derive(Clone, Copy)]
struct Channels<'a, V> {
    /// The first column, with each of the others `stride` after the last.
    cells: &'a [Cell],
    stride: usize,
    columns: &'a JointColumns,
    lanes: V,
}

impl<V: Simd> Channels<'_, V> {
    #[inline(always)]
    fn get(self, index: usize) -> Option<V> {
        let start = self.columns.get(index)? as usize * self.stride;
        Some(self.lanes.load_cells(&self.cells[start..start + V::LANES]))
    }

    #[inline(always)]
    fn is_scaled(self) -> bool {
        self.columns.present & SCALE != 0
    }

    #[inline(always)]
    fn place(self, bone: &BoundBone, parent: Parent) -> Placed<V> {
        let lanes = self.lanes;
        match bone.motion {
            Motion::Still => return parent.matrix(lanes),
            Motion::Hinge => return self.place_hinge(bone, parent.matrix(lanes)),
            Motion::Free => {}
        }
        let (zero, one) = (lanes.splat(0.0), lanes.splat(1.0));
        let (mut pivot, mut moved, mut scale) = ([zero; 3], [zero; 3], [one; 3]);
        let mut waves = [[zero; 3]; 2];
        for axis in 0..3 {
            pivot[axis] = lanes.splat(bone.pivot[axis]);
            moved[axis] = pivot[axis] + self.get(axis).unwrap_or(zero);
            (waves[0][axis], waves[1][axis]) = self.wave(bone, axis);
            scale[axis] = self.get(6 + axis).unwrap_or(one);
        }
        let mut matrix = match self.is_scaled() {
            true => local(waves, Some(scale), pivot, moved),
            false => local(waves, None, pivot, moved),
        };
        if parent.bone.is_some() {
            let (above, local) = (parent.matrix(lanes), matrix);
            matrix = product(&above, &local);
            if let Some(flag) = self.get(PoseChannel::DETACHED.into()) {
                let apart = detached(&above, parent.scale(lanes), &local, [pivot, moved]);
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

    /// The same for a hinge, without the products with 0 and 1.
    #[inline(always)]
    fn place_hinge(self, bone: &BoundBone, mut placed: Placed<V>) -> Placed<V> {
        let (zero, (sine, cosine)) = (self.lanes.splat(0.0), self.wave(bone, 0));
        let (mut pivot, mut moved) = ([zero; 3], [zero; 3]);
        for axis in 0..3 {
            pivot[axis] = zero.splat(bone.pivot[axis]);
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
    fn wave(self, bone: &BoundBone, axis: usize) -> (V, V) {
        let lanes = self.lanes;
        match self.get(3 + axis) {
            Some(degrees) => sin_cos(degrees + lanes.splat(bone.rotation[axis])),
            None => (
                lanes.splat(bone.sines[axis]),
                lanes.splat(bone.cosines[axis]),
            ),
        }
    }
}
