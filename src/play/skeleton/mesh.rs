//! All that a geometry draws, as indexed triangles.

use bytemuck::{Pod, Zeroable};

use super::affine::{Matrix, apply, dot};
use super::faces::{Face, bind_pose};
use crate::pack::assets::MergedGeometry;
use crate::pack::assets::geometry::{self, PolyMesh};
use crate::play::vector::Vec3;

/// A corner of a [`Mesh`], at rest. Its bone's matrix puts it in place.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    /// In the geometry's own space.
    pub position: [f32; 3],
    /// It points outwards, and has length 1.
    pub normal: [f32; 3],
    /// From the texture's top left at 0 to its bottom right at 1.
    pub uv: [f32; 2],
    /// The index of its bone.
    pub bone: u32,
}

/// The cubes, texture meshes and polygons of a [`Geometry`](super::Geometry), in the order of their
/// bones.
#[derive(Debug, Default)]
pub struct Mesh {
    vertices: Vec<Vertex>,
    indices: Vec<u32>,
}

impl Mesh {
    /// What the indices refer to.
    pub fn vertices(&self) -> &[Vertex] {
        &self.vertices
    }

    /// Three for each triangle, whose vertices have one bone. Like a [`Face`]'s corners, they go
    /// clockwise from outside once x is mirrored.
    pub fn indices(&self) -> &[u32] {
        &self.indices
    }

    /// It has no more than `most` faces and polygons in all.
    pub(super) fn new(geometry: &MergedGeometry, faces: &[Face], most: usize) -> Self {
        let (mut mesh, mut room) = (Self::default(), most - faces.len());
        let mut faces = faces.iter().peekable();
        for (index, bone) in (0..).zip(&geometry.bones) {
            while let Some(face) = faces.next_if(|face| face.bone == index) {
                mesh.add(corners(face));
            }
            if let Some(polygons) = bone.poly_mesh.as_ref().filter(|_| !bone.never_render) {
                let (transform, size) = (bind_pose(bone), texture_size(polygons, geometry));
                for polygon in polygons.polygons.iter().take(room) {
                    mesh.add(polygon.map(|corner| vertex(corner, index, &transform, size)));
                    room -= 1;
                }
            }
        }
        mesh
    }

    /// Adds a quad, or a triangle that repeats its last corner. Normals that are given say which side
    /// is the outside, and others follow from the order of the corners.
    fn add(&mut self, mut corners: [Vertex; 4]) {
        let [a, b, c, d] = corners.map(|corner| Vec3(corner.position.map(f64::from)));
        let Some(mut facing) = unit((c - a).cross(d - b)) else {
            return;
        };
        let given = corners.map(|corner| unit(Vec3(corner.normal.map(f64::from))));
        let agreement: f32 = given
            .iter()
            .flatten()
            .map(|normal| normal.dot(facing))
            .sum();
        let order: [u32; 6] = match agreement < 0.0 {
            true => [0, 2, 1, 0, 3, 2],
            false => [0, 1, 2, 0, 2, 3],
        };
        if agreement < 0.0 {
            facing = -facing;
        }
        for (corner, normal) in corners.iter_mut().zip(given) {
            corner.normal = normal.unwrap_or(facing).0.map(|part| part + 0.0);
        }
        if corners
            .iter()
            .all(|corner| corner.uv.iter().all(|it| it.is_finite()))
        {
            let (first, count) = (self.vertices.len() as u32, if c == d { 3 } else { 4 });
            self.vertices.extend(&corners[..count]);
            self.indices
                .extend(order[..3 * (count - 2)].iter().map(|corner| first + corner));
        }
    }
}

/// Unless it has no direction, or has overflowed.
fn unit(vector: Vec3<f64>) -> Option<Vec3> {
    let length = vector.dot(vector).sqrt();
    length
        .is_normal()
        .then(|| Vec3(vector.0.map(|part| (part / length) as f32)))
}

fn corners(face: &Face) -> [Vertex; 4] {
    let [left, top, right, bottom] = face.uv;
    let uvs = [[left, top], [right, top], [right, bottom], [left, bottom]];
    [0, 1, 2, 3].map(|corner| Vertex {
        position: face.corners[corner],
        normal: [0.0; 3],
        uv: uvs[corner],
        bone: face.bone,
    })
}

fn texture_size(polygons: &PolyMesh, geometry: &MergedGeometry) -> [f32; 2] {
    match polygons.normalized_uvs {
        true => [1.0; 2],
        false => geometry.texture_size,
    }
}

/// A `poly_mesh` counts v from the texture's bottom.
fn vertex(corner: geometry::Vertex, bone: u32, transform: &Matrix, size: [f32; 2]) -> Vertex {
    Vertex {
        position: apply(transform, corner.position),
        normal: transform.map(|row| dot(row, corner.normal)),
        uv: [corner.uv[0] / size[0], 1.0 - corner.uv[1] / size[1]],
        bone,
    }
}
