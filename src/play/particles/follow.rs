//! Playing the effects that entities' animations and controllers start.

use std::collections::BTreeSet;
use std::sync::{Arc, Weak};

use foldhash::HashMap;

use super::catalog::Catalog;
use super::effect::Effect;
use super::event::Emitter;
use super::holder::Holder;
use super::placement::Placement;
use super::stepper::Stepper;
use crate::base::error::Error;
use crate::play::{Entity, EntityEvent, EntityEventKind, Herd};
use crate::value::Value;

/// The work of starting an effect on an entity, and of reading one of the entity's names.
const START_WORK: usize = 512;
const READ_WORK: usize = 64;

/// One place in an entity type's files that starts an effect.
struct Starter {
    id: Box<str>,
    text: Option<Box<str>>,
    locator: Option<Arc<str>>,
    /// Unless the effect cannot play.
    effect: Option<usize>,
    script: Option<u32>,
    /// The names that a new emitter takes from the entity, and those that only its script sees.
    temporaries: Vec<(String, u32)>,
    script_inputs: Vec<(String, u32)>,
}

struct Attached {
    entity: Entity,
    source: u32,
    emitter: Emitter,
    is_bound: bool,
    locator: Option<Arc<str>>,
}

/// What a scene knows of one herd.
#[derive(Default)]
struct Following {
    liveness: Weak<()>,
    /// By their sources.
    starters: HashMap<u32, Starter>,
    attached: Vec<Attached>,
    /// For each effect that the last step stopped, how many had been attached by then.
    stops: HashMap<(Entity, u32), usize>,
}

/// The herds that a scene follows, by their stamps.
#[derive(Default)]
pub(super) struct Herds(HashMap<u64, Following>);

impl Attached {
    /// Nothing else could ever stop one that is not bound.
    fn end(&self, stepper: &mut Stepper) {
        stepper.with(self.emitter, |effect, row| match self.is_bound {
            true => effect.dismiss(row),
            false => effect.emitters.stop(row),
        });
    }
}

impl Herds {
    pub fn follow(
        &mut self,
        stepper: &mut Stepper,
        herd: &Herd,
        place: &mut dyn FnMut(Entity) -> Placement,
    ) {
        let Following {
            liveness,
            starters,
            attached,
            stops,
        } = self.0.entry(herd.stamp()).or_default();
        *liveness = herd.liveness();
        stepper.renew();
        stops.clear();
        let older = attached.len();
        for event in herd.events() {
            let (entity, source) = (event.entity(), event.source());
            match (event.kind(), herd.look(entity)) {
                (EntityEventKind::StopParticle, _) => {
                    _ = stops.insert((entity, source), attached.len())
                }
                (EntityEventKind::Particle, Some(look)) => {
                    // After a reload of the herd, the same place may start something else.
                    if !starters.get(&source).is_some_and(|it| it.is_for(event)) {
                        starters.insert(source, Starter::new(&mut stepper.catalog, event));
                    }
                    let (starter, is_bound) = (&starters[&source], event.is_bound());
                    let holder = Holder {
                        herd,
                        entity,
                        look,
                        at: place(entity),
                    };
                    let started = starter.start(stepper, &holder, is_bound);
                    let locator = starter.locator.clone();
                    attached.extend(started.map(|emitter| Attached {
                        entity,
                        source,
                        emitter,
                        is_bound,
                        locator,
                    }));
                }
                _ => {}
            }
        }
        let mut count = 0;
        attached.retain(|it| {
            let (index, entity) = (count, it.entity);
            count += 1;
            let is_stopped = !stops.is_empty()
                && stops
                    .get(&(entity, it.source))
                    .is_some_and(|&before| index < before);
            let Some(look) = herd.look(entity).filter(|_| !is_stopped) else {
                it.end(stepper);
                return false;
            };
            let located = stepper.locate(it.emitter);
            if let Some((effect, row)) = located.filter(|_| it.is_bound && index < older) {
                let holder = Holder {
                    herd,
                    entity,
                    look,
                    at: place(entity),
                };
                let queries = stepper.catalog.queries(effect);
                stepper.turn(effect, |effect, shared| {
                    effect.place(row, holder.frame(it.locator.as_deref()));
                    holder.answer(effect, row, &queries);
                    shared.budget.spend(READ_WORK * queries.len())
                });
            }
            located.is_some()
        });
    }

    /// Ends the effects of herds that have been dropped, and forgets those herds.
    pub fn forget_dropped(&mut self, stepper: &mut Stepper) {
        self.0.retain(|_, herd| {
            let is_alive = herd.liveness.strong_count() > 0;
            if !is_alive {
                herd.attached.iter().for_each(|it| it.end(stepper));
            }
            is_alive
        });
    }

    /// Forgets what it has compiled, since the scene's effects have been replaced.
    pub fn forget_starters(&mut self) {
        self.0.values_mut().for_each(|it| it.starters.clear());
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
        let mut starter = Self {
            id: event.name().into(),
            text: event.script().map(|script| script.text().into()),
            locator: event.locator().map(Arc::from),
            effect: loaded.ok(),
            script: None,
            temporaries: Vec::new(),
            script_inputs: Vec::new(),
        };
        if let Some(index) = starter.effect {
            let effect = &mut catalog.entries[index].effect;
            let script = event.script();
            starter.script =
                script.and_then(|it| effect.adopt(&catalog.library, it, &mut catalog.problems));
            starter.find_inputs(effect);
        }
        starter
    }

    fn find_inputs(&mut self, effect: &Effect) {
        let tree = &effect.engine.registry.names().tree;
        let temporaries = effect.temporaries.iter();
        self.temporaries = temporaries
            .filter_map(|it| Some((it.clone(), tree.find(None, it)?)))
            .collect();
        let script = self
            .script
            .map(|it| &effect.emitters.passes.scripts[it as usize]);
        let inputs = script.into_iter().flat_map(|script| &script.slots.inputs);
        let roots: BTreeSet<u32> = inputs.map(|&slot| tree.root(slot)).collect();
        let roots = roots
            .into_iter()
            .filter(|&root| !effect.rules.slots.holds(root));
        let named = roots.map(|root| (tree.full_name(root), root));
        self.script_inputs = named
            .filter(|it| !effect.temporaries.contains(&it.0))
            .collect();
    }

    fn is_for(&self, event: EntityEvent) -> bool {
        let text = event.script().map(|script| script.text());
        (&*self.id, self.text.as_deref(), self.locator.as_deref())
            == (event.name(), text, event.locator())
    }

    fn start(&self, stepper: &mut Stepper, holder: &Holder, is_bound: bool) -> Option<Emitter> {
        let index = self.effect?;
        if stepper.catalog.entries[index].is_halted || !stepper.admit(index, 1, 0) {
            return None;
        }
        let mut at = holder.frame(self.locator.as_deref());
        if !is_bound {
            (at.axes, at.scale) = (Placement::ORIGIN.axes, Placement::ORIGIN.scale);
        }
        let queries = stepper.catalog.queries(index);
        let reads = queries.len() + self.temporaries.len() + self.script_inputs.len();
        stepper.turn(index, |effect, shared| -> Result<Emitter, Error> {
            shared.budget.spend(START_WORK + READ_WORK * reads)?;
            let (emitter, row) = effect.emit(at, shared);
            let cells = |effect: &Effect, (name, slot): &(String, u32)| {
                let value = Some(holder.value(name)).filter(|it| *it != Value::Missing);
                value
                    .and_then(|it| effect.cells(*slot, &it).ok())
                    .into_iter()
                    .flatten()
            };
            for name in &self.temporaries {
                cells(effect, name).for_each(|(slot, cell)| effect.set(row, slot, cell));
            }
            effect.emitters.records[row].script = self.script;
            effect.emitters.put_on_entity(row);
            for name in &self.script_inputs {
                let cells = cells(effect, name);
                effect.emitters.records[row]
                    .entity_mut()
                    .script_inputs
                    .extend(cells);
            }
            holder.answer(effect, row, &queries);
            Ok(emitter)
        })
    }
}
