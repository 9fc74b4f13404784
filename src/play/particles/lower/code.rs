//! One function in the making: the composer, with the effect's fields as its values.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::base::error::Error;
use crate::base::limits::exceeded;
use crate::ir::Function;
use crate::ir::compose::{Any, Composer, Expression, Number, Truth};
use crate::pack::Molang;
use crate::pack::assets::Term;
use crate::pack::assets::effect::{Effect, Terms};
use crate::play::build::{BuildContext, Clock, SHORT_CLOCK};
use crate::play::particles::rules::Rules;
use crate::play::particles::slots::Slots;
use crate::play::vector::Vec3;

pub type Vector<'a> = Vec3<Number<'a>>;

/// What all of an effect's functions share.
pub struct Resolver<'a> {
    cx: &'a BuildContext<'a>,
    /// The slot of each curve.
    pub curves: Vec<u32>,
    /// By the addresses of their sources, since several functions may hold one field.
    expressions: RefCell<HashMap<*const Molang, Option<Rc<Expression>>>>,
    /// How many instructions the finished functions have.
    spent: Cell<usize>,
}

impl<'a> Resolver<'a> {
    pub fn new(cx: &'a BuildContext<'a>, effect: &Effect) -> Result<Self, Error> {
        let curves = effect.curves.iter().map(|curve| cx.slot(&curve.name));
        Ok(Self {
            cx,
            curves: curves.collect::<Result<_, _>>()?,
            expressions: RefCell::default(),
            spent: Cell::new(0),
        })
    }

    /// Whether any source so far assigns one of these slots.
    pub fn assigns_any(&self, slots: &[u32]) -> bool {
        let expressions = self.expressions.borrow();
        let mut assigned = expressions.values().flatten().flat_map(|it| it.assigns());
        assigned.any(|slot| slots.contains(&slot))
    }

    pub fn expression(&self, molang: &Arc<Molang>) -> Option<Rc<Expression>> {
        let mut expressions = self.expressions.borrow_mut();
        let entry = expressions.entry(Arc::as_ptr(molang));
        entry
            .or_insert_with(|| self.cx.expression(molang).map(Rc::new))
            .clone()
    }
}

#[derive(Clone, Copy)]
pub struct Code<'a> {
    pub c: &'a Composer,
    pub effect: &'a Effect,
    pub slots: &'a Slots,
    pub resolver: &'a Resolver<'a>,
    /// Whether [`set_curves`](Self::set_curves) is to do anything.
    pub reads_curves: bool,
    /// Whether an emitter may have other axes than the world's, or a scale.
    may_turn: bool,
}

impl<'a> Code<'a> {
    pub fn new(c: &'a Composer, resolver: &'a Resolver<'a>, rules: &'a Rules) -> Self {
        Self {
            c,
            effect: &rules.asset,
            slots: &rules.slots,
            resolver,
            reads_curves: false,
            may_turn: true,
        }
    }

    pub fn unturned(mut self) -> Self {
        self.may_turn = false;
        self
    }

    /// Composes a function. Few read a curve, so it is tried without them first.
    pub fn function(mut self, compose: impl Fn(Self)) -> Result<Function, Error> {
        let Resolver {
            cx, curves, spent, ..
        } = self.resolver;
        compose(self);
        let is_full = self.is_full();
        let mut function = self.c.finish(&cx.engine.registry.limits);
        if is_full {
            let limit = cx.library.limits().instructions;
            return Err(exceeded("its code", "instructions", limit));
        }
        spent.set(spent.get() + function.insts.len());
        function.drop_unused_reads();
        let reads: HashSet<u32> = function.reads().collect();
        if !self.reads_curves && curves.iter().any(|curve| reads.contains(curve)) {
            self.reads_curves = true;
            spent.set(spent.get() - function.insts.len());
            return self.function(compose);
        }
        Ok(function)
    }

    /// Whether the effect is past its limit, so that composing more would be in vain.
    pub fn is_full(self) -> bool {
        let Resolver { cx, spent, .. } = self.resolver;
        spent.get() + self.c.size() > cx.library.limits().instructions
    }

    /// Evaluates a source here, if it compiles.
    pub fn molang(self, molang: &Arc<Molang>) -> Option<Any<'a>> {
        let expression = (!self.is_full()).then(|| self.resolver.expression(molang))??;
        Some(self.c.evaluate(&expression))
    }

    /// Evaluates a field here, if it is given and compiles.
    pub fn evaluate(self, field: &Option<Term>) -> Option<Any<'a>> {
        match field.as_ref()? {
            Term::Constant(number) => Some(self.c.constant(*number).any()),
            Term::Molang(molang) => self.molang(molang),
        }
    }

    pub fn number(self, field: &Option<Term>, default: f32) -> Number<'a> {
        let value = self.evaluate(field);
        value.map_or_else(|| self.c.constant(default), Any::number)
    }

    pub fn truth(self, field: &Option<Term>, default: bool) -> Truth<'a> {
        let value = self.evaluate(field);
        value.map_or_else(|| self.c.constant_truth(default), Any::is_true)
    }

    /// Evaluates a list from its first element to its last.
    pub fn numbers<const N: usize>(self, list: &Terms<N>, default: f32) -> [Number<'a>; N] {
        list.each_ref().map(|element| self.number(element, default))
    }

    pub fn vector(self, list: &Terms<3>) -> Vector<'a> {
        Vec3(self.numbers(list, 0.0))
    }

    pub fn constant(self, vector: [f32; 3]) -> Vector<'a> {
        Vec3(vector.map(|part| self.c.constant(part)))
    }

    pub fn get(self, slots: [u32; 3]) -> Vector<'a> {
        Vec3(slots.map(|slot| self.c.get(slot)))
    }

    pub fn set(self, slots: [u32; 3], vector: Vector<'a>) {
        for (slot, part) in slots.into_iter().zip(vector.0) {
            self.c.set(slot, part);
        }
    }

    /// A random number in [0, 1).
    pub fn random(self) -> Number<'a> {
        self.c.draw()
    }

    pub fn randomise(self, slots: [u32; 4]) {
        for slot in slots {
            self.c.set(slot, self.random());
        }
    }

    /// The emitter's axes, as a particle has them.
    pub fn axes(self) -> [Vector<'a>; 3] {
        match self.may_turn {
            true => self.slots.axes.map(|axis| self.get(axis)),
            false => Vec3::AXES.map(|axis| self.constant(axis.0)),
        }
    }

    /// Where an offset from the emitter is in the world.
    pub fn place(self, offset: Vector<'a>) -> Vector<'a> {
        let scaled = match self.may_turn {
            true => offset.zip(self.get(self.slots.scale), |part, scale| part * scale),
            false => offset,
        };
        self.get(self.slots.origin) + scaled.along(self.axes())
    }

    /// A particle's age. A short one needs less to keep it exact.
    pub fn clock(self) -> Clock {
        let lifetime = self.effect.particle.lifetime.as_ref();
        let longest = match lifetime.map(|it| &it.max_lifetime) {
            None => 0.0,
            Some(None) => f32::MAX,
            Some(Some(Term::Constant(seconds))) => *seconds,
            Some(Some(Term::Molang(molang))) => {
                let unit = self
                    .slots
                    .randoms
                    .into_iter()
                    .chain(self.slots.emitter_randoms);
                let is_unit = |slot| unit.clone().any(|it| it == slot);
                self.resolver
                    .expression(molang)
                    .map_or(0.0, |it| it.upper_bound(is_unit))
            }
        };
        let second_remainder = self
            .slots
            .clock
            .second_remainder
            .filter(|_| longest > SHORT_CLOCK);
        Clock {
            second_remainder,
            ..self.slots.clock
        }
    }

    /// A direction that a field gives on each frame, which turns with the emitter in local space.
    pub fn in_world(self, direction: Vector<'a>) -> Vector<'a> {
        match self.effect.emitter.local_space.rotation {
            true => direction.along(self.axes()),
            false => direction,
        }
    }

    /// The level direction at right angles to `direction`: the right of a quad that faces that way.
    pub fn level_with(self, direction: Vector<'a>) -> Vector<'a> {
        let [x, _, z] = direction.0;
        Vec3([z, self.c.constant(0.0), -x]).unit_or(self.constant([1.0, 0.0, 0.0]))
    }

    /// The sum of the flags that hold.
    pub fn flags(self, flags: &[(Truth<'a>, u32)]) -> Number<'a> {
        let add = |sum, &(holds, flag): &(Truth<'a>, u32)| sum + holds.select(flag as f32, 0.0);
        flags.iter().fold(self.c.constant(0.0), add)
    }
}
