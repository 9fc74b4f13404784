//! What a bone is drawn with: cubes, texture meshes and polygons.

use crate::pack::field::Field;

/// A cube's sides, in the order of [`CubeUv::Faces`].
const SIDES: [&str; 6] = ["east", "west", "north", "south", "up", "down"];

#[derive(Debug)]
pub(crate) struct Cube {
    pub origin: [f32; 3],
    pub size: [f32; 3],
    pub rotation: [f32; 3],
    /// Without one, it turns about its centre.
    pub pivot: Option<[f32; 3]>,
    /// Without these two, it has its bone's.
    pub inflate: Option<f32>,
    pub mirror: Option<bool>,
    pub uv: CubeUv,
}

#[derive(Debug)]
pub(crate) enum CubeUv {
    /// The top left of the usual unfolded box.
    Box([f32; 2]),
    /// East, west, north, south, up and down. A side that is absent is not drawn.
    Faces(Box<[Option<FaceUv>; 6]>),
}

#[derive(Debug)]
pub(crate) struct FaceUv {
    pub uv: [f32; 2],
    /// Without one, it has the size of its side.
    pub uv_size: Option<[f32; 2]>,
    pub uv_rotation: f32,
}

/// A texture that is drawn as a plate.
#[derive(Debug)]
pub(crate) struct TextureMesh {
    pub position: [f32; 3],
    pub local_pivot: [f32; 3],
    pub rotation: [f32; 3],
    pub scale: [f32; 3],
}

#[derive(Debug)]
pub(crate) struct PolyMesh {
    /// Whether its UVs run from 0 to 1, and not in texels.
    pub normalized_uvs: bool,
    /// A triangle repeats its last vertex.
    pub polygons: Vec<[Vertex; 4]>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Vertex {
    pub position: [f32; 3],
    pub normal: [f32; 3],
    pub uv: [f32; 2],
}

impl Cube {
    pub(super) fn read(field: Field<'_>) -> Option<Self> {
        let cube = field.object();
        let vector = |key| cube.get(key).numbers();
        cube.field.map(|_| Self {
            origin: vector("origin").unwrap_or_default(),
            size: vector("size").unwrap_or_default(),
            rotation: vector("rotation").unwrap_or_default(),
            pivot: vector("pivot"),
            inflate: cube.get("inflate").number(),
            mirror: cube.get("mirror").flag(),
            uv: CubeUv::read(cube.get("uv")),
        })
    }
}

impl CubeUv {
    fn read(field: Field<'_>) -> Self {
        if !field.is_object() {
            return Self::Box(field.numbers().unwrap_or_default());
        }
        let sides = field.object();
        Self::Faces(Box::new(
            SIDES.map(|side| sides.get(side).map(FaceUv::read)),
        ))
    }
}

impl FaceUv {
    fn read(field: Field<'_>) -> Self {
        let face = field.object();
        face.allow(&["material_instance"]);
        Self {
            uv: face.get("uv").numbers().unwrap_or_default(),
            uv_size: face.get("uv_size").numbers(),
            uv_rotation: face.get("uv_rotation").number().unwrap_or(0.0),
        }
    }
}

impl TextureMesh {
    pub(super) fn read(field: Field<'_>) -> Option<Self> {
        let mesh = field.object();
        mesh.allow(&["use_pixel_depth"]);
        mesh.get("texture").name();
        let vector = |key, default| mesh.get(key).numbers().unwrap_or([default; 3]);
        mesh.field.map(|_| Self {
            position: vector("position", 0.0),
            local_pivot: vector("local_pivot", 0.0),
            rotation: vector("rotation", 0.0),
            scale: vector("scale", 1.0),
        })
    }
}

impl PolyMesh {
    pub(super) fn read(field: Field<'_>) -> Self {
        let mesh = field.object();
        let lists = VertexLists {
            positions: vectors(mesh.get("positions")),
            normals: vectors(mesh.get("normals")),
            uvs: vectors(mesh.get("uvs")),
        };
        let polys = mesh.require("polys");
        let polygons = match polys.is_list() {
            true => polys.each().filter_map(|it| lists.polygon(it)).collect(),
            false => lists.in_order(polys).unwrap_or_default(),
        };
        Self {
            normalized_uvs: mesh.get("normalized_uvs").is_set(),
            polygons,
        }
    }
}

fn vectors<const N: usize>(list: Field<'_>) -> Vec<[f32; N]> {
    let vectors = list.each().map(|it| it.numbers().unwrap_or([0.0; N]));
    vectors.collect()
}

struct VertexLists {
    positions: Vec<[f32; 3]>,
    normals: Vec<[f32; 3]>,
    uvs: Vec<[f32; 2]>,
}

impl VertexLists {
    /// A mesh may leave out all its normals, or all its UVs.
    fn vertex(&self, [position, normal, uv]: [usize; 3]) -> Option<Vertex> {
        fn at<const N: usize>(list: &[[f32; N]], index: usize) -> Option<[f32; N]> {
            let unlisted = list.is_empty().then_some([0.0; N]);
            list.get(index).copied().or(unlisted)
        }
        Some(Vertex {
            position: *self.positions.get(position)?,
            normal: at(&self.normals, normal)?,
            uv: at(&self.uvs, uv)?,
        })
    }

    /// Three or four vertices, each as its indices in the three lists.
    fn polygon(&self, polygon: Field<'_>) -> Option<[Vertex; 4]> {
        let vertex = |field: Field| {
            let indices: [f32; 3] = field.numbers()?;
            let are_whole = indices.iter().all(|it| *it >= 0.0 && it.fract() == 0.0);
            let vertex = self
                .vertex(indices.map(|it| it as usize))
                .filter(|_| are_whole);
            field.read("indices into `positions`, `normals` and `uvs`", |_| vertex)
        };
        let vertices: Vec<Option<Vertex>> = polygon.each().take(5).map(vertex).collect();
        match vertices[..] {
            [a, b, c] => Some([a?, b?, c?, c?]),
            [a, b, c, d] => Some([a?, b?, c?, d?]),
            _ => polygon.read("3 or 4 vertices", |_| None),
        }
    }

    /// The polygons of `tri_list` or `quad_list`, which take the lists' elements in order.
    fn in_order(&self, polys: Field<'_>) -> Option<Vec<[Vertex; 4]>> {
        let corners = polys.word(&[("tri_list", 3), ("quad_list", 4)])?;
        let polygon = |first: usize| {
            let [a, b, c, d] = [0, 1, 2, corners - 1].map(|at| self.vertex([first + at; 3]));
            Some([a?, b?, c?, d?])
        };
        let polygons = (0..self.positions.len()).step_by(corners).map(polygon);
        let wanted = "whole polygons, with a normal and a UV for each position";
        polys.read(wanted, |_| polygons.collect())
    }
}
