//! Gathering packs from paths and from memory.

use std::ffi::{c_char, c_void};
use std::sync::Mutex;

use crate::Error;
use crate::capi::error::{misuse_in, molang_error, molang_status};
use crate::capi::lock;
use crate::capi::pointer::{Handle, answer, array, free, give, handle, new_handle, text};
use crate::pack::Stack;

/// Packs for a new library, of which a later one overrides an earlier. `molang_library_open` needs
/// none, if all the packs are on disk and the default limits will do.
///
/// Threads: any number at once.
#[derive(Default)]
pub struct molang_stack(pub(super) Mutex<Stack>);

impl Handle for molang_stack {
    const NAME: &str = "molang_stack";
    const TAG: [u8; 8] = *b"mo:stack";
}

/// A file in memory.
#[repr(C)]
pub struct molang_file {
    /// With `/` between folders, such as `entity/moth.json`.
    pub path: *const c_char,
    pub data: *const c_void,
    pub size: usize,
}

impl molang_file {
    unsafe fn read(&self) -> Result<(&str, &[u8]), Error> {
        // SAFETY: the rules for pointers, which the caller passes on.
        unsafe {
            let data = array(self.data.cast(), self.size, "its data")?;
            Ok((text(self.path, "its path")?, data))
        }
    }
}

/// Makes a stack with no packs, and the default limits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_stack_new(
    stack: *mut *mut molang_stack,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe { give(stack, error, || Ok(new_handle(molang_stack::default()))) }
}

/// Chooses the subpack of the packs that are added from now on, by its folder or its name. With NULL,
/// as at first, it is the one with the highest tier.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_stack_set_subpack(
    stack: *mut molang_stack,
    name: *const c_char,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let name = (!name.is_null())
                .then(|| text(name, "the name"))
                .transpose()?;
            lock(&handle(stack)?.0).set_subpack(name);
            Ok(())
        })
    }
}

/// Adds a folder, an archive or one file. It fails only if there is nothing at `path`: other faults
/// are among `molang_library_problems`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_stack_add_path(
    stack: *mut molang_stack,
    path: *const c_char,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            lock(&handle(stack)?.0).add_path(text(path, "the path")?)
        })
    }
}

/// Adds an archive or one file from memory, whichever the end of `name` says that it is. The bytes
/// are copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_stack_add_bytes(
    stack: *mut molang_stack,
    name: *const c_char,
    data: *const c_void,
    size: usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let bytes: &[u8] = array(data.cast(), size, "`data`")?;
            lock(&handle(stack)?.0).add_bytes(text(name, "the name")?, bytes);
            Ok(())
        })
    }
}

/// Adds a folder from memory. The files are copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_stack_add_files(
    stack: *mut molang_stack,
    files: *const molang_file,
    count: usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let files = array(files, count, "`files`")?.iter().enumerate();
            let files =
                files.map(|(at, it)| it.read().map_err(|error| misuse_in("file", at, &error)));
            let files: Vec<_> = files.collect::<Result<_, Error>>()?;
            lock(&handle(stack)?.0).add_files(files);
            Ok(())
        })
    }
}

/// Frees a stack. Its libraries go on working.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_stack_free(stack: *mut molang_stack) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe { free(stack) }
}
