//! What a step leaves for the host to draw.

use std::array::from_fn;
use std::fmt;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};

use super::Herd;
use crate::play::entities::program::{Drawing, Part};
use crate::play::entities::rig::Rig;
use crate::play::entities::run::Mode;
use crate::play::entities::store::Operand;
use crate::play::skeleton::blending::PoseChannel;
use crate::play::skeleton::{Geometry, Matrix};
use crate::value::cell::Cell;

/// Where each value starts among a drawing's numbers.
mod at {
    pub const COLOR: usize = 0;
    pub const OVERLAY: usize = 4;
    pub const HURT: usize = 8;
    pub const FIRE: usize = 12;
    pub const UV_OFFSET: usize = 16;
    pub const UV_SCALE: usize = 18;
    pub const LIGHT: usize = 20;
}

/// One entity as the last step left it.
#[derive(Clone, Copy)]
pub struct Look<'a> {
    pub(super) herd: &'a Herd,
    pub(super) row: usize,
}

/// What the animations add to a bone's bind pose.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Pose {
    /// In sixteenths of a block.
    pub position: [f32; 3],
    /// In degrees.
    pub rotation: [f32; 3],
    /// 1 is the bone's own size.
    pub scale: [f32; 3],
}

/// What one render controller draws.
#[derive(Clone, Copy)]
pub struct Draw<'a> {
    look: Look<'a>,
    drawing: &'a Drawing,
    /// The index of its rig, and that rig or the skin that stands in for it.
    index: usize,
    rig: &'a Rig,
    /// One for each bone.
    parts: &'a [Part],
}

impl<'a> Look<'a> {
    /// What to draw, in order.
    #[inline]
    pub fn draws(self) -> impl Iterator<Item = Draw<'a>> {
        let (program, bodies) = (&self.herd.program, &self.herd.state.bodies);
        program
            .outputs
            .drawings
            .iter()
            .enumerate()
            .filter_map(move |(position, drawing)| {
                let index = self.rig_of(drawing)?;
                let parts = match bodies.worn(self.row) {
                    Some(worn) if index == program.rigs.default => &worn.parts[position],
                    _ => drawing.parts(index)?,
                };
                Some(Draw {
                    look: self,
                    drawing,
                    index,
                    rig: self.rig(index)?,
                    parts,
                })
            })
    }

    /// The entity's own geometry: the first that is drawn, or else its `default`.
    #[inline]
    pub fn geometry(self) -> Option<&'a Geometry> {
        Some(&self.rig(self.own_rig())?.geometry)
    }

    /// For each bone of [`geometry`](Self::geometry), what takes its faces from where the file has
    /// them to where they are now, in the file's axes and units. The [`scale`](Self::scale) is apart.
    #[inline]
    pub fn matrices(self) -> &'a [Matrix] {
        self.matrices_of(self.own_rig())
    }

    /// The scale of the whole entity about its origin, which the host applies with its place.
    #[inline]
    pub fn scale(self) -> [f32; 3] {
        let [x, y, z] = self.herd.program.outputs.scale;
        [self.number(x), self.number(y), self.number(z)]
    }

    /// The pose of the bone of [`geometry`](Self::geometry) with this index.
    pub fn pose(self, bone: usize) -> Option<Pose> {
        let (rig, state) = (self.rig(self.own_rig())?, &self.herd.state);
        let joint = (bone < rig.geometry.bones().len()).then(|| rig.joints.joint(bone))?;
        let channel = |index: usize| PoseChannel {
            joint,
            index: index as u8,
        };
        let numbers: [f32; 9] = from_fn(|index| {
            state.poses.get(
                self.row,
                channel(index),
                &self.herd.program.layout,
                &state.store,
            )
        });
        Some(bytemuck::cast(numbers))
    }

    /// Where a locator is and how it is turned, in the same space as the matrices. It may be in any
    /// geometry that is drawn, and its name in any case.
    pub fn locator(self, name: &str) -> Option<Matrix> {
        Some(self.locator_with_scale(name)?.0)
    }

    /// The same, and whether the locator ignores the scale that it would inherit.
    pub(in crate::play) fn locator_with_scale(self, name: &str) -> Option<(Matrix, bool)> {
        if name.bytes().any(|byte| byte.is_ascii_uppercase()) {
            return self.locator_with_scale(&name.to_ascii_lowercase());
        }
        self.rigs().find_map(|(rig, matrices)| {
            let locator = rig.locator(name)?;
            Some((
                locator.place(matrices.get(locator.bone)?),
                locator.ignores_scale,
            ))
        })
    }

    /// The short name of each controller that is playing, and the name of its state. After those come
    /// the controllers on which the server [plays](Herd::play) an animation, with its identifier.
    pub fn states(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.shared_states()
            .map(|(controller, state)| (&**controller, &**state))
    }

    pub(crate) fn shared_states(self) -> impl Iterator<Item = (&'a Arc<str>, &'a Arc<str>)> {
        let Herd {
            unit,
            server,
            state,
            ..
        } = self.herd;
        let own = unit.code.machines.iter().filter_map(move |machine| {
            Some((
                &machine.name,
                &unit.code.playing(machine, &state.store, self.row)?.name,
            ))
        });
        own.chain(
            server
                .layers(self.row)
                .iter()
                .filter_map(|layer| match &layer.mode {
                    Mode::Playing(it) => {
                        Some((&layer.name, &server.clips[it.playback.clip].id.written))
                    }
                    Mode::Nothing | Mode::Own => None,
                }),
        )
    }

    /// Its own rig and then each that is drawn, with their matrices.
    #[inline]
    pub(super) fn rigs(self) -> impl Iterator<Item = (&'a Rig, &'a [Matrix])> {
        let (own, drawings) = (self.own_rig(), self.herd.program.outputs.drawings.iter());
        let drawn = drawings.filter_map(move |it| self.rig_of(it));
        let indices = [own].into_iter().chain(drawn.filter(move |&it| it != own));
        indices.filter_map(move |index| Some((self.rig(index)?, self.matrices_of(index))))
    }

    pub(super) fn geometries(self) -> impl Iterator<Item = (&'a Arc<Geometry>, &'a [Matrix])> {
        self.rigs().map(|(rig, matrices)| (&rig.geometry, matrices))
    }

    /// The index of the rig that a render controller draws, if any.
    #[inline(always)]
    fn rig_of(self, drawing: &Drawing) -> Option<usize> {
        let number = self.herd.state.store.read(drawing.rig, self.row);
        (number != Cell::ZERO)
            .then(|| (number.float() as u32).checked_sub(1))?
            .map(|it| it as usize)
    }

    #[inline]
    fn own_rig(self) -> usize {
        self.number(self.herd.program.outputs.rig) as u32 as usize
    }

    #[inline]
    fn rig(self, index: usize) -> Option<&'a Rig> {
        self.herd
            .state
            .bodies
            .rig(&self.herd.program, index, self.row)
    }

    #[inline]
    fn matrices_of(self, rig: usize) -> &'a [Matrix] {
        self.herd
            .state
            .bodies
            .matrices(&self.herd.program, rig, self.row)
    }

    #[inline]
    fn number(self, operand: Operand) -> f32 {
        self.herd.state.store.read(operand, self.row).number()
    }

    /// What a resource stands for. A string stands for itself.
    fn text(self, operand: Operand) -> Option<&'a Arc<str>> {
        let Herd {
            program,
            state,
            compilation,
            ..
        } = self.herd;
        let cell = state.store.read(operand, self.row);
        match state.bodies.worn(self.row) {
            Some(worn) if cell == compilation.default_texture => Some(&worn.skin.texture),
            _ => state
                .resources
                .get(&cell)
                .or_else(|| program.engine.registry.texts.string(cell)),
        }
    }
}

impl<'a> Draw<'a> {
    /// The render controller's identifier.
    pub fn controller(self) -> &'a str {
        self.shared_controller()
    }

    pub(crate) fn shared_controller(self) -> &'a Arc<str> {
        &self.drawing.controller.id.written
    }

    /// The model to draw.
    pub fn geometry(self) -> &'a Geometry {
        &self.rig.geometry
    }

    /// Like [`Look::matrices`], for this geometry.
    #[inline]
    pub fn matrices(self) -> &'a [Matrix] {
        self.look.matrices_of(self.index)
    }

    /// The path of each texture, without an extension. Most materials use the first alone.
    pub fn textures(self) -> impl Iterator<Item = &'a str> {
        self.shared_textures().map(|path| &**path)
    }

    pub(crate) fn shared_textures(self) -> impl Iterator<Item = &'a Arc<str>> {
        (self.drawing.textures.iter()).filter_map(move |&texture| self.look.text(texture))
    }

    /// The name of the material of the bone with this index, such as `entity_alphatest`.
    pub fn material(self, bone: usize) -> Option<&'a str> {
        self.shared_material(bone).map(|name| &**name)
    }

    pub(crate) fn shared_material(self, bone: usize) -> Option<&'a Arc<str>> {
        self.look.text(self.parts.get(bone)?.material?)
    }

    /// Whether the bone with this index is drawn. It says nothing about the bone's children.
    pub fn is_visible(self, bone: usize) -> bool {
        (self.parts.get(bone))
            .is_some_and(|part| part.is_visible.is_none_or(|it| self.look.number(it) != 0.0))
    }

    /// The red, green, blue and alpha that multiply the texture.
    pub fn color(self) -> [f32; 4] {
        self.numbers(at::COLOR)
    }

    /// A colour to mix in afterwards, by its alpha.
    pub fn overlay(self) -> [f32; 4] {
        self.numbers(at::OVERLAY)
    }

    /// The overlay while the entity is hurt.
    pub fn hurt_overlay(self) -> [f32; 4] {
        self.numbers(at::HURT)
    }

    /// The overlay while the entity burns.
    pub fn fire_overlay(self) -> [f32; 4] {
        self.numbers(at::FIRE)
    }

    /// What to add to texture coordinates, after scaling them.
    pub fn uv_offset(self) -> [f32; 2] {
        self.numbers(at::UV_OFFSET)
    }

    /// What to multiply texture coordinates by.
    pub fn uv_scale(self) -> [f32; 2] {
        self.numbers(at::UV_SCALE)
    }

    /// What to multiply the light by.
    pub fn light(self) -> f32 {
        self.look.number(self.drawing.numbers[at::LIGHT])
    }

    /// Whether it is as bright in the dark.
    pub fn ignores_lighting(self) -> bool {
        self.drawing.controller.ignore_lighting
    }

    fn numbers<const N: usize>(self, first: usize) -> [f32; N] {
        from_fn(|index| self.look.number(self.drawing.numbers[first + index]))
    }
}

impl fmt::Debug for Look<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entity = self.herd.entities()[self.row];
        f.debug_tuple("Look").field(&entity).finish()
    }
}

impl fmt::Debug for Draw<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Draw").field(&self.controller()).finish()
    }
}
