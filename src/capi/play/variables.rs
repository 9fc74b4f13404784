//! What the host tells entities, and their variables.

use std::ffi::c_char;

use super::herd::{HerdState, molang_entity_id, molang_herd};
use super::input::molang_input_name;
use crate::Slot;
use crate::capi::error::{misuse, molang_error, molang_status};
use crate::capi::pointer::{answer, array, give, give_list, handle, text};
use crate::capi::tree::molang_tree;
use crate::capi::value::molang_value;
use crate::play::{Entity, Input};

/// A name that a herd has resolved: the fast way to set it. It is good for that herd alone, even
/// after a reload. 0 is never an input.
pub type molang_input = u64;

/// Lists the names that the type reads and that only the host can set, in order. Until it does they
/// are missing, and read as 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_herd_inputs(
    herd: *mut molang_herd,
    inputs: *mut *const molang_input_name,
    count: *mut usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give_list(inputs, count, error, || {
            let HerdState { herd, buffers } = &mut *handle(herd)?.enter()?;
            Ok(molang_input_name::lend(
                herd.inputs(),
                buffers.inputs.reset(),
            ))
        })
    }
}

/// Resolves a name as Molang writes it: `q.is_baby`, `v.attack_time`, `q.position(1)`. Look it up
/// once and keep it. The type need not read it, as its attachables may.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_herd_input(
    herd: *mut molang_herd,
    name: *const c_char,
    input: *mut molang_input,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(input, error, || {
            let Input(slot) = handle(herd)?.enter()?.herd.input(text(name, "the name")?)?;
            Ok(slot.0)
        })
    }
}

/// Sets a number, which stays until it is set again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_herd_set(
    herd: *mut molang_herd,
    entity: molang_entity_id,
    input: molang_input,
    number: f32,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let mut state = handle(herd)?.enter()?;
            let entity = state.member(entity)?;
            match state.herd.set(entity, Input(Slot(input)), number) {
                true => Ok(()),
                false => Err(misuse("the input belongs to another herd")),
            }
        })
    }
}

/// Sets a number for each of `molang_herd_entities`, in that order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_herd_fill(
    herd: *mut molang_herd,
    input: molang_input,
    numbers: *const f32,
    count: usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let numbers = array(numbers, count, "`numbers`")?;
            handle(herd)?
                .enter()?
                .herd
                .fill(Input(Slot(input)), numbers)
        })
    }
}

/// Sets an input or a variable by its name, to a number, a string, a resource or an entity. A missing
/// value unsets it. A struct is set by its members' names, such as `v.color.r`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_herd_set_value(
    herd: *mut molang_herd,
    entity: molang_entity_id,
    name: *const c_char,
    value: molang_value,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let (herd, name) = (&mut handle(herd)?.enter()?.herd, text(name, "the name")?);
            herd.set_value(Entity::from_id(entity), name, value.read()?)
        })
    }
}

/// Reads an input or a variable, of any kind.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_herd_get_tree(
    herd: *mut molang_herd,
    entity: molang_entity_id,
    name: *const c_char,
    tree: *mut *const molang_tree,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(tree, error, || {
            let HerdState { herd, buffers } = &mut *handle(herd)?.enter()?;
            let value = herd.value(Entity::from_id(entity), text(name, "the name")?)?;
            Ok(molang_tree::lend(&value, buffers.value.reset()))
        })
    }
}

/// Lists each `variable.` that is set, by its full name, in the order of those names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_herd_variables(
    herd: *mut molang_herd,
    entity: molang_entity_id,
    variables: *mut *const molang_tree,
    count: *mut usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give_list(variables, count, error, || {
            let mut state = handle(herd)?.enter()?;
            let variables = state.herd.variables(state.member(entity)?);
            Ok(molang_tree::lend_all(
                &variables,
                state.buffers.variables.reset(),
            ))
        })
    }
}
