//! Particle effects.
//!
//! An effect is lowered to a few *passes*, each one function with the pack's expressions inside it.
//! All of the effect's emitters are the rows of one table and all their particles the rows of
//! another, so a pass is one loop however they are shared out. What is rare, such as a death or an
//! event, is signalled by a pass and then handled for that row alone.

// What the host gives and gets.
mod camera;
mod event;
mod layer;
mod placement;
mod world;

// From an asset to functions.
mod lower;
mod rules;
mod slots;

// One effect at play.
mod compile;
mod contact;
mod effect;
mod emitters;
mod fills;
mod firing;
mod inputs;
mod instances;
mod lifecycle;
mod memo;
mod order;
mod pass;
mod phase;
mod pool;
mod record;
mod scan;
mod turn;
mod update;

// All effects of a scene.
mod catalog;
mod draw;
mod follow;
mod holder;
mod reload;
mod scene;
mod sort;
mod step;
mod stepper;

pub use camera::Camera;
pub use event::{Emitter, ParticleEvent, ParticleEventKind};
pub use layer::{Blending, Instance, Layer, Particle};
pub use placement::Placement;
pub use scene::Particles;
pub use world::{Floor, Sweep, World};
