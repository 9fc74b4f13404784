//! The part of a herd's poses that its code computes, which has a column for each channel.

use super::blending::{LocalPose, PoseChannel};
use crate::backend::simd::{Quad, Simd};
use crate::play::runtime::Table;
use crate::value::cell::Cell;

/// Which column of a table holds which channel. A channel that has none is neutral.
#[derive(Default)]
pub(in crate::play) struct PoseColumns {
    joints: Vec<JointColumns>,
    /// The same columns, as a [`LocalPose`] groups its moves and its scales.
    quads: [Vec<QuadColumns>; 2],
    pub(super) has_detached: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct JointColumns {
    /// A bit for each channel that has a column.
    pub present: u16,
    indices: [u32; PoseChannel::PER_JOINT],
}

struct QuadColumns {
    /// All ones in the lanes that have a column. The others repeat one of those columns.
    mask: [f32; 4],
    indices: [u32; 4],
    target: usize,
}

impl JointColumns {
    #[inline(always)]
    pub fn get(&self, channel: usize) -> Option<u32> {
        (self.present & 1 << channel != 0).then_some(self.indices[channel])
    }
}

impl QuadColumns {
    #[inline(always)]
    fn load(&self, cells: &[Cell], stride: usize) -> Quad {
        let ([x, y, z, w], number) = (self.indices, |index: u32| {
            cells[index as usize * stride].float()
        });
        Quad::new([number(x), number(y), number(z), number(w)]).and(Quad::new(self.mask))
    }
}

impl PoseColumns {
    /// Makes sure that it has this many joints.
    pub fn extend_to(&mut self, joints: usize) {
        self.joints
            .resize(joints.max(self.joints.len()), JointColumns::default());
    }

    pub fn insert(&mut self, channel: PoseChannel, column: u32) {
        self.extend_to(channel.joint as usize + 1);
        let joint = &mut self.joints[channel.joint as usize];
        joint.present |= 1 << channel.index;
        joint.indices[usize::from(channel.index)] = column;
        self.has_detached |= channel.index == PoseChannel::DETACHED;

        let (list, target, lane) = LocalPose::locate(channel);
        let quads = &mut self.quads[list];
        let position = quads
            .binary_search_by_key(&target, |it| it.target)
            .unwrap_or_else(|position| {
                quads.insert(
                    position,
                    QuadColumns {
                        mask: [0.0; 4],
                        indices: [column; 4],
                        target,
                    },
                );
                position
            });
        (quads[position].mask[lane], quads[position].indices[lane]) =
            (f32::from_bits(u32::MAX), column);
    }

    #[inline]
    pub fn get(&self, channel: PoseChannel) -> Option<u32> {
        self.joints
            .get(channel.joint as usize)?
            .get(channel.index.into())
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.quads.iter().all(Vec::is_empty)
    }

    #[inline(always)]
    pub(super) fn of_joint(&self, joint: u32) -> &JointColumns {
        &self.joints[joint as usize]
    }

    /// Blends one row into a pose, for the joints that this has.
    #[inline]
    pub fn blend_into(&self, pose: &mut LocalPose, table: &Table, row: usize) {
        let ([moves, scales], (cells, stride)) = (&self.quads, table.cells());
        let (cells, sums) = (&cells[row..], pose.moves_mut());
        for columns in moves {
            if let Some(sum) = sums.get_mut(columns.target) {
                (Quad::new(*sum) + columns.load(cells, stride)).store(sum);
            }
        }
        pose.has_detached |= self.has_detached;
        if !scales.is_empty() {
            pose.extend_scales();
        }
        let one = Quad::new([1.0; 4]);
        for columns in scales {
            if let Some(product) = pose.scales.get_mut(columns.target) {
                let neutral = one - one.and(Quad::new(columns.mask));
                (Quad::new(*product) * (columns.load(cells, stride) + neutral)).store(product);
            }
        }
    }
}
