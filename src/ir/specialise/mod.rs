//! From a general function to a plain one.
//!
//! One walk over the general function does it all. Variables become registers, or locals where
//! control flow joins; the context is read as it was on entry and written once, at the end; and
//! each instruction goes through the [`Builder`], which folds and shares.

mod control;

use foldhash::HashMap;

use super::builder::{Builder, Scope};
use super::{CallSite, Callee, Function, Guard, Inst, Place, Reg, dead_code};
use crate::base::fallback::Fallback;
use crate::math::{Op, Type};
use crate::state::{Registry, reserved};
use crate::value::Value;
use crate::value::cell::Cell;
use control::{Active, Label};

/// What the plain function is for.
#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    pub registry: &'a Registry,
    pub optimise: bool,
    /// For a batch, the slots that differ from row to row. The function then has no control flow.
    pub columns: Option<&'a HashMap<u32, Column>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Column {
    /// Whether it holds any `f32`s, and not cells.
    pub numbers: bool,
    pub writable: bool,
}

struct Local {
    /// Its value, for as long as the scope that learned it is open.
    known: Option<(Reg, Scope)>,
    ty: Type,
}

struct Specialiser<'a> {
    general: &'a Function,
    target: Target<'a>,
    out: Builder,
    /// The plain register for each general one.
    map: Vec<Reg>,
    /// The general function's locals, then the count of draws, then the slots that are written.
    locals: Vec<Local>,
    slot_locals: HashMap<u32, u32>,
    /// The key of this evaluation's random numbers.
    key: Reg,
    /// Outputs wait here if the evaluation can start over after they are computed.
    deferred: Option<Vec<Inst>>,
    active: Active,
    labels: Vec<Label>,
    /// Whether conditions become selects here.
    flattening: bool,
    /// How many more instructions unrolling may add.
    unrolling: usize,
}

/// Fails if the function needs more than cells, or more than the target can do.
pub(crate) fn specialise(general: &Function, target: Target) -> Result<Function, Fallback> {
    check_structs(general)?;
    let mut specialiser: Specialiser = Specialiser {
        general,
        target,
        out: Builder::new(target.optimise, general.insts.len() + 4),
        map: vec![Reg(0); general.insts.len()],
        locals: Vec::new(),
        slot_locals: HashMap::default(),
        key: Reg(0),
        deferred: (!general.is_self_contained()).then(Vec::new),
        active: Active::All,
        labels: Vec::new(),
        flattening: target.columns.is_some(),
        unrolling: target.registry.limits.native_instructions / 2,
    };
    let written: Vec<(u32, Reg)> = specialiser.prologue();
    let last: usize = general.insts.len() - 1;
    specialiser.region(0..last)?;
    specialiser.epilogue(&written);
    specialiser.instruction(last)?;

    let mut plain: Function = specialiser.out.function;
    plain.tables.clone_from(&general.tables);
    plain.locals = specialiser.locals.len() as u32;
    plain
        .guards
        .sort_unstable_by_key(|guard| (guard.slot, guard.limit.bits()));
    plain.guards.dedup_by_key(|guard| guard.slot);
    dead_code::remove(&mut plain);
    Ok(plain)
}

/// Guards keep out the structs that exist on entry. This keeps out those that the function makes.
fn check_structs(general: &Function) -> Result<(), Fallback> {
    let enclosed: foldhash::HashSet<Place> = (general.insts.iter())
        .filter_map(|inst| match *inst {
            Inst::Enclose(place) => Some(place),
            _ => None,
        })
        .collect();
    let is_whole = |inst: &Inst| matches!(inst, Inst::Load(place) | Inst::Store(place, _) if enclosed.contains(place));
    match general.insts.iter().any(is_whole) {
        true => Err(Fallback::Struct),
        false => Ok(()),
    }
}

impl Specialiser<'_> {
    /// Sets up the locals, and gives each slot that is written with its value on entry.
    fn prologue(&mut self) -> Vec<(u32, Reg)> {
        let unset: Reg = self.out.constant(Cell::UNSET);
        for _ in 0..self.general.locals {
            self.add_local(unset);
        }
        let no_draws: Reg = self.out.share(Inst::Const(Cell::ZERO), Type::Bits);
        self.add_local(no_draws);
        if self.general.draws {
            let [seed, run, row]: [Reg; 3] =
                [reserved::SEED, reserved::RUN, reserved::ROW].map(|slot| self.bits(slot));
            let run_key: Reg = self.out.apply(Op::Mix, &[seed, run]);
            self.key = self.out.apply(Op::Mix, &[run_key, row]);
        }

        let mut written: Vec<(u32, Reg)> = Vec::new();
        for inst in &self.general.insts {
            if let Inst::Store(Place::Slot(slot), _) | Inst::Enclose(Place::Slot(slot)) = *inst
                && !self.slot_locals.contains_key(&slot)
            {
                let on_entry: Reg = self.input(slot);
                self.slot_locals.insert(slot, self.locals.len() as u32);
                self.add_local(on_entry);
                written.push((slot, on_entry));
            }
        }
        written
    }

    fn epilogue(&mut self, written: &[(u32, Reg)]) {
        for &(slot, on_entry) in written {
            let value: Reg = self.read(Place::Slot(slot));
            let is_kept: bool = match self.target.columns {
                Some(_) => self.column(slot).is_some_and(|column| column.writable),
                None => value != on_entry,
            };
            if is_kept {
                self.out.effect(Inst::Write(Place::Slot(slot), value));
            }
        }
        if self.general.draws && self.target.columns.is_none() {
            let run: Reg = self.bits(reserved::RUN);
            let next: Reg = self.out.apply(Op::Increment, &[run]);
            self.out
                .effect(Inst::Write(Place::Slot(reserved::RUN), next));
        }
        for output in self.deferred.take().unwrap_or_default() {
            self.out.effect(output);
        }
    }

    /// Translates an instruction that is not control flow.
    fn instruction(&mut self, index: usize) -> Result<(), Fallback> {
        let ty: Type = self.general.types[index];
        let mut inst: Inst = self.general.insts[index];
        inst.operands_mut()
            .for_each(|reg| *reg = self.map[reg.index()]);
        self.map[index] = match inst {
            Inst::Const(_) | Inst::This(_) => self.out.share(inst, ty),
            Inst::Apply(op, operands) => self.out.apply(op, &operands),
            Inst::Inspect(op, operands) => self.out.apply(op, &operands),
            Inst::Lookup(table, position) => match self.out.known(position) {
                Some(position) => {
                    let entry = self.general.tables[table as usize].at(position.float());
                    self.out.constant(Cell::from_float(entry))
                }
                None => self.out.share(inst, Type::Number),
            },
            Inst::Count(_) => self.out.constant(Cell::from_float(1.0)),
            Inst::Read(place) => self.read(place),
            Inst::ReadNumber(place) => self.read_number(place),
            Inst::Load(place) => {
                self.guard(place, Cell::STRUCT);
                self.read(place)
            }
            Inst::Write(place, value) | Inst::Store(place, value) => {
                self.guard(place, Cell::STRUCT);
                self.write(place, value)
            }
            Inst::Enclose(place) => {
                self.guard(place, Cell::BOXED);
                let marker: Reg = self.out.constant(Cell::STRUCT);
                self.write(place, marker)
            }
            Inst::Draw => {
                let count: Reg = self.read(self.draw_count());
                let next: Reg = self.out.apply(Op::Increment, &[count]);
                self.write(self.draw_count(), next);
                self.out.apply(Op::Unit, &[self.key, count])
            }
            Inst::Call(site) => self.call(&self.general.sites[site as usize], ty)?,
            Inst::Charge(_) if self.flattening => return Err(Fallback::Budget),
            Inst::Output(_, value) if let Some(deferred) = &mut self.deferred => {
                deferred.push(inst);
                value
            }
            Inst::Charge(_) | Inst::Output(..) | Inst::Return(_) => self.out.effect(inst),
            Inst::Boxed(constant) => {
                return Err(self.general.constants[constant as usize].fallback());
            }
            Inst::Member(..) => return Err(Fallback::Struct),
            // No plain value is an entity. A batch tells, run by run, whether its guards met one; for
            // single evaluations it is more use to say that they will be interpreted.
            Inst::IsLiveEntity(_) if self.target.columns.is_some() => {
                self.out.share(Inst::Const(Cell::FALSE), ty)
            }
            Inst::IsLiveEntity(_) => return Err(Fallback::Entity),
            _ => return Err(Fallback::Array),
        };
        Ok(())
    }

    fn call(&mut self, site: &CallSite, ty: Type) -> Result<Reg, Fallback> {
        let arguments: Vec<Reg> = site
            .arguments
            .iter()
            .map(|reg| self.map[reg.index()])
            .collect();
        if let Some(cell) = self.fold_call(site, &arguments) {
            return Ok(self.out.constant(cell));
        }
        if self.flattening {
            return Err(Fallback::Closure);
        }
        let sites: &mut Vec<CallSite> = &mut self.out.function.sites;
        sites.push(CallSite {
            arguments,
            ..site.clone()
        });
        let call: Inst = Inst::Call(sites.len() as u32 - 1);
        Ok(self.out.push(call, ty))
    }

    fn fold_call(&self, site: &CallSite, arguments: &[Reg]) -> Option<Cell> {
        let (Callee::Pure(function), true) = (&site.callee, self.target.optimise) else {
            return None;
        };
        let registry: &Registry = self.target.registry;
        let arguments = arguments
            .iter()
            .map(|&reg| Some(registry.value(self.out.known(reg)?)));
        let arguments: Vec<Value> = arguments.collect::<Option<_>>()?;
        Some(registry.cell(&site.wanted(&function(&arguments)))).filter(|cell| cell.is_plain())
    }

    fn guard(&mut self, place: Place, limit: Cell) {
        if let Place::Slot(slot) = place {
            self.out.function.guards.push(Guard { slot, limit });
        }
    }

    fn column(&self, slot: u32) -> Option<Column> {
        self.target.columns?.get(&slot).copied()
    }

    fn bits(&mut self, slot: u32) -> Reg {
        self.out.share(Inst::Read(Place::Slot(slot)), Type::Bits)
    }

    /// A slot's value on entry.
    fn input(&mut self, slot: u32) -> Reg {
        if self.column(slot).is_some_and(|column| column.numbers) {
            let raw: Reg = self.bits(slot);
            return self.out.apply(Op::Clean, &[raw]);
        }
        self.out.share(Inst::Read(Place::Slot(slot)), Type::Any)
    }

    fn draw_count(&self) -> Place {
        Place::Local(self.general.locals)
    }

    fn add_local(&mut self, value: Reg) {
        self.out
            .effect(Inst::Write(Place::Local(self.locals.len() as u32), value));
        let known: Option<(Reg, Scope)> = Some((value, self.out.scope()));
        self.locals.push(Local {
            known,
            ty: self.out.ty(value),
        });
    }

    /// The local that stands for a place, or else the slot, which is never written.
    fn local(&self, place: Place) -> Result<u32, u32> {
        match place {
            Place::Local(local) => Ok(local),
            Place::Slot(slot) => self.slot_locals.get(&slot).copied().ok_or(slot),
        }
    }

    fn read(&mut self, place: Place) -> Reg {
        let index: u32 = match self.local(place) {
            Ok(index) => index,
            Err(slot) => return self.input(slot),
        };
        let local: &mut Local = &mut self.locals[index as usize];
        match local.known {
            Some((value, scope)) if self.out.is_open(scope) => value,
            _ => {
                let value: Reg = self.out.push(Inst::Read(Place::Local(index)), local.ty);
                local.known = Some((value, self.out.scope()));
                value
            }
        }
    }

    fn read_number(&mut self, place: Place) -> Reg {
        if self.local(place).is_err() && self.target.columns.is_none() {
            return self.out.share(Inst::ReadNumber(place), Type::Number);
        }
        let cell: Reg = self.read(place);
        self.out.apply(Op::AsNumber, &[cell])
    }

    fn write(&mut self, place: Place, mut value: Reg) -> Reg {
        if let Active::Where(mask) = self.active {
            let old: Reg = self.read(place);
            value = self.out.apply(Op::Select, &[mask, value, old]);
        }
        if let Ok(index) = self.local(place) {
            self.out.effect(Inst::Write(Place::Local(index), value));
            let (local, ty): (&mut Local, Type) =
                (&mut self.locals[index as usize], self.out.ty(value));
            local.known = Some((value, self.out.scope()));
            local.ty = if self.out.is_outermost() {
                ty
            } else {
                ty.join(local.ty)
            };
        }
        value
    }

    /// Forgets the value of whatever a loop's body may write, since a pass sees the one before.
    fn forget_writes(&mut self, body: &[Inst]) {
        for inst in body {
            let (place, ty): (Place, Type) = match *inst {
                Inst::Write(place, value) | Inst::Store(place, value) => {
                    (place, self.general.types[value.index()])
                }
                Inst::Enclose(place) => (place, Type::Any),
                Inst::Draw => (self.draw_count(), Type::Bits),
                _ => continue,
            };
            if let Ok(index) = self.local(place) {
                let local: &mut Local = &mut self.locals[index as usize];
                *local = Local {
                    known: None,
                    ty: local.ty.join(ty),
                };
            }
        }
    }
}
