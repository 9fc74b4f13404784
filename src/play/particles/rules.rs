//! What the player must know of an effect besides its functions.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::slots::Slots;
use crate::pack::Molang;
use crate::pack::assets::effect::{self as asset, Child, EventNode, Lifetime, Rate, Timeline};
use crate::pack::assets::{Loaded, Term};

/// One of the passes in which a particle runs Molang.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Birth,
    Update,
    Render,
}

impl Phase {
    pub const ALL: [Self; 3] = [Self::Birth, Self::Update, Self::Render];
}

/// What one phase does with its emitter's variables. Each list is in the order of its slots.
#[derive(Default)]
pub(super) struct Sharing {
    /// Those that it only reads, of which each particle has a copy.
    pub reads: Vec<u32>,
    /// Those that it assigns and something reads later. The last particle's value stays.
    pub stores: Vec<u32>,
    /// Those of `stores` that one particle hands on to the next.
    pub carried: Vec<u32>,
    /// A particle's own variables that the expressions of its events read.
    pub exposed: Vec<u32>,
    /// Whether it must run for one particle at a time, events and all.
    pub is_sequential: bool,
}

/// What the player must do about an effect's variables. Each list is of slots.
#[derive(Default)]
pub(super) struct Variables {
    /// For each phase.
    pub sharing: [Sharing; 3],
    /// Whether particles must stay in the order of their births.
    pub keeps_order: bool,
    /// The particles' columns that are filled before their birth pass, and those of them that are
    /// copied from the emitter.
    pub filled: Vec<u32>,
    pub copied: Vec<u32>,
    /// The emitter's variables that particles keep a copy of.
    pub watched: Vec<u32>,
    /// The temporaries that the effects which it starts are given.
    pub handed: Vec<u32>,
    /// The pack's names that it reads and never assigns.
    pub inputs: Vec<u32>,
    /// Whether any Molang could tell that the emitters' clock had not run.
    pub is_clock_watched: bool,
}

pub(super) const DEFAULT_CAP: f32 = 50.0;

/// How many particles an emitter may have at once.
pub(super) enum Cap<'a> {
    Fixed(u32),
    Computed(&'a Option<Term>),
}

impl<'a> Cap<'a> {
    #[inline]
    pub fn of(rate: &'a Rate) -> Self {
        match rate {
            Rate::Instant { .. } => Self::Fixed(u32::MAX),
            Rate::Steady {
                max_particles: most,
                ..
            }
            | Rate::Manual {
                max_particles: most,
            } => {
                let constant = most.as_ref().map_or(Some(DEFAULT_CAP), Term::constant);
                constant.map_or(Self::Computed(most), |it| Self::Fixed(it as u32))
            }
        }
    }
}

/// A query that an effect on an entity takes from it.
pub(super) struct Query {
    pub name: Arc<str>,
    /// Its own, and then those of its members.
    pub slots: Vec<u32>,
}

pub(super) struct Rules {
    pub asset: Arc<Loaded<asset::Effect>>,
    pub slots: Slots,
    pub variables: Variables,
    /// The emitters' columns that a new loop clears.
    pub pack_variables: BTreeSet<u32>,
    pub queries: Vec<Query>,
    pub has_max_lifetime: bool,
    pub is_looping: bool,
    pub is_manual: bool,
    /// Whether it emits a burst for each loop, and has no cap.
    pub is_instant: bool,
    /// Whether its loops have a length.
    pub is_timed: bool,
    /// Whether nothing is left for it to do after its burst.
    pub ends_with_burst: bool,
    /// Whether anything depends on how its emitters move.
    pub tracks_travel: bool,
    /// Whether a particle's first update may change how it is drawn, even if it takes no time.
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

/// An event or a part of one. One with a sequence or choices does nothing of its own.
#[derive(Default)]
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
            variables: Variables::default(),
            pack_variables: BTreeSet::new(),
            queries: Vec::new(),
            has_max_lifetime: particle.lifetime.iter().any(|it| it.max_lifetime.is_some()),
            is_looping: matches!(emitter.lifetime, Lifetime::Looping { .. }),
            is_manual: matches!(emitter.rate, Rate::Manual { .. }),
            is_instant,
            is_timed: !matches!(emitter.lifetime, Lifetime::Expression { .. }),
            ends_with_burst: is_instant && is_once && !has_later_events,
            tracks_travel: has_distances || emitter.local_space.velocity,
            needs_settling: particle.per_update_expression.is_some()
                || particle.parametric.is_some()
                || particle.lifetime.as_ref().is_none_or(|it| {
                    it.expiration
                        .as_ref()
                        .is_some_and(|it| it.constant() != Some(0.0))
                }),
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

    #[inline]
    pub fn sharing(&self, phase: Phase) -> &Sharing {
        &self.variables.sharing[phase as usize]
    }

    /// The scripts that a particle's events may run in a phase.
    pub fn scripts_of(&self, phase: Phase) -> Vec<usize> {
        let (particle, mut events) = (&self.asset.particle, BTreeSet::new());
        match phase {
            Phase::Birth => events.extend(&particle.events.creation),
            Phase::Update => {
                let collisions = particle.collision.iter().flat_map(|it| &it.events);
                events.extend(collisions.flat_map(|it| &it.trigger));
                events.extend(particle.events.timeline.iter().flat_map(|it| &it.value));
                events.extend(&particle.events.expiration);
            }
            Phase::Render => {}
        }
        let mut nodes = Vec::from_iter(events.into_iter().map(|it: usize| &self.events[it]));
        let mut scripts = Vec::new();
        while let Some(node) = nodes.pop() {
            scripts.extend(node.script);
            nodes.extend(
                node.sequence
                    .iter()
                    .chain(node.choices.iter().map(|it| &it.node)),
            );
        }
        scripts
    }

    /// It recurses as deep as the JSON nests, which the reader limits.
    fn node(&mut self, node: &EventNode) -> Node {
        if !node.sequence.is_empty() || !node.randomize.is_empty() {
            let sequence = node.sequence.iter().map(|step| self.node(step)).collect();
            let mut threshold = 0.0;
            let choices = node
                .randomize
                .iter()
                .filter(|it| it.weight >= 0.0)
                .map(|choice| {
                    threshold += choice.weight;
                    let node = self.node(&choice.node);
                    Choice { threshold, node }
                });
            return Node {
                sequence,
                choices: choices.collect(),
                ..Node::default()
            };
        }
        Node {
            script: push(&mut self.scripts, node.expression.clone()),
            child: push(&mut self.children, node.child.clone()),
            sound: node.sound.as_ref().map(|name| name.written.clone()),
            log: node.log.clone(),
            ..Node::default()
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
