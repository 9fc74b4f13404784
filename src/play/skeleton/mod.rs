//! Keyframes, poses and skeletons as data, and the routines that work on them.
//!
//! A frame [samples](sampling) each clip's keys, [blends](blending) the values into a local pose,
//! and turns that into matrices ([`local_to_model`]). None of it is generated code, so any clip plays
//! on any skeleton, and each routine gives the same bits at every width.
//!
//! A *joint* is the number that an entity type gives to the name of a bone. Poses are kept by joint,
//! so one pose serves all of an entity's geometries.

pub(super) mod affine;
pub(super) mod blending;
pub(super) mod easing;
mod faces;
mod geometry;
pub(super) mod local_to_model;
mod mesh;
mod pose_columns;
pub(super) mod sampling;
pub(super) mod span;
pub(super) mod tables;
mod timeline;

pub use affine::Matrix;
pub use faces::Face;
pub(super) use geometry::Locator;
pub use geometry::{Bone, Geometry, VisibleBounds};
pub use mesh::{Mesh, Vertex};
pub(super) use pose_columns::PoseColumns;
