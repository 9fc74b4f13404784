//! Making a herd, and adding code to one.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use foldhash::HashSet;

use super::Herd;
use super::input::Inputs;
use crate::backend::kernels::Width;
use crate::base::error::{Error, ErrorKind};
use crate::base::threads;
use crate::pack::assets::cost::is_of_library;
use crate::pack::assets::{Entity, Loaded};
use crate::pack::{Kind, Problem};
use crate::play::build::{BuildContext, Script};
use crate::play::entities::definition::Definition;
use crate::play::entities::lower::{Options, Target, TypeCode};
use crate::play::entities::program::{CommonSlots, Layout, Program, Rigs};
use crate::play::entities::run::{Bodies, Meter, Poses, Server, State};
use crate::play::entities::skin::Skin;
use crate::play::entities::store::Store;
use crate::play::library::Library;
use crate::value::Value;
use crate::value::cell::Cell;

/// How a herd's own code was compiled, which the code that is added later must go by.
pub(super) struct Compilation {
    pub options: Options,
    /// The joints whose channels the code lacks, since none of the type's geometries has their bones.
    pub left_out: HashSet<u32>,
    temporaries: BTreeSet<String>,
    /// Its problems as text, so that compiling it again reports only new ones.
    reported: HashSet<String>,
    /// The resource that a skin's texture stands in for.
    pub default_texture: Cell,
}

impl Library {
    /// The identifiers of the entity types, in order.
    pub fn entities(&self) -> impl Iterator<Item = &str> {
        self.stack().ids(Kind::Entity)
    }

    /// The identifiers of the attachables, in order.
    pub fn attachables(&self) -> impl Iterator<Item = &str> {
        self.stack().ids(Kind::Attachable)
    }

    /// Compiles an entity type, or else the attachable of that name, into a herd with nobody in it.
    /// What is faulty or missing in its files is among the herd's [problems](Herd::take_problems).
    ///
    /// # Errors
    ///
    /// If no pack holds it, it has more names than an engine may, or the library is at its limit of
    /// code.
    pub fn herd(&self, id: &str) -> Result<Herd, Error> {
        self.herd_of(
            id,
            self.stack()
                .asset(id)
                .or_else(|| self.stack().attachable(id)),
        )
    }

    /// Like [`herd`](Self::herd), for an attachable that may share its name with an entity.
    ///
    /// # Errors
    ///
    /// As for `herd`.
    pub fn attachable(&self, id: &str) -> Result<Herd, Error> {
        self.herd_of(id, self.stack().attachable(id))
    }

    /// A [`herd`](Self::herd) for each identifier, made on all cores given the `parallel` feature.
    pub fn herds(
        &self,
        ids: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Vec<Result<Herd, Error>> {
        let ids: Vec<String> = ids.into_iter().map(|id| id.as_ref().to_owned()).collect();
        threads::map(&ids, |id| self.herd(id))
    }

    /// A herd of a *bare model*: a geometry and a texture with no entity file. Its entities stand at
    /// rest until they are told to [play](Herd::play) something.
    ///
    /// # Errors
    ///
    /// If the limits on Molang leave no room for the player's own names.
    pub fn model(&self, model: &Skin) -> Result<Herd, Error> {
        let cx = BuildContext::new(self);
        cx.problems.extend(model.problems());
        Herd::new(Definition::bare(self, model), cx)
    }

    fn herd_of(&self, id: &str, entity: Option<Arc<Loaded<Entity>>>) -> Result<Herd, Error> {
        let unknown = || {
            self.unknown(
                "entity or attachable",
                id,
                &[Kind::Entity, Kind::Attachable],
            )
        };
        let (entity, mut cx) = (entity.ok_or_else(unknown)?, BuildContext::new(self));
        cx.problems.extend(&entity.problems);
        // Linking reports any other limit at the line that passes it, and keeps what came before.
        let refusal = self
            .budget()
            .entity(self.stack(), &entity, &cx.problems)
            .err();
        if let Some(refusal) = refusal.as_ref().filter(|it| is_of_library(it)) {
            return Err(Error::new(ErrorKind::Limit, refusal.diagnostic().message()));
        }
        let is_too_large = refusal.as_ref().and_then(Problem::limit) == Some("instructions");
        let definition = Definition {
            library: self.clone(),
            entity,
            model: None,
            bare_files: None,
            is_too_large,
        };
        match refusal {
            Some(problem) if is_too_large => cx.report(problem),
            _ => cx.temporaries = definition.inherited_temporaries(),
        }
        Herd::new(definition, cx)
    }
}

impl Herd {
    fn new(definition: Definition, cx: BuildContext) -> Result<Self, Error> {
        let (mut store, mut layout) = (Store::default(), Layout::default());
        let common = CommonSlots::new(&cx, &mut store)?;
        let target = Target {
            cx: &cx,
            store: &mut store,
            layout: &mut layout,
            common,
        };
        let TypeCode {
            unit,
            rigs,
            outputs,
            left_out,
        } = target.lower_type(&definition, &Options::default())?;
        let setup = definition
            .entity
            .scripts
            .parent_setup
            .as_ref()
            .and_then(|script| {
                Script::new(script, cx.library)
                    .map_err(|it| cx.report(it))
                    .ok()
            });
        let resource = |name: &str| cx.engine.cell(Value::resource(name));
        let resources = definition
            .resources()
            .map(|(name, text)| Ok((resource(&name)?, text)));
        let mut problems = cx.take_problems();
        problems.sort_by(|a, b| (a.file(), a.line()).cmp(&(b.file(), b.line())));
        let compilation = Compilation {
            reported: problems.iter().map(Problem::to_string).collect(),
            options: Options::default(),
            left_out,
            temporaries: cx.temporaries.clone(),
            default_texture: resource("texture.default")?,
        };
        let engine = cx.engine.clone();
        let program = Program {
            engine,
            common,
            layout,
            rigs,
            outputs,
        };
        let width = Width::widest(cx.library.options().max_vector_bits);
        program.engine.registry.texts.set_extra_room(usize::MAX);
        let state = State {
            handles: Default::default(),
            store,
            poses: Poses::new(width),
            bodies: Bodies::new(&program, width),
            workspace: cx.workspace(),
            meter: Meter::new(cx.library.limits(), problems),
            has_boxes: false,
            may_have_garbage: false,
            resources: resources.collect::<Result<_, Error>>()?,
            stop_constants: Default::default(),
            undo: Vec::new(),
            events: Vec::new(),
            setups: Vec::new(),
        };
        let mut herd = Self {
            inputs: Inputs::new(&program),
            program,
            unit,
            server: Server::default(),
            state,
            pending: Vec::new(),
            definition,
            compilation,
            setup,
            links: Vec::new(),
            public_variables: OnceLock::new(),
            liveness: Arc::default(),
        };
        let of_setup = herd
            .setup
            .iter()
            .flat_map(Script::names)
            .map(|it| it.name.clone());
        for name in Vec::from_iter(of_setup.filter(|it| it.starts_with("context."))) {
            herd.borrow(&name)?;
        }
        Ok(herd)
    }

    /// Compiles more code, and gives it with what is faulty in it. Entities keep all that they have.
    pub(super) fn extend<T>(
        &mut self,
        lower: impl FnOnce(Target, &Definition, &Rigs) -> Result<T, Error>,
    ) -> Result<(T, Vec<Problem>), Error> {
        let Program {
            engine,
            common,
            layout,
            rigs,
            ..
        } = &mut self.program;
        let mut cx = BuildContext::with_engine(&self.definition.library, engine.clone());
        cx.temporaries.clone_from(&self.compilation.temporaries);
        let before = (
            layout.joints.len(),
            layout.rig_values.len(),
            layout.used.len() + layout.assigned.len(),
        );
        let target = Target {
            cx: &cx,
            store: &mut self.state.store,
            layout,
            common: *common,
        };
        let (code, problems) = (lower(target, &self.definition, rigs), cx.take_problems());

        let layout = &self.program.layout;
        let [has_joints, has_rig_values] = [
            layout.joints.len() > before.0,
            layout.rig_values.len() > before.1,
        ];
        if layout.used.len() + layout.assigned.len() > before.2 {
            self.inputs.list(&self.program);
            self.links.clear();
        }
        for row in 0..self.entities().len() {
            if has_joints {
                self.refit(row);
            }
            if has_rig_values {
                self.state
                    .bodies
                    .bind(&self.program, &mut self.state.store, row);
            }
        }
        Ok((code?, problems))
    }

    /// Compiles the type's own code again, to be ready for more. Its columns stay as they are.
    pub(super) fn recompile(&mut self, options: Options) -> Result<(), Error> {
        let (code, mut problems) =
            self.extend(|target, definition, _| target.lower_type(definition, &options))?;
        problems.retain(|it| self.compilation.reported.insert(it.to_string()));
        self.state.meter.problems.extend(problems);
        (self.unit, self.program.outputs) = (code.unit, code.outputs);
        (self.compilation.options, self.compilation.left_out) = (options, code.left_out);
        (0..self.entities().len()).for_each(|row| self.refit(row));
        Ok(())
    }
}
