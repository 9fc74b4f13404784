//! A schedule as text, for people.

use std::fmt::{self, Write};

use super::{Binding, Place, Schedule, StageKind, Uniform, Work};
use crate::base::text::printable;
use crate::ir::snake_case;
use crate::state::Names;

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Column(column) => write!(f, "c{column}"),
            Self::RowNumbers => write!(f, "row"),
            Self::Scratch(scratch) => write!(f, "s{scratch}"),
            Self::Uniform(uniform) => write!(f, "u{uniform}"),
        }
    }
}

fn list(places: impl Iterator<Item = Place>) -> String {
    let places: Vec<String> = places.map(|place| place.to_string()).collect();
    places.join(", ")
}

impl Schedule {
    pub fn dump(&self, bindings: &[Binding], names: &Names) -> String {
        let mut text = String::new();
        let mut line = |line: String| _ = writeln!(text, "{}", printable(&line));
        line("columns".to_owned());
        for (column, binding) in bindings.iter().enumerate() {
            let kind = if binding.column().numbers {
                "numbers"
            } else {
                "cells"
            };
            line(format!(
                "  c{column}: {kind} for {}",
                binding.port().describe(names)
            ));
        }
        line("once".to_owned());
        for (index, uniform) in self.uniforms.iter().enumerate() {
            let value = match *uniform {
                Uniform::Constant(cell) if cell.float().is_finite() => {
                    format!("{:?}", cell.float())
                }
                Uniform::Constant(cell) => format!("{:#x}", cell.bits()),
                Uniform::Slot(slot) => names.tree.full_name(slot),
                Uniform::Apply(op, operands) => {
                    let operands = operands.into_iter().take(op.arity()).map(Place::Uniform);
                    format!("{} {}", snake_case(&op), list(operands))
                }
                Uniform::Lookup(table, position) => format!("lookup table{table}, u{position}"),
            };
            line(format!("  u{index} = {value}"));
        }
        for stage in &self.stages {
            line(String::from(match stage.kind {
                StageKind::Inline => "one loop",
                StageKind::OutOfLine => "kernels",
                StageKind::BlockCalls => "calls for each block",
                StageKind::RowCalls => "calls for each row",
            }));
            for step in &stage.steps {
                let work = match step.work {
                    Work::Apply(op) => snake_case(&op),
                    Work::Lookup(table) => format!("lookup table{table},"),
                    Work::Call(site) => format!("call {}", self.sites[site as usize].name),
                };
                line(format!(
                    "  {} = {work} {}",
                    step.to,
                    list(step.operands.iter().copied())
                ));
            }
        }
        text
    }
}
