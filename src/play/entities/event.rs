//! What a step sets off outside the entity.

use std::fmt;

use super::Entity;
use crate::pack::{Molang, Place};

/// What an [`EntityEvent`] asks of the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EntityEventKind {
    /// Play a sound.
    Sound,
    /// Start a particle effect.
    Particle,
    /// Stop the effect that this entity started from the same [source](EntityEvent::source).
    StopParticle,
    /// Run a `/command` or an `@s event`.
    Command,
}

/// An event as its file has it.
#[derive(Clone)]
pub(super) struct Notice {
    pub kind: EntityEventKind,
    pub name: String,
    pub locator: Option<String>,
    pub script: Option<Molang>,
    pub is_bound: bool,
    /// Where the entity's file names the effect.
    pub place: Option<Place>,
}

impl Notice {
    pub fn new(kind: EntityEventKind, name: &str) -> Self {
        Self {
            kind,
            name: name.to_owned(),
            locator: None,
            script: None,
            is_bound: false,
            place: None,
        }
    }
}

/// An event as a herd keeps it.
#[derive(Clone, Copy)]
pub(super) struct Fired {
    pub entity: Entity,
    pub kind: EntityEventKind,
    pub action: u32,
}

/// A sound, a particle effect or a command of the last step.
#[derive(Clone, Copy)]
pub struct EntityEvent<'a> {
    pub(super) fired: Fired,
    pub(super) notice: &'a Notice,
}

impl<'a> EntityEvent<'a> {
    /// Who set it off.
    pub fn entity(&self) -> Entity {
        self.fired.entity
    }

    /// What it asks for.
    pub fn kind(&self) -> EntityEventKind {
        self.fired.kind
    }

    /// The full identifier of the sound or effect, or the command's text.
    pub fn name(&self) -> &'a str {
        &self.notice.name
    }

    /// The [locator](super::Look::locator) where it happens, if that is not the entity's origin.
    pub fn locator(&self) -> Option<&'a str> {
        self.notice.locator.as_deref()
    }

    /// Whether it moves with the entity.
    pub fn is_bound(&self) -> bool {
        self.notice.is_bound
    }

    /// A number for the place in the type's files that it comes from.
    pub fn source(&self) -> u32 {
        self.fired.action
    }

    /// The `pre_effect_script`, to be run on the new emitter.
    pub fn script(&self) -> Option<&'a Molang> {
        self.notice.script.as_ref()
    }

    pub(in crate::play) fn place(&self) -> Option<&'a Place> {
        self.notice.place.as_ref()
    }
}

impl fmt::Debug for EntityEvent<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut tuple = f.debug_tuple("EntityEvent");
        (tuple
            .field(&self.entity())
            .field(&self.kind())
            .field(&self.name()))
        .finish()
    }
}
