//! An effect's events, and what triggers them.

use std::sync::Arc;

use foldhash::HashMap;

use super::source::{Field, Source};
use crate::base::diagnostic::quoted;
use crate::pack::{Json, Molang, Place};

/// What an event does, in the order of these fields.
pub struct Node {
    pub sequence: Vec<Node>,
    /// Each with the sum of the weights up to its own.
    pub choices: Vec<(f32, Node)>,
    /// An index among the emitter's other stages.
    pub script: Option<usize>,
    pub sound: Option<Arc<str>>,
    pub log: Option<Arc<str>>,
    /// An index among the effect's children.
    pub child: Option<usize>,
}

/// Another effect, as an event starts it.
pub struct Child {
    pub id: Arc<str>,
    pub place: Place,
    pub kind: ChildKind,
    pub script: Option<Molang>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ChildKind {
    Emitter,
    BoundEmitter,
    Particle,
    ParticleWithVelocity,
}

/// The events to fire, as indices.
pub type Trigger = Vec<usize>;

/// Triggers in the order of their times or distances.
pub type Timeline = Vec<(f32, Trigger)>;

pub struct EventReader<'a> {
    source: &'a Source<'a>,
    indices: HashMap<&'a str, usize>,
    pub events: Vec<Node>,
    pub children: Vec<Child>,
    pub scripts: Vec<Field<'a>>,
}

impl<'a> EventReader<'a> {
    pub fn new(source: &'a Source<'a>) -> Self {
        let mut reader = Self {
            source,
            indices: HashMap::default(),
            events: Vec::new(),
            children: Vec::new(),
            scripts: Vec::new(),
        };
        for (name, json) in source.effect.get("events").members() {
            let node = reader.node(json.into());
            reader.indices.insert(name, reader.events.len());
            reader.events.push(node);
        }
        reader
    }

    pub fn trigger(&self, names: Field<'a>) -> Trigger {
        let index = |field: Field<'a>| {
            let (name, json) = (self.source.name(field)?, field.0?);
            let index = self.indices.get(name).copied();
            if index.is_none() {
                let message = format!("the effect has no event {}", quoted(name));
                self.source.report(json, json.warning("missing", message));
            }
            index
        };
        names.each().filter_map(index).collect()
    }

    pub fn timeline(&self, timeline: Field<'a>) -> Timeline {
        let entries = self.source.keyed(timeline).into_iter();
        (entries.map(|(time, names)| (time, self.trigger(names)))).collect()
    }

    /// It recurses as deep as the JSON nests, which the reader limits.
    fn node(&mut self, node: Field<'a>) -> Node {
        let source = self.source;
        source.read(node, "an object", |json| json.is_object().then_some(()));
        let sequence = node.get("sequence").each();
        let sequence = sequence.map(|step| self.node(step)).collect();
        let mut sum = 0.0;
        let choice = |choice: Field<'a>| {
            sum += source.plain(choice.get("weight")).unwrap_or(1.0).max(0.0);
            (sum, self.node(choice))
        };
        let choices = node.get("randomize").each().map(choice).collect();
        let script = node.get("expression").exists().then(|| {
            self.scripts.push(node.get("expression"));
            self.scripts.len() - 1
        });
        let text = |field| source.name(field).map(Arc::from);
        Node {
            sequence,
            choices,
            script,
            sound: text(node.get("sound_effect").get("event_name")),
            log: text(node.get("log")),
            child: self.child(node.get("particle_effect")),
        }
    }

    fn child(&mut self, child: Field<'a>) -> Option<usize> {
        let source = self.source;
        let id = |json: Json<'a>| json.get("effect").filter(|id| id.as_str().is_some());
        let id = source.read(child, "an object that names an `effect`", id)?;
        let kinds = [
            "emitter",
            "emitter_bound",
            "particle",
            "particle_with_velocity",
        ];
        self.children.push(Child {
            id: id.as_str()?.into(),
            place: id.place(),
            kind: match source.word(child.get("type"), &kinds) {
                Some("emitter_bound") => ChildKind::BoundEmitter,
                Some("particle") => ChildKind::Particle,
                Some("particle_with_velocity") => ChildKind::ParticleWithVelocity,
                _ => ChildKind::Emitter,
            },
            script: source.molang(child.get("pre_effect_expression")),
        });
        Some(self.children.len() - 1)
    }
}
