//! Code in the making: what each part of the lowering writes its instructions and steps to.

use super::columns::{Columns, Stored};
use super::schedule::{Block, Schedule, Work};
use super::scope::{Locals, Scope};
use crate::ir::compose::{Any, Composer, Number};
use crate::pack::Place;
use crate::play::build::BuildContext;
use crate::play::entities::model::{Formula, Resolver, Summary};
use crate::play::entities::program::{
    Action, CommonSlots, Gated, Layout, STRAIGHT_LINE_SHARE, Step,
};
use crate::state::reserved;
use crate::value::cell::Cell;

/// Code of up to this many instructions is cheaper to run for nothing than to give a pass and a gate.
pub(super) const SMALL: usize = 48;

/// A function ends once it is this long, which bounds the time that the optimiser takes over it.
const LONG: usize = 8000;

pub(super) struct Builder<'a> {
    pub cx: &'a BuildContext<'a>,
    pub resolver: &'a Resolver<'a>,
    pub c: &'a Composer,
    pub common: CommonSlots,
    pub columns: Columns<'a>,
    pub schedule: Schedule<'a>,
    pub layout: &'a mut Layout,
    pub actions: Vec<Action>,
    /// How many expressions have been given random numbers.
    pub streams: u32,
    pub draws: bool,
}

/// Code between [`Builder::begin_gate`] and [`Builder::end_gate`].
pub(super) enum OpenGate {
    Nested { outer: Block, gate: u32 },
    Inline { summary: Summary },
}

impl<'a> Builder<'a> {
    pub fn get(&self, value: Stored) -> Number<'a> {
        match value {
            Stored::Constant(cell) => self.c.constant(cell.number()),
            Stored::Slot(slot) => self.c.get(slot),
        }
    }

    /// Keeps a number for the rest of the frame.
    pub fn carry(&mut self, value: Number) -> Stored {
        value.known().map(Stored::number).unwrap_or_else(|| {
            let slot = self.columns.scratch();
            self.c.set(slot, value);
            Stored::Slot(slot)
        })
    }

    /// Keeps a value for the host.
    pub fn result(&mut self, value: Any, initial: Cell) -> Stored {
        value.known().map(Stored::Constant).unwrap_or_else(|| {
            let slot = self.columns.output(initial);
            self.c.set_any(slot, value);
            Stored::Slot(slot)
        })
    }

    pub fn evaluate(&mut self, formula: &Formula, scope: &Scope) -> Any<'a> {
        self.evaluate_with(formula, scope, Locals::default())
    }

    pub fn evaluate_with(
        &mut self,
        formula: &Formula,
        scope: &Scope,
        locals: Locals<'a>,
    ) -> Any<'a> {
        let (c, (expression, place)) = match formula {
            Formula::Constant(number) => return self.c.constant(*number).any(),
            Formula::Molang(resolved, place) => (self.c, (&resolved.expression, place)),
        };
        if formula.summary().is_irregular {
            self.schedule.mark_irregular(place);
        }
        if expression.draws() {
            (self.streams, self.draws) = (self.streams + 1, true);
            let CommonSlots {
                seed: [high, low],
                tick,
                ..
            } = self.common;
            let stream = c.constant(self.streams as f32);
            let words = [high, low, tick]
                .map(|slot| c.get(slot))
                .into_iter()
                .chain([stream]);
            c.seed(&Vec::from_iter(
                words.chain(scope.salt.map(|slot| c.get(slot))),
            ));
            c.restart_streams();
        }
        for slot in expression.reads() {
            if let Some(answer) = self.answer(slot, scope, locals) {
                c.answer(slot, answer);
            }
        }
        let value = c.evaluate(expression);
        expression.reads().for_each(|slot| c.forget_answer(slot));
        value
    }

    /// The value of a query that the player itself answers.
    fn answer(&self, slot: u32, scope: &Scope, locals: Locals<'a>) -> Option<Number<'a>> {
        let argument = |index: usize| Some(self.get(scope.arguments()[index]));
        let answer = match self.cx.engine.registry.names().tree.name(slot) {
            _ if slot == reserved::THIS => locals.this,
            "query.key_frame_lerp_time" => locals.lerp_time,
            "query.anim_time" => locals.anim_time.or_else(|| argument(0)),
            "query.state_time" => argument(1),
            "query.all_animations_finished" => argument(2),
            "query.any_animation_finished" => argument(3),
            _ => return None,
        };
        Some(answer.unwrap_or_else(|| self.c.constant(0.0)))
    }

    /// The scope's weight times another, which is evaluated only where the first is above 0.
    pub fn weigh(&mut self, factor: &Option<Formula>, scope: &Scope) -> Stored {
        let (c, Some(factor)) = (self.c, factor) else {
            return scope.weight;
        };
        let weight = self.get(scope.weight);
        let mut product = || (weight * self.evaluate(factor, scope).number()).max(0.0);
        let product = match factor.is_pure() && !factor.summary().is_irregular {
            true => product(),
            false => c.choose(weight.gt(0.0), product, || c.constant(0.0)),
        };
        self.carry(product)
    }

    /// Lowers some code, in a function of its own if it is irregular. Otherwise it would take all
    /// the code around it row by row too.
    pub fn isolated<T>(&mut self, summary: Summary, body: impl FnOnce(&mut Self) -> T) -> T {
        let open = self.begin_gate(Stored::ONE, summary);
        let result = body(self);
        self.end_gate(open, None);
        result
    }

    /// Lowers code that changes nothing outside a gate, and so can be skipped there.
    pub fn gated(
        &mut self,
        gate: Stored,
        summary: Summary,
        place: &Place,
        body: impl FnOnce(&mut Self),
    ) {
        let open = self.begin_gate(gate, summary);
        body(self);
        self.end_gate(open, Some(place));
    }

    /// Whether the steps at hand only run where this gate is open anyway.
    pub fn is_open(&self, gate: Stored) -> bool {
        gate.slot().is_none() || gate.slot() == self.schedule.block.gate
    }

    pub fn begin_gate(&mut self, gate: Stored, summary: Summary) -> OpenGate {
        let can_ride_along = self.c.size() > 0 && summary.size <= SMALL && !summary.is_irregular;
        match gate {
            Stored::Slot(slot) if !self.is_open(gate) && !can_ride_along => OpenGate::Nested {
                outer: self.schedule.begin(Some(slot), true),
                gate: slot,
            },
            _ => {
                if summary.is_irregular || self.c.size() > LONG {
                    self.schedule.cut();
                }
                OpenGate::Inline { summary }
            }
        }
    }

    /// `place` is what to blame if an entity cannot pay for the code. Every real gate has one.
    pub fn end_gate(&mut self, open: OpenGate, place: Option<&Place>) {
        match (open, place) {
            (OpenGate::Nested { outer, gate }, Some(place)) => {
                let Block { steps, work, .. } = self.schedule.end(outer);
                let gated = Gated {
                    gate: self.columns.column(gate),
                    steps,
                    work: work.direct,
                    place: place.clone(),
                };
                let work = Work {
                    direct: 4,
                    most: work.most.saturating_add(4),
                };
                if !gated.steps.is_empty() {
                    self.schedule.step(Step::When(gated), work);
                }
            }
            (OpenGate::Inline { summary }, _) if summary.is_irregular => self.schedule.cut(),
            _ => {}
        }
    }

    /// Whether the limits allow some more code. If not, that is reported.
    pub fn has_room(&mut self, more: Summary, place: &Place) -> bool {
        let (limits, block) = (self.cx.library.limits(), &self.schedule.block);
        let work = block
            .work
            .direct
            .saturating_add(self.c.size())
            .saturating_add(more.work);
        let values = self.columns.count() + self.resolver.name_count();
        let (what, name, limit) =
            if self.schedule.size().saturating_add(more.size) > limits.instructions {
                (
                    "the size of the compiled entity",
                    "instructions",
                    limits.instructions,
                )
            } else if !block.is_gated && work / STRAIGHT_LINE_SHARE > limits.entity_work {
                (
                    "the work that is done in every step",
                    "entity_work",
                    limits.entity_work,
                )
            } else if values > limits.entity_values {
                (
                    "the memory of each entity",
                    "entity_values",
                    limits.entity_values,
                )
            } else {
                return true;
            };
        self.cx.report_limit(place, what, name, limit);
        false
    }
}
