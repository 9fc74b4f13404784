//! Plays a pack's entities and particle effects.

mod library;
mod limits;
mod particles;
mod workshop;

pub use library::{Caller, Library, LibraryBuilder};
pub use limits::Limits;
pub use particles::*;
