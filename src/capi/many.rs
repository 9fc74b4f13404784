//! Compiling many sources or groups into one module.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::{iter, ptr};

use foldhash::HashMap;

use super::engine::molang_engine;
use super::error::{misuse_in, molang_error, molang_status};
use super::group::{molang_group, new_group};
use super::options::molang_options;
use super::pointer::{answer, array, array_mut, handle, new_handle, optional, texts};
use super::program::{molang_program, new_program};
use crate::{Error, Options};

/// One of the groups for `molang_compile_groups`.
#[repr(C)]
pub struct molang_group_sources {
    pub sources: *const *const c_char,
    pub count: usize,
    /// May be NULL.
    pub options: *const molang_options,
}

/// An array of C's that receives handles.
type Handles<'a, T> = &'a mut [MaybeUninit<*mut T>];

/// C's arrays for what is compiled and for the errors, which may be NULL.
pub(super) struct Results<'a, T> {
    compiled: Handles<'a, T>,
    errors: Handles<'a, molang_error>,
}

impl<T> Results<'_, T> {
    /// Fills both with NULL, so far as it can.
    pub unsafe fn new(
        compiled: *mut *mut T,
        errors: *mut *mut molang_error,
        count: usize,
        name: &str,
    ) -> Result<Self, Error> {
        fn nulled<T>(handles: Handles<T>) -> Handles<T> {
            handles.fill(MaybeUninit::new(ptr::null_mut()));
            handles
        }
        let wanted = if errors.is_null() { 0 } else { count };
        // SAFETY: the rules for pointers, which the caller passes on.
        unsafe {
            let errors = array_mut(errors.cast(), wanted, "`errors`").map(nulled);
            Ok(Self {
                compiled: nulled(array_mut(compiled.cast(), count, name)?),
                errors: errors?,
            })
        }
    }

    /// Gives the first failure.
    pub fn fill(self, results: impl Iterator<Item = Result<*mut T, Error>>) -> Result<(), Error> {
        let mut outcome = Ok(());
        for (index, result) in results.enumerate() {
            match result {
                Ok(handle) => _ = self.compiled[index].write(handle),
                Err(error) => {
                    if let Some(out) = self.errors.get_mut(index) {
                        out.write(new_handle(molang_error::of(&error)));
                    }
                    outcome = outcome.and(Err(error));
                }
            }
        }
        outcome
    }
}

/// One copy for each handle, since equal sources are compiled once only if they share their options.
unsafe fn copies(
    handles: impl Iterator<Item = *const molang_options>,
) -> Result<HashMap<*const molang_options, Options>, Error> {
    let mut copies = HashMap::default();
    for options in handles {
        // SAFETY: the rules for pointers, which the caller passes on.
        let given = unsafe { optional(options) }?;
        (copies.entry(options)).or_insert_with(|| molang_options::or_default(given));
    }
    Ok(copies)
}

unsafe fn compile_each(
    engine: *const molang_engine,
    (sources, count): (*const *const c_char, usize),
    options: impl Iterator<Item = *const molang_options> + Clone,
    results: Results<molang_program>,
) -> Result<(), Error> {
    // SAFETY: the rules for pointers, which the caller passes on.
    let (copies, sources, engine) = unsafe {
        let copies = copies(options.clone())?;
        let sources: Vec<_> = texts(sources, count, "source")?.collect();
        (copies, sources, &handle(engine)?.engine)
    };
    // A stand-in for each unreadable source keeps the others at their indices.
    let readable = sources
        .iter()
        .map(|source| source.as_deref().unwrap_or("0"));
    let compiled = engine.compile_each(readable.zip(options.map(|options| &copies[&options])));
    let program = |(index, (source, program)): (usize, (Result<_, Error>, Result<_, Error>))| {
        let program = source.and(program).map(new_program);
        program.map_err(|error| error.in_output(index))
    };
    results.fill(sources.into_iter().zip(compiled).enumerate().map(program))
}

/// Compiles `count` separate sources into one module of code, which is quicker to make, smaller
/// and faster to run than a module each. `options` may be NULL.
///
/// Each of `programs` receives its source's program, or NULL. Unless `errors` is NULL, each of
/// them receives its source's error, or NULL. The status and `error` tell of the first failure.
/// Whatever the status, free all that is not NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_compile_all(
    engine: *const molang_engine,
    sources: *const *const c_char,
    count: usize,
    options: *const molang_options,
    programs: *mut *mut molang_program,
    errors: *mut *mut molang_error,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let results = Results::new(programs, errors, count, "`programs`")?;
            optional(options)?;
            compile_each(
                engine,
                (sources, count),
                iter::repeat_n(options, count),
                results,
            )
        })
    }
}

/// Like `molang_compile_all`, with one of `options` for each source. Each may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_compile_each(
    engine: *const molang_engine,
    sources: *const *const c_char,
    count: usize,
    options: *const *const molang_options,
    programs: *mut *mut molang_program,
    errors: *mut *mut molang_error,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let results = Results::new(programs, errors, count, "`programs`")?;
            let options = array(options, count, "`options`")?.iter().copied();
            compile_each(engine, (sources, count), options, results)
        })
    }
}

/// Like `molang_compile_all`, for groups. Of a group's error, `molang_error_index` tells which of
/// that group's sources is faulty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_compile_groups(
    engine: *const molang_engine,
    sources: *const molang_group_sources,
    count: usize,
    groups: *mut *mut molang_group,
    errors: *mut *mut molang_error,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let results = Results::new(groups, errors, count, "`groups`")?;
            let wanted = array(sources, count, "`sources`")?;
            let copies = copies(wanted.iter().map(|group| group.options))?;
            let read = |(index, group): (usize, &molang_group_sources)| {
                let sources = texts(group.sources, group.count, "source");
                sources
                    .map_err(|error| misuse_in("group", index, &error))?
                    .collect()
            };
            let sources: Vec<Result<Vec<&str>, Error>> =
                wanted.iter().enumerate().map(read).collect();
            let readable = sources.iter().map(|sources| sources.iter().flatten());
            let options = wanted.iter().map(|group| &copies[&group.options]);
            let compiled = handle(engine)?.engine.compile_groups(readable.zip(options));
            let pairs = sources.into_iter().zip(compiled);
            results.fill(pairs.map(|(sources, group)| sources.and(group).map(new_group)))
        })
    }
}
