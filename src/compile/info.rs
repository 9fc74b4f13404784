//! A compiled program or group, and what it tells about itself.

use std::fmt;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::Body;
use crate::dialect::Rules;
use crate::fallback::Fallback;
use crate::ir::{self, Column, Function, Inst, Shape, Target};
use crate::jit;
use crate::options::{Backend, Options};
use crate::state::{Registry, Slot};
use crate::syntax;
use crate::value::Printable;

/// What a [`Program`](crate::Program) or a [`Group`](crate::Group) reads and writes, and how it runs.
///
/// ```
/// use molang_jit::Engine;
///
/// let engine = Engine::new();
/// let program = engine.compile("v.swing = math.cos(q.anim_time * 90);")?;
/// assert_eq!(program.info().reads(), [engine.slot("query.anim_time")?]);
/// assert_eq!(program.info().writes(), [engine.slot("variable.swing")?]);
/// # Ok::<(), molang_jit::Error>(())
/// ```
pub struct Info {
    pub(crate) body: Body,
    pub(crate) registry: Arc<Registry>,
    /// How many cells a context must have.
    pub(crate) slots: usize,
    /// Whether it makes no calls and counts no work, so that running its body twice costs little.
    pub(crate) is_self_contained: bool,
    pub(crate) general: Function,
    pub(crate) shape: Shape,
    pub(crate) options: Options,
    pub(crate) fallback: Option<Fallback>,
    pub(crate) sources: Box<[Box<str>]>,
}

/// A stage of compiling, for [`Info::dump`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// The source with every grouping bracketed.
    Brackets,
    /// The typed IR that runs.
    Ir,
    /// Cranelift's IR, after its optimisations.
    Clif,
    /// The machine code.
    Assembly,
}

impl Info {
    pub(super) fn new(
        sources: &[&str],
        shape: Shape,
        general: Function,
        registry: &Arc<Registry>,
        options: &Options,
    ) -> Self {
        Self {
            body: Body::General,
            registry: registry.clone(),
            slots: general.slots(),
            is_self_contained: general.is_self_contained(),
            general,
            shape,
            options: Options {
                arrays: None,
                ..*options
            },
            fallback: None,
            sources: sources.iter().map(|&source| source.into()).collect(),
        }
    }

    /// The slots that the source reads, in order of first use.
    pub fn reads(&self) -> Vec<Slot> {
        self.slots_where(|inst| matches!(inst, Inst::Load(_) | Inst::ReadNumber(_)))
    }

    /// The variables that the source assigns, in order of first use.
    pub fn writes(&self) -> Vec<Slot> {
        self.slots_where(|inst| matches!(inst, Inst::Store(..)))
    }

    fn slots_where(&self, is_kind: fn(&&Inst) -> bool) -> Vec<Slot> {
        let mut seen: HashSet<u32> = HashSet::default();
        let slots = self
            .general
            .insts
            .iter()
            .filter(is_kind)
            .filter_map(|inst| inst.slot());
        slots
            .filter(|&slot| seen.insert(slot))
            .map(|slot| self.registry.slot(slot))
            .collect()
    }

    /// Whether it always gives the same and changes nothing, so that one evaluation is enough.
    pub fn is_constant(&self) -> bool {
        matches!(self.body, Body::Constant(_))
    }

    /// The back end that runs it. A constant needs no code, and counts as native. Native code
    /// hands the interpreter any evaluation that meets a whole struct, an array or an entity.
    pub fn backend(&self) -> Backend {
        self.fallback.map_or(Backend::Jit, |_| Backend::Interpreter)
    }

    /// Why it is interpreted, if it is.
    pub fn fallback(&self) -> Option<Fallback> {
        self.fallback
    }

    /// Its code at one stage, if it goes through that stage. The text is for people, and may
    /// change in any release.
    pub fn dump(&self, stage: Stage) -> Option<String> {
        match stage {
            Stage::Brackets => {
                let rules: Rules = Rules::new(self.options.dialect, self.options.engine_version);
                let line = |source: &str| -> Option<String> {
                    let statements =
                        syntax::parse(source, &rules, self.registry.limits.nesting).ok()?;
                    Some(format!("{}\n", Printable(&syntax::bracketed(&statements))))
                };
                self.sources.iter().map(|source| line(source)).collect()
            }
            Stage::Ir if matches!(self.body, Body::General) => {
                Some(self.general.dump(&self.registry.names()))
            }
            Stage::Ir => Some(self.specialise(None).ok()?.dump(&self.registry.names())),
            _ if !matches!(self.body, Body::Native(_)) => None,
            _ => jit::dump(
                &self.specialise(None).ok()?,
                self.options.optimise,
                &self.registry.limits,
                stage == Stage::Assembly,
            ),
        }
    }

    /// The plain function for single evaluations, or for a batch with these columns.
    pub(crate) fn specialise(
        &self,
        columns: Option<&HashMap<u32, Column>>,
    ) -> Result<Function, Fallback> {
        ir::specialise(
            &self.general,
            Target {
                registry: &self.registry,
                optimise: self.options.optimise,
                columns,
            },
        )
    }

    pub(super) fn plain(&self) -> Option<&Function> {
        match &self.body {
            Body::Plain(plain) => Some(plain),
            _ => None,
        }
    }

    /// How many numbers an evaluation takes as `this` and gives back. A program has none.
    #[inline]
    pub(crate) fn outputs(&self) -> usize {
        match self.shape {
            Shape::Program => 0,
            Shape::Group => self.sources.len(),
        }
    }
}

impl fmt::Debug for Info {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut info: fmt::DebugStruct = f.debug_struct("Info");
        info.field("sources", &self.sources)
            .field("fallback", &self.fallback)
            .finish_non_exhaustive()
    }
}
