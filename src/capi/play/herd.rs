//! Making herds, and playing them.

use std::cell::{RefCell, RefMut};
use std::ffi::c_char;

use super::event::molang_entity_event;
use super::library::molang_library;
use super::look::Looks;
use super::names::Names;
use super::problem::molang_problem;
use super::{in_place, mirrors};
use crate::Error;
use crate::capi::arena::Arena;
use crate::capi::error::{misuse, molang_error, molang_status};
use crate::capi::many::Results;
use crate::capi::pointer::{
    Handle, answer, enter, free, give, give_list, handle, new_handle, text, texts,
};
use crate::play::{Entity, Herd};

/// All entities of one type, which are stepped together.
///
/// What it lends lasts until the same function is called on it again, unless that function says
/// otherwise. Geometries, and the texts of looks, states and events, last until it is freed. A skin's
/// last while it is worn, a controller's that the server has named while that is listed, and a string
/// that you have set while an entity has it. A reload ends every loan.
///
/// Threads: one at a time, even to read. Herds share nothing, so several may step at once.
pub struct molang_herd(RefCell<HerdState>);

/// One entity of a herd, until it is removed. It is never 0, and no other entity or emitter has it.
pub type molang_entity_id = u64;

mirrors!(molang_entity_id, Entity,);

pub(super) struct HerdState {
    pub herd: Herd,
    pub buffers: Buffers,
}

/// What C may be reading, apart for each function.
#[derive(Default)]
pub(super) struct Buffers {
    pub names: Names,
    pub looks: Looks,
    pub events: Vec<molang_entity_event>,
    pub states: Arena,
    pub inputs: Arena,
    pub value: Arena,
    pub variables: Arena,
    problems: Arena,
}

impl Handle for molang_herd {
    const NAME: &str = "molang_herd";
    const TAG: [u8; 8] = *b"mo:herd ";

    fn is_running(&self) -> bool {
        self.enter().is_err()
    }
}

impl molang_herd {
    #[inline]
    pub(super) fn enter(&self) -> Result<RefMut<'_, HerdState>, Error> {
        enter::<Self, _>(&self.0)
    }
}

impl HerdState {
    /// The Rust API does nothing for an entity that is not there, where C is told.
    #[inline]
    pub fn member(&self, id: molang_entity_id) -> Result<Entity, Error> {
        let entity = Entity::from_id(id);
        self.herd.row(entity).map(|_| entity)
    }
}

pub(super) fn new_herd(herd: Herd) -> *mut molang_herd {
    let buffers = Buffers::default();
    new_handle(molang_herd(RefCell::new(HerdState { herd, buffers })))
}

/// Compiles an entity type, or else the attachable of that name, into a herd with nobody in it. What
/// is faulty or missing in its files is among `molang_herd_take_problems`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_library_herd(
    library: *const molang_library,
    id: *const c_char,
    herd: *mut *mut molang_herd,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(herd, error, || {
            let id = text(id, "the identifier")?;
            handle(library)?.library.herd(id).map(new_herd)
        })
    }
}

/// Like `molang_library_herd`, for an attachable that may share its name with an entity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_library_attachable(
    library: *const molang_library,
    id: *const c_char,
    herd: *mut *mut molang_herd,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(herd, error, || {
            let id = text(id, "the identifier")?;
            handle(library)?.library.attachable(id).map(new_herd)
        })
    }
}

/// Makes a herd for each identifier, on all cores.
///
/// Each of `herds` receives its herd, or NULL. Unless `errors` is NULL, each of them receives its
/// error, or NULL. The status and `error` tell of the first failure. Whatever the status, free all
/// that is not NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_library_herds(
    library: *const molang_library,
    ids: *const *const c_char,
    count: usize,
    herds: *mut *mut molang_herd,
    errors: *mut *mut molang_error,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let results = Results::new(herds, errors, count, "`herds`")?;
            let ids: Vec<_> = texts(ids, count, "id")?.collect();
            let readable = ids.iter().map(|id| id.as_deref().unwrap_or(""));
            let made = handle(library)?.library.herds(readable);
            let herd = |(index, (id, herd)): (usize, (Result<_, Error>, Result<_, Error>))| {
                let herd = id.and(herd).map(new_herd);
                herd.map_err(|error| error.in_output(index))
            };
            results.fill(ids.into_iter().zip(made).enumerate().map(herd))
        })
    }
}

/// Gives the type's identifier.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_herd_id(
    herd: *mut molang_herd,
    id: *mut *const c_char,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(id, error, || {
            let HerdState { herd, buffers } = &mut *handle(herd)?.enter()?;
            Ok(buffers.names.lend(herd.id()))
        })
    }
}

/// Lists what has gone wrong since the last call: at first, what is faulty or missing in the type's
/// files, and later, what has passed a limit while playing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_herd_take_problems(
    herd: *mut molang_herd,
    problems: *mut *const molang_problem,
    count: *mut usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give_list(problems, count, error, || {
            let HerdState { herd, buffers } = &mut *handle(herd)?.enter()?;
            let taken = herd.take_problems();
            Ok(molang_problem::lend(&taken, buffers.problems.reset()))
        })
    }
}

/// Adds an entity. Its seed is the number of those that the herd has spawned before it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_herd_spawn(
    herd: *mut molang_herd,
    entity: *mut molang_entity_id,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(entity, error, || {
            Ok(handle(herd)?.enter()?.herd.spawn().id())
        })
    }
}

/// Removes an entity. The last of `molang_herd_entities` takes its place in that list.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_herd_remove(
    herd: *mut molang_herd,
    entity: molang_entity_id,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let mut state = handle(herd)?.enter()?;
            state.member(entity).map(|it| _ = state.herd.remove(it))
        })
    }
}

/// Lists who is in the herd. The list lasts until a spawn or a removal.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_herd_entities(
    herd: *mut molang_herd,
    entities: *mut *const molang_entity_id,
    count: *mut usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give_list(entities, count, error, || {
            Ok(in_place(handle(herd)?.enter()?.herd.entities()))
        })
    }
}

/// Starts an entity's random numbers afresh.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_herd_seed(
    herd: *mut molang_herd,
    entity: molang_entity_id,
    seed: u64,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let mut state = handle(herd)?.enter()?;
            state.member(entity).map(|it| _ = state.herd.seed(it, seed))
        })
    }
}

/// Plays every entity on by some seconds, and makes their matrices. It runs on the calling thread.
/// Nothing that a pack does is an error here: see `molang_herd_take_problems`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_herd_step(
    herd: *mut molang_herd,
    seconds: f32,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe { answer(error, || handle(herd)?.enter()?.herd.step(seconds)) }
}

/// Gives an attachable what it needs of its holder, so that its matrices come out in the holder's
/// space. Call it in each frame, after the holders' step and before the items'.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_herd_hold(
    items: *mut molang_herd,
    item: molang_entity_id,
    holders: *mut molang_herd,
    holder: molang_entity_id,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let mut held = handle(items)?.enter()?;
            if items == holders {
                return Err(misuse("an item cannot be held by its own herd"));
            }
            let [item, holder] = [item, holder].map(Entity::from_id);
            let holders = &mut handle(holders)?.enter()?.herd;
            held.herd.hold(item, holders, holder)
        })
    }
}

/// Tells whether all that has run was vectorised. A loop, an array or a struct in the pack may make
/// its part go row by row, which changes only the speed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_herd_is_vectorised(
    herd: *mut molang_herd,
    is_vectorised: *mut bool,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(is_vectorised, error, || {
            Ok(handle(herd)?.enter()?.herd.is_vectorised())
        })
    }
}

/// Frees a herd, unless it is running.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_herd_free(herd: *mut molang_herd) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe { free(herd) }
}
