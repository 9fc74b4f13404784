//! The variables and inputs of one entity.

use std::cell::{RefCell, RefMut};
use std::sync::Arc;

use super::arena::Arena;
use super::bits::{molang_slot, slot_in};
use super::engine::molang_engine;
use super::error::{molang_error, molang_status};
use super::pointer::{Handle, answer, enter, free, give, give_list, handle, new_handle, one};
use super::text::{LongTexts, TextBuffer};
use super::tree::molang_tree;
use super::value::molang_value;
use crate::{Context, Error, Slot, Value};

/// The variables and inputs of one entity: all that lasts from one evaluation to the next. Any
/// program of its engine can run on it, including those compiled later.
///
/// The text of a value that comes from a context lasts until the next value does, a tree until the
/// next tree, and a list of variables until the next list.
///
/// Threads: one at a time, even to read.
pub struct molang_context {
    context: RefCell<Context>,
    buffer: RefCell<TextBuffer>,
    tree: RefCell<Arena>,
    variables: RefCell<Arena>,
    long_texts: Arc<LongTexts>,
}

impl Handle for molang_context {
    const NAME: &str = "molang_context";
    const TAG: [u8; 8] = *b"mo:cntxt";

    fn is_running(&self) -> bool {
        self.enter().is_err()
    }
}

impl molang_context {
    fn new(context: Context, long_texts: &Arc<LongTexts>) -> Self {
        Self {
            context: RefCell::new(context),
            buffer: RefCell::default(),
            tree: RefCell::default(),
            variables: RefCell::default(),
            long_texts: long_texts.clone(),
        }
    }

    #[inline]
    pub(super) fn enter(&self) -> Result<RefMut<'_, Context>, Error> {
        enter::<Self, _>(&self.context)
    }

    /// Runs one of the library's calls that leave their error in the context.
    #[inline]
    pub(super) fn checked<T>(&self, call: impl FnOnce(&mut Context) -> T) -> Result<T, Error> {
        let mut context = self.enter()?;
        let result = call(&mut context);
        context.take_error().map_or(Ok(result), Err)
    }

    #[inline]
    fn at<T>(
        &self,
        slot: molang_slot,
        call: impl FnOnce(&mut Context, Slot) -> T,
    ) -> Result<T, Error> {
        self.checked(|context| slot_in(context, slot).map(|slot| call(context, slot)))?
    }

    /// Lends C the value that `read` gives.
    pub(super) fn lend(
        &self,
        read: impl FnOnce(&mut Context) -> Result<Value, Error>,
    ) -> Result<molang_value, Error> {
        let value = self.checked(read)??;
        Ok(molang_value::of(&value, |text| {
            let mut buffer = self.buffer.borrow_mut();
            buffer.release();
            buffer.lend(text, &self.long_texts)
        }))
    }

    /// Like [`lend`](Self::lend), with all that the value holds.
    pub(super) fn lend_tree(
        &self,
        read: impl FnOnce(&mut Context) -> Result<Value, Error>,
    ) -> Result<*const molang_tree, Error> {
        let value = self.checked(read)??;
        Ok(molang_tree::lend(&value, self.tree.borrow_mut().reset()))
    }
}

/// Makes a context with nothing set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_context_new(
    engine: *const molang_engine,
    context: *mut *mut molang_context,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(context, error, || {
            let engine = handle(engine)?;
            Ok(new_handle(molang_context::new(
                engine.engine.context(),
                &engine.long_texts,
            )))
        })
    }
}

/// Makes a copy of a context. It draws its own random numbers, unless the original was seeded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_context_clone(
    context: *mut molang_context,
    copy: *mut *mut molang_context,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(copy, error, || {
            let original = handle(context)?;
            Ok(new_handle(molang_context::new(
                original.enter()?.clone(),
                &original.long_texts,
            )))
        })
    }
}

/// Sets a number. NaN and infinity become 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_context_set(
    context: *mut molang_context,
    slot: molang_slot,
    number: f32,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            handle(context)?.at(slot, |context, slot| context.set(slot, number))
        })
    }
}

/// Reads a slot as a number, which is 0 for anything else.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_context_get(
    context: *mut molang_context,
    slot: molang_slot,
    number: *mut f32,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(number, error, || {
            handle(context)?.at(slot, |context, slot| context.get(slot))
        })
    }
}

/// Sets a value. A missing one unsets the name, with all its members.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_context_set_value(
    context: *mut molang_context,
    slot: molang_slot,
    value: molang_value,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let value = value.read()?;
            handle(context)?.at(slot, |context, slot| context.set_value(slot, value))?
        })
    }
}

/// Sets an array, such as `array.heights` or a list of entities. The elements are copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_context_set_array(
    context: *mut molang_context,
    slot: molang_slot,
    elements: *const molang_value,
    count: usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let value = molang_value::read_array(elements, count)?;
            handle(context)?.at(slot, |context, slot| context.set_value(slot, value))?
        })
    }
}

/// Reads a value of any kind.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_context_get_value(
    context: *mut molang_context,
    slot: molang_slot,
    value: *mut molang_value,
    error: *mut *mut molang_error,
) -> molang_status {
    let read = |context: &mut Context| slot_in(context, slot).and_then(|slot| context.value(slot));
    // SAFETY: the rules for pointers.
    unsafe { give(value, error, || handle(context)?.lend(read)) }
}

/// Sets a value of any kind, such as a whole struct. The tree is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_context_set_tree(
    context: *mut molang_context,
    slot: molang_slot,
    tree: *const molang_tree,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let value = one(tree, "`tree`")?.read()?;
            handle(context)?.at(slot, |context, slot| context.set_value(slot, value))?
        })
    }
}

/// Reads a value of any kind, with its members or elements.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_context_get_tree(
    context: *mut molang_context,
    slot: molang_slot,
    tree: *mut *const molang_tree,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(tree, error, || {
            handle(context)?.lend_tree(|it| slot_in(it, slot).and_then(|slot| it.value(slot)))
        })
    }
}

/// Lists every variable and input that is set, by its full name, in the order of those names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_context_variables(
    context: *mut molang_context,
    variables: *mut *const molang_tree,
    count: *mut usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give_list(variables, count, error, || {
            let context = handle(context)?;
            let all = context.enter()?.variables();
            Ok(molang_tree::lend_all(
                &all,
                context.variables.borrow_mut().reset(),
            ))
        })
    }
}

/// Shows a whole `variable.` to `molang_result_set_public`, or hides it again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_context_set_public(
    context: *mut molang_context,
    slot: molang_slot,
    is_public: bool,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            handle(context)?.at(slot, |context, slot| context.set_public(slot, is_public))?
        })
    }
}

/// Starts the random numbers afresh, as those that row `row` of a batch draws with this seed. A
/// batch that runs on the context starts at that row. Without a seed, each context draws its own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_context_seed(
    context: *mut molang_context,
    seed: u64,
    row: u32,
    error: *mut *mut molang_error,
) -> molang_status {
    let start = |context: &mut Context| {
        context.seed(seed);
        context.set_row(row);
    };
    // SAFETY: the rules for pointers.
    unsafe { answer(error, || handle(context)?.checked(start)) }
}

/// Unsets every variable and input. What is public stays so, and random numbers run on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_context_reset(
    context: *mut molang_context,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe { answer(error, || handle(context)?.checked(Context::reset)) }
}

/// Frees a context, unless it is running.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_context_free(context: *mut molang_context) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe { free(context) }
}
