//! What a running program works with: its context, and its host's closures.

pub(crate) mod arguments;
pub(crate) mod calls;
pub(crate) mod context;
pub(crate) mod host;
