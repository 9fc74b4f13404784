//! What a step does to emitters: their travel, their scripts, their ages, and what follows.

use std::mem;

use super::compose::Rules;
use super::emitters::{Emitters, State, mark_stale};
use super::placement::{length, scale, subtract};
use super::shared::Shared;
use super::slots::signal;
use crate::base::error::Error;

impl Emitters {
    /// Works out how fast each has moved since the last step, and fires the events of distance.
    pub fn travel(
        &mut self,
        seconds: f32,
        rules: &Rules,
        shared: &mut Shared,
    ) -> Result<(), Error> {
        for row in 0..self.records.len() {
            let record = &mut self.records[row];
            let position = record.placement.position;
            let path = subtract(position, mem::replace(&mut record.last_position, position));
            record.velocity = scale(path, if seconds > 0.0 { seconds.recip() } else { 0.0 });
            let before = record.travelled;
            record.travelled += f64::from(length(path).min(f32::MAX));
            let after = record.travelled;
            if after == before || record.state != State::Emitting {
                continue;
            }
            shared.spend(rules.distances.len() + rules.repeating_distances.len())?;
            let once = (rules.distances.iter())
                .filter(|entry| (before..after).contains(&f64::from(entry.0)));
            let repeating = rules.repeating_distances.iter().filter(|entry| {
                (before / f64::from(entry.0)).floor() < (after / f64::from(entry.0)).floor()
            });
            for (_, events) in once.chain(repeating) {
                self.fire(events, self.cause(row), rules, shared)?;
            }
        }
        Ok(())
    }

    pub fn run_script(&mut self, shared: &mut Shared) -> Result<(), Error> {
        let Some(script) = &mut self.stages.script else {
            return Ok(());
        };
        mark_stale(&mut self.watched, script);
        script.run(&mut self.table, 0..self.records.len(), shared)
    }

    /// Adds a step to each one's age, and sees to what follows from that.
    pub fn advance(&mut self, rules: &Rules, shared: &mut Shared) -> Result<(), Error> {
        // Most effects are one burst, or wait to be asked, and never read their age.
        let can_signal = !self.table.column(rules.slots.signal).is_empty()
            && (self.emitting > 0 || !rules.emitter.timeline.is_empty());
        if !can_signal && !self.is_clock_watched {
            return Ok(());
        }
        mark_stale(&mut self.watched, &self.stages.advance);
        (self.stages.advance).run(&mut self.table, 0..self.records.len(), shared)?;
        self.table.find(rules.slots.signal, &mut self.rows);
        let mut looping = 0;
        for index in 0..self.rows.len() {
            let row = self.rows[index];
            if self.answer(row as usize, rules, shared)? & signal::LOOPS != 0 {
                self.rows[looping] = row;
                looping += 1;
            }
        }
        if let (Some(stage), 1..) = (&mut self.stages.begin_again, looping) {
            mark_stale(&mut self.watched, stage);
            stage.run_each(&mut self.table, &self.rows[..looping], shared)?;
            for index in 0..looping {
                let row = self.rows[index] as usize;
                (self.table).set(rules.slots.next_time, row, rules.emitter.time(0));
                if rules.is_instant {
                    self.request_count(row, rules);
                }
            }
        }
        Ok(())
    }

    /// Does what a row's signal asks, short of beginning a loop, and gives the signal.
    fn answer(&mut self, row: usize, rules: &Rules, shared: &mut Shared) -> Result<u32, Error> {
        let slots = &rules.slots;
        let flags = self.table.get(slots.signal, row) as u32;
        if flags & signal::EMITS != 0 {
            self.request_count(row, rules);
        }
        if flags != signal::EMITS && !rules.emitter.timeline.is_empty() {
            let [age, period, next] =
                (self.table).vector([slots.emitter_age, slots.period, slots.next_time], row);
            let is_over = flags & (signal::EXPIRES | signal::LOOPS) != 0;
            // An entry at the very end of a loop belongs to it, and one past the end never fires.
            let is_due = |time: f32| match rules.is_timed && is_over {
                true => time <= period,
                false => time < age,
            };
            let next =
                self.fire_timeline(&rules.emitter, next, is_due, self.cause(row), rules, shared)?;
            self.table.set(slots.next_time, row, next);
        }
        if flags & signal::LOOPS != 0 {
            self.fire(&rules.emitter.expiration, self.cause(row), rules, shared)?;
        }
        if flags & signal::EXPIRES != 0 {
            self.end(row, State::Expired, rules, shared)?;
        }
        Ok(flags)
    }
}
