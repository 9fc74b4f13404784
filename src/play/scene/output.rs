//! What a step leaves for the host: meshes, layers, sounds and commands.

use std::array::from_fn;
use std::fmt;

use super::Scene;
use super::actor::{Actor, Equipped, Fit, Sight};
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
    look: Look<'a>,
    /// Of the entity, or of the attachable's holder.
    population: &'a Population,
    row: usize,
    /// Of an attachable.
    slot: Option<ItemSlot>,
}

/// Goes through the parts that are in view.
struct Parts<'a> {
    scene: &'a Scene,
    populations: &'a [Population],
    /// The next row of the first of those, and what is left of the equipment of the row before it.
    row: usize,
    equipment: &'a [Equipped],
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
        let mut parts = Parts {
            scene: self,
            populations: &self.populations,
            row: 0,
            equipment: &[],
        };
        let mut current = parts.next().map(|part| (part, part.look.draws()));
        std::iter::from_fn(move || {
            loop {
                let (part, draws) = current.as_mut()?;
                if let Some(draw) = draws.next() {
                    return Some(MeshInstance {
                        scene: self,
                        draw,
                        part: *part,
                    });
                }
                current = parts.next().map(|part| (part, part.look.draws()));
            }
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
        Some(self.part(entity)?.transform(self.eye))
    }

    /// The place and turn of a [locator](Look::locator), from a geometry's units to blocks from the camera.
    pub fn locator(&self, entity: Entity, name: &str) -> Option<Matrix> {
        let part = self.part(entity)?;
        Some(product(
            &part.transform(self.eye),
            &part.look.locator(name)?,
        ))
    }

    fn part(&self, entity: Entity) -> Option<Part<'_>> {
        let item = self
            .wardrobe
            .find(entity)
            .and_then(|attached| self.wardrobe.item(attached));
        let (index, row) = self.locate(item.map_or(entity, |(it, _)| it.holder)).ok()?;
        let population = &self.populations[index];
        let look = item.map_or(population.herd.look_at(row), |(_, look)| look);
        Some(Part {
            look,
            population,
            row,
            slot: item.map(|(it, _)| it.slot),
        })
    }

    fn event<'a>(&self, event: EntityEvent<'a>) -> Option<SceneEvent<'a>> {
        if !matches!(
            event.kind(),
            EntityEventKind::Sound | EntityEventKind::Command
        ) {
            return None;
        }
        let part = self.part(event.entity())?;
        let position = match event.locator().and_then(|name| part.look.locator(name)) {
            Some(locator) => moved(
                self.eye,
                apply(&part.transform(self.eye), locator.map(|row| row[3])),
            ),
            None => part.actor().travel.now.position,
        };
        let entity = Some(part.population.herd.entities()[part.row]);
        Some(SceneEvent {
            kind: event.kind(),
            name: event.name(),
            entity,
            position,
        })
    }
}

impl<'a> Iterator for Parts<'a> {
    type Item = Part<'a>;

    #[inline]
    fn next(&mut self) -> Option<Part<'a>> {
        loop {
            let population = self.populations.first()?;
            if let Some(equipped) = self.equipment.split_off_first() {
                let (row, slot) = (self.row - 1, equipped.slot);
                let is_hidden = slot.is_hand() && population.actors[row].held_items.are_hidden;
                let item = equipped
                    .attached
                    .and_then(|it| self.scene.wardrobe.item(it));
                if let Some((_, look)) = item.filter(|(it, _)| it.has_stepped && !is_hidden) {
                    return Some(Part {
                        look,
                        population,
                        row,
                        slot: Some(slot),
                    });
                }
            } else if let Some(actor) = population.actors.get(self.row) {
                let row = self.row;
                self.row += 1;
                if actor.sight == Sight::Seen {
                    self.equipment = &actor.equipment;
                    return Some(Part {
                        look: population.herd.look_at(row),
                        population,
                        row,
                        slot: None,
                    });
                }
            } else {
                (self.populations, self.row) = (&self.populations[1..], 0);
            }
        }
    }
}

impl<'a> Part<'a> {
    #[inline]
    fn actor(&self) -> &'a Actor {
        &self.population.actors[self.row]
    }

    #[inline]
    fn transform(&self, eye: [f64; 3]) -> Matrix {
        let (actor, scale) = (self.actor(), self.look.scale());
        let fit = match self.slot {
            Some(slot) => fit(actor, self.population.herd.look_at(self.row), slot, scale),
            None => Fit::scaled(scale),
        };
        actor.transform(eye, fit)
    }
}

fn moved(origin: [f64; 3], offset: [f32; 3]) -> [f64; 3] {
    from_fn(|axis| origin[axis] + f64::from(offset[axis]))
}

impl<'a> MeshInstance<'a> {
    /// The entity or the attachable that it belongs to.
    pub fn entity(&self) -> Entity {
        self.part.look.entity()
    }

    /// Its geometry, textures and colours, and which of its bones are visible.
    #[inline]
    pub fn draw(&self) -> Draw<'a> {
        self.draw
    }

    /// For each bone, what takes its vertices from where the file has them to blocks from the camera.
    /// They mirror x, as the game does, so triangles go clockwise from outside.
    #[inline]
    pub fn matrices(&self) -> impl ExactSizeIterator<Item = Matrix> + use<'a> {
        let transform = self.transform();
        self.draw
            .matrices()
            .iter()
            .map(move |bone| product(&transform, bone))
    }

    /// What turns the [draw's own matrices](Draw::matrices) into those, for a shader that would rather do so.
    #[inline]
    pub fn transform(&self) -> Matrix {
        self.part.transform(self.scene.eye)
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
        match self.part.actor().hurt.or(self.part.actor().death) {
            Some(_) => self.draw.hurt_overlay(),
            None => self.draw.overlay(),
        }
    }

    /// Whether it is as bright in the dark, by its render controller or its holder's `held_item_ignores_lighting`.
    pub fn ignores_lighting(&self) -> bool {
        let is_held = self.part.slot.is_some_and(ItemSlot::is_hand);
        is_held
            && self
                .part
                .population
                .herd
                .description()
                .held_item_ignores_lighting
            || self.draw.ignores_lighting()
    }
}

impl fmt::Debug for MeshInstance<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("MeshInstance")
            .field(&self.entity())
            .field(&self.draw)
            .finish()
    }
}
