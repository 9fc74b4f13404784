//! A branch-free function, split into what runs once and what runs for each row.

use foldhash::HashMap;

use super::columns::{Binding, Port};
use crate::ir::{Function, Guard, Inst, Place, Reg, Shape};
use crate::math::{Op, Type};
use crate::state::reserved;
use crate::value::cell::Cell;

/// Where an operand comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    Uniform(usize),
    Column(usize),
    /// Each row's number, as the random number generator takes it.
    Row,
    Node(usize),
}

/// A value that all rows share.
#[derive(Clone, Copy)]
pub(super) enum Uniform {
    Constant(Cell),
    Slot(u32),
    /// An operation on earlier uniforms.
    Apply(Op, [usize; 3]),
}

pub(super) struct Node {
    pub op: Op,
    pub operands: [Source; 3],
    /// The column that receives the result.
    pub column: Option<usize>,
}

#[derive(Default)]
pub(super) struct Graph {
    pub uniforms: Vec<Uniform>,
    pub nodes: Vec<Node>,
    /// On the slots that have no column. A column's cells are always plain.
    pub guards: Vec<Guard>,
    pub uses_row: bool,
    /// For each column, the last node that reads it.
    pub last_read: Vec<Option<usize>>,
    pub is_written: Vec<bool>,
    /// Whether a block can run twice, as after an overflow: it does not overwrite its own inputs.
    pub can_redo: bool,
}

impl Graph {
    pub fn new(mut flat: Function, shape: Shape, bindings: &[Binding]) -> Self {
        absorb_cleaning(&mut flat);
        let columns: HashMap<Port, usize> = bindings
            .iter()
            .zip(0..)
            .map(|(binding, column)| (binding.port, column))
            .collect();
        let target = |inst: Inst| -> Option<usize> {
            let port: Port = match inst {
                Inst::Write(Place::Slot(slot), _) => Port::Slot(slot),
                Inst::Output(output, _) => Port::Output(output),
                Inst::Return(_) if shape == Shape::Program => Port::Output(0),
                _ => return None,
            };
            columns.get(&port).copied()
        };
        // An output that has no column needs no work.
        let mut is_needed: Vec<bool> = flat
            .insts
            .iter()
            .map(|&inst| target(inst).is_some())
            .collect();
        for index in (0..flat.insts.len()).rev() {
            if is_needed[index] {
                flat.for_each_operand(index, |reg| is_needed[reg.index()] = true);
            }
        }

        let mut graph: Self = Self {
            guards: flat
                .guards
                .iter()
                .copied()
                .filter(|guard| !columns.contains_key(&Port::Slot(guard.slot)))
                .collect(),
            last_read: vec![None; bindings.len()],
            is_written: vec![false; bindings.len()],
            ..Self::default()
        };
        let mut sources: Vec<Source> = vec![Source::Row; flat.insts.len()];
        for (index, &inst) in flat
            .insts
            .iter()
            .enumerate()
            .filter(|&(index, _)| is_needed[index])
        {
            sources[index] = match inst {
                Inst::Const(cell) => graph.uniform(Uniform::Constant(cell)),
                Inst::Apply(op, operands) => {
                    graph.apply(op, operands.map(|reg| sources[reg.index()]))
                }
                Inst::Read(Place::Slot(reserved::ROW)) => {
                    graph.uses_row = true;
                    Source::Row
                }
                Inst::Read(Place::Slot(slot)) => match columns.get(&Port::Slot(slot)) {
                    Some(&column) => graph.read(column, bindings[column]),
                    None => graph.uniform(Uniform::Slot(slot)),
                },
                Inst::This(output) => match columns
                    .get(&Port::This(output))
                    .or(columns.get(&Port::Output(output)))
                {
                    Some(&column) => Source::Column(column),
                    None => graph.uniform(Uniform::Constant(Cell::ZERO)),
                },
                Inst::Write(_, value) | Inst::Output(_, value) | Inst::Return(value)
                    if let Some(column) = target(inst) =>
                {
                    let is_ready: bool = flat.types[value.index()] == Type::Number
                        || !bindings[column].column.numbers;
                    graph.write(column, sources[value.index()], is_ready)
                }
                _ => unreachable!("{inst:?} is not branch-free"),
            };
        }
        graph.can_redo = graph
            .last_read
            .iter()
            .zip(&graph.is_written)
            .all(|(read, &written)| read.is_none() || !written);
        graph
    }

    fn uniform(&mut self, uniform: Uniform) -> Source {
        self.uniforms.push(uniform);
        Source::Uniform(self.uniforms.len() - 1)
    }

    fn node(&mut self, op: Op, operands: [Source; 3], column: Option<usize>) -> Source {
        for operand in operands {
            if let Source::Column(read) = operand {
                self.last_read[read] = Some(self.nodes.len());
            }
        }
        self.nodes.push(Node {
            op,
            operands,
            column,
        });
        Source::Node(self.nodes.len() - 1)
    }

    fn apply(&mut self, op: Op, operands: [Source; 3]) -> Source {
        match operands {
            [Source::Uniform(a), Source::Uniform(b), Source::Uniform(c)] => {
                self.uniform(Uniform::Apply(op, [a, b, c]))
            }
            _ => self.node(op, operands, None),
        }
    }

    /// Numbers are cleaned at once, which copies them. Cells that may be overwritten are copied
    /// here, since they may still be wanted afterwards.
    fn read(&mut self, column: usize, binding: Binding) -> Source {
        match binding.column.writable && !binding.column.numbers {
            true => self.node(Op::Publish, [Source::Column(column); 3], None),
            false => Source::Column(column),
        }
    }

    /// `is_ready` says that the column can take the value without a conversion.
    fn write(&mut self, column: usize, value: Source, is_ready: bool) -> Source {
        self.is_written[column] = true;
        match value {
            // The node writes straight to the column, if the old contents are done with by then.
            Source::Node(node)
                if is_ready
                    && self.nodes[node].column.is_none()
                    && self.last_read[column] <= Some(node) =>
            {
                self.nodes[node].column = Some(column);
                value
            }
            _ => self.node(
                if is_ready { Op::Publish } else { Op::AsNumber },
                [value; 3],
                Some(column),
            ),
        }
    }
}

/// Spares a pass over a column whose only use is in a product or a quotient. NaN or infinity makes
/// those 0 once they are cleaned, just as the 0 that it stands for would.
fn absorb_cleaning(flat: &mut Function) {
    let mut uses: Vec<usize> = vec![0; flat.insts.len()];
    for index in 0..flat.insts.len() {
        match flat.insts[index] {
            Inst::Apply(op, operands) => operands[..op.arity()]
                .iter()
                .for_each(|reg| uses[reg.index()] += 1),
            _ => flat.for_each_operand(index, |reg| uses[reg.index()] += 1),
        }
    }
    for index in 0..flat.insts.len() {
        let (op, operands): (Op, [Reg; 3]) = match flat.insts[index] {
            Inst::Apply(Op::Multiply | Op::RawMultiply, operands) => (Op::Multiply, operands),
            Inst::Apply(op @ (Op::Divide | Op::DivideUnlessTiny), operands) => (op, operands),
            _ => continue,
        };
        let uncleaned: [Reg; 3] = operands.map(|reg| match flat.insts[reg.index()] {
            // Not `this`, whose column may be overwritten by now.
            Inst::Apply(Op::Clean, [raw, ..])
                if uses[reg.index()] == 1 && flat.insts[raw.index()].slot().is_some() =>
            {
                raw
            }
            _ => reg,
        });
        if uncleaned != operands {
            flat.insts[index] = Inst::Apply(op, uncleaned);
        }
    }
}
