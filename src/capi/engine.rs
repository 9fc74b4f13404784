//! Engines, and their slots and cells.

use std::collections::HashSet;
use std::ffi::{CString, c_char};
use std::sync::{Arc, Mutex};

use super::bits::{forged_cell, molang_cell, molang_slot, slot_of};
use super::builder::molang_builder;
use super::callback::Caller;
use super::error::{molang_error, molang_status};
use super::lock;
use super::pointer::{Handle, free, give, handle, new_handle, optional, text};
use super::text::{LongTexts, c_string};
use super::value::molang_value;
use crate::{Cell, Engine, Error};

/// Compiles Molang, and gives its programs and contexts one set of names, bindings and limits.
/// Make one for each entity type or effect: every context has room for all of its engine's names.
///
/// Threads: any number at once.
pub struct molang_engine {
    pub(super) engine: Engine<Caller>,
    pub(super) long_texts: Arc<LongTexts>,
    /// The names and strings that C has asked for. The engine's limits bound them.
    texts: Mutex<HashSet<CString>>,
}

impl Handle for molang_engine {
    const NAME: &str = "molang_engine";
    const TAG: [u8; 8] = *b"mo:engin";
}

impl molang_engine {
    fn lend(&self, text: &str) -> *const c_char {
        let text = c_string(text);
        let mut texts = lock(&self.texts);
        texts.insert(text.clone());
        texts.get(&text).map_or(c"".as_ptr(), |kept| kept.as_ptr())
    }

    fn name(&self, slot: molang_slot) -> Result<*const c_char, Error> {
        let slot = slot_of(&self.engine.registry, slot)?;
        Ok(self.lend(&self.engine.name(slot).unwrap_or_default()))
    }

    fn value(&self, cell: Cell) -> Result<molang_value, Error> {
        if !self.engine.registry.texts.knows(cell) {
            return Err(forged_cell(cell, ""));
        }
        Ok(molang_value::of(&self.engine.value(cell), |text| {
            self.lend(text)
        }))
    }
}

/// Makes an engine from a builder as it is now, or with the defaults if `builder` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_engine_new(
    builder: *const molang_builder,
    engine: *mut *mut molang_engine,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(engine, error, || {
            let long_texts = Arc::default();
            Ok(new_handle(molang_engine {
                engine: optional(builder)?
                    .unwrap_or(&Default::default())
                    .build(&long_texts)?,
                long_texts,
                texts: Mutex::default(),
            }))
        })
    }
}

/// Finds the slot for a name as Molang writes it: `v.speed`, `query.position(1)`, `this`, or
/// `c.owning_entity->v.speed`, which answers in that entity's place while it is set. Look it up once
/// and keep it. A name that is bound has no slot.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_engine_slot(
    engine: *const molang_engine,
    name: *const c_char,
    slot: *mut molang_slot,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(slot, error, || {
            Ok(handle(engine)?.engine.slot(text(name, "the name")?)?.0)
        })
    }
}

/// Gives a slot's full name, in lower case. It lasts until the engine is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_engine_name(
    engine: *const molang_engine,
    slot: molang_slot,
    name: *mut *const c_char,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe { give(name, error, || handle(engine)?.name(slot)) }
}

/// Gives the cell for a number, a string, a resource or a missing value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_engine_cell(
    engine: *const molang_engine,
    value: molang_value,
    cell: *mut molang_cell,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(cell, error, || {
            Ok(handle(engine)?.engine.cell(value.read()?)?.bits())
        })
    }
}

/// Gives the value in a cell. Its text lasts until the engine is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_engine_value(
    engine: *const molang_engine,
    cell: molang_cell,
    value: *mut molang_value,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(value, error, || {
            handle(engine)?.value(Cell::from_bits(cell))
        })
    }
}

/// Frees an engine. Its programs, groups, batches and contexts go on working.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_engine_free(engine: *mut molang_engine) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe { free(engine) }
}
