//! What a frame must know of each controller in each place, to run its events.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::builder::Builder;
use super::columns::Stored;
use super::events;
use super::machine::MachineSlots;
use super::schedule::Work;
use super::scope::Scope;
use crate::play::entities::event::fingerprint;
use crate::play::entities::model::{Controller, Entry, State};
use crate::play::entities::program::{Hook, Machine, StateActions, Step};
use crate::play::entities::store::Operand;
use crate::value::cell::Cell;

pub(super) struct Machines<'a> {
    pub list: Vec<Machine>,
    /// Whether any of them fades by the shortest path.
    pub fades_apart: bool,
    /// By the address of the controller.
    actions: HashMap<*const Controller, Arc<[StateActions]>>,
    /// The identifiers of the controllers that the server may take over.
    hooked: &'a HashSet<Arc<str>>,
}

impl<'a> Machines<'a> {
    pub fn new(hooked: &'a HashSet<Arc<str>>) -> Self {
        Self {
            list: Vec::new(),
            fades_apart: false,
            actions: HashMap::default(),
            hooked,
        }
    }

    /// How many controllers a scope is nested in.
    pub fn depth(&self, scope: &Scope) -> usize {
        std::iter::successors(scope.parent, |it| self.list[it.0].parent).count()
    }

    /// Adds one that stays in its initial state, and gives its index.
    pub fn add(
        &mut self,
        b: &mut Builder,
        controller: &Controller,
        entry: &Entry,
        outer: &Scope,
    ) -> usize {
        let states = self.actions.entry(controller).or_insert_with(|| {
            let actions = |state: &State| StateActions {
                name: state.name.written.clone(),
                on_entry: events::actions(b, &state.on_entry),
                on_exit: events::actions(b, &state.on_exit),
            };
            controller.states.iter().map(actions).collect()
        });
        let index = self.list.len();
        self.list.push(Machine {
            name: entry.name.written.clone(),
            id: controller.id.lower.clone(),
            place: controller.id.place.clone(),
            key: fingerprint(0, outer.path.as_bytes()),
            states: states.clone(),
            initial: controller.initial,
            state: Operand::number(controller.initial as f32 + 1.0),
            left: None,
            started: None,
            parent: outer.parent,
            nested: Vec::new(),
            visit: None,
            arguments: [Operand::number(0.0); 4],
            hook: None,
        });
        if let Some((parent, _)) = outer.parent.filter(|_| controller.whole.starts_particles) {
            self.list[parent].nested.push(index);
        }
        index
    }

    /// Gives a machine its columns.
    pub fn bind(&mut self, b: &mut Builder, slots: &MachineSlots, outer: &Scope) {
        let (machine, controller) = (&mut self.list[slots.index], slots.controller);
        machine.state = b.columns.operand(Stored::Slot(slots.state));
        self.fades_apart |= slots.fade.is_some_and(|fade| fade.is_apart.is_some());
        machine.left = slots.fade.map(|fade| b.columns.column(fade.left));
        let visit = slots.outer_visit.zip(outer.visits);
        machine.visit = visit.map(|(seen, visits)| [seen, visits].map(|it| b.columns.column(it)));
        let events = controller.states.iter().flat_map(State::events);
        machine.arguments = events::arguments(b, events, &slots.scope);
        if controller.own.starts_particles {
            let slot = b
                .columns
                .own(&format!("<{}: started>", outer.path), Cell::ZERO, false);
            machine.started = Some(b.columns.column(slot));
        }
    }

    pub fn is_hooked(&self, controller: &Controller) -> bool {
        self.hooked.contains(&controller.id.lower)
    }

    /// Lowers what lets the server take a machine over. Gives the weight that is left for its own
    /// states, and the slot of the state that the server wants it to start in.
    pub fn hook(&mut self, b: &mut Builder, index: usize, scope: &Scope) -> (Stored, u32) {
        let id = self.list[index].id.clone();
        let share = b
            .columns
            .own(&format!("<{id}: own share>"), Cell::from(1.0), false);
        let next = b.columns.state(&scope.path, "next");
        let weight = b.columns.operand(scope.weight);
        b.schedule.step(
            Step::Serve {
                weight,
                machine: index,
            },
            Work::of(4),
        );
        self.list[index].hook = Some(Hook {
            share: b.columns.column(share),
            next: b.columns.column(next),
        });
        (b.carry(b.get(scope.weight) * b.c.get(share)), next)
    }
}
