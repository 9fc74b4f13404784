//! A controller's transitions, and the weights of its states.

use std::rc::Rc;

use super::Lowering;
use super::answers::Scope;
use super::curves::piecewise;
use super::fade::Fading;
use super::tree::{paths, shortened};
use crate::ir::compose::{Number, Truth};
use crate::play::entities::model::controller::{Controller, State};
use crate::play::entities::model::source::Traits;
use crate::play::entities::model::{Entry, Node};
use crate::play::entities::program::{Machine, Outlet, StateCues, Step};

/// Visits are counted from 1 to this and round again, since an `f32` cannot count for ever.
pub(super) const VISITS: f32 = 8_000_000.0;

/// A controller in one place, and its slots.
#[derive(Clone)]
pub(super) struct Instance<'a> {
    pub controller: &'a Controller,
    pub machine: usize,
    /// With the controller's own visit and times.
    pub scope: Scope,
    pub state: u32,
    pub fading: Option<Fading>,
}

/// States count from 1, which leaves 0 for none.
pub(super) fn numbered(states: &[State]) -> impl DoubleEndedIterator<Item = (f32, &State)> {
    let number = |(index, state)| (index as f32 + 1.0, state);
    states.iter().enumerate().map(number)
}

fn state_path(scope: &Scope, state: &State) -> Rc<str> {
    format!("{}/{:?}", scope.path, shortened(&state.name)).into()
}

impl<'a> Lowering<'a> {
    pub(super) fn controller(&mut self, controller: &'a Controller, entry: &Entry, outer: Scope) {
        let limit = self.cx.library.limits().controller_depth;
        let ancestors = std::iter::successors(outer.parent, |it| self.machines[it.0].parent);
        if ancestors.count() >= limit {
            let what = "the nesting of controllers";
            return (self.cx).report_limit(&entry.place, what, "controller_depth", limit);
        }
        if controller.states.is_empty() || !self.has_room(controller.own.size, &entry.place) {
            return;
        }
        let machine = self.add_machine(controller, &entry.name, &outer);
        if !controller.own.has_memory {
            return self.play_state(controller, machine, controller.initial, outer);
        }
        let instance = self.instance(controller, machine, &outer);
        self.in_order(controller.own, |this| {
            this.start(&instance, &outer);
            this.update(&instance);
        });
        match instance.fading {
            Some(fading) => self.later(controller.whole, move |this| this.fade(&instance, fading)),
            None => {
                let weight = self.get(instance.scope.weight);
                self.play_states(&instance, self.c.get(instance.state), weight);
            }
        }
    }

    fn add_machine(&mut self, controller: &Controller, name: &str, outer: &Scope) -> usize {
        let cues = |state: &State| StateCues {
            name: state.name.clone(),
            on_entry: 0..0,
            on_exit: 0..0,
            nested: Vec::new(),
        };
        let machine = self.machines.len();
        if let Some((parent, state)) = outer.parent {
            self.machines[parent].states[state].nested.push(machine);
        }
        self.machines.push(Machine {
            name: shortened(name).to_owned(),
            state: Outlet::number(controller.initial as f32 + 1.0),
            left: None,
            states: controller.states.iter().map(cues).collect(),
            parent: outer.parent,
            visit: None,
        });
        machine
    }

    fn instance(
        &mut self,
        controller: &'a Controller,
        machine: usize,
        outer: &Scope,
    ) -> Instance<'a> {
        let (path, whole) = (&outer.path, controller.whole);
        let state = self.state(path, "state");
        let entries = || controller.states.iter().flat_map(|state| &state.entries);
        let played: Traits = entries().map(Entry::traits).sum();
        let weights = Traits::of(entries().flat_map(|entry| &entry.weight));
        let needs_time = whole.reads_state_time || (controller.own + weights).reads_anim_time;
        let visits = played.has_memory.then(|| self.state(path, "visits"));
        let scope = Scope {
            visit: visits.map_or(Outlet::number(1.0), Outlet::Column),
            visits,
            state_time: needs_time.then(|| self.state(path, "time")),
            finished: (whole.reads_finished)
                .then(|| [(); 2].map(|()| Outlet::Column(self.scratch()))),
            counts_finishes: whole.reads_finished,
            ..outer.clone()
        };
        let fades = |state: &State| !state.fade.is_empty() && !state.transitions.is_empty();
        let fading = (controller.states.iter().any(fades)).then(|| self.fading(path));
        self.machines[machine].state = Outlet::Column(state);
        self.machines[machine].left = fading.map(|fading| fading.left);
        for (index, state) in controller.states.iter().enumerate() {
            let cues = [&state.on_entry, &state.on_exit].map(|cues| self.actions(cues, &scope));
            let state = &mut self.machines[machine].states[index];
            [state.on_entry, state.on_exit] = cues;
        }
        Instance {
            controller,
            machine,
            scope,
            state,
            fading,
        }
    }

    fn start(&mut self, instance: &Instance<'a>, outer: &Scope) {
        let c = self.c;
        let mut is_fresh = c.get(instance.state).eq(0.0);
        let is_active = self.get(outer.weight).gt(0.0);
        if let Some(visits) = outer.visits {
            let (seen, visit) = (self.state(&outer.path, "visit"), self.get(outer.visit));
            self.machines[instance.machine].visit = Some([seen, visits]);
            is_fresh = is_fresh | !c.get(seen).eq(visit);
            c.set(seen, is_active.select(visit, c.get(seen)));
        }
        if let Some(fading) = instance.fading {
            c.when(is_active & is_fresh, || c.set(fading.left, 0.0));
        }
        let initial = instance.controller.initial as f32 + 1.0;
        self.enter(instance, (is_active & is_fresh).select(initial, 0.0));
    }

    /// Enters a state wherever `next` is not 0.
    fn enter(&mut self, instance: &Instance<'a>, next: Number<'a>) {
        let (c, scope) = (self.c, &instance.scope);
        c.when(next.gt(0.0), || {
            c.set(instance.state, next);
            if let Some(visits) = scope.visits {
                let visit = c.get(visits);
                c.set(visits, visit.lt(VISITS).select(visit + 1.0, 1.0));
            }
            if let Some(time) = scope.state_time {
                c.set(time, 0.0);
            }
        });
        if (instance.controller.states.iter()).any(|state| !state.on_entry.is_empty()) {
            let (gate, machine) = (self.scratch(), instance.machine);
            c.set(gate, next);
            self.check_finished(instance);
            self.exported.push(gate);
            self.step(Step::Enter { gate, machine });
        }
    }

    fn update(&mut self, instance: &Instance<'a>) {
        let (c, scope, states) = (self.c, &instance.scope, &instance.controller.states);
        let is_active = self.get(scope.weight).gt(0.0);
        if let Some(time) = scope.state_time {
            let seconds = is_active.select(c.get(self.clock.delta_time), 0.0);
            c.set(time, c.get(time) + seconds);
        }
        self.check_finished(instance);
        self.set_variables(instance, is_active);
        let next = self.scratch();
        c.set(next, 0.0);
        let current = is_active.select(c.get(instance.state), 0.0);
        for (number, state) in numbered(states) {
            for (target, condition) in &state.transitions {
                c.when(current.eq(number) & c.get(next).eq(0.0), || {
                    let holds = self.evaluate(condition, scope).is_true();
                    c.set(next, holds.select(*target as f32 + 1.0, 0.0));
                });
            }
        }
        let has_exit = states.iter().any(|state| !state.on_exit.is_empty());
        if has_exit || instance.controller.whole.starts_particles {
            let (gate, machine) = (next, instance.machine);
            self.exported.push(gate);
            self.step(Step::Leave { gate, machine });
        }
        if let Some(fading) = instance.fading {
            self.update_fading(instance, fading, c.get(next));
        }
        self.enter(instance, c.get(next));
        // The new state's clips play in this frame, and their weights read its variables.
        self.set_variables(instance, c.get(next).gt(0.0));
    }

    fn set_variables(&mut self, instance: &Instance<'a>, applies: Truth<'a>) {
        let c = self.c;
        for (number, state) in numbered(&instance.controller.states) {
            for variable in &state.variables {
                c.when(applies & c.get(instance.state).eq(number), || {
                    let input = self.evaluate(&variable.input, &instance.scope).number();
                    match &variable.curve[..] {
                        [] => c.set(variable.slot, input),
                        curve => c.set(variable.slot, piecewise(c, curve, input)),
                    }
                });
            }
        }
    }

    /// A clip that has no length is left out, since it never ends.
    fn check_finished(&mut self, instance: &Instance<'a>) {
        let (c, scope) = (self.c, &instance.scope);
        let Some([Outlet::Column(all_slot), Outlet::Column(any_slot)]) = scope.finished else {
            return;
        };
        let (mut all, mut any) = (c.constant_truth(true), c.constant_truth(false));
        for (number, state) in numbered(&instance.controller.states) {
            for (entry, path) in paths(&state.entries, &state_path(scope, state)) {
                if let Node::Clip(clip) = &entry.node
                    && let Some(played) = self.played(clip, &path)
                {
                    let has_played = c.get(played).eq(self.get(scope.visit));
                    all = all & (has_played | !c.get(instance.state).eq(number));
                    any = any | has_played;
                }
            }
        }
        c.set(all_slot, all.number());
        c.set(any_slot, any.number());
    }

    /// Plays the state whose number is `current`.
    pub(super) fn play_states(
        &mut self,
        instance: &Instance<'a>,
        current: Number<'a>,
        weight: Number<'a>,
    ) {
        let (controller, machine) = (instance.controller, instance.machine);
        let playing = numbered(&controller.states).filter(|(_, state)| !state.entries.is_empty());
        // All weights come first, since a state may end the function that these values are in.
        let weights: Vec<(usize, Outlet)> = playing
            .map(|(number, _)| (number, current.eq(number).select(weight, 0.0)))
            .map(|(number, weight)| (number as usize - 1, self.carry(weight)))
            .collect();
        let usual = (instance.scope.is_usual).then(|| self.usual_state(controller));
        for (index, weight) in weights {
            let scope = Scope {
                weight,
                is_usual: usual == Some(index),
                ..instance.scope.clone()
            };
            let entries = controller.states[index].entries.iter();
            self.branch(
                scope,
                entries.map(Entry::traits).sum(),
                move |this, scope| {
                    this.play_state(controller, machine, index, scope);
                },
            );
        }
    }

    fn play_state(
        &mut self,
        controller: &'a Controller,
        machine: usize,
        index: usize,
        scope: Scope,
    ) {
        let state = &controller.states[index];
        let scope = Scope {
            path: state_path(&scope, state),
            parent: Some((machine, index)),
            ..scope
        };
        self.entries(&state.entries, &scope);
    }
}
