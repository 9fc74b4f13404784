//! Packs as one model, in which every value knows its file and place.
//!
//! A [`Stack`] reads folders, archives and bytes in memory. What cannot be read becomes a
//! [`Problem`], and the rest is kept.
//!
//! ```
//! use molang_jit::{Engine, pack::Stack};
//!
//! let mut stack = Stack::new();
//! stack.add_bytes("wave.json", r#"{"height": "math.sin(90, 1)", /* a comment */ }"#);
//!
//! let file = stack.files().next().unwrap();
//! let height = file.json().and_then(|root| root.get("height")?.molang()).unwrap();
//! let error = Engine::new().compile_with(height.text(), &height.options()).unwrap_err();
//! assert_eq!(height.problem(error.diagnostic()).file(), "wave.json");
//! ```

#![forbid(unsafe_code)]
#![cfg_attr(
    not(feature = "play"),
    allow(
        dead_code,
        unused_imports,
        reason = "much of an asset is only for the players"
    )
)]

mod archive;
pub(crate) mod assets;
pub mod check;
mod contents;
mod definitions;
mod field;
mod file;
mod folder;
mod json;
mod limits;
mod lookup;
mod manifest;
mod molang;
mod names;
mod problem;
mod problems;
mod reader;
mod stack;
mod tree;
mod version;

pub use assets::material::Material;
pub use file::File;
pub use json::Json;
pub use limits::Limits;
pub use molang::Molang;
pub use problem::Problem;
pub use stack::Stack;

pub(crate) use definitions::Kind;
pub(crate) use problem::Place;
pub(crate) use problems::Problems;
