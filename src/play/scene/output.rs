//! What a step leaves for the host: meshes, layers, sounds and commands.

use std::array::from_fn;
use std::fmt;

use super::Scene;
use super::actor::{Actor, Fit, Sight};
use super::equipment::fit;
use super::population::Population;
use super::slot::ItemSlot;
use crate::pack::Material;
use crate::play::skeleton::affine::{apply, product};
use crate::play::{
    Draw, Entity, EntityEvent, EntityEventKind, Layer, Look, Matrix, ParticleEventKind,
};

/// One geometry to draw, of an entity or of one of its attachables.
#[derive(Clone, Copy)]
pub struct MeshInstance<'a> {
    scene: &'a Scene,
    draw: Draw<'a>,
    part: Part<'a>,
}

/// An entity, or one of its attachables.
#[derive(Clone, Copy)]
struct Part<'a> {
    entity: Entity,
    look: Look<'a>,
    actor: &'a Actor,
    transform: Matrix,
    ignores_lighting: bool,
}

/// A sound or a command of the last step.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SceneEvent<'a> {
    /// [`Sound`](EntityEventKind::Sound) or [`Command`](EntityEventKind::Command).
    pub kind: EntityEventKind,
    /// The sound's identifier, or the command's text.
    pub name: &'a str,
    /// Who set it off, or holds the attachable that did. A particle's sound has none.
    pub entity: Option<Entity>,
    /// Where in the world it happens.
    pub position: [f64; 3],
}

impl Scene {
    /// What the view of the last step may see, type by type. An entity's attachables come right after it.
    pub fn meshes(&self) -> impl Iterator<Item = MeshInstance<'_>> {
        let parts = self.populations.iter().flat_map(move |population| {
            let seen = population
                .actors
                .iter()
                .enumerate()
                .filter(|(_, it)| it.sight == Sight::Seen);
            seen.flat_map(move |(row, _)| self.parts(population, row))
        });
        parts.flat_map(move |part| {
            part.look.draws().map(move |draw| MeshInstance {
                scene: self,
                draw,
                part,
            })
        })
    }

    /// The particles of the last step, measured from its camera. A layer keeps its place in the list for
    /// good, and may be empty.
    pub fn layers(&self) -> &[Layer] {
        self.effects.particles.layers()
    }

    /// The sounds and commands of the last step. Those of one entity are in order.
    pub fn events(&self) -> impl Iterator<Item = SceneEvent<'_>> {
        let of_entities = self.populations.iter().flat_map(|it| it.herd.events());
        let of_items = self.wardrobe.kinds.iter().flat_map(|it| it.herd.events());
        let sounds = self
            .effects
            .particles
            .events()
            .iter()
            .filter(|it| it.kind() == ParticleEventKind::Sound);
        let of_particles = sounds.map(|event| SceneEvent {
            kind: EntityEventKind::Sound,
            name: event.name(),
            entity: None,
            position: moved(self.effects.origin, event.position()),
        });
        of_entities
            .chain(of_items)
            .filter_map(|event| self.event(event))
            .chain(of_particles)
    }

    /// What takes the matrices and locators of an entity or an attachable to blocks from the camera, as the
    /// last step left both. A host needs it to draw an item that has no attachable, or a name tag.
    pub fn transform(&self, entity: Entity) -> Option<Matrix> {
        Some(self.part(entity)?.0.transform)
    }

    #[inline]
    fn parts<'a>(
        &'a self,
        population: &'a Population,
        row: usize,
    ) -> impl Iterator<Item = Part<'a>> {
        let (own, actor) = (self.own_part(population, row), &population.actors[row]);
        let shown = actor
            .equipment
            .iter()
            .filter(|it| !(it.slot.is_hand() && actor.held_items.are_hidden));
        let items = shown.filter_map(move |it| {
            let attached = it.attached?;
            let kind = &self.wardrobe.kinds[attached.kind];
            let own_row = kind
                .herd
                .row(attached.entity)
                .ok()
                .filter(|&it| kind.items[it].has_stepped)?;
            Some(self.item_part(
                own,
                population,
                it.slot,
                attached.entity,
                kind.herd.look_at(own_row),
            ))
        });
        [own].into_iter().chain(items)
    }

    #[inline]
    fn own_part<'a>(&self, population: &'a Population, row: usize) -> Part<'a> {
        let (actor, look) = (&population.actors[row], population.herd.look_at(row));
        Part {
            entity: population.herd.entities()[row],
            look,
            actor,
            transform: actor.transform(self.eye, Fit::scaled(look.scale())),
            ignores_lighting: false,
        }
    }

    #[inline]
    fn item_part<'a>(
        &self,
        holder: Part<'a>,
        holders: &Population,
        slot: ItemSlot,
        entity: Entity,
        look: Look<'a>,
    ) -> Part<'a> {
        let is_scaled = look.scale() != [1.0; 3] || holder.actor.held_items.scale != 1.0;
        Part {
            entity,
            look,
            actor: holder.actor,
            transform: match is_scaled {
                true => holder
                    .actor
                    .transform(self.eye, fit(holder.actor, holder.look, slot, look.scale())),
                false => holder.transform,
            },
            ignores_lighting: slot.is_hand()
                && holders.herd.description().held_item_ignores_lighting,
        }
    }

    /// An entity or an attachable, with the entity itself or the holder.
    fn part(&self, entity: Entity) -> Option<(Part<'_>, Entity)> {
        let item = self.wardrobe.find(entity).and_then(|attached| {
            let kind = &self.wardrobe.kinds[attached.kind];
            let row = kind.herd.row(entity).ok()?;
            Some((&kind.items[row], kind.herd.look_at(row)))
        });
        let (index, row) = self.locate(item.map_or(entity, |(it, _)| it.holder)).ok()?;
        let population = &self.populations[index];
        let own = self.own_part(population, row);
        let part = item.map_or(own, |(it, look)| {
            self.item_part(own, population, it.slot, entity, look)
        });
        Some((part, own.entity))
    }

    fn event<'a>(&self, event: EntityEvent<'a>) -> Option<SceneEvent<'a>> {
        if !matches!(
            event.kind(),
            EntityEventKind::Sound | EntityEventKind::Command
        ) {
            return None;
        }
        let (part, entity) = self.part(event.entity())?;
        let feet = part.actor.travel.now.position;
        let position = match event.locator().and_then(|name| part.look.locator(name)) {
            Some(locator) => moved(self.eye, apply(&part.transform, locator.map(|row| row[3]))),
            None => feet,
        };
        Some(SceneEvent {
            kind: event.kind(),
            name: event.name(),
            entity: Some(entity),
            position,
        })
    }
}

fn moved(origin: [f64; 3], offset: [f32; 3]) -> [f64; 3] {
    from_fn(|axis| origin[axis] + f64::from(offset[axis]))
}

impl<'a> MeshInstance<'a> {
    /// The entity or the attachable that it belongs to.
    pub fn entity(&self) -> Entity {
        self.part.entity
    }

    /// Its geometry, textures and colours, and which of its bones are visible.
    pub fn draw(&self) -> Draw<'a> {
        self.draw
    }

    /// For each bone, what takes its vertices from where the file has them to blocks from the camera.
    /// They mirror x, as the game does, so triangles go clockwise from outside.
    pub fn matrices(&self) -> impl ExactSizeIterator<Item = Matrix> + use<'a> {
        let transform = self.part.transform;
        self.draw
            .matrices()
            .iter()
            .map(move |bone| product(&transform, bone))
    }

    /// What turns the [draw's own matrices](Draw::matrices) into those, for a shader that would rather do so.
    pub fn transform(&self) -> Matrix {
        self.part.transform
    }

    /// How to draw the bone with this index.
    pub fn material(&self, bone: usize) -> Material {
        let find = |name: &str| {
            let known = self.scene.materials.get(name).copied();
            known.or_else(|| self.scene.library.stack().material(name))
        };
        self.draw.material(bone).and_then(find).unwrap_or_default()
    }

    /// The colour to mix in by its alpha, where the material [takes one](Material::takes_overlay): the
    /// draw's overlay, or the one for being hurt while the entity is hurt or dying.
    pub fn overlay(&self) -> [f32; 4] {
        match self.part.actor.hurt.or(self.part.actor.death) {
            Some(_) => self.draw.hurt_overlay(),
            None => self.draw.overlay(),
        }
    }

    /// Whether it is as bright in the dark, by its render controller or its holder's `held_item_ignores_lighting`.
    pub fn ignores_lighting(&self) -> bool {
        self.part.ignores_lighting || self.draw.ignores_lighting()
    }
}

impl fmt::Debug for MeshInstance<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("MeshInstance")
            .field(&self.part.entity)
            .field(&self.draw)
            .finish()
    }
}
