//! What a step sets off outside an entity.

use std::ffi::c_char;

use super::herd::{HerdState, molang_entity_id, molang_herd};
use super::names::Names;
use crate::capi::arena::List;
use crate::capi::error::{molang_error, molang_status};
use crate::capi::pointer::{give_list, handle};
use crate::play::{EntityEvent, EntityEventKind};
use molang_entity_event_kind::*;

/// What an entity's event asks of the host. Later versions may add more kinds.
#[repr(u32)]
pub enum molang_entity_event_kind {
    /// Play a sound.
    MOLANG_ENTITY_EVENT_SOUND = 0,
    /// Start a particle effect, as `molang_particles_follow` does.
    MOLANG_ENTITY_EVENT_PARTICLE,
    /// Stop the effect that this entity started from the same `source`.
    MOLANG_ENTITY_EVENT_STOP_PARTICLE,
    /// Run a `/command` or an `@s event`.
    MOLANG_ENTITY_EVENT_COMMAND,
}

/// A sound, a particle effect or a command of the last step.
#[repr(C)]
pub struct molang_entity_event {
    pub entity: molang_entity_id,
    pub kind: molang_entity_event_kind,
    /// A number for the place in the type's files that it comes from.
    pub source: u32,
    /// The full identifier of the sound or effect, or the command's text.
    pub name: *const c_char,
    /// Where it happens, or NULL for the entity's origin.
    pub locator: *const c_char,
    /// The `pre_effect_script`, or NULL.
    pub script: *const c_char,
    /// Whether it moves with the entity.
    pub is_bound: bool,
}

impl molang_entity_event_kind {
    pub(super) fn of(kind: EntityEventKind) -> Self {
        match kind {
            EntityEventKind::Sound => MOLANG_ENTITY_EVENT_SOUND,
            EntityEventKind::Particle => MOLANG_ENTITY_EVENT_PARTICLE,
            EntityEventKind::StopParticle => MOLANG_ENTITY_EVENT_STOP_PARTICLE,
            EntityEventKind::Command => MOLANG_ENTITY_EVENT_COMMAND,
        }
    }
}

impl molang_entity_event {
    fn of(event: EntityEvent, names: &mut Names) -> Self {
        Self {
            entity: event.entity().id(),
            kind: molang_entity_event_kind::of(event.kind()),
            source: event.source(),
            name: names.lend(event.name()),
            locator: names.lend_or_null(event.locator()),
            script: names.lend_or_null(event.script().map(|it| it.text())),
            is_bound: event.is_bound(),
        }
    }
}

/// Lists the events of the last step. Those of one entity are in order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_herd_events(
    herd: *mut molang_herd,
    events: *mut *const molang_entity_event,
    count: *mut usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give_list(events, count, error, || {
            let HerdState { herd, buffers } = &mut *handle(herd)?.enter()?;
            let describe = |event| molang_entity_event::of(event, &mut buffers.names);
            buffers.events.clear();
            buffers.events.extend(herd.events().map(describe));
            Ok(List::of(&buffers.events))
        })
    }
}
