//! Drawing one emitter to a GIF. Each particle is a soft spot of light, in place of its texture.

use std::io::Write;

use molang_jit::Engine;

use crate::effect::{Effect, WARM_UP};
use crate::particles::Particles;
use crate::playback::comparison::Scene;
use crate::playback::json::File;
use crate::playback::table::{Column, Route};
use crate::playback::{FRAME_RATE, Result};

const SIZE: [usize; 2] = [480, 270];
/// The GIF has every second frame.
const STRIDE: usize = 2;
/// How far the camera looks down, in degrees.
const TILT: f32 = 28.0;
/// The palette has every mix of this many shades of red, green and blue.
const SHADES: u8 = 6;

/// A particle as the camera sees it.
struct Spot {
    centre: [f32; 2],
    radii: [f32; 2],
    degrees: f32,
    light: [f32; 3],
}

pub fn record(file: &File, frames: usize, output: impl Write) -> Result<()> {
    // An effect plays the same each time, so a first showing can find what the camera must cover.
    let (mut low, mut high): ([f32; 2], [f32; 2]) = ([f32::MAX; 2], [f32::MIN; 2]);
    play(file, frames, |spots| {
        for (spot, axis) in spots.iter().flat_map(|spot| [(spot, 0), (spot, 1)]) {
            low[axis] = low[axis].min(spot.centre[axis] - spot.radii[axis]);
            high[axis] = high[axis].max(spot.centre[axis] + spot.radii[axis]);
        }
        Ok(())
    })?;
    let fit = |axis: usize| SIZE[axis] as f32 / (high[axis] - low[axis]).max(1.0);
    let zoom: f32 = fit(0).min(fit(1));
    let to_pixels = |spot: &Spot| Spot {
        centre: [0, 1].map(|axis| {
            (spot.centre[axis] - low[axis].midpoint(high[axis])) * zoom + SIZE[axis] as f32 / 2.0
        }),
        radii: spot.radii.map(|radius| (radius * zoom).max(1.0)),
        ..*spot
    };

    let [width, height]: [u16; 2] = SIZE.map(|side| side as u16);
    let mut encoder = gif::Encoder::new(output, width, height, &palette())?;
    encoder.set_repeat(gif::Repeat::Infinite)?;
    play(file, frames, |spots| {
        let mut pixels: Vec<[f32; 3]> = vec![[0.0; 3]; SIZE[0] * SIZE[1]];
        spots
            .iter()
            .for_each(|spot| to_pixels(spot).draw(&mut pixels));
        let indices: Vec<u8> = pixels.into_iter().map(palette_index).collect();
        let mut frame: gif::Frame = gif::Frame::from_indexed_pixels(width, height, indices, None);
        frame.delay = (100 * STRIDE / FRAME_RATE) as u16;
        Ok(encoder.write_frame(&frame)?)
    })?;
    Ok(encoder.into_inner()?.flush()?)
}

fn play(file: &File, frames: usize, mut show: impl FnMut(&[Spot]) -> Result<()>) -> Result<()> {
    let mut effect: Effect = Effect::load(file, &Engine::new(), Route::Batch, 1)?;
    for frame in 0..WARM_UP + frames {
        effect.step()?;
        if frame >= WARM_UP && frame.is_multiple_of(STRIDE) {
            let particles: &Particles = &effect.particles;
            let spots: Vec<Spot> = (0..particles.table.rows)
                .map(|row| Spot::of(particles, row))
                .collect();
            show(&spots)?;
        }
    }
    Ok(())
}

impl Spot {
    fn of(particles: &Particles, row: usize) -> Self {
        let get = |column: Column| particles.table[column][row];
        let [x, y, z, degrees]: [f32; 4] = particles.body.position.map(get);
        let [red, green, blue, alpha] = particles.colour.map(|part| get(part).clamp(0.0, 1.0));
        let (sin, cos): (f32, f32) = TILT.to_radians().sin_cos();
        Self {
            centre: [x, z * sin - y * cos],
            radii: particles.size.map(|side| get(side).abs()),
            degrees,
            light: [red, green, blue].map(|part| part * alpha),
        }
    }

    fn draw(&self, pixels: &mut [[f32; 3]]) {
        let reach: f32 = self.radii[0].max(self.radii[1]);
        let range = |axis: usize| {
            let (start, end) = (self.centre[axis] - reach, self.centre[axis] + reach + 1.0);
            start as usize..SIZE[axis].min(end as usize)
        };
        let (sin, cos): (f32, f32) = self.degrees.to_radians().sin_cos();
        for (x, y) in range(1).flat_map(|y| range(0).map(move |x| (x, y))) {
            let (dx, dy): (f32, f32) = (x as f32 - self.centre[0], y as f32 - self.centre[1]);
            let u: f32 = (dx * cos - dy * sin) / self.radii[0];
            let v: f32 = (dx * sin + dy * cos) / self.radii[1];
            let strength: f32 = (1.0 - u * u - v * v).max(0.0).powi(2);
            for (sum, light) in pixels[y * SIZE[0] + x].iter_mut().zip(self.light) {
                *sum += light * strength;
            }
        }
    }
}

fn palette() -> Vec<u8> {
    let shades = |index: u8| {
        [
            index / SHADES / SHADES,
            index / SHADES % SHADES,
            index % SHADES,
        ]
    };
    (0..SHADES.pow(3))
        .flat_map(shades)
        .map(|shade| shade * (255 / (SHADES - 1)))
        .collect()
}

fn palette_index(light: [f32; 3]) -> u8 {
    // Light saturates gradually, as on film, so that crowded places keep some colour.
    let shade = |light: f32| ((1.0 - (-2.0 * light).exp()) * f32::from(SHADES - 1)).round() as u8;
    light
        .into_iter()
        .fold(0, |index, part| index * SHADES + shade(part))
}
