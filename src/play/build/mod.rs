//! What both players compile with.

mod clock;
mod context;
pub(super) mod curve;
mod script;
mod slot_use;
mod temporaries;

pub(super) use clock::{Clock, SHORT_CLOCK};
pub(super) use context::BuildContext;
pub(super) use script::{Script, ScriptName};
pub(super) use slot_use::{SlotUse, members};
pub(super) use temporaries::temporaries_of_effects;
