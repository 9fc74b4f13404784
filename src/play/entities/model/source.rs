//! A pack's expression, and what lowering must know about it ahead.

use std::iter::Sum;
use std::ops::Add;

use super::Reader;
use crate::ir::compose::Expression;
use crate::ir::options::Options;
use crate::pack::{Json, Molang, Place};
use crate::state::reserved;

pub(in crate::play::entities) struct Source {
    pub expression: Expression,
    pub place: Place,
    pub traits: Traits,
}

/// What some expressions do, taken together.
#[derive(Clone, Copy, Default)]
pub(in crate::play::entities) struct Traits {
    /// Roughly how many instructions they make.
    pub size: usize,
    pub assigns: bool,
    pub is_irregular: bool,
    pub reads_this: bool,
    pub reads_anim_time: bool,
    pub reads_state_time: bool,
    pub reads_finished: bool,
    pub starts_particles: bool,
    /// Whether they have times or states that start afresh when a state is entered.
    pub has_memory: bool,
}

impl Traits {
    pub fn of<'s>(sources: impl IntoIterator<Item = &'s Source>) -> Self {
        sources.into_iter().map(|source| source.traits).sum()
    }

    /// Of the player's own arithmetic.
    pub fn sized(size: usize) -> Self {
        Self {
            size,
            ..Self::default()
        }
    }
}

impl Add for Traits {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            size: self.size.saturating_add(other.size),
            assigns: self.assigns | other.assigns,
            is_irregular: self.is_irregular | other.is_irregular,
            reads_this: self.reads_this | other.reads_this,
            reads_anim_time: self.reads_anim_time | other.reads_anim_time,
            reads_state_time: self.reads_state_time | other.reads_state_time,
            reads_finished: self.reads_finished | other.reads_finished,
            starts_particles: self.starts_particles | other.starts_particles,
            has_memory: self.has_memory | other.has_memory,
        }
    }
}

impl Sum for Traits {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), Add::add)
    }
}

impl Reader<'_> {
    /// The expression in a field that may be absent. A faulty one is reported, and counts as absent.
    pub(super) fn source(&self, json: Option<Json>) -> Option<Source> {
        self.resolve(&self.molang(json?)?)
    }

    pub(super) fn molang(&self, json: Json) -> Option<Molang> {
        let molang = json.molang();
        if molang.is_none() {
            (self.cx).report(json.error("shape", "expected a number or Molang"));
        }
        molang.filter(|molang| !molang.text().trim().is_empty())
    }

    pub(super) fn resolve(&self, molang: &Molang) -> Option<Source> {
        self.resolve_with(molang, &molang.options())
    }

    pub(super) fn resolve_with(&self, molang: &Molang, options: &Options) -> Option<Source> {
        let expression = self.cx.expression_with(molang, options)?;
        let mut traits = Traits {
            size: expression.size(),
            assigns: expression.assigns().next().is_some(),
            is_irregular: expression.is_irregular(),
            ..Traits::default()
        };
        let names = self.cx.engine.registry.names();
        for slot in expression.reads() {
            match names.tree.name(slot) {
                "query.anim_time" => traits.reads_anim_time = true,
                "query.state_time" => traits.reads_state_time = true,
                "query.all_animations_finished" | "query.any_animation_finished" => {
                    traits.reads_finished = true;
                }
                _ => traits.reads_this |= slot == reserved::THIS,
            }
        }
        Some(Source {
            expression,
            place: molang.place(),
            traits,
        })
    }
}
