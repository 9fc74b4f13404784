//! What one entity does when it passes an event, or enters or leaves a state.

use super::runner::Runner;
use crate::pack::Place;
use crate::play::entities::event::{EntityEventKind, EventDefinition, Fired};
use crate::play::entities::program::{Action, Arguments, Code, Machine, StateActions, Timeline};
use crate::play::entities::store::Store;

impl Machine {
    /// The state that it is in, whether or not the state around it is still the current one.
    pub fn last_state(&self, store: &Store, row: usize) -> Option<(usize, &StateActions)> {
        let index = (store.read(self.state, row).number() as usize).checked_sub(1)?;
        Some((index, self.states.get(index)?))
    }

    /// Its state, if it has run since the state around it was entered.
    fn current_state(&self, store: &Store, row: usize) -> Option<(usize, &StateActions)> {
        let has_run = |[seen, visit]: [_; 2]| store.get(seen, row) == store.get(visit, row);
        let is_own = self
            .hook
            .is_none_or(|hook| store.get(hook.share, row).number() > 0.0);
        self.last_state(store, row)
            .filter(|_| is_own && self.visit.is_none_or(has_run))
    }
}

impl Code {
    /// The state that a machine is playing, if all those around it play it.
    pub fn playing<'a>(
        &'a self,
        machine: &'a Machine,
        store: &Store,
        row: usize,
    ) -> Option<&'a StateActions> {
        let mut around = std::iter::successors(machine.parent, |it| self.machines[it.0].parent);
        let is_current = |(outer, state): (usize, usize)| {
            self.machines[outer]
                .current_state(store, row)
                .is_some_and(|it| it.0 == state)
        };
        around
            .all(is_current)
            .then_some(machine.current_state(store, row)?.1)
    }

    /// Among the first `count` of a state's actions on entry, the definition of each that starts particles.
    pub fn particles<'a>(
        &'a self,
        state: &StateActions,
        count: usize,
        definitions: &'a [EventDefinition],
    ) -> impl Iterator<Item = u32> + use<'a> {
        self.actions[state.on_entry.clone()]
            .iter()
            .take(count)
            .filter_map(|action| match *action {
                Action::Fire(it) if definitions[it as usize].kind == EntityEventKind::Particle => {
                    Some(it)
                }
                _ => None,
            })
    }
}

/// One entity's events, in the code of one unit.
pub(super) struct Actor<'r, 'a> {
    pub runner: &'r mut Runner<'a>,
    pub code: &'a Code,
    pub row: usize,
}

impl Actor<'_, '_> {
    pub fn enter(&mut self, machine: &Machine) {
        let Some((_, state)) = machine.last_state(&self.runner.state.store, self.row) else {
            return;
        };
        let actions = state.on_entry.clone();
        let count = actions
            .take_while(|&it| self.act(it, machine.key, machine.arguments, &machine.place))
            .count();
        if let Some(started) = machine.started {
            self.runner.state.store.set(started, self.row, count as f32);
        }
    }

    pub fn leave(&mut self, machine: &Machine, runs_exit: bool) {
        if let Some((_, state)) = machine
            .last_state(&self.runner.state.store, self.row)
            .filter(|_| runs_exit)
        {
            _ = state
                .on_exit
                .clone()
                .all(|it| self.act(it, machine.key, machine.arguments, &machine.place));
        }
        self.stop_particles(machine);
    }

    /// No limit holds a stop back, since each follows a start that was paid for.
    fn stop_particles(&mut self, machine: &Machine) {
        let (store, definitions) = (
            &mut self.runner.state.store,
            &self.runner.program.layout.events,
        );
        if let (Some(started), Some((_, state))) =
            (machine.started, machine.last_state(store, self.row))
        {
            let count = store.get(started, self.row).number() as usize;
            store.set(started, self.row, 0.0);
            for definition in self.code.particles(state, count, definitions) {
                self.fire(EntityEventKind::StopParticle, definition, machine.key);
            }
        }
        for &nested in &machine.nested {
            self.stop_particles(&self.code.machines[nested]);
        }
    }

    /// Runs all that a clip's time has passed in this step.
    pub fn pass(&mut self, timeline: &Timeline) {
        let store = &self.runner.state.store;
        let [from, laps, to] =
            [timeline.from, timeline.laps, timeline.to].map(|it| store.get(it, self.row).number());
        let passed = |time: f32| timeline.times.partition_point(|&event| event <= time);
        let (count, laps, unlooped) = (timeline.times.len(), laps as usize, timeline.unlooped);
        // With no event in the part that loops, the laps in between come to nothing.
        let laps = if unlooped == count { laps.min(1) } else { laps };
        let positions = (0..=laps).flat_map(|lap| {
            let start = if lap == 0 { passed(from) } else { unlooped };
            start..if lap == laps { passed(to) } else { count }
        });
        for position in positions {
            if !self.act(
                timeline.first_action + position,
                0,
                timeline.arguments,
                &timeline.place,
            ) {
                return;
            }
        }
    }

    /// Gives false if the entity cannot pay for the action.
    fn act(&mut self, action: usize, key: u32, arguments: Arguments, place: &Place) -> bool {
        let (state, row) = (&mut *self.runner.state, self.row);
        if !state.meter.pay_event(row, place) {
            return false;
        }
        match self.code.actions[action] {
            Action::Fire(definition) => {
                self.fire(
                    self.runner.program.layout.events[definition as usize].kind,
                    definition,
                    key,
                );
                true
            }
            Action::Script(stage) => {
                let values = arguments.map(|argument| state.store.read(argument, row));
                for (parameter, value) in self
                    .runner
                    .program
                    .common
                    .parameter_columns
                    .arguments
                    .into_iter()
                    .zip(values)
                {
                    state.store.set(parameter, row, value);
                }
                self.runner.run_script(stage, row, place)
            }
        }
    }

    fn fire(&mut self, kind: EntityEventKind, definition: u32, key: u32) {
        let state = &mut *self.runner.state;
        state.events.push(Fired {
            entity: state.handles.entities[self.row],
            kind,
            source: key ^ self.runner.program.layout.events[definition as usize].key,
            definition,
        });
    }
}
