//! The effects that a scene has compiled. Each comes with all those that it starts.

use foldhash::HashMap;

use super::effect::Effect;
use super::event::Emitter;
use super::layer::Layer;
use crate::base::diagnostic::quoted;
use crate::base::error::{Error, ErrorKind};
use crate::lint::nearest::nearest;
use crate::pack::assets::{self, Name};
use crate::pack::{Kind, Molang, Problem, Problems};
use crate::play::Library;
use crate::play::build::BuildContext;
use crate::play::runtime::Pass;

/// An effect as something else starts it.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub effect: usize,
    /// The pre-effect script, among that effect's scripts.
    pub script: Option<usize>,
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
}

pub(super) struct Catalog {
    pub library: Library,
    pub entries: Vec<Entry>,
    /// By each spelling that has been used.
    indices: HashMap<Box<str>, Result<usize, Error>>,
    pub layers: Vec<Layer>,
    pub problems: Vec<Problem>,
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
        let (first, missing) = (self.entries.len(), Problems::default());
        let index = self.load_alone(id)?;
        for parent in first.. {
            let Some(entry) = self.entries.get(parent) else {
                break;
            };
            let children = entry.effect.rules.children.clone();
            let targets = children.iter().map(|child| {
                let effect = self.load_child(&child.effect, &missing)?;
                Some(self.target(effect, child.pre_effect_expression.as_deref()))
            });
            self.entries[parent].targets = targets.collect();
        }
        self.problems.extend(missing.take());
        let passes = self.entries[first..].iter_mut().flat_map(|entry| {
            let Effect { emitters, pool, .. } = &mut entry.effect;
            emitters.passes.iter_mut().chain(pool.passes.iter_mut())
        });
        Pass::prepare(passes.flat_map(|pass| pass.variants()))?;
        Ok(index)
    }

    /// Compiles a script for an effect's new emitters, or reports it.
    pub fn target(&mut self, effect: usize, script: Option<&Molang>) -> Target {
        let script = script.and_then(|script| {
            let effect = &mut self.entries[effect].effect;
            let cx = BuildContext::with_engine(&self.library, effect.engine.clone());
            let index = effect.adopt(&cx, script);
            self.problems.extend(cx.take_problems());
            index
        });
        Target { effect, script }
    }

    fn load_child(&mut self, name: &Name, problems: &Problems) -> Option<usize> {
        let loaded = self.load_alone(&name.written);
        let report = |error: Error| {
            let problem = name.place.error("missing", error.diagnostic().message());
            problems.report_unknown(problem, &name.written, self.library.effects());
        };
        loaded.map_err(report).ok()
    }

    fn load_alone(&mut self, id: &str) -> Result<usize, Error> {
        if let Some(known) = self.indices.get(id) {
            return known.clone();
        }
        let Some(asset) = self.library.stack().asset::<assets::Effect>(id) else {
            let message = format!("the packs have no particle effect {}", quoted(id));
            return Err(Error::new(ErrorKind::Usage, message));
        };
        let own_id = &*asset.id.written;
        let loaded = self.indices.get(own_id).cloned().unwrap_or_else(|| {
            let cx = BuildContext::new(&self.library);
            let compiled = Effect::compile(&cx, &asset, self.entries.len());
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
            self.layers.push(Layer::new(texture, material));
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
        });
        self.entries.len() - 1
    }
}
