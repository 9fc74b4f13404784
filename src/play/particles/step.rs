//! The order of a scene's step, and the effects that events start in it.

use std::mem;

use super::contact::Surroundings;
use super::effect::Effect;
use super::lifecycle;
use super::placement::Placement;
use super::record::{Motion, State};
use super::stepper::Stepper;
use super::turn::Spawn;
use crate::pack::assets::effect::ChildKind;
use crate::play::vector::Vec3;
use crate::value::cell::Cell;

/// How many generations of effects that start effects begin at once. Later ones wait.
const GENERATIONS: usize = 4;

pub(super) fn step(stepper: &mut Stepper, seconds: f32, world: &mut Surroundings) {
    stepper.shared.events.clear();
    stepper.shared.seconds = seconds;
    stepper.begin_frame();
    stepper.each(
        |effect| effect.rules.tracks_travel,
        |effect, shared| {
            let mut all = effect.population(shared);
            lifecycle::travel(all.emitters, &mut all.turn)
        },
    );
    launch(stepper, false);
    stepper.each(|_| true, |effect, shared| effect.update(world, shared));
    launch(stepper, true);
    stepper.each(
        |effect| !effect.emitters.lists.idle.is_empty(),
        |effect, shared| {
            effect.emitters.drop_finished(shared);
            effect.pool.groups.range = None;
            Ok(())
        },
    );
    stepper.end_frame();
}

/// Begins new emitters and spawns what has been asked for, and so on for what that asks for.
fn launch(stepper: &mut Stepper, after_update: bool) {
    for _ in 0..GENERATIONS {
        start_children(stepper);
        for at in 0..stepper.active.len() {
            let index = stepper.active[at];
            if stepper.effect(index).emitters.is_waiting()
                && let Some(count) = stepper.turn(index, Effect::grant_requests)
                && stepper.admit(index, 0, count)
            {
                stepper.turn(index, |effect, shared| {
                    effect.spawn(count, after_update, shared)
                });
            }
        }
        if stepper.shared.spawns.is_empty() {
            break;
        }
    }
}

/// Adds the emitters and the requests that events have asked for.
pub(super) fn start_children(stepper: &mut Stepper) {
    let mut spawns = mem::take(&mut stepper.shared.spawns);
    spawns
        .drain(..)
        .for_each(|spawn| start_child(stepper, spawn));
    stepper.shared.spawns = spawns;
    stepper.shared.handed.clear();
}

fn start_child(stepper: &mut Stepper, spawn: Spawn) {
    let entries = &stepper.catalog.entries;
    let parent = &entries[spawn.effect as usize];
    let (kind, target) = (
        parent.effect.rules.children[spawn.child].kind,
        &parent.targets[spawn.child],
    );
    let Some(target) = target
        .as_ref()
        .filter(|it| !parent.is_halted && !entries[it.effect].is_halted)
    else {
        return;
    };
    let (index, script, entry) = (target.effect, target.script, &entries[target.effect]);
    let is_manual = entry.effect.rules.is_manual;
    let is_one = matches!(kind, ChildKind::Particle | ChildKind::ParticleWithVelocity);
    // Particles can share an emitter only if none needs anything of its own from it.
    let is_plain = script.is_none() && target.temporaries.is_empty();
    let can_share =
        is_one && is_manual && is_plain && !entry.effect.rules.asset.emitter.local_space.position;
    let common = entry
        .common
        .filter(|_| can_share)
        .and_then(|it| Some((it, stepper.locate(it)?.1)));
    if common.is_none() && !stepper.admit(index, 1, 0) {
        return;
    }

    let leader = Some(spawn.leader).filter(|_| kind == ChildKind::BoundEmitter);
    let leader = leader.and_then(|leader| Some((leader, stepper.record(leader)?.placement)));
    let placement = leader.map_or(Placement::from(spawn.position.0), |it| it.1);
    let state = if is_one || is_manual {
        State::OnRequest
    } else {
        State::Emitting
    };
    let (emitter, row) = common
        .unwrap_or_else(|| stepper.counting(index, |it, shared| it.add(placement, state, shared)));
    let entry = &mut stepper.catalog.entries[index];
    entry.common = if can_share {
        Some(emitter)
    } else {
        entry.common
    };
    let emitters = &mut entry.effect.emitters;
    emitters.records[row].script = script;
    if state == State::OnRequest {
        let velocity = match kind {
            ChildKind::ParticleWithVelocity => spawn.velocity,
            _ => Vec3::default(),
        };
        let position = placement.position;
        emitters.request(row, 1, Some(Motion { position, velocity }));
    }
    if let Some((leader, _)) = leader {
        emitters.records[row].leader = Some(leader);
        emitters.lists.followers += 1;
        stepper.shared.handles.at_mut(leader.0.index()).followers += 1;
        stepper.follow_leader(index, row, leader);
    }
    if !is_plain {
        hand_over(stepper, spawn, row);
    }
}

/// Gives a new emitter the temporaries that its parent had when the event fired.
fn hand_over(stepper: &mut Stepper, spawn: Spawn, row: usize) {
    let entries = &mut stepper.catalog.entries;
    let Some(target) = entries[spawn.effect as usize].targets[spawn.child].clone() else {
        return;
    };
    for handed in target.temporaries.iter() {
        let cell = stepper.shared.handed[spawn.temporaries + handed.index];
        let [from, to] =
            [spawn.effect as usize, target.effect].map(|it| &entries[it].effect.engine.registry);
        let cell: Cell = to.hold(&from.value(cell)).unwrap_or(Cell::UNSET);
        entries[target.effect].effect.set(row, handed.slot, cell);
    }
}
