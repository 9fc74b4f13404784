//! An entity type's assets, linked to each other and with their expressions resolved.
//!
//! What is faulty is reported and left out here, so that lowering meets nothing that can fail.

mod clip;
mod event;
mod formula;
mod geometry;
mod render;
mod tree;

pub(super) use clip::{Clip, ClipLinker, CompiledTrack};
pub(super) use event::Event;
pub(super) use formula::{Formula, Resolver, Summary};
pub(super) use geometry::link_rigs;
pub(super) use render::{Layer, NUMBERS, link_layers};
pub(super) use tree::{Controller, Entry, Node, State, Tree};
