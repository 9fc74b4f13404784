//! All that a herd keeps for its entities.

use std::sync::Arc;

use foldhash::HashMap;

use super::bodies::Bodies;
use super::meter::Meter;
use super::poses::Poses;
use crate::play::entities::event::Fired;
use crate::play::entities::handle::Handles;
use crate::play::entities::store::{ColumnId, Store};
use crate::play::runtime::Workspace;
use crate::value::cell::Cell;

pub(in crate::play::entities) struct State {
    pub handles: Handles,
    pub store: Store,
    pub poses: Poses,
    pub bodies: Bodies,
    pub workspace: Workspace,
    pub meter: Meter,
    /// Whether any column may have a box, as the engine's heap last said.
    pub has_boxes: bool,
    /// Whether that heap may have grown since it was last looked at.
    pub may_have_garbage: bool,
    /// Each texture's path and each material's name by its resource, and each string that the host has given.
    pub resources: HashMap<Cell, Arc<str>>,
    /// The constants of each of the server's stop expressions, by its index.
    pub stop_constants: HashMap<usize, Vec<Cell>>,
    /// What a row that runs by itself had in the columns that it assigns.
    pub undo: Vec<Cell>,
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
