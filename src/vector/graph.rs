//! A branch-free function, split into what runs once and what runs for each row.

use foldhash::HashMap;

use super::binding::{Binding, Port};
use crate::ir::{CallSite, Column, Function, Guard, Inst, Place, Reg, Shape, Table};
use crate::math::{Op, Type};
use crate::state::reserved;
use crate::value::cell::Cell;

/// Where an operand comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operand {
    Uniform(u32),
    Column(u32),
    /// Each row's number, as the random number generator takes it.
    Row,
    Node(usize),
}

/// A value that all rows share. Its operands are earlier uniforms.
#[derive(Clone, Copy)]
pub(crate) enum Uniform {
    Constant(Cell),
    Slot(u32),
    Apply(Op, [u32; 3]),
    Lookup(u32, u32),
}

/// What is computed for each row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Work {
    Apply(Op),
    /// Picks from the table with this index.
    Lookup(u32),
    /// Runs the call site with this index, for the rows in which its last operand is true.
    Call(u32),
}

pub(super) struct Node {
    pub work: Work,
    pub operands: Vec<Operand>,
    pub ty: Type,
}

/// A value that a column receives. Every operand that is a column means its value on entry.
pub(super) struct Write {
    pub column: u32,
    pub value: Operand,
    pub ty: Type,
    /// Whether the column holds numbers, and the value may be something else.
    pub converts: bool,
}

pub(super) struct Graph {
    pub(super) uniforms: Vec<Uniform>,
    pub(super) nodes: Vec<Node>,
    pub(super) writes: Vec<Write>,
    /// On the slots that have no column. A column's cells are always plain.
    pub(super) guards: Vec<Guard>,
    pub(super) columns: Vec<Column>,
    pub(super) tables: Vec<Table>,
    pub(super) sites: Vec<CallSite>,
}

impl Graph {
    /// `flat` is branch-free.
    pub fn new(flat: Function, shape: Shape, bindings: &[Binding]) -> Self {
        let ports = bindings.iter().map(|binding| binding.port());
        let columns: HashMap<Port, u32> = ports.zip(0..).collect();
        let column = |port: Port| columns.get(&port).copied();
        let target = |inst: Inst| match inst {
            Inst::Write(Place::Slot(slot), value) => column(Port::Slot(slot)).zip(Some(value)),
            Inst::Output(output, value) => column(Port::Output(output)).zip(Some(value)),
            Inst::Return(value) if shape == Shape::Program => {
                column(Port::Output(0)).zip(Some(value))
            }
            _ => None,
        };
        // An output that has no column needs no work.
        let has_effect = |&inst: &Inst| target(inst).is_some() || matches!(inst, Inst::Call(_));
        let mut is_needed: Vec<bool> = flat.insts.iter().map(has_effect).collect();
        for index in (0..flat.insts.len()).rev() {
            if is_needed[index] {
                flat.for_each_operand(index, |reg| is_needed[reg.index()] = true);
            }
        }

        let has_no_column = |guard: &Guard| column(Port::Slot(guard.slot)).is_none();
        let mut graph = Self {
            uniforms: Vec::new(),
            nodes: Vec::with_capacity(flat.insts.len()),
            writes: Vec::new(),
            guards: flat.guards.into_iter().filter(has_no_column).collect(),
            columns: bindings.iter().map(|binding| binding.column()).collect(),
            tables: flat.tables,
            sites: flat.sites,
        };
        let mut sources = vec![Operand::Row; flat.insts.len()];
        for index in (0..flat.insts.len()).filter(|&index| is_needed[index]) {
            let (inst, ty) = (flat.insts[index], flat.types[index]);
            let source = |reg: Reg| sources[reg.index()];
            sources[index] = match inst {
                Inst::Const(cell) => graph.uniform(Uniform::Constant(cell)),
                Inst::Apply(op, operands) => graph.apply(op, operands.map(source), ty),
                Inst::Lookup(table, position) => match source(position) {
                    Operand::Uniform(position) => graph.uniform(Uniform::Lookup(table, position)),
                    position => graph.node(Work::Lookup(table), vec![position], ty),
                },
                Inst::Call(site) => {
                    let arguments = graph.sites[site as usize].arguments.iter().copied();
                    graph.node(Work::Call(site), arguments.map(source).collect(), ty)
                }
                Inst::Read(Place::Slot(reserved::ROW)) => Operand::Row,
                Inst::Read(Place::Slot(slot)) => match column(Port::Slot(slot)) {
                    Some(column) => graph.read(column, bindings[column as usize]),
                    None => graph.uniform(Uniform::Slot(slot)),
                },
                Inst::This(output) => {
                    match column(Port::This(output)).or(column(Port::Output(output))) {
                        Some(column) => Operand::Column(column),
                        None => graph.uniform(Uniform::Constant(Cell::ZERO)),
                    }
                }
                _ => {
                    graph.writes.extend(target(inst).map(|(column, value)| {
                        let ty = flat.types[value.index()];
                        Write {
                            column,
                            value: source(value),
                            ty,
                            converts: ty != Type::Number
                                && bindings[column as usize].column().numbers,
                        }
                    }));
                    continue;
                }
            };
        }
        graph
    }

    fn uniform(&mut self, uniform: Uniform) -> Operand {
        self.uniforms.push(uniform);
        Operand::Uniform(self.uniforms.len() as u32 - 1)
    }

    pub(super) fn node(&mut self, work: Work, operands: Vec<Operand>, ty: Type) -> Operand {
        self.nodes.push(Node { work, operands, ty });
        Operand::Node(self.nodes.len() - 1)
    }

    fn apply(&mut self, op: Op, operands: [Operand; 3], ty: Type) -> Operand {
        match operands {
            [
                Operand::Uniform(a),
                Operand::Uniform(b),
                Operand::Uniform(c),
            ] => self.uniform(Uniform::Apply(op, [a, b, c])),
            _ => self.node(Work::Apply(op), operands[..op.arity()].to_vec(), ty),
        }
    }

    /// Numbers are sanitised at once, which copies them. Cells that may be overwritten are copied
    /// here, since another column may still want them afterwards.
    fn read(&mut self, column: u32, binding: Binding) -> Operand {
        match binding.column().writable && !binding.column().numbers {
            true => self.node(
                Work::Apply(Op::Canonicalise),
                vec![Operand::Column(column)],
                Type::Any,
            ),
            false => Operand::Column(column),
        }
    }
}

/// Leaves a column unsanitised if its only use is in a quotient or a product. NaN or infinity makes those
/// 0 once they are sanitised, just as the 0 that it stands for would. A loop does not sanitise products,
/// so they gain only `for_kernels`.
pub(crate) fn absorb_sanitising(flat: &mut Function, for_kernels: bool) {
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
            Inst::Apply(Op::Multiply | Op::RawMultiply, operands) if for_kernels => {
                (Op::Multiply, operands)
            }
            Inst::Apply(op @ (Op::Divide | Op::DivideUnlessTiny), operands) => (op, operands),
            _ => continue,
        };
        let unsanitised: [Reg; 3] = operands.map(|reg| match flat.insts[reg.index()] {
            // Not `this`, whose column may be overwritten by now.
            Inst::Apply(Op::Sanitise, [raw, ..])
                if uses[reg.index()] == 1 && flat.insts[raw.index()].slot().is_some() =>
            {
                raw
            }
            _ => reg,
        });
        if unsanitised != operands {
            flat.insts[index] = Inst::Apply(op, unsanitised);
        }
    }
}
