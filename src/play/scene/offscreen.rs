//! The keys by which an entity or an attachable keeps its bones moving outside the view.

use super::condition::{Condition, Subject};
use crate::pack::Problem;
use crate::pack::assets::{Entity, Term};

#[derive(Default)]
pub(super) struct Offscreen {
    bones_and_effects: Option<Condition>,
    effects: Option<Condition>,
    /// Whether any of the type's effects is on a locator, and so needs the bones.
    pub has_effects_on_locators: bool,
}

impl Offscreen {
    pub fn new(
        description: &Entity,
        mut compile: impl FnMut(&Option<Term>) -> Option<Condition>,
    ) -> Self {
        let scripts = &description.scripts;
        Self {
            bones_and_effects: compile(&scripts.should_update_bones_and_effects_offscreen),
            effects: compile(&scripts.should_update_effects_offscreen),
            has_effects_on_locators: false,
        }
    }

    #[inline]
    pub fn needs_bones(&mut self, subject: Subject, problems: &mut Vec<Problem>) -> bool {
        let mut holds = |key: &mut Option<Condition>| {
            key.as_mut()
                .is_some_and(|it| it.of(subject, problems).is_true())
        };
        holds(&mut self.bones_and_effects)
            || self.has_effects_on_locators && holds(&mut self.effects)
    }
}
