//! Register allocation for one basic block. When registers run out, the value that is wanted
//! furthest ahead goes to memory.

use super::assembler::Assembler;
use super::forms;
use super::frame::Frame;
use super::inst::{MachineInst, Opcode, Virtual};
use super::operand::Operand;

const NEVER: u32 = u32::MAX;

/// A value that is wanted again within this many instructions is worth a register.
const SOON: u32 = 2;

#[derive(Clone, Copy)]
struct Location {
    register: Option<u8>,
    /// Where it can be read, if it is invariant or has been spilled.
    memory: Option<Operand>,
    spill_slot: Option<u32>,
    next_use: u32,
}

/// What a function turned out to need of its frame.
pub(super) struct Needs {
    /// The vector registers that it changes.
    pub touched: u32,
    pub spill_slots: u32,
}

pub(super) struct Registers<'a> {
    code: &'a [MachineInst],
    frame: Frame,
    values: Vec<Location>,
    /// For each operand of each instruction, the next instruction that uses the same value.
    later_uses: Vec<[u32; 3]>,
    holders: [Virtual; 32],
    // Sets of registers.
    free: u32,
    /// Those that hold one value for a whole loop.
    pinned: u32,
    /// Those that the current instruction needs.
    locked: u32,
    /// Those whose value is in memory too.
    backed: u32,
    all: u32,
    touched: u32,
    free_slots: Vec<u32>,
    /// The spill slots that the current instruction reads for the last time. A spill for its result comes
    /// before it, and so must not take one.
    dying_slots: Vec<u32>,
    spill_slots: u32,
}

impl<'a> Registers<'a> {
    pub fn new(code: &'a [MachineInst], frame: Frame) -> Self {
        let location = |inst: &MachineInst| Location {
            register: None,
            memory: match inst.opcode {
                Opcode::Invariant(source) => Some(frame.operand(source)),
                _ => None,
            },
            spill_slot: None,
            next_use: NEVER,
        };
        let mut values: Vec<Location> = code.iter().map(location).collect();
        let mut later_uses = vec![[NEVER; 3]; code.len()];
        for (index, inst) in code.iter().enumerate().rev() {
            for (later, &operand) in later_uses[index].iter_mut().zip(inst.operands()) {
                *later = values[operand as usize].next_use;
            }
            for &operand in inst.operands() {
                values[operand as usize].next_use = index as u32;
            }
        }
        let all = u32::MAX >> (32 - frame.length.registers());
        Self {
            code,
            frame,
            values,
            later_uses,
            holders: [0; 32],
            free: all,
            pinned: 0,
            locked: 0,
            backed: 0,
            all,
            touched: 0,
            free_slots: Vec::new(),
            dying_slots: Vec::new(),
            spill_slots: 0,
        }
    }

    /// Ahead of a loop, loads the most used constants and uniforms into registers that it can spare.
    pub fn pin(&mut self, spare: usize, assembler: &mut Assembler) {
        let mut uses = vec![0_u32; self.code.len()];
        for &operand in self.code.iter().flat_map(MachineInst::operands) {
            uses[operand as usize] += 1;
        }
        let is_invariant = |&value: &usize| uses[value] > 0 && self.values[value].memory.is_some();
        let mut candidates: Vec<usize> = (0..self.code.len()).filter(is_invariant).collect();
        candidates.sort_by_key(|&value| std::cmp::Reverse(uses[value]));
        for &value in candidates.iter().take(spare) {
            // From the top: the low ones have shorter encodings as the last operand.
            let register = self.free.ilog2() as u8;
            self.copy(value as Virtual, register, assembler);
            self.assign(value as Virtual, register);
            self.pinned |= 1 << register;
        }
    }

    pub fn needs(&self) -> Needs {
        Needs {
            touched: self.touched,
            spill_slots: self.spill_slots,
        }
    }

    pub fn is_in_register(&self, value: Virtual) -> bool {
        self.values[value as usize].register.is_some()
    }

    /// Keeps the operands of an instruction where they are, until it is [finished](Self::finish).
    pub fn begin(&mut self, index: usize) {
        self.locked = 0;
        self.free_slots.append(&mut self.dying_slots);
        for &operand in self.code[index].operands() {
            self.locked |= self.values[operand as usize]
                .register
                .map_or(0, |register| 1 << register);
        }
    }

    /// An operand in a register or in memory, whichever has it.
    pub fn anywhere(&self, value: Virtual) -> Operand {
        let Location {
            register, memory, ..
        } = self.values[value as usize];
        register
            .map(Operand::Vector)
            .or(memory)
            .expect("a value that is wanted is somewhere")
    }

    /// Loads each operand that is in memory and is about to be used again, while registers are
    /// cheap. The copies of an unrolled instruction then share one load.
    #[inline]
    pub fn load_reused(&mut self, index: usize, assembler: &mut Assembler) {
        for (&value, later) in self.code[index]
            .operands()
            .iter()
            .zip(self.later_uses[index])
        {
            // One register stays free for the result.
            if later <= index as u32 + SOON
                && !self.is_in_register(value)
                && self.cheap_registers() > 1
            {
                self.in_register(value, assembler);
            }
        }
    }

    /// How many registers can be had without a store.
    fn cheap_registers(&self) -> u32 {
        ((self.free | self.backed) & !(self.pinned | self.locked)).count_ones()
    }

    pub fn in_register(&mut self, value: Virtual, assembler: &mut Assembler) -> u8 {
        self.values[value as usize].register.unwrap_or_else(|| {
            let register = self.temporary(assembler);
            self.copy(value, register, assembler);
            self.assign(value, register);
            register
        })
    }

    pub fn copy(&self, value: Virtual, to: u8, assembler: &mut Assembler) {
        let (form, from) = match self.anywhere(value) {
            Operand::Vector(register) if register == to => return,
            register @ Operand::Vector(_) => (forms::MOVE, register),
            Operand::Broadcast(memory) => (forms::BROADCAST, Operand::Memory(memory)),
            memory => (forms::LOAD, memory),
        };
        assembler.unmasked(form, &[Operand::Vector(to), from]);
    }

    /// A register that is no operand's, for the current instruction.
    pub fn temporary(&mut self, assembler: &mut Assembler) -> u8 {
        if self.free & !self.locked == 0 {
            let evictable = members(self.all & !(self.pinned | self.locked));
            let next_use =
                |&register: &u8| self.values[self.holders[usize::from(register)] as usize].next_use;
            let victim = evictable
                .max_by_key(next_use)
                .expect("a loop pins few enough registers");
            self.evict(victim, assembler);
        }
        let register = (self.free & !self.locked).trailing_zeros() as u8;
        self.locked |= 1 << register;
        self.touched |= 1 << register;
        register
    }

    /// The register of one of an instruction's operands, if nothing wants that value afterwards.
    pub fn dying(&self, index: usize, position: usize) -> Option<u8> {
        let register = self.values[self.code[index].operands()[position] as usize].register?;
        let is_last_use = self.later_uses[index][position] == NEVER;
        (is_last_use && self.pinned & 1 << register == 0).then_some(register)
    }

    /// Lets go of the operands that nothing wants any more. The result may take their place.
    pub fn finish(&mut self, index: usize) {
        for (&operand, later) in self.code[index]
            .operands()
            .iter()
            .zip(self.later_uses[index])
        {
            let value = &mut self.values[operand as usize];
            value.next_use = later;
            if later == NEVER {
                self.dying_slots.extend(value.spill_slot.take());
                if let Some(register) = value
                    .register
                    .take_if(|register| self.pinned & 1 << *register == 0)
                {
                    self.free |= 1 << register;
                }
            }
        }
        self.locked = 0;
    }

    pub fn assign(&mut self, value: Virtual, register: u8) {
        self.values[value as usize].register = Some(register);
        self.holders[usize::from(register)] = value;
        self.free &= !(1 << register);
        self.backed &= !(1 << register);
        self.backed |= u32::from(self.values[value as usize].memory.is_some()) << register;
        self.touched |= 1 << register;
    }

    /// Ahead of a call, which may overwrite them all.
    pub fn evict_all(&mut self, assembler: &mut Assembler) {
        members(self.all & !self.free).for_each(|register| self.evict(register, assembler));
    }

    fn evict(&mut self, register: u8, assembler: &mut Assembler) {
        let value = &mut self.values[self.holders[usize::from(register)] as usize];
        if value.memory.is_none() {
            let slot = self.free_slots.pop().unwrap_or_else(|| {
                self.spill_slots += 1;
                self.spill_slots - 1
            });
            let memory = Operand::Memory(self.frame.spill_slot(slot));
            assembler.unmasked(forms::STORE, &[memory, Operand::Vector(register)]);
            (value.memory, value.spill_slot) = (Some(memory), Some(slot));
        }
        value.register = None;
        self.free |= 1 << register;
    }
}

pub(super) fn members(set: u32) -> impl Iterator<Item = u8> {
    let rests = std::iter::successors(Some(set), |rest| Some(rest & rest.wrapping_sub(1)));
    rests
        .take_while(|&rest| rest != 0)
        .map(|rest| rest.trailing_zeros() as u8)
}
