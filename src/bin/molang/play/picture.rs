//! The picture of `-o`. One showing finds what the camera must cover, and a second is drawn.

use std::error::Error;
use std::fmt::Display;
use std::path::Path;

use super::show::Show;
use super::{Cast, Player, note};
use crate::draw::{Blend, Bounds, Film, Kind, Paint, Polygon, Texture, TextureId, Textures, View};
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
        })
    }

    /// Plays it all, and hands over the polygons of each step that shows. The last always does.
    fn play<P: Player>(
        &self,
        textures: &mut Textures,
        mut frame: impl FnMut(&mut Vec<Polygon>, &Textures) -> Result<(), Box<dyn Error>>,
    ) -> Result<(), Failure> {
        let (mut run, mut polygons) = (self.show.start::<P>(true)?, Vec::new());
        for number in 1..=self.show.steps {
            self.show.advance(&mut run, number)?;
            run.player.draw();
            self.show.print_problems(&mut run.player);
            if (self.show.steps - number).is_multiple_of(self.stride) {
                polygons.clear();
                run.player.polygons(textures, &mut polygons);
                frame(&mut polygons, textures).map_err(|error| undrawable(self.path, error))?;
            }
        }
        Ok(())
    }

    pub fn write<P: Player>(self) -> Result<(), Failure> {
        let (show, path) = (self.show, self.path);
        let mut textures = Textures::new(|name| texture(&show.cast, name));
        let mut bounds = Bounds::EMPTY;
        self.play::<P>(&mut textures, |polygons, _| {
            bounds.cover(polygons);
            Ok(())
        })?;
        textures.faults.iter().for_each(|fault| note(fault));
        if bounds.is_empty() {
            note(match self.kind {
                Kind::Gif => "there is nothing to draw",
                Kind::Png => "there is nothing to draw at the last step",
            });
        }
        let floor = show.cast.floor.filter(|_| !bounds.is_empty());
        let floor = floor.map(|height| floor_under(&bounds, height));
        bounds.cover(floor.as_slice());

        let failure = |error: Box<dyn Error>| undrawable(path, error);
        let mut film = Film::new(View::framing(&bounds), self.kind).map_err(failure)?;
        self.play::<P>(&mut textures, |polygons, textures| {
            polygons.extend(floor);
            film.add(polygons, textures, (self.stride as f64 * show.step) as f32)
        })?;
        let bytes = film.finish().map_err(failure)?;
        std::fs::write(path, bytes).map_err(|error| undrawable(path, error))
    }
}

fn undrawable(path: &Path, cause: impl Display) -> Failure {
    Failure::Usage(format!("cannot draw {}: {cause}", path.display()))
}

/// One of the packs' textures. That of `--texture` may be a file instead, though no pack may name one.
fn texture(cast: &Cast, name: &str) -> Result<Texture, Box<dyn Error>> {
    let stack = cast.library.stack();
    let path = stack.texture(name).unwrap_or(name);
    let bytes = match stack.read(path) {
        Some(bytes) => bytes.map_err(|problem| problem.diagnostic().message().to_owned())?,
        None if cast.entity.texture.as_deref() == Some(name) && Path::new(name).is_file() => {
            std::fs::read(name)?
        }
        None => return Err("the packs do not have it".into()),
    };
    match path.to_ascii_lowercase().ends_with(".tga") {
        true => Texture::from_tga(&bytes),
        false => Texture::from_png(&bytes),
    }
}

/// A patch of the floor below the whole scene.
fn floor_under(bounds: &Bounds, height: f32) -> Polygon {
    let [[west, north], [east, south]] = bounds.ground();
    let color = match bounds.is_all_light() {
        true => [0.1, 0.1, 0.12, 1.0],
        false => [0.33, 0.42, 0.36, 1.0],
    };
    Polygon {
        corner: [west, height, north],
        across: [east - west, 0.0, 0.0],
        down: [0.0, 0.0, south - north],
        is_triangle: false,
        uv: [[0.0; 2]; 3],
        paint: Paint::flat(TextureId::WHITE, color, Blend::Backdrop),
    }
}
