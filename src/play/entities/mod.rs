//! Plays entities and attachables.
//!
//! A type's assets are linked into a [`model`], whose Molang [`lower`] turns into a [`program`]: a few
//! functions, and the steps between them that sample keyframes and fire events. [`run`] takes a
//! herd's [`store`] through those, and [`herd`] is what the host sees of it all.

mod definition;
mod event;
mod handle;
mod herd;
mod lower;
mod model;
mod program;
mod rig;
mod run;
mod skin;
mod store;

pub use event::{EntityEvent, EntityEventKind};
pub use handle::Entity;
pub use herd::{Animation, Draw, Herd, Input, Look, Pose};
pub use skin::Skin;
