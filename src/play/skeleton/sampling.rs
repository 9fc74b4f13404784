//! Sampling: the value of each of a clip's constant channels at a time.
//!
//! Each span between two keys is stored as a polynomial. Channels are put in groups that share a
//! merged timeline, so one search finds the spans of a whole group. A group stops growing when its
//! index would outgrow its keys, which keeps a table in proportion to them.

use std::ops::Range;

use super::easing::ease;
use super::span::{Span, spans};
use super::timeline::Timeline;
use crate::backend::simd::{Quad, Simd};
use crate::math::sanitise_one;
use crate::pack::assets::keyframe::{Channel, Ease, Key, Vector};

/// The most entries that a group's index has for each of its spans.
const INDEX_PER_SPAN: usize = 12;

/// `from + slope * (time - start)`. The last lane of `from` holds the start.
#[derive(Clone, Copy)]
struct Line {
    from: Quad,
    slope: Quad,
}

/// For each axis, with its argument.
type Easings = [Option<(Ease, f32)>; 3];

/// A cubic in the eased fraction of a span, for Catmull-Rom and for easings.
struct Curve {
    start: f32,
    width: f32,
    easings: Option<Box<Easings>>,
    /// From the constant up.
    coefficients: [Quad; 4],
}

/// Channels whose spans are all lines, or else are all stored as curves.
struct Group {
    is_curved: bool,
    /// The times at which any of its channels has a key.
    times: Timeline,
    channels: Range<usize>,
    /// A row for each stretch between its times, with the span of each channel.
    index: Box<[u32]>,
}

#[derive(Default)]
pub(in crate::play) struct KeyTable {
    groups: Vec<Group>,
    lines: Vec<Line>,
    curves: Vec<Curve>,
}

/// Whether a channel can go in a table, since none of it is Molang.
pub(in crate::play) fn is_constant(channel: &Channel) -> bool {
    let is_constant = |vector: &Vector| matches!(vector, Vector::Constant(_));
    let is_constant_key = |key: &Key| {
        let mut easings = (0..3).filter_map(|axis| key.easing(axis));
        is_constant(key.pre())
            && is_constant(&key.post)
            && easings.all(|easing| easing.argument.constant().is_some())
    };
    match channel {
        Channel::Fixed(vector) => is_constant(vector),
        Channel::Keyed(keys) => keys.iter().all(is_constant_key),
    }
}

impl KeyTable {
    /// Makes a table of [constant](is_constant) channels, and sorts them into the table's order.
    pub fn new<T>(channels: &mut [(T, &Channel)], loops: bool) -> Self {
        channels.sort_by_cached_key(|(_, channel)| is_curved(channel));
        let channels: Vec<&Channel> = channels.iter().map(|&(_, channel)| channel).collect();
        let (mut table, mut first) = (Self::default(), 0);
        while first < channels.len() {
            let (count, times) = next_group(&channels[first..]);
            table.add_group(&channels[first..first + count], first, &times, loops);
            first += count;
        }
        table.lines.shrink_to_fit();
        table.curves.shrink_to_fit();
        table
    }

    pub fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    /// Gives `take` each channel's element of `targets`, and its x, y and z at a time. The fourth lane
    /// is finite, but means nothing.
    #[inline(always)]
    pub fn sample(&self, time: f32, targets: &[u32], mut take: impl FnMut(u32, Quad)) {
        let (now, lines) = (Quad::new([time; 4]), &self.lines[..]);
        for group in &self.groups {
            let stretch = group.times.count_up_to(time);
            let targets = &targets[group.channels.clone()];
            let row = &group.index[stretch * targets.len()..][..targets.len()];
            if group.is_curved {
                self.sample_curves(time, targets, row, &mut take);
                continue;
            }
            for (&target, &span) in targets.iter().zip(row) {
                let Line { from, slope } = lines[span as usize];
                take(target, from + slope * (now - from.spread(3)));
            }
        }
    }

    #[inline(never)]
    fn sample_curves(
        &self,
        time: f32,
        targets: &[u32],
        spans: &[u32],
        take: &mut impl FnMut(u32, Quad),
    ) {
        for (&target, &span) in targets.iter().zip(spans) {
            take(target, self.curves[span as usize].at(time));
        }
    }

    fn add_group(&mut self, channels: &[&Channel], first: usize, times: &[f32], loops: bool) {
        let mut group = Group {
            is_curved: is_curved(channels[0]),
            times: Timeline::new(times),
            channels: first..first + channels.len(),
            index: vec![0; (times.len() + 1) * channels.len()].into(),
        };
        for (column, channel) in channels.iter().enumerate() {
            let first_span = self.add_spans(channel, group.is_curved, loops);
            let (keys, mut passed) = (channel.keys(), 0);
            let entries = group.index[column..].iter_mut().step_by(channels.len());
            for (entry, &start) in entries.zip([&f32::NEG_INFINITY].into_iter().chain(times)) {
                passed += keys[passed..]
                    .iter()
                    .take_while(|key| key.time <= start)
                    .count();
                *entry = (first_span + passed) as u32;
            }
        }
        self.groups.push(group);
    }

    /// Gives the index of the first.
    fn add_spans(&mut self, channel: &Channel, is_curved: bool, loops: bool) -> usize {
        let first = if is_curved {
            self.curves.len()
        } else {
            self.lines.len()
        };
        match channel {
            Channel::Keyed(keys) if is_curved => {
                self.curves.extend(spans(keys, loops).map(Curve::new))
            }
            Channel::Keyed(keys) => self.lines.extend(spans(keys, loops).map(Line::new)),
            Channel::Fixed(from) => self.lines.push(Line {
                from: quad(numbers(from), 0.0),
                slope: Quad::new([0.0; 4]),
            }),
        }
        first
    }
}

/// A span that is too steep for a slope, or too far out for a difference of times, is a curve too.
fn is_curved(channel: &Channel) -> bool {
    let keys = channel.keys();
    let is_steep = |[start, end]: &[Key; 2]| {
        let (from, to) = (numbers(&start.post), numbers(end.pre()));
        (0..3).any(|axis| !((to[axis] - from[axis]) / (end.time - start.time)).is_finite())
    };
    keys.iter()
        .any(|key| key.is_smooth || key.easings.is_some() || key.time.abs() > 1e30)
        || keys.array_windows().any(is_steep)
}

/// How many of the first channels can share a timeline, and its times.
fn next_group(channels: &[&Channel]) -> (usize, Vec<f32>) {
    /// Merging a channel takes time in proportion to the timeline, so a group cannot be endless.
    const MOST_CHANNELS: usize = 256;

    let kind = is_curved(channels[0]);
    let (mut times, mut spans) = (Vec::new(), 0);
    for (count, channel) in channels.iter().enumerate() {
        let mut merged = times.clone();
        merged.extend(channel.keys().iter().map(|key| key.time));
        merged.sort_by(f32::total_cmp);
        merged.dedup();
        spans += channel.keys().len() + 1;
        let is_too_large = (merged.len() + 1) * (count + 1) > INDEX_PER_SPAN * spans;
        if is_too_large || count == MOST_CHANNELS || is_curved(channel) != kind {
            return (count, times);
        }
        times = merged;
    }
    (channels.len(), times)
}

fn numbers(vector: &Vector) -> [f32; 3] {
    [0, 1, 2].map(|axis| vector.term(axis).constant().unwrap_or(0.0))
}

fn quad([x, y, z]: [f32; 3], last: f32) -> Quad {
    Quad::new([x, y, z, last].map(sanitise_one))
}

impl Line {
    fn new(span: Span) -> Self {
        let from = numbers(span.from);
        let to = span.to.map_or(from, |key| numbers(key.pre()));
        Self {
            from: quad(from, span.start),
            slope: quad(
                [0, 1, 2].map(|axis| (to[axis] - from[axis]) / span.width),
                0.0,
            ),
        }
    }
}

impl Curve {
    fn new(span: Span) -> Self {
        let from = numbers(span.from);
        let to = span.to.map_or(from, |key| numbers(key.pre()));
        let axes = [0, 1, 2].map(|axis| {
            let (b, c) = (f64::from(from[axis]), f64::from(to[axis]));
            let Some(outer) = span.neighbours else {
                return [b, c - b, 0.0, 0.0];
            };
            let [a, d] = outer.map(|vector| f64::from(numbers(vector)[axis]));
            let square = a - 2.5 * b + 2.0 * c - 0.5 * d;
            [b, (c - a) / 2.0, square, 1.5 * (b - c) + (d - a) / 2.0]
        });
        let easing = |key: &Key, axis: usize| {
            let easing = key.easing(axis)?;
            Some((easing.function, easing.argument.constant()?))
        };
        let eased = span.to.filter(|key| key.easings.is_some());
        Self {
            start: span.start,
            width: span.width,
            easings: eased.map(|key| Box::new([0, 1, 2].map(|axis| easing(key, axis)))),
            coefficients: [0, 1, 2, 3].map(|power| quad(axes.map(|it| it[power] as f32), 0.0)),
        }
    }

    #[inline]
    fn at(&self, time: f32) -> Quad {
        let fraction = sanitise_one((time - self.start) / self.width);
        let eased = |easing: Option<(Ease, f32)>| {
            easing.map_or(fraction, |(function, argument)| {
                ease(function, argument, fraction)
            })
        };
        let t = match self.easings.as_deref() {
            None => Quad::new([fraction; 4]),
            Some(&[x, y, z]) if x == y && y == z => quad([eased(x); 3], 0.0),
            Some(easings) => quad(easings.map(eased), 0.0),
        };
        let [constant, linear, square, cube] = self.coefficients;
        ((cube * t + square) * t + linear) * t + constant
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn channel(keys: &[(f32, f32)], is_smooth: bool) -> Channel {
        let key = |&(time, value): &(f32, f32)| Key {
            time,
            pre: None,
            post: Vector::Constant([value, -value, 1.0]),
            is_smooth,
            holds: false,
            easings: None,
        };
        Channel::Keyed(keys.iter().map(key).collect())
    }

    /// The table of some channels, and the index of each in its order.
    fn table(channels: &[Channel]) -> (KeyTable, Vec<u32>) {
        let mut numbered: Vec<(u32, &Channel)> = (0..).zip(channels).collect();
        let table = KeyTable::new(&mut numbered, false);
        (table, numbered.iter().map(|&(index, _)| index).collect())
    }

    fn xs((table, order): &(KeyTable, Vec<u32>), time: f32) -> Vec<f32> {
        let mut values = vec![f32::NAN; order.len()];
        table.sample(time, order, |at, value| {
            values[at as usize] = value.to_array()[0]
        });
        values
    }

    #[test]
    fn each_channel_goes_by_its_own_keys_and_holds_beyond_them() {
        let table = table(&[
            channel(&[(0.0, 0.0), (1.0, 0.0), (2.0, 8.0), (3.0, 0.0)], true),
            channel(&[(0.5, 2.0), (2.5, 10.0)], false),
            Channel::Fixed(Vector::Constant([7.0; 3])),
            channel(&[(1.0, -3e38), (1.25, 0.0)], false),
        ]);
        assert_eq!(xs(&table, -1.0), [0.0, 2.0, 7.0, -3e38]);
        assert_eq!(xs(&table, 1.125)[1..], [4.5, 7.0, -1.5e38]);
        assert_eq!(xs(&table, 1.5), [4.5, 6.0, 7.0, 0.0]);
        assert_eq!(xs(&table, 3e38), [0.0, 10.0, 7.0, 0.0]);
    }

    #[test]
    fn an_index_stays_in_proportion_to_keys_that_share_no_time() {
        let keys = |bone: usize| {
            let key = |key: usize| (key as f32 + bone as f32 / 512.0, key as f32);
            channel(&Vec::from_iter((0..50).map(key)), false)
        };
        let table = table(&Vec::from_iter((0..500).map(keys)));
        let entries: usize = table.0.groups.iter().map(|group| group.index.len()).sum();
        assert!(entries <= INDEX_PER_SPAN * 500 * 51);
        let expected = (0..500).map(|bone| 20.0 - bone as f32 / 512.0);
        assert_eq!(xs(&table, 20.0), Vec::from_iter(expected));
    }
}
