//! The instructions that only generic functions have: those on structs, arrays and entities.
//!
//! A register that holds [`Cell::BOXED`] has its value in a box with the same index. So long as
//! every value is plain, nothing here locks, allocates or spends work that a specialised function would not.

use std::mem::discriminant;

use foldhash::HashSet;

use super::{Frame, Memory, Tier, run};
use crate::base::error::Error;
use crate::base::work::{WORK_PER_VALUE, Work};
use crate::ir::{Function, Inst, Outputs, Place, Reg};
use crate::math::Op;
use crate::runtime::calls::Calls;
use crate::state::{Layout, Overflow, Registry, Variables, reserved};
use crate::value::Value;
use crate::value::cell::Cell;
use crate::value::size::text_size;

struct Generic<'a, 'c> {
    function: &'a Function,
    registry: &'a Registry,
    calls: &'a mut Calls<'c>,
    overflow: &'a mut Overflow,
    local_overflow: Option<Overflow>,
    boxes: Vec<Value>,
    draws: u32,
    outputs: Outputs,
    /// What stopped the evaluation, unless that was a `Charge`.
    error: Option<Error>,
}

/// Gives the result's cell, and its value if that is boxed.
pub(crate) fn run_generic(
    function: &Function,
    memory: Memory,
    overflow: &mut Overflow,
    kinds: Outputs,
    calls: &mut Calls,
) -> Result<(Cell, Value), Error> {
    let Memory {
        slots,
        outputs,
        spill,
        work,
    } = memory;
    let mut generic = Generic {
        function,
        registry: calls.registry,
        calls,
        overflow,
        local_overflow: None,
        boxes: Vec::new(),
        draws: 0,
        outputs: kinds,
        error: None,
    };
    // The first `Charge` also pays for setting up the registers, so it is checked ahead of that.
    let result = match work.can_afford(function.entry_work) {
        true => {
            let memory = Memory {
                slots,
                outputs,
                spill,
                work,
            };
            run(function, memory, &mut generic)
        }
        false => Cell::RETRY,
    };
    if function.draws {
        let run = &mut slots[reserved::RUN as usize];
        *run = Cell::from_bits(run.bits().wrapping_add(1));
    }
    match (result, function.insts.last()) {
        (Cell::RETRY, _) => Err(generic.error.unwrap_or_else(|| work.exhausted())),
        (Cell::BOXED, Some(Inst::Return(reg))) => {
            Ok((result, generic.boxes.swap_remove(reg.index())))
        }
        _ => Ok((result, Value::Missing)),
    }
}

impl Tier for Generic<'_, '_> {
    fn step(&mut self, index: usize, frame: &mut Frame) -> Option<Cell> {
        let truth = |holds: bool| if holds { Cell::TRUE } else { Cell::FALSE };
        let value = match self.function.insts[index] {
            Inst::Load(place) if frame.cell(place).is_plain() => return Some(*frame.cell(place)),
            Inst::Load(place) => self.load(place, frame)?,
            Inst::Store(place, value) => return self.store(place, value, frame),
            Inst::Enclose(place) => {
                self.reach(place, frame, |variables, slot, work| {
                    variables.enclose(slot, work)
                })?;
                return Some(Cell::UNSET);
            }
            Inst::Inspect(op, operands) => match operands.map(|reg| frame.registers[reg.index()]) {
                [a, b] if a.is_plain() && b.is_plain() => {
                    return Some(Cell::from_float(op.apply([
                        a.float(),
                        b.float(),
                        a.float(),
                    ])));
                }
                _ if op == Op::ZeroIfMissing => self.value(operands[0], frame),
                _ => return self.inspect(op, operands, frame).map(truth),
            },
            Inst::Output(output, value) => {
                frame.outputs[output as usize] = self.output(value, frame)?.float();
                return Some(Cell::UNSET);
            }
            Inst::Draw => return Some(self.draw(frame)),
            Inst::Call(site) => {
                let site = &self.function.sites[site as usize];
                let (registry, boxes) = (self.registry, &self.boxes);
                let arguments = site
                    .arguments
                    .iter()
                    .map(|&reg| value_of(reg, frame, boxes, registry));
                self.calls.generic(site, arguments)
            }
            Inst::Boxed(constant) => self.function.constants[constant as usize].clone(),
            Inst::Member(of, name) => {
                let name = self.function.constants[name as usize].text()?;
                frame.charge(text_size(name))?;
                self.boxed(of, frame).at(&[name]).clone()
            }
            Inst::Index(array, position) => element(
                self.boxed(array, frame),
                frame.registers[position.index()].float(),
            ),
            Inst::Length(array) => Value::from(self.boxed(array, frame).elements().len() as f32),
            Inst::Count(of) => match self.boxed(of, frame) {
                Value::Array(elements) => Value::from(elements.len() as f32),
                _ => Value::Number(1.0),
            },
            Inst::IsLiveEntity(entity) => {
                let entity = self.boxed(entity, frame).clone();
                return Some(truth(self.is_live(&entity, frame)?));
            }
            Inst::CombineEntities(a, b) => self.combine_entities([a, b], frame)?,
            _ => return None,
        };
        self.keep(index, value, frame)
    }

    fn moved(&mut self, cell: Cell, from: Reg, to: usize) {
        if cell == Cell::BOXED {
            self.boxes[to] = self.boxes[from.index()].clone();
        }
    }
}

fn value_of(reg: Reg, frame: &Frame, boxes: &[Value], registry: &Registry) -> Value {
    match frame.registers[reg.index()] {
        Cell::BOXED => boxes[reg.index()].clone(),
        cell => registry.value(cell),
    }
}

/// An index is truncated, raised to 0 and wrapped.
fn element(array: &Value, index: f32) -> Value {
    let elements = array.elements();
    let position = f64::from(index.max(0.0)) % elements.len() as f64;
    match elements.get(position as usize) {
        None | Some(Value::Missing) => Value::Number(0.0),
        Some(element) => element.clone(),
    }
}

impl Generic<'_, '_> {
    fn value(&self, reg: Reg, frame: &Frame) -> Value {
        value_of(reg, frame, &self.boxes, self.registry)
    }

    /// The register's value if it is boxed, which every array, struct and entity is.
    fn boxed(&self, reg: Reg, frame: &Frame) -> &Value {
        match frame.registers[reg.index()] {
            Cell::BOXED => &self.boxes[reg.index()],
            _ => &Value::Missing,
        }
    }

    /// The cell for the register at `index`, with the value boxed if need be.
    fn keep(&mut self, index: usize, value: Value, frame: &mut Frame) -> Option<Cell> {
        let cell = self.registry.cell(&value);
        if cell == Cell::BOXED {
            frame.charge(WORK_PER_VALUE / 4)?;
            self.boxes.resize(self.function.insts.len(), Value::Missing);
            self.boxes[index] = value;
        }
        Some(cell)
    }

    /// Works on a place as a whole value. A failure stops the evaluation.
    fn reach<T>(
        &mut self,
        place: Place,
        frame: &mut Frame,
        act: impl FnOnce(&mut Variables, u32, &mut Work) -> Result<T, Error>,
    ) -> Option<T> {
        let mut layout = Layout::of_engine(self.registry);
        let (cells, overflow, index) = match place {
            Place::Slot(slot) => (&mut *frame.slots, &mut *self.overflow, slot),
            Place::Local(local) => {
                layout.temporaries = self.function.temporaries.as_deref();
                let overflow = self.local_overflow.get_or_insert_default();
                (&mut *frame.locals, overflow, local)
            }
        };
        let mut variables = Variables {
            cells,
            overflow,
            layout,
        };
        act(&mut variables, index, frame.work)
            .map_err(|error| self.error = Some(error))
            .ok()
    }

    fn load(&mut self, place: Place, frame: &mut Frame) -> Option<Value> {
        self.reach(place, frame, |variables, slot, work| {
            (variables.layout).read(variables.cells, variables.overflow, slot, work)
        })
    }

    fn store(&mut self, place: Place, value: Reg, frame: &mut Frame) -> Option<Cell> {
        let cell = frame.registers[value.index()];
        if cell.is_plain() {
            if !frame.cell(place).is_plain() {
                self.reach(place, frame, |variables, slot, work| {
                    variables.clear(slot, work)
                })?;
            }
            *frame.cell(place) = cell;
        } else {
            let value = self.value(value, frame);
            self.reach(place, frame, |variables, slot, work| {
                variables.write(slot, &value, work)
            })?;
        }
        Some(Cell::UNSET)
    }

    /// What a group's output receives for a value that is no number.
    fn output(&mut self, reg: Reg, frame: &mut Frame) -> Option<Cell> {
        match (self.outputs, frame.registers[reg.index()]) {
            (Outputs::Numbers, _) => Some(Cell::ZERO),
            (Outputs::Cells, Cell::BOXED) => (self.registry.intern(&self.boxes[reg.index()]))
                .map(|cell| cell.unwrap_or(Cell::BOXED))
                .map_err(|error| self.error = Some(error))
                .ok(),
            (Outputs::Cells, cell) => Some(cell),
        }
    }

    /// A test on one or two values, at least one of which is boxed.
    fn inspect(&mut self, op: Op, operands: [Reg; 2], frame: &mut Frame) -> Option<bool> {
        let [a, b] = operands.map(|reg| self.value(reg, frame));
        frame.charge(WORK_PER_VALUE / 4 + a.text().map_or(0, text_size))?;
        let has_identity = |value: &Value| match value {
            Value::String(text) => !text.is_empty() || op == Op::CellsLooselyEqual,
            other => matches!(other, Value::Resource(_) | Value::Entity(_)),
        };
        let same_kind = discriminant(&a) == discriminant(&b);
        Some(match (op, &a) {
            (Op::Truthy | Op::Present, Value::Entity(_)) => self.is_live(&a, frame)?,
            (Op::Truthy, _) => matches!(a, Value::String(_)),
            (Op::Present, _) => true,
            (Op::CellsEqual, _) if has_identity(&a) || has_identity(&b) => a == b,
            (Op::CellsLooselyEqual, _) if same_kind && has_identity(&a) => a == b,
            _ => a.number() == b.number(),
        })
    }

    fn is_live(&mut self, value: &Value, frame: &mut Frame) -> Option<bool> {
        let Value::Entity(entity) = *value else {
            return Some(false);
        };
        frame.charge(WORK_PER_VALUE)?;
        Some(self.calls.world.is_alive(entity))
    }

    fn combine_entities(&mut self, lists: [Reg; 2], frame: &mut Frame) -> Option<Value> {
        let mut seen: HashSet<u64> = HashSet::default();
        let mut combined = Vec::new();
        for list in lists.map(|reg| self.boxed(reg, frame).clone()) {
            frame.charge((list.elements().len() + 1) * WORK_PER_VALUE / 4)?;
            for value in std::iter::once(&list).chain(list.elements()) {
                if matches!(*value, Value::Entity(entity) if seen.insert(entity))
                    && self.is_live(value, frame)?
                {
                    combined.push(value.clone());
                }
            }
        }
        Some(Value::array(combined))
    }

    fn draw(&mut self, frame: &Frame) -> Cell {
        let [seed, run, row] = [reserved::SEED, reserved::RUN, reserved::ROW]
            .map(|slot| frame.slots[slot as usize].float());
        let hash = |op: Op, key: f32, word: f32| -> f32 { op.apply([key, word, 0.0]) };
        let key = hash(Op::Mix, hash(Op::Mix, seed, run), row);
        let count = f32::from_bits(self.draws);
        self.draws = self.draws.wrapping_add(1);
        Cell::from_float(hash(Op::Unit, key, count))
    }
}
