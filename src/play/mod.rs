//! Plays a pack's entities and particle effects.

mod build;
mod entities;
mod library;
mod limits;
mod particles;
mod runtime;
mod vector;

pub use entities::{
    Bone, Draw, Entity, EntityEvent, EntityEventKind, Face, Geometry, Herd, Input, InputName, Look,
    Matrix, Pose,
};
pub use library::{Library, LibraryBuilder};
pub use limits::Limits;
pub use particles::{
    Blending, Camera, Emitter, Floor, Instance, Layer, Particle, ParticleEvent, ParticleEventKind,
    Particles, Placement, Sweep, World,
};
pub use runtime::Caller;
