//! What a step does to emitters: they begin, travel, run their scripts, age, loop and expire.

use std::mem;

use super::emitters::{Emitters, State, mark_stale};
use super::firing::Cause;
use super::rules::time_at;
use super::slots::signal;
use super::turn::Turn;
use crate::base::error::Error;

/// Runs the creation pass for the newest emitter now, and then another file's script.
pub(super) fn create_last(
    emitters: &mut Emitters,
    script: usize,
    turn: &mut Turn,
) -> Result<(), Error> {
    let row = emitters.table.len() - 1;
    emitters.records[row].is_created = true;
    emitters
        .passes
        .create
        .run(&mut emitters.table, row..row + 1, turn)?;
    emitters.run_script(script, row, turn)
}

/// Begins the first loop of those that are new.
pub(super) fn begin(emitters: &mut Emitters, turn: &mut Turn) -> Result<(), Error> {
    let Emitters {
        table,
        records,
        passes,
        lists,
        ..
    } = emitters;
    let (new, rules) = (lists.begun..table.len(), turn.rules);
    let uncreated = new.clone().filter(|&row| !records[row].is_created);
    lists.rows.clear();
    lists.rows.extend(uncreated.map(|row| row as u32));
    passes.create.run_each(table, &lists.rows, turn)?;
    passes.begin.run(table, new.clone(), turn)?;
    for row in new {
        let state = emitters.records[row].state;
        if state == State::Emitting && rules.is_instant {
            request_count(emitters, row, turn);
            let ending = rules.ends_with_burst.then_some(emitters.table.owners[row]);
            emitters.lists.endings.extend(ending);
        }
        if state != State::Removed {
            Cause::emitter(emitters, row).fire(&rules.asset.emitter.events.creation, turn)?;
        }
    }
    emitters.lists.begun = emitters.table.len();
    Ok(())
}

/// Works out how fast each has moved since the last step, and fires the events of distance.
pub(super) fn travel(emitters: &mut Emitters, turn: &mut Turn) -> Result<(), Error> {
    let (asset, seconds) = (&turn.rules.asset.emitter, turn.shared.seconds);
    let (once, repeating) = (
        &asset.travel_distance_events,
        &asset.looping_travel_distance_events,
    );
    for row in 0..emitters.records.len() {
        let record = &mut emitters.records[row];
        let position = record.placement.position;
        let path = position - mem::replace(&mut record.last_position, position);
        record.velocity = path * if seconds > 0.0 { seconds.recip() } else { 0.0 };
        let before = record.travelled;
        record.travelled += f64::from(path.length().min(f32::MAX));
        let after = record.travelled;
        if after == before || record.state != State::Emitting {
            continue;
        }
        turn.spend(once.len() + repeating.len())?;
        let laps = |travelled: f64, lap: f32| (travelled / f64::from(lap)).floor();
        let once = once
            .iter()
            .filter(|it| (before..after).contains(&f64::from(it.key)));
        let repeating = repeating
            .iter()
            .filter(|it| laps(before, it.key) < laps(after, it.key));
        for entry in once.chain(repeating) {
            Cause::emitter(emitters, row).fire(&entry.value, turn)?;
        }
    }
    Ok(())
}

/// Runs each one's `per_update_expression`.
pub(super) fn update(emitters: &mut Emitters, turn: &mut Turn) -> Result<(), Error> {
    let Some(pass) = &mut emitters.passes.update else {
        return Ok(());
    };
    mark_stale(&mut emitters.watched, pass);
    pass.run(&mut emitters.table, 0..emitters.records.len(), turn)
}

/// Adds a step to each one's age, and sees to what follows from that.
pub(super) fn advance(emitters: &mut Emitters, turn: &mut Turn) -> Result<(), Error> {
    let (rules, timeline) = (turn.rules, &turn.rules.asset.emitter.events.timeline);
    // Most effects are one burst, or wait to be asked, and never read their age.
    let can_signal = emitters.table.index(rules.slots.signal).is_some()
        && (emitters.lists.emitting > 0 || !timeline.is_empty());
    if !can_signal && !emitters.is_clock_watched {
        return Ok(());
    }
    let (pass, all) = (&mut emitters.passes.advance, 0..emitters.records.len());
    mark_stale(&mut emitters.watched, pass);
    pass.run(&mut emitters.table, all, turn)?;

    let mut rows = mem::take(&mut emitters.lists.rows);
    emitters.table.find(rules.slots.signal, &mut rows);
    for &row in &rows {
        obey_signal(emitters, row as usize, turn)?;
    }
    if let Some(pass) = &mut emitters.passes.begin_again {
        let flags = |row: u32| emitters.table.number(rules.slots.signal, row as usize) as u32;
        rows.retain(|&row| flags(row) & signal::LOOPS != 0);
        if !rows.is_empty() {
            mark_stale(&mut emitters.watched, pass);
        }
        pass.run_each(&mut emitters.table, &rows, turn)?;
        for row in rows.iter().map(|&row| row as usize) {
            emitters
                .table
                .set(rules.slots.next_time, row, time_at(timeline, 0));
            if rules.is_instant {
                request_count(emitters, row, turn);
            }
        }
    }
    emitters.lists.rows = rows;
    Ok(())
}

/// Has those expire that were stopped, or that end with their burst.
pub(super) fn run_endings(emitters: &mut Emitters, turn: &mut Turn) -> Result<(), Error> {
    for index in 0..emitters.lists.endings.len() {
        expire(
            emitters,
            turn.shared.row(emitters.lists.endings[index]),
            turn,
        )?;
    }
    emitters.lists.endings.clear();
    Ok(())
}

/// Does what a row's signal asks, short of beginning a loop.
fn obey_signal(emitters: &mut Emitters, row: usize, turn: &mut Turn) -> Result<(), Error> {
    let (rules, slots, events) = (
        turn.rules,
        &turn.rules.slots,
        &turn.rules.asset.emitter.events,
    );
    let flags = emitters.table.number(slots.signal, row) as u32;
    if flags & signal::EMITS != 0 {
        request_count(emitters, row, turn);
    }
    if flags != signal::EMITS && !events.timeline.is_empty() {
        let [age, period, next] = [slots.emitter_age, slots.period, slots.next_time]
            .map(|slot| emitters.table.number(slot, row));
        let is_over = flags & (signal::EXPIRES | signal::LOOPS) != 0;
        // An entry at the very end of a loop belongs to it, and one past the end never fires.
        let is_due = |time: f32| match rules.is_timed && is_over {
            true => time <= period,
            false => time < age,
        };
        let next =
            Cause::emitter(emitters, row).fire_timeline(&events.timeline, next, is_due, turn)?;
        emitters.table.set(slots.next_time, row, next);
    }
    if flags & signal::LOOPS != 0 {
        Cause::emitter(emitters, row).fire(&events.expiration, turn)?;
    }
    if flags & signal::EXPIRES != 0 {
        expire(emitters, row, turn)?;
    }
    Ok(())
}

fn expire(emitters: &mut Emitters, row: usize, turn: &mut Turn) -> Result<(), Error> {
    let events = &turn.rules.asset.emitter.events.expiration;
    match emitters.end(row, State::Expired, turn.rules) {
        true => Cause::emitter(emitters, row).fire(events, turn),
        false => Ok(()),
    }
}

/// Requests as many particles as the last pass has asked for.
fn request_count(emitters: &mut Emitters, row: usize, turn: &Turn) {
    let count = emitters.table.number(turn.rules.slots.count, row);
    emitters.request(row, count as u32, None);
}
