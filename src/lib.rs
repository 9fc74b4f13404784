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
//! | `cli` | yes | The `molang` command |
//! | `capi` | no | The C API |
//!

// For the code that pest generates.
extern crate alloc;

mod arrays;
mod batch;
mod calls;
#[cfg(feature = "capi")]
mod capi;
mod catalogue;
mod cell;
mod compile;
mod context;
mod diagnostic;
mod dialect;
mod engine;
mod engine_builder;
mod error;
mod fallback;
mod group;
mod host;
mod interpreter;
mod ir;
#[cfg_attr(not(feature = "jit"), path = "jit/absent.rs")]
mod jit;
mod key;
mod limits;
mod lint;
mod math;
mod options;
mod path;
mod program;
mod state;
mod syntax;
mod value;

pub use batch::{Batch, Element, Rows};
pub use catalogue::{Query, math_names};
pub use cell::Cell;
pub use compile::{Info, Stage};
pub use context::Context;
pub use diagnostic::{Diagnostic, Severity};
pub use dialect::{Dialect, EngineVersion};
pub use engine::{Engine, eval};
pub use engine_builder::EngineBuilder;
pub use error::{Error, ErrorKind};
pub use fallback::Fallback;
pub use group::Group;
pub use host::Host;
pub use key::Key;
pub use limits::Limits;
pub use lint::{Field, Lint, lint_array};
pub use options::{Backend, Options};
pub use program::Program;
pub use state::Slot;
pub use value::{Struct, Value};

/// Runs the Rust in the manual as doctests.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/embedding.md")]
struct Manual;
