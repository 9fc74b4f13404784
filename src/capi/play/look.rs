//! What a step leaves for the host to draw.

use std::ffi::c_char;
use std::ptr;

use super::geometry::molang_geometry;
use super::herd::{Buffers, HerdState, molang_entity_id, molang_herd};
use super::names::Names;
use super::{in_place, mirrors};
use crate::Error;
use crate::capi::arena::List;
use crate::capi::error::{misuse, molang_error, molang_status};
use crate::capi::pointer::{give, give_list, handle, offer, text};
use crate::play::{Draw, Entity, Herd, Look, Matrix};

/// An affine transform. A point `p` goes to `row[0] * p.x + row[1] * p.y + row[2] * p.z + row[3]`
/// for each row in turn, so a shader takes it as three `vec4`s.
#[repr(C)]
#[derive(Default)]
pub struct molang_matrix {
    pub rows: [[f32; 4]; 3],
}

mirrors!(molang_matrix, Matrix,);

/// How a render controller draws one bone.
#[repr(C)]
pub struct molang_part {
    /// Such as `entity_alphatest`, or NULL.
    pub material: *const c_char,
    /// It says nothing about the bone's children.
    pub is_visible: bool,
}

/// What one render controller draws.
#[repr(C)]
pub struct molang_draw {
    /// The render controller's identifier.
    pub controller: *const c_char,
    pub geometry: *const molang_geometry,
    /// For each of the geometry's bones, what takes its faces from where the file has them to where
    /// they are now. The look's `scale` is apart.
    pub matrices: *const molang_matrix,
    /// One for each of the geometry's bones.
    pub parts: *const molang_part,
    /// Names for `molang_library_texture`. Most materials use the first alone, and there may be none.
    pub textures: *const *const c_char,
    pub texture_count: usize,
    /// The red, green, blue and alpha that multiply the texture.
    pub color: [f32; 4],
    /// A colour to mix in afterwards, by its alpha.
    pub overlay: [f32; 4],
    /// The overlay while the entity is hurt.
    pub hurt_overlay: [f32; 4],
    /// The overlay while the entity burns.
    pub fire_overlay: [f32; 4],
    /// What to multiply texture coordinates by.
    pub uv_scale: [f32; 2],
    /// What to add to them afterwards.
    pub uv_offset: [f32; 2],
    /// What to multiply the light by.
    pub light: f32,
    /// Whether it is as bright in the dark.
    pub ignores_lighting: bool,
}

/// One entity as the last step left it. Later versions may add fields at the end.
#[repr(C)]
pub struct molang_look {
    /// What to draw, in order.
    pub draws: *const molang_draw,
    pub draw_count: usize,
    /// The entity's own geometry: the first that is drawn, or else its `default`, or else NULL.
    pub geometry: *const molang_geometry,
    /// The scale of the whole entity about its origin, which the host applies with its place.
    pub scale: [f32; 3],
}

/// What the animations add to a bone's bind pose.
#[repr(C)]
#[derive(Default)]
pub struct molang_pose {
    /// In sixteenths of a block.
    pub position: [f32; 3],
    /// In degrees.
    pub rotation: [f32; 3],
    /// 1 is the bone's own size.
    pub scale: [f32; 3],
}

/// An animation controller that is playing.
#[repr(C)]
pub struct molang_state {
    /// The controller's short name.
    pub controller: *const c_char,
    /// The name of its state.
    pub name: *const c_char,
}

/// Room for one look, which allocates nothing once it is large enough.
#[derive(Default)]
pub(super) struct Looks {
    look: Option<molang_look>,
    draws: Vec<molang_draw>,
    /// For each draw.
    lists: Vec<DrawLists>,
}

#[derive(Default)]
pub(super) struct DrawLists {
    parts: Vec<molang_part>,
    textures: Vec<*const c_char>,
}

impl Buffers {
    fn look(&mut self, look: Look) -> *const molang_look {
        let Looks { draws, lists, .. } = &mut self.looks;
        draws.clear();
        // C reads a matrix for each bone, with no count of its own to go by.
        let is_whole = |draw: &Draw| draw.matrices().len() == draw.geometry().bones().len();
        for (index, draw) in look.draws().filter(is_whole).enumerate() {
            lists.resize_with(lists.len().max(index + 1), DrawLists::default);
            draws.push(lists[index].describe(draw, &mut self.names));
        }
        let draws = List::of(draws);
        self.looks.look.insert(molang_look {
            draws: draws.start,
            draw_count: draws.count,
            geometry: (look.geometry()).map_or(ptr::null(), molang_geometry::lend),
            scale: look.scale(),
        })
    }
}

impl DrawLists {
    pub(super) fn describe(&mut self, draw: Draw, names: &mut Names) -> molang_draw {
        self.parts.clear();
        self.parts
            .extend((0..draw.geometry().bones().len()).map(|bone| {
                molang_part {
                    material: draw
                        .shared_material(bone)
                        .map_or(ptr::null(), |it| names.lend_shared(it)),
                    is_visible: draw.is_visible(bone),
                }
            }));
        self.textures.clear();
        self.textures
            .extend(draw.shared_textures().map(|it| names.lend_shared(it)));
        molang_draw {
            controller: names.lend_shared(draw.shared_controller()),
            geometry: molang_geometry::lend(draw.geometry()),
            matrices: in_place(draw.matrices()).start,
            parts: List::of(&self.parts).start,
            textures: List::of(&self.textures).start,
            texture_count: self.textures.len(),
            color: draw.color(),
            overlay: draw.overlay(),
            hurt_overlay: draw.hurt_overlay(),
            fire_overlay: draw.fire_overlay(),
            uv_scale: draw.uv_scale(),
            uv_offset: draw.uv_offset(),
            light: draw.light(),
            ignores_lighting: draw.ignores_lighting(),
        }
    }
}

#[inline]
fn look_of(herd: &Herd, entity: molang_entity_id) -> Result<Look<'_>, Error> {
    herd.look(Entity::from_id(entity)).ok_or_else(Herd::absent)
}

/// Tells how an entity looks. The look lasts until the next one, or until a step, a spawn or a removal.
/// Its matrices are the herd's own, and outlast the next look.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_herd_look(
    herd: *mut molang_herd,
    entity: molang_entity_id,
    look: *mut *const molang_look,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(look, error, || {
            let HerdState { herd, buffers } = &mut *handle(herd)?.enter()?;
            Ok(buffers.look(look_of(herd, entity)?))
        })
    }
}

/// Lists a matrix for each bone of an entity's own geometry, with less work than a look takes. They
/// are the herd's own, and last until a step, a spawn or a removal.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_herd_matrices(
    herd: *mut molang_herd,
    entity: molang_entity_id,
    matrices: *mut *const molang_matrix,
    count: *mut usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give_list(matrices, count, error, || {
            Ok(in_place(
                look_of(&handle(herd)?.enter()?.herd, entity)?.matrices(),
            ))
        })
    }
}

/// Gives the pose of the bone with this index in an entity's own geometry.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_herd_pose(
    herd: *mut molang_herd,
    entity: molang_entity_id,
    bone: usize,
    pose: *mut molang_pose,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give(pose, error, || {
            let pose = look_of(&handle(herd)?.enter()?.herd, entity)?.pose(bone);
            let pose = pose.ok_or_else(|| misuse(format!("the entity has no bone {bone}")))?;
            Ok(molang_pose {
                position: pose.position,
                rotation: pose.rotation,
                scale: pose.scale,
            })
        })
    }
}

/// Gives a locator's place and turn, in the same space as the matrices. One that the entity lacks is
/// its origin, and `*is_found` tells which it was, unless that pointer is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_herd_locator(
    herd: *mut molang_herd,
    entity: molang_entity_id,
    name: *const c_char,
    matrix: *mut molang_matrix,
    is_found: *mut bool,
    error: *mut *mut molang_error,
) -> molang_status {
    let origin = std::array::from_fn(|row| std::array::from_fn(|at| f32::from(row == at)));
    // SAFETY: the rules for pointers.
    unsafe {
        offer(is_found, || false);
        give(matrix, error, || {
            let name = text(name, "the name")?;
            let found = look_of(&handle(herd)?.enter()?.herd, entity)?.locator(name);
            offer(is_found, || found.is_some());
            let rows = found.unwrap_or(origin);
            Ok(molang_matrix { rows })
        })
    }
}

/// Lists an entity's controllers that are playing, with their states.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn molang_herd_states(
    herd: *mut molang_herd,
    entity: molang_entity_id,
    states: *mut *const molang_state,
    count: *mut usize,
    error: *mut *mut molang_error,
) -> molang_status {
    // SAFETY: the rules for pointers.
    unsafe {
        give_list(states, count, error, || {
            let HerdState { herd, buffers } = &mut *handle(herd)?.enter()?;
            let states = look_of(herd, entity)?.shared_states();
            Ok(buffers
                .states
                .reset()
                .list(states, |_, (controller, name)| molang_state {
                    controller: buffers.names.lend_shared(controller),
                    name: buffers.names.lend_shared(name),
                }))
        })
    }
}
