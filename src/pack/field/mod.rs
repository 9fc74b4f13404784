//! The one reader of a definition's fields.
//!
//! It takes what people write: a number or a flag in quotes, one value for a list of one, and `null`
//! for a member that is left out. Anything else of the wrong type is reported, and counts as absent.

mod findings;
mod object;

use std::array;
use std::sync::Arc;

pub(super) use findings::{Findings, Reading};
pub(crate) use object::Object;
pub(super) use object::unknown_key;

use super::assets::{Name, Purpose, Source, Term};
use super::json::Json;
use super::molang::Molang;
use super::problem::{Place, Problem};
use super::problems::Problems;
use findings::{ELEMENT_BYTES, NAME_BYTES, SOURCE_BYTES};

/// The bytes of an identifier, a short name or a path. Each is copied wherever it is used.
const LONGEST_NAME: usize = 512;

/// A place in a definition, which may hold nothing.
#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    pub json: Option<Json<'a>>,
    findings: &'a Findings,
}

impl<'a> Field<'a> {
    pub(super) fn new(json: Json<'a>, findings: &'a Findings) -> Self {
        let json = Some(json);
        Self { json, findings }
    }

    pub fn exists(self) -> bool {
        self.json.is_some()
    }

    pub fn is_object(self) -> bool {
        self.json.is_some_and(Json::is_object)
    }

    pub fn is_list(self) -> bool {
        self.json.is_some_and(Json::is_array)
    }

    /// Its text if it is a string. Like [`has`](Self::has), it is for telling forms apart, and
    /// reports nothing.
    pub fn as_str(self) -> Option<&'a str> {
        self.json?.as_str()
    }

    pub fn has(self, key: &str) -> bool {
        self.json.is_some_and(|json| json.get(key).is_some())
    }

    /// A member of an object that may have any others.
    pub fn member(self, key: &str) -> Self {
        self.holding(
            self.json
                .and_then(|json| json.get(key))
                .filter(|json| !json.is_null()),
        )
    }

    pub fn or(self, other: Self) -> Self {
        self.holding(self.json.or(other.json))
    }

    /// What `read` makes of it, if it exists.
    pub fn map<T>(self, read: impl FnOnce(Self) -> T) -> Option<T> {
        self.exists().then(|| read(self))
    }

    pub fn place(self) -> Option<Place> {
        self.json.map(Json::place)
    }

    pub fn problems(self) -> &'a Problems {
        &self.findings.problems
    }

    pub fn report(self, problem: impl FnOnce(Place) -> Problem) {
        if let Some(place) = self.place().filter(|_| !self.problems().is_full()) {
            self.problems().report(problem(place));
        }
    }

    /// Reports that it holds something other than `wanted`, if it exists.
    pub fn expected(self, wanted: &str) {
        self.report(|place| place.error("shape", format!("expected {wanted}")));
    }

    /// What `read` makes of it, if it exists. If that is nothing, it is reported as not `wanted`.
    pub fn read<T>(self, wanted: &str, read: impl FnOnce(Json<'a>) -> Option<T>) -> Option<T> {
        let value = read(self.json?);
        if value.is_none() {
            self.expected(wanted);
        }
        value
    }

    fn holding(self, json: Option<Json<'a>>) -> Self {
        Self { json, ..self }
    }

    /// A field of the same definition that holds nothing.
    pub fn absent(self) -> Self {
        self.holding(None)
    }
}

/// Plain values.
impl<'a> Field<'a> {
    pub fn number(self) -> Option<f32> {
        self.read("a number", Json::number)
    }

    /// Any number but 0 is true.
    pub fn flag(self) -> Option<bool> {
        let number = self.read("`true` or `false`", Json::constant)?;
        Some(number != 0.0)
    }

    /// A flag that is false unless it says otherwise.
    pub fn is_set(self) -> bool {
        self.flag().unwrap_or(false)
    }

    /// A string of any length.
    pub fn text(self) -> Option<&'a str> {
        self.read("a string", Json::as_str)
    }

    pub fn name(self) -> Option<Name> {
        let text = self.text()?;
        if text.len() > LONGEST_NAME {
            self.expected(&format!("a name of at most {LONGEST_NAME} bytes"));
            return None;
        }
        self.findings.take(self.json?, NAME_BYTES + 2 * text.len());
        Some(Name::new(text, self.place()?))
    }

    /// What one of a few words stands for. Their case does not matter.
    pub fn word<T: Copy>(self, words: &[(&str, T)]) -> Option<T> {
        let text = self.text()?;
        let found = words.iter().find(|it| it.0.eq_ignore_ascii_case(text));
        if found.is_none() {
            let words: Vec<&str> = words.iter().map(|it| it.0).collect();
            self.expected(&format!("one of `{}`", words.join("`, `")));
        }
        found.map(|it| it.1)
    }

    /// A list of `N` numbers. Each that is missing or faulty is 0.
    pub fn numbers<const N: usize>(self) -> Option<[f32; N]> {
        if self.json?.elements().take(N + 1).count() != N {
            self.expected(&format!("a list of {N} numbers"));
        }
        let mut elements = self.is_list().then(|| self.each())?;
        let next = |_| elements.next().and_then(Self::number).unwrap_or(0.0);
        Some(array::from_fn(next))
    }
}

/// Molang. Each source that is read is also listed among the findings. A blank one counts as absent.
impl Field<'_> {
    pub fn term(self) -> Option<Term> {
        self.term_for(Purpose::Value)
    }

    pub fn term_for(self, purpose: Purpose) -> Option<Term> {
        let json = self.json?.expression();
        let Some(number) = json.constant() else {
            return self.molang(purpose).map(Term::Molang);
        };
        if self.findings.reading.lists_quoted_numbers && json.as_str().is_some() {
            self.molang(purpose);
        }
        Some(Term::Constant(number))
    }

    /// A list of exactly `N` terms.
    pub fn terms<const N: usize>(self) -> [Option<Term>; N] {
        self.list().map(Self::term)
    }

    /// One source, even if it is only a number.
    pub fn molang(self, purpose: Purpose) -> Option<Arc<Molang>> {
        self.listed(self.read("a number or Molang", Json::molang)?, purpose)
    }

    /// One source, which may be written as a list of lines.
    pub fn script(self, purpose: Purpose) -> Option<Arc<Molang>> {
        let is_line = |json: Json| json.holds_molang().then_some(());
        for line in self.each() {
            line.read("Molang", is_line);
        }
        self.listed(self.json?.script()?, purpose)
    }

    fn listed(self, molang: Molang, purpose: Purpose) -> Option<Arc<Molang>> {
        self.findings
            .take(self.json?, SOURCE_BYTES + molang.text().len());
        let molang = Arc::new(molang.with_global_as_query());
        self.findings.sources.borrow_mut().push(Source {
            purpose,
            molang: molang.clone(),
        });
        Some(molang).filter(|molang| !molang.text().trim().is_empty())
    }
}

/// Lists and objects.
impl<'a> Field<'a> {
    /// The elements of a list, or else the one value.
    pub fn each(self) -> impl Iterator<Item = Self> + Clone {
        let values = self.json.into_iter().flat_map(Json::one_or_many);
        let values = values.take_while(move |&json| self.findings.take(json, ELEMENT_BYTES));
        values.map(move |json| self.holding(Some(json)))
    }

    /// A list of exactly `N` fields.
    pub fn list<const N: usize>(self) -> [Self; N] {
        if self
            .json
            .is_some_and(|json| json.elements().take(N + 1).count() == N)
        {
            let mut elements = self.each();
            return array::from_fn(|_| elements.next().unwrap_or(self.absent()));
        }
        self.expected(&format!("a list of {N} values"));
        [self.absent(); N]
    }

    pub fn object(self) -> Object<'a> {
        Object::new(self)
    }

    /// The keys and values of an object whose keys the author chooses.
    pub fn members(self) -> impl Iterator<Item = (Self, Self)> {
        let object = self.read("an object", |json| json.is_object().then_some(json));
        let members = object.into_iter().flat_map(Json::members);
        let members = members.take_while(move |&(_, json)| self.findings.take(json, ELEMENT_BYTES));
        members.map(move |(_, json)| (self.holding(Some(json.key())), self.holding(Some(json))))
    }

    /// The members of an object whose keys are names.
    pub fn named(self) -> impl Iterator<Item = (Name, Self)> {
        let members = self.members();
        members.filter_map(|(key, value)| Some((key.name()?, value)))
    }

    /// The members of an object whose keys are numbers, in the order of those.
    pub fn keyed(self) -> Vec<(f32, Self)> {
        let read = |(key, value): (Self, Self)| {
            let number = key.read("a number as the key", Json::number)?;
            // Adding 0 turns -0 into 0.
            Some((number + 0.0, value))
        };
        let mut members: Vec<_> = self.members().filter_map(read).collect();
        members.sort_by(|a, b| a.0.total_cmp(&b.0));
        members
    }
}
