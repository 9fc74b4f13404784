//! Compiling and evaluating single sources.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr;

use super::callback::Caller;
use super::context::molang_context;
use super::engine::molang_engine;
use super::error::{molang_error, molang_status};
use super::info::{LazyInfo, molang_info};
use super::options::molang_options;
use super::pointer::{
    Handle, answer, array_mut, free, give, handle, new_handle, optional, text, texts,
};
use super::value::molang_value;
use crate::{Context, Engine, Error, Options, Program};

/// A compiled source.
///
/// Threads: any number at once, each with its own context.
pub struct molang_program {
    pub(super) program: Program<Caller>,
    info: LazyInfo,
}

impl Handle for molang_program {
    const NAME: &str = "molang_program";
    const TAG: [u8; 8] = *b"mo:progr";
}

fn new_program(program: Program<Caller>) -> *mut molang_program {
    new_handle(molang_program {
        program,
        info: LazyInfo::default(),
    })
}

/// Compiles a source. `options` may be NULL, for the defaults.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_compile(
    engine: *const molang_engine,
    source: *const c_char,
    options: *const molang_options,
    program: *mut *mut molang_program,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(program, error, || {
            let options: Options = molang_options::or_default(optional(options)?);
            let source: &str = text(source, "the source")?;
            Ok(new_program(
                handle(engine)?.engine.compile_with(source, &options)?,
            ))
        })
    }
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
            let wanted: usize = if errors.is_null() { 0 } else { count };
            let errors: Result<Handles<molang_error>, Error> =
                array_mut(errors.cast(), wanted, "`errors`").map(nulled);
            let programs: Handles<molang_program> =
                nulled(array_mut(programs.cast(), count, "`programs`")?);
            let options: Options = molang_options::or_default(optional(options)?);
            let sources: Vec<Result<&str, Error>> = texts(sources, count, "source")?.collect();
            compile_all(
                &handle(engine)?.engine,
                sources,
                &options,
                programs,
                errors?,
            )
        })
    }
}

/// An array of C's that receives handles.
type Handles<'a, T> = &'a mut [MaybeUninit<*mut T>];

fn nulled<T>(handles: Handles<T>) -> Handles<T> {
    handles.fill(MaybeUninit::new(ptr::null_mut()));
    handles
}

fn compile_all(
    engine: &Engine<Caller>,
    sources: Vec<Result<&str, Error>>,
    options: &Options,
    programs: Handles<molang_program>,
    errors: Handles<molang_error>,
) -> Result<(), Error> {
    // A stand-in for each unreadable source keeps the others at their indices.
    let readable = sources
        .iter()
        .map(|source| source.as_deref().unwrap_or("0"));
    let compiled: Vec<Result<Program<Caller>, Error>> = engine.compile_all(readable, options);
    let mut outcome: Result<(), Error> = Ok(());
    for (index, (source, program)) in sources.into_iter().zip(compiled).enumerate() {
        match source.and(program).map_err(|error| error.in_output(index)) {
            Ok(program) => _ = programs[index].write(new_program(program)),
            Err(error) => {
                if let Some(out) = errors.get_mut(index) {
                    out.write(new_handle(molang_error::of(&error)));
                }
                outcome = outcome.and(Err(error));
            }
        }
    }
    outcome
}

/// Evaluates to a number, which is 0 for a result of any other kind. Callbacks receive `state`,
/// which may be anything. If the evaluation hits a limit, the assignments before that stand.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_program_eval(
    program: *const molang_program,
    context: *mut molang_context,
    state: *mut c_void,
    number: *mut f32,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(number, error, || {
            let program: &Program<Caller> = &handle(program)?.program;
            handle(context)?.checked(|context| program.eval_with(context, &mut Caller::with(state)))
        })
    }
}

/// Evaluates to a value of any kind, whose text comes from the context. A missing result is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_program_eval_value(
    program: *const molang_program,
    context: *mut molang_context,
    state: *mut c_void,
    value: *mut molang_value,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(value, error, || {
            let program: &Program<Caller> = &handle(program)?.program;
            handle(context)?.lend(|context: &mut Context| {
                program.eval_value_with(context, &mut Caller::with(state))
            })
        })
    }
}

/// Tells what a program reads and writes, and how it runs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_program_info(
    program: *const molang_program,
    info: *mut *const molang_info,
    error: *mut *mut molang_error,
) -> molang_status {
    let describe = |it: &molang_program| it.info.get(it.program.info(), 1);
    // SAFETY: the rules for pointers.
    unsafe { give(info, error, || handle(program).map(describe)) }
}

/// Frees a program. Its batches go on working.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_program_free(program: *mut molang_program) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe { free(program) }
}
