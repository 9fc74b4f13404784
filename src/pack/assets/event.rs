//! What an animation's timeline or a controller's change of state sets off.

use std::sync::Arc;

use super::{Name, Purpose};
use crate::pack::Molang;
use crate::pack::field::Field;

#[derive(Clone, Debug)]
pub(crate) enum Event {
    Script(Arc<Molang>),
    /// A `/command` or an `@s event`, without the spaces around it.
    Command(Arc<str>),
    Particle(EffectEvent),
    Sound(EffectEvent),
}

/// The start of a particle effect or a sound.
#[derive(Clone, Debug)]
pub(crate) struct EffectEvent {
    /// A short name among the entity's `particle_effects` or `sound_effects`.
    pub effect: Name,
    pub locator: Option<Name>,
    pub pre_effect_script: Option<Arc<Molang>>,
    pub bind_to_actor: bool,
}

impl Event {
    /// Each line is a script of its own, or a command.
    pub(super) fn lines(list: Field<'_>) -> impl Iterator<Item = Self> {
        list.each()
            .filter_map(|line| match line.as_str().map(str::trim) {
                Some(text) if text.starts_with(['/', '@']) => Some(Self::Command(text.into())),
                _ => line.molang(Purpose::Script).map(Self::Script),
            })
    }

    pub(super) fn particles(list: Field<'_>) -> impl Iterator<Item = Self> {
        list.each()
            .filter_map(EffectEvent::read)
            .map(Self::Particle)
    }

    pub(super) fn sounds(list: Field<'_>) -> impl Iterator<Item = Self> {
        list.each().filter_map(EffectEvent::read).map(Self::Sound)
    }
}

impl EffectEvent {
    fn read(field: Field<'_>) -> Option<Self> {
        if !field.is_object() {
            return Some(Self {
                effect: field.name()?,
                locator: None,
                pre_effect_script: None,
                bind_to_actor: true,
            });
        }
        let event = field.object();
        let locator = event.get("locator").name();
        let pre_effect_script = event.get("pre_effect_script").script(Purpose::EffectScript);
        let bind_to_actor = event.get("bind_to_actor").flag().unwrap_or(true);
        Some(Self {
            effect: event.require("effect").name()?,
            locator: locator.filter(|name| !name.written.is_empty()),
            pre_effect_script,
            bind_to_actor,
        })
    }
}
