//! Starting, moving and stopping emitters.

use std::ffi::{c_char, c_void};

use super::herd::{molang_entity_id, molang_herd};
use super::input::molang_input_name;
use super::particles::{Scene, molang_particles};
use crate::Error;
use crate::capi::error::{misuse, molang_error, molang_status};
use crate::capi::pointer::{answer, give, give_list, handle, one, text};
use crate::capi::value::molang_value;
use crate::play::{Emitter, Particles, Placement};

/// One playing copy of an effect. It is never 0, and good for its own scene alone. An emitter ends by
/// itself, so its id may outlive it: calls with it then succeed, and do nothing.
pub type molang_emitter_id = u64;

/// Where an emitter or an entity is. All zeroes is the origin, with the world's axes.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct molang_placement {
    pub position: [f32; 3],
    /// Its x, y and z axes, whose lengths do not matter. Zeroes stand for the world's.
    pub axes: [[f32; 3]; 3],
    /// Whether it is on an entity, whose box has the corners `low` and `high` as the emitter sees
    /// them. `emitter_shape_entity_aabb` fills that box.
    pub is_on_entity: bool,
    pub low: [f32; 3],
    pub high: [f32; 3],
}

/// Says where an entity is, in a placement that starts as zeroes. With the world's axes it faces -z.
/// The scene and the herd refuse every call from it, and no exception may leave it.
pub type molang_locate = Option<
    unsafe extern "C" fn(
        user_data: *mut c_void,
        entity: molang_entity_id,
        placement: *mut molang_placement,
    ),
>;

/// Like `molang_locate`, and also gives the scale that the server has set, which starts as 1.
pub type molang_locate_scaled = Option<
    unsafe extern "C" fn(
        user_data: *mut c_void,
        entity: molang_entity_id,
        placement: *mut molang_placement,
        scale: *mut f32,
    ),
>;

impl molang_placement {
    fn read(self) -> Placement {
        let placement = Placement::new(self.position, self.axes);
        match self.is_on_entity {
            true => placement.on_entity(self.low, self.high),
            false => placement,
        }
    }
}

impl molang_particles {
    /// Calls `act` with an emitter that the scene has or once had.
    fn with<T>(
        &self,
        id: molang_emitter_id,
        act: impl FnOnce(&mut Particles, Emitter) -> T,
    ) -> Result<T, Error> {
        let (particles, emitter) = (&mut self.enter()?.particles, Emitter::from_id(id));
        match particles.has_had(emitter) {
            true => Ok(act(particles, emitter)),
            false => Err(misuse(format!("{id:#x} is no emitter of this scene"))),
        }
    }
}

/// Compiles an effect now, with all the effects that it starts, so that playing it generates no code
/// later.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_particles_prepare(
    particles: *mut molang_particles,
    effect: *const c_char,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let effect = text(effect, "the effect")?;
            handle(particles)?.enter()?.particles.prepare(effect)
        })
    }
}

/// Plays an effect as the game's `/particle` does: a manual one gives one particle and ends with it,
/// one that loops plays one loop, and any other is started.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_particles_emit(
    particles: *mut molang_particles,
    effect: *const c_char,
    at: *const molang_placement,
    emitter: *mut molang_emitter_id,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(emitter, error, || {
            let (effect, at) = (text(effect, "the effect")?, one(at, "`at`")?.read());
            Ok(handle(particles)?.enter()?.particles.emit(effect, at)?.id())
        })
    }
}

/// Starts an emitter. A manual one waits for `molang_particles_ask`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_particles_start(
    particles: *mut molang_particles,
    effect: *const c_char,
    at: *const molang_placement,
    emitter: *mut molang_emitter_id,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(emitter, error, || {
            let (effect, at) = (text(effect, "the effect")?, one(at, "`at`")?.read());
            Ok(handle(particles)?
                .enter()?
                .particles
                .start(effect, at)?
                .id())
        })
    }
}

/// Starts and stops the effects that a herd's last step asks for, and keeps them on their entities'
/// locators. Call it once after each step of the herd.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_particles_follow(
    particles: *mut molang_particles,
    herd: *mut molang_herd,
    locate: molang_locate,
    user_data: *mut c_void,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let locate = locate.ok_or_else(|| misuse("the callback is NULL"))?;
            let (mut scene, state) = (handle(particles)?.enter()?, handle(herd)?.enter()?);
            scene.particles.follow(&state.herd, |entity| {
                let mut placement = molang_placement::default();
                locate(user_data, entity.id(), &raw mut placement);
                placement.read()
            });
            Ok(())
        })
    }
}

/// Like `molang_particles_follow`, for entities that the server may have scaled.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_particles_follow_scaled(
    particles: *mut molang_particles,
    herd: *mut molang_herd,
    locate: molang_locate_scaled,
    user_data: *mut c_void,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let locate = locate.ok_or_else(|| misuse("the callback is NULL"))?;
            let (mut scene, state) = (handle(particles)?.enter()?, handle(herd)?.enter()?);
            scene.particles.follow(&state.herd, |entity| {
                let (mut placement, mut scale) = (molang_placement::default(), 1.0);
                locate(user_data, entity.id(), &raw mut placement, &raw mut scale);
                placement.read().scaled(scale)
            });
            Ok(())
        })
    }
}

/// Lists the names that an effect reads and never assigns. Asking compiles the effect.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_particles_inputs(
    particles: *mut molang_particles,
    effect: *const c_char,
    inputs: *mut *const molang_input_name,
    count: *mut usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give_list(inputs, count, error, || {
            let Scene { particles, buffers } = &mut *handle(particles)?.enter()?;
            let inputs = particles.inputs(text(effect, "the effect")?)?;
            Ok(molang_input_name::lend(&inputs, buffers.inputs.reset()))
        })
    }
}

/// Gives one of an emitter's variables or queries a value. A struct is set by its members' names,
/// such as `v.color.r`. A name that the effect does not read is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_particles_set_value(
    particles: *mut molang_particles,
    emitter: molang_emitter_id,
    name: *const c_char,
    value: molang_value,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let (name, value) = (text(name, "the name")?, value.read()?);
            handle(particles)?.with(emitter, |scene, it| scene.set_value(it, name, value))?
        })
    }
}

/// Asks a manual emitter for particles. It gives as many as its `max_particles` allows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_particles_ask(
    particles: *mut molang_particles,
    emitter: molang_emitter_id,
    count: u32,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            handle(particles)?.with(emitter, |scene, it| scene.ask(it, count))
        })
    }
}

/// Moves an emitter. Its particles go with it if the effect is in local space.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_particles_place(
    particles: *mut molang_particles,
    emitter: molang_emitter_id,
    at: *const molang_placement,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let at = one(at, "`at`")?.read();
            handle(particles)?.with(emitter, |scene, it| scene.place(it, at))
        })
    }
}

/// Like `molang_particles_place`, and scales the emitter's shape and its parametric motion.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_particles_place_scaled(
    particles: *mut molang_particles,
    emitter: molang_emitter_id,
    at: *const molang_placement,
    scale: f32,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let at = one(at, "`at`")?.read().scaled(scale);
            handle(particles)?.with(emitter, |scene, it| scene.place(it, at))
        })
    }
}

/// Has an emitter expire, with those that are bound to it. Their particles live on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_particles_stop(
    particles: *mut molang_particles,
    emitter: molang_emitter_id,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe { answer(error, || handle(particles)?.with(emitter, Particles::stop)) }
}

/// Takes an emitter away with its particles and those that are bound to it, firing no event.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_particles_remove(
    particles: *mut molang_particles,
    emitter: molang_emitter_id,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            handle(particles)?.with(emitter, Particles::remove)
        })
    }
}

/// Tells whether an emitter may still emit, or has particles or bound emitters.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_particles_is_alive(
    particles: *mut molang_particles,
    emitter: molang_emitter_id,
    is_alive: *mut bool,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(is_alive, error, || {
            handle(particles)?.with(emitter, |scene, it| scene.is_alive(it))
        })
    }
}
