//! Variables as registers: read from the context as it was on entry, and written once, at the end.

use super::control::Active;
use super::structs::{MemberCopy, Origin};
use super::{Column, Specialiser};
use crate::ir::builder::Scope;
use crate::ir::{Guard, Inst, Place, Reg};
use crate::math::{Op, Type};
use crate::state::reserved;
use crate::value::cell::Cell;

pub(super) struct Local {
    /// Its value, for as long as the scope that learned it is open.
    known: Option<(Reg, Scope)>,
    ty: Type,
}

impl Specialiser<'_> {
    /// Sets up the locals, and gives each slot that is written with its value on entry.
    pub(super) fn prologue(&mut self) -> Vec<(u32, Reg)> {
        let unset = self.out.constant(Cell::UNSET);
        for _ in 0..self.generic.locals {
            self.add_local(unset);
        }
        let no_draws = self.out.share(Inst::Const(Cell::ZERO), Type::Bits);
        self.add_local(no_draws);
        if self.generic.draws {
            let [seed, run, row] =
                [reserved::SEED, reserved::RUN, reserved::ROW].map(|slot| self.bits(slot));
            let run_key = self.out.apply(Op::Mix, &[seed, run]);
            self.key = self.out.apply(Op::Mix, &[run_key, row]);
        }

        let mut written = Vec::new();
        for (index, inst) in self.generic.insts.iter().enumerate() {
            let (Inst::Store(place, _) | Inst::Enclose(place)) = *inst else {
                continue;
            };
            match self.structs.member_copies.get(&index) {
                Some(copy) => {
                    for &(part, _) in &copy.parts {
                        written.extend(self.keep_in_local(part));
                    }
                }
                None => written.extend(self.keep_in_local(place)),
            }
        }
        written
    }

    /// Gives a slot a local if it has none yet, and then gives it with its value on entry.
    fn keep_in_local(&mut self, place: Place) -> Option<(u32, Reg)> {
        let slot = place.slot().filter(|_| self.held(place) == place)?;
        let on_entry = self.input(slot);
        self.slot_locals.insert(slot, self.locals.len() as u32);
        self.add_local(on_entry);
        Some((slot, on_entry))
    }

    pub(super) fn epilogue(&mut self, written: &[(u32, Reg)]) {
        for &(slot, on_entry) in written {
            let value = self.read(Place::Slot(slot));
            let is_kept = match self.target.columns {
                Some(_) => self.column(slot).is_some_and(|column| column.writable),
                None => value != on_entry,
            };
            if is_kept {
                self.out.effect(Inst::Write(Place::Slot(slot), value));
            }
        }
        if self.generic.draws && self.target.columns.is_none() {
            let run = self.bits(reserved::RUN);
            let next = self.out.apply(Op::Increment, &[run]);
            self.out
                .effect(Inst::Write(Place::Slot(reserved::RUN), next));
        }
        for output in self.deferred.take().unwrap_or_default() {
            self.out.effect(output);
        }
    }

    pub(super) fn guard(&mut self, place: Place, limit: Cell) {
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
            let raw = self.bits(slot);
            return self.out.apply(Op::Sanitise, &[raw]);
        }
        self.out.share(Inst::Read(Place::Slot(slot)), Type::Any)
    }

    pub(super) fn draw_count(&self) -> Place {
        Place::Local(self.generic.locals)
    }

    fn add_local(&mut self, value: Reg) {
        let local = Place::Local(self.locals.len() as u32);
        self.out.effect(Inst::Write(local, value));
        self.locals.push(Local {
            known: Some((value, self.out.scope())),
            ty: self.out.ty(value),
        });
    }

    /// Where the specialised function holds a place. Only a slot that is never written has no local.
    fn held(&self, place: Place) -> Place {
        let local = place.slot().and_then(|slot| self.slot_locals.get(&slot));
        local.map_or(place, |&local| Place::Local(local))
    }

    pub(super) fn read(&mut self, place: Place) -> Reg {
        let index = match self.held(place) {
            Place::Local(index) => index,
            Place::Slot(slot) => return self.input(slot),
        };
        let local = &mut self.locals[index as usize];
        match local.known {
            Some((value, scope)) if self.out.is_open(scope) => value,
            _ => {
                let value = self.out.push(Inst::Read(Place::Local(index)), local.ty);
                local.known = Some((value, self.out.scope()));
                value
            }
        }
    }

    pub(super) fn read_number(&mut self, place: Place) -> Reg {
        if matches!(self.held(place), Place::Slot(_)) && self.target.columns.is_none() {
            return self.out.share(Inst::ReadNumber(place), Type::Number);
        }
        let cell = self.read(place);
        self.out.apply(Op::AsNumber, &[cell])
    }

    pub(super) fn write(&mut self, place: Place, mut value: Reg) -> Reg {
        if let Active::Where(mask) = self.active {
            let old = self.read(place);
            value = self.out.apply(Op::Select, &[mask, value, old]);
        }
        if let Place::Local(index) = self.held(place) {
            self.out.effect(Inst::Write(Place::Local(index), value));
            let (local, ty) = (&mut self.locals[index as usize], self.out.ty(value));
            local.known = Some((value, self.out.scope()));
            local.ty = match self.out.is_outermost() {
                true => ty,
                false => ty.join(local.ty),
            };
        }
        value
    }

    /// Copies a struct by those of its parts that matter.
    pub(super) fn write_parts(&mut self, copy: &MemberCopy) {
        for &(part, origin) in &copy.parts {
            if let Origin::Cell(slot) | Origin::UnsetUnder(slot) = origin {
                self.guard(Place::Slot(slot), Cell::STRUCT);
            }
            let mut value = match origin {
                Origin::Unset | Origin::UnsetUnder(_) => self.out.constant(Cell::UNSET),
                Origin::Zero => self.out.constant(Cell::ZERO),
                Origin::Number(slot) => self.read_number(Place::Slot(slot)),
                Origin::Cell(slot) => self.input(slot),
            };
            if part == copy.holder {
                value = self.out.apply(Op::ZeroIfMissing, &[value]);
            }
            self.write(part, value);
        }
    }

    /// Forgets the value of whatever a loop's body may write, since a pass sees the one before.
    pub(super) fn forget_writes(&mut self, body: &[Inst]) {
        for inst in body {
            let (place, ty) = match *inst {
                Inst::Write(place, value) | Inst::Store(place, value) => {
                    (place, self.generic.types[value.index()])
                }
                Inst::Enclose(place) => (place, Type::Any),
                Inst::Draw => (self.draw_count(), Type::Bits),
                _ => continue,
            };
            if let Place::Local(index) = self.held(place) {
                let local = &mut self.locals[index as usize];
                *local = Local {
                    known: None,
                    ty: local.ty.join(ty),
                };
            }
        }
    }
}
