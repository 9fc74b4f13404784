//! What a scene's step leaves for the host: meshes, layers, sounds and commands.

use std::ffi::c_char;

use super::drawing::molang_layer;
use super::event::molang_entity_event_kind;
use super::herd::molang_entity_id;
use super::in_place;
use super::look::{DrawLists, molang_draw, molang_matrix};
use super::material::molang_material;
use super::names::Names;
use super::scene::{SceneState, molang_scene};
use crate::capi::arena::{Arena, List};
use crate::capi::error::{molang_error, molang_status};
use crate::capi::pointer::{give, give_list, handle, offer, text};
use crate::play::{Entity, Matrix, MeshInstance, Scene};

/// One geometry to draw, of an entity or of one of its attachables.
#[repr(C)]
pub struct molang_mesh_instance {
    /// The entity or the attachable.
    pub entity: molang_entity_id,
    /// Its `matrices` take vertices all the way to blocks from the camera, so triangles go clockwise from
    /// outside. Its `overlay` is the one to use, which is red while the entity is hurt or dead.
    pub draw: molang_draw,
    /// One for each of the geometry's bones.
    pub materials: *const molang_material,
    /// What the matrices have in common: the entity's place, turn and scale.
    pub transform: molang_matrix,
}

/// A sound or a command of a scene's last step.
#[repr(C)]
pub struct molang_scene_event {
    /// `MOLANG_ENTITY_EVENT_SOUND` or `MOLANG_ENTITY_EVENT_COMMAND`.
    pub kind: molang_entity_event_kind,
    /// The sound's identifier, or the command's text.
    pub name: *const c_char,
    /// Who set it off, or holds the attachable that did. It is 0 for a particle's sound.
    pub entity: molang_entity_id,
    /// Where in the world it happens.
    pub position: [f64; 3],
}

/// Room for one frame. Meshes and layers allocate nothing once it is large enough.
#[derive(Default)]
pub(super) struct Outputs {
    meshes: Vec<molang_mesh_instance>,
    /// For each mesh.
    lists: Vec<MeshLists>,
    layers: Vec<molang_layer>,
    events: Arena,
}

#[derive(Default)]
struct MeshLists {
    draw: DrawLists,
    matrices: Vec<Matrix>,
    materials: Vec<molang_material>,
}

impl MeshLists {
    fn describe(&mut self, mesh: MeshInstance, names: &mut Names) -> molang_mesh_instance {
        self.matrices.clear();
        self.matrices.extend(mesh.matrices());
        self.materials.clear();
        self.materials
            .extend((0..self.matrices.len()).map(|bone| molang_material::of(mesh.material(bone))));
        molang_mesh_instance {
            entity: mesh.entity().id(),
            draw: molang_draw {
                matrices: in_place(&self.matrices).start,
                overlay: mesh.overlay(),
                ignores_lighting: mesh.ignores_lighting(),
                ..self.draw.describe(mesh.draw(), names)
            },
            materials: List::of(&self.materials).start,
            transform: molang_matrix {
                rows: mesh.transform(),
            },
        }
    }
}

/// Lists what the view of the last step may see, type by type. An entity's attachables come right after it.
/// Use the list before you next change the scene, which may free a geometry that nobody has any more.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_scene_meshes(
    scene: *mut molang_scene,
    meshes: *mut *const molang_mesh_instance,
    count: *mut usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give_list(meshes, count, error, || {
            let SceneState { scene, buffers } = &mut *handle(scene)?.enter()?;
            let Outputs { meshes, lists, .. } = &mut buffers.outputs;
            meshes.clear();
            // C reads a matrix for each bone, with no count of its own to go by.
            let is_whole = |it: &MeshInstance| {
                it.draw().matrices().len() == it.draw().geometry().bones().len()
            };
            for (index, mesh) in scene.meshes().filter(is_whole).enumerate() {
                lists.resize_with(lists.len().max(index + 1), MeshLists::default);
                meshes.push(lists[index].describe(mesh, &mut buffers.names));
            }
            Ok(List::of(meshes))
        })
    }
}

/// Lists the particles of the last step, measured from its camera. The instances last until the next step.
/// A layer keeps its place in the list for good, and may be empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_scene_layers(
    scene: *mut molang_scene,
    layers: *mut *const molang_layer,
    count: *mut usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give_list(layers, count, error, || {
            let SceneState { scene, buffers } = &mut *handle(scene)?.enter()?;
            let layers = &mut buffers.outputs.layers;
            layers.clear();
            layers.extend(
                scene
                    .layers()
                    .iter()
                    .map(|it| molang_layer::of(it, &mut buffers.names)),
            );
            Ok(List::of(layers))
        })
    }
}

/// Lists the sounds and commands of the last step. Those of one entity are in order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_scene_events(
    scene: *mut molang_scene,
    events: *mut *const molang_scene_event,
    count: *mut usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give_list(events, count, error, || {
            let SceneState { scene, buffers } = &mut *handle(scene)?.enter()?;
            Ok(buffers
                .outputs
                .events
                .reset()
                .list(scene.events(), |arena, event| molang_scene_event {
                    kind: molang_entity_event_kind::of(event.kind),
                    name: arena.text(event.name),
                    entity: event.entity.map_or(0, Entity::id),
                    position: event.position,
                }))
        })
    }
}

/// Gives the place and turn of a locator of an entity or an attachable, from a geometry's units to blocks
/// from the camera. One that it lacks is its origin, and `*is_found` tells which it was, unless that
/// pointer is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_scene_locator(
    scene: *mut molang_scene,
    entity: molang_entity_id,
    name: *const c_char,
    matrix: *mut molang_matrix,
    is_found: *mut bool,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        offer(is_found, || false);
        give(matrix, error, || {
            let (state, entity) = (handle(scene)?.enter()?, Entity::from_id(entity));
            let origin = state.scene.transform(entity).ok_or_else(Scene::absent)?;
            let found = state.scene.locator(entity, text(name, "the name")?);
            offer(is_found, || found.is_some());
            Ok(molang_matrix {
                rows: found.unwrap_or(origin),
            })
        })
    }
}
