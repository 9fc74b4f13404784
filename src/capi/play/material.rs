//! How to draw with a material.

use std::ffi::c_char;

use super::drawing::molang_blending::{self, *};
use super::library::molang_library;
use crate::capi::error::{molang_error, molang_status};
use crate::capi::pointer::{give, handle, text};
use crate::pack::Material;

/// The flags of one of a pack's materials, or one of the game's.
#[repr(C)]
#[derive(Default)]
pub struct molang_material {
    pub blending: molang_blending,
    /// Whether transparent texels are not drawn. One that is blended may be so too.
    pub is_cut_out: bool,
    /// Whether a face is drawn from behind too.
    pub is_two_sided: bool,
    /// Whether it hides what is drawn behind it later.
    pub writes_depth: bool,
    /// Whether a texel glows as its alpha falls. If it is cut out too, only a texel that is 0 in all four
    /// channels is transparent.
    pub is_emissive: bool,
    /// Whether a texel's alpha says how much of the entity's tint it takes.
    pub masks_tint: bool,
    /// Whether it takes the overlay colour.
    pub takes_overlay: bool,
    /// Whether a draw's later textures lie over its first, as a horse's markings do.
    pub is_layered: bool,
}

impl molang_material {
    pub(super) fn of(material: Material) -> Self {
        Self {
            blending: match material {
                it if it.is_additive() => MOLANG_BLENDING_ADD,
                it if it.is_blended() => MOLANG_BLENDING_BLEND,
                it if it.is_cut_out() => MOLANG_BLENDING_CUT_OUT,
                _ => MOLANG_BLENDING_OPAQUE,
            },
            is_cut_out: material.is_cut_out(),
            is_two_sided: material.is_two_sided(),
            writes_depth: material.writes_depth(),
            is_emissive: material.is_emissive(),
            masks_tint: material.masks_tint(),
            takes_overlay: material.takes_overlay(),
            is_layered: material.is_layered(),
        }
    }
}

/// Gives a material's flags by its name. One that nobody defines is cut out and two-sided, as most mobs are.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_library_material(
    library: *const molang_library,
    name: *const c_char,
    material: *mut molang_material,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(material, error, || {
            let found = handle(library)?
                .library
                .stack()
                .material(text(name, "the name")?);
            Ok(molang_material::of(found.unwrap_or_default()))
        })
    }
}
