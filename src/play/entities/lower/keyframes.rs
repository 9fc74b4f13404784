//! A channel's value at the clip's time.

use std::array::from_fn;

use super::Lowering;
use super::answers::{Locals, Scope};
use super::curves::locate;
use super::easing::ease;
use crate::ir::compose::Number;
use crate::play::entities::model::keys::{Easing, Key, Term, Vector};

/// What a channel's expressions are evaluated with.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a, 's> {
    pub scope: &'s Scope,
    /// For each axis, if anything reads it.
    pub this: [Option<Number<'a>>; 3],
    pub lerp_time: Option<Number<'a>>,
}

/// The stretch of time between two keys, or beyond the first or the last.
struct Span<'k> {
    /// The values before its start, at its start, at its end and after its end, if it uses them.
    points: [Option<&'k Vector>; 4],
    is_smooth: bool,
    easing: Option<(Easing, f32)>,
}

fn spans(keys: &[Key], loops: bool) -> Vec<Span<'_>> {
    let still = |value| Span {
        points: [None, Some(value), None, None],
        is_smooth: false,
        easing: None,
    };
    let last = keys.len() - 1;
    let between = |index: usize| {
        let (start, end) = (&keys[index], &keys[index + 1]);
        if start.holds {
            return still(&start.post);
        }
        let is_smooth = start.is_smooth || end.is_smooth;
        let before = index.checked_sub(1).or(loops.then(|| last - 1));
        let after = Some(index + 2).filter(|&after| after <= last);
        let before = &keys[before.unwrap_or(0)].post;
        let after = keys[after.or(loops.then_some(1)).unwrap_or(last)].pre();
        let outer = |value| is_smooth.then_some(value);
        Span {
            points: [
                outer(before),
                Some(&start.post),
                Some(end.pre()),
                outer(after),
            ],
            is_smooth,
            easing: end.easing,
        }
    };
    let inner = (0..last).map(between);
    let ends = [keys[0].pre(), &keys[last].post].map(still);
    let [first, beyond] = ends;
    [first].into_iter().chain(inner).chain([beyond]).collect()
}

impl<'a> Lowering<'a> {
    pub(super) fn vector(&mut self, vector: &Vector, setting: Setting<'a, '_>) -> [Number<'a>; 3] {
        let mut axis = |axis: usize| match vector.term(axis) {
            Term::Constant(value) => self.c.constant(*value),
            Term::Computed(source) => {
                let (this, lerp_time) = (setting.this[axis], setting.lerp_time);
                let locals = Locals { this, lerp_time };
                self.evaluate_with(source, setting.scope, locals).number()
            }
        };
        match vector {
            // One random scale must not become three.
            Vector::Same(_) if !vector.sources().any(|it| it.traits.reads_this) => [axis(0); 3],
            _ => from_fn(axis),
        }
    }

    pub(super) fn sample(
        &mut self,
        keys: &[Key],
        loops: bool,
        mut setting: Setting<'a, '_>,
    ) -> [Number<'a>; 3] {
        let (c, spans) = (self.c, spans(keys, loops));
        let times: Vec<f32> = keys.iter().map(|key| key.time).collect();
        let time = (setting.scope.anim_time).map_or(c.constant(0.0), |slot| c.get(slot));
        let (span, fraction) = locate(c, &times, time);
        setting.lerp_time = Some(fraction);
        let mut t = self.eased(&spans, span, fraction);
        if keys.iter().any(|key| key.holds) {
            let moves = |span: &Span| f32::from(span.points[2].is_some());
            t = t * c.lookup(&spans.iter().map(moves).collect::<Vec<_>>(), span);
        }
        let [p0, p1, p2, p3] = from_fn(|role| self.point(&spans, role, span, setting));
        let line = |axis: usize| p1[axis].lerp(p2[axis], t);
        let smoothness: Vec<f32> = spans.iter().map(|it| f32::from(it.is_smooth)).collect();
        if !smoothness.contains(&1.0) {
            return from_fn(line);
        }
        // A Catmull-Rom span is the line plus a bulge that is 0 at both ends.
        let bulge = t * (t - 1.0) * 0.5 * c.lookup(&smoothness, span);
        from_fn(|axis| {
            let bend = |a: Number<'a>, b: Number<'a>, c: Number<'a>| (a - b) + (c - b);
            let [p0, p1, p2, p3] = [p0, p1, p2, p3].map(|point| point[axis]);
            line(axis) + bulge * bend(p0, p1, p2).lerp(bend(p1, p2, p3), t)
        })
    }

    fn eased(&self, spans: &[Span], span: Number<'a>, fraction: Number<'a>) -> Number<'a> {
        let mut kinds: Vec<Easing> = Vec::new();
        let (mut numbers, mut arguments) = (vec![0.0; spans.len()], vec![0.0; spans.len()]);
        for (index, span) in spans.iter().enumerate() {
            if let Some((kind, argument)) = span.easing {
                let known = kinds.iter().position(|&it| it == kind);
                kinds.extend(known.is_none().then_some(kind));
                numbers[index] = known.map_or(kinds.len(), |at| at + 1) as f32;
                arguments[index] = argument;
            }
        }
        let [number, argument] = [numbers, arguments].map(|table| self.c.lookup(&table, span));
        (kinds.into_iter().zip(1_u8..)).fold(fraction, |so_far, (kind, own)| {
            let eased = ease(self.c, kind, argument, fraction);
            number.eq(f32::from(own)).select(eased, so_far)
        })
    }

    /// One of the four values of the span at hand. Only the expressions in use are evaluated.
    fn point(
        &mut self,
        spans: &[Span],
        role: usize,
        span: Number<'a>,
        setting: Setting<'a, '_>,
    ) -> [Number<'a>; 3] {
        let c = self.c;
        let constants: [Number; 3] = from_fn(|axis| {
            let constant = |span: &Span| match span.points[role]?.term(axis) {
                Term::Constant(value) => Some(*value),
                Term::Computed(_) => None,
            };
            // An entry that is never used copies another, so that a level axis needs no table.
            let filler = spans.iter().find_map(constant).unwrap_or(0.0);
            let table = spans.iter().map(|span| constant(span).unwrap_or(filler));
            c.lookup(&table.collect::<Vec<_>>(), span)
        });
        let vectors = spans.iter().enumerate();
        let mut computed = vectors
            .filter_map(|(index, span)| Some((index, span.points[role]?)))
            .filter(|(_, vector)| vector.sources().next().is_some())
            .peekable();
        if computed.peek().is_none() {
            return constants;
        }
        let locals = constants.map(|constant| c.local(constant));
        for (index, vector) in computed {
            c.when(span.eq(index as f32), || {
                let values = self.vector(vector, setting);
                (0..3).for_each(|axis| locals[axis].set(values[axis]));
            });
        }
        locals.map(|local| local.get())
    }
}
