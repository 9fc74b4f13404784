//! From a branch-free function to what a back end needs to run it on vectors. Nothing here knows a
//! back end, and every form prints itself.
//!
//! A [`Graph`](graph::Graph) separates what runs once from what runs for each row. A [`Schedule`] orders that as
//! steps, which kernels can run one by one. A [`Lir`](lir::Lir) is one stage's steps as
//! primitives, for a code generator.

mod binding;
mod dump;
mod graph;
#[cfg(feature = "jit")]
pub(crate) mod lir;
mod schedule;
mod stages;

pub(crate) use binding::{Binding, Port};
pub(crate) use graph::{Uniform, Work, absorb_sanitising};
pub(crate) use schedule::{Place, Schedule, Stage, Step};
pub(crate) use stages::StageKind;
