//! An effect's curves: variables that follow a spline.

use molang_jit::{Cell, Slot};

use crate::playback::Result;
use crate::playback::json::Node;
use crate::playback::spline::{Span, catmull_rom, lerp};
use crate::playback::stage::{Sources, Stage};
use crate::playback::table::{Field, Table};

/// Each curve has a stage of its own, so that it can read those before it.
pub struct Curves(Vec<Curve>);

struct Curve {
    input: Field,
    spline: Spline,
    stage: Stage,
    variable: usize,
}

enum Spline {
    /// Nodes at even steps, from 0 to `range`.
    Even {
        kind: Kind,
        range: Field,
        nodes: Vec<Field>,
    },
    /// Nodes at any inputs, each with a left and a right side.
    Chain {
        inputs: Vec<f32>,
        nodes: Vec<[Side; 2]>,
    },
}

enum Kind {
    Linear,
    Bezier,
    CatmullRom,
}

struct Side {
    value: Field,
    slope: Field,
}

impl Curves {
    /// Compiles an effect's curves, if the stages compiled so far read any of them.
    pub fn compile(curves: &Node, table: &mut Table) -> Result<Self> {
        let mut named: Vec<(Slot, Node)> = Vec::new();
        for (name, curve) in curves.members()? {
            let slot = table.engine.slot(name);
            named.push((slot.map_err(|error| curve.error(error))?, curve));
        }
        let is_read = |(slot, _): &(Slot, Node)| table.find_variable(*slot).is_some();
        if !named.iter().any(is_read) {
            named.clear();
        }
        let mut sources: Sources = Sources::default();
        let curves = named.into_iter().map(|(slot, curve)| {
            Ok(Curve {
                input: sources.field(&curve.get("input")?, 0.0)?,
                spline: Spline::read(&curve, &mut sources)?,
                stage: sources.compile(table)?,
                variable: table.variable(slot, true),
            })
        });
        curves.collect::<Result<_>>().map(Self)
    }

    /// Sets the curves' variables on every row.
    pub fn run(&mut self, table: &mut Table) -> Result<()> {
        for curve in &mut self.0 {
            curve.stage.run(table, None)?;
            for (row, cell) in table.variables[curve.variable].cells.iter_mut().enumerate() {
                let get = |field: Field| table.outputs.get(field, row);
                *cell = Cell::from(curve.spline.sample(get(curve.input), get));
            }
        }
        Ok(())
    }
}

impl Spline {
    fn read(curve: &Node, sources: &mut Sources) -> Result<Self> {
        let (kind, nodes): (Node, Node) = (curve.require("type")?, curve.require("nodes")?);
        let (kind, counts, wanted) = match kind.value.as_str() {
            Some("linear") => (Kind::Linear, 1..=usize::MAX, "at least one node"),
            Some("bezier") => (Kind::Bezier, 4..=4, "four nodes"),
            Some("catmull_rom") => (Kind::CatmullRom, 4..=usize::MAX, "at least four nodes"),
            Some("bezier_chain") => return Self::read_chain(&nodes, sources),
            _ => return Err(kind.error("expected linear, bezier, bezier_chain or catmull_rom")),
        };
        let range: Field = sources.field(&curve.get("horizontal_range")?, 1.0)?;
        let nodes: Vec<Field> = nodes.each(|node| sources.field(node, 0.0))?;
        match counts.contains(&nodes.len()) {
            true => Ok(Self::Even { kind, range, nodes }),
            false => Err(curve.error(format_args!("expected {wanted}"))),
        }
    }

    fn read_chain(chain: &Node, sources: &mut Sources) -> Result<Self> {
        let (mut inputs, mut nodes): (Vec<f32>, Vec<[Side; 2]>) = Default::default();
        for (input, node) in chain.timeline()? {
            // `value` serves for both `left_value` and `right_value`, and `slope` likewise.
            let mut sides = |key: &str| -> Result<[Field; 2]> {
                let both: Field = sources.field(&node.get(key)?, 0.0)?;
                let mut side = |side: &str| {
                    let own: Node = node.get(&format!("{side}_{key}"))?;
                    sources.optional(&own).map(|own| own.unwrap_or(both))
                };
                Ok([side("left")?, side("right")?])
            };
            let (values, slopes): ([Field; 2], [Field; 2]) = (sides("value")?, sides("slope")?);
            inputs.push(input);
            nodes.push([0, 1].map(|side| Side {
                value: values[side],
                slope: slopes[side],
            }));
        }
        Ok(Self::Chain { inputs, nodes })
    }

    fn sample(&self, input: f32, get: impl Fn(Field) -> f32) -> f32 {
        match self {
            Self::Even { kind, range, nodes } => {
                let along: f32 = match get(*range) {
                    0.0 => 0.0,
                    range => (input / range).clamp(0.0, 1.0),
                };
                kind.sample(along, nodes.len() - 1, |index| get(nodes[index]))
            }
            Self::Chain { inputs, nodes } if input < inputs[0] => get(nodes[0][0].value),
            Self::Chain { inputs, nodes } => {
                let Span { from, to, fraction } = Span::find(inputs, input);
                let ([_, start], [end, _]) = (&nodes[from], &nodes[to]);
                let third: f32 = (inputs[to] - inputs[from]) / 3.0;
                let (a, d): (f32, f32) = (get(start.value), get(end.value));
                let (b, c): (f32, f32) = (a + get(start.slope) * third, d - get(end.slope) * third);
                bezier([a, b, c, d], fraction)
            }
        }
    }
}

impl Kind {
    fn sample(&self, along: f32, last: usize, node: impl Fn(usize) -> f32) -> f32 {
        let segment = |segments: usize| -> (usize, f32) {
            let scaled: f32 = along * segments as f32;
            let index: usize = (scaled as usize).min(segments.saturating_sub(1));
            (index, scaled - index as f32)
        };
        match self {
            Self::Linear => {
                let (index, fraction): (usize, f32) = segment(last);
                lerp(node(index), node(last.min(index + 1)), fraction)
            }
            Self::Bezier => bezier([0, 1, 2, 3].map(node), along),
            // The first node and the last only give the slopes at the ends.
            Self::CatmullRom => {
                let (index, fraction): (usize, f32) = segment(last - 2);
                catmull_rom([0, 1, 2, 3].map(|offset| node(index + offset)), fraction)
            }
        }
    }
}

fn bezier(points: [f32; 4], t: f32) -> f32 {
    let [a, b, c]: [f32; 3] = [0, 1, 2].map(|index| lerp(points[index], points[index + 1], t));
    lerp(lerp(a, b, t), lerp(b, c, t), t)
}
