//! Painting quads into pixels, with depth.

use std::ops::Range;

use super::{Blend, Quad, Texture, Textures, Vector, View, cross, dot};

/// Samples along each side of a pixel.
const SAMPLES: usize = 2;
/// The most samples tried for one frame: some hundreds of quads over the whole picture.
const MOST_SAMPLES: usize = 1 << 29;
/// How far behind another a quad may be and still cover it, in pixels. Layers of one model lie in
/// the same planes, and the later must win.
const DEPTH_SLACK: f32 = 0.02;
const TO_LIGHT: Vector = [-2.0 / 7.0, 6.0 / 7.0, -3.0 / 7.0];

struct Canvas {
    size: [usize; 2],
    colors: Vec<Vector>,
    nearness: Vec<f32>,
    tried: usize,
}

/// The picture's rows of red, green and blue.
pub fn paint(view: &View, quads: &[Quad], textures: &Textures) -> Result<Vec<u8>, String> {
    let size = view.size.map(|side| side * SAMPLES);
    let mut canvas = Canvas {
        size,
        colors: vec![view.background; size[0] * size[1]],
        nearness: vec![f32::MIN; size[0] * size[1]],
        tried: 0,
    };
    let (mut solid, mut clear): (Vec<&Quad>, Vec<&Quad>) =
        quads.iter().partition(|quad| quad.blend.is_solid());
    let nearness = |quad: &Quad| {
        let [corner, across, down] =
            [quad.corner, quad.across, quad.down].map(|vector| dot(vector, View::BACK));
        corner + (across + down) / 2.0
    };
    solid.sort_by_key(|quad| quad.blend != Blend::Backdrop);
    clear.sort_by(|a, b| nearness(a).total_cmp(&nearness(b)));
    for quad in solid.into_iter().chain(clear) {
        canvas.fill(view, quad, textures.get(quad.texture));
        if canvas.tried > MOST_SAMPLES {
            return Err(format!("a frame's {} quads overlap too much", quads.len()));
        }
    }
    Ok(canvas.pixels())
}

impl Canvas {
    fn fill(&mut self, view: &View, quad: &Quad, texture: &Texture) {
        let corner = view.point(quad.corner);
        let [across, down] = [quad.across, quad.down].map(|side| view.direction(side));
        let area = across[0] * down[1] - across[1] * down[0];
        if !area.is_normal() {
            return;
        }
        let span = |axis: usize| -> Range<usize> {
            let low = corner[axis] + across[axis].min(0.0) + down[axis].min(0.0);
            let high = corner[axis] + across[axis].max(0.0) + down[axis].max(0.0);
            let sample = |pixel: f32| (pixel * SAMPLES as f32).round() as usize;
            sample(low)..sample(high).min(self.size[axis])
        };
        let (columns, rows) = (span(0), span(1));
        self.tried += columns.len() * rows.len();
        let light = if quad.is_shaded { light(quad) } else { 1.0 };
        let [left, top, right, bottom] = quad.uv;

        for (x, y) in rows.flat_map(|y| columns.clone().map(move |x| (x, y))) {
            let dx = (x as f32 + 0.5) / SAMPLES as f32 - corner[0];
            let dy = (y as f32 + 0.5) / SAMPLES as f32 - corner[1];
            let s = (dx * down[1] - dy * down[0]) / area;
            let t = (dy * across[0] - dx * across[1]) / area;
            let nearness = corner[2] + across[2] * s + down[2] * t;
            let index = y * self.size[0] + x;
            let is_inside = (0.0..1.0).contains(&s) && (0.0..1.0).contains(&t);
            if is_inside && nearness + DEPTH_SLACK >= self.nearness[index] {
                let texel = texture.sample([mix(left, right, s), mix(top, bottom, t)]);
                self.blend(index, nearness, quad, texel, light);
            }
        }
    }

    fn blend(&mut self, index: usize, nearness: f32, quad: &Quad, texel: [f32; 4], light: f32) {
        let alpha = texel[3] * quad.color[3];
        if alpha <= 0.0 && quad.blend != Blend::Opaque {
            return;
        }
        if matches!(quad.blend, Blend::Opaque | Blend::CutOut) {
            self.nearness[index] = nearness;
        }
        for (channel, old) in self.colors[index].iter_mut().enumerate() {
            let tinted = texel[channel] * quad.color[channel];
            let new = mix(tinted, quad.overlay[channel], quad.overlay[3]) * light;
            *old = match quad.blend {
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
fn light(quad: &Quad) -> f32 {
    let normal = cross(quad.across, quad.down);
    let length = dot(normal, normal).sqrt().copysign(dot(normal, View::BACK));
    (0.62 + 0.44 * dot(normal, TO_LIGHT) / length).clamp(0.45, 1.0)
}

fn mix(from: f32, to: f32, share: f32) -> f32 {
    from + (to - from) * share
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::draw::{Bounds, TextureId};

    /// A square that faces the camera.
    fn square(nearness: f32, color: [f32; 4], blend: Blend) -> Quad {
        Quad {
            corner: View::BACK.map(|part| part * nearness),
            across: View::RIGHT,
            down: View::UP.map(|part| -part),
            uv: [0.0, 0.0, 1.0, 1.0],
            texture: TextureId::WHITE,
            color,
            overlay: [0.0; 4],
            blend,
            is_shaded: false,
        }
    }

    fn centre(quads: &[Quad]) -> [u8; 3] {
        let mut bounds = Bounds::EMPTY;
        bounds.cover(quads);
        let mut view = View::framing(&bounds);
        // The middle of the scene is enough, and is quick to paint.
        view.size = [1, 1];
        let textures = Textures::new(|_| Err("none".into()));
        paint(&view, quads, &textures).unwrap().try_into().unwrap()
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
