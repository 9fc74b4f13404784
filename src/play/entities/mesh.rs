//! From a bone's cubes to textured faces.

use std::array::from_fn;

use super::geometry::{Layers, numbers};
use super::matrix::{Matrix, apply, placement, product, turn_about};
use crate::pack::Json;

/// A textured rectangle of a [`Geometry`](super::Geometry). Its bone's matrix puts it in place.
#[derive(Clone, Copy, Debug, PartialEq)]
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

/// Each side's name, and its corners in a face's order: 1, 2 and 4 stand for the greater x, y and z.
const SIDES: [(&str, [usize; 4]); 6] = [
    ("east", [6, 2, 0, 4]),
    ("west", [3, 7, 5, 1]),
    ("north", [2, 3, 1, 0]),
    ("south", [7, 6, 4, 5]),
    ("up", [6, 7, 3, 2]),
    ("down", [0, 1, 5, 4]),
];

pub(super) fn add_faces(
    layers: &Layers,
    bone: usize,
    pivot: [f32; 3],
    texture: [f32; 2],
    faces: &mut Vec<Face>,
) {
    if layers.flag("neverRender") {
        return;
    }
    // This turns the bone's own cubes, and neither its children nor its pose.
    let bind = turn_about(pivot, numbers(layers.get("bind_pose_rotation")));
    let mut add = |place: &Matrix, corners: [[f32; 3]; 4], texels: [f32; 4]| {
        let face = Face {
            corners: corners.map(|corner| apply(place, corner)),
            uv: from_fn(|at| texels[at] / texture[at % 2]),
            bone: bone as u32,
        };
        let mut all = face.corners.as_flattened().iter().chain(&face.uv);
        if corners[0] != corners[1] && corners[0] != corners[3] && all.all(|it| it.is_finite()) {
            faces.push(face);
        }
    };
    let (inflate, mirror) = (layers.get("inflate"), layers.get("mirror"));
    for cube in layers.gathered("cubes") {
        let [origin, size]: [[f32; 3]; 2] = ["origin", "size"].map(|key| numbers(cube.get(key)));
        let inflate = cube
            .get("inflate")
            .or(inflate)
            .and_then(Json::as_f32)
            .unwrap_or(0.0);
        let is_mirrored = cube.get("mirror").or(mirror).and_then(Json::as_bool) == Some(true);
        let centre = match cube.get("pivot") {
            None => from_fn(|axis| origin[axis] + size[axis] / 2.0),
            pivot => numbers(pivot),
        };
        let place = product(&bind, &turn_about(centre, numbers(cube.get("rotation"))));
        let corner = |bits: usize| {
            from_fn(|axis| match bits >> axis & 1 {
                0 => origin[axis] - inflate,
                _ => origin[axis] + size[axis] + inflate,
            })
        };
        for (side, (name, mut corners)) in SIDES.into_iter().enumerate() {
            let texels = match cube.get("uv").filter(|uv| uv.is_object()) {
                Some(sides) => {
                    let Some(json) = sides.get(name) else {
                        continue;
                    };
                    let degrees = json.get("uv_rotation").and_then(Json::as_f32);
                    corners.rotate_left((degrees.unwrap_or(0.0) / 90.0).rem_euclid(4.0) as usize);
                    own_texels(json, side, size)
                }
                None => box_texels(numbers(cube.get("uv")), side, size, is_mirrored),
            };
            add(&place, corners.map(corner), texels);
        }
    }
    for sprite in layers.gathered("texture_meshes") {
        let ([width, height], place) = (texture, sprite_place(sprite, pivot));
        let outline = [[0.0, 0.0], [width, 0.0], [width, height], [0.0, height]];
        let [top, mut bottom] = [0.0, -1.0].map(|y| outline.map(|[x, z]| [x, y, z]));
        bottom.reverse();
        add(&place, bottom, [0.0, height, width, 0.0]);
        add(&place, top, [0.0, 0.0, width, height]);
    }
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

fn own_texels(json: Json, side: usize, [w, h, d]: [f32; 3]) -> [f32; 4] {
    let [u, v] = numbers(json.get("uv"));
    let [across, down] = match json.get("uv_size") {
        None => [[d, h], [w, h], [w, d]][side / 2],
        size => numbers(size),
    };
    [u, v, u + across, v + down]
}

/// A texture mesh lies in the plane of x and z, and its position counts y downwards.
fn sprite_place(sprite: Json, pivot: [f32; 3]) -> Matrix {
    let ([x, y, z], [u, depth, v]) = (
        numbers(sprite.get("position")),
        numbers(sprite.get("local_pivot")),
    );
    let mut local = placement([0.0; 3], [-u, depth, -v]);
    if let scale @ Some(_) = sprite.get("scale") {
        let scale: [f32; 3] = numbers(scale);
        (0..3).for_each(|axis| local[axis][axis] = scale[axis]);
    }
    let place = placement(numbers(sprite.get("rotation")), [x, pivot[1] - y, z]);
    product(&place, &local)
}
