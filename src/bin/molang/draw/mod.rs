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

/// A textured parallelogram, seen from both sides.
#[derive(Clone, Copy)]
pub struct Quad {
    /// Where the top left of the texture's rectangle lies.
    pub corner: Vector,
    /// From there to the top right.
    pub across: Vector,
    /// From there to the bottom left.
    pub down: Vector,
    /// Left, top, right and bottom, from 0 to 1. Beyond that the texture repeats.
    pub uv: [f32; 4],
    pub texture: TextureId,
    /// Multiplies the texture.
    pub color: [f32; 4],
    /// Is mixed in afterwards, by its alpha.
    pub overlay: [f32; 4],
    pub blend: Blend,
    /// Whether it is darker the further it turns from the light.
    pub is_shaded: bool,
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

impl Quad {
    fn corners(&self) -> [Vector; 4] {
        [(0.0, 0.0), (1.0, 0.0), (0.0, 1.0), (1.0, 1.0)].map(|(s, t)| {
            std::array::from_fn(|i| self.corner[i] + self.across[i] * s + self.down[i] * t)
        })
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
