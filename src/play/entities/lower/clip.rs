//! A clip as code: in line where one place plays it, and as a routine where many do.

use super::builder::Builder;
use super::clock::{self, ClipClock, ClockSlots, PLAYED, VISIT};
use super::columns::Stored;
use super::events;
use super::pose::Pose;
use super::schedule::Work;
use super::scope::Scope;
use crate::play::entities::model::{Clip, Event};
use crate::play::entities::program::{Call, ClockValue, Step, Timeline};
use crate::play::entities::store::{ColumnId, Operand};
use crate::play::skeleton::blending::PoseChannel;
use crate::value::cell::Cell;

/// Lowers a clip's clock and its events, and gives the scope in which it poses. `first_action` is
/// that of its events, and `state` gives a slot that lasts.
pub(super) fn timing(
    b: &mut Builder,
    clip: &Clip,
    mut scope: Scope,
    first_action: usize,
    state: impl FnMut(&mut Builder, &'static str, f32) -> u32,
) -> Scope {
    scope.anim_time = None;
    if !clip.timing.has_memory {
        scope.weight = b.isolated(clip.timing, |b| b.weigh(&clip.blend_weight, &scope));
        return scope;
    }
    let slots = ClockSlots::new(b, clip, &scope, state);
    scope.anim_time = Some(slots.time);
    scope.weight = b.isolated(clip.timing, |b| {
        ClipClock {
            clip,
            slots,
            scope: &scope,
        }
        .run(b)
    });
    if let Some(events) = slots.events {
        let timeline = Timeline {
            gate: b.columns.column(events.gate),
            from: b.columns.column(events.from),
            laps: b.columns.column(events.laps),
            to: b.columns.column(events.reached),
            times: clip.event_times.clone(),
            first_action,
            unlooped: clip
                .event_times
                .partition_point(|&time| time < clip.loop_start),
            arguments: events::arguments(b, clip.events.iter(), &scope),
            place: clip.asset.id.place.clone(),
        };
        let step = Step::Timeline(Box::new(timeline));
        // Only a script can change what the code after it reads.
        match clip.events.iter().any(Event::is_script) {
            true => b.schedule.step(step, Work::of(4)),
            false => b.schedule.defer(step, Work::of(4)),
        }
    }
    scope
}

/// The slot that one place has for a part of a clip's clock.
pub(super) fn own_slot(b: &mut Builder, path: &str, name: &str, initial: f32) -> u32 {
    b.columns
        .own(&format!("<{path}: {name}>"), Cell::from(initial), true)
}

/// A whole clip, compiled against parameters.
pub(super) struct Routine {
    pub steps: Vec<Step>,
    pub work: Work,
    pub clock: Vec<ClockValue>,
    pub visit: ColumnId,
    pub salt: ColumnId,
    /// The channels that its code changes.
    pub changed: Vec<PoseChannel>,
}

impl Routine {
    pub fn new<'a>(b: &mut Builder<'a>, pose: &mut Pose<'a>, clip: &Clip) -> Self {
        let first_action = events::actions(b, &clip.events).start;
        let parameters = b.common.parameters;
        let [visit, salt] =
            ["visit", "salt"].map(|it| b.columns.slot(&format!("<parameter: {it}>")));
        let scope = Scope {
            weight: Stored::Slot(parameters.weight),
            visit: Stored::Slot(visit),
            salt: Some(salt),
            counts_finishes: true,
            ..Scope::of_parameters(parameters.arguments)
        };
        let (outer, first_changed) = (
            b.schedule.begin(Some(parameters.weight), true),
            pose.changed.len(),
        );
        let mut clock = Vec::new();
        let scope = timing(b, clip, scope, first_action, |b, name, initial| {
            let slot = b.columns.slot(&format!("<clock: {name}>"));
            let column = b.columns.column(slot);
            clock.push(ClockValue {
                name,
                initial,
                column,
            });
            slot
        });
        b.isolated(clip.posing, |b| pose.apply(b, clip, &scope));
        let block = b.schedule.end(outer);
        let mut changed = pose.changed.split_off(first_changed);
        changed.sort_unstable();
        changed.dedup();
        Self {
            steps: block.steps,
            work: block.work,
            clock,
            visit: b.columns.column(visit),
            salt: b.columns.column(salt),
            changed,
        }
    }

    /// Lowers one place's call of the routine with an index.
    pub fn call(&self, b: &mut Builder, routine: usize, clip: &Clip, scope: &Scope, salt: f32) {
        let parameters = b.common.parameter_columns;
        let weight = b.columns.operand(scope.weight);
        let mut arguments = vec![
            (weight, parameters.weight),
            (b.columns.operand(scope.visit), self.visit),
            (Operand::number(salt), self.salt),
        ];
        let summary = clip.timing + clip.posing;
        if summary.reads_state_time || summary.reads_finished || summary.reads_anim_time {
            for (argument, parameter) in scope.arguments().into_iter().zip(parameters.arguments) {
                arguments.push((b.columns.operand(argument), parameter));
            }
        }
        let mut results = Vec::new();
        for value in &self.clock {
            // A place keeps just what the clip would need in line.
            let argument = match value.name {
                VISIT if !clock::restarts(clip, scope) => scope.visit,
                PLAYED if !scope.counts_finishes => Stored::ZERO,
                name => Stored::Slot(own_slot(b, &scope.path, name, value.initial)),
            };
            let argument = b.columns.operand(argument);
            arguments.push((argument, value.column));
            results.extend(argument.column().map(|own| (value.column, own)));
        }
        let work = self.work + Work::of(64 + 4 * (arguments.len() + results.len()));
        b.schedule.charge(2 * arguments.len());
        let call = Call {
            routine,
            weight,
            arguments,
            results,
        };
        b.schedule.step(Step::Call(Box::new(call)), work);
    }
}
