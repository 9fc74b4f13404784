//! What both players compile with.

mod context;
pub(super) mod curve;
mod slot_use;

pub(super) use context::BuildContext;
pub(super) use slot_use::{SlotUse, members};
