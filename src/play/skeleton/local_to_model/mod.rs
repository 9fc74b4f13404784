//! Local-to-model: from a pose to each bone's matrix.
//!
//! One entity has its [bones in the lanes](by_bone). Several whose poses are all in a herd's columns
//! can have [an entity in each lane](by_entity), which needs no gathering and skips what never moves.
//! Both work out the formulas of this file in the same order, and so give the same bits.

mod bound;
mod by_bone;
mod by_entity;
#[cfg(test)]
mod tests;

use bytemuck::{Pod, Zeroable};

use super::affine::{Matrix, apply, dot, rotation};
use super::blending::STILL_JOINT;
use crate::backend::simd::Simd;
use crate::play::runtime::LANES;
use crate::play::vector::Scalar;

pub(in crate::play) use bound::BoundSkeleton;
pub(in crate::play) use by_bone::ByBone;
pub(in crate::play) use by_entity::ByEntity;

/// The parent of a root.
const NO_PARENT: u32 = u32::MAX;

/// The numbers of a matrix.
const ELEMENTS: usize = 12;

/// A bone at rest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::play) struct RestBone {
    pub parent: Option<usize>,
    pub pivot: [f32; 3],
    pub rotation: [f32; 3],
}

/// One register's worth of numbers at the widest.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(64))]
struct Chunk([f32; LANES]);

impl Chunk {
    /// A matrix, and a row of zeros.
    #[inline(always)]
    const fn padding(&[x, y, z]: &Matrix) -> Self {
        Self([
            x[0], x[1], x[2], x[3], y[0], y[1], y[2], y[3], z[0], z[1], z[2], z[3], 0.0, 0.0, 0.0,
            0.0,
        ])
    }
}

#[derive(Clone, Copy, Debug)]
struct Link {
    bone: u32,
    parent: u32,
    /// Where [`ByBone`] keeps the first row of its local transform, counted in quads.
    local: u32,
}

/// A geometry's bones, laid out for both routines.
#[derive(Debug)]
pub(in crate::play) struct Skeleton {
    /// Level by level, so that a bone seldom has to wait for the one before it.
    order: Vec<Link>,
    /// For each [`LANES`] bones: the x, y and z of their pivots, and then of their rotations.
    chunks: Vec<[Chunk; 6]>,
    bones: Vec<RestBone>,
}

impl Skeleton {
    /// `order` has each bone's index once, after its parent's.
    pub fn new(bones: &[RestBone], order: &[usize]) -> Self {
        let mut chunks = vec![[Chunk::default(); 6]; bones.len().div_ceil(LANES)];
        for (index, &rest) in bones.iter().enumerate() {
            let numbers = rest.pivot.into_iter().chain(rest.rotation);
            for (chunk, number) in chunks[index / LANES].iter_mut().zip(numbers) {
                chunk.0[index % LANES] = number;
            }
        }
        let link = |&bone: &usize| Link {
            bone: bone as u32,
            parent: bones[bone].parent.map_or(NO_PARENT, |parent| parent as u32),
            local: by_bone::first_quad(bone) as u32,
        };
        let mut depths = vec![0; bones.len()];
        for &bone in order {
            depths[bone] = bones[bone].parent.map_or(0, |parent| depths[parent] + 1);
        }
        let mut order: Vec<Link> = order.iter().map(link).collect();
        order.sort_by_key(|link| depths[link.bone as usize]);
        Self {
            order,
            chunks,
            bones: bones.to_vec(),
        }
    }

    pub fn len(&self) -> usize {
        self.order.len()
    }
}

/// Each bone's joint, padded as the routines want it.
#[derive(Clone, Debug, Default)]
pub(in crate::play) struct JointMap {
    chunks: Vec<[u32; LANES]>,
    /// Whether each bone has the joint after its own index, as those of a type's first geometry do.
    is_in_order: bool,
}

impl JointMap {
    pub fn new(joints: impl IntoIterator<Item = u32>) -> Self {
        let (mut chunks, mut is_in_order) = (Vec::new(), true);
        for (bone, joint) in joints.into_iter().enumerate() {
            chunks.resize(bone / LANES + 1, [STILL_JOINT; LANES]);
            chunks[bone / LANES][bone % LANES] = joint;
            is_in_order &= joint as usize == bone + 1;
        }
        Self {
            chunks,
            is_in_order,
        }
    }

    /// How many joints a pose should have in place of some, so that whole registers can be read.
    pub fn padded(joints: usize) -> usize {
        match joints.saturating_sub(1) {
            ..=8 => 9,
            bones => 1 + bones.next_multiple_of(LANES),
        }
    }

    #[inline]
    pub fn joint(&self, bone: usize) -> u32 {
        self.chunks.as_flattened()[bone]
    }
}

/// The routines' working memory.
#[derive(Default)]
pub(in crate::play) struct Scratch {
    chunks: Vec<Chunk>,
    /// For each bone, the product of its own scale and its ancestors'.
    scales: Vec<[f32; 3]>,
}

impl Scratch {
    /// Makes room for a skeleton of this many bones, for one routine or for both.
    pub fn reserve(&mut self, bones: usize, is_by_entity: bool) {
        let chunks = match is_by_entity {
            true => by_entity::CHUNKS_PER_BONE * bones.max(1),
            false => 0,
        };
        let chunks = chunks.max(by_bone::local_chunks(bones) + bones);
        self.chunks
            .resize(chunks.max(self.chunks.len()), Chunk::default());
        self.scales.resize(bones.max(self.scales.len()), [1.0; 3]);
    }
}

#[inline(always)]
fn is_sum_finite<V: Simd>(lanes: V) -> bool {
    let mut sum = lanes.quad(0);
    for quad in 1..V::LANES / 4 {
        sum = sum + lanes.quad(quad);
    }
    let [x, y, z, w] = sum.to_array();
    ((x + y) + (z + w)).is_finite()
}

/// A bone's transform in its parent's space. It scales and turns about the pivot, and then puts the
/// pivot at `moved`.
#[inline(always)]
fn local<T: Scalar>(
    [sines, cosines]: [[T; 3]; 2],
    scale: Option<[T; 3]>,
    pivot: [T; 3],
    moved: [T; 3],
) -> [[T; 4]; 3] {
    let turn = rotation(sines, cosines);
    let mut rows = [[moved[0]; 4]; 3];
    for at in 0..3 {
        let [x, y, z] = turn[at];
        rows[at] = match scale {
            Some([width, height, depth]) => [x * width, y * height, z * depth, x],
            None => [x, y, z, x],
        };
        rows[at][3] = moved[at] - dot(rows[at], pivot);
    }
    rows
}

/// The matrix of a bone that goes where its parent takes its pivot, and keeps its ancestors' scale
/// but not their rotation.
#[inline(always)]
fn detached<T: Scalar>(
    parent: &[[T; 4]; 3],
    parent_scale: [T; 3],
    local: &[[T; 4]; 3],
    [pivot, moved]: [[T; 3]; 2],
) -> [[T; 4]; 3] {
    let (origin, mut rows) = (apply(parent, moved), *local);
    for at in 0..3 {
        let ([x, y, z, _], scale) = (local[at], parent_scale[at]);
        rows[at] = [x * scale, y * scale, z * scale, x];
        rows[at][3] = origin[at] - dot(rows[at], pivot);
    }
    rows
}
