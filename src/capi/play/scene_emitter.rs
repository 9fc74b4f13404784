//! The effects that the host starts in a scene.

use std::ffi::c_char;

use super::emitter::molang_emitter_id;
use super::scene::molang_scene;
use crate::Error;
use crate::capi::error::{misuse, molang_error, molang_status};
use crate::capi::pointer::{answer, give, handle, one, text};
use crate::capi::value::molang_value;
use crate::play::{Emitter, Scene};

impl molang_scene {
    /// An emitter that has ended is no fault, but another scene's is.
    fn with_emitter<T>(
        &self,
        id: molang_emitter_id,
        act: impl FnOnce(&mut Scene, Emitter) -> T,
    ) -> Result<T, Error> {
        let (mut state, emitter) = (self.enter()?, Emitter::from_id(id));
        match state.scene.particles().has_had(emitter) {
            true => Ok(act(&mut state.scene, emitter)),
            false => Err(misuse("the emitter is not of this scene")),
        }
    }
}

/// Plays an effect once, as the game's `/particle` does. `position` is three numbers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_scene_emit(
    scene: *mut molang_scene,
    effect: *const c_char,
    position: *const f64,
    emitter: *mut molang_emitter_id,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(emitter, error, || {
            let (effect, &position) = (
                text(effect, "the effect")?,
                one(position.cast(), "`position`")?,
            );
            handle(scene)?
                .enter()?
                .scene
                .emit(effect, position)
                .map(Emitter::id)
        })
    }
}

/// Starts an emitter. One that loops goes on until it is stopped. `position` is three numbers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_scene_start(
    scene: *mut molang_scene,
    effect: *const c_char,
    position: *const f64,
    emitter: *mut molang_emitter_id,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(emitter, error, || {
            let (effect, &position) = (
                text(effect, "the effect")?,
                one(position.cast(), "`position`")?,
            );
            handle(scene)?
                .enter()?
                .scene
                .start(effect, position)
                .map(Emitter::id)
        })
    }
}

/// Gives one of an emitter's variables or queries a value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_scene_set_emitter_value(
    scene: *mut molang_scene,
    emitter: molang_emitter_id,
    name: *const c_char,
    value: molang_value,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let (name, value) = (text(name, "the name")?, value.read()?);
            handle(scene)?.with_emitter(emitter, |scene, it| {
                scene.particles().set_value(it, name, value)
            })?
        })
    }
}

/// Has an emitter expire. Its particles live on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_scene_stop(
    scene: *mut molang_scene,
    emitter: molang_emitter_id,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            handle(scene)?.with_emitter(emitter, |scene, it| scene.particles().stop(it))
        })
    }
}

/// Moves an emitter to a place in the world. `position` is three numbers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_scene_move_emitter(
    scene: *mut molang_scene,
    emitter: molang_emitter_id,
    position: *const f64,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let &position = one(position.cast(), "`position`")?;
            handle(scene)?.with_emitter(emitter, |scene, it| scene.move_emitter(it, position))
        })
    }
}

/// Asks a manual emitter for particles. It gives as many as its `max_particles` allows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_scene_ask(
    scene: *mut molang_scene,
    emitter: molang_emitter_id,
    count: u32,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            handle(scene)?.with_emitter(emitter, |scene, it| scene.particles().ask(it, count))
        })
    }
}

/// Takes an emitter away with its particles, firing no event.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_scene_remove_emitter(
    scene: *mut molang_scene,
    emitter: molang_emitter_id,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            handle(scene)?.with_emitter(emitter, |scene, it| scene.particles().remove(it))
        })
    }
}

/// Tells whether an emitter may still emit, or has particles or bound emitters.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_scene_is_emitter_alive(
    scene: *mut molang_scene,
    emitter: molang_emitter_id,
    is_alive: *mut bool,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(is_alive, error, || {
            handle(scene)?.with_emitter(emitter, |scene, it| scene.particles().is_alive(it))
        })
    }
}
