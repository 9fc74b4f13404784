//! All of a scene's particle effects, and what the host does with them.

use std::fmt;
use std::mem;

use foldhash::HashMap;

use super::contact::Questions;
use super::draw::{Easel, Layer};
use super::effect::Effect;
use super::emitters::{Record, State};
use super::follow::Following;
use super::shared::Shared;
use super::stage::Stage;
use super::{Emitter, ParticleEvent, Placement, World};
use crate::base::diagnostic::quoted;
use crate::base::error::{Error, ErrorKind};
use crate::pack::Problem;
use crate::play::{InputName, Library};
use crate::syntax::path::Path;
use crate::value::Value;

/// How many generations of effects that start effects begin at once. Later ones wait.
const GENERATIONS: usize = 4;

/// Every particle effect in a scene. [`Library::particles`] makes one.
///
/// What the host asks of an emitter happens at the start of the next [step](Self::step), so an
/// emitter that has just been started can still be given its variables.
pub struct Particles {
    pub(super) library: Library,
    pub(super) effects: Vec<Effect>,
    /// By each spelling that has been used.
    pub(super) indices: HashMap<Box<str>, Result<usize, Error>>,
    pub(super) shared: Shared,
    pub(super) layers: Vec<Layer>,
    pub(super) easel: Easel,
    pub(super) problems: Vec<Problem>,
    /// By their stamps.
    pub(super) herds: HashMap<u64, Following>,
    questions: Questions,
}

impl Library {
    /// An empty scene of particle effects. Each effect is compiled when it is first used.
    pub fn particles(&self) -> Particles {
        Particles {
            library: self.clone(),
            effects: Vec::new(),
            indices: HashMap::default(),
            shared: Shared::new(self.limits().clone()),
            layers: Vec::new(),
            easel: Easel::default(),
            problems: Vec::new(),
            herds: HashMap::default(),
            questions: Questions::new(),
        }
    }
}

impl Particles {
    /// Chooses the random numbers. The seed is 0 at first, and one seed with the same calls gives
    /// the same bits on every back end.
    pub fn seed(&mut self, seed: u64) {
        self.shared.seed = seed;
    }

    /// Whether large effects may use rayon's threads, given the `parallel` feature. They may at
    /// first. Results are the same either way.
    pub fn set_parallel(&mut self, is_parallel: bool) {
        self.shared.is_serial = !is_parallel;
    }

    /// Plays an effect as the game's `/particle` does: a manual one gives one particle and ends
    /// with it, and any other is [started](Self::start).
    ///
    /// # Errors
    ///
    /// As for `start`.
    pub fn emit(&mut self, effect: &str, at: impl Into<Placement>) -> Result<Emitter, Error> {
        let effect = self.find(effect)?;
        self.counting(effect, |effect, shared| effect.emit(at.into(), shared))
    }

    /// Starts an emitter. A manual one waits to be [asked](Self::ask) for particles.
    ///
    /// # Errors
    ///
    /// If the packs have no such effect, or it or the scene is past a limit.
    pub fn start(&mut self, effect: &str, at: impl Into<Placement>) -> Result<Emitter, Error> {
        let effect = self.find(effect)?;
        self.counting(effect, |effect, shared| {
            effect.add(at.into(), State::Emitting, shared)
        })
    }

    /// The names that an effect reads and never assigns, such as `variable.color.r`: what the host
    /// is to [set](Self::set_value). Asking compiles the effect.
    ///
    /// # Errors
    ///
    /// If the packs have no such effect, or it is past a limit.
    pub fn inputs(&mut self, effect: &str) -> Result<Vec<InputName>, Error> {
        let effect = self.find(effect)?;
        let Effect { engine, inputs, .. } = &self.effects[effect];
        let tree = &engine.registry.names().tree;
        let name = |&slot: &u32| InputName::of(&tree.full_name(slot));
        Ok(inputs.iter().map(name).collect())
    }

    /// Gives one of an emitter's variables or queries a number, a string or a struct. Its
    /// particles see it too, unless they assign that variable themselves.
    ///
    /// # Errors
    ///
    /// If the value is an array or an entity, or `name` is not one that a host can set. One that the
    /// effect does not read is ignored.
    pub fn set_value(
        &mut self,
        emitter: Emitter,
        name: &str,
        value: impl Into<Value>,
    ) -> Result<(), Error> {
        let value = value.into();
        if matches!(value, Value::Array(_) | Value::Entity(_)) {
            let message = "an emitter cannot keep an array or an entity";
            return Err(Error::new(ErrorKind::Usage, message));
        }
        let Some((effect, row)) = self.locate(emitter) else {
            return Ok(());
        };
        let effect = &mut self.effects[effect];
        let registry = &effect.engine.registry;
        let path = Path::parse_input(name, &registry.limits)?;
        if !path.is_input() {
            let message = format!("the host cannot set {}", quoted(name));
            return Err(Error::new(ErrorKind::Usage, message));
        }
        let find = |parent, name: &String| registry.names().tree.find(parent, name).map(Some);
        if let Some(Some(slot)) = path.0.iter().try_fold(None, find) {
            effect.set(row, slot, &value);
        }
        Ok(())
    }

    /// Asks a manual emitter for particles, from where it is at the next step. It gives as many as
    /// its `max_particles` allows, and none once it has expired. Other emitters keep to their rate.
    pub fn ask(&mut self, emitter: Emitter, count: u32) {
        if let Some((effect, row)) = self.locate(emitter) {
            let Effect {
                emitters, rules, ..
            } = &mut self.effects[effect];
            if rules.is_manual && emitters.records[row].state < State::Expired {
                emitters.ask(emitter, count);
            }
        }
    }

    /// Moves an emitter. Its particles go with it if the effect is in local space.
    pub fn place(&mut self, emitter: Emitter, at: impl Into<Placement>) {
        if let Some((effect, row)) = self.locate(emitter) {
            self.effects[effect].place(row, at.into());
        }
    }

    /// Has an emitter expire, with those that are bound to it. Their particles live on.
    pub fn stop(&mut self, emitter: Emitter) {
        if let Some((effect, row)) = self.locate(emitter) {
            self.effects[effect].emitters.stop(row);
        }
    }

    /// Takes an emitter away with its particles and those that are bound to it, firing no event.
    pub fn remove(&mut self, emitter: Emitter) {
        if let Some((effect, row)) = self.locate(emitter) {
            self.effects[effect].remove(row, &mut self.shared);
        }
    }

    /// Whether an emitter may still emit, or has particles or bound emitters.
    pub fn is_alive(&self, emitter: Emitter) -> bool {
        self.locate(emitter).is_some()
    }

    /// Gives a new scene handles that are far from those of other scenes, so that one is refused there.
    #[cfg(feature = "capi")]
    pub(crate) fn set_apart(mut self) -> Self {
        use std::sync::atomic::{AtomicU32, Ordering};

        /// The golden ratio's share of 2^31.
        const STRIDE: u32 = 0x4F1B_BCDD;
        static NEXT: AtomicU32 = AtomicU32::new(STRIDE);
        self.shared.handles.first_use = NEXT.fetch_add(STRIDE, Ordering::Relaxed);
        self
    }

    #[cfg(feature = "capi")]
    pub(crate) fn has_had(&self, emitter: Emitter) -> bool {
        self.shared.handles.has_had(emitter)
    }

    /// How many particles are alive.
    pub fn count(&self) -> usize {
        self.effects
            .iter()
            .map(|effect| effect.swarm.table.len())
            .sum()
    }

    /// Whether every effect has last run as vector loops. One that uses an array, a struct as a whole
    /// or a long loop goes a particle at a time, which is many times slower.
    pub fn is_vectorised(&self) -> bool {
        self.effects.iter().all(|effect| {
            let mut stages = (effect.emitters.stages.iter()).chain(effect.swarm.stages.iter());
            stages.all(Stage::is_vectorised)
        })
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
        self.shared.events.clear();
        self.renew_work();
        self.shared.uniforms[0] = seconds;
        for index in 0..self.effects.len() {
            self.catch_up(index);
            if self.effects[index].rules.minds_travel() {
                self.turn(index, |effect, shared| {
                    effect.emitters.travel(seconds, &effect.rules, shared)
                });
            }
        }
        self.launch(false);
        for index in 0..self.effects.len() {
            if !self.effects[index].is_idle() {
                let mut questions = mem::take(&mut self.questions);
                self.turn(index, |effect, shared| {
                    effect.update(shared, (&mut *world, &mut questions))
                });
                self.questions = questions;
            }
        }
        self.launch(true);
        for index in 0..self.effects.len() {
            if !self.effects[index].emitters.idle.is_empty() {
                self.turn(index, |effect, shared| {
                    effect.emitters.sweep(shared);
                    Ok(())
                });
            }
        }
        Ok(())
    }

    /// What the effects' events did in the last step.
    pub fn events(&self) -> &[ParticleEvent] {
        &self.shared.events
    }

    /// What has gone wrong since the last call: faults in the effects' files, and effects that
    /// were stopped. Each is given once.
    pub fn take_problems(&mut self) -> Vec<Problem> {
        mem::take(&mut self.problems)
    }

    pub(super) fn renew_work(&mut self) {
        self.shared.renew_work();
        for effect in &mut self.effects {
            (effect.spent, effect.is_halted) = (0, false);
        }
    }

    /// Applies what the host has done since the last step.
    #[inline]
    pub(super) fn catch_up(&mut self, index: usize) {
        if self.effects[index].emitters.followers > 0 {
            self.follow_leaders(index);
        }
        if self.effects[index].has_moved || self.effects[index].has_removals {
            self.counting(index, |effect, shared| effect.catch_up(shared));
        }
    }

    fn launch(&mut self, after_update: bool) {
        for _ in 0..GENERATIONS {
            self.spawn_all();
            for index in 0..self.effects.len() {
                if self.effects[index].emitters.is_waiting() {
                    self.turn(index, |effect, shared| effect.launch(after_update, shared));
                }
            }
            if self.shared.spawns.is_empty() {
                break;
            }
        }
    }

    /// Lets an effect do something within the limits, and stops it if it passes one.
    pub(super) fn turn(
        &mut self,
        index: usize,
        act: impl FnOnce(&mut Effect, &mut Shared) -> Result<(), Error>,
    ) {
        if let Err(error) = self.counting(index, act) {
            self.halt(index, &error);
        }
    }

    fn counting<T>(&mut self, index: usize, act: impl FnOnce(&mut Effect, &mut Shared) -> T) -> T {
        let (effect, shared) = (&mut self.effects[index], &mut self.shared);
        shared.values = shared.values.saturating_sub(effect.values(0, 0));
        let mut spent = effect.spent;
        let result = shared.allowing(&mut spent, |shared| act(effect, shared));
        effect.spent = spent;
        shared.values += effect.values(0, 0);
        result
    }

    #[cold]
    fn halt(&mut self, index: usize, error: &Error) {
        self.counting(index, Effect::clear);
        (self.shared.spawns).retain(|spawn| spawn.effect as usize != index);
        let (effect, cause) = (&mut self.effects[index], error.diagnostic());
        effect.is_halted = true;
        if !effect.stops.iter().any(|stop| stop == cause.message()) {
            effect.stops.push(cause.message().to_owned());
            let id = quoted(&effect.rules.id);
            let message = format!("the effect {id} is stopped: {}", cause.message());
            (self.problems).push(effect.rules.place.error(cause.code(), message));
        }
    }

    fn find(&mut self, id: &str) -> Result<usize, Error> {
        self.load(id).map_err(|error| self.with_nearest(error, id))
    }

    /// The effect and the row of an emitter that is there and has not been removed.
    pub(super) fn locate(&self, emitter: Emitter) -> Option<(usize, usize)> {
        let entry = self.shared.handles.find(emitter)?;
        let (effect, row) = (entry.effect as usize, entry.row as usize);
        (self.effects[effect].emitters.records[row].state != State::Removed)
            .then_some((effect, row))
    }

    pub(super) fn record(&self, emitter: Emitter) -> Option<&Record> {
        let (effect, row) = self.locate(emitter)?;
        Some(&self.effects[effect].emitters.records[row])
    }
}

impl fmt::Debug for Particles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Particles").field("count", &self.count())).finish_non_exhaustive()
    }
}
