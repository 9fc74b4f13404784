//! Effects that start effects: compiling them all, and starting what events ask for.

use std::mem;

use super::compose::{ChildKind, suggest};
use super::draw::Layer;
use super::effect::{Effect, Target};
use super::emitters::{Request, State};
use super::handles::Emitter;
use super::placement::{Placement, Vector};
use super::scene::Particles;
use crate::base::diagnostic::quoted;
use crate::base::error::{Error, ErrorKind};
use crate::lint::nearest::nearest;
use crate::pack::{Definition, Kind, Molang};
use crate::play::Library;
use crate::play::build::BuildContext;

/// An event's wish for another effect.
#[derive(Clone, Copy)]
pub(super) struct Spawn {
    /// The effect that fired, and which of its children it wants.
    pub effect: u32,
    pub child: usize,
    pub position: Vector,
    pub velocity: Vector,
    /// What a bound emitter would follow.
    pub leader: Option<Emitter>,
}

impl Library {
    /// The identifiers of the packs' particle effects. One that has none goes by its file's path.
    pub fn effects(&self) -> impl Iterator<Item = &str> {
        self.stack().ids(Kind::Particle)
    }
}

impl Particles {
    /// The index of an effect, which is compiled if it is new, as is every effect that it starts.
    pub(super) fn load(&mut self, id: &str) -> Result<usize, Error> {
        let mut next = self.effects.len();
        let index = self.load_alone(id)?;
        while next < self.effects.len() {
            let children = 0..self.effects[next].rules.children.len();
            self.effects[next].targets = children.map(|child| self.target(next, child)).collect();
            next += 1;
        }
        Ok(index)
    }

    fn load_alone(&mut self, id: &str) -> Result<usize, Error> {
        if let Some(known) = self.indices.get(id) {
            return known.clone();
        }
        let library = self.library.clone();
        let found = library.stack().find(Kind::Particle, id);
        let Some(definition) = found else {
            let message = format!("the packs have no particle effect {}", quoted(id));
            return Err(Error::new(ErrorKind::Usage, message));
        };
        let loaded = match self.indices.get(definition.id) {
            Some(known) => known.clone(),
            None => self.compile(&library, definition),
        };
        self.indices.insert(definition.id.into(), loaded.clone());
        self.indices.insert(id.into(), loaded.clone());
        loaded
    }

    /// Adds the nearest identifier to the error for one that is unknown.
    pub(super) fn with_nearest(&self, error: Error, id: &str) -> Error {
        let with_namespace = format!("minecraft:{id}");
        let near = |id| nearest(id, self.library.effects());
        let exact = self
            .library
            .effects()
            .find(|known| *known == with_namespace);
        match exact
            .or_else(|| near(id))
            .filter(|_| error.kind() == ErrorKind::Usage)
        {
            Some(near) => error.help(format!("did you mean {}?", quoted(near))),
            None => error,
        }
    }

    fn compile(&mut self, library: &Library, definition: Definition) -> Result<usize, Error> {
        let cx = BuildContext::new(library);
        let compiled = Effect::compile(&cx, definition, self.effects.len());
        self.problems.extend(cx.take_problems());
        let mut effect = compiled.map_err(|error| {
            let (id, cause) = (quoted(definition.id), error.diagnostic().message());
            Error::new(
                error.kind(),
                format!("the effect {id} cannot play: {cause}"),
            )
        })?;
        let (texture, material) = (&effect.rules.texture, &effect.rules.material);
        let is_its = |layer: &Layer| layer.texture() == texture && layer.material() == material;
        effect.layer = self.layers.iter().position(is_its).unwrap_or_else(|| {
            self.layers.push(Layer::new(texture, material));
            self.layers.len() - 1
        });
        self.effects.push(effect);
        Ok(self.effects.len() - 1)
    }

    fn target(&mut self, parent: usize, index: usize) -> Option<Target> {
        let child = &self.effects[parent].rules.children[index];
        let (id, place, script) = (child.id.clone(), child.place.clone(), child.script.clone());
        match self.load_alone(&id) {
            Ok(effect) => Some(Target {
                effect,
                script: script.and_then(|script| self.adopt(effect, &script)),
            }),
            Err(error) => {
                let problem = place.error("missing", error.diagnostic().message());
                // A search of every name for each of very many would take long.
                let names = self.library.effects().filter(|_| index < 16);
                self.problems.push(suggest(problem, &id, names));
                None
            }
        }
    }

    /// Compiles a script for an effect's new emitters, or reports it.
    pub(super) fn adopt(&mut self, effect: usize, script: &Molang) -> Option<usize> {
        let mut cx = BuildContext::new(&self.library);
        cx.engine = self.effects[effect].engine.clone();
        let stage = self.effects[effect].adopt(&cx, script);
        self.problems.extend(cx.take_problems());
        stage
    }

    /// Adds the emitters and the requests that events have asked for.
    pub(super) fn spawn_all(&mut self) {
        let mut spawns = mem::take(&mut self.shared.spawns);
        for spawn in spawns.drain(..) {
            self.spawn(spawn);
        }
        self.shared.spawns = spawns;
    }

    fn spawn(&mut self, spawn: Spawn) {
        let parent = &self.effects[spawn.effect as usize];
        let kind = parent.rules.children[spawn.child].kind;
        let plays = |target: &Target| !parent.is_halted && !self.effects[target.effect].is_halted;
        let Some(target) = parent.targets[spawn.child].filter(plays) else {
            return;
        };
        let leader = spawn.leader.filter(|_| kind == ChildKind::BoundEmitter);
        let leader = leader.and_then(|leader| Some((leader, self.record(leader)?.placement)));
        let placement = leader.map_or(Placement::from(spawn.position), |(_, placement)| placement);
        self.turn(target.effect, |effect, shared| {
            let is_one = matches!(kind, ChildKind::Particle | ChildKind::ParticleWithVelocity);
            // Particles can share an emitter only if none needs anything of its own from it.
            let rules = &effect.rules;
            let can_share =
                is_one && rules.is_manual && target.script.is_none() && !rules.local_space.position;
            let is_alone = is_one || rules.is_manual;
            let common = effect
                .common
                .filter(|&common| shared.handles.find(common).is_some());
            let emitter = match common.filter(|_| can_share) {
                Some(common) => common,
                None if is_alone => effect.add(placement, State::Passing, shared)?,
                None => effect.add(placement, State::Emitting, shared)?,
            };
            effect.common = if can_share { Some(emitter) } else { common };
            let emitters = &mut effect.emitters;
            if is_alone {
                let velocity = match kind {
                    ChildKind::ParticleWithVelocity => spawn.velocity,
                    _ => [0.0; 3],
                };
                emitters.requests.push(Request {
                    owner: emitter.index(),
                    count: 1,
                    from: Some((placement.position, velocity)),
                });
            }
            if let Some((leader, _)) = leader {
                emitters.records[shared.handles.row(emitter.index())].leader = Some(leader);
                emitters.followers += 1;
                shared.handles.entry_mut(leader.index()).followers += 1;
            }
            (target.script).map_or(Ok(()), |script| emitters.prepare_last(script, shared))
        });
    }

    /// Moves, stops and removes bound emitters as their leaders have been.
    pub(super) fn follow_leaders(&mut self, effect: usize) {
        for row in 0..self.effects[effect].emitters.records.len() {
            let record = &self.effects[effect].emitters.records[row];
            let Some(leader) = record.leader.filter(|_| record.state != State::Removed) else {
                continue;
            };
            let leader = self
                .record(leader)
                .map(|leader| (leader.placement, leader.is_stopped));
            let effect = &mut self.effects[effect];
            let Some((placement, is_stopped)) = leader else {
                effect.remove(row, &mut self.shared);
                continue;
            };
            effect.place(row, placement);
            if is_stopped {
                effect.emitters.stop(row);
            }
        }
    }
}
