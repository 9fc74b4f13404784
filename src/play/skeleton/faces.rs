//! From a bone's cubes to textured faces.

use std::array::from_fn;

use bytemuck::{Pod, Zeroable};

use super::affine::{Matrix, apply, placement, product, turn_about};
use crate::pack::assets::MergedGeometry;
use crate::pack::assets::geometry::{Bone, Cube, CubeUv, FaceUv, TextureMesh};

/// A textured rectangle of a [`Geometry`](super::Geometry). Its bone's matrix puts it in place.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Face {
    /// Where the texture's top left, top right, bottom right and bottom left go. That is clockwise
    /// from outside, once x is mirrored.
    pub corners: [[f32; 3]; 4],
    /// The texture's left, top, right and bottom, from 0 to 1.
    pub uv: [f32; 4],
    /// The index of its bone.
    pub bone: u32,
}

/// The corners of each side of a cube in a face's order: 1, 2 and 4 stand for the greater x, y and z.
/// The sides are east, west, north, south, up and down.
const SIDES: [[usize; 4]; 6] = [
    [6, 2, 0, 4],
    [3, 7, 5, 1],
    [2, 3, 1, 0],
    [7, 6, 4, 5],
    [6, 7, 3, 2],
    [0, 1, 5, 4],
];

/// A face's corners in the model's space, and its left, top, right and bottom in texels.
type Rectangle = ([[f32; 3]; 4], [f32; 4]);

/// The first faces of a geometry that have an area, in the order of their bones.
pub(super) fn faces(geometry: &MergedGeometry, most: usize) -> Vec<Face> {
    let drawn = (0..)
        .zip(&geometry.bones)
        .filter(|(_, bone)| !bone.never_render);
    let faces = drawn.flat_map(|(index, bone)| {
        let cubes = bone.cubes().flat_map(|cube| sides(cube, bone));
        let plates = bone
            .texture_meshes()
            .flat_map(|it| plate(it, bone, geometry.texture_size));
        cubes.chain(plates).map(move |(corners, texels)| Face {
            corners,
            uv: from_fn(|at| texels[at] / geometry.texture_size[at % 2]),
            bone: index,
        })
    });
    let is_finite = |face: &Face| {
        face.corners
            .as_flattened()
            .iter()
            .chain(&face.uv)
            .all(|it| it.is_finite())
    };
    faces.filter(is_finite).take(most).collect()
}

/// What turns a bone's own cubes and polygons, and neither its children nor its pose.
pub(super) fn bind_pose(bone: &Bone) -> Matrix {
    turn_about(bone.pivot, bone.bind_pose_rotation)
}

fn sides(cube: &Cube, bone: &Bone) -> impl Iterator<Item = Rectangle> {
    let Cube { origin, size, .. } = *cube;
    let (inflate, is_mirrored) = (
        cube.inflate.unwrap_or(bone.inflate),
        cube.mirror.unwrap_or(bone.mirror),
    );
    let centre = cube
        .pivot
        .unwrap_or(from_fn(|axis| origin[axis] + size[axis] / 2.0));
    let transform = product(&bind_pose(bone), &turn_about(centre, cube.rotation));
    let corner = move |bits: usize| {
        from_fn(|axis| match bits >> axis & 1 {
            0 => origin[axis] - inflate,
            _ => origin[axis] + size[axis] + inflate,
        })
    };
    SIDES
        .into_iter()
        .enumerate()
        .filter_map(move |(side, mut corners)| {
            let texels = match &cube.uv {
                CubeUv::Box(start) => box_texels(*start, side, size, is_mirrored),
                CubeUv::Faces(faces) => {
                    let face = faces[side].as_ref()?;
                    corners.rotate_left((face.uv_rotation / 90.0).rem_euclid(4.0) as usize);
                    own_texels(face, side, size)
                }
            };
            let corners: [[f32; 3]; 4] = corners.map(corner);
            let has_area = corners[0] != corners[1] && corners[0] != corners[3];
            has_area.then(|| (corners.map(|corner| apply(&transform, corner)), texels))
        })
}

/// A side's part of the usual unfolded box.
fn box_texels([u, v]: [f32; 2], side: usize, size: [f32; 3], is_mirrored: bool) -> [f32; 4] {
    let [w, h, d] = size.map(|length| (length + 1e-4).floor());
    let side = if is_mirrored && side < 2 {
        1 - side
    } else {
        side
    };
    let [left, top, right, bottom] = [
        [0.0, d, d, d + h],
        [d + w, d, 2.0 * d + w, d + h],
        [d, d, d + w, d + h],
        [2.0 * d + w, d, 2.0 * (d + w), d + h],
        [d, 0.0, d + w, d],
        [d + w, d, d + 2.0 * w, 0.0],
    ][side];
    match is_mirrored {
        true => [u + right, v + top, u + left, v + bottom],
        false => [u + left, v + top, u + right, v + bottom],
    }
}

fn own_texels(face: &FaceUv, side: usize, [w, h, d]: [f32; 3]) -> [f32; 4] {
    let ([u, v], [across, down]) = (
        face.uv,
        face.uv_size.unwrap_or([[d, h], [w, h], [w, d]][side / 2]),
    );
    [u, v, u + across, v + down]
}

/// The two sides of a texture mesh. It lies in the plane of x and z, and its position counts y
/// downwards.
fn plate(mesh: &TextureMesh, bone: &Bone, [width, height]: [f32; 2]) -> [Rectangle; 2] {
    let ([x, y, z], [u, depth, v]) = (mesh.position, mesh.local_pivot);
    let mut local = placement([0.0; 3], [-u, depth, -v]);
    (0..3).for_each(|axis| local[axis][axis] = mesh.scale[axis]);
    let transform = product(&placement(mesh.rotation, [x, bone.pivot[1] - y, z]), &local);
    let outline = [[0.0, 0.0], [width, 0.0], [width, height], [0.0, height]];
    let [mut top, bottom] = [0.0, -1.0].map(|y| outline.map(|[x, z]| apply(&transform, [x, y, z])));
    top.reverse();
    [
        (bottom, [0.0, 0.0, width, height]),
        (top, [0.0, height, width, 0.0]),
    ]
}
