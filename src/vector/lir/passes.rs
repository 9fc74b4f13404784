//! Rewrites of a whole block: placing its bail-out, and unrolling it.

use foldhash::HashSet;

use super::{Address, Inst, Lir, Value};

/// A longer body would not fit a CPU's cache of decoded instructions.
const LONGEST_UNROLLED: usize = 1100;

/// The cycles of a chain that is too long for a CPU to overlap with the next pass by itself.
const LONG_CHAIN: usize = 80;

impl Lir {
    fn without_insts(&self) -> Self {
        Self {
            insts: Vec::with_capacity(self.insts.len() + 1),
            tables: self.tables.clone(),
            speculation: self.speculation,
        }
    }

    /// A test for the stores that overwrite an input, which must not happen before a bail-out.
    pub(super) fn overwrites_input(&self) -> impl Fn(&Inst) -> bool + use<> {
        // Every store to a slot counts, and nothing is stored to a field or a uniform.
        let loads = self.insts.iter().filter_map(|inst| match *inst {
            Inst::Load(address @ (Address::Rows { .. } | Address::Output(_))) => Some(address),
            _ => None,
        });
        let loaded: HashSet<Address> = loads.collect();
        move |inst: &Inst| match inst {
            Inst::Store(address, _) => {
                matches!(address, Address::Slot(_)) || loaded.contains(address)
            }
            _ => false,
        }
    }

    /// Drops dead values, adds the bail-out, and moves behind it each store that overwrites an input.
    pub(super) fn with_bail_out(self) -> Self {
        let overwrites_input = self.overwrites_input();
        // Waiting stores tie up registers. So a range check of an input that comes after the first
        // such store is moved up before it, with a load of its own.
        let first_overwrite = self
            .insts
            .iter()
            .position(&overwrites_input)
            .unwrap_or(self.insts.len());
        let is_moved = |index: usize| {
            index > first_overwrite
                && matches!(self.insts[index], Inst::CheckRange(value) if self.is_input(value, 2))
        };
        let mut checks =
            (0..self.insts.len()).filter(|&index| matches!(self.insts[index], Inst::CheckRange(_)));
        let last_check = checks.clone().rfind(|&index| !is_moved(index));
        let bail_out = match checks.any(is_moved) {
            true => last_check.max(Some(first_overwrite)),
            false => last_check,
        };

        let (mut lir, is_live) = (self.without_insts(), self.live_insts(is_moved));
        let mut renamed = vec![Value::default(); self.insts.len()];
        let mut waiting = Vec::new();
        for (index, inst) in self.insts.iter().enumerate().filter(|it| is_live[it.0]) {
            if index == first_overwrite {
                for check in (index..self.insts.len()).filter(|&index| is_moved(index)) {
                    self.copy_with_operands(Value(check as u32), &mut lir);
                }
            }
            let inst = inst.map_operands(|operand| renamed[operand.index()]);
            if Some(index) <= bail_out && overwrites_input(&inst) {
                waiting.push(inst);
            } else {
                renamed[index] = lir.push(inst);
            }
            if Some(index) == bail_out {
                lir.push(Inst::BailOut);
                lir.insts.append(&mut waiting);
            }
        }
        lir
    }

    /// Puts off the bail-out, and makes each range check its value's last use before that. It spares
    /// a copy on CPUs where the check overwrites its operand.
    pub fn with_late_checks(&self) -> Self {
        let end = self.insts.iter().position(self.overwrites_input());
        let end = end.unwrap_or(self.insts.len());
        let mut last_use = vec![0; self.insts.len()];
        for (index, inst) in self.insts[..end].iter().enumerate() {
            for operand in inst.operands() {
                last_use[operand.index()] = index;
            }
        }
        let mut order: Vec<usize> = (0..self.insts.len()).collect();
        order.sort_by_key(|&index| match self.insts[index] {
            Inst::CheckRange(value) => (last_use[value.index()], 1),
            Inst::BailOut => (end - 1, 2),
            _ => (index, 0),
        });
        self.rearranged(order)
    }

    /// Whether a value is at most `depth` primitives away from memory.
    fn is_input(&self, value: Value, depth: usize) -> bool {
        match &self.insts[value.index()] {
            Inst::Constant(_) | Inst::Load(_) => true,
            inst @ Inst::Apply(..) if depth > 0 => {
                let first = inst.operands()[0];
                let is_of_first = |&operand: &Value| {
                    operand == first || self.insts[first.index()].operands().contains(&operand)
                };
                inst.operands().iter().all(is_of_first) && self.is_input(first, depth - 1)
            }
            _ => false,
        }
    }

    fn copy_with_operands(&self, value: Value, to: &mut Lir) -> Value {
        let inst = self.insts[value.index()];
        let mut copies: Vec<(Value, Value)> = Vec::new();
        for &operand in inst.operands() {
            if copies.iter().all(|&(original, _)| original != operand) {
                copies.push((operand, self.copy_with_operands(operand, to)));
            }
        }
        let copy_of = |operand| {
            copies
                .iter()
                .find(|pair| pair.0 == operand)
                .map_or(operand, |pair| pair.1)
        };
        to.push(inst.map_operands(copy_of))
    }

    /// Marks the effects that are not left out, and all that they depend on.
    fn live_insts(&self, is_left_out: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut is_live = vec![false; self.insts.len()];
        for (index, inst) in self.insts.iter().enumerate().rev() {
            is_live[index] |= inst.is_effect() && !is_left_out(index);
            if is_live[index] {
                for operand in inst.operands() {
                    is_live[operand.index()] = true;
                }
            }
        }
        is_live
    }

    /// A block of these instructions, among which each must follow its operands.
    pub(super) fn rearranged(&self, order: impl IntoIterator<Item = usize>) -> Self {
        let mut lir = self.without_insts();
        let mut renamed = vec![Value::default(); self.insts.len()];
        for index in order {
            let inst = self.insts[index].map_operands(|operand| renamed[operand.index()]);
            renamed[index] = lir.push(inst);
        }
        lir
    }

    /// The most values that are wanted at once, not counting constants and uniforms.
    pub fn pressure(&self) -> usize {
        let mut is_live = vec![false; self.insts.len()];
        let (mut live, mut most) = (0, 0);
        for (index, inst) in self.insts.iter().enumerate().rev() {
            live -= usize::from(is_live[index]);
            for operand in inst.operands() {
                let is_invariant = self.insts[operand.index()].is_invariant();
                live += usize::from(
                    !is_invariant && !std::mem::replace(&mut is_live[operand.index()], true),
                );
            }
            most = most.max(live);
        }
        most
    }

    /// How many vectors of rows a loop should work on side by side. One alone leaves the CPU
    /// waiting on each step of a chain, and too many do not fit its registers.
    pub fn vectors_at_once(&self, registers: usize) -> u32 {
        let (pressure, latency) = (self.pressure(), self.critical_path() as usize);
        let work = self.insts.iter().filter(|it| !it.is_invariant()).count();
        let is_short = |vectors: usize| vectors <= 8 && vectors * work <= LONGEST_UNROLLED;
        let fits = |&vectors: &usize| is_short(vectors) && vectors * pressure <= registers;
        // Eight take twice as long to compile as four, and gain nothing unless chains are long.
        let counts: &[usize] = if latency > LONG_CHAIN / 2 {
            &[8, 4, 2]
        } else {
            &[4, 2]
        };
        let vectors = counts.iter().copied().find(fits).unwrap_or(1);
        // At fewer than two instructions a cycle, waiting costs more than spills would.
        let is_starved = latency > LONG_CHAIN && vectors * work < 2 * latency;
        match is_starved && is_short(2 * vectors) {
            true => 2 * vectors as u32,
            false => vectors as u32,
        }
    }

    /// A loop's body for several vectors of rows, each instruction beside its copies.
    pub fn unrolled(&self, vectors: u32) -> Self {
        let mut lir = self.without_insts();
        // Where each value's copies start, and 1 if it has any or else 0.
        let mut copies: Vec<(u32, u32)> = Vec::with_capacity(self.insts.len());
        for inst in &self.insts {
            let is_per_row = matches!(inst, Inst::Load(Address::Rows { .. }) | Inst::Store(..))
                || inst
                    .operands()
                    .iter()
                    .any(|operand| copies[operand.index()].1 == 1);
            let first = lir.insts.len() as u32;
            for vector in 0..if is_per_row { vectors } else { 1 } {
                let copy_of = |value: Value| {
                    Value(copies[value.index()].0 + copies[value.index()].1 * vector)
                };
                lir.push(match inst.map_operands(copy_of) {
                    Inst::Load(Address::Rows { entry, .. }) => {
                        Inst::Load(Address::Rows { entry, vector })
                    }
                    Inst::Store(Address::Rows { entry, .. }, value) => {
                        Inst::Store(Address::Rows { entry, vector }, value)
                    }
                    copy => copy,
                });
            }
            copies.push((first, u32::from(is_per_row)));
        }
        lir
    }
}
