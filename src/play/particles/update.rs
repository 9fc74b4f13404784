//! What a step does to particles: their births, their updates, their events and their deaths.

use std::ops::Range;

use super::contact::Surroundings;
use super::firing::Cause;
use super::phase::Population;
use super::record::Motion;
use super::rules::Phase;
use super::slots::signal;
use super::turn::Turn;
use crate::base::error::Error;
use crate::value::cell::Cell;

/// Gives birth to the `count` particles that the emitters request, and gives their rows.
pub(super) fn spawn(all: &mut Population, count: usize) -> Result<Range<usize>, Error> {
    let born = all.pool.spawn(count, all.emitters, &mut all.turn)?;
    let creation = &all.turn.rules.asset.particle.events.creation;
    all.run(Phase::Birth, born.clone(), |all, rows| {
        for row in rows.take_while(|_| !creation.is_empty()) {
            as_cause(all, Phase::Birth, row, |cause, turn| {
                cause.fire(creation, turn)
            })?;
        }
        Ok(())
    })?;
    Ok(born)
}

/// Gives particles that are born at the end of a step a first update that takes no time, if that
/// could change how they are drawn.
pub(super) fn settle(all: &mut Population, born: Range<usize>) -> Result<(), Error> {
    let rules = all.turn.rules;
    let lifetimes = || all.pool.table.column(rules.slots.lifetime)[born.clone()].iter();
    if rules.needs_settling || rules.has_max_lifetime && lifetimes().any(|it| it.float() <= 0.0) {
        all.turn.set_uniform(rules.slots.step, 0.0);
        update(all, born, None)?;
    }
    Ok(())
}

/// Updates the particles from a row on to the last, and drops those that expire.
pub(super) fn update(
    all: &mut Population,
    rows: Range<usize>,
    mut world: Option<&mut Surroundings>,
) -> Result<(), Error> {
    all.pool.dead.clear();
    all.run(Phase::Update, rows, |all, rows| {
        if let Some(world) = &mut world {
            world.collide(all.pool, rows.clone(), &mut all.turn)?;
            world.test_blocks(all.pool, rows.clone(), &mut all.turn)?;
        }
        spare_the_new(all, rows.clone());
        obey_signals(all, rows)
    })?;
    if all.turn.rules.sharing(Phase::Update).is_sequential {
        all.pool.dead.sort_unstable();
    }
    all.pool.compact(all.emitters, &all.turn);
    all.pool.first_new = all.pool.table.len();
    Ok(())
}

/// In its first update a particle dies of age only if its lifetime is not positive, so that it is
/// drawn at least once at any frame rate. Nor does the kill plane count its move from its birthplace.
fn spare_the_new(all: &mut Population, rows: Range<usize>) {
    let (rules, table) = (all.turn.rules, &mut all.pool.table);
    if rows.end <= all.pool.first_new {
        return;
    }
    let (lifetimes, signals) = (
        table.index(rules.slots.lifetime),
        table.index(rules.slots.signal),
    );
    let (lifetimes, Some(signals)) = (lifetimes.filter(|_| rules.has_max_lifetime), signals) else {
        return;
    };
    for row in rows.start.max(all.pool.first_new)..rows.end {
        let is_stillborn = lifetimes.is_some_and(|it| table.at(it)[row].float() <= 0.0);
        let cell = &mut table.at_mut(signals)[row];
        if is_stillborn || cell.bits() != 0 {
            let expires = if is_stillborn { signal::EXPIRES } else { 0 };
            let flags = cell.float() as u32 & !signal::EXPIRES_UNLESS_NEW | expires;
            *cell = Cell::from(flags as f32);
        }
    }
}

/// Fires the events that an update has signalled, and adds those that expire to the dead.
fn obey_signals(all: &mut Population, rows: Range<usize>) -> Result<(), Error> {
    let (slots, particle) = (&all.turn.rules.slots, &all.turn.rules.asset.particle);
    let (events, start) = (&particle.events, all.pool.dead.len());
    let collisions = particle.collision.as_ref().map_or(&[][..], |it| &it.events);
    all.pool
        .table
        .find_in(slots.signal, rows, &mut all.pool.dead);
    if start == all.pool.dead.len()
        || collisions.is_empty() && events.expiration.is_empty() && events.timeline.is_empty()
    {
        return Ok(());
    }
    let mut end = start;
    for index in start..all.pool.dead.len() {
        let row = all.pool.dead[index] as usize;
        let [flags, age, mut next, speed] = [
            slots.signal,
            slots.clock.time,
            slots.next_time,
            slots.impact_speed,
        ]
        .map(|slot| all.pool.table.number(slot, row));
        let has = |flag: u32| flags as u32 & flag != 0;
        let expires = has(signal::DIES);
        as_cause(all, Phase::Update, row, |cause, turn| {
            if has(signal::HITS) {
                turn.spend(collisions.len())?;
                for event in collisions.iter().filter(|it| speed >= it.min_speed) {
                    cause.fire(&event.trigger, turn)?;
                }
            }
            if has(signal::DUE) {
                next = cause.fire_timeline(&events.timeline, next, |time| time < age, turn)?;
            }
            cause.fire(if expires { &events.expiration } else { &[] }, turn)
        })?;
        all.pool.table.set(slots.next_time, row, next);
        all.pool.dead[end] = row as u32;
        end += usize::from(expires);
    }
    all.pool.dead.truncate(end);
    Ok(())
}

/// Has a particle fire events. Their expressions run on its emitter, and see the variables as this
/// particle has left them, with its own age, lifetime and random numbers.
fn as_cause(
    Population {
        emitters,
        pool,
        turn,
    }: &mut Population,
    phase: Phase,
    row: usize,
    fire: impl FnOnce(&mut Cause, &mut Turn) -> Result<(), Error>,
) -> Result<(), Error> {
    let (slots, sharing) = (&turn.rules.slots, turn.rules.sharing(phase));
    let emitter = turn.shared.row(pool.table.owners[row]);
    turn.spend(16 + 4 * sharing.stores.len())?;
    pool.store(&sharing.stores, row, emitters, emitter);
    pool.store(&sharing.exposed, row, emitters, emitter);
    let [position, velocity] =
        [slots.position, slots.velocity].map(|it| pool.table.vector(it, row));
    let motion = Motion { position, velocity };
    fire(
        &mut Cause {
            emitters,
            row: emitter,
            motion,
        },
        turn,
    )?;
    for &slot in &sharing.exposed {
        emitters.table.set(slot, emitter, 0.0);
    }
    Ok(())
}
