//! One animation: its clock, and its channels as one group.

use crate::channel::{Channel, names_an_axis};
use crate::playback::json::Node;
use crate::playback::stage::{Sources, Stage};
use crate::playback::table::{Column, Field, Table};
use crate::playback::{DELTA_TIME, Result};
use crate::pose::{Bone, Pose, Property};

pub struct Animation {
    /// `anim_time_update` runs by itself, since the channels must see the time after looping.
    clock: Stage,
    next_time: Option<Field>,
    length: f32,
    ending: Ending,
    stage: Stage,
    weight: Field,
    channels: Vec<Channel>,
    /// The bones that go back to the bind pose before it applies.
    overridden: Vec<String>,
    /// Each entity's `query.anim_time`.
    times: Vec<f32>,
    /// The entities that it posed in the last frame.
    pub playing: Vec<u32>,
}

enum Ending {
    Stop,
    Loop,
    Hold,
}

impl Animation {
    pub fn compile(node: &Node, pose: &mut Pose, table: &mut Table) -> Result<Self> {
        let mut sources: Sources = Sources::default();
        let next_time: Option<Field> = sources.optional(&node.get("anim_time_update")?)?;
        let clock: Stage = sources.compile(table)?;

        let weight: Field = sources.field(&node.get("blend_weight")?, 1.0)?;
        let overrides: bool = node.get("override_previous_animation")?.number(0.0)? != 0.0;
        let (mut channels, mut overridden): (Vec<Channel>, Vec<String>) = Default::default();
        for (name, properties) in node.get("bones")?.members()? {
            overridden.extend(overrides.then(|| name.to_lowercase()));
            let bone: &mut Bone = pose.0.entry(name.to_lowercase()).or_default();
            for (property, key) in Property::ALL {
                for step in steps(properties.get(key)?) {
                    let axes: [Column; 3] = bone.columns(property, table);
                    channels.push(Channel::read(&step, property, axes, &mut sources, table)?);
                }
            }
        }

        let last_time: f32 = channels.iter().map(Channel::last_time).fold(0.0, f32::max);
        let ending: Node = node.get("loop")?;
        Ok(Self {
            clock,
            next_time,
            length: node.get("animation_length")?.number(last_time)?,
            ending: match (ending.value.as_bool(), ending.value.as_str()) {
                (Some(true), _) => Ending::Loop,
                (_, Some("hold_on_last_frame")) => Ending::Hold,
                (None, _) if ending.exists() => {
                    return Err(ending.error("expected true, false or hold_on_last_frame"));
                }
                _ => Ending::Stop,
            },
            stage: sources.compile(table)?,
            weight,
            channels,
            overridden,
            times: vec![0.0; table.rows],
            playing: Vec::with_capacity(table.rows),
        })
    }

    /// Advances the entities that want it by a frame. The others go back to its start.
    pub fn advance(
        &mut self,
        table: &mut Table,
        anim_time: Column,
        wants: impl Fn(usize) -> bool,
    ) -> Result<()> {
        self.playing.clear();
        for (row, time) in self.times.iter_mut().enumerate() {
            match wants(row) {
                true => self.playing.push(row as u32),
                false => *time = 0.0,
            }
        }
        table[anim_time].copy_from_slice(&self.times);
        self.clock.run(table, Some(&self.playing))?;
        self.playing.retain(|&row| {
            let time: &mut f32 = &mut self.times[row as usize];
            *time = match self.next_time {
                Some(field) => table.outputs.get(field, row as usize),
                None => *time + DELTA_TIME,
            };
            // One with no length goes on for ever.
            if self.length > 0.0 && !(0.0..=self.length).contains(time) {
                match self.ending {
                    Ending::Stop => return *time < 0.0,
                    Ending::Loop => *time = time.rem_euclid(self.length),
                    Ending::Hold => *time = time.min(self.length),
                }
            }
            true
        });
        table[anim_time].copy_from_slice(&self.times);
        Ok(())
    }

    /// Blends it into the pose of the entities that play it, straight after `advance`.
    pub fn apply(&mut self, table: &mut Table, pose: &Pose) -> Result<()> {
        for (column, rest) in self.overridden.iter().flat_map(|name| pose.0[name].axes()) {
            self.playing
                .iter()
                .for_each(|&row| table[column][row as usize] = rest);
        }
        for channel in &self.channels {
            channel.prepare(table, &self.playing, &self.times);
        }
        self.stage.run(table, Some(&self.playing))?;
        for channel in &self.channels {
            channel.apply(table, &self.playing, &self.times, self.weight);
        }
        Ok(())
    }
}

/// A property is one channel, or a list of turns such as `[{ "y": 90 }, { "x": 10 }]`.
fn steps(property: Node) -> Vec<Node> {
    match property.elements() {
        Ok(turns) if turns.first().is_some_and(names_an_axis) => turns,
        _ => Vec::from_iter(property.exists().then_some(property)),
    }
}
