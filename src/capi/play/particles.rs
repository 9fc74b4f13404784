//! Making scenes of particles, and playing them.

use std::cell::{RefCell, RefMut};
use std::ffi::c_char;

use super::drawing::molang_layer;
use super::emitter::molang_emitter_id;
use super::library::molang_library;
use super::names::Names;
use super::problem::molang_problem;
use super::world::{WorldAdapter, molang_world};
use crate::Error;
use crate::capi::arena::{Arena, List};
use crate::capi::error::{molang_error, molang_status};
use crate::capi::pointer::{Handle, answer, enter, free, give, give_list, handle, new_handle};
use crate::play::{ParticleEvent, ParticleEventKind, Particles};
use molang_particle_event_kind::*;

/// Every particle effect in a scene. Units are blocks, seconds and degrees, in a right-handed world
/// with y up. What the host asks of an emitter happens at the start of the next step.
///
/// An array that it lends lasts until the same function is called again on this scene. The texts of
/// layers and events last until it is freed or reloaded.
///
/// Threads: one at a time, even to read.
pub struct molang_particles(RefCell<Scene>);

pub(super) struct Scene {
    pub particles: Particles,
    pub buffers: Buffers,
}

/// What C may be reading, apart for each function.
#[derive(Default)]
pub(super) struct Buffers {
    pub names: Names,
    pub blocks: Vec<*const c_char>,
    pub layers: Vec<molang_layer>,
    pub inputs: Arena,
    pub list: Arena,
    events: Vec<molang_particle_event>,
    problems: Arena,
}

impl Handle for molang_particles {
    const NAME: &str = "molang_particles";
    const TAG: [u8; 8] = *b"mo:parti";

    fn is_running(&self) -> bool {
        self.enter().is_err()
    }
}

impl molang_particles {
    #[inline]
    pub(super) fn enter(&self) -> Result<RefMut<'_, Scene>, Error> {
        enter::<Self, _>(&self.0)
    }
}

/// What an effect's event did. Later versions may add more kinds.
#[repr(u32)]
pub enum molang_particle_event_kind {
    /// It asks the host to play a sound.
    MOLANG_PARTICLE_EVENT_SOUND = 0,
    /// It has a line for the content log.
    MOLANG_PARTICLE_EVENT_LOG,
    /// It started another effect, which the scene plays by itself.
    MOLANG_PARTICLE_EVENT_EFFECT,
}

/// Something that an effect's event did in the last step.
#[repr(C)]
pub struct molang_particle_event {
    /// The emitter that fired it, or whose particle did.
    pub emitter: molang_emitter_id,
    pub kind: molang_particle_event_kind,
    /// Where the particle or the emitter was.
    pub position: [f32; 3],
    /// The sound's name, the line, or the effect's identifier. It is the pack's own text.
    pub name: *const c_char,
}

impl molang_particle_event {
    fn of(event: &ParticleEvent, names: &mut Names) -> Self {
        Self {
            emitter: event.emitter().id(),
            kind: match event.kind() {
                ParticleEventKind::Sound => MOLANG_PARTICLE_EVENT_SOUND,
                ParticleEventKind::Log => MOLANG_PARTICLE_EVENT_LOG,
                ParticleEventKind::Effect => MOLANG_PARTICLE_EVENT_EFFECT,
            },
            position: event.position(),
            name: names.lend(event.name()),
        }
    }
}

/// Makes an empty scene. Each effect is compiled when it is first used.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_library_particles(
    library: *const molang_library,
    particles: *mut *mut molang_particles,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(particles, error, || {
            let particles = handle(library)?.library.particles();
            let buffers = Buffers::default();
            Ok(new_handle(molang_particles(RefCell::new(Scene {
                particles,
                buffers,
            }))))
        })
    }
}

/// Chooses the random numbers. The seed is 0 at first, and one seed with the same calls gives the
/// same bits on every back end.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_particles_seed(
    particles: *mut molang_particles,
    seed: u64,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            handle(particles)?.enter()?.particles.seed(seed);
            Ok(())
        })
    }
}

/// Sets whether large effects may use the library's threads, as they may at first. Results are the
/// same either way.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_particles_set_parallel(
    particles: *mut molang_particles,
    is_parallel: bool,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let mut scene = handle(particles)?.enter()?;
            scene.particles.set_parallel(is_parallel);
            Ok(())
        })
    }
}

/// Plays every effect for some seconds. `world` may be NULL. An effect that passes a limit loses its
/// emitters and particles and is among `molang_particles_take_problems`. The rest play on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_particles_step(
    particles: *mut molang_particles,
    seconds: f32,
    world: *const molang_world,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let Scene { particles, buffers } = &mut *handle(particles)?.enter()?;
            particles.step(
                seconds,
                &mut WorldAdapter::new(world, &mut buffers.names, &mut buffers.blocks)?,
            )
        })
    }
}

/// Moves the origin of the world to this point, which is subtracted from the position of every emitter
/// and particle. Positions are floats, so do this as the camera travels, by whole blocks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_particles_shift_origin(
    particles: *mut molang_particles,
    x: f32,
    y: f32,
    z: f32,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            handle(particles)?
                .enter()?
                .particles
                .shift_origin([x, y, z]);
            Ok(())
        })
    }
}

/// Plays the same effects from other packs, or from the same ones read again. Emitters keep their ids,
/// ages and variables, and particles live on. An effect that is gone loses both, and is among
/// `molang_particles_take_problems`. All that the scene has lent ends.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_particles_reload(
    particles: *mut molang_particles,
    library: *const molang_library,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let Scene { particles, buffers } = &mut *handle(particles)?.enter()?;
            particles.reload(&handle(library)?.library);
            *buffers = Buffers::default();
            Ok(())
        })
    }
}

/// Lists what the effects' events did in the last step.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_particles_events(
    particles: *mut molang_particles,
    events: *mut *const molang_particle_event,
    count: *mut usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give_list(events, count, error, || {
            let Scene { particles, buffers } = &mut *handle(particles)?.enter()?;
            let describe = |event| molang_particle_event::of(event, &mut buffers.names);
            buffers.events.clear();
            buffers
                .events
                .extend(particles.events().iter().map(describe));
            Ok(List::of(&buffers.events))
        })
    }
}

/// Lists what has gone wrong since the last call: faults in the effects' files, and effects that were
/// stopped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_particles_take_problems(
    particles: *mut molang_particles,
    problems: *mut *const molang_problem,
    count: *mut usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give_list(problems, count, error, || {
            let Scene { particles, buffers } = &mut *handle(particles)?.enter()?;
            let taken = particles.take_problems();
            Ok(molang_problem::lend(&taken, buffers.problems.reset()))
        })
    }
}

/// Tells how many particles are alive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_particles_count(
    particles: *mut molang_particles,
    count: *mut usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(count, error, || {
            Ok(handle(particles)?.enter()?.particles.count())
        })
    }
}

/// Tells whether every effect has last run as vector loops. One that uses an array, a struct as a
/// whole or a long loop goes a particle at a time, which is many times slower.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_particles_is_vectorised(
    particles: *mut molang_particles,
    is_vectorised: *mut bool,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(is_vectorised, error, || {
            Ok(handle(particles)?.enter()?.particles.is_vectorised())
        })
    }
}

/// Frees a scene, unless it is running.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_particles_free(particles: *mut molang_particles) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe { free(particles) }
}
