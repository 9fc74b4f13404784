//! A register machine that runs the IR as it stands: the reference for the other back ends, and
//! the fallback for whatever they do not take.

mod generic;

use crate::base::work::Work;
use crate::ir::{Function, Inst, Place, Reg};
use crate::math::sanitise_one;
use crate::runtime::calls::Calls;
use crate::value::cell::Cell;

pub(crate) use generic::run_generic;

/// The most registers that a context keeps room for. A larger function allocates each time.
const KEPT_REGISTERS: usize = 1 << 14;

/// What an evaluation reads and changes.
pub(crate) struct Memory<'a> {
    pub slots: &'a mut [Cell],
    pub outputs: &'a mut [f32],
    /// Room for the registers of a function too large for the stack.
    pub spill: &'a mut Vec<Cell>,
    pub work: &'a mut Work,
}

struct Frame<'a> {
    registers: &'a mut [Cell],
    locals: &'a mut [Cell],
    slots: &'a mut [Cell],
    outputs: &'a mut [f32],
    work: &'a mut Work,
}

impl Frame<'_> {
    #[inline(always)]
    fn cell(&mut self, place: Place) -> &mut Cell {
        match place {
            Place::Slot(slot) => &mut self.slots[slot as usize],
            Place::Local(local) => &mut self.locals[local as usize],
        }
    }

    /// Gives `None` if there is not that much work left.
    #[inline(always)]
    fn charge(&mut self, work: usize) -> Option<()> {
        self.work.spend(work)
    }
}

/// What differs between specialised and generic functions.
trait Tier {
    /// Runs a call, a generic instruction, or the output of what is no number, and gives its register.
    /// `None` ends the evaluation.
    fn step(&mut self, index: usize, frame: &mut Frame) -> Option<Cell>;

    /// Notes that a conditional's value has moved from one register to another.
    fn moved(&mut self, _cell: Cell, _from: Reg, _to: usize) {}
}

struct Specialised<'a, 'c> {
    function: &'a Function,
    calls: Option<&'a mut Calls<'c>>,
}

impl Tier for Specialised<'_, '_> {
    #[inline]
    fn step(&mut self, index: usize, frame: &mut Frame) -> Option<Cell> {
        let Inst::Call(site) = self.function.insts[index] else {
            return None;
        };
        let site = &self.function.sites[site as usize];
        let arguments = site
            .arguments
            .iter()
            .map(|reg| frame.registers[reg.index()]);
        Some(self.calls.as_mut()?.specialised(site, arguments)).filter(|&cell| cell != Cell::RETRY)
    }
}

/// Gives the result, or [`Cell::RETRY`], having changed no slot, if the generic function must run.
#[inline]
pub(crate) fn run_specialised(
    function: &Function,
    memory: Memory,
    calls: Option<&mut Calls>,
) -> Cell {
    if !function.admits(memory.slots) {
        return Cell::RETRY;
    }
    run(function, memory, &mut Specialised { function, calls })
}

#[inline]
fn run(function: &Function, memory: Memory, tier: &mut impl Tier) -> Cell {
    let size = function.insts.len() + function.locals as usize;
    // Two sizes, since clearing the larger array would take longer than most programs run.
    let (mut small, mut large): ([Cell; 32], [Cell; 256]);
    let mut huge: Vec<Cell>;
    let room: &mut [Cell] = if size <= 32 {
        small = [Cell::UNSET; 32];
        &mut small
    } else if size <= 256 {
        large = [Cell::UNSET; 256];
        &mut large
    } else if size > KEPT_REGISTERS {
        huge = vec![Cell::UNSET; size];
        &mut huge
    } else {
        memory.spill.clear();
        memory.spill.resize(size, Cell::UNSET);
        memory.spill
    };
    let (registers, locals) = room[..size].split_at_mut(function.insts.len());
    let Memory {
        slots,
        outputs,
        work,
        ..
    } = memory;
    execute(
        function,
        &mut Frame {
            registers,
            locals,
            slots,
            outputs,
            work,
        },
        tier,
    )
    .unwrap_or(Cell::RETRY)
}

#[inline(always)]
fn execute(function: &Function, frame: &mut Frame, tier: &mut impl Tier) -> Option<Cell> {
    let mut at: usize = 0;
    while let Some(Inst::Const(cell)) = function.insts.get(at) {
        frame.registers[at] = *cell;
        at += 1;
    }
    loop {
        at = arithmetic(&function.insts, frame.registers, frame.slots, at);
        let register = |reg: &Reg| -> Cell { frame.registers[reg.index()] };
        match function.insts.get(at)? {
            Inst::Read(place) => frame.registers[at] = *frame.cell(*place),
            Inst::ReadNumber(place) => {
                frame.registers[at] = Cell::from_float(sanitise_one(frame.cell(*place).float()))
            }
            Inst::Lookup(table, position) => {
                let entry = function.tables[*table as usize].at(register(position).float());
                frame.registers[at] = Cell::from_float(entry);
            }
            Inst::Write(place, value) => *frame.cell(*place) = register(value),
            Inst::This(output) => {
                frame.registers[at] = Cell::from_float(frame.outputs[*output as usize])
            }
            Inst::Output(output, value) if !register(value).float().is_nan() => {
                frame.outputs[*output as usize] = register(value).float() + 0.0
            }
            Inst::Return(value) => return Some(register(value)),
            Inst::Charge(work) => frame.charge(*work as usize)?,

            Inst::If {
                condition,
                otherwise,
            } => {
                if register(condition) == Cell::FALSE {
                    at = *otherwise as usize;
                }
            }
            Inst::Else { value, end } => {
                at = *end as usize;
                give(*value, at, frame, tier);
            }
            Inst::EndIf { value } => give(*value, at, frame, tier),
            Inst::Block { .. } | Inst::EndBlock => {}
            Inst::Exit { block } => at = function.end_of(block.index()),
            // A loop's register counts the passes that are left.
            Inst::Loop { passes, end, .. } => match register(passes).float() as u32 {
                0 => at = *end as usize,
                passes => frame.registers[at] = Cell::from_bits(passes),
            },
            Inst::EndLoop { start } => {
                let left = &mut frame.registers[*start as usize];
                *left = Cell::from_bits(left.bits() - 1);
                if left.bits() > 0 {
                    at = *start as usize;
                }
            }
            _ => frame.registers[at] = tier.step(at, frame)?,
        }
        at += 1;
    }
}

/// Runs the operations and numeric inputs from `at` on, which are most of any program, and gives
/// the index of the first instruction that is neither.
#[inline(always)]
fn arithmetic(insts: &[Inst], registers: &mut [Cell], slots: &[Cell], mut at: usize) -> usize {
    let registers: &mut [Cell] = &mut registers[..insts.len()];
    while let Some(inst) = insts.get(at) {
        let result = match inst {
            Inst::Apply(op, operands) => {
                op.apply_to(|position| registers[operands[position].index()].float())
            }
            Inst::ReadNumber(Place::Slot(slot)) => sanitise_one(slots[*slot as usize].float()),
            _ => break,
        };
        registers[at] = Cell::from_float(result);
        at += 1;
    }
    at
}

/// Hands an arm's value to its conditional.
#[inline(always)]
fn give(value: Option<Reg>, end: usize, frame: &mut Frame, tier: &mut impl Tier) {
    if let Some(value) = value {
        frame.registers[end] = frame.registers[value.index()];
        tier.moved(frame.registers[end], value, end);
    }
}
