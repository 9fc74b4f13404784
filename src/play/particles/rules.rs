//! What the player must know of an effect besides its functions.

use std::sync::Arc;

use super::slots::Slots;
use crate::pack::Molang;
use crate::pack::assets::Loaded;
use crate::pack::assets::effect::{self as asset, Child, EventNode, Lifetime, Rate, Timeline};

pub(super) struct Rules {
    pub asset: Arc<Loaded<asset::Effect>>,
    pub slots: Slots,
    pub is_manual: bool,
    /// Whether it emits a burst for each loop, and has no cap.
    pub is_instant: bool,
    /// Whether its loops have a length.
    pub is_timed: bool,
    /// Whether nothing is left for it to do after its burst.
    pub ends_with_burst: bool,
    /// Whether anything depends on how its emitters move.
    pub tracks_travel: bool,
    /// Whether a particle's place or look may be wrong until its first update.
    pub needs_settling: bool,
    pub block_tests: Vec<BlockTest>,
    pub events: Vec<Node>,
    /// The events' expressions, and the effects that they start.
    pub scripts: Vec<Arc<Molang>>,
    pub children: Vec<Child>,
}

pub(super) struct BlockTest {
    pub blocks: Vec<String>,
    /// Whether a particle expires in those blocks, or else outside them.
    pub expires_inside: bool,
}

/// An event or a part of one.
pub(super) struct Node {
    pub sequence: Vec<Node>,
    pub choices: Vec<Choice>,
    /// Indices among the effect's scripts and children.
    pub script: Option<usize>,
    pub child: Option<usize>,
    pub sound: Option<Arc<str>>,
    pub log: Option<Arc<str>>,
}

pub(super) struct Choice {
    /// The sum of the weights up to its own.
    pub threshold: f32,
    pub node: Node,
}

impl Rules {
    pub fn new(asset: &Arc<Loaded<asset::Effect>>, slots: Slots) -> Self {
        let (emitter, particle) = (&asset.emitter, &asset.particle);
        let has_distances = !emitter.travel_distance_events.is_empty()
            || !emitter.looping_travel_distance_events.is_empty();
        let has_later_events = has_distances || !emitter.events.timeline.is_empty();
        let is_instant = matches!(emitter.rate, Rate::Instant { .. });
        let is_once = matches!(emitter.lifetime, Lifetime::Once { .. });
        let block_tests = [
            (&particle.expire_if_in_blocks, true),
            (&particle.expire_if_not_in_blocks, false),
        ];
        let block_tests = block_tests.map(|(names, expires_inside)| BlockTest {
            blocks: names.iter().map(|name| name.written.to_string()).collect(),
            expires_inside,
        });
        let mut rules = Self {
            asset: asset.clone(),
            slots,
            is_manual: matches!(emitter.rate, Rate::Manual { .. }),
            is_instant,
            is_timed: !matches!(emitter.lifetime, Lifetime::Expression { .. }),
            ends_with_burst: is_instant && is_once && !has_later_events,
            tracks_travel: has_distances || emitter.local_space.velocity,
            needs_settling: particle.per_update_expression.is_some()
                || particle.parametric.is_some(),
            block_tests: block_tests.into(),
            events: Vec::new(),
            scripts: Vec::new(),
            children: Vec::new(),
        };
        rules.block_tests.retain(|test| !test.blocks.is_empty());
        rules.events = asset.events.iter().map(|event| rules.node(event)).collect();
        rules
    }

    pub fn id(&self) -> &str {
        &self.asset.id.written
    }

    /// It recurses as deep as the JSON nests, which the reader limits.
    fn node(&mut self, node: &EventNode) -> Node {
        let sequence = node.sequence.iter().map(|step| self.node(step)).collect();
        let mut threshold = 0.0;
        let choices = node.randomize.iter().map(|choice| {
            threshold += choice.weight.max(0.0);
            let node = self.node(&choice.node);
            Choice { threshold, node }
        });
        Node {
            sequence,
            choices: choices.collect(),
            script: push(&mut self.scripts, node.expression.clone()),
            child: push(&mut self.children, node.child.clone()),
            sound: node.sound.as_ref().map(|name| name.written.clone()),
            log: node.log.clone(),
        }
    }
}

/// Adds an item, if there is one, and gives its index.
fn push<T>(list: &mut Vec<T>, item: Option<T>) -> Option<usize> {
    list.push(item?);
    Some(list.len() - 1)
}

/// The time of a timeline's entry at this index, or one that never comes.
pub(super) fn time_at(timeline: &Timeline, index: usize) -> f32 {
    timeline.get(index).map_or(f32::MAX, |entry| entry.key)
}
