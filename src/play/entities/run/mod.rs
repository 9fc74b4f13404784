//! A herd's state from frame to frame, and what a step does with it.

mod actions;
mod bodies;
mod frame;
mod heap;
mod held;
mod meter;
mod poses;
mod runner;
mod server;
mod state;
mod step;

pub(super) use bodies::{Bodies, Worn};
pub(super) use meter::Meter;
pub(super) use poses::Poses;
pub(super) use server::{Layer, Mode, Next, Playback, Playing, Server, Stop};
pub(super) use state::{SetupColumns, State};
pub(super) use step::step;
