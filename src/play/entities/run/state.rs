//! All that a herd keeps for its entities.

use super::bodies::Bodies;
use super::meter::Meter;
use super::poses::Poses;
use crate::play::entities::event::Fired;
use crate::play::entities::handle::Handles;
use crate::play::entities::store::{ColumnId, Store};
use crate::play::runtime::Workspace;

pub(in crate::play::entities) struct State {
    pub handles: Handles,
    pub store: Store,
    pub poses: Poses,
    pub bodies: Bodies,
    pub workspace: Workspace,
    pub meter: Meter,
    /// Whether any column may have a box, as the engine's heap last said.
    pub has_boxes: bool,
    /// Of the last step.
    pub events: Vec<Fired>,
    pub setups: Vec<SetupColumns>,
}

/// A holder's variable that its attachables assign.
#[derive(Clone, Copy)]
pub(in crate::play::entities) struct SetupColumns {
    pub variable: ColumnId,
    /// Where the value waits to be assigned again, after the holder's next `pre_animation`.
    pub pending: ColumnId,
}
