//! What both players run on: tables of columns, handles, passes over tables, and a budget of work.

mod budget;
mod pass;
mod slot_map;
mod table;

pub(super) use budget::Budget;
pub use pass::Caller;
pub(super) use pass::{Pass, Rows, Run, Workspace};
pub(super) use slot_map::{Handle, SlotMap};
pub(super) use table::{Column, LANES, Table, close_gaps, fill_holes, is_wasteful};
