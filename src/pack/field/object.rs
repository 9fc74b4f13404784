//! An object whose keys are fixed, and the warning for one that is misspelt.

use std::cell::RefCell;

use super::Field;
use super::findings::{NAME_BYTES, OBJECT_BYTES};
use crate::base::diagnostic::quoted;
use crate::lint::Lint;
use crate::lint::nearest::nearest;
use crate::pack::{Json, Problem};

/// An object with a fixed set of keys. When it is dropped, it reports each key that was never asked
/// for and looks like one that was.
pub(crate) struct Object<'a> {
    pub field: Field<'a>,
    known: RefCell<Vec<&'static str>>,
    ignores_case: bool,
}

impl<'a> Object<'a> {
    pub(super) fn new(field: Field<'a>) -> Self {
        let json = field.read("an object", |json| json.is_object().then_some(json));
        if let Some(json) = json {
            field.findings.take(json, OBJECT_BYTES);
        }
        Self {
            field: field.holding(json),
            known: RefCell::default(),
            ignores_case: false,
        }
    }

    pub fn in_any_case(mut self) -> Self {
        self.ignores_case = true;
        self
    }

    pub fn get(&self, key: &'static str) -> Field<'a> {
        self.allow(&[key]);
        let mut members = self.field.json.into_iter().flat_map(Json::members);
        let member = members.find_map(|(name, json)| self.matches(name, key).then_some(json));
        self.field.holding(member.filter(|json| !json.is_null()))
    }

    /// A member whose absence is reported.
    pub fn require(&self, key: &'static str) -> Field<'a> {
        let member = self.get(key);
        if !member.exists() {
            self.field.expected(&format!("an object with `{key}`"));
        }
        member
    }

    /// Takes note of keys that are right, but of no use here.
    pub fn allow(&self, keys: &[&'static str]) {
        if self.field.exists() {
            self.known.borrow_mut().extend(keys);
        }
    }

    fn matches(&self, name: &str, key: &str) -> bool {
        name == key || (self.ignores_case && name.eq_ignore_ascii_case(key))
    }
}

impl Drop for Object<'_> {
    fn drop(&mut self) {
        let known = self.known.borrow();
        for (name, json) in self.field.json.into_iter().flat_map(Json::members) {
            let known = || known.iter().copied();
            if known().any(|key| self.matches(name, key)) {
                continue;
            }
            // Searching for a likeness is slow, and is paid for as if the key were kept.
            if !self.field.findings.take(json, NAME_BYTES) {
                return;
            }
            let in_another_case = known().find(|key| key.eq_ignore_ascii_case(name));
            if let Some(meant) = in_another_case.or_else(|| nearest(name, known())) {
                self.field.problems().report(unknown_key(name, json, meant));
            }
        }
    }
}

/// The warning for the member called `name`, whose key looks like `meant`.
pub(in crate::pack) fn unknown_key(name: &str, value: Json<'_>, meant: &str) -> Problem {
    let message = format!("the key {} is unknown, and is ignored", quoted(name));
    let warning = value.key_place().warning(Lint::UnknownKey.name(), message);
    warning.with_help(&format!("did you mean `{meant}`?"))
}
