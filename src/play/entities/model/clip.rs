//! An animation: its clock, its bones' channels and its events.

use super::cue::Cue;
use super::keys::{Channel, Vector};
use super::source::{Source, Traits};
use super::{Reader, items, members};
use crate::pack::Json;

pub(in crate::play::entities) struct Clip {
    pub ending: Ending,
    /// 0 for a clip that never ends.
    pub length: f32,
    pub update: Option<Source>,
    pub blend_weight: Option<Source>,
    pub start_delay: Option<Source>,
    pub loop_delay: Option<Source>,
    /// The joints that it resets before it plays.
    pub resets: Vec<usize>,
    /// The joints that it turns relative to the entity.
    pub detaches: Vec<usize>,
    pub tracks: Vec<Track>,
    /// In the order of their times.
    pub cues: Vec<(f32, Cue)>,
    /// Of its weight and its clock.
    pub timing: Traits,
    /// Of its tracks.
    pub posing: Traits,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::play::entities) enum Ending {
    Stop,
    Loop,
    Hold,
}

/// What a channel changes, in the order in which the pose keeps them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::play::entities) enum Property {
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
}

pub(in crate::play::entities) struct Track {
    pub joint: usize,
    pub property: Property,
    pub channel: Channel,
}

impl<'a> Reader<'a> {
    pub(super) fn clip(&self, json: Json<'a>) -> Clip {
        let mut clip = Clip {
            ending: self.ending(json.get("loop")),
            length: 0.0,
            update: self.source(json.get("anim_time_update")),
            blend_weight: self.source(json.get("blend_weight")),
            start_delay: self.source(json.get("start_delay")),
            loop_delay: self.source(json.get("loop_delay")),
            resets: Vec::new(),
            detaches: Vec::new(),
            tracks: Vec::new(),
            cues: self.timeline(json),
            timing: Traits::default(),
            posing: Traits::default(),
        };
        let overrides = json.get("override_previous_animation");
        for (name, bone) in members(json.get("bones")) {
            // Keys count towards the length even if the geometry lacks their bone.
            let channels = bone.members().flat_map(|(_, channel)| channel.members());
            let times = channels.filter_map(|(time, _)| Self::time(time));
            clip.length = times.fold(clip.length, f32::max);
            if let Some(&joint) = self.joints.get(&name.to_ascii_lowercase()) {
                self.bone(bone, joint, &mut clip);
                (clip.resets)
                    .extend((overrides.and_then(Json::as_bool) == Some(true)).then_some(joint));
            }
        }
        clip.length = match json.get("animation_length").and_then(Json::as_f32) {
            Some(length) => length.max(0.0),
            None => (clip.cues.iter()).fold(clip.length, |length, cue| length.max(cue.0)),
        };
        clip.summarise();
        clip
    }

    fn ending(&self, json: Option<Json>) -> Ending {
        let Some(json) = json else {
            return Ending::Stop;
        };
        match (json.as_bool(), json.as_str()) {
            (Some(true), _) | (_, Some("true" | "loop")) => Ending::Loop,
            (Some(false), _) | (_, Some("false" | "play_once")) => Ending::Stop,
            (_, Some("hold_on_last_frame")) => Ending::Hold,
            _ => {
                let message = "expected `true`, `false` or `\"hold_on_last_frame\"`";
                self.cx.report(json.error("shape", message));
                Ending::Stop
            }
        }
    }

    fn bone(&self, bone: Json, joint: usize, clip: &mut Clip) {
        if bone.at("relative_to/rotation").and_then(Json::as_str) == Some("entity") {
            clip.detaches.push(joint);
        }
        // In the file's order, which is the order of their expressions' effects.
        for (key, json) in bone.members() {
            let property = match key {
                "position" => Property::Position,
                "rotation" => Property::Rotation,
                "scale" => Property::Scale,
                _ => continue,
            };
            let turns: Vec<Vector> = self.turns(json, property);
            let whole = turns.is_empty().then(|| self.channel(json, property));
            let channels = turns.into_iter().map(Channel::Fixed).chain(whole.flatten());
            clip.tracks.extend(channels.map(|channel| Track {
                joint,
                property,
                channel,
            }));
        }
    }

    fn timeline(&self, clip: Json<'a>) -> Vec<(f32, Cue)> {
        type Read<'a> = fn(&Reader<'a>, Json<'a>) -> Option<Cue>;
        let kinds: [(&str, Read<'a>); 3] = [
            ("timeline", Self::line),
            ("particle_effects", Self::particle),
            ("sound_effects", Self::sound),
        ];
        let mut cues = Vec::new();
        for (key, read) in kinds {
            for (time, json) in self.timed(clip.get(key)) {
                let at_time = items(Some(json)).filter_map(|item| read(self, item));
                cues.extend(at_time.map(|cue| (time.max(0.0), cue)));
            }
        }
        cues.sort_by(|a, b| a.0.total_cmp(&b.0));
        cues
    }
}

impl Clip {
    fn summarise(&mut self) {
        self.posing = self.tracks.iter().map(|track| track.channel.traits()).sum();
        let clock = [&self.update, &self.start_delay, &self.loop_delay];
        let scripts = Traits::of(self.cues.iter().filter_map(|(_, cue)| cue.script()));
        self.timing = Traits::of(clock.into_iter().chain([&self.blend_weight]).flatten()) + scripts;
        let is_keyed = |track: &Track| matches!(track.channel, Channel::Keyed(_));
        self.timing.has_memory = self.length > 0.0
            || clock.iter().any(|source| source.is_some())
            || (self.timing + self.posing).reads_anim_time
            || !self.cues.is_empty()
            || self.tracks.iter().any(is_keyed);
        let own = if self.timing.has_memory { 30 } else { 4 };
        self.timing.size += own + self.cues.iter().map(|(_, cue)| cue.size()).sum::<usize>();
        self.posing.size += 9 * self.resets.len() + self.detaches.len();
    }
}
