//! A skeleton as a herd plays it: which columns move each bone, and so how much of it need be worked out.

use super::{JointMap, Link, RestBone, Skeleton};
use crate::backend::simd::Quad;
use crate::play::skeleton::affine::sin_cos;
use crate::play::skeleton::pose_columns::{JointColumns, PoseColumns};

/// Among the bits of the channels that a joint has: its scale, and its position and turn about x.
pub(super) const SCALE: u16 = 0b111 << 6;
const HINGE: u16 = 0b1111;

#[derive(Default)]
pub(in crate::play) struct BoundSkeleton {
    /// Each comes after its parent.
    pub(super) bones: Vec<BoundBone>,
    pub(super) has_detached: bool,
}

pub(super) struct BoundBone {
    pub index: u32,
    pub parent: Option<u32>,
    pub motion: Motion,
    /// Whether it or any of its ancestors has a scale, and the same of its parent.
    pub inherits_scale: bool,
    pub is_parent_scaled: bool,
    pub columns: JointColumns,
    pub pivot: [f32; 3],
    /// Its rotation at rest, and the sines and cosines of that.
    pub rotation: [f32; 3],
    pub sines: [f32; 3],
    pub cosines: [f32; 3],
}

#[derive(Clone, Copy)]
pub(super) enum Motion {
    /// It shares its parent's matrix.
    Still,
    /// It turns only about x, as most limbs do.
    Hinge,
    Free,
}

impl BoundSkeleton {
    /// `columns` has all of the joints.
    pub fn new(skeleton: &Skeleton, joints: &JointMap, columns: &PoseColumns) -> Self {
        let mut inherits_scale = vec![false; skeleton.len()];
        let bind = |link: &Link| {
            let index = link.bone as usize;
            let (
                RestBone {
                    parent,
                    pivot,
                    rotation,
                },
                own,
            ) = (
                skeleton.bones[index],
                *columns.of_joint(joints.joint(index)),
            );
            let is_parent_scaled = parent.is_some_and(|it| inherits_scale[it]);
            inherits_scale[index] = own.present & SCALE != 0 || is_parent_scaled;
            let [x, y, z] = rotation;
            let (sines, cosines) = sin_cos(Quad::new([x, y, z, 0.0]));
            let [[sines @ .., _], [cosines @ .., _]] = [sines, cosines].map(Quad::to_array);
            BoundBone {
                index: link.bone,
                parent: parent.map(|it| it as u32),
                motion: match own.present {
                    0 if rotation == [0.0; 3] => Motion::Still,
                    present if present & !HINGE == 0 && [y, z] == [0.0; 2] => Motion::Hinge,
                    _ => Motion::Free,
                },
                inherits_scale: inherits_scale[index],
                is_parent_scaled,
                columns: own,
                pivot,
                rotation,
                sines,
                cosines,
            }
        };
        Self {
            bones: skeleton.order.iter().map(bind).collect(),
            has_detached: columns.has_detached,
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.bones.len()
    }
}
