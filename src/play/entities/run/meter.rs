//! What each entity of a tile may still do in this step.
//!
//! Each has budgets of its own, so what one does never changes what another may.

use foldhash::HashSet;

use crate::base::error::Error;
use crate::base::limits::exceeded;
use crate::pack::{Place, Problem};
use crate::play::entities::program::STRAIGHT_LINE_SHARE;
use crate::play::entities::store::TILE;
use crate::play::limits::Limits;
use crate::play::runtime::Budget;

#[derive(Clone, Copy)]
struct Account {
    /// For the straight-line code behind gates.
    gated: Budget,
    /// For loops, closures, events and the server's animations.
    scripts: Budget,
    events: usize,
}

pub(in crate::play::entities) struct Meter {
    full: Account,
    /// The `entity_values` limit.
    most_values: usize,
    /// By row in the tile.
    accounts: Vec<Account>,
    pub problems: Vec<Problem>,
    /// The file, the offset and the cause of each, so that it is reported once.
    reported: HashSet<(usize, usize, &'static str)>,
}

impl Meter {
    pub fn new(limits: &Limits, problems: Vec<Problem>) -> Self {
        let budget = Budget::new("entity_work", limits.entity_work);
        Self {
            full: Account {
                gated: budget,
                scripts: budget,
                events: limits.entity_events,
            },
            most_values: limits.entity_values,
            accounts: Vec::new(),
            problems,
            reported: HashSet::default(),
        }
    }

    pub fn make_room(&mut self, rows: usize) {
        self.accounts
            .resize(self.accounts.len().max(rows.min(TILE)), self.full);
    }

    /// Starts a step for a tile of this many rows.
    pub fn renew(&mut self, rows: usize) {
        self.accounts[..rows].fill(self.full);
    }

    /// Whether this much straight-line code is more than an entity may run.
    #[inline]
    pub fn is_too_much(&self, work: usize) -> bool {
        (work / STRAIGHT_LINE_SHARE) as u64 > self.full.gated.left
    }

    /// Pays for code behind a gate, or reports that the entity cannot.
    pub fn pay_gated(&mut self, row: usize, work: usize, place: &Place) -> bool {
        let is_paid = self.accounts[row % TILE]
            .gated
            .take(work.div_ceil(STRAIGHT_LINE_SHARE));
        is_paid || self.report_work(place)
    }

    /// Pays for a script, or reports that the entity cannot.
    pub fn pay_script(&mut self, row: usize, work: usize, place: &Place) -> bool {
        self.scripts(row).take(work) || self.report_work(place)
    }

    pub fn scripts(&mut self, row: usize) -> &mut Budget {
        &mut self.accounts[row % TILE].scripts
    }

    /// Counts an event, or reports that the entity has had all that it may.
    pub fn pay_event(&mut self, row: usize, place: &Place) -> bool {
        let (left, limit) = (&mut self.accounts[row % TILE].events, self.full.events);
        if *left == 0 {
            let what = "the number of events in one step";
            self.report(place, "events", || exceeded(what, "entity_events", limit));
            return false;
        }
        *left -= 1;
        true
    }

    /// An entity's structs and arrays may take as much memory as its columns may.
    pub fn check_memory(&self, box_bytes: usize) -> Result<(), Error> {
        match box_bytes / size_of::<f32>() <= self.most_values {
            true => Ok(()),
            false => Err(exceeded(
                "the memory of an entity's structs and arrays",
                "entity_values",
                self.most_values,
            )),
        }
    }

    /// Gives false.
    fn report_work(&mut self, place: &Place) -> bool {
        let budget = self.full.scripts;
        self.report(place, "budget", || budget.exhausted());
        false
    }

    #[cold]
    pub fn report(&mut self, place: &Place, cause: &'static str, error: impl FnOnce() -> Error) {
        let (file, offset) = place.identity();
        if self.reported.insert((file, offset, cause)) {
            let error = error().help("an entity that gets here loses this part of its step");
            self.problems
                .push(place.problem(error.diagnostic().clone()));
        }
    }
}
