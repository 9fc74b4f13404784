//! All of a scene's particle effects, and what the host does with them.

use std::collections::BTreeSet;
use std::fmt;
use std::mem;
use std::sync::Arc;

use super::camera::Camera;
use super::contact::{QueryBuffers, Surroundings};
use super::effect::Effect;
use super::event::{Emitter, ParticleEvent};
use super::follow::Herds;
use super::layer::{Layer, Particle};
use super::pass::EffectPass;
use super::placement::Placement;
use super::record::State;
use super::sort::Sorter;
use super::stepper::Stepper;
use super::world::World;
use super::{draw, reload, step};
use crate::base::diagnostic::quoted;
use crate::base::error::{Error, ErrorKind};
use crate::pack::Problem;
use crate::play::vector::Vec3;
use crate::play::{Entity, Herd, InputName, Library};
use crate::state::measure;
use crate::value::Value;

/// Every particle effect in a scene. [`Library::particles`] makes one.
///
/// What the host asks of an emitter happens at the start of the next [step](Self::step), so an
/// emitter that has just been started can still be given its variables.
pub struct Particles {
    stepper: Stepper,
    herds: Herds,
    queries: QueryBuffers,
    sorter: Sorter,
}

impl Library {
    /// An empty scene of particle effects. Each effect is compiled when it is first used, or when it is
    /// [prepared](Particles::prepare).
    pub fn particles(&self) -> Particles {
        Particles {
            stepper: Stepper::new(self),
            herds: Herds::default(),
            queries: QueryBuffers::default(),
            sorter: Sorter::default(),
        }
    }
}

impl Particles {
    /// Chooses the random numbers. The seed is 0 at first, and one seed with the same calls gives
    /// the same bits on every back end.
    pub fn seed(&mut self, seed: u64) {
        self.stepper.shared.seed = seed;
    }

    /// Whether large effects may use rayon's threads, given the `parallel` feature. They may at
    /// first. Results are the same either way.
    pub fn set_parallel(&mut self, is_parallel: bool) {
        self.stepper.shared.is_parallel = is_parallel;
    }

    /// Compiles an effect now, with all the effects that it starts, so that playing it generates no
    /// code later.
    ///
    /// # Errors
    ///
    /// If the packs have no such effect, or it is past a limit.
    pub fn prepare(&mut self, effect: &str) -> Result<(), Error> {
        self.stepper.catalog.find(effect).map(drop)
    }

    /// Plays an effect as the game's `/particle` does: a manual one gives one particle and ends
    /// with it, one that loops plays one loop, and any other is [started](Self::start).
    ///
    /// # Errors
    ///
    /// As for `start`.
    #[inline]
    pub fn emit(&mut self, effect: &str, at: impl Into<Placement>) -> Result<Emitter, Error> {
        let (effect, at) = (self.stepper.catalog.find(effect)?, at.into());
        self.stepper.make_room(effect, 1, 0)?;
        Ok(self.stepper.counting(effect, |it, shared| {
            let (emitter, row) = it.emit(at, shared);
            it.emitters.records[row].loops = false;
            emitter
        }))
    }

    /// Starts an emitter. A manual one waits to be [asked](Self::ask) for particles.
    ///
    /// # Errors
    ///
    /// If the packs have no such effect, or it or the scene is past a limit.
    pub fn start(&mut self, effect: &str, at: impl Into<Placement>) -> Result<Emitter, Error> {
        let (effect, at) = (self.stepper.catalog.find(effect)?, at.into());
        self.stepper.make_room(effect, 1, 0)?;
        Ok(self
            .stepper
            .counting(effect, |it, shared| it.add(at, State::Emitting, shared).0))
    }

    /// The names that an effect reads and never assigns, such as `variable.color.r`: what the host
    /// is to [set](Self::set_value). Asking compiles the effect.
    ///
    /// # Errors
    ///
    /// If the packs have no such effect, or it is past a limit.
    pub fn inputs(&mut self, effect: &str) -> Result<Vec<InputName>, Error> {
        let effect = self.stepper.catalog.find(effect)?;
        let Effect { engine, rules, .. } = self.stepper.effect(effect);
        let tree = &engine.registry.names().tree;
        let name = |&slot: &u32| InputName::of(&tree.full_name(slot));
        Ok(rules.variables.inputs.iter().map(name).collect())
    }

    /// Gives one of an emitter's variables or queries a value of any kind. Its
    /// particles share its variables, and each new loop starts with this value.
    ///
    /// # Errors
    ///
    /// If the value is past a limit, or `name` is not one that a host
    /// can set. Nothing changes then. A name that the effect does not read is ignored.
    pub fn set_value(
        &mut self,
        emitter: Emitter,
        name: &str,
        value: impl Into<Value>,
    ) -> Result<(), Error> {
        let Some((effect, row)) = self.stepper.locate(emitter) else {
            return Ok(());
        };
        self.stepper.catalog.entries[effect]
            .effect
            .collect_if_due(&self.stepper.shared);
        let (effect, value) = (self.stepper.effect(effect), value.into());
        let registry = &effect.engine.registry;
        measure(&value, &registry.limits)?;
        let path = registry.parse_input(name)?;
        if !path.is_input() {
            let message = format!("the host cannot set {}", quoted(name));
            return Err(Error::new(ErrorKind::Usage, message));
        }
        let find = |parent, name: &String| registry.names().tree.find(parent, name).map(Some);
        if let Some(Some(slot)) = path.0.iter().try_fold(None, find) {
            effect.give(row, slot, &value)?;
        }
        Ok(())
    }

    /// Asks a manual emitter for particles, from where it is at the next step. It gives as many as
    /// its `max_particles` allows, and none once it has expired. Other emitters keep to their rate.
    pub fn ask(&mut self, emitter: Emitter, count: u32) {
        self.stepper.with(emitter, |effect, row| {
            if effect.rules.is_manual && effect.emitters.records[row].state < State::Expired {
                effect.emitters.request(row, count, None);
            }
        });
    }

    /// Moves an emitter. Its particles go with it if the effect is in local space.
    pub fn place(&mut self, emitter: Emitter, at: impl Into<Placement>) {
        self.stepper
            .with(emitter, |it, row| it.place(row, at.into()));
    }

    /// Has an emitter expire, with those that are bound to it. Their particles live on.
    pub fn stop(&mut self, emitter: Emitter) {
        self.stepper.with(emitter, |it, row| it.emitters.stop(row));
    }

    /// Takes an emitter away with its particles and those that are bound to it, firing no event.
    pub fn remove(&mut self, emitter: Emitter) {
        self.stepper.with(emitter, Effect::remove);
    }

    /// Whether an emitter may still emit, or has particles or bound emitters.
    pub fn is_alive(&self, emitter: Emitter) -> bool {
        self.stepper.locate(emitter).is_some()
    }

    #[cfg(feature = "capi")]
    pub(crate) fn has_had(&self, emitter: Emitter) -> bool {
        self.stepper.shared.handles.has_given(emitter.0)
    }

    /// Moves the origin of the world to `origin`, which is subtracted from the position of every
    /// emitter and particle. Positions are `f32`, so do this as the camera travels, by whole blocks.
    pub fn shift_origin(&mut self, origin: [f32; 3]) {
        let origin = Vec3::finite(origin);
        for entry in &mut self.stepper.catalog.entries {
            entry.effect.emitters.shift(origin);
            entry.effect.pool.shift(origin, &entry.effect.rules.slots);
        }
        for spawn in &mut self.stepper.shared.spawns {
            spawn.position = Vec3::finite((spawn.position - origin).0);
        }
    }

    /// Plays the same effects from other packs, or from the same ones read again. Emitters keep their
    /// handles, ages and variables, and particles live on. `creation_expression` runs again, for the
    /// variables that are not set yet. An effect that is gone loses its emitters and particles, and is
    /// among the [problems](Self::take_problems).
    pub fn reload(&mut self, library: &Library) {
        reload::reload(&mut self.stepper, library);
        self.herds.forget_starters();
    }

    /// How many particles are alive.
    pub fn count(&self) -> usize {
        self.effects().map(|effect| effect.pool.table.len()).sum()
    }

    /// Whether every effect has last run as vector loops. One that uses an array, a struct as a whole
    /// or a long loop goes a particle at a time, which is many times slower. So does one whose
    /// particles' events assign a variable that the particles themselves use.
    pub fn is_vectorised(&self) -> bool {
        self.effects().all(
            |Effect {
                 emitters,
                 pool,
                 rules,
                 ..
             }| {
                let mut passes = emitters.passes.iter().chain(pool.passes.scripted());
                passes.all(EffectPass::is_vectorised)
                    && !rules.variables.sharing.iter().any(|it| it.is_sequential)
            },
        )
    }

    /// Plays every effect for a time, in one piece. An effect that passes a limit loses its
    /// emitters and particles and is among the [problems](Self::take_problems). The rest play on.
    ///
    /// # Errors
    ///
    /// If `seconds` is negative or not finite. Nothing changes then.
    pub fn step(&mut self, seconds: f32, world: &mut dyn World) -> Result<(), Error> {
        if !(seconds >= 0.0 && seconds.is_finite()) {
            let message = format!("a step cannot last {seconds} seconds");
            return Err(Error::new(ErrorKind::Usage, message));
        }
        self.herds.forget_dropped(&mut self.stepper);
        let buffers = &mut self.queries;
        step::step(
            &mut self.stepper,
            seconds,
            &mut Surroundings { world, buffers },
        );
        Ok(())
    }

    /// What the effects' events did in the last step.
    pub fn events(&self) -> &[ParticleEvent] {
        &self.stepper.shared.events
    }

    /// What has gone wrong since the last call: faults in the effects' files, and effects that
    /// were stopped. Each is given once.
    pub fn take_problems(&mut self) -> Vec<Problem> {
        mem::take(&mut self.stepper.catalog.problems)
    }

    /// Starts and stops the effects that a herd's last step asks for, and moves those that are
    /// bound to its entities. Call it once after each step of the herd.
    ///
    /// `place` says where an entity is. With the world's axes it faces -z, and its geometry is
    /// mirrored in x, as the game draws it. An emitter reads its entity's queries as they change, and
    /// only its `pre_effect_script` sees the entity's variables. When its state ends or its entity goes,
    /// it stops, and its particles in local space vanish.
    pub fn follow<P: Into<Placement>>(&mut self, herd: &Herd, mut place: impl FnMut(Entity) -> P) {
        self.herds
            .follow(&mut self.stepper, herd, &mut |entity| place(entity).into());
    }

    /// The instances of all particles, as a camera sees them. A layer keeps its place in the list
    /// for good, and may be empty.
    ///
    /// This is the game's drawn frame, so it runs each `per_render_expression`.
    pub fn draw(&mut self, camera: &Camera, world: &mut dyn World) -> &[Layer] {
        draw::draw(&mut self.stepper, camera, world, &mut self.sorter);
        self.layers()
    }

    /// Makes the positions that the last [`draw`](Self::draw) gave relative to a camera's.
    pub(in crate::play) fn measure_from(&mut self, camera: &Camera) {
        for layer in &mut self.stepper.catalog.layers {
            for instance in &mut layer.instances[..layer.len] {
                instance.position = (Vec3(instance.position) - camera.eye).0;
            }
        }
    }

    /// What the last [`draw`](Self::draw) gave.
    pub fn layers(&self) -> &[Layer] {
        &self.stepper.catalog.layers
    }

    /// Every particle as the next [`draw`](Self::draw) would show it. No variable changes.
    pub fn list(&mut self, camera: &Camera) -> Vec<Particle> {
        draw::list(&mut self.stepper, camera)
    }

    /// The queries that the effects which a herd starts take from their entities. It compiles those effects.
    pub(in crate::play) fn queries_of(&mut self, herd: &Herd) -> BTreeSet<Arc<str>> {
        let (catalog, mut names) = (&mut self.stepper.catalog, BTreeSet::new());
        for id in BTreeSet::from_iter(herd.effect_ids()) {
            if let Ok(effect) = catalog.load(id) {
                names.extend(catalog.queries(effect).iter().cloned());
            }
        }
        // In an effect these are 0, unless the host sets them.
        names.retain(|it| !matches!(&**it, "query.delta_time" | "query.life_time"));
        names
    }

    /// Where an emitter is, if it is there.
    pub(in crate::play) fn position(&self, emitter: Emitter) -> Option<Vec3> {
        Some(self.stepper.record(emitter)?.placement.position)
    }

    /// Moves an emitter without turning it.
    pub(in crate::play) fn set_position(&mut self, emitter: Emitter, position: Vec3) {
        self.stepper.with(emitter, |effect, row| {
            let position = Vec3::finite(position.0);
            effect.place(
                row,
                Placement {
                    position,
                    ..effect.emitters.records[row].placement
                },
            );
        });
    }

    fn effects(&self) -> impl Iterator<Item = &Effect> {
        self.stepper.catalog.entries.iter().map(|it| &it.effect)
    }
}

impl fmt::Debug for Particles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Particles")
            .field("count", &self.count())
            .finish_non_exhaustive()
    }
}
