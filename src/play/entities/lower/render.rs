//! What the render controllers choose.

use super::builder::Builder;
use super::columns::Stored;
use super::hot_path;
use super::schedule::Work;
use super::scope::{Locals, Scope};
use crate::ir::compose::{Any, Composer, Number};
use crate::play::entities::model::{Formula, Layer, NUMBERS, Summary};
use crate::play::entities::program::{Drawing, Rigs, Step};
use crate::play::entities::store::Operand;
use crate::value::cell::Cell;

/// The name of the slot for the index of an entity's own rig.
const OWN_RIG: &str = "<geometry>";

pub(super) struct Renderer<'a> {
    pub layers: &'a [Layer],
    pub rigs: &'a Rigs,
    /// The resource for each geometry's short name, with the index of its rig.
    pub names: Vec<(Cell, usize)>,
    /// Whether code that follows the choice of geometry depends on it.
    pub is_choice_read: bool,
}

/// What the layers give, with the number of the rig that each draws.
pub(super) struct Drawn {
    pub own_rig: Stored,
    pub drawings: Vec<Drawing>,
    pub skeletons: Vec<(usize, Operand)>,
}

impl<'a> Renderer<'a> {
    pub fn summary(&self) -> Summary {
        self.layers
            .iter()
            .map(|layer| layer.choosing() + layer.drawing())
            .sum()
    }

    /// Finds the geometry ahead of the render controllers, unless that would repeat an effect.
    pub fn foresee(&self, b: &mut Builder<'a>) {
        let mut formulas = self
            .layers
            .iter()
            .flat_map(|it| it.condition.iter().chain(&it.geometry));
        if self.is_choice_read && self.rigs.list.len() > 1 && formulas.all(Formula::is_pure) {
            let chosen: Vec<Stored> = self
                .layers
                .iter()
                .map(|it| self.choose(b, it, false))
                .collect();
            self.settle(b, &chosen);
        }
    }

    pub fn lower(&self, b: &mut Builder<'a>) -> Drawn {
        // Without assignments, all choices can share one function, ahead of the gates.
        let is_free = !self.summary().assigns;
        let mut chosen: Vec<Stored> = Vec::new();
        chosen.extend(
            self.layers
                .iter()
                .filter(|_| is_free)
                .map(|it| self.choose(b, it, true)),
        );
        let own_rig = is_free.then(|| self.settle(b, &chosen));
        let mut drawings = Vec::new();
        for (index, layer) in self.layers.iter().enumerate() {
            if !is_free {
                chosen.push(self.choose(b, layer, true));
            }
            drawings.extend(
                self.drawing(b, layer, chosen[index])
                    .map(|it| (it, chosen[index])),
            );
        }
        let own_rig = own_rig.unwrap_or_else(|| self.settle(b, &chosen));
        Drawn {
            own_rig,
            skeletons: self.skeletons(b, own_rig, &drawings),
            drawings: drawings.into_iter().map(|(drawing, _)| drawing).collect(),
        }
    }

    /// The number of the rig that a layer draws, from 1, or 0.
    fn choose(&self, b: &mut Builder<'a>, layer: &Layer, is_final: bool) -> Stored {
        let (c, scope) = (b.c, Scope::default());
        let summary = layer.choosing() + Summary::sized(4 * self.names.len());
        let Some(geometry) = layer
            .geometry
            .as_ref()
            .filter(|_| b.has_room(summary, &layer.place))
        else {
            return Stored::ZERO;
        };
        b.isolated(summary, |b| {
            let is_shown = match &layer.condition {
                Some(condition) => b.evaluate(condition, &scope).is_true(),
                None => c.constant_truth(true),
            };
            let number = c.choose(
                is_shown,
                || self.number_of(c, b.evaluate(geometry, &scope)),
                || c.constant(0.0),
            );
            match is_final {
                true => b.result(number.any(), Cell::ZERO),
                false => b.carry(number),
            }
        })
    }

    fn number_of<'c>(&self, c: &'c Composer, resource: Any<'c>) -> Number<'c> {
        if let Some(known) = resource.known() {
            let named = self.names.iter().rfind(|it| it.0 == known);
            return c.constant(named.map_or(0.0, |&(_, rig)| rig as f32 + 1.0));
        }
        let select = |so_far, &(cell, rig): &(Cell, usize)| {
            resource.is(cell).select(rig as f32 + 1.0, so_far)
        };
        self.names.iter().fold(c.constant(0.0), select)
    }

    /// The rigs that a layer may draw.
    fn candidates(&self, layer: &Layer) -> Vec<usize> {
        let Some(geometry) = layer.geometry.as_ref().and_then(Formula::expression) else {
            return Vec::new();
        };
        let trial = Composer::default();
        match trial.evaluate(geometry).known() {
            Some(cell) => Vec::from_iter(self.names.iter().rfind(|it| it.0 == cell).map(|it| it.1)),
            None => (0..self.rigs.list.len()).collect(),
        }
    }

    /// Gives the index of the entity's own rig, which is the first that is drawn.
    fn settle(&self, b: &mut Builder<'a>, chosen: &[Stored]) -> Stored {
        let default = self.rigs.default;
        let mut candidates = self.layers.iter().flat_map(|layer| self.candidates(layer));
        let first = chosen
            .iter()
            .rev()
            .fold(b.c.constant(default as f32), |later, &number| {
                b.get(number).gt(0.0).select(b.get(number) - 1.0, later)
            });
        if first.known() == Some(default as f32) || candidates.all(|rig| rig == default) {
            return Stored::number(default as f32);
        }
        let slot = b.columns.own(OWN_RIG, Cell::from(default as f32), true);
        b.c.set(slot, first);
        let work = Work::of(64 * b.layout.rig_values.len());
        match self.is_choice_read {
            true => b.schedule.step(Step::BindRig, work),
            false => b.schedule.defer(Step::BindRig, work),
        }
        Stored::Slot(slot)
    }

    fn drawing(&self, b: &mut Builder<'a>, layer: &Layer, rig: Stored) -> Option<Drawing> {
        let candidates = if rig == Stored::ZERO {
            Vec::new()
        } else {
            self.candidates(layer)
        };
        let bones = candidates
            .iter()
            .map(|&it| self.rigs.list[it].geometry.bones().len() + 1);
        let effort = 1 + layer.controller.matching_effort();
        // Matching a wildcard is charged for, though it leaves no instruction.
        let matching = bones.sum::<usize>().saturating_mul(effort) / 8;
        let summary = layer.drawing();
        let size = summary.size.saturating_add(matching);
        if !b.has_room(Summary { size, ..summary }, &layer.place) {
            return None;
        }
        b.schedule.charge(matching);
        let is_hot = hot_path::holds(b.cx, layer.condition.as_ref());
        let mut drawing = Drawing {
            controller: layer.controller.clone(),
            rig: b.columns.operand(rig),
            textures: Vec::new(),
            materials: Vec::new(),
            visibility: Vec::new(),
            parts: Vec::new(),
            numbers: Vec::new(),
        };
        b.gated(
            if is_hot { Stored::ONE } else { rig },
            summary,
            &layer.place,
            |b| {
                b.c.when(b.get(rig).gt(0.0), || evaluate(b, layer, &mut drawing));
            },
        );
        let parts = |rig: usize| (rig, drawing.parts_of(&self.rigs.list[rig].geometry));
        drawing.parts = candidates.into_iter().map(parts).collect();
        Some(drawing)
    }

    /// Each rig whose matrices are made, and whether an entity needs them.
    fn skeletons(
        &self,
        b: &mut Builder<'a>,
        own: Stored,
        drawings: &[(Drawing, Stored)],
    ) -> Vec<(usize, Operand)> {
        let mut in_use = vec![b.c.constant_truth(false); self.rigs.list.len()];
        for (rig, &skeleton) in self.rigs.skeletons.iter().enumerate() {
            let drawing_it = drawings.iter().filter(|(it, _)| it.parts(rig).is_some());
            let is_own = in_use[skeleton] | b.get(own).eq(rig as f32);
            in_use[skeleton] = drawing_it.fold(is_own, |so_far, &(_, number)| {
                so_far | b.get(number).eq(rig as f32 + 1.0)
            });
        }
        let used = in_use
            .into_iter()
            .enumerate()
            .filter(|(_, it)| it.known() != Some(false));
        let gates = used.map(|(rig, is_used)| {
            let gate = b.carry(is_used.number());
            (rig, b.columns.operand(gate))
        });
        gates.collect()
    }
}

fn evaluate(b: &mut Builder, layer: &Layer, drawing: &mut Drawing) {
    let (c, scope) = (b.c, Scope::default());
    let keep = |b: &mut Builder, value: Any, initial: Cell| {
        let stored = b.result(value, initial);
        b.columns.operand(stored)
    };
    let mut resource = |formula: &Formula| {
        let value = b.evaluate(formula, &scope);
        keep(b, value, Cell::UNSET)
    };
    drawing.textures = layer.textures.iter().map(&mut resource).collect();
    drawing.materials = layer
        .materials
        .iter()
        .map(|it| it.as_ref().map(&mut resource))
        .collect();
    let mut flag = |formula: &Formula| {
        let is_visible = b.evaluate(formula, &scope).is_true();
        keep(b, is_visible.number().any(), Cell::ZERO)
    };
    drawing.visibility = layer
        .visibility
        .iter()
        .map(|it| it.as_ref().map(&mut flag))
        .collect();
    for (formula, default) in layer.numbers.iter().zip(NUMBERS) {
        let Some(formula) = formula else {
            drawing.numbers.push(Operand::number(default));
            continue;
        };
        let locals = Locals {
            this: Some(c.constant(default)),
            ..Locals::default()
        };
        let value = b.evaluate_with(formula, &scope, locals).number();
        drawing
            .numbers
            .push(keep(b, value.any(), Cell::from(default)));
    }
}
