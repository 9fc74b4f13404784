//! The library, through its public API.

mod arrays;
mod batch_closures;
mod batches;
mod cells;
mod contexts;
mod differential;
mod direct;
#[cfg(feature = "play")]
mod entities;
#[cfg(feature = "play")]
mod fields;
mod generator;
mod host;
mod inputs;
mod layers;
mod limits;
mod manual;
#[cfg(feature = "pack")]
mod pack;
#[cfg(feature = "play")]
mod particles;
mod programs;
mod properties;
mod runners;
#[cfg(feature = "play")]
mod scene;
mod work;
