//! Values as C sees them.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::Arc;

use super::error::{misuse, misuse_in};
use super::pointer::{array, text, variant};
use crate::{Error, Value};
use molang_kind::*;

/// What a `molang_value` holds. Later versions may add more kinds.
#[repr(u32)]
#[derive(Clone, Copy)]
pub enum molang_kind {
    /// No value: it reads as 0, and `??` passes over it.
    MOLANG_KIND_MISSING = 0,
    MOLANG_KIND_NUMBER,
    MOLANG_KIND_STRING,
    /// A geometry, a material or a texture.
    MOLANG_KIND_RESOURCE,
    MOLANG_KIND_ENTITY,
    /// Its elements are in a `molang_tree`. A value alone cannot carry one into the library.
    MOLANG_KIND_ARRAY,
    /// The same holds for its members, each of which also has a slot of its own, such as `v.pos.x`.
    MOLANG_KIND_STRUCT,
}

/// A value of any kind. Fields that its kind does not use are zero, and all zeroes is missing.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct molang_value {
    pub kind: MaybeUninit<molang_kind>,
    /// NaN and infinity become 0 on their way in.
    pub number: f32,
    /// Whatever number the host knows the entity by.
    pub entity: u64,
    /// A string, or a resource's full name, which the library gives in lower case.
    pub text: *const c_char,
}

impl Default for molang_value {
    fn default() -> Self {
        Self::of_kind(MOLANG_KIND_MISSING)
    }
}

impl molang_value {
    pub(super) fn of_kind(kind: molang_kind) -> Self {
        Self {
            kind: MaybeUninit::new(kind),
            number: 0.0,
            entity: 0,
            text: ptr::null(),
        }
    }

    /// `keep` stores the text, if there is any, for as long as C may read it.
    pub(super) fn of(value: &Value, keep: impl FnOnce(&Arc<str>) -> *const c_char) -> Self {
        match value {
            Value::Missing => Self::default(),
            Value::Number(_) => molang_number(value.number()),
            Value::String(text) => molang_string(keep(text)),
            Value::Resource(name) => molang_resource(keep(name)),
            Value::Entity(entity) => molang_entity(*entity),
            Value::Array(_) => Self::of_kind(MOLANG_KIND_ARRAY),
            Value::Struct(_) => Self::of_kind(MOLANG_KIND_STRUCT),
        }
    }

    pub(super) unsafe fn read(self) -> Result<Value, Error> {
        // SAFETY: the rules for pointers, which the caller passes on.
        unsafe {
            match variant(self.kind, MOLANG_KIND_STRUCT, "molang_kind")? {
                MOLANG_KIND_MISSING => Ok(Value::Missing),
                MOLANG_KIND_NUMBER => Ok(Value::from(self.number)),
                MOLANG_KIND_STRING => text(self.text, "the string").map(Value::from),
                MOLANG_KIND_RESOURCE => text(self.text, "the resource").map(Value::resource),
                MOLANG_KIND_ENTITY => Ok(Value::Entity(self.entity)),
                MOLANG_KIND_ARRAY | MOLANG_KIND_STRUCT => Err(misuse(
                    "a `molang_value` cannot carry an array or a struct into the library: use a `molang_tree`",
                )),
            }
        }
    }

    pub(super) unsafe fn read_array(elements: *const Self, count: usize) -> Result<Value, Error> {
        // SAFETY: the rules for pointers, which the caller passes on.
        let elements = unsafe { array(elements, count, "`elements`") }?;
        let read = |(index, element): (usize, &Self)| {
            // SAFETY: as above.
            unsafe { element.read() }.map_err(|error| misuse_in("element", index, &error))
        };
        let elements: Result<Vec<Value>, Error> = elements.iter().enumerate().map(read).collect();
        elements.map(Value::array)
    }
}

/// A number as a value.
#[unsafe(no_mangle)]
pub extern "C" fn molang_number(number: f32) -> molang_value {
    molang_value {
        number,
        ..molang_value::of_kind(MOLANG_KIND_NUMBER)
    }
}

/// A string as a value, which points to `text`.
#[unsafe(no_mangle)]
pub extern "C" fn molang_string(text: *const c_char) -> molang_value {
    molang_value {
        text,
        ..molang_value::of_kind(MOLANG_KIND_STRING)
    }
}

/// A resource such as `texture.default` as a value, which points to `name`.
#[unsafe(no_mangle)]
pub extern "C" fn molang_resource(name: *const c_char) -> molang_value {
    molang_value {
        text: name,
        ..molang_value::of_kind(MOLANG_KIND_RESOURCE)
    }
}

/// A reference to an entity as a value, for the left of `->`.
#[unsafe(no_mangle)]
pub extern "C" fn molang_entity(entity: u64) -> molang_value {
    molang_value {
        entity,
        ..molang_value::of_kind(MOLANG_KIND_ENTITY)
    }
}
