//! The matrices of one entity, with a bone in each lane.

use super::{JointMap, Link, NO_PARENT, Scratch, Skeleton, detached, is_sum_finite, local};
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
    fn run<V: Simd>(self, lanes: V) {
        match V::LANES > V::Narrow::LANES && self.skeleton.len() <= V::Narrow::LANES {
            true => self.run_with(lanes.narrow()),
            false => self.run_with(lanes),
        }
    }
}

impl ByBone<'_> {
    #[inline(always)]
    fn run_with<V: Simd>(mut self, lanes: V) {
        let are_near = self.make_locals(lanes);
        let is_plain =
            self.pose.scales.is_empty() && !self.pose.has_detached && self.anchors.is_empty();
        // Turns and moves alone cannot overflow from there, however many bones there are.
        if is_plain && are_near {
            self.concatenate::<V, false>(lanes);
            return;
        }
        self.inherit_scales();
        if !self.concatenate::<V, true>(lanes) {
            let elements = self.matrices.as_flattened_mut().as_flattened_mut();
            elements.iter_mut().for_each(|it| *it = sanitise_one(*it));
        }
    }

    /// Leaves each bone's local transform in the scratch, from its [`first_quad`] on. Gives whether
    /// none moves so far that the square of the distance overflows.
    #[inline(always)]
    fn make_locals<V: Simd>(&mut self, lanes: V) -> bool {
        let ((locals, _), mut squares) =
            (self.scratch.chunks.as_chunks_mut::<12>(), lanes.splat(0.0));
        let (moves, _) = self.pose.moves.as_chunks::<2>();
        let (scales, _) = self.pose.scales.as_chunks::<1>();
        for first in (0..self.skeleton.len()).step_by(V::LANES) {
            let (rest, at) = (&self.skeleton.chunks[first / LANES], first % LANES);
            let [position, rotation] = gather(lanes, moves, self.joints, first);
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
                    let [[x, y, z, _]] = gather(lanes, scales, self.joints, first);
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
        let locals: &[[f32; 4]] = bytemuck::cast_slice(&self.scratch.chunks);
        let (narrow, quad) = (lanes.narrow(), Quad::new([0.0; 4]));
        let (mut upper_sum, mut lower_sum) = (narrow.splat(0.0), quad);
        for &link in &self.skeleton.order {
            let (bone, first) = (link.bone as usize, link.local as usize);
            let last_row = Quad::new(locals[first + 8]);
            let rows = [
                Quad::new(locals[first]),
                Quad::new(locals[first + 4]),
                last_row,
            ];
            let mut parent = match self.matrices.get(link.parent as usize) {
                Some(parent) => parent,
                None if IS_SPECIAL => &IDENTITY,
                None => {
                    // Adding 0 is all that a product with the identity does.
                    let ([x, y, z], matrix) = (rows, self.matrices[bone].as_flattened_mut());
                    for part in 0..8 / V::Narrow::LANES {
                        let upper = narrow.join([[x, y][part], y, y, y]) + narrow.splat(0.0);
                        upper.store(&mut matrix[part * V::Narrow::LANES..]);
                    }
                    (z + quad).store(&mut matrix[8..]);
                    continue;
                }
            };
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
        !IS_SPECIAL || is_sum_finite(upper_sum + narrow.repeat(lower_sum))
    }

    #[inline(always)]
    fn if_detached(&self, link: Link, parent: &Matrix, rows: [Quad; 3]) -> Option<Matrix> {
        let joint = self
            .pose
            .has_detached
            .then(|| self.joints.joint(link.bone as usize))? as usize;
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

/// For each of a joint's `N` quads, its four numbers with a bone from `first` on in each lane.
#[inline(always)]
fn gather<V: Simd, const N: usize>(
    lanes: V,
    pose: &[[[f32; 4]; N]],
    joints: &JointMap,
    first: usize,
) -> [[V; 4]; N] {
    let mut gathered = [[lanes; 4]; N];
    match pose
        .get(first + 1..first + 1 + V::LANES)
        .filter(|_| joints.is_in_order)
    {
        Some(in_order) => {
            for lane in 0..4 {
                join(lanes, &mut gathered, lane, |quad| {
                    &in_order[4 * quad + lane]
                });
            }
        }
        None => {
            let joints = &joints.chunks.as_flattened()[first..][..V::LANES];
            for lane in 0..4 {
                join(lanes, &mut gathered, lane, |quad| {
                    &pose[joints[4 * quad + lane] as usize]
                });
            }
        }
    }
    for part in &mut gathered {
        *part = V::transpose(*part);
    }
    gathered
}

/// Fills one lane's registers with the joint that `joint` gives for each of their quads.
#[inline(always)]
fn join<'a, V: Simd, const N: usize>(
    lanes: V,
    gathered: &mut [[V; 4]; N],
    lane: usize,
    joint: impl Fn(usize) -> &'a [[f32; 4]; N],
) {
    let mut quads = [[Quad::new([0.0; 4]); 4]; N];
    for quad in 0..V::LANES / 4 {
        for (quads, &part) in quads.iter_mut().zip(joint(quad)) {
            quads[quad] = Quad::new(part);
        }
    }
    for part in 0..N {
        gathered[part][lane] = lanes.join(quads[part]);
    }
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
