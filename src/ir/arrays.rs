//! A render controller's named arrays.

use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;

use crate::base::error::{Error, ErrorKind};
use crate::base::limits::{Limits, exceeded};
use crate::syntax::host_text::with_expression;
use crate::syntax::reference::{Reference, literal};
use crate::syntax::tree::Expr;
use crate::value::Value;

#[derive(Debug, Default)]
pub(crate) struct Arrays {
    definitions: HashMap<String, Vec<Element>>,
    /// Arrays may name ones defined after them, so each is flattened when a source first uses it.
    flattened: Mutex<Flattened>,
}

#[derive(Debug, Default)]
struct Flattened {
    by_name: HashMap<String, Result<Value, Error>>,
    /// Counted over all arrays, since each may include the same large one.
    elements: usize,
}

#[derive(Clone, Debug)]
enum Element {
    Value(Value),
    Array(String),
}

impl Arrays {
    pub fn define(
        &mut self,
        name: &str,
        elements: impl Iterator<Item = impl AsRef<str>>,
    ) -> Result<(), Error> {
        let Element::Array(name) = element(name)? else {
            return Err(unexpected(name, "expected a name like `array.skins`"));
        };
        let elements = elements
            .map(|text| element(text.as_ref()))
            .collect::<Result<_, _>>()?;
        self.definitions.insert(name, elements);
        self.flattened = Mutex::default();
        Ok(())
    }

    /// The array of this name, with those inside it replaced by their elements.
    pub fn get(&self, name: &str, limits: &Limits) -> Result<Option<Value>, Error> {
        let mut flattened = self
            .flattened
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if self.definitions.contains_key(name) && !flattened.by_name.contains_key(name) {
            let mut flat = Vec::new();
            let outcome = self.flatten(
                name,
                &mut Vec::new(),
                &mut flat,
                &mut flattened.elements,
                limits,
            );
            flattened
                .by_name
                .insert(name.to_owned(), outcome.map(|()| Value::array(flat)));
        }
        flattened.by_name.get(name).cloned().transpose()
    }

    fn flatten<'a>(
        &'a self,
        name: &'a str,
        enclosing: &mut Vec<&'a str>,
        flat: &mut Vec<Value>,
        count: &mut usize,
        limits: &Limits,
    ) -> Result<(), Error> {
        let faulty = |fault: &str| {
            Error::new(
                ErrorKind::Syntax,
                format!("{} {fault}", crate::base::diagnostic::quoted(name)),
            )
        };
        let elements = self
            .definitions
            .get(name)
            .ok_or_else(|| faulty("is included in this array, but is not defined"))?;
        if enclosing.contains(&name) {
            return Err(faulty("includes itself"));
        } else if enclosing.len() > limits.struct_depth {
            return Err(exceeded(
                "the depth of an array",
                "struct_depth",
                limits.struct_depth,
            ));
        } else if *count + elements.len() > limits.stored_values {
            return Err(exceeded(
                "the size of the arrays",
                "stored_values",
                limits.stored_values,
            ));
        }
        *count += elements.len();
        enclosing.push(name);
        for element in elements {
            match element {
                Element::Value(value) => flat.push(value.clone()),
                Element::Array(inner) => self.flatten(inner, enclosing, flat, count, limits)?,
            }
        }
        enclosing.pop();
        Ok(())
    }
}

impl Clone for Arrays {
    fn clone(&self) -> Self {
        Self {
            definitions: self.definitions.clone(),
            flattened: Mutex::default(),
        }
    }
}

fn element(text: &str) -> Result<Element, Error> {
    let read = |expr: &Expr| -> Option<Element> {
        let Some(reference) = Reference::of(expr) else {
            return literal(expr).map(Element::Value);
        };
        let path = reference.input().filter(|path| !path.has_arguments())?;
        match path.namespace() {
            "array" => Some(Element::Array(path.text())),
            _ => path
                .is_resource()
                .then(|| Element::Value(Value::resource(&path.text()))),
        }
    };
    with_expression(text, &Limits::new(), read)?
        .ok_or_else(|| unexpected(text, "expected a resource, a literal or an array"))
}

fn unexpected(text: &str, message: &str) -> Error {
    Error::new(ErrorKind::Syntax, message)
        .at(0..text.len())
        .in_source(text)
}
