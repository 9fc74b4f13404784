//! Entities, their items and particle effects together, for a client that has only packs and packets.
//!
//! Each type is a [`population`]: a herd, with an [`actor`] for each of its rows. Its [`answers`] fill the
//! herd's inputs from the actors, by [`measures`] in each step and by [`facts`] when something changes.
//! The [`wardrobe`] has the herds of attachables, and [`step`] puts it all in order.

mod actor;
mod answers;
mod clock;
mod condition;
mod defaults;
mod effects;
mod equipment;
mod facts;
mod given;
mod measures;
mod motion;
mod offscreen;
mod orders;
mod output;
mod population;
mod riding;
mod server_scale;
mod slot;
mod step;
mod view;
mod wardrobe;

use std::fmt;
use std::sync::Arc;

use foldhash::HashMap;

pub use motion::Motion;
pub use output::{MeshInstance, SceneEvent};
pub use view::View;

use self::actor::Actor;
use self::clock::Clock;
use self::effects::Effects;
use self::population::Population;
use self::wardrobe::Wardrobe;
use super::{Emitter, Entity, Herd, InputName, Library, Particles, Skin};
use crate::base::error::{Error, ErrorKind};
use crate::pack::{Material, Problem};

/// A scene answers what is read through these with `->`, so they are no inputs themselves.
const ANSWERED_BY_ARROWS: [&str; 2] = ["context.owning_entity", "query.get_ride"];

/// All that a client shows of a stack of packs. [`Library::scene`] makes one.
///
/// The host passes on what its packets say: where an entity is, what it holds and what it plays. The scene
/// works out the inputs that follow from that, and each [step](Self::step) gives [meshes](Self::meshes),
/// [particles](Self::layers), and [sounds and commands](Self::events).
pub struct Scene {
    library: Library,
    populations: Vec<Population>,
    /// The index of each population: by its type's identifier in lower case, and by its entities.
    by_id: HashMap<Box<str>, usize>,
    by_entity: HashMap<Entity, usize>,
    /// The same for bare models.
    models: Vec<(Skin, usize)>,
    wardrobe: Wardrobe,
    effects: Effects,
    /// Those that the types name, as they spell them.
    materials: HashMap<Arc<str>, Material>,
    clock: Clock,
    /// Where the camera of the last step was.
    eye: [f64; 3],
    spawned: u64,
    problems: Vec<Problem>,
}

impl Library {
    /// A scene with nothing in it. Each type and effect is compiled when it is first used.
    pub fn scene(&self) -> Scene {
        Scene {
            library: self.clone(),
            populations: Vec::new(),
            by_id: HashMap::default(),
            by_entity: HashMap::default(),
            models: Vec::new(),
            wardrobe: Wardrobe::default(),
            effects: Effects::new(self),
            materials: HashMap::default(),
            clock: Clock::default(),
            eye: [0.0; 3],
            spawned: 0,
            problems: Vec::new(),
        }
    }
}

impl Scene {
    /// Compiles an entity type and its effects now, so that spawning it later is quick.
    ///
    /// # Errors
    ///
    /// As for [`Library::herd`].
    pub fn prepare(&mut self, id: &str) -> Result<(), Error> {
        self.population(id).map(drop)
    }

    /// Adds an entity at the world's origin, which shows from the next step on.
    ///
    /// # Errors
    ///
    /// As for [`Library::herd`].
    pub fn spawn(&mut self, id: &str) -> Result<Entity, Error> {
        self.population(id).map(|index| self.add(index))
    }

    /// Adds a [bare model](Library::model), which stands at rest until it is told to [play](Self::play).
    ///
    /// # Errors
    ///
    /// As for `Library::model`.
    pub fn spawn_model(&mut self, model: &Skin) -> Result<Entity, Error> {
        let is_it = |it: &Skin| {
            std::ptr::eq(it.geometry(), model.geometry()) && it.texture() == model.texture()
        };
        if let Some(&(_, index)) = self.models.iter().find(|(it, _)| is_it(it)) {
            return Ok(self.add(index));
        }
        let new = self.populate(self.library.model(model)?)?;
        // One that nobody uses gives way, so that models which come and go do not pile up.
        let is_unused = |it: &Population| it.actors.is_empty() && !it.is_active;
        let index = match self
            .models
            .iter()
            .position(|&(_, it)| is_unused(&self.populations[it]))
        {
            Some(unused) => {
                let (_, index) = self.models.swap_remove(unused);
                self.populations[index] = new;
                riding::forget(&mut self.populations, index);
                index
            }
            None => {
                self.populations.push(new);
                self.populations.len() - 1
            }
        };
        self.models.push((model.clone(), index));
        Ok(self.add(index))
    }

    /// Removes an entity with its attachables, and gives whether it was there. Its riders dismount.
    pub fn remove(&mut self, entity: Entity) -> bool {
        let Ok((index, row)) = self.locate(entity) else {
            return false;
        };
        let riders = std::mem::take(&mut self.populations[index].actors[row].riders);
        for rider in riders.iter().map(|it| it.entity).chain([entity]) {
            self.ride(rider, None)
                .expect("riders and mounts are in the scene");
        }
        let population = &mut self.populations[index];
        let actor = population.actors.swap_remove(row);
        actor
            .equipment
            .iter()
            .filter_map(|it| it.attached)
            .for_each(|it| self.wardrobe.detach(it));
        self.by_entity.remove(&entity);
        population.herd.remove(entity)
    }

    /// Plays an effect at a place in the world, as [`Particles::emit`] does.
    ///
    /// # Errors
    ///
    /// As for `Particles::emit`.
    pub fn emit(&mut self, effect: &str, position: [f64; 3]) -> Result<Emitter, Error> {
        self.effects
            .add(position, |particles, at| particles.emit(effect, at))
    }

    /// Starts an emitter at a place in the world, as [`Particles::start`] does. One that loops goes on until
    /// it is stopped.
    ///
    /// # Errors
    ///
    /// As for `Particles::start`.
    pub fn start(&mut self, effect: &str, position: [f64; 3]) -> Result<Emitter, Error> {
        self.effects
            .add(position, |particles, at| particles.start(effect, at))
    }

    /// Moves an emitter to a place in the world, without turning it.
    pub fn move_emitter(&mut self, emitter: Emitter, position: [f64; 3]) {
        self.effects.move_emitter(emitter, position);
    }

    /// The scene's particles, for all else that can be done with an emitter. Their positions are measured
    /// from the [`origin`](Self::origin). The scene steps, draws and shifts them itself.
    pub fn particles(&mut self) -> &mut Particles {
        &mut self.effects.particles
    }

    /// A corner of a block near the camera, at the height 0. A step may move it.
    pub fn origin(&self) -> [f64; 3] {
        self.effects.origin
    }

    /// The herd that an entity or an attachable is in, which has its type, its look and its variables.
    pub fn herd(&self, entity: Entity) -> Option<&Herd> {
        match self.by_entity.get(&entity) {
            Some(&index) => Some(&self.populations[index].herd),
            None => Some(&self.wardrobe.kinds[self.wardrobe.find(entity)?.kind].herd),
        }
    }

    /// Each of an entity's slots whose item has an attachable, with that attachable.
    pub fn attachables(&self, entity: Entity) -> impl Iterator<Item = (&'static str, Entity)> {
        let actor = self
            .locate(entity)
            .map(|(index, row)| &self.populations[index].actors[row]);
        let equipment = actor.into_iter().flat_map(|it| &it.equipment);
        equipment.filter_map(|it| Some((it.slot.name(), it.attached?.entity)))
    }

    /// The inputs of an entity or an attachable that the scene does not work out, in the order of their
    /// names. Some have defaults. An entity's include what attachables have asked of its type.
    pub fn inputs(&self, entity: Entity) -> Vec<InputName> {
        let mut names = match self.by_entity.get(&entity) {
            Some(&index) => self.populations[index].answers.left.clone(),
            None => {
                let own = self.herd(entity).into_iter().flat_map(Herd::unheld_inputs);
                own.filter(|it| it.name() != "context.item_slot")
                    .cloned()
                    .collect()
            }
        };
        names.retain(|it| !ANSWERED_BY_ARROWS.contains(&it.name()));
        names.sort_unstable_by(|a, b| a.text().cmp(b.text()));
        names
    }

    /// What has gone wrong since the last call: what is faulty or missing in the files that are in use, and
    /// what has passed a limit. The rest plays.
    pub fn take_problems(&mut self) -> Vec<Problem> {
        let of_entities = self.populations.iter_mut().map(|it| &mut it.herd);
        let herds = of_entities.chain(self.wardrobe.kinds.iter_mut().map(|it| &mut it.herd));
        let mut problems: Vec<Problem> = herds.flat_map(Herd::take_problems).collect();
        problems.append(&mut self.problems);
        problems.extend(self.effects.particles.take_problems());
        problems
    }

    /// The index of a type's population, which is made if it is new.
    fn population(&mut self, id: &str) -> Result<usize, Error> {
        if let Some(&index) = self
            .by_id
            .get(id)
            .or_else(|| self.by_id.get(&*id.to_ascii_lowercase()))
        {
            return Ok(index);
        }
        let new = self.populate(self.library.herd(id)?)?;
        self.by_id
            .insert(id.to_ascii_lowercase().into(), self.populations.len());
        self.populations.push(new);
        Ok(self.populations.len() - 1)
    }

    fn populate(&mut self, herd: Herd) -> Result<Population, Error> {
        resolve_materials(&herd, &self.library, &mut self.materials);
        Population::new(
            herd,
            &self.library,
            &mut self.effects.particles,
            &mut self.problems,
        )
    }

    fn add(&mut self, index: usize) -> Entity {
        let Population {
            herd,
            actors,
            faces_camera,
            ..
        } = &mut self.populations[index];
        let entity = herd.spawn();
        herd.seed(entity, self.spawned);
        actors.push(Actor::new(self.spawned, !*faces_camera));
        let row = actors.len() - 1;
        self.populations[index].refresh(row, &mut self.problems);
        self.spawned += 1;
        self.by_entity.insert(entity, index);
        entity
    }

    /// The index of an entity's population, and its row there.
    #[inline]
    fn locate(&self, entity: Entity) -> Result<(usize, usize), Error> {
        let index = *self.by_entity.get(&entity).ok_or_else(Self::absent)?;
        Ok((index, self.populations[index].herd.row(entity)?))
    }

    #[cold]
    pub(crate) fn absent() -> Error {
        Error::new(ErrorKind::Usage, "the entity is not in this scene")
    }

    #[inline]
    fn actor_mut(&mut self, entity: Entity) -> Result<&mut Actor, Error> {
        let (index, row) = self.locate(entity)?;
        Ok(&mut self.populations[index].actors[row])
    }
}

/// Looks up each material that a type names, since that walks all the material's ancestors.
fn resolve_materials(herd: &Herd, library: &Library, materials: &mut HashMap<Arc<str>, Material>) {
    for name in herd
        .description()
        .materials
        .list
        .iter()
        .map(|it| &it.target.written)
    {
        materials
            .entry(name.clone())
            .or_insert_with(|| library.stack().material(name).unwrap_or_default());
    }
}

impl fmt::Debug for Scene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scene")
            .field("entities", &self.by_entity.len())
            .finish_non_exhaustive()
    }
}
