//! Drawing one emitter to a GIF. Each quad is a soft spot of light, in place of its texture.

use molang_jit::play::{Instance, Layer, Library};

use crate::{FRAME_RATE, Result, Scene, WARM_UP};

/// From the scene to the camera, which looks 28 degrees down.
pub const BACK: [f32; 3] = [0.0, 8.0 / 17.0, 15.0 / 17.0];
const SIZE: [usize; 2] = [480, 270];
/// The GIF has every second frame.
const STRIDE: usize = 2;

/// A quad as the camera sees it: its centre, its right and its up.
fn seen(instance: &Instance, zoom: f32) -> [[f32; 2]; 3] {
    [instance.position, instance.right, instance.up]
        .map(|[x, y, z]| [x * zoom, (z * BACK[1] - y * BACK[2]) * zoom])
}

pub fn record(library: &Library, frames: usize) -> Result<Vec<u8>> {
    // An effect plays the same each time, so a first showing can find what the camera must cover.
    let (mut low, mut high) = ([f32::MAX; 2], [f32::MIN; 2]);
    play(library, frames, |instances| {
        for [centre, right, up] in instances.map(|instance| seen(instance, 1.0)) {
            for axis in 0..2 {
                let reach = right[axis].hypot(up[axis]);
                low[axis] = low[axis].min(centre[axis] - reach);
                high[axis] = high[axis].max(centre[axis] + reach);
            }
        }
        Ok(())
    })?;
    let fit = |axis: usize| SIZE[axis] as f32 / (high[axis] - low[axis]).max(1.0);
    let zoom = fit(0).min(fit(1));
    let shift = [0, 1].map(|axis| SIZE[axis] as f32 / 2.0 - low[axis].midpoint(high[axis]) * zoom);

    let [width, height] = SIZE.map(|side| side as u16);
    let mut encoder = gif::Encoder::new(Vec::new(), width, height, &[])?;
    encoder.set_repeat(gif::Repeat::Infinite)?;
    play(library, frames, |instances| {
        let mut pixels = vec![[0.0; 3]; SIZE[0] * SIZE[1]];
        for instance in instances {
            let [[x, y], right, up] = seen(instance, zoom);
            shine(
                [[x + shift[0], y + shift[1]], right, up],
                instance.color,
                &mut pixels,
            );
        }
        // Light saturates gradually, as on film. Six shades of each colour fit a GIF's palette.
        let shade = |light: &f32| ((1.0 - (-2.0 * light).exp()) * 5.0).round() as u8 * 51;
        let pixels: Vec<u8> = pixels.as_flattened().iter().map(shade).collect();
        let mut frame = gif::Frame::from_rgb(width, height, &pixels);
        frame.delay = (100 * STRIDE / FRAME_RATE) as u16;
        Ok(encoder.write_frame(&frame)?)
    })?;
    Ok(encoder.into_inner()?)
}

fn play(
    library: &Library,
    frames: usize,
    mut show: impl FnMut(&mut dyn Iterator<Item = &Instance>) -> Result<()>,
) -> Result<()> {
    let mut scene = Scene::new(library, 1)?;
    for frame in 0..WARM_UP + frames {
        let layers = scene.frame()?;
        if frame >= WARM_UP && frame.is_multiple_of(STRIDE) {
            show(&mut layers.iter().flat_map(Layer::instances))?;
        }
    }
    Ok(())
}

fn shine([centre, right, up]: [[f32; 2]; 3], color: [f32; 4], pixels: &mut [[f32; 3]]) {
    let range = |axis: usize| {
        let reach = right[axis].hypot(up[axis]);
        (centre[axis] - reach) as usize..SIZE[axis].min((centre[axis] + reach + 1.0) as usize)
    };
    let area = right[0] * up[1] - right[1] * up[0];
    for (x, y) in range(1).flat_map(|y| range(0).map(move |x| (x, y))) {
        let (dx, dy) = (x as f32 - centre[0], y as f32 - centre[1]);
        let (u, v) = (
            (dx * up[1] - dy * up[0]) / area,
            (dy * right[0] - dx * right[1]) / area,
        );
        let strength = (1.0 - u * u - v * v).max(0.0).powi(2) * color[3];
        for (sum, light) in pixels[y * SIZE[0] + x].iter_mut().zip(color) {
            *sum += light * strength;
        }
    }
}
