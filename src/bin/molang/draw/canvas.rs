//! Painting polygons into pixels, with depth.

use std::ops::Range;

use super::{Blend, Polygon, Texture, Textures, Vector, View, cross, dot};

/// Samples along each side of a pixel.
const SAMPLES: usize = 2;
/// The most samples tried for one frame: some hundreds of polygons over the whole picture.
const MOST_SAMPLES: usize = 1 << 29;
/// The most that are sorted in one row.
const MOST_IN_A_ROW: usize = 1 << 22;
/// How far behind another a polygon may be and still cover it, in pixels. Layers of one model lie in
/// the same planes, and the later must win.
const DEPTH_SLACK: f32 = 0.02;
/// Triangles overlap by this share of their sides, so that rounding leaves no gap between them.
const SEAM: f32 = 2e-6;
const TO_LIGHT: Vector = [-2.0 / 7.0, 6.0 / 7.0, -3.0 / 7.0];

struct Canvas {
    size: [usize; 2],
    colors: Vec<Vector>,
    nearness: Vec<f32>,
}

/// A polygon on the canvas.
struct Projected<'a> {
    polygon: &'a Polygon,
    texture: &'a Texture,
    corner: Vector,
    across: Vector,
    down: Vector,
    area: f32,
    columns: Range<usize>,
    rows: Range<usize>,
    light: f32,
}

/// What one polygon gives one sample.
struct Fragment {
    index: usize,
    nearness: f32,
    color: Vector,
    alpha: f32,
    blend: Blend,
}

/// The picture's rows of red, green and blue.
pub fn paint(view: &View, polygons: &[Polygon], textures: &Textures) -> Result<Vec<u8>, String> {
    let size = view.size.map(|side| side * SAMPLES);
    let mut canvas = Canvas {
        size,
        colors: vec![view.background; size[0] * size[1]],
        nearness: vec![f32::MIN; size[0] * size[1]],
    };
    let all = Vec::from_iter(
        polygons
            .iter()
            .filter_map(|it| Projected::new(it, view, size, textures)),
    );
    let too_many = || format!("a frame's {} polygons overlap too much", polygons.len());
    if all
        .iter()
        .map(|it| it.columns.len() * it.rows.len())
        .sum::<usize>()
        > MOST_SAMPLES
    {
        return Err(too_many());
    }
    let (mut solid, mut clear): (Vec<&Projected>, Vec<&Projected>) =
        all.iter().partition(|it| it.polygon.paint.blend.is_solid());
    solid.sort_by_key(|it| it.polygon.paint.blend != Blend::Backdrop);
    solid.iter().for_each(|it| canvas.fill(it));
    // Particles go by their centres, as in the game. A model's shells enclose each other, so that would not do.
    if !clear.iter().any(|it| it.polygon.is_triangle) {
        let nearness = |it: &Projected| it.corner[2] + (it.across[2] + it.down[2]) / 2.0;
        clear.sort_by(|a, b| nearness(a).total_cmp(&nearness(b)));
        clear.iter().for_each(|it| canvas.fill(it));
        return Ok(canvas.pixels());
    }
    let mut fragments = Vec::new();
    for y in 0..size[1] {
        for polygon in clear.iter().filter(|it| it.rows.contains(&y)) {
            fragments.extend(
                polygon
                    .columns
                    .clone()
                    .filter_map(|x| canvas.sample(polygon, x, y)),
            );
            if fragments.len() > MOST_IN_A_ROW {
                return Err(too_many());
            }
        }
        fragments.sort_by(|a, b| a.nearness.total_cmp(&b.nearness));
        fragments
            .drain(..)
            .for_each(|fragment| canvas.put(fragment));
    }
    Ok(canvas.pixels())
}

impl<'a> Projected<'a> {
    /// Unless it is seen edge on.
    fn new(
        polygon: &'a Polygon,
        view: &View,
        size: [usize; 2],
        textures: &'a Textures,
    ) -> Option<Self> {
        let corner = view.point(polygon.corner);
        let [across, down] = [polygon.across, polygon.down].map(|side| view.direction(side));
        let area = across[0] * down[1] - across[1] * down[0];
        let span = |axis: usize| {
            let (a, b) = (across[axis], down[axis]);
            let ends = [a, b, if polygon.is_triangle { 0.0 } else { a + b }];
            let sample = |offset: f32| ((corner[axis] + offset) * SAMPLES as f32).round() as usize;
            sample(ends.into_iter().fold(0.0, f32::min))
                ..sample(ends.into_iter().fold(0.0, f32::max)).min(size[axis])
        };
        area.is_normal().then(|| Self {
            polygon,
            texture: textures.get(polygon.paint.texture),
            corner,
            across,
            down,
            area,
            columns: span(0),
            rows: span(1),
            light: if polygon.paint.is_shaded {
                light(polygon)
            } else {
                1.0
            },
        })
    }

    /// The colour and the alpha of a point, by how far along each side it is.
    fn shade(&self, s: f32, t: f32) -> (Vector, f32) {
        let Polygon {
            uv: [start, right, below],
            paint,
            ..
        } = *self.polygon;
        let uv = [0, 1].map(|i| start[i] + (right[i] - start[i]) * s + (below[i] - start[i]) * t);
        let texel @ [.., alpha] = self.texture.sample(uv);
        let light = if paint.is_emissive {
            mix(1.0, self.light, alpha)
        } else {
            self.light
        };
        let color = [0, 1, 2].map(|channel| {
            let tint = if paint.masks_tint {
                mix(1.0, paint.color[channel], alpha)
            } else {
                paint.color[channel]
            };
            mix(
                texel[channel] * tint,
                paint.overlay[channel],
                paint.overlay[3],
            ) * light
        });
        match paint.blend {
            Blend::Opaque => (color, 1.0),
            Blend::CutOut if paint.is_emissive => (color, f32::from(texel != [0.0; 4])),
            _ => (color, alpha * paint.color[3]),
        }
    }
}

impl Canvas {
    fn fill(&mut self, polygon: &Projected) {
        for y in polygon.rows.clone() {
            for x in polygon.columns.clone() {
                if let Some(fragment) = self.sample(polygon, x, y) {
                    self.put(fragment);
                }
            }
        }
    }

    /// Unless the polygon is not there, is hidden or is transparent.
    fn sample(&self, polygon: &Projected, x: usize, y: usize) -> Option<Fragment> {
        let Projected {
            corner,
            across,
            down,
            area,
            ..
        } = *polygon;
        let dx = (x as f32 + 0.5) / SAMPLES as f32 - corner[0];
        let dy = (y as f32 + 0.5) / SAMPLES as f32 - corner[1];
        let s = (dx * down[1] - dy * down[0]) / area;
        let t = (dy * across[0] - dx * across[1]) / area;
        let (index, nearness) = (
            y * self.size[0] + x,
            corner[2] + across[2] * s + down[2] * t,
        );
        let is_inside = match polygon.polygon.is_triangle {
            true => s >= -SEAM && t >= -SEAM && s + t <= 1.0 + SEAM,
            false => (0.0..1.0).contains(&s) && (0.0..1.0).contains(&t),
        };
        if !(is_inside && nearness + DEPTH_SLACK >= self.nearness[index]) {
            return None;
        }
        let (color, alpha) = polygon.shade(s, t);
        (alpha > 0.0).then_some(Fragment {
            index,
            nearness,
            color,
            alpha,
            blend: polygon.polygon.paint.blend,
        })
    }

    fn put(
        &mut self,
        Fragment {
            index,
            nearness,
            color,
            alpha,
            blend,
        }: Fragment,
    ) {
        if matches!(blend, Blend::Opaque | Blend::CutOut) {
            self.nearness[index] = nearness;
        }
        for (old, new) in self.colors[index].iter_mut().zip(color) {
            *old = match blend {
                Blend::Backdrop | Blend::Opaque | Blend::CutOut => new,
                Blend::Alpha => mix(*old, new, alpha),
                Blend::Add => *old + new * alpha,
            };
        }
    }

    fn pixels(&self) -> Vec<u8> {
        let width = self.size[0];
        let mut pixels = Vec::new();
        for band in self.colors.chunks(width * SAMPLES) {
            for x in (0..width).step_by(SAMPLES) {
                let samples = || band.chunks(width).flat_map(|row| &row[x..x + SAMPLES]);
                pixels.extend([0, 1, 2].map(|channel| {
                    let sum: f32 = samples().map(|color| color[channel].min(1.0)).sum();
                    (sum / (SAMPLES * SAMPLES) as f32 * 255.0).round() as u8
                }));
            }
        }
        pixels
    }
}

/// The brightness of the side that the camera sees.
fn light(polygon: &Polygon) -> f32 {
    let normal = cross(polygon.across, polygon.down);
    let length = dot(normal, normal).sqrt().copysign(dot(normal, View::BACK));
    (0.62 + 0.44 * dot(normal, TO_LIGHT) / length).clamp(0.45, 1.0)
}

fn mix(from: f32, to: f32, share: f32) -> f32 {
    from + (to - from) * share
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::draw::{Bounds, Paint, TextureId};

    /// A square that faces the camera.
    fn square(nearness: f32, color: [f32; 4], blend: Blend) -> Polygon {
        Polygon {
            corner: View::BACK.map(|part| part * nearness),
            across: View::RIGHT,
            down: View::UP.map(|part| -part),
            is_triangle: false,
            uv: [[0.0; 2]; 3],
            paint: Paint::flat(TextureId::WHITE, color, blend),
        }
    }

    fn centre(polygons: &[Polygon]) -> [u8; 3] {
        let mut bounds = Bounds::EMPTY;
        bounds.cover(polygons);
        let mut view = View::framing(&bounds);
        // The middle of the scene is enough, and is quick to paint.
        view.size = [1, 1];
        let textures = Textures::new(|_| Err("none".into()));
        paint(&view, polygons, &textures)
            .unwrap()
            .try_into()
            .unwrap()
    }

    #[test]
    fn quads_cover_and_blend_by_depth_in_any_order() {
        let wall = square(0.0, [1.0, 0.0, 0.0, 1.0], Blend::CutOut);
        let hidden = square(-1.0, [0.0, 1.0, 0.0, 1.0], Blend::Opaque);
        let hole = square(3.0, [0.0, 1.0, 0.0, 0.0], Blend::CutOut);
        let glass = square(2.0, [0.0, 0.0, 1.0, 0.2], Blend::Alpha);
        let glow = square(1.0, [0.0, 1.0, 0.0, 0.5], Blend::Add);
        assert_eq!(centre(&[wall, hidden, hole]), [255, 0, 0]);
        assert_eq!(centre(&[glass, glow, hidden, wall]), [204, 102, 51]);
    }
}
