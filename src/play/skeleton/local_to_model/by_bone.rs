//! The matrices of one entity, with a bone in each lane.

use super::{
    Chunk, ELEMENTS, JointMap, Link, NO_PARENT, Scratch, Skeleton, detached, is_sum_finite, local,
};
use crate::backend::simd::{Quad, Routine, Simd, prefetch};
use crate::math::sanitise_one;
use crate::play::runtime::LANES;
use crate::play::skeleton::affine::{IDENTITY, Matrix, sin_cos};
use crate::play::skeleton::blending::LocalPose;
use crate::play::vector::Vec3;

/// It stands in for the parent of a root. A copy made in each run would stall the wide load that follows.
static ABOVE_ROOTS: Chunk = Chunk::padding(&IDENTITY);

pub(in crate::play) struct ByBone<'a> {
    pub skeleton: &'a Skeleton,
    pub joints: &'a JointMap,
    /// It has all those joints.
    pub pose: &'a LocalPose,
    /// For each bone, what takes the place of its parent's matrix. It may be empty.
    pub anchors: &'a [Option<Matrix>],
    pub scratch: &'a mut Scratch,
    /// It writes the first, one for each bone. An element that overflows becomes 0.
    pub matrices: &'a mut [Matrix],
}

impl Routine for ByBone<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Simd>(mut self, lanes: V) {
        let are_near = match V::LANES > V::Narrow::LANES && self.skeleton.len() <= V::Narrow::LANES
        {
            true => self.make_locals(lanes.narrow()),
            false => self.make_locals(lanes),
        };
        let is_plain =
            self.pose.scales.is_empty() && !self.pose.has_detached && self.anchors.is_empty();
        // Turns and moves alone cannot overflow from there, however many bones there are.
        if is_plain && are_near {
            self.concatenate::<V, false>(lanes);
            return;
        }
        self.inherit_scales();
        if !self.concatenate::<V, true>(lanes) {
            let elements = self.matrices[..self.skeleton.len()]
                .as_flattened_mut()
                .as_flattened_mut();
            elements.iter_mut().for_each(|it| *it = sanitise_one(*it));
        }
    }
}

impl ByBone<'_> {
    /// Leaves each bone's local transform in the scratch, from its [`first_quad`] on. Gives whether
    /// none moves so far that the square of the distance overflows.
    #[inline(always)]
    fn make_locals<V: Simd>(&mut self, lanes: V) -> bool {
        let ((locals, _), mut squares) = (
            self.scratch.chunks.as_chunks_mut::<ELEMENTS>(),
            lanes.splat(0.0),
        );
        let (moves, _) = self.pose.moves().as_chunks::<2>();
        let (scales, _) = self.pose.scales.as_chunks::<1>();
        for first in (0..self.skeleton.len().div_ceil(V::LANES)).map(|it| it * V::LANES) {
            let (rest, at) = (&self.skeleton.chunks[first / LANES], first % LANES);
            let position = gather(lanes, moves, 0, self.joints, first);
            let rotation = gather(lanes, moves, 1, self.joints, first);
            let (mut pivot, mut moved, mut waves) = ([lanes; 3], [lanes; 3], [[lanes; 3]; 2]);
            for axis in 0..3 {
                pivot[axis] = lanes.load(&rest[axis].0[at..]);
                moved[axis] = pivot[axis] + position[axis];
                let degrees = rotation[axis] + lanes.load(&rest[3 + axis].0[at..]);
                (waves[0][axis], waves[1][axis]) = sin_cos(degrees);
            }
            let rows = match scales.is_empty() {
                true => local(waves, None, pivot, moved),
                false => {
                    let [x, y, z, _] = gather(lanes, scales, 0, self.joints, first);
                    local(waves, Some([x, y, z]), pivot, moved)
                }
            };
            let (locals, [x, y, z]) = (
                &mut locals[first / LANES],
                [rows[0][3], rows[1][3], rows[2][3]],
            );
            squares = squares + ((x * x + y * y) + z * z);
            for (row, &elements) in rows.iter().enumerate() {
                for (lane, quads) in V::transpose(elements).iter().enumerate() {
                    quads.store(&mut locals[3 * lane + row].0[at..]);
                }
            }
        }
        is_sum_finite(squares)
    }

    /// Multiplies each local transform by its parent's matrix, and gives whether all came out finite. Only a
    /// special run finds that out, and looks for anchors and detached bones.
    #[inline(always)]
    fn concatenate<V: Simd, const IS_SPECIAL: bool>(&mut self, lanes: V) -> bool {
        let bones = self.skeleton.len();
        let (locals, placed) = self.scratch.chunks.split_at_mut(local_chunks(bones));
        let (locals, placed): (&[[f32; 4]], _) =
            (bytemuck::cast_slice(locals), &mut placed[..bones]);
        let (matrices, mut sum) = (&mut self.matrices[..bones], lanes.splat(0.0));
        // The next entity's matrices mostly follow these.
        let next = matrices.as_ptr_range().end;
        for &link in &self.skeleton.order {
            let (bone, first) = (link.bone as usize, link.local as usize);
            let last_row = Quad::new(locals[first + 8]);
            let rows = [
                Quad::new(locals[first]),
                Quad::new(locals[first + 4]),
                last_row,
            ];
            let mut parent = placed.get(link.parent as usize).unwrap_or(&ABOVE_ROOTS);
            let anchor;
            let mut apart = None;
            if IS_SPECIAL {
                if let Some(Some(matrix)) = self.anchors.get(bone) {
                    anchor = Chunk::padding(matrix);
                    parent = &anchor;
                }
                if self.pose.has_detached
                    && let Some(position) = if_detached(self.pose, self.joints.joint(bone))
                {
                    let scale = match link.parent == NO_PARENT || self.pose.scales.is_empty() {
                        true => [1.0; 3],
                        false => self.scratch.scales[link.parent as usize],
                    };
                    let pivot = self.skeleton.bones[bone].pivot;
                    apart = Some(detach(parent, scale, rows, pivot, position));
                }
            }
            // The three rows take one register at the widest.
            let (mut parts, count) = ([lanes; 3], ELEMENTS.div_ceil(V::LANES));
            for (index, part) in parts[..count].iter_mut().enumerate() {
                *part = match &apart {
                    Some(matrix) => lanes.load(&matrix.0[index * V::LANES..]),
                    None => times(lanes.load(&parent.0[index * V::LANES..]), rows),
                };
            }
            let matrix = matrices[bone].as_flattened_mut();
            for (index, part) in parts[..count].iter().enumerate() {
                part.store(&mut placed[bone].0[index * V::LANES..]);
                store_start(*part, &mut matrix[index * V::LANES..]);
                sum = sum + *part;
            }
            prefetch(next.wrapping_add(bone));
        }
        !IS_SPECIAL || is_sum_finite(sum)
    }

    #[inline]
    fn inherit_scales(&mut self) {
        if !self.pose.has_detached || self.pose.scales.is_empty() {
            return;
        }
        let scales = &mut self.scratch.scales;
        for &Link { bone, parent, .. } in &self.skeleton.order {
            let own = self.pose.scales[self.joints.joint(bone as usize) as usize];
            let above = scales.get(parent as usize).copied().unwrap_or([1.0; 3]);
            scales[bone as usize] = [0, 1, 2].map(|axis| above[axis] * own[axis]);
        }
    }
}

/// The position of a joint, if it drops its parents' rotation.
#[inline(always)]
fn if_detached(pose: &LocalPose, joint: u32) -> Option<[f32; 3]> {
    let [[x, y, z, _], [.., flag]] = pose.moves().as_chunks().0[joint as usize];
    (flag > 0.0).then_some([x, y, z])
}

#[inline(always)]
fn detach(
    parent: &Chunk,
    scale: [f32; 3],
    [x, y, z]: [Quad; 3],
    pivot: [f32; 3],
    position: [f32; 3],
) -> Chunk {
    let [parent @ .., _]: [[f32; 4]; 4] = bytemuck::cast(*parent);
    let (local, moved) = (
        [x.to_array(), y.to_array(), z.to_array()],
        Vec3(pivot) + Vec3(position),
    );
    let mut matrix = Chunk::padding(&detached(&parent, scale, &local, [pivot, moved.0]));
    // As in every other product, a zero loses its sign.
    for element in &mut matrix.0 {
        *element += 0.0;
    }
    matrix
}

/// Stores as many of a register's first quads as there is room for.
#[inline(always)]
fn store_start<V: Simd>(value: V, numbers: &mut [f32]) {
    if numbers.len() >= V::LANES {
        return value.store(numbers);
    }
    let narrow = numbers.len() - numbers.len() % V::Narrow::LANES;
    if narrow > 0 {
        value.narrow().store(numbers);
    }
    value.quad(narrow / 4).store(&mut numbers[narrow..]);
}

/// One of each joint's `N` quads, as four numbers with a bone from `first` on in each lane.
#[inline(always)]
fn gather<V: Simd, const N: usize>(
    lanes: V,
    pose: &[[[f32; 4]; N]],
    part: usize,
    joints: &JointMap,
    first: usize,
) -> [V; 4] {
    match pose.get(first + 1..first + 1 + V::LANES) {
        Some(in_order) if joints.is_in_order => lanes.unzip(|lane| Quad::new(in_order[lane][part])),
        _ => {
            let joints = &joints.chunks.as_flattened()[first..][..V::LANES];
            lanes.unzip(|lane| Quad::new(pose[joints[lane] as usize][part]))
        }
    }
}

/// The chunks of the scratch that hold local transforms. After them comes one for each bone's matrix.
#[inline]
pub(super) fn local_chunks(bones: usize) -> usize {
    ELEMENTS * bones.div_ceil(LANES)
}

/// Where a bone's local transform starts. Transposing leaves its rows a chunk apart.
pub(super) fn first_quad(bone: usize) -> usize {
    let lane = bone % LANES;
    3 * (bone - lane) + 12 * (lane % 4) + lane / 4
}

/// Some rows of a parent's matrix, one in each quad, times a local transform.
#[inline(always)]
fn times<V: Simd>(parent: V, [x, y, z]: [Quad; 3]) -> V {
    let last = parent.repeat(Quad::new([0, 0, 0, u32::MAX].map(f32::from_bits)));
    let sum = parent.spread(0) * parent.repeat(x) + parent.spread(1) * parent.repeat(y);
    sum + (parent.spread(2) * parent.repeat(z) + parent.and(last))
}
