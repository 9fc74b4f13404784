//! Plays a pack's entities and particle effects.
#![forbid(unsafe_code)]

mod build;
mod cache;
mod entities;
mod input_name;
mod library;
mod limits;
mod particles;
mod runtime;
mod scene;
mod skeleton;
mod vector;

pub use entities::{
    Animation, Draw, Entity, EntityEvent, EntityEventKind, Herd, Input, Look, Pose, Skin,
};
pub use input_name::InputName;
pub use library::{Library, LibraryBuilder};
pub use limits::Limits;
pub use particles::{
    Blending, Camera, Emitter, Floor, Instance, Layer, Particle, ParticleEvent, ParticleEventKind,
    Particles, Placement, Sweep, World,
};
pub use runtime::Caller;
pub use scene::{MeshInstance, Motion, Scene, SceneEvent, View};
pub use skeleton::{Bone, Face, Geometry, Matrix, Mesh, Vertex, VisibleBounds};
