//! Curves, and the straight ramps that gradients are too.

use std::array;

use super::code::Code;
use super::source::{Field, Source};
use crate::ir::compose::Number;
use crate::math::Op;
use crate::syntax::path::Path;

const KINDS: [&str; 4] = ["linear", "bezier", "catmull_rom", "bezier_chain"];
/// Up to this many stops, adding every span's share is quicker than a search.
const FEW_STOPS: usize = 8;

impl<'a> Source<'a> {
    /// The slot and the definition of each curve, in the file's order.
    pub fn curves(&self) -> Vec<(u32, Field<'a>)> {
        let limits = &self.shop.engine.registry.limits;
        let slot = |name: &str| {
            let path = Path::parse(name, limits).ok()?;
            let is_variable = path.namespace() == "variable" && path.members().is_empty();
            is_variable.then(|| self.shop.slot(path.root()).ok())?
        };
        let mut curves = Vec::new();
        for (name, json) in self.effect.get("curves").members() {
            match slot(name) {
                Some(slot) => curves.push((slot, Field::from(json))),
                None => {
                    let message = "expected a name such as `variable.size`";
                    self.report(json, json.key_place().error("particle", message));
                }
            }
        }
        curves
    }
}

impl<'a> Code<'a> {
    pub fn set_curves(self) {
        for &(slot, curve) in self.curves.iter().filter(|_| self.reads_curves) {
            if !self.is_full() {
                self.c.set(slot, self.curve(curve));
            }
        }
    }

    fn curve(self, curve: Field<'a>) -> Number<'a> {
        let kind = self.source.word(curve.get("type"), &KINDS);
        let (input, nodes) = (self.number(curve.get("input"), 0.0), curve.get("nodes"));
        if kind == Some("bezier_chain") {
            return self.chain(nodes, input);
        }
        let t = (input / self.number(curve.get("horizontal_range"), 1.0)).clamp(0.0, 1.0);
        let values: Vec<Number> = nodes.each().map(|node| self.number(node, 0.0)).collect();
        match (kind.unwrap_or("linear"), &values[..]) {
            ("linear", [_, ..]) => {
                let stops = evenly(values.into_iter().map(|value| [value]).collect());
                return self.ramp(&stops, t)[0];
            }
            ("bezier", &[a, b, c, d]) => return cubic(bezier([a, b, c, d]), t),
            ("catmull_rom", [_, _, _, _, ..]) => return self.catmull_rom(&values, t),
            ("linear", _) => self.source.expected(nodes.or(curve), "at least 1 node"),
            ("bezier", _) => self.source.expected(nodes.or(curve), "4 nodes"),
            _ => self.source.expected(nodes.or(curve), "at least 4 nodes"),
        }
        self.c.constant(0.0)
    }

    fn catmull_rom(self, values: &[Number<'a>], t: Number<'a>) -> Number<'a> {
        let span = |&[before, from, to, after]: &[Number<'a>; 4]| {
            let (leaving, arriving) = ((to - before) / 6.0, (after - from) / 6.0);
            bezier([from, from + leaving, to - arriving, to])
        };
        let spans = values.array_windows().take_while(|_| !self.is_full());
        let spans: Vec<[Number; 4]> = spans.map(span).collect();
        let place = t * spans.len() as f32;
        let index = place.map(Op::Floor).min(spans.len() as f32 - 1.0);
        cubic(self.pick(&spans, index), place - index)
    }

    fn chain(self, nodes: Field<'a>, input: Number<'a>) -> Number<'a> {
        let keyed = self.source.keyed(nodes);
        let side = |node: Field<'a>, side: &str| {
            ["value", "slope"].map(|key| {
                let field = node.get(&format!("{side}_{key}")).or(node.get(key));
                self.c.constant(self.source.plain(field).unwrap_or(0.0))
            })
        };
        let Some(&(_, last)) = keyed.last() else {
            self.source.expected(nodes, "at least 1 node");
            return self.c.constant(0.0);
        };
        let span = |&[(_, from), (_, to)]: &[(f32, Field<'a>); 2]| {
            let ([from, leaving], [to, arriving]) = (side(from, "right"), side(to, "left"));
            bezier([from, from + leaving / 3.0, to - arriving / 3.0, to])
        };
        let spans = keyed.array_windows().take_while(|_| !self.is_full());
        let mut spans: Vec<[Number; 4]> = spans.map(span).collect();
        spans.push(bezier([side(last, "right")[0]; 4]));
        let keys: Vec<f32> = keyed.iter().map(|&(key, _)| key).collect();
        let (index, share) = self.locate(&keys, input);
        let value = cubic(self.pick(&spans, index), share);
        input.lt(keys[0]).select(side(keyed[0].1, "left")[0], value)
    }

    /// Goes straight from each stop's values to the next one's, and holds beyond the ends. There
    /// must be a stop.
    pub fn ramp<const N: usize>(
        self,
        stops: &[(f32, [Number<'a>; N])],
        x: Number<'a>,
    ) -> [Number<'a>; N] {
        if stops.len() > FEW_STOPS {
            let (keys, values): (Vec<f32>, Vec<[Number; N]>) = stops.iter().copied().unzip();
            let (index, share) = self.locate(&keys, x);
            let (from, to) = (self.pick(&values, index), self.pick(&values[1..], index));
            return array::from_fn(|part| from[part].lerp(to[part], share));
        }
        let add = |sum: [Number<'a>; N],
                   [(start, from), (end, to)]: &[(f32, [Number<'a>; N]); 2]| {
            let share = match end > start {
                true => ((x - *start) * (end - start).recip()).clamp(0.0, 1.0),
                false => x.ge(*end).number(),
            };
            array::from_fn(|part| sum[part] + (to[part] - from[part]) * share)
        };
        stops.array_windows().fold(stops[0].1, add)
    }

    /// The last of the sorted keys that is not above `x`, or else the first, and how far `x` is
    /// on the way to the next.
    fn locate(self, keys: &[f32], x: Number<'a>) -> (Number<'a>, Number<'a>) {
        let mut index = self.c.constant(0.0);
        for bit in (0..keys.len().next_power_of_two().ilog2()).rev() {
            let further = (index + (1 << bit) as f32).min(keys.len() as f32 - 1.0);
            index = self.c.lookup(keys, further).le(x).select(further, index);
        }
        let (start, end) = (self.c.lookup(keys, index), self.c.lookup(keys, index + 1.0));
        (index, ((x - start) / (end - start)).clamp(0.0, 1.0))
    }

    /// The row at an index, which is clamped: from a table where a part is constant in all rows.
    fn pick<const N: usize>(self, rows: &[[Number<'a>; N]], index: Number<'a>) -> [Number<'a>; N] {
        array::from_fn(|part| {
            let parts = || rows.iter().map(|row| row[part]);
            match parts().map(Number::known).collect::<Option<Vec<f32>>>() {
                Some(table) => self.c.lookup(&table, index),
                None => (parts().zip(0..).take_while(|_| !self.is_full()))
                    .fold(rows[0][part], |picked, (value, row)| {
                        index.ge(row as f32).select(value, picked)
                    }),
            }
        })
    }
}

/// Spreads values from 0 to 1.
pub fn evenly<T>(values: Vec<T>) -> Vec<(f32, T)> {
    let spans = values.len().saturating_sub(1).max(1) as f32;
    (0..).map(|stop| stop as f32 / spans).zip(values).collect()
}

/// A Bézier curve's coefficients, from the highest power down.
fn bezier([a, b, c, d]: [Number; 4]) -> [Number; 4] {
    [
        d - a + (b - c) * 3.0,
        (a - b + (c - b)) * 3.0,
        (b - a) * 3.0,
        a,
    ]
}

fn cubic<'c>([a, b, c, d]: [Number<'c>; 4], t: Number<'c>) -> Number<'c> {
    ((a * t + b) * t + c) * t + d
}
