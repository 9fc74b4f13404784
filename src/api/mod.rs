//! Engines, and the programs and groups that they compile.

pub(crate) mod builder;
pub(crate) mod engine;
pub(crate) mod group;
mod lint;
mod many;
pub(crate) mod program;
