//! An attachable's `parent_setup`. Its variables are the holder's, so it has an engine of its own.

use super::Herd;
use crate::api::program::Program;
use crate::base::error::Error;
use crate::ir::options::Backend;
use crate::pack::{Molang, Place};
use crate::play::build::BuildContext;
use crate::play::entities::run::SetupColumns;
use crate::play::entities::store::ColumnId;
use crate::play::runtime::Caller;
use crate::runtime::context::Context;
use crate::state::Slot;
use crate::value::Value;

/// What the name of the column in which an assignment waits starts with.
const PENDING: &str = "<order: ";

pub(super) struct Setup {
    program: Program<Caller>,
    context: Context,
    /// Each name that it uses, and whether it assigns it.
    names: Vec<(Slot, String, bool)>,
    /// Until it has been reported.
    place: Option<Place>,
}

/// Where one of a script's names is.
pub(super) enum Source {
    /// The attachable's slot, for a `context.`.
    Own(u32),
    Read(u32),
    Assigned(u32, SetupColumns),
}

impl Setup {
    pub fn new(script: &Molang, cx: &BuildContext) -> Option<Self> {
        let engine = cx.library.engine_within(cx.library.limits().entity_work);
        let program = engine.compile_with(
            script.text(),
            &script.options().backend(Backend::Interpreter),
        );
        let report = |error: Error| cx.report(script.problem(error.diagnostic()));
        let program = program.map_err(report).ok()?;
        let (reads, writes) = (program.info().reads(), program.info().writes());
        let mut slots: Vec<Slot> = reads.iter().chain(&writes).copied().collect();
        slots.sort_unstable();
        slots.dedup();
        let named = |slot| Some((slot, engine.name(slot)?, writes.contains(&slot)));
        Some(Self {
            names: slots.into_iter().filter_map(named).collect(),
            context: engine.context(),
            program,
            place: Some(script.place()),
        })
    }
}

impl Herd {
    /// Finds each name of this attachable's script.
    pub(super) fn setup_sources(&self, holders: &mut Herd) -> Result<Vec<Source>, Error> {
        let source = |(_, name, is_assigned): &(Slot, String, bool)| {
            let theirs = &holders.program.engine.registry;
            Ok(match (name.starts_with("context."), is_assigned) {
                (true, _) => Source::Own(self.program.engine.registry.input_slot(name)?),
                (false, false) => Source::Read(theirs.input_slot(name)?),
                (false, true) => {
                    Source::Assigned(theirs.input_slot(name)?, holders.open_to_setup(name)?)
                }
            })
        };
        self.setup
            .iter()
            .flat_map(|setup| &setup.names)
            .map(source)
            .collect()
    }

    /// Makes a variable one that attachables may assign.
    fn open_to_setup(&mut self, name: &str) -> Result<SetupColumns, Error> {
        let (registry, state) = (&self.program.engine.registry, &mut self.state);
        let slots = [
            registry.input_slot(name)?,
            registry.add_name(None, &format!("{PENDING}{name}>"))?,
        ];
        let is_new = state.store.table.index(slots[1]).is_none();
        let [variable, pending] = slots.map(|slot| ColumnId::Own(state.store.add_variable(slot)));
        state
            .setups
            .extend(is_new.then_some(SetupColumns { variable, pending }));
        Ok(SetupColumns { variable, pending })
    }

    /// If a saved name is that of a waiting assignment, makes sure that it has its column.
    pub(super) fn reopen_to_setup(&mut self, saved: &str) -> Result<(), Error> {
        let variable = saved
            .strip_prefix(PENDING)
            .and_then(|rest| rest.strip_suffix('>'));
        variable.map_or(Ok(()), |name| self.open_to_setup(name).map(drop))
    }

    /// Runs the script for one item and its holder. One that fails assigns nothing.
    pub(super) fn set_up(
        &mut self,
        holders: &mut Herd,
        sources: &[Source],
        [row, theirs]: [usize; 2],
    ) {
        let Self {
            setup: Some(setup),
            program,
            state,
            ..
        } = self
        else {
            return;
        };
        let (table, common) = (&state.store.table, program.common);
        let words = common
            .seed
            .into_iter()
            .chain([common.tick, common.life_time.time]);
        let words = words.map(|slot| u64::from(table.get(slot, row).bits()));
        setup
            .context
            .seed(words.fold(0, |seed, word| seed.rotate_left(21) ^ word));
        let mut run = || -> Result<(), Error> {
            for (&(own, ..), source) in setup.names.iter().zip(sources) {
                let value: Value = match *source {
                    Source::Own(slot) => program.engine.value(table.get(slot, row)),
                    Source::Read(slot) | Source::Assigned(slot, _) => holders
                        .program
                        .engine
                        .value(holders.state.store.table.get(slot, theirs)),
                };
                setup.context.set_value(own, value)?;
            }
            setup.program.eval_with(
                &mut setup.context,
                &mut Caller(state.handles.entities[row].id()),
            );
            setup.context.take_error().map_or(Ok(()), Err)?;
            for (&(own, ..), source) in setup.names.iter().zip(sources) {
                if let Source::Assigned(_, SetupColumns { variable, pending }) = *source {
                    let cell = holders.cell(&setup.context.value(own)?)?;
                    holders.state.store.set(variable, theirs, cell);
                    holders.state.store.set(pending, theirs, cell);
                }
            }
            Ok(())
        };
        if let Err(error) = run()
            && let Some(place) = setup.place.take()
        {
            state
                .meter
                .problems
                .push(place.problem(error.diagnostic().clone()));
        }
    }
}
