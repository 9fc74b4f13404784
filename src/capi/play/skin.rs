//! Skins and bare models.

use std::ffi::{c_char, c_void};

use super::geometry::molang_geometry;
use super::herd::{molang_entity_id, molang_herd, new_herd};
use super::library::molang_library;
use super::problem::molang_problem;
use crate::capi::arena::{Arena, List};
use crate::capi::error::{molang_error, molang_status};
use crate::capi::pointer::{
    Handle, answer, array, free, give, give_list, handle, new_handle, optional, text,
};
use crate::play::{Entity, Skin};

/// A geometry and the name of a texture, for entities of any herd to wear, or to play as a bare model.
/// What it lends lasts until it is freed.
///
/// Threads: any number at once.
pub struct molang_skin {
    pub(super) skin: Skin,
    problems: List<molang_problem>,
    _arena: Arena,
}

impl Handle for molang_skin {
    const NAME: &str = "molang_skin";
    const TAG: [u8; 8] = *b"mo:skin ";
}

fn new_skin(skin: Skin) -> *mut molang_skin {
    let mut arena = Arena::default();
    let problems = molang_problem::lend(skin.problems(), &mut arena);
    new_handle(molang_skin {
        skin,
        problems,
        _arena: arena,
    })
}

/// Makes a skin with one of the packs' geometries. The texture is any name that you will know again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_library_skin(
    library: *const molang_library,
    geometry: *const c_char,
    texture: *const c_char,
    skin: *mut *mut molang_skin,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(skin, error, || {
            let (geometry, texture) = (
                text(geometry, "the geometry")?,
                text(texture, "the texture")?,
            );
            handle(library)?
                .library
                .skin(geometry, texture)
                .map(new_skin)
        })
    }
}

/// Makes a skin from the bytes of a geometry file, as a server sends them. `geometry` is the identifier
/// of the one to take, or NULL for the file's first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_library_read_skin(
    library: *const molang_library,
    data: *const c_void,
    size: usize,
    geometry: *const c_char,
    texture: *const c_char,
    skin: *mut *mut molang_skin,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(skin, error, || {
            let geometry = (!geometry.is_null())
                .then(|| text(geometry, "the geometry"))
                .transpose()?;
            let (file, texture) = (
                array(data.cast(), size, "`data`")?,
                text(texture, "the texture")?,
            );
            handle(library)?
                .library
                .read_skin(file, geometry, texture)
                .map(new_skin)
        })
    }
}

/// Gives its model, at the address that a look of any wearer has for it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_skin_geometry(
    skin: *const molang_skin,
    geometry: *mut *const molang_geometry,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(geometry, error, || {
            Ok(molang_geometry::lend(handle(skin)?.skin.geometry()))
        })
    }
}

/// Lists what is faulty in its geometry, and was left out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_skin_problems(
    skin: *const molang_skin,
    problems: *mut *const molang_problem,
    count: *mut usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe { give_list(problems, count, error, || Ok(handle(skin)?.problems)) }
}

/// Gives one entity a skin in place of its type's default geometry and texture, or takes it off with
/// NULL. The entity's last look and its matrices end.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_herd_set_skin(
    herd: *mut molang_herd,
    entity: molang_entity_id,
    skin: *const molang_skin,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let skin = optional(skin)?.map(|it| &it.skin);
            handle(herd)?
                .enter()?
                .herd
                .set_skin(Entity::from_id(entity), skin)
        })
    }
}

/// Makes a herd of a bare model: a geometry and a texture with no entity file. Its entities stand at
/// rest until `molang_herd_play`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_library_model(
    library: *const molang_library,
    model: *const molang_skin,
    herd: *mut *mut molang_herd,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(herd, error, || {
            handle(library)?
                .library
                .model(&handle(model)?.skin)
                .map(new_herd)
        })
    }
}

/// Frees the handle. The skin itself is freed with its last wearer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_skin_free(skin: *mut molang_skin) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe { free(skin) }
}
