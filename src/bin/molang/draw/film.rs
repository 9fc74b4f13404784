//! Frames on their way into a GIF or a PNG.

use std::error::Error;
use std::path::Path;

use super::{Polygon, Textures, View, canvas};

/// From 1 to 30: how coarsely a GIF's palette is chosen.
const PALETTE_SPEED: i32 = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Every frame, in a loop.
    Gif,
    /// One frame.
    Png,
}

impl Kind {
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "gif" => Some(Self::Gif),
            "png" => Some(Self::Png),
            _ => None,
        }
    }
}

pub struct Film {
    view: View,
    file: File,
}

enum File {
    Gif {
        encoder: gif::Encoder<Vec<u8>>,
        /// Hundredths of a second that the delays so far have rounded away.
        owed: f32,
    },
    Png(Vec<u8>),
}

impl Film {
    pub fn new(view: View, kind: Kind) -> Result<Self, Box<dyn Error>> {
        let file = match kind {
            Kind::Png => File::Png(Vec::new()),
            Kind::Gif => {
                let [width, height] = view.size.map(|side| side as u16);
                let mut encoder = gif::Encoder::new(Vec::new(), width, height, &[])?;
                encoder.set_repeat(gif::Repeat::Infinite)?;
                File::Gif { encoder, owed: 0.0 }
            }
        };
        Ok(Self { view, file })
    }

    /// Adds a frame that shows for `seconds`.
    pub fn add(
        &mut self,
        polygons: &[Polygon],
        textures: &Textures,
        seconds: f32,
    ) -> Result<(), Box<dyn Error>> {
        let pixels = canvas::paint(&self.view, polygons, textures)?;
        let [width, height] = self.view.size.map(|side| side as u16);
        match &mut self.file {
            File::Gif { encoder, owed } => {
                let mut frame = gif::Frame::from_rgb_speed(width, height, &pixels, PALETTE_SPEED);
                *owed += seconds * 100.0;
                frame.delay = owed.round() as u16;
                *owed -= owed.round();
                encoder.write_frame(&frame)?;
            }
            File::Png(bytes) => {
                bytes.clear();
                let mut encoder = png::Encoder::new(bytes, width.into(), height.into());
                encoder.set_color(png::ColorType::Rgb);
                encoder.write_header()?.write_image_data(&pixels)?;
            }
        }
        Ok(())
    }

    /// The bytes of the file.
    pub fn finish(self) -> Result<Vec<u8>, Box<dyn Error>> {
        Ok(match self.file {
            File::Gif { encoder, .. } => encoder.into_inner()?,
            File::Png(bytes) => bytes,
        })
    }
}
