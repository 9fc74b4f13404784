//! What a timeline or a change of state sets off.

use super::formula::{Formula, Resolver, Summary};
use crate::base::diagnostic::quoted;
use crate::pack::assets::Entity;
use crate::pack::assets::entity::ShortNames;
use crate::pack::assets::event::{self, EffectEvent};
use crate::play::entities::event::{EntityEventKind, EventDefinition, fingerprint};

pub(in crate::play::entities) enum Event {
    Script(Formula),
    Fire(EventDefinition),
}

impl Event {
    pub fn is_script(&self) -> bool {
        matches!(self, Self::Script(_))
    }

    pub fn summary(&self) -> Summary {
        match self {
            // It is compiled by itself and paid for as it runs, so only what it reads and assigns counts.
            Self::Script(script) => Summary {
                size: 0,
                work: 0,
                is_irregular: false,
                ..script.summary()
            },
            Self::Fire(event) => Summary {
                starts_particles: event.kind == EntityEventKind::Particle,
                ..Summary::default()
            },
        }
    }
}

/// Links the events of one clip or one state, in order.
pub(super) struct EventLinker<'a> {
    resolver: &'a Resolver<'a>,
    entity: &'a Entity,
    /// The fingerprint of the clip or the state.
    owner: u32,
    /// How many of each kind there have been.
    counts: [u32; 4],
}

impl<'a> EventLinker<'a> {
    pub fn new(resolver: &'a Resolver<'a>, entity: &'a Entity, owner: &str) -> Self {
        Self {
            resolver,
            entity,
            owner: fingerprint(0, owner.as_bytes()),
            counts: [0; 4],
        }
    }

    pub fn link(&mut self, event: &event::Event) -> Option<Event> {
        use EntityEventKind::{Command, Particle, Sound};
        let Entity {
            particle_effects,
            sound_effects,
            ..
        } = self.entity;
        let mut definition = match event {
            event::Event::Script(script) => return self.resolver.molang(script).map(Event::Script),
            event::Event::Particle(it) => {
                self.effect(it, Particle, particle_effects, "particle_effects")?
            }
            event::Event::Sound(it) => self.effect(it, Sound, sound_effects, "sound_effects")?,
            event::Event::Command(text) => EventDefinition {
                kind: Command,
                name: text.clone(),
                locator: None,
                script: None,
                is_bound: false,
                place: None,
                key: 0,
            },
        };
        let count = &mut self.counts[definition.kind as usize];
        *count += 1;
        let words = [definition.kind as u32, *count, definition.key].map(u32::to_le_bytes);
        definition.key = fingerprint(self.owner, words.as_flattened());
        Some(Event::Fire(definition))
    }

    fn effect(
        &self,
        event: &EffectEvent,
        kind: EntityEventKind,
        names: &ShortNames,
        list: &str,
    ) -> Option<EventDefinition> {
        let short = &event.effect;
        let Some(id) = names.get(&short.lower) else {
            let message = format!("the entity's `{list}` has no {}", quoted(&short.written));
            let problems = &self.resolver.cx.problems;
            problems.report_unknown(
                short.place.warning("missing", message),
                &short.lower,
                names.names(),
            );
            return None;
        };
        let locator = event.locator.as_ref().map(|name| name.lower.clone());
        let script = event.pre_effect_script.as_ref().map(|script| script.text());
        let parts = [Some(&*id.lower), locator.as_deref(), script]
            .into_iter()
            .flatten();
        Some(EventDefinition {
            kind,
            name: id.written.clone(),
            key: parts.fold(event.bind_to_actor.into(), |key, it| {
                fingerprint(key, it.as_bytes())
            }),
            locator,
            script: event.pre_effect_script.clone(),
            is_bound: event.bind_to_actor,
            place: Some(id.place.clone()),
        })
    }
}
