//! The effects that a scene has compiled. Each comes with all those that it starts.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::effect::Effect;
use super::event::Emitter;
use super::layer::Layer;
use crate::base::diagnostic::quoted;
use crate::base::error::{Error, ErrorKind};
use crate::base::limits::exceeded;
use crate::lint::nearest::nearest;
use crate::pack::assets::effect::{Child, ChildKind};
use crate::pack::assets::{self, Name};
use crate::pack::{Kind, Problem, Problems};
use crate::play::Library;
use crate::play::build::{BuildContext, temporaries_of_effects};
use crate::play::runtime::Pass;

/// An effect as an event starts it.
#[derive(Clone)]
pub(super) struct Target {
    pub effect: usize,
    /// The `pre_effect_expression`, among that effect's scripts.
    pub script: Option<u32>,
    pub temporaries: Arc<[Handed]>,
}

/// A temporary that a new emitter takes from its parent.
pub(super) struct Handed {
    /// Its place among those that the parent hands on.
    pub index: usize,
    pub slot: u32,
}

/// An effect, with what only its scene knows of it.
pub(super) struct Entry {
    pub effect: Effect,
    /// For each of its children, unless that is missing.
    pub targets: Vec<Option<Target>>,
    pub layer: usize,
    /// The emitter that gives the single particles that other effects' events ask for.
    pub common: Option<Emitter>,
    /// Why it has been stopped before, so that each cause is reported once.
    pub stops: Vec<String>,
    /// Whether it has been stopped in this step, and the work that it has done in it.
    pub is_halted: bool,
    pub spent: u64,
    /// The 32-bit values that it holds.
    pub values: usize,
    pub is_active: bool,
    queries: Option<Arc<[Arc<str>]>>,
}

pub(super) struct Catalog {
    pub library: Library,
    pub entries: Vec<Entry>,
    /// By each spelling that has been used.
    indices: HashMap<Box<str>, Result<usize, Error>>,
    pub layers: Vec<Layer>,
    pub problems: Vec<Problem>,
}

/// Effects that are compiled together.
struct Batch {
    /// The temporaries that any of them inherits, and so all of them keep.
    temporaries: BTreeSet<String>,
    /// How many such names its effects and their events have between them.
    names: usize,
}

impl Batch {
    fn check(&self, library: &Library) -> Result<(), Error> {
        let limit = library.limits().instructions;
        match self.names <= limit {
            true => Ok(()),
            false => Err(exceeded(
                "the temporaries that effects hand on",
                "instructions",
                limit,
            )),
        }
    }
}

impl Library {
    /// The identifiers of the packs' particle effects. One that has none goes by its file's path.
    pub fn effects(&self) -> impl Iterator<Item = &str> {
        self.stack().ids(Kind::Particle)
    }
}

impl Catalog {
    pub fn new(library: &Library) -> Self {
        Self {
            library: library.clone(),
            entries: Vec::new(),
            indices: HashMap::default(),
            layers: Vec::new(),
            problems: Vec::new(),
        }
    }

    /// As `load`, with the nearest identifier in the error for one that is unknown.
    #[inline]
    pub fn find(&mut self, id: &str) -> Result<usize, Error> {
        if let Some(&Ok(index)) = self.indices.get(id) {
            return Ok(index);
        }
        self.load(id).map_err(|error| {
            let with_namespace = format!("minecraft:{id}");
            let exact = self.library.effects().find(|it| *it == with_namespace);
            match exact.or_else(|| nearest(id, self.library.effects())) {
                Some(near) if error.kind() == ErrorKind::Usage => {
                    error.help(format!("did you mean {}?", quoted(near)))
                }
                _ => error,
            }
        })
    }

    /// The index of an effect. If it is new, it is compiled into one module with all that it starts.
    pub fn load(&mut self, id: &str) -> Result<usize, Error> {
        if let Some(known) = self.indices.get(id) {
            return known.clone();
        }
        let (first, missing) = (self.entries.len(), Problems::default());
        let known = |id: &str| {
            Some(
                &self.entries[*self.indices.get(id)?.as_ref().ok()?]
                    .effect
                    .temporaries,
            )
        };
        let mut batch = Batch {
            temporaries: temporaries_of_effects(&self.library, [id], known),
            names: 0,
        };
        let index = self.load_alone(id, &mut batch)?;
        let mut parent = first;
        while let Some(entry) = self.entries.get(parent) {
            let children = entry.effect.rules.children.clone();
            let targets = children.iter().map(|child| {
                let effect = self.load_child(&child.effect, &mut batch, &missing)?;
                batch.names += self.entries[parent].effect.rules.variables.handed.len();
                Some(self.target(parent, child, effect))
            });
            self.entries[parent].targets = targets.collect();
            parent += 1;
        }
        self.problems.extend(missing.take());
        let passes = self.entries[first..].iter_mut().flat_map(|entry| {
            let Effect { emitters, pool, .. } = &mut entry.effect;
            let scans = pool.scans.iter_mut().flatten().flat_map(|it| it.passes());
            emitters
                .passes
                .often()
                .chain(pool.passes.iter_mut())
                .chain(scans)
        });
        Pass::prepare(passes.flat_map(|pass| pass.variants()))?;
        Ok(index)
    }

    /// The queries that an effect and those bound to it take from an entity, in order.
    pub fn queries(&mut self, effect: usize) -> Arc<[Arc<str>]> {
        if let Some(known) = &self.entries[effect].queries {
            return known.clone();
        }
        let (mut names, mut seen, mut pending) =
            (BTreeSet::new(), HashSet::default(), vec![effect]);
        while let Some(index) = pending.pop() {
            let Entry {
                effect, targets, ..
            } = &self.entries[index];
            names.extend(effect.rules.queries.iter().map(|it| it.name.clone()));
            let children = effect.rules.children.iter().zip(targets);
            let bound = children.filter(|it| it.0.kind == ChildKind::BoundEmitter);
            pending.extend(
                bound
                    .filter_map(|it| Some(it.1.as_ref()?.effect))
                    .filter(|&it| seen.insert(it)),
            );
        }
        self.entries[effect]
            .queries
            .insert(names.into_iter().collect())
            .clone()
    }

    fn target(&mut self, parent: usize, child: &Child, effect: usize) -> Target {
        let (script, adopter) = (
            child.pre_effect_expression.as_ref(),
            &mut self.entries[effect].effect,
        );
        let script = script.and_then(|it| adopter.adopt(&self.library, it, &mut self.problems));
        let [from, to] = [parent, effect].map(|it| &self.entries[it].effect);
        let (old, new) = (
            from.engine.registry.names(),
            (parent != effect).then(|| to.engine.registry.names()),
        );
        let handed = from
            .rules
            .variables
            .handed
            .iter()
            .enumerate()
            .filter_map(|(index, &slot)| {
                let slot = new
                    .as_ref()
                    .unwrap_or(&old)
                    .tree
                    .counterpart(&old.tree, slot)?;
                to.emitters
                    .table
                    .index(slot)
                    .map(|_| Handed { index, slot })
            });
        Target {
            effect,
            script,
            temporaries: handed.collect(),
        }
    }

    fn load_child(&mut self, name: &Name, batch: &mut Batch, problems: &Problems) -> Option<usize> {
        let loaded = batch
            .check(&self.library)
            .and_then(|()| self.load_alone(&name.written, batch));
        let report = |error: Error| {
            let problem = name.place.error("missing", error.diagnostic().message());
            problems.report_unknown(problem, &name.written, self.library.effects());
        };
        loaded.map_err(report).ok()
    }

    fn load_alone(&mut self, id: &str, batch: &mut Batch) -> Result<usize, Error> {
        if let Some(known) = self.indices.get(id) {
            return known.clone();
        }
        let Some(asset) = self.library.stack().asset::<assets::Effect>(id) else {
            let message = format!("the packs have no particle effect {}", quoted(id));
            return Err(Error::new(ErrorKind::Usage, message));
        };
        let own_id = &*asset.id.written;
        let loaded = self.indices.get(own_id).cloned().unwrap_or_else(|| {
            let mut cx = BuildContext::new(&self.library);
            cx.temporaries.clone_from(&batch.temporaries);
            batch.names += batch.temporaries.len();
            let compiled = match self.library.budget().effect(&asset) {
                Ok(_) => Effect::compile(&cx, &asset, self.entries.len()),
                Err(problem) => Err(Error::new(ErrorKind::Limit, problem.diagnostic().message())),
            };
            self.problems.extend_from_slice(&asset.problems);
            self.problems.extend(cx.take_problems());
            compiled.map(|effect| self.add(effect)).map_err(|error| {
                let (id, cause) = (quoted(own_id), error.diagnostic().message());
                Error::new(
                    error.kind(),
                    format!("the effect {id} cannot play: {cause}"),
                )
            })
        });
        self.indices.insert(own_id.into(), loaded.clone());
        self.indices.insert(id.into(), loaded.clone());
        loaded
    }

    fn add(&mut self, effect: Effect) -> usize {
        let asset = &effect.rules.asset;
        let [texture, material] = [&asset.texture, &asset.material]
            .map(|name| name.as_ref().map_or("", |it| &it.written));
        let is_its = |layer: &Layer| layer.texture() == texture && layer.material() == material;
        let layer = self.layers.iter().position(is_its).unwrap_or_else(|| {
            self.layers
                .push(Layer::new(texture, material, &self.library));
            self.layers.len() - 1
        });
        self.entries.push(Entry {
            effect,
            targets: Vec::new(),
            layer,
            common: None,
            stops: Vec::new(),
            is_halted: false,
            spent: 0,
            values: 0,
            is_active: false,
            queries: None,
        });
        self.entries.len() - 1
    }
}
