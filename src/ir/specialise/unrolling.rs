//! How far loops are unrolled: in proportion to the source, so that a short one compiles quickly.

use std::ops::Range;

use super::Target;
use crate::ir::{Function, Inst};
use crate::math::Op;

/// The [`bulk`] that a function may gain for each byte of its source.
const GROWTH: usize = 8;

/// The same in a batch, where a loop that is kept makes the rows run one by one.
const BATCH_GROWTH: usize = 64;

/// The most instructions that one loop unrolls to, where it could be kept.
const LARGEST_LOOP: usize = 512;

/// Roughly the time that it takes to generate an instruction's code. Most only name a value.
fn bulk(inst: &Inst, generic: &Function) -> usize {
    match inst {
        Inst::Draw => 48,
        Inst::Charge(_) if generic.fits_budget => 0,
        Inst::Call(_) | Inst::Charge(_) | Inst::Loop { .. } => 32,
        Inst::Apply(op, _) if op.is_costly() => 16,
        Inst::Apply(Op::Round | Op::Between | Op::IntegerBetween, _)
        | Inst::Inspect(Op::CellsEqual | Op::CellsLooselyEqual, _) => 24,
        Inst::Apply(..) | Inst::Lookup(..) | Inst::If { .. } | Inst::Exit { .. } => 8,
        _ => 1,
    }
}

/// What unrolling may still add.
pub(super) struct Unrolling<'a> {
    generic: &'a [Inst],
    instructions: usize,
    bulk: usize,
    /// The bulk of all the instructions before each one.
    bulk_before: Vec<usize>,
}

impl<'a> Unrolling<'a> {
    pub fn new(generic: &'a Function, target: &Target) -> Self {
        let mut total = 0;
        let add = |inst| {
            let before = total;
            total += bulk(inst, generic);
            before
        };
        let bulk_before = generic.insts.iter().map(add).collect();
        Self {
            generic: &generic.insts,
            instructions: target.room / 2,
            bulk: generic.source_bytes * target.columns.map_or(GROWTH, |_| BATCH_GROWTH),
            bulk_before,
        }
    }

    /// Takes the room for this many passes of a body, if there is that much.
    pub fn take(&mut self, passes: usize, body: &Range<usize>, can_keep_loop: bool) -> bool {
        let instructions = passes.saturating_mul(body.len() + 1);
        let pass = self.bulk_before[body.end] - self.bulk_before[body.start];
        let bulk = passes.saturating_sub(1).saturating_mul(pass);
        let fits = instructions <= self.instructions
            && bulk <= self.bulk
            && (!can_keep_loop || instructions <= LARGEST_LOOP && self.has_room_inside(bulk, body));
        if fits {
            self.instructions -= instructions;
            self.bulk -= bulk;
        }
        fits
    }

    /// Whether the loops in a body can be unrolled too. Copies of one that is kept gain nothing.
    fn has_room_inside(&self, bulk: usize, body: &Range<usize>) -> bool {
        let times_passes = |bulk: usize, inst: &Inst| match *inst {
            Inst::Loop { most, .. } => bulk.saturating_mul(most as usize),
            _ => bulk,
        };
        self.generic[body.clone()].iter().fold(bulk, times_passes) <= self.bulk
    }
}
