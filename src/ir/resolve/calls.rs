//! What is asked of the host: its closures, other entities, and the slots that may answer instead.

use super::names::Meaning;
use super::{Resolver, Typed, Want};
use crate::base::error::Error;
use crate::ir::{CallSite, Callee, Inst, Place};
use crate::math::{Op, Type};
use crate::syntax::path::Path;
use crate::syntax::reference::Reference;
use crate::syntax::tree::Expr;
use crate::value::cell::Cell;

pub(super) struct Call {
    pub callee: Callee,
    pub name: String,
    /// The path to take into the result.
    pub members: Vec<String>,
}

/// A slot that gives the result of a call, if it is set.
struct Answer {
    slot: u32,
    /// Whether a closure is called when it is not set.
    is_stand_in: bool,
}

impl Resolver<'_> {
    pub(super) fn closure(
        &mut self,
        reference: &Reference,
        call: Call,
        want: Want,
    ) -> Result<Typed, Error> {
        if matches!(call.callee, Callee::EntityQuery) && !self.definitions.has_entity_query {
            self.note_if_unbound(reference);
        }
        let answer = self.answer_to_call(reference, &call, want);
        let ask = |this: &mut Self| {
            let arguments = this.arguments(reference.arguments, Want::Any)?;
            Ok(this.call(call.callee, &call.name, &arguments, &call.members, want))
        };
        match answer {
            Some(answer) => self.unless_answered(answer, want, ask),
            None => ask(self),
        }
    }

    pub(super) fn arrow(&mut self, entity: &Expr, body: &Expr, want: Want) -> Result<Typed, Error> {
        match self.answer_to_arrow(entity, body) {
            Some(answer) => self.unless_answered(answer, want, |this| this.ask(entity, body, want)),
            None => self.ask(entity, body, want),
        }
    }

    fn ask(&mut self, entity: &Expr, body: &Expr, want: Want) -> Result<Typed, Error> {
        let entity = self.expr(entity, Want::Any)?;
        let is_live = self.push(Inst::IsLiveEntity(entity.reg), Type::Boolean);
        let outer = self.entity.replace(entity.reg);
        let value = self.branch(
            is_live,
            want,
            |this| this.expr(body, want),
            |this| Ok(this.constant(Cell::UNSET)),
        );
        self.entity = outer;
        value
    }

    pub(super) fn call(
        &mut self,
        callee: Callee,
        name: &str,
        arguments: &[Typed],
        members: &[String],
        want: Want,
    ) -> Typed {
        let asks_entity = matches!(callee, Callee::EntityVariable | Callee::EntityQuery);
        let entity = self.entity.filter(|_| asks_entity);
        let as_number =
            matches!(want, Want::Number | Want::Nothing) || matches!(callee, Callee::Columns(_));
        self.function.sites.push(CallSite {
            callee,
            name: name.into(),
            arguments: entity
                .into_iter()
                .chain(arguments.iter().map(|argument| argument.reg))
                .collect(),
            members: members.into(),
            as_number,
        });
        let site = self.function.sites.len() as u32 - 1;
        self.push(
            Inst::Call(site),
            if as_number { Type::Number } else { Type::Any },
        )
    }

    /// Remembers a call that has no closure, if it has no slot either.
    pub(super) fn note_if_unbound(&mut self, reference: &Reference) {
        if reference.is_call && !reference.input().is_some_and(|path| path.is_input()) {
            self.function.unbound_calls.push(reference.name.text());
        }
    }

    fn answer_to_call(&mut self, reference: &Reference, call: &Call, want: Want) -> Option<Answer> {
        let has_slot = matches!(call.callee, Callee::Function(_) | Callee::Columns(_))
            && !reference.arguments.is_empty()
            && want != Want::Nothing;
        let path = reference
            .input()
            .filter(|path| has_slot && path.is_input())?;
        self.answer(&path, true)
    }

    fn answer_to_arrow(&mut self, entity: &Expr, body: &Expr) -> Option<Answer> {
        let path = Path::through_arrow(entity, body, self.names.registry.keeps_entities)
            .filter(|_| self.entity.is_none())?;
        let has_closure = match self.meaning(&Reference::of(body)?, true).ok()? {
            Meaning::Call(call) => match call.callee {
                Callee::EntityVariable => self.definitions.has_entity_variable,
                Callee::EntityQuery => self.definitions.has_entity_query,
                _ => return None,
            },
            _ => return None,
        };
        self.answer(&path, has_closure)
    }

    /// An engine that has no room for the name does without it, as the host cannot set it either.
    fn answer(&mut self, path: &Path, is_stand_in: bool) -> Option<Answer> {
        let slot = self.places(path).ok()?.last()?.slot()?;
        Some(Answer { slot, is_stand_in })
    }

    fn unless_answered(
        &mut self,
        answer: Answer,
        want: Want,
        ask: impl FnOnce(&mut Self) -> Result<Typed, Error>,
    ) -> Result<Typed, Error> {
        if answer.is_stand_in {
            self.function.stand_ins.push(answer.slot);
        }
        let given = self.push(Inst::Load(Place::Slot(answer.slot)), Type::Any);
        let is_set = self.inspect(Op::Present, &[given]);
        self.branch(is_set, want, |_| Ok(given), ask)
    }
}
