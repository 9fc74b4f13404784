//! One stage in the making: the composer, with the effect's fields as its values.

use std::cell::Cell;

use foldhash::HashSet;

use super::source::{Field, Source};
use crate::base::error::Error;
use crate::base::limits::exceeded;
use crate::ir::Function;
use crate::ir::compose::{Any, Composer, Number, Truth};
use crate::pack::Json;
use crate::play::particles::slots::Slots;
use crate::play::vector::Vec3;

#[derive(Clone, Copy)]
pub struct Code<'a> {
    pub c: &'a Composer,
    pub source: &'a Source<'a>,
    pub slots: &'a Slots,
    /// The slot and the definition of each curve.
    pub curves: &'a [(u32, Field<'a>)],
    /// Whether [`set_curves`](Self::set_curves) is to do anything.
    pub reads_curves: bool,
    /// How many instructions the effect's other stages have.
    pub spent: &'a Cell<usize>,
}

impl<'a> Code<'a> {
    /// Composes a stage. Few stages read a curve, so it is tried without them first.
    pub fn stage(self, compose: impl Fn(Self)) -> Result<Function, Error> {
        compose(self);
        let is_full = self.is_full();
        let function = self.c.finish(&self.source.cx.engine.registry.limits);
        if is_full {
            let limit = self.source.cx.library.limits().instructions;
            return Err(exceeded("its code", "instructions", limit));
        }
        let reads: HashSet<u32> = function.reads().collect();
        if !self.reads_curves && self.curves.iter().any(|(curve, _)| reads.contains(curve)) {
            let reads_curves = true;
            return Self {
                reads_curves,
                ..self
            }
            .stage(compose);
        }
        self.spent.set(self.spent.get() + function.insts.len());
        Ok(function)
    }

    /// Whether the effect is past its limit, so that composing more would be in vain.
    pub fn is_full(self) -> bool {
        self.spent.get() + self.c.size() > self.source.cx.library.limits().instructions
    }

    /// Evaluates a field here, if it is given and sound.
    pub fn evaluate(self, field: Field<'a>) -> Option<Any<'a>> {
        match field.0.and_then(Json::as_f32) {
            Some(number) => Some(self.c.constant(number).any()),
            None if self.is_full() => None,
            None => Some(self.c.evaluate(&*self.source.expression(field)?)),
        }
    }

    pub fn number(self, field: Field<'a>, default: f32) -> Number<'a> {
        (self.evaluate(field)).map_or_else(|| self.c.constant(default), Any::number)
    }

    pub fn truth(self, field: Field<'a>, default: bool) -> Truth<'a> {
        (self.evaluate(field)).map_or_else(|| self.c.constant_truth(default), Any::is_true)
    }

    /// Evaluates a list from its first element to its last.
    pub fn numbers<const N: usize>(self, field: Field<'a>, default: f32) -> [Number<'a>; N] {
        (self.source.list(field)).map(|element| self.number(element, default))
    }

    pub fn vector(self, field: Field<'a>) -> Vec3<Number<'a>> {
        Vec3(self.numbers(field, 0.0))
    }

    pub fn constant(self, vector: [f32; 3]) -> Vec3<Number<'a>> {
        Vec3(vector.map(|part| self.c.constant(part)))
    }

    pub fn get(self, slots: [u32; 3]) -> Vec3<Number<'a>> {
        Vec3(slots.map(|slot| self.c.get(slot)))
    }

    pub fn set(self, slots: [u32; 3], vector: Vec3<Number<'a>>) {
        for (slot, part) in slots.into_iter().zip(vector.0) {
            self.c.set(slot, part);
        }
    }

    pub fn draw_into(self, slots: [u32; 4]) {
        for slot in slots {
            self.c.set(slot, self.c.draw());
        }
    }

    /// The emitter's axes, as a particle has them.
    pub fn axes(self) -> [Vec3<Number<'a>>; 3] {
        self.slots.axes.map(|axis| self.get(axis))
    }

    /// A direction that a field gives on each frame, which turns with the emitter in local space.
    pub fn in_world(self, direction: Vec3<Number<'a>>) -> Vec3<Number<'a>> {
        match self.source.local_space().rotation {
            true => direction.along(self.axes()),
            false => direction,
        }
    }

    /// Sets the signal to the sum of the flags that hold, unless none ever can.
    pub fn signal(self, flags: &[(Truth<'a>, u32)]) {
        let add = |sum, &(holds, flag): &(Truth<'a>, u32)| sum + holds.select(flag as f32, 0.0);
        let sum: Number = flags.iter().fold(self.c.constant(0.0), add);
        if sum.known() != Some(0.0) {
            self.c.set(self.slots.signal, sum);
        }
    }
}
