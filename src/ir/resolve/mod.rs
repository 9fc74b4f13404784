//! From syntax to a generic function: names become slots, and every conversion is spelled out.

mod builtins;
mod calls;
mod elements;
mod flow;
mod names;
mod operators;

use super::builder::type_of;
use super::{Definitions, Form, Function, Inst, Place, Reg, budget, copies, verify};
use crate::base::dialect::Rules;
use crate::base::error::Error;
use crate::base::limits::Limits;
use crate::ir::options::Options;
use crate::math::{Op, Type};
use crate::state::{Draft, Numbering, Registry, Tree};
use crate::syntax::reference::Reference;
use crate::syntax::tree::{Expr, Kind, Statements};
use crate::value::Value;
use crate::value::cell::Cell;
use flow::{Label, LoopLabels};

/// What a function gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    /// One value of any kind.
    Program,
    /// A value for each source, in place of the number that is its `this`.
    Group,
}

/// What an expression's value is needed as. Knowing it early spares loading a whole struct that is
/// only going to be read as 0.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Want {
    Number,
    Boolean,
    /// Any cell, perhaps missing.
    Any,
    Nothing,
}

#[derive(Clone, Copy)]
struct Typed {
    reg: Reg,
    ty: Type,
    /// Its value, if it is constant as written: literals, and `+ - * / !` and math on them.
    literal: Option<f32>,
}

impl Typed {
    /// The same value, no longer counting as constant as written.
    fn computed(self) -> Self {
        Self {
            literal: None,
            ..self
        }
    }
}

struct Resolver<'a> {
    names: Draft<'a>,
    limits: &'a Limits,
    definitions: &'a Definitions,
    options: &'a Options,
    rules: Rules,
    function: Function,
    /// Blocks that turned out to have no exit.
    unused: Vec<Reg>,
    temporaries: Tree,
    /// The index of the group's current output.
    output: Option<u32>,
    /// Where `return` goes, and the local that takes its value.
    finish: Label,
    result: Option<Place>,
    loops: Vec<LoopLabels>,
    /// To the right of `->`, the entity on its left.
    entity: Option<Reg>,
}

/// Resolves the sources of one program or group. On failure, the engine gains no name, and
/// `locate` gets the error with the index of the faulty source.
pub(crate) fn resolve(
    trees: &[Statements],
    shape: Shape,
    options: &Options,
    registry: &Registry,
    definitions: &Definitions,
    locate: impl Fn(usize, Error) -> Error,
) -> Result<Function, Error> {
    let mut resolver = Resolver {
        names: Draft::new(registry),
        limits: &registry.limits,
        definitions,
        options,
        rules: options.rules(),
        function: Function::default(),
        unused: Vec::new(),
        temporaries: Tree::default(),
        output: None,
        finish: Label::default(),
        result: None,
        loops: Vec::new(),
        entity: None,
    };
    resolver.effect(Inst::Charge(0));
    let mut result = None;
    for (index, tree) in trees.iter().enumerate() {
        resolver.output = (shape == Shape::Group).then_some(index as u32);
        resolver.temporaries.forget_roots();
        resolver.function.source_bytes += tree.list.last().map_or(0, |last| last.span.end);
        let value = resolver
            .source(tree)
            .map_err(|error| locate(index, error))?;
        match resolver.output {
            Some(output) => drop(resolver.effect(Inst::Output(output, value.reg))),
            None => result = Some(value),
        }
    }
    resolver.finish(result, registry)
}

/// Puts the engine's slots and cells in place of a draft's.
fn renumber(function: &mut Function, numbering: &Numbering) {
    for (inst, ty) in function.insts.iter_mut().zip(&function.types) {
        if let (Inst::Const(cell), Type::String | Type::Resource) = (&mut *inst, ty) {
            *cell = numbering.cell(*cell);
        } else if let Some(Place::Slot(slot)) = inst.place_mut() {
            *slot = numbering.slot(*slot);
        }
    }
    for slot in &mut function.stand_ins {
        *slot = numbering.slot(*slot);
    }
}

impl Resolver<'_> {
    fn finish(mut self, result: Option<Typed>, registry: &Registry) -> Result<Function, Error> {
        let result = result.unwrap_or_else(|| self.constant(Cell::ZERO));
        self.effect(Inst::Return(result.reg));
        let mut function = self.function;
        function.locals = self.temporaries.len() as u32;
        function.temporaries = (function.locals > 0).then(|| Box::new(self.temporaries));
        function.unbound_calls.sort_unstable();
        function.unbound_calls.dedup();
        let numbering = match self.options.has_collected_strings {
            true => self.names.commit_to_heap(),
            false => self.names.commit(),
        };
        renumber(&mut function, &numbering?);
        copies::reserve_members(&mut function, registry);

        let mut keep = vec![true; function.insts.len()];
        for block in self.unused {
            keep[block.index()] = false;
        }
        budget::meter(&mut function, self.limits.work, &mut keep);
        function.retain(&keep);
        verify(&function, Form::Generic);
        Ok(function)
    }

    /// Each arm is one call, which keeps this frame small on the way down a deep tree.
    fn expr(&mut self, expr: &Expr, want: Want) -> Result<Typed, Error> {
        let value = match &expr.kind {
            Kind::Number(number) => Ok(self.literal(Cell::from_float(*number))),
            Kind::String(text) => self.string(text),
            Kind::This => Ok(self.this()),
            Kind::Name(_) | Kind::Call(..) | Kind::Member(..) => self.access(expr, want),
            Kind::Index(array, index) => self.index(array, index),
            Kind::Arrow(entity, body) => self.arrow(entity, body, want),
            Kind::Unary(operator, operand) => self.unary(*operator, operand),
            Kind::Chain(first, rest) => self.chain(first, rest, want),
            Kind::Conditional(condition, then, otherwise) => {
                self.conditional(condition, then, otherwise.as_deref(), want)
            }
            Kind::Assign(target, value) => self.assign(target, value),
            Kind::Parentheses(inner) => self.expr(inner, want),
            Kind::Block(statements) => self.statements(&statements.list),
            Kind::Loop(count, body) => self.counted_loop(count, body),
            Kind::ForEach(item, array, body) => self.for_each(item, array, body),
            Kind::Break => Ok(self.leave_loop(|labels| &mut labels.whole)),
            Kind::Continue => Ok(self.leave_loop(|labels| &mut labels.pass)),
            Kind::Return(value) => self.early_return(value),
        };
        match value {
            Ok(value) => Ok(self.convert(value, want)),
            Err(error) if error.diagnostic().span().is_none() => Err(error.at(expr.span.clone())),
            Err(error) => Err(error),
        }
    }

    /// A name, a call, or a member of either or of an element.
    fn access(&mut self, expr: &Expr, want: Want) -> Result<Typed, Error> {
        match (Reference::of(expr), &expr.kind) {
            (Some(reference), _) => self.reference(&reference, want),
            (None, Kind::Member(base, members)) => {
                let base = self.expr(base, Want::Any)?;
                Ok(self.members(base, members))
            }
            (None, _) => Ok(self.constant(Cell::UNSET)),
        }
    }

    /// An expression as a value to keep or hand on: what is missing becomes 0.
    fn settled(&mut self, expr: &Expr) -> Result<Typed, Error> {
        let value = self.expr(expr, Want::Any)?;
        Ok(match value.ty {
            Type::Any => self.inspect(Op::ZeroIfMissing, &[value]),
            _ => value,
        })
    }

    fn convert(&mut self, value: Typed, want: Want) -> Typed {
        match (value.ty, want) {
            (Type::Boolean, Want::Number | Want::Any) => self.apply(Op::ZeroOrOne, &[value]),
            (Type::Number, Want::Boolean) => self.apply(Op::NonZero, &[value]),
            (Type::Number, _) | (Type::Boolean, _) | (_, Want::Any | Want::Nothing) => value,
            (_, Want::Number) => self.apply(Op::AsNumber, &[value]),
            (_, Want::Boolean) => self.inspect(Op::Truthy, &[value]),
        }
    }

    fn push(&mut self, inst: Inst, ty: Type) -> Typed {
        Typed {
            reg: self.function.push(inst, ty),
            ty,
            literal: None,
        }
    }

    fn effect(&mut self, inst: Inst) -> Reg {
        self.function.push(inst, Type::Any)
    }

    fn constant(&mut self, cell: Cell) -> Typed {
        self.push(Inst::Const(cell), type_of(cell))
    }

    fn literal(&mut self, cell: Cell) -> Typed {
        Typed {
            literal: Some(cell.float()),
            ..self.constant(cell)
        }
    }

    fn string(&mut self, text: &str) -> Result<Typed, Error> {
        let cell = self.names.cell(&Value::from(text))?.unwrap_or(Cell::UNSET);
        Ok(self.literal(cell))
    }

    /// A constant of any kind.
    fn value(&mut self, value: &Value) -> Result<Typed, Error> {
        Ok(match self.names.cell(value)? {
            Some(cell) => self.constant(cell),
            None => {
                let index = self.keep_constant(value.clone());
                self.push(Inst::Boxed(index), Type::Any)
            }
        })
    }

    fn keep_constant(&mut self, value: Value) -> u32 {
        self.function.constants.push(value);
        self.function.constants.len() as u32 - 1
    }

    fn apply(&mut self, op: Op, operands: &[Typed]) -> Typed {
        let operand = |index: usize| -> &Typed { operands.get(index).unwrap_or(&operands[0]) };
        let literal = match [0, 1, 2].map(|index| operand(index).literal) {
            [Some(a), Some(b), Some(c)] => Some(op.apply([a, b, c])),
            _ => None,
        };
        let ty = match op {
            Op::Select => operand(1).ty.join(operand(2).ty),
            _ => op.result(),
        };
        let inst = Inst::Apply(op, [0, 1, 2].map(|index| operand(index).reg));
        Typed {
            literal,
            ..self.push(inst, ty)
        }
    }

    /// Like `apply`, for one or two operands that may be too large for a cell.
    fn inspect(&mut self, op: Op, operands: &[Typed]) -> Typed {
        if operands.iter().all(|operand| operand.ty != Type::Any) {
            return self.apply(op, operands);
        }
        let regs = [operands[0].reg, operands[operands.len() - 1].reg];
        self.push(Inst::Inspect(op, regs), op.result())
    }

    /// A local that no source can name.
    fn hidden_local(&mut self, purpose: &str) -> Place {
        Place::Local(self.temporaries.add(None, purpose))
    }
}
