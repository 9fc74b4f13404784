//! An entity as bytes, and a herd carried over to other packs.

use std::ffi::c_void;

use super::bytes::molang_bytes;
use super::herd::{Buffers, HerdState, molang_entity_id, molang_herd};
use super::library::molang_library;
use crate::capi::error::{molang_error, molang_status};
use crate::capi::pointer::{answer, array, give, handle, new_handle};
use crate::play::Entity;

/// Gives an entity's inputs, variables, states, times and random position, in a format that later
/// versions will read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_herd_save(
    herd: *mut molang_herd,
    entity: molang_entity_id,
    bytes: *mut *mut molang_bytes,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(bytes, error, || {
            let saved = handle(herd)?.enter()?.herd.save(Entity::from_id(entity))?;
            Ok(new_handle(molang_bytes(saved)))
        })
    }
}

/// Makes an entity the one that was saved, which it shows from the next step on. It fails, and
/// changes nothing, if the bytes are damaged, of a later format or of another type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_herd_restore(
    herd: *mut molang_herd,
    entity: molang_entity_id,
    data: *const c_void,
    size: usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let bytes = array(data.cast(), size, "`data`")?;
            handle(herd)?
                .enter()?
                .herd
                .restore(Entity::from_id(entity), bytes)
        })
    }
}

/// Plays the same type from another library. Entities keep all that `molang_herd_save` does, and
/// their ids and the inputs stay good. All that the herd has lent ends, unless it fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_herd_reload(
    herd: *mut molang_herd,
    library: *const molang_library,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let HerdState { herd, buffers } = &mut *handle(herd)?.enter()?;
            herd.reload(&handle(library)?.library)?;
            *buffers = Buffers::default();
            Ok(())
        })
    }
}
