//! An engine's limits and bindings.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::slice;
use std::sync::{Arc, Mutex};

use super::block::{ColumnFunction, molang_column_callback};
use super::callback::{Bound, Callback, Caller, molang_callback, molang_destructor};
use super::engine::molang_engine;
use super::error::{molang_error, molang_status};
use super::pointer::{Handle, answer, free, give, handle, new_handle, one, text, variant};
use super::text::LongTexts;
use super::tree::molang_tree;
use super::value::molang_value;
use super::{lock, update};
use crate::state::Texts;
use crate::{Engine, EngineBuilder, Error, Limits, Value};
use molang_hook::*;
use molang_limit::*;

/// The limits and bindings for new engines and libraries.
///
/// Most queries need no binding: one with no arguments, or only literal ones, is a slot that the
/// host fills, which is faster. Names are written as in Molang, and `molang_engine_new` checks
/// them. A later binding replaces an earlier one or a built-in query.
///
/// Threads: any number at once.
#[derive(Default)]
pub struct molang_builder {
    pub(super) limits: Mutex<Limits>,
    #[cfg(feature = "play")]
    pub(super) play_limits: Mutex<crate::play::Limits>,
    texts: Mutex<Option<Arc<Texts>>>,
    pub(super) bindings: Mutex<Vec<Binding>>,
}

impl Handle for molang_builder {
    const NAME: &str = "molang_builder";
    const TAG: [u8; 8] = *b"mo:build";
}

/// What an engine refuses, so that no pack can exhaust its host.
#[repr(u32)]
#[expect(dead_code, reason = "C makes the variants")]
pub enum molang_limit {
    /// The length of one source.
    MOLANG_LIMIT_SOURCE_BYTES = 0,
    /// How deep brackets nest. The default fits a 1 MiB stack, and more needs more in proportion.
    MOLANG_LIMIT_NESTING,
    /// The names that an engine knows. Each takes 4 bytes in every context.
    MOLANG_LIMIT_NAMES,
    /// The bytes of names, strings and resources that an engine keeps.
    MOLANG_LIMIT_TEXT_BYTES,
    /// The size of a program that becomes native code. A larger one is interpreted.
    MOLANG_LIMIT_NATIVE_INSTRUCTIONS,
    /// The modules of native code in the whole process. Later programs are interpreted.
    MOLANG_LIMIT_CODE_MODULES,
    /// The work of one evaluation, in units of about one cheap instruction.
    MOLANG_LIMIT_WORK,
    /// How deep structs and arrays nest.
    MOLANG_LIMIT_STRUCT_DEPTH,
    /// The values in one struct or array, and in all that a context keeps outside its slots.
    MOLANG_LIMIT_STORED_VALUES,
}

/// A question that an engine has for its host.
#[repr(u32)]
#[derive(Clone, Copy)]
#[expect(dead_code, reason = "C makes the variants")]
pub enum molang_hook {
    /// Receives the argument of `query.log` and `query.debug_output`.
    MOLANG_HOOK_LOG = 0,
    /// Answers with a number other than 0 if `entity` is alive. Without it, every entity is.
    MOLANG_HOOK_ENTITY_IS_ALIVE,
    /// Answers `entity->variable.name`. See `molang_result_set_public`.
    MOLANG_HOOK_ENTITY_VARIABLE,
    /// Answers `entity->query.name(arguments)`.
    MOLANG_HOOK_ENTITY_QUERY,
}

/// Kept as data, since an `EngineBuilder` makes only one engine.
#[derive(Clone)]
pub(super) enum Binding {
    Constant(String, Value),
    Function(String, Arc<Callback>),
    Pure(String, Arc<Callback>),
    Columns(String, Arc<Callback<ColumnFunction>>),
    Hook(molang_hook, Arc<Callback>),
}

impl Binding {
    fn add_to(
        self,
        builder: EngineBuilder<Caller>,
        long_texts: &Arc<LongTexts>,
    ) -> EngineBuilder<Caller> {
        let bind = |callback| Bound {
            callback,
            long_texts: long_texts.clone(),
        };
        match self {
            Self::Constant(name, value) => builder.constant(&name, value),
            Self::Function(name, callback) => {
                let callback = bind(callback);
                builder.function(&name, move |caller, values| callback.call(*caller, values))
            }
            Self::Pure(name, callback) => {
                let callback = bind(callback);
                builder.pure_function(&name, move |values| {
                    callback.call(Caller::default(), values)
                })
            }
            Self::Columns(name, callback) => {
                let long_texts = long_texts.clone();
                let callback = Bound {
                    callback,
                    long_texts,
                };
                builder.column_function(&name, move |caller, arguments, results| {
                    callback.call_block(*caller, arguments, results);
                })
            }
            Self::Hook(hook, callback) => add_hook(builder, hook, bind(callback)),
        }
    }
}

fn add_hook(
    builder: EngineBuilder<Caller>,
    hook: molang_hook,
    callback: Bound,
) -> EngineBuilder<Caller> {
    match hook {
        MOLANG_HOOK_LOG => {
            builder.log(move |caller, value| drop(callback.call(*caller, slice::from_ref(value))))
        }
        MOLANG_HOOK_ENTITY_IS_ALIVE => builder.entity_is_alive(move |caller, entity| {
            callback.call_about(*caller, entity, "", &[]).number() != 0.0
        }),
        MOLANG_HOOK_ENTITY_VARIABLE => builder.entity_variable(move |caller, entity, name| {
            callback.call_about(*caller, entity, name, &[])
        }),
        MOLANG_HOOK_ENTITY_QUERY => builder.entity_query(move |caller, entity, name, values| {
            callback.call_about(*caller, entity, name, values)
        }),
    }
}

impl molang_builder {
    pub(super) fn build(&self, long_texts: &Arc<LongTexts>) -> Result<Engine<Caller>, Error> {
        let mut builder = Engine::builder().limits(lock(&self.limits).clone());
        builder.texts = lock(&self.texts).clone();
        let bindings = lock(&self.bindings).clone();
        let add = |builder, binding: Binding| binding.add_to(builder, long_texts);
        bindings.into_iter().fold(builder, add).build()
    }

    fn bind(&self, binding: Binding) -> Result<(), Error> {
        lock(&self.bindings).push(binding);
        Ok(())
    }

    fn limit(&self, limit: molang_limit, value: usize) -> Result<(), Error> {
        let set: fn(Limits, usize) -> Limits = match limit {
            MOLANG_LIMIT_SOURCE_BYTES => Limits::source_bytes,
            MOLANG_LIMIT_NESTING => Limits::nesting,
            MOLANG_LIMIT_NAMES => Limits::names,
            MOLANG_LIMIT_TEXT_BYTES => Limits::text_bytes,
            MOLANG_LIMIT_NATIVE_INSTRUCTIONS => Limits::native_instructions,
            MOLANG_LIMIT_CODE_MODULES => Limits::code_modules,
            MOLANG_LIMIT_WORK => Limits::work,
            MOLANG_LIMIT_STRUCT_DEPTH => Limits::struct_depth,
            MOLANG_LIMIT_STORED_VALUES => Limits::stored_values,
        };
        update(&self.limits, |limits| Ok(set(limits, value)))
    }
}

/// Makes a builder with the default limits and no bindings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_builder_new(
    builder: *mut *mut molang_builder,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe { give(builder, error, || Ok(new_handle(molang_builder::default()))) }
}

/// Changes a limit. The defaults are far above real content.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_builder_limit(
    builder: *mut molang_builder,
    limit: MaybeUninit<molang_limit>,
    value: usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let limit = variant(limit, MOLANG_LIMIT_STORED_VALUES, "molang_limit")?;
            handle(builder)?.limit(limit, value)
        })
    }
}

/// Changes the limit on the bytes of all that a context keeps outside its slots.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_builder_stored_bytes(
    builder: *mut molang_builder,
    value: usize,
    error: *mut *mut molang_error,
) -> molang_status {
    let change = |limits: Limits| Ok(limits.stored_bytes(value));
    // SAFETY: the rules for pointers.
    unsafe { answer(error, || update(&handle(builder)?.limits, change)) }
}

/// Gives new engines the strings and resources of `engine`, so that a cell means the same to each.
/// All that they share counts against each one's `MOLANG_LIMIT_TEXT_BYTES`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_builder_share_strings(
    builder: *mut molang_builder,
    engine: *const molang_engine,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            *lock(&handle(builder)?.texts) = Some(handle(engine)?.engine.registry.texts.clone());
            Ok(())
        })
    }
}

/// Defines a constant, or bakes an input such as `query.is_baby` to one, so that what depends on
/// it is folded away.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_builder_constant(
    builder: *mut molang_builder,
    name: *const c_char,
    value: molang_value,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let name = text(name, "the name")?;
            handle(builder)?.bind(Binding::Constant(name.into(), value.read()?))
        })
    }
}

/// Like `molang_builder_constant`, for a struct or an array too. The tree is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_builder_constant_tree(
    builder: *mut molang_builder,
    name: *const c_char,
    tree: *const molang_tree,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let (name, value) = (text(name, "the name")?, one(tree, "`tree`")?.read()?);
            handle(builder)?.bind(Binding::Constant(name.into(), value))
        })
    }
}

/// Binds a function. It is called once for each use that is reached, in source order, with
/// however many arguments the source gives. A use with literal arguments still has a slot, which
/// answers in the function's place while it is set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_builder_function(
    builder: *mut molang_builder,
    name: *const c_char,
    callback: molang_callback,
    user_data: *mut c_void,
    destructor: molang_destructor,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let callback: Arc<Callback> = Callback::new(callback, user_data, destructor)?.into();
            handle(builder)?.bind(Binding::Function(text(name, "the name")?.into(), callback))
        })
    }
}

/// Binds a function whose answer depends on its arguments alone. It may run while compiling, on
/// the library's own threads, and more or less often than the source says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_builder_pure_function(
    builder: *mut molang_builder,
    name: *const c_char,
    callback: molang_callback,
    user_data: *mut c_void,
    destructor: molang_destructor,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let callback: Arc<Callback> = Callback::new(callback, user_data, destructor)?.into();
            handle(builder)?.bind(Binding::Pure(text(name, "the name")?.into(), callback))
        })
    }
}

/// Binds a function that answers for many rows at once, with a number for each. A batch calls it
/// once for those rows of a block that reach the call, and a single evaluation with one row. It may
/// run more or less often than the source says, so it should only look things up.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_builder_column_function(
    builder: *mut molang_builder,
    name: *const c_char,
    callback: molang_column_callback,
    user_data: *mut c_void,
    destructor: molang_destructor,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let callback = Arc::new(Callback::new(callback, user_data, destructor)?);
            handle(builder)?.bind(Binding::Columns(text(name, "the name")?.into(), callback))
        })
    }
}

/// Binds a hook.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_builder_hook(
    builder: *mut molang_builder,
    hook: MaybeUninit<molang_hook>,
    callback: molang_callback,
    user_data: *mut c_void,
    destructor: molang_destructor,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let callback: Arc<Callback> = Callback::new(callback, user_data, destructor)?.into();
            let hook = variant(hook, MOLANG_HOOK_ENTITY_QUERY, "molang_hook")?;
            handle(builder)?.bind(Binding::Hook(hook, callback))
        })
    }
}

/// Frees a builder.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_builder_free(builder: *mut molang_builder) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe { free(builder) }
}
