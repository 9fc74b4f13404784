//! From an effect's asset to the functions of its passes, and the columns that those need.

mod birth;
mod code;
mod curves;
mod emitter;
mod functions;
mod hoist;
mod layout;
mod render;
mod update;

pub(super) use functions::{EmitterPasses, Functions, ParticlePasses, Variants};
pub(super) use layout::Layout;
