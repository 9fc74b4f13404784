//! The part of an animation that is data: all its channels that hold no Molang.

use super::sampling::{KeyTable, is_constant};
use crate::pack::assets::Animation;
use crate::pack::assets::animation::{AnimatedBone, Property, Track};
use crate::pack::assets::keyframe::Channel;

/// A clip without keys has up to this many fixed values compiled with its expressions instead. An
/// entity that plays only such clips has all of its pose in its herd's columns, which is faster.
const FEW_FIXED_VALUES: usize = 32;

/// Built once for a library, however many types play the clip.
#[derive(Default)]
pub(in crate::play) struct ClipTables {
    /// Of positions and rotations.
    pub moves: ChannelTable,
    pub scales: ChannelTable,
    /// The indices of the bone and of the track for each channel that is left to be compiled.
    pub compiled: Vec<[usize; 2]>,
}

#[derive(Default)]
pub(in crate::play) struct ChannelTable {
    pub keys: KeyTable,
    /// For each channel of the table, the index of its bone in the clip, and what it changes.
    pub channels: Vec<(usize, Property)>,
}

impl ClipTables {
    pub fn new(clip: &Animation) -> Self {
        let (mut data, mut compiled) = (Vec::new(), Vec::new());
        for (index, bone) in clip.bones.iter().enumerate() {
            let has_molang = Property::ALL.map(|property| has_molang(bone, property));
            for (position, track) in bone.tracks.iter().enumerate() {
                match has_molang[track.property as usize] {
                    true => compiled.push([index, position]),
                    false => data.push(([index, position], track)),
                }
            }
        }
        let is_fixed = |(_, track): &(_, &Track)| matches!(track.channel, Channel::Fixed(_));
        if data.len() <= FEW_FIXED_VALUES && data.iter().all(is_fixed) {
            compiled.extend(data.drain(..).map(|(place, _)| place));
            compiled.sort_unstable();
        }
        let table = |is_scale: bool| {
            let own = data
                .iter()
                .filter(|(_, it)| (it.property == Property::Scale) == is_scale);
            let own = own.map(|&([bone, _], track)| ((bone, track.property), &track.channel));
            let mut channels: Vec<_> = own.collect();
            ChannelTable {
                keys: KeyTable::new(&mut channels, clip.loops()),
                channels: channels.iter().map(|&(channel, _)| channel).collect(),
            }
        };
        Self {
            moves: table(false),
            scales: table(true),
            compiled,
        }
    }

    /// How many channels are data.
    pub fn len(&self) -> usize {
        self.moves.channels.len() + self.scales.channels.len()
    }
}

/// Such a property's constant steps are compiled too, since `this` must see them in order.
fn has_molang(bone: &AnimatedBone, property: Property) -> bool {
    let mut tracks = bone.tracks.iter();
    tracks.any(|track| track.property == property && !is_constant(&track.channel))
}
