//! Single calls that read a host's record in place.

use std::cell::{RefCell, RefMut};
use std::ffi::c_void;

use super::bits::{molang_slot, slot_in, slot_of};
use super::callback::Caller;
use super::context::molang_context;
use super::error::{misuse, misuse_in, molang_error, molang_status};
use super::group::molang_group;
use super::options::molang_backend;
use super::pointer::{
    Handle, answer, array, array_mut, check, enter, free, give, handle, new_handle,
};
use super::program::molang_program;
use crate::state::foreign;
use crate::{Direct, Error, Info, Slot};

/// Calls a program or a group on one record at a time, for a host that keeps a struct for each
/// entity. Native code reads the record in place, which is quicker than filling a context.
///
/// Each call is a run of one row of a batch. Names that are not in the record come from a context of
/// its own, which starts empty, and what a call assigns lasts only for that call.
///
/// Threads: one at a time.
pub struct molang_direct(RefCell<Direct<Caller>>);

impl Handle for molang_direct {
    const NAME: &str = "molang_direct";
    const TAG: [u8; 8] = *b"mo:direc";

    fn is_running(&self) -> bool {
        self.enter().is_err()
    }
}

impl molang_direct {
    fn make(
        info: &Info,
        fields: &[molang_slot],
        direct: impl FnOnce(&[Slot]) -> Result<Direct<Caller>, Error>,
    ) -> Result<*mut Self, Error> {
        let check = |(index, &bits)| {
            slot_of(&info.compiled.registry, bits)
                .map_err(|error| misuse_in("field", index, &error))
        };
        let fields: Result<Vec<Slot>, Error> = fields.iter().enumerate().map(check).collect();
        Ok(new_handle(Self(RefCell::new(direct(&fields?)?))))
    }

    #[inline]
    fn enter(&self) -> Result<RefMut<'_, Direct<Caller>>, Error> {
        enter::<Self, _>(&self.0)
    }
}

/// Makes direct calls of a program, on records that hold a `float` for each of these slots.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_program_direct(
    program: *const molang_program,
    fields: *const molang_slot,
    field_count: usize,
    direct: *mut *mut molang_direct,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(direct, error, || {
            let program = &handle(program)?.program;
            let fields = array(fields, field_count, "`fields`")?;
            molang_direct::make(program.info(), fields, |fields| program.direct(fields))
        })
    }
}

/// Makes direct calls of a group, on records that hold a `float` for each of these slots.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_group_direct(
    group: *const molang_group,
    fields: *const molang_slot,
    field_count: usize,
    direct: *mut *mut molang_direct,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(direct, error, || {
            let group = &handle(group)?.group;
            let fields = array(fields, field_count, "`fields`")?;
            molang_direct::make(group.info(), fields, |fields| group.direct(fields))
        })
    }
}

/// Gives all later calls a number for a name that is not in the record.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_direct_set(
    direct: *mut molang_direct,
    slot: molang_slot,
    number: f32,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let mut direct = handle(direct)?.enter()?;
            let context = direct.context_mut();
            slot_in(context, slot).map(|slot| context.set(slot, number))
        })
    }
}

/// Replaces its context with a copy of this one, for values of other kinds and for a seed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_direct_set_context(
    direct: *mut molang_direct,
    context: *mut molang_context,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let (mut direct, context) = (handle(direct)?.enter()?, handle(context)?.enter()?);
            if context.stamp != direct.context_mut().stamp {
                return Err(foreign("context"));
            }
            direct.context_mut().clone_from(&context);
            Ok(())
        })
    }
}

/// Gives a program's result, or a group's first output with every `this` as 0. `record` has a
/// number for each field. Callbacks receive `state`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_direct_call(
    direct: *mut molang_direct,
    state: *mut c_void,
    record: *const f32,
    field_count: usize,
    number: *mut f32,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(number, error, || {
            let mut direct = handle(direct)?.enter()?;
            let record = array(record, field_count, "`record`")?;
            let number = direct.call_with(record, &mut Caller::with(state));
            direct.take_error().map_or(Ok(number), Err)
        })
    }
}

/// Gives a group's outputs, each of which goes in as its source's `this`, or a program's one result.
/// They must not overlap the record. If the evaluation hits a limit, every output is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_direct_call_into(
    direct: *mut molang_direct,
    state: *mut c_void,
    record: *const f32,
    field_count: usize,
    outputs: *mut f32,
    output_count: usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers. The two arrays are checked to be apart.
    unsafe {
        answer(error, || {
            let mut direct = handle(direct)?.enter()?;
            let record = array(record, field_count, "`record`")?;
            check(outputs, output_count, "`outputs`")?;
            let (read, written) = (record.as_ptr_range(), outputs.cast_const());
            if read.start.max(written) < read.end.min(written.wrapping_add(output_count)) {
                return Err(misuse("`outputs` overlaps `record`"));
            }
            let outputs = array_mut(outputs, output_count, "`outputs`")?;
            direct.call_into_with(record, outputs, &mut Caller::with(state))
        })
    }
}

/// Gives `MOLANG_BACKEND_JIT` if native code reads the record in place. Otherwise each call is a whole
/// run of a batch, which is several times slower.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_direct_backend(
    direct: *mut molang_direct,
    backend: *mut molang_backend,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(backend, error, || {
            Ok(molang_backend::of(handle(direct)?.enter()?.backend()))
        })
    }
}

/// Frees direct calls, unless one is running.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_direct_free(direct: *mut molang_direct) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe { free(direct) }
}
