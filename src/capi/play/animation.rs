//! Animations that the server starts.

use std::ffi::c_char;

use super::herd::{molang_entity_id, molang_herd};
use crate::Error;
use crate::capi::error::{molang_error, molang_status};
use crate::capi::pointer::{answer, handle, one, text};
use crate::play::{Animation, Entity};

/// An animation to start on one entity, as `/playanimation` and emotes describe it. Zeros give the
/// game's defaults, so `{.name = "wave"}` is enough.
#[repr(C)]
pub struct molang_animation {
    /// One of the entity's short names, or the identifier of any clip in the packs.
    pub name: *const c_char,
    /// Molang that stops it once it is true. `0` means never. Default: `query.any_animation_finished`.
    pub stop_when: *const c_char,
    /// The controller that plays it: one of the entity's own, or any other name, which then plays after
    /// `animate`. Default: `__runtime_controller`.
    pub controller: *const c_char,
    /// What that goes on to: one of its own states, or another animation. Default: `default`.
    pub next_state: *const c_char,
    /// The seconds that it takes to fade out once it stops.
    pub blend_out: f32,
}

impl molang_animation {
    /// # Safety
    ///
    /// The rules for pointers.
    pub(super) unsafe fn read<'a>(pointer: *const Self) -> Result<Animation<'a>, Error> {
        // SAFETY: as the caller promises.
        unsafe {
            let it = one(pointer, "`animation`")?;
            let mut animation = Animation::new(text(it.name, "the name")?).blend_out(it.blend_out);
            if !it.stop_when.is_null() {
                animation = animation.stop_when(text(it.stop_when, "the stop expression")?);
            }
            if !it.controller.is_null() {
                animation = animation.controller(text(it.controller, "the controller")?);
            }
            if !it.next_state.is_null() {
                animation = animation.next_state(text(it.next_state, "the next state")?);
            }
            Ok(animation)
        }
    }
}

/// Compiles all that an animation needs, so that `molang_herd_play` has only to start it. What the
/// clip reads joins the herd's inputs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_herd_prepare(
    herd: *mut molang_herd,
    animation: *const molang_animation,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            handle(herd)?
                .enter()?
                .herd
                .prepare(molang_animation::read(animation)?)
        })
    }
}

/// Starts an animation on one entity, from time 0 in the next step. It fails, and changes nothing, if
/// there is no such clip or the stop expression does not compile.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_herd_play(
    herd: *mut molang_herd,
    entity: molang_entity_id,
    animation: *const molang_animation,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let animation = molang_animation::read(animation)?;
            handle(herd)?
                .enter()?
                .herd
                .play(Entity::from_id(entity), animation)
        })
    }
}
