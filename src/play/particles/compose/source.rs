//! An effect's JSON, read field by field. A faulty field is reported once, and takes its default.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use crate::base::diagnostic::quoted;
use crate::ir::compose::Expression;
use crate::lint::nearest::nearest;
use crate::pack::{Json, Molang, Problem};
use crate::play::build::BuildContext;

const COMPONENTS: [&str; 29] = [
    "emitter_initialization",
    "emitter_lifetime_events",
    "emitter_lifetime_expression",
    "emitter_lifetime_looping",
    "emitter_lifetime_once",
    "emitter_local_space",
    "emitter_rate_instant",
    "emitter_rate_manual",
    "emitter_rate_steady",
    "emitter_shape_box",
    "emitter_shape_custom",
    "emitter_shape_disc",
    "emitter_shape_entity_aabb",
    "emitter_shape_point",
    "emitter_shape_sphere",
    "particle_appearance_billboard",
    "particle_appearance_lighting",
    "particle_appearance_tinting",
    "particle_expire_if_in_blocks",
    "particle_expire_if_not_in_blocks",
    "particle_initial_speed",
    "particle_initial_spin",
    "particle_initialization",
    "particle_kill_plane",
    "particle_lifetime_events",
    "particle_lifetime_expression",
    "particle_motion_collision",
    "particle_motion_dynamic",
    "particle_motion_parametric",
];

/// A place in the JSON that may hold nothing.
#[derive(Clone, Copy)]
pub struct Field<'a>(pub Option<Json<'a>>);

impl<'a> Field<'a> {
    pub fn get(self, key: &str) -> Self {
        let member = self.0.and_then(|json| json.get(key));
        Self(member.filter(|json| !json.is_null()))
    }

    pub fn or(self, other: Self) -> Self {
        Self(self.0.or(other.0))
    }

    pub fn exists(self) -> bool {
        self.0.is_some()
    }

    pub fn text(self) -> Option<&'a str> {
        self.0?.as_str()
    }

    pub fn members(self) -> impl Iterator<Item = (&'a str, Json<'a>)> {
        self.0.into_iter().flat_map(Json::members)
    }

    /// The elements of a list, or else the one value.
    pub fn each(self) -> impl Iterator<Item = Field<'a>> {
        (self.0.into_iter().flat_map(Json::one_or_many)).map(Self::from)
    }
}

impl<'a> From<Json<'a>> for Field<'a> {
    fn from(json: Json<'a>) -> Self {
        Self(Some(json))
    }
}

pub struct Source<'a> {
    pub cx: &'a BuildContext<'a>,
    pub effect: Field<'a>,
    /// In the file's order, without their namespace.
    components: Vec<(&'static str, Json<'a>)>,
    /// By where they start in the file, since several stages may compose one field.
    expressions: RefCell<HashMap<usize, Option<Rc<Expression>>>>,
    reported: RefCell<HashSet<usize>>,
}

impl<'a> Source<'a> {
    pub fn new(cx: &'a BuildContext<'a>, effect: Json<'a>) -> Self {
        let effect = Field::from(effect);
        let known = |(key, json): (&str, Json<'a>)| {
            let name = key.strip_prefix("minecraft:")?;
            let known = COMPONENTS.into_iter().find(|&known| known == name);
            if known.is_none() {
                let message = format!("{} is no component of a particle effect", quoted(key));
                let problem = json.key_place().warning("particle", message);
                cx.report(suggest(problem, name, COMPONENTS.into_iter()));
            }
            Some((known?, json))
        };
        let components = effect.get("components").members();
        Self {
            cx,
            effect,
            components: components.filter_map(known).collect(),
            expressions: RefCell::default(),
            reported: RefCell::default(),
        }
    }

    pub fn component(&self, name: &str) -> Field<'a> {
        debug_assert!(COMPONENTS.contains(&name));
        let found = self.components.iter().find(|(known, _)| *known == name);
        Field(found.map(|&(_, json)| json))
    }

    /// The last component of a family such as `emitter_rate_`, and the rest of its name.
    pub fn one_of(&self, family: &str) -> (&'static str, Field<'a>) {
        let member = |&(name, json): &(&'static str, Json<'a>)| {
            let kind = name.strip_prefix(family).filter(|&kind| kind != "events")?;
            Some((kind, Field::from(json)))
        };
        let last = self.components.iter().rev().find_map(member);
        last.unwrap_or(("", Field(None)))
    }

    /// Reports that a field holds something else than `wanted`.
    pub fn expected(&self, field: Field, wanted: &str) {
        if let Some(json) = field.0 {
            self.report(json, json.error("particle", format!("expected {wanted}")));
        }
    }

    pub fn report(&self, about: Json, problem: Problem) {
        if self.reported.borrow_mut().insert(about.span().start) {
            self.cx.report(problem);
        }
    }

    /// What `read` makes of a field that exists.
    pub fn read<T>(
        &self,
        field: Field<'a>,
        wanted: &str,
        read: impl FnOnce(Json<'a>) -> Option<T>,
    ) -> Option<T> {
        let value = read(field.0?);
        if value.is_none() {
            self.expected(field, wanted);
        }
        value
    }

    /// A number that is no Molang. Editors and Mojang's manual often put it in quotes.
    pub fn plain(&self, field: Field<'a>) -> Option<f32> {
        self.read(field, "a number", |json| {
            json.as_f32().or_else(|| number_in(json.as_str()?))
        })
    }

    pub fn flag(&self, field: Field<'a>) -> bool {
        let flag = |json: Json| json.as_bool().or(json.as_f32().map(|flag| flag != 0.0));
        self.read(field, "true or false", flag).unwrap_or(false)
    }

    pub fn name(&self, field: Field<'a>) -> Option<&'a str> {
        self.read(field, "a string", Json::as_str)
    }

    /// One of a few words.
    pub fn word(&self, field: Field<'a>, words: &[&'static str]) -> Option<&'static str> {
        let text = self.name(field)?;
        let word = words.iter().find(|word| word.eq_ignore_ascii_case(text));
        if word.is_none() {
            self.expected(field, &format!("one of `{}`", words.join("`, `")));
        }
        word.copied()
    }

    /// A list of exactly `N` fields.
    pub fn list<const N: usize>(&self, field: Field<'a>) -> [Field<'a>; N] {
        let list = self.read(field, &format!("a list of {N} values"), |json| {
            let elements: Vec<Field> = json.elements().take(N + 1).map(Field::from).collect();
            elements.try_into().ok()
        });
        list.unwrap_or([Field(None); N])
    }

    /// The members of an object whose keys are numbers, in their order.
    pub fn keyed(&self, field: Field<'a>) -> Vec<(f32, Field<'a>)> {
        self.read(field, "an object", |json| json.is_object().then_some(()));
        let keyed = |(key, json): (&str, Json<'a>)| {
            let number = number_in(key);
            if number.is_none() {
                self.report(
                    json,
                    json.key_place().error("particle", "expected a number"),
                );
            }
            Some((number?, Field::from(json)))
        };
        let mut members: Vec<(f32, Field)> = field.members().filter_map(keyed).collect();
        members.sort_by(|a, b| a.0.total_cmp(&b.0));
        members
    }

    /// A value or a script. An empty one is as good as none.
    pub fn molang(&self, field: Field<'a>) -> Option<Molang> {
        let molang = self.read(field, "a number or Molang", Json::molang)?;
        Some(molang).filter(|molang| !molang.text().trim().is_empty())
    }

    pub fn expression(&self, field: Field<'a>) -> Option<Rc<Expression>> {
        let resolve = || self.cx.expression(&self.molang(field)?).map(Rc::new);
        let mut expressions = self.expressions.borrow_mut();
        let entry = expressions.entry(field.0?.span().start);
        entry.or_insert_with(resolve).clone()
    }
}

fn number_in(text: &str) -> Option<f32> {
    let number: f32 = text.trim().parse().ok()?;
    number.is_finite().then_some(number)
}

pub fn suggest<'n>(problem: Problem, name: &str, names: impl Iterator<Item = &'n str>) -> Problem {
    match nearest(name, names) {
        Some(near) => problem.with_help(&format!("did you mean {}?", quoted(near))),
        None => problem,
    }
}
