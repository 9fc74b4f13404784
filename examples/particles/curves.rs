//! An effect's curves: variables that follow a spline.

use molang_jit::{Cell, Slot};

use crate::host::Result;
use crate::host::json::Node;
use crate::host::sources::Sources;
use crate::host::spline::{catmull_rom, lerp};
use crate::host::stage::Stage;
use crate::host::table::{Field, Table};

/// Each curve has a stage of its own, so that it can read those before it.
pub struct Curve {
    stage: Stage,
    kind: Kind,
    input: Field,
    range: Field,
    nodes: Vec<Field>,
    variable: usize,
}

#[derive(Clone, Copy)]
enum Kind {
    Linear,
    Bezier,
    CatmullRom,
}

impl Curve {
    /// Compiles an effect's curves, if the stages compiled so far read any of them.
    pub fn compile_all(curves: &Node, table: &mut Table) -> Result<Vec<Self>> {
        let mut named: Vec<(Slot, Node)> = Vec::new();
        for (name, curve) in curves.members()? {
            named.push((
                table
                    .engine
                    .slot(name)
                    .map_err(|error| curve.error(error))?,
                curve,
            ));
        }
        if named
            .iter()
            .all(|&(slot, _)| table.find_variable(slot).is_none())
        {
            named.clear();
        }
        named
            .iter()
            .map(|(slot, curve)| Self::compile(*slot, curve, table))
            .collect()
    }

    fn compile(slot: Slot, curve: &Node, table: &mut Table) -> Result<Self> {
        let kind: Node = curve.require("type")?;
        let (kind, counts, wanted) = match kind.value.as_str() {
            Some("linear") => (Kind::Linear, 1..=usize::MAX, "at least one node"),
            Some("bezier") => (Kind::Bezier, 4..=4, "four nodes"),
            Some("catmull_rom") => (Kind::CatmullRom, 4..=usize::MAX, "at least four nodes"),
            _ => return Err(kind.error("this example knows linear, bezier and catmull_rom curves")),
        };
        let mut sources: Sources = Sources::default();
        let input: Field = sources.field(&curve.get("input")?, 0.0)?;
        let range: Field = sources.field(&curve.get("horizontal_range")?, 1.0)?;
        let nodes: Vec<Field> = curve
            .require("nodes")?
            .each(|node| sources.field(node, 0.0))?;
        if !counts.contains(&nodes.len()) {
            return Err(curve.error(format_args!("expected {wanted}")));
        }
        let stage: Stage = Stage::compile(sources, table)?;
        let variable: usize = table.variable(slot, true);
        Ok(Self {
            stage,
            kind,
            input,
            range,
            nodes,
            variable,
        })
    }

    /// Sets the curve's variable on every row.
    pub fn run(&mut self, table: &mut Table) -> Result<()> {
        self.stage.run(table, None)?;
        for (row, cell) in table.variables[self.variable].cells.iter_mut().enumerate() {
            let get = |field: Field| table.outputs.get(field, row);
            let along: f32 = match get(self.range) {
                0.0 => 0.0,
                range => (get(self.input) / range).clamp(0.0, 1.0),
            };
            *cell = Cell::from(self.sample(along, |index| get(self.nodes[index])));
        }
        Ok(())
    }

    fn sample(&self, along: f32, node: impl Fn(usize) -> f32) -> f32 {
        let last: usize = self.nodes.len() - 1;
        let segment = |segments: usize| -> (usize, f32) {
            let scaled: f32 = along * segments as f32;
            let index: usize = (scaled as usize).min(segments.saturating_sub(1));
            (index, scaled - index as f32)
        };
        match self.kind {
            Kind::Linear => {
                let (index, fraction): (usize, f32) = segment(last);
                lerp(node(index), node(last.min(index + 1)), fraction)
            }
            Kind::Bezier => {
                let [a, b, c]: [f32; 3] =
                    [0, 1, 2].map(|index| lerp(node(index), node(index + 1), along));
                lerp(lerp(a, b, along), lerp(b, c, along), along)
            }
            // The first node and the last only give the slopes at the ends.
            Kind::CatmullRom => {
                let (index, fraction): (usize, f32) = segment(last - 2);
                catmull_rom([0, 1, 2, 3].map(|offset| node(index + offset)), fraction)
            }
        }
    }
}
