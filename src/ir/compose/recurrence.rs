//! Loop fission for a function whose rows hand values on to the next row.
//!
//! Only the slice that computes those values must run in order. It is taken out of the branch-free
//! function, together with the part that feeds it and depends on no earlier row. Once the slice has
//! given each row its values on entry, the whole function can run on vectors as it is.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::{Any, Composer};
use crate::ir::{Column, Function, Inst, Outputs, Place, Reg, Target, specialise};
use crate::math::{Op, Type};
use crate::state::{Registry, reserved};

/// The instructions that a function may grow to before it is split.
const ROOM: usize = 1 << 20;

/// What a value depends on, at most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    /// It is the same for all rows of a sequence.
    Invariant,
    Row,
    EarlierRows,
}

pub(crate) struct Recurrence {
    flat: Function,
    /// The slots that one row hands on to the next.
    pub carried: Vec<u32>,
    /// The slots that the slice reads, and that are the same for all rows of a sequence.
    pub invariants: Vec<u32>,
    /// For each of the carried slots, its value on exit.
    results: Vec<Reg>,
    /// The slice's instructions, in order.
    slice: Vec<usize>,
    /// The values that the slice needs of each row.
    inputs: Vec<Reg>,
}

/// Where [`Recurrence::compose_steps`] finds and leaves its values.
pub(crate) struct StepSlots<'a> {
    /// For each carried slot. They are read on entry and assigned on exit.
    pub state: &'a [u32],
    pub invariants: &'a [u32],
    /// For each input, a slot for each step.
    pub inputs: Vec<&'a [u32]>,
    /// For each carried slot, a slot for each step that receives its value before that step.
    pub outputs: Vec<&'a [u32]>,
}

impl Recurrence {
    /// Finds which of the `assigned` slots are carried. `columns` are those that `generic` will run
    /// with. Gives nothing if it cannot be split, as when a carried value depends on a loop or a call.
    pub fn find(
        generic: &Function,
        registry: &Registry,
        columns: &HashMap<u32, Column>,
        assigned: &BTreeSet<u32>,
        is_invariant: impl Fn(u32) -> bool,
    ) -> Option<Self> {
        // It is optimised whatever the back end and its limit, so that all agree on what runs in order.
        let target = Target {
            registry,
            optimise: true,
            columns: Some(columns),
            outputs: Outputs::Numbers,
            room: ROOM,
        };
        let flat = specialise(generic, target).ok()?;
        let (mut levels, mut carried, mut exits) = (Vec::new(), Vec::new(), HashMap::default());
        for (index, &inst) in flat.insts.iter().enumerate() {
            let mut level = match inst {
                Inst::Read(Place::Slot(slot)) if assigned.contains(&slot) => {
                    carried.push(slot);
                    Level::EarlierRows
                }
                Inst::Read(Place::Slot(slot)) if is_invariant(slot) => Level::Invariant,
                Inst::Read(_) | Inst::Call(_) => Level::Row,
                _ => Level::Invariant,
            };
            flat.for_each_operand(index, |reg| level = level.max(levels[reg.index()]));
            levels.push(level);
            if let Inst::Write(Place::Slot(slot), value) = inst {
                exits.insert(slot, value);
            }
        }
        let results = carried.iter().map(|slot| exits.get(slot).copied());
        let results: Vec<Reg> = results.collect::<Option<_>>()?;
        let is_call = |&index: &usize| matches!(flat.insts[index], Inst::Call(_));
        if needed_for(&flat, &results, |_| true).iter().any(is_call) {
            return None;
        }
        let is_in_slice = |index: usize| levels[index] != Level::Row;
        let needed = needed_for(&flat, &results, is_in_slice).into_iter();
        let (slice, inputs): (Vec<_>, Vec<_>) = needed.partition(|&index| is_in_slice(index));
        // No column can hold the state of the random numbers.
        if inputs.iter().any(|&index| flat.types[index] == Type::Bits) {
            return None;
        }
        let reads = slice.iter().filter_map(|&index| flat.insts[index].slot());
        Some(Self {
            invariants: reads.filter(|slot| !assigned.contains(slot)).collect(),
            inputs: inputs.into_iter().map(|it| Reg(it as u32)).collect(),
            flat,
            carried,
            results,
            slice,
        })
    }

    /// How many instructions one step has.
    pub fn size(&self) -> usize {
        self.slice.len()
    }

    /// How many values the slice needs of each row.
    pub fn input_count(&self) -> usize {
        self.inputs.len()
    }

    /// Assigns those values to `slots`. With the same seed and run, it gets the random numbers that
    /// the whole function does.
    pub fn compose_inputs(&self, c: &Composer, slots: &[u32]) {
        let mut map = self.begin(c);
        for index in needed_for(&self.flat, &self.inputs, |_| true) {
            map[index] = match self.flat.insts[index] {
                inst @ Inst::Read(Place::Slot(reserved::SEED | reserved::RUN | reserved::ROW)) => {
                    c.push(inst, Type::Bits)
                }
                Inst::Read(Place::Slot(slot)) => c.get_any(slot).reg,
                _ => self.copy(c, index, &map),
            };
        }
        for (input, &slot) in self.inputs.iter().zip(slots) {
            let value = match self.flat.types[input.index()] {
                Type::Boolean => c.apply(Op::ZeroOrOne, &[map[input.index()]]),
                _ => map[input.index()],
            };
            c.set_any(slot, Any::new(c, value));
        }
    }

    /// Composes the slice for `steps` rows in a row.
    pub fn compose_steps(&self, c: &Composer, steps: usize, slots: &StepSlots) {
        let mut map = self.begin(c);
        let names = self.carried.iter().chain(&self.invariants);
        let read = slots.state.iter().chain(slots.invariants);
        let mut values: HashMap<u32, Reg> = names
            .zip(read)
            .map(|(&name, &slot)| (name, c.get_any(slot).reg))
            .collect();
        for step in 0..steps {
            for (name, outputs) in self.carried.iter().zip(&slots.outputs) {
                c.set_any(outputs[step], Any::new(c, values[name]));
            }
            for (input, slots) in self.inputs.iter().zip(&slots.inputs) {
                map[input.index()] = match self.flat.types[input.index()] {
                    Type::Boolean => c.get(slots[step]).is_nonzero().reg,
                    Type::Number => c.get(slots[step]).reg,
                    _ => c.get_any(slots[step]).reg,
                };
            }
            for &index in &self.slice {
                map[index] = match self.flat.insts[index] {
                    Inst::Read(Place::Slot(slot)) => values[&slot],
                    _ => self.copy(c, index, &map),
                };
            }
            let results = self.results.iter().map(|result| map[result.index()]);
            values.extend(self.carried.iter().copied().zip(results));
        }
        for (name, &slot) in self.carried.iter().zip(slots.state) {
            c.set_any(slot, Any::new(c, values[name]));
        }
    }

    /// Gives an empty composer the tables, and gives a place for each register's copy.
    fn begin(&self, c: &Composer) -> Vec<Reg> {
        c.0.borrow_mut()
            .function
            .tables
            .clone_from(&self.flat.tables);
        vec![Reg(0); self.flat.insts.len()]
    }

    fn copy(&self, c: &Composer, index: usize, map: &[Reg]) -> Reg {
        let mut inst = self.flat.insts[index];
        inst.operands_mut().for_each(|reg| *reg = map[reg.index()]);
        match inst {
            // That is how a column of numbers is read, and here it has been read as a cell.
            Inst::Apply(Op::Sanitise | Op::AsNumber, [cell, ..]) => Any::new(c, cell).number().reg,
            Inst::Apply(op, operands) => c.apply(op, &operands),
            _ => c.push(inst, self.flat.types[index]),
        }
    }
}

/// The instructions that some values need, in order. It looks only behind those that it `enters`.
fn needed_for(flat: &Function, values: &[Reg], enters: impl Fn(usize) -> bool) -> Vec<usize> {
    let mut is_needed = vec![false; flat.insts.len()];
    values.iter().for_each(|reg| is_needed[reg.index()] = true);
    for index in (0..flat.insts.len()).rev() {
        if is_needed[index] && enters(index) {
            flat.for_each_operand(index, |reg| is_needed[reg.index()] = true);
        }
    }
    (0..flat.insts.len()).filter(|&it| is_needed[it]).collect()
}
