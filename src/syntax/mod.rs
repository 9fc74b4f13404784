//! From source text to a syntax tree.
//!
//! pest reads the source as a flat row of tokens (`token`). The `parser` pairs their brackets, and
//! between brackets the `climber` groups operators. Neither recurses, and they refuse a tree too
//! tall for the later stages, which do.

#![forbid(unsafe_code)]

mod bracketed;
pub(crate) mod catalogue;
mod climber;
mod diagnostics;
pub(crate) mod host_text;
mod leaf;
mod nesting;
mod operator;
mod parser;
pub(crate) mod path;
pub(crate) mod reference;
#[cfg(test)]
pub(crate) mod tests;
mod token;
mod token_cache;
pub(crate) mod tree;
mod walk;

pub(crate) use bracketed::bracketed;
pub(crate) use parser::{parse, parse_with};
pub(crate) use token_cache::TokenCache;
pub(crate) use walk::{children, flatten};
