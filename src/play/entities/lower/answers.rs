//! Evaluating a pack's expression, with the queries that the player itself answers.

use std::rc::Rc;

use super::Lowering;
use crate::ir::compose::{Any, Number};
use crate::play::entities::InputName;
use crate::play::entities::geometry::Geometry;
use crate::play::entities::model::source::Source;
use crate::play::entities::program::Outlet;
use crate::play::runtime::Column;
use crate::state::reserved;
use crate::value::Value;
use crate::value::cell::Cell;

/// A place in the tree of animations.
#[derive(Clone)]
pub(super) struct Scope {
    /// The short names that lead here.
    pub path: Rc<str>,
    /// The product of the weights on the way, which is never negative.
    pub weight: Outlet,
    /// A number that changes each time that the nearest state is entered. It is never 0.
    pub visit: Outlet,
    /// The machine and the index of that state.
    pub parent: Option<(usize, usize)>,
    /// The column that counts that machine's visits.
    pub visits: Option<u32>,
    pub anim_time: Option<u32>,
    pub state_time: Option<u32>,
    /// Whether all of the state's clips have played through, and whether any has.
    pub finished: Option<[Outlet; 2]>,
    /// Whether the state's clips must note that they have.
    pub counts_finishes: bool,
    /// Whether most entities probably play this.
    pub is_usual: bool,
}

impl Default for Scope {
    fn default() -> Self {
        Self {
            path: "animate".into(),
            weight: Outlet::number(1.0),
            visit: Outlet::number(1.0),
            parent: None,
            visits: None,
            anim_time: None,
            state_time: None,
            finished: None,
            counts_finishes: false,
            is_usual: true,
        }
    }
}

/// What an expression in a channel can read besides.
#[derive(Clone, Copy, Default)]
pub(super) struct Locals<'a> {
    pub this: Option<Number<'a>>,
    pub lerp_time: Option<Number<'a>>,
}

const AXES: [&str; 3] = ["x", "y", "z"];

impl<'a> Lowering<'a> {
    pub(super) fn perform(&mut self, script: &Source, scope: &Scope) {
        self.evaluate(script, scope);
    }

    pub(super) fn evaluate(&mut self, source: &Source, scope: &Scope) -> Any<'a> {
        self.evaluate_with(source, scope, Locals::default())
    }

    pub(super) fn evaluate_with(
        &mut self,
        source: &Source,
        scope: &Scope,
        locals: Locals<'a>,
    ) -> Any<'a> {
        let (c, expression) = (self.c, &source.expression);
        if source.traits.is_irregular {
            self.suspect.get_or_insert_with(|| source.place.clone());
        }
        if expression.draws() {
            self.streams += 1;
            let [high, low, tick] = self.clock.random.map(|slot| c.get(slot));
            c.seed(&[high, low, tick, c.constant(self.streams as f32)]);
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

    fn answer(&self, slot: u32, scope: &Scope, locals: Locals<'a>) -> Option<Number<'a>> {
        if let Some(values) = self.skeletal.get(&slot) {
            return Some(self.by_figure(values));
        }
        let finished = |which: usize| scope.finished.map(|both| self.get(both[which]));
        let answer = match self.cx.engine.registry.names().tree.name(slot) {
            _ if slot == reserved::THIS => locals.this,
            "query.key_frame_lerp_time" => locals.lerp_time,
            "query.anim_time" => (scope.anim_time.or(scope.state_time)).map(|it| self.c.get(it)),
            "query.state_time" => scope.state_time.map(|slot| self.c.get(slot)),
            "query.all_animations_finished" => finished(0),
            "query.any_animation_finished" => finished(1),
            _ => return None,
        };
        Some(answer.unwrap_or_else(|| self.c.constant(0.0)))
    }

    /// The one of these that belongs to the entity's geometry.
    pub(super) fn by_figure(&self, values: &[f32]) -> Number<'a> {
        self.c.lookup(values, self.get(self.figure))
    }

    /// Works out every query about the skeleton that the type makes.
    pub(super) fn ask_skeleton(&mut self) {
        let registry = &self.cx.engine.registry;
        let count = registry.names().tree.len() as u32;
        for slot in 0..count {
            let name = registry.names().tree.name(slot).to_owned();
            let asks = |word: &str| name.starts_with("query.") && name.contains(word);
            if let Some(query) = (asks("bone_") || asks("locator_")).then(|| InputName::of(&name)) {
                self.ask(slot, &query);
            }
        }
        // The scripts come before the choice of geometry, and so go by the last frame's.
        if !self.skeletal.is_empty() && self.model.shapes.len() > 1 {
            self.figure = Outlet::Column(self.figure_column());
        }
    }

    fn ask(&mut self, slot: u32, query: &InputName) {
        let subject = query
            .arguments()
            .first()
            .and_then(Value::text)
            .unwrap_or("");
        let axis = query.arguments().get(1).map_or(0.0, Value::number) as usize;
        let bone = |geometry: &'a Geometry| Some(&geometry.bones()[geometry.bone(subject)?]);
        let pivot = |geometry| Some(bone(geometry)?.pivot());
        match query.name() {
            "query.bone_origin" => self.answer_vector(slot, pivot),
            "query.bone_rotation" => self.answer_vector(slot, |it| Some(bone(it)?.rotation())),
            "query.bone_aabb" => {
                for (name, pick) in [("min", f32::min as fn(_, _) -> _), ("max", f32::max)] {
                    let corner = self.member(slot, name);
                    self.answer_vector(corner, |geometry| geometry.corner(subject, pick));
                }
            }
            "query.get_default_bone_pivot" => self.answer_axis(slot, axis, pivot),
            // An attachable's root is its holder.
            "query.get_root_locator_offset" if self.model.is_attachable => {}
            "query.get_locator_offset" | "query.get_root_locator_offset" => {
                self.answer_axis(slot, axis, |it| Some(it.locator(subject)?.offset));
            }
            _ => {}
        }
    }

    fn member(&mut self, parent: u32, name: &str) -> u32 {
        let slot = self.cx.engine.registry.add_name(Some(parent), name);
        slot.unwrap_or_else(|error| {
            self.failure.get_or_insert(error);
            parent
        })
    }

    /// A struct may be copied whole, so its members have columns as well as answers.
    fn answer_vector(&mut self, parent: u32, find: impl Fn(&'a Geometry) -> Option<[f32; 3]>) {
        for (axis, name) in AXES.into_iter().enumerate() {
            let slot = self.member(parent, name);
            self.answer_axis(slot, axis, &find);
            let initial = self.skeletal[&slot].get(self.model.default_shape());
            self.store.table.add(Column {
                initial: Cell::from(initial.copied().unwrap_or(0.0)),
                ..Column::cells(slot)
            });
        }
    }

    fn answer_axis(
        &mut self,
        slot: u32,
        axis: usize,
        find: impl Fn(&'a Geometry) -> Option<[f32; 3]>,
    ) {
        let shapes = self.model.shapes.iter();
        let values = shapes.map(|shape| find(&shape.geometry)?.get(axis).copied());
        let values = values.map(|value| value.unwrap_or(0.0)).collect();
        self.skeletal.insert(slot, values);
    }

    /// Brings those columns up to date with the entity's geometry.
    pub(super) fn refresh_skeletal(&self) {
        for column in self.store.table.columns() {
            if let Some(values) = self.skeletal.get(&column.slot)
                && values.iter().any(|&it| Cell::from(it) != column.initial)
            {
                self.c.set(column.slot, self.by_figure(values));
            }
        }
    }
}
