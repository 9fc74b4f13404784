//! Emits selected instructions, with real registers.

use super::assembler::{Assembler, Condition, Jump, Masking};
use super::forms::{self, Form};
use super::frame::Frame;
use super::operand::{General, Length, Memory, Operand, R11, RAX};
use super::registers::Registers;
use super::select::{COMPARISON, LIVE_ROWS, Selected, Shape, Task, Virtual};
use crate::math::Op;
use crate::vector::line::Address;

/// In a masked loop, this points at the mask of the rows that run.
pub(super) const MASK_POINTER: General = R11;

pub(super) struct Body<'a> {
    code: &'a [Selected],
    frame: Frame,
    pub assembler: &'a mut Assembler,
    pub registers: Registers<'a>,
    /// The jumps that give up.
    pub exits: Vec<Jump>,
    /// The entry whose pointer is in `rax`.
    entry: Option<u32>,
    is_masked: bool,
}

impl<'a> Body<'a> {
    pub fn new(code: &'a [Selected], frame: Frame, assembler: &'a mut Assembler) -> Self {
        Self {
            code,
            frame,
            assembler,
            registers: Registers::new(code, frame),
            exits: Vec::new(),
            entry: None,
            is_masked: false,
        }
    }

    pub fn emit(&mut self) {
        for (index, selected) in self.code.iter().enumerate() {
            self.registers.begin(index);
            self.task(index, selected.task, selected.operands());
        }
    }

    fn task(&mut self, index: usize, task: Task, operands: &[Virtual]) {
        match task {
            Task::Is(_) => {}
            Task::Compute(form, Shape::Accumulating, immediate, _) => {
                self.accumulate(index, form, immediate)
            }
            Task::Compute(form, shape, immediate, masking) => {
                self.compute(index, form, shape, immediate, masking)
            }
            Task::Spread => {
                let to = self.result(index);
                self.assembler
                    .plain(forms::MASK_TO_VECTOR, &[to, Operand::Mask(COMPARISON)]);
            }
            Task::LiveRows => self.live_rows(index),
            Task::Load(address) => self.load(index, address),
            Task::Store(address) => self.store(index, address),
            Task::Gather(table) => self.gather(index, table),
            Task::Call(op) => self.call(index, op),
            Task::Guard(guard) => {
                let cell = self.memory(Address::Slot(guard.slot));
                self.assembler.compare_bits(cell, guard.limit.bits());
                self.exits.push(self.assembler.jump_if(Condition::NotBelow));
            }
            Task::GiveUp => {
                if self.frame.length == Length::Zmm {
                    self.assembler
                        .plain(forms::MASK_TEST, &[Operand::Mask(COMPARISON); 2]);
                }
                self.exits.push(self.assembler.jump_if(Condition::NotZero));
            }
            Task::GiveUpFrom(limit) => {
                let sum = self.in_register(operands[0]);
                self.registers.finish(index);
                self.assembler
                    .plain(forms::LANE_TO_GENERAL, &[Operand::General(RAX), sum]);
                self.assembler.compare_bits(Operand::General(RAX), limit);
                self.exits.push(self.assembler.jump_if(Condition::NotBelow));
            }
            Task::Return => self.registers.copy(operands[0], 0, self.assembler),
        }
    }

    fn in_register(&mut self, value: Virtual) -> Operand {
        Operand::Vector(self.registers.in_register(value, self.assembler))
    }

    /// Finishes with the operands, and gives the result's register. If a live operand is evicted
    /// for it, its register still holds it when the instruction runs.
    fn result(&mut self, index: usize) -> Operand {
        self.registers.finish(index);
        let register = self.registers.temporary(self.assembler);
        self.registers.assign(index as Virtual, register);
        Operand::Vector(register)
    }

    fn compute(
        &mut self,
        index: usize,
        form: &Form,
        shape: Shape,
        immediate: Option<u8>,
        masking: Masking,
    ) {
        let values = self.code[index].operands();
        let swaps = shape == Shape::Commutative && !self.registers.is_in_register(values[0]);
        let mut operands = [Operand::Mask(COMPARISON); 4];
        for position in 0..values.len() {
            let value = values[position ^ usize::from(swaps)];
            operands[1 + position] =
                match position + 1 == values.len() && shape != Shape::InRegisters {
                    true => self.registers.anywhere(value),
                    false => self.in_register(value),
                };
        }
        match shape {
            Shape::ToMask | Shape::ToFlags => self.registers.finish(index),
            _ => operands[0] = self.result(index),
        }
        let first = usize::from(shape == Shape::ToFlags);
        self.assembler
            .vector(form, &operands[first..=values.len()], immediate, masking);
    }

    fn accumulate(&mut self, index: usize, form: &Form, immediate: Option<u8>) {
        let values = self.code[index].operands();
        let second = self.in_register(values[1]);
        let to = self
            .registers
            .dying(index)
            .unwrap_or_else(|| self.registers.temporary(self.assembler));
        self.registers.copy(values[0], to, self.assembler);
        let operands = [
            Operand::Vector(to),
            second,
            self.registers.anywhere(values[2]),
        ];
        self.assembler
            .vector(form, &operands, immediate, Masking::All);
        self.registers.finish(index);
        self.registers.assign(index as Virtual, to);
    }

    fn memory(&mut self, address: Address) -> Operand {
        let [first, second, third, _] = self.frame.arguments();
        Operand::Memory(match address {
            Address::Rows { entry, vector } => {
                if self.entry.replace(entry) != Some(entry) {
                    self.assembler
                        .load(RAX, Memory::Based(first, 8 * entry as i32));
                }
                Memory::Indexed(RAX, third, vector as i32 * self.frame.length.bytes())
            }
            Address::Uniform(uniform) => {
                return self.frame.home(super::select::Home::Uniform(uniform));
            }
            Address::Slot(slot) => Memory::Based(first, 4 * slot as i32),
            Address::Output(output) => Memory::Based(second, 4 * output as i32),
            Address::Field(field) => Memory::Based(third, 4 * field as i32),
        })
    }

    fn live_rows(&mut self, index: usize) {
        self.is_masked = true;
        let mask = Operand::Memory(Memory::Indexed(MASK_POINTER, self.frame.arguments()[2], 0));
        if self.frame.length == Length::Zmm {
            let lanes = Operand::Vector(self.registers.temporary(self.assembler));
            self.assembler.plain(forms::LOAD, &[lanes, mask]);
            self.assembler
                .plain(forms::VECTOR_TO_MASK, &[Operand::Mask(LIVE_ROWS), lanes]);
        } else {
            let to = self.result(index);
            self.assembler.plain(forms::LOAD, &[to, mask]);
        }
    }

    fn load(&mut self, index: usize, address: Address) {
        let mask = self.code[index]
            .operands()
            .first()
            .map(|&mask| self.in_register(mask));
        let (from, to) = (self.memory(address), self.result(index));
        match (mask, self.frame.length) {
            (Some(mask), _) => self.assembler.plain(forms::MASKED_LOAD, &[to, mask, from]),
            (None, Length::Xmm) => self.assembler.plain(forms::BROADCAST, &[to, from]),
            _ if self.is_masked => {
                self.assembler
                    .vector(forms::LOAD, &[to, from], None, Masking::Zeroing(LIVE_ROWS))
            }
            _ => self.assembler.plain(forms::LOAD, &[to, from]),
        }
    }

    fn store(&mut self, index: usize, address: Address) {
        let values = self.code[index].operands();
        let from = self.in_register(values[0]);
        let mask = values.get(1).map(|&mask| self.in_register(mask));
        let to = self.memory(address);
        self.registers.finish(index);
        match (mask, self.frame.length) {
            (Some(mask), _) => self.assembler.plain(forms::MASKED_STORE, &[to, mask, from]),
            (None, Length::Xmm) => self.assembler.plain(forms::STORE_LANE, &[to, from]),
            _ if self.is_masked => {
                self.assembler
                    .vector(forms::STORE, &[to, from], None, Masking::Only(LIVE_ROWS))
            }
            _ => self.assembler.plain(forms::STORE, &[to, from]),
        }
    }

    /// A gather's result, indices and mask must be three registers, and it clears the mask.
    fn gather(&mut self, index: usize, table: usize) {
        let indices = self
            .registers
            .in_register(self.code[index].operands()[0], self.assembler);
        let register = self.registers.temporary(self.assembler);
        let (to, from) = (
            Operand::Vector(register),
            Operand::Memory(Memory::Gathered(RAX, indices)),
        );
        self.entry = None;
        self.assembler.set_rax(table);
        // Or it would wait for whatever the register last held.
        self.assembler.plain(forms::XOR, &[to; 3]);
        if self.frame.length == Length::Zmm {
            self.assembler
                .plain(forms::MASK_EQUAL, &[COMPARISON, 0, 0].map(Operand::Mask));
            self.assembler
                .vector(forms::GATHER, &[to, from], None, Masking::Only(COMPARISON));
        } else {
            let mask = Operand::Vector(self.registers.temporary(self.assembler));
            self.assembler.plain(forms::SAME_BITS, &[mask; 3]);
            self.assembler.plain(forms::GATHER, &[to, from, mask]);
        }
        self.registers.finish(index);
        self.registers.assign(index as Virtual, register);
    }

    /// Both conventions pass floats in the first vector registers, and return one in the first.
    fn call(&mut self, index: usize, op: Op) {
        self.registers.evict_all(self.assembler);
        for (&value, register) in self.code[index].operands().iter().zip(0..) {
            self.registers.copy(value, register, self.assembler);
        }
        self.registers.finish(index);
        let symbol = op.symbol().expect("a wide operation has a symbol");
        self.assembler.set_rax(symbol.expose_provenance());
        self.assembler.call_rax();
        self.assembler
            .plain(forms::BROADCAST, &[Operand::Vector(0); 2]);
        self.registers.assign(index as Virtual, 0);
        for (position, &argument) in self.frame.arguments()[..3].iter().enumerate() {
            self.assembler
                .load(argument, Frame::kept_argument(position));
        }
    }
}
