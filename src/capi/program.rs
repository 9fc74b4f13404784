//! Compiling and evaluating single sources.

use std::ffi::{c_char, c_void};

use super::callback::Caller;
use super::context::molang_context;
use super::engine::molang_engine;
use super::error::{molang_error, molang_status};
use super::info::{LazyInfo, molang_info};
use super::options::molang_options;
use super::pointer::{Handle, free, give, handle, new_handle, optional, text};
use super::tree::molang_tree;
use super::value::molang_value;
use crate::{Context, Options, Program};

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

pub(super) fn new_program(program: Program<Caller>) -> *mut molang_program {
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
            let source = text(source, "the source")?;
            Ok(new_program(
                handle(engine)?.engine.compile_with(source, &options)?,
            ))
        })
    }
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

/// Like `molang_program_eval_value`, with the result's members or elements.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_program_eval_tree(
    program: *const molang_program,
    context: *mut molang_context,
    state: *mut c_void,
    tree: *mut *const molang_tree,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(tree, error, || {
            let program = &handle(program)?.program;
            handle(context)?.lend_tree(|it| program.eval_value_with(it, &mut Caller::with(state)))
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
