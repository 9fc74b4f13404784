//! Cells and instances as the plain numbers that they are in memory.
#![allow(unsafe_code)]

use std::slice;

use super::Instance;
use crate::value::cell::Cell;

/// The numbers in an [`Instance`].
pub(super) const FIELDS: usize = 17;

#[inline]
pub(super) fn numbers(cells: &mut [Cell]) -> &mut [f32] {
    // SAFETY: a cell is a transparent `u32`, so any bits are valid as either type.
    unsafe { slice::from_raw_parts_mut(cells.as_mut_ptr().cast(), cells.len()) }
}

#[inline]
pub(super) fn fields(instances: &mut [Instance]) -> &mut [f32] {
    const { assert!(size_of::<Instance>() == FIELDS * size_of::<f32>()) };
    // SAFETY: an instance is `repr(C)`, and is this many `f32`s with no padding.
    unsafe { slice::from_raw_parts_mut(instances.as_mut_ptr().cast(), instances.len() * FIELDS) }
}
