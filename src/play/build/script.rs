//! Molang that runs for one entity at a time, outside its type's frame.

use crate::api::program::Program;
use crate::base::error::Error;
use crate::ir::options::Backend;
use crate::pack::{Molang, Place, Problem};
use crate::play::{Caller, Library};
use crate::runtime::context::Context;
use crate::state::Slot;
use crate::value::Value;

/// What a run costs besides its instructions, and for each of its names.
const RUN_WORK: usize = 32;
const NAME_WORK: usize = 16;

/// A source with an engine of its own, so that it can run on an entity of any type: an attachable's
/// `parent_setup`, or an item's condition. It runs again only if it could give something else.
pub(in crate::play) struct Script {
    program: Program<Caller>,
    context: Context,
    names: Vec<ScriptName>,
    /// Whether the same inputs always give the same results.
    is_repeatable: bool,
    has_run: bool,
    /// Of the last run, unless that failed.
    result: Option<Value>,
    spent: usize,
    /// Until a failure has been reported.
    place: Option<Place>,
}

/// A name that a script uses, and what it held in the last run.
pub(in crate::play) struct ScriptName {
    pub name: String,
    pub is_read: bool,
    pub is_assigned: bool,
    slot: Slot,
    before: Value,
    /// Missing if the run did not assign it.
    pub after: Value,
}

impl Script {
    pub fn new(source: &Molang, library: &Library) -> Result<Self, Problem> {
        let engine = library.engine_within(library.limits().entity_work);
        let options = source.options().backend(Backend::Interpreter);
        let program = engine.compile_with(source.text(), &options);
        let program = program.map_err(|error| source.problem(error.diagnostic()))?;
        let (mut reads, mut writes) = (program.info().reads(), program.info().writes());
        reads.sort_unstable();
        writes.sort_unstable();
        let mut slots = [&reads[..], &writes[..]].concat();
        slots.sort_unstable();
        slots.dedup();
        let is_few = library.limits().check_guest_names(slots.len());
        is_few.map_err(|error| source.problem(error.diagnostic()))?;
        let named = |slot| {
            Some(ScriptName {
                name: engine.name(slot)?,
                is_read: reads.binary_search(&slot).is_ok(),
                is_assigned: writes.binary_search(&slot).is_ok(),
                slot,
                before: Value::Missing,
                after: Value::Missing,
            })
        };
        let compiled = &program.info().compiled;
        Ok(Self {
            names: slots.into_iter().filter_map(named).collect(),
            is_repeatable: compiled.is_self_contained && !compiled.generic.draws,
            context: engine.context(),
            has_run: false,
            result: None,
            spent: 0,
            place: Some(source.place()),
            program,
        })
    }

    pub fn names(&self) -> &[ScriptName] {
        &self.names
    }

    /// What the last run cost, or would have if it had not been spared.
    pub fn work(&self) -> usize {
        RUN_WORK + NAME_WORK * self.names.len() + self.spent
    }

    /// Gives its value, or nothing if it fails. `read` is asked for each name that it reads, by the
    /// index of that among its [names](Self::names).
    #[inline]
    pub fn run(
        &mut self,
        caller: Caller,
        seed: impl FnOnce() -> u64,
        read: impl Fn(usize) -> Value,
        problems: &mut Vec<Problem>,
    ) -> Option<&Value> {
        let mut is_same = self.is_repeatable && std::mem::replace(&mut self.has_run, true);
        for (index, name) in self
            .names
            .iter_mut()
            .enumerate()
            .filter(|(_, it)| it.is_read)
        {
            let value = read(index);
            is_same &= value == name.before;
            name.before = value;
        }
        if !is_same {
            let result = self.evaluate(caller, seed());
            self.result = result.map_err(|error| self.report(&error, problems)).ok();
        }
        self.result.as_ref()
    }

    fn evaluate(&mut self, mut caller: Caller, seed: u64) -> Result<Value, Error> {
        let (texts, cells) = (&self.context.registry.texts, &self.context.cells);
        if texts.is_collection_due(|| cells.len()) {
            texts.collect(cells.iter().copied());
        }
        self.context.seed(seed);
        for name in &self.names {
            self.context.set_value(name.slot, name.before.clone())?;
        }
        let result;
        (result, self.spent) = self.program.eval_counting(&mut self.context, &mut caller);
        let result = result?;
        for name in self.names.iter_mut().filter(|it| it.is_assigned) {
            name.after = self.context.value(name.slot)?;
        }
        Ok(result)
    }

    /// Only its first failure is reported.
    #[cold]
    pub fn report(&mut self, error: &Error, problems: &mut Vec<Problem>) {
        problems.extend(
            self.place
                .take()
                .map(|it| it.problem(error.diagnostic().clone())),
        );
    }
}
