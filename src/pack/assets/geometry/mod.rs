//! A geometry as its own definition has it. [`MergedGeometry`] adds what old geometry inherits.
//!
//! Axes and units are the file's: degrees, and sixteenths of a block.

mod merged;
mod shapes;

use std::sync::Arc;

use super::published::restore_bind_pose;
use super::{Asset, Name, Term};
use crate::pack::definitions::{Definition, Kind};
use crate::pack::field::Field;

pub(crate) use merged::{Bone, MergedGeometry, ancestry};
pub(crate) use shapes::{Cube, CubeUv, FaceUv, PolyMesh, TextureMesh, Vertex};

#[derive(Debug)]
pub(crate) struct Geometry {
    /// The `geometry.b` of old geometry's `geometry.a:geometry.b`.
    pub parent: Option<Name>,
    pub texture_size: [Option<f32>; 2],
    pub visible_bounds: VisibleBounds,
    pub bones: Vec<Arc<BoneDefinition>>,
}

/// The box outside which a geometry need not be drawn. Unlike all else here, it is in blocks.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct VisibleBounds {
    pub width: Option<f32>,
    pub height: Option<f32>,
    pub offset: Option<[f32; 3]>,
}

/// What one geometry says about a bone. What is absent is inherited.
#[derive(Debug)]
pub(crate) struct BoneDefinition {
    pub name: Name,
    /// An empty name means no parent.
    pub parent: Option<Name>,
    pub pivot: Option<[f32; 3]>,
    pub rotation: Option<[f32; 3]>,
    pub bind_pose_rotation: Option<[f32; 3]>,
    pub inflate: Option<f32>,
    pub mirror: Option<bool>,
    pub never_render: Option<bool>,
    /// Whether it drops the cubes and texture meshes that it would inherit.
    pub reset: bool,
    pub binding: Option<Term>,
    pub cubes: Vec<Cube>,
    pub texture_meshes: Vec<TextureMesh>,
    pub poly_mesh: Option<Arc<PolyMesh>>,
    pub locators: Vec<Locator>,
}

#[derive(Clone, Debug)]
pub(crate) struct Locator {
    pub name: Name,
    pub offset: [f32; 3],
    pub rotation: [f32; 3],
    pub ignore_inherited_scale: bool,
}

impl Asset for Geometry {
    const KIND: Kind = Kind::Geometry;

    /// The old format has no `description`, and keeps those keys beside `bones`.
    fn read(field: Field<'_>, definition: Definition<'_>) -> Self {
        let geometry = field.object();
        let description = geometry.get("description").object();
        description.get("identifier").name();
        geometry.allow(&["cape", "debug", "item_display_transforms"]);
        let either = |new, old| description.get(new).or(geometry.get(old));
        let get = |key| either(key, key);
        let bones = geometry
            .get("bones")
            .each()
            .filter_map(BoneDefinition::read);
        let bones = bones.map(|mut bone| {
            restore_bind_pose(definition.id, &mut bone);
            Arc::new(bone)
        });
        Self {
            parent: definition
                .parent
                .map(|id| Name::new(id, definition.name.place())),
            texture_size: [
                either("texture_width", "texturewidth").number(),
                either("texture_height", "textureheight").number(),
            ],
            visible_bounds: VisibleBounds {
                width: get("visible_bounds_width").number(),
                height: get("visible_bounds_height").number(),
                offset: get("visible_bounds_offset").numbers(),
            },
            bones: bones.collect(),
        }
    }
}

impl BoneDefinition {
    fn read(field: Field<'_>) -> Option<Self> {
        let bone = field.object();
        bone.allow(&["debug", "render_group_id"]);
        let meshes = bone.get("texture_meshes").each();
        Some(Self {
            parent: bone.get("parent").name(),
            pivot: bone.get("pivot").numbers(),
            rotation: bone.get("rotation").numbers(),
            bind_pose_rotation: bone.get("bind_pose_rotation").numbers(),
            inflate: bone.get("inflate").number(),
            mirror: bone.get("mirror").flag(),
            never_render: bone.get("neverRender").flag(),
            reset: bone.get("reset").is_set(),
            binding: bone.get("binding").term(),
            cubes: bone.get("cubes").each().filter_map(Cube::read).collect(),
            texture_meshes: meshes.filter_map(TextureMesh::read).collect(),
            poly_mesh: bone.get("poly_mesh").map(PolyMesh::read).map(Arc::new),
            locators: bone.get("locators").named().map(Locator::read).collect(),
            // Last, so that the other keys are read and checked even in a bone without one.
            name: bone.require("name").name()?,
        })
    }
}

impl Locator {
    /// An offset, alone or in an object.
    pub(super) fn read((name, field): (Name, Field<'_>)) -> Self {
        let (object, offset) = match field.is_object() {
            true => (field.object(), field.absent()),
            false => (field.absent().object(), field),
        };
        Self {
            name,
            offset: object
                .get("offset")
                .or(offset)
                .numbers()
                .unwrap_or_default(),
            rotation: object.get("rotation").numbers().unwrap_or_default(),
            ignore_inherited_scale: object.get("ignore_inherited_scale").is_set(),
        }
    }
}
