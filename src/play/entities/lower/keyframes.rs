//! The value of a channel that holds Molang, at the clip's time.

use std::array::from_fn;

use super::builder::Builder;
use super::scope::{Locals, Scope};
use crate::ir::compose::Number;
use crate::pack::assets::Term;
use crate::pack::assets::keyframe::{Channel, Ease, Key, Vector};
use crate::play::build::curve::count_up_to;
use crate::play::skeleton::easing::ease;
use crate::play::skeleton::span::{Span, spans};

/// What one channel's expressions are evaluated with.
#[derive(Clone, Copy)]
pub(super) struct Sampler<'a, 's> {
    pub scope: &'s Scope,
    /// For each axis, if anything reads it.
    pub this: [Option<Number<'a>>; 3],
    /// The value of an expression that is faulty.
    pub neutral: f32,
    pub lerp_time: Option<Number<'a>>,
}

impl<'a> Sampler<'a, '_> {
    pub fn sample(self, b: &mut Builder<'a>, channel: &Channel, loops: bool) -> [Number<'a>; 3] {
        match channel {
            Channel::Fixed(vector) => self.vector(b, vector),
            Channel::Keyed(keys) => self.keys(b, keys, loops),
        }
    }

    fn term(self, b: &mut Builder<'a>, term: &Term, axis: usize, default: f32) -> Number<'a> {
        let locals = Locals {
            this: self.this[axis],
            lerp_time: self.lerp_time,
            anim_time: None,
        };
        match b.resolver.term(term) {
            Some(formula) => b.evaluate_with(&formula, self.scope, locals).number(),
            None => b.c.constant(default),
        }
    }

    fn vector(self, b: &mut Builder<'a>, vector: &Vector) -> [Number<'a>; 3] {
        let reads_this = b
            .resolver
            .term(&vector.term(0))
            .is_some_and(|it| it.summary().reads_this);
        let mut axis = |axis: usize| self.term(b, &vector.term(axis), axis, self.neutral);
        match vector {
            // One random scale must not become three.
            Vector::Same(_) if !reads_this => [axis(0); 3],
            _ => from_fn(axis),
        }
    }

    fn keys(mut self, b: &mut Builder<'a>, keys: &[Key], loops: bool) -> [Number<'a>; 3] {
        let (c, spans) = (b.c, Vec::from_iter(spans(keys, loops)));
        let time = self
            .scope
            .anim_time
            .map_or(c.constant(0.0), |slot| c.get(slot));
        let span = count_up_to(c, &Vec::from_iter(keys.iter().map(|key| key.time)), time);
        let of_span =
            |part: fn(&Span) -> f32| c.lookup(&Vec::from_iter(spans.iter().map(part)), span);
        // Dividing by 0 gives 0.
        let fraction = (time - of_span(|it| it.start)) / of_span(|it| it.width);
        self.lerp_time = Some(fraction);
        let moves = match keys.iter().any(|key| key.holds) {
            true => of_span(|it| f32::from(it.to.is_some())),
            false => c.constant(1.0),
        };
        let t: [Number; 3] = from_fn(|axis| self.eased(b, &spans, axis, span, fraction) * moves);
        let roles: [for<'k> fn(&Span<'k>) -> Option<&'k Vector>; 4] = [
            |it| Some(it.neighbours?[0]),
            |it| Some(it.from),
            |it| Some(it.to?.pre()),
            |it| Some(it.neighbours?[1]),
        ];
        let points = roles.map(|role| self.point(b, &Vec::from_iter(spans.iter().map(role)), span));
        let is_smooth = of_span(|it| f32::from(it.neighbours.is_some()));
        from_fn(|axis| {
            let ([p0, p1, p2, p3], t) = (points.map(|point| point[axis]), t[axis]);
            // A Catmull-Rom span is the line plus a bulge that is 0 at both ends.
            let bend = |a: Number<'a>, b: Number<'a>, c: Number<'a>| (a - b) + (c - b);
            let bulge = t * (t - 1.0) * 0.5 * is_smooth;
            p1.lerp(p2, t) + bulge * bend(p0, p1, p2).lerp(bend(p1, p2, p3), t)
        })
    }

    fn eased(
        self,
        b: &mut Builder<'a>,
        spans: &[Span],
        axis: usize,
        span: Number<'a>,
        t: Number<'a>,
    ) -> Number<'a> {
        let (c, mut functions) = (b.c, Vec::<Ease>::new());
        let (mut numbers, mut arguments) = (vec![0.0; spans.len()], vec![0.0; spans.len()]);
        let easings = || {
            spans
                .iter()
                .enumerate()
                .filter_map(|(at, it)| Some((at, it.to?.easing(axis)?)))
        };
        for (index, easing) in easings() {
            let known = functions.iter().position(|&it| it == easing.function);
            functions.extend(known.is_none().then_some(easing.function));
            numbers[index] = known.map_or(functions.len(), |at| at + 1) as f32;
            arguments[index] = easing.argument.constant().unwrap_or(0.0);
        }
        let [number, mut argument] = [numbers, arguments].map(|table| c.lookup(&table, span));
        for (index, easing) in easings().filter(|(_, it)| it.argument.molang().is_some()) {
            let own = || {
                self.term(
                    b,
                    &easing.argument,
                    axis,
                    easing.function.default_argument(),
                )
            };
            argument = c.choose(span.eq(index as f32), own, || argument);
        }
        functions
            .into_iter()
            .zip(1_u8..)
            .fold(t, |so_far, (function, own)| {
                number
                    .eq(f32::from(own))
                    .select(ease(function, argument, t), so_far)
            })
    }

    /// The one of each span's values that belongs to the span at hand. No other is evaluated.
    fn point(
        self,
        b: &mut Builder<'a>,
        values: &[Option<&Vector>],
        span: Number<'a>,
    ) -> [Number<'a>; 3] {
        let c = b.c;
        let constants: [Number; 3] = from_fn(|axis| {
            let constant = |value: &Option<&Vector>| (*value)?.term(axis).constant();
            // An entry that is never used copies another, so that a level axis needs no table.
            let filler = values.iter().find_map(constant).unwrap_or(0.0);
            c.lookup(
                &Vec::from_iter(values.iter().map(|it| constant(it).unwrap_or(filler))),
                span,
            )
        });
        let used = values
            .iter()
            .enumerate()
            .filter_map(|(index, value)| Some((index, (*value)?)));
        let mut computed = used
            .filter(|(_, it)| !matches!(it, Vector::Constant(_)))
            .peekable();
        if computed.peek().is_none() {
            return constants;
        }
        let locals = constants.map(|constant| c.local(constant));
        for (index, vector) in computed {
            c.when(span.eq(index as f32), || {
                let values = self.vector(b, vector);
                (0..3).for_each(|axis| locals[axis].set(values[axis]));
            });
        }
        locals.map(|local| local.get())
    }
}
