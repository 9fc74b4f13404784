//! The limits of the pack reader and of the players.

use std::mem::MaybeUninit;

use super::stack::molang_stack;
use crate::capi::builder::molang_builder;
use crate::capi::error::{molang_error, molang_status};
use crate::capi::pointer::{answer, handle, variant};
use crate::capi::{lock, update};
use crate::{pack, play};
use molang_pack_limit::*;
use molang_play_limit::*;

/// What the pack reader refuses. docs/packs.md has the defaults.
#[repr(u32)]
#[expect(dead_code, reason = "C makes the variants")]
pub enum molang_pack_limit {
    /// The size of one file that is no archive.
    MOLANG_PACK_LIMIT_FILE_BYTES = 0,
    /// How deep JSON nests. At most 256.
    MOLANG_PACK_LIMIT_JSON_DEPTH,
    /// The JSON, Molang and inner archives that are unpacked from one archive.
    MOLANG_PACK_LIMIT_UNPACKED_BYTES,
    /// How deep archives nest. At most 64.
    MOLANG_PACK_LIMIT_ARCHIVE_DEPTH,
    /// The symbolic links that are followed on the way to a file.
    MOLANG_PACK_LIMIT_LINK_DEPTH,
    /// The memory taken by the files that are kept.
    MOLANG_PACK_LIMIT_MEMORY_BYTES,
}

/// What a player refuses. The defaults are far above real content.
#[repr(u32)]
#[expect(dead_code, reason = "C makes the variants")]
pub enum molang_play_limit {
    /// The instructions that one entity type or effect compiles to.
    MOLANG_PLAY_LIMIT_INSTRUCTIONS = 0,
    /// The bones of one entity type, over all its geometries.
    MOLANG_PLAY_LIMIT_BONES,
    /// The faces of one entity type, over all its geometries.
    MOLANG_PLAY_LIMIT_FACES,
    /// The animations and controllers of one entity type.
    MOLANG_PLAY_LIMIT_ANIMATIONS,
    /// How deep animation controllers nest.
    MOLANG_PLAY_LIMIT_CONTROLLER_DEPTH,
    /// The events that one entity's clips set off in one step.
    MOLANG_PLAY_LIMIT_ENTITY_EVENTS,
    /// The work of one step for each entity, in the units of `MOLANG_LIMIT_WORK`.
    MOLANG_PLAY_LIMIT_ENTITY_WORK,
    /// The emitters of one effect.
    MOLANG_PLAY_LIMIT_EMITTERS,
    /// The particles of one effect.
    MOLANG_PLAY_LIMIT_PARTICLES,
    /// The 32-bit values that a scene's emitters, particles and instances hold.
    MOLANG_PLAY_LIMIT_PARTICLE_VALUES,
    /// The work of one step or one drawing of a scene's particles.
    MOLANG_PLAY_LIMIT_PARTICLE_WORK,
    /// The instructions of all the types and effects of one library.
    MOLANG_PLAY_LIMIT_LIBRARY_INSTRUCTIONS,
    /// The same for each byte of the files that hold definitions, beyond the first 2^21.
    MOLANG_PLAY_LIMIT_INSTRUCTIONS_PER_BYTE,
    /// The 32-bit values that each entity keeps.
    MOLANG_PLAY_LIMIT_ENTITY_VALUES,
}

impl molang_pack_limit {
    fn set(self, limits: pack::Limits, value: u64) -> pack::Limits {
        let capped = |most: u32| value.min(most.into());
        match self {
            MOLANG_PACK_LIMIT_FILE_BYTES => limits.file_bytes(value),
            MOLANG_PACK_LIMIT_JSON_DEPTH => limits.json_depth(capped(u16::MAX.into()) as u16),
            MOLANG_PACK_LIMIT_UNPACKED_BYTES => limits.unpacked_bytes(value),
            MOLANG_PACK_LIMIT_ARCHIVE_DEPTH => limits.archive_depth(capped(u8::MAX.into()) as u8),
            MOLANG_PACK_LIMIT_LINK_DEPTH => limits.link_depth(capped(u32::MAX) as u32),
            MOLANG_PACK_LIMIT_MEMORY_BYTES => limits.memory_bytes(value),
        }
    }
}

impl molang_play_limit {
    fn set(self, limits: play::Limits, value: usize) -> play::Limits {
        match self {
            MOLANG_PLAY_LIMIT_INSTRUCTIONS => limits.instructions(value),
            MOLANG_PLAY_LIMIT_BONES => limits.bones(value),
            MOLANG_PLAY_LIMIT_FACES => limits.faces(value),
            MOLANG_PLAY_LIMIT_ANIMATIONS => limits.animations(value),
            MOLANG_PLAY_LIMIT_CONTROLLER_DEPTH => limits.controller_depth(value),
            MOLANG_PLAY_LIMIT_ENTITY_EVENTS => limits.entity_events(value),
            MOLANG_PLAY_LIMIT_ENTITY_WORK => limits.entity_work(value),
            MOLANG_PLAY_LIMIT_EMITTERS => limits.emitters(value),
            MOLANG_PLAY_LIMIT_PARTICLES => limits.particles(value),
            MOLANG_PLAY_LIMIT_PARTICLE_VALUES => limits.particle_values(value),
            MOLANG_PLAY_LIMIT_PARTICLE_WORK => limits.particle_work(value),
            MOLANG_PLAY_LIMIT_LIBRARY_INSTRUCTIONS => limits.library_instructions(value),
            MOLANG_PLAY_LIMIT_INSTRUCTIONS_PER_BYTE => limits.instructions_per_byte(value),
            MOLANG_PLAY_LIMIT_ENTITY_VALUES => limits.entity_values(value),
        }
    }
}

/// Changes a limit for all that is read from now on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_stack_limit(
    stack: *mut molang_stack,
    limit: MaybeUninit<molang_pack_limit>,
    value: u64,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let limit = variant(limit, MOLANG_PACK_LIMIT_MEMORY_BYTES, "molang_pack_limit")?;
            let mut stack = lock(&handle(stack)?.0);
            stack.limits = limit.set(stack.limits.clone(), value);
            Ok(())
        })
    }
}

/// Changes a limit for new libraries.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_builder_play_limit(
    builder: *mut molang_builder,
    limit: MaybeUninit<molang_play_limit>,
    value: usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let limit = variant(limit, MOLANG_PLAY_LIMIT_ENTITY_VALUES, "molang_play_limit")?;
            update(&handle(builder)?.play_limits, |it| Ok(limit.set(it, value)))
        })
    }
}
