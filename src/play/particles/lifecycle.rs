//! What a step does to emitters: they begin, travel, run their scripts, age, loop and expire.

use std::mem;

use super::emitters::{Emitters, Lists};
use super::firing::Cause;
use super::record::{Record, State};
use super::rules::time_at;
use super::slots::signal;
use super::turn::Turn;
use crate::base::error::Error;
use crate::value::cell::Cell;

/// Begins the first loop of those that are new.
pub(super) fn begin(emitters: &mut Emitters, turn: &mut Turn) -> Result<(), Error> {
    let (new, rules) = (emitters.lists.begun..emitters.table.len(), turn.rules);
    let mut rows = mem::take(&mut emitters.lists.rows);
    rows.clear();
    rows.extend(new.start as u32..new.end as u32);
    create(emitters, &rows, turn)?;
    emitters.lists.rows = rows;
    for row in new {
        let state = emitters.records[row].state;
        if state == State::Emitting && rules.is_instant {
            request_count(emitters, row, turn);
            let ending = rules.ends_with_burst.then_some(emitters.table.owners[row]);
            emitters.lists.endings.extend(ending);
        }
        let events = &rules.asset.emitter.events.creation;
        if state != State::Removed && !events.is_empty() {
            Cause::emitter(emitters, row).fire(events, turn)?;
        }
    }
    emitters.lists.begun = emitters.table.len();
    Ok(())
}

/// Runs all the Molang with which a loop begins, for increasing rows.
pub(super) fn create(emitters: &mut Emitters, rows: &[u32], turn: &mut Turn) -> Result<(), Error> {
    let Emitters {
        table,
        passes,
        records,
        lists: Lists { hidden, .. },
        ..
    } = emitters;
    passes.start.run_each(table, rows, turn)?;
    if let Some(pass) = &mut passes.create {
        // `creation_expression` does not see the queries of an entity.
        hidden.clear();
        for row in rows.iter().map(|&row| row as usize) {
            let queries = turn
                .rules
                .queries
                .iter()
                .filter(|_| records[row].entity().is_some());
            for slot in queries
                .flat_map(|it| &it.slots)
                .filter(|it| pass.slots.inputs.contains(it))
            {
                hidden.push((*slot, row, table.get(*slot, row)));
                table.set(*slot, row, Cell::UNSET);
            }
        }
        pass.run_each(table, rows, turn)?;
        hidden
            .drain(..)
            .for_each(|(slot, row, cell)| table.set(slot, row, cell));
    }
    for &row in rows {
        if let Some(script) = emitters.records[row as usize].script {
            run_pre_effect_script(emitters, script as usize, row as usize, turn)?;
        }
    }
    emitters
        .passes
        .begin
        .run_each(&mut emitters.table, rows, turn)
}

/// The script sees its entity's variables, and the emitter keeps only what the script assigns.
fn run_pre_effect_script(
    emitters: &mut Emitters,
    script: usize,
    row: usize,
    turn: &mut Turn,
) -> Result<(), Error> {
    fn lent(record: &Record) -> &[(u32, Cell)] {
        record.entity().map_or(&[], |it| &it.script_inputs)
    }
    emitters.lists.hidden.clear();
    for &(slot, cell) in lent(&emitters.records[row]) {
        emitters
            .lists
            .hidden
            .push((slot, row, emitters.table.get(slot, row)));
        emitters.table.set(slot, row, cell);
    }
    emitters.run_script(script, row, turn)?;
    let assigned = &emitters.passes.scripts[script].slots.surely_assigned;
    for (&(slot, cell), &(.., own)) in lent(&emitters.records[row])
        .iter()
        .zip(&emitters.lists.hidden)
    {
        if emitters.table.get(slot, row) == cell && !assigned.contains(&slot) {
            emitters.table.set(slot, row, own);
        }
    }
    Ok(())
}

/// Begins another loop, as new emitters but for their temporaries and what the host has set.
fn begin_again(emitters: &mut Emitters, rows: &[u32], turn: &mut Turn) -> Result<(), Error> {
    let (rules, Emitters { table, records, .. }) = (turn.rules, &mut *emitters);
    turn.spend(rows.len() * (16 + rules.pack_variables.len()))?;
    for row in rows.iter().map(|&row| row as usize) {
        for &slot in &rules.pack_variables {
            table.set(slot, row, Cell::UNSET);
        }
        for (&slot, &cell) in records[row].extras.iter().flat_map(|it| &it.given) {
            table.set(slot, row, cell);
        }
        table.set(
            rules.slots.next_time,
            row,
            time_at(&rules.asset.emitter.events.timeline, 0),
        );
    }
    create(emitters, rows, turn)?;
    emitters.stale.mark(&rules.variables.watched);
    for &row in rows.iter().filter(|_| rules.is_instant) {
        request_count(emitters, row as usize, turn);
    }
    Ok(())
}

/// Works out how fast each has moved since the last step, and fires the events of distance.
pub(super) fn travel(emitters: &mut Emitters, turn: &mut Turn) -> Result<(), Error> {
    let (asset, seconds) = (&turn.rules.asset.emitter, turn.shared.seconds);
    let (once, repeating) = (
        &asset.travel_distance_events,
        &asset.looping_travel_distance_events,
    );
    turn.spend(8 * emitters.records.len())?;
    for row in 0..emitters.records.len() {
        let (record, travel) = (&emitters.records[row], &mut emitters.travels[row]);
        let position = record.placement.position;
        let path = position - mem::replace(&mut travel.last_position, position);
        travel.velocity = path * if seconds > 0.0 { seconds.recip() } else { 0.0 };
        let before = travel.distance;
        travel.distance += f64::from(path.length().min(f32::MAX));
        let after = travel.distance;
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
    emitters.stale.mark(&pass.overwrites);
    pass.run(&mut emitters.table, 0..emitters.records.len(), turn)
}

/// Adds a step to each one's age, and sees to what follows from that.
pub(super) fn advance(emitters: &mut Emitters, turn: &mut Turn) -> Result<(), Error> {
    let (rules, timeline) = (turn.rules, &turn.rules.asset.emitter.events.timeline);
    // Most effects are one burst, or wait to be asked, and never read their age.
    let can_signal = emitters.table.index(rules.slots.signal).is_some()
        && (emitters.lists.emitting > 0 || !timeline.is_empty());
    if !can_signal && !rules.variables.is_clock_watched {
        return Ok(());
    }
    let (pass, all) = (&mut emitters.passes.advance, 0..emitters.records.len());
    emitters.stale.mark(&pass.overwrites);
    pass.run(&mut emitters.table, all, turn)?;

    let mut rows = mem::take(&mut emitters.lists.rows);
    emitters.table.find(rules.slots.signal, &mut rows);
    for &row in &rows {
        obey_signal(emitters, row as usize, turn)?;
    }
    rows.retain(|&row| {
        let flags = emitters.table.number(rules.slots.signal, row as usize) as u32;
        flags & signal::LOOPS != 0 && emitters.records[row as usize].state == State::Emitting
    });
    if !rows.is_empty() {
        begin_again(emitters, &rows, turn)?;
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
    turn.spend(16)?;
    if flags & signal::EMITS != 0 {
        request_count(emitters, row, turn);
    }
    if flags != signal::EMITS && !events.timeline.is_empty() {
        let [age, period, next] = [slots.emitter_clock.time, slots.period, slots.next_time]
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
    match flags & (signal::LOOPS | signal::EXPIRES) {
        0 => {}
        signal::LOOPS if emitters.records[row].loops => {
            Cause::emitter(emitters, row).fire(&events.expiration, turn)?;
        }
        _ => expire(emitters, row, turn)?,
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
