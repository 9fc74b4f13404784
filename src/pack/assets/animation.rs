//! An animation: its clock, its bones' channels and its events.

use super::event::Event;
use super::keyframe::Channel;
use super::{Asset, Keyed, Name, Term};
use crate::pack::definitions::{Definition, Kind};
use crate::pack::field::{Field, Object};

#[derive(Debug)]
pub(crate) struct Animation {
    pub ending: Ending,
    /// As it is given, but never below 0. See also [`length`](Self::length).
    pub animation_length: Option<f32>,
    /// The time in seconds to which a loop goes back: the Player Animation Library's `loopTick`.
    pub loop_start: Option<f32>,
    pub anim_time_update: Option<Term>,
    pub blend_weight: Option<Term>,
    pub start_delay: Option<Term>,
    pub loop_delay: Option<Term>,
    pub override_previous_animation: bool,
    /// In the file's order. Two may have names that differ only in case.
    pub bones: Vec<AnimatedBone>,
    /// No time is below 0. At one time, the timeline comes before particles, and those before sounds.
    pub events: Vec<Keyed<Event>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Stop,
    Loop,
    Hold,
}

#[derive(Debug)]
pub(crate) struct AnimatedBone {
    pub name: Name,
    /// Whether it drops its parents' rotation.
    pub is_relative_to_entity: bool,
    /// In the file's order, which is the order of their expressions' effects. A list such as
    /// `[{"y": 180}, {"x": 20}]` gives a track for each step.
    pub tracks: Vec<Track>,
}

#[derive(Debug)]
pub(crate) struct Track {
    pub property: Property,
    pub channel: Channel,
}

/// What a channel changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Property {
    Position,
    Rotation,
    Scale,
}

impl Property {
    pub const ALL: [Self; 3] = [Self::Position, Self::Rotation, Self::Scale];

    /// The value that changes nothing.
    pub fn neutral(self) -> f32 {
        f32::from(self == Self::Scale)
    }

    fn key(self) -> &'static str {
        ["position", "rotation", "scale"][self as usize]
    }
}

impl Asset for Animation {
    const KIND: Kind = Kind::Animation;

    fn read(field: Field<'_>, _: Definition<'_>) -> Self {
        let animation = field.object();
        let seconds = |key| animation.get(key).number().map(|time| time.max(0.0));
        let bones = animation.get("bones").named();
        Self {
            ending: Ending::read(animation.get("loop")),
            animation_length: seconds("animation_length"),
            loop_start: seconds("loopTick"),
            anim_time_update: animation.get("anim_time_update").term(),
            blend_weight: animation.get("blend_weight").term(),
            start_delay: animation.get("start_delay").term(),
            loop_delay: animation.get("loop_delay").term(),
            override_previous_animation: animation.get("override_previous_animation").is_set(),
            bones: bones.map(AnimatedBone::read).collect(),
            events: events(&animation),
        }
    }
}

impl Animation {
    /// Its events, without their times.
    pub fn events(&self) -> impl Iterator<Item = &Event> {
        self.events.iter().map(|event| &event.value)
    }

    /// In seconds: what is given, or else the time of the last key or event. 0 never ends.
    pub fn length(&self) -> f32 {
        let last_event = self.events.last().map_or(0.0, |event| event.key);
        self.animation_length
            .unwrap_or_else(|| self.last_key().max(last_event))
    }

    /// A time to go back to makes it loop too.
    pub fn loops(&self) -> bool {
        self.ending == Ending::Loop || self.loop_start.is_some()
    }

    /// The time of the last key of any bone, and at least 0.
    pub fn last_key(&self) -> f32 {
        let tracks = self.bones.iter().flat_map(|bone| &bone.tracks);
        let keys = tracks.filter_map(|track| track.channel.keys().last());
        keys.fold(0.0, |last, key| key.time.max(last))
    }
}

fn events(animation: &Object<'_>) -> Vec<Keyed<Event>> {
    let mut events = Vec::new();
    let at = |time: f32| {
        move |value| Keyed {
            key: time.max(0.0),
            value,
        }
    };
    for (time, list) in animation.get("timeline").keyed() {
        events.extend(Event::lines(list).map(at(time)));
    }
    for (time, list) in animation.get("particle_effects").keyed() {
        events.extend(Event::particles(list).map(at(time)));
    }
    for (time, list) in animation.get("sound_effects").keyed() {
        events.extend(Event::sounds(list).map(at(time)));
    }
    events.sort_by(|a, b| a.key.total_cmp(&b.key));
    events
}

impl Ending {
    fn read(field: Field<'_>) -> Self {
        let wanted = "`true`, `false` or `\"hold_on_last_frame\"`";
        let ending = field.read(wanted, |json| match json.as_str() {
            Some("loop") => Some(Self::Loop),
            Some("play_once") => Some(Self::Stop),
            Some("hold_on_last_frame") => Some(Self::Hold),
            _ if json.constant()? == 0.0 => Some(Self::Stop),
            _ => Some(Self::Loop),
        });
        ending.unwrap_or(Self::Stop)
    }
}

impl AnimatedBone {
    fn read((name, field): (Name, Field<'_>)) -> Self {
        let bone = field.object();
        let mut fields = Property::ALL.map(|property| (property, bone.get(property.key())));
        fields.sort_by_key(|(_, field)| field.json.map(|json| json.span().start));
        let tracks = fields.into_iter().flat_map(|(property, field)| {
            let channels = Channel::read(field, property.neutral()).into_iter();
            channels.map(move |channel| Track { property, channel })
        });
        let frame = bone.get("relative_to").object().get("rotation");
        Self {
            name,
            is_relative_to_entity: frame.word(&[("entity", true), ("parent", false)]) == Some(true),
            tracks: tracks.collect(),
        }
    }
}
