//! The names that the host is to set.

use std::ffi::c_char;

use crate::capi::arena::{Arena, List};
use crate::capi::value::molang_value;
use crate::play::InputName;

/// A query or a variable that an entity type or an effect reads, and that only the host can set.
#[repr(C)]
pub struct molang_input_name {
    /// All of it, by which it is set: `query.position_delta(1)`.
    pub text: *const c_char,
    /// What comes before the arguments: `query.position_delta`.
    pub name: *const c_char,
    /// The numbers and strings in its brackets.
    pub arguments: *const molang_value,
    pub argument_count: usize,
}

impl molang_input_name {
    pub(super) fn lend(inputs: &[InputName], arena: &mut Arena) -> List<Self> {
        arena.list(inputs, |arena, input| {
            let arguments = arena.list(input.arguments(), |arena, value| {
                molang_value::of(value, |text| arena.text(text))
            });
            Self {
                text: arena.text(input.text()),
                name: arena.text(input.name()),
                arguments: arguments.start,
                argument_count: arguments.count,
            }
        })
    }
}
