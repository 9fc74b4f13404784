//! Models at rest.

use std::ffi::c_char;
use std::ptr;

use super::{in_place, mirrors};
use crate::capi::arena::{Arena, List};
use crate::play::{Bone, Face, Geometry, Vertex};

/// A textured rectangle of a geometry. Its bone's matrix puts it in place.
#[repr(C)]
pub struct molang_face {
    /// Where the texture's top left, top right, bottom right and bottom left go. That is clockwise
    /// from outside, once x is mirrored.
    pub corners: [[f32; 3]; 4],
    /// The texture's left, top, right and bottom, from 0 to 1.
    pub uv: [f32; 4],
    /// The index of its bone.
    pub bone: u32,
}

mirrors!(molang_face, Face, corners, uv, bone);

/// A corner of a geometry's mesh, at rest. Its bone's matrix puts it in place.
#[repr(C)]
pub struct molang_vertex {
    pub position: [f32; 3],
    /// It points outwards, and has length 1.
    pub normal: [f32; 3],
    /// From the texture's top left at 0 to its bottom right at 1.
    pub uv: [f32; 2],
    /// The index of its bone.
    pub bone: u32,
}

mirrors!(molang_vertex, Vertex, position, normal, uv, bone);

/// The box outside which nothing of a geometry is drawn, in blocks. It is as deep as it is wide.
#[repr(C)]
pub struct molang_visible_bounds {
    /// Its centre, from the entity's origin.
    pub offset: [f32; 3],
    pub width: f32,
    pub height: f32,
}

/// A bone as its geometry has it at rest.
#[repr(C)]
pub struct molang_bone {
    /// Spelled as in the geometry.
    pub name: *const c_char,
    /// The index of its parent, or -1.
    pub parent: i32,
    /// The point that it turns about.
    pub pivot: [f32; 3],
    /// In degrees.
    pub rotation: [f32; 3],
}

/// One model of an entity type. Its address stays the same until its herd is reloaded or freed, or
/// for a skin's until that is freed, so it can be the key for a mesh that is uploaded once. Later versions may add fields at the end.
///
/// Its axes and units are the file's: sixteenths of a block, with y up, the front towards -z and the
/// entity's right towards -x. A right-handed renderer mirrors x.
#[repr(C)]
pub struct molang_geometry {
    /// Such as `geometry.cow`.
    pub id: *const c_char,
    pub bones: *const molang_bone,
    pub bone_count: usize,
    /// Of its cubes and texture meshes.
    pub faces: *const molang_face,
    pub face_count: usize,
    /// All that it draws, polygons too, as one mesh to upload.
    pub vertices: *const molang_vertex,
    pub vertex_count: usize,
    /// Three for each triangle, which go round as a face's corners do.
    pub indices: *const u32,
    pub index_count: usize,
    /// NULL if its file gives none.
    pub visible_bounds: *const molang_visible_bounds,
}

/// What C reads of a geometry. The geometry itself keeps it, so both are freed together.
struct Description {
    geometry: List<molang_geometry>,
    _arena: Arena,
}

// SAFETY: it points only into its own arena and into its geometry, and neither changes.
unsafe impl Send for Description {}
// SAFETY: as above.
unsafe impl Sync for Description {}

impl molang_geometry {
    pub(super) fn lend(geometry: &Geometry) -> *const Self {
        let kept = geometry.for_c.get_or_init(|| {
            let mut arena = Arena::default();
            Box::new(Description {
                geometry: arena.list([geometry], Self::of),
                _arena: arena,
            })
        });
        kept.downcast_ref()
            .map_or(ptr::null(), |it: &Description| it.geometry.start)
    }

    fn of(arena: &mut Arena, geometry: &Geometry) -> Self {
        let bones = arena.list(geometry.bones(), molang_bone::of);
        let faces = in_place(geometry.faces());
        let (vertices, indices) = (
            in_place(geometry.mesh().vertices()),
            List::of(geometry.mesh().indices()),
        );
        let bounds = arena.list(geometry.visible_bounds(), |_, it| molang_visible_bounds {
            offset: it.offset,
            width: it.width,
            height: it.height,
        });
        Self {
            id: arena.text(geometry.id()),
            bones: bones.start,
            bone_count: bones.count,
            faces: faces.start,
            face_count: faces.count,
            vertices: vertices.start,
            vertex_count: vertices.count,
            indices: indices.start,
            index_count: indices.count,
            visible_bounds: bounds.start,
        }
    }
}

impl molang_bone {
    fn of(arena: &mut Arena, bone: &Bone) -> Self {
        Self {
            name: arena.text(bone.name()),
            parent: bone.parent().map_or(-1, |parent| parent as i32),
            pivot: bone.pivot(),
            rotation: bone.rotation(),
        }
    }
}
