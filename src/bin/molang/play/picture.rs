//! The picture of `-o`. The first showing finds what the camera must cover, and a second is drawn.

use std::error::Error;
use std::fmt::Display;
use std::path::Path;

use molang_jit::pack::Stack;

use super::show::Show;
use super::{Player, note};
use crate::draw::{Blend, Bounds, Film, Kind, Quad, Texture, TextureId, Textures, View};
use crate::failure::Failure;

/// A GIF shows at most this many frames in a second, and in all.
const FRAME_RATE: f64 = 25.0;
const MOST_FRAMES: usize = 1500;

pub struct Picture<'a> {
    show: &'a Show<'a>,
    path: &'a Path,
    kind: Kind,
    /// The steps from one frame to the next.
    stride: usize,
    textures: Textures<'a>,
    bounds: Bounds,
    quads: Vec<Quad>,
}

impl<'a> Picture<'a> {
    pub fn new(show: &'a Show, path: &'a Path) -> Result<Self, Failure> {
        let kind =
            Kind::of(path).ok_or_else(|| undrawable(path, "its name must end in .gif or .png"))?;
        let stride = match kind {
            Kind::Png => show.steps,
            Kind::Gif => ((show.step * FRAME_RATE).recip() - 1e-9).ceil() as usize,
        };
        Ok(Self {
            show,
            path,
            kind,
            stride: stride.clamp(show.steps.div_ceil(MOST_FRAMES), show.steps),
            textures: Textures::new(|path| texture(show.cast.library.stack(), path)),
            bounds: Bounds::EMPTY,
            quads: Vec::new(),
        })
    }

    /// Takes in the step with this number, in the first showing.
    pub fn frame(&mut self, player: &mut impl Player, number: usize) {
        if self.gather(player, number) {
            self.bounds.cover(&self.quads);
        }
    }

    /// Lists a step's quads, if it is one that shows. The last always does.
    fn gather(&mut self, player: &mut impl Player, number: usize) -> bool {
        let shows = (self.show.steps - number).is_multiple_of(self.stride);
        if shows {
            self.quads.clear();
            player.quads(&mut self.textures, &mut self.quads);
        }
        shows
    }

    pub fn write<P: Player>(mut self) -> Result<(), Failure> {
        let (show, path) = (self.show, self.path);
        self.textures.faults.iter().for_each(|fault| note(fault));
        if self.bounds.is_empty() {
            note(match self.kind {
                Kind::Gif => "there is nothing to draw",
                Kind::Png => "there is nothing to draw at the last step",
            });
        }
        let floor = (show.cast.floor).filter(|_| !self.bounds.is_empty());
        let floor = floor.map(|height| floor_under(&self.bounds, height));
        self.bounds.cover(floor.as_slice());
        let failure = |error: Box<dyn Error>| undrawable(path, error);
        let mut film = Film::new(View::framing(&self.bounds), self.kind).map_err(failure)?;
        let mut run = show.start::<P>()?;
        for number in 1..=show.steps {
            show.advance(&mut run, number)?;
            run.player.draw();
            if self.gather(&mut run.player, number) {
                self.quads.extend(floor);
                let seconds = (self.stride as f64 * show.step) as f32;
                (film.add(&self.quads, &self.textures, seconds)).map_err(failure)?;
            }
        }
        let bytes = film.finish().map_err(failure)?;
        std::fs::write(path, bytes).map_err(|error| undrawable(path, error))
    }
}

fn undrawable(path: &Path, cause: impl Display) -> Failure {
    Failure::Usage(format!("cannot draw {}: {cause}", path.display()))
}

fn texture(stack: &Stack, name: &str) -> Result<Texture, Box<dyn Error>> {
    let path = stack.texture(name).ok_or("the packs do not have it")?;
    let bytes = stack.read(path).ok_or("the packs do not have it")?;
    let bytes = bytes.map_err(|problem| problem.diagnostic().message().to_owned())?;
    match path.to_ascii_lowercase().ends_with(".tga") {
        true => Texture::from_tga(&bytes),
        false => Texture::from_png(&bytes),
    }
}

/// A patch of the floor below the whole scene.
fn floor_under(bounds: &Bounds, height: f32) -> Quad {
    let [[west, north], [east, south]] = bounds.ground();
    Quad {
        corner: [west, height, north],
        across: [east - west, 0.0, 0.0],
        down: [0.0, 0.0, south - north],
        uv: [0.0; 4],
        texture: TextureId::WHITE,
        color: if bounds.is_all_light() {
            [0.1, 0.1, 0.12, 1.0]
        } else {
            [0.33, 0.42, 0.36, 1.0]
        },
        overlay: [0.0; 4],
        blend: Blend::Backdrop,
        is_shaded: false,
    }
}
