//! A library's textures and other files.

use std::ffi::c_char;

use super::bytes::molang_bytes;
use super::library::{Buffers, molang_library};
use crate::base::diagnostic::quoted;
use crate::capi::error::{misuse, molang_error, molang_status};
use crate::capi::pointer::{give, give_list, handle, new_handle, text};
use crate::pack::Problem;
use crate::{Error, ErrorKind};

/// A JSON or Molang file of a library's packs.
#[repr(C)]
pub struct molang_json_file {
    /// Inside its pack, such as `sounds/sound_definitions.json`.
    pub path: *const c_char,
    /// A number that the files of one pack share, and that is larger for a later pack.
    pub pack: usize,
    /// UTF-8, with no NUL at the end. JSON may have comments and trailing commas.
    pub data: *const u8,
    pub size: usize,
}

fn unreadable(problem: Problem) -> Error {
    let kind = problem
        .limit()
        .map_or(ErrorKind::Usage, |_| ErrorKind::Limit);
    let (file, cause) = (problem.file(), problem.diagnostic().message());
    Error::new(kind, format!("{file}: {cause}"))
}

/// Finds the file for a texture, which packs name without its ending: `textures/moth.png` for
/// `textures/moth`. The path is NULL if no pack has it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_library_texture(
    library: *const molang_library,
    name: *const c_char,
    path: *mut *const c_char,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(path, error, || {
            let it = handle(library)?;
            let path = it.library.stack().texture(text(name, "the name")?);
            Ok(it.buffers().names.lend_or_null(path))
        })
    }
}

/// Reads a file that is neither JSON nor Molang, such as a texture, from the last pack that has it.
/// The case of letters does not matter. The host decodes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_library_read(
    library: *const molang_library,
    path: *const c_char,
    bytes: *mut *mut molang_bytes,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(bytes, error, || {
            let path = text(path, "the path")?;
            let absent = || misuse(format!("no pack holds the file {}", quoted(path)));
            let read = handle(library)?
                .library
                .stack()
                .read(path)
                .ok_or_else(absent)?;
            Ok(new_handle(molang_bytes(read.map_err(unreadable)?)))
        })
    }
}

/// Lists the JSON and Molang files in the order in which they were read, for what the host reads itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_library_json_files(
    library: *const molang_library,
    files: *mut *const molang_json_file,
    count: *mut usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give_list(files, count, error, || {
            let it = handle(library)?;
            let Buffers { files, arena, .. } = &mut *it.buffers();
            Ok(*files.get_or_insert_with(|| {
                arena.list(it.library.stack().files(), |arena, file| molang_json_file {
                    path: arena.text(file.path()),
                    pack: file.pack(),
                    data: file.text().as_ptr(),
                    size: file.text().len(),
                })
            }))
        })
    }
}
