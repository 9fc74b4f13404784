//! A pack's textures, decoded once each.

use std::collections::HashMap;
use std::error::Error;
use std::io::Cursor;

use image::{ImageFormat, ImageReader};
use png::Transformations;

/// The most pixels in all textures together: four of 4,096 by 4,096.
const MOST_PIXELS: usize = 1 << 26;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct TextureId(usize);

impl TextureId {
    /// Plain white, which also stands in for a texture that is missing.
    pub const WHITE: Self = Self(0);
}

pub struct Texture {
    size: [usize; 2],
    pixels: Vec<[u8; 4]>,
}

impl Texture {
    pub fn from_png(bytes: &[u8]) -> Result<Self, Box<dyn Error>> {
        let mut decoder = png::Decoder::new(Cursor::new(bytes));
        decoder.set_transformations(Transformations::ALPHA | Transformations::STRIP_16);
        let mut reader = decoder.read_info()?;
        let size = checked_size(reader.info().size())?;
        let mut samples = vec![0; reader.output_buffer_size().unwrap_or(0)];
        let channels = reader.next_frame(&mut samples)?.color_type.samples();
        let pixel = |samples: &[u8]| match *samples {
            [red, green, blue, alpha] => [red, green, blue, alpha],
            _ => [samples[0], samples[0], samples[0], samples[channels - 1]],
        };
        let pixels = samples.chunks_exact(channels).map(pixel).collect();
        Ok(Self { size, pixels })
    }

    pub fn from_tga(bytes: &[u8]) -> Result<Self, Box<dyn Error>> {
        let reader = || ImageReader::with_format(Cursor::new(bytes), ImageFormat::Tga);
        let size = checked_size(reader().into_dimensions()?)?;
        let image = reader().decode()?.into_rgba8();
        let pixels = image.pixels().map(|pixel| pixel.0).collect();
        Ok(Self { size, pixels })
    }

    /// The nearest pixel, as the game takes it.
    pub(super) fn sample(&self, uv: [f32; 2]) -> [f32; 4] {
        let [x, y] = [0, 1].map(|axis| {
            let place = (uv[axis] - uv[axis].floor()) * self.size[axis] as f32;
            (place as usize).min(self.size[axis] - 1)
        });
        self.pixels[y * self.size[0] + x].map(|channel| f32::from(channel) / 255.0)
    }
}

fn checked_size((width, height): (u32, u32)) -> Result<[usize; 2], String> {
    match (1..=MOST_PIXELS as u64).contains(&(u64::from(width) * u64::from(height))) {
        true => Ok([width as usize, height as usize]),
        false => Err(format!("its size is {width} by {height}")),
    }
}

/// Finds and decodes the texture at a pack's path.
type Source<'a> = Box<dyn FnMut(&str) -> Result<Texture, Box<dyn Error>> + 'a>;

pub struct Textures<'a> {
    source: Source<'a>,
    ids: HashMap<String, TextureId>,
    decoded: Vec<Texture>,
    pixels: usize,
    /// What went wrong with each texture that is drawn white.
    pub faults: Vec<String>,
}

impl<'a> Textures<'a> {
    pub fn new(source: impl FnMut(&str) -> Result<Texture, Box<dyn Error>> + 'a) -> Self {
        let white = Texture {
            size: [1, 1],
            pixels: vec![[255; 4]],
        };
        Self {
            source: Box::new(source),
            ids: HashMap::from([(String::new(), TextureId::WHITE)]),
            decoded: vec![white],
            pixels: 0,
            faults: Vec::new(),
        }
    }

    /// The texture at a path such as `textures/entity/cow`.
    pub fn id(&mut self, path: &str) -> TextureId {
        if let Some(&id) = self.ids.get(path) {
            return id;
        }
        let id = self.decode(path).unwrap_or_else(|cause| {
            (self.faults).push(format!("the texture `{path}` is drawn white: {cause}"));
            TextureId::WHITE
        });
        self.ids.insert(path.to_owned(), id);
        id
    }

    fn decode(&mut self, path: &str) -> Result<TextureId, Box<dyn Error>> {
        if self.pixels >= MOST_PIXELS {
            return Err(format!("those before it have {} pixels", self.pixels).into());
        }
        let texture = (self.source)(path)?;
        self.pixels += texture.pixels.len();
        self.decoded.push(texture);
        Ok(TextureId(self.decoded.len() - 1))
    }

    pub(super) fn get(&self, id: TextureId) -> &Texture {
        &self.decoded[id.0]
    }
}
