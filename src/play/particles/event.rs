//! An emitter's handle, and what its events tell the host.

use std::sync::Arc;

use crate::play::runtime::Handle;

/// One playing copy of an effect in a [`Particles`](super::Particles). No other scene accepts it.
///
/// An emitter ends by itself, so a handle may outlive it. Calls with it then do nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Emitter(pub(super) Handle);

impl Emitter {
    /// A number that no entity and no other emitter has had, and that is not 0.
    pub fn id(self) -> u64 {
        self.0.0
    }

    /// The handle with this [`id`](Self::id), such as a closure's [`Caller`](crate::play::Caller) has.
    pub fn from_id(id: u64) -> Self {
        Self(Handle(id))
    }
}

/// Something that an effect's event did in the last step.
#[derive(Clone, Debug, PartialEq)]
pub struct ParticleEvent {
    pub(super) kind: ParticleEventKind,
    pub(super) name: Arc<str>,
    pub(super) position: [f32; 3],
    pub(super) emitter: Emitter,
}

/// What a [`ParticleEvent`] did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ParticleEventKind {
    /// It asks the host to play a sound.
    Sound,
    /// It has a line for the content log.
    Log,
    /// It started another effect, which the scene plays by itself.
    Effect,
}

impl ParticleEvent {
    /// What it did.
    pub fn kind(&self) -> ParticleEventKind {
        self.kind
    }

    /// The sound's name, the line, or the effect's identifier. It is the pack's own text.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Where the particle or the emitter was.
    pub fn position(&self) -> [f32; 3] {
        self.position
    }

    /// The emitter that fired it, or whose particle did.
    pub fn emitter(&self) -> Emitter {
        self.emitter
    }
}
