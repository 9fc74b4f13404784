//! Playing the effects that entities' animations and controllers start.

use std::array::from_fn;
use std::mem;
use std::sync::Arc;

use foldhash::HashMap;

use super::effect::Target;
use super::placement::{WORLD_AXES, add, subtract, turn};
use super::scene::Particles;
use super::{Emitter, Placement};
use crate::play::{Entity, EntityEvent, EntityEventKind, Herd, Look};

/// From a geometry's axes and units to blocks in a right-handed world.
const TO_BLOCKS: [f32; 3] = [-1.0 / 16.0, 1.0 / 16.0, 1.0 / 16.0];

/// One place in an entity type's files that starts an effect.
struct Cue {
    effect: Box<str>,
    script: Option<Box<str>>,
    locator: Option<Box<str>>,
    /// Unless the effect cannot play.
    target: Option<Target>,
    /// The names that the effect or the script may take from the entity, with their slots.
    inputs: Vec<(String, u32)>,
}

struct Attached {
    entity: Entity,
    source: u32,
    emitter: Emitter,
    /// Of one that moves with its entity.
    cue: Option<Arc<Cue>>,
}

/// What a scene knows of one herd.
#[derive(Default)]
pub(super) struct Following {
    /// By their sources.
    cues: HashMap<u32, Arc<Cue>>,
    attached: Vec<Attached>,
    /// For each effect that the last step stopped, how many had been attached by then.
    stops: HashMap<(Entity, u32), usize>,
}

impl Particles {
    /// Starts and stops the effects that a herd's last step asks for, and moves those that are
    /// bound to its entities. Call it once after each step of the herd.
    ///
    /// `place` says where an entity is. With the world's axes it faces -z, and its geometry is
    /// mirrored in x, as the game draws it. A new emitter takes the inputs that it reads from its
    /// entity, and then runs its `pre_effect_script`. It is removed with the entity if it is bound.
    pub fn follow<P: Into<Placement>>(&mut self, herd: &Herd, mut place: impl FnMut(Entity) -> P) {
        let mut following = mem::take(self.herds.entry(herd.stamp()).or_default());
        self.renew_work();
        following.stops.clear();
        for event in herd.events() {
            let (entity, source) = (event.entity(), event.source());
            match (event.kind(), herd.look(entity)) {
                (EntityEventKind::StopParticle, _) => {
                    (following.stops).insert((entity, source), following.attached.len());
                }
                (EntityEventKind::Particle, Some(look)) => {
                    let cue = self.cue(&mut following.cues, event);
                    let at = on_locator(look, cue.locator.as_deref(), place(entity).into());
                    let started = self.start_cue(&cue, herd, entity, at);
                    following.attached.extend(started.map(|emitter| Attached {
                        entity,
                        source,
                        emitter,
                        cue: event.is_bound().then_some(cue),
                    }));
                }
                _ => {}
            }
        }
        for (index, attached) in following.attached.iter().enumerate() {
            let stop = following.stops.get(&(attached.entity, attached.source));
            if stop.is_some_and(|&before| index < before) {
                self.stop(attached.emitter);
            }
            match (herd.look(attached.entity), &attached.cue) {
                (Some(look), Some(cue)) => {
                    let entity = place(attached.entity).into();
                    self.place(
                        attached.emitter,
                        on_locator(look, cue.locator.as_deref(), entity),
                    );
                }
                (Some(_), None) => {}
                (None, Some(_)) => self.remove(attached.emitter),
                // Nothing else could ever stop it.
                (None, None) => self.stop(attached.emitter),
            }
        }
        (following.attached).retain(|attached| self.is_alive(attached.emitter));
        self.herds.insert(herd.stamp(), following);
    }

    fn cue(&mut self, cues: &mut HashMap<u32, Arc<Cue>>, event: EntityEvent) -> Arc<Cue> {
        let script = event.script().map(|script| script.text());
        // A herd that is reloaded numbers its sources anew.
        let is_current = |cue: &&Arc<Cue>| {
            (&*cue.effect, cue.script.as_deref(), cue.locator.as_deref())
                == (event.name(), script, event.locator())
        };
        if let Some(cue) = cues.get(&event.source()).filter(is_current) {
            return cue.clone();
        }
        let loaded = self.load(event.name());
        if let (Err(error), Some(place)) = (&loaded, event.place()) {
            self.problems
                .push(place.error("missing", error.diagnostic().message()));
        }
        let target = loaded.ok().map(|effect| Target {
            effect,
            script: event.script().and_then(|script| self.adopt(effect, script)),
        });
        let cue = Arc::new(Cue {
            effect: event.name().into(),
            script: script.map(Box::from),
            locator: event.locator().map(Box::from),
            inputs: target.map_or(Vec::new(), |target| self.inputs_of(target)),
            target,
        });
        cues.insert(event.source(), cue.clone());
        cue
    }

    fn inputs_of(&self, target: Target) -> Vec<(String, u32)> {
        let effect = &self.effects[target.effect];
        let tree = &effect.engine.registry.names().tree;
        let script = target
            .script
            .map(|script| &effect.emitters.stages.others[script]);
        let of_script = script.into_iter().flat_map(|script| &script.usage.inputs);
        let mut roots: Vec<u32> = (effect.inputs.iter().chain(of_script))
            .map(|&slot| tree.root(slot))
            .collect();
        roots.retain(|&root| !effect.rules.slots.holds(root));
        roots.sort_unstable();
        roots.dedup();
        (roots.into_iter().map(|root| (tree.full_name(root), root))).collect()
    }

    fn start_cue(
        &mut self,
        cue: &Cue,
        herd: &Herd,
        entity: Entity,
        at: Placement,
    ) -> Option<Emitter> {
        let target = cue
            .target
            .filter(|target| !self.effects[target.effect].is_halted)?;
        let mut started = None;
        self.turn(target.effect, |effect, shared| {
            let emitter = *started.insert(effect.emit(at, shared)?);
            let row = shared.handles.row(emitter.index());
            let scale = herd.look(entity).map_or(1.0, |look| look.scale()[1]);
            effect.set_cell(row, effect.rules.slots.entity_scale, scale.into());
            for (name, slot) in &cue.inputs {
                let value = herd.value(entity, name).unwrap_or_default();
                effect.set(row, *slot, &value);
                if let Some(script) = target.script {
                    let context = effect.emitters.stages.others[script].context_mut();
                    context.set_value(effect.engine.registry.slot(*slot), value)?;
                }
            }
            target.script.map_or(Ok(()), |script| {
                effect.emitters.prepare_last(script, shared)
            })
        });
        started
    }
}

/// Where a locator is in the world. One that the entity lacks is its origin.
fn on_locator(look: Look, locator: Option<&str>, entity: Placement) -> Placement {
    let [low, high] = entity.entity_box.unwrap_or_default();
    let Some(matrix) = locator.and_then(|name| look.locator(name)) else {
        return entity.on_entity(low, high);
    };
    let scale = look.scale();
    let column =
        |column: usize| from_fn(|axis| matrix[axis][column] * scale[axis] * TO_BLOCKS[axis]);
    let in_world = |vector| turn(vector, WORLD_AXES, entity.axes);
    // The emitter's own x is mirrored too, so that a locator at rest has the entity's axes.
    let axes = from_fn(|axis| in_world(column(axis).map(|part| part / TO_BLOCKS[axis])));
    let offset = column(3);
    Placement::new(add(entity.position, in_world(offset)), axes)
        .on_entity(subtract(low, offset), subtract(high, offset))
}
