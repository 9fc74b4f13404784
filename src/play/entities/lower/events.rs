//! Events as actions. Each is compiled once, however many places play its clip or its controller.

use std::ops::Range;

use super::builder::Builder;
use super::scope::Scope;
use crate::play::entities::model::Event;
use crate::play::entities::program::{Action, Arguments};
use crate::play::entities::store::Operand;

/// What a pass counts as among a type's instructions, besides its own.
const PASS_SIZE: usize = 64;

/// Adds events to the code's actions, and gives where they are. It ends the function at hand if any
/// is a script.
pub(super) fn actions(b: &mut Builder, events: &[Event]) -> Range<usize> {
    let (first, parameters) = (b.actions.len(), b.common.parameters);
    for event in events {
        let action = match event {
            Event::Fire(definition) => {
                b.layout.events.push(definition.clone());
                Action::Fire(b.layout.events.len() as u32 - 1)
            }
            Event::Script(script) => {
                b.schedule.cut();
                b.schedule.charge(PASS_SIZE);
                let scope = Scope::of_parameters(parameters.arguments);
                b.c.when(b.c.get(parameters.script_gate).gt(0.0), || {
                    _ = b.evaluate(script, &scope)
                });
                Action::Script(b.schedule.close())
            }
        };
        b.actions.push(action);
    }
    first..b.actions.len()
}

/// What a place gives the scripts among some events.
pub(super) fn arguments<'e>(
    b: &mut Builder,
    mut events: impl Iterator<Item = &'e Event>,
    scope: &Scope,
) -> Arguments {
    match events.any(Event::is_script) {
        true => scope
            .arguments()
            .map(|argument| b.columns.operand(argument)),
        false => [Operand::number(0.0); 4],
    }
}
