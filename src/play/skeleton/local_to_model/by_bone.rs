//! The matrices of one entity, with a bone in each lane.

use super::{JointMap, Link, NO_PARENT, Scratch, Skeleton, detached, local};
use crate::backend::simd::{Quad, Routine, Simd};
use crate::math::sanitise_one;
use crate::play::runtime::LANES;
use crate::play::skeleton::affine::{IDENTITY, Matrix, sin_cos};
use crate::play::skeleton::blending::LocalPose;

pub(in crate::play) struct ByBone<'a> {
    pub skeleton: &'a Skeleton,
    pub joints: &'a JointMap,
    /// It has all those joints.
    pub pose: &'a LocalPose,
    /// For each bone, what takes the place of its parent's matrix. It may be empty.
    pub anchors: &'a [Option<Matrix>],
    pub scratch: &'a mut Scratch,
    /// One for each bone. An element that overflows becomes 0.
    pub matrices: &'a mut [Matrix],
}

impl Routine for ByBone<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Simd>(mut self, lanes: V) {
        self.make_locals(lanes);
        let is_finite = match self.pose.has_detached || !self.anchors.is_empty() {
            false => self.concatenate::<V, false>(lanes),
            true => {
                self.inherit_scales();
                self.concatenate::<V, true>(lanes)
            }
        };
        if !is_finite {
            let elements = self.matrices.as_flattened_mut().as_flattened_mut();
            elements.iter_mut().for_each(|it| *it = sanitise_one(*it));
        }
    }
}

impl ByBone<'_> {
    /// Leaves each bone's local transform in the scratch, where [`local_rows`] finds it.
    #[inline(always)]
    fn make_locals<V: Simd>(&mut self, lanes: V) {
        let locals: &mut [f32] = bytemuck::cast_slice_mut(&mut self.scratch.chunks);
        let (moves, _) = self.pose.moves.as_chunks::<2>();
        let (scales, _) = self.pose.scales.as_chunks::<1>();
        for first in (0..self.skeleton.len()).step_by(V::LANES) {
            let (rest, at) = (&self.skeleton.chunks[first / LANES], first % LANES);
            let joints = &self.joints.0[first / LANES][at..][..V::LANES];
            let [position, rotation] = gather(lanes, moves, joints);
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
                    let [[x, y, z, _]] = gather(lanes, scales, joints);
                    local(waves, Some([x, y, z]), pivot, moved)
                }
            };
            let locals = &mut locals[12 * first..][..12 * V::LANES];
            for (row, &elements) in rows.iter().enumerate() {
                for (lane, quads) in V::transpose(elements).iter().enumerate() {
                    quads.store(&mut locals[(3 * lane + row) * V::LANES..]);
                }
            }
        }
    }

    /// Multiplies each local transform by its parent's matrix, and gives whether all came out finite.
    #[inline(always)]
    fn concatenate<V: Simd, const IS_SPECIAL: bool>(&mut self, lanes: V) -> bool {
        let locals: &[f32] = bytemuck::cast_slice(&self.scratch.chunks);
        let (narrow, quad) = (lanes.narrow(), Quad::new([0.0; 4]));
        let (mut upper_sum, mut lower_sum) = (narrow.splat(0.0), quad);
        for &link in &self.skeleton.order {
            let (bone, rows) = (
                link.bone as usize,
                local_rows::<V>(locals, link.bone as usize),
            );
            let mut parent = self.matrices.get(link.parent as usize).unwrap_or(&IDENTITY);
            if IS_SPECIAL {
                if let Some(Some(anchor)) = self.anchors.get(bone) {
                    parent = anchor;
                }
                if let Some(matrix) = self.if_detached(link, parent, rows) {
                    lower_sum = lower_sum
                        + Quad::new(matrix[0])
                        + Quad::new(matrix[1])
                        + Quad::new(matrix[2]);
                    self.matrices[bone] = matrix;
                    continue;
                }
            }
            // The first two rows fit one register of eight lanes.
            let (parent, mut upper) = (parent.as_flattened(), [narrow; 2]);
            for part in 0..8 / V::Narrow::LANES {
                upper[part] = times(narrow.load(&parent[part * V::Narrow::LANES..]), rows);
            }
            let lower = times(quad.load(&parent[8..]), rows);
            let matrix = self.matrices[bone].as_flattened_mut();
            for part in 0..8 / V::Narrow::LANES {
                upper[part].store(&mut matrix[part * V::Narrow::LANES..]);
                upper_sum = upper_sum + upper[part];
            }
            lower.store(&mut matrix[8..]);
            lower_sum = lower_sum + lower;
        }
        let sum = lower_sum + upper_sum.quad(0) + upper_sum.quad(V::Narrow::LANES / 4 - 1);
        let [x, y, z, w] = sum.to_array();
        ((x + y) + (z + w)).is_finite()
    }

    #[inline(always)]
    fn if_detached(&self, link: Link, parent: &Matrix, rows: [Quad; 3]) -> Option<Matrix> {
        let joint = self.joints.joint(link.bone as usize) as usize;
        let ([x, y, z, _], [.., flag]) =
            (self.pose.moves[2 * joint], self.pose.moves[2 * joint + 1]);
        if flag <= 0.0 || flag.is_nan() {
            return None;
        }
        let pivot = self.skeleton.singles[link.bone as usize].rest.pivot;
        let scale = match link.parent == NO_PARENT || self.pose.scales.is_empty() {
            true => [1.0; 3],
            false => self.scratch.scales[link.parent as usize],
        };
        let local = [rows[0].to_array(), rows[1].to_array(), rows[2].to_array()];
        let moved = [pivot[0] + x, pivot[1] + y, pivot[2] + z];
        // As in every other product, a zero loses its sign.
        let mut matrix = detached(parent, scale, &local, [pivot, moved]);
        for element in matrix.as_flattened_mut() {
            *element += 0.0;
        }
        Some(matrix)
    }

    fn inherit_scales(&mut self) {
        if !self.pose.has_detached || self.pose.scales.is_empty() {
            return;
        }
        let scales = &mut self.scratch.scales;
        for &Link { bone, parent } in &self.skeleton.order {
            let own = self.pose.scales[self.joints.joint(bone as usize) as usize];
            let above = scales.get(parent as usize).copied().unwrap_or([1.0; 3]);
            scales[bone as usize] = [0, 1, 2].map(|axis| above[axis] * own[axis]);
        }
    }
}

/// For each of a joint's `N` quads, its four numbers with one of `joints` in each lane.
#[inline(always)]
fn gather<V: Simd, const N: usize>(
    lanes: V,
    pose: &[[[f32; 4]; N]],
    joints: &[u32],
) -> [[V; 4]; N] {
    let mut gathered = [[lanes; 4]; N];
    for lane in 0..4 {
        let mut quads = [[Quad::new([0.0; 4]); 4]; N];
        for quad in 0..V::LANES / 4 {
            let joint = &pose[joints[4 * quad + lane] as usize];
            for part in 0..N {
                quads[part][quad] = Quad::new(joint[part]);
            }
        }
        for part in 0..N {
            gathered[part][lane] = lanes.join(quads[part]);
        }
    }
    for part in &mut gathered {
        *part = V::transpose(*part);
    }
    gathered
}

#[inline(always)]
fn local_rows<V: Simd>(locals: &[f32], bone: usize) -> [Quad; 3] {
    let lane = bone % V::LANES;
    let start = 12 * (bone - lane) + 3 * V::LANES * (lane % 4) + (lane & !3);
    let (rows, quad) = (&locals[start..][..2 * V::LANES + 4], Quad::new([0.0; 4]));
    [
        quad.load(rows),
        quad.load(&rows[V::LANES..]),
        quad.load(&rows[2 * V::LANES..]),
    ]
}

/// Some rows of a parent's matrix, one in each quad, times a local transform.
#[inline(always)]
fn times<V: Simd>(parent: V, [x, y, z]: [Quad; 3]) -> V {
    let last = parent.repeat(Quad::new([0, 0, 0, u32::MAX].map(f32::from_bits)));
    let sum = parent.spread(0) * parent.repeat(x) + parent.spread(1) * parent.repeat(y);
    (sum + parent.spread(2) * parent.repeat(z)) + parent.and(last)
}
