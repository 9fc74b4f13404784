//! Adding a clip to the pose.
//!
//! The pose has two parts. Code adds to columns, with an entity in each lane. Tables are sampled into
//! each entity's own pose. The two are put together for the matrices, and for `this`.

use std::array::from_fn;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::builder::Builder;
use super::columns::Stored;
use super::keyframes::Sampler;
use super::rig_values;
use super::schedule::Work;
use super::scope::Scope;
use crate::ir::Trust;
use crate::ir::compose::Number;
use crate::pack::assets::animation::{Ending, Property};
use crate::play::entities::model::{Clip, CompiledTrack};
use crate::play::entities::program::{Rigs, Sample, Step};
use crate::play::runtime::Column;
use crate::play::skeleton::blending::PoseChannel;

/// The random numbers of channels that only skins have start here, so that they change no others.
const FOREIGN_STREAMS: u32 = 1 << 22;

pub(super) struct Pose<'a> {
    rigs: &'a Rigs,
    /// Of each channel that code changes.
    slots: HashMap<PoseChannel, u32>,
    sampled: Sampled,
    /// The channels that code has changed so far, in order and with repeats.
    pub changed: Vec<PoseChannel>,
    foreign_streams: u32,
}

/// What may have been sampled when a clip starts.
enum Sampled {
    Properties(HashSet<(u32, Property)>),
    /// Whatever the server plays.
    Anything,
    /// The same, but the columns are the clip's own, and are filled from both parts before it runs.
    Gathered,
}

impl<'a> Pose<'a> {
    /// Gives a column to each channel that a type's code changes, and starts the frame at rest.
    pub fn of_type(b: &mut Builder, rigs: &'a Rigs, clips: &[Rc<Clip>], is_served: bool) -> Self {
        b.layout.pose_columns.extend_to(rigs.joint_count);
        let (mut slots, mut properties) = (HashMap::default(), HashSet::default());
        for clip in clips {
            for channel in clip.compiled_channels() {
                slots
                    .entry(channel)
                    .or_insert_with(|| add_column(b, channel));
            }
            for tables in clip.keyframes.iter().map(|it| &it.tables) {
                let channels = tables.moves.channels.iter().chain(&tables.scales.channels);
                let joint = |bone: usize| b.layout.joints.find(&clip.asset.bones[bone].name.lower);
                properties.extend(channels.filter_map(|&(bone, it)| Some((joint(bone)?, it))));
            }
        }
        let sampled = if is_served {
            Sampled::Anything
        } else {
            Sampled::Properties(properties)
        };
        Self::new(rigs, slots, sampled)
    }

    /// For one clip that the server plays. It has scratch for each channel, which is given too.
    pub fn of_served(
        b: &mut Builder,
        rigs: &'a Rigs,
        clip: &Clip,
    ) -> (Self, Vec<(PoseChannel, u32)>) {
        let mut channels: Vec<PoseChannel> = clip.compiled_channels().collect();
        channels.sort_unstable();
        channels.dedup();
        let slots = Vec::from_iter(channels.into_iter().map(|it| (it, b.columns.scratch())));
        (
            Self::new(rigs, slots.iter().copied().collect(), Sampled::Gathered),
            slots,
        )
    }

    fn new(rigs: &'a Rigs, slots: HashMap<PoseChannel, u32>, sampled: Sampled) -> Self {
        Self {
            rigs,
            slots,
            sampled,
            changed: Vec::new(),
            foreign_streams: FOREIGN_STREAMS,
        }
    }

    pub fn slot(&self, channel: PoseChannel) -> Option<u32> {
        self.slots.get(&channel).copied()
    }

    /// Lowers all that a clip does to the pose, at the scope's weight and time.
    pub fn apply(&mut self, b: &mut Builder<'a>, clip: &Clip, scope: &Scope) {
        self.gather(b, clip, scope.weight);
        if clip.posing.size > 0 {
            let (c, weight) = (b.c, b.get(scope.weight));
            c.when(weight.gt(0.0), || {
                for channel in clip
                    .resets
                    .iter()
                    .flat_map(|&joint| PoseChannel::nine(joint))
                {
                    self.set(b, channel, c.constant(channel.neutral()));
                }
                for &joint in &clip.detaches {
                    let index = PoseChannel::DETACHED;
                    self.set(b, PoseChannel { joint, index }, c.constant(1.0));
                }
                clip.tracks
                    .iter()
                    .for_each(|track| self.track(b, clip, track, weight, scope));
            });
        }
        if clip
            .resets
            .iter()
            .flat_map(|&joint| PoseChannel::nine(joint))
            .any(|it| self.may_be_sampled(it))
        {
            let reset = Step::Reset {
                weight: b.columns.operand(scope.weight),
                joints: clip.resets.iter().copied().collect(),
                clears_columns: matches!(self.sampled, Sampled::Gathered),
            };
            b.schedule.defer(reset, Work::of(64 * clip.resets.len()));
        }
        if let Some(keyframes) = clip.keyframes.clone() {
            let (work, is_always) = (clip.sampling_work(), b.is_open(scope.weight));
            let sample = Sample {
                price: (!is_always).then(|| (work, clip.asset.id.place.clone())),
                keyframes,
                weight: b.columns.operand(scope.weight),
                time: b
                    .columns
                    .operand(scope.anim_time.map_or(Stored::ZERO, Stored::Slot)),
            };
            let work = Work {
                direct: if is_always { work } else { 4 },
                most: work,
            };
            b.schedule.defer(Step::Sample(Box::new(sample)), work);
        }
    }

    fn may_be_sampled(&self, channel: PoseChannel) -> bool {
        match (&self.sampled, channel.property()) {
            (Sampled::Properties(all), Some(property)) => all.contains(&(channel.joint, property)),
            _ => true,
        }
    }

    fn gather(&self, b: &mut Builder, clip: &Clip, weight: Stored) {
        let readers = clip.tracks.iter().filter(|track| track.summary.reads_this);
        let channels = readers
            .flat_map(CompiledTrack::channels)
            .filter(|&it| self.may_be_sampled(it));
        let table = &b.columns.store.table;
        let column = |channel| Some((channel, table.index(self.slot(channel)?)? as u32));
        // A served clip's slots are not in the table.
        let channels: Box<[_]> = channels.filter_map(column).collect();
        if !channels.is_empty() {
            let (work, weight) = (Work::of(16 * channels.len()), b.columns.operand(weight));
            b.schedule.step(Step::Gather { weight, channels }, work);
        }
    }

    fn track(
        &mut self,
        b: &mut Builder<'a>,
        clip: &Clip,
        track: &CompiledTrack,
        weight: Number<'a>,
        scope: &Scope,
    ) {
        let c = b.c;
        // A channel for a bone that the geometry lacks has no effects either.
        let applies =
            match track.is_foreign && (track.summary.assigns || track.summary.is_irregular) {
                true => c
                    .get(rig_values::has_joint(b, self.rigs, track.joint))
                    .gt(0.0),
                false => c.constant_truth(true),
            };
        let swap_streams = |b: &mut Builder, streams: &mut u32| {
            if track.is_foreign {
                std::mem::swap(&mut b.streams, streams);
            }
        };
        swap_streams(b, &mut self.foreign_streams);
        c.when(applies, || self.blend(b, clip, track, weight, scope));
        swap_streams(b, &mut self.foreign_streams);
    }

    fn blend(
        &mut self,
        b: &mut Builder<'a>,
        clip: &Clip,
        track: &CompiledTrack,
        weight: Number<'a>,
        scope: &Scope,
    ) {
        let (c, neutral) = (b.c, track.property.neutral());
        let channels: [_; 3] = from_fn(|axis| PoseChannel::new(track.joint, track.property, axis));
        let before = channels.map(|it| {
            self.slot(it)
                .map_or(c.constant(neutral), |slot| c.get(slot))
        });
        let mut this = |axis: usize| match track.property {
            Property::Scale => before[axis],
            _ => c.get(rig_values::at_rest(b, self.rigs, channels[axis])) + before[axis],
        };
        let sampler = Sampler {
            scope,
            this: from_fn(|axis| {
                (track.summary.reads_this && track.moves[axis]).then(|| this(axis))
            }),
            neutral,
            lerp_time: None,
        };
        let values = sampler.sample(b, clip.channel(track), clip.ending == Ending::Loop);
        for axis in (0..3).filter(|&axis| track.moves[axis]) {
            let (before, value) = (before[axis], values[axis]);
            let after = match track.property {
                Property::Scale => before * (1.0 + (value - 1.0) * weight),
                Property::Position | Property::Rotation => before + value * weight,
            };
            self.set(b, channels[axis], after);
        }
    }

    fn set(&mut self, b: &Builder, channel: PoseChannel, value: Number) {
        if let Some(slot) = self.slot(channel) {
            b.c.set(slot, value);
            self.changed.push(channel);
        }
    }
}

fn add_column(b: &mut Builder, channel: PoseChannel) -> u32 {
    let slot = b
        .columns
        .slot(&format!("<pose {} {}>", channel.joint, channel.index));
    let column = Column {
        trust: Trust::Private,
        ..Column::numbers(slot, channel.neutral())
    };
    b.layout
        .pose_columns
        .insert(channel, b.columns.store.add(column, false));
    b.c.set(slot, channel.neutral());
    slot
}
