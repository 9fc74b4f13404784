//! Calling C from an evaluation.

use std::cell::Cell;
use std::ffi::{c_char, c_void};
use std::ptr;
use std::sync::Arc;

use super::arguments::{Given, molang_arguments};
use super::context::molang_context;
use super::error::{misuse, molang_error, molang_status};
use super::pointer::{Handle, Tagged, answer, handle, one, text};
use super::text::{LongTexts, TextBuffer};
use super::tree::molang_tree;
use super::value::molang_value;
use crate::{Error, Host, Value};

/// What a callback is asked. It and all that it points to last until the callback returns.
/// Later versions may add fields at the end.
#[repr(C)]
pub struct molang_call<'a> {
    /// As given when the callback was bound.
    pub user_data: *mut c_void,
    /// As given to the evaluation. NULL for a pure function, and in a library.
    pub state: *mut c_void,
    pub arguments: *const molang_value,
    pub argument_count: usize,
    /// For the entity hooks, the entity. In a library, the entity or the emitter. Otherwise 0.
    pub entity: u64,
    /// For the hooks of `->`, the full name on its right, in lower case. Otherwise empty.
    pub name: *const c_char,
    /// In a batch, the row. Otherwise 0, and always for a pure function.
    pub row: u32,
    /// For `molang_arguments_tree`, which gives an argument with its members or elements.
    pub whole_arguments: *mut molang_arguments<'a>,
}

/// Takes a callback's answer, through `molang_result_set`. It lasts until the callback returns.
///
/// Threads: the callback's.
pub struct molang_result(Cell<Value>);

impl Handle for molang_result {
    const NAME: &str = "molang_result";
    const TAG: [u8; 8] = *b"mo:reslt";
}

/// A function of the host. Its answer is missing unless it sets one.
///
/// It runs on the thread that evaluates, so on several at once if they share an engine. It may
/// call the library, but the context, batch, herd or scene that is running refuses every call. It must
/// return: no exception and no `longjmp` may leave it.
pub type molang_callback =
    Option<unsafe extern "C" fn(call: *const molang_call, result: *mut molang_result)>;

/// Releases a callback's user data, or is NULL. It is called once for each binding: by whichever
/// call frees the last builder, engine, library or other handle that needs it, or at once if
/// binding fails.
pub type molang_destructor = Option<unsafe extern "C" fn(user_data: *mut c_void)>;

/// What an evaluation lends to callbacks.
#[derive(Clone, Copy, Default)]
pub(super) struct Caller {
    pub state: *mut c_void,
    pub row: u32,
}

impl Caller {
    pub(super) fn with(state: *mut c_void) -> Self {
        Self { state, row: 0 }
    }
}

impl Host for Caller {
    type State<'a> = Caller;
}

pub(super) type Function = unsafe extern "C" fn(*const molang_call, *mut molang_result);

pub(super) struct Callback<F = Function> {
    pub function: F,
    pub user_data: *mut c_void,
    destructor: molang_destructor,
}

// SAFETY: the header tells C which threads call a callback and its destructor.
unsafe impl<F: Send> Send for Callback<F> {}
// SAFETY: as above.
unsafe impl<F: Sync> Sync for Callback<F> {}

/// A thread gives back room for more arguments than this.
const KEPT_ARGUMENTS: usize = 256;

thread_local! {
    /// Room for arguments. A call takes it out, so that one nested inside finds its own.
    static SPARE: Cell<(Vec<molang_value>, TextBuffer)> = Cell::default();
}

impl<F> Callback<F> {
    /// Both functions must be safe to call with `user_data`, until the destructor has been.
    pub(super) unsafe fn new(
        function: Option<F>,
        user_data: *mut c_void,
        destructor: molang_destructor,
    ) -> Result<Self, Error> {
        let callback = |function| Callback {
            function,
            user_data,
            destructor,
        };
        function.map(callback).ok_or_else(|| {
            // Like any other that fails, this binding releases its data.
            drop(Callback {
                function: (),
                user_data,
                destructor,
            });
            misuse("the callback is NULL")
        })
    }
}

/// A callback as one engine calls it.
pub(super) struct Bound<F = Function> {
    pub callback: Arc<Callback<F>>,
    pub long_texts: Arc<LongTexts>,
}

impl Bound {
    pub(super) fn call(&self, caller: Caller, arguments: &[Value]) -> Value {
        self.call_about(caller, 0, "", arguments)
    }

    pub(super) fn call_about(
        &self,
        caller: Caller,
        entity: u64,
        name: &str,
        arguments: &[Value],
    ) -> Value {
        // A thread that is exiting has no spare any more.
        let (mut values, mut texts): (Vec<molang_value>, TextBuffer) =
            SPARE.try_with(Cell::take).unwrap_or_default();
        texts.restart(arguments.iter().filter_map(Value::text), name);
        values.clear();
        let lend =
            |value: &Value| molang_value::of(value, |text| texts.lend(text, &self.long_texts));
        values.extend(arguments.iter().map(lend));

        let mut whole = molang_arguments::new(Given::Call(arguments), &self.long_texts);
        let call = molang_call {
            user_data: self.callback.user_data,
            state: caller.state,
            arguments: values.first().map_or(ptr::null(), |_| values.as_ptr()),
            argument_count: values.len(),
            entity,
            name: texts.push(name),
            row: caller.row,
            whole_arguments: whole.lend(),
        };
        let mut result: Tagged<molang_result> = Tagged::new(molang_result(Cell::default()));
        // SAFETY: `new` was promised as much, and all that is lent outlives the call.
        unsafe { (self.callback.function)(&raw const call, result.lend()) };
        if values.len() <= KEPT_ARGUMENTS {
            texts.release();
            _ = SPARE.try_with(|spare| spare.set((values, texts)));
        }
        result.into_value().0.into_inner()
    }
}

impl<F> Drop for Callback<F> {
    fn drop(&mut self) {
        if let Some(destructor) = self.destructor {
            // SAFETY: `new` was promised as much, and this is the last use.
            unsafe { destructor(self.user_data) };
        }
    }
}

/// Sets a callback's answer. Text is copied at once, so it may be on the callback's stack.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_result_set(
    result: *mut molang_result,
    value: molang_value,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            handle(result)?.0.set(value.read()?);
            Ok(())
        })
    }
}

/// Sets a callback's answer to an array, such as a list of entities. The elements are copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_result_set_array(
    result: *mut molang_result,
    elements: *const molang_value,
    count: usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            handle(result)?
                .0
                .set(molang_value::read_array(elements, count)?);
            Ok(())
        })
    }
}

/// Sets a callback's answer to a value of any kind, such as a struct. The tree is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_result_set_tree(
    result: *mut molang_result,
    tree: *const molang_tree,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            handle(result)?.0.set(one(tree, "`tree`")?.read()?);
            Ok(())
        })
    }
}

/// Sets a callback's answer to a variable of `context`, as another entity sees it through `->`:
/// missing unless it is public, and a struct with all its members.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_result_set_public(
    result: *mut molang_result,
    context: *mut molang_context,
    name: *const c_char,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let value = handle(context)?
                .enter()?
                .public_value(text(name, "the name")?);
            handle(result)?.0.set(value);
            Ok(())
        })
    }
}
