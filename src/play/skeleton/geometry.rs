//! A model: its bones, its locators and what is drawn.

use std::fmt;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use super::affine::{Matrix, placement, product};
use super::faces::{Face, faces};
use super::local_to_model::{RestBone, Skeleton};
use super::mesh::Mesh;
use crate::math::sanitise_one;
use crate::pack::Problems;
use crate::pack::assets::{self, MergedGeometry};
use crate::play::vector::Vec3;

/// One model of an entity type.
///
/// Its axes and units are the file's: sixteenths of a block, with y up, the front towards -z and
/// the entity's right towards -x. A right-handed renderer mirrors x.
pub struct Geometry {
    pub(in crate::play) asset: MergedGeometry,
    pub(in crate::play) skeleton: Skeleton,
    /// Of its cubes, texture meshes and polygons, with those that turn out to have no area.
    pub(in crate::play) face_count: usize,
    bones: Vec<Bone>,
    locators: HashMap<Arc<str>, Locator>,
    /// These are made when they are first asked for.
    faces: OnceLock<Vec<Face>>,
    mesh: OnceLock<Mesh>,
    extents: OnceLock<Vec<[f32; 3]>>,
    /// What the C API has made of it, which never changes.
    #[cfg(feature = "capi")]
    pub(crate) for_c: std::panic::AssertUnwindSafe<OnceLock<Box<dyn std::any::Any + Send + Sync>>>,
}

/// A bone as its geometry has it at rest.
#[derive(Clone, Debug, PartialEq)]
pub struct Bone {
    name: Arc<str>,
    rest: RestBone,
}

/// The box outside which nothing of a geometry is drawn, in blocks. It is as deep as it is wide.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct VisibleBounds {
    /// Its centre, from the entity's origin.
    pub offset: [f32; 3],
    /// Its extent along x and along z.
    pub width: f32,
    /// Its extent along y.
    pub height: f32,
}

#[derive(Clone, Copy, Debug)]
pub(in crate::play) struct Locator {
    pub bone: usize,
    pub offset: [f32; 3],
    pub ignores_scale: bool,
    /// In its bone's space.
    frame: Matrix,
}

impl Geometry {
    /// Faces past `most_faces` are reported, and left out.
    pub(in crate::play) fn new(
        asset: MergedGeometry,
        most_faces: usize,
        problems: &Problems,
    ) -> Self {
        let rest = |bone: &assets::geometry::Bone| RestBone {
            parent: bone.parent,
            pivot: bone.pivot,
            rotation: bone.rotation,
        };
        let (mut locators, mut face_count) = (HashMap::default(), 0);
        for (index, bone) in asset.bones.iter().enumerate() {
            let named =
                |it: &assets::geometry::Locator| (it.name.lower.clone(), Locator::new(index, it));
            locators.extend(bone.locators().map(named));
            face_count += 6 * bone.cubes().count() + 2 * bone.texture_meshes().count();
            face_count += bone
                .poly_mesh
                .as_ref()
                .map_or(0, |mesh| mesh.polygons.len());
        }
        if face_count > most_faces {
            problems.report_limit(&asset.id.place, "the number of faces", "faces", most_faces);
        }
        let bone = |bone: &assets::geometry::Bone| Bone {
            name: bone.name.written.clone(),
            rest: rest(bone),
        };
        Self {
            skeleton: Skeleton::new(&Vec::from_iter(asset.bones.iter().map(rest)), &asset.order),
            face_count: face_count.min(most_faces),
            bones: asset.bones.iter().map(bone).collect(),
            locators,
            faces: OnceLock::new(),
            mesh: OnceLock::new(),
            extents: OnceLock::new(),
            #[cfg(feature = "capi")]
            for_c: Default::default(),
            asset,
        }
    }

    /// Its identifier, such as `geometry.cow`.
    pub fn id(&self) -> &str {
        &self.asset.id.written
    }

    /// Its bones in the file's order, which is also that of their matrices.
    pub fn bones(&self) -> &[Bone] {
        &self.bones
    }

    /// The index of a bone, by its name in any case.
    pub fn bone(&self, name: &str) -> Option<usize> {
        let indices = &self.asset.indices;
        let lowered = || indices.get(&*name.to_ascii_lowercase());
        indices.get(name).or_else(lowered).copied()
    }

    /// The faces of its cubes and texture meshes. [`mesh`](Self::mesh) has its polygons too.
    pub fn faces(&self) -> &[Face] {
        self.faces
            .get_or_init(|| faces(&self.asset, self.face_count))
    }

    /// All that it draws, as one indexed list of triangles to upload.
    pub fn mesh(&self) -> &Mesh {
        self.mesh
            .get_or_init(|| Mesh::new(&self.asset, self.faces(), self.face_count))
    }

    /// The box by which to cull it, if its file gives one.
    pub fn visible_bounds(&self) -> Option<VisibleBounds> {
        let bounds = self.asset.visible_bounds;
        let side = bounds.width.or(bounds.height)?;
        Some(VisibleBounds {
            offset: bounds.offset.unwrap_or_default(),
            width: bounds.width.unwrap_or(side),
            height: bounds.height.unwrap_or(side),
        })
    }

    /// The size of the box around a bone's own faces, at rest.
    pub(in crate::play) fn extent(&self, bone: usize) -> [f32; 3] {
        self.extents.get_or_init(|| {
            let mut extents = vec![[0.0; 3]; self.bones.len()];
            for own in self.faces().chunk_by(|a, b| a.bone == b.bone) {
                let corners = own.iter().flat_map(|face| face.corners).map(Vec3);
                let least = corners.clone().reduce(|a, b| a.zip(b, f32::min));
                let greatest = corners.reduce(|a, b| a.zip(b, f32::max));
                extents[own[0].bone as usize] =
                    (greatest.unwrap_or_default() - least.unwrap_or_default()).0;
            }
            extents
        })[bone]
    }

    /// A locator, by its name in lower case.
    pub(in crate::play) fn locator(&self, name: &str) -> Option<Locator> {
        self.locators.get(name).copied()
    }
}

impl fmt::Debug for Geometry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut geometry = f.debug_struct("Geometry");
        geometry
            .field("id", &self.id())
            .field("bones", &self.bones)
            .finish_non_exhaustive()
    }
}

impl Locator {
    pub fn new(bone: usize, locator: &assets::geometry::Locator) -> Self {
        Self {
            bone,
            offset: locator.offset,
            ignores_scale: locator.ignore_inherited_scale,
            frame: placement(locator.rotation, locator.offset),
        }
    }

    /// Where it is and how it is turned, given its bone's matrix.
    pub fn place(&self, bone: &Matrix) -> Matrix {
        let mut matrix = product(bone, &self.frame);
        for axis in (0..3).filter(|_| self.ignores_scale) {
            let column = Vec3(matrix.map(|row| row[axis]));
            let length = column.dot(column).sqrt();
            matrix.iter_mut().for_each(|row| row[axis] /= length);
        }
        matrix.map(|row| row.map(|element| sanitise_one(element) + 0.0))
    }
}

impl Bone {
    /// Its name, spelled as in the geometry.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The index of its parent.
    pub fn parent(&self) -> Option<usize> {
        self.rest.parent
    }

    /// The point that it turns about.
    pub fn pivot(&self) -> [f32; 3] {
        self.rest.pivot
    }

    /// Its rotation at rest, in degrees.
    pub fn rotation(&self) -> [f32; 3] {
        self.rest.rotation
    }
}
