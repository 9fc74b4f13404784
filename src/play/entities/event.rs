//! What a step sets off outside the entity.

use std::fmt;
use std::sync::Arc;

use super::handle::Entity;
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

/// An event as its file has it, with its short name resolved.
#[derive(Clone)]
pub(super) struct EventDefinition {
    pub kind: EntityEventKind,
    pub name: Arc<str>,
    /// In lower case.
    pub locator: Option<Arc<str>>,
    pub script: Option<Arc<Molang>>,
    pub is_bound: bool,
    /// Where the entity's file names the effect.
    pub place: Option<Place>,
    /// A [`fingerprint`] of what it is and where it stands, which outlasts changes around it.
    pub key: u32,
}

/// An event as a herd keeps it.
#[derive(Clone, Copy)]
pub(super) struct Fired {
    pub entity: Entity,
    pub kind: EntityEventKind,
    pub source: u32,
    /// Among the herd's definitions.
    pub definition: u32,
}

/// FNV-1a from a seed, which is the same in every process.
pub(super) fn fingerprint(seed: u32, bytes: &[u8]) -> u32 {
    let words = seed.to_le_bytes().into_iter().chain(bytes.iter().copied());
    words.fold(0x811C_9DC5, |hash, byte| {
        (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
    })
}

/// A sound, a particle effect or a command of the last step.
#[derive(Clone, Copy)]
pub struct EntityEvent<'a> {
    pub(super) fired: Fired,
    pub(super) definition: &'a EventDefinition,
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
        &self.definition.name
    }

    /// The [locator](super::Look::locator) where it happens, if that is not the entity's origin.
    pub fn locator(&self) -> Option<&'a str> {
        self.definition.locator.as_deref()
    }

    /// Whether it moves with the entity.
    pub fn is_bound(&self) -> bool {
        self.definition.is_bound
    }

    /// A number for the place in the type's files that it comes from. It stays the same across a
    /// [reload](super::Herd::reload) that leaves that place alone.
    pub fn source(&self) -> u32 {
        self.fired.source
    }

    /// The `pre_effect_script`, to be run on the new emitter.
    pub fn script(&self) -> Option<&'a Molang> {
        self.definition.script.as_deref()
    }

    pub(in crate::play) fn place(&self) -> Option<&'a Place> {
        self.definition.place.as_ref()
    }
}

impl fmt::Debug for EntityEvent<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut tuple = f.debug_tuple("EntityEvent");
        tuple
            .field(&self.entity())
            .field(&self.kind())
            .field(&self.name())
            .finish()
    }
}
