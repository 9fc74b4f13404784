//! A time that is summed step by step, and does not drift.

use crate::ir::compose::{Composer, Number};

/// The longest time in seconds that one remainder keeps exact at any frame rate.
pub(in crate::play) const SHORT_CLOCK: f32 = 1024.0;

/// The slots of a compensated sum. What rounding takes from the time is kept in a remainder and
/// added to the next step, so the time is always the nearest `f32` to the true sum, or next to it.
#[derive(Clone, Copy)]
pub(in crate::play) struct Clock {
    pub time: u32,
    pub remainder: u32,
    /// What rounding takes from the remainder, in a clock that may pass [`SHORT_CLOCK`].
    pub second_remainder: Option<u32>,
}

impl Clock {
    /// Gives the time after a step, for the caller to store once it has wrapped or clamped it.
    pub fn advance<'c>(self, c: &'c Composer, step: Number<'c>) -> Number<'c> {
        let add = |sum: Number<'c>, more: Number<'c>| (sum + more, more - ((sum + more) - sum));
        let owed = match self.second_remainder {
            None => c.get(self.remainder) + step,
            Some(slot) => {
                let (owed, lost) = add(c.get(self.remainder), c.get(slot) + step);
                c.set(slot, lost);
                owed
            }
        };
        let (time, lost) = add(c.get(self.time), owed);
        c.set(self.remainder, lost);
        time
    }

    /// Adds a step to the time.
    pub fn tick<'c>(self, c: &'c Composer, step: Number<'c>) {
        c.set(self.time, self.advance(c, step));
    }

    /// Starts again from a time.
    pub fn set<'c>(self, c: &'c Composer, time: Number<'c>) {
        c.set(self.time, time);
        for slot in [self.remainder].into_iter().chain(self.second_remainder) {
            c.set(slot, 0.0);
        }
    }
}
