//! An effect's curves, and the scripts that may read them.

use std::sync::Arc;

use super::code::Code;
use crate::ir::compose::Number;
use crate::pack::Molang;
use crate::pack::assets::effect::{ChainNode, Curve, CurveShape};
use crate::pack::assets::{Keyed, Term};
use crate::play::build::curve::{bezier, catmull_rom, cubic, locate, pick, ramp};

impl<'a> Code<'a> {
    /// Sets the curves, and then runs a script.
    pub fn script(self, script: Option<&Arc<Molang>>) {
        self.set_curves();
        script.and_then(|script| self.molang(script));
    }

    pub fn set_curves(self) {
        for (&slot, curve) in self.resolver.curves.iter().zip(&self.effect.curves) {
            if self.reads_curves && !self.is_full() {
                self.c.set(slot, self.curve(curve));
            }
        }
    }

    fn curve(self, curve: &Curve) -> Number<'a> {
        let input = self.number(&curve.input, 0.0);
        let evaluate = |nodes: &[Option<Term>]| {
            let t = (input / self.number(&curve.horizontal_range, 1.0)).clamp(0.0, 1.0);
            (
                t,
                Vec::from_iter(nodes.iter().map(|it| self.number(it, 0.0))),
            )
        };
        match &curve.shape {
            CurveShape::BezierChain(nodes) => self.chain(nodes, input),
            CurveShape::Linear(nodes) => {
                let (t, values) = evaluate(nodes);
                let spans = values.len().saturating_sub(1).max(1) as f32;
                let stops = (0..).zip(values).map(|(at, it)| (at as f32 / spans, [it]));
                ramp(self.c, &Vec::from_iter(stops), t)[0]
            }
            CurveShape::Bezier(nodes) => {
                let (t, values) = evaluate(nodes);
                cubic(bezier([0, 1, 2, 3].map(|index| values[index])), t)
            }
            CurveShape::CatmullRom(nodes) => {
                let (t, values) = evaluate(nodes);
                catmull_rom(self.c, &values, t)
            }
        }
    }

    /// There is at least one node.
    fn chain(self, nodes: &[Keyed<ChainNode>], input: Number<'a>) -> Number<'a> {
        let span = |[from, to]: &[Keyed<ChainNode>; 2]| {
            let (from, to) = (from.value.right, to.value.left);
            let [from, leaving, to, arriving] =
                [from.value, from.slope, to.value, to.slope].map(|it| self.c.constant(it));
            bezier([from, from + leaving / 3.0, to - arriving / 3.0, to])
        };
        let spans = nodes.array_windows().take_while(|_| !self.is_full());
        let mut spans: Vec<[Number; 4]> = spans.map(span).collect();
        let (first, last) = (&nodes[0], &nodes[nodes.len() - 1]);
        spans.push(bezier([self.c.constant(last.value.right.value); 4]));
        let keys: Vec<f32> = nodes.iter().map(|node| node.key).collect();
        let (index, fraction) = locate(self.c, &keys, input);
        let value = cubic(pick(self.c, &spans, index), fraction);
        input.lt(first.key).select(first.value.left.value, value)
    }
}
