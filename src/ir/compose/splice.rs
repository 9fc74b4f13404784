//! Copies a resolved source into a function in the making.

use super::{Any, Composer, Number};
use crate::ir::{Function, Inst, Place, Reg};
use crate::math::{Op, Type};
use crate::value::cell::Cell;

/// One source, resolved under its own options as a program.
pub(crate) struct Expression(pub(super) Function);

impl Expression {
    pub fn new(generic: Function) -> Self {
        Self(generic)
    }

    /// How many instructions each use of it adds, at most.
    pub fn size(&self) -> usize {
        self.0.insts.len()
    }

    /// Its numbers, strings and resources.
    pub fn constants(&self) -> impl Iterator<Item = Cell> {
        self.0.insts.iter().filter_map(|inst| match *inst {
            Inst::Const(cell) => Some(cell),
            _ => None,
        })
    }

    /// The slots that it reads, with repeats.
    pub fn reads(&self) -> impl Iterator<Item = u32> {
        self.0.reads()
    }

    /// The slots that it assigns, with repeats.
    pub fn assigns(&self) -> impl Iterator<Item = u32> {
        self.0.assigns()
    }

    /// The most work that it does, if every value fits a cell.
    pub fn work(&self) -> usize {
        usize::try_from(self.0.worst_case).unwrap_or(usize::MAX)
    }

    /// Whether its result is a slot plus something that does not depend on that slot.
    pub fn adds_to(&self, slot: u32) -> bool {
        let inst = |reg: Reg| self.0.insts[reg.index()];
        let Some(&Inst::Return(result)) = self.0.insts.last() else {
            return false;
        };
        let is_term = |reg: &Reg| inst(*reg) == Inst::ReadNumber(Place::Slot(slot));
        let mut sum = result;
        // A long sum is nested to the left.
        while let Inst::Apply(Op::Add, [left, right, _]) = inst(sum) {
            if [left, right].iter().any(is_term) {
                return self.reads().filter(|&read| read == slot).count() == 1;
            }
            sum = left;
        }
        false
    }

    /// The slots to which it assigns nothing but literals, in order.
    pub fn assigned_constants(&self) -> Vec<u32> {
        let is_literal = |reg: Reg| match self.0.insts[reg.index()] {
            Inst::Apply(Op::Negate, [inner, ..]) => {
                matches!(self.0.insts[inner.index()], Inst::Const(_))
            }
            inst => matches!(inst, Inst::Const(_)),
        };
        let mut all = std::collections::BTreeMap::new();
        for inst in &self.0.insts {
            if let Inst::Store(Place::Slot(slot), value) = *inst {
                *all.entry(slot).or_insert(true) &= is_literal(value);
            }
        }
        all.into_iter()
            .filter_map(|(slot, is_literal)| is_literal.then_some(slot))
            .collect()
    }

    pub fn draws(&self) -> bool {
        self.0.draws
    }

    /// A number that its value does not pass, as far as its form shows. `is_unit` tells the slots that
    /// lie between 0 and 1.
    pub fn upper_bound(&self, is_unit: impl Fn(u32) -> bool) -> f32 {
        let (any, mut ranges) = ([f32::MIN, f32::MAX], Vec::<[f32; 2]>::new());
        let around =
            |ends: [f32; 4]| [f32::min, f32::max].map(|pick| ends.into_iter().fold(ends[0], pick));
        for &inst in &self.0.insts {
            let range = match inst {
                Inst::Const(cell) => [cell.number(); 2],
                Inst::Draw => [0.0, 1.0],
                Inst::ReadNumber(Place::Slot(slot)) | Inst::Load(Place::Slot(slot))
                    if is_unit(slot) =>
                {
                    [0.0, 1.0]
                }
                Inst::Apply(op, operands) => {
                    let [[a, b], [c, d], _] = operands.map(|it| ranges[it.index()]);
                    match op {
                        Op::Add => [a + c, b + d],
                        Op::Subtract => [a - d, b - c],
                        Op::Multiply => around([a * c, a * d, b * c, b * d]),
                        Op::Divide | Op::DivideUnlessTiny if c > 0.0 => {
                            around([a / c, a / d, b / c, b / d])
                        }
                        Op::Between | Op::IntegerBetween | Op::Min | Op::Max => {
                            around([a, b, c, d])
                        }
                        _ => any,
                    }
                }
                Inst::Return(value) => return ranges[value.index()][1],
                _ => any,
            };
            ranges.push(if range.iter().all(|it| it.is_finite()) {
                range
            } else {
                any
            });
        }
        f32::MAX
    }

    /// Whether it assigns no variable, calls nothing and draws nothing.
    pub fn is_pure(&self) -> bool {
        self.assigns().next().is_none() && self.0.sites.is_empty() && !self.0.draws
    }

    /// Whether it may make a batch run row by row, and so is best kept apart from other work.
    pub fn is_irregular(&self) -> bool {
        let is_irregular = |inst: &Inst| {
            use Inst::{Boxed, Call, Charge, Index, Length, Loop, Member};
            matches!(
                inst,
                Call(_) | Charge(_) | Loop { .. } | Boxed(_) | Member(..) | Index(..) | Length(_)
            )
        };
        self.0.insts.iter().any(is_irregular)
    }
}

impl Function {
    /// The slots that a generic function reads, with repeats.
    pub fn reads(&self) -> impl Iterator<Item = u32> {
        let is_read = |inst: &&Inst| matches!(inst, Inst::Load(_) | Inst::ReadNumber(_));
        self.insts.iter().filter(is_read).filter_map(|i| i.slot())
    }

    /// The slots that a generic function assigns, with repeats.
    pub fn assigns(&self) -> impl Iterator<Item = u32> {
        let is_store = |inst: &&Inst| matches!(inst, Inst::Store(..));
        self.insts.iter().filter(is_store).filter_map(|i| i.slot())
    }
}

/// Where an expression's numbered things start in the function that takes it.
struct Offsets {
    locals: u32,
    constants: u32,
    tables: u32,
}

impl Composer {
    /// Makes later expressions read this value in place of a slot, such as `reserved::THIS`.
    pub fn answer(&self, slot: u32, value: Number) {
        self.0.borrow_mut().answers.insert(slot, value.reg);
    }

    /// Makes later expressions read the slot itself again.
    pub fn forget_answer(&self, slot: u32) {
        self.0.borrow_mut().answers.remove(&slot);
    }

    pub fn number(&self, expression: &Expression) -> Number<'_> {
        self.evaluate(expression).number()
    }

    /// Evaluates an expression here, with its effects and with temporaries of its own.
    pub fn evaluate(&self, Expression(source): &Expression) -> Any<'_> {
        let offsets = self.make_room(source);
        let stream = source.draws.then(|| self.stream()).flatten();
        let mut map = vec![Reg(0); source.insts.len()];
        let mut result = None;
        // The ends of the conditionals that are decided, and of whose arms only one is copied.
        let (mut decided, mut resume) = (Vec::new(), 0);
        for (index, (&original, &ty)) in source.insts.iter().zip(&source.types).enumerate() {
            if index < resume {
                continue;
            }
            let mut inst = offsets.shift(original);
            inst.operands_mut().for_each(|reg| *reg = map[reg.index()]);
            map[index] = match inst {
                Inst::If {
                    condition,
                    otherwise,
                } if let Some(known) = self.known(condition) => {
                    decided.push(source.end_of(index));
                    if known != Cell::TRUE {
                        resume = otherwise as usize + 1;
                    }
                    continue;
                }
                Inst::Else { value, .. } | Inst::EndIf { value }
                    if let Some(end) = decided.pop_if(|end| *end == source.end_of(index)) =>
                {
                    (map[end], resume) = (value.unwrap_or_default(), end + 1);
                    continue;
                }
                Inst::Apply(op, operands) => self.apply(op, &operands),
                Inst::Inspect(op, operands) => self.inspect(op, operands),
                Inst::Load(Place::Slot(slot)) | Inst::ReadNumber(Place::Slot(slot))
                    if let Some(answer) = self.answer_for(slot) =>
                {
                    answer
                }
                Inst::Draw if let Some((key, count)) = stream => self.draw_from(key, count),
                Inst::Call(site) => {
                    let mut site = source.sites[site as usize].clone();
                    (site.arguments.iter_mut()).for_each(|reg| *reg = map[reg.index()]);
                    let index = self.0.borrow().function.sites.len() as u32;
                    self.0.borrow_mut().function.sites.push(site);
                    self.push(Inst::Call(index), ty)
                }
                // The whole function is metered afresh, for which each loop needs its charge.
                Inst::Charge(_) => continue,
                Inst::Loop { .. } => {
                    let reg = self.push(inst, ty);
                    self.push(Inst::Charge(0), Type::Any);
                    reg
                }
                Inst::Return(value) => *result.insert(value),
                _ => self.push(inst, ty),
            };
        }
        self.0.borrow_mut().function.draws |= source.draws && stream.is_none();
        self.0.borrow_mut().function.source_bytes += source.source_bytes;
        result.map_or_else(|| self.constant(0.0).any(), |reg| Any::new(self, reg))
    }

    /// Like `apply`, for operands that may be too large for a cell.
    pub(super) fn inspect(&self, op: Op, operands: [Reg; 2]) -> Reg {
        let is_plain = |&reg: &Reg| self.ty(reg) != Type::Any || self.known(reg).is_some();
        match op {
            Op::ZeroIfMissing if self.ty(operands[0]) != Type::Any => operands[0],
            _ if operands.iter().all(is_plain) => self.apply(op, &operands),
            _ => self.push(Inst::Inspect(op, operands), op.result()),
        }
    }

    fn answer_for(&self, slot: u32) -> Option<Reg> {
        self.0.borrow().answers.get(&slot).copied()
    }

    fn make_room(&self, source: &Function) -> Offsets {
        let draft = &mut *self.0.borrow_mut();
        let offsets = Offsets {
            locals: draft.temporaries.len() as u32,
            constants: draft.function.constants.len() as u32,
            tables: draft.function.tables.len() as u32,
        };
        draft
            .function
            .constants
            .extend_from_slice(&source.constants);
        draft.function.tables.extend_from_slice(&source.tables);
        (draft.function.stand_ins).extend_from_slice(&source.stand_ins);
        if let Some(names) = &source.temporaries {
            for local in 0..source.locals {
                let parent = names.parent(local).map(|parent| parent + offsets.locals);
                draft.temporaries.add(parent, names.name(local));
            }
        }
        offsets
    }

    /// A key of one expression's own, and the local that counts its draws.
    fn stream(&self) -> Option<(Reg, Place)> {
        let (key, stream) = self.next_stream()?;
        let count = Place::Local(self.0.borrow_mut().temporaries.add(None, "<draws>"));
        let none = self.push(Inst::Const(Cell::ZERO), Type::Bits);
        self.push(Inst::Write(count, none), Type::Any);
        Some((self.apply(Op::Mix, &[key, stream]), count))
    }

    fn draw_from(&self, key: Reg, count: Place) -> Reg {
        let so_far = self.push(Inst::Read(count), Type::Bits);
        let next = self.apply(Op::Increment, &[so_far]);
        self.push(Inst::Write(count, next), Type::Any);
        self.apply(Op::Unit, &[key, so_far])
    }
}

impl Offsets {
    fn shift(&self, mut inst: Inst) -> Inst {
        match &mut inst {
            Inst::Read(Place::Local(local))
            | Inst::ReadNumber(Place::Local(local))
            | Inst::Write(Place::Local(local), _)
            | Inst::Load(Place::Local(local))
            | Inst::Store(Place::Local(local), _)
            | Inst::Enclose(Place::Local(local)) => *local += self.locals,
            Inst::Boxed(constant) | Inst::Member(_, constant) => *constant += self.constants,
            Inst::Lookup(table, _) => *table += self.tables,
            _ => {}
        }
        inst
    }
}
