//! Where one function ends and the next begins, and the slots that carry values between them.

use super::Lowering;
use crate::ir::Function;
use crate::ir::compose::{Any, Number};
use crate::pack::Place;
use crate::play::entities::model::source::Traits;
use crate::play::entities::program::{Outlet, Step};
use crate::play::runtime::Column;
use crate::state::reserved;
use crate::value::cell::Cell;

/// The most instructions that are run for nothing in order to spare a function.
pub(super) const SMALL: usize = 48;

/// The same for a clip that most entities probably play.
pub(super) const USUAL: usize = 1000;

/// A function ends once it is this long, which bounds the time that each pass takes over it.
const LONG: usize = 8000;

pub(super) type Job<'a> = Box<dyn FnOnce(&mut Lowering<'a>) + 'a>;

/// A stage that does not know its columns yet.
pub(super) struct Draft {
    pub function: Function,
    pub matrices: Option<usize>,
    pub suspect: Option<Place>,
}

fn column(slot: u32, initial: Cell) -> Column {
    let is_numbers = initial != Cell::UNSET;
    Column {
        initial,
        is_numbers,
        ..Column::cells(slot)
    }
}

impl<'a> Lowering<'a> {
    fn hidden(&mut self, name: &str) -> u32 {
        self.cx.slot(name).unwrap_or_else(|error| {
            self.failure.get_or_insert(error);
            reserved::THIS
        })
    }

    fn unnamed(&mut self) -> u32 {
        self.unnamed += 1;
        self.hidden(&format!("<{}>", self.unnamed))
    }

    /// A slot that is written before it is read, in every frame.
    pub(super) fn scratch(&mut self) -> u32 {
        self.unnamed()
    }

    /// A slot that the host reads after the frame.
    pub(super) fn output(&mut self, initial: Cell) -> u32 {
        let slot = self.unnamed();
        self.store.table.add(column(slot, initial));
        slot
    }

    /// A slot that lasts from frame to frame, and is saved under its name. It starts as 0.
    pub(super) fn state(&mut self, path: &str, what: &str) -> u32 {
        self.named(path, what, Cell::ZERO)
    }

    pub(super) fn named(&mut self, path: &str, what: &str, initial: Cell) -> u32 {
        self.saved_as(&format!("<{path}: {what}>"), initial)
    }

    pub(super) fn saved_as(&mut self, name: &str, initial: Cell) -> u32 {
        let slot = self.hidden(name);
        self.store.add_saved(column(slot, initial));
        slot
    }

    /// Keeps a value for the host.
    pub(super) fn result(&mut self, value: Any, initial: Cell) -> Outlet {
        value.known().map(Outlet::Constant).unwrap_or_else(|| {
            let slot = self.output(initial);
            self.c.set_any(slot, value);
            Outlet::Column(slot)
        })
    }

    /// Keeps a number for the rest of the frame.
    pub(super) fn carry(&mut self, value: Number) -> Outlet {
        value.known().map(Outlet::number).unwrap_or_else(|| {
            let slot = self.scratch();
            self.c.set(slot, value);
            Outlet::Column(slot)
        })
    }

    pub(super) fn get(&self, outlet: Outlet) -> Number<'a> {
        match outlet {
            Outlet::Constant(cell) => self.c.constant(cell.number()),
            Outlet::Column(slot) => self.c.get(slot),
        }
    }

    /// Ends the function at hand, and gives the index of its stage.
    pub(super) fn close(&mut self, matrices: Option<usize>) -> usize {
        self.instructions += self.c.size();
        self.drafts.push(Draft {
            function: self.c.finish(&self.cx.engine.registry.limits),
            matrices,
            suspect: self.suspect.take(),
        });
        self.drafts.len() - 1
    }

    /// Makes the function at hand the next step, if it does anything.
    pub(super) fn cut(&mut self) {
        if self.c.size() > 0 {
            let stage = self.close(None);
            let function = &self.drafts[stage].function;
            match function.assigns().next().is_some() || !function.sites.is_empty() {
                true => self.steps.push(Step::Run(stage)),
                false => drop(self.drafts.pop()),
            }
        }
    }

    pub(super) fn step(&mut self, step: Step) {
        self.cut();
        self.steps.push(step);
    }

    /// A stage that is no step, but is run by one.
    pub(super) fn aside(&mut self, body: impl FnOnce(&mut Self)) -> usize {
        self.cut();
        body(self);
        self.close(None)
    }

    /// The steps of a body, apart from those around it. Nothing may be waiting.
    pub(super) fn steps_of(&mut self, body: impl FnOnce(&mut Self)) -> Vec<Step> {
        self.cut();
        let outer = std::mem::take(&mut self.steps);
        body(self);
        self.flush();
        self.cut();
        std::mem::replace(&mut self.steps, outer)
    }

    /// Lowers cheap work, ahead of what is waiting unless either could tell.
    pub(super) fn in_order<T>(&mut self, traits: Traits, body: impl FnOnce(&mut Self) -> T) -> T {
        if traits.assigns || self.waiting_traits.assigns {
            self.flush();
        }
        // What goes row by row would take the rest of its function with it.
        if traits.is_irregular || self.c.size() > LONG {
            self.cut();
        }
        let result = body(self);
        if traits.is_irregular {
            self.cut();
        }
        result
    }

    pub(super) fn later(&mut self, traits: Traits, job: impl FnOnce(&mut Self) + 'a) {
        self.waiting_traits = self.waiting_traits + traits;
        self.waiting.push(Box::new(job));
    }

    pub(super) fn flush(&mut self) {
        self.waiting_traits = Traits::default();
        for job in std::mem::take(&mut self.waiting) {
            job(self);
            // A job's own jobs come before the next.
            self.flush();
        }
    }

    /// Whether a gate would spare nothing that is not spared already.
    pub(super) fn is_open(&self, gate: Outlet) -> bool {
        gate.slot().is_none() || gate.slot() == self.gate
    }

    /// Lowers work that changes nothing outside a gate. Nothing may be waiting.
    pub(super) fn gated(&mut self, gate: Outlet, traits: Traits, body: impl FnOnce(&mut Self)) {
        let can_ride_along = self.c.size() > 0 && traits.size <= SMALL && !traits.is_irregular;
        match gate {
            Outlet::Column(slot) if !self.is_open(gate) && !can_ride_along => {
                let outer = self.gate.replace(slot);
                let steps = self.steps_of(body);
                self.gate = outer;
                self.exported.push(slot);
                if !steps.is_empty() {
                    self.steps.push(Step::When { gate: slot, steps });
                }
            }
            _ => self.in_order(traits, body),
        }
    }

    /// Whether the limit allows this many more instructions. It reports the first time it does not.
    pub(super) fn has_room(&mut self, more: usize, place: &Place) -> bool {
        let limit = self.cx.library.limits().instructions;
        let fits = (self.instructions + self.c.size()).saturating_add(more) <= limit;
        if !fits && !std::mem::replace(&mut self.is_full, true) {
            let what = "the size of the compiled entity";
            self.cx.report_limit(place, what, "instructions", limit);
        }
        fits
    }
}
