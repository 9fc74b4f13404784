//! What a step leaves for the host to draw.

use std::array::from_fn;
use std::fmt;

use super::Herd;
use super::geometry::Geometry;
use super::matrix::{Matrix, placement, product};
use super::model::render::at;
use super::program::{Drawing, Figure, Machine, Outlet};
use crate::math::sanitise_one;

/// One entity as the last step left it.
#[derive(Clone, Copy)]
pub struct Look<'a> {
    pub(super) herd: &'a Herd,
    pub(super) row: usize,
}

/// What the animations add to a bone's bind pose.
#[derive(Clone, Copy, Debug, PartialEq)]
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
    figure: &'a Figure,
    /// For each bone, its material and whether it is visible.
    parts: &'a [[Outlet; 2]],
}

impl<'a> Look<'a> {
    /// What to draw, in order.
    pub fn draws(self) -> impl Iterator<Item = Draw<'a>> {
        let program = &self.herd.program;
        program.drawings.iter().filter_map(move |drawing| {
            let figure = (self.number(drawing.figure) as usize).checked_sub(1)?;
            Some(Draw {
                look: self,
                drawing,
                figure: program.figures.get(figure)?,
                parts: drawing.parts.get(&figure)?,
            })
        })
    }

    /// The entity's own geometry: the first that is drawn, or else its `default`.
    #[inline]
    pub fn geometry(self) -> Option<&'a Geometry> {
        Some(&self.figure()?.geometry)
    }

    /// For each bone of [`geometry`](Self::geometry), what takes its faces from where the file has
    /// them to where they are now, in the file's axes and units. The [`scale`](Self::scale) is apart.
    #[inline]
    pub fn matrices(self) -> &'a [Matrix] {
        self.figure().map_or(&[], |figure| self.matrices_of(figure))
    }

    /// The scale of the whole entity about its origin, which the host applies with its place.
    pub fn scale(self) -> [f32; 3] {
        self.herd.program.scale.map(|axis| self.number(axis))
    }

    /// The pose of the bone of [`geometry`](Self::geometry) with this index.
    pub fn pose(self, bone: usize) -> Option<Pose> {
        let channels = &self.herd.program.pose[*self.figure()?.joints.get(bone)?];
        let [position, rotation, scale] =
            from_fn(|property| from_fn(|axis| self.number(channels[3 * property + axis])));
        Some(Pose {
            position,
            rotation,
            scale,
        })
    }

    /// Where a locator is and how it is turned, in the same space as the matrices. It may be in any
    /// geometry that is drawn, and its name in any case.
    pub fn locator(self, name: &str) -> Option<Matrix> {
        let mut figures = self
            .figure()
            .into_iter()
            .chain(self.draws().map(|it| it.figure));
        figures.find_map(|figure| {
            let locator = figure.geometry.locator(name)?;
            let bone = self.matrices_of(figure).get(locator.bone)?;
            let placed = product(bone, &placement(locator.rotation, locator.offset));
            Some(placed.map(|row| row.map(sanitise_one)))
        })
    }

    /// The short name of each controller that is playing, and the name of its state.
    pub fn states(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let (machines, store) = (&self.herd.program.machines, &self.herd.store);
        let is_current = move |(machine, state): (usize, usize)| {
            machines[machine]
                .current(store, self.row)
                .is_some_and(|it| it.0 == state)
        };
        let is_playing = move |machine: &&Machine| {
            std::iter::successors(machine.parent, |it| machines[it.0].parent).all(is_current)
        };
        (machines.iter().filter(is_playing))
            .filter_map(move |it| Some((&*it.name, &*it.current(store, self.row)?.1.name)))
    }

    #[inline]
    fn figure(self) -> Option<&'a Figure> {
        let program = &self.herd.program;
        program.figures.get(self.number(program.figure) as usize)
    }

    #[inline]
    fn matrices_of(self, figure: &Figure) -> &'a [Matrix] {
        (self.herd.stages).matrices(figure.skeleton, figure.joints.len(), self.row)
    }

    #[inline]
    fn number(self, outlet: Outlet) -> f32 {
        self.herd.store.read(outlet, self.row).number()
    }

    fn text(self, outlet: Outlet) -> Option<&'a str> {
        let cell = self.herd.store.read(outlet, self.row);
        Some(self.herd.program.texts.get(&cell)?)
    }
}

impl<'a> Draw<'a> {
    /// The render controller's identifier.
    pub fn controller(self) -> &'a str {
        &self.drawing.id
    }

    /// The model to draw.
    pub fn geometry(self) -> &'a Geometry {
        &self.figure.geometry
    }

    /// Like [`Look::matrices`], for this geometry.
    pub fn matrices(self) -> &'a [Matrix] {
        self.look.matrices_of(self.figure)
    }

    /// The path of each texture, without an extension. Most materials use the first alone.
    pub fn textures(self) -> impl Iterator<Item = &'a str> {
        (self.drawing.textures.iter()).filter_map(move |&texture| self.look.text(texture))
    }

    /// The name of the material of the bone with this index, such as `entity_alphatest`.
    pub fn material(self, bone: usize) -> Option<&'a str> {
        self.look.text(self.parts.get(bone)?[0])
    }

    /// Whether the bone with this index is drawn. It says nothing about the bone's children.
    pub fn is_visible(self, bone: usize) -> bool {
        (self.parts.get(bone)).is_some_and(|part| self.look.number(part[1]) != 0.0)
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
        self.drawing.ignores_lighting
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
