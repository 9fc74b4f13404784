//! From a generic function to a specialised one.
//!
//! One walk over the generic function does it all. Variables become registers, or locals where
//! control flow joins; the context is read as it was on entry and written once, at the end; and
//! each instruction goes through the [`Builder`], which folds and shares.

mod control;
mod structs;
mod unrolling;
mod variables;

use foldhash::HashMap;

use super::builder::Builder;
use super::{CallSite, Callee, Form, Function, Inst, Place, Reg, dead_code, verify};
use crate::base::fallback::Fallback;
use crate::math::{Op, Type};
use crate::state::Registry;
use crate::value::Value;
use crate::value::cell::Cell;
use control::{Active, Label};
use structs::Structs;
use unrolling::Unrolling;
use variables::Local;

/// What the specialised function is for.
#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    pub registry: &'a Registry,
    pub optimise: bool,
    /// For a batch, the slots that differ from row to row. The function then has no control flow.
    pub columns: Option<&'a HashMap<u32, Column>>,
    pub outputs: Outputs,
    /// The instructions that unrolling, or copying structs by their members, may bring it to.
    pub room: usize,
}

/// What a group's outputs receive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outputs {
    /// 0 for whatever is no number.
    Numbers,
    /// Strings and resources too, for a batch's columns of cells.
    Cells,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Column {
    /// Whether it holds any `f32`s, and not cells.
    pub numbers: bool,
    pub writable: bool,
    pub trust: Trust,
}

impl Column {
    /// A host's column of numbers.
    pub fn of_numbers(writable: bool) -> Self {
        Self {
            numbers: true,
            writable,
            trust: Trust::None,
        }
    }
}

/// What a column's owner promises, which spares a loop some of its work. A broken promise can give
/// wrong numbers, and nothing worse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Trust {
    /// A host's column, which may hold anything and must never receive -0.
    #[default]
    None,
    /// Only a player reads and writes it. If it holds numbers, they are finite. A loop may leave -0
    /// in it where a kernel leaves 0, so the player must canonicalise whatever it shows or saves.
    Private,
    /// Likewise, and its numbers are below 2⁴⁰ in magnitude, those that a run writes included.
    Small,
}

struct Specialiser<'a> {
    generic: &'a Function,
    target: Target<'a>,
    out: Builder,
    /// The specialised register for each generic one.
    map: Vec<Reg>,
    /// The generic function's locals, then the count of draws, then the slots that are written.
    locals: Vec<Local>,
    slot_locals: HashMap<u32, u32>,
    /// The key of this evaluation's random numbers.
    key: Reg,
    /// Outputs wait here if the evaluation can bail out after they are computed.
    deferred: Option<Vec<Inst>>,
    active: Active,
    labels: Vec<Label>,
    /// Whether conditions become selects here.
    flattening: bool,
    unrolling: Unrolling<'a>,
    structs: &'a Structs,
}

/// Fails if the function needs more than cells, or more than the target can do.
pub(crate) fn specialise(generic: &Function, target: Target) -> Result<Function, Fallback> {
    verify(generic, Form::Generic);
    // Every evaluation would run out of work on entry, which the generic function reports.
    if generic.entry_work > target.registry.limits.work {
        return Err(Fallback::Budget);
    }
    check_structs(generic)?;
    let structs = match target.columns {
        Some(columns) => Structs::new(generic, columns, target.registry, target.room)?,
        None => Structs::default(),
    };
    let mut specialiser = Specialiser {
        generic,
        target,
        out: Builder::new(target.optimise, generic.insts.len() + 4),
        map: vec![Reg(0); generic.insts.len()],
        locals: Vec::new(),
        slot_locals: HashMap::default(),
        key: Reg(0),
        deferred: (!generic.is_self_contained()).then(Vec::new),
        active: Active::All,
        labels: Vec::new(),
        flattening: target.columns.is_some(),
        unrolling: Unrolling::new(generic, &target),
        structs: &structs,
    };
    let written = specialiser.prologue();
    let last = generic.insts.len() - 1;
    specialiser.region(0..last)?;
    specialiser.epilogue(&written);
    specialiser.instruction(last)?;

    let mut specialised = specialiser.out.function;
    specialised.source_bytes = generic.source_bytes;
    specialised.tables.clone_from(&generic.tables);
    specialised.locals = specialiser.locals.len() as u32;
    specialised
        .guards
        .sort_unstable_by_key(|guard| (guard.slot, guard.limit.bits()));
    specialised.guards.dedup_by_key(|guard| guard.slot);
    specialised.link();
    verify(&specialised, Form::Specialised);
    dead_code::remove(&mut specialised);
    verify(
        &specialised,
        target
            .columns
            .map_or(Form::Specialised, |_| Form::BranchFree),
    );
    structs.check_reads(&specialised)?;
    Ok(specialised)
}

/// Guards keep out the structs that exist on entry. This keeps out those that the function makes.
fn check_structs(generic: &Function) -> Result<(), Fallback> {
    let enclosed: foldhash::HashSet<Place> = (generic.insts.iter())
        .filter_map(|inst| match *inst {
            Inst::Enclose(place) => Some(place),
            _ => None,
        })
        .collect();
    let is_whole = |inst: &Inst| matches!(inst, Inst::Load(place) | Inst::Store(place, _) if enclosed.contains(place));
    match generic.insts.iter().any(is_whole) {
        true => Err(Fallback::Struct),
        false => Ok(()),
    }
}

impl Specialiser<'_> {
    /// Translates an instruction that is not control flow.
    fn instruction(&mut self, index: usize) -> Result<(), Fallback> {
        let ty = self.generic.types[index];
        let mut inst = self.generic.insts[index];
        inst.operands_mut()
            .for_each(|reg| *reg = self.map[reg.index()]);
        self.map[index] = match inst {
            Inst::Const(_) | Inst::This(_) => self.out.share(inst, ty),
            Inst::Apply(op, operands) => self.out.apply(op, &operands),
            Inst::Inspect(op, operands) => self.out.apply(op, &operands),
            Inst::Lookup(table, position) => match self.out.known(position) {
                Some(position) => {
                    let entry = self.generic.tables[table as usize].at(position.float());
                    self.out.constant(Cell::from_float(entry))
                }
                None => self.out.share(inst, Type::Number),
            },
            Inst::Count(_) => self.out.constant(Cell::from_float(1.0)),
            Inst::Read(place) => self.read(place),
            Inst::ReadNumber(place) => self.read_number(place),
            // Only the copy uses it, and that goes by the members.
            Inst::Load(_) if self.structs.is_copied_by_members(index) => {
                self.out.constant(Cell::ZERO)
            }
            Inst::Store(_, value) if let Some(copy) = self.structs.member_copies.get(&index) => {
                self.write_parts(copy);
                value
            }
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
                let marker = self.out.constant(Cell::STRUCT);
                self.write(place, marker)
            }
            Inst::Draw => {
                let count = self.read(self.draw_count());
                let next = self.out.apply(Op::Increment, &[count]);
                self.write(self.draw_count(), next);
                self.out.apply(Op::Unit, &[self.key, count])
            }
            Inst::Call(site) => self.call(&self.generic.sites[site as usize], ty),
            Inst::Charge(_) if self.generic.fits_budget => return Ok(()),
            Inst::Charge(_) if self.flattening => return Err(Fallback::Budget),
            Inst::Output(output, value) => {
                self.output(output, value);
                value
            }
            Inst::Charge(_) | Inst::Return(_) => self.out.effect(inst),
            Inst::Boxed(constant) => {
                return Err(self.generic.constants[constant as usize].fallback());
            }
            Inst::Member(..) => return Err(Fallback::Struct),
            // An entity does not fit a cell, so where the guards hold, the left of `->` is none. That
            // serves a batch, whose columns often answer for the entity. A single evaluation would
            // mostly fail its guard and bail out, so it goes straight to the interpreter.
            Inst::IsLiveEntity(_) if self.target.columns.is_some() => {
                self.out.share(Inst::Const(Cell::FALSE), ty)
            }
            Inst::IsLiveEntity(_) => return Err(Fallback::Entity),
            Inst::Index(..) | Inst::Length(_) | Inst::CombineEntities(..) => {
                return Err(Fallback::Array);
            }
            // `region` translates control flow, and `verify` has seen that it is well nested.
            Inst::If { .. }
            | Inst::Else { .. }
            | Inst::EndIf { .. }
            | Inst::Block { .. }
            | Inst::Exit { .. }
            | Inst::EndBlock
            | Inst::Loop { .. }
            | Inst::EndLoop { .. } => return Ok(()),
        };
        Ok(())
    }

    fn output(&mut self, output: u32, mut value: Reg) {
        if self.target.outputs == Outputs::Numbers && self.out.ty(value) != Type::Number {
            value = self.out.apply(Op::AsNumber, &[value]);
        }
        match &mut self.deferred {
            Some(deferred) => deferred.push(Inst::Output(output, value)),
            None => _ = self.out.effect(Inst::Output(output, value)),
        }
    }

    fn call(&mut self, site: &CallSite, ty: Type) -> Reg {
        let mut arguments: Vec<Reg> = site
            .arguments
            .iter()
            .map(|reg| self.map[reg.index()])
            .collect();
        if let Some(cell) = self.fold_call(site, &arguments) {
            return self.out.constant(cell);
        }
        if self.target.columns.is_some() {
            arguments.push(match self.active {
                Active::Where(mask) => mask,
                Active::All | Active::None => {
                    self.out.share(Inst::Const(Cell::TRUE), Type::Boolean)
                }
            });
        }
        let sites = &mut self.out.function.sites;
        sites.push(CallSite {
            arguments,
            ..site.clone()
        });
        let call = Inst::Call(sites.len() as u32 - 1);
        self.out.push(call, ty)
    }

    fn fold_call(&self, site: &CallSite, arguments: &[Reg]) -> Option<Cell> {
        let (Callee::Pure(function), true) = (&site.callee, self.target.optimise) else {
            return None;
        };
        let registry = self.target.registry;
        let arguments = arguments
            .iter()
            .map(|&reg| Some(registry.value(self.out.known(reg)?)));
        let arguments: Vec<Value> = arguments.collect::<Option<_>>()?;
        let result = site.wanted(&function(&arguments));
        // Code keeps the cell, so its text must never be freed.
        registry
            .cell(&result)
            .is_plain()
            .then(|| registry.intern(&result).ok()?)?
    }
}
