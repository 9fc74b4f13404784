//! An entity's faces as the renderer's quads.

use std::array::from_fn;

use molang_jit::play::{Draw, Matrix};

use crate::draw::{Blend, Quad, Textures};

/// From a geometry's space to the picture's, which is right-handed and counts in blocks.
const TO_WORLD: [f32; 3] = [-1.0 / 16.0, 1.0 / 16.0, 1.0 / 16.0];

pub fn add_quads(draw: Draw, scale: [f32; 3], textures: &mut Textures, quads: &mut Vec<Quad>) {
    let paths: Vec<&str> = draw.textures().collect();
    let (matrices, offset, stretch) = (draw.matrices(), draw.uv_offset(), draw.uv_scale());
    for face in draw.geometry().faces() {
        let bone = face.bone as usize;
        let (Some(matrix), true) = (matrices.get(bone), draw.is_visible(bone)) else {
            continue;
        };
        let [corner, right, _, below] = face.corners.map(|point| to_world(matrix, scale, point));
        let material = draw.material(bone).unwrap_or_default();
        for path in layers(material, &paths) {
            quads.push(Quad {
                corner,
                across: from_fn(|axis| right[axis] - corner[axis]),
                down: from_fn(|axis| below[axis] - corner[axis]),
                uv: from_fn(|at| face.uv[at] * stretch[at % 2] + offset[at % 2]),
                texture: textures.id(path),
                color: draw.color(),
                overlay: draw.overlay(),
                blend: blend(material),
                is_shaded: !draw.ignores_lighting(),
            });
        }
    }
}

fn to_world(matrix: &Matrix, scale: [f32; 3], [x, y, z]: [f32; 3]) -> [f32; 3] {
    from_fn(|axis| {
        let row = matrix[axis];
        (row[0] * x + row[1] * y + row[2] * z + row[3]) * scale[axis] * TO_WORLD[axis]
    })
}

// The game's materials are in no pack, so the rest goes by their names.

/// Most materials take later textures as masks or as a glint, but these lay them over the first.
fn layers<'a>(material: &str, paths: &'a [&'a str]) -> &'a [&'a str] {
    let layered = ["multitexture", "horse", "llama", "villager"];
    match layered.iter().any(|word| material.contains(word)) {
        true => paths,
        false => &paths[..paths.len().min(1)],
    }
}

fn blend(material: &str) -> Blend {
    let is = |words: &[&str]| words.iter().any(|word| material.contains(word));
    if is(&["additive", "charged", "wither_boss_armor"]) {
        Blend::Add
    } else if is(&["blend", "outer", "spectator", "bioluminescent", "wind"]) {
        Blend::Alpha
    } else {
        Blend::CutOut
    }
}
