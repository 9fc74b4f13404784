//! A guess at what a type mostly plays: whatever it does while it only walks.
//!
//! That goes into as few functions as can be, since a gate that is always open only costs. No result
//! depends on the guess.

use super::columns::DEFAULTS;
use crate::ir::compose::Composer;
use crate::play::build::BuildContext;
use crate::play::entities::model::{Controller, Formula};

/// The inputs that are above 0 for a walking mob.
const WALKING: [&str; 3] = [
    "query.modified_move_speed",
    "query.ground_speed",
    "query.is_moving",
];

/// How many transitions a controller is followed through.
const SETTLING: usize = 3;

/// Whether a weight or a condition is above 0 while a mob only walks. One that is absent is.
pub(super) fn holds(cx: &BuildContext, formula: Option<&Formula>) -> bool {
    let expression = match formula {
        None => return true,
        Some(Formula::Constant(number)) => return *number > 0.0,
        Some(Formula::Molang(resolved, _)) => &resolved.expression,
    };
    let (trial, names) = (Composer::default(), cx.engine.registry.names());
    for slot in expression.reads() {
        let name = names.tree.name(slot);
        let is_set = WALKING.contains(&name) || DEFAULTS.iter().any(|it| it.0 == name);
        trial.answer(slot, trial.constant(f32::from(is_set)));
    }
    trial.number(expression).known() > Some(0.0)
}

/// The index of the state that a controller comes to rest in.
pub(super) fn state(cx: &BuildContext, controller: &Controller) -> usize {
    (0..SETTLING).fold(controller.initial, |state, _| {
        let mut transitions = controller.states[state].transitions.iter();
        let taken = transitions.find(|(_, condition)| holds(cx, Some(condition)));
        taken.map_or(state, |&(target, _)| target)
    })
}
