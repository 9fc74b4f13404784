//! An entity's mesh as the renderer's triangles.

use std::array::from_fn;

use molang_jit::pack::Material;
use molang_jit::play::{Matrix, MeshInstance};

use crate::draw::{Blend, Paint, Polygon, Textures, Vector};

/// Adds all that a mesh shows, moved by `shift`.
pub fn add_mesh(
    instance: MeshInstance,
    shift: Vector,
    textures: &mut Textures,
    polygons: &mut Vec<Polygon>,
) {
    let (draw, matrices) = (instance.draw(), Vec::from_iter(instance.matrices()));
    let (mesh, paths) = (draw.geometry().mesh(), Vec::from_iter(draw.textures()));
    let (offset, stretch) = (draw.uv_offset(), draw.uv_scale());
    for triangle in mesh.indices().as_chunks::<3>().0 {
        let vertices = triangle.map(|index| mesh.vertices()[index as usize]);
        let bone = vertices[0].bone as usize;
        let (Some(matrix), true) = (matrices.get(bone), draw.is_visible(bone)) else {
            continue;
        };
        let [corner, second, third] = vertices.map(|it| moved(matrix, it.position));
        let material = instance.material(bone);
        let layers = if material.is_layered() {
            paths.len()
        } else {
            1
        };
        for (layer, path) in paths.iter().take(layers).enumerate() {
            let polygon = Polygon {
                corner: from_fn(|axis| corner[axis] + shift[axis]),
                across: from_fn(|axis| second[axis] - corner[axis]),
                down: from_fn(|axis| third[axis] - corner[axis]),
                is_triangle: true,
                uv: vertices.map(|it| from_fn(|axis| it.uv[axis] * stretch[axis] + offset[axis])),
                paint: Paint {
                    texture: textures.id(path),
                    color: draw.color(),
                    overlay: if material.takes_overlay() {
                        instance.overlay()
                    } else {
                        [0.0; 4]
                    },
                    blend: if layer == 0 {
                        blend(material)
                    } else {
                        Blend::CutOut
                    },
                    is_shaded: !instance.ignores_lighting(),
                    is_emissive: material.is_emissive(),
                    masks_tint: material.masks_tint(),
                },
            };
            // A scale below 0 turns a bone inside out, and the winding with it.
            if material.is_two_sided() || polygon.facing() * determinant(matrix) < 0.0 {
                polygons.push(polygon);
            }
        }
    }
}

pub fn blend(material: Material) -> Blend {
    if material.is_additive() {
        Blend::Add
    } else if material.is_blended() {
        Blend::Alpha
    } else if material.is_cut_out() {
        Blend::CutOut
    } else {
        Blend::Opaque
    }
}

fn moved(matrix: &Matrix, [x, y, z]: Vector) -> Vector {
    matrix.map(|row| row[0] * x + row[1] * y + row[2] * z + row[3])
}

fn determinant([a, b, c]: &Matrix) -> f32 {
    [(0, 1, 2), (1, 2, 0), (2, 0, 1)]
        .into_iter()
        .map(|(i, j, k)| a[i] * (b[j] * c[k] - b[k] * c[j]))
        .sum()
}
