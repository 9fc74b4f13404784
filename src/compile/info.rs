//! What a compiled program or group tells about itself.

use std::fmt;
use std::sync::Arc;

use foldhash::HashSet;

use super::{Body, Compiled};
use crate::backend::kernels::Width;
use crate::backend::native;
use crate::base::fallback::Fallback;
use crate::base::text::printable;
use crate::ir::Inst;
use crate::ir::options::Backend;
use crate::state::Slot;
use crate::syntax;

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
    pub(crate) compiled: Arc<Compiled>,
}

/// A stage of compiling, for [`Info::dump`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// The source with every grouping bracketed.
    Brackets,
    /// The typed IR that runs.
    Ir,
    /// Cranelift's IR, after its optimisations. Given AVX2, a program without branches or calls is
    /// generated without Cranelift, and this shows what that would have made.
    Clif,
    /// The machine code.
    Assembly,
    /// The steps of a batch that has a column of numbers for each name and each output.
    Plan,
    /// The machine code of that batch's loops.
    Loop,
}

impl Info {
    /// The slots that the source reads, in order of first use. Those that only stand in for a
    /// closure are left out, since the host need not fill them.
    pub fn reads(&self) -> Vec<Slot> {
        let is_read = |inst: &&Inst| matches!(inst, Inst::Load(_) | Inst::ReadNumber(_));
        self.slots_where(is_read, &self.compiled.generic.stand_ins)
    }

    /// The variables that the source assigns, in order of first use.
    pub fn writes(&self) -> Vec<Slot> {
        self.slots_where(|inst| matches!(inst, Inst::Store(..)), &[])
    }

    fn slots_where(&self, is_kind: fn(&&Inst) -> bool, left_out: &[u32]) -> Vec<Slot> {
        let mut seen: HashSet<u32> = left_out.iter().copied().collect();
        let slots = self
            .compiled
            .generic
            .insts
            .iter()
            .filter(is_kind)
            .filter_map(|inst| inst.slot());
        slots
            .filter(|&slot| seen.insert(slot))
            .map(|slot| self.compiled.registry.slot(slot))
            .collect()
    }

    /// The full names that the source calls and nothing answers, in alphabetical order. Such a
    /// call gives a missing value: `q.position(v.axis)` has no slot, since its argument is
    /// computed, and so needs a [closure](crate::EngineBuilder::function).
    pub fn unbound_calls(&self) -> Vec<String> {
        self.compiled.generic.unbound_calls.clone()
    }

    /// The most work that an evaluation can take, in the units of
    /// [`Limits::work`](crate::Limits::work), were there no limit. Every loop counts as making all
    /// the passes that it could. Handling whole structs, arrays and entities comes on top, since
    /// their size is not known here.
    pub fn worst_case(&self) -> u64 {
        self.compiled.generic.worst_case
    }

    /// Whether it always gives the same and changes nothing, so that one evaluation is enough.
    pub fn is_constant(&self) -> bool {
        matches!(self.compiled.body, Body::Constant(_))
    }

    /// The back end that runs it. A constant needs no code, and counts as native. Native code
    /// hands the interpreter any evaluation that meets a whole struct, an array or an entity.
    pub fn backend(&self) -> Backend {
        self.compiled
            .fallback
            .map_or(Backend::Jit, |_| Backend::Interpreter)
    }

    /// The instructions that its batches use on this CPU, for `molang conform` to report.
    #[doc(hidden)]
    pub fn instruction_set(&self) -> &'static str {
        Width::widest(self.compiled.options.vector_bits()).name()
    }

    /// Why it is interpreted, if it is.
    pub fn fallback(&self) -> Option<Fallback> {
        self.compiled.fallback
    }

    /// Its code at one stage, if it goes through that stage. The text is for people, and may
    /// change in any release.
    pub fn dump(&self, stage: Stage) -> Option<String> {
        match stage {
            Stage::Brackets => {
                let rules = self.compiled.options.rules();
                let line = |source: &str| -> Option<String> {
                    let statements =
                        syntax::parse(source, &rules, self.compiled.registry.limits.nesting)
                            .ok()?;
                    Some(format!("{}\n", printable(&syntax::bracketed(&statements))))
                };
                self.compiled
                    .sources
                    .iter()
                    .map(|source| line(source))
                    .collect()
            }
            Stage::Ir if matches!(self.compiled.body, Body::Generic) => {
                Some(self.compiled.generic.dump(&self.compiled.registry.names()))
            }
            Stage::Ir => Some(
                self.compiled
                    .specialise(None)
                    .ok()?
                    .dump(&self.compiled.registry.names()),
            ),
            Stage::Plan => self.dump_batch(Compiled::dump_plan),
            Stage::Loop => self.dump_batch(Compiled::dump_loop),
            _ if !matches!(self.compiled.body, Body::Native(_)) => None,
            Stage::Clif => native::dump_clif(
                &self.compiled.specialise(None).ok()?,
                &self.compiled.options,
                &self.compiled.registry.limits,
            ),
            _ => native::dump_assembly(
                &self.compiled.specialise(None).ok()?,
                &self.compiled.options,
                &self.compiled.registry.limits,
            ),
        }
    }

    fn dump_batch(&self, dump: fn(&Compiled, &[u32], &[u32]) -> Option<String>) -> Option<String> {
        let index = |slot| self.compiled.registry.index(slot).ok();
        let [reads, writes]: [Vec<u32>; 2] = [self.reads(), self.writes()]
            .map(|slots| slots.into_iter().filter_map(index).collect());
        dump(&self.compiled, &reads, &writes)
    }
}

impl fmt::Debug for Info {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut info = f.debug_struct("Info");
        info.field("sources", &self.compiled.sources)
            .field("fallback", &self.compiled.fallback)
            .finish_non_exhaustive()
    }
}
