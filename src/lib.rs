//! A JIT compiler for Molang, the expression language of Minecraft Bedrock's animations, particles
//! and render controllers.
//!
//! ```
//! use molang_jit::Engine;
//!
//! let engine = Engine::new();
//! let swing = engine.compile("math.cos(q.anim_time * 180) * 80")?;
//! let time = engine.slot("query.anim_time")?;
//!
//! // One entity at a time.
//! let mut cow = engine.context();
//! cow.set(time, 1.0);
//! assert_eq!(swing.eval(&mut cow), -80.0);
//!
//! // Or a whole herd, with SIMD.
//! let mut angles = [0.0; 3];
//! swing.batch().rows(3).column(time, &[0.0, 1.0, 2.0]).output(0, &mut angles).run()?;
//! assert_eq!(angles, [80.0, -80.0, 80.0]);
//! # Ok::<(), molang_jit::Error>(())
//! ```
//!
//! | Type | What it is |
//! |---|---|
//! | [`Engine`] | Compiles. It holds the names, the host's bindings and the [`Limits`] |
//! | [`Program`] | One compiled source |
//! | [`Group`] | Many sources compiled to one function, such as an animation's channels |
//! | [`Context`] | One entity's variables and inputs, reached by [`Slot`] or by name |
//! | [`Batch`] | A program or a group over columns of rows |
//! | [`Direct`] | A program or a group on one of the host's records, read in place |
//! | [`EngineBuilder`], [`Host`] | Closures, constants, and other entities |
//!
//! The interpreter, native code and batches give the same bits, and every number is finite.
//!
//! # Features
//!
//! | Feature | Default | What it adds |
//! |---|---|---|
//! | `jit` | yes | Native code. Without it, programs are interpreted and batches still use SIMD |
//! | `parallel` | yes | Threads for large batches and for [`Engine::compile_all`] |
//! | `pack` | yes | Reading packs from folders, archives and memory |
//! | `play` | yes | Playing a pack's entities and particle effects |
//! | `cli` | yes | The `molang` command |
//! | `capi` | no | The C API |
//!

// For the code that pest generates.
extern crate alloc;

mod api;
mod backend;
mod base;
mod batch;
#[cfg(feature = "capi")]
mod capi;
mod compile;
mod ir;
mod lint;
mod math;
#[cfg(feature = "pack")]
pub mod pack;
#[cfg(feature = "play")]
pub mod play;
mod runtime;
mod state;
mod syntax;
mod value;
mod vector;

pub use api::builder::EngineBuilder;
pub use api::engine::{Engine, eval};
pub use api::group::Group;
pub use api::program::Program;
pub use base::diagnostic::{Diagnostic, Severity};
pub use base::dialect::{Dialect, EngineVersion};
pub use base::error::{Error, ErrorKind};
pub use base::fallback::Fallback;
pub use base::limits::Limits;
pub use base::text::printable;
pub use batch::{Batch, Direct, Element, Preparation, Role, Rows};
pub use compile::{Info, Stage};
pub use ir::options::{Backend, Options};
pub use lint::{Field, Lint, lint_array};
pub use runtime::arguments::Arguments;
pub use runtime::context::Context;
pub use runtime::host::Host;
pub use state::Slot;
pub use state::key::Key;
pub use syntax::catalogue::{Query, math_names};
pub use value::cell::Cell;
pub use value::{Struct, Value};

/// Runs the Rust in the manual as doctests.
#[cfg(doctest)]
#[cfg_attr(feature = "play", doc = include_str!("../README.md"))]
#[doc = include_str!("../docs/embedding.md")]
#[doc = include_str!("../docs/limits.md")]
#[cfg_attr(feature = "play", doc = include_str!("../docs/entities.md"))]
#[cfg_attr(feature = "play", doc = include_str!("../docs/particles.md"))]
#[cfg_attr(feature = "play", doc = include_str!("../docs/scene.md"))]
struct Manual;
