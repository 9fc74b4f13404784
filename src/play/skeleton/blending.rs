//! Blending: adding weighted samples to one entity's local pose.

use super::sampling::KeyTable;
use crate::backend::simd::{Quad, Simd};
use crate::pack::assets::animation::Property;

/// The joint of each bone that no clip names. Nothing is ever blended into it.
pub(in crate::play) const STILL_JOINT: u32 = 0;

/// One number of a pose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(in crate::play) struct PoseChannel {
    pub joint: u32,
    /// Position, rotation and scale have three each, and [`DETACHED`](Self::DETACHED) comes last.
    pub index: u8,
}

impl PoseChannel {
    /// Above 0 if the bone drops its parents' rotation.
    pub const DETACHED: u8 = 9;
    pub const PER_JOINT: usize = 10;

    pub fn new(joint: u32, property: Property, axis: usize) -> Self {
        let index = (3 * property as usize + axis) as u8;
        Self { joint, index }
    }

    /// A joint's position, rotation and scale.
    pub fn nine(joint: u32) -> impl Iterator<Item = Self> {
        (0..Self::DETACHED).map(move |index| Self { joint, index })
    }

    pub fn property(self) -> Option<Property> {
        Property::ALL.get(usize::from(self.index / 3)).copied()
    }

    pub fn is_scale(self) -> bool {
        self.property() == Some(Property::Scale)
    }

    /// The value that changes nothing.
    pub fn neutral(self) -> f32 {
        f32::from(self.is_scale())
    }

    /// What two contributions to it make together.
    #[inline]
    pub fn combine(self, a: f32, b: f32) -> f32 {
        if self.is_scale() { a * b } else { a + b }
    }

    /// The value that is a fraction of the way from one to another. A rotation takes the short way.
    pub fn mix(self, old: f32, new: f32, progress: f32) -> f32 {
        let mut way = new - old;
        if self.property() == Some(Property::Rotation) {
            way -= (way / 360.0 + 0.5).floor() * 360.0;
        }
        old + way * progress
    }
}

/// Where a table's channel for a joint is blended to.
pub(in crate::play) fn target(joint: u32, property: Property) -> u32 {
    match property {
        Property::Position => 2 * joint,
        Property::Rotation => 2 * joint + 1,
        Property::Scale => joint,
    }
}

/// What clips add to the bind pose of each joint.
#[derive(Clone, Default)]
pub(in crate::play) struct LocalPose {
    /// Each joint's position and rotation, or none if nothing has been blended. The fourth lane of
    /// the rotation is [`PoseChannel::DETACHED`]. They are not kept as quads, which take far longer to zero.
    moves: Vec<f32>,
    /// Each joint's scale, or none if all are 1.
    pub(super) scales: Vec<[f32; 4]>,
    /// Whether any joint may be detached.
    pub(super) has_detached: bool,
}

impl LocalPose {
    /// One that has the memory for this many joints.
    pub fn with_room(joints: usize, is_scaled: bool) -> Self {
        Self {
            moves: Vec::with_capacity(8 * joints),
            scales: Vec::with_capacity(if is_scaled { joints } else { 0 }),
            has_detached: false,
        }
    }

    /// Makes room for this many joints in all.
    pub fn reserve(&mut self, joints: usize) {
        self.moves
            .reserve((8 * joints).saturating_sub(self.moves.len()));
        self.scales
            .reserve(joints.saturating_sub(self.scales.len()));
    }

    #[inline(always)]
    pub(super) fn moves(&self) -> &[[f32; 4]] {
        self.moves.as_chunks().0
    }

    #[inline(always)]
    pub(super) fn moves_mut(&mut self) -> &mut [[f32; 4]] {
        self.moves.as_chunks_mut().0
    }

    /// Whether nothing has been blended since it was cleared.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.moves.is_empty()
    }

    #[inline]
    pub fn clear(&mut self) {
        self.moves.clear();
        self.scales.clear();
        self.has_detached = false;
    }

    /// Makes sure that it has this many joints, of which new ones are at rest.
    #[inline]
    pub fn extend_to(&mut self, joints: usize) {
        if self.moves.len() < 8 * joints {
            self.moves.resize(8 * joints, 0.0);
            if !self.scales.is_empty() {
                self.extend_scales();
            }
        }
    }

    #[inline]
    pub fn copy_from(&mut self, other: &Self) {
        self.moves.clone_from(&other.moves);
        self.scales.clone_from(&other.scales);
        self.has_detached = other.has_detached;
    }

    /// Adds a table of positions and rotations.
    #[inline(always)]
    pub fn add(&mut self, table: &KeyTable, targets: &[u32], time: f32, weight: f32) {
        let (weight, moves) = (Quad::new([weight, weight, weight, 0.0]), self.moves_mut());
        table.sample(time, targets, move |target, value| {
            match moves.get_mut(target as usize) {
                Some(sum) => (Quad::new(*sum) + value * weight).store(sum),
                None => std::hint::cold_path(),
            }
        });
    }

    /// Multiplies by a table of scales, each of which the weight brings nearer to 1.
    pub fn multiply(&mut self, table: &KeyTable, targets: &[u32], time: f32, weight: f32) {
        self.extend_scales();
        let (one, weight) = (
            Quad::new([1.0; 4]),
            Quad::new([weight, weight, weight, 0.0]),
        );
        table.sample(time, targets, |target, value| {
            if let Some(product) = self.scales.get_mut(target as usize) {
                (Quad::new(*product) * (one + (value - one) * weight)).store(product);
            }
        });
    }

    /// Becomes the pose that is a fraction of the way from an older one to itself.
    pub fn mix(&mut self, old: &Self, progress: f32) {
        for joint in 0..(self.moves.len() / 8) as u32 {
            for channel in PoseChannel::nine(joint) {
                self.set(
                    channel,
                    channel.mix(old.get(channel), self.get(channel), progress),
                );
            }
        }
    }

    /// It may have overflowed.
    #[inline]
    pub fn get(&self, channel: PoseChannel) -> f32 {
        let (list, at, lane) = Self::locate(channel);
        let quad = [self.moves(), &self.scales][list].get(at);
        quad.map_or(channel.neutral(), |quad| quad[lane])
    }

    /// Does nothing if it lacks the channel's joint.
    #[inline]
    pub fn set(&mut self, channel: PoseChannel, value: f32) {
        match Self::locate(channel) {
            _ if 8 * channel.joint as usize >= self.moves.len() => {}
            (0, at, lane) => {
                self.moves_mut()[at][lane] = value;
                self.has_detached |= lane == 3 && value > 0.0;
            }
            _ if value == 1.0 && self.scales.is_empty() => {}
            (_, at, lane) => {
                self.extend_scales();
                self.scales[at][lane] = value;
            }
        }
    }

    /// The list of a channel, its quad there, and its lane.
    #[inline]
    pub(super) fn locate(PoseChannel { joint, index }: PoseChannel) -> (usize, usize, usize) {
        let (joint, index) = (joint as usize, usize::from(index));
        match index {
            0..3 => (0, 2 * joint, index),
            3..6 => (0, 2 * joint + 1, index - 3),
            6..9 => (1, joint, index - 6),
            _ => (0, 2 * joint + 1, 3),
        }
    }

    #[inline]
    pub(super) fn extend_scales(&mut self) {
        if self.scales.len() < self.moves.len() / 8 {
            self.scales.resize(self.moves.len() / 8, [1.0; 4]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pack::assets::keyframe::{Channel, Vector};

    fn table(value: [f32; 3]) -> KeyTable {
        KeyTable::new(&mut [((), &Channel::Fixed(Vector::Constant(value)))], false)
    }

    fn three(pose: &LocalPose, joint: u32, property: Property) -> [f32; 3] {
        [0, 1, 2].map(|axis| pose.get(PoseChannel::new(joint, property, axis)))
    }

    #[test]
    fn rotations_add_and_scales_multiply_by_their_weights() {
        let (mut pose, values) = (LocalPose::default(), table([2.0, 3.0, -1.0]));
        pose.extend_to(3);
        for weight in [1.0, 0.5] {
            pose.add(&values, &[target(2, Property::Rotation)], 0.0, weight);
            pose.multiply(&values, &[target(1, Property::Scale)], 0.0, weight);
        }
        assert_eq!(three(&pose, 2, Property::Rotation), [3.0, 4.5, -1.5]);
        assert_eq!(three(&pose, 1, Property::Scale), [3.0, 6.0, 0.0]);
        assert_eq!(three(&pose, 2, Property::Position), [0.0; 3]);
        assert_eq!(three(&pose, 2, Property::Scale), [1.0; 3]);
        pose.clear();
        assert_eq!(three(&pose, 1, Property::Scale), [1.0; 3]);
    }

    #[test]
    fn a_channel_of_a_joint_that_the_pose_lacks_changes_nothing() {
        let mut pose = LocalPose::default();
        pose.extend_to(2);
        pose.add(&table([1.0; 3]), &[target(2, Property::Position)], 0.0, 1.0);
        assert_eq!(pose.moves(), [[0.0; 4]; 4]);
    }
}
