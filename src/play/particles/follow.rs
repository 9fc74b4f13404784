//! Playing the effects that entities' animations and controllers start.

use std::array::from_fn;
use std::sync::Arc;

use foldhash::HashMap;

use super::catalog::{Catalog, Target};
use super::effect::Effect;
use super::event::Emitter;
use super::lifecycle;
use super::placement::Placement;
use super::stepper::Stepper;
use crate::play::vector::Vec3;
use crate::play::{Entity, EntityEvent, EntityEventKind, Herd, Look};

/// From a geometry's axes and units to blocks in a right-handed world.
const TO_BLOCKS: [f32; 3] = [-1.0 / 16.0, 1.0 / 16.0, 1.0 / 16.0];

/// One place in an entity type's files that starts an effect.
struct Starter {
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
    starter: Option<Arc<Starter>>,
}

/// What a scene knows of one herd.
#[derive(Default)]
struct Following {
    /// By their sources.
    starters: HashMap<u32, Arc<Starter>>,
    attached: Vec<Attached>,
    /// For each effect that the last step stopped, how many had been attached by then.
    stops: HashMap<(Entity, u32), usize>,
}

/// The herds that a scene follows, by their stamps.
#[derive(Default)]
pub(super) struct Herds(HashMap<u64, Following>);

impl Herds {
    pub fn follow(
        &mut self,
        stepper: &mut Stepper,
        herd: &Herd,
        place: &mut dyn FnMut(Entity) -> Placement,
    ) {
        let Following {
            starters,
            attached,
            stops,
        } = self.0.entry(herd.stamp()).or_default();
        stepper.renew_work();
        stops.clear();
        for event in herd.events() {
            let (entity, source) = (event.entity(), event.source());
            match (event.kind(), herd.look(entity)) {
                (EntityEventKind::StopParticle, _) => {
                    _ = stops.insert((entity, source), attached.len())
                }
                (EntityEventKind::Particle, Some(look)) => {
                    // A herd that is reloaded numbers its sources anew.
                    if !starters.get(&source).is_some_and(|it| it.is_for(event)) {
                        starters
                            .insert(source, Arc::new(Starter::new(&mut stepper.catalog, event)));
                    }
                    let starter = &starters[&source];
                    let at = on_locator(look, starter.locator.as_deref(), place(entity));
                    let started = starter.start(stepper, herd, entity, at);
                    attached.extend(started.map(|emitter| Attached {
                        entity,
                        source,
                        emitter,
                        starter: event.is_bound().then(|| starter.clone()),
                    }));
                }
                _ => {}
            }
        }
        for (index, it) in attached.iter().enumerate() {
            stepper.with(it.emitter, |effect, row| {
                if stops
                    .get(&(it.entity, it.source))
                    .is_some_and(|&before| index < before)
                {
                    effect.emitters.stop(row);
                }
                match (herd.look(it.entity), &it.starter) {
                    (Some(look), Some(starter)) => {
                        effect.place(
                            row,
                            on_locator(look, starter.locator.as_deref(), place(it.entity)),
                        );
                    }
                    (Some(_), None) => {}
                    (None, Some(_)) => effect.remove(row),
                    // Nothing else could ever stop it.
                    (None, None) => effect.emitters.stop(row),
                }
            });
        }
        attached.retain(|it| stepper.locate(it.emitter).is_some());
    }
}

impl Starter {
    fn new(catalog: &mut Catalog, event: EntityEvent) -> Self {
        let loaded = catalog.load(event.name());
        if let (Err(error), Some(place)) = (&loaded, event.place()) {
            catalog
                .problems
                .push(place.error("missing", error.diagnostic().message()));
        }
        let target = loaded
            .ok()
            .map(|effect| catalog.target(effect, event.script()));
        Self {
            effect: event.name().into(),
            script: event.script().map(|script| script.text().into()),
            locator: event.locator().map(Box::from),
            inputs: target.map_or(Vec::new(), |it| {
                inputs_of(&catalog.entries[it.effect].effect, it.script)
            }),
            target,
        }
    }

    fn is_for(&self, event: EntityEvent) -> bool {
        let script = event.script().map(|script| script.text());
        (
            &*self.effect,
            self.script.as_deref(),
            self.locator.as_deref(),
        ) == (event.name(), script, event.locator())
    }

    fn start(
        &self,
        stepper: &mut Stepper,
        herd: &Herd,
        entity: Entity,
        at: Placement,
    ) -> Option<Emitter> {
        let target = self.target?;
        if stepper.catalog.entries[target.effect].is_halted || !stepper.admit(target.effect, 1, 0) {
            return None;
        }
        stepper.turn(target.effect, |effect, shared| {
            let (row, emitter) = (effect.emitters.records.len(), effect.emit(at, shared));
            let scale = herd.look(entity).map_or(1.0, |look| look.scale()[1]);
            effect.set_cell(row, effect.rules.slots.entity_scale, scale.into());
            for (name, slot) in &self.inputs {
                effect.set(row, *slot, &herd.value(entity, name).unwrap_or_default());
            }
            if let Some(script) = target.script {
                let (emitters, _, mut turn) = effect.parts(shared);
                lifecycle::create_last(emitters, script, &mut turn)?;
            }
            Ok(emitter)
        })
    }
}

fn inputs_of(effect: &Effect, script: Option<usize>) -> Vec<(String, u32)> {
    let tree = &effect.engine.registry.names().tree;
    let script = script.map(|script| &effect.emitters.passes.scripts[script]);
    let of_script = script.into_iter().flat_map(|script| &script.slots.inputs);
    let slots = effect.inputs.iter().chain(of_script);
    let mut roots: Vec<u32> = slots.map(|&slot| tree.root(slot)).collect();
    roots.retain(|&root| !effect.rules.slots.holds(root));
    roots.sort_unstable();
    roots.dedup();
    Vec::from_iter(roots.into_iter().map(|root| (tree.full_name(root), root)))
}

/// Where a locator is in the world. One that the entity lacks is its origin.
fn on_locator(look: Look, locator: Option<&str>, entity: Placement) -> Placement {
    let [low, high] = entity.entity_box.unwrap_or_default();
    let Some(matrix) = locator.and_then(|name| look.locator(name)) else {
        return entity.on_entity(low.0, high.0);
    };
    let scale = look.scale();
    let column = |column: usize| {
        Vec3(from_fn(|axis| {
            matrix[axis][column] * scale[axis] * TO_BLOCKS[axis]
        }))
    };
    // The emitter's own x is mirrored too, so that a locator at rest has the entity's axes.
    let axes = from_fn(|axis| {
        (column(axis) * TO_BLOCKS[axis].recip())
            .along(entity.axes)
            .0
    });
    let offset = column(3);
    Placement::new((entity.position + offset.along(entity.axes)).0, axes)
        .on_entity((low - offset).0, (high - offset).0)
}
