//! Models at rest.

use std::ffi::c_char;

use foldhash::HashMap;

use super::{in_place, mirrors};
use crate::capi::arena::Arena;
use crate::play::{Bone, Face, Geometry};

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

/// One model of an entity type. Its address stays the same until its herd is reloaded or freed, so
/// it can be the key for a mesh that is uploaded once. Later versions may add fields at the end.
///
/// Its axes and units are the file's: sixteenths of a block, with y up, the front towards -z and the
/// entity's right towards -x. A right-handed renderer mirrors x.
#[repr(C)]
pub struct molang_geometry {
    /// Such as `geometry.cow`.
    pub id: *const c_char,
    pub bones: *const molang_bone,
    pub bone_count: usize,
    pub faces: *const molang_face,
    pub face_count: usize,
}

/// Those of one herd that C has been given.
#[derive(Default)]
pub(super) struct Geometries {
    described: HashMap<*const Geometry, *const molang_geometry>,
    arena: Arena,
}

impl Geometries {
    pub fn lend(&mut self, geometry: &Geometry) -> *const molang_geometry {
        let describe = || self.arena.list([geometry], molang_geometry::of).start;
        *self.described.entry(geometry).or_insert_with(describe)
    }
}

impl molang_geometry {
    fn of(arena: &mut Arena, geometry: &Geometry) -> Self {
        let bones = arena.list(geometry.bones(), molang_bone::of);
        let faces = in_place(geometry.faces());
        Self {
            id: arena.text(geometry.id()),
            bones: bones.start,
            bone_count: bones.count,
            faces: faces.start,
            face_count: faces.count,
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
