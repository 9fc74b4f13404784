//! What a resource pack defines, as typed data that the players lower and the checker walks.
//!
//! An asset is read from its own definition alone. What is faulty is reported and left out, and names
//! that refer to the same definition become indices. Names that refer to other definitions, and
//! Molang, are kept with their places for whoever links and compiles them.

pub mod animation;
pub mod controller;
pub mod cost;
pub mod effect;
pub mod entity;
mod estimate;
pub mod event;
pub mod geometry;
pub mod keyframe;
pub mod material;
pub mod published;
pub mod render;
pub mod server;

use std::any::Any;
use std::ops::Deref;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use super::definitions::{Definition, Kind};
use super::field::{Field, Findings, Reading};
use super::{Molang, Place, Problem};

pub(crate) use animation::Animation;
pub(crate) use controller::Controller;
pub(crate) use effect::Effect;
pub(crate) use entity::Entity;
pub(crate) use geometry::{Geometry, MergedGeometry};
pub(crate) use material::Material;
pub(crate) use render::RenderController;
pub(crate) use server::ServerEntity;

/// One kind of definition.
pub(crate) trait Asset: Shareable + Sized {
    const KIND: Kind;

    /// `field` is the definition's JSON.
    fn read(field: Field<'_>, definition: Definition<'_>) -> Self;
}

/// Where identifiers are looked up: a [`Stack`](super::Stack), or what the checker has kept.
pub(crate) trait Assets {
    fn asset<A: Asset>(&self, id: &str) -> Option<Arc<Loaded<A>>>;
}

/// What a [`Stack`](super::Stack) can cache without losing any of its own auto traits.
pub(crate) trait Shareable: Any + Send + Sync + UnwindSafe + RefUnwindSafe {}

impl<T: Any + Send + Sync + UnwindSafe + RefUnwindSafe> Shareable for T {}

/// An asset, with what else reading it found.
#[derive(Debug)]
pub(crate) struct Loaded<A> {
    /// Its identifier, whose place stands for the whole asset.
    pub id: Name,
    pub asset: A,
    /// In the order of the file.
    pub problems: Vec<Problem>,
    /// All its Molang, in the order of the file.
    pub sources: Vec<Source>,
    /// About how much memory it takes.
    pub(super) bytes: u64,
    /// About how many instructions its sources make.
    instructions: usize,
}

impl<A: Asset> Loaded<A> {
    pub(super) fn read(definition: Definition<'_>, reading: Reading) -> Self {
        let findings = Findings::new(reading);
        let asset = A::read(Field::new(definition.json, &findings), definition);
        let (mut problems, mut sources) = (findings.problems.take(), findings.sources.take());
        problems.sort_by_key(|problem| problem.place().span.start);
        sources.sort_by_key(|source| source.molang.locate(0..0).start);
        Self {
            id: Name::new(definition.id, definition.name.place()),
            asset,
            problems,
            instructions: sources
                .iter()
                .map(|source| estimate::size(&source.molang))
                .sum(),
            sources,
            bytes: findings.bytes.get(),
        }
    }

    /// The asset behind a pointer that has lost its type.
    pub(super) fn downcast(any: Arc<dyn Shareable>) -> Option<Arc<Self>> {
        (any as Arc<dyn Any + Send + Sync>).downcast().ok()
    }
}

impl<A> Deref for Loaded<A> {
    type Target = A;

    fn deref(&self) -> &A {
        &self.asset
    }
}

/// An identifier, a short name or a path.
#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub written: Arc<str>,
    /// With its ASCII letters in lower case, as names are compared.
    pub lower: Arc<str>,
    pub place: Place,
}

impl Name {
    pub fn new(text: &str, place: Place) -> Self {
        let written: Arc<str> = text.into();
        let lower = match text.bytes().any(|byte| byte.is_ascii_uppercase()) {
            true => text.to_ascii_lowercase().into(),
            false => written.clone(),
        };
        Self {
            written,
            lower,
            place,
        }
    }
}

/// A field that takes a number or Molang. A number or a flag in quotes is a constant too.
#[derive(Clone, Debug)]
pub(crate) enum Term {
    Constant(f32),
    Molang(Arc<Molang>),
}

impl Term {
    pub fn constant(&self) -> Option<f32> {
        match self {
            Self::Constant(number) => Some(*number),
            Self::Molang(_) => None,
        }
    }

    pub fn molang(&self) -> Option<&Arc<Molang>> {
        match self {
            Self::Constant(_) => None,
            Self::Molang(molang) => Some(molang),
        }
    }
}

/// One of an asset's sources.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub molang: Arc<Molang>,
    pub purpose: Purpose,
}

/// What a source is evaluated for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Its result.
    Value,
    /// Its result, which must be a resource of this namespace.
    Resource(&'static str),
    /// Its assignments.
    Script,
    /// Its assignments to the variables of the effect that it starts.
    EffectScript,
    /// Its assignments to the variables of an attachable's owner.
    OwnerScript,
}

/// One line of a list such as `["walk", {"run": "q.is_sprinting"}]`.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub name: Name,
    /// An animation's weight, or a render controller's or an item's condition.
    pub weight: Option<Term>,
}

impl Entry {
    /// A line whose weight is blank or of the wrong type is left out.
    fn list(list: Field<'_>) -> Vec<Self> {
        let mut entries = Vec::new();
        for line in list.each() {
            if !line.is_object() {
                entries.extend(line.name().map(|name| Self { name, weight: None }));
                continue;
            }
            for (name, weight) in line.named() {
                let weight = weight.term();
                entries.extend(weight.is_some().then_some(Self { name, weight }));
            }
        }
        entries
    }
}

/// A value at a time, a distance or another input. Lists of them are in the order of their keys.
#[derive(Clone, Debug)]
pub(crate) struct Keyed<T> {
    pub key: f32,
    pub value: T,
}

impl<T> Keyed<T> {
    /// Reads an object whose keys are numbers.
    fn list<'a>(object: Field<'a>, mut read: impl FnMut(Field<'a>) -> Option<T>) -> Vec<Self> {
        let members = object.keyed().into_iter();
        let keyed = members.filter_map(|(key, field)| read(field).map(|value| Self { key, value }));
        keyed.collect()
    }
}
