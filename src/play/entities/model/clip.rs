//! An animation, with its bones as joints: its clock, its channels and its events.

use std::sync::Arc;

use super::event::{Event, EventLinker};
use super::formula::{Formula, Resolver, Summary};
use crate::pack::assets::animation::{Ending, Property};
use crate::pack::assets::keyframe::{Channel, Vector};
use crate::pack::assets::{Animation, Entity, Loaded};
use crate::play::entities::program::Keyframes;
use crate::play::entities::rig::Joints;
use crate::play::skeleton::blending::{PoseChannel, target};
use crate::play::skeleton::tables::{ChannelTable, ClipTables};

/// The work of sampling and blending one channel of a table, which is done for one entity at a time.
const SAMPLING_WORK: usize = 32;

pub(in crate::play::entities) struct Clip {
    pub asset: Arc<Loaded<Animation>>,
    pub ending: Ending,
    /// 0 for a clip that never ends.
    pub length: f32,
    /// The time to which a loop goes back, which is below the length.
    pub loop_start: f32,
    pub update: Option<Formula>,
    pub blend_weight: Option<Formula>,
    pub start_delay: Option<Formula>,
    pub loop_delay: Option<Formula>,
    /// The joints that it resets before it plays.
    pub resets: Vec<u32>,
    /// The joints that it turns relative to the entity.
    pub detaches: Vec<u32>,
    pub keyframes: Option<Arc<Keyframes>>,
    pub tracks: Vec<CompiledTrack>,
    /// Those that its time can reach, in order, and their times.
    pub events: Vec<Event>,
    pub event_times: Arc<[f32]>,
    /// Of its weight, its clock and its events.
    pub timing: Summary,
    /// Of its channels.
    pub posing: Summary,
}

/// A channel that is compiled.
pub(in crate::play::entities) struct CompiledTrack {
    /// The indices of its bone in the clip, and of its track in that.
    position: [usize; 2],
    pub joint: u32,
    pub property: Property,
    /// Whether only a skin can have its bone.
    pub is_foreign: bool,
    /// For each axis, whether it is ever other than neutral.
    pub moves: [bool; 3],
    pub summary: Summary,
}

impl CompiledTrack {
    pub fn channels(&self) -> impl Iterator<Item = PoseChannel> {
        let moving = (0..3).filter(|&axis| self.moves[axis]);
        moving.map(|axis| PoseChannel::new(self.joint, self.property, axis))
    }
}

impl Clip {
    pub fn channel(&self, track: &CompiledTrack) -> &Channel {
        let [bone, index] = track.position;
        &self.asset.bones[bone].tracks[index].channel
    }

    /// The channels that its code changes, with repeats.
    pub fn compiled_channels(&self) -> impl Iterator<Item = PoseChannel> {
        let index = PoseChannel::DETACHED;
        let flags = self
            .detaches
            .iter()
            .map(move |&joint| PoseChannel { joint, index });
        self.tracks
            .iter()
            .flat_map(CompiledTrack::channels)
            .chain(flags)
    }
}

pub(in crate::play::entities) struct ClipLinker<'a> {
    pub resolver: &'a Resolver<'a>,
    pub entity: &'a Entity,
    pub joints: &'a mut Joints,
    /// The joints below this are those of the type's own geometries.
    pub own_joints: usize,
    /// Whether to compile the channels of other joints too, for skins that have their bones.
    pub compiles_foreign: bool,
    /// The joints for which it has left something out.
    pub left_out: Vec<u32>,
}

impl ClipLinker<'_> {
    pub fn link(&mut self, asset: Arc<Loaded<Animation>>) -> Clip {
        let resolver = self.resolver;
        resolver.cx.problems.extend(&asset.problems);
        let tables = resolver.cx.library.cache().tables(&asset);
        let joints: Vec<u32> = asset
            .bones
            .iter()
            .map(|it| self.joints.add(&it.name.lower))
            .collect();
        let (length, mut events) = (
            asset.length(),
            EventLinker::new(resolver, self.entity, &asset.id.lower),
        );
        let reached = asset
            .events
            .iter()
            .filter(|it| length == 0.0 || it.key <= length);
        let (times, events): (Vec<f32>, _) = reached
            .filter_map(|it| Some((it.key, events.link(&it.value)?)))
            .unzip();
        let detaches = asset
            .bones
            .iter()
            .zip(&joints)
            .filter(|(bone, _)| bone.is_relative_to_entity);
        let mut clip = Clip {
            ending: if asset.loops() {
                Ending::Loop
            } else {
                asset.ending
            },
            length,
            loop_start: asset
                .loop_start
                .filter(|&start| start < length)
                .unwrap_or(0.0),
            update: resolver.optional(&asset.anim_time_update),
            blend_weight: resolver.optional(&asset.blend_weight),
            start_delay: resolver.optional(&asset.start_delay),
            loop_delay: resolver.optional(&asset.loop_delay),
            resets: if asset.override_previous_animation {
                joints.clone()
            } else {
                Vec::new()
            },
            detaches: detaches
                .map(|(_, &joint)| joint)
                .filter(|&joint| self.admits(joint))
                .collect(),
            tracks: tables
                .compiled
                .iter()
                .filter_map(|&at| self.track(&asset, at, joints[at[0]]))
                .collect(),
            keyframes: (tables.len() > 0).then(|| Arc::new(keyframes(tables, &joints))),
            events,
            event_times: times.into(),
            timing: Summary::default(),
            posing: Summary::default(),
            asset,
        };
        clip.summarise();
        clip
    }

    fn admits(&mut self, joint: u32) -> bool {
        let is_admitted = self.compiles_foreign || (joint as usize) < self.own_joints;
        self.left_out.extend((!is_admitted).then_some(joint));
        is_admitted
    }

    fn track(
        &mut self,
        clip: &Animation,
        position: [usize; 2],
        joint: u32,
    ) -> Option<CompiledTrack> {
        let track = &clip.bones[position[0]].tracks[position[1]];
        let (neutral, keys) = (track.property.neutral(), track.channel.keys());
        let vectors: Vec<&Vector> = match &track.channel {
            _ if !self.admits(joint) => return None,
            Channel::Fixed(vector) => vec![vector],
            Channel::Keyed(keys) => keys.iter().flat_map(|key| [key.pre(), &key.post]).collect(),
        };
        let (mut moves, mut summary) = ([false; 3], Summary::sized(6));
        for (vector, axis) in vectors
            .iter()
            .flat_map(|it| [0, 1, 2].map(|axis| (it, axis)))
        {
            let formula = self.resolver.term(&vector.term(axis));
            moves[axis] |= formula
                .as_ref()
                .is_some_and(|it| !matches!(it, Formula::Constant(it) if *it == neutral));
            summary = summary + Summary::of(&formula);
        }
        if !keys.is_empty() {
            let easings = keys
                .iter()
                .flat_map(|key| (0..3).filter_map(|axis| key.easing(axis)));
            let arguments = easings.filter_map(|easing| self.resolver.term(&easing.argument));
            // A key may serve four spans, and each was counted twice above.
            summary =
                summary + summary + arguments.map(|it| it.summary()).sum() + Summary::sized(60);
        }
        Some(CompiledTrack {
            position,
            joint,
            property: track.property,
            is_foreign: joint as usize >= self.own_joints,
            moves,
            summary,
        })
    }
}

fn keyframes(tables: Arc<ClipTables>, joints: &[u32]) -> Keyframes {
    let targets = |table: &ChannelTable| {
        let channels = table.channels.iter();
        channels
            .map(|&(bone, property)| target(joints[bone], property))
            .collect()
    };
    Keyframes {
        move_targets: targets(&tables.moves),
        scale_targets: targets(&tables.scales),
        tables,
    }
}

impl Clip {
    fn summarise(&mut self) {
        let tracks: Summary = self.tracks.iter().map(|track| track.summary).sum();
        self.posing = tracks + Summary::sized(9 * self.resets.len() + self.detaches.len());
        let clock = [&self.update, &self.start_delay, &self.loop_delay];
        let events: Summary = self.events.iter().map(Event::summary).sum();
        self.timing = Summary::of(clock.into_iter().chain([&self.blend_weight]).flatten()) + events;
        let mut channels = self.asset.bones.iter().flat_map(|bone| &bone.tracks);
        let has_memory = self.length > 0.0
            || clock.iter().any(|formula| formula.is_some())
            || (self.timing + self.posing).reads_anim_time
            || !self.events.is_empty()
            || channels.any(|track| !track.channel.keys().is_empty());
        let own = Summary {
            has_memory,
            can_finish: self.length > 0.0,
            ..Summary::sized(if has_memory {
                40 + self.events.len() / 4
            } else {
                4
            })
        };
        // A clip's particles are never stopped.
        self.timing = Summary {
            starts_particles: false,
            ..self.timing + own
        };
    }

    pub fn sampling_work(&self) -> usize {
        let tables = self.keyframes.as_ref().map(|it| &it.tables);
        tables.map_or(0, |tables| SAMPLING_WORK * tables.len())
    }
}
