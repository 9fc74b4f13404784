//! An attachable's `parent_setup`, whose variables are the holder's.

use super::Herd;
use crate::base::error::Error;
use crate::play::build::ScriptName;
use crate::play::entities::run::SetupColumns;
use crate::play::entities::store::ColumnId;
use crate::play::runtime::Caller;
use crate::value::Value;

/// What the name of the column in which an assignment waits starts with.
const PENDING: &str = "<order: ";

/// Where one of a script's names is.
pub(super) enum Source {
    /// The attachable's slot, for a `context.`.
    Own(u32),
    Read(u32),
    /// The length of the holder's last step.
    DeltaTime,
    Assigned(u32, SetupColumns),
}

impl Herd {
    /// Finds each name of this attachable's script, or reports why not.
    pub(super) fn link_setup(&mut self, holders: &mut Herd) -> Option<Vec<Source>> {
        let sources = self.setup_sources(holders);
        let (script, problems) = (self.setup.as_mut()?, &mut self.state.meter.problems);
        sources
            .map_err(|error| script.report(&error, problems))
            .ok()
    }

    fn setup_sources(&self, holders: &mut Herd) -> Result<Vec<Source>, Error> {
        let source = |ScriptName {
                          name, is_assigned, ..
                      }: &ScriptName| {
            let theirs = &holders.program.engine.registry;
            Ok(match (name.starts_with("context."), is_assigned) {
                (true, _) => Source::Own(self.program.engine.registry.input_slot(name)?),
                (false, false) if name == "query.delta_time" => Source::DeltaTime,
                (false, false) => Source::Read(theirs.input_slot(name)?),
                (false, true) => {
                    Source::Assigned(theirs.input_slot(name)?, holders.open_to_setup(name)?)
                }
            })
        };
        self.setup
            .iter()
            .flat_map(|it| it.names())
            .map(source)
            .collect()
    }

    /// Makes a variable one that attachables may assign.
    fn open_to_setup(&mut self, name: &str) -> Result<SetupColumns, Error> {
        self.add_guest(name)?;
        let registry = &self.program.engine.registry;
        let slots = [
            registry.input_slot(name)?,
            registry.add_name(None, &format!("{PENDING}{name}>"))?,
        ];
        let is_new = self.state.store.table.index(slots[1]).is_none();
        if is_new {
            self.count_guest()?;
        }
        let state = &mut self.state;
        let indices = slots.map(|slot| state.store.add_variable(slot));
        state.store.assigned.insert(indices[0]);
        let [variable, pending] = indices.map(ColumnId::Own);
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

    /// Runs the script for one item and its holder. What it assigns is assigned now, and again after
    /// the holder's next `pre_animation`. One that fails assigns nothing.
    pub(in crate::play) fn set_up(
        &mut self,
        row: usize,
        holders: &mut Herd,
        theirs: usize,
    ) -> Result<(), Error> {
        if self.setup.is_none() {
            return Ok(());
        }
        let link = self.link(holders)?;
        let Self {
            setup: Some(script),
            program,
            state,
            links,
            ..
        } = self
        else {
            return Ok(());
        };
        let (table, common, Some(sources)) =
            (&state.store.table, program.common, &links[link].setup)
        else {
            return Ok(());
        };
        let seed = || {
            let words = common
                .seed
                .into_iter()
                .chain([common.tick, common.life_time.time]);
            words.fold(0_u64, |seed, slot| {
                seed.rotate_left(21) ^ u64::from(table.get(slot, row).bits())
            })
        };
        let read = |index: usize| match sources[index] {
            Source::Own(slot) => program.engine.value(table.get(slot, row)),
            Source::DeltaTime => holders
                .state
                .store
                .get(holders.program.common.delta_time_column, 0)
                .number()
                .into(),
            Source::Read(slot) | Source::Assigned(slot, _) => holders
                .program
                .engine
                .value(holders.state.store.table.get(slot, theirs)),
        };
        let (caller, problems) = (
            Caller(state.handles.entities[row].id()),
            &mut state.meter.problems,
        );
        if script.run(caller, seed, read, problems).is_none() {
            return Ok(());
        }
        if let Err(error) = holders.take_assignments(theirs, script.names(), sources) {
            script.report(&error, problems);
        }
        Ok(())
    }

    /// Gives a holder what a script has assigned, as far as it has the memory.
    #[inline]
    fn take_assignments(
        &mut self,
        row: usize,
        names: &[ScriptName],
        sources: &[Source],
    ) -> Result<(), Error> {
        let mut held: Option<usize> = None;
        for (name, source) in names.iter().zip(sources) {
            let (Source::Assigned(_, columns), false) =
                (source, matches!(name.after, Value::Missing))
            else {
                continue;
            };
            let (cell, state) = (self.cell(&name.after)?, &mut self.state);
            if state.has_boxes {
                let [old, new] = [state.store.get(columns.variable, row), cell]
                    .map(|it| state.texts().box_bytes(it));
                let held = held.get_or_insert_with(|| state.box_bytes(&state.store.assigned, row));
                *held = (*held + new).saturating_sub(old);
                state
                    .meter
                    .check_memory(if new > old { *held } else { 0 })?;
            }
            state.store.set(columns.variable, row, cell);
            state.store.set(columns.pending, row, cell);
        }
        Ok(())
    }
}
