//! Making a scene, filling it and stepping it.

use std::cell::{Cell, RefCell, RefMut};
use std::ffi::c_char;

use super::herd::molang_entity_id;
use super::library::molang_library;
use super::names::Names;
use super::problem::molang_problem;
use super::scene_output::Outputs;
use super::skin::molang_skin;
use super::world::{WorldAdapter, molang_world};
use crate::Error;
use crate::capi::arena::Arena;
use crate::capi::error::{molang_error, molang_status};
use crate::capi::pointer::{
    Handle, answer, enter, free, give, give_list, handle, new_handle, one, text,
};
use crate::play::{Entity, Scene, View};

/// All that a client shows: entities, their items and particle effects. You pass on what your packets
/// say, and it works out the inputs that follow. The world is the game's, in blocks with y up.
///
/// A list that it lends lasts until the same function is called on it again, unless that function says
/// otherwise. A geometry lasts for as long as any entity has it.
///
/// Threads: one at a time, even to read.
pub struct molang_scene {
    state: RefCell<SceneState>,
    /// Apart from the rest, since a world's functions read it during a step.
    origin: Cell<[f64; 3]>,
}

pub(super) struct SceneState {
    pub scene: Scene,
    pub buffers: Buffers,
}

/// What C may be reading, apart for each function.
#[derive(Default)]
pub(super) struct Buffers {
    pub names: Names,
    pub outputs: Outputs,
    pub attachables: Arena,
    pub inputs: Arena,
    pub value: Arena,
    blocks: Vec<*const c_char>,
    problems: Arena,
}

impl Handle for molang_scene {
    const NAME: &str = "molang_scene";
    const TAG: [u8; 8] = *b"mo:scene";

    fn is_running(&self) -> bool {
        self.enter().is_err()
    }
}

impl molang_scene {
    #[inline]
    pub(super) fn enter(&self) -> Result<RefMut<'_, SceneState>, Error> {
        enter::<Self, _>(&self.state)
    }

    /// The Rust API gives false for an entity that is not there, where C is told.
    #[inline]
    pub(super) fn tell(
        &self,
        entity: molang_entity_id,
        tell: impl FnOnce(&mut Scene, Entity) -> bool,
    ) -> Result<(), Error> {
        let is_there = tell(&mut self.enter()?.scene, Entity::from_id(entity));
        is_there.then_some(()).ok_or_else(Scene::absent)
    }
}

/// Where a scene is seen from. All that it gives to draw is measured from here, along the world's axes.
#[repr(C)]
pub struct molang_view {
    pub position: [f64; 3],
    /// Where it looks. Its length does not matter.
    pub forward: [f32; 3],
    /// The top of its picture is as near this as can be: `{0, 1, 0}` for an upright camera.
    pub up: [f32; 3],
    /// In degrees from the picture's top to its bottom. With 0 it sees all around it.
    pub field_of_view: f32,
    /// The picture's width over its height.
    pub aspect: f32,
    /// How many blocks away it sees entities, or 0 for any distance.
    pub distance: f32,
    /// Whether each layer of `MOLANG_BLENDING_BLEND` is to go from the furthest to the nearest.
    pub is_sorted: bool,
}

impl molang_view {
    fn read(&self) -> View {
        let view = View::new(self.position, self.forward, self.up).perspective(
            self.field_of_view,
            self.aspect,
            self.distance,
        );
        if self.is_sorted { view.sorted() } else { view }
    }
}

/// Makes a scene with nothing in it. Each type and effect is compiled when it is first used.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_library_scene(
    library: *const molang_library,
    scene: *mut *mut molang_scene,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(scene, error, || {
            let state = SceneState {
                scene: handle(library)?.library.scene(),
                buffers: Buffers::default(),
            };
            Ok(new_handle(molang_scene {
                state: RefCell::new(state),
                origin: Cell::default(),
            }))
        })
    }
}

/// Compiles an entity type now, so that spawning it later is quick.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_scene_prepare(
    scene: *mut molang_scene,
    id: *const c_char,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            handle(scene)?
                .enter()?
                .scene
                .prepare(text(id, "the identifier")?)
        })
    }
}

/// Adds an entity at the world's origin, which shows from the next step on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_scene_spawn(
    scene: *mut molang_scene,
    id: *const c_char,
    entity: *mut molang_entity_id,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(entity, error, || {
            handle(scene)?
                .enter()?
                .scene
                .spawn(text(id, "the identifier")?)
                .map(Entity::id)
        })
    }
}

/// Adds a bare model, which stands at rest until `molang_scene_play`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_scene_spawn_model(
    scene: *mut molang_scene,
    model: *const molang_skin,
    entity: *mut molang_entity_id,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(entity, error, || {
            handle(scene)?
                .enter()?
                .scene
                .spawn_model(&handle(model)?.skin)
                .map(Entity::id)
        })
    }
}

/// Removes an entity with its attachables. Its riders dismount.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_scene_remove(
    scene: *mut molang_scene,
    entity: molang_entity_id,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe { answer(error, || handle(scene)?.tell(entity, Scene::remove)) }
}

/// Plays everything on by some seconds, and makes all that there is to draw. An entity outside the view
/// keeps its states and times and sets off its events, but is not posed.
///
/// `world` may be NULL. The positions that it is asked about are measured from `molang_scene_origin`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_scene_step(
    scene: *mut molang_scene,
    seconds: f32,
    view: *const molang_view,
    world: *const molang_world,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        answer(error, || {
            let (it, view) = (handle(scene)?, one(view, "`view`")?.read());
            let SceneState { scene, buffers } = &mut *it.enter()?;
            let mut world = WorldAdapter::new(world, &mut buffers.names, &mut buffers.blocks)?;
            world.origin = Some(&it.origin);
            scene.step(seconds, &view, &mut world)
        })
    }
}

/// Writes the three numbers of the place that particles are measured from while they play: a corner of a
/// block near the camera, at the height 0. A step may move it. A world's functions may call this.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_scene_origin(
    scene: *const molang_scene,
    origin: *mut f64,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(origin.cast::<[f64; 3]>(), error, || {
            Ok(handle(scene)?.origin.get())
        })
    }
}

/// Lists what has gone wrong since the last call: what is faulty or missing in the files that are in use,
/// and what has passed a limit. The rest plays.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_scene_take_problems(
    scene: *mut molang_scene,
    problems: *mut *const molang_problem,
    count: *mut usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give_list(problems, count, error, || {
            let SceneState { scene, buffers } = &mut *handle(scene)?.enter()?;
            Ok(molang_problem::lend(
                &scene.take_problems(),
                buffers.problems.reset(),
            ))
        })
    }
}

/// Frees a scene, with all that is in it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_scene_free(scene: *mut molang_scene) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe { free(scene) }
}
