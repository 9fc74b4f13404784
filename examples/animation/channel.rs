//! One property of one bone over time.

use crate::playback::Result;
use crate::playback::json::Node;
use crate::playback::spline::{Span, catmull_rom, lerp};
use crate::playback::stage::{Source, Sources};
use crate::playback::table::{Column, Field, Table};
use crate::pose::Property;

const LERP_TIME: &str = "key_frame_lerp_time";

/// A channel without keyframes is one with a single keyframe.
pub struct Channel {
    property: Property,
    pose: [Column; 3],
    times: Vec<f32>,
    keys: Vec<Key>,
    /// The column for `query.key_frame_lerp_time`, if it is read.
    lerp_time: Option<Column>,
}

struct Key {
    /// The value as its time approaches, and from then on.
    pre: [Field; 3],
    post: [Field; 3],
    is_smooth: bool,
}

impl Channel {
    pub fn read(
        node: &Node,
        property: Property,
        pose: [Column; 3],
        sources: &mut Sources,
        table: &mut Table,
    ) -> Result<Self> {
        let first_source: usize = sources.0.len();
        let mut value = |node: &Node| vector(node, property, pose, sources);
        let timeline: Vec<(f32, Node)> = match is_plain(node) {
            true => vec![(0.0, node.clone())],
            false => node.timeline()?,
        };
        let keys = timeline.iter().map(|(_, key)| Key::read(key, &mut value));
        Ok(Self {
            property,
            pose,
            keys: keys.collect::<Result<_>>()?,
            times: timeline.iter().map(|&(time, _)| time).collect(),
            lerp_time: name_lerp_time(&mut sources.0[first_source..], table)?,
        })
    }

    pub fn last_time(&self) -> f32 {
        self.times[self.times.len() - 1]
    }

    /// Sets what its Molang reads.
    pub fn prepare(&self, table: &mut Table, rows: &[u32], times: &[f32]) {
        if let Some(column) = self.lerp_time {
            for row in rows.iter().map(|&row| row as usize) {
                table[column][row] = Span::find(&self.times, times[row]).fraction;
            }
        }
    }

    /// Blends it into the pose, once its Molang has run.
    pub fn apply(&self, table: &mut Table, rows: &[u32], times: &[f32], weight: Field) {
        let columns = table
            .numbers
            .get_disjoint_mut(self.pose.map(|column| column.0));
        let mut axes = columns
            .expect("a bone's columns are distinct")
            .map(|axis| &mut axis.values[..]);
        // Most channels have no keyframes to search, and leave some axes alone.
        if let [key] = &self.keys[..]
            && key.pre == key.post
        {
            for (axis, field) in axes.into_iter().zip(key.post) {
                if field != Field::Number(self.property.rest()) {
                    for row in rows.iter().map(|&row| row as usize) {
                        let get = |field: Field| table.outputs.get(field, row);
                        axis[row] = self.property.blend(axis[row], get(field), get(weight));
                    }
                }
            }
            return;
        }
        for row in rows.iter().map(|&row| row as usize) {
            let get = |field: Field| table.outputs.get(field, row);
            for (axis, value) in axes.iter_mut().zip(self.sample(times[row], get)) {
                axis[row] = self.property.blend(axis[row], value, get(weight));
            }
        }
    }

    fn sample(&self, time: f32, get: impl Fn(Field) -> f32) -> [f32; 3] {
        let span: Span = Span::find(&self.times, time);
        let (from, to): (&Key, &Key) = (&self.keys[span.from], &self.keys[span.to]);
        if time < self.times[0] {
            return from.pre.map(get);
        } else if span.from == span.to {
            return from.post.map(get);
        }
        // At either end, a keyframe stands in for its missing neighbour.
        let before: &[Field; 3] = &self.keys[span.from.saturating_sub(1)].post;
        let after: &[Field; 3] = &self.keys.get(span.to + 1).unwrap_or(to).pre;
        std::array::from_fn(|axis| {
            let (start, end): (f32, f32) = (get(from.post[axis]), get(to.pre[axis]));
            match from.is_smooth || to.is_smooth {
                true => catmull_rom(
                    [get(before[axis]), start, end, get(after[axis])],
                    span.fraction,
                ),
                false => lerp(start, end, span.fraction),
            }
        })
    }
}

impl Key {
    fn read(node: &Node, mut value: impl FnMut(&Node) -> Result<[Field; 3]>) -> Result<Self> {
        if is_plain(node) {
            let both: [Field; 3] = value(node)?;
            return Ok(Self {
                pre: both,
                post: both,
                is_smooth: false,
            });
        }
        let mut side = |key: &str| -> Result<Option<[Field; 3]>> {
            let side: Node = node.get(key)?;
            side.exists().then(|| value(&side)).transpose()
        };
        let (pre, post) = (side("pre")?, side("post")?);
        let (pre, post) = pre
            .or(post)
            .zip(post.or(pre))
            .ok_or_else(|| node.error("expected `pre` or `post`"))?;
        let mode: Node = node.get("lerp_mode")?;
        let is_smooth: bool = match mode.value.as_str() {
            Some("catmullrom") => true,
            Some("linear") | None => false,
            _ => return Err(mode.error("expected linear or catmullrom")),
        };
        Ok(Self {
            pre,
            post,
            is_smooth,
        })
    }
}

/// Whether it is a value, and not keyframes or a keyframe's parts.
fn is_plain(node: &Node) -> bool {
    !node.value.is_object() || node.value.get("expression").is_some() || names_an_axis(node)
}

/// Whether it has the form `{ "y": 90 }`.
pub fn names_an_axis(node: &Node) -> bool {
    ["x", "y", "z"]
        .iter()
        .any(|axis| node.value.get(axis).is_some())
}

/// Reads x, y and z, each with the pose so far as its `this`.
fn vector(
    node: &Node,
    property: Property,
    pose: [Column; 3],
    sources: &mut Sources,
) -> Result<[Field; 3]> {
    let mut axis = |name: &str| sources.field(&node.get(name)?, property.rest());
    let fields: [Field; 3] = match names_an_axis(node) {
        true => [axis("x")?, axis("y")?, axis("z")?],
        false => sources.vector(node, property.rest())?,
    };
    for (field, column) in fields.into_iter().zip(pose) {
        if let Field::Output(index) = field {
            sources.0[index].this = column;
        }
    }
    Ok(fields)
}

/// An animation's channels run as one group, but each has its own `query.key_frame_lerp_time`.
/// So a channel that reads it is given a query of another name.
fn name_lerp_time(sources: &mut [Source], table: &mut Table) -> Result<Option<Column>> {
    let suffix: String = format!("_{}", table.numbers.len());
    let mut is_read: bool = false;
    for source in sources {
        for (start, _) in source.text.to_ascii_lowercase().rmatch_indices(LERP_TIME) {
            source.text.insert_str(start + LERP_TIME.len(), &suffix);
            is_read = true;
        }
    }
    is_read
        .then(|| table.named(&format!("query.{LERP_TIME}{suffix}")))
        .transpose()
}
