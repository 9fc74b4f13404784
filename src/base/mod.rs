//! What every stage shares: errors and their messages, limits, and the rules of each dialect.

pub(crate) mod diagnostic;
pub(crate) mod dialect;
pub(crate) mod error;
pub(crate) mod fallback;
pub(crate) mod limits;
pub(crate) mod text;
pub(crate) mod threads;
pub(crate) mod work;
