//! Builds one generic function out of arithmetic and sources that are already resolved.
//!
//! This is how a player compiles a whole file: its own formulas and the pack's expressions become
//! one function, which then takes the same way to every back end as any source does.

mod assignments;
mod recurrence;
mod splice;
mod temporaries;
mod values;

use std::cell::RefCell;

use foldhash::HashMap;

use super::builder::type_of;
use super::{Function, Inst, Place, Reg, Table, budget};
use crate::base::limits::Limits;
use crate::math::{Op, Type};
use crate::state::Tree;
use crate::value::cell::Cell;

pub(crate) use recurrence::{Recurrence, StepSlots};
pub(crate) use splice::Expression;
pub(crate) use values::{Any, Local, Number, Operand, Truth};

/// A function in the making. Values borrow it, so that they can have operators.
///
/// A value made inside [`when`](Self::when) or an arm of [`choose`](Self::choose) must not be used
/// outside it, and none outlives [`finish`](Self::finish). Slots carry values past both.
#[derive(Default)]
pub(crate) struct Composer(RefCell<Draft>);

#[derive(Default)]
struct Draft {
    function: Function,
    temporaries: Tree,
    /// The number of each table, by its bits, so that equal look-ups are shared.
    tables: HashMap<Vec<u32>, u32>,
    /// What expressions read in place of these slots.
    answers: HashMap<u32, Reg>,
    /// The key of the random numbers, if they do not come from the context.
    key: Option<Reg>,
    /// How many streams have been split from that key.
    streams: u32,
}

impl Composer {
    /// How many instructions there are so far.
    pub fn size(&self) -> usize {
        self.0.borrow().function.insts.len()
    }

    pub fn constant(&self, number: f32) -> Number<'_> {
        number.into_number(self)
    }

    pub fn constant_cell(&self, cell: Cell) -> Any<'_> {
        Any::new(self, self.push(Inst::Const(cell), type_of(cell)))
    }

    pub fn constant_truth(&self, holds: bool) -> Truth<'_> {
        let mask = if holds { Cell::TRUE } else { Cell::FALSE };
        Truth::new(self, self.push(Inst::Const(mask), Type::Boolean))
    }

    /// A slot as a number, which is 0 for anything else.
    pub fn get(&self, slot: u32) -> Number<'_> {
        let read = Inst::ReadNumber(Place::Slot(slot));
        Number::new(self, self.push(read, Type::Number))
    }

    pub fn get_any(&self, slot: u32) -> Any<'_> {
        Any::new(self, self.push(Inst::Load(Place::Slot(slot)), Type::Any))
    }

    /// Assigns a slot that is no member of a struct.
    pub fn set<'c>(&'c self, slot: u32, value: impl Operand<'c>) {
        self.set_any(slot, value.into_number(self).any());
    }

    pub fn set_any(&self, slot: u32, value: Any) {
        self.push(Inst::Store(Place::Slot(slot), value.reg), Type::Any);
    }

    pub fn local<'c>(&'c self, initial: Number<'c>) -> Local<'c> {
        let place = Place::Local(self.0.borrow_mut().temporaries.add(None, "<local>"));
        let local = Local {
            composer: self,
            place,
        };
        local.set(initial);
        local
    }

    /// Any operation on numbers that gives a number.
    pub fn math<'c>(&'c self, op: Op, operands: &[Number<'c>]) -> Number<'c> {
        let reg = |index: usize| operands.get(index).unwrap_or(&operands[0]).reg;
        Number::new(self, self.apply(op, &[reg(0), reg(1), reg(2)]))
    }

    /// The element at an index, which is truncated and clamped to the table.
    pub fn lookup<'c>(&'c self, table: &[f32], index: Number<'c>) -> Number<'c> {
        let first = table.first().copied().unwrap_or(0.0);
        if table.iter().all(|&element| element == first) {
            return self.constant(first);
        }
        if let Some(index) = index.known() {
            return self.constant(table[(index as usize).min(table.len() - 1)]);
        }
        let number = {
            let Draft {
                function, tables, ..
            } = &mut *self.0.borrow_mut();
            let bits = table.iter().map(|element| element.to_bits()).collect();
            *tables.entry(bits).or_insert_with(|| {
                function.tables.push(Table::new(table.iter().copied()));
                function.tables.len() as u32 - 1
            })
        };
        Number::new(
            self,
            self.push(Inst::Lookup(number, index.reg), Type::Number),
        )
    }

    /// Runs `then`, with its assignments and calls, only where the condition holds.
    pub fn when(&self, condition: Truth, then: impl FnOnce()) {
        match condition.known() {
            Some(true) => then(),
            Some(false) => {}
            None => {
                self.open(condition);
                then();
                self.otherwise(None);
                self.push(Inst::EndIf { value: None }, Type::Any);
            }
        }
    }

    /// The value of one arm, with the effects of that arm alone.
    pub fn choose<'c>(
        &'c self,
        condition: Truth<'c>,
        then: impl FnOnce() -> Number<'c>,
        otherwise: impl FnOnce() -> Number<'c>,
    ) -> Number<'c> {
        match condition.known() {
            Some(true) => then(),
            Some(false) => otherwise(),
            None => {
                self.open(condition);
                self.otherwise(Some(then().reg));
                let value = Some(otherwise().reg);
                Number::new(self, self.push(Inst::EndIf { value }, Type::Number))
            }
        }
    }

    /// Makes all later draws, those of expressions too, depend on these numbers and on their own
    /// place in the function, and not on the context's seed, run and row.
    pub fn seed<'c>(&'c self, words: &[Number<'c>]) {
        let start = self.push(Inst::Const(Cell::ZERO), Type::Bits);
        let key = words.iter().fold(start, |key, word| {
            // The optimiser may change the sign of a zero, which a hash would notice.
            self.apply(
                Op::Mix,
                &[key, self.apply(Op::CanonicaliseNumber, &[word.reg])],
            )
        });
        self.0.borrow_mut().key = Some(key);
    }

    /// Makes later draws count their place from here, whatever the function has drawn before.
    pub fn restart_streams(&self) {
        self.0.borrow_mut().streams = 0;
    }

    /// A random number in [0, 1).
    pub fn draw(&self) -> Number<'_> {
        let reg = match self.next_stream() {
            Some((key, stream)) => self.apply(Op::Unit, &[key, stream]),
            None => {
                self.0.borrow_mut().function.draws = true;
                self.push(Inst::Draw, Type::Number)
            }
        };
        Number::new(self, reg)
    }

    /// Gives the function, and starts an empty one.
    pub fn finish(&self, limits: &Limits) -> Function {
        self.push(Inst::Return(self.constant(0.0).reg), Type::Any);
        let Draft {
            mut function,
            temporaries,
            ..
        } = self.0.take();
        function.locals = temporaries.len() as u32;
        function.temporaries = (function.locals > 0).then(|| Box::new(temporaries));
        let mut keep = vec![true; function.insts.len()];
        budget::meter(&mut function, limits.work, &mut keep);
        function.retain(&keep);
        function
    }

    /// The key given to `seed`, and a word that no other draw mixes into it.
    fn next_stream(&self) -> Option<(Reg, Reg)> {
        let (key, stream) = {
            let draft = &mut *self.0.borrow_mut();
            draft.streams += 1;
            (draft.key?, Cell::from_bits(draft.streams))
        };
        Some((key, self.push(Inst::Const(stream), Type::Bits)))
    }

    fn open(&self, condition: Truth) {
        let (condition, otherwise) = (condition.reg, 0);
        let inst = Inst::If {
            condition,
            otherwise,
        };
        self.push(inst, Type::Any);
    }

    fn otherwise(&self, value: Option<Reg>) {
        self.push(Inst::Else { value, end: 0 }, Type::Any);
    }

    fn push(&self, inst: Inst, ty: Type) -> Reg {
        let function = &mut self.0.borrow_mut().function;
        if function.insts.is_empty() {
            function.push(Inst::Charge(0), Type::Any);
        }
        function.push(inst, ty)
    }

    fn ty(&self, reg: Reg) -> Type {
        self.0.borrow().function.types[reg.index()]
    }

    fn known(&self, reg: Reg) -> Option<Cell> {
        match self.0.borrow().function.insts[reg.index()] {
            Inst::Const(cell) => Some(cell),
            _ => None,
        }
    }

    /// Folds what it can, so that the caller learns early which of its formulas it can leave out.
    fn apply(&self, op: Op, operands: &[Reg]) -> Reg {
        let [a, b, c] = [0, 1, 2].map(|index| *operands.get(index).unwrap_or(&operands[0]));
        let known = [a, b, c].map(|reg| self.known(reg));
        let floats = known.map(|cell| cell.map(Cell::float));
        match (op, floats) {
            (Op::Select, _) if known[0] == Some(Cell::TRUE) || b == c => b,
            (Op::Select, [Some(_), ..]) => c,
            (Op::Select, _) => self.push(Inst::Apply(op, [a, b, c]), self.ty(b).join(self.ty(c))),
            (_, [Some(a), Some(b), Some(c)]) => {
                let cell = Cell::from_float(op.apply([a, b, c]));
                match op.result() {
                    Type::Any => self.push(Inst::Const(cell), type_of(cell)),
                    ty => self.push(Inst::Const(cell), ty),
                }
            }
            // Every number is finite, so a product with 0 is 0.
            (Op::Multiply | Op::RawMultiply, [Some(0.0), ..] | [_, Some(1.0), _]) => a,
            (Op::Multiply | Op::RawMultiply, [Some(1.0), ..] | [_, Some(0.0), _]) => b,
            (Op::Add | Op::RawAdd | Op::Subtract | Op::RawSubtract, [_, Some(0.0), _]) => a,
            (Op::Add | Op::RawAdd, [Some(0.0), ..]) => b,
            (Op::And | Op::Or, [Some(_), ..] | [_, Some(_), _]) => {
                let (constant, other) = if known[0].is_some() { (a, b) } else { (b, a) };
                let decides = (self.known(constant) == Some(Cell::TRUE)) == (op == Op::Or);
                if decides { constant } else { other }
            }
            _ => self.push(Inst::Apply(op, [a, b, c]), op.result()),
        }
    }
}
