//! Particle effects.
//!
//! An effect is compiled to a few *stages*, each one function with the pack's expressions inside
//! it. All of the effect's emitters are the rows of one table and all their particles the rows of
//! another, so a stage is one batch however they are shared out. What is rare, such as a death or
//! an event, is signalled by a stage and then handled for that row alone.

mod camera;
mod cast;
mod clock;
mod compose;
mod contact;
mod draw;
mod effect;
mod emitters;
mod events;
mod follow;
mod handles;
mod layout;
mod placement;
mod scene;
mod shared;
mod slots;
mod spawn;
mod stage;
mod swarm;
mod table;
mod world;

pub use camera::Camera;
pub use draw::{Blending, Instance, Layer, Particle};
pub use events::{ParticleEvent, ParticleEventKind};
pub use handles::Emitter;
pub use placement::Placement;
pub use scene::Particles;
pub use world::{Floor, Sweep, World};
