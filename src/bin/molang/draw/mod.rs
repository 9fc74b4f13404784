//! A small software renderer, so that a person can see what a player does.
//!
//! The world is right-handed with y up, in any unit. The camera is orthographic and always looks
//! the same way: down on the side that faces -z, which is a mob's front.

mod canvas;
mod film;
mod texture;
mod view;

pub use film::{Film, Kind};
pub use texture::{Texture, TextureId, Textures};
pub use view::{Bounds, View};

pub type Vector = [f32; 3];

/// A textured parallelogram or triangle, seen from both sides.
#[derive(Clone, Copy)]
pub struct Polygon {
    pub corner: Vector,
    /// Its two sides that start there.
    pub across: Vector,
    pub down: Vector,
    pub is_triangle: bool,
    /// At the corner and at the ends of those sides, from 0 to 1. Beyond that the texture repeats.
    pub uv: [[f32; 2]; 3],
    pub paint: Paint,
}

#[derive(Clone, Copy)]
pub struct Paint {
    pub texture: TextureId,
    /// Multiplies the texture.
    pub color: [f32; 4],
    /// Is mixed in afterwards, by its alpha.
    pub overlay: [f32; 4],
    pub blend: Blend,
    /// Whether it is darker the further it turns from the light.
    pub is_shaded: bool,
    /// Whether a texel glows as its alpha falls.
    pub is_emissive: bool,
    /// Whether a texel's alpha says how much of the colour it takes.
    pub masks_tint: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Blend {
    /// Behind everything else, wherever it is.
    Backdrop,
    Opaque,
    /// Opaque, but for what has no alpha at all. Mojang's textures use low alphas as masks.
    CutOut,
    Alpha,
    Add,
}

impl Polygon {
    /// A triangle's last comes twice.
    fn corners(&self) -> [Vector; 4] {
        let last = (f32::from(!self.is_triangle), 1.0);
        [(0.0, 0.0), (1.0, 0.0), (0.0, 1.0), last].map(|(s, t)| {
            std::array::from_fn(|i| self.corner[i] + self.across[i] * s + self.down[i] * t)
        })
    }

    /// Above 0 if the camera sees `across` turn clockwise to `down`, and below 0 if anticlockwise.
    pub fn facing(&self) -> f32 {
        dot(cross(self.down, self.across), View::BACK)
    }
}

impl Paint {
    /// A texture times a colour, and no more.
    pub fn flat(texture: TextureId, color: [f32; 4], blend: Blend) -> Self {
        Self {
            texture,
            color,
            overlay: [0.0; 4],
            blend,
            is_shaded: false,
            is_emissive: false,
            masks_tint: false,
        }
    }
}

impl Blend {
    fn is_solid(self) -> bool {
        !matches!(self, Self::Alpha | Self::Add)
    }
}

fn dot(a: Vector, b: Vector) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn cross(a: Vector, b: Vector) -> Vector {
    [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i])
}
