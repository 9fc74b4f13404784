//! From a model to code: a frame as a few functions over columns, and the steps between them.
//!
//! Only Molang is compiled, with the clocks and weights that go with it. Values pass from one
//! function to the next in slots that no source can name.

mod assemble;
mod builder;
mod clip;
mod clips;
mod clock;
mod columns;
mod events;
mod hot_path;
mod keyframes;
mod machine;
mod machines;
mod pose;
mod render;
mod rig_values;
mod schedule;
mod scope;
mod scripts;
mod tree;
mod unit;

pub(super) use scripts::INITIALIZE;
pub(super) use unit::{Options, Target, TypeCode};
