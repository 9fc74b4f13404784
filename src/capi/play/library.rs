//! Packs that are ready to play.

use std::ffi::c_char;
use std::sync::{Arc, Mutex, MutexGuard};

use super::files::molang_json_file;
use super::names::Names;
use super::problem::molang_problem;
use super::stack::molang_stack;
use crate::Error;
use crate::capi::arena::{Arena, List};
use crate::capi::builder::{Binding, molang_builder};
use crate::capi::callback::{Bound, Caller};
use crate::capi::error::{misuse, molang_error, molang_status};
use crate::capi::lock;
use crate::capi::options::molang_options;
use crate::capi::pointer::{Handle, free, give, give_list, handle, new_handle, optional, texts};
use crate::capi::text::LongTexts;
use crate::play::{Library, LibraryBuilder};

/// Packs that are ready to play: it makes herds of entities and scenes of particles. What it lends
/// lasts until it is freed.
///
/// Threads: any number at once.
pub struct molang_library {
    pub(super) library: Library,
    buffers: Mutex<Buffers>,
}

/// Each list is made when C first asks for it.
#[derive(Default)]
pub(super) struct Buffers {
    pub names: Names,
    pub arena: Arena,
    pub files: Option<List<molang_json_file>>,
    problems: Option<List<molang_problem>>,
    ids: [Option<List<*const c_char>>; 3],
}

impl Handle for molang_library {
    const NAME: &str = "molang_library";
    const TAG: [u8; 8] = *b"mo:libra";
}

impl molang_library {
    fn new(library: Library) -> Self {
        let buffers = Mutex::default();
        Self { library, buffers }
    }

    pub(super) fn buffers(&self) -> MutexGuard<'_, Buffers> {
        lock(&self.buffers)
    }

    fn ids<'a, I: Iterator<Item = &'a str>>(
        &'a self,
        list: usize,
        all: impl FnOnce(&'a Library) -> I,
    ) -> List<*const c_char> {
        let Buffers { ids, arena, .. } = &mut *self.buffers();
        *ids[list].get_or_insert_with(|| arena.list(all(&self.library), Arena::text))
    }
}

fn settings(builder: &molang_builder) -> Result<LibraryBuilder, Error> {
    let long_texts = Arc::<LongTexts>::default();
    let bind = |callback| Bound {
        callback,
        long_texts: long_texts.clone(),
    };
    let add = |settings: LibraryBuilder, binding| match binding {
        Binding::Constant(name, value) => Ok(settings.constant(&name, value)),
        Binding::Function(name, callback) | Binding::Pure(name, callback) => {
            let callback = bind(callback);
            Ok(settings.function(&name, move |caller, values| {
                callback.call_about(Caller::default(), caller.id(), "", values)
            }))
        }
        Binding::Columns(..) | Binding::Hook(..) => Err(misuse(
            "a library takes no hook and no function over columns",
        )),
    };
    let settings = Library::builder()
        .molang_limits(lock(&builder.limits).clone())
        .limits(lock(&builder.play_limits).clone());
    let bindings = lock(&builder.bindings).clone();
    bindings.into_iter().try_fold(settings, add)
}

/// Reads folders, archives or single files, with the default settings. Where two define one thing,
/// the later wins. It fails only if there is nothing at a path.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_library_open(
    paths: *const *const c_char,
    count: usize,
    library: *mut *mut molang_library,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(library, error, || {
            let paths: Vec<&str> = texts(paths, count, "path")?.collect::<Result<_, Error>>()?;
            Ok(new_handle(molang_library::new(Library::open(paths)?)))
        })
    }
}

/// Makes a library from a stack as it is now. `builder` and `options` may be NULL.
///
/// The builder gives limits, constants and functions, and must have no hook and no function over
/// columns. A function's `molang_call` has the entity or the emitter in `entity`, and no `state`.
/// The options give the back end and the width of vectors: the rest comes from the packs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_library_new(
    stack: *const molang_stack,
    builder: *const molang_builder,
    options: *const molang_options,
    library: *mut *mut molang_library,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(library, error, || {
            let settings = settings(optional(builder)?.unwrap_or(&Default::default()))?;
            let settings = settings.options(molang_options::or_default(optional(options)?));
            let stack = lock(&handle(stack)?.0).clone();
            Ok(new_handle(molang_library::new(settings.build(stack)?)))
        })
    }
}

/// Lists the files that could not be read, and why.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_library_problems(
    library: *const molang_library,
    problems: *mut *const molang_problem,
    count: *mut usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give_list(problems, count, error, || {
            let it = handle(library)?;
            let Buffers {
                problems, arena, ..
            } = &mut *it.buffers();
            let lend = || molang_problem::lend(it.library.stack().problems(), arena);
            Ok(*problems.get_or_insert_with(lend))
        })
    }
}

/// Lists the identifiers of the entity types.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_library_entities(
    library: *const molang_library,
    ids: *mut *const *const c_char,
    count: *mut usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give_list(ids, count, error, || {
            Ok(handle(library)?.ids(0, Library::entities))
        })
    }
}

/// Lists the identifiers of the attachables.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_library_attachables(
    library: *const molang_library,
    ids: *mut *const *const c_char,
    count: *mut usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give_list(ids, count, error, || {
            Ok(handle(library)?.ids(1, Library::attachables))
        })
    }
}

/// Lists the identifiers of the particle effects.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_library_effects(
    library: *const molang_library,
    ids: *mut *const *const c_char,
    count: *mut usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give_list(ids, count, error, || {
            Ok(handle(library)?.ids(2, Library::effects))
        })
    }
}

/// Frees a library. Its herds and scenes go on working.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_library_free(library: *mut molang_library) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe { free(library) }
}
