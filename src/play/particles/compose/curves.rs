//! An effect's curves.

use super::code::Code;
use super::source::{Field, Source};
use crate::ir::compose::Number;
use crate::play::build::curve::{bezier, catmull_rom, cubic, locate, pick, ramp};
use crate::syntax::path::Path;

const KINDS: [&str; 4] = ["linear", "bezier", "catmull_rom", "bezier_chain"];

impl<'a> Source<'a> {
    /// The slot and the definition of each curve, in the file's order.
    pub fn curves(&self) -> Vec<(u32, Field<'a>)> {
        let limits = &self.cx.engine.registry.limits;
        let slot = |name: &str| {
            let path = Path::parse(name, limits).ok()?;
            let is_variable = path.namespace() == "variable" && path.members().is_empty();
            is_variable.then(|| self.cx.slot(path.root()).ok())?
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
            _ if self.is_full() => {}
            ("linear", [_, ..]) => {
                let stops = evenly(values.into_iter().map(|value| [value]).collect());
                return ramp(self.c, &stops, t)[0];
            }
            ("bezier", &[a, b, c, d]) => return cubic(bezier([a, b, c, d]), t),
            ("catmull_rom", [_, _, _, _, ..]) => return catmull_rom(self.c, &values, t),
            ("linear", _) => self.source.expected(nodes.or(curve), "at least 1 node"),
            ("bezier", _) => self.source.expected(nodes.or(curve), "4 nodes"),
            _ => self.source.expected(nodes.or(curve), "at least 4 nodes"),
        }
        self.c.constant(0.0)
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
        let (index, share) = locate(self.c, &keys, input);
        let value = cubic(pick(self.c, &spans, index), share);
        input.lt(keys[0]).select(side(keyed[0].1, "left")[0], value)
    }
}

/// Spreads values from 0 to 1.
pub fn evenly<T>(values: Vec<T>) -> Vec<(f32, T)> {
    let spans = values.len().saturating_sub(1).max(1) as f32;
    (0..).map(|stop| stop as f32 / spans).zip(values).collect()
}
