//! What a renderer gets: instances, in a layer for each texture and material.

use bytemuck::{Pod, Zeroable};

use super::event::Emitter;
use crate::play::Library;
use crate::play::runtime::is_wasteful;

/// The numbers in an [`Instance`].
pub(super) const FIELDS: usize = size_of::<Instance>() / size_of::<f32>();

/// One particle's quad, whose corners are `position` ± `right` ± `up`. Its front is `right` × `up`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Instance {
    /// Its centre.
    pub position: [f32; 3],
    /// From its centre to the middle of the texture's right edge. It is zero if the particle's
    /// size is negative, as is `up`.
    pub right: [f32; 3],
    /// From its centre to the middle of the texture's top edge.
    pub up: [f32; 3],
    /// Its part of the texture: left, top, right and bottom, from 0 to 1.
    pub uv: [f32; 4],
    /// Multiplies the texture: red, green, blue and alpha, from 0 to 1.
    pub color: [f32; 4],
}

/// The particles that have one texture and one material.
#[derive(Debug)]
pub struct Layer {
    texture: Box<str>,
    material: Box<str>,
    pub(super) blending: Blending,
    /// Longer than `len`, so that a frame need not clear it.
    pub(super) instances: Vec<Instance>,
    pub(super) len: usize,
    /// If it is to be sorted, a number for each instance that grows with its nearness.
    pub(super) nearness: Vec<u32>,
}

/// How a [`Layer`] is drawn over what is behind it. A pack's own material counts by what it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Blending {
    /// `particles_opaque`: alpha is ignored.
    Opaque,
    /// `particles_alpha`, and any unknown material: opaque, but where the texture's alpha is 0.
    /// The colour's alpha is ignored, and the game draws only the front.
    CutOut,
    /// `particles_blend`: mixed in by its alpha.
    Blend,
    /// `particles_add`: its colour times its alpha is added.
    Add,
}

pub(super) fn blending_of(library: &Library, material: &str) -> Blending {
    match library.stack().material(material) {
        Some(material) if material.is_additive() => Blending::Add,
        Some(material) if material.is_blended() => Blending::Blend,
        Some(material) if !material.is_cut_out() => Blending::Opaque,
        _ => Blending::CutOut,
    }
}

impl Layer {
    pub(super) fn new(texture: &str, material: &str, library: &Library) -> Self {
        Self {
            blending: blending_of(library, material),
            texture: texture.into(),
            material: material.into(),
            instances: Vec::new(),
            len: 0,
            nearness: Vec::new(),
        }
    }

    /// A path in the packs without its extension, such as `textures/particle/particles`, or the
    /// name of one of the game's atlases, such as `atlas.terrain`.
    pub fn texture(&self) -> &str {
        &self.texture
    }

    /// The material's name.
    pub fn material(&self) -> &str {
        &self.material
    }

    /// What that material does.
    pub fn blending(&self) -> Blending {
        self.blending
    }

    /// The quads, to upload as they are.
    pub fn instances(&self) -> &[Instance] {
        &self.instances[..self.len]
    }

    /// Makes room for `count` more instances.
    #[inline]
    pub(super) fn reserve(&mut self, count: usize, is_sorted: bool) {
        let end = self.len + count;
        if end > self.instances.len() {
            self.instances.resize(end + end / 4, Instance::default());
        }
        if is_sorted {
            self.nearness
                .reserve(self.instances.len() - self.nearness.len());
        }
    }

    /// Gives back memory, if far more is held than the last frame needed, or if it `is_scarce`.
    pub(super) fn shrink(&mut self, is_scarce: bool) {
        if is_wasteful(self.len, self.instances.len())
            || is_scarce && self.len < self.instances.len() / 2
        {
            self.instances = self.instances().to_vec();
            self.nearness = Vec::new();
        }
    }
}

/// One particle as [`Particles::list`](super::Particles::list) gives it, for tools and tests.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Particle {
    /// Its effect's identifier.
    pub effect: String,
    /// The emitter that it came from.
    pub emitter: Emitter,
    /// In seconds.
    pub age: f32,
    /// Half its width and height, as the pack gives them.
    pub size: [f32; 2],
    /// In degrees, anticlockwise as seen from its front.
    pub rotation: f32,
    /// Its quad, without light.
    pub instance: Instance,
}
