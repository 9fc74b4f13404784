//! What a name stands for: a slot, a temporary, a constant, a closure, or part of another entity.

use super::builtins::{Query, check_unevaluated};
use super::calls::Call;
use super::{Resolver, Typed, Want};
use crate::base::error::{Error, ErrorKind};
use crate::ir::{Callee, Definition, Inst, Place};
use crate::math::{Function, Op, Type};
use crate::state::reserved;
use crate::syntax::path::Path;
use crate::syntax::reference::Reference;
use crate::syntax::tree::{Expr, Name};
use crate::value::Value;

pub(super) enum Meaning {
    Constant(Value),
    Input(Path),
    Math(Function),
    Query(Query),
    Call(Call),
}

impl Resolver<'_> {
    pub(super) fn this(&mut self) -> Typed {
        let Some(output) = self.output else {
            return self.push(Inst::ReadNumber(Place::Slot(reserved::THIS)), Type::Number);
        };
        let raw = self.push(Inst::This(output), Type::Bits);
        self.apply(Op::Sanitise, &[raw])
    }

    pub(super) fn reference(&mut self, reference: &Reference, want: Want) -> Result<Typed, Error> {
        match self.meaning(reference, self.entity.is_some())? {
            Meaning::Constant(value) => {
                check_unevaluated(reference.expr)?;
                if matches!(value, Value::Missing) {
                    self.note_if_unbound(reference);
                }
                self.value(&value)
            }
            Meaning::Input(path) => self.load(&path, want),
            Meaning::Math(function) => self.math(function, reference),
            Meaning::Query(query) => self.query(query, reference.arguments),
            Meaning::Call(call) => self.closure(reference, call, want),
        }
    }

    /// Decides from the source as written, so that no optimisation can change the answer.
    pub(super) fn meaning(
        &self,
        reference: &Reference,
        is_after_arrow: bool,
    ) -> Result<Meaning, Error> {
        let name = &reference.name;
        let input = reference.input();
        input.as_ref().unwrap_or(name).check_depth(self.limits)?;
        let call = |callee: Callee, members: &[String]| {
            Meaning::Call(Call {
                callee,
                name: name.0[..name.0.len() - members.len()].join("."),
                members: [members, reference.members].concat(),
            })
        };
        // Arguments belong to the last segment, so with them only the whole name is a function.
        let bound = (self.definitions.find(name))
            .filter(|(_, members)| members.is_empty() || reference.arguments.is_empty());
        let builtin = Query::find(reference).filter(|_| bound.is_none());

        if let Some((Definition::Pure(function), members)) = bound {
            return Ok(call(Callee::Pure(function.clone()), members));
        }
        if is_after_arrow && builtin.is_none() && name.is_input() {
            let members: &[String] = if reference.arguments.is_empty() {
                name.members()
            } else {
                &[]
            };
            match name.namespace() {
                "context" | "array" => {}
                "variable" if !reference.arguments.is_empty() => {}
                "variable" => return Ok(call(Callee::EntityVariable, members)),
                _ => return Ok(call(Callee::EntityQuery, members)),
            }
        }
        if let Some((Definition::Function(index), members)) = bound {
            return Ok(call(Callee::Function(*index), members));
        }
        if let Some((Definition::Columns(index), members)) = bound {
            // It gives numbers, which have no members.
            return Ok(match members.is_empty() && reference.members.is_empty() {
                true => call(Callee::Columns(*index), members),
                false => Meaning::Constant(Value::Missing),
            });
        }
        if let Some((Definition::Constant(value), members)) =
            input.as_ref().and_then(|path| self.definitions.find(path))
        {
            return Ok(Meaning::Constant(value.at(members).clone()));
        }
        if let Some(query) = builtin {
            return Ok(Meaning::Query(query));
        }
        if let (Some(function), [], []) = (
            name.root().strip_prefix("math."),
            name.members(),
            reference.members,
        ) && let Some(function) = Function::find(function)
        {
            return Ok(Meaning::Math(function));
        }
        Ok(match input {
            Some(path) if let Some(array) = self.named_array(&path)? => Meaning::Constant(array),
            Some(path) if path.is_input() => Meaning::Input(path),
            Some(path) if path.has_arguments() => Meaning::Constant(Value::Missing),
            Some(path) if path.namespace() == "temp" => Meaning::Input(path),
            Some(path) if path.is_resource() => Meaning::Constant(Value::resource(&path.text())),
            _ => Meaning::Constant(Value::Missing),
        })
    }

    /// The place of each prefix of a path, ending with the path's own.
    pub(super) fn places(&mut self, path: &Path) -> Result<Vec<Place>, Error> {
        let is_temporary = path.namespace() == "temp";
        let mut parent: Option<u32> = None;
        let mut place = |name: &String| -> Result<Place, Error> {
            let index = match is_temporary {
                true => (self.temporaries.find(parent, name))
                    .unwrap_or_else(|| self.temporaries.add(parent, name)),
                false => self.names.slot(parent, name)?,
            };
            parent = Some(index);
            Ok(if is_temporary {
                Place::Local(index)
            } else {
                Place::Slot(index)
            })
        };
        path.0.iter().map(&mut place).collect()
    }

    fn load(&mut self, path: &Path, want: Want) -> Result<Typed, Error> {
        let place = self.places(path)?[path.members().len()];
        Ok(match want {
            Want::Number | Want::Nothing => self.push(Inst::ReadNumber(place), Type::Number),
            Want::Any | Want::Boolean => self.push(Inst::Load(place), Type::Any),
        })
    }

    pub(super) fn assign(&mut self, target: &Name, value: &Expr) -> Result<Typed, Error> {
        let value = self.settled(value)?;
        self.store(target, value)
            .map_err(|error| error.at(target.span.clone()))?;
        Ok(value.computed())
    }

    pub(super) fn store(&mut self, target: &Name, value: Typed) -> Result<(), Error> {
        let path = Path::new(&target.text);
        path.check_depth(self.limits)?;
        if self.definitions.find(&path).is_some() {
            return Err(Error::new(
                ErrorKind::Syntax,
                "this variable is defined by the host, and cannot be assigned",
            ));
        }
        let places = self.places(&path)?;
        for &parent in &places[..places.len() - 1] {
            self.effect(Inst::Enclose(parent));
        }
        self.effect(Inst::Store(places[places.len() - 1], value.reg));
        Ok(())
    }

    /// One of the render controller's arrays.
    fn named_array(&self, path: &Path) -> Result<Option<Value>, Error> {
        match &self.options.arrays {
            Some(arrays) if path.namespace() == "array" => arrays.get(&path.text(), self.limits),
            _ => Ok(None),
        }
    }
}
