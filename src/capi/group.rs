//! Many sources compiled to one function.

use std::ffi::{c_char, c_void};

use super::callback::Caller;
use super::context::molang_context;
use super::engine::molang_engine;
use super::error::{molang_error, molang_status};
use super::info::{LazyInfo, molang_info};
use super::options::molang_options;
use super::pointer::{Handle, answer, array_mut, free, give, handle, new_handle, optional, texts};
use crate::{Error, Group, Options};

/// Sources that run together, such as an animation's channels or a particle's fields, each giving
/// a number. They run in order and see earlier ones' assignments, and repeated work is done once.
///
/// Threads: any number at once, each with its own context.
pub struct molang_group {
    pub(super) group: Group<Caller>,
    info: LazyInfo,
}

impl Handle for molang_group {
    const NAME: &str = "molang_group";
    const TAG: [u8; 8] = *b"mo:group";
}

pub(super) fn new_group(group: Group<Caller>) -> *mut molang_group {
    let info = LazyInfo::default();
    new_handle(molang_group { group, info })
}

/// Compiles `count` sources into a group. `options` may be NULL. If a source is faulty,
/// `molang_error_index` tells which.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_compile_group(
    engine: *const molang_engine,
    sources: *const *const c_char,
    count: usize,
    options: *const molang_options,
    group: *mut *mut molang_group,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(group, error, || {
            let options: Options = molang_options::or_default(optional(options)?);
            let sources: Vec<&str> =
                texts(sources, count, "source")?.collect::<Result<_, Error>>()?;
            Ok(new_group(
                handle(engine)?.engine.compile_group(sources, &options)?,
            ))
        })
    }
}

/// Evaluates every source. There is one of `outputs` for each, which goes in as its `this` and
/// comes out as its result. If the evaluation hits a limit, every output is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_group_eval(
    group: *const molang_group,
    context: *mut molang_context,
    state: *mut c_void,
    outputs: *mut f32,
    count: usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            handle(group)?.group.eval_into_with(
                &mut *handle(context)?.enter()?,
                array_mut(outputs, count, "`outputs`")?,
                &mut Caller::with(state),
            )
        })
    }
}

/// Tells what a group reads and writes, and how it runs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_group_info(
    group: *const molang_group,
    info: *mut *const molang_info,
    error: *mut *mut molang_error,
) -> molang_status {
    let describe = |it: &molang_group| it.info.get(it.group.info(), it.group.outputs());
    // SAFETY: the rules for pointers.
    unsafe { give(info, error, || handle(group).map(describe)) }
}

/// Frees a group. Its batches go on working.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_group_free(group: *mut molang_group) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe { free(group) }
}
