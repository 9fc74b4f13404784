//! Emits selected instructions, with real registers.

use super::assembler::{Assembler, Condition, Jump};
use super::encoding::Masking;
use super::forms::{self, Form};
use super::frame::Frame;
use super::inst::{COMPARISON, Constraint, LIVE_ROWS, MachineInst, Opcode, Virtual};
use super::operand::{Gpr, Length, Memory, Operand, R11, RAX};
use super::registers::Registers;
use crate::backend::symbol::Symbol;
use crate::math::Op;
use crate::vector::lir::Address;

/// In a masked loop, this points at the mask of the rows that run.
pub(super) const MASK_POINTER: Gpr = R11;

pub(super) struct Body<'a> {
    code: &'a [MachineInst],
    frame: Frame,
    pub assembler: &'a mut Assembler,
    pub registers: Registers<'a>,
    /// The jumps that bail out.
    pub exits: Vec<Jump>,
    /// The entry whose pointer is in `rax`.
    entry: Option<u32>,
    is_masked: bool,
}

impl<'a> Body<'a> {
    pub fn new(code: &'a [MachineInst], frame: Frame, assembler: &'a mut Assembler) -> Self {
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
        for (index, inst) in self.code.iter().enumerate() {
            self.registers.begin(index);
            if matches!(inst.opcode, Opcode::Compute(..) | Opcode::Fused(_)) {
                self.registers.load_reused(index, self.assembler);
            }
            self.opcode(index, inst.opcode, inst.operands());
        }
    }

    fn opcode(&mut self, index: usize, opcode: Opcode, operands: &[Virtual]) {
        match opcode {
            Opcode::Invariant(_) | Opcode::Folded(_) => {}
            Opcode::Compute(form, Constraint::Accumulating, immediate, _) => {
                self.accumulate(index, form, immediate)
            }
            Opcode::Compute(form, constraint, immediate, masking) => {
                self.compute(index, form, constraint, immediate, masking)
            }
            Opcode::Fused(forms) => self.fused(index, forms),
            Opcode::MaskToVector => {
                let to = self.result(index);
                self.assembler
                    .unmasked(forms::MASK_TO_VECTOR, &[to, Operand::Mask(COMPARISON)]);
            }
            Opcode::LiveRows => self.live_rows(index),
            Opcode::Load(address) => self.load(index, address),
            Opcode::Store(address) => self.store(index, address),
            Opcode::Gather(table) => self.gather(index, table),
            Opcode::Call(op) => self.call(index, op),
            Opcode::Guard(guard) => {
                let cell = self.memory(Address::Slot(guard.slot));
                self.assembler.compare_bits(cell, guard.limit.bits());
                self.exits.push(self.assembler.jump_if(Condition::NotBelow));
            }
            Opcode::BailOut => {
                if self.frame.length == Length::Zmm {
                    self.assembler
                        .unmasked(forms::MASK_TEST, &[Operand::Mask(COMPARISON); 2]);
                }
                self.exits.push(self.assembler.jump_if(Condition::NotZero));
            }
            Opcode::BailOutFrom(limit) => {
                let sum = self.in_register(operands[0]);
                self.registers.finish(index);
                self.assembler
                    .unmasked(forms::LANE_TO_GPR, &[Operand::Gpr(RAX), sum]);
                self.assembler.compare_bits(Operand::Gpr(RAX), limit);
                self.exits.push(self.assembler.jump_if(Condition::NotBelow));
            }
            Opcode::Return => self.registers.copy(operands[0], 0, self.assembler),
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
        constraint: Constraint,
        immediate: Option<u8>,
        masking: Masking,
    ) {
        let values = self.code[index].operands();
        let column = match self.code[values[values.len() - 1] as usize].opcode {
            Opcode::Folded(address) => Some(address),
            _ => None,
        };
        let swaps = constraint == Constraint::Commutative
            && column.is_none()
            && !self.registers.is_in_register(values[0]);
        let mut operands = [Operand::Mask(COMPARISON); 4];
        for position in 0..values.len() {
            let value = values[position ^ usize::from(swaps)];
            operands[1 + position] =
                match position + 1 == values.len() && constraint != Constraint::InRegisters {
                    true if let Some(address) = column => self.memory(address),
                    true => self.registers.anywhere(value),
                    false => self.in_register(value),
                };
        }
        match constraint {
            Constraint::ToMask | Constraint::ToFlags => self.registers.finish(index),
            _ => operands[0] = self.result(index),
        }
        let first = usize::from(constraint == Constraint::ToFlags);
        self.assembler
            .vector(form, &operands[first..=values.len()], immediate, masking);
    }

    fn accumulate(&mut self, index: usize, form: &Form, immediate: Option<u8>) {
        let values = self.code[index].operands();
        let second = self.in_register(values[1]);
        let to = self
            .registers
            .dying(index, 0)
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

    /// Picks the form that overwrites an operand which is not wanted again, and that reads from
    /// memory an operand which is there.
    fn fused(&mut self, index: usize, forms: &forms::Fused) {
        const ADDEND: usize = 2;
        let (values, registers) = (self.code[index].operands(), &self.registers);
        let is_in_memory = |&position: &usize| !registers.is_in_register(values[position]);
        let dying = (0..3)
            .rev()
            .find_map(|position| Some((position, registers.dying(index, position)?)));
        let first = dying
            .map(|it| it.0)
            .or((0..3).find(is_in_memory))
            .unwrap_or(ADDEND);
        let mut order = [first, (first + 1) % 3, (first + 2) % 3];
        if is_in_memory(&order[1]) {
            order.swap(1, 2);
        }
        let form = forms[order.iter().position(|&it| it == ADDEND).unwrap_or(0)];

        let second = self.in_register(values[order[1]]);
        let to = dying.map_or_else(|| self.registers.temporary(self.assembler), |it| it.1);
        self.registers.copy(values[first], to, self.assembler);
        let third = self.registers.anywhere(values[order[2]]);
        self.assembler
            .unmasked(form, &[Operand::Vector(to), second, third]);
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
                return self
                    .frame
                    .operand(super::inst::MemoryOperand::Uniform(uniform));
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
            self.assembler.unmasked(forms::LOAD, &[lanes, mask]);
            self.assembler
                .unmasked(forms::VECTOR_TO_MASK, &[Operand::Mask(LIVE_ROWS), lanes]);
        } else {
            let to = self.result(index);
            self.assembler.unmasked(forms::LOAD, &[to, mask]);
        }
    }

    fn load(&mut self, index: usize, address: Address) {
        let mask = self.code[index]
            .operands()
            .first()
            .map(|&mask| self.in_register(mask));
        let (from, to) = (self.memory(address), self.result(index));
        match (mask, self.frame.length) {
            (Some(mask), _) => self
                .assembler
                .unmasked(forms::MASKED_LOAD, &[to, mask, from]),
            (None, Length::Xmm) => self.assembler.unmasked(forms::BROADCAST, &[to, from]),
            _ if self.is_masked => {
                self.assembler
                    .vector(forms::LOAD, &[to, from], None, Masking::Zeroing(LIVE_ROWS))
            }
            _ => self.assembler.unmasked(forms::LOAD, &[to, from]),
        }
    }

    fn store(&mut self, index: usize, address: Address) {
        let values = self.code[index].operands();
        let from = self.in_register(values[0]);
        let mask = values.get(1).map(|&mask| self.in_register(mask));
        let to = self.memory(address);
        self.registers.finish(index);
        match (mask, self.frame.length) {
            (Some(mask), _) => self
                .assembler
                .unmasked(forms::MASKED_STORE, &[to, mask, from]),
            (None, Length::Xmm) => self.assembler.unmasked(forms::STORE_LANE, &[to, from]),
            _ if self.is_masked => {
                self.assembler
                    .vector(forms::STORE, &[to, from], None, Masking::Only(LIVE_ROWS))
            }
            _ => self.assembler.unmasked(forms::STORE, &[to, from]),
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
        self.assembler.unmasked(forms::XOR, &[to; 3]);
        if self.frame.length == Length::Zmm {
            self.assembler
                .unmasked(forms::MASK_EQUAL, &[COMPARISON, 0, 0].map(Operand::Mask));
            self.assembler
                .vector(forms::GATHER, &[to, from], None, Masking::Only(COMPARISON));
        } else {
            let mask = Operand::Vector(self.registers.temporary(self.assembler));
            self.assembler.unmasked(forms::SAME_BITS, &[mask; 3]);
            self.assembler.unmasked(forms::GATHER, &[to, from, mask]);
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
        self.assembler.call(Symbol::Math(op));
        self.assembler
            .unmasked(forms::BROADCAST, &[Operand::Vector(0); 2]);
        self.registers.assign(index as Virtual, 0);
        for (position, &argument) in self.frame.arguments()[..3].iter().enumerate() {
            self.assembler
                .load(argument, Frame::saved_argument(position));
        }
    }
}
