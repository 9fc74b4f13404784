//! Adding a clip to the pose.

use std::array::from_fn;

use super::Lowering;
use super::answers::Scope;
use super::keyframes::Setting;
use crate::ir::compose::Number;
use crate::play::entities::model::Shape;
use crate::play::entities::model::clip::{Clip, Ending, Property, Track};
use crate::play::entities::model::keys::Channel;
use crate::play::entities::program::Outlet;
use crate::value::cell::Cell;

/// What a bone without a parent measures its position from.
pub(super) const ROOT_PIVOT: [f32; 3] = [0.0, 24.0, 0.0];

/// The value of one of a joint's nine channels that changes nothing.
pub(super) fn neutral(channel: usize) -> f32 {
    Property::ALL[channel / 3].neutral()
}

impl<'a> Lowering<'a> {
    /// Gives a column to each channel that any clip moves, and starts the frame with none moved.
    pub(super) fn clear_pose(&mut self) {
        let joints = self.model.joints.len();
        self.pose = vec![from_fn(|channel| Outlet::number(neutral(channel))); joints];
        self.detached = vec![Outlet::number(0.0); joints];
        for clip in &self.model.clips {
            for track in &clip.tracks {
                let moves = track.channel.moves(track.property.neutral());
                for axis in (0..3).filter(|&axis| moves[axis]) {
                    let channel = 3 * track.property as usize + axis;
                    if self.pose[track.joint][channel].slot().is_none() {
                        let slot = self.output(Cell::from(neutral(channel)));
                        self.c.set(slot, neutral(channel));
                        self.pose[track.joint][channel] = Outlet::Column(slot);
                    }
                }
            }
            for &joint in &clip.detaches {
                if self.detached[joint].slot().is_none() {
                    let slot = self.scratch();
                    self.c.set(slot, 0.0);
                    self.detached[joint] = Outlet::Column(slot);
                }
            }
        }
    }

    pub(super) fn pose(&mut self, clip: &Clip, scope: &Scope) {
        let (c, weight) = (self.c, self.get(scope.weight));
        c.when(weight.gt(0.0), || {
            for &joint in &clip.resets {
                (0..9).for_each(|at| self.set_pose(joint, at, c.constant(neutral(at))));
            }
            for &joint in &clip.detaches {
                if weight.known().is_some() {
                    self.detached[joint] = Outlet::number(1.0);
                } else if let Some(slot) = self.detached[joint].slot() {
                    c.set(slot, 1.0);
                }
            }
            for track in &clip.tracks {
                self.track(track, clip.ending == Ending::Loop, weight, scope);
            }
        });
    }

    fn track(&mut self, track: &Track, loops: bool, weight: Number<'a>, scope: &Scope) {
        let first = 3 * track.property as usize;
        let before: [Number; 3] = from_fn(|axis| self.get(self.pose[track.joint][first + axis]));
        let reads_this = track.channel.traits().reads_this;
        let setting = Setting {
            scope,
            this: from_fn(|axis| reads_this.then(|| self.at_rest(track, axis) + before[axis])),
            lerp_time: None,
        };
        let values = match &track.channel {
            Channel::Fixed(vector) => self.vector(vector, setting),
            Channel::Keyed(keys) => self.sample(keys, loops, setting),
        };
        let moves = track.channel.moves(track.property.neutral());
        for axis in (0..3).filter(|&axis| moves[axis]) {
            let (before, value) = (before[axis], values[axis]);
            let after = match track.property {
                Property::Scale => before * (1.0 + (value - 1.0) * weight),
                Property::Position | Property::Rotation => before + value * weight,
            };
            self.set_pose(track.joint, first + axis, after);
        }
    }

    fn set_pose(&mut self, joint: usize, channel: usize, value: Number<'a>) {
        if let Some(slot) = self.pose[joint][channel].slot() {
            self.c.set(slot, value);
            self.posed.push((slot, channel));
        }
    }

    /// The bind pose's share of `this`.
    fn at_rest(&self, track: &Track, axis: usize) -> Number<'a> {
        let in_shape = |shape: &Shape| {
            let bones = shape.geometry.bones();
            let bone = &bones[*shape.bones.get(&track.joint)?];
            let origin = bone.parent().map_or(ROOT_PIVOT, |it| bones[it].pivot());
            Some(match track.property {
                Property::Position => bone.pivot()[axis] - origin[axis],
                Property::Rotation => bone.rotation()[axis],
                Property::Scale => 0.0,
            })
        };
        // A bone that the entity's own geometry lacks may be in one that is drawn over it.
        let shapes = &self.model.shapes;
        let elsewhere = shapes.iter().find_map(in_shape).unwrap_or(0.0);
        let values = shapes.iter().map(|it| in_shape(it).unwrap_or(elsewhere));
        self.by_figure(&values.collect::<Vec<_>>())
    }
}
