//! Slots and cells as plain numbers. Rust cannot forge them but C can, so each is checked here.

use super::error::misuse;
use crate::state::{Registry, reserved};
use crate::{Cell, Context, Error, Slot};

/// A name that an engine has resolved. It is good for every context and program of that engine,
/// and no other. 0 is never a slot.
pub type molang_slot = u64;

/// A number, a string, a resource or nothing, in 32 bits: the element of a column when `float`
/// will not do. A finite `float`'s bits are its cell. Other cells come from `molang_engine_cell`
/// and mean something only to that engine and to those that share its strings. Among them, equal
/// texts have equal cells.
pub type molang_cell = u32;

/// Checks a slot, without a lock if the context has room for it.
#[inline]
pub(super) fn slot_in(context: &mut Context, bits: molang_slot) -> Result<Slot, Error> {
    if !is_among(bits, context.stamp, context.cells.len()) {
        slot_of(&context.registry, bits)?;
        context.grow();
    }
    Ok(Slot(bits))
}

#[cold]
pub(super) fn slot_of(registry: &Registry, bits: molang_slot) -> Result<Slot, Error> {
    match is_among(bits, registry.stamp, registry.names().tree.len()) {
        true => Ok(Slot(bits)),
        false => Err(misuse(format!("{bits:#x} is no slot of this engine"))),
    }
}

#[inline]
fn is_among(bits: molang_slot, stamp: u64, slots: usize) -> bool {
    (reserved::THIS as usize..slots).contains(&Slot(bits).index_under(stamp))
}

pub(super) fn forged_cell(cell: Cell, place: &str) -> Error {
    let bits = cell.bits();
    misuse(format!("{bits:#010x}{place} is no cell of this engine"))
}
