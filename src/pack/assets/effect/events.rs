//! An effect's events, and what triggers them.

use std::sync::Arc;

use foldhash::HashMap;

use crate::base::diagnostic::quoted;
use crate::pack::Molang;
use crate::pack::assets::{Keyed, Name, Purpose};
use crate::pack::field::{Field, Object};

/// An event or a part of one, with all that is written there.
#[derive(Debug)]
pub(crate) struct EventNode {
    pub sequence: Vec<EventNode>,
    pub randomize: Vec<Choice>,
    pub expression: Option<Arc<Molang>>,
    pub sound: Option<Name>,
    pub log: Option<Arc<str>>,
    pub child: Option<Child>,
}

#[derive(Debug)]
pub(crate) struct Choice {
    /// It is 1 by default, and may be negative.
    pub weight: f32,
    pub node: EventNode,
}

/// Another effect, as an event starts it.
#[derive(Clone, Debug)]
pub(crate) struct Child {
    pub effect: Name,
    pub kind: ChildKind,
    pub pre_effect_expression: Option<Arc<Molang>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ChildKind {
    Emitter,
    BoundEmitter,
    Particle,
    ParticleWithVelocity,
}

const CHILD_KINDS: [(&str, ChildKind); 4] = [
    ("emitter", ChildKind::Emitter),
    ("emitter_bound", ChildKind::BoundEmitter),
    ("particle", ChildKind::Particle),
    ("particle_with_velocity", ChildKind::ParticleWithVelocity),
];

/// The events to fire, as indices among the effect's.
pub(crate) type Trigger = Vec<usize>;

/// Triggers by time or distance.
pub(crate) type Timeline = Vec<Keyed<Trigger>>;

/// The events in the life of an emitter or a particle.
#[derive(Clone, Debug)]
pub(crate) struct LifeEvents {
    pub creation: Trigger,
    pub expiration: Trigger,
    pub timeline: Timeline,
}

/// The index of each event. Unlike other names, these are compared in their case.
pub(super) struct EventNames<'a>(HashMap<&'a str, usize>);

impl<'a> EventNames<'a> {
    pub fn read(table: Field<'a>) -> (Self, Vec<EventNode>) {
        let (mut indices, mut events) = (HashMap::default(), Vec::new());
        for (name, field) in table.members() {
            indices.insert(name.as_str().unwrap_or_default(), events.len());
            events.push(EventNode::read(&field.object()));
        }
        (Self(indices), events)
    }

    pub fn trigger(&self, names: Field<'_>) -> Trigger {
        let index = |field: Field| {
            let name = field.text()?;
            let index = self.0.get(name).copied();
            if index.is_none() {
                let message = format!("this effect has no event {}", quoted(name));
                let problem = field.place()?.warning("missing", message);
                field
                    .problems()
                    .report_unknown(problem, name, self.0.keys().copied());
            }
            index
        };
        names.each().filter_map(index).collect()
    }

    pub fn timeline(&self, timeline: Field<'_>) -> Timeline {
        Keyed::list(timeline, |names| Some(self.trigger(names)))
    }
}

impl LifeEvents {
    pub(super) fn read(triggers: &Object<'_>, names: &EventNames<'_>) -> Self {
        Self {
            creation: names.trigger(triggers.get("creation_event")),
            expiration: names.trigger(triggers.get("expiration_event")),
            timeline: names.timeline(triggers.get("timeline")),
        }
    }
}

impl EventNode {
    /// Calls `visit` with this node and each under it, in the order of these fields.
    pub fn walk<'n>(&'n self, visit: &mut impl FnMut(&'n Self)) {
        let choices = self.randomize.iter().map(|choice| &choice.node);
        for node in self.sequence.iter().chain(choices) {
            node.walk(visit);
        }
        visit(self);
    }

    /// It recurses as deep as the JSON nests, which `json_depth` limits.
    fn read(node: &Object<'_>) -> Self {
        let step = |field: Field| Self::read(&field.object());
        let choice = |field: Field| {
            let choice = field.object();
            Choice {
                weight: choice.get("weight").number().unwrap_or(1.0),
                node: Self::read(&choice),
            }
        };
        Self {
            sequence: node.get("sequence").each().map(step).collect(),
            randomize: node.get("randomize").each().map(choice).collect(),
            expression: node.get("expression").script(Purpose::Script),
            sound: node.get("sound_effect").object().get("event_name").name(),
            log: node.get("log").text().map(Arc::from),
            child: Child::read(&node.get("particle_effect").object()),
        }
    }
}

impl Child {
    fn read(child: &Object<'_>) -> Option<Self> {
        let kind = child.get("type").word(&CHILD_KINDS);
        let script = child
            .get("pre_effect_expression")
            .script(Purpose::EffectScript);
        Some(Self {
            effect: child.require("effect").name()?,
            kind: kind.unwrap_or(ChildKind::Emitter),
            pre_effect_expression: script,
        })
    }
}
